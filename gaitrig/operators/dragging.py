"""Dragging a contact by the end of its bar in the timeline, or by its footprint in the viewport."""

# The stubs give the gpu module's calls no result.
# mypy: disable-error-code="func-returns-value, attr-defined"

from contextlib import ExitStack
from typing import Any

import bpy
import gpu
import numpy as np
from bpy.types import Gizmo, GizmoGroup, Operator

from ..core.maths.rotations import Array
from ..scene.animation.timing import unit_m
from ..scene.armature.subject import Subject, armature_of
from ..scene.fix import contacts
from ..scene.live import following, handles
from ..scene.live.chosen_contact import chosen_row
from ..scene.overlay.drawing import draw_layers, layer
from ..scene.overlay.shapes import outlined
from ..scene.registry import add_classes, redraw
from ..scene.stored.records import FURTHEST_MOVE_M
from .job import OnArmature, progress

_RESTORED = ("frame_start", "frame_end", "move_m", "origin", "from_capture")  # an edit sets the last two


class _Drag(OnArmature):
    """A subclass gives `grab` and `dragged`."""

    bl_options: Any = {"UNDO", "INTERNAL", "BLOCKING"}
    report: Any
    _was: dict[str, Any]

    def grab(self, context: Any, at_px: tuple[int, int]) -> int | None:
        """The row that is there."""
        raise NotImplementedError

    def dragged(self, context: Any, at_px: tuple[int, int]) -> dict[str, Any]:
        """That row's properties, with the mouse there."""
        raise NotImplementedError

    def invoke(self, context: Any, event: Any) -> Any:
        if (index := self.grab(context, (event.mouse_region_x, event.mouse_region_y))) is None:
            return {"PASS_THROUGH"}
        record = Subject.of(armature_of(context)).record
        contacts.choose(record, contacts.place_of(record.contacts[index]))
        row = record.contacts[index]
        self._was = {name: tuple(row.move_m) if name == "move_m" else getattr(row, name) for name in _RESTORED}
        self._drag, self._button, self._has_moved = following.Drag(), event.type, False
        context.window_manager.modal_handler_add(self)
        redraw()
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Any:
        owner = armature_of(context)
        if event.type == "MOUSEMOVE":
            return self._move(context, event)
        is_dropped = event.type == self._button and event.value == "RELEASE"
        if not is_dropped and not (event.type in ("ESC", "RIGHTMOUSE") and event.value == "PRESS"):
            return {"RUNNING_MODAL"}
        if self._has_moved:
            for name, value in () if is_dropped else self._was.items():
                setattr(chosen_row(context), name, value)
            following.follow(context, owner, "contact")
            if is_dropped and following.note(owner):
                self.report({"WARNING"}, following.note(owner))
        redraw()
        return {"FINISHED" if is_dropped and self._has_moved else "CANCELLED"}

    def _move(self, context: Any, event: Any) -> Any:
        row, wanted = chosen_row(context), self.dragged(context, (event.mouse_region_x, event.mouse_region_y))
        if changed := {name: one for name, one in wanted.items() if not np.allclose(getattr(row, name), one, 0, 1e-4)}:
            for name, value in changed.items():
                setattr(row, name, value)
            self._has_moved = True
            self._drag.step(context, armature_of(context))
        return {"RUNNING_MODAL"}


class GAITRIG_OT_drag_contact_end(_Drag, Operator):
    """Drag the first or the last frame of a contact"""

    bl_idname = "gaitrig.drag_contact_end"
    bl_label = "Retime Contact"

    def grab(self, context: Any, at_px: tuple[int, int]) -> int | None:
        if context.area.type != "DOPESHEET_EDITOR" or not (found := handles.bar_end(context, at_px)):
            return None
        index, self._end = found
        self._from = handles.frame_at(context, at_px[0])
        return index

    def dragged(self, context: Any, at_px: tuple[int, int]) -> dict[str, Any]:
        was, span = self._was, Subject.of(armature_of(context)).original.frame_range
        frame = was[self._end] + round(handles.frame_at(context, at_px[0]) - self._from)
        low, high = (span[0], was["frame_end"]) if self._end == "frame_start" else (was["frame_start"], span[1])
        return {self._end: int(np.clip(frame, min(low, was[self._end]), max(high, was[self._end])))}


class GAITRIG_OT_drag_footprint(_Drag, Operator):
    """Drag a footprint along the floor"""

    bl_idname = "gaitrig.drag_footprint"
    bl_label = "Move Footprint"

    def grab(self, context: Any, at_px: tuple[int, int]) -> int | None:
        if context.area.type != "VIEW_3D" or not (found := handles.footprint(context, at_px)):
            return None
        self._footprint, self._from_m = found, handles.on_floor_m(context, at_px, found.outline_m[0, 2])
        return found.row

    def dragged(self, context: Any, at_px: tuple[int, int]) -> dict[str, Any]:
        if (to_m := handles.on_floor_m(context, at_px, self._footprint.outline_m[0, 2])) is None:
            return {}
        move_m = self._was["move_m"] + self._footprint.axes @ (to_m - self._from_m)
        return {"move_m": move_m.clip(-FURTHEST_MOVE_M, FURTHEST_MOVE_M).tolist()}


class GAITRIG_GT_footprint(Gizmo):
    """Whichever footprint is under the mouse. It lights up there."""

    _outline_m: Array | None = None

    def test_select(self, context: Any, location: Any) -> int:
        found, was = handles.footprint(context, tuple(location)), self._outline_m
        self._outline_m = found.outline_m if found else None
        if not np.array_equal(was, self._outline_m):  # type: ignore[arg-type]
            context.area.tag_redraw()
        return 0 if found else -1

    def draw(self, context: Any) -> None:
        if self.is_highlight and not self.is_modal and self._outline_m is not None:
            with gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
                gpu.matrix.load_projection_matrix(context.region_data.window_matrix)
                gpu.matrix.load_matrix(context.region_data.view_matrix)
                draw_layers(layer(outlined(self._outline_m[None] / unit_m(context.scene), np.ones(3)), 3.0))


class GAITRIG_GGT_footprints(GizmoGroup):
    bl_label = "GaitRig Footprints"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"PERSISTENT"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not progress and handles.has_footprints(context)

    def setup(self, context: Any) -> None:
        self.gizmos.new(GAITRIG_GT_footprint.__name__).target_set_operator(GAITRIG_OT_drag_footprint.bl_idname)


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_OT_drag_contact_end, GAITRIG_OT_drag_footprint)
    add_classes(undo, GAITRIG_GT_footprint, GAITRIG_GGT_footprints)
    manager: Any = bpy.context.window_manager
    if keys := manager.keyconfigs.addon:  # a press anywhere else passes through
        # In a low Timeline the bars reach into the ruler, which has a keymap of its own.
        for name, space in (("Dopesheet", "DOPESHEET_EDITOR"), ("Time Scrub", "EMPTY")):
            items = keys.keymaps.new(name, space_type=space).keymap_items
            undo.callback(items.remove, items.new(GAITRIG_OT_drag_contact_end.bl_idname, "LEFTMOUSE", "PRESS"))
