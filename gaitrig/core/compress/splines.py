"""Smooth cubic curves through chosen frames, fitted by least squares.

A Bezier curve whose handles are aligned and reach a third of the way to the next key is such a curve. Arrays are
`(groups, frames, width)`: the channels of a group share their keys. The first and last frames always have one.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..maths.banded import solve_tridiagonal
from ..maths.rotations import Array

_STEADYING = 0.002  # holds a slope that too few frames decide, so that nothing swings between frames
_JUMP = 30  # typical steps
_PINNED = 1e9


@dataclass(frozen=True, eq=False)
class Splines:
    keyed: Array  # (groups, frames) bool
    knots: Array  # (keys, 2, width): value and change a frame, in the order of `keyed`
    values: Array  # on every frame

    def each(self) -> list[tuple[Array, Array]]:
        """Each group's keyed frames and their knots."""
        return list(zip(map(np.flatnonzero, self.keyed), np.split(self.knots, np.cumsum(self.keyed.sum(1)))))


def calm_slopes(wanted: Array, cyclic: bool) -> Array:
    """Central differences, but no overshoot beside a jump, such as that from a calibration pose."""
    steps = np.diff(wanted, axis=1)
    steps = np.concatenate([steps[:, -1:], steps, steps[:, :1]] if cyclic else [steps[:, :1], steps, steps[:, -1:]], 1)
    before, after = steps[:, :-1], steps[:, 1:]
    most = 2 * np.minimum(np.abs(before), np.abs(after)) * (before * after > 0)
    slopes, jumps = (before + after) / 2, np.abs(after - before) > _JUMP * np.median(np.abs(steps), 1, keepdims=True)
    return np.where(jumps, np.clip(slopes, -most, most), slopes)


def fit(wanted: Array, slopes: Array, keyed: Array, cyclic: bool) -> Splines:
    """The nearest curves with these keys. They keep both end values, and a cycle's `slopes` there."""
    count, width = wanted.shape[1:]
    at, flat = np.flatnonzero(keyed), wanted.reshape(-1, width)
    lengths = np.diff(at, append=keyed.size)
    # Each length of stretch has one basis, so those of a length are worked on together.
    stretches = [(np.flatnonzero(lengths == length), length) for length in np.unique(lengths).tolist()]
    normal, right = np.empty((len(at), 4, 4)), np.empty((len(at), 4, width))
    for own, length in stretches:
        basis = _on_frames(length)
        normal[own], right[own] = basis.T @ basis, basis.T @ flat[at[own, None] + np.arange(length)]
    diagonal, known = normal[:, :2, :2].copy(), right[:, :2].copy()
    diagonal[1:] += normal[:-1, 2:, 2:]
    known[1:] += right[:-1, 2:]

    ends = _PINNED * np.isin(at % count, (0, count - 1))
    for row, (weights, values) in enumerate([(ends, flat), (_STEADYING + ends * cyclic, slopes.reshape(-1, width))]):
        diagonal[:, row, row] += weights
        known[:, row] += weights[:, None] * values[at]
    knots = solve_tridiagonal(diagonal, normal[:, :2, 2:].copy(), known)

    pairs, values = np.concatenate([knots, np.roll(knots, -1, 0)], 1), np.empty_like(flat)
    for own, length in stretches:
        values[at[own, None] + np.arange(length)] = _on_frames(length) @ pairs[own]
    return Splines(keyed, knots, values.reshape(wanted.shape))


def refit(old: Splines, wanted: Array, slopes: Array, keyed: Array, cyclic: bool) -> Splines:
    """As `fit`, working only on the groups whose keys differ from those of an `old` fit."""
    changed = (keyed != old.keyed).any(1)
    if not changed.any():
        return old
    new, values = fit(wanted[changed], slopes[changed], keyed[changed], cyclic), old.values.copy()
    own, knots = np.repeat(changed, keyed.sum(1)), np.empty((keyed.sum(), *old.knots.shape[1:]))
    knots[own], knots[~own], values[changed] = new.knots, old.knots[np.repeat(~changed, old.keyed.sum(1))], new.values
    return Splines(keyed, knots, values)


def losses(splines: Splines) -> Array:
    """(keys, width): about how far each curve would move without that key. It means nothing for an end."""
    at, knots = np.flatnonzero(splines.keyed), splines.knots
    before, after = np.diff(at, prepend=-1), np.diff(at, append=splines.keyed.size)
    earlier, later, length = np.roll(knots, 1, 0), np.roll(knots, -1, 0), before + after
    around, most = np.concatenate([earlier, later], 1), np.zeros(knots[:, 0].shape)
    for share, start, stop, part, offset in (
        (0.6, earlier, knots, before, 0),
        (0.4, knots, later, after, before),
    ):
        now = _basis(np.full(len(at), share), part)[:, None] @ np.concatenate([start, stop], 1)
        then = _basis((offset + share * part) / length, length)[:, None] @ around
        most = np.maximum(most, np.abs(now - then)[:, 0])
    return most


@lru_cache(maxsize=256)
def _on_frames(length: int) -> Array:
    return _basis(np.arange(length) / length, length)


def _basis(share: Array, length: Array | int) -> Array:
    """What the value and slope of a stretch's first key, then those of its last, add at this share of it."""
    rest, eased = 1 - share, share * share * (3 - 2 * share)
    return np.stack([1 - eased, length * share * rest * rest, eased, -length * share * share * rest], -1)
