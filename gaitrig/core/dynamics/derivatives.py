"""From a take's frames to what its segments need, with the capture's noise filtered out.

Momenta are differentiated in the world, not angles in their joints: the filter is then linear in every force, so
noise adds no bias and the mean reaction stays the weight.
"""

from __future__ import annotations

import numpy as np

from ..maths.rotations import Array, inverse, multiply, to_rotvec
from ..maths.signals import smooth
from .masses import Masses
from .newton_euler import Segments, Wrenches

CUTOFF_HZ = 6.0  # for a figure of ordinary size; a larger one moves more slowly
_SIGMA_PERIODS = 0.1986  # puts the filter's half power at the cutoff
_END_SIGMAS = 1.5


def segment_needs(
    segments: Segments, masses: Masses, frame_time_s: float, cutoff_hz: float, floor_m: Array
) -> Wrenches:
    """`floor_m` (frames, 3) is how far the ground has moved. Fewer than three frames are taken to stand still."""
    centres_m = segments.places_m + segments.levers_m - floor_m[:, None]
    if len(centres_m) < 3:
        return segments.needs(masses, np.zeros_like(centres_m), np.zeros_like(centres_m))
    steps_rad = to_rotvec(multiply(segments.rotations[1:], inverse(segments.rotations[:-1])))
    before, after = (Segments(*(one[own] for one in vars(segments).values())) for own in (slice(-1), slice(1, None)))
    # The spin's running total is to a torque what a place is to a force.
    swept = np.zeros_like(centres_m)
    swept[1:] = np.cumsum(before.times_inertia(masses, steps_rad) + after.times_inertia(masses, steps_rad), 0) / 2
    changes, heavy = np.zeros((2, *centres_m.shape)), masses.masses_kg > 0
    for change, path in zip(changes, (centres_m, swept)):
        change[:, heavy] = acceleration(path[:, heavy], frame_time_s, cutoff_hz)
    return segments.needs(masses, *changes)


def acceleration(path: Array, frame_time_s: float, cutoff_hz: float) -> Array:
    """The second derivative below the cutoff, with no lag. A parabola's is exact up to both ends."""
    sigma = _SIGMA_PERIODS / cutoff_hz / frame_time_s
    margin = int(6 * sigma) + 3
    flat = path.reshape(len(path), -1)
    longer = np.concatenate([_lead_in(flat, sigma, margin), flat, _lead_in(flat[::-1], sigma, margin)[::-1]])
    once = smooth(np.diff(longer, 2, axis=0), sigma)
    twice = 2 * once - smooth(once, sigma)  # gives back what one blur takes from the slow motion
    return np.asarray(twice[margin - 1 : 1 - margin].reshape(path.shape) / frame_time_s**2)


def _lead_in(path: Array, sigma_frames: float, count: int) -> Array:
    """Frames before the first, on the parabola that fits the start."""
    width = max(_END_SIGMAS * sigma_frames, 1.0)
    at = np.arange(min(len(path), int(4 * width) + 1)) / width
    weights = np.exp(-(at**2) / 4)[:, None]
    fit = np.linalg.pinv(np.vander(at, 3) * weights) @ ((path[: len(at)] - path[0]) * weights)
    return np.asarray(path[0] + np.vander(np.arange(-count, 0) / width, 3) @ fit)
