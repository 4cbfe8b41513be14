"""Steps three and four: the root within the legs' reach, and each knee, damped near full extension."""

from __future__ import annotations

import numpy as np

from ...maths.rotations import Array, dot, norm, reject, unit
from ...maths.two_bone import Bend

_STRAIGHTENED_RAD = 0.1


def within_reach_m(centres_m: Array, radii_m: Array) -> Array:
    """(frames, 3): the point nearest the origin that lies in both balls, or between them if they do not meet.

    `centres_m` is (2, frames, 3) and `radii_m` (2, frames).
    """
    (a, b), (radius_a, radius_b) = centres_m, radii_m
    in_a, in_b = unit(centres_m) * np.maximum(norm(centres_m) - radii_m, 0)[..., None]
    gap, axis = np.maximum(norm(b - a), 1e-9), unit(b - a)
    along = np.where(gap < radius_a + radius_b, (radius_a**2 - radius_b**2) / gap, radius_a - radius_b) / 2 + gap / 2
    middle = a + axis * along[:, None]
    on_rim = middle - unit(reject(middle, axis)) * np.sqrt(np.maximum(radius_a**2 - along**2, 0))[:, None]
    a_will_do, b_will_do = (
        dot(miss, miss) <= (radius + 1e-9) ** 2 for miss, radius in ((in_a - b, radius_b), (in_b - a, radius_a))
    )
    return np.where(a_will_do[:, None], in_a, np.where(b_will_do[:, None], in_b, on_rim))


def damped_rad(bend: Bend, span_m: Array, damping_rad: float) -> Array:
    """The flexion for this span, with the share of each degree falling from all at `damping_rad` to none at 0."""
    now = bend.flexion_rad
    return now + _integral(bend.flexion_for(span_m), damping_rad) - _integral(np.abs(now), damping_rad)


def undamped_rad(bend: Bend, span_m: Array) -> Array:
    """The flexion that gives this span. An overstretched knee comes forward only if it has far to bend."""
    wanted, over = bend.flexion_for(span_m), np.maximum(-bend.flexion_rad, 0)
    return wanted - 2 * np.minimum(over, wanted) * np.exp(-((np.maximum(wanted - over, 0) / _STRAIGHTENED_RAD) ** 2))


def longest_m(bend: Bend, damping_rad: float) -> Array:
    """How far the damped knee lets the leg reach."""
    now = np.abs(bend.flexion_rad)
    return bend.span_m(now - _integral(now, damping_rad))


def _integral(flexion_rad: Array, damping_rad: float) -> Array:
    share = np.minimum(flexion_rad / max(damping_rad, 1e-12), 1)
    return damping_rad * share**3 * (1 - share / 2) + np.maximum(flexion_rad - damping_rad, 0)
