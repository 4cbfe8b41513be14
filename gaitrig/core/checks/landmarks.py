"""The few joints by which a whole body is judged, and what their heights show of its support."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..anim.kinematics import Pose, from_pose
from ..anim.motion import Motion
from ..body.parts import BodyMap, leg_joints, sides_of, upper_joints
from ..maths.rotations import Array, norm
from ..maths.signals import frames_in, rate, running_max, smooth

_SAMPLE_S = 1 / 30
_STEADY_M_S, _STEADY_S = 0.15, 0.03  # the lowest joint keeps its height for this long on either side
_FALLING_M_S2 = 4.0  # well under gravity: the pelvis is not the centre of mass, and keyed jumps are slow
_FLOOR_PERCENTILE = 20
_LEVEL_STEP_M = 0.005
_UPRIGHT_M = 1.0  # from the lowest joint to the head
_AS_LOW_M = 0.03


@dataclass(frozen=True, eq=False)
class Landmarks:
    """World positions by name, each (frames or samples, 3). A sample is every `stride`th frame."""

    legs_m: dict[str, Array]  # with the pelvis, in every frame, since a fix works on these
    upper_m: dict[str, Array]  # in samples
    sides: tuple[str, ...]  # how the names of each leg's joints begin
    stride: int
    frame_time_s: float

    @classmethod
    def of(cls, motion: Motion, parts: BodyMap, legs: Pose | None) -> Landmarks:
        """`legs` is the motion's `pose_legs`, if that is known."""

        def places_m(frames: Motion, joints: dict[str, int], known: Pose | None) -> dict[str, Array]:
            own = joints.values()
            return dict(zip(joints, from_pose(frames, own, lambda world: [world.positions_m[at] for at in own], known)))

        stride = max(1, frames_in(_SAMPLE_S, motion.frame_time_s))
        upper = {name: joint for name, joint in upper_joints(parts).items() if not name.endswith("shoulder")}
        upper_m = places_m(motion.take(slice(None, None, stride)), upper, None)
        legs_m = places_m(motion, leg_joints(parts), legs)
        hips_m = [legs_m.pop(f"{side} hip") for side in sides_of(parts)]
        legs_m = {"pelvis": np.add.reduce(hips_m) / len(hips_m)} | legs_m
        return cls(legs_m, upper_m, sides_of(parts), stride, motion.frame_time_s)

    @property
    def frames(self) -> int:
        return len(self.legs_m["pelvis"])

    @property
    def sample_s(self) -> float:
        return self.stride * self.frame_time_s

    @cached_property
    def samples_m(self) -> dict[str, Array]:
        return {name: path[:: self.stride] for name, path in self.legs_m.items()} | self.upper_m

    def foot_m(self, side: str) -> list[Array]:
        """The samples of its ankle and toes."""
        return [path for name, path in self.samples_m.items() if name.startswith((f"{side} ankle", f"{side} toe"))]

    @property
    def feet_m(self) -> list[Array]:
        return [path for side in self.sides for path in self.foot_m(side)]

    def by_frame(self, values: Array) -> Array:
        """Values of samples, each held until the next. Values of frames stay as they are."""
        return values if len(values) == self.frames else np.repeat(values, self.stride, 0)[: self.frames]


@dataclass(frozen=True, eq=False)
class Support:
    """Arrays run along samples."""

    lowest_m: Array  # the height of the lowest joint
    resting: Array  # whether the body rests at that height
    on_feet: Array  # whether that joint is a foot's, or as good as
    falling: Array
    stands_m: Array  # (feet, samples): the height of each foot while it is still, or else NaN

    @classmethod
    def of(cls, marks: Landmarks, size: float) -> Support:
        at, step_s = marks.samples_m, marks.sample_s
        lowest_m = np.min([path[:, 2] for path in at.values()], 0)
        feet_m = np.array([np.min([path[:, 2] for path in marks.foot_m(side)], 0) for side in marks.sides])
        on_feet = feet_m.min(0) < lowest_m + _AS_LOW_M * size
        height_m = smooth(at["pelvis"][:, 2], 0.04 / step_s)
        drop = np.diff(height_m, 2) / step_s**2 < -_FALLING_M_S2
        falling = running_max(np.pad(drop, 1, "edge") * 1.0, 1) > 0 if len(drop) else np.zeros(len(lowest_m), bool)
        speed_m_s = running_max(np.abs(rate(lowest_m, step_s)), frames_in(_STEADY_S, step_s))
        resting = (speed_m_s < _STEADY_M_S * size**0.5) & ~falling
        hangs = np.zeros(len(lowest_m), bool)
        if {"head", "left wrist", "right wrist"} <= at.keys():  # it may hang by its hands
            hands_m, head_m = np.minimum(at["left wrist"][:, 2], at["right wrist"][:, 2]), at["head"][:, 2]
            hangs = (hands_m > head_m) & (head_m > lowest_m + _UPRIGHT_M * size)
        # On stairs the foot that bears the weight is often the higher one.
        ankles_m = [np.diff(at[f"{side} ankle"], axis=0, append=np.inf) for side in marks.sides]
        stands = np.array([norm(steps) < _STEADY_M_S * size**0.5 * step_s for steps in ankles_m]) & ~hangs & ~falling
        return cls(lowest_m, resting & ~hangs, on_feet, falling, np.where(stands, feet_m, np.nan))

    def floor_m(self, percentile: float = _FLOOR_PERCENTILE) -> float:
        """A low level among those on which the feet rest; failing that, any part; failing that, the lowest it gets."""
        for chosen in (self.resting & self.on_feet, self.resting):
            if chosen.any():
                return float(np.percentile(self.lowest_m[chosen], percentile))
        return float(self.lowest_m.min())

    @property
    def levels_m(self) -> Array:
        """The heights on which it rests, and the world's floor."""
        heights_m = np.concatenate([self.lowest_m[self.resting], self.stands_m[~np.isnan(self.stands_m)], [0.0]])
        return np.unique(np.round(heights_m / _LEVEL_STEP_M)) * _LEVEL_STEP_M

    def gap_m(self, levels_m: Array) -> Array:
        """From the lowest joint or a still foot to the nearest of the sorted `levels_m`; zero under them all."""
        heights_m = np.vstack([self.lowest_m, np.fmax(self.stands_m, self.lowest_m)])
        above = np.searchsorted(levels_m, heights_m)
        padded = np.concatenate([[np.inf], levels_m, [np.inf]])
        return np.where(above > 0, np.minimum(heights_m - padded[above], padded[above + 1] - heights_m), 0.0).min(0)
