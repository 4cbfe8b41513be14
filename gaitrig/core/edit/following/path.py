"""A drawn path, and the way along it that a body can take."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...errors import GaitRigError
from ...maths.rotations import Array, dot, norm
from ...maths.signals import interpolated, smooth, spline

_SPACING_M = 0.025
_SHORTEST_M, _LONGEST_M = 0.5, 1000.0
_FARTHEST_M = 1e5
_ROUNDING_M = 0.28  # the blur that rounds corners at 1 m/s; it grows with the root of the speed
_FASTEST_TURN_RAD_S = 2.0
_TIGHTEST_M = 0.5
_BLOCK = 1 << 20


@dataclass(frozen=True, eq=False)
class FloorPath:
    """Straight from point to point."""

    points_m: Array  # (points, 2), no two neighbours alike; a closed path ends on its first

    @classmethod
    def through(cls, points_m: Array) -> FloorPath:
        """From (points, 2 or 3), seen from above."""
        points = np.asarray(points_m, float)
        if points.ndim != 2 or points.shape[1] not in (2, 3) or len(points) < 2:
            raise GaitRigError("a path needs two points or more", "Give the X and Y of each point")
        if not (np.abs(points) < _FARTHEST_M).all():
            raise GaitRigError("a point is not a number, or is over 100 km away", "Give the points in metres")
        flat = points[:, :2]
        path = cls(flat[np.append(True, norm(np.diff(flat, axis=0)) > 1e-9)])
        if not _SHORTEST_M <= path.length_m <= _LONGEST_M:
            remedy = f"Make it from {_SHORTEST_M:g} to {_LONGEST_M:g} m long; its points are in metres"
            raise GaitRigError(f"seen from above, the path is {path.length_m:.5g} m long", remedy)
        return path

    @classmethod
    def circle(cls, radius_m: float, start_m: Array, bearing_rad: float) -> FloorPath:
        """Once round to the left, or to the right for a negative radius."""
        angles = bearing_rad + np.sign(radius_m) * np.linspace(0, 2 * np.pi, 721)
        ring = radius_m * np.stack([np.sin(angles), -np.cos(angles)], 1)
        return cls.through(start_m[:2] + ring - ring[0])

    @property
    def along_m(self) -> Array:
        return np.append(0.0, np.cumsum(norm(np.diff(self.points_m, axis=0))))

    @property
    def length_m(self) -> float:
        return float(self.along_m[-1])

    def evenly_m(self, spacing_m: float) -> Array:
        at = np.linspace(0, self.length_m, int(self.length_m / spacing_m) + 2)
        return interpolated(at, self.along_m, self.points_m)

    def distances_m(self, places_m: Array) -> Array:
        """From each of (places, 2 or 3) to the nearest point of the path, seen from above."""
        points = self.points_m if len(self.points_m) <= self.length_m / _SPACING_M else self.evenly_m(_SPACING_M)
        starts, spans = points[:-1], np.diff(points, axis=0)
        found = []
        for block in np.array_split(places_m[:, :2], 1 + len(places_m) * len(starts) // _BLOCK):
            gaps = block[:, None] - starts
            shares = np.clip(dot(gaps, spans) / np.maximum(dot(spans, spans), 1e-18), 0, 1)
            found.append(norm(gaps - shares[..., None] * spans).min(1))
        return np.concatenate(found)


@dataclass(frozen=True, eq=False)
class Way:
    """A path with rounded corners, measured by how far a clip must walk to get there.

    That is further than the path is long where it turns faster than a body can, so the steps there are shorter.
    """

    places_m: Array  # (nodes, 2), evenly spread over `walk_m`
    bearings_rad: Array  # (nodes,), from +X, with no jumps
    walk_m: float

    @classmethod
    def along(cls, path: FloorPath, speed_m_s: float, size: float) -> Way:
        sigma = min(_ROUNDING_M * np.sqrt(speed_m_s * size), path.length_m / 12) / _SPACING_M
        points = _rounded(path.evenly_m(_SPACING_M), sigma)
        steps = np.gradient(points, axis=0)
        bearings = np.unwrap(np.arctan2(steps[:, 1], steps[:, 0]))
        tightest_m = max(_TIGHTEST_M * size, speed_m_s / _FASTEST_TURN_RAD_S)
        walked = np.maximum(norm(np.diff(points, axis=0)), tightest_m * np.abs(np.diff(bearings)))
        walked = np.append(0.0, np.cumsum(walked + 1e-9))
        at = np.linspace(0, walked[-1], int(walked[-1] / _SPACING_M) + 2)
        nodes = _rounded(interpolated(at, walked, np.column_stack([points, bearings])), sigma)
        return cls(nodes[:, :2], nodes[:, 2], float(walked[-1]))

    def place_m(self, walked_m: Array) -> Array:
        """(..., 3), at height 0. Past either end the way goes straight on."""
        within = np.clip(walked_m, 0, self.walk_m)
        bearing = self.bearing_rad(within)
        beyond = (walked_m - within)[:, None] * np.stack([np.cos(bearing), np.sin(bearing)], 1)
        return np.pad(spline(self.places_m, self._nodes(within)) + beyond, [(0, 0), (0, 1)])

    def bearing_rad(self, walked_m: Array) -> Array:
        return spline(self.bearings_rad, self._nodes(np.clip(walked_m, 0, self.walk_m)))

    def _nodes(self, walked_m: Array) -> Array:
        return walked_m * ((len(self.places_m) - 1) / self.walk_m)


def _rounded(signal: Array, sigma: float) -> Array:
    """A blur that gets back what it took from gentle curves, so that a circle does not shrink."""
    once = smooth(signal, sigma)
    return once + smooth(signal - once, sigma)
