"""What the rest of the body says about a still foot. Masks are (steps between frames, sites)."""

from __future__ import annotations

import numpy as np

from ..body.tracks import BALL, Tracks
from ..maths.rotations import Array, norm
from ..maths.signals import frames_in, rate, running_max, running_min, smooth
from . import thresholds as th
from .stillness import midway


def may_touch(tracks: Tracks) -> Array:
    """False where the figure lies or kneels, or the sole faces upwards."""
    lowest = tracks.soles_m[..., 2].min(2)
    clear = (tracks.pelvis_m[:, 2:] - lowest > th.LYING_PELVIS_M * tracks.size) & (
        tracks.ups[..., 2] > np.cos(th.UPTURNED_RAD)
    )
    if tracks.knees_m is not None:
        # On one knee, the tucked toes behind do carry weight.
        clear &= (tracks.knees_m[..., 2] - lowest > th.KNEELING_M * tracks.size).any(1, keepdims=True)
    return clear[1:] & clear[:-1]


def support(tracks: Tracks) -> Array:
    """(steps,): the upward force on the pelvis, as a share of its weight."""
    step_s = tracks.frame_time_s
    rise = rate(smooth(tracks.pelvis_m[:, 2] / tracks.size, th.WEIGHT_BLUR_S / step_s), step_s)
    return 1 + np.diff(rise) / step_s / 9.81


def reaches_up(tracks: Tracks) -> Array:
    """(steps, 2): where each hand is overhead, as when the figure hangs."""
    if tracks.hands_m is None:
        return np.zeros((tracks.frames - 1, 2), bool)
    return midway(tracks.hands_m[..., 2] - tracks.pelvis_m[:, 2:]) > th.OVERHEAD_M * tracks.size


def may_bear_weight(tracks: Tracks) -> Array:
    """False where the figure sits or hangs: its feet then say nothing of where the floor is."""
    step_s, size = tracks.frame_time_s, tracks.size
    pelvis = midway(tracks.pelvis_m)
    to_feet = (midway(tracks.soles_m[:, :, : BALL + 1].mean(2)) - pelvis[:, None]) / size
    # A seated body is low behind both feet; a squatting one is over them.
    bent = -to_feet[..., 2].min(1) < th.SEATED_HEIGHT_M
    propped = (
        bent
        & (norm(to_feet[..., :2]).min(1) > th.SEATED_BEHIND_M)
        & (norm(to_feet[..., :2].mean(1)) > th.SEATED_BEHIND_M)
    )
    if tracks.hands_m is not None:
        hands = smooth(tracks.hands_m, th.HOLDING_BLUR_S / step_s) / size
        propped |= (reaches_up(tracks) & (norm(np.diff(hands, axis=0)) < th.HOLDING_M_S * step_s)).all(1)
    propped = running_min(
        propped * 1.0, frames_in(th.SEATED_HALF_S, step_s)
    )  # a lunge or a stretch only passes through
    # Getting into such a pose shows the floor no better.
    return np.repeat(running_max(propped, frames_in(th.SITTING_DOWN_S, step_s))[:, None] == 0, len(tracks.sites), 1)
