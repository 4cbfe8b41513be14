"""How still each foot is once the capture's own drift is taken away.

Velocities belong to the steps between frames, so that a contact of two frames shows. Lengths are scaled to `LEG_M`.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..rotations import Array, dot, norm, unit
from ..signals import frames_in, local_mean, running_min, smooth, weighted_median
from .tracks import BALL, HEEL, TIP, Tracks

_PIVOT_DOUBT_M = 0.018  # a rolling foot's true pivot may lie this far off the fitted sole


@dataclass(frozen=True, eq=False)
class Stillness:
    slip_m_s: Array  # (steps, 2, 3): of the stillest point of the sole, less the drift
    speed_m_s: Array  # (steps, 2): its size, less what rolling can explain
    flat_speed_m_s: Array  # (steps, 2): of the faster of heel and ball, less the drift
    drift_m_s: Array  # (steps, 3): how a planted foot moves
    pace_m_s: Array  # (steps,): the body's speed over the ground
    noise_m_s: float  # what is left of a planted foot's speed


def stillest_velocity(velocities: Array) -> Array:
    """The least velocity along a sole, from `(..., 3, 3)` velocities of its heel, ball and tip."""
    # With the parts first, NumPy runs along frames instead of along three numbers at a time.
    parts = np.ascontiguousarray(np.moveaxis(velocities, (-2, -1), (0, 1)))
    ball, ends = parts[BALL], []
    for along in (parts[HEEL] - ball, parts[TIP] - ball):
        ends.append(ball + np.clip(-(ball * along).sum(0) / ((along**2).sum(0) + 1e-18), 0, 1) * along)
    return np.moveaxis(np.where((ends[0] ** 2).sum(0) < (ends[1] ** 2).sum(0), ends[0], ends[1]), 0, -1)


def midway(signal: Array) -> Array:
    """From frames to the steps between them."""
    return (signal[1:] + signal[:-1]) / 2


def stillness(tracks: Tracks) -> Stillness:
    step_s = tracks.frame_time_s
    soles = smooth(tracks.soles_m / tracks.size, 0.012 / step_s)
    velocities = np.diff(soles, axis=0) / step_s
    travel = np.diff(smooth(tracks.pelvis_m / tracks.size, 0.1 / step_s), axis=0) / step_s * [1, 1, 0]
    spin_rad_s = norm(np.diff(unit(soles[:, :, BALL] - soles[:, :, HEEL]), axis=0)) / step_s
    support = _supporting(soles, velocities, spin_rad_s, step_s)

    drift = np.zeros_like(travel)
    for tolerance_m_s in (4.0, 1.0, 0.4):  # first trust height alone, then more and more the speed
        slip, weights = _weighed_slip(velocities, drift, support, tolerance_m_s)
        drift = _steady_drift(slip + drift[:, None], weights, travel)
    for sigma_s, tolerance_m_s in ((0.5, 0.4), (0.2, 0.2)):
        slip, weights = _weighed_slip(velocities, drift, support, tolerance_m_s)
        mass = weights.sum(1)
        mean = (slip * weights[..., None]).sum(1) / (mass[:, None] + 1e-12)
        drift = drift + local_mean(mean, mass + 0.002, sigma_s / step_s) * [1, 1, 0]

    relative = velocities - drift[:, None, None]
    slip, weights = _weighed_slip(velocities, drift, support, 1.0)
    speed = np.maximum(norm(slip) - _PIVOT_DOUBT_M * spin_rad_s, 0)
    noise = weighted_median(speed.ravel(), weights.ravel() + 1e-12)
    return Stillness(slip, speed, norm(relative[:, :, : BALL + 1]).max(2), drift, norm(travel - drift), noise)


def _supporting(soles: Array, velocities: Array, spin_rad_s: Array, step_s: float) -> Array:
    """(steps, 2): how much each foot looks as if it bore the weight, whatever its speed along the floor."""
    height = midway(soles[:, :, : BALL + 1, 2].mean(2))
    above = height - running_min(height, frames_in(0.5, step_s))
    above = above + np.maximum(height - height[:, ::-1] - 0.01, 0)
    rise = velocities[:, :, : BALL + 1, 2].mean(2)
    return 1 / (1 + (above / 0.03) ** 2 + (rise / 0.12) ** 2 + (spin_rad_s / 1.0) ** 2) ** 2


def _weighed_slip(velocities: Array, drift: Array, support: Array, tolerance_m_s: float) -> tuple[Array, Array]:
    slip = stillest_velocity(velocities - drift[:, None, None])
    return slip, support / (1 + dot(slip, slip) / tolerance_m_s**2) ** 2


def _steady_drift(velocities: Array, weights: Array, travel: Array) -> Array:
    """The drift as a belt plus a share of the root's travel."""
    mass = weights.sum(1)
    total = mass.sum() + 1e-12
    summed = (velocities * weights[..., None]).sum(1) * [1, 1, 0]
    belt, spread = summed.sum(0) / total, travel - mass @ travel / total
    gain = dot(spread, summed - mass[:, None] * belt).sum() / (mass @ dot(spread, spread) + 0.03 * total)
    return belt + gain * spread
