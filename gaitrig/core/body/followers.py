"""Bones that sit on a foot or a hand but hang elsewhere: an engine's `ik_foot` and `ik_hand`, and dead IK controls.

A dead pole goes with its thigh or upper arm.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..anim.kinematics import pose, world_positions_m
from ..anim.motion import Motion, Skeleton
from ..maths.rotations import Array, cross, inverse, multiply, norm, rotate, to_rotvec, unit
from .names import label
from .parts import BodyMap, limb_joints
from .rehanging import rest_positions_m
from .skin import Skin

_ENGINE = re.compile(r"(?:^|[:|])ik[_. ]?(foot|hand)[_. ]?(l|r|left|right|gun)$", re.IGNORECASE)
# Shares of the leg's length, from a joint of the foot or hand.
_ON, _NEAR = 0.015, 0.2
_TRAVELLED = 0.5
_OWN_SIDE = 0.7  # of its distance from the other foot or hand: a root between the feet belongs to neither
_POLE_AWAY = 0.05, 2.5
_POLE_AIM = np.cos(np.radians(30))  # off straight ahead of a knee, or behind an elbow
_MOST_SAMPLES = 40
_FIXED_M, _FIXED_RAD = 0.01, np.radians(3)
_UNSEEN_M = 1e-6


@dataclass(frozen=True, eq=False)
class Follower:
    joint: int
    leader: int  # an ankle or a wrist; for a pole, a hip or a shoulder
    offset_m: Array  # in the leader's frame
    rotation: Array  # likewise


def followers_at_rest(
    skeleton: Skeleton, parts: BodyMap, skin: Skin | None, constrained: Collection[str], connected: Collection[int]
) -> tuple[Follower, ...]:
    """Those that are meant to follow, by where they are in the zero pose."""
    rest, in_use = Motion.at_rest(skeleton), {*constrained, *(skin.loads if skin else ())}
    taken = {above for joint, name in enumerate(skeleton.names) if name in in_use for above in skeleton.lineage(joint)}
    loose = [joint for joint in _loose(skeleton, parts) if joint not in taken]
    # The engine's own belong on their limbs, wherever the rig has left them.
    named = {joint: leader for joint in loose if (leader := _named_leader(skeleton, joint, parts)) is not None}
    plain = [joint for joint in loose if skin or label(skeleton.names[joint]).kind]
    leaders = _poles(skeleton, parts, plain) | _leaders(rest, parts, loose, skin is not None) | named
    found = {one.joint: one for one in _followers(rest, leaders)}
    found |= {joint: replace(found[joint], offset_m=np.zeros(3)) for joint in named}
    for joint in sorted(connected, reverse=True):  # one that cannot leave its parent takes that along
        if (one := found.get(joint)) and (parent := skeleton.parents[joint]) in loose and parent not in named:
            found[parent] = replace(one, joint=parent, offset_m=one.offset_m - skeleton.offsets_m[joint])
    return tuple(found.values())


def followers_in(motion: Motion, parts: BodyMap) -> tuple[Follower, ...]:
    """Those that do follow, throughout."""
    if not (loose := _loose(motion.skeleton, parts)):
        return ()
    motion = motion.thinned(_MOST_SAMPLES)
    poles = _poles(motion.skeleton, parts, loose)
    world = pose(motion, [*poles, *poles.values()])
    at_m, rotations = world.positions_m, world.rotations
    poles = {
        pole: top
        for pole, top in poles.items()
        if np.ptp(rotate(inverse(rotations[top]), at_m[pole] - at_m[top]), axis=0).max() < _FIXED_M
    }
    return _followers(motion.take(slice(1)), poles | _leaders(motion, parts, loose, False))


def fixed_followers(motion: Motion, parts: BodyMap) -> tuple[Follower, ...]:
    """Those that lose nothing if they are fixed to their leaders. A prop may have a motion of its own in the hand."""
    if not (followers := followers_in(motion, parts)):
        return ()
    joints = [one.joint for one in followers]
    was, now = pose(motion, joints), pose(attached(motion, followers), joints)

    def is_fixed(joint: int) -> bool:
        turn_rad = norm(to_rotvec(multiply(inverse(was.rotations[joint]), now.rotations[joint])))
        return turn_rad.max() < _FIXED_RAD and norm(now.positions_m[joint] - was.positions_m[joint]).max() < _FIXED_M

    return tuple(one for one in followers if label(motion.skeleton.names[one.joint]).kind or is_fixed(one.joint))


def attached(motion: Motion, followers: Sequence[Follower]) -> Motion:
    """With each fixed to its leader."""
    if not followers:
        return motion
    world = pose(motion, [one.leader for one in followers])
    at_m, rotations = world.positions_m, world.rotations
    return placed(
        motion,
        {one.joint: multiply(rotations[one.leader], one.rotation) for one in followers},
        {one.joint: at_m[one.leader] + rotate(rotations[one.leader], one.offset_m) for one in followers},
    )


def still_following(before: Motion, after: Motion, parts: BodyMap) -> Motion:
    """`after`, with what followed `before` moved as its leader was. Frames that need no change keep every bit."""
    if not (followers := followers_in(before, parts)):
        return after
    joints = [joint for one in followers for joint in (one.joint, one.leader)]
    was, now = pose(before, joints), pose(after, joints)
    rotations, positions_m = {}, {}
    for one in followers:
        change = multiply(now.rotations[one.leader], inverse(was.rotations[one.leader]))
        away_m = was.positions_m[one.joint] - was.positions_m[one.leader]
        rotations[one.joint] = multiply(change, was.rotations[one.joint])
        positions_m[one.joint] = now.positions_m[one.leader] + rotate(change, away_m)
    return placed(after, rotations, positions_m)


def placed(motion: Motion, rotations: Mapping[int, Array], positions_m: Mapping[int, Array]) -> Motion:
    """With these joints so rotated in the world, and some of them so placed."""
    motion = replace(motion, rotations=motion.rotations.copy("K"), translations_m=(paths := {**motion.translations_m}))
    for joint in sorted(rotations):
        parent = motion.skeleton.parents[joint]
        world = pose(motion, [parent])
        back = inverse(world.rotations[parent])
        own, old = multiply(back, rotations[joint]), motion.rotations[:, joint]
        differs = norm(multiply(inverse(old), own)[:, 1:]) > 1e-9
        motion.rotations[differs, joint] = own[differs]
        if joint in positions_m:
            own, old = rotate(back, positions_m[joint] - world.positions_m[parent]), motion.translation_m(joint)
            if (differs := norm(own - old) > _UNSEEN_M).any():
                paths[joint] = np.where(differs[:, None], own, old)
    return motion


def _loose(skeleton: Skeleton, parts: BodyMap) -> list[int]:
    """The joints that are no part of the body, and that no limb carries unless an engine's name says otherwise."""
    limbs = limb_joints(parts)
    tops = [*(limb[2] for limb in limbs), *parts.spine, *parts.neck, *([] if parts.head is None else [parts.head])]
    body = {joint for top in tops for joint in skeleton.lineage(top)}
    carried = {limb[0] for limb in limbs} | {*parts.neck, parts.head} - {*skeleton.lineage(limbs[-1][0])[1:]}
    for joint, parent in enumerate(skeleton.parents):
        if parent in carried:
            carried.add(joint)
    return [
        joint
        for joint, name in enumerate(skeleton.names)
        if not skeleton.is_end[joint] and joint not in body and (joint not in carried or _ENGINE.search(name))
    ]


