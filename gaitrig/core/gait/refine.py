"""Refines contacts once the soles and the ground are known: trims their ends, adds slides, and labels phases."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..body.tracks import BALL, HEEL, TIP, Tracks
from ..maths.rotations import Array, norm
from ..maths.signals import frames_in, running_min, runs, smooth
from . import thresholds as th
from .contacts import PIVOTS, Contact, Phase, Pivot, feet_down, merge
from .ground import Floor, Ground
from .stillness import any_other, stillest_velocity


def trimmed(contacts: Sequence[Contact], tracks: Tracks, treadmill_m_s: Array, drift_m_s: Array) -> tuple[Contact, ...]:
    """Without the frames in which a foot still lands or already leaves. This needs soles that are well fitted.

    A locked foot (keyed or already fixed) has no error, so its quick moves within a contact are cut out too.
    """
    step_s, planted = tracks.frame_time_s, feet_down(contacts, tracks, ("plant",))
    if not (inside := planted[1:] & planted[:-1]).any():
        return tuple(contacts)
    velocities = np.diff(tracks.soles_m, axis=0) / (tracks.size * step_s)
    ground_m_s = np.zeros((tracks.frames, 3))
    ground_m_s[:, :2] = treadmill_m_s / tracks.size
    speeds, spin = norm(stillest_velocity(velocities, ground_m_s[:-1])), norm(np.diff(tracks.ups, axis=0)) / step_s
    locked = ((speeds < th.LOCKED_M_S) & inside).sum(0) > th.LOCKED_SHARE * inside.sum(0)
    if not locked.all():
        speeds = np.where(locked, speeds, norm(stillest_velocity(velocities, drift_m_s)))
    slack_m = np.where(locked, th.LOCKED_ROLL_SLACK_M, th.TRIM_ROLL_SLACK_M)
    captured_m_s = max(th.AT_REST_M_S, th.AT_REST_RATIO * float(np.median(speeds[inside])))
    speeds = speeds - slack_m * spin
    moving = speeds > np.where(locked, th.LOCKED_AT_REST_M_S, captured_m_s)
    lowest = tracks.soles_m[..., : BALL + 1, 2].min(2), tracks.soles_m[..., 2].min(2)
    raised = np.minimum(*(own - running_min(own, frames_in(th.SETTLING_S, step_s)) for own in lowest))
    moving |= np.maximum(raised[1:], raised[:-1]) > th.RAISED_M * tracks.size
    moving &= locked | (not tracks.paws)  # a captured paw rolls for most of its stance
    climbs, found = np.abs(np.diff(lowest[1], axis=0)) / (tracks.size * step_s), []
    beside = any_other(inside & ~moving)
    for contact in contacts:
        first, last = round(contact.start_s / step_s), round(contact.end_s / step_s)
        side = tracks.sites.index(contact.effector)
        if contact.mode != "plant" or contact.origin != "detected" or not moving[first:last, side].any():
            found.append(contact)
            continue
        own = slice(first, last), side
        most = frames_in(th.LOCKED_TRIM_S if locked[side] and not moving[own].all() else th.LONGEST_TRIM_S, step_s)
        if first > 0 and last < len(inside):  # the middle of a whole stance holds, however it moves
            most = min(most, (last - first - 1) // 3)
        free = _edges(moving[own], most)
        if locked[side]:
            free |= _deliberate(moving[own], speeds[own], beside[own], step_s)
            free |= _edges(moving[own] & (climbs[own] > speeds[own] / 2), last - first - 1)  # lifted or set down slowly
        spans_s = ((np.reshape(runs(~free), (-1, 2)) + first) * step_s).tolist()
        found += [replace(contact, start_s=a, end_s=b) for a, b in spans_s if b - a > th.SHORTEST_S or not free.any()]
    return tuple(found)


def moving_ends(moving: Array, most: int) -> tuple[int, int]:
    """For how many steps, up to `most`, a contact still moves after it begins, and already moves before it ends."""
    landing, leaving = ([*steps[:most].tolist(), False].index(False) for steps in (moving, moving[::-1]))
    return landing, leaving


def _edges(moving: Array, most: int) -> Array:
    free, (landing, leaving) = np.ones_like(moving), moving_ends(moving, most)
    free[landing : len(moving) - leaving] = False
    return free


def _deliberate(moving: Array, speeds_m_s: Array, beside: Array, step_s: float) -> Array:
    """The moves of a locked foot that are on purpose. `beside` marks where another foot is at rest."""
    if moving.all() and len(moving) * step_s < th.LOCKED_BLIP_S:
        return moving
    free = np.zeros_like(moving)
    for start, stop in runs(moving):
        alone_m_s = th.HOP_M_S if start > 0 and stop < len(moving) else np.inf
        least_m_s = th.SHIFT_M_S if beside[start:stop].mean() > 0.5 else alone_m_s
        free[start:stop] = speeds_m_s[start:stop].max() > least_m_s
    return free


def with_slides(contacts: Sequence[Contact], tracks: Tracks, ground: Ground, clearance_m: Array) -> tuple[Contact, ...]:
    """`clearance_m` (frames, sites, 3) is over the floor as captured. A slide takes the place of a doubted contact."""
    step_s, frames = tracks.frame_time_s, tracks.frames
    planted = feet_down(contacts, tracks)
    doubted, forbidden = (
        feet_down((one for one in contacts if one.origin == origin), tracks, ("suppressed",))
        for origin in ("detected", "user")
    )
    lowest, highest = clearance_m.min(2) / tracks.size, clearance_m[..., : BALL + 1].max(2) / tracks.size
    down = (lowest < th.SLIDE_HEIGHT_M) & (lowest > -th.SLIDE_DEPTH_M) & (tracks.ups[..., 2] > 0)
    treadmill_m, touches_m = ground.treadmill_travel_m(frames, step_s), _touches_m(lowest, planted, step_s)
    slides = []
    for side, effector in enumerate(tracks.sites):
        for start, stop in runs(down[:, side] & ~planted[:, side] & ~forbidden[:, side]):
            if (lasts_s := (stop - start + 1) * step_s) < th.SLIDE_S:
                continue
            own, ends = (slice(start, stop), side), [max(start - 1, 0), min(stop, frames - 1)]
            cut = (planted[ends, side] | [start == 0, stop == frames]).all()
            if not (planted[ends, side].all() or (lasts_s > th.OPEN_SLIDE_S and (cut or doubted[own].mean() > 0.5))):
                continue
            # A swing may skim the floor or drag through it too, but the foot then rolls.
            steady = lowest[own].min() > -th.SLIDE_HEIGHT_M and np.ptp(highest[own]) < th.SLIDE_FLAT_M
            flat = np.percentile(highest[own], th.SLIDE_FLAT_PERCENT) < th.SLIDE_FLAT_M
            span = slice(ends[0], ends[1] + 1)
            path_m = tracks.soles_m[span, side, : BALL + 1] - treadmill_m[span, None]
            far = norm(np.ptp(path_m[..., :2], axis=0)).min() > th.SLIDE_M * tracks.size
            if (steady or flat) and far and np.median(lowest[own]) < touches_m:
                slides.append(Contact(effector, start * step_s, (stop - 1) * step_s, confidence=0.5, mode="slide"))
    return merge(contacts, slides, step_s) if slides else tuple(contacts)


def _touches_m(lowest: Array, planted: Array, step_s: float) -> float:
    bobs = np.abs(np.diff(lowest, axis=0))[planted[1:] & planted[:-1]]
    return float(np.clip(np.median(bobs) * th.SLIDE_BOB_S / step_s if len(bobs) else np.inf, *th.SLIDE_USUAL_M))


def pitch_rad(soles_m: Array, floor_heights_m: Array) -> Array:
    """How far the ball is raised above the heel, for `(..., 3, 3)` soles."""
    clearance = soles_m[..., 2] - floor_heights_m
    length = norm(soles_m[..., BALL, :] - soles_m[..., HEEL, :]) + 1e-12
    return np.arcsin(np.clip((clearance[..., BALL] - clearance[..., HEEL]) / length, -1, 1))


def with_phases(contacts: Iterable[Contact], tracks: Tracks, floor: Floor, wander_m: Array) -> tuple[Contact, ...]:
    """A lifting ball shows against the floor as captured, which is `wander_m` above the true one."""
    step_s = tracks.frame_time_s
    pitch = smooth(pitch_rad(tracks.soles_m, floor.heights_m), th.FOOT_BLUR_S / step_s)
    ball, tip = ((tracks.soles_m[..., 2] - floor.heights_m)[..., point] for point in (BALL, TIP))
    lifted = np.minimum(ball - wander_m, ball - tip) > th.LIFTED_BALL_M * tracks.size
    on_end = (pitch < -th.TOE_END_RAD) | (lifted & (pitch < -th.LIFTED_BALL_RAD))
    pivots = np.array(PIVOTS, object)[np.select([pitch > th.FLAT_RAD, on_end, pitch < -th.FLAT_RAD], [0, 3, 2], 1)]
    labelled = []
    for contact in contacts:
        frames = contact.frames(step_s, tracks.frames)
        own = pivots[frames, tracks.sites.index(contact.effector)].tolist()
        labelled.append(replace(contact, phases=phases_of(own, frames.start, step_s)))
    return tuple(labelled)


def phases_of(pivots: list[Pivot], first_frame: int, step_s: float) -> tuple[Phase, ...]:
    """From what a site rests on in each frame of a contact, without flicker."""
    starts = [frame for frame, (pivot, last) in enumerate(zip(pivots, [None, *pivots])) if pivot != last]
    kept = starts[:1]
    for start, stop in pairwise([*starts[1:], len(pivots)]):
        before, brief = pivots[kept[-1]], (stop - start) * step_s < th.SHORTEST_PHASE_S
        if pivots[start] != before and not (brief and pivots[stop : stop + 1] == [before]):
            kept.append(start)
    return tuple(Phase(pivots[start], (first_frame + start) * step_s) for start in kept)
