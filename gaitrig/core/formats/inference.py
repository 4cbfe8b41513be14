"""What a file does not say: which way is up, how long its unit is, and its rate where the stated one cannot be."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np

from ..anim.kinematics import pose, world_positions_m
from ..anim.motion import Motion
from ..body.anatomy import find_anatomy
from ..body.parts import BodyMap
from ..body.rehanging import Rehanging
from ..errors import BodyError
from ..maths.rotations import GRAVITY_M_S2, UP, Array, cross, dot, norm, unit
from ..maths.signals import ease, runs
from .take import UP_AXES, from_z_up, to_z_up

UNITS_M = {"cm": 0.01, "m": 1.0, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
_UNIT_WORDS = {"cm": "centimetres", "m": "metres", "mm": "millimetres", "in": "inches", "ft": "feet"}
# Least, usual and greatest size. A leg runs from hip to ankle; the span is between the two farthest joints.
_LEG_M = (0.5, 0.85, 1.15)
_ANIMAL_LEG_M = (0.15, 0.6, 2.0)
_SPAN_M = (0.3, 1.7, 3.0)
# Nearly all files are Y-up or Z-up, so that another axis needs the posture and the floor to agree.
_PRIORS = {"Y": 0.15, "Z": 0.0, "X": -0.8, "-Y": -1.2, "-Z": -1.2, "-X": -1.2}
_CLEAR_LEAD = 0.5  # of the best axis's score over the next
_STANDS, _POINTED = 0.8, 0.55  # cosines
_TOUCHING = 0.05  # in spans: how far inside the flesh a joint may lie
_CHILD_LEG_M = (0.25, 0.5)
_TALL_LEG_M = 1.04
_TEMPO_SPREAD = 0.35  # of the logarithm of the leg's length that a take's tempo suggests
_SLOWEST_S = 0.2  # no motion is captured with its frames further apart
_USUAL_RATES_HZ = np.array([24, 25, 30, 50, 60, 90, 100, 120, 200, 240])
_LIKELY_RATES_HZ = np.array([30, 60, 120, 240])  # a tempo cannot tell nearer ones apart
# Lengths are in legs.
_CLEAR = 0.06  # of the floor, in flight
_LEAST_STEP = 0.2
_STRIDE = 2.65  # at a Froude number of 1
_MOST_UNEVEN = 0.25  # of a step's time; a dance has no cadence
_LEAST_FLIGHT_FRAMES, _LEAST_STEPS = 4, 2


@dataclass(frozen=True)
class Inferred:
    unit_m: float
    up: str
    frame_time_s: float
    notes: list[str]
    doubts: list[str]


def infer(sample: Motion, unit_m: float | None, up: str | None, run: Callable[[], Motion] | None = None) -> Inferred:
    """Fill in what is None, and say so. `sample` is some frames of the take in the file's own units and axes.

    `run` gives frames that follow each other, and is called only in doubt. Without it the file has no motion to go by.
    """
    notes: list[str] = []
    doubts: list[str] = []
    frame_time_s = sample.frame_time_s
    has_odd_rate = run is not None and sample.frames > 1 and frame_time_s > _SLOWEST_S
    if unit_m is not None and up is not None and not has_odd_rate:
        return Inferred(unit_m, up, frame_time_s, notes, doubts)
    body, rehanging = None, Rehanging.none(sample.skeleton)
    with suppress(BodyError):
        found = find_anatomy(sample)
        body, rehanging, sample = found.parts, found.rehanging, found.rehanging.applied(sample)
    positions = world_positions_m(sample)
    figure = positions[:, _figure_joints(sample, body)]
    span, leg = _span(figure), _leg_length(body, positions) if body else 0.0
    person = body if body and not body.is_animal else None
    if up is None:
        up = "Y"
        if span > 1e-9:
            scores = _up_scores(sample, body, positions, figure / span, span)
            best, second = np.argsort(-scores, kind="stable")[:2]
            if body and scores[best] - scores[second] < _CLEAR_LEAD:
                # A swimmer seems to stand along the way that it swims, but on no sole. The zero pose then knows better.
                swims = person and _points_both_feet(body, positions, UP_AXES[best])
                if swims and from_z_up(UP, UP_AXES[second]) @ _zero_upright(sample, body) > _STANDS:
                    best, second = second, best
                doubts.append(f"The up axis is in doubt: {UP_AXES[best]} is taken, but it may be {UP_AXES[second]}.")
            up = UP_AXES[best]
        notes.append(f"{up} is up.")

    @cache
    def pull() -> float | None:
        return gravity(_stood_up(rehanging.applied(run()), up), person) if run and person else None

    if unit_m is None and body and not person:
        unit_m, note = _unit(leg, _ANIMAL_LEG_M)
        notes.append(f"{note} An animal may be of any size, so give the unit if that is wrong.")
    elif unit_m is None:
        unit_m, note = unit_of_leg(leg) if leg > 1e-6 else _unit(span, _SPAN_M)
        if child := next((name for name in ("cm", "m", "mm") if _is_childs(leg * UNITS_M[name])), None):
            shown = None if has_odd_rate else pull()
            is_child, doubt_of_unit = _child_or_adult(
                leg, child, unit_m, shown and GRAVITY_M_S2 * frame_time_s**2 / shown
            )
            doubts += doubt_of_unit
            if is_child:
                unit_m, note = UNITS_M[child], f"The units are {_UNIT_WORDS[child]}."
            elif not (doubt_of_unit or shown):
                note += f" If this is a small child in {_UNIT_WORDS[child]}, give the unit."
        notes.append(note)
    if run and has_odd_rate:
        shown = pull()
        frame_time_s, doubt = _frame_time(run(), shown and float(np.sqrt(shown * leg * unit_m / GRAVITY_M_S2)))
        doubts.append(doubt)
    return Inferred(unit_m, up, frame_time_s, notes, doubts)


def _stood_up(motion: Motion, up: str) -> Motion:
    skeleton = replace(motion.skeleton, offsets_m=to_z_up(motion.skeleton.offsets_m, up))
    paths = {joint: to_z_up(path, up) for joint, path in motion.translations_m.items()}
    return Motion(skeleton, to_z_up(motion.rotations, up), paths, motion.frame_time_s)


def _is_childs(leg_m: float) -> bool:
    return _CHILD_LEG_M[0] <= leg_m < _CHILD_LEG_M[1]


def _child_or_adult(leg: float, child: str, adult_unit_m: float, shown_m: float | None) -> tuple[bool, list[str]]:
    """Whether it is a child in a metric unit, and the doubt. `shown_m` is the leg's length by the take's tempo."""
    child_m, adult_m = leg * UNITS_M[child], leg * adult_unit_m
    is_usual = adult_unit_m == UNITS_M["in"] and adult_m < _TALL_LEG_M
    misfits = np.log(np.array([child_m, adult_m]) / shown_m) ** 2 / (2 * _TEMPO_SPREAD**2) if shown_m else np.zeros(2)
    for_child = misfits[1] - misfits[0]
    if is_usual and for_child <= 0:
        return False, []
    is_child = bool(for_child > (2.0 if is_usual else -0.5))
    adult = "inches" if adult_unit_m == UNITS_M["in"] else f"units of {adult_unit_m:g} m"
    readings = [f"{child_m:.2f} m long in {_UNIT_WORDS[child]}", f"{adult_m:.2f} m long in {adult}"]
    taken, other = readings if is_child else readings[::-1]
    tempo = f" The take's tempo suggests about {shown_m:.1f} m." if shown_m else ""
    return is_child, [
        f"The unit is in doubt: the legs are taken to be {taken}, but may be {other}.{tempo} Give the unit to be sure."
    ]


def _frame_time(run: Motion, shown_s: float | None) -> tuple[float, str]:
    """In place of one that is too long, and the doubt. `shown_s` is the one by the take's tempo."""
    stated = run.frame_time_s
    meanings = {1 / stated: "as a rate", stated / 1000: "as milliseconds"} if stated > 1 else {}
    usual = [one for one in meanings if np.abs(_USUAL_RATES_HZ * one - 1).min() < 0.005]
    likely = usual or [one for one in meanings if 1 / 1000 <= one <= 1 / 10]
    if likely:
        found_s = min(likely, key=lambda one: abs(np.log(one / (shown_s or 1 / 40))))
        why = f"It is read {meanings[found_s]}"
    elif shown_s and shown_s < _SLOWEST_S / 2:
        found_s = 1 / _LIKELY_RATES_HZ[np.abs(np.log(_LIKELY_RATES_HZ * shown_s)).argmin()].item()
        why = "The take's tempo is used instead"
    elif stated >= 1 and _is_continuous(run):
        found_s, why = 1 / 30, "The commonest rate is used instead"
    else:
        found_s, why = stated, "It is kept"
    doubt = f"The frame time, {stated:g} s, is in doubt, since no motion is captured so slowly. {why}"
    return found_s, f"{doubt}: {1 / found_s:.4g} frames a second. To be sure, put the true seconds after 'Frame Time:'."


