"""Keeps legs that passed each other in the source from passing through each other on narrower hips."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.kinematics import Pose
from ..anim.motion import Motion
from ..body.body import Body, pose_limbs
from ..body.parts import FEET
from ..maths.rotations import Array, about, cross, dot, inverse, multiply, norm, reject, unit
from ..maths.signals import ease, frames_in, running_max, smooth

_ROOM_M = 0.07  # between the middles of two legs
_KEPT_SHARE = 0.75  # of a gap that was smaller than that already
_PASSING_M = 0.2
_MOST_SPREAD_RAD = np.radians(15)


def spaced(motion: Motion, body: Body, source: Pose, source_body: Body) -> Motion:
    """Spread the legs just enough, and slowly: a stance must not move for the sake of the next swing."""
    if body.parts.feet != FEET:  # only a biped's pass each other
        return motion
    world, size, step_s = pose_limbs(motion, body.parts), body.size, motion.frame_time_s
    legs, scale = body.parts.legs, body.leg_m / source_body.leg_m
    needed_rad = np.zeros(motion.frames)
    for name, lever_m in (("knee", body.leg_m / 2), ("ankle", body.leg_m)):
        room = _ROOM_M * size if name == "knee" else max(_ROOM_M * size, sum(sole.half_width_m for sole in body.soles))
        had, (has, apart) = _gap_m(source, source_body, name)[0] * scale, _gap_m(world, body, name)
        wanted = np.minimum(_KEPT_SHARE * had + max(0.0, room - _ROOM_M * size), room)
        passing = ease(2 - apart / (_PASSING_M * size / 2)) * ease(had / (0.01 * size))
        needed_rad = np.maximum(needed_rad, passing * (wanted - has) / (2 * lever_m))
    if needed_rad.max() < 1e-3:
        return motion
    spread = smooth(running_max(np.minimum(needed_rad, _MOST_SPREAD_RAD), frames_in(0.8, step_s)), 0.25 / step_s)
    at, turn, parents, rotations = world.positions_m, world.rotations, motion.skeleton.parents, motion.rotations.copy()
    for leg, other in (legs, legs[::-1]):
        out = about(unit(cross(at[leg.ankle] - at[leg.hip], at[leg.hip] - at[other.hip])), spread)
        rotations[:, leg.hip] = multiply(inverse(turn[parents[leg.hip]]), multiply(out, turn[leg.hip]))
        rotations[:, leg.ankle] = multiply(inverse(multiply(out, turn[parents[leg.ankle]])), turn[leg.ankle])
    return replace(motion, rotations=rotations)


def _gap_m(world: Pose, body: Body, joint: str) -> tuple[Array, Array]:
    """How far the left joint is to the left of the right one, and how far apart they are otherwise."""
    at, (left, right) = world.positions_m, body.parts.legs
    across, gap = unit(at[left.hip] - at[right.hip]), at[getattr(left, joint)] - at[getattr(right, joint)]
    return dot(gap, across), norm(reject(gap, across))
