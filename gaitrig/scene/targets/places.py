"""Where a bone is, as the rigid move that takes it there from rest. Bones that move as one have the same place."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...core.anim.kinematics import pose
from ...core.anim.motion import Motion
from ...core.maths.rotations import IDENTITY, Array, inverse, multiply, rotate, slerp
from ..armature.joints import OBJECT


@dataclass(frozen=True, eq=False)
class Place:
    """Relative to the object, with the zero pose's axes. Arrays have a row for each frame, or one for all."""

    turns: Array
    pivot_m: Array  # (3,): any point at rest
    path_m: Array  # where that point goes

    def carry(self, point_m: Array) -> Array:
        return self.path_m + rotate(self.turns, point_m - self.pivot_m)

    def undo(self, points_m: Array) -> Array:
        return self.pivot_m + rotate(inverse(self.turns), points_m - self.path_m)

    def turned(self, turns: Array, pivot_m: Array) -> Place:
        """With other turns, and `pivot_m` still where it was."""
        return Place(turns, pivot_m, self.carry(pivot_m))

    def then(self, outer: Place) -> Place:
        return Place(multiply(outer.turns, self.turns), self.pivot_m, outer.carry(self.path_m))

    def towards(self, other: Place, share: float, pivot_m: Array) -> Place:
        if share >= 1 or other is self:
            return other
        path_m = self.carry(pivot_m) * (1 - share) + other.carry(pivot_m) * share
        return Place(slerp(self.turns, other.turns, share), pivot_m, path_m)


STILL = Place(IDENTITY[None], np.zeros(3), np.zeros((1, 3)))


def joint_places(motion: Motion) -> dict[int, Place]:
    rotations = motion.rotations.copy()
    rotations[:, OBJECT] = IDENTITY
    paths = {joint: path for joint, path in motion.translations_m.items() if joint != OBJECT}
    joints = [joint for joint, is_end in enumerate(motion.skeleton.is_end) if not is_end]
    now = pose(replace(motion, rotations=rotations, translations_m=paths), joints)
    was = pose(Motion.at_rest(motion.skeleton), joints)
    return {joint: Place(now.rotations[joint], was.positions_m[joint][0], now.positions_m[joint]) for joint in joints}