def _is_continuous(run: Motion) -> bool:
    """Unlike a row of separate poses, it differs more from the frame after next than from the next."""
    if run.frames < 3:
        return False
    positions = world_positions_m(run.take(slice(200)))
    near, far = (norm(positions[gap:] - positions[:-gap]).mean() for gap in (1, 2))
    return bool(far > 1.3 * near)


def _figure_joints(sample: Motion, body: BodyMap | None) -> list[int]:
    """All but the joints that stay behind at the origin while the figure travels."""
    skeleton = sample.skeleton
    top = body.pelvis if body else 0
    if body is None:
        chain = [0]
        while len(skeleton.children[chain[-1]]) == 1:
            chain += skeleton.children[chain[-1]]
        top = max((joint for joint in chain if joint in sample.translations_m), default=0)
    joints = [top]
    for joint in joints:
        joints += skeleton.children[joint]
    return joints


def _span(figure: Array) -> float:
    frames = np.arange(len(figure))
    farthest = figure[frames, norm(figure - figure.mean(1, keepdims=True)).argmax(1)]
    return float(np.median(norm(figure - farthest[:, None]).max(1)))


def _leg_length(body: BodyMap, positions: Array) -> float:
    lengths = [norm(np.diff(positions[:, leg.long_joints], axis=1)).sum(1) for leg in body.legs]
    return float(np.median(np.mean(lengths, 0)))


