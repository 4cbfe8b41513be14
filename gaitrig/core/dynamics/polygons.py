"""Convex polygons seen from above, one for each frame. Corners are (frames, n, 3), anticlockwise, and may repeat."""

from __future__ import annotations

import numpy as np

from ..maths.rotations import Array, dot, norm

_SAME_M = 1e-7


def hull(points_m: Array) -> Array:
    """By gift wrapping, padded with the last corner."""
    frames, flat = np.arange(len(points_m)), points_m[..., 0] + 1j * points_m[..., 1]
    at = flat.argmin(1)  # leftmost, then lowest
    first, heading, order = flat[frames, at], np.full(len(flat), -1j), [at]
    closed = np.zeros(len(flat), bool)
    for _ in range(flat.shape[1] - 1):
        ways = flat - flat[frames, at][:, None]
        turns = (np.angle(ways * heading.conj()[:, None]) + 1e-6) % (2 * np.pi)
        best = np.where(np.abs(ways) > _SAME_M, turns - 1e-9 * np.abs(ways), np.inf).argmin(1)
        closed |= np.abs(flat[frames, best] - first) <= _SAME_M
        at, heading = np.where(closed, at, best), ways[frames, best]
        order.append(at)
    return points_m[frames[:, None], np.stack(order, 1)]


def nearest_between(starts_m: Array, ends_m: Array, points_m: Array) -> Array:
    """The point of each line that is nearest from above."""
    along = ends_m - starts_m
    shares = dot((points_m - starts_m)[..., :2], along[..., :2]) / (dot(along[..., :2], along[..., :2]) + 1e-18)
    return np.asarray(starts_m + shares.clip(0, 1)[..., None] * along)


def margins_m(corners_m: Array, points_m: Array) -> Array:
    """How far inside its polygon each point is, negative outside."""
    ends_m, points_m = np.roll(corners_m, -1, 1), points_m[:, None]
    nearest_m = nearest_between(corners_m, ends_m, points_m)
    distances_m = norm((nearest_m - points_m)[..., :2])
    edges, ways = ends_m - corners_m, points_m - corners_m
    sides = edges[..., 0] * ways[..., 1] - edges[..., 1] * ways[..., 0]
    inside = (sides >= 0).all(1) & (sides > 0).any(1)
    return np.where(inside, 1, -1) * distances_m.min(1)
