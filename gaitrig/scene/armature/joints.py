"""An armature's rest pose as joints: the object first, then a joint at each bone's head and each leaf's tail."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.anim.motion import Motion, Skeleton
from ...core.maths.rotations import IDENTITY, Array, from_matrix
from ..stored import source as sources
from ..stored.source import Source

OBJECT = 0
_OBJECT_NAME = "(object)"


@dataclass(frozen=True, eq=False)
class Rig:
    skeleton: Skeleton  # in the armature's own space and units
    bones: tuple[str | None, ...]  # for each joint; the object and the ends have none
    rests: Array  # (joints, 4): each bone's axes in the armature's space
    source: Source | None  # the imported file, while the bones are still its joints


def rig_of(armature: Any) -> Rig:
    source = sources.load(armature)
    if source and _still_fits(source, armature):
        file = source.skeleton
        offsets = file.offsets_m / source.blender_unit_m
        joints = list(zip(file.names, np.add(file.parents, 1).tolist(), offsets, source.bones))
    else:
        source, joints = None, _joints(armature)
    names, parents, shifts, bones = zip((_OBJECT_NAME, -1, np.zeros(3), None), *joints)
    is_end = tuple(joint != OBJECT and bone is None for joint, bone in enumerate(bones))
    matrices = np.array([armature.bones[bone].matrix_local if bone else np.eye(4) for bone in bones])
    skeleton = Skeleton(names, parents, np.array(shifts, float), is_end)
    return Rig(skeleton, bones, from_matrix(matrices[:, :3, :3]), source)


def on_object(motion: Motion, location_m: Array) -> Motion:
    """A file's motion as it is read back from an armature that stands at `location_m`."""
    file = motion.skeleton
    skeleton = Skeleton(
        (_OBJECT_NAME, *file.names),
        (-1, *(parent + 1 for parent in file.parents)),
        np.vstack([np.zeros(3), file.offsets_m]),
        (False, *file.is_end),
    )
    rotations = np.empty((motion.frames, len(skeleton.names), 4), order="F")  # each curve in one piece
    rotations[:, OBJECT], rotations[:, 1:] = IDENTITY, motion.rotations
    paths = {joint + 1: path for joint, path in motion.translations_m.items()}
    return Motion(skeleton, rotations, {OBJECT: np.tile(location_m, (motion.frames, 1)), **paths}, motion.frame_time_s)


def _joints(armature: Any) -> list[tuple[str, int, Array, str | None]]:
    joints: list[tuple[str, int, Array, str | None]] = []
    waiting = [(bone, OBJECT) for bone in armature.bones if not bone.parent][::-1]
    while waiting:
        bone, parent = waiting.pop()
        joints.append((bone.name, parent, _offset(bone), bone.name))
        waiting += [(child, len(joints)) for child in bone.children][::-1]
        if not bone.children:
            joints.append((f"{bone.name}/end", len(joints), np.subtract(bone.tail_local, bone.head_local), None))
    return joints


def _offset(bone: Any) -> Array:
    return np.subtract(bone.head_local, bone.parent.head_local if bone.parent else np.zeros(3))


def _still_fits(source: Source, armature: Any) -> bool:
    if set(source.bones) - {None} != set(armature.bones.keys()):
        return False
    offsets = source.skeleton.offsets_m / source.blender_unit_m
    for name, parent, offset in zip(source.bones, source.skeleton.parents, offsets):
        if name:
            bone = armature.bones[name]
            same_parent = (bone.parent and bone.parent.name) == (source.bones[parent] if parent >= 0 else None)
            if not same_parent or np.abs(_offset(bone) - offset).max() > 1e-5 * np.abs(offsets).max():
                return False
    return True
