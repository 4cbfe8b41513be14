"""Stretches of motion that repeat earlier ones. What has been decoded so far is the book of gestures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gaitrig.core.maths.rotations import Array

from .method import JOINT_CHANNELS, groups
from .transform import as_tables, blocks, cosines, from_tables, quantised

_ALIKE = 0.5  # RMS, in steps
_MEMORY_FRAMES = 1024
_LAG_BITS = 8


@dataclass(frozen=True)
class GestureBased:
    """For each group of channels, a block is an earlier stretch at a new offset, or else a new gesture's cosines."""

    block_frames: int = 32
    width: int = JOINT_CHANNELS

    def split(self, signals: Array) -> Sequence[Array]:
        size, basis = self.block_frames, cosines(self.block_frames)
        pieces, parts = blocks(signals, size), groups(signals.shape[1], self.width)
        terms, lags = np.zeros(pieces.shape, np.int64), np.zeros((len(parts), len(pieces)), np.int64)
        decoded = np.zeros((len(pieces) * size, signals.shape[1]))
        for number, piece in enumerate(pieces):
            start = number * size
            for row, group in enumerate(parts):
                own, model = quantised(basis @ piece[:, group]), np.zeros_like(piece[:, group])
                if number:
                    lag = _best_lag(decoded[max(start - _MEMORY_FRAMES, 0) : start, group], piece[:, group])
                    earlier = _gesture(decoded[:, group], start - lag, size)
                    if (rest := self._rest(basis @ (piece[:, group] - earlier), own)) is not None:
                        lags[row, number], own, model = lag - size + 1, rest, earlier
                terms[number, :, group], decoded[start : start + size, group] = own, model + basis.T @ own
        return lags, *as_tables(terms)

    def join(self, tables: Iterator[Array], frames: int, channels: int) -> Array:
        size, lags = self.block_frames, next(tables)
        decoded, parts = np.concatenate(cosines(size).T @ from_tables(tables, size)), groups(channels, self.width)
        for number, row in np.argwhere(lags.T):
            start, own = number * size, decoded[:, parts[row]]
            own[start : start + size] += _gesture(own, start - lags[row, number] - size + 1, size)
        return decoded[:frames]

    def _rest(self, missed: Array, alone: Array) -> Array | None:
        """The terms to send with a gesture that misses by these, or None to send the block's own, `alone`."""
        if np.square(missed[1:]).mean() > _ALIKE**2 or _bits(alone[1:]) < _LAG_BITS:
            return None
        return np.vstack([alone[:1], np.zeros_like(alone[1:])])


class Hybrid(GestureBased):
    """An earlier gesture predicts the block wherever that is cheaper, and cosines send what it misses."""

    def _rest(self, missed: Array, alone: Array) -> Array | None:
        rest = quantised(missed)
        return rest if _bits(rest[1:]) + _LAG_BITS < _bits(alone[1:]) else None


def _gesture(decoded: Array, start: int, size: int) -> Array:
    stretch = decoded[start : start + size]
    return stretch - stretch.mean(0)


def _best_lag(past: Array, piece: Array) -> int:
    """How many frames before the piece the stretch begins that is most like it in shape."""
    spread = (sliding_window_view(past, len(piece), axis=0) - piece.T).var(2).sum(1)
    return len(past) - int(spread.argmin())


def _bits(terms: Array) -> float:
    """Roughly."""
    return float((2 * np.log2(1 + np.abs(terms)) + (terms != 0)).sum())
