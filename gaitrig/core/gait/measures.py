"""The figures of each stride: time and distance, and the six determinants of gait (thesis 3.4.3)."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..body.tracks import HEEL
from ..maths.rotations import UP, Array, cross, dot, norm, unit
from .course import Course, level, spread, turn_rad
from .timing import Timing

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
