"""Symmetric positive definite systems that couple each frame to the next two, in time linear in frames."""

from __future__ import annotations

import numpy as np

from .rotations import Array

_BATCH_BYTES = 2**20  # of blocks that are worked on at once, so that they stay in the processor's cache
_HALVED = 12, 22  # the sizes that are inverted by halves. Larger ones, as with arms, would lose every digit
_SMALL = 3  # unknowns a frame, up to which NumPy is quicker along the frames than block by block
_FEW_BLOCKS, _MANY_BLOCKS = 24, 96  # from which it pays to invert by halves, and along the frames
_DENSE = 64  # unknowns, up to which one call of LAPACK is quicker than reducing them further


def solve_banded(bands: Array, right: Array) -> Array:
    """Solve for `(frames, n)`. `bands[lag, :, :, t]` couples frame t to t + lag; `right` is `(n, frames)`."""
    size, frames = right.shape
    solution = np.zeros((frames + frames % 2, size))
    solution[:frames] = right.T
    blocks = *_paired(bands), solution.reshape(-1, 2 * size, 1)
    if size <= _SMALL:
        return solve_tridiagonal(*(np.moveaxis(one, 0, -1) for one in blocks)).T.reshape(-1, size)[:frames]
    _reduce(*blocks)
    return solution[:frames]


