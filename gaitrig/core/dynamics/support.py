"""The patches of ground that soles and palms touch."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..anim.kinematics import Pose
from ..anim.motion import Motion
from ..body.body import Body, track
from ..body.hand import Hand
from ..gait.ground import Ground
from ..maths.rotations import UP, Array, cross, dot, norm, rotate, unit
from ..maths.signals import ease
from .polygons import nearest_between

_HALF_WIDTH_M = 0.045  # of a sole with no skin, and of a palm
_PAD_M = 0.02  # flesh reaches this far beyond the points that touch
_TOES_M = 0.05  # for a foot that ends at its ball
_ON_TOES = 0.2  # of their length: as far as the centre of pressure goes while the ball is down
_LIFTED_M = (0.015, 0.045)  # between these heights over the lowest point, another leaves the ground
_BALL_LIFTED_M = (0.04, 0.07)  # toes that never bend go through the floor long before the ball leaves it


@dataclass(frozen=True, eq=False)
class Patches:
    """Rectangles, (frames, limbs, 3): the two feet, and then any hands. They change smoothly as a limb rolls."""

    joints: tuple[int, ...]
    backs_m: Array
    fronts_m: Array
    lefts_m: Array  # from the middle line to the side
    heels_m: Array  # the ends of the line that bears most: toes touch more than they carry
    balls_m: Array

    @property
    def corners_m(self) -> Array:
        """(frames, limbs, 4, 3)."""
        ends = (self.backs_m, self.fronts_m)
        return np.stack([end + sign * self.lefts_m for end in ends for sign in (1, -1)], 2)

    def on_middle_m(self, points_m: Array) -> Array:
        return nearest_between(self.heels_m, self.balls_m, points_m)

    def within_m(self, points_m: Array) -> Array:
        middles_m = self.on_middle_m(points_m)
        return nearest_between(middles_m - self.lefts_m, middles_m + self.lefts_m, points_m)


def patches(motion: Motion, body: Body, ground: Ground, world: Pose, hands: list[int]) -> Patches:
    """Where each foot, and the hand of each side in `hands`, would touch if it were down."""
    size, soles_m, limbs = body.size, track(motion, body, world).soles_m, []
    for side, (leg, sole) in enumerate(zip(body.parts.legs, body.soles)):
        normal = UP if ground.treads is None else ground.treads[:, side, 1:]
        left = rotate(world.rotations[leg.ankle], cross(sole.up, sole.ahead))
        ahead = unit(cross(left, normal))
        heel, ball, tip = soles_m[:, side].swapaxes(0, 1)
        tip = tip if sole.toes is not None else ball + _TOES_M * size * ahead
        pitch_m, bend_m = dot(heel - ball, normal) / size, dot(ball - tip, normal) / size
        back = _towards(_towards(heel, ball, pitch_m, _LIFTED_M), tip, bend_m, _BALL_LIFTED_M)
        front = _towards(_towards(tip, ball, -bend_m, _LIFTED_M), heel, -pitch_m, _LIFTED_M)
        ball = _towards(ball + _ON_TOES * (tip - ball), tip, bend_m, _BALL_LIFTED_M)
        left, pad = cross(normal, ahead) * (sole.half_width_m or _HALF_WIDTH_M * size), _PAD_M * size * ahead
        limbs.append((leg.ankle, back - pad, front + pad, left, back, _towards(ball, heel, -pitch_m, _LIFTED_M)))
    for arm in filter(None, (body.parts.arms[side] for side in hands)):
        hand = Hand.of(motion.skeleton, arm, body.leg_m)
        wrist, tip = (hand.points_m(world) - hand.thickness_m[:, None] * UP)[:, [0, -1]].swapaxes(0, 1)
        pitch_m, way = (wrist - tip)[:, 2] / size, (tip - wrist) * [1, 1, 0]
        ahead = unit(np.where(norm(way)[:, None] > 1e-6, way, [1.0, 0.0, 0.0])) * _HALF_WIDTH_M * size
        back, front = _towards(wrist, tip, pitch_m, _BALL_LIFTED_M), _towards(tip, wrist, -pitch_m, _BALL_LIFTED_M)
        limbs.append((arm.wrist, back - ahead, front + ahead, cross(UP, ahead), back, front))
    joints, *sides = zip(*limbs)
    return Patches(joints, *(np.stack(side, 1) for side in sides))


def _towards(point_m: Array, lower_m: Array, lift_m: Array, span_m: tuple[float, float]) -> Array:
    return np.asarray(point_m + (lower_m - point_m) * ease((lift_m - span_m[0]) / (span_m[1] - span_m[0]))[:, None])
