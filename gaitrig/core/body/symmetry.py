"""Which joint mirrors which, and how their frames correspond, even if the two sides rest in different poses."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..anim.kinematics import world_positions_m
from ..anim.motion import Motion, Skeleton
from ..maths.rotations import Array, angle_between, norm, to_matrix, unit
from .names import label, sideless
from .parts import BodyMap
from .paws import modelled_up
from .reference import LEFT, standing_pose

_ALIKE_RAD = np.radians(8)  # between a bone and its partner's image: within this, bones tell more than a take
_SAME_TWIST_RAD = np.radians([30, 60])  # a take shows a limb's twist only roughly, and an animal's less well
_ONWARD_RAD = np.radians(45)  # an end that turns off further is a tail that an importer made up
_SAME_PLACE = 0.1  # of the distance between two nameless partners
_PRIOR = 1e-4


@dataclass(frozen=True, eq=False)
class Symmetry:
    partners: dict[int, int]  # a joint in the middle is its own, and one that only one side has is left out
    frames: dict[int, Array]  # (3, 3), improper: from a joint's frame to its partner's
    left: Array  # in the zero pose
    rest_m: Array  # (joints, 3): each one's usual place on its parent

    @classmethod
    def of(cls, motion: Motion, parts: BodyMap, reference: Array) -> Symmetry:
        """`reference` (joints, 4) has the world rotations of the reference pose, which is the same on both sides."""
        skeleton, partners = motion.skeleton, _mapped_partners(parts)
        body = {above for joint in partners for above in skeleton.lineage(joint)}
        rest_m = np.array(skeleton.offsets_m, float)
        for joint in body & motion.translations_m.keys():  # some files give a bone's length only in its frames
            rest_m[joint] = np.median(motion.translations_m[joint], axis=0)
        zero = Motion.at_rest(Skeleton(skeleton.names, skeleton.parents, rest_m, skeleton.is_end))
        at_m, turned = world_positions_m(zero)[0], to_matrix(reference)
        left = unit(at_m[parts.legs[0].hip] - at_m[parts.legs[1].hip])
        legs = [list(leg.chain or leg.joints[:4]) for leg in parts.legs]
        limbs = [legs[at : at + 2] for at in range(0, len(legs), 2)]
        limbs += [[[arm.shoulder, arm.elbow, arm.wrist] for arm in parts.arms if arm]] if all(parts.arms) else []
        above, ankles = skeleton.lineage(parts.pelvis)[1:], {leg.ankle for leg in parts.legs if not leg.chain}
        partners |= {joint: joint for joint in above}
        mapped, frames = set(partners), {-1: reflection(left)}

        def posed(joint: int) -> Array:
            return turned[partners[joint]].T @ reflection(LEFT) @ turned[joint]

        def bones(joint: int) -> Array:
            """(2, bones, 3): its own and its partner's, to the next joints of the body."""
            ends = [one for one in mapped if one != joint and _next_mapped(skeleton, one, mapped) == joint]
            if len(others := [one for one in ends if one not in parts.tail]) > 1:  # a tail may be set on askew
                ends = others
            if not ends and partners[joint] != joint:
                return _tips(skeleton, rest_m, joint, partners[joint])
            own, other = at_m[ends] - at_m[joint], at_m[[partners[one] for one in ends]] - at_m[partners[joint]]
            return unit(np.array([own, other]))

        lopsided: set[int] = set()
        # If its zero pose does not stand, bones that lie alike may still be rolled differently.
        stands = modelled_up(skeleton, parts) is not None if parts.is_animal else standing_pose(motion, parts)[1]
        for joint, parent in enumerate(skeleton.parents):
            if joint not in partners:
                _pair(skeleton, rest_m, joint, partners, frames)
            if (partner := partners.get(joint)) is None:
                frames[joint] = frames[parent]
            elif partner < joint:
                frames[joint] = frames[partner].T
            elif joint not in mapped or joint in above:
                frames[joint] = frames[parent]
            else:
                for one, other in (pair for pair in limbs if joint in (pair[0][0], pair[1][0])):
                    own, theirs = (one, other) if joint == one[0] else (other, one)
                    images = np.diff(at_m[own[: len(theirs)]], axis=0) @ frames[parent].T
                    if angle_between(images, np.diff(at_m[theirs[: len(own)]], axis=0)).max() > _ALIKE_RAD:
                        lopsided |= {*own, *theirs}
                prior = frames[parent]
                is_twisted = np.trace(prior.T @ posed(joint)) < 1 + 2 * np.cos(_SAME_TWIST_RAD[int(parts.is_animal)])
                is_limb = any(joint in chain for pair in limbs for chain in pair)
                prior = posed(joint) if joint in lopsided or (is_twisted and is_limb and not stands) else prior
                # Such a foot goes by its sole, which must lie as flat as the other did.
                by_sole = joint in lopsided and ankles & {*skeleton.lineage(joint)}
                frames[joint] = prior if by_sole else _fitted(bones(joint), prior)
        return cls(partners, frames, left, rest_m)


