"""The body's paths over the ground or belt, at any time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..body.tracks import BALL, HEEL, Tracks
from ..maths.rotations import UP, Array, cross, dot, unit
from .ground import Ground

_SAMPLES = 41


@dataclass(frozen=True, eq=False)
class Course:
    """Methods take arrays of times, and of sides that broadcast against them. An unknown time gives NaN."""

    tracks: Tracks  # on a treadmill, as if the belt stood still and the body travelled
    ground: Ground

    @classmethod
    def of(cls, tracks: Tracks, ground: Ground) -> Course:
        if ground.in_place:
            tracks = tracks.shifted(-ground.belt_travel_m(tracks.frames, tracks.frame_time_s))
        return cls(tracks, ground)

    def at(self, values: Array, times_s: Array, sides: Array | None = None) -> Array:
        """`values` between frames; with `sides`, their second axis is (left, right)."""
        frames = times_s / self.tracks.frame_time_s
        within = np.clip(np.nan_to_num(frames), 0, len(values) - 1)
        low = within.astype(int)
        before, after = (
            values[index] if sides is None else values[index, sides]
            for index in (low, np.minimum(low + 1, len(values) - 1))
        )
        share = np.where(np.isnan(frames), np.nan, within - low)
        return before + (after - before) * share.reshape(share.shape + (1,) * (values.ndim - 1 - (sides is not None)))

    def pelvis_m(self, times_s: Array) -> Array:
        return self.at(self.tracks.pelvis_m, times_s)

    def point_m(self, point: int, times_s: Array, sides: Array) -> Array:
        return self.at(self.tracks.soles_m[:, :, point], times_s, sides)

    def lowest_m(self, times_s: Array, sides: Array) -> Array:
        """The height of the sole's lowest point."""
        return self.at(self.tracks.soles_m[..., 2], times_s, sides).min(-1)

    def along_foot(self, times_s: Array, sides: Array) -> Array:
        return unit(self.point_m(BALL, times_s, sides) - self.point_m(HEEL, times_s, sides))

    def facing(self, times_s: Array) -> Array:
        """Level, from the feet's crosswise axes, which hold still however far a foot pitches."""
        both = np.arange(2)
        lefts = cross(self.at(self.tracks.ups, times_s[..., None], both), self.along_foot(times_s[..., None], both))
        return unit(cross(lefts.sum(-2), UP))

    def pitch_rad(self, times_s: Array, sides: Array) -> Array:
        """How far the ball is raised above the heel, against the ground there."""
        treads = self.ground.treads
        normal = UP if treads is None else unit(self.at(treads[..., 1:], times_s, sides))
        return np.arctan2(
            dot(self.along_foot(times_s, sides), normal), dot(self.at(self.tracks.ups, times_s, sides), normal)
        )


def spread(start_s: Array, end_s: Array, count: int = _SAMPLES) -> Array:
    """(spans, count) even times."""
    return start_s[:, None] + (end_s - start_s)[:, None] * np.linspace(0, 1, count)


def level(vectors: Array) -> Array:
    return vectors * (1.0, 1.0, 0.0)


def turn_rad(before: Array, after: Array) -> Array:
    """From one level direction to another, to the left."""
    return np.arctan2(cross(before, after)[..., 2], dot(before, after))
