"""What kind of stride each is (thesis 5.2.3)."""

from __future__ import annotations

import numpy as np

from ..body.tracks import BALL
from ..maths.rotations import Array, dot, norm, unit
from ..maths.signals import runs as stretches
from .course import Course, level, spread
from .timing import Timing

_SLOWEST_M_S, _SHORTEST_M = 0.12, 0.25  # less is stepping on the spot
_LEAST_STEP_SHARE = 0.25  # of the stride's time: the feet of a jump or a gallop land closer together
_SURE_OVERLAP = 0.12  # double support less flight, as a share of the stride
_LEAST_SINK_M = 0.004
_FEWEST_IN_BOUT = 3
_LEAST_GRADE = np.tan(np.radians(3))
_FLAT_RAD = np.radians(2)


def kinds(course: Course, timing: Timing) -> Array:
    """walk, run, transitional or other."""
    size, duration_s = course.tracks.size, timing.duration_s
    travel_m = _travel_m(course, timing)
    travels = norm(travel_m) > np.maximum(_SHORTEST_M * size, _SLOWEST_M_S * size**0.5 * duration_s)
    alternates = np.abs((timing.other_strike_s - timing.start_s) / duration_s - 0.5) < 0.5 - _LEAST_STEP_SHARE
    speeds = [_speed_m_s(course, at_s) for at_s in (timing.start_s, timing.end_s)]
    changes = timing.by_stand | (np.minimum(*speeds) < 0.5 * np.maximum(*speeds))
    # Steps to the side in which the feet do not pass each other are a shuffle or a gallop.
    is_gait = travels & alternates & ((directions(course, timing) != "sideways") | _feet_pass(course, timing))
    choices = [~_in_bouts(timing, is_gait), changes, runs(course, timing)]
    return np.select(choices, ["other", "transitional", "run"], "walk")


def runs(course: Course, timing: Timing) -> Array:
    """A run has flight and a walk has double support. Where there is little of either, the pelvis tells them apart:
    a walker vaults over the standing leg, and a runner sinks on to it.
    """
    overlap = (timing.double_support_s - timing.flight_s) / timing.duration_s
    vault = _with_neighbours(timing, _vault_m(course, timing)) / (_LEAST_SINK_M * course.tracks.size)
    # A pelvis that neither sinks nor rises, as when a root's travel has been removed, leaves it to the feet.
    by_pelvis = np.where(np.abs(vault) < 1, overlap < -_SURE_OVERLAP / 2, vault < 0)
    return np.where(np.abs(overlap) < _SURE_OVERLAP, by_pelvis, overlap < 0)


def directions(course: Course, timing: Timing) -> Array:
    """forward, backward or sideways."""
    facing = unit(course.facing(spread(timing.start_s, timing.end_s, 5)).sum(1))
    ahead = dot(unit(_travel_m(course, timing)), facing)
    return np.select([ahead > 0.5, ahead < -0.5], ["forward", "backward"], "sideways")


def grades(course: Course, timing: Timing) -> Array:
    """level, up or down. A floor that only seems to tilt or wander is level."""
    if course.ground.treads is None:
        return np.full(len(timing.side), "level")
    ends_s, side = np.stack([timing.start_s, timing.end_s], 1), timing.side[:, None]
    rise_m = np.diff(course.lowest_m(ends_s, side))[:, 0]
    least_m = _LEAST_GRADE * np.maximum(norm(_travel_m(course, timing)), course.tracks.leg_m)
    return np.select([rise_m > least_m, rise_m < -least_m], ["up", "down"], "level")


def landings(course: Course, timing: Timing) -> Array:
    """heel, flat or toe."""
    pitch = course.pitch_rad(timing.start_s, timing.side)
    return np.select([pitch > _FLAT_RAD, pitch < -_FLAT_RAD], ["heel", "toe"], "flat")


def _in_bouts(timing: Timing, is_gait: Array) -> Array:
    """Without the odd stride or two that only happen to look like gait, among the steps of a dance."""
    kept, joined = is_gait.copy(), np.concatenate([[False], _overlaps_next(timing), [False]])
    for start, stop in stretches(is_gait):
        if stop - start < _FEWEST_IN_BOUT and int(joined[start]) + int(joined[stop]) >= stop - start:
            kept[start:stop] = False
    return kept


def _with_neighbours(timing: Timing, values: Array) -> Array:
    """The mean of each stride's value and those of the strides that overlap it."""
    joined = _overlaps_next(timing) * 1.0
    total = values + np.append(joined * values[1:], 0) + np.append(0, joined * values[:-1])
    return total / (1 + np.append(joined, 0) + np.append(0, joined))


def _overlaps_next(timing: Timing) -> Array:
    return timing.start_s[1:] < timing.end_s[:-1]


def _feet_pass(course: Course, timing: Timing) -> Array:
    times_s, ahead = spread(timing.start_s, timing.end_s, 11), unit(_travel_m(course, timing))[:, None]
    lead_m = dot(course.point_m(BALL, times_s, np.array(0)) - course.point_m(BALL, times_s, np.array(1)), ahead)
    return np.minimum(lead_m.max(1), -lead_m.min(1)) > _SHORTEST_M / 2 * course.tracks.size


def _travel_m(course: Course, timing: Timing) -> Array:
    return level(course.pelvis_m(timing.end_s) - course.pelvis_m(timing.start_s))


def _speed_m_s(course: Course, at_s: Array) -> Array:
    step_s = course.tracks.frame_time_s
    before_s, after_s = np.maximum(at_s - 0.1, 0), np.minimum(at_s + 0.1, (course.tracks.frames - 1) * step_s)
    return norm(level(course.pelvis_m(after_s) - course.pelvis_m(before_s))) / (after_s - before_s)


def _vault_m(course: Course, timing: Timing) -> Array:
    """The amplitude of the pelvis's twice-a-stride bob: positive if it is high in the middle of the stance."""
    times_s = spread(timing.start_s, timing.end_s)
    heights_m = course.pelvis_m(times_s)[..., 2]
    heights_m = heights_m - spread(heights_m[:, 0], heights_m[:, -1])
    phase = (times_s - (timing.start_s + timing.off_s)[:, None] / 2) / timing.duration_s[:, None]
    return 2 * (heights_m * np.cos(4 * np.pi * phase))[:, 1:].mean(1)
