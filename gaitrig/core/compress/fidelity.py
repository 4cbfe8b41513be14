"""A rig posed from its channels, and how far it strays in the world when they change."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..maths.progress import Steps
from ..maths.rotations import Array, norm, to_matrix
from ..maths.signals import smooth

Groups = Sequence[Sequence[int]]
_PLANTED_SHARE = 0.5  # of the tolerance, for a bone in contact
SKIN_M = 0.05  # how far from a bone its skin is taken to be, since a twist moves no joint
_SLIP_PER_S = 1.0  # tolerances a second that a planted foot may gain in speed
_SLIP_BLUR_S = 0.04
_NUDGE = 2e-3
_PROBED_FRAMES = 5


def basis(locations: Array, rotations: Array, scales: Array) -> Array:
    """(frames or 1, 4, 4)."""
    matrices = np.zeros((max(len(locations), len(rotations), len(scales)), 4, 4))
    matrices[:, :3, :3], matrices[:, :3, 3], matrices[:, 3, 3] = to_matrix(rotations) * scales[:, None], locations, 1
    return matrices


def chained(space: Array, parents: Sequence[int], rests: Array, bases: Sequence[Array]) -> Array:
    """(frames, bones, 3, 4). Parents come first, -1 is the (frames, 4, 4) `space`, and `rests` are in the parents."""
    world = np.empty((len(parents) + 1, *space.shape))
    world[-1] = space
    for bone, (parent, rest, own) in enumerate(zip(parents, rests, bases)):
        np.matmul(world[parent], rest @ own, out=world[bone])
    return world[:-1, :, :3].swapaxes(0, 1)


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

    def posed(self, values: Array, frames: Array) -> Steps[Array]:
        size, parts = 16 if self.slow else 512, []
        for start in range(0, len(frames), size):
            parts.append(self.pose(values[start : start + size].astype(np.float32), frames[start : start + size]))
            yield start / len(frames)
        return np.concatenate(parts)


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

    def slip_m(self, poses: Array) -> Array:
        """How far its stillest point has moved since the frame before."""
        own = poses[:, list(self.bones)]
        paths = np.einsum("fpij,pj->fpi", own[..., :3], self.points) + own[..., 3]
        return norm(np.diff(paths, axis=0, prepend=paths[:1])).min(1)


class Fidelity:
    """Has a column for each bone, then one for the slip of each plant."""

    def __init__(self, puppet: Puppet, poses: Array, plants: Sequence[Plant], tolerance_m: float) -> None:
        self.puppet, self.poses, self.plants, self.tolerance_m = puppet, poses, plants, tolerance_m
        self.planted = [plant.frames(len(poses)) for plant in plants]
        self.allowed_m = np.full(poses.shape[:2], tolerance_m)
        for plant, frames in zip(plants, self.planted):
            self.allowed_m[np.ix_(frames, np.array(plant.bones))] = _PLANTED_SHARE * tolerance_m
        self._slips_m = [plant.slip_m(poses) for plant in plants]
        skins = SKIN_M / np.maximum(np.median(norm(poses[..., :3].swapaxes(-1, -2)), axis=0), 1e-9)
        self._arms = np.stack([skins[:, 0], puppet.lengths, skins[:, 2]], 1).astype(np.float32)

    def gaps_m(self, poses: Array, others: Array) -> Array:
        """(frames, bones): the most that the head, the tail or the skin beside the head has moved."""
        gaps = np.ascontiguousarray((poses - others).transpose(3, 2, 0, 1), np.float32)
        gaps[:3] *= self._arms.T[:, None, None]
        gaps[:3] += gaps[3]
        return np.sqrt(np.square(gaps).sum(1).max(0))

    def shares(self, poses: Array) -> Array:
        """(frames, columns)."""
        step_s, columns = self.puppet.frame_time_s, [self.gaps_m(poses, self.poses) / self.allowed_m]
        for plant, frames, before_m in zip(self.plants, self.planted, self._slips_m):
            gained_m = (plant.slip_m(poses) - before_m) * (frames & np.roll(frames, 1))
            allowed_m = _SLIP_PER_S * self.tolerance_m * step_s
            columns.append((smooth(gained_m, _SLIP_BLUR_S / step_s) * frames / allowed_m)[:, None])
        return np.concatenate(columns, 1)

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
