"""The phases of the gait cycle: the seven of Rancho Los Amigos for a walk (thesis 3.4.2), and five for a run."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..body.tracks import BALL, HEEL
from ..maths.rotations import Array, dot, unit
from .course import Course, level, spread
from .timing import Timing

WALKING = (
    *("loading_response", "mid_stance", "terminal_stance", "pre_swing"),
    *("initial_swing", "mid_swing", "terminal_swing"),
)
RUNNING = ("absorption", "propulsion", "early_flight", "mid_swing", "late_flight")
PLAIN = ("stance", "swing")

_ANKLE_SHARE = 0.25  # of the way from the heel to the ball


@dataclass(frozen=True)
class CyclePhase:
    name: str
    start_s: float
    end_s: float


def cycle_phases(course: Course, timing: Timing, is_gait: Array, runs: Array) -> list[tuple[CyclePhase, ...]]:
    """For each stride, end to end. A phase that takes no time, as flight may in a jog, is left out."""
    plain = np.stack([timing.start_s, timing.off_s, timing.end_s], 1)
    choices = (PLAIN, plain), (WALKING, _walking_s(course, timing)), (RUNNING, _running_s(course, timing))
    phases = []
    for index, choice in enumerate((is_gait * (1 + runs)).tolist()):
        names, edges_s = choices[choice][0], choices[choice][1][index].tolist()
        phases.append(tuple(CyclePhase(*one) for one in zip(names, edges_s, edges_s[1:]) if one[2] > one[1]))
    return phases


def _walking_s(course: Course, timing: Timing) -> Array:
    start_s, off_s, end_s, side = timing.start_s, timing.off_s, timing.end_s, timing.side[:, None]
    ahead = unit(level(course.pelvis_m(end_s) - course.pelvis_m(start_s)))[:, None]
    alone_s = np.clip(np.nan_to_num(timing.other_off_s), start_s, off_s)
    joined_s = np.clip(np.nan_to_num(timing.other_strike_s), alone_s, off_s)
    times_s = spread(alone_s, joined_s, 11)
    over_s = _passing_s(times_s, dot(course.pelvis_m(times_s) - course.point_m(BALL, times_s, side), ahead), 0.5)
    times_s = spread(off_s, end_s, 11)
    lead_m = dot(_ankle_m(course, times_s, side) - _ankle_m(course, times_s, 1 - side), ahead)
    beside_s = _passing_s(times_s, lead_m, 1 / 3)
    times_s, knees_m = spread(beside_s, end_s, 11), course.tracks.knees_m
    upright_s = (beside_s + end_s) / 2
    if knees_m is not None:
        upright_s = _passing_s(times_s, dot(_ankle_m(course, times_s, side) - course.at(knees_m, times_s, side), ahead))
    return np.stack([start_s, alone_s, over_s, joined_s, off_s, beside_s, upright_s, end_s], 1)


def _running_s(course: Course, timing: Timing) -> Array:
    start_s, off_s, end_s = timing.start_s, timing.off_s, timing.end_s
    times_s = spread(start_s, off_s, 11)
    rising = np.gradient(course.pelvis_m(times_s)[..., 2], axis=1)
    landed_s = np.clip(np.nan_to_num(timing.other_strike_s), off_s, end_s)
    left_s = np.clip(end_s - timing.flight_s + landed_s - off_s, landed_s, end_s)
    left_s = np.where(end_s - left_s < 1e-9, end_s, left_s)
    return np.stack([start_s, _passing_s(times_s, rising), off_s, landed_s, left_s, end_s], 1)


def _ankle_m(course: Course, times_s: Array, side: Array) -> Array:
    heel_m = course.point_m(HEEL, times_s, side)
    return heel_m + _ANKLE_SHARE * (course.point_m(BALL, times_s, side) - heel_m)


def _passing_s(times_s: Array, values: Array, otherwise: float = 0.5) -> Array:
    """When each row first rises through zero; if it never does, at the share `otherwise` of its time."""
    rises = (values[:, :-1] < 0) & (values[:, 1:] >= 0)
    rows, first, found = np.arange(len(values)), rises.argmax(1), rises.any(1)
    before, after = values[rows, first], values[rows, first + 1]
    share = np.where(found, (first - before / np.where(found, after - before, 1.0)) / rises.shape[1], otherwise)
    return times_s[:, 0] + share * (times_s[:, -1] - times_s[:, 0])
