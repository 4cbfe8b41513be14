"""A body map as people edit it: the name of a joint for each role, such as `left_knee` or `left_hind_leg_2`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from itertools import pairwise

from ..anim.motion import Motion, Skeleton
from ..errors import BodyError
from .animals import leg_of
from .find_limbs import APART, build_leg
from .parts import FINGERS, SIDES, Arm, BodyMap, Leg, foot_names
from .survey import Survey

_ARM = ("collar", "shoulder", "elbow", "wrist")
_LEG = ("hip", "knee", "ankle", "ball", "tip")
_PHALANGES = 3
_NUMBERED = re.compile(r"(spine|neck|tail|\w+_leg)_([1-9][0-9]{0,2})")
MOST_LEGS = 40


def to_roles(skeleton: Skeleton, parts: BodyMap) -> dict[str, str]:
    """The roles that are filled, in the order of `all_roles`."""
    joints = {"pelvis": parts.pelvis, "head": parts.head}
    chains = {"spine": parts.spine, "neck": parts.neck, "tail": parts.tail}
    for stem, leg in zip(leg_stems(len(parts.legs)), parts.legs):
        if leg.chain:
            chains[stem], joints[f"{stem}_tip"] = leg.chain[:-1], leg.chain[-1]
    for side, arm, leg in zip(SIDES, parts.arms, parts.legs):
        joints |= {f"{side}_{part}": getattr(leg, part) for part in _LEG}
        if arm:
            joints |= {f"{side}_{part}": getattr(arm, part) for part in _ARM}
            chains |= {f"{side}_{finger}": chain for finger, chain in zip(FINGERS, arm.fingers)}
    joints |= {f"{stem}_{at}": joint for stem, chain in chains.items() for at, joint in enumerate(chain, 1)}
    names = {role: skeleton.names[joint] for role, joint in joints.items() if joint is not None}
    return {role: names[role] for role in all_roles(names) if role in names}


def animal_legs(roles: Mapping[str, str]) -> int:
    """The fewest legs of an animal that has the filled roles; 0 if none is an animal's leg."""
    stems = {role.rpartition("_")[0] for role, name in roles.items() if name and "_leg_" in role}
    counts = range(2, MOST_LEGS + 1, 2) if stems else ()
    return max([0, *counts], key=lambda count: len(stems.intersection(leg_stems(count) if count else ())))


def all_roles(roles: Mapping[str, str], legs: int | None = None) -> list[str]:
    """Every role that a list should offer, with room for one more joint in each chain.

    `legs` is that of an animal, or 0 for a person. Without it, the filled roles decide.
    """
    filled = [match for role, name in roles.items() if name and (match := _NUMBERED.fullmatch(role))]

    def chain(stem: str, least: int = 0) -> list[str]:
        return _numbered(stem, 1 + max([least, *(int(match[2]) for match in filled if match[1] == stem)]))

    offered = ["pelvis", *chain("spine"), *chain("neck"), "head"]
    if count := animal_legs(roles) if legs is None else legs:
        limbs = [role for stem in leg_stems(count) for role in (*chain(stem, 2), f"{stem}_tip")]
        return offered + chain("tail") + limbs
    for side in SIDES:
        offered += [f"{side}_{part}" for part in _ARM]
        offered += [role for finger in FINGERS for role in _numbered(f"{side}_{finger}", _PHALANGES)]
    return offered + [f"{side}_{part}" for side in SIDES for part in _LEG]


def recast(roles: Mapping[str, str], legs: int) -> dict[str, str]:
    """The same joints as those of an animal with so many legs, or with 0 of a person.

    Limbs are matched from the back, so a person's arms are a quadruped's front legs. Those left over are dropped.
    """
    if legs == (had := animal_legs(roles)):
        return dict(roles)
    offered = all_roles(roles, legs)
    found = {role: name for role, name in roles.items() if role in offered and not role.startswith(SIDES)}
    places = [[f"{side}_{part}" for part in limb] for limb in (_ARM[1:], _LEG) for side in SIDES]
    own = [[role for role in all_roles(roles) if role.startswith(f"{stem}_")] for stem in leg_stems(had)]
    chains = [[roles[role] for role in limb if roles.get(role)] for limb in (own if had else places)]
    for at, chain in enumerate(reversed(chains[-(legs or len(places)) :]), 1):
        if legs:
            stem = leg_stems(legs)[-at]
            named = [*_numbered(stem, len(chain) - 1), f"{stem}_tip" if len(chain) > 2 else f"{stem}_{len(chain)}"]
        found |= dict(zip(named if legs else places[-at], chain))
    return found


