"""The moment of a strike or an off, from the foot's path near a contact's edge. docs/gait.md gives the cues."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..maths.rotations import Array, dot, norm, unit
from ..maths.signals import ease, rate, smooth, spline

CUES = ("speed", "middle", "reach", "rise", "push", "release")


class Blend(NamedTuple):
    """By cue."""

    weights: tuple[float, ...]
    lags_ms: tuple[float, ...]  # how far out in the swing the cue lies


# As `benchmarks/lab_events.py` prints them.
BLENDS = {
    ("walk", "strike"): Blend((0.29, 0.28, 0.0, 0.0, 0.43, 0.0), (8, 8, 42, 48, -2, 17)),
    ("run", "strike"): Blend((0.31, 0.35, 0.34, 0.0, 0.0, 0.0), (-3, -18, 16, 9, 3, -6)),
    ("walk", "off"): Blend((0.0, 0.34, 0.29, 0.0, 0.0, 0.38), (6, -70, -42, -10, -15, 13)),
    ("run", "off"): Blend((0.0, 0.0, 0.43, 0.57, 0.0, 0.0), (6, -17, 61, -12, 5, 37)),
}
FURTHEST_S = 0.04  # no cue counts as further than this from the first, so odd motion stays near the foot's stopping
# Speeds as shares of the body's: of the stiller end of the foot, and of its middle.
_SPEED_SHARES = {("walk", "strike"): 0.3, ("run", "strike"): 0.65, ("walk", "off"): 1.0, ("run", "off"): 0.35}
_MIDDLE_SHARE = 0.5
_STEADY_SHARE, _SHAKY_SHARE = 0.06, 0.12  # a standing foot's speed, as a share of the body's
_MIDDLE_S = 0.12  # over which that is measured, either side of the stance's middle
_FURTHEST_REACH_S = 0.12
_RISE_M = 0.01
_STEP_S = 0.004
_INSIDE_S, _OUTSIDE_S = 0.16, 0.2  # a window's reach either side of the contact's edge
_BLUR_S = 0.012
_LEAST_PACE_M_S, _LEAST_BACKWARDS_M_S = 0.6, 0.15
_AGREEMENT_S = 0.04  # cues this far apart halve the confidence
_NEAR_S = 0.04  # how far from the first cue a peak is looked for


def pinpoint(
    ends_m: Array, pelvis_m: Array, step_s: float, edges_s: Array, middles_s: Array, running: Array, outwards: int
) -> tuple[Array, Array]:
    """The events' times, NaN where the foot never gets going, and how well their cues agree, from 0 to 1.

    A landing is a take-off in reverse, so every window runs from the stance outwards.

    `ends_m` (frames, 2, 3) are one foot's heel and toes, over the ground and for a leg of the usual length. `edges_s`
    are the contacts' own ends; `outwards` is 1 at their ends and -1 at their starts; `running` is from 0 to 1.
    """
    away_s = np.arange(-_INSIDE_S, _OUTSIDE_S, _STEP_S)[:, None]
    at = np.clip((edges_s + outwards * away_s) / step_s, 0, len(ends_m) - 1)
    paths_m = smooth(spline(ends_m, at.ravel()).reshape(*at.shape, 2, 3), _BLUR_S / _STEP_S)
    travel_m = np.diff(spline(pelvis_m[:, :2], at[[0, -1]].ravel()).reshape(2, -1, 2), axis=0)[0]
    velocity = outwards * travel_m / np.maximum(np.ptp(at, axis=0) * step_s, step_s)[:, None]

    # Going backwards is much like going forwards in reverse, so its strike has the cues of an off.
    pointing = unit(np.diff(spline(ends_m[..., :2], middles_s / step_s), axis=1)[:, 0])
    backwards = dot(velocity, pointing) < -np.maximum(0.5 * norm(velocity), _LEAST_BACKWARDS_M_S)
    as_off = backwards != (outwards > 0)
    mix = np.stack(
        [(running if gait == "run" else 1 - running) * (as_off == (kind == "off")) for gait, kind in BLENDS], 1
    )
    weights, lags_ms = (mix @ np.array(table, float) for table in zip(*BLENDS.values()))
    weights /= weights.sum(1, keepdims=True)

    in_stance = (away_s <= 0) & (away_s >= -np.abs(edges_s - middles_s) - _STEP_S)
    pace = np.maximum(norm(velocity), _LEAST_PACE_M_S)
    cues_s = _cues_s(paths_m, away_s, in_stance, pace, mix @ [_SPEED_SHARES[key] for key in BLENDS]) - lags_ms / 1000
    gaps_s = np.nan_to_num(cues_s - cues_s[:, :1]).clip(-FURTHEST_S, FURTHEST_S)
    doubt_s = np.sqrt(dot(weights, gaps_s**2) + (step_s / 2) ** 2)
    # A walker's foot that jitters, as video's does, never seems to stop, and so lands late. Its reach still shows.
    if (shaky := (1 - running) * ~as_off).any():
        shaky *= ease((_jitter_m_s(ends_m, step_s, middles_s) / pace - _STEADY_SHARE) / (_SHAKY_SHARE - _STEADY_SHARE))
    reach_s = np.nan_to_num(cues_s[:, CUES.index("reach")] - cues_s[:, 0]).clip(0, _FURTHEST_REACH_S)
    later_s = (1 - shaky) * dot(weights, gaps_s) + shaky * reach_s
    return edges_s + outwards * (cues_s[:, 0] + later_s), 1 / (1 + (doubt_s / _AGREEMENT_S) ** 2)


def _jitter_m_s(ends_m: Array, step_s: float, middles_s: Array) -> Array:
    """The mean speed of the foot's stiller end in the middle of each stance."""
    at = np.clip((middles_s + np.arange(-_MIDDLE_S, _MIDDLE_S, _STEP_S)[:, None]) / step_s, 0, len(ends_m) - 1)
    paths_m = smooth(spline(ends_m, at.ravel()).reshape(*at.shape, 2, 3), _BLUR_S / _STEP_S)
    return np.asarray(norm(rate(paths_m, _STEP_S)).min(2).mean(0))