def reflection(normal: Array) -> Array:
    return np.eye(3) - 2 * np.outer(normal, normal)


def _mapped_partners(parts: BodyMap) -> dict[int, int]:
    middle = [parts.pelvis, *parts.spine, *parts.neck, parts.head, *parts.tail]
    pairs = list(zip(middle, middle))
    for one, other in zip(parts.legs[::2], parts.legs[1::2]):
        pairs += zip(one.chain or one.joints, other.chain or other.joints)
    if (left := parts.arms[0]) and (right := parts.arms[1]):
        pairs += zip(*((arm.collar, arm.shoulder, arm.elbow, arm.wrist) for arm in (left, right)))
        pairs += [pair for fingers in zip(left.fingers, right.fingers) for pair in zip(*fingers)]
    whole = [(one, other) for one, other in pairs if one is not None and other is not None]
    return dict(whole) | {other: one for one, other in whole}


def _next_mapped(skeleton: Skeleton, joint: int, mapped: set[int]) -> int | None:
    return next((above for above in skeleton.lineage(joint)[1:] if above in mapped), None)


def _tips(skeleton: Skeleton, rest_m: Array, joint: int, partner: int) -> Array:
    """As `bones`, for a last joint: to the end that goes on from it, if both have one."""
    ends = [
        rest_m[end]
        for one in (joint, partner)
        for end in skeleton.children[one][:1]
        if skeleton.is_end[end] and rest_m[end].any() and angle_between(rest_m[end], rest_m[one]) < _ONWARD_RAD
    ]
    return unit(np.array(ends))[:, None] if len(ends) == 2 else np.zeros((2, 0, 3))


def _pair(skeleton: Skeleton, rest_m: Array, joint: int, partners: dict[int, int], frames: dict[int, Array]) -> None:
    """Among the children of its parent's partner: by name, or else by place."""
    parent, name = skeleton.parents[joint], skeleton.names[joint]
    if (opposite := partners.get(parent)) is None:
        return
    free = [
        one
        for one in skeleton.children[opposite]
        if one != joint and one not in partners and skeleton.is_end[one] == skeleton.is_end[joint]
    ]
    side, image_m = label(name).side, frames[parent] @ rest_m[joint]
    found = [
        one
        for one in free
        if side and label(skeleton.names[one]).side == -side and sideless(skeleton.names[one]) == sideless(name)
    ]
    reach_m = _SAME_PLACE * norm(image_m - rest_m[joint] if opposite == parent else image_m) + 1e-9 * (
        opposite != parent
    )
    found = found or sorted(
        (one for one in free if norm(rest_m[one] - image_m) < reach_m), key=lambda one: norm(rest_m[one] - image_m)
    )
    if found:
        partners[joint], partners[found[0]] = found[0], joint
    elif opposite == parent and not side:
        partners[joint] = joint


def _fitted(bones: Array, prior: Array) -> Array:
    """The improper map that takes the first set of directions onto the second, and is otherwise nearest to `prior`."""
    u, _, vt = np.linalg.svd(bones[1].T @ bones[0] + _PRIOR * prior)
    return np.asarray(u * [1, 1, -np.linalg.det(u @ vt)] @ vt)
