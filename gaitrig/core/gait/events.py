"""The moments of a stance, refined from the contacts that the correction uses."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from typing import Literal

import numpy as np

from ..body.tracks import BALL, HEEL, Tracks
from ..maths.rotations import Array, dot, norm, unit
from ..maths.signals import ease, rate, smooth, spline
from .contacts import Contact, feet_down
from .ground import Ground, floor_under
from .refine import pitch_rad
from .stillness import stillest_velocity

Kind = Literal["strike", "flat", "heel_off", "off"]
_RUNNING_STANCE_S, _WALKING_STANCE_S = 0.36, 0.46
_RUNNING_SHARE, _WALKING_SHARE, _LONGEST_JOGGING_S = 0.46, 0.52, 0.6
_RUNNING_M_S = 2.2
_LONGEST_STEP_S = 1.2
_ROUGH = 0.4  # the confidence in a contact's own edge, where nothing refines it
FLAT_RAD = np.radians(2)  # from the stance's resting pitch: a heel about 6 mm up
NEVER_FLAT_RAD = np.radians(8)
# For `pinpoint`.
_STEP_S = 0.004
_INSIDE_S, _OUTSIDE_S = 0.16, 0.2  # a window's reach either side of the contact's edge
_BLUR_S = 0.012
_LEAST_PACE_M_S, _LEAST_BACKWARDS_M_S = 0.6, 0.15
_AGREEMENT_S = 0.04  # cues this far apart halve the confidence
_NEAR_S = 0.04  # how far from the first cue the others are looked for


@dataclass(frozen=True)
class Event:
    side: int
    kind: Kind
    time_s: float  # may lie between frames
    confidence: float


def find_events(tracks: Tracks, contacts: Iterable[Contact], ground: Ground) -> tuple[Event, ...]:
    """In order of time. A stance that the take's start or end cuts lacks the events beyond it.

    One on tiptoe has no `flat` and no `heel_off`. A contact that the user set begins and ends where the user said.
    """
    contacts, step_s = tuple(contacts), tracks.frame_time_s
    if tracks.frames < 3:
        return ()
    floor = floor_under(tracks, ground, feet_down(contacts, tracks))
    pitch = smooth(pitch_rad(tracks.soles_m, floor.heights_m), 0.012 / step_s)
    on_ground, events = tracks.shifted(-ground.treadmill_travel_m(tracks.frames, step_s)), []
    for side in range(len(tracks.sites)):
        if stances := _stances(contacts, side, tracks):
            for stance, strike, off in zip(stances, *_edges(on_ground, stances, side)):
                rolls = _rolls(pitch[:, side], side, stance, strike, off, step_s)
                events += [event for event in (strike, *rolls, off) if event]
    return tuple(sorted(events, key=lambda event: event.time_s))


def _stances(contacts: Iterable[Contact], side: int, tracks: Tracks) -> list[Contact]:
    """Contacts that meet, as a plant and a slide may, are one stance."""
    stances: list[Contact] = []
    last_s = (tracks.frames - 1) * tracks.frame_time_s
    for one in sorted(contacts, key=lambda contact: contact.start_s):
        if one.effector != tracks.sites[side] or one.mode == "suppressed" or one.end_s < 0 or one.start_s > last_s:
            continue
        if stances and one.start_s - stances[-1].end_s < 1.5 * tracks.frame_time_s:
            stances[-1] = replace(stances[-1], end_s=min(max(one.end_s, stances[-1].end_s), last_s))
        else:
            stances.append(replace(one, start_s=max(one.start_s, 0.0), end_s=min(one.end_s, last_s)))
    return stances


def _edges(tracks: Tracks, stances: list[Contact], side: int) -> list[list[Event | None]]:
    """The strike of each stance, and the off of each."""
    step_s, last_s = tracks.frame_time_s, (tracks.frames - 1) * tracks.frame_time_s
    starts_s, ends_s = np.array([(one.start_s, one.end_s) for one in stances]).T
    middles_s, swings_s = (starts_s + ends_s) / 2, (starts_s[1:] + ends_s[:-1]) / 2
    soles, drift = tracks.soles_m[:, side], _drift_m(tracks, stances, side)
    ends_m = (np.stack([soles[:, HEEL], soles[:, BALL:].mean(1)], 1) - drift[:, None]) / tracks.size
    pelvis_m = (tracks.pelvis_m - drift) / tracks.size
    as_run_s = [
        pinpoint(ends_m, pelvis_m, step_s, edges_s, middles_s, np.ones(len(stances)), outwards)[0]
        for outwards, edges_s in ((-1, starts_s), (1, ends_s))
    ]
    running = _running(tracks, starts_s, ends_s, as_run_s)
    found: list[list[Event | None]] = []
    for kind, outwards, edges_s, limits_s in (
        ("strike", -1, starts_s, (np.append(0, swings_s), middles_s)),
        ("off", 1, ends_s, (middles_s, np.append(swings_s, last_s))),
    ):
        times_s, agreement = pinpoint(ends_m, pelvis_m, step_s, edges_s, middles_s, running, outwards)
        at_an_end = np.minimum(edges_s, last_s - edges_s) < step_s / 2
        found.append([])
        for stance, edge_s, time_s, sure, cut in zip(
            stances, edges_s, np.clip(times_s, *limits_s), agreement, at_an_end
        ):
            # A step may land just as the take starts; a stand that reaches an end only trembles there.
            stands = cut and stance.end_s - stance.start_s > _LONGEST_STEP_S
            if stance.origin == "user" or np.isnan(time_s) or stands:
                time_s, sure = np.nan if cut else edge_s, 1.0 if stance.origin == "user" else _ROUGH
            event = Event(side, kind, float(time_s), float(sure * stance.confidence**0.5))  # type: ignore[arg-type]
            found[-1].append(event if 0 < time_s < last_s else None)
    return found


def _drift_m(tracks: Tracks, stances: list[Contact], side: int) -> Array:
    """(frames, 3): how far a sliding capture has moved its planted foot."""
    slips = stillest_velocity(np.diff(tracks.soles_m[:, side], axis=0))
    spans = [stance.frames(tracks.frame_time_s, len(slips)) for stance in stances]
    spans = [slice(min(span.start, len(slips) - 1), max(span.stop - 1, span.start + 1)) for span in spans]
    usual, middles = (
        np.array([np.median(slips[span], axis=0) for span in spans]),
        [(one.start + one.stop) / 2 for one in spans],
    )
    drift = np.zeros((tracks.frames, 3))
    for axis in (0, 1):
        drift[1:, axis] = np.cumsum(np.interp(np.arange(len(slips)), middles, usual[:, axis]))
    return drift


def _running(tracks: Tracks, starts_s: Array, ends_s: Array, as_run_s: list[Array]) -> Array:
    """For each stance, from 0 if it is a walker's to 1 if a runner's. `as_run_s` are its strike and off, if it is."""
    step_s, last_s = tracks.frame_time_s, (tracks.frames - 1) * tracks.frame_time_s
    lasts_s = (ends_s - starts_s) / np.sqrt(tracks.size)
    known = ((starts_s > step_s / 2) & (ends_s < last_s - step_s / 2)) | (lasts_s > _WALKING_STANCE_S)
    if not known.any():
        pace = np.linalg.norm(tracks.pelvis_m[-1, :2] - tracks.pelvis_m[0, :2]) / last_s / np.sqrt(tracks.size)
        return np.full(len(lasts_s), float(pace > _RUNNING_M_S))
    brief = ease((_WALKING_STANCE_S - lasts_s) / (_WALKING_STANCE_S - _RUNNING_STANCE_S))
    # A slow jog's stance is long, but shorter than its swings. The lesser swing is the one with no contact missed.
    strikes_s, offs_s = as_run_s
    swings_s = np.concatenate([[np.nan], strikes_s[1:] - offs_s[:-1], [np.nan]])
    swings_s = np.nan_to_num(np.fmin(swings_s[:-1], swings_s[1:]))
    shares = np.nan_to_num((offs_s - strikes_s) / np.maximum(offs_s - strikes_s + swings_s, step_s), nan=1)
    flies = ease((_WALKING_SHARE - shares) / (_WALKING_SHARE - _RUNNING_SHARE)) * (lasts_s < _LONGEST_JOGGING_S)
    return np.interp(starts_s, starts_s[known], np.maximum(brief, flies)[known])


def _rolls(
    pitch_rad: Array, side: int, stance: Contact, strike: Event | None, off: Event | None, step_s: float
) -> list[Event]:
    """`flat` when both heel and ball are down, and `heel_off` when the heel leaves."""
    first_s, last_s = strike.time_s if strike else stance.start_s, off.time_s if off else stance.end_s
    times_s = np.linspace(first_s, last_s, int((last_s - first_s) / min(step_s, 0.004)) + 2)
    frames = slice(int(first_s / step_s), int(last_s / step_s) + 2)
    own = np.interp(times_s / step_s - frames.start, np.arange(len(pitch_rad[frames])), pitch_rad[frames])
    if not (level := np.abs(own) < NEVER_FLAT_RAD).any():
        return []
    resting_rad = np.sort(own[level])[level.sum() // 2]
    flat = np.flatnonzero(np.abs(own - resting_rad) < FLAT_RAD)
    sure = float(stance.confidence**0.5 * min(1, len(flat) * np.diff(times_s[:2])[0] / 0.1))
    events = [Event(side, "flat", float(times_s[flat[0]]), sure)] if strike or flat[0] else []
    if off or own[-1] < resting_rad - FLAT_RAD:
        down = np.flatnonzero(own > resting_rad - FLAT_RAD)[-1]  # walking backwards, the heel leaves last
        events.append(Event(side, "heel_off", float(times_s[down]), sure))
    return events


@dataclass(frozen=True)
class Cues:
    """Pairs are for walking and for running."""

    pace_shares: tuple[float, float]  # the foot's speed at the event, over the body's
    push_weights: tuple[float, float]  # of the peak of its upward acceleration
    reach_weights: tuple[float, float]  # of the moment when it is furthest from the pelvis
    reach_lags_s: tuple[float, float]  # how far out in the swing that lies


STRIKE = Cues(pace_shares=(0.3, 0.65), push_weights=(0.7, 0.0), reach_weights=(0.0, 0.25), reach_lags_s=(0.04, 0.018))
OFF = Cues(pace_shares=(0.95, 0.37), push_weights=(0.1, 0.4), reach_weights=(0.4, 0.35), reach_lags_s=(0.012, 0.09))


def pinpoint(
    ends_m: Array, pelvis_m: Array, step_s: float, edges_s: Array, middles_s: Array, running: Array, outwards: int
) -> tuple[Array, Array]:
    """The events' times, NaN where the foot never gets going, and how well their cues agree, from 0 to 1.

    docs/gait.md gives the cues. A landing is a take-off in reverse, so every window runs from the stance outwards.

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
    pace_share, push_weight, reach_weight, reach_lag_s = np.where(backwards != (outwards > 0), of_off, of_strike)

    # From the stillest moment near the edge, outwards to where the foot has gathered speed.
    in_stance = (away_s <= 0) & (away_s >= -np.abs(edges_s - middles_s) - _STEP_S)
    stillest = np.where(in_stance, speed, np.inf).argmin(0)
    beyond = np.arange(len(away_s))[:, None] > stillest
    by_speed_s, first = _first_above(speed - pace_share * pace, beyond, away_s)
    bearing = norm(velocities[first, each]).argmin(1)  # the heel or the toes
    by_reach_s = _first_above(norm(velocities[:, each, bearing, :2]) - pace, beyond, away_s)[0]
    by_reach_s -= reach_lag_s
    by_reach_s = np.clip(
        np.where(np.isnan(by_reach_s), by_speed_s, by_reach_s), by_speed_s - _NEAR_S, by_speed_s + _NEAR_S
    )

    upwards = rate(velocities[:, each, bearing, 2], _STEP_S)
    near = np.exp(-0.5 * ((away_s - by_speed_s) / _NEAR_S) ** 2)
    weights = (np.maximum(upwards, 0) * near) ** 4 + 1e-9 * near
    by_push_s = (weights * away_s).sum(0) / weights.sum(0)

    gaps_s = np.array([by_push_s, by_reach_s]) - by_speed_s
    shares = [push_weight, reach_weight]
    doubt_s = np.sqrt((gaps_s**2).mean(0) + (step_s / 2) ** 2)
    return edges_s + outwards * (by_speed_s + (gaps_s * shares).sum(0)), 1 / (1 + (doubt_s / _AGREEMENT_S) ** 2)


def _first_above(excess: Array, allowed: Array, away_s: Array) -> tuple[Array, Array]:
    """When each column of `excess` first passes zero, or NaN; and the row after that."""
    passed, each = (excess > 0) & allowed, np.arange(excess.shape[1])
    first = np.maximum(passed.argmax(0), 1)
    below, above = np.minimum(excess[first - 1, each], 0), np.maximum(excess[first, each], 1e-12)
    return np.where(passed.any(0), away_s[first, 0] - _STEP_S * above / (above - below), np.nan), first
