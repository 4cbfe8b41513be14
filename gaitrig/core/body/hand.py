"""The points of a hand that can touch something."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..anim.kinematics import Pose
from ..anim.motion import Skeleton
from ..maths.rotations import Array, norm
from .parts import Arm
from .tracks import LEG_M

WRIST = 0
LONGEST_HAND_M = 0.25  # a bone that ends further from the wrist is a prop, or has a tail that an importer made up
_SHORTEST_HAND_M = 0.03
_WRIST_THICKNESS_M, _FINGER_THICKNESS_M = 0.03, 0.01


@dataclass(frozen=True, eq=False)
class Hand:
    joints: list[int]  # the wrist first, and last the tip of the longest finger, if there is any
    thickness_m: Array  # how far above the floor each rests

    @classmethod
    def of(cls, skeleton: Skeleton, arm: Arm, leg_m: float) -> Hand:
        size, fingers = leg_m / LEG_M, {joint for finger in arm.fingers for joint in finger}
        places = {arm.wrist: np.zeros(3)}
        for joint, parent in enumerate(skeleton.parents):
            if parent in places:
                places[joint] = places[parent] + skeleton.offsets_m[joint]
        own = [joint for joint in places if joint in fingers or skeleton.parents[joint] in fingers] or list(places)
        away = {joint: float(norm(places[joint])) / size for joint in own}
        own = sorted((joint for joint in own if _SHORTEST_HAND_M < away[joint] < LONGEST_HAND_M), key=away.__getitem__)
        return cls([arm.wrist, *own], size * np.array([_WRIST_THICKNESS_M] + [_FINGER_THICKNESS_M] * len(own)))

    def points_m(self, world: Pose) -> Array:
        """(frames, points, 3)."""
        return np.stack([world.positions_m[joint] for joint in self.joints], 1)

    def undersides_m(self, points_m: Array) -> Array:
        """(frames, points): the height of the skin under each point."""
        return points_m[..., 2] - self.thickness_m
