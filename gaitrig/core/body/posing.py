"""Poses one frame of a skeleton by turns in the world, as an animator would."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.kinematics import pose
from ..anim.motion import Motion
from ..maths.rotations import IDENTITY, Array, between, frame, inverse, multiply, rotate


class Posing:
    def __init__(self, one_frame: Motion) -> None:
        world, joints = pose(one_frame), range(len(one_frame.skeleton.names))
        self._start = one_frame
        self.positions_m = np.concatenate([world.positions_m[joint] for joint in joints])
        self.rotations = np.concatenate([world.rotations[joint] for joint in joints])

    def bone_m(self, start: int, end: int) -> Array:
        return self.positions_m[end] - self.positions_m[start]

    def in_world(self, joint: int, vector: Array) -> Array:
        return rotate(self.rotations[joint], vector)

    def turn(self, joint: int, turn: Array) -> None:
        """Turn a joint and all that hangs from it."""
        moved = [joint]
        for one in moved:
            moved.extend(self._start.skeleton.children[one])
        self.rotations[moved] = multiply(turn, self.rotations[moved])
        self.positions_m[moved] = self.positions_m[joint] + rotate(
            turn, self.positions_m[moved] - self.positions_m[joint]
        )

    def aim(self, joint: int, end: int, direction: Array) -> None:
        self.turn(joint, between(self.bone_m(joint, end), direction))

    def align(self, joint: int, now: tuple[Array, Array], wanted: tuple[Array, Array]) -> None:
        """Take the first direction exactly on to its wanted one, and the second as near as can be."""
        self.turn(joint, multiply(frame(*wanted), inverse(frame(*now))))

    def motion(self) -> Motion:
        parents = np.vstack([self.rotations, IDENTITY])[list(self._start.skeleton.parents)]
        return replace(self._start, rotations=multiply(inverse(parents), self.rotations)[None])
