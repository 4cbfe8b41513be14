"""The moments of a stance, refined from the contacts that the correction uses."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..body.parts import FEET
from ..body.tracks import BALL, HEEL, Tracks
from ..maths.rotations import Array
from ..maths.signals import ease, frames_in, running_min, smooth
from .contacts import Contact, feet_down
from .cues import pinpoint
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
_MEET_FRAMES = 1.5  # contacts that are nearer than this are one stance
_BESIDE_GAP_S = 0.04  # a contact that ends this near a gap was cut by it
_OWN_EVENT_S = 0.15  # one that is further from a contact's edge belongs to another
_VAULT_M = (0.005, 0.015)  # a pelvis that rises this much over the standing leg is a walker's


@dataclass(frozen=True)
class Event:
    side: int
    kind: Kind
    time_s: float  # may lie between frames
    confidence: float


def find_events(
    tracks: Tracks, contacts: Iterable[Contact], ground: Ground, seen: Array | None = None
) -> tuple[Event, ...]:
    """In order of time. A stance that the take's start or end cuts lacks the events beyond it.

    One on tiptoe has no `flat` and no `heel_off`. A contact that the user set begins and ends where the user said.
    `seen` is (frames, sites): where each foot was measured.
    """
    contacts, step_s = tuple(contacts), tracks.frame_time_s
    if tracks.frames < 3:
        return ()
    floor = floor_under(tracks, ground, feet_down(contacts, tracks))
    pitch = smooth(pitch_rad(tracks.soles_m, floor.heights_m), 0.012 / step_s)
    on_ground, events = tracks.shifted(-ground.treadmill_travel_m(tracks.frames, step_s)), []
    for side in range(len(tracks.sites)):
        if stances := _stances(contacts, side, tracks):
            for stance, strike, off in zip(stances, *_edges(on_ground, stances, side, seen)):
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
        if stances and one.start_s - stances[-1].end_s < _MEET_FRAMES * tracks.frame_time_s:
            stances[-1] = replace(stances[-1], end_s=min(max(one.end_s, stances[-1].end_s), last_s))
        else:
            stances.append(replace(one, start_s=max(one.start_s, 0.0), end_s=min(one.end_s, last_s)))
    return stances


def _edges(tracks: Tracks, stances: list[Contact], side: int, seen: Array | None) -> list[list[Event | None]]:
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
    shown = np.ones(tracks.frames) if seen is None else seen[:, side] * 1.0
    shown = np.pad(running_min(shown, frames_in(_BESIDE_GAP_S, step_s)) > 0, 1)
    beside = {-1: shown[np.rint(starts_s / step_s).astype(int)], 1: shown[np.rint(ends_s / step_s).astype(int) + 2]}
    running = _running(tracks, starts_s, ends_s, beside[-1] & beside[1], as_run_s)
    found: list[list[Event | None]] = []
    for kind, outwards, edges_s, limits_s in (
        ("strike", -1, starts_s, (np.append(0, swings_s), middles_s)),
        ("off", 1, ends_s, (middles_s, np.append(swings_s, last_s))),
    ):
        times_s, agreement = pinpoint(ends_m, pelvis_m, step_s, edges_s, middles_s, running, outwards)
        at_an_end = np.minimum(edges_s, last_s - edges_s) < step_s / 2
        found.append([])
        for stance, edge_s, time_s, sure, cut, in_view in zip(
            stances, edges_s, np.clip(times_s, *limits_s), agreement, at_an_end, beside[outwards]
        ):
            # A step may land just as the take starts; a stand that reaches an end only trembles there.
            stands = cut and stance.end_s - stance.start_s > _LONGEST_STEP_S
            if stance.origin == "user" or np.isnan(time_s) or stands:
                time_s, sure = np.nan if cut else edge_s, 1.0 if stance.origin == "user" else _ROUGH
            event = Event(side, kind, float(time_s), float(sure * stance.confidence**0.5))  # type: ignore[arg-type]
            # A foot that comes into view already standing has landed unseen.
            found[-1].append(event if 0 < time_s < last_s and (cut or in_view) else None)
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


def _running(tracks: Tracks, starts_s: Array, ends_s: Array, whole: Array, as_run_s: list[Array]) -> Array:
    """For each stance, from 0 if it is a walker's to 1 if a runner's.

    `whole` is false where a gap or an end of the take cuts it. `as_run_s` are its strike and off, if it is a runner's.
    """
    step_s, last_s = tracks.frame_time_s, (tracks.frames - 1) * tracks.frame_time_s
    lasts_s = (ends_s - starts_s) / np.sqrt(tracks.size)
    known = whole | (lasts_s > _WALKING_STANCE_S)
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
    # Smoothing, as of video, shortens a walker's stance too, but leaves the pelvis vaulting over the leg.
    heights_m = np.interp(
        [starts_s, (starts_s + ends_s) / 2, ends_s], np.arange(tracks.frames) * step_s, tracks.pelvis_m[:, 2]
    )
    vault_m = (heights_m[1] - heights_m[[0, 2]].mean(0)) / tracks.size
    flies *= ease((_VAULT_M[1] - vault_m) / np.ptp(_VAULT_M))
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


def loaded(contacts: Iterable[Contact], events: Sequence[Event], frame_time_s: float) -> tuple[Contact, ...]:
    """With each stance on the ground from its strike to its off: a foot bears weight for longer than it is still."""
    found = list(contacts)
    for side, foot in enumerate(FEET):
        own = [at for at, one in enumerate(found) if (one.effector, one.support) == (foot, "ground")]
        own = sorted((at for at in own if found[at].mode != "suppressed"), key=lambda at: found[at].start_s)
        spans_s = np.array([(found[at].start_s, found[at].end_s) for at in own]).reshape(-1, 2)
        swings = np.concatenate([[True], spans_s[1:, 0] - spans_s[:-1, 1] >= _MEET_FRAMES * frame_time_s, [True]])
        for column, kind in enumerate(("strike", "off")):
            edges = np.flatnonzero(swings[column : len(own) + column])
            times_s = np.array([one.time_s for one in events if (one.side, one.kind) == (side, kind)])
            if len(edges) and len(times_s):
                edges_s = spans_s[edges, column]
                nearest_s = times_s[np.searchsorted((times_s[1:] + times_s[:-1]) / 2, edges_s)]
                spans_s[edges, column] = np.where(np.abs(nearest_s - edges_s) < _OWN_EVENT_S, nearest_s, edges_s)
        for at, (start_s, end_s) in zip(own, spans_s.tolist()):
            if start_s < end_s and found[at].origin != "user":
                found[at] = found[at].cut(start_s, end_s, frame_time_s / 2)
    return tuple(sorted(found, key=lambda contact: contact.start_s))
