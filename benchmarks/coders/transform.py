"""The cosine transform of blocks of frames."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gaitrig.core.maths.rotations import Array

from .method import changes, whole

_ROUND_UP = 0.4  # under a half, since a zero is cheaper than a one


@dataclass(frozen=True)
class Transform:
    block_frames: int = 32

    def split(self, signals: Array) -> Sequence[Array]:
        size = min(self.block_frames, len(signals))
        return as_tables(quantised(cosines(size) @ blocks(signals, size)))

    def join(self, tables: Iterator[Array], frames: int, channels: int) -> Array:
        size = min(self.block_frames, frames)
        return np.concatenate(cosines(size).T @ from_tables(tables, size))[:frames]


def cosines(size: int) -> Array:
    """The orthonormal DCT-II, a row for each frequency."""
    basis = np.cos(np.pi / size * np.outer(np.arange(size), np.arange(size) + 0.5))
    return basis / np.linalg.norm(basis, axis=1, keepdims=True)


def blocks(signals: Array, size: int) -> Array:
    """(blocks, size, channels). The last frame fills the last block."""
    count = -(-len(signals) // size)
    return np.pad(signals, ((0, count * size - len(signals)), (0, 0)), "edge").reshape(count, size, signals.shape[1])


def quantised(terms: Array) -> Array:
    return whole(np.sign(terms) * np.floor(np.abs(terms) + _ROUND_UP))


def as_tables(terms: Array) -> Sequence[Array]:
    """From (blocks, size, channels): each channel's means, and its other terms from the slowest to the fastest."""
    count, size, channels = terms.shape
    return changes(terms[:, 0].T), terms[:, 1:].T.reshape(channels, (size - 1) * count)


def from_tables(tables: Iterator[Array], size: int) -> Array:
    means = next(tables).cumsum(1)
    return np.concatenate([means[:, None], next(tables).reshape(len(means), size - 1, means.shape[1])], 1).T
