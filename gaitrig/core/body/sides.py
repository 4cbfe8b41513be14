"""Which limb is the left. Some rigs are named as they are seen from the front, so plain geometry wins over names.

A verdict is 1 if the first leg is the left, -1 if it is the right, and 0 if that is not plain.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..anim.motion import Motion, Skeleton
from ..maths.rotations import Array, cross, dot, unit
from .parts import BodyMap, Leg
from .rehanging import rest_positions_m
from .shoes import shoes_of
from .skin import Skin
from .survey import Survey

_PLAIN_KNEE, _PLAIN_TOES = np.sin(np.radians([4, 20]))
_PLAIN_SHOE = 2.0  # its reach from the ankle one way, against the other
_LEVEL_SHOE = 0.6  # and against its depth: the heel of a pointed foot sticks out further than its toes
_PLAIN_ARMS = np.cos(np.radians(60))  # between the lines of the shoulders and of the hips


def leftness(survey: Survey, one: Leg, other: Leg) -> float:
    """A guess, positive if the first leg is the left: feet point forwards and knees bend backwards."""
    leftward = np.add(*(2 * _knee(survey, leg) + _toes(survey, leg) for leg in (one, other)))
    return float(dot(leftward, survey.span(other.hip, one.hip)).mean())


def by_bones(survey: Survey, one: Leg, other: Leg, *, stands: bool) -> int:
    """Both knees and both feet must say so, since a bird's leg bends the other way. `stands` is of the zero pose."""
    legs = one, other
    # An end is an End Site in a capture, but in a rig it may be a tail that an importer made up.
    has_sites = survey.flesh is None and survey.positions.shape[1] > 1
    if any(leg.ball is None or (survey.is_end[leg.ball] and not has_sites) for leg in legs):
        return 0
    across = unit(survey.span(other.hip, one.hip))
    votes = [dot(_knee(survey, leg), across).mean() / _PLAIN_KNEE for leg in legs]
    # An inertial suit may turn the pelvis against the rest of the body, but not in the zero pose.
    for poses in (survey, survey.at_rest())[: 1 + stands]:
        across = unit(poses.span(other.hip, one.hip))
        votes += [dot(_toes(poses, leg), across).mean() / _PLAIN_TOES for leg in legs]
    return _agreed(votes)


def by_skin(skeleton: Skeleton, parts: BodyMap, skin: Skin | None) -> int:
    """A shoe reaches further ahead of its ankle than behind."""
    if not skin or not (shoes := shoes_of(skin, Motion.at_rest(skeleton), parts)):
        return 0
    at, (one, other) = rest_positions_m(skeleton), parts.legs[:2]
    up = unit(at[one.hip] + at[other.hip] - at[one.ankle] - at[other.ankle])
    ahead, votes = unit(cross(at[one.hip] - at[other.hip], up)), []
    for shoe in shoes:
        front, back, depth = ((shoe.points_m @ way).max() for way in (ahead, -ahead, -up))
        least = max(_PLAIN_SHOE * min(front, back), _LEVEL_SHOE * depth, 1e-12)
        votes.append(np.sign(front - back) * max(front, back) / least)
    return _agreed(votes)


def arms_by_legs(poses: Survey, legs: Sequence[Leg], shoulders: Sequence[int] | Array) -> float:
    """The cosine between the lines of the hips and of the shoulders: positive if the first of each share a side."""
    return float(dot(unit(poses.span(legs[1].hip, legs[0].hip)), unit(poses.span(shoulders[1], shoulders[0]))).mean())


def is_plain(cosine: float) -> bool:
    return bool(abs(cosine) > _PLAIN_ARMS)


def as_the_skin_faces(skeleton: Skeleton, parts: BodyMap, skin: Skin | None) -> BodyMap:
    if not (verdict := by_skin(skeleton, parts, skin)):
        return parts
    legs, (left, right) = parts.legs[::verdict], parts.arms
    swaps = verdict < 0
    if left and right:
        cosine = arms_by_legs(Survey(Motion.at_rest(skeleton)), legs, (left.shoulder, right.shoulder))
        swaps = cosine < 0 if is_plain(cosine) else swaps
    return replace(parts, legs=legs, arms=(right, left) if swaps else (left, right))


def _knee(survey: Survey, leg: Leg) -> Array:
    """For each pose, the axis of the bend. It points to the left."""
    return cross(unit(survey.span(leg.hip, leg.knee)), unit(survey.span(leg.knee, leg.ankle)))


def _toes(survey: Survey, leg: Leg) -> Array:
    """For each pose, the axis of the bend at the ankle. It points to the left."""
    ball = leg.ankle if leg.ball is None else leg.ball
    return cross(unit(survey.span(leg.ankle, ball)), unit(survey.span(leg.knee, leg.ankle)))


def _agreed(votes: Iterable[float]) -> int:
    """A vote is plain from 1 up, or from -1 down."""
    signs = {int(np.sign(vote)) * (abs(vote) >= 1) for vote in votes}
    return int(signs.pop()) if len(signs) == 1 else 0
