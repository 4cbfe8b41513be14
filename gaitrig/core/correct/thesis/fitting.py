"""Corrections as straight lines between the feature points of each angle's own curve."""

from __future__ import annotations

import numpy as np

from ...maths.rotations import Array
from ...maths.signals import runs
from .leg import ANGLES, ANKLE, FOOT, HIP, KNEE, LegChain

# Where to look for each feature: 0 is a landing, 1 the lift-off and 2 the next landing. Then whether it is a
# peak (1) or a trough (-1); 0 takes the point that stands out most, for curves with no pattern common to all walks.
_FEATURES = {
    HIP: ((0.0, 0.3, -1), (0.7, 1.15, 1), (1.5, 1.9, -1)),
    KNEE: ((0.12, 0.45, 1), (0.5, 0.9, -1), (1.0, 1.6, 1), (1.75, 2.08, -1)),  # A, B, C and D of Figure 6.9
    ANKLE: ((0.03, 0.3, 1), (0.55, 0.9, -1), (0.95, 1.3, 1), (1.4, 1.95, -1)),
}
_UNPATTERNED = (0.0, 0.3, 0), (0.4, 0.7, 0), (0.8, 1.2, 0), (1.5, 1.95, 0)
_IN_TURN = (KNEE,), range(HIP, KNEE), range(ANKLE, ANGLES)
_DAMPING_M_RAD, _HELD_M_RAD = 0.05, 1e4


def cycle_phase(stance: Array) -> Array:
    """(frames,): even at each landing and odd at each lift-off. What the take's ends cut lasts as long as is usual."""
    spans = np.array(runs(stance), float) - [0, 0.5]
    stance_frames = np.diff(spans).max()
    swing_frames = np.median(spans[1:, 0] - spans[:-1, 1]) if len(spans) > 1 else stance_frames
    if stance[0]:
        spans[0, 0] = spans[0, 1] - stance_frames
    if stance[-1] and len(spans) > 1:
        spans[-1, 1] = spans[-1, 0] + stance_frames
    edges = np.concatenate([[spans[0, 0] - swing_frames], spans.ravel(), [spans[-1, 1] + swing_frames]])
    return np.interp(np.arange(len(stance)), edges, np.arange(len(edges)) - 1.0)


def feature_frames(curve: Array, phase: Array, angle: int) -> Array:
    """The frames of the curve's feature points, with its first and its last."""
    found = [0, len(curve) - 1]
    for cycle in range(-2, int(phase[-1]) + 1, 2):
        for first, last, sign in _FEATURES.get(angle, _UNPATTERNED):
            start, stop = np.searchsorted(phase, [cycle + first, cycle + last])
            if len(own := curve[start:stop]):
                height = sign * own if sign else np.abs(own - np.linspace(own[0], own[-1], len(own)))
                found.append(start + int(height.argmax()))
    return np.unique(found)


def fit_lines(values: Array, knots: Array) -> Array:
    """The value at each knot: the mean of the ends of the least-squares lines on either side of it."""
    at = np.concatenate([np.arange(knots[0], knots[-1]), knots[1:]])
    piece = np.concatenate([np.repeat(np.arange(len(knots) - 1), np.diff(knots)), np.arange(len(knots) - 1)])
    t, x = (at - knots[piece]) / np.diff(knots)[piece], values[at]
    terms = (1 - t) ** 2, (1 - t) * t, t**2, (1 - t) * x, t * x
    ss, st, tt, sx, tx = (np.bincount(piece, term) for term in terms)
    starts = (sx * tt - st * tx) / (ss * tt - st**2)
    ends = (tx - starts * st) / tt
    # By length, so that a line through a few frames does not pull a long one aside.
    return np.concatenate([starts[:1], (starts[1:] * ss[1:] + ends[:-1] * tt[:-1]) / (ss[1:] + tt[:-1]), ends[-1:]])


def fitted(corrections_rad: Array, curve_rad: Array, angle: int, stance: Array, bouts: Array) -> Array:
    """One angle's. Each bout of walking starts and ends with no correction, unless the take does there."""
    lines = np.zeros(len(bouts))
    for start, stop in runs(bouts):
        own = slice(max(start - 1, 0), min(stop + 1, len(bouts)))
        if own.stop - own.start > 1:
            knots = feature_frames(curve_rad[own], cycle_phase(stance[own]), angle)
            values = fit_lines(corrections_rad[own], knots)
            values[[0, -1]] *= bouts[own][[0, -1]]
            lines[own] = np.interp(np.arange(own.stop - own.start), knots, values)
    return lines


def as_lines(
    leg: LegChain,
    corrections_rad: Array,
    curves_rad: Array,
    pivot_m: Array,
    turn_m: Array,
    stance: Array,
    bouts: Array,
    size: float,
) -> Array:
    """Fit the knee, the hip and the ankle in turn, each after it has made up for what the fits before it missed."""
    target = leg.moved_m(pivot_m[:, None], corrections_rad)[:, 0]
    goals = leg.placed(pivot_m, target, leg.turns(corrections_rad)[FOOT], turn_m)
    angles, damping = corrections_rad.copy(), np.full(ANGLES, _DAMPING_M_RAD * size)
    for number, joint in enumerate(_IN_TURN):
        if number:
            angles = leg.solve(goals, angles, damping, bouts)
        for angle in joint:
            angles[:, angle] = fitted(angles[:, angle], curves_rad[:, angle], angle, stance, bouts)
            damping[angle] = _HELD_M_RAD * size
    return angles
