"""When heel and toes are down, how high a foot should swing in between, and the errors E_stance and E_swing."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ...body.tracks import BALL, HEEL, Tracks
from ...gait.contacts import Contact
from ...gait.events import FLAT_RAD, NEVER_FLAT_RAD
from ...gait.ground import Floor
from ...gait.refine import pitch_rad
from ...maths.rotations import Array, dot
from ...maths.signals import frames_in, running_max, running_min, runs, since_and_until, smooth

_FLICKER_S = 0.04
_CLEARANCE_M, _RISE_S = 0.01, 0.12
_FRAME_S = 1 / 30  # E_swing is a sum over frames, so it needs one rate to be compared between takes


def heel_and_toes_down(tracks: Tracks, floor: Floor, contacts: Iterable[Contact]) -> Array:
    """(frames, feet, 2): the heel from its contact to heel-off, and the toes from flat foot until the ball lifts."""
    step_s = tracks.frame_time_s
    pitch = smooth(pitch_rad(tracks.soles_m, floor.heights_m), 0.012 / step_s)
    off_flat, on_end = np.full(pitch.shape, np.nan, order="F"), np.zeros(pitch.shape, bool, order="F")
    for contact in contacts:
        if contact.mode == "suppressed":
            continue
        frames, side = contact.frames(step_s, tracks.frames), tracks.sites.index(contact.effector)
        level = sorted(one for one in pitch[frames, side].tolist() if abs(one) < NEVER_FLAT_RAD)
        resting = level[len(level) // 2] if level else 0.0
        off_flat[frames, side] = min(max(resting, -NEVER_FLAT_RAD / 2), NEVER_FLAT_RAD / 2)
        for phase in contact.phases if any(one.pivot == "toe_end" for one in contact.phases) else ():
            on_end[max(round(phase.start_s / step_s), frames.start) : frames.stop, side] = phase.pivot == "toe_end"
    off_flat = pitch - off_flat
    down = np.array([off_flat.T > -FLAT_RAD, ((off_flat < FLAT_RAD) & ~on_end).T], np.int8).T
    half = frames_in(_FLICKER_S, step_s)
    return (running_min(running_max(down, half), half) > 0) & np.isfinite(off_flat)[..., None]


def clearance_curve_m(touching: Array, frame_time_s: float, size: float) -> Array:
    """(frames, feet): straight up from lift-off, level through mid-swing and straight down to the landing."""
    return np.minimum(np.minimum(*since_and_until(touching)) * frame_time_s / _RISE_S, 1) * _CLEARANCE_M * size


def stance_error_m(soles_m: Array, down: Array) -> float:
    """The heel's root-mean-square distance from its mean place while it is `down`, on average; plus the toes'.

    The thesis prints n² under the root. A mean square is a sum of n squares over n, as its text says.
    """
    total = 0.0
    for end, point in enumerate((HEEL, BALL)):
        mask = np.pad(down[:, :, end].T, ((0, 0), (1, 0)))
        counts = np.diff(np.reshape(runs(mask.ravel()), (-1, 2)))[:, 0]
        if counts.size:
            places, firsts = soles_m[:, :, point].swapaxes(0, 1)[mask[:, 1:]], np.cumsum(counts) - counts
            off = places - np.repeat(np.add.reduceat(places, firsts) / counts[:, None], counts, axis=0)
            total += float(np.sqrt(np.add.reduceat(dot(off, off), firsts) / counts).mean())
    return total


def swing_error_m(lowest_m: Array, curve_m: Array, frame_time_s: float) -> float:
    """A swing's summed shortfall below the clearance curve, on average, times the share of frames that fall short.

    Both are (frames, 2), and the curve is zero in stance.
    """
    short = np.maximum(curve_m - lowest_m, 0) * (curve_m > 0)
    swings = sum(len(runs(own > 0)) for own in curve_m.T)
    return float(short.sum() * frame_time_s / _FRAME_S / max(swings, 1) * (short > 0).mean())
