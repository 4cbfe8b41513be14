"""Cuts detected contacts down to where the foot is at rest. The stiller a take's feet, the less motion is plain."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..body.tracks import BALL, Tracks
from ..maths.rotations import Array, norm
from ..maths.signals import frames_in, running_min, runs
from . import thresholds as th
from .contacts import Contact, feet_down
from .stillness import any_other, stillest_velocity


def at_rest(speeds_m_s: Array, lands: bool, leaves: bool, step_s: float) -> tuple[int, int]:
    """The first frame of a hand's contact and the one after its last, from the speeds of its steps."""
    moving = (speeds_m_s > max(th.LOCKED_AT_REST_M_S, th.HAND_AT_REST_RATIO * np.median(speeds_m_s))).tolist()
    most = min(frames_in(th.LOCKED_TRIM_S, step_s), len(moving) // 3)
    landing, leaving = ([*steps[:most], False].index(False) for steps in (moving, moving[::-1]))
    return landing * lands, len(moving) + 1 - leaving * leaves


def tightened(contacts: Sequence[Contact], tracks: Tracks, belt_m_s: Array, drift_m_s: Array) -> tuple[Contact, ...]:
    """Without the frames in which a foot still lands or already leaves. This needs soles that are well fitted.

    A foot that is locked elsewhere also means its brisk moves within a contact.
    """
    step_s, planted = tracks.frame_time_s, feet_down(contacts, tracks, ("plant",))
    if not (inside := planted[1:] & planted[:-1]).any():
        return tuple(contacts)
    velocities = np.diff(tracks.soles_m, axis=0) / (tracks.size * step_s)
    on_belt = velocities.copy()
    on_belt[..., :2] -= np.broadcast_to(belt_m_s, (tracks.frames, 2))[:-1, None, None] / tracks.size
    speeds, spin = norm(stillest_velocity(on_belt)), norm(np.diff(tracks.ups, axis=0)) / step_s
    locked = ((speeds < th.LOCKED_M_S) & inside).sum(0) > th.LOCKED_SHARE * inside.sum(0)
    if not locked.all():
        speeds = np.where(locked, speeds, norm(stillest_velocity(velocities - drift_m_s[:, None, None])))
    usual, speeds = (
        np.median(speeds[inside]),
        speeds - np.where(locked, th.LOCKED_ROLL_SLACK_M, th.TRIM_ROLL_SLACK_M) * spin,
    )
    moving = speeds > np.maximum(
        np.where(locked, th.LOCKED_AT_REST_M_S, th.AT_REST_M_S), th.AT_REST_RATIO * usual * ~locked
    )
    lowest = tracks.soles_m[..., : BALL + 1, 2].min(2), tracks.soles_m[..., 2].min(2)
    raised = np.minimum(*(own - running_min(own, frames_in(th.SETTLING_S, step_s)) for own in lowest))
    moving |= np.maximum(raised[1:], raised[:-1]) > th.RAISED_M * tracks.size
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
            free |= _meant(moving[own], speeds[own], beside[own], step_s)
            free |= _edges(moving[own] & (climbs[own] > speeds[own] / 2), last - first - 1)  # lifted or set down slowly
        spans_s = ((np.reshape(runs(~free), (-1, 2)) + first) * step_s).tolist()
        found += [replace(contact, start_s=a, end_s=b) for a, b in spans_s if b - a > th.SHORTEST_S or not free.any()]
    return tuple(found)


def _edges(moving: Array, most: int) -> Array:
    free = np.zeros_like(moving)
    for order in (slice(None), slice(None, None, -1)):
        free[order][: [*moving[order][:most].tolist(), False].index(False)] = True
    return free


def _meant(moving: Array, speeds_m_s: Array, beside: Array, step_s: float) -> Array:
    """`beside` marks where another foot is at rest."""
    if moving.all() and len(moving) * step_s < th.LOCKED_BLIP_S:
        return moving
    free = np.zeros_like(moving)
    for start, stop in runs(moving):
        alone_m_s = th.HOP_M_S if start > 0 and stop < len(moving) else np.inf
        free[start:stop] = speeds_m_s[start:stop].max() > (
            th.SHIFT_M_S if beside[start:stop].mean() > 0.5 else alone_m_s
        )
    return free
