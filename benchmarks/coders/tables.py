"""The entropy stage that all the coders share: tables of whole numbers through the shipped range coder."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gaitrig.core.compress.packing.entropy import CLASSES, Reader, Stream, Writer, token_of
from gaitrig.core.maths.rotations import Array

_NUMBERS_A_LANE, _MOST_LANES = 2048, 255
_LEAST_TAIL = 32  # zeros at a row's end that are worth leaving out
_STRIDES = (32, 16, 8, 4, 2, 1)
_SIZES, _KEPT, _FIRSTS = 14, 15, 16  # contexts


def to_bytes(tables: Sequence[Array]) -> bytes:
    rows = [row for table in tables for row in table]
    lengths = [len(np.trim_zeros(row, "b")) for row in rows]
    kept = [length if len(row) - length >= _LEAST_TAIL else -1 for row, length in zip(rows, lengths)]
    numbers = np.concatenate([np.zeros(0, np.int64), *(row if n < 0 else row[:n] for row, n in zip(rows, kept))])
    lanes = min(1 + len(numbers) // _NUMBERS_A_LANE, _MOST_LANES)
    writer = Writer(lanes)
    _plain(writer, _SIZES, np.array([len(tables)]))
    _plain(writer, _SIZES, np.array([table.shape for table in tables], np.int64))
    _plain(writer, _KEPT, np.array(kept, np.int64) + 1)
    _by_neighbours(writer, numbers)
    return bytes([lanes]) + writer.finished()


def from_bytes(data: bytes) -> list[Array]:
    reader = Reader(data[0], data[1:])
    (count,) = _plain(reader, _SIZES, np.zeros(1, np.int64))
    tables = [np.zeros(shape, np.int64) for shape in _plain(reader, _SIZES, np.zeros((count, 2), np.int64))]
    rows = [row for table in tables for row in table]
    kept = _plain(reader, _KEPT, np.zeros(len(rows), np.int64)) - 1
    lengths = np.where(kept < 0, [len(row) for row in rows], kept).astype(int)
    numbers = _by_neighbours(reader, np.zeros(lengths.sum(), np.int64))
    reader.close()
    for row, own in zip(rows, np.split(numbers, lengths.cumsum())):
        row[: len(own)] = own
    return tables


def _plain(stream: Stream, context: int, values: Array) -> Array:
    return stream.code(np.full(values.shape, context), values)


def _by_neighbours(stream: Stream, numbers: Array) -> Array:
    """Every 64th number, then those halfway between, and so on: each is expected to be as large as those around it."""
    known = np.zeros_like(numbers)
    known[:: 2 * _STRIDES[0]] = _plain(stream, _FIRSTS, numbers[:: 2 * _STRIDES[0]])
    for stride in _STRIDES:
        own = slice(stride, None, 2 * stride)
        if count := len(numbers[own]):
            sizes = np.pad(np.abs(known[:: 2 * stride]), (2, 3), "edge")
            expected = np.convolve(sizes, [1, 2, 5, 5, 2, 1], "valid")[:count]
            contexts = CLASSES * min(stride, 3) + np.minimum(token_of(expected), CLASSES - 1)
            known[own] = stream.code(contexts, numbers[own])
    return known
