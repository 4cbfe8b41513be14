"""The few joints by which a whole body is judged."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..anim.kinematics import Pose, pose
from ..anim.motion import Motion
from ..body.parts import SIDES, BodyMap, label
from ..maths.rotations import Array
from ..maths.signals import frames_in

_SAMPLE_S = 1 / 30


def _sides(parts: BodyMap) -> tuple[str, ...]:
    return tuple(label(foot.removesuffix("_foot")) for foot in parts.feet)


def leg_joints(parts: BodyMap) -> dict[str, int]:
    names = ("hip", "knee", "ankle", "toe", "toe tip")
    found = {
        f"{side} {name}": joint
        for side, leg in zip(_sides(parts), parts.legs)
        for name, joint in zip(names, (leg.hip, leg.knee, leg.ankle, leg.ball, leg.tip))
    }
    return {name: joint for name, joint in found.items() if joint is not None}


def upper_joints(parts: BodyMap) -> dict[str, int]:
    found = {} if parts.head is None else {"head": parts.head}
    for side, arm in zip(SIDES, parts.arms):
        if arm:
            found |= {f"{side} shoulder": arm.shoulder, f"{side} elbow": arm.elbow, f"{side} wrist": arm.wrist}
    return found


@dataclass(frozen=True, eq=False)
class Landmarks:
    """World positions by name, each (frames or samples, 3). A sample is every `stride`th frame."""

    legs_m: dict[str, Array]  # with the pelvis, in every frame, since a fix works on these
    upper_m: dict[str, Array]  # in samples
    sides: tuple[str, ...]  # how the names of each leg's joints begin
    stride: int
    frame_time_s: float

    @classmethod
    def of(cls, motion: Motion, parts: BodyMap, legs: Pose) -> Landmarks:
        """`legs` is the motion's `pose_legs`."""
        stride = max(1, frames_in(_SAMPLE_S, motion.frame_time_s))
        upper = {name: joint for name, joint in upper_joints(parts).items() if not name.endswith("shoulder")}
        at = pose(motion.take(slice(None, None, stride)), upper.values()).positions_m
        legs_m = {name: legs.positions_m[joint] for name, joint in leg_joints(parts).items()}
        hips_m = [legs_m.pop(f"{side} hip") for side in _sides(parts)]
        legs_m = {"pelvis": np.add.reduce(hips_m) / len(hips_m)} | legs_m
        return cls(
            legs_m, {name: at[joint] for name, joint in upper.items()}, _sides(parts), stride, motion.frame_time_s
        )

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