def _named_leader(skeleton: Skeleton, joint: int, parts: BodyMap) -> int | None:
    if not (found := _ENGINE.search(skeleton.names[joint])):
        return None
    side, is_foot = found[2][0].lower() != "l", found[1].lower() == "foot"  # the gun is in the right hand
    left = parts.legs[0].hip if is_foot else parts.arms[0].shoulder if parts.arms[0] else None
    side ^= left is not None and label(skeleton.names[left]).side < 0  # it goes with its namesake, on either side
    if is_foot:
        return parts.legs[side].ankle
    return arm.wrist if (arm := parts.arms[side]) else None


def _leaders(motion: Motion, parts: BodyMap, loose: Sequence[int], are_skinless: bool) -> dict[int, int]:
    """By follower. Being near is enough for one that is plainly no prop, or that stays near as the limb travels."""
    if not loose:
        return {}
    skeleton, limbs, at_m = motion.skeleton, limb_joints(parts), world_positions_m(motion)
    leg_m = norm(np.diff(at_m[0, limbs[0]], axis=0)).sum()
    extremities = [leg.joints[2:] for leg in parts.legs] + [[limb[2]] for limb in limbs[len(parts.legs) :]]

    def gap(joint: int, others: Sequence[int]) -> float:
        return float(norm(at_m[:, others] - at_m[:, [joint]]).min(1).max() / leg_m)

    leaders = {}
    for joint in loose:
        gaps = [gap(joint, own) for own in extremities]
        nearest, second = np.argsort(gaps)[:2]
        (_, middle, end), own = limbs[nearest], label(skeleton.names[joint])
        travels = norm(np.ptp(at_m[:, end], axis=0)) > _TRAVELLED * leg_m
        most = _NEAR if travels or (own.part != "other" and (are_skinless or own.kind == "control")) else _ON
        # The end of a whole copy of the limb would be torn from the rest of it.
        is_copy = any(gap(above, [middle]) < _ON for above in skeleton.lineage(joint) if above in loose)
        if gaps[nearest] < min(most, _OWN_SIDE * gaps[second]) and not is_copy and end not in skeleton.lineage(joint):
            leaders[joint] = end
    return leaders


