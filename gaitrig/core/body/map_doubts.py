"""The parts of a body map that a person should look at."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..anim.kinematics import Pose
from ..anim.motion import Motion
from .body import leg_lengths_m
from .names import label
from .parts import SIDES, BodyMap
from .roles import leg_stems, to_roles
from .sides import by_bones, by_skin
from .skin import Skin
from .survey import Survey

# What a joint in each role may be called. Families differ, so most have several words.
_FITTING = {
    "pelvis": ("pelvis", "hip", "spine"),
    "head": ("head", "neck", "spine"),
    "shoulder": ("upperarm", "arm", "shoulder"),
    "elbow": ("forearm", "arm"),
    "wrist": ("hand", "arm"),
    "hip": ("thigh", "hip", "leg"),
    "knee": ("shin", "leg", "middle"),
    "ankle": ("foot", "leg"),
}
_MOST_UNLIKE = 1.15  # a segment against the other side's
_MOST_UNEVEN = 2.5  # a limb's two segments against each other
_LEAST_HEAD = 0.25  # its skin against the neck's
_FARTHEST_PELVIS = 0.7  # from the hips, in leg lengths


def doubts(motion: Motion, parts: BodyMap, skin: Skin | None = None) -> dict[str, str]:
    """A short reason for each role that is missing or may have the wrong joint."""
    survey, roles = Survey(motion), to_roles(motion.skeleton, parts)
    if parts.is_animal:
        return dict(_unlike_legs(survey, parts))
    facing = by_skin(motion.skeleton, parts, skin) or by_bones(survey, *parts.legs[:2], stands=False)
    if facing < 0 and not skin:  # an inertial suit's pelvis may only be turned
        facing = by_bones(survey, *parts.legs[:2], stands=True)
    found = [*_missing(roles), *_skinless(survey, roles, skin), *_misnamed(survey, roles, facing)]
    found += [*_misshapen(survey, parts), *_low_head(survey, parts, skin)]
    found += [(f"{side}_hip", "feet point backwards: swap left and right") for side in SIDES if facing < 0]
    return dict(reversed(found))  # the first reason is the weightiest


def _unlike_legs(survey: Survey, parts: BodyMap) -> Iterator[tuple[str, str]]:
    lengths = leg_lengths_m(Pose(dict(enumerate(survey.positions)), {}), parts).mean(1)
    for side, stem in enumerate(leg_stems(len(parts.legs))):
        if max(pair := lengths[[side, side ^ 1]]) > _MOST_UNLIKE * min(pair):
            yield f"{stem}_1", "left and right differ in length"


def _missing(roles: dict[str, str]) -> Iterator[tuple[str, str]]:
    wanted = ("spine_1", "head", *(f"{side}_shoulder" for side in SIDES))
    return ((role, "not found") for role in wanted if role not in roles)


def _main(survey: Survey, roles: dict[str, str]) -> Iterator[tuple[str, str, int]]:
    """Role, part and joint, for the large parts that have a bone."""
    for role, name in roles.items():
        part, joint = role.rpartition("_")[2], survey.skeleton.names.index(name)
        if part in _FITTING and not survey.is_end[joint]:
            yield role, part, joint


def _skinless(survey: Survey, roles: dict[str, str], skin: Skin | None) -> Iterator[tuple[str, str]]:
    skinned = [joint for joint, name in enumerate(survey.skeleton.names) if skin and name in skin.loads]
    bears = survey.carries[skinned].any(0)
    return ((role, "moves no skin") for role, _, joint in _main(survey, roles) if skinned and not bears[joint])


def _misnamed(survey: Survey, roles: dict[str, str], facing: int) -> Iterator[tuple[str, str]]:
    for role, part, _ in _main(survey, roles):
        named = label(roles[role])
        if named.side and role.startswith(SIDES[named.side > 0]):
            if facing <= 0:
                yield role, "named for the other side"
            elif part in ("hip", "shoulder"):
                yield role, "names overruled: the feet show that it is on this side"
        elif named.part and named.part not in _FITTING[part]:
            yield role, "named as another part"


def _low_head(survey: Survey, parts: BodyMap, skin: Skin | None) -> Iterator[tuple[str, str]]:
    """A small head on a large neck and a crest on a head look alike, so only a name can tell."""
    names, head = survey.skeleton.names, parts.head
    if not skin or head is None or parts.neck or label(names[head]).part:
        return
    above = [joint for joint in survey.bones_on(head) if names[joint] in skin.loads]
    if len(above) == 1 and skin.loads[names[above[0]]] > _LEAST_HEAD * skin.loads.get(names[head], 0):
        yield "head", f"may be the neck, and {names[above[0]]} the head"


def _misshapen(survey: Survey, parts: BodyMap) -> Iterator[tuple[str, str]]:
    legs = [(leg.hip, leg.knee, leg.ankle) for leg in parts.legs[:2]]
    arms = [(arm.shoulder, arm.elbow, arm.wrist) for arm in parts.arms if arm]
    for middle, limbs in (("knee", np.array(legs)), ("elbow", np.array(arms))):
        if len(limbs) < 2:
            continue
        lengths = survey.distance(limbs[:, :2], limbs[:, 1:])
        for side, own in zip(SIDES, lengths):
            if (lengths.max(0) > _MOST_UNLIKE * lengths.min(0)).any():
                yield f"{side}_{middle}", "left and right differ in length"
            elif own.max() > _MOST_UNEVEN * own.min():
                yield f"{side}_{middle}", "far from the middle of the limb"
    hip, knee, ankle = legs[0]
    leg = survey.distance(hip, knee) + survey.distance(knee, ankle)
    if survey.distance(parts.pelvis, hip) > _FARTHEST_PELVIS * leg:
        yield "pelvis", "far from the hips"
