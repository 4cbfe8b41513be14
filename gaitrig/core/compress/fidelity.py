"""A rig posed from its channels, and how far it strays in the world when they change."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..maths.progress import Steps
from ..maths.rotations import Array, norm, to_matrix, unit
from ..maths.signals import smooth

Groups = Sequence[Sequence[int]]
_PLANTED_SHARE = 0.5  # of the tolerance, for a bone in contact
SKIN_M = 0.05  # how far from a bone its skin is taken to be, since a twist moves no joint
_SLIP_PER_S = 1.0  # tolerances a second that a planted foot may gain in speed
_SLIP_BLUR_S = 0.04
_NUDGE = 2e-3
_PROBED_FRAMES = 5
_AT_ONCE = 16384  # bones times frames, whose matrices fit the processor's cache


def _axes_by_products() -> Array:
    """(3, 3, 10): a rotation's matrix is linear in the products of its quaternion's parts."""
    samples = unit(np.eye(4)[_PAIRS[0]] + np.eye(4)[_PAIRS[1]])
    products = samples[:, _PAIRS[0]] * samples[:, _PAIRS[1]]
    return np.linalg.solve(products, to_matrix(samples).reshape(-1, 9)).round().T.reshape(3, 3, -1)


_BY_FRAMES = 1, 3, 2, 0  # bones, axes and place, parts, frames: how poses lie in memory
_PAIRS = np.triu_indices(4)
_AXES = _axes_by_products()


def chained(
    space: Array, parents: Sequence[int], rests: Array, locations: Array, rotations: Array, scales: Array
) -> Array:
    """(frames, bones, 3, 4). Parents come first, -1 is the (frames, 4, 4) `space`, and `rests` are in the parents.

    The channels are (bones, parts, frames), as NumPy is quickest along frames. Rotations are unit quaternions.
    It works in single precision, as Blender does.
    """
    bones, _, frames = rotations.shape
    products, own = np.empty((bones, 10, frames), np.float32), np.empty((bones, 4, 3, frames), np.float32)
    for pair, (one, other) in enumerate(zip(*_PAIRS)):
        np.multiply(rotations[:, one], rotations[:, other], out=products[:, pair])
    table = (rests[:, None, :3, :3] @ _AXES.swapaxes(0, 1)).reshape(bones, 9, 10).astype(np.float32)
    np.matmul(table, products, out=own.reshape(bones, 12, frames)[:, :9])
    rests = rests.astype(np.float32)
    own[:, 3] = rests[:, :3, :3] @ locations + rests[:, :3, 3:]
    if (scales != 1).any():
        own[:, :3] *= scales[:, :, None]
    # Far from the origin, rounding at each bone would add up to a slip, so the places are summed in full.
    world, places = np.empty((bones + 1, 4, 3, frames), np.float32), np.empty((bones + 1, 3, frames))
    world[-1], places[-1] = space[:, :3].T, space[:, :3, 3].T
    for bone, parent in enumerate(parents):
        np.einsum("kjf,jif->kif", own[bone], world[parent, :3], out=world[bone])
        np.add(places[parent], world[bone, 3], out=places[bone])
    world[:, 3] = places
    return world[:-1].transpose(3, 0, 2, 1)


@dataclass(frozen=True, eq=False)
class Puppet:
    """A rig as a function of its channels, whatever lies between them and its bones."""

    values: Array  # (frames, channels)
    groups: Groups  # channels that share their keys
    pose: Callable[[Array, Array], Array]  # values and their frames -> (frames, bones, 3, 4), into the world in metres
    lengths: Array  # (bones,) along each one's Y, in its own units
    frame_time_s: float
    slow: bool = False  # whether to spare calls of `pose`, at the price of some keys
    cyclic: bool = False

    def pieces(self, values: Array, frames: Array) -> Iterator[tuple[slice, Array]]:
        """The poses of a few of the frames at a time."""
        size = 16 if self.slow else max(_AT_ONCE // len(self.lengths), 256)
        for start in range(0, len(frames), size):
            own = slice(start, start + size)
            yield own, self.pose(values[own].astype(np.float32, copy=False), frames[own])

    def posed(self, values: Array, frames: Array) -> Steps[Array]:
        parts = []
        for own, poses in self.pieces(values, frames):
            parts.append(poses.transpose(_BY_FRAMES))
            yield own.start / len(frames)
        return np.concatenate(parts, -1).transpose(3, 0, 2, 1)


@dataclass(frozen=True, eq=False)
class Plant:
    """A site: the points that it may rest on, and when it does."""

    bones: Sequence[int]  # that each point is fixed in
    points: Array  # (points, 3), in those bones' frames
    spans: Sequence[slice]

    def frames(self, count: int) -> Array:
        inside = np.zeros(count, bool)
        for span in self.spans:
            inside[span] = True
        return inside

    def paths_m(self, poses: Array) -> Array:
        """(points, 3, frames)."""
        own = poses.transpose(_BY_FRAMES)[list(self.bones)].reshape(len(self.points), 4, -1)
        return (self.points[:, None] @ own[:, :3].astype(float) + own[:, 3:]).reshape(len(own), 3, -1)


def _slip_m(paths_m: Array) -> Array:
    """How far the stillest point has moved since the frame before."""
    steps_m = np.diff(paths_m, prepend=paths_m[..., :1])
    return np.sqrt(np.einsum("pif,pif->pf", steps_m, steps_m).min(0))


class Fidelity:
    """Has a column for each bone, then one for the slip of each plant."""

    def __init__(self, puppet: Puppet, poses: Array, plants: Sequence[Plant], tolerance_m: float) -> None:
        self.puppet, self.poses, self.plants, self.tolerance_m = puppet, poses, plants, tolerance_m
        self.planted = [plant.frames(len(poses)) for plant in plants]
        self.allowed_m = np.full(poses.shape[:2], tolerance_m, order="F")
        for plant, frames in zip(plants, self.planted):
            self.allowed_m[np.ix_(frames, np.array(plant.bones))] = _PLANTED_SHARE * tolerance_m
        self._slips_m = [_slip_m(plant.paths_m(poses)) for plant in plants]
        skins = SKIN_M / np.maximum(np.median(norm(poses[..., :3].swapaxes(-1, -2)), axis=0), 1e-9)
        self._arms = np.stack([skins[:, 0], puppet.lengths, skins[:, 2]], 1).astype(np.float32)

    def gaps_m(self, poses: Array, others: Array) -> Array:
        """(frames, bones): the most that the head, the tail or the skin beside the head has moved."""
        gaps = np.subtract(poses.transpose(_BY_FRAMES), others.transpose(_BY_FRAMES), order="C")
        gaps[:, :3] *= self._arms[:, :, None, None]
        gaps[:, :3] += gaps[:, 3:]
        return np.sqrt(np.einsum("bkif,bkif->bkf", gaps, gaps).max(1)).T

    def slip_shares(self, paths_m: Sequence[Array]) -> Iterator[Array]:
        """(frames,) for each plant, whose points take these paths."""
        step_s = self.puppet.frame_time_s
        for own_m, frames, before_m in zip(paths_m, self.planted, self._slips_m):
            gained_m = (_slip_m(own_m) - before_m) * (frames & np.roll(frames, 1))
            yield smooth(gained_m, _SLIP_BLUR_S / step_s) * frames / (_SLIP_PER_S * self.tolerance_m * step_s)

    def levers_m(self) -> Steps[Array]:
        """(channels, columns): how far a unit of each channel typically moves each bone, or plant."""
        values = self.puppet.values
        count, channels = values.shape
        frames = np.unique(((np.arange(_PROBED_FRAMES) + 0.5) * count / _PROBED_FRAMES).astype(int))
        nudges = _NUDGE * np.maximum(1, np.abs(values).max(0) / 10)
        nudged = (values[frames] + np.diag(nudges)[:, None]).reshape(-1, channels)
        every = np.tile(frames, channels)
        gaps_m = self.gaps_m((yield from self.puppet.posed(nudged, every)), self.poses[every])
        levers_m = np.sqrt(np.square(gaps_m.reshape(channels, len(frames), -1)).mean(1)) / nudges[:, None]
        levers_m *= levers_m > 0.01 * levers_m.max(1, keepdims=True)  # the rest is an IK solver's noise
        return np.column_stack([levers_m, *(levers_m[:, list(plant.bones)].max(1) for plant in self.plants)])


class Strays:
    """How much of each allowance a search's values use. Only the frames that have changed are posed again."""

    def __init__(self, fidelity: Fidelity) -> None:
        self.fidelity, self._values = fidelity, fidelity.puppet.values.T.astype(np.float32, order="C")
        self._paths_m = [plant.paths_m(fidelity.poses) for plant in fidelity.plants]
        self._shares = np.zeros((fidelity.poses.shape[1] + len(fidelity.plants), len(fidelity.poses)), np.float32)

    def shares(self, values: Array) -> Steps[Array]:
        """(frames, columns), for (channels, frames) values."""
        fidelity, bones, values = self.fidelity, self.fidelity.poses.shape[1], values.astype(np.float32)
        frames, self._values = np.flatnonzero((values != self._values).any(0)), values
        for piece, poses in fidelity.puppet.pieces(values.take(frames, 1).T, frames):
            own: Array | slice = frames[piece]
            first, last = frames[piece][[0, -1]]
            if last - first < len(poses):
                own = slice(first, last + 1)
                was = fidelity.poses[own]
            else:
                was = fidelity.poses.transpose(_BY_FRAMES).take(frames[piece], 3).transpose(3, 0, 2, 1)
            self._shares[:bones, own] = (fidelity.gaps_m(poses, was) / fidelity.allowed_m[own]).T
            for plant, paths_m in zip(fidelity.plants, self._paths_m):
                paths_m[..., own] = plant.paths_m(poses)
            yield piece.start / len(frames)
        for row, shares in zip(self._shares[bones:], fidelity.slip_shares(self._paths_m)):
            row[:] = shares
        return self._shares.T
