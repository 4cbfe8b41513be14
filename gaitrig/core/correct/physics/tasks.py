"""The tasks that Physics adds to the whole-body solve."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...dynamics.masses import Masses
from ...maths.least_squares import Rows
from ...maths.rotations import UP, Array, cross, norm
from ..posture.linkage import Moved
from ..posture.tasks import pushing
from .cone import Pushes, edges_of
from .laws import Demands
from .momentum import Momentum, skew

_POSSIBLE, _MOST_PULL = 1000.0, 30.0  # for a body weight
_GENTLE = 0.5  # or all the speed for a jump would come in its last frame on the ground
_CENTRED = 300.0
_ABOVE_FLOOR, _ONSET_M = 1e4, 0.003


class Possible:
    """The wrench that the motion needs is one that its support can give: in flight, none."""

    def __init__(self, had: Demands, at: Array, corners: Array, bears: Array, excused: Array, counts: Array) -> None:
        """`at` picks this solve's nodes from the arrays. `excused` wrenches are given, and `counts` weighs the rest."""
        laws, centre_m, forces, inner = had.laws, had.centre_m, had.wrenches[:, :3], at[1:-1]
        self.laws, self.own = laws, np.flatnonzero(laws.nodes[at[2:]] - laws.nodes[at[:-2]] == 2 * laws.every)
        inner = inner[self.own]
        self.centre_m, self.counts = centre_m[inner], counts[inner]
        self.outside = (laws.outside - excused - had.jitter)[inner]
        self.forces, self.flying = (forces - excused[:, :3])[inner], laws.flying[inner]
        self.pushes, self._pulls = Pushes(edges_of(corners[inner], bears[inner])), np.zeros(len(inner))

    def rows(self, moved: Moved) -> Iterator[Rows]:
        laws, own = self.laws, self.own
        if not len(own):
            return
        momentum = Momentum.of(moved.matrix, laws.masses)
        wrenches = momentum.needs(laws.step_s, laws.lever_m)[own] + self.outside
        slopes, centre = momentum.slopes(moved, laws.step_s, laws.lever_m)
        # The support's corners are given from where the centre of mass was, so torques are taken about there.
        slopes, away = slopes[:, own], (momentum.centre_m[own + 1] - self.centre_m) / laws.lever_m
        slopes[:, :, 3:] += skew(away) @ slopes[:, :, :3]
        slopes[1, :, 3:] -= skew(wrenches[:, :3]) @ centre[own + 1] / laws.lever_m
        wrenches[:, 3:] += cross(away, wrenches[:, :3])
        self._wrenches, self._slopes = wrenches, slopes

        before, now, after = slopes[:, :, :3].reshape(3, 3 * len(own), -1)
        added = wrenches[:, :3] - self.forces
        yield Rows(own.repeat(3), before, _GENTLE * ~self.flying.repeat(3), -added.ravel(), now, after)

        weights = _POSSIBLE * self.counts / np.maximum(self._pulls / _MOST_PULL, 1)[:, None] + 1e-6
        stiffness, aims = self.pushes.pull(weights)
        scales, axes = np.linalg.eigh(stiffness)
        before, now, after = (axes.swapaxes(1, 2) @ slopes).reshape(3, 6 * len(own), -1)
        targets = ((aims - wrenches)[:, None] @ axes).ravel()
        yield Rows(own.repeat(6), before, scales.ravel(), targets, now, after)

    def follow(self, step: Array) -> None:
        if len(self.own):
            changes = sum((one @ step[self.own + lag, :, None])[..., 0] for lag, one in enumerate(self._slopes))
            self._pulls = norm(self.pushes.follow(self._wrenches + changes))


