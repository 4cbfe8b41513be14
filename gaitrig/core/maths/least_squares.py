"""Weighted least squares over named unknowns that run through time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .banded import solve_banded, solve_linked
from .rotations import Array
from .signals import running_max

Values = dict[str, Array]  # unknown -> (frames, size)

_FIXED = 1e14
_FEW_FRAMES = 2000  # up to which all parts of an unknown are quicker at once than one by one
_STENCILS = ((1.0,), (-1.0, 1.0), (1.0, -2.0, 1.0))


@dataclass(frozen=True, eq=False)
class Term:
    """The cost `weight · |Σ factor · unknown - target|²` on every frame.

    A number as factor makes one row for each part of the unknown; an array `(size,)` or `(frames, size)` makes
    one row of their dot product. Order 1 or 2 costs first or second differences, and has as many frames fewer.
    """

    factors: Mapping[str, Array | float]
    weight: Array | float  # a number, (frames,) or (frames, rows)
    target: Array | float = 0.0  # a number, (frames,) or (frames, rows)
    order: int = 0


@dataclass(frozen=True, eq=False)
class Rows:
    """The cost `weight · (factors · unknowns - target)²` for each row, over all the unknowns of its own frame."""

    frames: Array  # (rows,)
    factors: Array  # (rows, unknowns)
    weights: Array
    targets: Array
    next_factors: Array | None = None  # of the following frame's unknowns
    third_factors: Array | None = None  # and of the one after that

    @property
    def by_frame(self) -> list[Array]:
        return [own for own in (self.factors, self.next_factors, self.third_factors) if own is not None]


def pin(name: str, size: int, free: Array, begun: Array | None = None) -> Term:
    """Hold an unknown at zero on the frames that are not `free`, and at `begun` on the first ones."""
    fixed, target = ~free, np.zeros((len(free), size))
    if begun is not None:
        fixed[: len(begun)], target[: len(begun)] = True, begun
    return Term({name: 1.0}, _FIXED * fixed, target)


@dataclass(eq=False)
class _Equations:
    """Frames are the last axis. Each is coupled to the next two."""

    blocks: Array  # (n, n, frames): within a frame
    links: Array  # (2, n, frames): of each unknown with itself, which is all that smoothness needs
    right: Array  # (n, frames)
    others: Array | None = None  # (2, n, n, frames): any further coupling

    def map(self, change: Callable[[Array], Array]) -> _Equations:
        return _Equations(*(one if one is None else change(one) for one in vars(self).values()))  # type: ignore[arg-type]

    def band(self, lag: int) -> Array:
        """(n, n, frames)."""
        if not lag:
            return self.blocks
        if self.others is None:
            self.others = np.zeros((2, *self.blocks.shape))
        return self.others[lag - 1]

    def diagonal(self, lag: int) -> Array:
        """(n, frames)."""
        return self.links[lag - 1] if lag else np.einsum("iit->it", self.blocks)

    def solved(self) -> Array:
        if self.others is None:
            return solve_linked(self.blocks, self.links, self.right)
        bands = np.concatenate([self.blocks[None], self.others])
        np.einsum("liit->lit", bands)[1:] += self.links
        return solve_banded(bands, self.right)


class Problem:
    """Normal equations with the terms that never change already in them."""

    def __init__(
        self, frames: int, sizes: Mapping[str, int], terms: Iterable[Term] = (), rows: Sequence[Rows] = ()
    ) -> None:
        stops = np.cumsum(list(sizes.values())).tolist()
        self._parts = {name: range(stop - size, stop) for (name, size), stop in zip(sizes.items(), stops)}
        size = stops[-1]
        self._steady = _Equations(np.zeros((size, size, frames)), np.zeros((2, size, frames)), np.zeros((size, frames)))
        for term in terms:
            self._add(term, self._steady)
        for own in ([one for one in rows if len(one.by_frame) == span] for span in (1, 2, 3)):
            if sum(len(one.frames) for one in own):
                self._add_rows(own)

    def solve(self, terms: Sequence[Term] = (), now: Values | None = None, loose: Array | None = None) -> Values:
        """The unknowns of least cost, with these further terms. Frames that are not `loose` stay as they are `now`."""
        equations = self._steady.map(np.copy) if terms else self._steady
        for term in terms:
            self._add(term, equations)
        if now is None or loose is None or loose.all():
            solution = equations.solved()
        else:
            solution = np.concatenate([now[name] for name in self._parts], 1)
            # Two held frames on each side cut a loose stretch off from the rest, which need not be solved.
            near = np.flatnonzero(running_max(loose * 1.0, 2))
            equations, hold = equations.map(lambda one: one.take(near, -1)), _FIXED * ~loose[near]
            equations.diagonal(0)[:] += hold
            equations.right += hold * solution[near].T
            solution[loose] = equations.solved()[loose[near]]
        return {name: solution[:, part.start : part.stop] for name, part in self._parts.items()}

    def _add(self, term: Term, equations: _Equations) -> None:
        right = equations.right
        count, stencil = right.shape[1] - term.order, _STENCILS[term.order]
        if count <= 0:
            return
        pairs = [(a, b, stencil[a] * stencil[b]) for a in range(len(stencil)) for b in range(a, len(stencil))]
        if len(term.factors) == 1 and count <= _FEW_FRAMES:
            ((name, factor),) = term.factors.items()
            if np.ndim(factor) == 0 and len(part := self._parts[name]) > 1:
                own, weighted = slice(part.start, part.stop), np.transpose(term.weight) * factor
                pull, coupling = weighted * np.transpose(term.target), weighted * factor
                for lag, share in enumerate(stencil):
                    right[own, lag : lag + count] += share * pull
                for lag, later, share in pairs:
                    equations.diagonal(later - lag)[own, lag : lag + count] += share * coupling
                return
        for number, row in enumerate(self._rows(term)):
            weight, target = (_column(value, number) for value in (term.weight, term.target))
            pulls = isinstance(target, np.ndarray) or target != 0
            for i, factor in row if np.any(weight) else ():
                weighted = weight * factor
                pull = weighted * target
                for lag, share in enumerate(stencil) if pulls else ():
                    right[i, lag : lag + count] += share * pull
                for j, other in row:
                    coupling = weighted * other
                    for lag, later, share in pairs:
                        is_link = i == j and later > lag
                        band = equations.links[later - lag - 1, i] if is_link else equations.band(later - lag)[i, j]
                        band[lag : lag + count] += share * coupling

    def _add_rows(self, rows: Sequence[Rows]) -> None:
        """All of them span equally many frames."""
        size, count = self._steady.right.shape
        weights = np.concatenate([one.weights for one in rows])
        frames = np.concatenate([one.frames for one in rows])
        parts = [[*one.by_frame, one.targets[:, None]] for one in rows]
        order = np.flatnonzero(weights > 0)
        order = order[np.argsort(frames[order], kind="stable")]
        if not len(order):
            return
        # Each frame's rows are stacked, so that one product gives all its normal equations.
        frames, scaled = frames[order], np.block(parts)[order] * np.sqrt(weights[order, None])
        ranks = np.arange(len(frames)) - np.searchsorted(frames, frames)
        stacked = np.zeros((count, ranks.max() + 1, scaled.shape[1]))
        stacked[frames, ranks] = scaled
        normal = (np.ascontiguousarray(stacked.swapaxes(1, 2)) @ stacked).transpose(1, 2, 0)
        blocks = [slice(lag * size, (lag + 1) * size) for lag in range(len(rows[0].by_frame))]
        for lag, own in enumerate(blocks):
            self._steady.right[:, lag:] += normal[own, -1, : count - lag]
            for later, other in enumerate(blocks[lag:]):
                self._steady.band(later)[..., lag:] += normal[own, other, : count - lag]

    def _rows(self, term: Term) -> list[list[tuple[int, Array | float]]]:
        """Each row as its unknowns' indices and their factors."""
        named = [(self._parts[name], factor) for name, factor in term.factors.items()]
        if all(np.ndim(factor) == 0 for _, factor in named):
            return [[(part[k], factor) for part, factor in named] for k in range(len(named[0][0]))]
        row = [(index, np.asarray(factor)[..., k]) for part, factor in named for k, index in enumerate(part)]
        return [[(index, factor) for index, factor in row if factor.ndim or factor]]


def _column(value: Array | float, number: int) -> Array | float:
    return value[:, number] if isinstance(value, np.ndarray) and value.ndim == 2 else value
