"""Warping again when a footprint has been dragged."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ..core.errors import GaitRigError
from ..core.maths.progress import finish
from ..scene.armature.actors import playing_action
from ..scene.armature.subject import hindrance
from ..scene.edit import warp_footprints as footprints
from ..scene.edit.warp import warp
from ..scene.edit.warp_choices import owner_of, settings_of
from ..scene.redraw import redraw
from ..scene.registry import add_callback, add_forgetting, cancel_timer
from ..scene.stored.renames import follow_renames
from .job import progress

_WATCH_S = 0.15


def follow_footprints() -> float | None:
    """A timer, which waits for the drag to end."""
    context: Any = bpy.context
    windows = context.window_manager.windows
    if any(one.bl_idname.startswith(("TRANSFORM", "GIZMO")) for window in windows for one in window.modal_operators):
        return _WATCH_S
    owner = owner_of(context)
    chosen = None if progress or hindrance(owner) else settings_of(owner)
    if chosen and chosen.live and footprints.is_stale(chosen, context.scene):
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
    add_callback(undo, bpy.app.handlers.depsgraph_update_post, _watch)
    add_forgetting(undo, lambda: cancel_timer(follow_footprints))
