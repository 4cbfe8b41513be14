"""Where a body is and which way it faces, apart from its pose."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.kinematics import pose
from ..anim.motion import Motion
from ..body.body import move_pelvis
from ..body.parts import BodyMap
from ..body.paws import across_m
from ..maths.rotations import UP, Array, from_axis_angle, inverse, multiply, rotate


def pelvis_of(motion: Motion, parts: BodyMap) -> tuple[Array, Array]:
    """Its place (frames, 3) and its rotation (frames, 4) in the world."""
    world = pose(motion, [parts.pelvis])
    return world.positions_m[parts.pelvis], world.rotations[parts.pelvis]


def with_pelvis(motion: Motion, parts: BodyMap, place_m: Array, rotation: Array) -> Motion:
    """The same poses with the pelvis so in the world. The joints above it keep their rotations."""
    parent, world = motion.skeleton.parents[parts.pelvis], pose(motion, [parts.pelvis])
    rotations = motion.rotations.copy()
    rotations[:, parts.pelvis] = multiply(inverse(world.rotations[parent]), rotation)
    return move_pelvis(replace(motion, rotations=rotations), parts, place_m - world.positions_m[parts.pelvis])


def heading_rad(motion: Motion, parts: BodyMap) -> Array:
    """(frames,), with no jumps: 0 where the hips face -Y, growing as they turn left."""
    across = across_m(pose(motion, [leg.hip for leg in parts.legs]).positions_m, parts)
    return np.unwrap(np.arctan2(across[:, 1], across[:, 0]))


def moved(motion: Motion, parts: BodyMap, turn_rad: Array | float, from_m: Array, to_m: Array) -> Motion:
    """Turned about the vertical through `from_m`, which then goes to `to_m`. Each may differ from frame to frame."""
    place, rotation = pelvis_of(motion, parts)
    yaw = from_axis_angle(UP, turn_rad)
    return with_pelvis(motion, parts, to_m + rotate(yaw, place - from_m), multiply(yaw, rotation))


def on_pelvis(motion: Motion, parts: BodyMap, like: Motion) -> Motion:
    """The same motion in the world, with the joints above the pelvis still, as in the first frame of `like`.

    Files share travel and heading among those joints in different ways, and could not be mixed otherwise.
    """
    rotations, paths = motion.rotations.copy(), dict(motion.translations_m)
    for joint in motion.skeleton.lineage(parts.pelvis):
        rotations[:, joint] = like.rotations[0, joint]
        paths.pop(joint, None)
        if joint in like.translations_m:
            paths[joint] = np.repeat(like.translations_m[joint][:1], motion.frames, 0)
    return with_pelvis(replace(motion, rotations=rotations, translations_m=paths), parts, *pelvis_of(motion, parts))