def _cues_s(paths_m: Array, away_s: Array, in_stance: Array, pace: Array, speed_share: Array) -> Array:
    """(events, CUES), NaN where one does not show. Each lies outwards of the stillest moment near the edge."""
    each, velocities = np.arange(len(pace)), rate(paths_m, _STEP_S)
    speed = norm(velocities).min(2)
    beyond = np.arange(len(away_s))[:, None] > np.where(in_stance, speed, np.inf).argmin(0)
    speed_s, first = _first_above(speed - speed_share * pace, beyond, away_s)
    bearing = norm(velocities[first, each]).argmin(1)  # the heel or the toes
    heights_m = paths_m[:, each, bearing, 2]
    upwards = rate(velocities[:, each, bearing, 2], _STEP_S)
    near = np.exp(-0.5 * ((away_s - speed_s) / _NEAR_S) ** 2)

    def peak_s(values: Array) -> Array:
        weights = (np.maximum(values, 0) * near) ** 4 + 1e-9 * near
        return np.asarray((weights * away_s).sum(0) / weights.sum(0))

    excesses = (
        norm(velocities.mean(2)) - _MIDDLE_SHARE * pace,
        norm(velocities[:, :, 0, :2]) - pace,
        heights_m - np.minimum.accumulate(np.where(beyond, heights_m, np.inf)) - _RISE_M,
    )
    passings_s = (_first_above(np.maximum(excess, -1e3), beyond, away_s)[0] for excess in excesses)
    return np.stack([speed_s, *passings_s, peak_s(upwards), peak_s(-rate(upwards, _STEP_S))], 1)


def _first_above(excess: Array, allowed: Array, away_s: Array) -> tuple[Array, Array]:
    """When each column of `excess` first passes zero, or NaN; and the row after that."""
    passed, each = (excess > 0) & allowed, np.arange(excess.shape[1])
    first = np.maximum(passed.argmax(0), 1)
    below, above = np.minimum(excess[first - 1, each], 0), np.maximum(excess[first, each], 1e-12)
    return np.where(passed.any(0), away_s[first, 0] - _STEP_S * above / (above - below), np.nan), first
