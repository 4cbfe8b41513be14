"""A take that was cut to one stride. No foot lands twice in it, so it is read as a loop whose ends nearly meet."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..body.tracks import TIP, Tracks
from ..maths.rotations import Array, norm
from .events import Event
from .strides import Stride

_LONGEST_S = 4.0
_MOST_GAP = 0.08  # between the ends' poses, as a share of how far the feet go about the pelvis
_MOST_SHARE, _MOST_FRAMES = 0.04, 1.6  # by which the take is longer or shorter than the stride; either will do
_LEAST_PATH_M = 0.5
_IN_PLACE_M = 0.1  # less travel in a stride is a wander on a treadmill


def period_frames(tracks: Tracks) -> int | None:
    """The frames of a lap, if the feet end about as they began."""
    if tracks.frames < 6 or tracks.frames * tracks.frame_time_s > _LONGEST_S:
        return None
    poses_m = (tracks.soles_m[:, :, :TIP] - tracks.pelvis_m[:, None, None]).reshape(tracks.frames, -1)
    steps_m, gap_m = np.diff(poses_m, axis=0), poses_m[-1] - poses_m[0]
    path_m, onwards_m = norm(steps_m).sum(), (steps_m[0] + steps_m[-1]) / 2
    if path_m < _LEAST_PATH_M * tracks.size or norm(gap_m) > _MOST_GAP * path_m:
        return None
    over = gap_m @ onwards_m / (onwards_m @ onwards_m + 1e-12)
    return tracks.frames - int(over > -0.5) if abs(over) <= max(_MOST_SHARE * tracks.frames, _MOST_FRAMES) else None


def is_one_cycle(strides: Sequence[Stride]) -> bool:
    return sorted(one.side for one in strides if one.kind in ("walk", "run")) == [0, 1] and len(strides) == 2


def unrolled(paths_m: Array, pelvis_m: Array, period: int, laps: int) -> Array:
    """(frames, points, 3) for so many laps. Each goes on from the last, with the gap at the seam spread over it."""

    def gap_m(path_m: Array) -> Array:
        step_m = (path_m[-1] - path_m[-2] + path_m[1] - path_m[0]) / 2
        return np.asarray(path_m[-1] + (period == len(path_m)) * step_m - path_m[0])

    travel_m, at = gap_m(pelvis_m) * (1, 1, 0), np.arange(laps * period)[:, None, None]
    travel_m = travel_m * (norm(travel_m) > _IN_PLACE_M)
    miss_m = np.nan_to_num(gap_m(paths_m) - travel_m)
    return np.asarray(paths_m[at.ravel() % period] + at // period * travel_m - (at % period / period - 0.5) * miss_m)


def in_lap(
    events: Sequence[Event], strides: Sequence[Stride], first_s: float, lap_s: float
) -> tuple[tuple[Event, ...], tuple[Stride, ...]]:
    """Those that begin in this lap of an unrolled take."""
    low_s, high_s = first_s - 1e-6, first_s + lap_s - 1e-6
    return (
        tuple(replace(one, time_s=max(one.time_s, first_s)) for one in events if low_s <= one.time_s < high_s),
        tuple(one.shifted(max(first_s - one.start_s, 0.0)) for one in strides if low_s <= one.start_s < high_s),
    )
