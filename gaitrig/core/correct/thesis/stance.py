"""The stance correction, and the swing correction that leads from one to the next, clear of the ground."""

from __future__ import annotations

import numpy as np

from ...body.tracks import BALL, HEEL
from ...maths.rotations import UP, Array, between, cross, dot, from_rotvec, multiply, norm, rotate, to_rotvec, unit
from ...maths.signals import ease, rate, runs, smooth
from ..foot_rotations import ON_EDGE_RAD
from ..plants import Plants, pivot_steps_m
from .leg import ANGLES, FOOT, KNEE, LegChain

_SHORTEST_FLAT_S = 0.06
_ROLLING_RAD_S = np.radians(12)
_LEAST_TWIST_RAD = np.radians(12)  # likewise for a turn on the spot
FRAME_DAMPING_M_RAD = np.array([0.004, 0.01, 0.004, 0.012, 0.004, 0.004, 0.004])
# A nearly straight leg gains a millimetre by large rotations that cancel, and no longer cancel once each is fitted.
STRIDE_DAMPING_M_RAD = np.array([0.03, 0.05, 0.03, 0.08, 0.04, 0.04, 0.04])
_FLAT_M, _ROLLING_M = 0.2, 0.08  # what the foot's orientation counts as
_UNLOCKED_RAD, _UNLOCKING_M = np.radians(6), 0.004
FADE_S = 0.4  # a stance's correction reaches no further into a swing
# The ankle and the hip's flexion give way first, then the knee; sideways rotations hardly at all.
_DAMPING_M_RAD = np.array([0.02, 0.1, 0.06, 0.025, 0.02, 0.1, 0.1])
_NEAR_M = 0.03
_FOLLOWING_M_RAD, _TURN_M = 0.03, 0.2


def averaged_turns(
    soles_m: Array, ups: Array, normals: Array, flat: Array, touching: Array, sticks: Array, step_s: float
) -> Array:
    """(frames, 3) world rotation vectors that lay a flat foot on the floor at its mean heading.

    The foot rolls on to and off that as it was captured.
    """
    level, turns, known = between(ups, normals), np.zeros(ups.shape), np.zeros(len(ups), bool)
    ahead = unit(rotate(level, soles_m[:, BALL] - soles_m[:, HEEL]))
    calm = norm(rate(smooth(ups, 0.015 / step_s), step_s)) < _ROLLING_RAD_S
    for start, stop in runs(flat & (dot(ups, normals) > np.cos(ON_EDGE_RAD))):
        if (stop - start) * step_s < _SHORTEST_FLAT_S:
            continue
        # Holding down a heel that has begun to rise would leave the whole roll that much short.
        third = (stop - start) // 3
        first, last = (np.append(calm[start:stop][::way][:third], True).argmax() for way in (1, -1))
        own = slice(start + first, stop - last)
        mean = ahead[own].mean(0)
        twist = np.arctan2(dot(cross(ahead[own], mean), normals[own]), dot(ahead[own], mean))
        twist *= sticks[own].all() and np.ptp(twist) < _LEAST_TWIST_RAD
        turns[own], known[own] = to_rotvec(multiply(from_rotvec(normals[own] * twist[:, None]), level[own])), True
    return filled(turns, known, touching)


