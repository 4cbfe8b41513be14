"""Euler angles. `axes` lists X=0, Y=1, Z=2 as a BVH file does: the matrices multiply from left to right.

Blender's mode "XYZ" is therefore axes (2, 1, 0), with the angles reversed.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .rotations import Array


def from_euler(angles_rad: Array, axes: Sequence[int]) -> Array:
    """Quaternions from `(..., len(axes))` angles."""
    shape = angles_rad.shape[:-1]
    parts = [np.ones(shape), np.zeros(shape), np.zeros(shape), np.zeros(shape)]
    for column, axis in enumerate(axes):
        # One tangent gives both, and NumPy vectorises it on processors where it does not vectorise them.
        tan = np.tan(angles_rad[..., column] * 0.25)
        scale = 2 / (1 + tan * tan)
        cos, sin = scale - 1, scale * tan
        i, j, k = 1 + axis, 1 + (axis + 1) % 3, 1 + (axis + 2) % 3
        if not column:
            parts[0], parts[i] = cos, sin
            continue
        parts[0], parts[i] = parts[0] * cos - parts[i] * sin, parts[i] * cos + parts[0] * sin
        parts[j], parts[k] = parts[j] * cos + parts[k] * sin, parts[k] * cos - parts[j] * sin
    return np.moveaxis(np.array(parts), 0, -1)


def to_euler(rotations: Array, axes: Sequence[int], near_rad: Array | None = None) -> Array:
    """`(frames, ..., 3)` angles about three different axes, with no jumps from frame to frame.

    With `near_rad`, each frame instead takes the equivalent angles that are nearest to those.
    """
    first = _principal(rotations, axes)
    second = first * [1, -1, 1] + np.pi
    if near_rad is not None:
        gaps = [_wrap(option - near_rad) for option in (first, second)]
        nearer = np.abs(gaps[0]).sum(-1) <= np.abs(gaps[1]).sum(-1)
        return near_rad + np.where(nearer[..., None], *gaps)
    stay, swap = (np.abs(_wrap(option[1:] - first[:-1])).sum(-1) for option in (first, second))
    swapped = np.cumsum(swap < stay, axis=0) % 2 == 1
    return np.unwrap(np.concatenate([first[:1], np.where(swapped[..., None], second[1:], first[1:])]), axis=0)


def _principal(rotations: Array, axes: Sequence[int]) -> Array:
    """From half-sums and half-differences of the outer angles, which stay exact at gimbal lock."""
    i, j, k = axes
    sign = 1.0 if (j - i) % 3 == 1 else -1.0
    w, a, b, c = rotations[..., 0], rotations[..., 1 + i], rotations[..., 1 + j], sign * rotations[..., 1 + k]
    half_sum, half_gap = np.arctan2(a + c, w + b), np.arctan2(a - c, w - b)
    middle = 2 * np.arctan2(np.hypot(w + b, a + c), np.hypot(w - b, a - c)) - np.pi / 2
    return np.stack([_wrap(half_sum + half_gap), middle, _wrap(sign * (half_sum - half_gap))], -1)


def _wrap(angles_rad: Array) -> Array:
    return angles_rad - 2 * np.pi * np.round(angles_rad / (2 * np.pi))
