"""Chains that could be a leg or an arm, each with a cost: about 0 for a typical limb, less if its names agree.

Shape alone costs a few units at most, so fitting names prevail, but only among chains that have a limb's shape.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..maths.rotations import Array, cross, inverse, norm, rotate, unit
from .names import Label
from .survey import Survey

_MOST_TWIST_JOINTS = 4  # inside one segment
_MOST_LIMBS = 120  # that go on to be paired
_MOST_PAIRS = 200  # that go on to be tried in a body
SIZE_WEIGHT = 2.0  # what a chain gains by being e times as long as another

# How well a part's name fits a limb's top, middle and bottom joint.
_LEG_NAMES = ({"thigh": 2.0, "hip": 1.5, "leg": 1.5}, {"shin": 2.0, "leg": 1.5}, {"foot": 2.0})
_ARM_NAMES = ({"upperarm": 2.0, "arm": 1.8, "shoulder": 1.2}, {"forearm": 2.0, "arm": 0.5}, {"hand": 2.0})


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
    upper, lower, ratios = (values[(ratios > 0.42) & (ratios < 2.4)] for values in (upper, lower, ratios))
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
    # An ankle has to turn; and where the foot is missing, the shin's twist bone or a skirt must not stand in for it.
    as_leg[(survey.is_end | [label.part in ("shin", "other") for label in survey.labels])[bottom]] = np.inf
    return _best(joints, segments, as_leg), _best(joints, segments, as_arm + 0.3 * survey.is_end[bottom])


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
