"""Few keys: smooth cubic curves through chosen frames, fitted by least squares, and the search for those frames.

The search drops the keys that matter least, and adds one wherever the rig then strays too far in the world. A Bezier
curve whose handles are aligned and reach a third of the way to the next key is such a cubic. Arrays are
`(groups, frames, width)`: the channels of a group share their keys. The first and last frames always have one.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ..maths.banded import solve_tridiagonal
from ..maths.progress import Steps, part
from ..maths.rotations import Array, norm
from ..maths.signals import hermite, running_max
from .fidelity import Fidelity, Groups, Strays

_STEADYING = 0.002  # holds a slope that too few frames decide, so that nothing swings between frames
_JUMP = 30  # typical steps
_PINNED, _HELD = 1e9, 1e18
_RIPPLE = 8  # keys on each side of a change, beyond which a curve hardly moves
_PROBED = 0.6  # of the way to a key from its neighbours, where its loss is measured
# What the value and slope of a stretch's first key, then those of its last, add to each power of the share of it.
_POWERS = np.array([[1.0, 0, -3, 2], [0, 1, -2, 1], [0, 0, 3, -2], [0, 0, -1, 1]])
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

    @cached_property
    def at(self) -> Array:
        """Where the keys are, with the groups end to end."""
        return np.flatnonzero(self.keyed)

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
    at = np.flatnonzero(keyed)
    lengths = np.diff(at, append=keyed.size)
    shares = _shares(lengths)
    knots = solve_tridiagonal(*_equations(wanted, slopes, at, lengths, shares, _flat(wanted), cyclic))
    values = _on_frames(knots, lengths, shares)
    return Splines(keyed, knots.transpose(2, 0, 1), values.T.reshape(wanted.shape))


def refit(old: Splines, wanted: Array, slopes: Array, keyed: Array, cyclic: bool) -> Splines:
    """As `fit`, working only near the keys that differ from those of an `old` fit."""
    at, changed = np.flatnonzero(keyed), np.flatnonzero(keyed != old.keyed)
    if not len(changed):
        return old
    loose = np.zeros(len(at), bool)
    loose[np.searchsorted(at, changed)] = True
    loose = running_max(loose.view(np.int8), _RIPPLE) > 0
    if loose.mean() > 0.6:
        return fit(wanted, slopes, keyed, cyclic)
    knots = old.knots.transpose(1, 2, 0).take(np.searchsorted(old.at, at), 2)

    # The keys beside the loose ones are held, and the stretch beyond such a key is cut down to the key's own frame.
    near = np.flatnonzero(running_max(loose.view(np.int8), 1))
    lengths = np.where((loose | np.roll(loose, -1))[near], np.diff(at, append=keyed.size)[near], 1)
    cells = np.arange(lengths.sum()) + np.repeat(at[near] - (np.cumsum(lengths) - lengths), lengths)
    shares, held = _shares(lengths), np.flatnonzero(~loose[near])
    diagonal, upper, known = _equations(wanted, slopes, at[near], lengths, shares, _flat(wanted).take(cells, 1), cyclic)
    for row in (0, 1):
        diagonal[row, row, held] += _HELD
        known[row][:, held] += _HELD * knots[row][:, near[held]]
    knots[..., near] = found = solve_tridiagonal(diagonal, upper, known)
    values = _flat(old.values).copy()
    values[:, cells] = _on_frames(found, lengths, shares)
    return Splines(keyed, knots.transpose(2, 0, 1), values.T.reshape(wanted.shape))


def _flat(values: Array) -> Array:
    """(width, groups * frames). NumPy is quickest along frames, so here they lie side by side in memory."""
    return values.transpose(2, 0, 1).reshape(values.shape[2], -1)


def _shares(lengths: Array) -> Array:
    """How far each frame is through its stretch, for stretches that follow each other."""
    starts = np.cumsum(lengths) - lengths
    return (np.arange(lengths.sum()) - np.repeat(starts, lengths)) / np.repeat(lengths, lengths)


def _equations(
    wanted: Array, slopes: Array, at: Array, lengths: Array, shares: Array, values: Array, cyclic: bool
) -> tuple[Array, Array, Array]:
    """The normal equations of the keys `at`, whose stretches have these `values`, for `solve_tridiagonal`."""
    starts, count, moments = np.cumsum(lengths) - lengths, wanted.shape[1], np.empty((4, len(values), len(at)))
    for power in range(4):
        values = values * shares if power else values
        np.add.reduceat(values, starts, 1, out=moments[power])
    right = (_POWERS @ moments.reshape(4, -1)).reshape(moments.shape)
    right[1::2] *= lengths
    normal = _normals(int(lengths.max()).bit_length())
    diagonal, upper, known = normal[:2, :2].take(lengths, 2), normal[:2, 2:].take(lengths, 2), right[:2]
    diagonal[..., 1:] += normal[2:, 2:].take(lengths[:-1], 2)
    known[..., 1:] += right[2:, :, :-1]
    ends = _PINNED * ((at + 1) % count < 2)
    for row, (weights, own) in enumerate([(ends, wanted), (_STEADYING + ends * cyclic, slopes)]):
        diagonal[row, row] += weights
        known[row] += weights * _flat(own).take(at, 1)
    return diagonal, upper, known


@lru_cache(maxsize=8)
def _normals(bits: int) -> Array:
    """(4, 4, lengths): the products of the four weights of `_POWERS`, summed over the frames of a stretch."""
    length, k = np.maximum(np.arange(2.0**bits), 1), np.arange(7)[:, None]
    sums = length / (k + 1) - (k > 0) / 2 + (k > 1) * k / (12 * length)  # of the shares' powers, by Faulhaber's formula
    sums += (k > 5) / (42 * length**5) - (k > 3) * k * (k - 1) * (k - 2) / (720 * length**3)
    sums[1:, :2] = 0
    normals = np.einsum("ia,jb,abl->ijl", _POWERS, _POWERS, sums[k[:4] + k[:4].T])
    scale = length ** (k[:4] % 2)
    return normals * scale * scale[:, None]


def _on_frames(knots: Array, lengths: Array, shares: Array) -> Array:
    """(width, frames), for (2, width, keys) knots."""
    pairs = np.zeros((4, *knots.shape[1:]))
    pairs[:2], pairs[2:, :, :-1] = knots, knots[..., 1:]
    pairs[1::2] *= lengths
    *lower, highest = (_POWERS.T @ pairs.reshape(4, -1)).reshape(pairs.shape)
    stretches = np.repeat(np.arange(len(lengths)), lengths)
    values = highest.take(stretches, 1)
    for factors in lower[::-1]:
        values *= shares
        values += factors.take(stretches, 1)
    return values


def losses(splines: Splines) -> Array:
    """(keys, width): about how far each curve would move without that key. It means nothing for an end."""
    at, knots = splines.at, splines.knots.transpose(1, 2, 0)
    before, after = np.diff(at, prepend=-1) * 1.0, np.diff(at, append=splines.keyed.size) * 1.0
    earlier, later, length = np.roll(knots, 1, 2), np.roll(knots, -1, 2), before + after
    # Without it the curve misses the key by this value and slope, and by nothing at the keys on either side.
    share, rise = before / length, later[0] - earlier[0]
    rest = 1 - share
    miss = knots[0] - hermite(share, earlier[0], earlier[1] * length, later[0], later[1] * length)
    swerve = knots[1] - 6 * share * rest / length * rise - rest * (1 - 3 * share) * earlier[1]
    swerve -= share * (1 - 3 * rest) * later[1]
    value, slope = _POWERS[2:] @ _PROBED ** np.arange(4)
    return np.maximum(np.abs(value * miss + slope * before * swerve), np.abs(value * miss - slope * after * swerve)).T


def reduce_steps(fidelity: Fidelity, most: float = 1.0) -> Steps[Splines]:
    """A curve for each channel, such that no more than `most` of any allowance is used. It needs two frames.

    The frames are chosen for each group as a whole. Then each channel drops those that only the others need.
    """
    puppet = fidelity.puppet
    levers = (yield from part(fidelity.levers_m(), 0.0, 0.1)) / fidelity.tolerance_m
    wanted = _by_frames(_grouped(puppet.values, puppet.groups).transpose(0, 2, 1))
    everywhere = np.ones(wanted.shape[:2], bool)
    strays = Strays(fidelity)
    search = _Search(strays, most, levers, puppet.groups, wanted, calm_slopes(wanted, puppet.cyclic), everywhere)
    search.link_limbs()
    shared = yield from part(search.steps(*_BY_GROUP), 0.1, 0.6)

    slopes = np.zeros_like(wanted)
    slopes[shared.keyed] = shared.knots[:, 1]
    rows, places = search.places[:, np.argsort(search.channels)]
    wanted, slopes = (one[rows, :, places, None] for one in (shared.values, slopes))
    search = _Search(strays, most, levers, np.arange(len(rows))[:, None].tolist(), wanted, slopes, shared.keyed[rows])
    return (yield from part(search.steps(*_BY_CHANNEL), 0.6, 1.0))


def _by_frames(values: Array) -> Array:
    """The same, laid out so that `_flat` need not copy it."""
    return np.ascontiguousarray(_flat(values)).T.reshape(values.shape)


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
        strays: Strays,
        most: float,
        levers: Array,
        groups: Groups,
        wanted: Array,
        slopes: Array,
        allowed: Array,
    ) -> None:
        fidelity = self.fidelity = strays.fidelity
        self.strays, self.puppet, self.most = strays, fidelity.puppet, most
        self.wanted, self.slopes, self.allowed = _by_frames(wanted), _by_frames(slopes), allowed
        self.places, self.channels = _places(groups), np.concatenate(groups)
        self.levers = _grouped(levers.T, groups).astype(np.float32)  # (groups, width, columns)
        self.moves = self.levers.any(1)
        self._kinds = np.unique(self.moves, axis=0, return_inverse=True)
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
        knots = np.array([_flat(one).take(np.flatnonzero(self.allowed), 1) for one in (self.wanted, self.slopes)])
        splines = Splines(self.allowed, knots.transpose(2, 0, 1), self.wanted)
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
        at, reach = splines.at, self.levers.max(2)
        cost = _REFITTED * norm(losses(splines) * reach.T.take(at // keyed.shape[1], 1).T) * self.care.take(at)
        if shares is not None:
            columns = np.ascontiguousarray(shares.T)
            errors = np.array([columns[moved].max(0, initial=0) for moved in self._kinds[0]])[self._kinds[1].ravel()]
            after = np.maximum.reduceat(errors.ravel(), at)
            cost += np.maximum(after, np.roll(after, 1))
        costs = np.zeros(keyed.shape)
        costs.ravel()[at] = cost
        costs[self.forced] = np.inf
        cost = self._shared(costs).take(at)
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
        rows, places = self.places[:, np.argsort(self.channels)]
        done = 0
        while True:
            steps = self.strays.shares(splines.values.transpose(2, 0, 1)[places, rows])
            shares = (yield from part(steps, 1 - 0.7**done, 1 - 0.7 ** (done + 1))) / self.most
            if shares.max() <= 1 or done == rounds or (splines.keyed == self.allowed).all():
                return splines, shares
            keyed = splines.keyed | self._splits(splines, shares)
            if (late := done - _PATIENCE) >= 0 or (keyed == splines.keyed).all():
                near = running_max((shares > 1).astype(np.int8), min(2 ** max(late, 0), len(shares))) > 0
                keyed |= (self.moves | (late > 3)).astype(np.float32) @ near.T.astype(np.float32) > 0
            splines, done = self.fitted(splines, keyed & self.allowed), done + 1

    def _splits(self, splines: Splines, shares: Array) -> Array:
        """For each peak of error, a key in the groups that add most to it; at most one between two keys."""
        keyed, count = splines.keyed, splines.keyed.shape[1]
        frames, columns = np.divmod(np.flatnonzero(shares > 1), shares.shape[1])
        is_peak = shares[frames, columns] >= shares[np.clip(frames + np.c_[-2:3], 0, count - 1), columns].max(0)
        frames, columns = frames[is_peak], columns[is_peak]
        seen, which = np.unique(frames, return_inverse=True)
        near = np.clip(seen + np.c_[-1:2], 0, count - 1)
        values, wanted = (one.transpose(2, 0, 1).take(near, 2) for one in (splines.values, self.wanted))
        misses = np.abs(values - wanted, dtype=np.float32, casting="same_kind").max(2).take(which, 2)
        misses *= self.levers.swapaxes(0, 1).take(columns, 2)
        blames = np.sqrt(np.einsum("wgp,wgp->gp", misses, misses))
        groups, own = np.divmod(np.flatnonzero((blames >= self.blamed * blames.max(0)) & (blames > 0)), len(frames))
        frames, columns = frames[own], columns[own]
        at, peaks = splines.at, groups * count + frames
        lengths = np.diff(at, append=keyed.size)
        stretch = np.searchsorted(at, peaks, "right") - 1
        stretch -= (at[stretch] == peaks) & (lengths[stretch - 1] > lengths[stretch])
        quarter = (lengths[stretch] + 2) // 3 * (lengths[stretch] > 1)
        places = np.clip(peaks, at[stretch] + quarter, at[stretch] + lengths[stretch] - np.maximum(quarter, 1))
        spare = np.flatnonzero(self.allowed & ~keyed)
        earlier, later = spare.take(np.searchsorted(spare, places) + np.c_[-1:1], mode="clip")
        places = np.where(places - earlier <= later - places, earlier, later)
        worst_first = np.argsort(-shares[frames, columns], kind="stable")
        added = np.zeros_like(keyed)
        added.flat[places[worst_first[np.unique(stretch[worst_first], return_index=True)[1]]]] = True
        # Two joints of a planted limb may ask for a key in the same stretch, and one serves both.
        for chain in self.chains:
            asked, stretches = added[chain].any(0), np.cumsum(keyed[chain].all(0))
            again = np.flatnonzero(asked)[1:][np.diff(stretches[asked]) == 0]
            added[chain[0], chain[1][:, again]] = False
        return added
