"""Any skeleton's leg as a chain of seven angles, for the inverse-Jacobian solver."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...anim.kinematics import Pose
from ...anim.motion import Motion
from ...body.body import Body
from ...figure.design import JointDesign
from ...figure.ik import Chain, Goal
from ...figure.joint import Joint
from ...figure.moves import Move, along, vector
from ...maths.rotations import Array, continuous, frame, from_axis_angle, inverse, multiply, rotate, to_rotvec, unit
from ...maths.two_bone import Bend
from ..reach import limb_hinge

# Hip and ankle turn about the knee's axis, along the bone above the ankle or below the hip, and across both.
HIP, KNEE, ANKLE, ANGLES = 0, 3, 4, 7
FOOT = 2  # its link

_STRAIGHTEST_RAD, _DEEPEST_RAD = np.radians(1), np.radians(155)
_MOST_TURN_RAD = np.radians(60)


@dataclass(frozen=True, eq=False)
class LegChain:
    """Corrections are (frames, 7), and zero is the leg as it is, whatever its rest pose and twist joints."""

    chain: Chain
    start_rad: Array
    hip_m: Array
    ankle_m: Array  # the chain's own, from the hip
    shank: Array  # the world rotation of its axes

    @classmethod
    def of(cls, motion: Motion, body: Body, world: Pose, side: int) -> LegChain:
        leg = body.parts.legs[side]
        hip, knee, ankle = (world.positions_m[joint] for joint in (leg.hip, leg.knee, leg.ankle))
        hinge, start = limb_hinge(motion.skeleton, body, world, body.feet[side].limb), np.zeros((motion.frames, ANGLES))
        start[:, KNEE] = Bend.of(hip, knee, ankle, hinge).flexion_rad
        thigh = frame(hinge, knee - hip)
        shank = multiply(from_axis_angle(hinge, start[:, KNEE]), thigh)
        upper, lower = (
            np.median(rotate(inverse(axes), bone), axis=0)
            for axes, bone in ((thigh, knee - hip), (shank, ankle - knee))
        )
        joints = _joint("hip", 3, np.zeros(3)), _joint("knee", 1, upper), _joint("ankle", 3, upper + lower)
        return cls(Chain(joints, thigh), start, hip, rotate(thigh, upper) + rotate(shank, lower), shank)

    @property
    def bounds_rad(self) -> Array:
        """(2, frames, 7) for corrections. A knee is never straightened past what it was, or past nearly straight."""
        bounds = np.multiply.outer([-_MOST_TURN_RAD, _MOST_TURN_RAD], np.ones(self.start_rad.shape))
        bounds[0, :, KNEE] = np.minimum(_STRAIGHTEST_RAD - self.start_rad[:, KNEE], 0)
        bounds[1, :, KNEE] = np.maximum(_DEEPEST_RAD - self.start_rad[:, KNEE], 0)
        return bounds

    def point(self, now_m: Array, target_m: Array, weight: Array | float = 1.0) -> Goal:
        """Takes a point of the uncorrected foot to a target, both in the world."""
        local = rotate(inverse(self.shank), now_m - self.hip_m - self.ankle_m)
        return Goal(FOOT, local, target_m - self.hip_m, weight)

    def placed(self, now_m: Array, target_m: Array, turn: Array, weight_m: Array | float) -> list[Goal]:
        """Takes a point of the foot to a target and turns the foot, a radian counting as `weight_m`."""
        axes = multiply(turn, self.shank)
        directions = (Goal(FOOT, axis, rotate(axes, axis), weight_m / 2**0.5, is_point=False) for axis in np.eye(3))
        return [self.point(now_m, target_m), *directions]

    def solve(self, goals: Sequence[Goal], near_rad: Array, damping_m_rad: Array, wanted: Array) -> Array:
        """The corrections that meet the goals on the `wanted` frames, and `near_rad` on the others."""
        found = near_rad.copy()
        if wanted.any():
            own = [
                replace(
                    goal,
                    local=goal.local[wanted] if goal.is_point else goal.local,
                    target=goal.target[wanted],
                    weight=np.broadcast_to(goal.weight, len(wanted))[wanted],
                )
                for goal in goals
            ]
            start, chain = self.start_rad[wanted], replace(self.chain, base=self.chain.base[wanted])
            bounds = start + self.bounds_rad[:, wanted]
            found[wanted] = chain.solve(own, start + near_rad[wanted], damping_m_rad, bounds) - start
        return found

    def moved_m(self, points_m: Array, corrections_rad: Array) -> Array:
        """Where (frames, points, 3) of the foot go."""
        rotations, places = self.chain.pose(self.start_rad + corrections_rad)
        turn = multiply(rotations[-1], inverse(self.shank))[:, None]
        return (self.hip_m + places[FOOT])[:, None] + rotate(turn, points_m - (self.hip_m + self.ankle_m)[:, None])

    def turns(self, corrections_rad: Array) -> list[Array]:
        """How thigh, shank and foot turn in the world."""
        rotations = self.chain.pose(self.start_rad + corrections_rad)[0]
        return [multiply(now, inverse(was)) for now, was in zip(rotations[1:], (rotations[0], self.shank, self.shank))]

    def curves_rad(self, pelvis: Array, foot: Array) -> Array:
        """(frames, 7): the captured angles, each about its mean. They grow as the hip extends and the toes drop."""
        hip = _about_mean(multiply(inverse(pelvis), self.chain.base))
        ankle = -_about_mean(multiply(inverse(foot), self.shank))
        return np.column_stack([hip, self.start_rad[:, KNEE], ankle])


def _about_mean(rotations: Array) -> Array:
    return to_rotvec(multiply(inverse(unit(continuous(rotations).mean(0))), rotations))


def _joint(name: str, count: int, pivot_m: Array) -> Joint:
    axes, angles = tuple(map(vector, np.eye(3))), tuple(f"{name}_{axis}" for axis in "xyz"[:count])
    design = JointDesign(kind="ball" if count == 3 else "hinge", axes=axes, ranges_rad=((-np.pi, np.pi),) * 3)
    return Joint(name, design, angles, (Move(name, tuple(map(along, axes, angles))),), pivot_m)
