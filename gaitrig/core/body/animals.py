"""Finds an animal's legs, spine, neck and tail. Legs are limbs that mirror each other and whose ends rest lowest.

Units, the up axis and the species do not matter. Names count only as further evidence. Lengths are in any unit.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ..anim.motion import Skeleton
from ..maths.rotations import Array, cross, dot, norm, unit
from .names import sideless
from .parts import BodyMap, Leg, foot_names
from .rehanging import rest_positions_m
from .survey import Survey

_AXES = np.vstack([np.eye(3), -np.eye(3)])
_LIKELIHOODS = (
    0.8,
    1.0,
    1.0,
    0.6,
    0.6,
    0.6,
    0.75,
    0.75,
)  # nearly all files have Y or Z up; the last are the limbs' own
_SHORTEST_LIMB = 0.09  # of the longest way through the skeleton
_MOST_UNLIKE = 0.3  # between the logarithms of two limbs' lengths
_PARALLEL = np.cos(np.radians(35))  # of the lines from right to left limbs
_NEAR_HIPS = 0.8, 0.15, 0.05  # weights of a limb's first joints
_LOW_PERCENT, _RESTS_PERCENT = 40, 25
# Shares of a limb's length.
_APART = 0.02
_ON_FLOOR = 0.25  # a leg may end at the wrist
_LEAST_DROP = 0.08  # from its highest joint to its tip
_TOE_RISE = 0.035  # a bone that falls less, after one that lies about level too, is a toe
_LEAF_RISE = 0.07, 0.15  # likewise above the end of a chain: on bare bones, and where skin shows the paw
_LONGEST_COLLAR, _LONGEST_PAW = 0.2, 0.25
_SHORTEST_LEG = 0.45  # of the longest
_STEEP, _MADE_UP = 0.45, 1.8  # a last bone counts if it falls at this sine, and is not so many times the one before
_UNSTEADY = 1.5  # nor may its end keep its height so much worse than its start does
_TAIL = re.compile("tail|abdomen|尻尾", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Stance:
    """The limbs that an animal stands on, if `up` is up."""

    up: Array
    pairs: list[tuple[list[int], list[int]]]  # each from hip to tip; the first of every pair is on the same side
    score: float
    others: Sequence[tuple[list[int], list[int]]] = ()  # the pairs that are no legs
    at_rest: bool = False  # it is the zero pose that shows this


def limb_pairs(survey: Survey) -> list[tuple[list[int], list[int]]]:
    """Branches that mirror each other, each as its longest chain."""
    reaches, leaves = _reaches(survey)
    whole = np.where(survey.parents < 0, 0, reaches + survey.lengths)
    forks = [[one for one in own if whole[one] > 0 and not survey.is_bare[one]] for own in survey.skeleton.children]
    across = max((sum(sorted(whole[own])[-2:]) for own in forks if len(own) > 1), default=0.0)
    found = []
    for own in forks:
        long = [one for one in own if reaches[one] > _SHORTEST_LIMB * across]
        chains = [[top, *survey.path(top, leaves[top])] for top in long if survey.labels[top].part != "other"]
        found += [
            (cost, one, other)
            for one, other in combinations([chain for chain in chains if len(chain) > 2], 2)
            if (cost := _unlikeness(survey, one, other)) < 1
        ]
    if not found:
        return []
    # True pairs agree on the way across the body, and on its middle. Below the hips, a stride skews both.
    tops = survey.positions[np.array([[chain[:3] for chain in pair] for _, *pair in found])]
    sizes = reaches[[one[0] for _, one, _ in found]]
    is_apart = norm(tops[:, 0, 0] - tops[:, 1, 0]).mean(1) > 2 * _APART * sizes
    ends = np.einsum("aj,asjpi->aspi", np.where(is_apart[:, None], _NEAR_HIPS, 1 / 3), tops)
    lines, middles = ends[:, 0] - ends[:, 1], ends.mean(1)
    ways = unit(lines)
    cosines = np.einsum("api,bpi->ab", ways, ways) / ways.shape[1]
    offsets = np.abs(np.einsum("api,abpi->ab", ways, middles[None] - middles[:, None])) / ways.shape[1]
    agree = (np.abs(cosines) > _PARALLEL) & (offsets < 0.5 * norm(lines).mean(1) + 0.25 * sizes)
    costs = np.array([cost for cost, *_ in found]) + 3 * (1 - np.abs(cosines)) + offsets / sizes
    choices = [_matched(survey, [one[1:] for one in found], own) for own in np.where(agree, costs, np.inf)]
    best = int(np.argmax([sizes[own] @ (2 - costs[at, own]) for at, own in enumerate(choices)]))
    pairs = [(found[at][1:], cosines[best, at] > 0) for at in choices[best]]
    return [(one, other) if agrees else (other, one) for (one, other), agrees in pairs]


def _reaches(survey: Survey) -> tuple[Array, Array]:
    """As the survey's, but of flesh alone."""
    if survey.flesh is None:
        return survey.reaches, survey.leaves
    reaches, leaves = np.zeros(len(survey.parents)), np.arange(len(survey.parents))
    for joint, parent in reversed(list(enumerate(survey.skeleton.parents))):
        counts = parent >= 0 and not survey.is_bare[parent if survey.is_end[joint] else joint]
        if counts and reaches[joint] + survey.lengths[joint] > reaches[parent]:
            reaches[parent], leaves[parent] = reaches[joint] + survey.lengths[joint], leaves[joint]
    return reaches, leaves


