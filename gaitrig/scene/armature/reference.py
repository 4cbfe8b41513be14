"""An armature's present pose as its reference, and that as the core takes it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ...core.anim.motion import Motion
from ...core.body.mapping import map_body
from ...core.body.parts import BodyMap
from ...core.errors import GaitRigError
from ...core.maths.rotations import Array, from_matrix, inverse, multiply, norm, rotate, to_rotvec, unit
from ..stored import reference_poses
from .joints import rig_of
from .reading import POSE_POSITION, Reading, rotations_of

_POSED_RAD = np.radians(0.5)
_SAME_BONE = 0.02  # between the unit directions of a bone in two files of one skeleton


def take_pose(context: Any, owner: Any) -> None:
    """As Blender shows it, constraints and all."""
    if owner.data.pose_position == "REST":
        raise GaitRigError("it shows its Rest Position", POSE_POSITION, source=owner.name)
    context.view_layer.update()
    bones = owner.pose.bones
    rests = np.reshape([one.bone.matrix_local for one in bones], (-1, 4, 4))
    poses = np.reshape([one.matrix for one in bones], (-1, 4, 4))
    shown = np.abs(np.linalg.det(poses)) > 1e-12  # a bone that its scale hides has no rotation
    rotations = multiply(inverse(rotations_of(rests[shown])), rotations_of(poses[shown]))
    if not (norm(to_rotvec(rotations)) > _POSED_RAD).any():
        raise GaitRigError("it stands at rest", "Pose the bones that come out wrong, as in a T-pose", source=owner.name)
    reference_poses.store(owner, dict(zip((one.name for one, own in zip(bones, shown) if own), rotations)))


def with_reference(parts: BodyMap, owner: Any, reading: Reading) -> BodyMap:
    """`reading` gives the zero pose's axes."""
    rig, rotations = reading.rig, _rotations(owner, reading.rig.bones, reading.rests)
    by_joint = {name: rotations[bone] for name, bone in zip(rig.skeleton.names, rig.bones) if bone in rotations}
    return replace(parts, reference=rotations | by_joint) if rotations else parts


def lent_reference(source: Any, motion: Motion, parts: BodyMap | None) -> BodyMap | None:
    """The parts of a file's take with the reference pose of `source`. None unless the two have one rest pose."""
    rig, theirs = rig_of(source.data), motion.skeleton
    parts = parts or map_body(motion)
    ours, numbers = rig.skeleton, {name: joint for joint, name in enumerate(rig.skeleton.names)}
    ends = [*(leg.ankle for leg in parts.legs), *(arm.wrist for arm in parts.arms if arm), *parts.spine]
    body = {joint for end in ends for joint in theirs.lineage(end)} - {*theirs.lineage(parts.pelvis)}
    joints = [joint for joint in body if not theirs.is_end[joint]]
    if any(theirs.names[joint] not in numbers for joint in joints):
        return None
    given, own = unit(theirs.offsets_m[joints]), unit(ours.offsets_m[[numbers[theirs.names[one]] for one in joints]])
    left, _, right = np.linalg.svd(given.T @ own)  # the armature's space may have other axes than the file
    into_file = from_matrix(left * [1, 1, np.linalg.det(left @ right)] @ right)
    if norm(rotate(into_file, own) - given).max() > _SAME_BONE:
        return None
    rotations = _rotations(source, rig.bones, multiply(into_file, rig.rests))
    return replace(
        parts, reference={name: rotations[bone] for name, bone in zip(ours.names, rig.bones) if bone in rotations}
    )


def _rotations(owner: Any, bones: tuple[str | None, ...], rests: Array) -> dict[str, Array]:
    stored = reference_poses.load(owner)
    known = ((bone, rest) for bone, rest in zip(bones, rests) if bone and bone in stored)
    return {bone: multiply(multiply(rest, stored[bone]), inverse(rest)) for bone, rest in known}
