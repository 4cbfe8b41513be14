"""Nearest points and heights on loose triangles (count, 3, 3). A triangle with no width stands for a line."""

from __future__ import annotations

import numpy as np

from .rotations import Array, cross, dot, norm, unit


def nearby(triangles: Array, point: Array, count: int) -> Array:
    """So many of them, by the distance of their boxes."""
    if len(triangles) <= count:
        return triangles
    away = norm(point - np.clip(point, triangles.min(1), triangles.max(1)))
    return triangles[np.argpartition(away, count)[:count]]


def nearest(triangles: Array, point: Array) -> tuple[Array, Array]:
    """The nearest point of the triangles, and the way out of their surface there.

    A point is inside only a solid, so it stays on its own side of a sheet.
    """
    edges, to_point = np.roll(triangles, -1, 1) - triangles, point - triangles
    normals = unit(cross(edges[:, 0], edges[:, 1]))
    shares = np.clip(dot(to_point, edges) / (dot(edges, edges) + 1e-18), 0, 1)
    over = (dot(cross(edges, to_point), normals[:, None]) > 0).all(1)
    on_face = point - normals * dot(to_point[:, 0], normals)[:, None]
    places = np.where(over[:, None, None], on_face[:, None], triangles + shares[..., None] * edges)
    triangle, edge = np.unravel_index(norm(places - point).argmin(), shares.shape)
    place, normal = places[triangle, edge], normals[triangle]
    if norm(point - place) < 1e-9:
        return place, normal
    away = unit(point - place)
    return place, -away if _is_enclosed(to_point) else away


def _is_enclosed(to_point: Array) -> bool:
    """By the winding number, from each triangle's solid angle."""
    a, b, c = unit(to_point).swapaxes(0, 1)
    angles = 2 * np.arctan2(dot(a, cross(b, c)), 1 + dot(a, b) + dot(b, c) + dot(c, a))
    return bool(abs(angles.sum()) > 0.75 * 4 * np.pi)


def heights_along(triangles: Array, points: Array, up: Array) -> Array:
    """(points,): how high along `up` the topmost triangle is in line with each. Minus infinity where there is none."""
    sideways = cross(up, np.roll(triangles, -1, 1) - triangles)  # (triangles, edges, 3), towards the opposite corner
    weights = (points @ sideways.reshape(-1, 3).T).reshape(len(points), -1, 3) - dot(sideways, triangles)
    whole = weights.sum(-1, keepdims=True)
    shares = weights / np.where(np.abs(whole) < 1e-12, np.nan, whole)
    heights = dot(shares, np.roll(triangles @ up, 1, 1))
    return np.where((shares > -1e-9).all(-1), heights, -np.inf).max(1)
