"""How an animal stands: its reference pose, facing -Y. Legs of all builds differ, so they are left as they fold."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.kinematics import Pose, pose
from ..anim.motion import Motion
from ..maths.rotations import UP, Array, dot, frame, from_axis_angle, inverse, multiply, unit
from .body import leg_lengths_m, move_pelvis, pose_legs
from .parts import BodyMap
from .paws import left_of, modelled_up, paw_rests
from .rehanging import rest_positions_m
from .tracks import LEG_M

_MOST_SAMPLES = 1200


def headings(world: Pose, parts: BodyMap) -> Array:
    """(frames, 4): the rotation about the vertical from facing -Y."""
    left = left_of(world.positions_m, parts)
    return from_axis_angle(UP, np.arctan2(left[:, 1], left[:, 0]))


def animal_standing(motion: Motion, parts: BodyMap) -> Motion:
    """One frame: as the user has posed it, as it was modelled, or else as it usually is in the take."""
    skeleton, pelvis = motion.skeleton, parts.pelvis
    motion = motion.thinned(_MOST_SAMPLES)
    above, up = skeleton.lineage(pelvis), modelled_up(skeleton, parts)
    paths_m = {joint: path[:1] for joint, path in motion.translations_m.items() if joint in above}
    standing = replace(Motion.at_rest(skeleton, motion.frame_time_s), translations_m=paths_m)
    if up is None:
        standing, rotation = _usual(motion, parts)
    else:
        standing.rotations[:, above[1:]] = motion.rotations[:1, above[1:]]
        rotation = multiply(frame(UP, np.eye(3)[0]), inverse(frame(up, left_of(rest_positions_m(skeleton), parts))))
    world = pose(standing, [pelvis])
    standing.rotations[:, pelvis] = multiply(inverse(world.rotations[skeleton.parents[pelvis]]), rotation)
    return move_pelvis(standing, parts, np.zeros((1, 3)))


def _usual(motion: Motion, parts: BodyMap) -> tuple[Motion, Array]:
    """Each leg's mean while it bears weight, and the trunk's while any does; and the pelvis's rotation in the world."""
    skeleton, world = motion.skeleton, pose_legs(motion, parts)
    leg_m = leg_lengths_m(world, parts)[0, 0]
    rests = paw_rests(world, parts, leg_m / LEG_M, motion.frame_time_s)
    weights = np.tile(rests.sum(1)[:, None], len(skeleton.names)) + 1e-12
    for leg, own in zip(parts.legs, rests.T):
        weights[:, [one for one in range(len(skeleton.names)) if leg.hip in skeleton.lineage(one)]] = (
            own[:, None] + 1e-12
        )
    rotations = _mean(motion.rotations, weights)[None]
    above = skeleton.lineage(parts.pelvis)
    rotations[:, above] = motion.rotations[:1, above]
    paths_m = {
        at: path[:1] if at in above else np.median(path, axis=0)[None] for at, path in motion.translations_m.items()
    }
    ahead = multiply(inverse(headings(world, parts)), world.rotations[parts.pelvis])
    return replace(motion, rotations=rotations, translations_m=paths_m), _mean(ahead, weights[:, parts.pelvis])


def _mean(rotations: Array, weights: Array) -> Array:
    """Over the first axis."""
    best = np.take_along_axis(rotations, weights.argmax(0)[None, ..., None], 0)
    return unit((rotations * (weights * np.sign(dot(rotations, best)))[..., None]).sum(0))
