"""Shares a limb's twist among its twist bones, in line or beside it. No joint of the limb moves."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..anim.kinematics import Pose, pose
from ..anim.motion import Motion, Skeleton
from ..body.followers import placed
from ..body.names import label
from ..body.parts import BodyMap, limb_joints
from ..body.reference import LEFT, Posing, standing_pose
from ..maths.rotations import (
    Array,
    from_axis_angle,
    inverse,
    multiply,
    norm,
    reject,
    rotate,
    twist_rad,
    unit,
    wrapped,
)

_NAMED = re.compile("twist|twst|roll|捩", re.IGNORECASE)
_UPPER_PARTS, _LOWER_PARTS = ("thigh", "upperarm"), ("shin", "forearm")
# Shares of the segment's length.
_IN_LINE, _NAMED_BESIDE, _UNNAMED_BESIDE = 0.08, 0.2, 0.02  # from its axis
_AT_JOINT = 0.1  # along it
_JUMP_RAD = np.radians(120)  # in one frame: a glitch or a cut, after which the count of whole turns starts again


@dataclass(frozen=True, eq=False)
class _Segment:
    """A thigh, shin, upper arm or forearm. The twist of an upper one is at its start, and of a lower one at its end."""

    chain: list[int]  # its first joint, and the twist joints in line
    end: int
    is_upper: bool
    shares: dict[int, float]  # of the twist, for the chain and for the twist bones beside it


def in_line(skeleton: Skeleton, start: int, end: int) -> list[int]:
    """The joints between these two, from the top, if they make one straight bone."""
    lineage = skeleton.lineage(end)
    joints = lineage[: lineage.index(start)][::-1] if start in lineage else []
    if len(joints) < 2:
        return []
    at_m = np.cumsum(skeleton.offsets_m[joints], axis=0)
    return joints[:-1] if norm(reject(at_m, unit(at_m[-1]))).max() <= _IN_LINE * norm(at_m[-1]) else []


def with_shared_twist(motion: Motion, target: Motion, parts: BodyMap, constrained: Container[str]) -> Motion:
    """`motion` was retargeted onto `target`, and has its twist bones as that has them when it stands."""
    if parts.is_animal:
        return motion
    rest, skeleton = _untwisted(target, parts), motion.skeleton
    if not (segments := list(_segments(skeleton, rest, parts))):
        return motion
    world = pose(motion, [one.end for one in segments])
    rotations, positions_m = {}, {}
    for one in segments:
        start, above = one.chain[0], skeleton.parents[one.chain[0]]
        start_m = rest.positions_m[start]
        axis = unit(rest.positions_m[one.end] - start_m)
        before, own, after = (_change(world, rest, joint) for joint in (above, start, one.end))
        at_start, at_end = (twist_rad(multiply(inverse(a), b), axis) for a, b in ((before, own), (own, after)))
        driven = {joint for joint in (*one.shares, one.end) if skeleton.names[joint] in constrained}
        if one.is_upper:
            whole = had = _unwrapped(at_start)
        else:
            had = at_start * (not driven)  # what a constraint reads or sets must stay
            whole = _unwrapped(had + at_end)
        following = dict(pairwise([*one.chain, one.end]))
        for joint, share in one.shares.items():
            if joint in driven or (driven and joint in following):
                continue
            # About the line to the next joint, which therefore stays where it is.
            line = unit(rest.positions_m[following[joint]] - rest.positions_m[joint]) if joint in following else axis
            twist = from_axis_angle(line if line.any() else axis, share * whole - had)
            rotations[joint] = multiply(multiply(own, twist), rest.rotations[joint])
            if joint not in following and start not in skeleton.lineage(joint):
                positions_m[joint] = world.positions_m[start] + rotate(own, rest.positions_m[joint] - start_m)
        if not driven:
            rotations.setdefault(one.end, world.rotations[one.end])
    rotations = {joint: own for joint, own in rotations.items() if not skeleton.is_end[joint]}
    return placed(motion, rotations, positions_m)


def _untwisted(target: Motion, parts: BodyMap) -> Pose:
    """With the arms swung out: twist is ill defined for a limb that points away from where it is counted from."""
    target = target if target.frames else Motion.at_rest(target.skeleton)
    posing = Posing(standing_pose(target, replace(parts, reference=None))[0])
    for outward, arm in zip((LEFT, -LEFT), parts.arms):
        if arm:
            posing.aim(arm.shoulder, arm.elbow, outward)
    return pose(posing.motion())


def _change(world: Pose, rest: Pose, joint: int) -> Array:
    return multiply(world.rotations[joint], inverse(rest.rotations[joint]))


def _unwrapped(angles_rad: Array) -> Array:
    """Running on past half a turn, since a share of the angle would flip there."""
    jumps = np.flatnonzero(np.abs(wrapped(np.diff(angles_rad))) > _JUMP_RAD) + 1
    runs = map(np.unwrap, np.split(angles_rad, jumps))
    return np.concatenate([run - 2 * np.pi * np.round((run.min() + run.max()) / (4 * np.pi)) for run in runs])


def _segments(skeleton: Skeleton, rest: Pose, parts: BodyMap) -> Iterator[_Segment]:
    """Those that have twist bones."""
    limbs = limb_joints(parts)
    body = {joint for limb in limbs for joint in skeleton.lineage(limb[2])}
    ends = {limb[2] for limb in limbs}
    free = [
        joint
        for joint, is_end in enumerate(skeleton.is_end)
        if not is_end and joint not in body and ends.isdisjoint(skeleton.lineage(joint))
    ]
    at_m = np.concatenate([rest.positions_m[joint] for joint in range(len(skeleton.names))])
    for limb in limbs:
        for is_upper, (start, end) in zip((True, False), pairwise(limb)):
            line_m = at_m[end] - at_m[start]
            chain = [start, *in_line(skeleton, start, end)]
            if not line_m.any() or skeleton.parents[end] != chain[-1]:
                continue
            along = (at_m - at_m[start]) @ line_m / (line_m @ line_m)
            aside = norm(reject(at_m - at_m[start], unit(line_m))) / norm(line_m)
            segment = _Segment(chain, end, is_upper, {})
            beside = [one for one in free if _is_beside(skeleton, segment, one, along[one], aside[one])]
            free = [joint for joint in free if joint not in beside]
            if beside or chain[1:]:
                yield replace(segment, shares=_shares(segment, beside, along.clip(0, 1)))


def _is_beside(skeleton: Skeleton, segment: _Segment, joint: int, along: float, aside: float) -> bool:
    if aside > _NAMED_BESIDE or not -_AT_JOINT < along < 1 + _AT_JOINT:
        return False
    name = skeleton.names[joint]
    own = label(name)
    if _NAMED.search(name):
        if along < 1 - _AT_JOINT:
            return True
        # One at the elbow or knee starts the next segment, even if it hangs from this one, as in 3ds Max.
        return own.part in _UPPER_PARTS if segment.is_upper else skeleton.parents[joint] in segment.chain
    is_plain = not own.kind and own.part in ("", "arm", "leg", *_UPPER_PARTS, *_LOWER_PARTS)
    is_inside = aside < _UNNAMED_BESIDE and _AT_JOINT < along < 1 - _AT_JOINT
    return is_plain and is_inside and skeleton.parents[joint] in segment.chain


def _shares(segment: _Segment, beside: list[int], along: Array) -> dict[int, float]:
    """Each takes as much as it lies along the segment. One at the very start takes half of what the next does."""
    start, *inner = segment.chain
    least = min((along[joint] for joint in (*inner, *beside) if along[joint] > _AT_JOINT), default=1.0) / 2
    shares = {joint: float(along[joint] if along[joint] > _AT_JOINT else least) for joint in (*inner, *beside)}
    if not segment.is_upper:
        return shares | {start: 0.0}
    # The last in line carries the hinge below it, and so has the whole twist.
    return shares | {joint: float(along[below]) for joint, below in pairwise([*segment.chain, segment.end])}
