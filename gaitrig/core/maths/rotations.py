"""Unit quaternions (wxyz) and vectors. Every function broadcasts over leading axes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])
UP = np.array([0.0, 0.0, 1.0])
GRAVITY_M_S2 = 9.81

_FEW = 2500  # numbers. Up to so many, NumPy's calls cost more than their arithmetic, so there are ways with fewer calls
_CACHED = 5000  # rotations, up to which a matrix for each stays in the processor's cache


def _parts(values: Array) -> Array:
    """With the last axis first, and each part in one piece of memory, where NumPy is several times quicker."""
    parts = values.transpose(-1, *range(values.ndim - 1))
    return parts if parts.ndim == 2 and parts.strides[1] == parts.itemsize else np.ascontiguousarray(parts)


def _joined(*parts: Array) -> Array:
    """Along a new last axis. They stay apart in memory, so the next function need not part them again."""
    values = np.array(parts)
    return values.transpose(*range(1, values.ndim), 0)


def stacked(arrays: Sequence[Array]) -> Array:
    """As `np.stack(arrays, 1)`, with the first axis in one piece of memory: NumPy then runs along the frames."""
    whole = np.empty((len(arrays[0]), len(arrays), *arrays[0].shape[1:]), order="F")
    for number, one in enumerate(arrays):
        whole[:, number] = one
    return whole


def _few(a: Array, b: Array) -> tuple[Array, Array, tuple[int, ...]] | None:
    """Both as (parts, count or 1), and their leading axes. None if they are many, or broadcast in an unusual way."""
    if not (0 < a.size <= _FEW and 0 < b.size <= _FEW and a.dtype == b.dtype == float):
        return None
    if not (a.ndim == 1 or b.ndim == 1 or a.shape[:-1] == b.shape[:-1]):
        return None
    shape = a.shape[:-1] or b.shape[:-1]
    return a.reshape(-1, a.shape[-1]).T, b.reshape(-1, b.shape[-1]).T, shape


def _summed(table: Array, a: Array, b: Array) -> Array:
    """Each row of the `table` says how to add up the products of each part of `a` with each of `b`."""
    return table.dot(np.multiply(a[:, None], b, order="C").reshape(table.shape[1], -1))


def dot(a: Array, b: Array) -> Array:
    return np.einsum("...i,...i->...", a, b)


def norm(vectors: Array) -> Array:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Array) -> Array:
    """A zero vector stays zero."""
    return vectors / np.maximum(norm(vectors), 1e-15)[..., None]


def cross(a: Array, b: Array) -> Array:
    if few := _few(a, b):
        return _summed(_CROSS, few[0], few[1]).T.reshape(*few[2], 3)
    (ax, ay, az), (bx, by, bz) = _parts(a), _parts(b)
    return _joined(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)


def reject(vectors: Array, axis: Array) -> Array:
    """The part of each vector at right angles to the unit `axis`."""
    return vectors - axis * dot(vectors, axis)[..., None]


def angle_between(a: Array, b: Array) -> Array:
    return np.arctan2(norm(cross(a, b)), dot(a, b))


def twist_rad(rotations: Array, axis: Array) -> Array:
    """The part of each rotation that is about the unit `axis`."""
    return wrapped(2 * np.arctan2(dot(rotations[..., 1:], axis), rotations[..., 0]))


def wrapped(angles_rad: Array) -> Array:
    """The same angles, within half a turn of zero."""
    return (angles_rad + np.pi) % (2 * np.pi) - np.pi


def multiply(a: Array, b: Array) -> Array:
    """The rotation `b` followed by `a`."""
    if a.size == b.size == 4 and a.dtype == b.dtype == float:
        return np.array(_product(a.ravel().tolist(), b.ravel().tolist()), ndmin=max(a.ndim, b.ndim))
    if a.ndim == 2 and a.shape == b.shape and len(a) <= _CACHED:  # as in a pose: `b` as the matrices that multiply `a`
        matrices = _PRODUCT.reshape(16, 4).dot(b.T).reshape(4, 4, len(b))
        return np.einsum("iat,at->it", matrices, _parts(a), order="C").T
    if few := _few(a, b):
        return _summed(_PRODUCT, few[0], few[1]).T.reshape(*few[2], 4)
    return _joined(*_product(_parts(a), _parts(b)))


def _product(a: Any, b: Any) -> tuple[Any, ...]:
    (aw, ax, ay, az), (bw, bx, by, bz) = a, b
    return (
        aw * bw - ax * bx - ay * by - az * bz,
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
    )


_PRODUCT = np.array(_product(np.eye(4)[:, :, None], np.eye(4)[:, None])).reshape(4, 16)
_CROSS = _PRODUCT.reshape(4, 4, 4)[1:, 1:, 1:].reshape(3, 9)


def inverse(rotations: Array) -> Array:
    return rotations * np.array([1.0, -1.0, -1.0, -1.0])


def rotate(rotations: Array, vectors: Array) -> Array:
    if rotations.size == 4 and vectors.size == 3 and rotations.dtype == vectors.dtype == float:
        turned = _rotated(rotations.ravel().tolist(), vectors.ravel().tolist())
        return np.array(turned, ndmin=max(rotations.ndim, vectors.ndim))
    if rotations.ndim == 2 and vectors.ndim == 1 and len(rotations) <= _CACHED:  # as with every bone's offset
        return _rotated_one(_parts(rotations), vectors).T
    if few := _few(rotations, vectors):
        own, vector, shape = few
        twice = 2 * _summed(_CROSS, own[1:], vector)
        return (vector + own[0] * twice + _summed(_CROSS, own[1:], twice)).T.reshape(*shape, 3)
    return _joined(*_rotated(_parts(rotations), _parts(vectors)))


def _rotated_one(rotations: Array, vector: Array) -> Array:
    """(3, count), from (4, count). Each part of the result is a quadratic form of the quaternion."""
    halves = _FORMS.dot(vector).reshape(12, 4).dot(rotations).reshape(4, 3, rotations.shape[1])
    total = np.einsum("ait,at->it", halves, rotations, order="C")
    total += vector[:, None]
    return total


def _rotated(rotation: Any, vector: Any) -> tuple[Any, ...]:
    (w, x, y, z), (vx, vy, vz) = rotation, vector
    tx, ty, tz = 2 * (y * vz - z * vy), 2 * (z * vx - x * vz), 2 * (x * vy - y * vx)
    return vx + w * tx + (y * tz - z * ty), vy + w * ty + (z * tx - x * tz), vz + w * tz + (x * ty - y * tx)


def from_rotvec(rotvecs: Array) -> Array:
    angles = np.maximum(norm(rotvecs), 1e-30)
    return _joined(np.cos(angles / 2), *(_parts(rotvecs) * (np.sin(angles / 2) / angles)))


def to_rotvec(rotations: Array) -> Array:
    """Axis times angle, the short way round."""
    w, vector = rotations[..., 0], rotations[..., 1:]
    sine = np.maximum(norm(vector), 1e-30)
    return vector * (np.where(w < 0, -2, 2) * np.arctan2(sine, np.abs(w)) / sine)[..., None]


def from_axis_angle(axis: Array, angles: Array | float) -> Array:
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
    steady = np.array(rotations, float)
    if (flips := dot(steady[1:], steady[:-1]) < 0).any():
        steady[1:] *= np.cumprod(np.where(flips, -1.0, 1.0), axis=0)[..., None]
    return steady


# What the matrix has beyond the identity: twice w (v x e) + v x (v x e), for each axis e.
_MATRIX, _UNTURNED = np.zeros((3, 3, 4, 4)), np.eye(3).ravel()
_MATRIX[:, :, 0, 1:] = 2 * _CROSS.reshape(3, 3, 3).swapaxes(1, 2)
_MATRIX[:, :, 1:, 1:] = 2 * np.einsum("iak,kbj->ijab", *[_CROSS.reshape(3, 3, 3)] * 2)
_FORMS = _MATRIX.transpose(2, 0, 3, 1).reshape(48, 3)


def to_matrix(rotations: Array) -> Array:
    if few := _few(rotations, rotations):
        beyond = _summed(_MATRIX.reshape(9, 16), few[0], few[1]).T
        return np.add(beyond, _UNTURNED, order="C").reshape(*few[2], 3, 3)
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
