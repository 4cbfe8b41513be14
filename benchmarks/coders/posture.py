"""Key postures, with the frames between them interpolated."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gaitrig.core.maths.rotations import Array

from .method import JOINT_CHANNELS, changes, groups, whole

_SAME, _STRAY = 0.75, 1.0  # in steps


@dataclass(frozen=True)
class PostureBased:
    """Each group of channels has a book of postures. A key names one that is known, or adds one."""

    width: int = 3 * JOINT_CHANNELS

    def split(self, signals: Array) -> Sequence[Array]:
        tables: list[Array] = []
        for group in groups(signals.shape[1], self.width):
            keys = _keys(signals[:, group])
            book, ages = _recognised(signals[keys, group])
            tables += [np.stack([np.diff(keys, prepend=0), ages]), changes(book.T)]
        return tables

    def join(self, tables: Iterator[Array], frames: int, channels: int) -> Array:
        columns = []
        for _ in groups(channels, self.width):
            (gaps, ages), book = next(tables), next(tables).cumsum(1)
            entries = (ages == 0).cumsum() - np.maximum(ages, 1)
            columns += [np.interp(np.arange(frames), gaps.cumsum(), row[entries]) for row in book]
        return np.stack(columns, 1)


def _keys(signals: Array) -> Array:
    """Every stretch between two keys that strays gains a key where it strays most, until none does."""
    frames = np.arange(len(signals))
    is_key = (frames == 0) | (frames == frames[-1])
    while True:
        keys = np.flatnonzero(is_key)
        strays = np.max([np.abs(np.interp(frames, keys, row[keys]) - row) for row in signals.T], 0)
        worst = (strays > _STRAY) & (strays == np.maximum.reduceat(strays, keys)[is_key.cumsum() - 1])
        if not worst.any():
            return keys
        is_key |= worst


def _recognised(postures: Array) -> tuple[Array, Array]:
    """The book, and for each posture how far back in it its entry lies; 0 where it is new."""
    book, ages, count = whole(postures), np.zeros(len(postures), np.int64), 0
    for key, posture in enumerate(postures):
        if (known := np.flatnonzero(np.abs(book[:count] - posture).max(1) <= _SAME)).size:
            ages[key] = count - known[-1]
        else:
            book[count], count = whole(posture), count + 1
    return book[:count], ages
