"""An armature and its action as a motion.

The core's zero pose has the world's axes at every joint, so each bone's rotation is conjugated by its rest
rotation, and bone roll drops out. Scale that is uneven or changes is then put in by `squash.scaling`.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Scene

from ...core.anim.motion import Motion
from ...core.errors import GaitRigError
from ...core.maths.rotations import (
    IDENTITY,
    Array,
    frame,
    from_matrix,
    inverse,
    multiply,
    norm,
    reject,
    rotate,
    to_matrix,
    unit,
)
from ..animation.channels import Channels, check_numbers
from ..animation.timing import Span, unit_m
from ..squash.scaling import Link, Scaling
from . import placement
from .joints import OBJECT, Rig, rig_of

POSE_POSITION = "Choose Pose Position in the armature's Data properties"
_UNSEEN_STRETCH = 1e-3
_FLAT_SCALE = 1e-4


@dataclass(frozen=True, eq=False)
class Reading:
    """A motion in the world, with what it takes to write a change back."""

    motion: Motion  # as Blender shows it
    rig: Rig
    span: Span
    rests: Array  # (joints, 4): each bone's axes in the motion's zero pose
    location_axes_m: dict[int, Array]  # joint -> (frames or 1, 3, 3), from its location to its unscaled translation
    sizes_m: Array  # (joints,): of one unit of each one's own space, in the unscaled motion
    unscaled: Motion  # with each bone at one even size. It is `motion` itself unless there is a `scaling`
    scaling: Scaling | None = None  # None if every scale is even and steady

    @property
    def size_m(self) -> float:
        """Of one unit of the armature's space."""
        return float(self.sizes_m[OBJECT])


def read(owner: Any, channels: Channels, scene: Scene, *, placed: bool = True) -> Reading:
    """Read from the curves alone. Without `placed`, the motion is in the armature's own space."""
    rig, count = rig_of(owner.data), channels.span.count
    metres = rig.source.blender_unit_m if rig.source and not placed else unit_m(scene)
    world, space = placement.matrices(owner, channels, scene) if placed else (np.eye(4)[None],) * 2
    if (np.linalg.det(world[:, :3, :3]) <= 0).any():
        remedy = "Use Object > Apply > Scale, or give it a scale above zero"
        raise GaitRigError("the object is mirrored or flattened by its scale", remedy, source=owner.name)
    object_scales = norm(world[:, :3, :3].swapaxes(1, 2))
    world_rotations = from_matrix(world[:, :3, :3] / object_scales[:, None])

    # The zero pose is the rest pose as it first stands in the world, so a rig made with Y up is upright in it.
    upright, parents = to_matrix(world_rotations[0]), rig.skeleton.parents
    rests = multiply(world_rotations[0], rig.rests)
    axes = to_matrix(rests)
    offsets_m = rig.skeleton.offsets_m @ upright.T
    rotations = np.empty((count, len(parents), 4), order="F")  # each curve in one piece
    rotations[:] = IDENTITY
    rotations[:, OBJECT] = multiply(world_rotations, inverse(world_rotations[0]))
    translations_m = {OBJECT: np.broadcast_to(world[:, :3, 3] * metres, (count, 3))}
    location_axes_m = {OBJECT: space[:, :3, :3] * metres}
    sizes, links = np.ones(len(parents)), {}
    sizes[OBJECT] = _size(object_scales)[0] * metres
    strain = to_matrix(rotations[: len(world), OBJECT]).swapaxes(1, 2) @ world[:, :3, :3] @ upright.T
    strain *= metres / sizes[OBJECT]
    scaled = {OBJECT} if np.abs(strain - np.eye(3)).max() > _UNSEEN_STRETCH else set()
    flattened: set[int] = set()

    for joint, name in list(enumerate(rig.bones))[1:]:
        parent = parents[joint]
        offsets_m[joint] *= sizes[parent]
        for joints in (scaled, flattened):
            joints.update([joint] if parent in joints else [])
        if name is None:
            continue
        posed = owner.pose.bones[name]
        scales = channels.values(posed, "scale")
        sizes[joint], is_even = _size(scales)
        scaled.update([] if is_even else [joint])
        flattened.update([joint] if scales.min() < _FLAT_SCALE else [])
        links[joint] = Link(scales, posed.bone.inherit_scale, posed.bone.use_inherit_rotation)
        sizes[joint] *= sizes[OBJECT if posed.bone.inherit_scale.startswith("NONE") else parent]
        own = channels.rotations(posed)
        rotations[:, joint, 0], rotations[:, joint, 1:] = own[:, 0], (axes[joint] @ own[:, 1:].T).T
        if not posed.bone.use_inherit_rotation:
            for above in rig.skeleton.lineage(parent)[-2::-1]:
                rotations[:, joint] = multiply(inverse(rotations[:, above]), rotations[:, joint])
        location = channels.values(posed, "location")
        if not posed.bone.use_connect and (parent == OBJECT or location.any() or channels.is_keyed(posed, "location")):
            along = axes[joint if posed.bone.use_local_location else parent] * sizes[parent]
            translations_m[joint] = np.broadcast_to(offsets_m[joint] + location @ along.T, (count, 3))
            location_axes_m[joint] = along[None]

    numbers = rotations, offsets_m, strain, *translations_m.values(), *(link.scales for link in links.values())
    check_numbers(owner, *numbers)
    motion = Motion(replace(rig.skeleton, offsets_m=offsets_m), rotations, translations_m, channels.span.frame_time_s)
    if not scaled:
        return Reading(motion, rig, channels.span, rests, location_axes_m, sizes, motion)
    scaling = Scaling(rests, sizes / sizes[OBJECT], links, strain, frozenset(scaled), frozenset(flattened))
    return Reading(scaling.motion(motion), rig, channels.span, rests, location_axes_m, sizes, motion, scaling)


