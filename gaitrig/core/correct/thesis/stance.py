"""The stance correction: averaged plants, reached by the leg's angles alone."""

from __future__ import annotations

import numpy as np

from ...body.tracks import BALL, HEEL
from ...maths.rotations import Array, between, cross, dot, from_rotvec, multiply, norm, rotate, to_rotvec, unit
from ...maths.signals import ease, rate, runs, smooth
from ..foot_turns import ON_EDGE_RAD
from ..plants import Plants, pivot_steps_m
from .leg import KNEE, LegChain

_SHORTEST_FLAT_S = 0.06
_ROLLING_RAD_S = np.radians(12)
_LEAST_TWIST_RAD = np.radians(12)  # likewise for a turn on the spot
FRAME_DAMPING_M_RAD = np.array([0.004, 0.01, 0.004, 0.012, 0.004, 0.004, 0.004])
# A nearly straight leg gains a millimetre by large turns that cancel, and no longer cancel once each is fitted.
STRIDE_DAMPING_M_RAD = np.array([0.03, 0.05, 0.03, 0.08, 0.04, 0.04, 0.04])
_FLAT_M, _ROLLING_M = 0.2, 0.08  # what the foot's orientation counts as
_UNLOCKED_RAD, _UNLOCKING_M = np.radians(6), 0.004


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
    belt_m: Array,
    held: Plants,
    side: int,
    freedom: Array,
    size: float,
) -> Array:
    """(frames, 3): takes heel and toes, each while it is down, to the floor and to their mean place.

    The foot is rigid, so the two share one mean: the path of whichever bears the weight.
    """
    clearance, chosen, sticks = soles_m[..., 2] - heights_m, held.chosen[:, side], held.sticks[:, side] > 0
    slid = np.zeros((len(soles_m), 3))
    if len(slid) > 1:
        steps = pivot_steps_m((soles_m - belt_m[:, None])[:, None], clearance[:, None], chosen[:, None], size)
        slid[1:] = np.cumsum(steps[:, 0], axis=0)
    shares = np.where(chosen.any(1, keepdims=True), chosen, np.eye(3)[BALL])
    wanted = held.targets_m[:, side] - np.einsum("fp,fpi->fi", shares, soles_m) + slid
    aimed, places = np.isfinite(wanted).all(1), np.zeros(slid.shape)
    for start, stop in runs(sticks):
        # A plant that is partly outside the frame range stays where that part has it.
        places[start:stop] = np.average(slid[start:stop], axis=0, weights=1 + 1e-6 - freedom[start:stop])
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
    """The corrections that take the pivot to its target and turn the foot."""
    # A straight knee gives the solver no hint that bending would shorten the leg.
    shorter_m = norm(leg.ankle_m) - norm(target_m + rotate(turn, leg.hip_m + leg.ankle_m - now_m) - leg.hip_m)
    near = np.zeros(leg.start_rad.shape)
    near[:, KNEE] = np.maximum(_UNLOCKED_RAD - leg.start_rad[:, KNEE], 0) * ease(shorter_m / (_UNLOCKING_M * size))
    return leg.solve(leg.placed(now_m, target_m, turn, weight_m), near * stance[:, None], damping_m_rad * size, stance)
