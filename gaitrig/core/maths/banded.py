"""Symmetric positive definite systems that couple each frame to the next two, in time linear in frames."""

from __future__ import annotations

import numpy as np

from .rotations import Array

_BATCH_BYTES = 2**18  # of blocks that are worked on at once, so that they stay in the processor's cache
_HALVED = (
    6,
    22,
)  # the sizes that are inverted by halves. Larger ones, as with arms or a third leg, would lose every digit


def solve_banded(bands: Array, right: Array) -> Array:
    """Solve for `(frames, n)`. `bands[lag, :, :, t]` couples frame t to t + lag; `right` is `(n, frames)`."""
    size, frames = right.shape
    used = bands.any(-1)
    if size > 1 and not used[:, ~np.eye(size, dtype=bool)].any():
        # Unknowns that do not touch each other are one long system of one, which is far quicker.
        joined = np.einsum("liit->lit", bands).copy()
        joined[1, :, -1:] = joined[2, :, -2:] = 0
        return solve_banded(joined.reshape(3, 1, 1, -1), right.reshape(1, -1)).reshape(size, frames).T
    solution = np.zeros((frames + frames % 2, size))
    solution[:frames] = right.T
    _reduce(*_paired(bands, used), solution.reshape(-1, 2 * size, 1))
    return solution[:frames]


def solve_tridiagonal(diagonal: Array, upper: Array, right: Array) -> Array:
    """Solve for `(blocks, n, columns)`, where `upper` couples each block to the next. It overwrites all three."""
    _reduce(diagonal, upper, right)
    return right


def _paired(bands: Array, used: Array) -> tuple[Array, Array]:
    """Pairs of frames couple only to the next pair: the blocks on the diagonal, and those right of it."""
    size, frames = bands.shape[2:]
    diagonal, upper = np.zeros((2, (frames + 1) // 2, 2, size, 2, size))
    for lag in range(3):
        i, j = np.nonzero(used[lag])
        for first in (0, 1):
            values = bands[lag, i, j, first : max(frames - lag, 0) : 2].T
            blocks = (diagonal if first + lag < 2 else upper)[: len(values)]
            blocks[:, first, :, (first + lag) % 2][:, i, j] = values
    diagonal[:, 1, :, 0] = diagonal[:, 0, :, 1].swapaxes(1, 2)
    if frames % 2:
        diagonal[-1, 1, :, 1] = np.eye(size)
    return diagonal.reshape(-1, 2 * size, 2 * size), upper.reshape(-1, 2 * size, 2 * size)


def _reduce(diagonal: Array, upper: Array, right: Array) -> None:
    """Block cyclic reduction: drop every odd block, solve the rest, and fill the odd ones in.

    It works in place, since fresh memory costs more than the arithmetic. `right` becomes the solution.
    """
    count = len(diagonal)
    if count == 1:
        right[:] = _inverse(diagonal) @ right
        return
    batch = 2 * max(1, _BATCH_BYTES // diagonal[0].nbytes)
    for start in range(0, count - 1, batch):
        _drop_odd(*(blocks[start : start + batch + 1] for blocks in (diagonal, upper, right)))
    _reduce(diagonal[::2], upper[::2], right[::2])
    right[1::2] -= diagonal[1::2] @ right[:-1:2]
    right[1:-1:2] -= upper[1:-1:2] @ right[2::2]


def _drop_odd(diagonal: Array, upper: Array, right: Array) -> None:
    """Leaves in each odd place how that block follows from the one before, from the one after, and alone."""
    before, behind = upper[:-1:2], upper[1:-1:2].swapaxes(1, 2)
    inverse, inner = _inverse(diagonal[1::2]), len(behind)
    from_before, from_after = inverse @ np.ascontiguousarray(before.swapaxes(1, 2)), inverse @ upper[1::2]
    alone = inverse @ right[1::2]
    diagonal[:-1:2] -= before @ from_before
    diagonal[2::2] -= behind @ from_after[:inner]
    right[:-1:2] -= before @ alone
    right[2::2] -= behind @ alone[:inner]
    np.negative(before @ from_after, out=before)
    diagonal[1::2], upper[1::2], right[1::2] = from_before, from_after, alone


def _inverse(blocks: Array) -> Array:
    """LAPACK is slow on small matrices, and quicker on two halves than on their whole."""
    size = blocks.shape[-1]
    if size == 2:
        (a, b), (c, d) = blocks.transpose(1, 2, 0)
        return (np.array([[d, -b], [-c, a]]) / (a * d - b * c)).transpose(2, 0, 1)
    if not _HALVED[0] < size <= _HALVED[1] or len(blocks) < 16:
        return np.linalg.inv(blocks)
    half, inverse = size // 2, np.empty_like(blocks)
    first = _inverse(blocks[:, :half, :half])
    across = first @ blocks[:, :half, half:]
    inverse[:, half:, half:] = last = _inverse(blocks[:, half:, half:] - blocks[:, half:, :half] @ across)
    inverse[:, :half, half:] = corner = -across @ last
    inverse[:, half:, :half] = corner.swapaxes(1, 2)
    inverse[:, :half, :half] = first - across @ inverse[:, half:, :half]
    return inverse