def _size(scales: Array) -> tuple[float, bool]:
    """One size to stand for these scales, and whether they all keep to it."""
    size = float(np.median(scales[:, 1]) if len(scales) > 1 else scales[0, 1])  # along the bone
    if size >= _FLAT_SCALE and np.abs(scales - size).max() <= _UNSEEN_STRETCH * size:
        return size, True
    return float(np.median(np.cbrt(scales.prod(1)))) if scales.min() >= _FLAT_SCALE else 1.0, False


def evaluated(owner: Any, reading: Reading, scene: Scene) -> Motion:
    """The reading's motion with its bones as constraints, drivers and NLA strips leave them."""
    if owner.data.pose_position == "REST":
        raise GaitRigError("it shows its Rest Position, so it stands still", POSE_POSITION, source=owner.name)
    rig, motion = reading.rig, reading.motion
    joints = [joint for joint, name in enumerate(rig.bones) if name]
    bones = [owner.pose.bones[rig.bones[joint]] for joint in joints]
    poses = placement.stepped(owner, scene, reading.span, lambda: [bone.matrix for bone in bones])
    world_rotations = np.tile(IDENTITY, (motion.frames, len(rig.bones), 1))
    heads = np.zeros((motion.frames, len(rig.bones), 3))
    upright = reading.rests[OBJECT]
    if reading.scaling and OBJECT in reading.scaling.scaled:
        strain = to_matrix(upright).T @ reading.scaling.strain @ to_matrix(upright)
        poses = strain[:, None] @ poses[..., :3, :]
    world_rotations[:, joints] = multiply(multiply(upright, rotations_of(poses)), inverse(reading.rests[joints]))
    heads[:, joints] = poses[..., :3, 3] @ to_matrix(upright).T * reading.size_m

    rotations, translations_m = motion.rotations.copy(), dict(motion.translations_m)
    for joint in joints:
        parent = rig.skeleton.parents[joint]
        rotations[:, joint] = multiply(inverse(world_rotations[:, parent]), world_rotations[:, joint])
        path = rotate(inverse(world_rotations[:, parent]), heads[:, joint] - heads[:, parent])
        if joint in translations_m or np.abs(path - motion.skeleton.offsets_m[joint]).max() > 1e-4:
            translations_m[joint] = path
    return replace(motion, rotations=rotations, translations_m=translations_m)


def rotations_of(matrices: Array) -> Array:
    """Of Blender's (..., 4, 4) matrices, whatever their scale. Under shear, the Y axis is the true one."""
    x, y = matrices[..., :3, 0], matrices[..., :3, 1]
    return frame(reject(x, unit(y)), y)