def _unlikeness(survey: Survey, one: list[int], other: list[int]) -> float:
    """From about 0 for twins. At 1 they are no pair."""
    names, sides = survey.skeleton.names, survey.labels[one[0]].side * survey.labels[other[0]].side
    if sides > 0 or abs(len(one) - len(other)) > 1:
        return np.inf
    count = min(len(one), len(other))
    a, b = (survey.lengths[chain[:count]] for chain in (one, other))
    if norm(survey.positions[one[:3]] - survey.positions[other[:3]]).mean() < _APART * a.sum():
        return np.inf  # two layers of one limb
    cost = np.abs(a - b).sum() / max(a.sum(), b.sum()) / _MOST_UNLIKE + 0.4 * (len(one) != len(other))
    return float(cost - 0.3 * (sides < 0) * (1 + (sideless(names[one[0]]) == sideless(names[other[0]]))))


def _matched(survey: Survey, pairs: Sequence[Sequence[list[int]]], costs: Array) -> list[int]:
    """The cheapest pairs that share no limb, less those that hang from another, as toes do."""
    chosen: list[int] = []
    tops: set[int] = set()
    for at in np.argsort(costs, kind="stable")[: np.isfinite(costs).sum()].tolist():
        if not tops & (own := {chain[0] for chain in pairs[at]}):
            chosen.append(at)
            tops |= own
    return [at for at in chosen if survey.carries[pairs[at][0][0], list(tops)].sum() == 1]


def find_stance(survey: Survey, pairs: Sequence[tuple[list[int], list[int]]]) -> Stance | None:
    """As the motion shows it, or else the zero pose. A skinned character is modelled standing, whatever it plays."""
    best = []
    for poses in (survey.at_rest(), survey):
        own = unit(np.sum([poses.span(chain[-1], chain[0]) for pair in pairs for chain in pair], (0, 1)))
        ups = (*_AXES, own, *_slope(poses, pairs, own))
        tried = (_stance(poses, pairs, up, likelihood) for up, likelihood in zip(ups, _LIKELIHOODS))
        first = max(tried, key=lambda one: one.score)
        again = [_stance(poses, pairs, up, _LIKELIHOODS[-1]) for up in _slope(poses, first.pairs, own)]
        best.append(max([first, *again], key=lambda one: one.score))
    rest, moving = best
    at_rest = rest.score * (0.8 if survey.flesh is None else 1.5) > moving.score
    stance = rest if at_rest else moving
    hips = [pair[0][0] for pair in stance.pairs]
    others = [pair for pair in pairs if not survey.carries[hips][:, [pair[0][0], pair[1][0]]].any()]
    return replace(stance, others=others, at_rest=at_rest) if hips else None


