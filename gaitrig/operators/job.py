"""What the operators share: when a button is enabled, how it reports, and long work with progress and Esc."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type"

import time
from contextlib import ExitStack, suppress
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.props import StringProperty
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ..core.errors import GaitRigError
from ..core.maths.progress import Steps, finish
from ..scene.armature.subject import armature_of, beyond_undo, hindrance, tweak_hindrance
from ..scene.compat import RELATIVE_PATH
from ..scene.outcome import Outcome
from ..scene.registry import add_callback, redraw
from ..scene.stored.renames import follow_renames

_SLICE_S = 0.05
_LOOKING = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADPAN", "TRACKPADZOOM", "NDOF_MOTION"}
progress: dict[str, float] = {}  # the running job's `bl_idname`, and its share done
_running = ExitStack()  # closing it stops that job, and takes away its timer, cursor and status


class Reporting:
    """A subclass gives `run`, and raises `GaitRigError` to refuse."""

    report: Any

    def run(self, context: Any) -> Outcome | None:
        raise NotImplementedError

    def execute(self, context: Any) -> Any:
        follow_renames()
        try:
            return self._finished(self.run(context) or Outcome(""))
        except GaitRigError as error:
            return self._failed(error)

    def _finished(self, outcome: Outcome) -> set[str]:
        if outcome.message:
            self.report({"INFO"}, outcome.message)
        for warning in outcome.warnings:
            self.report({"WARNING"}, warning)
        redraw()
        return {"FINISHED"}

    def _failed(self, error: GaitRigError) -> set[str]:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}


class Job(Reporting):
    """A subclass gives `steps`, which must change nothing before its last pause."""

    bl_idname: str
    bl_label: str
    _steps: Steps[Outcome] | None = None  # while it runs from a button

    def steps(self, context: Any) -> Steps[Outcome]:
        raise NotImplementedError

    def work(self, context: Any) -> Steps[Outcome]:
        """The steps, and whatever a mixin does after them."""
        return self.steps(context)

    def so_far(self) -> Outcome | None:
        """What stands if `work` is stopped now."""
        return None

    def run(self, context: Any) -> Outcome:
        return finish(self.work(context))

    def invoke(self, context: Any, event: Any) -> Any:
        if bpy.app.background or not context.window:
            return self.execute(context)
        return self._start(context)

    def _start(self, context: Any) -> Any:
        manager, window = context.window_manager, context.window
        follow_renames()
        _running.callback(redraw)
        _running.callback(progress.clear)
        _running.callback(_restore, window)
        self._steps = self.work(bpy.context)  # `context` is only good for this call
        _running.callback(setattr, self, "_steps", None)
        _running.callback(self._steps.close)
        _running.callback(manager.event_timer_remove, manager.event_timer_add(0.01, window=window))
        manager.modal_handler_add(self)
        window.cursor_modal_set("WAIT")
        self._show(context, 0.0)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Any:
        if self._steps is None:
            self.report({"INFO"}, f"{self.bl_label} was cancelled by an undo or a redo")
            return {"CANCELLED", "PASS_THROUGH"}
        if event.type == "ESC":
            self.cancel(context)
            if outcome := self.so_far():
                return self._finished(outcome)
            self.report({"INFO"}, f"{self.bl_label} was cancelled; nothing has changed")
            return {"CANCELLED"}
        if event.type != "TIMER":  # other input could change what the job has read
            return {"PASS_THROUGH"} if event.type in _LOOKING else {"RUNNING_MODAL"}
        until = time.perf_counter() + _SLICE_S
        try:
            share = next(self._steps)
            while time.perf_counter() < until:
                share = next(self._steps)
        except BaseException as stop:
            self.cancel(context)
            if isinstance(stop, StopIteration):
                return self._finished(stop.value)
            if isinstance(stop, GaitRigError):
                return self._failed(stop)
            raise
        self._show(context, share)
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        if self._steps is not None:
            _running.close()

    def _show(self, context: Any, share: float) -> None:
        progress[type(self).bl_idname] = share
        context.workspace.status_text_set(f"{self.bl_label}: {share:.0%}. Esc cancels")
        redraw()


class BrowsingJob(Job):
    """A job that first asks for its files, unless it has been given them or they were dropped onto the window."""

    _browsing = False

    def has_path(self) -> bool:
        raise NotImplementedError

    def invoke(self, context: Any, event: Any) -> Any:
        if self.has_path() or bpy.app.background:
            return Job.invoke(self, context, event)
        self._browsing = True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self: Any, context: Any) -> Any:
        if not self._browsing or not self.has_path():
            return Job.execute(self, context)
        # A file browser cannot become a progress bar, so it hands over to a second run.
        self._browsing, chosen = False, self.as_keywords()
        if "files" in chosen:
            chosen["files"] = [{"name": one.name} for one in self.files]
        getattr(bpy.ops.gaitrig, type(self).bl_idname.partition(".")[2])("INVOKE_DEFAULT", True, **chosen)  # type: ignore[attr-defined]
        return {"CANCELLED"}

    def cancel(self, context: Any) -> None:
        if not self._browsing:
            Job.cancel(self, context)


def _restore(window: Any) -> None:
    manager: Any = bpy.context.window_manager
    if window in manager.windows[:]:  # it may be closing
        window.cursor_modal_restore()
        with suppress(TypeError), bpy.context.temp_override(window=window):
            window.workspace.status_text_set(None)


@persistent
def _stop(*_: Any) -> None:
    """What the job has read is about to go. Blender cancels no operator for an undo, nor when its class goes."""
    _running.close()


def allowed(operator: Any, reason: str | None) -> bool:
    """The answer to `poll`. The reason shows in a disabled button's tooltip."""
    if "UNDO" in getattr(operator, "bl_options", ()):
        reason = beyond_undo(bpy.context) or reason
    if reason := "Wait for the running job, or press Esc" if progress else reason:
        operator.poll_message_set(reason)
    return not reason


class OnArmature:
    """Needs an armature that plays an action. A subclass may give `lack`, for what else it needs."""

    changes = True  # whether it writes to the armature or its action
    swaps_action = False  # whether it plays another action in place of the one that plays
    strips_do = False  # in place of an action

    @classmethod
    def lack(cls, context: Any, owner: Any) -> str | None:
        return None

    @classmethod
    def poll(cls, context: Any) -> bool:
        reason = hindrance(owner := armature_of(context), to_change=cls.changes, strips_do=cls.strips_do)
        if not reason and cls.swaps_action:
            reason = tweak_hindrance(owner)
        return allowed(cls, reason or cls.lack(context, owner))


class OutsideEditMode:
    @classmethod
    def poll(cls, context: Any) -> bool:
        return allowed(cls, "Leave Edit Mode" if context.mode.startswith("EDIT") else None)


class WritesFile(ExportHelper):
    filepath: StringProperty(
        name="File Path", description="The file to write", subtype="FILE_PATH", options=RELATIVE_PATH
    )


class ReadsFile(ImportHelper):
    filepath: StringProperty(
        name="File Path", description="The file to read", subtype="FILE_PATH", options={"HIDDEN"} | RELATIVE_PATH
    )


def register(undo: ExitStack) -> None:
    handlers = bpy.app.handlers
    for event in (handlers.load_pre, handlers.undo_pre, handlers.redo_pre):
        add_callback(undo, event, _stop)
    undo.callback(_stop)
