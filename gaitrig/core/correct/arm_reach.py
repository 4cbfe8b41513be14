"""From a wrist's offset in the world to the rotations of its arm."""

from __future__ import annotations

import numpy as np

from ..anim.kinematics import Pose
from ..anim.motion import Skeleton
from ..body.parts import Arm, BodyMap
from ..maths.least_squares import Problem, Term, pin
from ..maths.rotations import IDENTITY, Array, cross, dot, from_rotvec, inverse, multiply, norm, reject, rotate, unit
from ..maths.signals import ease
from ..maths.two_bone import Bend, solve_two_bone

SOFT_RAD = np.radians(25)  # an elbow straightens beyond this ever more reluctantly
_BACKWARDS_RAD = 0.2  # an elbow bent further the wrong way is left on that side
_ELBOW_S = 0.03  # a nearly straight elbow follows no quicker change
_SOFT_SLOPE = 0.03  # arm lengths a radian: an elbow that gives less reach than this is nearly straight
_MOST_COLLAR_RAD = 0.3


def elbow_hinge(skeleton: Skeleton, parts: BodyMap, side: int, arm: Arm, world: Pose) -> Array:
    """(frames, 3): the plane that the arm is seen to bend in. A straight elbow goes out, back and down."""
    at, upper_arm = world.positions_m, world.rotations[skeleton.parents[arm.elbow]]
    upper, left = unit(at[arm.elbow] - at[arm.shoulder]), unit(at[parts.legs[0].hip] - at[parts.legs[1].hip])
    up = unit(reject(at[arm.shoulder] - at[parts.legs[side].hip], left))
    guess = cross(upper, cross(left, up) + up + (2 * side - 1) * left)
    seen = cross(upper, unit(at[arm.wrist] - at[arm.elbow]))
    usual = rotate(upper_arm, unit(rotate(inverse(upper_arm), seen * norm(seen)[:, None] + 1e-3 * guess).sum(0)))
    return unit(reject(0.02 * usual + seen * dot(seen, usual)[:, None], upper))


def reach_arm(
    skeleton: Skeleton, arm: Arm, world: Pose, hinge: Array, offset_m: Array, free: Array, step_s: float
) -> dict[int, Array]:
    """New local rotations that move the wrist by `offset_m`, or as near as it gets, and keep the hand's rotation."""
    at, was = world.positions_m, world.rotations
    shoulder, elbow, wrist = at[arm.shoulder], at[arm.elbow], at[arm.wrist]
    target, bend = wrist + offset_m, Bend.of(shoulder, elbow, wrist, hinge)
    flexion = _flexion_rad(bend, norm(target - shoulder), free, step_s)
    turns: dict[int, tuple[Array, Array]] = {}  # each joint's turn in the world, and its parent's
    shrug = IDENTITY
    if arm.collar is not None:
        collar = at[arm.collar]
        shrug = _shrug(shoulder - collar, target - collar, bend.span_m(flexion))
        shoulder, elbow, wrist = (collar + rotate(shrug, point - collar) for point in (shoulder, elbow, wrist))
        turns[arm.collar] = shrug, IDENTITY
    upper, lower = solve_two_bone(shoulder, elbow, wrist, target, rotate(shrug, hinge), flexion)
    upper, lower = multiply(upper, shrug), multiply(lower, shrug)
    turns |= {arm.shoulder: (upper, shrug), arm.elbow: (lower, upper)}
    if not skeleton.is_end[arm.wrist]:
        turns[arm.wrist] = IDENTITY, lower
    return {
        joint: multiply(inverse(multiply(above, was[skeleton.parents[joint]])), multiply(own, was[joint]))
        for joint, (own, above) in turns.items()
    }


def _flexion_rad(bend: Bend, span_m: Array, free: Array, step_s: float) -> Array:
    """Exact for a bent arm. Near full reach, where a millimetre is degrees of elbow, soft and smooth instead."""
    was, full_m = bend.flexion_rad, bend.span_m(np.zeros(1))
    # Softening starts from the capture's own bend, so that no offset means no change.
    soft_m = full_m - bend.span_m(np.minimum(np.abs(was), SOFT_RAD)) + 1e-9
    slack_m = full_m - span_m
    beyond = np.maximum(1 - slack_m / soft_m, 0)
    span_m = full_m - np.where(beyond > 0, soft_m / (1 + beyond), slack_m)
    more = bend.flexion_for(span_m) - np.abs(was)
    forwards = np.where((more > 0) & (was > -_BACKWARDS_RAD), ease(more / _BACKWARDS_RAD), 0)
    change = np.where(was < 0, -more + 2 * forwards * (more - was), more)
    firmness = (bend.slope_m_rad(was + change) / (_SOFT_SLOPE * full_m)) ** 2
    terms = [
        Term({"elbow": 1.0}, 0.1 + firmness**2 / 30, change),
        Term({"elbow": 1.0}, (_ELBOW_S / step_s) ** 4, order=2),
        pin("elbow", 1, free),
    ]
    smoothed = Problem(len(was), {"elbow": 1}, terms).solve()["elbow"][:, 0]
    return was + smoothed + ease((firmness - 4) / 16) * (change - smoothed)


def _shrug(shoulder_m: Array, target_m: Array, span_m: Array) -> Array:
    """The small turn about the origin that puts the shoulder `span_m` from the target."""
    rotvec, bone_m = np.zeros_like(shoulder_m), norm(shoulder_m)
    for _ in range(3):
        moved = rotate(from_rotvec(rotvec), shoulder_m)
        lever = cross(moved, unit(target_m - moved))
        short_m = norm(target_m - moved) - span_m
        # Damped, as a collar in line with the arm gains nothing by turning.
        rotvec += lever * (short_m / (dot(lever, lever) + (0.3 * bone_m) ** 2 + 1e-12))[:, None]
        rotvec *= (2 * _MOST_COLLAR_RAD / np.maximum(norm(rotvec), 2 * _MOST_COLLAR_RAD))[:, None]
    return from_rotvec(rotvec / (1 + (norm(rotvec) / _MOST_COLLAR_RAD) ** 6)[:, None] ** (1 / 6))
