"""Takes brought onto one stage: at one rate and size, from one line, heading for -Y on a floor at zero."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...anim.kinematics import Pose, pose
from ...anim.motion import Motion
from ...body.body import track
from ...body.parts import BodyMap
from ...body.paws import across_m
from ...gait.analysis import Analysis
from ...maths.rotations import UP, Array, from_axis_angle, multiply, rotate
from ...maths.signals import interpolated
from .cameras import WIDE_RAD

_LANE_M, _CLEAR_M = (1.25, 2.6), 0.9
_MOST_FPS = 30
_ALIKE_SIZE, _ALIKE_M, _ALIKE_RAD = 1.1, 0.4, np.radians(10)  # nearer than this, a difference is the thing to be seen
_LIFE_SIZE = 1.25
_OPENING_S = 3.0


@dataclass(frozen=True, eq=False)
class Placed:
    motion: Motion  # as it was given, less its calibration frames
    analysis: Analysis
    scale: float
    turn_rad: float
    shift_m: Array

    def on_stage(self, points_m: Array) -> Array:
        """Of points (frames, ..., 3) in the take's own world. A take that runs in place is made to travel."""
        travel_m = self.analysis.ground.treadmill_travel_m(self.motion.frames, self.motion.frame_time_s)
        points_m = points_m - travel_m.reshape(-1, *[1] * (points_m.ndim - 2), 3)
        return self.scale * rotate(from_axis_angle(UP, self.turn_rad), points_m) + self.shift_m

    def played(self, frame_time_s: float, frames: int) -> Pose:
        """Every joint on the stage. A short take holds its last pose."""
        motion, yaw = self.motion.resampled(frame_time_s), from_axis_angle(UP, self.turn_rad)
        at = np.minimum(np.arange(frames), motion.frames - 1)
        origins_m, world = self.on_stage(np.zeros((self.motion.frames, 3))), pose(motion.take(at))
        own = at * frame_time_s / self.motion.frame_time_s
        origin_m = interpolated(own, np.arange(len(origins_m)), origins_m)
        return Pose(
            {joint: self.scale * rotate(yaw, path) + origin_m for joint, path in world.positions_m.items()},
            {joint: multiply(yaw, rotations) for joint, rotations in world.rotations.items()},
        )


def clock(motions: Sequence[Motion]) -> tuple[float, int]:
    """The stage's frame time, and enough frames for the longest take."""
    step_s = min(motion.frame_time_s for motion in motions)
    step_s *= np.ceil(1 / step_s / _MOST_FPS - 0.02).clip(1)
    return float(step_s), max(int(motion.duration_s / step_s * (1 + 2e-4)) + 1 for motion in motions)


def line_up(takes: Sequence[tuple[Motion, Analysis]]) -> list[Placed]:
    """Versions of one take are moved as one, so that their differences stay as they are."""
    placed: list[Placed] = []
    for motion, analysis in takes:
        skip = min(analysis.skip_frames, motion.frames - 1)
        motion, analysis = motion.take(slice(skip, None)), analysis.from_frame(skip, motion.frame_time_s)
        size = analysis.body.size
        alike = [one for one in placed if _within(size / one.analysis.body.size, _ALIKE_SIZE)]
        scale = alike[0].scale if alike else 1.0 if not placed and _within(size, _LIFE_SIZE) else 1 / size
        start, heading_rad = _opening(motion, analysis, min(_OPENING_S, *(one.duration_s for one, _ in takes)))
        turn_rad, shift_m = -np.pi / 2 - heading_rad, None
        for one in alike:
            on_stage_m = scale * rotate(from_axis_angle(UP, one.turn_rad), start) + one.shift_m
            if np.cos(turn_rad - one.turn_rad) > np.cos(_ALIKE_RAD) and np.hypot(*on_stage_m[:2]) < _ALIKE_M:
                turn_rad, shift_m = one.turn_rad, one.shift_m.copy()
                break
        if shift_m is None:
            shift_m = -scale * rotate(from_axis_angle(UP, turn_rad), start)
        shift_m[2] = -scale * analysis.ground.height_m
        placed.append(Placed(motion, analysis, scale, turn_rad, shift_m))
    return placed


def side_by_side(lineup: Sequence[Placed]) -> list[Placed]:
    """In lanes along X, wide enough that one who pulls ahead does not hide the next from the camera."""
    times_s = np.linspace(0, min(one.motion.duration_s for one in lineup), 200)
    rightwards, across_m = np.array([np.cos(WIDE_RAD[0]), -np.sin(WIDE_RAD[0]), 0]), []
    for one in lineup:
        path_m = one.on_stage(track(one.motion, one.analysis.body).pelvis_m) @ rightwards
        across_m.append(np.interp(times_s / one.motion.frame_time_s, np.arange(len(path_m)), path_m))
    widths_m = ((_CLEAR_M - np.diff(across_m, axis=0).min(1)) / rightwards[0]).clip(*_LANE_M)
    lanes_m = np.outer(np.r_[0, widths_m.cumsum()], (1, 0, 0))
    return [replace(one, shift_m=one.shift_m + lane_m) for one, lane_m in zip(lineup, lanes_m)]


def facing(world: Pose, parts: BodyMap) -> Array:
    """(frames, 2): level, and shorter as the hips tilt."""
    left_m = across_m(world.positions_m, parts)
    return left_m[:, [1, 0]] * (1, -1) / np.maximum(np.linalg.norm(left_m, axis=1, keepdims=True), 1e-9)


def _opening(motion: Motion, analysis: Analysis, span_s: float) -> tuple[Array, float]:
    """Where the take starts, and which way it faces at first, leaning to the way that it goes."""
    count, body = min(round(span_s / motion.frame_time_s) + 1, motion.frames), analysis.body
    first = motion.take(slice(count))
    path_m = (
        track(first, body).pelvis_m - analysis.ground.treadmill_travel_m(motion.frames, motion.frame_time_s)[:count]
    )
    ahead = facing(pose(first, [leg.hip for leg in body.parts.legs]), body.parts).mean(0)
    travel = (path_m[-1] - path_m[0])[:2] / body.size
    x, y = ahead + 3 * travel * (travel @ ahead > 0.7 * np.hypot(*travel) * np.hypot(*ahead) + 0.1)
    return path_m[0], float(np.arctan2(y, x))


def _within(ratio: float, most: float) -> bool:
    return 1 / most < ratio < most
