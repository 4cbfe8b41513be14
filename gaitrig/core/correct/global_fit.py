"""The first layer: one scale and offset of the root's path, which can add no jerk (thesis 6.1.1)."""

from __future__ import annotations

import numpy as np

from ..gait.footholds import Floor
from ..gait.ground import Ground
from ..gait.tracks import BALL, Tracks
from ..rotations import Array, dot
from .plants import Plants, pivot_steps_m

# Each is the size of evidence that counts as much as leaving the path alone.
_DOUBT_M_S = 0.15
_DOUBT_BOB_M = 0.06
_DOUBT_SPREAD_M = 0.2


def global_shift_m(tracks: Tracks, ground: Ground, floor: Floor, held: Plants) -> Array:
    """(frames, 3): the move of the whole body that leaves planted feet with the least slip and hover."""
    shift = np.zeros((tracks.frames, 3))
    if not held.touching.any():
        return shift
    clearance = tracks.soles_m[..., 2] - floor.heights_m
    if not ground.in_place and tracks.frames > 1:
        shift[:, :2] = _travel_gain(tracks, clearance, held) * (tracks.pelvis_m - tracks.pelvis_m[0])[:, :2]

    # Height: hover + A · pelvis + B is least. The pelvis's place along the floor takes up a tilt.
    flat = _flatness(clearance, tracks.size)
    weights = held.grip * flat / (held.grip * flat).sum()
    mass, hover = weights.sum(1), (weights * clearance[..., : BALL + 1].min(-1)).sum(1)
    shift[:, 2] = -hover.sum()
    if not ground.uneven:
        path = tracks.pelvis_m - mass @ tracks.pelvis_m
        doubt = np.diag(np.array([_DOUBT_SPREAD_M, _DOUBT_SPREAD_M, _DOUBT_BOB_M]) * tracks.size) ** 2
        shift[:, 2] -= path @ np.linalg.solve((path.T * mass) @ path + doubt, hover @ path)
    return shift


def _travel_gain(tracks: Tracks, clearance_m: Array, held: Plants) -> float:
    """The k for which slip + k · travel is least; the path is scaled by 1 + k."""
    slips = pivot_steps_m(tracks.soles_m, clearance_m, held.chosen, tracks.size)[..., :2]
    travel = np.diff(tracks.pelvis_m[:, None, :2], axis=0)
    weights = held.stuck
    weights = weights * _flatness(clearance_m, tracks.size)[1:]  # a rolling foot's pivot is less certain
    doubt = weights.sum() * (_DOUBT_M_S * tracks.size * tracks.frame_time_s) ** 2 + 1e-18
    gain = -(weights * dot(slips, travel)).sum() / ((weights * dot(travel, travel)).sum() + doubt)
    return float(np.clip(gain, -0.7, 2.0))


def _flatness(clearance_m: Array, size: float) -> Array:
    return 1 / (1 + (np.ptp(clearance_m[..., : BALL + 1], axis=-1) / (0.02 * size)) ** 2)
