"""The swing correction: from one stance's correction to the next, and clear of the ground."""

from __future__ import annotations

import numpy as np

from ...body.tracks import BALL, HEEL
from ...maths.rotations import UP, Array, from_rotvec, to_rotvec
from ...maths.signals import ease, runs
from .leg import ANGLES, FOOT, LegChain

FADE_S = 0.4  # a stance's correction reaches no further into a swing
# The ankle and the hip's flexion give way first, then the knee; sideways turns hardly at all.
_DAMPING_M_RAD = np.array([0.02, 0.1, 0.06, 0.025, 0.02, 0.1, 0.1])
_NEAR_M = 0.03
_FOLLOWING_M_RAD, _TURN_M = 0.03, 0.2


def carried_over(corrections: Array, stance: Array, touching: Array, step_s: float) -> Array:
    """With each stance's first and last correction fading through the swing beside it."""
    carried = corrections * stance[:, None]
    for start, stop in runs(~touching):
        count = stop - start
        steps = np.arange(1, count + 1)[:, None]
        whole = start > 0 and stop < len(stance)
        fade = np.maximum(1 - steps / min(FADE_S / step_s, count + 1 if whole else np.inf), 0)
        if start:
            carried[start:stop] += fade * carried[start - 1]
        if stop < len(stance):
            carried[start:stop] += fade[::-1] * carried[stop]
    return carried


def bridged(
    leg: LegChain, corrections_rad: Array, pivot_m: Array, stance: Array, touching: Array, step_s: float, size: float
) -> Array:
    """Fade the foot's offset, more than the angles: those of a straight leg would move a bent one much further."""
    shift = leg.moved_m(pivot_m[:, None], corrections_rad)[:, 0] - pivot_m
    near, shift, turn = (
        carried_over(values, stance, touching, step_s)
        for values in (corrections_rad, shift, to_rotvec(leg.turns(corrections_rad)[FOOT]))
    )
    goals = leg.placed(pivot_m, pivot_m + shift, from_rotvec(turn), _TURN_M * size)
    return leg.solve(goals, near, np.full(ANGLES, _FOLLOWING_M_RAD * size), near.any(1) & ~touching)


def cleared(leg: LegChain, corrections_rad: Array, soles_m: Array, least_m: Array, swing: Array, size: float) -> Array:
    """Lift heel and toes wherever they swing below `least_m` (frames, 3). `soles_m` are the uncorrected foot's."""
    moved = leg.moved_m(soles_m, corrections_rad)
    lacks = least_m - moved[..., 2]
    goals = []
    for point, lack in ((HEEL, lacks[:, HEEL]), (BALL, lacks[:, BALL:].max(1))):
        # The end that is well clear goes where it likes.
        weight = 0.05 + 0.95 * ease(1 + lack / (_NEAR_M * size))
        goals.append(leg.point(soles_m[:, point], moved[:, point] + np.maximum(lack, 0)[:, None] * UP, weight))
    near = np.clip(corrections_rad, *leg.bounds_rad)
    return leg.solve(goals, near, _DAMPING_M_RAD * size, swing & (lacks.max(1) > 0))
