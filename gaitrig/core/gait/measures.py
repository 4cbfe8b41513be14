"""Each stride's times and distances, its six determinants of gait (thesis 3.4.3), and its class (5.2.3)."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..body.tracks import BALL, HEEL
from ..maths.rotations import UP, Array, cross, dot, norm, unit
from ..maths.signals import runs as stretches
from .timing import Course, Timing, level, spread, turn_rad

# Key -> its name in words and its unit.
MEASURES = {
    "stride_time_s": ("stride time", "s"),
    "step_time_s": ("step time", "s"),
    "stride_length_m": ("stride length", "m"),
    "step_length_m": ("step length", "m"),
    "step_width_m": ("step width", "m"),
    "cadence_steps_min": ("cadence", "steps/min"),
    "speed_m_s": ("speed", "m/s"),
    "stance_share": ("stance", "share"),
    "double_support_share": ("double support", "share"),
    "flight_share": ("flight", "share"),
    "foot_clearance_m": ("foot clearance", "m"),
    "pelvis_bob_m": ("pelvis bob", "m"),
    "pelvis_obliquity_deg": ("pelvis obliquity", "deg"),
    "stance_knee_flexion_deg": ("stance knee flexion", "deg"),
    "stance_ankle_range_deg": ("stance ankle range", "deg"),
    "foot_roll_deg": ("foot roll", "deg"),
    "pelvis_rotation_deg": ("pelvis rotation", "deg"),
    "pelvis_sway_m": ("pelvis sway", "m"),
}
_MID_SWING = np.linspace(0.3, 0.7, 17)
_SLOWEST_M_S, _SHORTEST_M = 0.12, 0.25  # less is stepping on the spot
_LEAST_STEP_SHARE = 0.25  # of the stride's time: the feet of a jump or a gallop land closer together
_SURE_OVERLAP = 0.12  # double support less flight, as a share of the stride
_LEAST_SINK_M = 0.004
_SURE_VAULT, _MOST_FALSE_FLIGHT = 1.5, 0.35  # times that; and a share of the stride
_FEWEST_IN_BOUT = 3
_LEAST_GRADE = np.tan(np.radians(3))
_FLAT_RAD = np.radians(2)


def measure(course: Course, timing: Timing, angles_rad: Mapping[str, Array]) -> dict[str, Array]:
    """Each of MEASURES as (strides,), NaN where it is unknown."""
    start_s, end_s, duration_s = timing.start_s, timing.end_s, timing.duration_s
    halves_m = np.diff(course.pelvis_m(spread(start_s, end_s, 3)), axis=1)
    found = {
        "stride_time_s": duration_s,
        "step_time_s": end_s - timing.other_strike_s,
        "cadence_steps_min": np.where(np.isnan(timing.other_strike_s), np.nan, 120 / duration_s),
        "speed_m_s": norm(level(halves_m)).sum(1) / duration_s,
        "stance_share": (timing.off_s - start_s) / duration_s,
        "double_support_share": timing.double_support_s / duration_s,
        "flight_share": timing.flight_s / duration_s,
        "foot_clearance_m": _clearance_m(course, timing),
        **_footprints(course, timing),
        **_excursions(course, timing),
        **{key: np.degrees(angle) for key, angle in _joints_rad(course, timing, angles_rad).items()},
    }
    return {key: found[key] for key in MEASURES}


def _footprints(course: Course, timing: Timing) -> dict[str, Array]:
    """From the heels' prints. The step is the one that ends the stride, so it is the same foot's."""
    side, settle_s = timing.side, timing.settle_s
    first_m, last_m = (level(course.point_m(HEEL, at_s + settle_s, side)) for at_s in (timing.start_s, timing.end_s))
    step_m = last_m - level(course.point_m(HEEL, timing.other_strike_s + settle_s, 1 - side))
    length_m, facing = norm(last_m - first_m), course.facing((timing.start_s + timing.end_s) / 2)
    ahead = np.where(length_m[:, None] > 0.1 * course.tracks.size, unit(last_m - first_m), facing)
    outward = cross(UP, ahead) * (np.where(dot(ahead, facing) < 0, -1, 1) * (1 - 2 * side))[:, None]
    # On a curve, the other foot's print lies beyond the chord between these two.
    width_m: Array = dot(step_m, outward) - _bulge_m(course, timing, length_m) * dot(cross(UP, ahead), outward)
    return {"stride_length_m": length_m, "step_length_m": dot(step_m, ahead), "step_width_m": width_m}


def _bulge_m(course: Course, timing: Timing, chord_m: Array) -> Array:
    """How far to the right of its chord the middle of a turning stride lies."""
    return chord_m / 2 * np.tan(turn_rad(course.facing(timing.start_s), course.facing(timing.end_s)) / 4)


def _clearance_m(course: Course, timing: Timing) -> Array:
    """Above the footholds on either side of the swing, since a captured floor is seldom where it should be."""
    soles_m, side = course.tracks.soles_m, timing.side
    before_m, after_m = (course.at(soles_m, at_s + timing.settle_s, side) for at_s in (timing.start_s, timing.end_s))
    across_m = level((after_m - before_m).mean(1))
    rise_m = after_m[..., 2].min(1) - before_m[..., 2].min(1)
    # A foot that comes down where it left says nothing of the slope.
    grade = rise_m / np.maximum(norm(across_m), 0.3 * course.tracks.leg_m)
    above = UP - grade[:, None] * unit(across_m)
    times_s = timing.off_s[:, None] + (timing.end_s - timing.off_s)[:, None] * _MID_SWING
    lowest_m = dot(course.at(soles_m, times_s, side[:, None]), above[:, None, None]).min((1, 2))
    return lowest_m - dot(before_m, above[:, None]).min(1)


def _excursions(course: Course, timing: Timing) -> dict[str, Array]:
    path_m = course.pelvis_m(spread(timing.start_s, timing.end_s))
    chord_m = level(path_m[:, -1] - path_m[:, 0])
    travels = norm(chord_m)[:, None] > 0.1 * course.tracks.size
    left = cross(UP, np.where(travels, unit(chord_m), course.facing(timing.start_s)))
    share = np.linspace(0, 1, path_m.shape[1])
    aside_m = dot(path_m, left[:, None]) + _bulge_m(course, timing, norm(chord_m))[:, None] * 4 * share * (1 - share)
    return {"pelvis_bob_m": _swing(path_m[..., 2]), "pelvis_sway_m": _swing(aside_m)}


def _joints_rad(course: Course, timing: Timing, angles_rad: Mapping[str, Array]) -> dict[str, Array]:
    start_s, off_s, side = timing.start_s, timing.off_s, timing.side
    unknown = np.full(course.tracks.frames, np.nan)

    def own(angle: str, until_s: Array) -> Array:
        both = np.stack([angles_rad.get(f"{name}_{angle}", unknown) for name in ("left", "right")], 1)
        return course.at(both, spread(start_s, until_s, 21), side[:, None])

    whole_s = spread(start_s, timing.end_s)
    yaw = angles_rad.get("pelvis_rotation", unknown) + angles_rad.get("root_heading", 0.0)
    # A walking knee bends again as the other foot lands, which is the swing's flexion and not the stance's.
    loaded_s = start_s + np.where(timing.flight_s > timing.double_support_s, 0.7, 0.5) * (off_s - start_s)
    return {
        "pelvis_obliquity_deg": np.ptp(course.at(angles_rad.get("pelvis_obliquity", unknown), whole_s), axis=1),
        "stance_knee_flexion_deg": own("knee_flexion", loaded_s).max(1),
        "stance_ankle_range_deg": np.ptp(own("ankle_dorsiflexion", off_s), axis=1),
        "foot_roll_deg": np.abs(course.pitch_rad(start_s, side) - course.pitch_rad(off_s, side)),
        "pelvis_rotation_deg": _swing(course.at(yaw, whole_s)),
    }


def _swing(values: Array) -> Array:
    """The range of each row, about the line between its ends."""
    return np.ptp(values - spread(values[:, 0], values[:, -1], values.shape[1]), axis=1)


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
    # Jitter cuts stances short, and so makes up a flight. No body that flies is highest in the middle of a stance.
    vaults = (vault > _SURE_VAULT) & (overlap > -_MOST_FALSE_FLIGHT)
    return np.where(np.abs(overlap) < _SURE_OVERLAP, by_pelvis, (overlap < 0) & ~vaults)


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
