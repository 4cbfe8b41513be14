"""Long work as an operator: at once from a script, with progress and Esc from a button."""

from __future__ import annotations

import time
from contextlib import ExitStack, suppress
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ..core.errors import GaitRigError
from ..core.maths.progress import Steps, finish
from ..scene.outcome import Outcome
from ..scene.redraw import redraw
from ..scene.registry import add_callback
from ..scene.stored.renames import follow_renames
from .reporting import Reporting

_SLICE_S = 0.05
_LOOKING = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADPAN", "TRACKPADZOOM", "NDOF_MOTION"}

progress: dict[str, float] = {}  # the running job's `bl_idname`, and its share done
_running = ExitStack()  # closing it stops that job, and takes away its timer, cursor and status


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


def register(undo: ExitStack) -> None:
    handlers = bpy.app.handlers
    for event in (handlers.load_pre, handlers.undo_pre, handlers.redo_pre):
        add_callback(undo, event, _stop)
    undo.callback(_stop)
