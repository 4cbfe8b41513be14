"""Finds the legs and arms of a skeleton, and the joints of their feet and hands.

Chains that could be a leg or an arm, each with a cost: about 0 for a typical limb, less if its names agree.

Shape alone costs a few units at most, so fitting names prevail, but only among chains that have a limb's shape.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..maths.rotations import Array, angle_between, cross, dot, inverse, norm, rotate, unit
from .names import Label
from .parts import FINGERS, Arm, Leg
from .survey import Survey

_MOST_TWIST_JOINTS = 4  # inside one segment
_MOST_LIMBS = 120  # that go on to be paired
_MOST_PAIRS = 200  # that go on to be tried in a body
SIZE_WEIGHT = 2.0  # what a chain gains by being e times as long as another
# How well a part's name fits a limb's top, middle and bottom joint.
_LEG_NAMES = ({"thigh": 2.0, "hip": 1.5, "leg": 1.5}, {"shin": 2.0, "leg": 1.5}, {"foot": 2.0})
_ARM_NAMES = ({"upperarm": 2.0, "arm": 1.8, "shoulder": 1.2}, {"forearm": 2.0, "arm": 0.5}, {"hand": 2.0})
# Shares of the leg's length.
APART = 0.02  # nearer than this, two joints are in one place
_LEAST_BALL = 0.085  # a joint nearer to the ankle may be a midfoot bone
_LONGEST_FOOT, _LONGEST_TOES = 0.4, 0.25  # a leaf bone that is longer has a tail that an importer made up
_LEAST_HOCK = 0.2  # above the foot
_FOLDED_RAD = np.radians(25)  # of a knee at rest, above a hock
_MOST_TOE_BEND = np.radians(80)


@dataclass(frozen=True, eq=False)
class Limbs:
    joints: Array  # (limbs, 3): top, middle, bottom
    segments: Array  # (limbs, 2): upper and lower length
    costs: Array


@dataclass(frozen=True, eq=False)
class Pairs:
    """Limbs that mirror each other, in no order of sides."""

    joints: Array  # (pairs, 2, 3)
    lengths: Array
    forks: Array  # the joint from which both hang
    widths: Array  # between the tops, as a share of the length
    costs: Array


def outside(ratios: Array, low: float, high: float) -> Array:
    """How far each ratio lies outside its usual range, as a logarithm."""
    ratios = np.maximum(ratios, 1e-6)
    return np.abs(np.log(ratios / np.clip(ratios, low, high)))


def find_limbs(survey: Survey) -> tuple[Limbs, Limbs]:
    """Possible legs and possible arms."""
    starts, ends, lengths, costs = _segments(survey)
    upper, lower = _joined(starts, ends)
    ratios = lengths[upper] / lengths[lower]
    most = 2.4 if survey.flesh is None else 3.3  # skin vouches for a limb of odd proportions
    upper, lower, ratios = (values[(ratios * most > 1) & (ratios < most)] for values in (upper, lower, ratios))
    joints = np.stack([starts[upper], ends[upper], ends[lower]], 1)
    top, middle, bottom = joints.T
    segments = np.stack([lengths[upper], lengths[lower]], 1)
    length = segments.sum(1)

    beyond = survey.reaches[bottom] / length
    shape = costs[upper] + costs[lower] + 2.5 * outside(ratios, 0.85, 1.3) + np.minimum(2 * outside(beyond, 0, 0.45), 2)
    branches = np.bincount(survey.parents + 1, minlength=len(survey.parents) + 1)[1:]
    # Of two joints of one chain in one place, the second is the twist joint.
    shape += 0.4 * (survey.lengths[top] < 0.005 * length) * (branches[survey.parents[top]] == 1)
    bend = norm(cross(unit(survey.span(middle, bottom)), unit(survey.span(bottom, survey.leaves[bottom])))).mean(-1)
    has_foot = np.clip(2.5 * bend - 1, 0, 1) * (beyond > 0.05)
    has_fingers = branches[bottom] >= 4

    as_leg = shape - has_foot + 0.5 * has_fingers + _name_costs(survey, joints, _LEG_NAMES)
    as_arm = shape - has_fingers + _name_costs(survey, joints, _ARM_NAMES)
    if survey.flesh is not None:
        bare = 4.0 * survey.is_bare[joints[:, :2]].sum(1)
        as_leg += bare + 3.0 * survey.is_bare[bottom]
        # A collar is shorter than the arm that it carries. A longer one is the upper arm, and the "forearm" a hand.
        above = survey.parents[top]
        is_long = (survey.lengths[top] > 0.9 * segments[:, 0]) & (branches[above] == 1) & survey.flesh[above]
        as_arm += bare + 2.0 * is_long * survey.is_end[bottom]
        # A limb does not start halfway along a straight run of flesh.
        onward = dot(unit(survey.span(above, top)), unit(survey.span(top, middle))).mean(-1)
        halfway = (survey.lengths[top] > 0.3 * segments[:, 0]) & (branches[above] == 1) & survey.flesh[above]
        as_leg += 2.0 * halfway * (onward > 0.97) + _height_costs(survey, joints)
    # An ankle has to turn; and where the foot is missing, the shin's twist bone or a skirt must not stand in for it.
    as_leg[(survey.is_end | [label.part in ("shin", "other") for label in survey.labels])[bottom]] = np.inf
    return _best(joints, segments, as_leg), _best(joints, segments, as_arm + 0.3 * survey.is_end[bottom])


def _height_costs(survey: Survey, legs: Array) -> Array:
    """A character that stands at rest has its ankles near the floor, and its knees about halfway to its hips."""
    at = survey.at_rest().positions[:, 0]
    body = at[survey.flesh]
    if np.ptp(body[:, 2]) < 0.4 * np.ptp(body, axis=0).max():
        return np.zeros(len(legs))
    hip, knee, ankle = (at[legs, 2] - body[:, 2].min()).T / np.ptp(body[:, 2])
    return 10 * np.maximum(ankle - 0.25, 0) + 4.0 * (knee < 0.33 * hip)


def pair_up(survey: Survey, limbs: Limbs) -> Pairs:
    one, other = np.triu_indices(len(limbs.costs), 1)
    sizes, tops = np.log(limbs.segments), limbs.joints[:, 0]
    unlike = np.abs(sizes[one] - sizes[other]).sum(1)
    keep = (unlike < 0.5) & ~survey.carries[tops[one], tops[other]] & ~survey.carries[tops[other], tops[one]]
    one, other, unlike = one[keep], other[keep], unlike[keep]
    a, b = tops[one], tops[other]
    lengths = (limbs.segments[one] + limbs.segments[other]).sum(1) / 2
    distinct, at = np.unique(tops, return_inverse=True)  # many limbs share a top
    forks = survey.fork(distinct[:, None], distinct)[at[one], at[other]]
    sides = np.array([label.side for label in survey.labels])
    carried = survey.carries.sum(0)

    costs = (limbs.costs[one] + limbs.costs[other]) / 2 + 3 * unlike
    costs += 4 * np.abs(survey.distance(forks, a) - survey.distance(forks, b)) / lengths
    costs += 0.5 * (survey.depths[a] != survey.depths[b]) + 0.2 * (carried[a] != carried[b])
    costs += 0.1 * np.minimum(survey.depths[a] + survey.depths[b] - 2 * survey.depths[forks] - 2, 10) / 2
    costs[(forks < 0) | (sides[a] * sides[b] > 0)] = np.inf
    keep = _cheapest(costs, lengths, _MOST_PAIRS)
    joints = np.stack([limbs.joints[one], limbs.joints[other]], 1)
    return Pairs(joints[keep], lengths[keep], forks[keep], (survey.distance(a, b) / lengths)[keep], costs[keep])


def _segments(survey: Survey) -> tuple[Array, Array, Array, Array]:
    """Start, end, length and cost of each run of bones that is straight and stiff enough to be one segment."""
    labels, parents = survey.labels, survey.skeleton.parents
    # A twist joint is named as one, or after the bone that it continues, as DEF-thigh.L.001 is.
    twists = np.array(
        [
            one.kind == "helper" or (one.part in ("thigh", "shin", "upperarm", "forearm") and one == labels[parent])
            for one, parent in zip(labels, parents)
        ]
    )
    least = 1e-6 * survey.lengths.max()
    chain = np.arange(len(parents))[:, None]  # from the end upwards
    found = []
    for _ in range(_MOST_TWIST_JOINTS + 1):
        chain = np.column_stack([chain, survey.parents[chain[:, -1]]])
        chain = chain[chain[:, -1] >= 0]
        length = survey.distance(chain[:, -1], chain[:, 0])
        steps = survey.lengths[chain[:, :-1]]
        straight = steps.sum(1) <= 1.08 * length + least
        chain, length, steps = chain[straight], length[straight], steps[straight]
        real = length > least
        runs, length, steps = chain[real], length[real], steps[real]
        start, end, cost = runs[:, -1], runs[:, 0], np.zeros(len(runs))
        if runs.shape[1] > 2:
            along = 1 - np.cumsum(steps, 1)[:, :-1] / steps.sum(1, keepdims=True)
            skip = np.select([along < 0.01, np.abs(along - 0.5) < 0.03, np.abs(along - 0.5) < 0.2], [0.15, 0.2, 0.5], 1)
            local = rotate(inverse(survey.rotations[start]), survey.span(start, end))
            flex = norm(local - local.mean(1, keepdims=True)).mean(1) / length
            kink = np.sqrt(np.maximum(steps.sum(1) / length - 1, 0))
            cost = np.where(twists[runs[:, 1:-1]], 0, skip).sum(1) + np.minimum(10 * flex, 2.5) + 6 * kink
        found.append((start, end, length, cost))
    starts, ends, lengths, costs = map(np.concatenate, zip(*found))
    return starts, ends, lengths, costs


def _joined(starts: Array, ends: Array) -> tuple[Array, Array]:
    """Indices of every two segments of which the second starts where the first ends."""
    order = np.argsort(starts, kind="stable")
    first = np.searchsorted(starts[order], ends)
    counts = np.searchsorted(starts[order], ends, "right") - first
    upper = np.repeat(np.arange(len(ends)), counts)
    return upper, order[np.arange(len(upper)) + (first - np.cumsum(counts) + counts)[upper]]


def _name_costs(survey: Survey, joints: Array, fits: tuple[dict[str, float], ...]) -> Array:
    def cost(label: Label, fit: dict[str, float]) -> float:
        if label.kind == "helper":
            return 1.0
        if label.part in fit:
            return -fit[label.part] * (0.5 if label.kind else 0.8 if label.layer == "DEF" else 1.0)  # DEF- copies ORG-
        return 1.5 if label.part else 0.0

    costs = np.array([[cost(label, fit) for label in survey.labels] for fit in fits]) * ~survey.is_end
    return costs[np.arange(3), joints].sum(1)


def _best(joints: Array, segments: Array, costs: Array) -> Limbs:
    keep = _cheapest(costs, segments.sum(1), _MOST_LIMBS)
    return Limbs(joints[keep], segments[keep], costs[keep])


def _cheapest(costs: Array, lengths: Array, count: int) -> Array:
    order = np.argsort(costs - SIZE_WEIGHT * np.log(lengths), kind="stable")[:count]
    return order[np.isfinite(costs[order])]


def whole_leg(survey: Survey, hip: int, knee: int, ankle: int) -> tuple[int, int, int]:
    """Hip, knee and ankle of a leg that may have three long bones, as a dog's has. Its hock then keeps its fold."""
    if survey.flesh is None:
        return hip, knee, ankle
    above, (thigh, shin) = int(survey.parents[hip]), survey.distance(np.array([hip, knee]), np.array([knee, ankle]))
    down = unit(survey.span(hip, ankle))
    is_own = above >= 0 and survey.flesh[above] and len(survey.bones_on(above)) == 1
    if is_own and dot(survey.span(above, hip), down).mean() > 0.4 * thigh and survey.labels[above].part != "pelvis":
        return above, hip, ankle
    rest = survey.at_rest()
    is_folded = angle_between(rest.span(hip, knee), rest.span(knee, ankle)).max() > _FOLDED_RAD
    for foot in survey.bones_on(ankle) if is_folded and survey.labels[ankle].part != "foot" else ():
        is_high = dot(rest.span(ankle, foot), unit(rest.span(hip, foot))).mean() > _LEAST_HOCK * (thigh + shin)
        if is_high and survey.flesh[foot] and survey.labels[foot].part in ("", "foot"):
            return hip, knee, foot
    return hip, knee, ankle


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
    if survey.flesh is not None and survey.flesh[list(away)].any():
        away = {joint: far for joint, far in away.items() if not survey.is_bare[joint]}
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