def _slope(survey: Survey, pairs: Sequence[tuple[list[int], list[int]]], about: Array) -> list[Array]:
    """The normal of the plane in which the long limbs end, if there are four or more."""
    lengths = np.array([survey.lengths[one[1:]].sum() for one, _ in pairs])
    tips = [
        chain[-1] for pair, own in zip(pairs, lengths) if own > _SHORTEST_LEG * lengths.max(initial=0) for chain in pair
    ]
    if len(tips) < 4:
        return []
    spread = (survey.positions[tips] - survey.positions[tips].mean(0)).reshape(-1, 3)
    normal = np.linalg.eigh(spread.T @ spread)[1][:, 0]
    return [normal * np.copysign(1, normal @ about)]


def _stance(survey: Survey, pairs: Sequence[tuple[list[int], list[int]]], up: Array, likelihood: float) -> Stance:
    heights = survey.positions @ up
    limbs = [_legs(survey, heights, pair) for pair in pairs]
    if not (limbs := [pair for pair in limbs if len(pair[0]) > 2]):
        return Stance(up, [], 0.0)
    lengths = np.array([survey.lengths[pair[0][1:]].sum() for pair in limbs])
    tips = heights[[[chain[-1] for chain in pair] for pair in limbs]]
    drops = np.array([np.mean([heights[own].max(0) - heights[own[-1]] for own in pair]) for pair in limbs])
    above = np.percentile(tips - tips.min((0, 1)), _RESTS_PERCENT, axis=2).mean(1)
    rests = (above < _ON_FLOOR * np.minimum(lengths, 1.5 * drops.max())) & (drops > _LEAST_DROP * lengths)
    rests &= lengths > _SHORTEST_LEG * lengths[rests].max(initial=0)
    # Left and right lie level, and the floor is under the whole body and not just under these limbs.
    sideways = np.mean([unit(survey.span(one[0], other[0])) @ up for one, other in limbs])
    trunk = heights[survey.parents[[pair[0][0] for pair in limbs]]] - tips.min((0, 1))
    is_over = np.median(trunk, axis=1).min() > 0
    score = likelihood * is_over * (1 - abs(sideways)) * np.sqrt(drops * lengths)[rests].sum()
    return Stance(up, [pair for pair, own in zip(limbs, rests) if own and score], float(score))


def _legs(survey: Survey, heights: Array, pair: tuple[list[int], list[int]]) -> tuple[list[int], list[int]]:
    """Two limbs as legs: without their collars, and without what lies along the floor or has been made up."""
    whole = survey.lengths[pair[0][1:]].sum()
    count = min(map(len, pair))
    chains = np.array([chain[:count] for chain in pair])
    lengths = survey.lengths[chains].mean(0)
    kept = np.append(lengths[1:] > _APART * whole, True)  # of two in one place, the second
    kept &= [survey.labels[joint].kind != "helper" or at == 0 for at, joint in enumerate(chains[0])]
    kept[-1] = True
    is_leaf = survey.is_end[chains[0]] | (survey.reaches[chains[0]] < _APART * whole)
    if lengths[-1] <= _APART * whole:  # an end that is nowhere marks nothing
        kept[-2:] = True, False
    chains, is_leaf = chains[:, kept], is_leaf[kept]
    lengths = survey.distance(chains[:, :-1], chains[:, 1:]).mean(0)
    own = heights[chains].swapaxes(0, 1).reshape(chains.shape[1], -1)
    low = own[-3:-1].sum(0)
    falls = -np.median(np.diff(own, axis=0)[:, low <= np.percentile(low, _LOW_PERCENT)], axis=1)
    stop, spreads = len(own), np.ptp(np.percentile(own, (3, _LOW_PERCENT), axis=1), axis=0)
    while stop > 1:
        fall, length = falls[stop - 2], lengths[stop - 2]
        is_made_up = stop > 3 and length > _MADE_UP * lengths[stop - 3] and survey.flesh is None
        is_made_up |= spreads[stop - 1] > _UNSTEADY * spreads[stop - 2] + _APART * whole / 2
        least = max(_STEEP * length, _LEAF_RISE[survey.flesh is not None] * whole)
        is_toe = fall < _TOE_RISE * whole and (stop < 4 or fall < 0 or falls[stop - 3] < _STEEP * lengths[stop - 3])
        if (fall > least and not is_made_up) if is_leaf[stop - 1] else not is_toe:
            break
        stop -= 1
    start = 0
    while stop - start > 3 and _is_collar(survey, chains[0, start:], lengths[start : stop - 1], falls[start:]):
        start += 1
    return chains[0, start:stop].tolist(), chains[1, start:stop].tolist()


