"""Warp, with its offsets and footprints, and warping again when a footprint has been dragged."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Operator

from ..core.errors import GaitRigError
from ..core.maths.progress import Steps, finish
from ..scene.armature.solo import playing_action
from ..scene.armature.subject import hindrance
from ..scene.edit import warp_settings
from ..scene.edit.warp import Adding, warp
from ..scene.edit.warp_settings import owner_of, settings_of
from ..scene.outcome import Outcome
from ..scene.registry import add_callback, add_classes, add_forgetting, cancel_timer, is_running, redraw
from ..scene.stored.renames import follow_renames
from .job import Job, allowed, progress

_WATCH_S = 0.15


class OnWarp:
    bl_options: Any = {"UNDO"}

    @classmethod
    def lacking(cls, chosen: Any) -> str | None:
        return None

    @classmethod
    def poll(cls, context: Any) -> bool:
        owner = owner_of(context)
        return allowed(cls, hindrance(owner) or cls.lacking(settings_of(owner)))


class WarpJob(OnWarp, Job):
    adding: Adding = "nothing"

    def steps(self, context: Any) -> Steps[Outcome]:
        owner = owner_of(context)
        return warp(context, owner, playing_action(owner), type(self).adding)


class GAITRIG_OT_warp(WarpJob, Operator):
    """Make a new action with this speed, these bands, offsets and footprints, in place of the last warp"""

    bl_idname = "gaitrig.warp"
    bl_label = "Warp"


class GAITRIG_OT_add_offset(WarpJob, Operator):
    """Keep the pose that you have given the bones at this frame, and fade it in and out with the feet planted"""

    bl_idname = "gaitrig.add_offset"
    bl_label = "Keep Pose as Offset"
    adding = "offset"


class GAITRIG_OT_add_footprints(WarpJob, Operator):
    """Lay an object where each foot lands, to drag, turn or raise. Those that there are go back to their places"""

    bl_idname = "gaitrig.add_footprints"
    bl_label = "Lay Footprints"
    adding = "footprints"


class GAITRIG_OT_remove_offset(OnWarp, Operator):
    """Take the offset off the list. The motion changes at the next warp"""

    bl_idname = "gaitrig.remove_offset"
    bl_label = "Remove Offset"

    @classmethod
    def lacking(cls, chosen: Any) -> str | None:
        return None if 0 <= chosen.active_offset < len(chosen.offsets) else "Click an offset in the list"

    def execute(self, context: Any) -> Any:
        chosen = settings_of(owner_of(context))
        chosen.offsets.remove(chosen.active_offset)
        chosen.active_offset = max(0, min(chosen.active_offset, len(chosen.offsets) - 1))
        return {"FINISHED"}


class GAITRIG_OT_remove_footprints(OnWarp, Operator):
    """Delete the footprints. The motion keeps to them until the next warp"""

    bl_idname = "gaitrig.remove_footprints"
    bl_label = "Remove Footprints"

    @classmethod
    def lacking(cls, chosen: Any) -> str | None:
        return None if chosen.footprints else "There are no footprints. Press Lay Footprints first"

    def execute(self, context: Any) -> Any:
        owner, objects = owner_of(context), context.view_layer.objects
        warp_settings.remove_footprints(settings_of(owner))
        if not objects.active and owner.name in objects:
            objects.active = owner
        return {"FINISHED"}


def follow_footprints() -> float | None:
    """A timer, which waits for the drag to end."""
    context: Any = bpy.context
    if is_running("TRANSFORM", "GIZMO"):
        return _WATCH_S
    owner = owner_of(context)
    chosen = None if progress or hindrance(owner) else settings_of(owner)
    if chosen and chosen.live and warp_settings.has_moved_footprints(chosen, context.scene):
        follow_renames()
        try:
            finish(warp(context, owner, playing_action(owner)))
        except GaitRigError as error:
            chosen.notes = str(error)
        redraw()
    return None


@persistent
def _watch(scene: Any, depsgraph: Any) -> None:
    moved = (one.id for one in depsgraph.updates if one.is_updated_transform)
    if not bpy.app.background and any(getattr(one.original, "gaitrig_footprint_of", None) for one in moved):
        cancel_timer(follow_footprints)
        bpy.app.timers.register(follow_footprints, first_interval=_WATCH_S)


def register(undo: ExitStack) -> None:
    add_classes(undo, GAITRIG_OT_warp, GAITRIG_OT_add_offset, GAITRIG_OT_remove_offset)
    add_classes(undo, GAITRIG_OT_add_footprints, GAITRIG_OT_remove_footprints)
    add_callback(undo, bpy.app.handlers.depsgraph_update_post, _watch)
    add_forgetting(undo, lambda: cancel_timer(follow_footprints))
