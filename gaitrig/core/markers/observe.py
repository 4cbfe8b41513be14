"""From markers to the tracks that the contact detector reads, and the contacts, events and swings found in them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..body.parts import FEET, SIDES
from ..body.tracks import BALL, Tracks
from ..errors import GaitRigError
from ..gait.contacts import Contact, contact_mask
from ..gait.detect import detect
from ..gait.events import Event, find_events
from ..gait.ground import Ground, find_treadmill, floor_under, footholds, wander_m
from ..gait.refine import with_phases
from ..gait.stillness import stillness
from ..gait.terrain import survey, treads
from ..maths.rotations import UP, Array, cross, dot, from_axis_angle, norm, rotate, unit
from ..maths.signals import (
    ease,
    frames_in,
    local_mean,
    rate,
    running_max,
    running_min,
    runs,
    since_and_until,
    smooth,
    weighted_median,
)
from .landmarks import Roles
from .roles import PELVIS_ROLES
from .trial import Trial, bridged, from_neighbours, held, is_seen

_LONGEST_GAP_S = 0.1
_SHORTEST_S = 0.2
_LEG_SHARE = 0.88  # of the distance from the pelvis's markers to the heel's, with the leg stretched
_ABOVE_HIPS = 0.1  # of the leg: the pelvis's markers
# The pelvis jumps where, over this time, it leaves its course by more than this, and faster than any foot can push it.
_JUMP_S, _LEAST_JUMP_M, _MOST_M_S2 = 0.03, 0.1, 60.0
_AROUND_JUMP_S, _MOST_SPANS = 0.25, 5  # an event is read from the 0.2 s around it
_LEAST_CALM_S = 0.3  # a shorter lull beside a jump is no better
_MOST_FASTER = 2.5  # than the first estimate of a treadmill's speed, which is poor in a run of a stride or two
_WARY_S = 0.02  # an event this near a gap is not believed
_ON_FOOT = ("heel", "toe", "mt1", "mt5", "foot", "ankle", "ankle_medial", "ankle_centre")
_SHORTEST_STANCE_S = 0.11  # less would be dropped as the remnant of an edit
_REACH_S = 0.15  # no further into a swing, where the markers' own detector may have missed a step


@dataclass(frozen=True, eq=False)
class Observed:
    tracks: Tracks
    ground: Ground
    contacts: tuple[Contact, ...]
    events: tuple[Event, ...]
    seen: Array  # (frames, 2): where each foot's markers are known
    notes: tuple[str, ...]
    jumps: Array  # (frames,): where the tracking is not to be believed


def observe(trial: Trial, roles: Roles) -> Observed:
    step_s = trial.frame_time_s
    feet = np.stack([_foot_m(trial, roles, side) for side in SIDES], 1)
    seen, pelvis = is_seen(feet).all(2), _pelvis_m(trial, roles)
    jumps = _jumps(pelvis, step_s)
    if not (seen & is_seen(pelvis)[:, None]).sum(0).min() * step_s >= _SHORTEST_S:
        cause = f"the pelvis and each foot's heel and toe are not seen together for {_SHORTEST_S} s"
        raise GaitRigError(cause, "Fill the markers' gaps, name other markers, or use a longer trial")
    tracks = _tracks(feet, pelvis, seen, step_s, _above_hips(roles))
    shares, seen = seen.mean(0), seen & ~jumps[:, None]
    still = stillness(tracks)
    contacts = tuple(part for contact in detect(tracks, still) for part in _where_seen(contact, seen, step_s))
    touching = contact_mask(contacts, tracks.frames, step_s)
    ground = Ground(treadmill_m_s=_at_toe_speed(find_treadmill(tracks, still, touching), tracks, contacts))
    if (
        (holds := footholds(tracks, touching))
        and not ground.in_place
        and (terrain := survey(holds, tracks, False)).uneven
    ):
        ground = replace(ground, treads=treads(holds, terrain, tracks, 0.0))
    floor = floor_under(tracks, ground, touching)
    contacts = with_phases(contacts, tracks, floor, wander_m(tracks, floor, touching))
    sure = running_min(seen * 1.0, max(1, frames_in(_WARY_S, step_s))) > 0
    events = tuple(
        one for one in find_events(tracks, contacts, ground, seen) if sure[round(one.time_s / step_s), one.side]
    )
    notes = [
        f"The {side} foot is not seen in {1 - share:.0%} of the frames."
        for side, share in zip(SIDES, shares)
        if share < 0.995
    ]
    if spans := [f"{start * step_s:.2f} to {(stop - 1) * step_s:.2f} s" for start, stop in runs(jumps)]:
        when = ", ".join(spans[:_MOST_SPANS]) + " and more" * (len(spans) > _MOST_SPANS)
        notes.append(f"The tracking jumps about, so no steps are read from {when}.")
    return Observed(tracks, ground, contacts, events, seen, tuple(notes), jumps)


def _jumps(pelvis_m: Array, step_s: float) -> Array:
    """(frames,): near where the body is thrown about as no body can be, as video's is far from the cameras."""
    lag = max(frames_in(_JUMP_S, step_s), 1)
    bends_m = norm((pelvis_m[2 * lag :] - 2 * pelvis_m[lag:-lag] + pelvis_m[: -2 * lag])[:, :2])
    thrown = np.zeros(len(pelvis_m))
    thrown[lag:-lag] = bends_m > max(_LEAST_JUMP_M, _MOST_M_S2 * (lag * step_s) ** 2)
    jumps: Array = running_max(thrown, frames_in(_AROUND_JUMP_S, step_s)) > 0
    for start, stop in runs(~jumps) if jumps.any() else ():
        jumps[start:stop] = (stop - start) * step_s < _LEAST_CALM_S
    return jumps


