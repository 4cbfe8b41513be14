"""Simple shapes as surfaces."""

from __future__ import annotations

import numpy as np

from ...figure.mesh.surface import Surface
from ...maths.rotations import UP, Array, between, norm, rotate, unit


def sheet(grid_m: Array, closed: bool = False) -> Surface:
    """Through (rows, columns, 3) points. A `closed` one joins each row's ends."""
    index = np.arange(grid_m[..., 0].size).reshape(grid_m.shape[:2])
    index = np.c_[index, index[:, 0]] if closed else index
    faces = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], -1)
    return Surface(grid_m.reshape(-1, 3), faces.reshape(-1, 4))


def fan(outline_m: Array) -> Surface:
    """Fills an outline from its middle, facing up whichever way the outline runs."""
    spokes, ring = outline_m - outline_m.mean(0), np.arange(len(outline_m))
    ring = ring if np.cross(spokes, np.roll(spokes, -1, 0))[:, 2].sum() > 0 else ring[::-1]
    faces = np.stack([np.full(len(ring), len(ring)), ring, np.roll(ring, -1), np.roll(ring, -1)], 1)
    return Surface(np.vstack([outline_m, outline_m.mean(0)]), faces)


def capsule(start_m: Array, end_m: Array, start_radius_m: float, end_radius_m: float, sides: int = 16) -> Surface:
    around, cap = np.linspace(0, 2 * np.pi, sides, endpoint=False), np.linspace(0.01, np.pi / 2, sides // 4 + 1)
    length_m = float(norm(end_m - start_m))
    radii = np.r_[start_radius_m * np.sin(cap), end_radius_m * np.sin(cap[::-1])][:, None]
    levels = np.r_[-start_radius_m * np.cos(cap), length_m + end_radius_m * np.cos(cap[::-1])][:, None]
    grid = np.stack([radii * np.cos(around), radii * np.sin(around), levels + 0 * around], -1)
    turn = between(UP, unit(end_m - start_m) if length_m > 1e-9 else UP)
    return sheet(start_m + rotate(turn, grid), closed=True)


def stroke(start: Array, end: Array, radius: float) -> Surface:
    """A level line with round ends."""
    half = np.arctan2(*(end - start)[1::-1]) + np.linspace(-np.pi / 2, np.pi / 2, 9)
    rim = radius * np.stack([np.cos(half), np.sin(half), 0 * half], 1)
    return fan(np.vstack([end + rim, start - rim]))


def block(top_m: Array, depth_m: float) -> list[Surface]:
    """The top and the four sides under (4, 3) corners that run anticlockwise, finely divided."""
    share = np.linspace(0, 1, 13)[:, None]

    def patch(a: Array, b: Array, c: Array, d: Array) -> Surface:
        near, far = a + share * (b - a), d + share * (c - d)
        return sheet(near + share[..., None] * (far - near))

    low = np.column_stack([top_m[:, :2], np.maximum(top_m[:, 2] - depth_m, 0)])
    return [patch(*top_m), *(patch(low[n - 1], low[n], top_m[n], top_m[n - 1]) for n in range(4))]