def from_roles(skeleton: Skeleton, roles: Mapping[str, str]) -> BodyMap:
    """An empty name means that the joint is absent. Toe tips, and ends that stand in for toes or hands, are found."""
    joints = _indices(skeleton, roles)
    _require(joints, ["pelvis"], "Name the joint that carries both legs and the trunk")
    survey = Survey(Motion.at_rest(skeleton))
    if count := animal_legs(roles):
        for stem in ("spine", "neck", "tail", *leg_stems(count)):
            _check_descent(skeleton, joints, ["pelvis", *(role for role in joints if role.startswith(f"{stem}_"))])
        return _animal(survey, joints, count)
    left_leg, right_leg = (_leg(survey, joints, side) for side in SIDES)
    left_arm, right_arm = (_arm(skeleton, joints, side) for side in SIDES)
    spine, neck = _chain(joints, "spine"), _chain(joints, "neck")
    return BodyMap(joints["pelvis"], (left_leg, right_leg), spine, neck, joints.get("head"), (left_arm, right_arm))


def unchecked_parts(skeleton: Skeleton, roles: Mapping[str, str]) -> BodyMap:
    """Just the joints that are named, however they hang. An arm with no wrist has its elbow for one."""
    joints = _indices(skeleton, roles)
    _require(joints, ["pelvis"], "Name the joint that carries both legs and the trunk")
    if count := animal_legs(roles):
        return _animal(Survey(Motion.at_rest(skeleton)), joints, count)
    legs, arms = [], []
    for side in SIDES:
        leg, (collar, shoulder, elbow, wrist) = ([f"{side}_{part}" for part in limb] for limb in (_LEG, _ARM))
        _require(joints, leg[:3], "Name the hip, knee and ankle of both legs")
        legs.append(Leg(joints[leg[0]], joints[leg[1]], joints[leg[2]], joints.get(leg[3]), joints.get(leg[4])))
        fingers, arm = tuple(_chain(joints, f"{side}_{finger}") for finger in FINGERS), None
        if shoulder in joints and elbow in joints:
            arm = Arm(joints[shoulder], joints[elbow], joints.get(wrist, joints[elbow]), joints.get(collar), fingers)
        arms.append(arm)
    spine, neck = _chain(joints, "spine"), _chain(joints, "neck")
    return BodyMap(joints["pelvis"], tuple(legs), spine, neck, joints.get("head"), (arms[0], arms[1]))


def leg_stems(count: int) -> list[str]:
    return [foot.removesuffix("foot") + "leg" for foot in foot_names(count)]


def _animal(survey: Survey, joints: Mapping[str, int], count: int) -> BodyMap:
    skeleton, chains = survey.skeleton, []
    for stem in leg_stems(count):
        _require(joints, _numbered(stem, 2), "Name at least two bones of each leg, from the body down")
        chain = _chain(joints, stem)
        if f"{stem}_tip" not in joints and (below := skeleton.children[chain[-1]]):
            chain = (*chain, max(below, key=lambda one: survey.reaches[one] + survey.lengths[one]))
        if len(chain) < 3:
            _require(joints, [f"{stem}_tip"], "Name the joint at which that leg ends")
        chains.append(chain)
    legs = tuple(leg_of(skeleton, chain, chains[side - side % 2]) for side, chain in enumerate(chains))
    spine, neck, tail = (_chain(joints, stem) for stem in ("spine", "neck", "tail"))
    return BodyMap(joints["pelvis"], legs, spine, neck, joints.get("head"), feet=foot_names(count), tail=tail)


def _numbered(stem: str, count: int) -> list[str]:
    return [f"{stem}_{number}" for number in range(1, count + 1)]


