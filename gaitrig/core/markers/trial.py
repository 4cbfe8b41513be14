"""The paths of a lab's markers, and filling the gaps in which one was not seen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..maths.rotations import Array
from ..maths.signals import hermite, interpolated, runs


@dataclass(frozen=True, eq=False)
class Trial:
    labels: tuple[str, ...]  # unique, without the subject's prefix
    positions_m: Array  # (frames, markers, 3), Z up, NaN in gaps
    frame_time_s: float
    unit_m: float = 1.0  # the file's
    up: str = "Z"  # the file's
    notes: tuple[str, ...] = ()  # what was inferred or left out
    warnings: tuple[str, ...] = ()
    subject: str = ""  # the prefix that the labels had, such as "Anna:"

    @property
    def frames(self) -> int:
        return len(self.positions_m)

    def of(self, labels: Sequence[str]) -> Array:
        """`(frames, len(labels), 3)`."""
        return self.positions_m[:, [self.labels.index(label) for label in labels]]


def is_seen(paths_m: Array) -> Array:
    return np.isfinite(paths_m).all(-1)


def bridged(path_m: Array, longest_frames: int) -> Array:
    """(frames, 3), with a cubic across each gap that is no longer than this."""
    path, seen = path_m.copy(), is_seen(path_m)
    for start, stop in runs(~seen):
        if start == 0 or stop == len(path) or stop - start > longest_frames:
            continue
        span = stop - start + 1
        chord = path[stop] - path[start - 1]
        leaves = (path[start - 1] - path[start - 2]) * span if start > 1 and seen[start - 2] else chord
        arrives = (path[stop + 1] - path[stop]) * span if stop + 1 < len(path) and seen[stop + 1] else chord
        share = np.arange(1, span)[:, None] / span
        path[start:stop] = hermite(share, path[start - 1], leaves, path[stop], arrives)
    return path


def from_neighbours(paths_m: Array) -> Array:
    """(frames, markers, 3) of one rigid part, with each marker placed by three or more others where it is missing."""
    paths, seen = paths_m.copy(), is_seen(paths_m)
    for marker in range(paths.shape[1]):
        missing = np.flatnonzero(~seen[:, marker] & (seen.sum(1) >= 3))
        patterns, which = np.unique(seen[missing], axis=0, return_inverse=True)
        for number, others in enumerate(patterns):
            frames, whole = missing[which.ravel() == number], np.flatnonzero(seen[:, marker] & seen[:, others].all(1))
            if not len(whole):
                continue
            # From both ends of the gap, since skin slides and the marker must not jump at either.
            after = np.searchsorted(whole, frames)
            first, last = whole[np.maximum(after - 1, 0)], whole[np.minimum(after, len(whole) - 1)]
            now = paths_m[frames][:, others]
            one, other = (_moved_rigidly(paths_m[at, marker], paths_m[at][:, others], now) for at in (first, last))
            paths[frames, marker] = one + (other - one) * ((frames - first) / np.maximum(last - first, 1))[:, None]
    return paths


def held(path: Array) -> Array:
    """(frames, columns), straight across every gap and level beyond the ends. Some frame must be known."""
    known = np.flatnonzero(is_seen(path))
    return interpolated(np.arange(len(path)), known, path[known])


def _moved_rigidly(points_m: Array, was_m: Array, now_m: Array) -> Array:
    """Where each point goes under the rigid move that best takes `was_m` (frames, markers, 3) to `now_m`."""
    before, after = was_m.mean(1), now_m.mean(1)
    left, _, right = np.linalg.svd((now_m - after[:, None]).swapaxes(1, 2) @ (was_m - before[:, None]))
    left[:, :, 2] *= np.sign(np.linalg.det(left @ right))[:, None]
    return after + (left @ right @ (points_m - before)[..., None])[..., 0]
