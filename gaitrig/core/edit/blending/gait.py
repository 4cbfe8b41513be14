"""A clip's strides, closed into an endless gait and kept apart from its place and heading."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...anim.kinematics import pose
from ...anim.motion import Skeleton
from ...body.parts import BodyMap
from ...maths.rotations import UP, Array, about, continuous, from_rotvec, inverse, multiply, rotate, to_rotvec, unit
from ...maths.signals import smooth
from ..clip import Clip
from ..pelvis import heading_rad, pelvis_of
from .strides import Strides, steady_strides

_STRAIGHT_RAD, _STRAIGHT_RAD_S = np.radians(6), np.radians(1.5)  # less turning is sway, and must not add up
_HEADING_STRIDES = 0.4
_SEAM_S = 0.25
_PAD = 2  # frames of the laps on either side, for the spline
_CATMULL_ROM = np.array([[-1, 3, -3, 1], [2, -5, 4, -1], [-1, 0, 1, 0], [0, 2, 0, 0]]) / 2


@dataclass(frozen=True, eq=False)
class Gait:
    """Its arrays run along one lap and `_PAD` frames more at both ends. Frames count from the lap's start."""

    strides: Strides
    groups: tuple[Array, ...]  # the joints of the left leg, of the right one, and the others; no ends
    rotations: tuple[Array, ...]  # for each group: local, but the pelvis's and the thighs' are from the heading
    translations_m: dict[int, Array]  # of the joints under the pelvis
    course: Array  # (frames, 4): the pelvis's travel summed along the heading's x and y, its height, and the heading
    lap: Array  # (4,): what a lap adds to the course
    spread: Array  # (joints, 4, 4): the mean outer product of each joint's rotations, which has no sign

    @classmethod
    def of(cls, clip: Clip) -> Gait:
        strides = steady_strides(clip)
        parts, period = strides.clip.parts, strides.period
        motion = strides.clip.motion.take(slice(strides.first, strides.first + period + 2))
        seam_frames = min(_SEAM_S / motion.frame_time_s, period / 4)
        heading = _heading_rad(heading_rad(motion, parts), len(strides.stances) // 2, motion.duration_s)
        unturn, rotations = about(UP, -heading), motion.rotations.copy()
        free = [parts.pelvis, *(leg.hip for leg in parts.legs)]
        world = pose(motion, free)
        for joint in free:
            rotations[:, joint] = multiply(unturn, world.rotations[joint])
        rotations = _closed_rotations(rotations, seam_frames)

        place_m = pelvis_of(motion, parts)[0]
        moves_m = rotate(about(UP, -(heading[1:] + heading[:-1]) / 2), np.diff(place_m, axis=0))
        course = np.column_stack([np.pad(np.cumsum(moves_m[:, :2], 0), [(1, 0), (0, 0)]), place_m[:, 2], heading])
        lap = (course[period] - course[0]) * [1, 1, 0, 1]
        above = motion.skeleton.lineage(parts.pelvis)
        paths = {joint: path for joint, path in motion.translations_m.items() if joint not in above}
        groups = _groups(motion.skeleton, parts)
        return cls(
            strides,
            groups,
            tuple(np.ascontiguousarray(continuous(_padded(rotations[:, joints]))) for joints in groups),
            {joint: _padded(_closed(path, seam_frames)) for joint, path in paths.items()},
            _padded(_closed(course, seam_frames)),
            lap,
            np.einsum("fja,fjb->jab", rotations, rotations) / len(rotations),
        )

    @property
    def clip(self) -> Clip:
        return self.strides.clip

    @property
    def step_frames(self) -> float:
        return self.strides.period / len(self.strides.stances)

    @property
    def step_m(self) -> Array:
        """(2,): along the heading's x and y."""
        return self.lap[:2] / len(self.strides.stances)

    def stances(self, steps: Array) -> Array:
        """(steps, 2): the frames of strike and off. Even steps are the left foot's, on any lap."""
        laps, own = np.divmod(steps, len(self.strides.stances))
        return self.strides.stances[own] + laps[:, None] * self.strides.period

    def at(self, values: Array, frames: Array) -> Array:
        """One of its arrays at fractional frames of any lap."""
        # As `signals.spline`, but as one product, which a slider needs.
        before, share = np.divmod(frames % self.strides.period, 1)
        near = values.reshape(len(values), -1)[before.astype(int)[:, None] + np.arange(_PAD - 1, _PAD + 3)]
        return ((np.vander(share, 4) @ _CATMULL_ROM)[:, None] @ near).reshape(-1, *values.shape[1:])

    def course_at(self, frames: Array) -> Array:
        return self.at(self.course, frames) + np.outer(frames / self.strides.period, self.lap)


def _groups(skeleton: Skeleton, parts: BodyMap) -> tuple[Array, ...]:
    turning = ~np.array(skeleton.is_end)
    left, right = (
        np.array([leg.hip in skeleton.lineage(joint) for joint in range(len(turning))]) for leg in parts.legs
    )
    return tuple(np.flatnonzero(own & turning) for own in (left, right, ~left & ~right))


def _heading_rad(hips_rad: Array, strides: int, duration_s: float) -> Array:
    """The way that the hips face, without each stride's sway."""
    period, turn_rad = len(hips_rad) - 2, hips_rad[-2] - hips_rad[0]
    share = np.arange(period + 2) / period
    rest = np.tile((hips_rad - turn_rad * share)[:period], 5)
    calm = smooth(rest, _HEADING_STRIDES * period / strides)[2 * period : 3 * period + 2]
    straight = abs(turn_rad) < _STRAIGHT_RAD + _STRAIGHT_RAD_S * duration_s
    return calm + turn_rad * (0.5 if straight else share)


def _mend(gap: Array, slope_gap: Array, frames: int, seam_frames: float) -> Array:
    """What to add so that the end meets the start: the gap is spread over the lap, that in slope near the seam."""
    at = np.arange(frames, dtype=float)
    early, late = (since * np.maximum(1 - since / seam_frames, 0) ** 2 for since in (at, at[::-1]))
    return np.multiply.outer(0.5 - at / at[-1], gap) + np.multiply.outer((early + late) / 2, slope_gap)


def _closed(values: Array, seam_frames: float) -> Array:
    """One lap, from one with a frame more, which tells the slope at its end."""
    slope_gap = (values[-1] - values[-2]) - (values[1] - values[0])
    return values[:-1] + _mend(values[-2] - values[0], slope_gap, len(values) - 1, seam_frames)


def _closed_rotations(rotations: Array, seam_frames: float) -> Array:
    def change(start: int, stop: int) -> Array:
        return to_rotvec(multiply(rotations[stop], inverse(rotations[start])))

    mend = _mend(change(0, -2), change(-2, -1) - change(0, 1), len(rotations) - 1, seam_frames)
    return unit(multiply(from_rotvec(mend), rotations[:-1]))


def _padded(values: Array) -> Array:
    return np.pad(values[:-1], [(_PAD, _PAD + 1)] + [(0, 0)] * (values.ndim - 1), "wrap")