def _above_hips(roles: Roles) -> float:
    """How far up from the hips' centres the middle of the pelvis's markers lies: 1 on the skin."""
    used = [role for role in PELVIS_ROLES if role in roles]
    return sum(not role.endswith("centre") for role in used) / len(used) if used else 1.0


def _foot_m(trial: Trial, roles: Roles, side: str) -> Array:
    """(frames, 2, 3): the markers of heel and toe."""
    first = [roles[f"{side}_{role}"][0] for role in _ON_FOOT[:2]]
    labels = dict.fromkeys([*first, *(label for role in _ON_FOOT for label in roles.get(f"{side}_{role}", ()))])
    return _filled(trial, list(labels))[:, :2]


def _pelvis_m(trial: Trial, roles: Roles) -> Array:
    """The middle of its markers, which does not jump when one of them is lost."""
    groups = [
        [f"{side}_{role}" for side in SIDES] for role in ("asis", "psis", "crest", "trochanter", "hip_centre")
    ] + [["sacrum"]]
    labels = [roles[role][0] for group in groups for role in group if role in roles]
    paths = _filled(trial, labels)
    paths = paths[:, is_seen(paths).sum(0) >= max(1, is_seen(paths).sum(0).max() / 2)]
    whole, seen = paths.mean(1), is_seen(paths)
    if not is_seen(whole).any():
        return paths[:, seen.sum(0).argmax()] if paths.size else np.full((trial.frames, 3), np.nan)
    guesses = np.stack([path + held(whole - path) for path in paths.swapaxes(0, 1)], 1)
    return np.where(seen.any(1)[:, None], np.nansum(guesses, 1) / np.maximum(seen.sum(1), 1)[:, None], np.nan)


def _filled(trial: Trial, labels: list[str]) -> Array:
    longest = frames_in(_LONGEST_GAP_S, trial.frame_time_s)
    return np.stack([bridged(path, longest) for path in from_neighbours(trial.of(labels)).swapaxes(0, 1)], 1)


