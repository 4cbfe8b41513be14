"""Stands a take up, and on zero."""

from __future__ import annotations

import numpy as np

from ..anim.motion import Motion
from ..body.body import move_pelvis, travelling_joint
from ..body.mapping import map_body
from ..body.parts import BodyMap
from ..maths.rotations import IDENTITY, UP, Array, angle_between, between, slerp
from ..maths.signals import frames_in, runs
from .stick import Stick, turned
from .up import find_up

_DRIFT_M = 0.3  # a floor whose height changes by more has steps, and the lowest is put on zero
_DOWN_M, _JUMP_M, _SAME_FLOOR_S = 0.04, 0.1, 1.5
_ON_AXIS_RAD, _STEEP_RAD = np.radians([3, 15])


def upright(motion: Motion, *, knows_up: bool = False, from_video: bool = False) -> tuple[Motion, tuple[str, ...]]:
    """For a reader: the take with Z up and its floor at zero, and notes of what that took.

    `motion` is in metres, and may lie at any angle unless the file `knows_up`.
    """
    parts, notes = map_body(motion), []
    if not knows_up and (up := find_up(motion, parts, from_camera=True)) is not None:
        axis = np.round(up) * (np.abs(up).max() > np.cos(_ON_AXIS_RAD))
        up = axis if axis.any() and axis[2] < 1 else up
        motion = levelled(motion, parts, up)
        notes.append(f"{tilt_note(up)}.")
    if from_video and (drift_m := _drift_in_flight_m(Stick.of(motion, parts))).any():
        motion = move_pelvis(motion, parts, -np.outer(drift_m, UP))
        notes.append(f"Its floor drifted by {np.abs(drift_m).max():.2f} m during jumps, and was put back.")
    return move_pelvis(motion, parts, -floor_height_m(Stick.of(motion, parts)) * UP), tuple(notes)


def _drift_in_flight_m(stick: Stick) -> Array:
    """(frames,): a tracker loses the floor while no foot is on it. It is put back evenly, which keeps a parabola."""
    lowest_m, reach = stick.lowest_m(UP) / stick.size, frames_in(_SAME_FLOOR_S, stick.frame_time_s)
    above_m, drift_m = lowest_m - stick.floor_m(UP) / stick.size, np.zeros(len(lowest_m))
    jumps = [(a, b) for a, b in runs(above_m > _DOWN_M) if a > 0 and b < len(above_m) and above_m[a:b].max() > _JUMP_M]
    for start, stop in jumps:
        left_m = lowest_m - drift_m
        rise_m = left_m[stop : stop + reach].min() - left_m[max(0, start - reach) : start].min()
        if _DOWN_M < abs(rise_m) < _DRIFT_M:
            drift_m += rise_m * np.interp(np.arange(len(drift_m)), [start - 1, stop], [0, 1])
    return drift_m * stick.size


def levelled(motion: Motion, parts: BodyMap, up: Array, skip: int = 0, share: float = 1.0) -> Motion:
    """With `up` turned onto Z, about the feet's first place. The `skip` frames of a calibration pose stay as they are.

    A world that leaned steeply had no floor, so that is put on zero.
    """
    start_m = Stick.of(motion.take(np.array([skip])), parts).balls_m[0].mean(0)
    level = turned(motion, parts, slerp(IDENTITY, between(up, UP), share), start_m)
    if angle_between(up, UP) > _STEEP_RAD:
        level = move_pelvis(level, parts, -share * floor_height_m(Stick.of(level.take(slice(skip, None)), parts)) * UP)
    level.rotations[:skip] = motion.rotations[:skip]
    joint = travelling_joint(motion, parts)
    level.translations_m[joint][:skip] = motion.translation_m(joint)[:skip]
    return level


def tilt_note(up: Array) -> str:
    return f"The world leaned by {np.degrees(angle_between(up, UP)):.0f} degrees, and was levelled"


def floor_height_m(stick: Stick) -> float:
    lowest_m, floor_m = stick.lowest_m(UP), stick.floor_m(UP)
    low_m, high_m = np.percentile(floor_m, [10, 90])
    down = (lowest_m < floor_m + 0.03 * stick.size) & ((high_m - low_m < _DRIFT_M * stick.size) | (floor_m <= low_m))
    return float(np.median(lowest_m[down] if down.any() else lowest_m))