@dataclass(frozen=True, eq=False)
class CentreOfMassTarget:
    """The centre of mass keeps the place over the ankles that Balance gave it."""

    masses: Masses
    ankles: list[int]

    def rows(self, moved: Moved) -> Iterator[Rows]:
        posed, count = moved.linkage.posed, len(moved.values)
        momentum = Momentum.of(moved.matrix, self.masses)
        misses_m = Momentum.of(posed.matrix, self.masses).centre_m - momentum.centre_m
        slopes = momentum.twists(moved)[0].sum(1)
        for ankle in self.ankles:
            now_m = moved.place_m(ankle, posed.at_m(ankle))
            misses_m += (now_m - posed.at_m(ankle)) / len(self.ankles)
            slopes -= moved.twist(ankle, now_m)[0] / len(self.ankles)
        weights = np.full(2 * count, _CENTRED / moved.linkage.body.size**2)
        yield Rows(np.arange(count).repeat(2), np.concatenate(slopes[:, :2]), weights, misses_m[:, :2].ravel())


@dataclass(frozen=True, eq=False)
class Tread:
    """A foot keeps its path, the more firmly the nearer it is to the floor. It stays above that, and gains no jolt."""

    ankle: int
    weights: Array  # (nodes,)
    room_m: Array  # (nodes,): how far it may come down
    smoothness: Array  # (nodes - 2,): the weight of its change's second differences

    def rows(self, moved: Moved) -> Iterator[Rows]:
        was_m, size = moved.linkage.posed.at_m(self.ankle), moved.linkage.body.size
        nodes, now_m = np.arange(len(was_m)), moved.place_m(self.ankle, was_m)
        slopes = moved.twist(self.ankle, now_m)[0]
        yield Rows(nodes.repeat(3), np.concatenate(slopes), self.weights.repeat(3) / size**2, (was_m - now_m).ravel())
        before, own, after = (slopes[lag : len(nodes) - 2 + lag].reshape(-1, slopes.shape[-1]) for lag in range(3))
        bends_m = np.diff(was_m - now_m, 2, axis=0).ravel()
        yield Rows(nodes[:-2].repeat(3), before, self.smoothness.repeat(3) / size**2, bends_m, -2 * own, after)
        depths_m = (was_m - now_m) @ UP - self.room_m
        if (under := np.flatnonzero(depths_m > 0)).size:
            yield Rows(under, slopes[under, 2], *pushing(depths_m[under], _ABOVE_FLOOR / size**2, _ONSET_M * size))


@dataclass(frozen=True, eq=False)
class Stiff:
    """Joints keep their rotations more firmly than they otherwise would."""

    weights: dict[int, Array]  # by joint, (nodes,)

    def rows(self, moved: Moved) -> Iterator[Rows]:
        linkage = moved.linkage
        for joint in self.weights.keys() & linkage.columns.keys():
            nodes = np.flatnonzero(self.weights[joint])
            for column in range(linkage.size)[linkage.columns[joint]]:
                factors = np.tile(np.eye(linkage.size)[column], (len(nodes), 1))
                yield Rows(nodes, factors, self.weights[joint][nodes], -moved.values[nodes, column])


@dataclass(frozen=True, eq=False)
class Even:
    """A joint's change is smoother than it otherwise would be."""

    joint: int
    weights: Array  # (nodes - 2,): of its second differences

    def rows(self, moved: Moved) -> Iterator[Rows]:
        linkage = moved.linkage
        for column in range(linkage.size)[linkage.columns.get(self.joint, slice(0))]:
            factors = np.tile(np.eye(linkage.size)[column], (len(self.weights), 1))
            bends = np.diff(moved.values[:, column], 2)
            yield Rows(np.arange(len(bends)), factors, self.weights, -bends, -2 * factors, factors)


@dataclass(frozen=True, eq=False)
class Steady:
    """The change stands still from these nodes to the next."""

    nodes: Array

    def rows(self, moved: Moved) -> Iterator[Rows]:
        size = moved.linkage.size
        factors, steps = np.tile(np.eye(size), (len(self.nodes), 1)), np.diff(moved.values, axis=0)[self.nodes]
        yield Rows(self.nodes.repeat(size), -factors, np.full(len(factors), 1e5), -steps.ravel(), factors)
