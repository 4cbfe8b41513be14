"""Few keys: smooth cubic curves through chosen frames, fitted by least squares, and the search for those frames.

The search drops the keys that matter least, and adds one wherever the rig then strays too far in the world. A Bezier
curve whose handles are aligned and reach a third of the way to the next key is such a cubic. Arrays are
`(groups, frames, width)`: the channels of a group share their keys. The first and last frames always have one.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..maths.banded import solve_tridiagonal
from ..maths.progress import Steps, part
from ..maths.rotations import Array, norm
from ..maths.signals import running_max
from .fidelity import Fidelity, Groups

_STEADYING = 0.002  # holds a slope that too few frames decide, so that nothing swings between frames
_JUMP = 30  # typical steps
_PINNED = 1e9
# Shares of the tolerance that a dropped key may cost, round by round: first unchecked, then checked in the world.
_BY_GROUP = (0.2, 0.2, 0.5, 0.5, 1.0, 1.0, 1.0, 1.0), (1.3, 1.2, 1.1, 1.0)
_BY_CHANNEL = (0.02, 0.02, 0.04, 0.04), (1.0, 1.0, 1.0)
_REFITTED = 0.2  # of a key's loss is left once its neighbours are fitted again
_PLANTED_CARE = 10  # times the loss, where a key of one channel alone would be missed by a planted limb
_BLAMED = 0.5  # of the worst channel's error, from which a channel gets a key back
_PATIENCE = 8  # rounds of single keys, before whole stretches are keyed
_MARGIN = 2  # frames round a contact in which a limb's keys are still shared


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
    for share, start, stop, span, offset in (
        (0.6, earlier, knots, before, 0),
        (0.4, knots, later, after, before),
    ):
        now = _basis(np.full(len(at), share), span)[:, None] @ np.concatenate([start, stop], 1)
        then = _basis((offset + share * span) / length, length)[:, None] @ around
        most = np.maximum(most, np.abs(now - then)[:, 0])
    return most


@lru_cache(maxsize=256)
def _on_frames(length: int) -> Array:
    return _basis(np.arange(length) / length, length)


def _basis(share: Array, length: Array | int) -> Array:
    """What the value and slope of a stretch's first key, then those of its last, add at this share of it."""
    rest, eased = 1 - share, share * share * (3 - 2 * share)
    return np.stack([1 - eased, length * share * rest * rest, eased, -length * share * share * rest], -1)


def reduce_steps(fidelity: Fidelity, most: float = 1.0) -> Steps[Splines]:
    """A curve for each channel, such that no more than `most` of any allowance is used. It needs two frames.

    The frames are chosen for each group as a whole. Then each channel drops those that only the others need.
    """
    puppet = fidelity.puppet
    levers = (yield from part(fidelity.levers_m(), 0.0, 0.1)) / fidelity.tolerance_m
    wanted = _grouped(puppet.values, puppet.groups).transpose(0, 2, 1).copy()
    everywhere = np.ones(wanted.shape[:2], bool)
    search = _Search(fidelity, most, levers, puppet.groups, wanted, calm_slopes(wanted, puppet.cyclic), everywhere)
    search.link_limbs()
    shared = yield from part(search.steps(*_BY_GROUP), 0.1, 0.6)

    slopes = np.zeros_like(wanted)
    slopes[shared.keyed] = shared.knots[:, 1]
    rows, places = search.places[:, np.argsort(search.channels)]
    wanted, slopes = (one[rows, :, places, None] for one in (shared.values, slopes))
    search = _Search(fidelity, most, levers, np.arange(len(rows))[:, None].tolist(), wanted, slopes, shared.keyed[rows])
    return (yield from part(search.steps(*_BY_CHANNEL), 0.6, 1.0))


def _places(groups: Groups) -> Array:
    """(2, channels): each one's group and its place there, group by group."""
    return np.array([(row, at) for row, own in enumerate(groups) for at in range(len(own))]).T


