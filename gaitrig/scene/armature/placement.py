"""Where an armature stands in the world on each frame, and stepping through what only Blender can work out."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene

from ...core.errors import GaitRigError
from ...core.maths.rotations import Array, multiply, to_matrix
from ..animation.channels import Channels, rotation_name, to_quaternions
from ..animation.timing import Span, clock_of, go_to


def matrices(owner: Any, channels: Channels, scene: Scene) -> tuple[Array, Array]:
    """The object's world matrix, and that of the space its location is in: (frames or 1, 4, 4) each."""
    location = channels.values(owner, "location") + channels.values(owner, "delta_location")
    scale = channels.values(owner, "scale") * channels.values(owner, "delta_scale")
    rotation = channels.rotations(owner)
    if owner.rotation_mode != "AXIS_ANGLE":
        delta = to_quaternions(channels.values(owner, f"delta_{rotation_name(owner)}"), owner.rotation_mode)
        rotation = multiply(delta, rotation)
    basis = np.tile(np.eye(4), (max(len(location), len(scale), len(rotation)), 1, 1))
    basis[:, :3, :3], basis[:, :3, 3] = to_matrix(rotation) * scale[:, None], location
    if is_moved_by_others(owner):
        world, played = stepped(owner, scene, channels.span, lambda: [owner.matrix_world, owner.matrix_basis]).swapaxes(
            0, 1
        )
        space = world @ np.linalg.pinv(played)
    elif owner.parent:
        space = np.array([owner.parent.matrix_world @ owner.matrix_parent_inverse], float)
    else:
        space = np.eye(4)[None]
    return space @ basis, space


def is_moved_by_others(owner: Any) -> bool:
    """Whether anything but its own action may move the object."""
    if owner.constraints or (owner.parent and owner.parent_type != "OBJECT"):
        return True
    data = owner.parent and owner.parent.animation_data
    moves = data and (data.action or data.drivers or data.nla_tracks)
    return bool(moves or (owner.parent and is_moved_by_others(owner.parent)))


def stepped(owner: Any, scene: Scene, span: Span, read: Callable[[], Any]) -> Array:
    """What `read` gives of `owner` with the scene on each frame. Slow: only for what curves alone cannot tell."""
    current, subframe = scene.frame_current, scene.frame_subframe
    try:
        found = []
        for frame in replace(clock_of(scene), strip=span.strip).to_scene(span.frames).tolist():
            go_to(scene, frame)
            found.append(np.array(read(), float))
        if not any(one.depsgraph and owner.evaluated_get(one.depsgraph).is_evaluated for one in scene.view_layers):
            cause = "it is disabled in viewports, so Blender does not play its constraints, layers or parent"
            raise GaitRigError(cause, "Enable it and its collection in the Outliner", source=owner.name)
        return np.array(found)
    finally:
        scene.frame_set(current, subframe=subframe)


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