def solve_linked(blocks: Array, links: Array, right: Array) -> Array:
    """As `solve_banded`, where an unknown touches only itself on other frames: `links[lag - 1, :, t]`.

    It drops every third frame first, which takes no product of matrices, and leaves two thirds to reduce.
    """
    size, frames = right.shape
    if np.count_nonzero(blocks.any(-1)) == size:  # unknowns that do not touch each other are one long system of one
        joined = np.array([np.einsum("iit->it", blocks), *links])
        joined[1, :, -1:] = joined[2, :, -2:] = 0
        return solve_banded(joined.reshape(3, 1, 1, -1), right.reshape(1, -1)).reshape(size, frames).T
    count, batch = -(-frames // 3), max(1, _BATCH_BYTES // (32 * size**2))
    links, right = _in_threes(links), _in_threes(right)
    links.reshape(-1, 2, size)[frames - 1 :, 0] = links.reshape(-1, 2, size)[max(frames - 2, 0) :, 1] = 0
    # How each third frame is linked to the pair before it, and to the pair after.
    before, after = np.stack([links[:, 0, 1], links[:, 1, 0]], 1), links[:, 2]
    diagonal, upper = np.empty((count + 1, 2, size, 2, size)), np.empty((count, 2, size, 2, size))
    inverses, diagonal[count] = np.empty((count, size, size)), 0
    for start in reversed(range(0, count, batch)):  # each batch adds to the first block of the next
        at = slice(start, min(start + batch, count))
        own = _in_threes(blocks[..., 3 * at.start : 3 * at.stop])
        own.reshape(-1, size, size)[frames - 3 * start :] = np.eye(size)
        inverses[at] = _inverse(own[:, 2])
        to_before, to_after = (-one[at, None, None] * inverses[at, None, :, None] for one in (before, after))
        np.multiply(before[at, ..., None, None], to_before, out=diagonal[at])
        np.multiply(before[at, ..., None, None], to_after, out=upper[at])
        diagonal[start + 1 : at.stop + 1] += after[at, ..., None, None] * to_after
        diagonal[at, 0, :, 0] += own[:, 0]
        diagonal[at, 1, :, 1] += own[:, 1]
    for pairs, lag, first in (
        (diagonal[:-1, 0, :, 1], 0, 0),
        (diagonal[:-1, 1, :, 0], 0, 0),
        (upper[:, 1, :, 0], 1, 1),
    ):
        np.einsum("tii->ti", pairs)[:] += links[:, first, lag]
    alone = (inverses @ right[:, 2, :, None]).swapaxes(1, 2)
    kept = right[:, :2] - before * alone
    kept[1:] -= (after * alone)[:-1]
    _reduce(*(one.reshape(count, 2 * size, -1) for one in (diagonal[:-1], upper, kept)))
    right[:, 2] -= (before * kept).sum(1)
    right[:-1, 2] -= (after[:-1] * kept[1:]).sum(1)
    right[:, :2], right[:, 2] = kept, (inverses @ right[:, 2, :, None])[..., 0]
    return right.reshape(-1, size)[:frames]


def _in_threes(values: Array) -> Array:
    """From (..., frames) to (groups, 3, ...), filled up with zeros."""
    grouped = np.zeros((values.shape[-1] + -values.shape[-1] % 3, *values.shape[:-1]))
    grouped[: values.shape[-1]] = np.moveaxis(values, -1, 0)
    return grouped.reshape(-1, 3, *values.shape[:-1])


def solve_tridiagonal(diagonal: Array, upper: Array, right: Array) -> Array:
    """Solve for `(n, columns, blocks)`, where `upper` couples each block to the next. It is for a small `n`."""
    count = diagonal.shape[-1]
    if count * len(diagonal) <= _DENSE:
        return _dense(*(one.transpose(2, 0, 1) for one in (diagonal, upper, right))).transpose(1, 2, 0)
    size, odd, inner = len(diagonal), count // 2, (count - 1) // 2
    # How each odd block follows from the one before, from the one after, and alone.
    sides = np.empty((size, 2 * size + right.shape[1], odd))
    np.concatenate([upper[..., :-1:2].swapaxes(0, 1), upper[..., 1::2], right[..., 1::2]], 1, out=sides)
    follows = _times(_swept(diagonal[..., 1::2].copy()), sides)
    before = _times(sides[:, :size].swapaxes(0, 1), follows)
    after = _times(sides[:, size : 2 * size, :inner].swapaxes(0, 1), follows[:, size:, :inner])
    diagonal, known = diagonal[..., ::2].copy(), right[..., ::2].copy()
    diagonal[..., :odd] -= before[:, :size]
    diagonal[..., 1:] -= after[:, :size]
    known[..., :odd] -= before[:, 2 * size :]
    known[..., 1:] -= after[:, size:]
    upper, solution, alone = np.zeros(diagonal.shape), np.empty(right.shape), follows[:, 2 * size :]
    np.negative(before[:, size : 2 * size], out=upper[..., :odd])
    solution[..., ::2] = even = solve_tridiagonal(diagonal, upper, known)
    alone -= _times(follows[:, :size], even[..., :odd])
    alone[..., :inner] -= _times(follows[:, size : 2 * size, :inner], even[..., 1:])
    solution[..., 1::2] = alone
    return solution


def _times(a: Array, b: Array) -> Array:
    return np.einsum("ijt,jkt->ikt", a, b)


def _swept(blocks: Array) -> Array:
    """The inverses of `(n, n, blocks)`, in their place, by Gauss-Jordan elimination."""
    if len(blocks) == 2:
        (a, b), (c, d) = blocks
        return np.array([[d, -b], [-c, a]]) / (a * d - b * c)
    taken = np.empty(blocks.shape)
    for at, row in enumerate(blocks):
        column, pivot = blocks[:, at].copy(), 1 / row[at]
        column[at] = blocks[:, at] = 0
        row[at] = 1
        row *= pivot
        blocks -= np.einsum("it,jt->ijt", column, row, out=taken)
    return blocks


def _dense(diagonal: Array, upper: Array, right: Array) -> Array:
    count, size = diagonal.shape[:2]
    whole, at = np.zeros((count, size, count, size)), np.arange(count)
    whole[at, :, at], whole[at[:-1], :, at[1:]] = diagonal, upper[:-1]
    whole[at[1:], :, at[:-1]] = upper[:-1].swapaxes(1, 2)
    whole = whole.reshape(count * size, -1)
    scale = whole.diagonal()[:, None] ** -0.5  # or a pinned unknown's huge weight would mislead the pivoting
    return (scale * np.linalg.solve(scale * whole * scale.T, scale * right.reshape(len(whole), -1))).reshape(
        right.shape
    )


def _paired(bands: Array) -> tuple[Array, Array]:
    """Pairs of frames couple only to the next pair: the blocks on the diagonal, and those right of it."""
    size, frames = bands.shape[2:]
    pairs = (frames + 1) // 2
    if size <= _SMALL:
        diagonal, upper = np.moveaxis(np.zeros((2, 2, size, 2, size, pairs)), -1, 1)
    else:
        diagonal, upper = np.zeros((2, pairs, 2, size, 2, size))
    for lag in range(3):
        for first in (0, 1):
            values = np.moveaxis(bands[lag, ..., first : max(frames - lag, 0) : 2], -1, 0)
            blocks = (diagonal if first + lag < 2 else upper)[: len(values)]
            blocks[:, first, :, (first + lag) % 2] = values
            if (first, lag) == (0, 1):
                blocks[:, 1, :, 0] = values.swapaxes(1, 2)
    if frames % 2:
        diagonal[-1, 1, :, 1] = np.eye(size)
    return diagonal.reshape(-1, 2 * size, 2 * size), upper.reshape(-1, 2 * size, 2 * size)


def _reduce(diagonal: Array, upper: Array, right: Array) -> None:
    """Block cyclic reduction: drop every odd block, solve the rest, and fill the odd ones in.

    It works in place, since fresh memory costs more than the arithmetic. `right` becomes the solution.
    """
    count, size = diagonal.shape[:2]
    if count == 1 or count * size <= _DENSE:
        right[:] = _dense(diagonal, upper, right)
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
    """LAPACK is slow on many small matrices."""
    size = blocks.shape[-1]
    if size > _HALVED[1] or len(blocks) < (_MANY_BLOCKS if size <= _HALVED[0] else _FEW_BLOCKS):
        return np.linalg.inv(blocks)
    if size <= _HALVED[0]:
        return _swept(blocks.transpose(1, 2, 0).copy()).transpose(2, 0, 1).copy()
    half, inverse = size // 2, np.empty_like(blocks)
    first = _inverse(blocks[:, :half, :half])
    across = first @ blocks[:, :half, half:]
    inverse[:, half:, half:] = last = _inverse(blocks[:, half:, half:] - blocks[:, half:, :half] @ across)
    inverse[:, :half, half:] = corner = -across @ last
    inverse[:, half:, :half] = corner.swapaxes(1, 2)
    inverse[:, :half, :half] = first - across @ inverse[:, half:, :half]
    return inverse