def _grouped(columns: Array, groups: Groups) -> Array:
    """(n, channels) as (groups, width, n)."""
    grouped = np.zeros((len(groups), max(map(len, groups)), len(columns)))
    grouped[tuple(_places(groups))] = columns.T[np.concatenate(groups)]
    return grouped


class _Search:
    """For curves near `wanted`, with keys only where `allowed`."""

    def __init__(
        self,
        fidelity: Fidelity,
        most: float,
        levers: Array,
        groups: Groups,
        wanted: Array,
        slopes: Array,
        allowed: Array,
    ) -> None:
        self.fidelity, self.puppet, self.most = fidelity, fidelity.puppet, most
        self.wanted, self.slopes, self.allowed = wanted, slopes, allowed
        self.places, self.channels = _places(groups), np.concatenate(groups)
        self.levers = _grouped(levers.T, groups)  # (groups, width, columns)
        self.moves = self.levers.any(1)
        self.limbs = self.moves.T[fidelity.poses.shape[1] :]  # (plants, groups)
        self.chains: list[tuple[Array, ...]] = []
        self.forced = np.zeros_like(allowed)
        self.forced[:, [0, -1]] = True
        for plant, limb in zip(fidelity.plants, self.limbs):
            ends = [end for span in plant.spans for end in (span.start, span.stop - 1)]
            self.forced[np.ix_(limb, np.array(ends, int))] = True
        self.forced &= allowed
        self.blamed, self.care = _BLAMED, np.ones(allowed.shape, np.float32)
        for limb, frames in zip(self.limbs, fidelity.planted):
            self.care[np.ix_(limb, frames)] = _PLANTED_CARE

    def link_limbs(self) -> None:
        """Give a planted limb's joints the same keys, with which their errors cancel at the foot."""
        near = (running_max(frames.astype(int), _MARGIN) > 0 for frames in self.fidelity.planted)
        self.chains = [np.ix_(limb, frames) for limb, frames in zip(self.limbs, near) if limb.any()]
        self.forced, self.blamed, self.care[:] = self._shared(self.forced), 1.0, 1.0

    def steps(self, unchecked: Sequence[float], checked: Sequence[float]) -> Steps[Splines]:
        splines = fit(self.wanted, self.slopes, self._shared(self.allowed.copy()), self.puppet.cyclic)
        for level in unchecked:
            splines = self.pruned(splines, None, level)
            yield 0.0
        checked = () if self.puppet.slow else checked
        marks = np.linspace(0, 1, len(checked) + 2).tolist()
        first, shares = yield from part(self.refined(splines), *marks[:2])
        splines = first
        for number, level in enumerate(checked, 1):
            steps = self.refined(self.pruned(splines, shares, level), 2 if number < len(checked) else None)
            splines, shares = yield from part(steps, *marks[number : number + 2])
        return min(first, splines, key=lambda one: len(one.knots))

    def _shared(self, cells: Array) -> Array:
        """The greatest along each linked limb."""
        for chain in (*self.chains, *self.chains[-2::-1]):
            cells[chain] = cells[chain].max(0)
        return cells

    def fitted(self, old: Splines, keyed: Array) -> Splines:
        return refit(old, self.wanted, self.slopes, self._shared(keyed), self.puppet.cyclic)

    def pruned(self, splines: Splines, shares: Array | None, level: float) -> Splines:
        """Without the keys whose loss, on top of the error near them, stays under `level`. Never two in a row."""
        keyed = splines.keyed
        at, reach = np.flatnonzero(keyed), self.levers.max(2)
        if shares is None:
            errors = norm((splines.values - self.wanted) * reach[:, None])
        else:
            columns = np.ascontiguousarray(shares.T)
            errors = np.array([columns[moved].max(0, initial=0) for moved in self.moves])
        after = np.maximum.reduceat(errors.ravel(), at)
        loss = _REFITTED * norm(losses(splines) * reach[at // keyed.shape[1]]) * self.care[keyed]
        costs = np.zeros(keyed.shape)
        costs[keyed] = loss + np.maximum(after, np.roll(after, 1)) * (shares is not None)
        costs[self.forced] = np.inf
        cost = self._shared(costs)[keyed]
        # Keys that cost next to nothing go in a fixed, scattered order, so that a run of them halves each round.
        frames = at % keyed.shape[1]
        rank = np.where(cost < level / 8, -1 / np.maximum(frames & -frames, 1), cost)
        free, dropped = cost < level, np.zeros(len(at), bool)
        for _ in range(3):
            own = np.where(free, rank, np.inf)
            dropped |= free & (own < np.roll(own, 1)) & (own <= np.roll(own, -1))
            free &= ~(dropped | np.roll(dropped, 1) | np.roll(dropped, -1))
        keyed = keyed.copy()
        keyed.flat[at[dropped]] = False
        return self.fitted(splines, keyed)

    def refined(self, splines: Splines, rounds: int | None = None) -> Steps[tuple[Splines, Array]]:
        """With keys added until nothing strays too far, or for so many rounds; and its shares of the allowances."""
        values, done = self.puppet.values.copy(), 0
        while True:
            values[:, self.channels] = splines.values[self.places[0], :, self.places[1]].T
            steps = self.puppet.posed(values, np.arange(len(values)))
            shares = self.fidelity.shares((yield from part(steps, 1 - 0.7**done, 1 - 0.7 ** (done + 1)))) / self.most
            if shares.max() <= 1 or done == rounds or (splines.keyed == self.allowed).all():
                return splines, shares
            keyed = splines.keyed | self._splits(splines, shares)
            if (late := done - _PATIENCE) >= 0 or (keyed == splines.keyed).all():
                near = running_max((shares > 1).astype(np.int8), min(2 ** max(late, 0), len(values))) > 0
                keyed |= (self.moves | (late > 3)).astype(np.float32) @ near.T.astype(np.float32) > 0
            splines, done = self.fitted(splines, keyed & self.allowed), done + 1

    def _splits(self, splines: Splines, shares: Array) -> Array:
        """For each peak of error, a key in the groups that add most to it; at most one between two keys."""
        keyed, count = splines.keyed, splines.keyed.shape[1]
        frames, columns = np.nonzero((shares > 1) & (shares >= running_max(shares, 2)))
        near = np.clip(frames[:, None] + [-1, 0, 1], 0, count - 1)
        misses = np.abs(splines.values[:, near] - self.wanted[:, near]).max(2)
        blames = norm(misses * self.levers[:, :, columns].swapaxes(1, 2))
        groups, own = np.nonzero((blames >= self.blamed * blames.max(0)) & (blames > 0))
        frames, columns = frames[own], columns[own]
        at, peaks = np.flatnonzero(keyed), groups * count + frames
        lengths = np.diff(at, append=keyed.size)
        stretch = np.searchsorted(at, peaks, "right") - 1
        stretch -= (at[stretch] == peaks) & (lengths[stretch - 1] > lengths[stretch])
        quarter = (lengths[stretch] + 2) // 3 * (lengths[stretch] > 1)
        places = np.clip(peaks, at[stretch] + quarter, at[stretch] + lengths[stretch] - np.maximum(quarter, 1))
        spare = np.flatnonzero(self.allowed & ~keyed)
        places = spare[np.searchsorted((spare[1:] + spare[:-1]) / 2, places)]
        worst_first = np.argsort(-shares[frames, columns], kind="stable")
        added = np.zeros_like(keyed)
        added.flat[places[worst_first[np.unique(stretch[worst_first], return_index=True)[1]]]] = True
        # Two joints of a planted limb may ask for a key in the same stretch, and one serves both.
        for chain in self.chains:
            asked, stretches = added[chain].any(0), np.cumsum(keyed[chain].all(0))
            again = np.flatnonzero(asked)[1:][np.diff(stretches[asked]) == 0]
            added[chain[0], chain[1][:, again]] = False
        return added
