"""Whole numbers to bytes and back: adaptive range coding (rANS), in lanes that NumPy steps together.

Integers alone decide each bit, so every machine reads the same numbers.
"""

from __future__ import annotations

from functools import cache

import numpy as np

from ...maths.rotations import Array

CLASSES, SETS = 32, 4  # a context is `CLASSES * set + class`; the class tells how large a number to expect
_STATE_BYTES = 5

# A token stands for the sizes from its floor to the next: 0, 1, 2, 3, 4, 6, 8, 12, 16 and so on.
_FLOORS = np.array([0, 1, *((2 + token % 2) << (token // 2 - 1) for token in range(2, 97))], np.int64)
_TOKENS = len(_FLOORS) - 1
_RAW_BITS = np.array([0, *(max(token // 2, 1) for token in range(1, _TOKENS))], np.int64)  # the sign is the last
_BITS, _LEAST_STATE = 15, 1 << 24
_ROUNDS = 64  # between updates of the odds
_SEEN = 1024  # what a number adds to its token's count


class DamagedError(ValueError):
    """The bytes are not what a writer makes."""


def token_of(sizes: Array) -> Array:
    return np.searchsorted(_FLOORS, sizes, "right") - 1


@cache
def _first_counts() -> Array:
    """A long tail for each class, worth 32 numbers seen."""
    scales = [2 * floor + 1 for floor in _FLOORS[:CLASSES].tolist()]
    beyond = [[32 * _SEEN * scale**3 // (scale + 16 * floor) ** 3 for floor in _FLOORS.tolist()] for scale in scales]
    return np.tile(-np.diff(np.array(beyond, np.int64)), (SETS, 1))


class Stream:
    """Writer and reader make the same calls, so one description of the order serves both."""

    def __init__(self, lanes: int) -> None:
        self._lanes, self._counts = lanes, _first_counts().copy()

    def code(self, contexts: Array, values: Array) -> Array:
        """The numbers, in the shape of `contexts`. A reader ignores `values`."""
        flat, given = contexts.ravel(), values.ravel()
        found = np.empty(len(flat), np.int64)
        for start in range(0, len(flat), _ROUNDS * self._lanes):
            batch = slice(start, start + _ROUNDS * self._lanes)
            used = np.bincount(flat[batch], minlength=len(self._counts)) > 0
            counts, rows = self._counts[used], (np.cumsum(used) - 1)[flat[batch]]
            shares = 1 + counts * ((1 << _BITS) - _TOKENS) // counts.sum(1, keepdims=True)
            shares[np.arange(len(shares)), counts.argmax(1)] += (1 << _BITS) - shares.sum(1)
            tokens, found[batch] = self._batch(shares.ravel(), rows, given[batch])
            seen = np.bincount(rows * _TOKENS + tokens, minlength=counts.size).astype(np.int64)
            self._counts[used] += _SEEN * seen.reshape(counts.shape)
        return found.reshape(contexts.shape)

    def _batch(self, shares: Array, rows: Array, values: Array) -> tuple[Array, Array]:
        raise NotImplementedError


class Writer(Stream):
    def __init__(self, lanes: int) -> None:
        super().__init__(lanes)
        self._batches: list[Array] = []
        self._raw = [np.zeros(0, np.uint8)]

    def _batch(self, shares: Array, rows: Array, values: Array) -> tuple[Array, Array]:
        tokens = token_of(np.abs(values))
        at = rows * _TOKENS + tokens
        starts = (np.cumsum(shares) - shares) % (1 << _BITS)
        self._batches.append(np.array([starts[at], shares[at]], np.uint16))
        owners, places = _bit_places(_RAW_BITS[tokens])
        rests = 2 * (np.abs(values) - _FLOORS[tokens]) + (values < 0)
        self._raw.append((rests[owners] >> places & 1).astype(np.uint8))
        return tokens, values

    def finished(self) -> bytes:
        states = np.full(self._lanes, _LEAST_STATE, np.int64)
        words = []
        for batch in reversed(self._batches):  # the reader takes out first what went in last
            starts, shares = batch.astype(np.int64)
            for at in reversed(range(0, len(starts), self._lanes)):
                share = shares[at : at + self._lanes]
                state = states[: len(share)]
                if (full := state >= share << (8 * _STATE_BYTES - _BITS)).any():
                    words.append((state[full] & 0xFFFF).astype("<u2").tobytes())
                    state[full] >>= 16
                whole, rest = np.divmod(state, share)
                state[:] = (whole << _BITS) + rest + starts[at : at + self._lanes]
        heads = states.astype("<i8").view(np.uint8).reshape(-1, 8)[:, :_STATE_BYTES]
        # The raw bits run backwards from the end, so that no length need be stored.
        return heads.tobytes() + b"".join(reversed(words)) + np.packbits(np.concatenate(self._raw))[::-1].tobytes()


class Reader(Stream):
    def __init__(self, lanes: int, data: bytes) -> None:
        super().__init__(lanes)
        if len(data) < _STATE_BYTES * lanes:
            raise DamagedError("it claims more frames than it can hold")
        heads, rest = np.split(np.frombuffer(data, np.uint8), [_STATE_BYTES * lanes])
        self._states = (heads.reshape(-1, _STATE_BYTES).astype(np.int64) << 8 * np.arange(_STATE_BYTES)).sum(1)
        self._words, self._raw = rest[: len(rest) // 2 * 2].view("<u2"), rest[::-1]
        self._word = self._bit = 0

    def _batch(self, shares: Array, rows: Array, values: Array) -> tuple[Array, Array]:
        ends, bases = np.cumsum(shares), rows.astype(np.int64) << _BITS
        starts = ends - shares
        found = np.empty(len(rows), np.int64)
        for at in range(0, len(rows), self._lanes):
            base = bases[at : at + self._lanes]
            state = self._states[: len(base)]
            slot = base + (state & (1 << _BITS) - 1)
            found[at : at + self._lanes] = hit = ends.searchsorted(slot, "right")
            state[:] = shares[hit] * (state >> _BITS) + slot - starts[hit]
            if len(low := (state < _LEAST_STATE).nonzero()[0]):
                self._word += len(low)
                if self._word > len(self._words):
                    raise DamagedError("its motion ends early")
                state[low] = state[low] << 16 | self._words[self._word - len(low) : self._word]
        tokens = found % _TOKENS
        owners, places = _bit_places(_RAW_BITS[tokens])
        bits = self._bit + np.arange(len(owners), dtype=np.int64)
        self._bit += len(owners)
        if self._bit > 8 * len(self._raw):
            raise DamagedError("its motion ends early")
        parts = (self._raw[bits >> 3] >> (7 - bits % 8) & 1) << places
        rests = np.bincount(owners, parts, len(tokens)).astype(np.int64)  # exact: under 53 bits
        return tokens, (_FLOORS[tokens] + (rests >> 1)) * (1 - 2 * (rests & 1))

    def close(self) -> None:
        if (self._states != _LEAST_STATE).any() or 2 * self._word + (self._bit + 7) // 8 != len(self._raw):
            raise DamagedError("its motion does not end where it should")


def _bit_places(widths: Array) -> tuple[Array, Array]:
    """For each bit of numbers of these widths, highest first: its number's index, and its power of two."""
    owners = np.repeat(np.arange(len(widths)), widths)
    return owners, np.cumsum(widths)[owners] - 1 - np.arange(len(owners))