def _poles(skeleton: Skeleton, parts: BodyMap, loose: Sequence[int]) -> dict[int, int]:
    """The top of its limb, by pole: one of a pair of leaf bones that rest ahead of the knees, or behind the elbows."""
    if not (leaves := [one for one in loose if all(skeleton.is_end[child] for child in skeleton.children[one])]):
        return {}
    at_m, limbs, found = rest_positions_m(skeleton), np.array(limb_joints(parts)), dict[int, int]()
    (left, right), leg_m = limbs[:2], norm(np.diff(at_m[limbs[0]], axis=0)).sum()
    ahead = unit(cross(at_m[left[0]] - at_m[right[0]], at_m[left[0]] + at_m[right[0]] - at_m[left[2]] - at_m[right[2]]))
    for pair, way in ((limbs[:2], ahead), (limbs[len(parts.legs) :], -ahead)):
        spans_m = at_m[leaves] - at_m[pair[:, 1], None]
        aims, aways = unit(spans_m) @ way, norm(spans_m) / leg_m
        fits = (aims > _POLE_AIM) & (aways > _POLE_AWAY[0]) & (aways < _POLE_AWAY[1])
        if len(pair) == 2 and (fits := fits & (aways < aways[::-1] - 1e-6)).any(1).all():
            found |= {leaves[at]: int(top) for at, top in zip((aims * fits).argmax(1), pair[:, 0])}
    return found


def _followers(frame: Motion, leaders: Mapping[int, int]) -> tuple[Follower, ...]:
    world, found = pose(frame, [*leaders, *leaders.values()]), []
    for joint, leader in sorted(leaders.items()):
        back = inverse(world.rotations[leader][0])
        offset_m = rotate(back, world.positions_m[joint][0] - world.positions_m[leader][0])
        found.append(Follower(joint, leader, offset_m, multiply(back, world.rotations[joint][0])))
    return tuple(found)
