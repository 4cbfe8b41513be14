"""Where a bare skeleton's heels are. No bone shows it, but a take that rolls cleanly on them does."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.kinematics import Pose
from ..maths.rotations import Array, dot, norm, rotate
from .body import Body
from .sole import Sole
from .tracks import HEEL

_LEAST_ROTATION_RAD = 0.002  # in a step
_TOES_UP = np.sin(np.radians(2))
_LEAST_STEPS = 2
_SCATTER = 0.02  # of the sole's length: pivots that scatter by this much count half
_FURTHEST = 0.3  # likewise: from the guess


def with_true_heels(body: Body, world: Pose, touching: Array, drift_m: Array) -> Body:
    """`touching` (frames, feet) marks the contacts, and `drift_m` (steps, 3) is how far a planted foot moves."""
    return body.with_soles(
        _fitted(sole, world.positions_m[leg.ankle], world.rotations[leg.ankle], down, drift_m)
        for leg, sole, down in zip(body.parts.legs, body.soles, touching.T)
    )


def _fitted(sole: Sole, ankle_m: Array, foot: Array, down: Array, drift_m: Array) -> Sole:
    """Each step on the heel shows the point that the foot rotates about. They count as far as they agree."""
    ahead = rotate(foot, sole.ahead)
    rolls = norm(np.diff(ahead, axis=0)) > _LEAST_ROTATION_RAD
    steps = np.flatnonzero(down[:-1] & down[1:] & rolls & (ahead[:-1, 2] > _TOES_UP) & (ahead[1:, 2] < ahead[:-1, 2]))
    if len(steps) < _LEAST_STEPS:
        return sole

    def moved(point_m: Array) -> Array:
        return rotate(foot[steps + 1], point_m) - rotate(foot[steps], point_m)

    slips = ankle_m[steps + 1] - ankle_m[steps] - drift_m[steps] + moved(sole.heel_m)
    pivots = np.stack([-dot(slips, axis) / (dot(axis, axis) + 1e-18) for axis in map(moved, (sole.ahead, sole.up))], 1)
    usual, length_m = np.median(pivots, axis=0), float(norm(sole.ball_m - sole.heel_m))
    scatter = np.percentile(norm(pivots - usual), 40) / length_m
    ahead_m, up_m = usual * (norm(usual) < _FURTHEST * length_m) / (1 + (scatter / _SCATTER) ** 4)
    lifts_m = sole.lifts_m + up_m * np.eye(3)[HEEL]
    return replace(sole, heel_m=sole.heel_m + ahead_m * sole.ahead + up_m * sole.up, lifts_m=lifts_m)
