"""Pinpoints where stances begin or end, between frames. docs/gait.md gives the cues and why.

A landing is a take-off with time running backwards, so every window here runs from the stance outwards.
"""

from __future__ import annotations

from dataclasses import astuple, dataclass

import numpy as np

from ..maths.rotations import Array, dot, norm, unit
from ..maths.signals import rate, smooth, spline

_STEP_S = 0.004
_INSIDE_S, _OUTSIDE_S = 0.16, 0.2  # a window's reach either side of the contact's edge
_BLUR_S = 0.012
_LEAST_PACE_M_S, _LEAST_BACKWARDS_M_S = 0.6, 0.15
_AGREEMENT_S = 0.04  # cues this far apart halve the confidence


@dataclass(frozen=True)
class Cues:
    """Pairs are for walking and for running."""

    pace_shares: tuple[float, float]  # the foot's speed at the event, over the body's
    push_weights: tuple[float, float]  # of the peak of its upward acceleration
    turn_weights: tuple[float, float]  # of the moment when it is furthest from the pelvis
    turn_lags_s: tuple[float, float]  # how far out in the swing that lies


STRIKE = Cues(pace_shares=(0.3, 0.65), push_weights=(0.7, 0.0), turn_weights=(0.0, 0.25), turn_lags_s=(0.04, 0.018))
OFF = Cues(pace_shares=(0.95, 0.37), push_weights=(0.1, 0.4), turn_weights=(0.4, 0.35), turn_lags_s=(0.012, 0.09))
_NEAR_S = 0.04  # how far from the first cue the others are looked for


def pinpoint(
    ends_m: Array, pelvis_m: Array, step_s: float, edges_s: Array, middles_s: Array, running: Array, outwards: int
) -> tuple[Array, Array]:
    """The events' times, NaN where the foot never gets going, and how well their cues agree, from 0 to 1.

    `ends_m` (frames, 2, 3) are one foot's heel and toes, over the ground and for a leg of the usual length. `edges_s`
    are the contacts' own ends; `outwards` is 1 at their ends and -1 at their starts; `running` is from 0 to 1.
    """
    each = np.arange(len(edges_s))
    away_s = np.arange(-_INSIDE_S, _OUTSIDE_S, _STEP_S)[:, None]
    at = np.clip((edges_s + outwards * away_s) / step_s, 0, len(ends_m) - 1)
    paths = smooth(spline(ends_m, at.ravel()).reshape(*at.shape, 2, 3), _BLUR_S / _STEP_S)
    velocities = rate(paths, _STEP_S)
    speed = norm(velocities).min(2)
    travel_m = np.diff(spline(pelvis_m[:, :2], at[[0, -1]].ravel()).reshape(2, -1, 2), axis=0)[0]
    velocity = outwards * travel_m / np.maximum(np.ptp(at, axis=0) * step_s, step_s)[:, None]
    pace = np.maximum(norm(velocity), _LEAST_PACE_M_S)

    # Going backwards is much like going forwards in reverse, so its strike has the cues of an off.
    pointing = unit(np.diff(spline(ends_m[..., :2], middles_s / step_s), axis=1)[:, 0])
    backwards = dot(velocity, pointing) < -np.maximum(0.5 * norm(velocity), _LEAST_BACKWARDS_M_S)
    of_off, of_strike = ([np.interp(running, (0, 1), pair) for pair in astuple(cues)] for cues in (OFF, STRIKE))
    pace_share, push_weight, turn_weight, turn_lag_s = np.where(backwards != (outwards > 0), of_off, of_strike)

    # From the stillest moment near the edge, outwards to where the foot has gathered speed.
    in_stance = (away_s <= 0) & (away_s >= -np.abs(edges_s - middles_s) - _STEP_S)
    stillest = np.where(in_stance, speed, np.inf).argmin(0)
    beyond = np.arange(len(away_s))[:, None] > stillest
    by_speed_s, first = _first_above(speed - pace_share * pace, beyond, away_s)
    bearing = norm(velocities[first, each]).argmin(1)  # the heel or the toes
    by_turn_s = _first_above(norm(velocities[:, each, bearing, :2]) - pace, beyond, away_s)[0]
    by_turn_s -= turn_lag_s
    by_turn_s = np.clip(
        np.where(np.isnan(by_turn_s), by_speed_s, by_turn_s), by_speed_s - _NEAR_S, by_speed_s + _NEAR_S
    )

    upwards = rate(velocities[:, each, bearing, 2], _STEP_S)
    near = np.exp(-0.5 * ((away_s - by_speed_s) / _NEAR_S) ** 2)
    weights = (np.maximum(upwards, 0) * near) ** 4 + 1e-9 * near
    by_push_s = (weights * away_s).sum(0) / weights.sum(0)

    gaps_s = np.array([by_push_s, by_turn_s]) - by_speed_s
    shares = [push_weight, turn_weight]
    doubt_s = np.sqrt((gaps_s**2).mean(0) + (step_s / 2) ** 2)
    return edges_s + outwards * (by_speed_s + (gaps_s * shares).sum(0)), 1 / (1 + (doubt_s / _AGREEMENT_S) ** 2)


def _first_above(excess: Array, allowed: Array, away_s: Array) -> tuple[Array, Array]:
    """When each column of `excess` first passes zero, or NaN; and the row after that."""
    passed, each = (excess > 0) & allowed, np.arange(excess.shape[1])
    first = np.maximum(passed.argmax(0), 1)
    below, above = np.minimum(excess[first - 1, each], 0), np.maximum(excess[first, each], 1e-12)
    return np.where(passed.any(0), away_s[first, 0] - _STEP_S * above / (above - below), np.nan), first
