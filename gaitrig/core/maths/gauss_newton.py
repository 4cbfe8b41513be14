"""Damped Gauss-Newton iteration, for a small problem on every frame at once."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .rotations import Array

# (values, their frames, the step's number) -> the damped normal matrices (frames, n, n), and minus the gradient.
NormalEquations = Callable[[Array, Array, int], tuple[Array, Array]]

_STIFF = 1e6  # holds a value that presses against its bound


def solve_frames(
    equations: NormalEquations,
    start: Array,
    most_steps: int,
    longest_step: float,
    settled: float = 0.0,
    bounds: Array | None = None,
) -> Array:
    """(frames, n) within `bounds` (2, frames, n). A frame stops once a step moves it by no more than `settled`."""
    values, todo = np.array(start) if bounds is None else np.clip(start, *bounds), np.arange(len(start))
    for number in range(most_steps):
        if not todo.size:
            break
        now = values[todo]
        normal, downhill = equations(now, todo, number)
        if bounds is not None:
            low, high = bounds[:, todo]
            np.einsum("fii->fi", normal)[:] += _STIFF * np.where(downhill < 0, now <= low, now >= high)
        moved = now + shortened(np.linalg.solve(normal, downhill[..., None])[..., 0], longest_step)
        values[todo] = moved = moved if bounds is None else np.clip(moved, low, high)
        todo = todo[np.abs(moved - now).max(1) > settled]
    return values


def shortened(steps: Array, longest: float) -> Array:
    """Each row in its own direction, with no part over `longest`."""
    return steps / np.maximum(np.abs(steps).max(1, keepdims=True) / longest, 1)
