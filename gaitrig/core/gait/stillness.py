"""How still each foot is once the capture's own drift is taken away.

Velocities belong to the steps between frames, so that a contact of two frames shows. Lengths are scaled to `LEG_M`.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from ..body.tracks import BALL, HEEL, TIP, Tracks
from ..maths.rotations import Array, dot, norm, unit
from ..maths.signals import frames_in, in_blocks, local_mean, ramp, rms, running_min, runs, smooth, weighted_median
from . import thresholds as th


@dataclass(frozen=True, eq=False)
class Stillness:
    slip_m_s: Array  # (steps, sites, 3): of the stillest point of the sole, less the drift
    speed_m_s: Array  # (steps, sites): its size, less what rolling can explain
    flat_speed_m_s: Array  # (steps, sites): of the faster of heel and ball, less the drift
    drift_m_s: Array  # (steps, 3): how a planted foot moves
    steady_m_s: Array  # (steps, 3): the part of that which is a treadmill, or a share of the root's own motion
    pace_m_s: Array  # (steps,): the body's speed over the ground
    noise_m_s: float  # what is left of a planted foot's speed


def stillest_velocity(velocities: Array, drift: Array | None = None) -> Array:
    """The least velocity along a sole, from (steps, sites, 3, 3) of its heel, ball and tip, less a (steps, 3) drift."""

    def work(steps: slice) -> list[Array]:
        own = velocities[steps]
        return [_stillest(own if drift is None else own - np.asfortranarray(drift[steps])[:, None, None])]

    return in_blocks(work, len(velocities))[0]


def _stillest(velocities: Array) -> Array:
    # With time as the last axis, NumPy runs along frames instead of along three numbers at a time.
    axes = np.ascontiguousarray(velocities.T)
    ball = axes[:, BALL : BALL + 1]
    alongs = axes[:, HEEL :: TIP - HEEL] - ball
    ends = ball + np.clip(-(ball * alongs).sum(0) / ((alongs**2).sum(0) + 1e-18), 0, 1) * alongs
    heel, tip = (ends**2).sum(0)
    return np.where(heel < tip, ends[:, 0], ends[:, 1]).T


def midway(signal: Array) -> Array:
    """From frames to the steps between them."""
    return (signal[1:] + signal[:-1]) / 2


def least_other(values: Array) -> Array:
    """For (frames, sites): the least of the other sites' values, or infinity where there is no other site."""
    least = np.full_like(values, np.inf)
    for site, other in permutations(range(values.shape[1]), 2):
        least[:, site] = np.minimum(least[:, site], values[:, other])
    return least


def any_other(mask: Array) -> Array:
    """For (frames, sites): where it is true of some other site."""
    return mask.sum(1, keepdims=True) > mask


def mean_of_sites(velocities: Array, weights: Array) -> Array:
    """(steps, 3): the mean of (steps, sites, 3), or zero where no site has any weight."""
    return (velocities * weights[..., None]).sum(1) / (weights.sum(1)[:, None] + 1e-12)


def stillness(tracks: Tracks) -> Stillness:
    step_s = tracks.frame_time_s
    soles = np.asfortranarray(smooth(tracks.soles_m / tracks.size, th.FOOT_BLUR_S / step_s))
    velocities = np.diff(soles, axis=0)
    velocities /= step_s
    travel = np.diff(smooth(tracks.pelvis_m / tracks.size, th.PACE_BLUR_S / step_s), axis=0) / step_s * [1, 1, 0]
    spin_rad_s = norm(np.diff(unit(soles[:, :, BALL] - soles[:, :, HEEL]), axis=0)) / step_s
    support, lowest = _supporting(soles, velocities, spin_rad_s, step_s), midway(soles[..., 2].min(2))
    del soles

    def weigh(slip: Array, tolerance_m_s: float = th.SLIP_TOLERANCE_M_S) -> Array:
        return support / (1 + dot(slip, slip) / tolerance_m_s**2) ** 2

    drift = np.zeros_like(travel)
    slip = captured = stillest_velocity(velocities)
    for tolerance_m_s in th.STEADY_PASSES_M_S:
        drift = _steady_drift(slip + drift[:, None], weigh(slip, tolerance_m_s), travel)
        slip = stillest_velocity(velocities, drift)
    lower = lowest < least_other(lowest) + th.LOW_FOOT_M
    if _is_a_glide(drift, travel, weigh(slip).sum(1), step_s) or _is_refuted(captured, slip, drift, lower, step_s):
        drift, slip = np.zeros_like(travel), captured
    weights = weigh(slip)
    if weighted_median(norm(slip).ravel(), weights.ravel() + 1e-12) > th.SHAKY_M_S:
        paths = blurred(smooth(tracks.pelvis_m[:, :2] / tracks.size, th.FOOT_BLUR_S / step_s), step_s)
        shake = shake_m(paths, mean_of_sites(slip, weights)[:, :2] * step_s, weights.sum(1), step_s)
        drift[:, :2] += np.diff(shake, axis=0) / step_s
        slip = stillest_velocity(velocities, drift)
    steady = drift
    del captured
    for sigma_s, tolerance_m_s in zip(th.LOCAL_BLURS_S, th.LOCAL_PASSES_M_S):
        weights = weigh(slip, tolerance_m_s) * (dot(slip, slip) < th.FASTEST_DRIFT_M_S**2)
        drift = drift + local_mean(mean_of_sites(slip, weights), weights.sum(1) + 0.002, sigma_s / step_s) * [1, 1, 0]
        slip = stillest_velocity(velocities, drift)

    speed = np.maximum(norm(slip) - th.ROLL_SLACK_M * spin_rad_s, 0)
    # A foot that slides beside a far stiller one shows no fault of the capture's.
    other = least_other(np.where(lower, speed, np.inf))
    beside = np.where((other < speed / th.LONE_SLIDE_RATIO) & (speed > th.LONE_SLIDE_M_S), other, speed)
    noise = weighted_median(beside.ravel(), weigh(slip).ravel() + 1e-12)
    flat_speed = np.maximum(*(norm(velocities[:, :, point] - drift[:, None]) for point in (HEEL, BALL)))
    return Stillness(slip, speed, flat_speed, drift, steady, norm(travel - drift), min(noise, th.MOST_NOISE_M_S))


