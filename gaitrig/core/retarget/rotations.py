"""Gives each part's rotation away from the reference pose to the same part of another skeleton."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..anim.kinematics import Pose, pose
from ..anim.motion import Motion, Skeleton
from ..body.body import Body
from ..body.parts import BodyMap
from ..maths.rotations import IDENTITY, Array, between, inverse, multiply, norm, rotate, slerp


@dataclass(frozen=True, eq=False)
class Reference:
    body: Body
    reference: Motion  # one frame of the reference pose


def world_rotations(world: Pose, source: Reference, target: Reference) -> dict[int, Array]:
    """For the target's mapped joints, from the source's pose in the `world`."""
    ours, theirs = source.body.parts, target.body.parts
    was, rest = pose(source.reference), pose(target.reference)

    def rotation(joint: int) -> Array:
        return multiply(world.rotations[joint], inverse(was.rotations[joint]))

    def spread(chain: Sequence[int], onto: Sequence[int]) -> dict[int, Array]:
        """Chains of any two lengths, whose ends agree."""
        changes = [rotation(joint) for joint in chain]
        at = range(len(onto))
        if len(chain) != len(onto):
            at = np.interp(_shares(rest, onto), _shares(was, chain), np.arange(len(chain))).tolist()
        return {
            joint: slerp(changes[int(one)], changes[int(one) + 1], one % 1) if one % 1 else changes[int(one)]
            for joint, one in zip(onto, at)
        }

    hips = _girdle(source.reference.skeleton, ours)
    trunk, other_trunk = [hips, *(joint for joint in ours.spine if joint != hips)], [theirs.pelvis, *theirs.spine]
    heads = [[*parts.neck, *([] if parts.head is None else [parts.head])] for parts in (ours, theirs)]
    changes = spread([trunk[-1], *heads[0]], [other_trunk[-1], *heads[1]]) | spread(trunk, other_trunk)
    changes[_girdle(target.reference.skeleton, theirs)] = rotation(hips)
    bones = []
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
            changes[other.wrist] = rotation(arm.wrist)
            if arm.collar is not None and other.collar is not None:
                changes[other.collar] = rotation(arm.collar)
            for finger, other_finger in zip(arm.fingers, other.fingers):
                changes |= {onto: rotation(joint) for joint, onto in zip(finger, other_finger)}
    for start, end, other_start, other_end in bones:
        # Twist joints and moving offsets can turn a bone a little from where its joint points.
        own = rotation(start)
        points = rotate(own, rest.positions_m[other_end] - rest.positions_m[other_start])
        changes[other_start] = multiply(between(points, world.positions_m[end] - world.positions_m[start]), own)
    is_end = target.reference.skeleton.is_end
    return {joint: multiply(own, rest.rotations[joint]) for joint, own in changes.items() if not is_end[joint]}


def local_rotations(wanted: dict[int, Array], reference: Motion) -> Array:
    """(frames, joints, 4) that give the `wanted` world rotations; other joints stay as in the reference pose."""
    skeleton = reference.skeleton
    rotations = np.repeat(reference.rotations, len(next(iter(wanted.values()))), 0)
    world = {-1: IDENTITY}
    for joint in sorted({above for one in wanted for above in skeleton.lineage(one)}):
        parent = world[skeleton.parents[joint]]
        if joint in wanted:
            world[joint], rotations[:, joint] = wanted[joint], multiply(inverse(parent), wanted[joint])
        else:
            world[joint] = multiply(parent, reference.rotations[:, joint])
    return rotations


def _girdle(skeleton: Skeleton, parts: BodyMap) -> int:
    """The joint that both thighs hang from, which in some rigs is not the pelvis."""
    right = skeleton.lineage(parts.legs[1].hip)
    return next((joint for joint in skeleton.lineage(parts.legs[0].hip) if joint in right), parts.pelvis)


def _shares(rest: Pose, chain: Sequence[int]) -> Array:
    lengths = norm(np.diff([rest.positions_m[joint][0] for joint in chain], axis=0))
    along = np.cumsum(np.concatenate([[0], lengths + 0.2 * lengths.sum() / len(chain) + 1e-9]))
    return along / along[-1] if len(chain) > 1 else along
