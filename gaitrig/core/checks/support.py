"""What holds a body up, as far as the heights of its joints show."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..rotations import Array
from ..signals import frames_in, rate, running_max, smooth
from .landmarks import Landmarks

_STEADY_M_S, _STEADY_S = 0.15, 0.03  # the lowest joint keeps its height for this long on either side
_FALLING_M_S2 = 4.0  # well under gravity: the pelvis is not the centre of mass, and keyed jumps are slow
_FLOOR_PERCENTILE = 20
_LEVEL_STEP_M = 0.005


@dataclass(frozen=True, eq=False)
class Support:
    """Arrays run along samples."""

    lowest_m: Array  # the height of the lowest joint
    resting: Array  # whether the body rests at that height
    on_feet: Array  # whether that joint is a foot's, or as good as
    falling: Array

    @classmethod
    def of(cls, marks: Landmarks, size: float) -> Support:
        at, step_s = marks.samples_m, marks.sample_s
        lowest_m = np.min([path[:, 2] for path in at.values()], 0)
        on_feet = np.min([path[:, 2] for path in marks.feet_m], 0) < lowest_m + 0.03 * size
        height_m = smooth(at["pelvis"][:, 2], 0.04 / step_s)
        drop = np.diff(height_m, 2) / step_s**2 < -_FALLING_M_S2
        falling = running_max(np.pad(drop, 1, "edge") * 1.0, 1) > 0 if len(drop) else np.zeros(len(lowest_m), bool)
        speed_m_s = running_max(np.abs(rate(lowest_m, step_s)), frames_in(_STEADY_S, step_s))
        resting = (speed_m_s < _STEADY_M_S * size**0.5) & ~falling
        if {"head", "left wrist", "right wrist"} <= at.keys():  # it may hang by its hands
            resting &= np.minimum(at["left wrist"][:, 2], at["right wrist"][:, 2]) < at["head"][:, 2]
        return cls(lowest_m, resting, on_feet, falling)

    def floor_m(self, percentile: float = _FLOOR_PERCENTILE) -> float:
        """A low level among those on which the feet rest; failing that, any part; failing that, the lowest it gets."""
        for chosen in (self.resting & self.on_feet, self.resting):
            if chosen.any():
                return float(np.percentile(self.lowest_m[chosen], percentile))
        return float(self.lowest_m.min())

    @property
    def levels_m(self) -> Array:
        """The heights on which it rests, and the world's floor."""
        return np.unique(np.round(np.append(self.lowest_m[self.resting], 0.0) / _LEVEL_STEP_M)) * _LEVEL_STEP_M

    def gap_m(self, levels_m: Array) -> Array:
        """From the lowest joint to the nearest of the sorted `levels_m`; zero under them all."""
        above = np.searchsorted(levels_m, self.lowest_m)
        padded = np.concatenate([[np.inf], levels_m, [np.inf]])
        return np.where(above > 0, np.minimum(self.lowest_m - padded[above], padded[above + 1] - self.lowest_m), 0.0)
