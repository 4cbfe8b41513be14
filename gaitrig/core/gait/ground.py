"""What the feet stand on."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ..body.tracks import Tracks
from ..character import Surface
from ..maths.rotations import Array
from ..maths.signals import local_mean, rms, smooth
from . import thresholds as th
from .stillness import Stillness

GroundKind = Literal["auto", "level", "uneven"]
GROUND_KINDS: tuple[GroundKind, ...] = ("auto", "level", "uneven")


@dataclass(frozen=True, eq=False)
class Ground:
    height_m: float = 0.0  # of a level floor, or of the lowest foothold of an uneven one
    # Steps or a slope, known only where the feet rest: (frames, sites, 4), the height and the normal under each foot.
    treads: Array | None = None
    # How a planted foot moves in a take that runs in place: (2,), or (frames, 2) where the belt changes speed.
    belt_m_s: Array = field(default_factory=lambda: np.zeros(2))
    surface: Surface | None = None  # the ground between the treads, where it is known
    # (frames, sites, 3): how much lower the ground must be under a heel, ball or tip that goes down past its edge.
    drops_m: Array | None = None

    @property
    def uneven(self) -> bool:
        return self.treads is not None

    @property
    def in_place(self) -> bool:
        return bool(np.any(self.belt_m_s))

    def take(self, frames: slice | Array) -> Ground:
        belt = self.belt_m_s[frames] if self.belt_m_s.ndim == 2 else self.belt_m_s
        treads, drops = (None if values is None else values[frames] for values in (self.treads, self.drops_m))
        return replace(self, belt_m_s=belt, treads=treads, drops_m=drops)

    def belt_travel_m(self, frames: int, frame_time_s: float) -> Array:
        """(frames, 3): how far the ground has moved since the first frame."""
        travel = np.zeros((frames, 3))
        travel[1:, :2] = np.cumsum(np.broadcast_to(self.belt_m_s, (frames, 2))[:-1], axis=0) * frame_time_s
        return travel


def find_belt(tracks: Tracks, still: Stillness, planted: Array) -> Array:
    """The ground's velocity, if the planted feet travel and the body does not. `planted` is (frames, sites)."""
    step_s = tracks.frame_time_s
    weights = (planted[1:] & planted[:-1]) / (1 + (still.flat_speed_m_s / th.TREADMILL_FLAT_M_S) ** 2) ** 2
    mass = weights.sum(1)
    if mass.sum() == 0:
        return np.zeros(2)
    slip = (still.slip_m_s * weights[..., None]).sum(1) / (mass[:, None] + 1e-12)
    feet = (still.drift_m_s + slip)[:, :2]
    steady = mass @ feet / mass.sum()
    belt = local_mean(feet, mass, th.TREADMILL_BLUR_S / step_s, steady)
    body = np.diff(smooth(tracks.pelvis_m[:, :2], th.TREADMILL_BLUR_S / step_s), axis=0) / step_s / tracks.size
    if rms(belt) < th.TREADMILL_M_S or rms(body) > th.IN_PLACE_SHARE * rms(belt):
        return np.zeros(2)
    # Feet that shuffle to and fro ride no belt.
    down = (planted[1:] & planted[:-1]).nonzero()
    moves = (still.drift_m_s[:, None] + still.slip_m_s)[down][:, :2]
    if rms(moves - belt[down[0]]) > th.TREADMILL_MISFIT_SHARE * rms(moves):
        return np.zeros(2)
    if rms(belt - steady) < th.TREADMILL_STEADY_SHARE * rms(belt):
        return steady * tracks.size
    return np.concatenate([belt, belt[-1:]]) * tracks.size
