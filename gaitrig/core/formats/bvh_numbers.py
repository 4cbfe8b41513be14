"""Rows of decimal numbers, read eight digits at a time: the same bits as `float`, and faster than `np.loadtxt`."""

from __future__ import annotations

import re

import numpy as np

from ..maths.rotations import Array

_PAD = b" " * 8
_U = np.uint64
_ZEROS, _OVER_NINE, _TOP_BITS = (_U(byte * 0x0101010101010101) for byte in (0x30, 0x76, 0x80))
_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], _U)
_LAST_BYTES = ~_FIRST_BYTES[::-1]
# Digits join in twos, fours and eights: a factor, a shift and a mask for each step.
_JOINS = [(10, 8, 0x00FF00FF00FF00FF), (100, 16, 0x0000FFFF0000FFFF), (10_000, 32, 0xFFFFFFFF)]
_SIGN_BYTE = 7 if np.little_endian else 0
_MOST_ODD = 0.2  # of the words; with more, NumPy's own reader is the faster
_LONG, _SAMPLE_CHARS = re.compile(r"\.\d{9}|e[-+]"), 1000  # most odd words, seen before any work is spent


def read_rows(text: str, width: int) -> Array:
    """(rows, width), without blank lines. Raises ValueError for anything else."""
    data, sample = text.encode("ascii"), text[-_SAMPLE_CHARS:]
    values = None if len(_LONG.findall(sample)) > _MOST_ODD * len(sample.split()) else _plain_rows(data, width)
    if values is None:
        values = np.loadtxt(text.split("\n"), ndmin=2, comments=None)
    if values.shape[1] != width:
        raise ValueError
    return values


def _plain_rows(data: bytes, width: int) -> Array | None:
    """None unless the rows are whole, and most words are like -1234567.12345678 or shorter."""
    padded = b"".join([_PAD, b" ", data, b"" if data.endswith(b"\n") else b"\n", _PAD])
    chars = np.frombuffer(padded, np.uint8)[8:-8]
    blanks = np.flatnonzero(chars <= ord(" "))
    kinds, starts, ends = chars.take(blanks), blanks[:-1] + 1, blanks[1:]
    if not (is_word := starts < ends).all():
        starts, ends = starts[is_word], ends[is_word]
    breaks = blanks[np.flatnonzero(kinds == ord("\n"))]
    if len(breaks) + np.count_nonzero((kinds == ord(" ")) | (kinds == ord("\t"))) < len(kinds):
        return None
    so_far = ends.searchsorted(breaks, "right")
    if not len(ends) or {int(so_far[0]), *(so_far[1:] - so_far[:-1]).tolist()} - {0, width}:
        return None
    points = _points(chars, starts, ends)
    negative = chars.take(starts) == ord("-")
    before, after = points - starts - negative, ends - points - 1
    odd = (before < 1) | (before > 7) | (after > 8)
    if np.count_nonzero(odd) > _MOST_ODD * len(odd):
        return None

    # The 8 bytes on each side of the point, as two integers with the bytes outside the word set to zero.
    around: Array = np.ndarray(len(chars), "V17", padded, strides=1)[points]
    digits = np.empty((2, len(ends)), _U)
    for side, (offset, masks, length) in enumerate([(0, _LAST_BYTES, before), (9, _FIRST_BYTES, after)]):
        digits[side] = np.ndarray(len(ends), "<u8", around.data, offset, 17)
        digits[side] ^= _ZEROS
        digits[side] &= masks.take(length, mode="clip")
    if digits.view(np.uint8).max() > 9:
        odd |= ((digits[0] + _OVER_NINE) | (digits[1] + _OVER_NINE)) & _TOP_BITS != 0
    for factor, shift, mask in _JOINS:
        digits *= _U(1 + (factor << shift))
        digits >>= _U(shift)
        digits &= _U(mask)
    whole, fraction = digits.view(np.int64)
    whole *= 10**8
    whole += fraction
    values = whole / 1e8  # both are exact, so it rounds only once
    values.view(np.uint8)[_SIGN_BYTE::8] |= negative.view(np.uint8) << 7
    if odd.any():
        if b"_" in data:  # which `float` would pass over
            return None
        values[odd] = [float(data[start - 1 : end - 1]) for start, end in zip(starts[odd].tolist(), ends[odd].tolist())]
    return values.reshape(-1, width)


def _points(chars: Array, starts: Array, ends: Array) -> Array:
    """Where each word has a decimal point, or else its end."""
    points = ends - (ends[0] - starts[0] - np.argmax(chars[starts[0] : ends[0]] == ord(".")))
    if (points >= starts).all() and (chars.take(points) == ord(".")).all():  # most writers fix the decimals
        return points
    found = np.flatnonzero(chars == ord("."))
    if len(found) == len(ends) and ((starts <= found) & (found < ends)).all():
        return found
    points = ends.copy()
    points[np.searchsorted(ends, found)] = found
    return points
