"""Stances that hold already. They are left as they are, so a good take stays good and a second fix changes nothing."""

from __future__ import annotations

import numpy as np

from ..body.tracks import BALL, TIP, Tracks
from ..gait.ground import Floor
from ..gait.stillness import stillest_velocity
from ..maths.rotations import Array, dot, norm
from ..maths.signals import frames_in, runs
from .plants import Plants

_MOSTLY = 0.5  # of the contacts must be sound for any to be left: else the whole take is to move
_MADE = 0.08
_EDGE_S = 0.04
_MOST_SLIDE_M, _MOST_CREEP_M_S = 0.006, 0.0005
# Pairs are for bones, which show a sole only roughly, and for a shoe.
_PIVOT_DOUBT_M = 0.008, 0.002
_MOST_HOVER_M = 0.005, 0.002
_DEEPEST_M = 0.015, 0.002
_SKIMS_M = 0.02  # a slide may be this high
_TILTED = np.cos(np.radians(10)), np.cos(np.radians(2))  # a shoe that rests between these was meant to lie flat


def sound_frames(tracks: Tracks, floor: Floor, held: Plants, belt_m: Array, made: bool) -> Array:
    """(frames, feet): the contacts that need nothing and the swings between them, if most contacts are such.

    Motion that GaitRig has `made` gets far less benefit of the doubt than the user's.
    """
    sound, shod = np.zeros_like(held.touching), any(tracks.half_widths_m)
    size, slack = tracks.size, _MADE if made else 1.0
    if tracks.frames < 2:
        return sound
    step_s, steps = tracks.frame_time_s, np.diff(tracks.soles_m - belt_m[:, None, None], axis=0) / size
    slips = np.maximum(
        norm(stillest_velocity(steps)) / slack - _PIVOT_DOUBT_M[shod] * norm(np.diff(tracks.ups, axis=0)), 0
    )
    planted, asked = held.sticks > 0, held.asked | np.isfinite(held.targets_m).any(2)
    clearance = (tracks.soles_m[..., 2] - floor.heights_m) / (size * slack)
    # Toes that dig in are bent whether the stance is sound or not.
    lowest = np.minimum(clearance[..., : BALL + 1].min(2), np.maximum(clearance[..., TIP], 0))
    for side in range(len(tracks.sites)):
        for start, stop in runs(planted[:, side]):
            own, edge = (slice(start, stop), side), min(frames_in(_EDGE_S, step_s), (stop - start - 1) // 3)
            most_m = _MOST_SLIDE_M + _MOST_CREEP_M_S * (stop - start) * step_s
            if slips[start + edge : stop - 1 - edge, side].sum() < most_m:
                tilted = shod and _TILTED[0] < dot(tracks.ups[own], floor.normals[own]).max() < _TILTED[1]
                sound[own] = np.abs(np.median(lowest[own])) < _MOST_HOVER_M[shod] and not tilted
        for start, stop in runs(held.touching[:, side] & ~planted[:, side]):
            sound[start:stop, side] = lowest[start:stop, side].max() < _SKIMS_M
    if sound.sum() <= _MOSTLY * held.touching.sum():
        return np.zeros_like(sound)

    poor = asked | (lowest < -_DEEPEST_M[shod])
    for side in range(len(tracks.sites)):
        for start, stop in runs(sound[:, side]):
            sound[start:stop, side] = not poor[start:stop, side].any()
        for start, stop in runs(~held.touching[:, side]):
            ends = [end for end in (start - 1, stop) if 0 <= end < tracks.frames]
            sound[start:stop, side] = sound[ends, side].all() and not poor[start:stop, side].any()
    return sound
