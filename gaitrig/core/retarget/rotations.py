"""Gives each part's rotation away from the reference pose to the same part of another skeleton."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..anim.kinematics import Pose, pose
from ..anim.motion import Motion
from ..body.body import Body
from ..body.parts import Arm, girdle
from ..body.reference import LEFT, Posing, posed_joints, reference_pose, standing_pose
from ..body.skin import Skin
from ..body.standing import animal_standing
from ..maths.rotations import (
    IDENTITY,
    Array,
    between,
    from_axis_angle,
    inverse,
    multiply,
    norm,
    rotate,
    slerp,
    twist_rad,
    unit,
)
from .arms import palm_joint, settle_collar, straight_fingers, turn_palm_down
from .twist import in_line


@dataclass(frozen=True, eq=False)
class Reference:
    body: Body
    reference: Motion  # one frame of the reference pose
    fingers: dict[int, Array]  # each finger joint's world rotation, were the reference pose's fingers straight

    @classmethod
    def of(cls, motion: Motion, body: Body, skin: Skin | None = None) -> Reference:
        if body.parts.is_animal:
            return cls(body, animal_standing(motion, body.parts), {})
        standing, is_made = standing_pose(motion, body.parts)
        posing = Posing(reference_pose(standing, is_made, motion, body))
        own = posed_joints(motion.skeleton, body.parts)
        fingers: dict[int, Array] = {}
        for outward, arm in zip((LEFT, -LEFT), body.parts.arms):
            if arm:
                if arm.collar not in own:
                    settle_collar(posing, body.parts, arm, outward, is_made, skin is not None)
                if arm.wrist not in own:
                    turn_palm_down(posing, arm, outward, is_made, skin)
                fingers |= straight_fingers(posing, arm, outward, own)
        return cls(body, posing.motion(), fingers)


def world_rotations(world: Pose, source: Reference, target: Reference) -> dict[int, Array]:
    """For the target's mapped joints, from the source's pose in the `world`."""
    ours, theirs = source.body.parts, target.body.parts
    was, rest, skeleton = pose(source.reference), pose(target.reference), source.reference.skeleton

    def rotation(joint: int) -> Array:
        return multiply(world.rotations[joint], inverse(was.rotations[joint]))

    spread = partial(spread_changes, world, was, rest)
    hips = girdle(skeleton.parents, ours)
    trunk, other_trunk = [hips, *(joint for joint in ours.spine if joint != hips)], [theirs.pelvis, *theirs.spine]
    heads = [[*parts.neck, *([] if parts.head is None else [parts.head])] for parts in (ours, theirs)]
    changes = spread([trunk[-1], *heads[0]], [other_trunk[-1], *heads[1]]) | spread(trunk, other_trunk)
    changes[girdle(target.reference.skeleton.parents, theirs)] = rotation(hips)
    fingers: dict[int, Array] = {}
    bones, uppers = [], {leg.hip for leg in ours.legs} | {arm.shoulder for arm in ours.arms if arm}
    for leg, other_leg in zip(ours.legs, theirs.legs):
        bones += [(leg.hip, leg.knee, other_leg.hip, other_leg.knee)]
        bones += [(leg.knee, leg.ankle, other_leg.knee, other_leg.ankle)]
        changes[other_leg.ankle] = rotation(leg.ankle)
    for sole, other_sole in zip(source.body.soles, target.body.soles):
        if sole.toes is not None and other_sole.toes is not None:
            changes[other_sole.toes] = rotation(sole.toes)
    for arm, other in zip(ours.arms, theirs.arms):
        if arm and other:
            bones += [(arm.shoulder, arm.elbow, other.shoulder, other.elbow)]
            bones += [(arm.elbow, arm.wrist, other.elbow, other.wrist)]
            changes[other.wrist] = rotation(palm_joint(skeleton, arm))
            if arm.collar is not None and other.collar is not None:
                changes[other.collar] = rotation(arm.collar)
            fingers |= _fingers(world, source, target, arm, other)
    for start, end, other_start, other_end in bones:
        # A thigh or an upper arm has its whole twist only at its last twist joint.
        own = rotation([start, *in_line(skeleton, start, end)][-1] if start in uppers else start)
        # Twist joints and moving offsets can turn a bone a little from where its joint points.
        points = rotate(own, rest.positions_m[other_end] - rest.positions_m[other_start])
        changes[other_start] = multiply(between(points, world.positions_m[end] - world.positions_m[start]), own)
    is_end = target.reference.skeleton.is_end
    for other in theirs.arms:
        if other and is_end[other.wrist] and other.wrist in changes:  # with no hand, the forearm turns the palm
            forearm, axis = changes[other.elbow], unit(rest.positions_m[other.wrist] - rest.positions_m[other.elbow])
            twist = twist_rad(multiply(inverse(forearm), changes[other.wrist]), axis)
            changes[other.elbow] = multiply(forearm, from_axis_angle(axis, twist))
    body = {joint: multiply(own, rest.rotations[joint]) for joint, own in changes.items() if not is_end[joint]}
    return body | fingers


def spread_changes(world: Pose, was: Pose, rest: Pose, chain: Sequence[int], onto: Sequence[int]) -> dict[int, Array]:
    """How a chain has rotated since it `was`, for a chain of any length in the `rest` pose. Their ends agree."""
    changes = [multiply(world.rotations[joint], inverse(was.rotations[joint])) for joint in chain]
    at = range(len(onto))
    if len(chain) != len(onto):
        at = np.interp(_shares(rest, onto), _shares(was, chain), np.arange(len(chain))).tolist()
    return {
        joint: slerp(changes[int(one)], changes[int(one) + 1], one % 1) if one % 1 else changes[int(one)]
        for joint, one in zip(onto, at)
    }


def _fingers(world: Pose, source: Reference, target: Reference, arm: Arm, other: Arm) -> dict[int, Array]:
    """A finger that the source lacks moves as its nearest neighbour. With none, it stays as it was modelled."""
    rotations = {}
    for number, onto in enumerate(other.fingers):
        alike = [at for at, finger in enumerate(arm.fingers) if finger and (at == 0) == (number == 0)]
        if not alike:
            continue
        finger = arm.fingers[min(alike, key=lambda at: abs(at - number))]
        changes = [multiply(world.rotations[joint], inverse(source.fingers[joint])) for joint in finger]
        for phalanx, joint in enumerate(onto):  # each takes the direction that the source's has at its middle
            at = min(max((phalanx + 0.5) * len(finger) / len(onto) - 0.5, 0), len(finger) - 1)
            change = slerp(changes[int(at)], changes[int(at) + 1], at % 1) if at % 1 else changes[int(at)]
            rotations[joint] = multiply(change, target.fingers[joint])
    return rotations


def local_rotations(wanted: dict[int, Array], reference: Motion) -> Array:
    """(frames, joints, 4) that give the `wanted` world rotations; other joints stay as in the reference pose."""
    skeleton = reference.skeleton
    rotations = np.repeat(reference.rotations.T, len(next(iter(wanted.values()))), 2).T  # each curve in one piece
    world = {-1: IDENTITY}
    for joint in sorted({above for one in wanted for above in skeleton.lineage(one)}):
        parent = world[skeleton.parents[joint]]
        if joint in wanted:
            world[joint], rotations[:, joint] = wanted[joint], multiply(inverse(parent), wanted[joint])
        else:
            world[joint] = multiply(parent, reference.rotations[:, joint])
    return rotations


def _shares(rest: Pose, chain: Sequence[int]) -> Array:
    lengths = norm(np.diff([rest.positions_m[joint][0] for joint in chain], axis=0))
    along = np.cumsum(np.concatenate([[0], lengths + 0.2 * lengths.sum() / len(chain) + 1e-9]))
    return along / along[-1] if len(chain) > 1 else along
