"""Symmetric positive definite systems that couple each frame to the next two, in time linear in frames."""

from __future__ import annotations

import numpy as np

from ..rotations import Array


def solve_banded(bands: Array, right: Array) -> Array:
    """Solve for `(frames, n)`. `bands[lag, :, :, t]` couples frame t to t + lag; `right` is `(n, frames)`."""
    size, frames = right.shape
    if size > 1 and not bands[:, ~np.eye(size, dtype=bool)].any():
        # Unknowns that do not touch each other are one long system of one, which is far quicker.
        joined = np.einsum("liit->lit", bands).copy()
        joined[1, :, -1:] = joined[2, :, -2:] = 0
        return solve_banded(joined.reshape(3, 1, 1, -1), right.reshape(1, -1)).reshape(size, frames).T
    if frames % 2:
        bands, right = np.pad(bands, [(0, 0), (0, 0), (0, 0), (0, 1)]), np.pad(right, [(0, 0), (0, 1)])
        bands[0, :, :, -1] = np.eye(size)
    # Pairs of frames couple only to the next pair.
    own, next_, second = np.ascontiguousarray(bands.transpose(0, 3, 1, 2))
    diagonal = np.empty((len(own) // 2, 2 * size, 2 * size))
    diagonal[:, :size, :size], diagonal[:, size:, size:] = own[::2], own[1::2]
    diagonal[:, :size, size:], diagonal[:, size:, :size] = next_[::2], next_[::2].swapaxes(1, 2)
    upper = np.zeros_like(diagonal)
    upper[:, :size, :size], upper[:, size:, :size], upper[:, size:, size:] = second[::2], next_[1::2], second[1::2]
    return _reduce(diagonal, upper, right.T.reshape(-1, 2 * size, 1)).reshape(-1, size)[:frames]


def _reduce(diagonal: Array, upper: Array, right: Array) -> Array:
    """Block cyclic reduction: drop every odd block, solve the rest, and fill the odd ones in."""
    count = len(diagonal)
    if count == 1:
        return _inverse(diagonal) @ right
    odd, inner = count // 2, (count - 1) // 2
    before, after = upper[0 : 2 * odd : 2], upper[1::2]
    inverse = _inverse(diagonal[1::2])
    from_before, from_after = inverse @ np.ascontiguousarray(before.swapaxes(1, 2)), inverse @ after
    alone = inverse @ right[1::2]
    behind = np.ascontiguousarray(after[:inner].swapaxes(1, 2))

    kept, kept_right = diagonal[::2].copy(), right[::2].copy()
    kept[:odd] -= before @ from_before
    kept[1:] -= behind @ from_after[:inner]
    kept_right[:odd] -= before @ alone
    kept_right[1:] -= behind @ alone[:inner]
    kept_upper = np.zeros_like(kept)
    kept_upper[:odd] = -(before @ from_after)

    solution = np.empty_like(right)
    solution[::2] = even = _reduce(kept, kept_upper, kept_right)
    alone -= from_before @ even[:odd]
    alone[:inner] -= from_after[:inner] @ even[1:]
    solution[1::2] = alone
    return solution


def _inverse(blocks: Array) -> Array:
    """LAPACK is slow on small matrices, and quicker on two halves than on their whole."""
    size = blocks.shape[-1]
    if size == 2:
        (a, b), (c, d) = blocks.transpose(1, 2, 0)
        return (np.array([[d, -b], [-c, a]]) / (a * d - b * c)).transpose(2, 0, 1)
    if size <= 6 or len(blocks) < 16:
        return np.linalg.inv(blocks)
    half, inverse = size // 2, np.empty_like(blocks)
    first = _inverse(blocks[:, :half, :half])
    across = first @ blocks[:, :half, half:]
    inverse[:, half:, half:] = last = _inverse(blocks[:, half:, half:] - blocks[:, half:, :half] @ across)
    inverse[:, :half, half:] = corner = -across @ last
    inverse[:, half:, :half] = corner.swapaxes(1, 2)
    inverse[:, :half, :half] = first - across @ inverse[:, half:, :half]
    return inverse
