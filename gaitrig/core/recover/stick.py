"""A take as a stick figure, which needs no floor, no contacts and no up."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..anim.kinematics import few_poses, pose, with_joint_at
from ..anim.motion import Motion
from ..body.body import travelling_joint
from ..body.parts import BodyMap
from ..body.sole import BALL_HEIGHT_M
from ..body.tracks import LEG_M
from ..maths.rotations import Array, multiply, norm, rotate
from ..maths.signals import frames_in, ramp, running_max, running_min

_FEW_FRAMES, _LONGEST_FLIGHT_S = 200, 1.0
_STRETCH_SHARES = (0.75, 0.88)
_ANKLE_HEIGHT_M, _LIMB_RADIUS_M, _TRUNK_RADIUS_M = 0.06, 0.04, 0.09
# Shares of the body's mass, with each segment's split between its two ends (de Leva 1996).
_HIP, _KNEE, _ANKLE, _CHEST, _HEAD, _ELBOW, _WRIST = 0.19, 0.082, 0.034, 0.245, 0.068, 0.024, 0.013


@dataclass(frozen=True, eq=False)
class Stick:
    """World paths."""

    hips_m: Array  # (frames, 3), midway between them
    centre_m: Array  # (frames, 3), of mass
    ankles_m: Array  # (frames, legs, 3)
    balls_m: Array  # the same; the ankle of a leg that ends there
    feet: Array  # (frames, legs, 4), their rotations
    chest_m: Array  # (frames, 3), between the shoulders
    wrists_m: Array  # (frames, arms, 3)
    others_m: Array  # (frames, joints, 3): what else may bear weight
    radii_m: Array  # (joints,), of the flesh about those
    size: float
    frame_time_s: float

    @classmethod
    def of(cls, motion: Motion, parts: BodyMap) -> Stick:
        arms, legs = [arm for arm in parts.arms if arm], parts.legs
        trunk = [parts.pelvis, *parts.spine, *parts.neck, *([] if parts.head is None else [parts.head])]
        if motion.frames <= _FEW_FRAMES:
            at, turns = (dict(enumerate(values)) for values in few_poses(motion))
        else:
            world = pose(motion, [trunk[-1], *(leg.joints[-1] for leg in legs), *(arm.wrist for arm in arms)])
            at, turns = world.positions_m, world.rotations
        hips, knees, ankles = (np.stack([at[leg.joints[n]] for leg in legs], 1) for n in range(3))
        balls = np.stack([at[leg.ankle if leg.ball is None else leg.ball] for leg in legs], 1)
        size = float((norm(knees - hips) + norm(ankles - knees)).mean()) / LEG_M
        centre = (_HIP * hips + _KNEE * knees + _ANKLE * ankles).mean(1) * 2
        chest = np.mean([at[arm.shoulder] for arm in arms], 0) if arms else at[trunk[-1]]
        centre += (
            _CHEST * chest + _HEAD * at[trunk[-1]] + sum(_ELBOW * at[a.elbow] + _WRIST * at[a.wrist] for a in arms)
        )
        centre /= 2 * (_HIP + _KNEE + _ANKLE) + _CHEST + _HEAD + len(arms) * (_ELBOW + _WRIST)
        limbs = [*knees.swapaxes(0, 1), *(at[joint] for arm in arms for joint in (arm.elbow, arm.wrist))]
        others = np.stack([*limbs, hips.mean(1), chest, at[trunk[-1]]], 1)
        radii = size * np.array([_LIMB_RADIUS_M] * len(limbs) + [_TRUNK_RADIUS_M] * 3)
        feet = np.stack([turns[leg.ankle] for leg in legs], 1)
        wrists = others[:, len(legs) + 1 : len(limbs) : 2]
        return cls(hips.mean(1), centre, ankles, balls, feet, chest, wrists, others, radii, size, motion.frame_time_s)

    @property
    def stretch(self) -> Array:
        """(frames,): 1 while a leg is stretched, down to 0 where both are as bent as on a chair."""
        return ramp(norm(self.ankles_m - self.hips_m[:, None]).max(1) / (self.size * LEG_M), _STRETCH_SHARES)

    def feet_heights_m(self, up: Array) -> Array:
        """(frames, legs): roughly, of each sole's lowest point."""
        ankles, balls = self.ankles_m @ up, self.balls_m @ up
        has_ball = norm(self.ankles_m[0] - self.balls_m[0]) > 0
        return np.minimum(ankles - _ANKLE_HEIGHT_M * self.size, balls - BALL_HEIGHT_M * self.size * has_ball)

    def others_height_m(self, up: Array) -> Array:
        """(frames,): of the lowest flesh besides the feet."""
        return (self.others_m @ up - self.radii_m).min(1)

    def lowest_m(self, up: Array) -> Array:
        """(frames,): of the whole body."""
        return np.minimum(self.feet_heights_m(up).min(1), self.others_height_m(up))

    def floor_m(self, up: Array) -> Array:
        """(frames,): `lowest_m` without its jumps."""
        half = frames_in(_LONGEST_FLIGHT_S / 2, self.frame_time_s)
        return running_max(running_min(self.lowest_m(up), half), half)


def turned(motion: Motion, parts: BodyMap, turn: Array, about_m: Array) -> Motion:
    """The whole take, turned about a point of the world."""
    joint = travelling_joint(motion, parts)
    world = pose(motion, [joint])
    position_m = rotate(turn, world.positions_m[joint] - about_m) + about_m
    return with_joint_at(motion, joint, position_m, multiply(turn, world.rotations[joint]))
