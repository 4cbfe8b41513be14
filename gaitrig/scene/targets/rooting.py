"""A root bone for an armature that has none. Travel on the object would carry off its other actions as well."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from typing import Any

import bpy
import numpy as np

from ...core.anim.kinematics import pose
from ...core.anim.motion import Motion
from ...core.body.followers import placed
from ...core.errors import GaitRigError
from ...core.maths.rotations import IDENTITY, Array, norm, unit
from .. import compat
from ..animation import keys
from ..armature.joints import OBJECT
from ..stored import records, results
from .target import RESTING, Target

_NEAR = 0.15  # of the hips' height: the object's origin will do for a root if it is this near the floor under them
_LENGTH = 0.3  # likewise


def check_rootable(owner: Any) -> None:
    if owner.data.library or owner.data.override_library or owner.override_library:
        remedy = "Add one in the file that it is linked from, or keep the travel on the hips"
        raise GaitRigError("it has no root bone, and a linked armature cannot be given one", remedy, source=owner.name)


def root_place_m(target: Target, floor_m: float) -> Array:
    """Where its root bone rests in the world, or where one is to."""
    joint = OBJECT if target.root is None else target.root
    pelvis = target.parts.pelvis if target.parts else joint
    at_m = pose(target.motion, [joint, pelvis]).positions_m
    under_m = np.append(at_m[pelvis][0, :2], floor_m)
    is_near = norm(at_m[joint][0] - under_m) < _NEAR * (at_m[pelvis][0, 2] - floor_m)
    return at_m[joint][0] if is_near or target.root is not None else under_m


def add_root(context: Any, target: Target, floor_m: float, actions: list[tuple[Any, int]]) -> str:
    """Above all other bones. Its own `actions`, with their slots, get keys that hold the new bone at rest."""
    owner, to_own = target.rest.owner, np.linalg.inv(target.rest.to_zero_pose_m)
    taken = {*owner.data.bones.keys()}
    taken |= {group.name for one in bpy.data.objects if one.find_armature() == owner for group in one.vertex_groups}
    name = next(one for number in count() if (one := f"root.{number:03}" if number else "root") not in taken)
    head = to_own @ (root_place_m(target, floor_m) - target.motion.translation_m(OBJECT)[0])
    length = _LENGTH * max(norm(np.array(bone.head_local) - head) for bone in owner.data.bones) / 2
    # It lies level: Blender's FBX importer connects the hips to a bone that points at them, and they then cannot move.
    along = np.array([0, 1, 0] if abs(unit(target.rest.to_zero_pose_m[:, 1])[2]) < 0.5 else [0, 0, -1])
    with edit_mode(context, owner):
        tops, root = [one for one in owner.data.edit_bones if not one.parent], owner.data.edit_bones.new(name)
        root.head, root.tail, root.use_deform = head, head + length * along, False
        for bone in tops:
            bone.parent = root
    for action, slot in actions:
        was_untouched = (record := records.find(action, slot)) and results.is_untouched(record)
        frames = np.array(action.curve_frame_range[:1])
        for channel in ("location", "rotation_quaternion"):
            path = owner.pose.bones[name].path_from_id(channel)
            if all(curve.data_path != path for curve in compat.curves(action, slot)):
                for index, value in enumerate(RESTING[channel]):
                    keys.fill(compat.new_curve(action, slot, path, index, name), frames, np.array([value]))
        if was_untouched:
            results.seal(owner, action, slot)
    results.note_bones(owner)
    return name


def on_added_root(motion: Motion, rooted: Target, name: str) -> Motion:
    """On the skeleton that `add_root` leaves, whose root moves as the object did."""
    old, new = motion.skeleton, rooted.motion.skeleton
    made, root = rooted.motion.take(np.zeros(motion.frames, int)), new.names.index(name)
    rotations, paths_m = made.rotations.copy(), dict(made.translations_m)
    joints = {own: joint for joint, own in enumerate(old.names)}
    for joint, own in enumerate(new.names):
        if joint not in (OBJECT, root) and (was := joints.get(own)) is not None:
            rotations[:, joint] = motion.rotations[:, was]
            if was in motion.translations_m:
                paths_m[joint] = motion.translations_m[was]
    rotations[:, root], paths_m[root] = motion.rotations[:, OBJECT], motion.translation_m(OBJECT) - paths_m[OBJECT]
    return replace(made, rotations=rotations, translations_m=paths_m, frame_time_s=motion.frame_time_s)


def with_object_still(motion: Motion, rest: Motion) -> Motion:
    """The same in the world, with the object's motion on the topmost bones."""
    tops = motion.skeleton.children[OBJECT]
    world, rotations = pose(motion, tops), motion.rotations.copy()
    rotations[:, OBJECT] = IDENTITY
    paths_m = {**motion.translations_m, OBJECT: np.repeat(rest.translation_m(OBJECT), motion.frames, 0)}
    still = replace(motion, rotations=rotations, translations_m=paths_m)
    return placed(still, *({top: own[top] for top in tops} for own in (world.rotations, world.positions_m)))


@contextmanager
def edit_mode(context: Any, owner: Any) -> Iterator[None]:
    """Edit Mode takes an object that is active and shown, and draws in any other armature that is selected."""
    layer = context.view_layer
    mode: Any = context.object.mode if context.object else "OBJECT"
    active, selected, had_mode = layer.objects.active, list(layer.objects.selected), mode != "OBJECT"
    if had_mode:
        bpy.ops.object.mode_set(mode="OBJECT")
    is_hidden, is_off = owner.name in layer.objects and owner.hide_get(), owner.hide_viewport
    is_lent = not owner.visible_get() and owner.name not in context.scene.collection.objects
    if is_lent:  # its collection may be hidden or excluded
        context.scene.collection.objects.link(owner)
    owner.hide_viewport = False
    owner.hide_set(False)
    for one in selected:
        one.select_set(False)
    layer.objects.active = owner
    try:
        bpy.ops.object.mode_set(mode="EDIT")
        yield
    finally:
        bpy.ops.object.mode_set(mode="OBJECT")
        owner.hide_set(is_hidden)
        owner.hide_viewport = is_off
        if is_lent:
            context.scene.collection.objects.unlink(owner)
        for one in selected:
            one.select_set(True)
        layer.objects.active = active
        if had_mode:
            bpy.ops.object.mode_set(mode=mode)