def _indices(skeleton: Skeleton, roles: Mapping[str, str]) -> dict[str, int]:
    """The joint of each filled role, in the order of `all_roles`."""
    known, count = all_roles(roles), animal_legs(roles)
    holders: dict[str, str] = {}
    for role, name in roles.items():
        if name and count and role not in known and role in all_roles({}):
            cause = f"the bone map has an animal's legs, and also {role}, which is a person's"
            raise BodyError(cause, "Leave the roles of one of the two empty")
        if role not in known and (name or not (_NUMBERED.fullmatch(role) or role in all_roles({}) or "_leg_" in role)):
            remedy = _suggestion(role, known) or "Use roles such as pelvis, spine_1 and left_knee"
            raise BodyError(f"the bone map has an unknown role, '{role}'", remedy)
        if not name:
            continue
        if name not in skeleton.names:
            remedy = _suggestion(name, skeleton.names) or "Choose one of its joints, or a map made for this skeleton"
            raise BodyError(f"the bone map gives '{name}' as {role}, but the skeleton has no such joint", remedy)
        if holders.setdefault(name, role) != role:
            raise BodyError(f"the bone map gives '{name}' as both {holders[name]} and {role}", "Give it one role")
    return {role: skeleton.names.index(roles[role]) for role in known if roles.get(role)}


def _suggestion(word: str, choices: Sequence[str]) -> str:
    return "".join(f"Check the spelling; the nearest is '{near}'" for near in get_close_matches(word, choices, 1))


def _require(joints: Mapping[str, int], roles: Sequence[str], remedy: str) -> None:
    if missing := [role for role in roles if role not in joints]:
        raise BodyError(f"the bone map has no {' and no '.join(missing)}", remedy)


def _check_descent(skeleton: Skeleton, joints: Mapping[str, int], roles: Sequence[str]) -> None:
    for upper, lower in pairwise(role for role in roles if role in joints):
        if joints[upper] not in skeleton.lineage(joints[lower]):
            above, below = skeleton.names[joints[upper]], skeleton.names[joints[lower]]
            cause = f"in the bone map, {lower} ('{below}') does not hang from {upper} ('{above}')"
            raise BodyError(cause, "Choose joints of one limb, each below the one before")


def _chain(joints: Mapping[str, int], stem: str) -> tuple[int, ...]:
    return tuple(joint for role, joint in joints.items() if role.startswith(f"{stem}_"))


def _end(skeleton: Skeleton, joint: int) -> int | None:
    return next((child for child in skeleton.children[joint] if skeleton.is_end[child]), None)


def _leg(survey: Survey, joints: Mapping[str, int], side: str) -> Leg:
    skeleton, roles = survey.skeleton, [f"{side}_{part}" for part in _LEG]
    _require(joints, roles[:3], "Name the hip, knee and ankle of both legs")
    _check_descent(skeleton, joints, ["pelvis", *roles])
    hip, knee, ankle = (joints[role] for role in roles[:3])
    ball, tip = (joints.get(role) for role in roles[3:])
    found = build_leg(survey, hip, knee, ankle)
    if ball is None:  # a foot without a toe joint has its end for a ball
        is_end = found.ball is not None and skeleton.is_end[found.ball]
        return Leg(hip, knee, ankle, found.ball if is_end and tip is None else tip)
    if tip is None and ball == found.ball:
        tip = found.tip
    elif tip is None and (end := _end(skeleton, ball)) is not None:
        tip = end if survey.distance(ball, end) > APART * survey.distance(hip, ankle) else None
    return Leg(hip, knee, ankle, ball, tip)


def _arm(skeleton: Skeleton, joints: Mapping[str, int], side: str) -> Arm | None:
    collar, shoulder, elbow, wrist = roles = [f"{side}_{part}" for part in _ARM]
    fingers = tuple(_chain(joints, f"{side}_{finger}") for finger in FINGERS)
    if not any(fingers) and not any(role in joints for role in roles):
        return None
    if elbow in joints and wrist not in joints and (end := _end(skeleton, joints[elbow])) is not None:
        joints = {**joints, wrist: end}
    _require(joints, roles[1:], "Name the arm's shoulder, elbow and wrist, or leave the whole arm empty")
    _check_descent(skeleton, joints, roles)
    return Arm(joints[shoulder], joints[elbow], joints[wrist], joints.get(collar), fingers)
