"""Small turns of the feet and toes: a flat foot lies level and does not wobble, and toes bend at the floor."""

from __future__ import annotations

import numpy as np

from ..gait.phases import pitch_rad
from ..gait.tracks import BALL, HEEL, TIP
from ..rotations import Array, between, cross, dot, from_rotvec, norm, rotate, to_rotvec, unit
from ..signals import ease, rate, running_max, runs, smooth
from .least_squares import Problem, Term

_SMOOTH_S = 0.04
_LEVEL = 300.0
_NEAR_FLAT_RAD = np.radians(7)
_FLAT_RAD = np.radians(2.5)
_RESTING_RAD_S = np.radians(45)
_ON_EDGE_RAD = np.radians(14)  # a foot rolled further than this to one side means it
_LEAST_TWIST_RAD = np.radians(8)  # likewise for a turn on the spot
_MOST_TOE_BEND_RAD = np.radians(60)


def level_turns(
    soles_m: Array, ups: Array, normals: Array, floor_m: Array, grip: Array, step_s: float, start: Array
) -> Array:
    """(frames, 3) world rotation vectors for one foot. `start` fixes the first of them."""
    frames = len(ups)
    tilt = to_rotvec(between(ups, normals))
    ahead = unit(soles_m[:, BALL] - soles_m[:, HEEL])
    pitch = pitch_rad(soles_m, floor_m)
    spin = norm(rate(smooth(ups, 0.015 / step_s), step_s))
    resting = grip * _bell(spin / _RESTING_RAD_S) * _bell(dot(tilt, ahead) / _ON_EDGE_RAD) * (ups[:, 2] > 0)
    pinned = np.zeros((frames, 3))
    pinned[: len(start)] = start
    problem = Problem(
        frames,
        {"turn": 3},
        [
            Term({"turn": 1.0}, 1.0),
            Term({"turn": 1.0}, (_SMOOTH_S / step_s) ** 4, order=2),
            Term({"turn": 1.0}, 1e12 * (np.arange(frames) < len(start)), pinned),
        ],
    )
    flat = resting * _bell(pitch / _NEAR_FLAT_RAD) ** 2
    # The first pass finds how each stance lies as a whole; the second leaves alone a heel that lifts from there.
    turns = problem.solve(
        [Term({"turn": 1.0}, 3 * flat, tilt), Term({"turn": 1.0}, 10 * (0.1 / step_s) ** 2 * grip[1:] ** 2, order=1)]
    )["turn"]
    rough_pitch = pitch + dot(turns, cross(ahead, ups))
    flat = resting * _bell(np.where(rough_pitch < 0, 1, 0.6) * rough_pitch / _FLAT_RAD) ** 2
    level = Term({"turn": 1.0}, _LEVEL * flat[:, None] * [1, 1, 0], tilt)
    return problem.solve([level, _no_wobble(ahead, flat, grip, step_s)])["turn"]


def _no_wobble(ahead: Array, flat: Array, grip: Array, step_s: float) -> Term:
    heading = np.unwrap(np.arctan2(ahead[:, 1], ahead[:, 0]))
    steps, hold = np.diff(heading), np.minimum(flat[1:], flat[:-1])
    half = round(1.0 / step_s)
    for start, stop in runs(grip[1:] > 0):
        turned = np.cumsum((steps * hold)[start:stop])
        # In a long stance, only the seconds around a twist are left free.
        twist = running_max(turned, half) + running_max(-turned, half)
        hold[start:stop] *= 1 - ease(2 * twist / _LEAST_TWIST_RAD - 1)
    return Term({"turn": np.array([0.0, 0.0, 1.0])}, hold * (1.0 / step_s) ** 2, -steps, order=1)


def turned(soles_m: Array, about_m: Array, turns: Array) -> Array:
    return about_m[:, None] + rotate(from_rotvec(turns)[:, None], soles_m - about_m[:, None])


def toe_turns(soles_m: Array, ups: Array, floor_m: Array, ball_clearance_m: Array, step_s: float) -> Array:
    """(frames, 3) world rotation vectors that bend toes up where they would otherwise dig into the floor.

    Many captures have no toe motion. `ball_clearance_m` is over the floor as captured: it tells a ball that stays
    down, whose toes must bend, from one that lifts on to the toes' end.
    """
    toes = soles_m[:, TIP] - soles_m[:, BALL]
    length = norm(toes) + 1e-12
    hinge = unit(cross(soles_m[:, BALL] - soles_m[:, HEEL], ups))
    drop = floor_m[:, TIP] - floor_m[:, BALL] - toes[:, 2]
    now, allowed = (np.arcsin(np.clip(depth / length, -1, 1)) for depth in (drop, np.maximum(ball_clearance_m, 0)))
    bend = np.clip(now - allowed, 0, _MOST_TOE_BEND_RAD) * ease(4 * (cross(hinge, toes)[:, 2] / length))
    return hinge * smooth(running_max(bend, round(0.01 / step_s)), 0.012 / step_s)[:, None]


def _bell(value: Array) -> Array:
    return np.exp(-np.minimum(value**2, 50))
