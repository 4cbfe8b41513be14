"""Bridging the frames in which a tracker lost a point or a rotation."""

from __future__ import annotations

import numpy as np

from ..maths.rotations import IDENTITY, Array, continuous, unit
from ..maths.signals import hermite, interpolated, runs

_MOST_COASTED_FRAMES = 8  # in a longer gap, the speed at its edges says little of its middle


def is_known(values: Array) -> Array:
    return np.isfinite(values).all(-1)


def bridged(values: Array) -> Array:
    """`(frames, n)` with some known frames. A gap is entered and left at the speed beside it; the ends are held."""
    if (known := is_known(values)).all():
        return values
    whole = interpolated(np.arange(len(values)), np.flatnonzero(known), values[known])
    for start, stop in runs(~known):
        if start > 1 and stop < len(values) - 1:
            steps = stop - start + 1
            before, after = whole[start - 1], whole[stop]
            slopes = np.array([before - whole[start - 2], whole[stop + 1] - after])
            coasted = min(1.0, _MOST_COASTED_FRAMES / steps)
            leaving, arriving = coasted * steps * slopes + (1 - coasted) * (after - before)
            whole[start:stop] = hermite(np.arange(1, steps)[:, None] / steps, before, leaving, after, arriving)
    return whole


def bridged_rotations(rotations: Array) -> Array:
    if not (known := is_known(rotations)).any():
        return np.tile(IDENTITY, (len(rotations), 1))
    steady = np.array(rotations)
    steady[known] = continuous(rotations[known])
    return unit(bridged(steady))
