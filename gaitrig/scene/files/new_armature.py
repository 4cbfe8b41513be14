"""A new armature and action from a motion."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ...core.anim.kinematics import world_positions_m
from ...core.anim.motion import Motion, Skeleton
from ...core.maths.rotations import UP, Array, continuous, cross, from_matrix, norm, to_matrix, unit
from .. import compat
from ..animation import keys
from ..animation.timing import Span, unit_m

_SHORTEST = 0.002  # of the figure's size: nearer joints count as one place
_STUB = 0.04  # of the figure's size: the length of a bone that leads nowhere


def build(context: Any, name: str, motion: Motion, span: Span) -> tuple[Any, tuple[str | None, ...]]:
    """The armature object, left active and alone selected, and the name of each joint's bone."""
    owner = add_armature(context, name)
    metres = unit_m(context.scene)
    bpy.ops.object.mode_set(mode="EDIT")
    try:
        bones = _add_bones(owner.data, motion, metres)
    finally:
        bpy.ops.object.mode_set(mode="OBJECT")
    _add_action(owner, bones, motion, span, metres)
    return owner, bones


def add_armature(context: Any, name: str) -> Any:
    """An object with no bones yet, left active and alone selected."""
    if context.object and context.object.mode != "OBJECT" and not context.object.hide_viewport:
        bpy.ops.object.mode_set(mode="OBJECT")
    for other in context.view_layer.objects:
        other.select_set(False)
    name = compat.fitted(name)
    owner = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    collection = context.view_layer.active_layer_collection
    usable = collection.is_visible and not (collection.collection.library or collection.collection.override_library)
    (collection.collection if usable else context.scene.collection).objects.link(owner)
    owner.select_set(True)
    context.view_layer.objects.active = owner
    return owner


def _add_bones(armature: Any, motion: Motion, metres: float) -> tuple[str | None, ...]:
    skeleton = motion.skeleton
    heads = world_positions_m(Motion.at_rest(skeleton))[0] / metres
    size = float(np.ptp(heads, axis=0).max()) or 1 / metres
    tails = _tails(skeleton, heads, size)
    bones: list[Any] = []
    for joint, parent in enumerate(skeleton.parents):
        if skeleton.is_end[joint]:
            bones.append(None)
            continue
        bone = armature.edit_bones.new(compat.fitted(skeleton.names[joint]))  # Blender numbers a repeat
        bone.head, bone.tail = heads[joint], tails[joint]
        bone.align_roll(Vector((0, 0, 1) if abs(unit(tails[joint] - heads[joint])[1]) > 0.7 else (0, -1, 0)))
        if parent >= 0:
            bone.parent = bones[parent]
            bone.use_connect = joint not in motion.translations_m and np.array_equal(tails[parent], heads[joint])
        bones.append(bone)
    return tuple(bone and bone.name for bone in bones)


def _tails(skeleton: Skeleton, heads: Array, size: float) -> Array:
    tails, least = heads.copy(), _SHORTEST * size
    onward = np.zeros_like(heads)  # towards the next joints that lie elsewhere
    for joint in reversed(range(len(heads))):
        children = list(skeleton.children[joint])
        apart = heads[[child for child in children if norm(heads[child] - heads[joint]) > least]]
        if len(apart):
            tails[joint] = _middle(apart, heads[joint])
        if norm(tails[joint] - heads[joint]) > least:
            onward[joint] = tails[joint] - heads[joint]
        elif children:
            onward[joint] = onward[children].sum(0)
    for joint, parent in enumerate(skeleton.parents):
        if norm(tails[joint] - heads[joint]) <= least:
            back = tails[parent] - heads[parent] if parent >= 0 else UP
            tails[joint] = heads[joint] + unit(onward[joint] if norm(onward[joint]) > least else back) * _STUB * size
    return tails


def _middle(children: Array, head: Array) -> Array:
    """The child that the others flank: the spine at the hips, the neck at the chest, a finger at the hand."""
    if len(children) <= 2:
        return children.mean(0)
    ways = unit(children - head)
    return children[norm(cross(ways, (children - head).sum(0))).argmin()]


def _add_action(owner: Any, bones: tuple[str | None, ...], motion: Motion, span: Span, metres: float) -> None:
    action, slot = compat.new_action(owner.name, owner)
    frames, matrices = span.frames, [owner.data.bones[name].matrix_local if name else np.eye(4) for name in bones]
    rests = to_matrix(from_matrix(np.array(matrices)[:, :3, :3]))
    for joint, name in enumerate(bones):
        if name is None:
            continue
        bone, axes = owner.pose.bones[name], rests[joint]
        rotations = continuous(motion.rotations[:, joint])
        channels = {"rotation_quaternion": np.vstack([rotations[:, 0], axes.T @ rotations[:, 1:].T])}
        if joint in motion.translations_m:
            location = (motion.translations_m[joint] - motion.skeleton.offsets_m[joint]) @ axes / metres
            channels = {"location": location.T, **channels}
        for channel, values in channels.items():
            keyed = slice(None) if (values != values[:, :1]).any() else slice(None, None, max(span.count - 1, 1))
            for index, column in enumerate(values):
                curve = compat.new_curve(action, slot, bone.path_from_id(channel), index, name)
                keys.fill(curve, frames[keyed], column[keyed])
    compat.assign(owner, action, slot)
