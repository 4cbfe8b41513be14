"""Posing a copy of an armature, where only Blender can tell what its constraints and drivers do."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy


def is_rigged(owner: Any) -> bool:
    """Whether more than curves may make its pose."""
    data = owner.animation_data
    return bool(data and data.drivers) or any(bone.constraints for bone in owner.pose.bones)


@contextmanager
def stand_in(owner: Any, scene: Any = None) -> Iterator[tuple[Any, Any]]:
    """A copy of the armature in a scene of its own, where a step costs no skin and moves nothing of the user's."""
    double, stage, position = owner.copy(), bpy.data.scenes.new("GaitRig"), owner.data.pose_position
    try:
        stage.collection.objects.link(double)
        if scene:  # for its rate
            stage.render.fps, stage.render.fps_base = scene.render.fps, scene.render.fps_base
        double.hide_viewport, data = False, double.animation_data or double.animation_data_create()
        data.use_tweak_mode, data.use_nla, data.action_influence = False, False, 1.0
        if position != "POSE":
            owner.data.pose_position = "POSE"
        yield double, stage
    finally:
        if position != "POSE":
            owner.data.pose_position = position
        bpy.data.objects.remove(double)
        bpy.data.scenes.remove(stage)