def _tracks(feet_m: Array, pelvis_m: Array, seen: Array, step_s: float, on_skin: float) -> Tracks:
    leg_m = (
        _LEG_SHARE
        / (1 - (1 - on_skin) * _ABOVE_HIPS * _LEG_SHARE)
        * float(np.nanpercentile(norm(feet_m[:, :, 0] - pelvis_m[:, None]), 90))
    )
    # Out of view the body keeps its speed, and its feet go along in the air, where nothing is found.
    known = np.flatnonzero(is_seen(pelvis_m))
    speed = (pelvis_m[known[-1]] - pelvis_m[known[0]]) * (1, 1, 0) / (known[-1] - known[0])
    travel = np.outer(np.arange(len(pelvis_m)), speed)
    pelvis = held(pelvis_m - travel) + travel
    soles, ups = np.empty((len(pelvis), 2, 3, 3)), np.empty((len(pelvis), 2, 3))
    for side in (0, 1):
        away = np.minimum(*since_and_until(seen[:, side]))
        following = held((feet_m[:, side] - pelvis[:, None]).reshape(-1, 6)).reshape(-1, 2, 3) + pelvis[:, None]
        heel, toe = (following + 0.25 * leg_m * ease(away * step_s / 0.15)[:, None, None] * UP).swapaxes(0, 1)
        flat = seen[:, side] * _flatness(heel, toe, leg_m, step_s)
        rests_m = [weighted_median(toe[:, 2], flat, 0.4)]
        rests_m.insert(0, rests_m[0] + weighted_median(heel[:, 2] - toe[:, 2], flat))
        soles[:, side] = np.stack([heel - rests_m[0] * UP, *[toe - rests_m[1] * UP] * 2], 1)
        ahead = unit(toe - heel)
        across = unit(local_mean(cross(UP, ahead), flat + 1e-3, 0.3 / step_s, cross(UP, ahead)))
        level_rad = np.arcsin(np.clip((rests_m[1] - rests_m[0]) / np.median(norm(toe - heel)), -1, 1))
        ups[:, side] = unit(cross(rotate(from_axis_angle(across, level_rad), ahead), across))
    floor_m = np.mean([np.percentile(feet_m[seen[:, side], side, :, 2].min(1), 10) for side in (0, 1)]) - 0.03
    return Tracks(soles, ups, pelvis - (on_skin * _ABOVE_HIPS * leg_m + floor_m) * UP, leg_m, step_s)


def _flatness(heel_m: Array, toe_m: Array, leg_m: float, step_s: float) -> Array:
    """Weights for frames in which the foot lies flat, on a treadmill too: it is low and neither end rises or falls."""
    heights = smooth(np.stack([heel_m[:, 2], toe_m[:, 2]], 1) / leg_m, 0.015 / step_s)
    above = heights.sum(1) - running_min(heights.sum(1), frames_in(0.6, step_s))
    return 1 / (1 + (norm(rate(heights, step_s)) / 0.1) ** 2 + (above / 0.015) ** 2) ** 2


def _at_toe_speed(treadmill_m_s: Array, tracks: Tracks, contacts: Sequence[Contact]) -> Array:
    """Markers ride above the sole and are smoothed, so in a short stance they keep up with a treadmill only midway."""
    if not treadmill_m_s.any() or not contacts:
        return treadmill_m_s
    toes = rate(tracks.soles_m[:, :, BALL, :2], tracks.frame_time_s)
    treadmill, shares = np.broadcast_to(treadmill_m_s, (tracks.frames, 2)), []
    for contact in contacts:
        quarter_s = (contact.end_s - contact.start_s) / 4
        middle = replace(contact, start_s=contact.start_s + quarter_s, end_s=contact.end_s - quarter_s)
        own = middle.frames(tracks.frame_time_s, tracks.frames)
        shares.append(
            np.median(
                dot(toes[own, FEET.index(contact.effector)], treadmill[own])
                / (dot(treadmill[own], treadmill[own]) + 1e-9)
            )
        )
    return treadmill_m_s * np.clip(np.median(shares), 1, _MOST_FASTER)


def _where_seen(contact: Contact, seen: Array, step_s: float) -> list[Contact]:
    frames = contact.frames(step_s, len(seen))
    spans = runs(seen[frames, FEET.index(contact.effector)])
    return [
        replace(contact, start_s=(frames.start + start) * step_s, end_s=(frames.start + stop - 1) * step_s)
        for start, stop in spans
        if stop - start > 1
    ]


def swings(trial: Trial, roles: Roles) -> tuple[Contact, ...]:
    """Suppressed contacts just before each strike and just after each off."""
    try:
        events = observe(trial, roles).events
    except GaitRigError:  # a fit can do with fewer frames than events can
        return ()
    step_s, edits = trial.frame_time_s, []
    reach = math.ceil(_REACH_S / step_s)
    for side, foot in enumerate(FEET):
        own = [event for event in events if event.side == side and event.kind in ("strike", "off")]
        # The first frame after each event, and the take's ends.
        frames = [0, *(math.ceil(event.time_s / step_s) for event in own), trial.frames]
        for event, before, at, after in zip(own, frames, frames[1:], frames[2:]):
            if event.kind == "strike":
                stance, start, stop = after - at, max(at - reach, before), at
            else:
                stance, start, stop = at - before, at, min(at + reach, after)
            if start < stop and (stance - 1) * step_s >= _SHORTEST_STANCE_S:
                edits.append(Contact(foot, start * step_s, (stop - 1) * step_s, mode="suppressed", origin="user"))
    return tuple(edits)
