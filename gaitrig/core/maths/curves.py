"""Curves in time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .rotations import Array


def hermite(share: Array, start: Array, start_slope: Array, end: Array, end_slope: Array) -> Array:
    rest = 1 - share
    return start + share**2 * (3 - 2 * share) * (end - start) + share * rest * (rest * start_slope - share * end_slope)


@dataclass(frozen=True, eq=False)
class Curve:
    """A smooth curve through keys. It never overshoots, so it is exactly level between equal keys and beyond all."""

    times_s: Array
    values: Array

    def __call__(self, times_s: Array) -> Array:
        spans = np.diff(self.times_s)
        grades = np.diff(self.values) / spans
        product = grades[:-1] * grades[1:]
        slopes = np.pad(2 * np.maximum(product, 0) / np.where(product > 0, grades[:-1] + grades[1:], 1), 1)
        key = np.clip(np.searchsorted(self.times_s, times_s) - 1, 0, len(spans) - 1)
        span = spans[key]
        share = np.clip((times_s - self.times_s[key]) / span, 0, 1)
        return hermite(share, self.values[key], slopes[key] * span, self.values[key + 1], slopes[key + 1] * span)


def wander(times_s: Array, period_s: float, seed: int, count: int = 3) -> Array:
    """(frames, count) of smooth noise within -1 and 1, alike at every frame rate."""
    # Unlike Generator's, RandomState's numbers are the same in every NumPy.
    rates, phases = np.random.RandomState(seed).uniform(size=(2, 3, count))
    turns = times_s[:, None, None] / period_s * (0.6 + rates) + phases
    return np.sin(2 * np.pi * turns).mean(1)