def unit_of_leg(leg: float) -> tuple[float, str]:
    """The unit in metres that gives a leg of this length life size, and a note."""
    return _unit(leg, _LEG_M)


def _unit(size: float, sizes_m: tuple[float, float, float]) -> tuple[float, str]:
    least_m, usual_m, greatest_m = sizes_m
    if size < 1e-6:
        return UNITS_M["cm"], "The skeleton has no size; the units are taken to be centimetres."
    for name, unit_m in UNITS_M.items():
        if least_m <= size * unit_m <= greatest_m:
            return unit_m, f"The units are {_UNIT_WORDS[name]}."
    unit_m = float(f"{usual_m / size:.3g}")
    return unit_m, f"The units are not standard; one is taken to be {unit_m:g} m, which gives life size."


def _up_scores(sample: Motion, body: BodyMap | None, positions: Array, figure: Array, span: float) -> Array:
    """The evidence for each axis. `figure` is in spans.

    Posture alone would stand a lying figure on end, and the floor alone fails where it is not at zero.
    """
    axes = np.array([from_z_up(UP, name) for name in UP_AXES])
    heights = figure @ axes.T
    lowest = heights.min(1)
    at_zero = np.exp(-((np.median(lowest, axis=0) / 0.1) ** 2))
    wander = np.subtract(*np.percentile(lowest, [90, 10], axis=0))
    scores = np.array([_PRIORS[name] for name in UP_AXES]) + at_zero - 0.7 * np.tanh(2 * wander)
    if body is None:
        return scores
    if body.is_animal:  # its zero pose seldom stands, and its trunk lies level
        return scores + 2.4 * axes @ _upright(body, positions)
    zero_pose = axes @ _zero_upright(sample, body)
    scores += 1.2 * axes @ _upright(body, positions) + 0.6 * zero_pose
    # A figure in a plank seems to stand if the origin is at its feet. One that stands by the origin can likewise seem
    # to lie, so what rests on the floor counts only where the zero pose agrees.
    joints = positions @ axes.T / span
    down = np.maximum(2 * _on_arms(body, joints), _lying(body, joints)) * ease(1 + lowest / _TOUCHING)
    scores += down.mean(0) * np.maximum(zero_pose, 0)
    return scores


def _on_arms(body: BodyMap, heights: Array) -> Array:
    """(frames, axes), 0 to 1: a hand rests at zero and props up its shoulder. `heights` are in spans."""
    props = [
        _resting(heights[:, arm.wrist]) * ease((heights[:, arm.shoulder] - heights[:, arm.wrist]) / _TOUCHING - 1)
        for arm in body.arms
        if arm
    ]
    return np.max(props, axis=0) if props else np.zeros_like(heights[:, 0])