def averaged_shifts_m(
    soles_m: Array,
    heights_m: Array,
    normals: Array,
    treadmill_m: Array,
    held: Plants,
    side: int,
    blend_weights: Array,
    size: float,
) -> Array:
    """(frames, 3): takes heel and toes, each while it is down, to the floor and to their mean place.

    The foot is rigid, so the two share one mean: the path of whichever bears the weight.
    """
    clearance, chosen, sticks = soles_m[..., 2] - heights_m, held.chosen[:, side], held.sticks[:, side] > 0
    slid = np.zeros((len(soles_m), 3))
    if len(slid) > 1:
        steps = pivot_steps_m((soles_m - treadmill_m[:, None])[:, None], clearance[:, None], chosen[:, None], size)
        slid[1:] = np.cumsum(steps[:, 0], axis=0)
    shares = np.where(chosen.any(1, keepdims=True), chosen, np.eye(3)[BALL])
    wanted = held.targets_m[:, side] - np.einsum("fp,fpi->fi", shares, soles_m) + slid
    aimed, places = np.isfinite(wanted).all(1), np.zeros(slid.shape)
    for start, stop in runs(sticks):
        # A plant that is partly outside the frame range stays where that part has it.
        places[start:stop] = np.average(slid[start:stop], axis=0, weights=1 + 1e-6 - blend_weights[start:stop])
    for target in np.unique(held.targets_m[aimed, side], axis=0):
        for start, stop in runs((held.targets_m[:, side] == target).all(1)):
            places[start:stop] = wanted[start:stop].mean(0)
    places = filled(places, aimed & sticks, sticks)
    shifts = filled((places - slid) * sticks[:, None], sticks, held.touching[:, side])
    shifts[:, 2] = -clearance.min(1) - dot(shifts[:, :2], normals[:, :2]) / normals[:, 2]
    return shifts


def filled(values: Array, known: Array, stretches: Array) -> Array:
    """Within each stretch that has a known frame, the others lie on straight lines between those, or hold the last."""
    values = values.copy()
    for start, stop in runs(stretches):
        if (at := start + np.flatnonzero(known[start:stop])).size:
            for column in values.T:
                column[start:stop] = np.interp(np.arange(start, stop), at, column[at])
    return values


def pivots_m(soles_m: Array, down: Array, stance: Array) -> Array:
    """(frames, 3): the point that must not slip. It runs from heel to ball under a flat foot, and back in a swing."""
    heel, toes = down.T
    shares = np.stack([heel & ~toes, toes, ~heel & ~toes], 1) * 1.0
    for start, stop in runs(heel & toes):
        shares[start:stop, BALL] = (np.arange(stop - start) + 0.5) / (stop - start)
        shares[start:stop, HEEL] = 1 - shares[start:stop, BALL]
    return np.einsum("fp,fpi->fi", filled(shares, stance, np.ones(len(heel), bool)), soles_m)


def turn_weights_m(flat: Array, step_s: float, size: float) -> Array:
    """What the foot's orientation counts as. Where the leg falls short, the foot tips before it slips."""
    return size * (_ROLLING_M + (_FLAT_M - _ROLLING_M) * np.clip(smooth(flat * 1.0, 0.03 / step_s), 0, 1))


def planted(
    leg: LegChain,
    now_m: Array,
    target_m: Array,
    turn: Array,
    weight_m: Array,
    stance: Array,
    damping_m_rad: Array,
    size: float,
) -> Array:
    """The corrections that take the pivot to its target and rotate the foot."""
    # A straight knee gives the solver no hint that bending would shorten the leg.
    shorter_m = norm(leg.ankle_m) - norm(target_m + rotate(turn, leg.hip_m + leg.ankle_m - now_m) - leg.hip_m)
    near = np.zeros(leg.start_rad.shape)
    near[:, KNEE] = np.maximum(_UNLOCKED_RAD - leg.start_rad[:, KNEE], 0) * ease(shorter_m / (_UNLOCKING_M * size))
    return leg.solve(leg.placed(now_m, target_m, turn, weight_m), near * stance[:, None], damping_m_rad * size, stance)


def carried_over(corrections: Array, stance: Array, touching: Array, step_s: float) -> Array:
    """With each stance's first and last correction fading through the swing beside it."""
    moved = corrections * stance[:, None]
    for start, stop in runs(~touching):
        count = stop - start
        steps = np.arange(1, count + 1)[:, None]
        whole = start > 0 and stop < len(stance)
        fade = np.maximum(1 - steps / min(FADE_S / step_s, count + 1 if whole else np.inf), 0)
        if start:
            moved[start:stop] += fade * moved[start - 1]
        if stop < len(stance):
            moved[start:stop] += fade[::-1] * moved[stop]
    return moved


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
