"""Bones that hang beside the pelvis, such as a sword under the root bone.

An edit moves the pelvis alone. So in a clip, such a bone's rotation and translation are counted from the pelvis, and
its rest values mean that it rides along as it is at rest.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.anim.kinematics import pose
from ...core.anim.motion import Motion
from ...core.body.followers import fixed_followers
from ...core.maths.rotations import Array, inverse, multiply, rotate
from . import Target
from .target import mapped_joints

_STILL_M = 1e-3


def on_pelvis(target: Target, motion: Motion) -> Motion:
    """With those that move counted from the pelvis. Each of them then has a translation."""
    if not target.parts or not (joints := _beside(target, motion)):
        return motion
    pelvis, rotations, paths_m = target.parts.pelvis, motion.rotations.copy(), dict(motion.translations_m)
    world = pose(motion, [pelvis, *joints])
    back = inverse(world.rotations[pelvis])
    for joint in joints:
        moves = np.ptp(world.positions_m[joint], axis=0).max() > _STILL_M
        if moves or joint in paths_m:
            own = np.arange(motion.frames) * moves  # one that is only posed keeps its first place beside the body
            rotations[:, joint] = multiply(back, world.rotations[joint])[own]
            away_m = rotate(back, world.positions_m[joint] - world.positions_m[pelvis])
            paths_m[joint] = away_m[own] + _shift_m(target, pelvis, joint)
    return replace(motion, rotations=rotations, translations_m=paths_m)


def released(target: Target, motion: Motion) -> Motion:
    """With each counted from its own parent again."""
    if not target.parts or not (
        joints := [joint for joint in _beside(target, motion) if joint in motion.translations_m]
    ):
        return motion
    pelvis, rotations, paths_m = target.parts.pelvis, motion.rotations.copy(), dict(motion.translations_m)
    world = pose(motion, [pelvis])
    for joint in joints:
        parent = motion.skeleton.parents[joint]
        back = inverse(world.rotations[parent])
        rotations[:, joint] = multiply(back, multiply(world.rotations[pelvis], rotations[:, joint]))
        away_m = rotate(world.rotations[pelvis], paths_m[joint] - _shift_m(target, pelvis, joint))
        paths_m[joint] = rotate(back, world.positions_m[pelvis] + away_m - world.positions_m[parent])
    return replace(motion, rotations=rotations, translations_m=paths_m)


def _beside(target: Target, motion: Motion) -> list[int]:
    skeleton, parts, bones = target.motion.skeleton, target.parts, target.rest.owner.data.bones
    if target.kind != "fk" or not parts:
        return []
    followers = [one.joint for one in fixed_followers(motion, parts)]  # these go with their limbs instead
    body = {above for joint in (*mapped_joints(parts), *followers) for above in skeleton.lineage(joint)}
    hanging = (child for above in skeleton.lineage(parts.pelvis)[1:] for child in skeleton.children[above])
    named = ((joint, bones.get(skeleton.names[joint])) for joint in hanging if joint not in body)
    return [joint for joint, bone in named if bone and not bone.use_connect]


def _shift_m(target: Target, pelvis: int, joint: int) -> Array:
    """From the joint's place by the pelvis to its offset, at rest."""
    rest_m = pose(target.motion, [pelvis, joint]).positions_m
    return np.asarray(target.motion.skeleton.offsets_m[joint] - rest_m[joint][0] + rest_m[pelvis][0])
