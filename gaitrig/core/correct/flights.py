"""The spans in which a body flies, and the parabolas that its centre of mass should follow."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..dynamics.masses import GRAVITY_M_S2
from ..maths.rotations import UP, Array
from ..maths.signals import runs

_LONGEST_S = 1.5
_LEAP_M = 0.1, 0.2  # feet that rise less may be skimming the floor; feet that rise more have surely left it
_LEAST_FALL = 0.75, 0.15  # of gravity, for those two: a body that falls more gently stands, sits or hangs
_BELIEVED_M_S2 = 9.0, 12.7  # a fall within these is not hastened or slowed; floating shows sooner than a hard fall
_MOST_CHANGE_M = 0.2  # to a jump's height. Giants and miniatures get the nearest gravity within it


class Flight(NamedTuple):
    frames: slice  # from the last supported frame to the next one, or to an end of the take
    gravity_m_s2: float

    def to_arc_m(self, centre_m: Array, step_s: float) -> Array:
        """From the take's path, on these frames, to the free fall between their ends."""
        path = centre_m[self.frames]
        times_s = np.arange(len(path))[:, None] * step_s
        return UP * self.gravity_m_s2 / 2 * times_s * (times_s[-1] - times_s) - _off_chord(path)

    def clearance_m(self, lowest_m: Array) -> Array:
        """On these frames, how far the feet are above the lower of the flight's ends."""
        heights = lowest_m[self.frames]
        return np.maximum(heights - min(heights[0], heights[-1]), 0)


def find_flights(
    heights_m: Array, lowest_m: Array, supported: Array, size: float, scale: float, step_s: float
) -> Iterator[Flight]:
    """`heights_m` is the centre of mass's and `lowest_m` the feet's, on a body `scale` times its performer's size."""
    for start, stop in runs(~supported):
        frames = slice(max(0, start - 1), min(stop + 1, len(supported)))
        times_s = np.arange(frames.stop - frames.start) * step_s
        if len(times_s) < 3 or times_s[-1] > _LONGEST_S * max(1.0, size) ** 0.5:
            continue
        seen = float(-2 * np.polyfit(times_s, heights_m[frames], 2)[0])
        if seen / scale > GRAVITY_M_S2 * np.interp(_off_chord(lowest_m[frames]).max() / size, _LEAP_M, _LEAST_FALL):
            most = 8 * _MOST_CHANGE_M * size / times_s[-1] ** 2
            yield Flight(frames, float(np.clip(np.clip(seen, *_BELIEVED_M_S2), seen - most, seen + most)))


def _off_chord(path: Array) -> Array:
    return path - np.linspace(path[0], path[-1], len(path))
