"""Shapes to sculpt with. Each takes points (3, n) and gives about their distance from it, negative inside."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, reduce

import numpy as np

from ...maths.rotations import Array
from ...maths.signals import hermite

Point = Sequence[float] | Array
Sections = tuple[tuple[float, float, float, float, float], ...]  # level, least x, most x, least y, most y

FAR = 200.0


def merge(a: Array, b: Array, fillet: float) -> Array:
    return np.minimum(a, b) - np.maximum(fillet - np.abs(a - b), 0) ** 2 / (4 * fillet)


def merge_all(shapes: Sequence[Array], fillet: float) -> Array:
    return reduce(lambda a, b: merge(a, b, fillet), shapes)


def trim(a: Array, b: Array, bevel: float) -> Array:
    """The part of `a` that is inside `b`."""
    return -merge(-a, -b, bevel)


def shifted(p: Array, origin: Point) -> Array:
    return p - np.array(origin, float)[:, None]


def plane(p: Array, through: Point, outwards: Point) -> Array:
    return np.array(outwards) / np.linalg.norm(outwards) @ shifted(p, through)


def egg(p: Array, middle: Point, radii: Point | float) -> Array:
    sizes = np.broadcast_to(np.array(radii, float), 3)[:, None]
    scaled = (shifted(p, middle) + 1e-6) / sizes
    size = _length(scaled)
    return size * (size - 1) / _length(scaled / sizes)


def rod(p: Array, start: Point, end: Point, start_radius: float, end_radius: float) -> Array:
    span, p = np.subtract(end, start), shifted(p, start)
    share = np.clip(span @ p / (span @ span), 0, 1)
    return _length(p - span[:, None] * share) - start_radius - share * (end_radius - start_radius)


def loft(p: Array, sections: Sections, bevel: float, squareness: float = 2.0) -> Array:
    """Through oval sections that rise along z. A squareness of 2 gives ellipses."""
    levels, table = _tabulated(sections)
    x, y, half_x, half_y = (np.interp(p[2], levels, column) for column in table)
    u, v = np.abs(p[0] - x) / half_x + 1e-6, np.abs(p[1] - y) / half_y + 1e-6
    size = (u**squareness + v**squareness) ** (1 / squareness)
    side = (size - 1) * np.sqrt((u * u + v * v) / ((u / half_x) ** 2 + (v / half_y) ** 2))
    return trim(side, np.maximum(levels[0] - p[2], p[2] - levels[-1]), bevel)


@cache
def _tabulated(sections: Sections) -> tuple[Array, Array]:
    levels, left, right, front, back = np.array(sections, float).T
    rows = np.stack([left + right, front + back, right - left, back - front]) / 2
    slopes, fine = np.gradient(rows, levels, axis=1), np.linspace(levels[0], levels[-1], 400)
    at = np.minimum(np.searchsorted(levels, fine, "right"), len(levels) - 1) - 1
    span = np.diff(levels)[at]
    ends = rows[:, at], span * slopes[:, at], rows[:, at + 1], span * slopes[:, at + 1]
    return fine, hermite((fine - levels[at]) / span, *ends)


def _length(vectors: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->j", vectors, vectors))