def _lying(body: BodyMap, heights: Array) -> Array:
    """Likewise: the hips and the top of the trunk rest on zero, above it by the body's thickness.

    In a figure that stands at the origin, they lie about zero and not above it.
    """
    hips = heights[:, [leg.hip for leg in body.legs]].mean(1)
    ends = np.array([hips, heights[:, (body.pelvis, *body.spine, *body.neck)[-1]]])
    return (ease(ends / _TOUCHING) * _resting(ends / 2)).min(0)


def _resting(heights: Array) -> Array:
    return ease(2 - np.abs(heights) / _TOUCHING)


def _points_both_feet(body: BodyMap, positions: Array, up: str) -> bool:
    feet = [unit(positions[:, leg.ankle] - positions[:, leg.joints[-1]]) for leg in body.legs]
    return bool(np.median(np.min(feet @ from_z_up(UP, up), axis=0)) > _POINTED)


def _zero_upright(sample: Motion, body: BodyMap) -> Array:
    return _upright(body, world_positions_m(Motion.at_rest(sample.skeleton)))


def _upright(body: BodyMap, positions: Array) -> Array:
    """The mean direction from the ankles to the hips and from there to the top of the trunk."""
    ankles = positions[:, [leg.long_joints[-1] for leg in body.legs]].mean(1)
    hips = positions[:, [leg.hip for leg in body.legs]].mean(1)
    directions = [unit(hips - ankles)]
    if not body.is_animal and (trunk := body.spine + body.neck):
        directions.append(unit(positions[:, trunk[-1]] - hips))
    return np.mean(directions, axis=(0, 1))


def gravity(motion: Motion, body: BodyMap) -> float | None:
    """In legs a frame squared, from how it falls or else how it steps. None if it does neither. Z must be up."""
    feet = [joint for leg in body.legs for joint in leg.joints[2:]]
    places = pose(motion, [*feet, *body.spine]).positions_m
    hips, knees, ankles = (np.array([places[leg.joints[at]] for leg in body.legs]) for at in range(3))
    leg = float(np.median(norm(hips - knees) + norm(knees - ankles)))
    if leg < 1e-9:
        return None
    trunk = np.mean([*hips, *(places[joint] for joint in body.spine[-1:])], 0)
    lowest = np.min([places[joint][:, 2] for joint in feet], 0)
    return _of_falls(trunk[:, 2] / leg, lowest / leg) or _of_steps(hips / leg, ankles / leg)


def _of_falls(trunk: Array, lowest: Array) -> float | None:
    """From the arcs of the trunk's height while both feet are off the floor."""
    found = []
    for start, stop in runs(lowest > np.percentile(lowest, 10) + _CLEAR):
        heights = trunk[start:stop]
        if stop - start >= _LEAST_FLIGHT_FRAMES and 0 < heights.argmax() < len(heights) - 1:
            frames = np.arange(len(heights))
            arc = np.polyfit(frames, heights, 2)
            if arc[0] < 0 and np.std(np.polyval(arc, frames) - heights) < 0.1 * np.std(heights):
                found.append(-2 * arc[0])
    return float(np.median(found)) if found else None


def _of_steps(hips: Array, ankles: Array) -> float | None:
    """By Alexander's rule for all gaits: a stride grows with the Froude number to the power 0.3."""
    lead = dot(ankles[0] - ankles[1], unit(cross(hips[0] - hips[1], UP)))
    apart = np.flatnonzero(np.abs(lead) > _LEAST_STEP)
    passes = apart[1:][np.diff(np.sign(lead[apart])) != 0]
    if len(passes) <= _LEAST_STEPS:
        return None
    path = hips.mean(0)[:, :2]
    # On a treadmill, only the feet show a step's length.
    lengths = [max(norm(path[stop] - path[start]), np.abs(lead[start:stop]).max()) for start, stop in pairwise(passes)]
    stride, frames = 2 * np.median(lengths), 2 * np.median(np.diff(passes))
    if np.median(np.abs(2 * np.diff(passes) / frames - 1)) > _MOST_UNEVEN:
        return None
    return float((stride / frames) ** 2 / (stride / _STRIDE) ** (1 / 0.3))
