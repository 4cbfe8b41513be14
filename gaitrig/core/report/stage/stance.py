"""A take's own skeleton standing still, for bodies to be built on. The motion is left as it is."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...anim.kinematics import pose, world_positions_m
from ...anim.motion import Motion
from ...body.body import Body, track
from ...body.reference import reference_pose, standing_pose
from ...figure.mesh.segments import Segment
from ...figure.mesh.surface import Surface, joined
from ...maths.rotations import UP, Array, cross, inverse, reject, rotate, unit

Parts = dict[int, Segment]  # by the joint that carries each, in that joint's frame
Piece = tuple[int, Segment]  # in the world, in a known pose

_TOE_END_M = 0.17  # ahead of the ankle, on a foot whose bones stop short


@dataclass(frozen=True, eq=False)
class Stance:
    """A take's own skeleton, standing in the reference pose."""

    pose: Motion
    body: Body
    at_m: Array  # (joints, 3)
    soles_m: Array  # (2, 3, 3)

    @classmethod
    def of(cls, motion: Motion, body: Body) -> Stance:
        upright = reference_pose(*standing_pose(motion, body.parts), motion, body)
        return cls(upright, body, world_positions_m(upright)[0], track(upright, body).soles_m[0])

    @property
    def column(self) -> list[int]:
        parts = self.body.parts
        return [parts.pelvis, *parts.spine, *parts.neck, *([] if parts.head is None else [parts.head])]

    @property
    def hips_m(self) -> Array:
        return self.at_m[[leg.hip for leg in self.body.parts.legs]].mean(0)

    @property
    def shoulders_m(self) -> Array:
        arms = [arm.shoulder for arm in self.body.parts.arms if arm]
        return self.at_m[arms].mean(0) if len(arms) == 2 else self.hips_m + 0.48 * self.body.size * UP

    @property
    def skull_m(self) -> Array:
        """Skeletons put the head's joint anywhere from the nape to the crown."""
        head, size = self.body.parts.head, self.body.size
        above = 0.17 * size * UP if head is None else self.at_m[head] - self.shoulders_m
        return self.shoulders_m + above.clip(size * np.array([-0.02, -0.04, 0.14]), size * np.array([0.02, 0.02, 0.2]))

    def head_m(self) -> Array:
        """The middle of the head, in the frame of the column's last joint."""
        top = self.column[-1]
        turn = pose(self.pose, [top]).rotations[top][0]
        return rotate(inverse(turn), self.skull_m + 0.06 * self.body.size * UP - self.at_m[top])

    def carrier(self, level_m: float) -> int:
        """The joint of the column that moves the flesh at this height."""
        return [self.column[0], *(joint for joint in self.column if self.at_m[joint, 2] <= level_m)][-1]

    def foot(self, side: int) -> tuple[Array, Array, Array]:
        """The floor under the ankle, the axes (left, back, up), and how far back toe end, ball and heel lie."""
        (heel, ball, tip), ankle = self.soles_m[side], self.at_m[self.body.parts.legs[side].ankle]
        back = unit(reject(heel - ball, UP))
        origin, size = np.array([*ankle[:2], ball[2]]), self.body.size
        along = (np.array([tip, ball, heel]) - origin) @ back
        if along[1] - along[0] < 0.01 * size:
            along[0] = min(along[0], -_TOE_END_M * size)
            along[1] = max(along[1], 0.7 * along[0])
        return origin, np.array([cross(back, UP), back, UP]), along


def carried(posed: Motion, pieces: list[Piece]) -> Parts:
    world, parts = pose(posed), {}
    for joint in sorted({joint for joint, _ in pieces}):
        own = [segment for carrier, segment in pieces if carrier == joint]
        surface = joined([segment.surface for segment in own])
        points_m = rotate(inverse(world.rotations[joint]), surface.points - world.positions_m[joint])
        parts[joint] = Segment(Surface(points_m, surface.faces), np.concatenate([one.is_joint for one in own]))
    return parts
