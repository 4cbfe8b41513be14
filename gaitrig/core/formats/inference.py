"""What a file does not say: which way is up and how long its unit is."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from ..body.mapping import map_body
from ..body.parts import BodyMap
from ..errors import BodyError
from ..kinematics import world_positions_m
from ..motion import Motion
from ..rotations import UP, Array, norm, unit
from ..signals import ease
from .axes import UP_AXES, from_z_up

UNITS_M = {"cm": 0.01, "m": 1.0, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
_UNIT_WORDS = {"cm": "centimetres", "m": "metres", "mm": "millimetres", "in": "inches", "ft": "feet"}

# Least, usual and greatest size. A leg runs from hip to ankle; the span is between the two farthest joints.
_LEG_M = (0.5, 0.85, 1.15)
_SPAN_M = (0.3, 1.7, 3.0)
# Nearly all files are Y-up or Z-up, so that another axis needs the posture and the floor to agree.
_PRIORS = {"Y": 0.15, "Z": 0.0, "X": -0.8, "-Y": -1.2, "-Z": -1.2, "-X": -1.2}
_TOUCHING = 0.05  # in spans: how far inside the flesh a joint may lie


def infer_unit_and_up(sample: Motion, unit_m: float | None, up: str | None) -> tuple[float, str, list[str]]:
    """Fill in what is None, and say so. `sample` is some frames of the take in the file's own units and axes."""
    notes: list[str] = []
    if unit_m is not None and up is not None:
        return unit_m, up, notes
    body = None
    with suppress(BodyError):
        body = map_body(sample)
    positions = world_positions_m(sample)
    figure = positions[:, _figure_joints(sample, body)]
    span = _span(figure)
    if up is None:
        up = _up(sample, body, positions, figure / span, span) if span > 1e-9 else "Y"
        notes.append(f"{up} is up.")
    if unit_m is None:
        leg = _leg_length(body, positions) if body else 0.0
        unit_m, note = _unit(leg, _LEG_M) if leg > 1e-6 else _unit(span, _SPAN_M)
        notes.append(note)
    return unit_m, up, notes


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
    chains = positions[:, [[leg.hip, leg.knee, leg.ankle] for leg in body.legs]]
    return float(np.median(norm(np.diff(chains, axis=2)).sum(2).mean(1)))


def _unit(size: float, sizes_m: tuple[float, float, float]) -> tuple[float, str]:
    least_m, usual_m, greatest_m = sizes_m
    if size < 1e-6:
        return UNITS_M["cm"], "The skeleton has no size; the units are taken to be centimetres."
    for name, unit_m in UNITS_M.items():
        if least_m <= size * unit_m <= greatest_m:
            return unit_m, f"The units are {_UNIT_WORDS[name]}."
    unit_m = float(f"{usual_m / size:.3g}")
    return unit_m, f"The units are not standard; one is taken to be {unit_m:g} m, which gives life size."


def _up(sample: Motion, body: BodyMap | None, positions: Array, figure: Array, span: float) -> str:
    """The axis with the most evidence. `figure` is in spans.

    Posture alone would stand a lying figure on end, and the floor alone fails where it is not at zero.
    """
    axes = np.array([from_z_up(UP, name) for name in UP_AXES])
    heights = figure @ axes.T
    lowest = heights.min(1)
    at_zero = np.exp(-((np.median(lowest, axis=0) / 0.1) ** 2))
    wander = np.subtract(*np.percentile(lowest, [90, 10], axis=0))
    scores = np.array([_PRIORS[name] for name in UP_AXES]) + at_zero - 0.7 * np.tanh(2 * wander)
    if body is None:
        return UP_AXES[scores.argmax()]
    zero_pose = axes @ _upright(body, world_positions_m(Motion.at_rest(sample.skeleton)))
    scores += 1.2 * axes @ _upright(body, positions) + 0.6 * zero_pose
    # A figure in a plank seems to stand if the origin is at its feet. One that stands by the origin can likewise seem
    # to lie, so what rests on the floor counts only where the zero pose agrees.
    joints = positions @ axes.T / span
    down = np.maximum(2 * _on_arms(body, joints), _lying(body, joints)) * ease(1 + lowest / _TOUCHING)
    scores += down.mean(0) * np.maximum(zero_pose, 0)
    return UP_AXES[scores.argmax()]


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


def _upright(body: BodyMap, positions: Array) -> Array:
    """The mean direction from the ankles to the hips and from there to the top of the trunk."""
    ankles = positions[:, [leg.ankle for leg in body.legs]].mean(1)
    hips = positions[:, [leg.hip for leg in body.legs]].mean(1)
    directions = [unit(hips - ankles)]
    if trunk := body.spine + body.neck:
        directions.append(unit(positions[:, trunk[-1]] - hips))
    return np.mean(directions, axis=(0, 1))
