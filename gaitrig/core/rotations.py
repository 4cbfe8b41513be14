"""Unit quaternions (wxyz) and vectors. Every function broadcasts over leading axes."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])
UP = np.array([0.0, 0.0, 1.0])


def dot(a: Array, b: Array) -> Array:
    return np.einsum("...i,...i->...", a, b)


def norm(vectors: Array) -> Array:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Array) -> Array:
    """A zero vector stays zero."""
    return vectors / np.maximum(norm(vectors), 1e-15)[..., None]


def cross(a: Array, b: Array) -> Array:
    ax, ay, az, bx, by, bz = a[..., 0], a[..., 1], a[..., 2], b[..., 0], b[..., 1], b[..., 2]
    return np.stack([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx], -1)


def reject(vectors: Array, axis: Array) -> Array:
    """The part of each vector at right angles to the unit `axis`."""
    return vectors - axis * dot(vectors, axis)[..., None]


def angle_between(a: Array, b: Array) -> Array:
    return np.arctan2(norm(cross(a, b)), dot(a, b))


def multiply(a: Array, b: Array) -> Array:
    """The rotation `b` followed by `a`."""
    aw, ax, ay, az = a[..., 0], a[..., 1], a[..., 2], a[..., 3]
    bw, bx, by, bz = b[..., 0], b[..., 1], b[..., 2], b[..., 3]
    return np.stack(
        [
            aw * bw - ax * bx - ay * by - az * bz,
            aw * bx + ax * bw + ay * bz - az * by,
            aw * by - ax * bz + ay * bw + az * bx,
            aw * bz + ax * by - ay * bx + az * bw,
        ],
        -1,
    )


def inverse(rotations: Array) -> Array:
    return rotations * np.array([1.0, -1.0, -1.0, -1.0])


def rotate(rotations: Array, vectors: Array) -> Array:
    twice = 2 * cross(rotations[..., 1:], vectors)
    return vectors + rotations[..., :1] * twice + cross(rotations[..., 1:], twice)


def from_rotvec(rotvecs: Array) -> Array:
    half = norm(rotvecs)[..., None] / 2
    return np.concatenate([np.cos(half), rotvecs * np.sinc(half / np.pi) / 2], -1)


def to_rotvec(rotations: Array) -> Array:
    """Axis times angle, the short way round."""
    vector = np.where(rotations[..., :1] < 0, -rotations[..., 1:], rotations[..., 1:])
    half = np.arctan2(norm(vector), np.abs(rotations[..., 0]))
    return vector * (2 / np.sinc(half / np.pi))[..., None]


def about(axis: Array, angles: Array | float) -> Array:
    return from_rotvec(axis * np.asarray(angles)[..., None])


def between(a: Array, b: Array) -> Array:
    """The least rotation that turns direction `a` onto `b`."""
    a, b = np.broadcast_arrays(unit(a), unit(b))
    w, axis = 1 + dot(a, b)[..., None], cross(a, b)
    if (opposite := w < 1e-12).any():
        axis = np.where(opposite, cross(a, np.eye(3)[np.abs(a).argmin(-1)]), axis)
    return unit(np.concatenate([w, axis], -1))


def slerp(a: Array, b: Array, share: Array | float) -> Array:
    return multiply(a, from_rotvec(to_rotvec(multiply(inverse(a), b)) * np.asarray(share)[..., None]))


def continuous(rotations: Array) -> Array:
    """The same rotations with no sign flips along the first axis."""
    flips = np.where(dot(rotations[1:], rotations[:-1]) < 0, -1.0, 1.0)
    return np.concatenate([rotations[:1], rotations[1:] * np.cumprod(flips, axis=0)[..., None]])


def to_matrix(rotations: Array) -> Array:
    w, x, y, z = rotations[..., 0], rotations[..., 1], rotations[..., 2], rotations[..., 3]
    entries = [
        *(1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
        *(2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
        *(2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
    ]
    return np.stack(entries, -1).reshape(*rotations.shape[:-1], 3, 3)


def from_matrix(matrices: Array) -> Array:
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(matrices, (-2, -1), (0, 1))
    # Each row is the quaternion times one of its own parts; the largest part is the accurate one.
    rows = np.array(
        [
            [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
            [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
            [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
            [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
        ]
    )
    rows = np.moveaxis(rows, (0, 1), (-2, -1))
    best = np.einsum("...ii->...i", rows).argmax(-1)
    return unit(np.take_along_axis(rows, best[..., None, None], -2)[..., 0, :])


def frame(first: Array, second: Array) -> Array:
    """The rotation that takes X onto `first`, and Y as near to `second` as it can."""
    x = unit(first)
    y = unit(reject(second, x))
    x, y = np.broadcast_arrays(x, y)
    return from_matrix(np.stack([x, y, cross(x, y)], -1))
