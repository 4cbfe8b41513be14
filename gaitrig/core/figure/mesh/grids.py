"""Grid lines in millimetres, closest where the shapes are finest."""

from __future__ import annotations

import numpy as np

from ...maths.rotations import Array
from .fields import Point


def spaced(*stops: tuple[float, float]) -> Array:
    """From the first stop to the last. Each is a place, and the spacing near it."""
    fine = np.linspace(stops[0][0], stops[-1][0], 500)
    counts = np.cumsum((fine[1] - fine[0]) / np.interp(fine, *np.transpose(stops)))
    return np.interp(np.linspace(counts[0], counts[-1], round(counts[-1]) + 1), counts, fine)


def even(*stops: tuple[float, float]) -> Array:
    """Likewise from zero, and mirrored."""
    half = spaced(*stops)
    return np.r_[-half[:0:-1], half]


def box(least: Point, most: Point, step: float) -> list[Array]:
    return [spaced((low, step), (high, step)) for low, high in zip(least, most)]


HEAD_GRID = (
    even((0, 4), (30, 6), (58, 9), (76, 5), (96, 8)),
    spaced((-122, 6), (-85, 5), (-45, 12), (0, 7), (30, 7), (55, 15), (120, 14)),
    spaced((1495, 9), (1530, 7), (1565, 4.2), (1650, 5), (1690, 13), (1762, 13)),
)
HAND_GRID = spaced((-59, 7), (34, 7)), spaced((-90, 7), (-45, 4.6), (68, 4.6)), spaced((-760, 7), (-660, 9), (-525, 12))
FOOT_GRID = (
    spaced((-66, 11), (66, 11)),
    spaced((-220, 9), (-130, 10), (-60, 15), (84, 10)),
    spaced((-4, 6), (40, 10), (140, 15)),
)