def _is_collar(survey: Survey, joints: Array, lengths: Array, falls: Array) -> bool:
    """Short and level, above a bone that goes down. A sprawling leg has none."""
    own, below = (survey.labels[joint].part for joint in joints[:2])
    is_named = own == "collar" or (own == "shoulder" and below in ("arm", "upperarm"))
    is_short = lengths[0] < _LONGEST_COLLAR * lengths.sum() and falls[0] < 0.7 * lengths[0]
    return bool((is_short or is_named) and falls[1] > _STEEP * lengths[1])


def leg_of(skeleton: Skeleton, chain: Sequence[int], like: Sequence[int]) -> Leg:
    """Its last bone is the paw, unless that is long and its tip can rotate. Its twin, `like`, decides for both."""
    lengths = norm(np.diff(rest_positions_m(skeleton)[list(like if len(like) == len(chain) else chain)], axis=0))
    is_point = len(chain) == 3 or (not skeleton.is_end[chain[-1]] and lengths[-1] > _LONGEST_PAW * lengths.sum())
    ankle = len(chain) - (1 if is_point else 2)
    knee = 1 + int(np.abs(np.cumsum(lengths[: ankle - 1]) - lengths[:ankle].sum() / 2).argmin())
    return Leg(chain[0], chain[knee], chain[ankle], None if is_point else chain[-1], chain=tuple(chain))


def map_animal(survey: Survey, stance: Stance) -> BodyMap:
    poses, pairs = survey.at_rest() if stance.at_rest else survey, list(stance.pairs)
    hips = [chain[0] for pair in pairs for chain in pair]
    pelvis = int(np.flatnonzero(survey.carries[hips].all(0))[-1])
    parent = survey.skeleton.parents[pelvis]
    if parent >= 0 and survey.lengths[pelvis] < survey.reaches[hips[0]] / 4:
        has_tail = any(survey.bones_on(one) for one in survey.bones_on(parent) if one != pelvis)
        if (has_tail and survey.parents[parent] >= 0) or survey.labels[parent].part == "pelvis" != survey.labels[
            pelvis
        ].part:
            pelvis = parent  # 3ds Max hangs the thighs from the first spine bone
    across = unit(np.sum([poses.positions[one[:2]] - poses.positions[other[:2]] for one, other in pairs], (0, 1)))
    ahead, places = unit(cross(across, stance.up)), poses.positions - poses.positions[hips].mean(0)
    along, aside = dot(places, ahead).mean(1), np.abs(dot(places, across)).mean(1)
    limbs = [chain[0] for pair in (*pairs, *stance.others) for chain in pair]
    free = survey.carries[:, pelvis] & ~survey.carries[:, limbs].any(1) & ~survey.is_end & ~survey.is_bare
    free &= np.array([not label.side and label.kind not in ("tip", "control") for label in survey.labels])
    columns = [_column(survey, pelvis, free, sign * along - 2 * aside) for sign in (1, -1)]
    if _forwardness(poses, stance, pelvis, columns, ahead) < 0:
        along, columns, pairs = -along, columns[::-1], [(other, one) for one, other in pairs]
    pairs.sort(key=lambda pair: -along[[*pair[0][:2], *pair[1][:2]]].sum())
    legs = tuple(leg_of(survey.skeleton, chain, pair[0]) for pair in pairs for chain in pair)
    return _with_columns(survey, BodyMap(pelvis, legs, feet=foot_names(len(legs))), *columns)


