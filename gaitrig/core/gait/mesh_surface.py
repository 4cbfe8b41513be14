"""A triangle mesh as ground."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..errors import GaitRigError
from ..maths.rotations import Array

_SEAM_M = 1e-6  # triangles reach this far beyond their edges, so that no point falls between two
_WALL = 1e-4  # a face whose unit normal rises less is a wall
_SMALLEST_CELL_M = 1e-4
_PAIRS_AT_ONCE = 200_000


class MeshSurface:
    """`vertices_m` is `(n, 3)` in the world and `triangles` `(m, 3)` indexes it. Either side of a face is ground."""

    def __init__(self, vertices_m: Array, triangles: Array) -> None:
        vertices_m = np.asarray(vertices_m, float).reshape(-1, 3)
        triangles = np.asarray(triangles, np.intp).reshape(-1, 3)
        if triangles.size and not 0 <= triangles.min() <= triangles.max() < len(vertices_m):
            raise GaitRigError("the ground mesh has a face with a missing vertex", "Repair it or choose another")
        self._vertices_m = np.ascontiguousarray(vertices_m.T)
        x, y, z = (axis[triangles.T] for axis in self._vertices_m)
        with np.errstate(invalid="ignore"):
            (ax, bx), (ay, by), (az, bz) = x[1:] - x[0], y[1:] - y[0], z[1:] - z[0]
            walkable = np.abs(ax * by - ay * bx) > _WALL * np.hypot(ay * bz - az * by, az * bx - ax * bz)
        self._corners = triangles[walkable].T
        low = np.stack([x.min(0)[walkable], y.min(0)[walkable]]) - _SEAM_M
        high = np.stack([x.max(0)[walkable], y.max(0)[walkable]]) + _SEAM_M
        self._grids = list(_grids(low, high)) if walkable.any() else []

    def under(self, points_m: Array, headroom_m: float) -> Array:
        """For `(..., 3)` points, the height of the highest ground no more than `headroom_m` above each.

        Where all ground is higher, the lowest; NaN where there is none.
        """
        points = np.asarray(points_m, float).reshape(-1, 3).T
        highest, lowest = np.full(points.shape[1], -np.inf), np.full(points.shape[1], np.inf)
        for grid in self._grids:
            for point, triangle in grid.pairs(points[:2]):
                hit, height = self._heights_m(points[0, point], points[1, point], triangle)
                point = point[hit]
                below = height <= points[2, point] + headroom_m + _SEAM_M
                np.maximum.at(highest, point[below], height[below])
                np.minimum.at(lowest, point[~below], height[~below])
        found = np.where(np.isfinite(highest), highest, np.where(np.isfinite(lowest), lowest, np.nan))
        return found.reshape(np.shape(points_m)[:-1])

    def _heights_m(self, x_m: Array, y_m: Array, triangles: Array) -> tuple[Array, Array]:
        """Which points lie over their triangles, and the triangles' heights at those."""
        corners = self._corners[:, triangles]
        x, y = self._vertices_m[0][corners] - x_m, self._vertices_m[1][corners] - y_m
        x1, y1, x2, y2 = x[[1, 2, 0]], y[[1, 2, 0]], x[[2, 0, 1]], y[[2, 0, 1]]
        areas = x1 * y2 - y1 * x2
        areas *= np.sign(areas.sum(0))
        hit = (areas >= -_SEAM_M * (np.abs(x2 - x1) + np.abs(y2 - y1))).all(0) & areas.any(0)
        shares = np.maximum(areas[:, hit], 0)
        return hit, (shares * self._vertices_m[2][corners[:, hit]]).sum(0) / shares.sum(0)


@dataclass(frozen=True, eq=False)
class _Grid:
    """Triangles of about one size, listed by the cells that their boxes touch. Empty cells cost nothing."""

    origin_m: Array  # (2, 1), as are the next two
    cell_m: Array
    shape: Array
    cells: Array  # sorted
    triangles: Array

    @classmethod
    def of(cls, triangles: Array, low_m: Array, high_m: Array, cell_m: Array) -> _Grid:
        origin = low_m.min(1, keepdims=True)
        first, last = (((edge - origin) / cell_m).astype(np.int64) for edge in (low_m, high_m))
        shape, spans = last.max(1, keepdims=True) + 1, last - first
        home, cells, members = first[0] * shape[1] + first[1], [], []
        for i, j in np.ndindex(*(spans.max(1) + 1)):
            reaches = (spans[0] >= i) & (spans[1] >= j)
            cells.append(home[reaches] + i * shape[1] + j)
            members.append(triangles[reaches])
        listed = np.concatenate(cells)
        order = np.argsort(listed, kind="stable")
        return cls(origin, cell_m, shape, listed[order], np.concatenate(members)[order])

    def pairs(self, points_m: Array) -> Iterator[tuple[Array, Array]]:
        """Indices of `(2, n)` points and of triangles in their cells, in batches that keep memory flat."""
        place = (points_m - self.origin_m) / self.cell_m
        inside = np.flatnonzero(((place >= 0) & (place < self.shape)).all(0))
        i, j = place[:, inside].astype(np.int64)
        cells = i * self.shape[1] + j
        starts = np.searchsorted(self.cells, cells)
        counts = np.searchsorted(self.cells, cells, "right") - starts
        cuts = np.flatnonzero(np.diff(np.cumsum(counts) // _PAIRS_AT_ONCE)) + 1
        for points, start, count in zip(*(np.split(values, cuts) for values in (inside, starts, counts))):
            entries = np.arange(count.sum()) + np.repeat(start - np.cumsum(count) + count, count)
            yield np.repeat(points, count), self.triangles[entries]


def _grids(low_m: Array, high_m: Array) -> Iterator[_Grid]:
    """One grid for each width and depth of triangle, in steps of four: a vast floor and pebbles both index well."""
    extents = np.maximum(high_m - low_m, _SMALLEST_CELL_M)
    usual = np.median(extents[:, :: extents.shape[1] // 1000 + 1], axis=1, keepdims=True)
    levels = np.rint(np.log2(extents / usual) / 2).astype(int)
    above = levels - levels.min()
    kinds = above[0] * (above.max() + 1) + above[1]
    for kind in np.flatnonzero(np.bincount(kinds)):
        chosen = np.flatnonzero(kinds == kind)
        yield _Grid.of(
            chosen.astype(np.int32), low_m[:, chosen], high_m[:, chosen], usual * 4.0 ** levels[:, chosen[:1]]
        )
