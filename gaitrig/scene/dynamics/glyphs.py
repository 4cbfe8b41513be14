"""Arrows, arcs, dashes and the mark of a centre of mass, as triangles and lines."""

from __future__ import annotations

import numpy as np
from mathutils import Vector

from ...core.maths.rotations import UP, Array, norm
from ..overlay.shapes import CIRCLE, Mesh, tinted

_RIM = CIRCLE[::3]
_CONE = np.stack([np.broadcast_to(UP, _RIM.shape), 0.3 * _RIM, 0.3 * np.roll(_RIM, -1, 0)], 1).reshape(-1, 3) - UP
_ARC = np.repeat(np.linspace(0, -1, 21), 2)[1:-1]  # back from the head
_ARC_HEAD = 0.65 * (_CONE + UP)[:, [0, 2, 1]]
_MOST_DASHES = 60


def joined(*meshes: Mesh) -> Mesh:
    points, colours = zip((np.empty((0, 3), np.float32), np.empty((0, 4), np.float32)), *meshes)
    return np.concatenate(points), np.concatenate(colours)


def dashes(starts: Array, ends: Array, dash: float) -> Array:
    """Pairs of points along each line."""
    counts = np.minimum(norm(ends - starts) / (2 * dash), _MOST_DASHES).astype(int) + 1
    line = np.repeat(np.arange(len(starts)), counts)
    number = np.arange(len(line)) - (counts.cumsum() - counts)[line]
    shares = (number[:, None] + (0, 0.55)) / counts[line, None]
    return starts[line, None] + shares[..., None] * (ends - starts)[line, None]


def arrows(starts: Array, tips: Array, head: float, colours: Array) -> tuple[Mesh, Mesh]:
    """Heads and shafts."""
    axes = _axes(tips - starts) * np.minimum(head, norm(tips - starts))[:, None, None]
    return tinted(tips[:, None] + _CONE @ axes, colours), tinted(np.hstack([starts, tips - axes[:, 2]]), colours)


def arcs(centres: Array, axes: Array, sweeps_rad: Array, radius: float, colours: Array) -> tuple[Mesh, Mesh]:
    """Heads and shafts of arrows that turn anticlockwise about their axes."""
    angles, planes = sweeps_rad[:, None, None] * _ARC[:, None], radius * _axes(axes)
    points = np.cos(angles) * planes[:, :1] + np.sin(angles) * planes[:, 1:2] + centres[:, None]
    return tinted(points[:, :1] + _ARC_HEAD @ planes, colours), tinted(points, colours)


def _axes(ways: Array) -> Array:
    """(n, 3, 3): right-handed rows, with the last along each way. For so few, Blender is quicker than NumPy."""
    return np.array([Vector(way).to_track_quat("Z", "Y").to_matrix().col[:] for way in ways.tolist()]).reshape(-1, 3, 3)


def roundel(colour: Array) -> Mesh:
    """A quartered disc of radius 1 in the XY plane, on a rim."""
    slices = np.stack([np.zeros_like(CIRCLE), CIRCLE, np.roll(CIRCLE, -1, 0)], 1)
    is_dark = np.arange(len(CIRCLE)) * 4 // len(CIRCLE) % 2 == 1
    return joined(tinted(slices, colour), tinted(0.85 * slices, np.where(is_dark[:, None], 0.05, colour)))
