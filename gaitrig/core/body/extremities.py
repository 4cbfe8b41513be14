"""The joints of a foot and of a hand."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..maths.rotations import angle_between, dot, norm, unit
from .parts import FINGERS, Arm, Leg
from .survey import Survey

# Shares of the leg's length.
APART = 0.02  # nearer than this, two joints are in one place
_LEAST_BALL = 0.085  # a joint nearer to the ankle may be a midfoot bone
_LONGEST_FOOT, _LONGEST_TOES = 0.4, 0.25  # a leaf bone that is longer has a tail that an importer made up
_MOST_TOE_BEND = np.radians(80)


def build_leg(survey: Survey, hip: int, knee: int, ankle: int) -> Leg:
    length = float(survey.distance(hip, knee) + survey.distance(knee, ankle))
    ball = _ball(survey, ankle, length)
    return Leg(hip, knee, ankle, ball, None if ball is None else _tip(survey, ankle, ball, length))


def build_arm(survey: Survey, chest: int, shoulder: int, elbow: int, wrist: int) -> Arm:
    apart = APART * survey.distance(shoulder, wrist)
    above = [
        joint
        for joint in survey.path(chest, shoulder)[:-1]
        if survey.labels[joint].kind != "helper" and survey.distance(joint, shoulder) > apart
    ]
    named = [joint for joint in above if survey.labels[joint].part in ("collar", "shoulder")]
    collar = named[0] if named else above[-1] if above else None
    return Arm(shoulder, elbow, wrist, collar, _fingers(survey, wrist))


def _own(survey: Survey, top: int) -> list[int]:
    """What hangs from a joint, less helpers, controls, heels, props and their ends."""
    labels = survey.labels

    def stray(joint: int) -> bool:
        return labels[joint].part in ("heel", "other") or labels[joint].kind not in ("", "tip", labels[top].kind)

    parents = survey.skeleton.parents
    return [
        joint
        for joint in survey.below(top)
        if not (stray(joint) or (survey.is_end[joint] and parents[joint] != top and stray(parents[joint])))
    ]


def _ball(survey: Survey, ankle: int, length: float) -> int | None:
    away = {joint: float(survey.distance(ankle, joint)) for joint in _own(survey, ankle)}
    away = {joint: far for joint, far in away.items() if far > APART * length}
    toes = [joint for joint in away if survey.labels[joint].part == "toe" and not survey.is_end[joint]]
    if toes:
        return min(toes, key=lambda joint: (survey.depths[joint], -survey.reaches[joint] - away[joint]))
    joints = [joint for joint in away if not survey.is_end[joint] or away[joint] < _LONGEST_FOOT * length]
    if not joints:
        return None
    # A toe joint goes before the foot's own end; a heel bone does not reach as far as either.
    # Of two in one place, the toe is the one that turns.
    turns = 1 - np.abs(dot(survey.rotations[joints], survey.rotations[ankle])).mean(1)
    reaches = np.array([away[joint] for joint in joints]) * np.where(survey.is_end[joints], 0.8, 1 + 0.01 * turns)
    last = joints[reaches.argmax()]
    least = min(_LEAST_BALL * length, 0.4 * away[last])
    return next(joint for joint in survey.path(ankle, last) if away.get(joint, 0) >= least)


def _tip(survey: Survey, ankle: int, ball: int, length: float) -> int | None:
    if survey.labels[ball].kind == "tip":
        return None
    foot = survey.span(ankle, ball)
    ahead = [
        joint
        for joint in _own(survey, ball)
        if APART * length < survey.distance(ball, joint) < _LONGEST_TOES * length
        and angle_between(foot, survey.span(ball, joint)).min() < _MOST_TOE_BEND
    ]
    bones = [joint for joint in ahead if not survey.is_end[joint]]
    marks = [joint for joint in bones if survey.labels[joint].kind == "tip"]
    if not marks and len(bones) == 1 and survey.labels[bones[0]].part != "toe":
        marks = bones  # a lone leaf bone marks the end; its own tail means nothing
    return max(marks or ahead, key=lambda joint: float(survey.distance(ankle, joint)), default=None)


def _fingers(survey: Survey, wrist: int) -> tuple[tuple[int, ...], ...]:
    labels, hand = survey.labels, survey.labels[wrist]
    bones = _own(survey, wrist)
    if hand.layer:  # Rigify hangs the ORG- fingers from the DEF- hand
        bones = [
            joint for joint, one in enumerate(labels) if one.part in FINGERS and replace(one, part=hand.part) == hand
        ]
    bones = [joint for joint in bones if not survey.is_end[joint] and labels[joint].kind != "tip"]
    chains = []
    for finger in FINGERS:
        named = [joint for joint in bones if labels[joint].part == finger]
        last = max(named, key=lambda joint: survey.depths[joint], default=wrist)
        chains.append([joint for joint in survey.path(wrist, last) if joint in named])
    if not any(chains):
        chains = _unnamed_fingers(survey, wrist, bones)
    return tuple(_phalanges(survey, wrist, chain, is_thumb=not at) for at, chain in enumerate(chains))


def _unnamed_fingers(survey: Survey, wrist: int, bones: list[int]) -> list[list[int]]:
    """The thumb is the finger that starts nearest the wrist and out of line; the rest follow it across the hand."""
    paths = [survey.path(wrist, joint) for joint in bones if not set(survey.bones_on(joint)) & set(bones)]
    shared = [joint for path in paths for joint in path]
    chains = [[joint for joint in path if shared.count(joint) == 1] for path in paths]
    chains = sorted((chain for chain in chains if len(chain) > 1), key=len, reverse=True)[: len(FINGERS)]
    if len(chains) < 3:
        return [[] for _ in FINGERS]
    starts = np.array([chain[0] for chain in chains])
    together = (survey.distance(starts[:, None], starts) < 1e-3 * survey.reaches[wrist]).sum(1) > 1
    chains = [chain[1:] if spacer and len(chain) > 3 else chain for chain, spacer in zip(chains, together)]
    # Knuckles keep their places however the fingers curl.
    knuckles = np.array([survey.span(wrist, _phalanges(survey, wrist, chain, False)[0]) for chain in chains])
    thumb = int(dot(knuckles, unit(knuckles.sum(0))).mean(1).argmin())
    others = [at for at in range(len(chains)) if at != thumb]
    aside = unit(knuckles[thumb]) - unit(knuckles[others].sum(0))
    others.sort(key=lambda at: -dot(unit(knuckles[at]), aside).mean())
    return [chains[at] for at in (thumb, *others)] + [[] for _ in FINGERS[len(chains) :]]


def _phalanges(survey: Survey, wrist: int, chain: list[int], is_thumb: bool) -> tuple[int, ...]:
    """Three joints at most: a longer chain starts with a metacarpal or ends with a leaf bone."""
    if len(chain) > 3 and not is_thumb:
        to_first, to_second = norm(survey.span(wrist, np.array(chain[:2]))).mean(1)
        if to_first < 0.45 * to_second or len(chain) > 4:
            chain = chain[1:]
    return tuple(chain[:3])
