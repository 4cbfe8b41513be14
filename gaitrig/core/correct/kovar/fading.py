"""Blends and filters that see no further than their window, which is what lets the method run on line."""

from __future__ import annotations

import numpy as np

from ...maths.rotations import Array
from ...maths.signals import ease, running_max


def faded(values: Array, known: Array, window: int) -> Array:
    """`values` (frames, n) where `known`; elsewhere the nearest of those, dying away over `window` on a C1 curve."""
    at, last, span = np.arange(len(known)), len(known) - 1, max(window, 1)
    before = np.maximum.accumulate(np.where(known, at, -span))
    after = np.minimum.accumulate(np.where(known, at, last + span)[::-1])[::-1]
    a, b = (1 - ease(gap / span)[:, None] for gap in (at - before, after - at))
    # In a gap shorter than the window, each end's share still runs from all to nothing.
    between = a * (1 - b) * values[np.maximum(before, 0)] + b * (1 - a) * values[np.minimum(after, last)]
    return np.where(known[:, None], values, between / np.maximum(1 - a * b, 1e-12))


def filtered(values: Array, window: int) -> Array:
    """The mean of `values` (frames, n) within `window` of each frame, weighted by the same curve."""
    kernel = 1 - ease(np.abs(np.arange(-window, window + 1)) / (window + 1))
    padded = values[np.clip(np.arange(-window, len(values) + window), 0, len(values) - 1)]
    return np.stack([np.convolve(column, kernel / kernel.sum(), "valid") for column in padded.T], 1)


def enveloped(sizes: Array, window: int) -> Array:
    """(frames, 1): a smooth curve that is nowhere below `sizes` (frames,), and sees twice `window` ahead."""
    return filtered(running_max(sizes[:, None], window), window)
