"""Vector quantisers. A code book is learnt from the take itself, and sent with it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gaitrig.core.maths.rotations import Array

from .method import JOINT_CHANNELS, changes, groups, whole
from .transform import blocks

_RADIUS = 0.6  # RMS over a vector, in steps


@dataclass(frozen=True)
class SpatialVectors:
    """A vector is a group of neighbouring channels on one frame."""

    width: int = JOINT_CHANNELS

    def split(self, signals: Array) -> Sequence[Array]:
        tables: list[Array] = []
        for group in groups(signals.shape[1], self.width):
            book, chosen = learn(signals[:, group])
            tables += [changes(book.T), changes(chosen[None])]
        return tables

    def join(self, tables: Iterator[Array], frames: int, channels: int) -> Array:
        signals = np.zeros((frames, channels))
        for group in groups(channels, self.width):
            signals[:, group] = next(tables).cumsum(1).T[next(tables).cumsum()]
        return signals


@dataclass(frozen=True)
class TemporalVectors:
    """A vector is a few frames of one channel, less their mean. All channels share one book."""

    block_frames: int = 8

    def split(self, signals: Array) -> Sequence[Array]:
        pieces = blocks(signals, self.block_frames).transpose(2, 0, 1)
        means = whole(pieces.mean(2))
        book, chosen = learn((pieces - means[..., None]).reshape(-1, self.block_frames))
        by_use = np.argsort(-np.bincount(chosen), kind="stable")  # so that common entries get small numbers
        return changes(means), changes(book[by_use]).T, np.argsort(by_use)[chosen].reshape(means.shape)

    def join(self, tables: Iterator[Array], frames: int, channels: int) -> Array:
        means, book, chosen = next(tables).cumsum(1), next(tables).cumsum(0).T, next(tables)
        return (means[..., None] + book[chosen]).reshape(channels, -1).T[:frames].astype(float)


def learn(vectors: Array) -> tuple[Array, Array]:
    """A book of whole vectors in order of first use, and the entry for each vector.

    A vector that no entry is near founds one; each entry then moves to the mean of those that chose it.
    """
    chosen, left, founders = np.zeros(len(vectors), np.int64), np.arange(len(vectors)), 0
    while left.size:
        is_near = np.square(vectors[left] - vectors[left[0]]).mean(1) <= _RADIUS**2
        chosen[left[is_near]], left, founders = founders, left[~is_near], founders + 1
    sums = np.zeros((founders, vectors.shape[1]))
    np.add.at(sums, chosen, vectors)
    return whole(sums / np.bincount(chosen)[:, None]), chosen