def _is_refuted(captured: Array, slip: Array, drift: Array, lower: Array, step_s: float) -> bool:
    """Whether the feet rest better as captured, or rest for long where the drift says that they would move."""
    if norm(drift).max() < th.SHAKY_M_S:
        return False
    speeds = norm(captured)
    before, after = ((lower / (1 + (own / th.RESTING_M_S) ** 2)).max(1).mean() for own in (speeds, norm(slip)))
    witnesses = lower & (speeds < th.WITNESS_M_S) & (norm(drift) > th.SHAKY_M_S)[:, None]
    lasting_s = [(stop - start) * step_s for own in witnesses.T for start, stop in runs(own)]
    seen_s = sum(one for one in lasting_s if one > th.WITNESS_S)
    enough_s = th.WITNESS_S + th.WITNESS_SHARE * len(lower) * step_s
    return bool(before > after + th.RESTS_BETTER_SHARE or seen_s > enough_s)


def _is_a_glide(drift: Array, travel: Array, weights: Array, step_s: float) -> bool:
    """Feet that go along with the body at most of its speed do so on purpose: it skates, dodges or swings."""
    along, pace = weights @ dot(drift, travel), weights @ dot(travel, travel)
    extent_m = norm(np.ptp(travel.cumsum(0), axis=0)) * step_s
    return bool(along > np.interp(extent_m, th.SKATING_PATHS_M, th.SKATING_SHARES) * pace and extent_m > th.SKATING_M)


def _supporting(soles: Array, velocities: Array, spin_rad_s: Array, step_s: float) -> Array:
    """(steps, sites): how much each foot looks as if it bore the weight, whatever its speed along the floor."""
    height = midway(soles[:, :, : BALL + 1, 2].mean(2))
    above = height - running_min(height, frames_in(th.LOWEST_WITHIN_S, step_s))
    above = above + np.maximum(height - least_other(height) - th.SUPPORT_SLACK_M, 0)
    rise = velocities[:, :, : BALL + 1, 2].mean(2)
    unrest = (above / th.SUPPORT_HEIGHT_M) ** 2 + (rise / th.SUPPORT_RISE_M_S) ** 2
    return 1 / (1 + unrest + (spin_rad_s / th.SUPPORT_SPIN_RAD_S) ** 2) ** 2


def _steady_drift(velocities: Array, weights: Array, travel: Array) -> Array:
    """The drift as a treadmill's velocity plus a share of the root's travel."""
    mass = weights.sum(1)
    total = mass.sum() + 1e-12
    summed = (velocities * weights[..., None]).sum(1) * [1, 1, 0]
    treadmill, spread = summed.sum(0) / total, travel - mass @ travel / total
    gain = dot(spread, summed - mass[:, None] * treadmill).sum() / (
        mass @ dot(spread, spread) + th.STEADY_PACE_M_S**2 * total
    )
    return treadmill + gain * spread


def blurred(path_m: Array, step_s: float) -> Array:
    """(4, frames, 2): the path, and then under each blur."""
    return np.array([path_m, *(smooth(path_m, sigma_s / step_s) for sigma_s in th.SHAKE_BLURS_S)])


def shake_m(paths_m: Array, slips_m: Array, weights: Array, step_s: float) -> Array:
    """(frames, 2): quick motion of the pelvis along the ground that planted feet share, so that it cannot be real.

    From the pelvis's `blurred` path, and the weighted steps (frames - 1, 2) of the planted feet.
    """
    bands = -np.diff(paths_m, axis=0)
    steps = np.diff(bands, axis=1)
    weighted = (steps * weights[:, None]).reshape(len(bands), -1)
    doubt = weights.sum() * (th.SHAKE_EVIDENCE_M_S * step_s) ** 2 + 1e-18
    normal = weighted @ steps.reshape(len(bands), -1).T + doubt * np.eye(len(bands))
    shares = np.clip(np.linalg.solve(normal, weighted @ slips_m.ravel()), 0, 1)
    shake = np.einsum("b,bfi->fi", shares * ramp(shares, th.SHAKE_SHARES), bands)
    return shake * (1 - ramp(rms(shake), th.MOST_SHAKE_M))
