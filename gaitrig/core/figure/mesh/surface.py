"""Polygon meshes, and how one is drawn round a field on a grid (surface nets: Gibson 1998)."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ...maths.rotations import Array, cross, dot, norm, reject, unit
from .fields import Point

Field = Callable[[Array], Array]  # (3, points) -> about the distance to a surface, negative inside
_PROBE = 0.2  # the step of a gradient, in the sculpture's millimetres


@dataclass(frozen=True, eq=False)
class Surface:
    points: Array
    faces: Array  # (faces, 4), anticlockwise from outside; a triangle repeats its last corner

    @property
    def edges(self) -> Array:
        """Each face's own, in its direction."""
        pairs = np.stack([self.faces, np.roll(self.faces, -1, 1)], -1).reshape(-1, 2)
        return pairs[pairs[:, 0] != pairs[:, 1]]

    def mirrored(self) -> Surface:
        return Surface(self.points * (-1, 1, 1), self.faces[:, [1, 0, 3, 2]])

    def within(self, kept: Array) -> Surface:
        """The faces that have only kept points."""
        faces = self.faces[kept[self.faces].all(1)]
        used, renumbered = np.unique(faces, return_inverse=True)
        return Surface(self.points[used], renumbered.reshape(faces.shape))

    def blurred(self, values: Array, times: int = 1) -> Array:
        """Values (points, any), each moved half way to the mean of its neighbours."""
        start, end = self.edges.T
        counts = np.bincount(start, minlength=len(values))[:, None]
        for _ in range(times):
            sums = np.stack([np.bincount(start, column[end], len(values)) for column in values.T], 1)
            values = (values + sums / counts) / 2
        return values


def joined(surfaces: Sequence[Surface]) -> Surface:
    starts = np.cumsum([0, *(len(one.points) for one in surfaces)])
    faces = [one.faces + start for one, start in zip(surfaces, starts)]
    return Surface(np.concatenate([one.points for one in surfaces]), np.concatenate(faces))


def net(field: Field, *lines: Array) -> Surface:
    """A point in each cell of the grid that the surface crosses. It is left open where it leaves the grid."""
    grid = np.stack(np.meshgrid(*lines, indexing="ij"))
    values = _untangled(field(grid.reshape(3, -1)).reshape(grid.shape[1:]))
    cells = np.array(values.shape) - 1
    quads, crossings = [], []
    for axis in range(3):
        step, across, up = np.roll(np.eye(3, dtype=int), -axis, 0)
        at = np.argwhere(np.diff(values < 0, axis=axis))
        at = at[((at > 0) & (at < cells) | (step > 0)).all(1)]
        near, far = tuple(at.T), tuple((at + step).T)
        share = values[near] / (values[near] - values[far])
        crossings.append(np.stack([line[near] + share * (line[far] - line[near]) for line in grid], 1))
        around = np.stack([np.ravel_multi_index(tuple((at - by).T), cells) for by in (across + up, up, 0, across)], 1)
        quads.append(np.where(values[near][:, None] < 0, around, around[:, ::-1]))
    faces = np.unique(np.concatenate(quads).ravel(), return_inverse=True)[1]
    sums = [np.bincount(faces, np.repeat(column, 4)) for column in np.concatenate(crossings).T]
    return Surface(np.stack(sums, 1) / np.bincount(faces)[:, None], faces.reshape(-1, 4))


def settled(
    surface: Surface,
    field: Field,
) -> Surface:
    """With its points evened out, and lying on the field's surface."""
    points = surface.points
    for blurs in (2, 0):
        points = surface.blurred(points, blurs)
        probes = points.T[:, None] + _PROBE * np.eye(3, 4, 1)[..., None]
        values = field(probes.reshape(3, -1)).reshape(4, -1)
        slope = (values[1:] - values[0]).T / _PROBE
        points = points - slope * (values[0] / np.maximum(dot(slope, slope), 0.2))[:, None]
    return replace(surface, points=points)


def stitched(surface: Surface) -> Surface:
    """With each open rim sewn to the rim nearest it."""
    edges = set(map(tuple, surface.edges.tolist()))
    following, rims = {end: start for start, end in sorted(edges) if (end, start) not in edges}, []
    while following:
        rims.append([next(iter(following))])
        while (point := following.pop(rims[-1][-1])) != rims[-1][0]:
            rims[-1].append(point)
    points, faces = surface.points, []
    while rims:
        one = rims.pop()
        other = rims.pop(int(np.argmin([norm(points[rim].mean(0) - points[one].mean(0)) for rim in rims])))[::-1]
        faces += _seam(points, one, other)
    return Surface(points, np.concatenate([surface.faces, faces]))


def _seam(points: Array, one: list[int], other: list[int]) -> list[tuple[int, ...]]:
    """Triangles between two rims that run the same way, taking their points in the order of their bearings."""
    spokes = [points[rim] - points[rim].mean(0) for rim in (one, other)]
    axis = unit(cross(spokes[0], np.roll(spokes[0], -1, 0)).sum(0))
    east = reject(spokes[0][0], axis)
    rims, steps = [], []
    for side, (rim, own) in enumerate(zip((one, other), spokes)):
        bearings = np.arctan2(own @ cross(axis, east), own @ east)
        first = int(np.argmin(np.abs(bearings)))
        rims.append([*rim[first:], *rim[: first + 1]])
        turned = np.unwrap([*bearings[first:], *bearings[: first + 1]])
        steps += [(bearing, side) for bearing in turned[1:] + turned[:-1]]
    faces: list[tuple[int, ...]] = []
    for _, side in sorted(steps):
        faces.append((rims[1][0], rims[0][0], rims[side][1], rims[side][1]))
        del rims[side][0]
    return faces


def _untangled(values: Array) -> Array:
    """Inside corners that meet only across the diagonal of a cell's face would pinch the mesh: the shallower goes."""
    while True:
        before = int((values < 0).sum())
        for axis, flip in product(range(3), (1, -1)):
            view = np.moveaxis(values, axis, 0)[:, ::flip]
            a, b = view[:, :-1, :-1], view[:, 1:, 1:]
            tangled = (a < 0) & (b < 0) & (view[:, 1:, :-1] >= 0) & (view[:, :-1, 1:] >= 0)
            first = a > b
            a[tangled & first], b[tangled & ~first] = 0, 0
        if (values < 0).sum() == before:
            return values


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