def _column(survey: Survey, pelvis: int, free: Array, far: Array) -> list[int]:
    """The chain of `free` joints that goes furthest one way from the pelvis, to its end."""
    far = np.maximum(far, np.where(survey.is_end[survey.leaves], far[survey.leaves], -np.inf) - survey.reaches / 2)
    column = survey.path(pelvis, int(np.where(free, far, -np.inf).argmax())) if free.any() else []
    while column and (more := [one for one in survey.skeleton.children[column[-1]] if free[one]]):
        column.append(max(more, key=lambda one: survey.reaches[one] + survey.lengths[one]))
    return column


def _forwardness(survey: Survey, stance: Stance, pelvis: int, columns: list[list[int]], ahead: Array) -> float:
    """Positive if the first of each pair is the left one, and the first column leads to the head."""
    names, labels, chains = survey.skeleton.names, survey.labels, [chain for pair in stance.pairs for chain in pair]
    length, at = survey.lengths[chains[0][1:]].sum(), survey.positions
    centre = at[[chain[0] for chain in chains]].mean(0)

    def headness(column: list[int]) -> float:
        own = [joint for joint in column if not all(joint in one for one in columns)]
        named = any(labels[one].part in ("head", "neck") for one in own) - any(_TAIL.search(names[one]) for one in own)
        beyond = [one for one in own if not survey.carries[[chain[0] for chain in chains], one].any()]
        rise = ((at[own[-1]] - centre) @ stance.up).mean() / length if own else -1.0
        return 3 * named + 0.7 * any(len(survey.bones_on(one)) > 1 for one in beyond) + np.clip(rise, -0.5, 0.5)

    sides = np.sign(sum(labels[one[0]].side - labels[other[0]].side for one, other in stance.pairs))
    toes = np.mean([dot(unit(survey.span(*chain[-2:])), ahead) for chain in chains])
    travel = dot(np.diff(centre, axis=0), ahead[1:]).sum() / length
    rooted = dot(centre - at[pelvis], ahead).mean() / length  # skeletons grow from the hind end
    slight = np.clip([travel, 3 * toes, 4 * rooted], -1, 1).sum()
    return float(headness(columns[0]) - headness(columns[1]) + 2 * sides + slight)


def _with_columns(survey: Survey, parts: BodyMap, forward: list[int], backward: list[int]) -> BodyMap:
    labels, bears = survey.labels, survey.carries[[leg.hip for leg in parts.legs]].any(0)
    tail = tuple(joint for joint in backward if joint not in forward and not bears[joint])
    beyond = [joint for joint in forward if not bears[joint]]
    heads = [joint for joint in beyond if labels[joint].part == "head"]
    heads += [
        joint for joint in beyond[len(beyond) // 3 * (len(parts.legs) == 2) :][::-1] if len(survey.bones_on(joint)) > 1
    ]
    heads += beyond[-1:]
    if not heads:
        return replace(parts, spine=tuple(forward), tail=tail)
    column = forward[: forward.index(heads[0])]
    necks = [at for at, joint in enumerate(column) if labels[joint].part == "neck"]
    chests = [at + 1 for at, joint in enumerate(column) if bears[joint] or len(survey.bones_on(joint)) > 1]
    split = necks[0] if necks else max(chests, default=len(column) // 2)
    return replace(parts, spine=tuple(column[:split]), neck=tuple(column[split:]), head=heads[0], tail=tail)
