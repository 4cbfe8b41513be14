"""Finds when each foot is on the ground. Lengths are scaled to `LEG_M`; masks are by step between frames."""

from __future__ import annotations

import numpy as np

from ..rotations import Array, norm
from ..signals import local_mean, rate, running_max, running_min, runs, smooth
from .contacts import FEET, Contact
from .posture import may_bear_weight, may_touch
from .stillness import Stillness, midway
from .tracks import BALL, Tracks

_ON_FLOOR_M = 0.03
_SHORTEST_S = 0.045
_LONGEST_GAP_S = 0.07
_LEAST_STEP_M = 0.08  # a foot that goes so far has been moved on purpose, however slowly


def detect(tracks: Tracks, still: Stillness) -> tuple[Contact, ...]:
    """Contacts without their phases, which need the ground."""
    step_s = tracks.frame_time_s
    limit_m_s = (0.27 + 0.1 * still.pace_m_s + 2 * still.noise_m_s)[:, None]
    slowness = still.speed_m_s / limit_m_s
    slow = (slowness < 1) & may_touch(tracks)
    touching = _on_ground(tracks, slow, still)
    contacts = []
    for side, effector in enumerate(FEET):
        mask = _without_slow_steps(_bridged(touching[:, side], slowness[:, side], step_s), still, side, step_s)
        for start, stop in runs(mask):
            own = slowness[start:stop, side]
            if (stop - start) * step_s >= _SHORTEST_S or own.min() < 0.5:
                sure = (1 - np.median(own) ** 2) * min(1.0, (stop - start) * step_s / 0.1)
                if (stop - start) * step_s >= 0.03 and own.min() < 0.8:
                    contacts.append(Contact(effector, start * step_s, stop * step_s, confidence=max(0.0, float(sure))))
    return tuple(sorted(contacts, key=lambda contact: contact.start_s))


def _on_ground(tracks: Tracks, slow: Array, still: Stillness) -> Array:
    """Of the steps in which a foot is slow, those in which it is not just held in the air."""
    step_s = tracks.frame_time_s
    heights = midway(tracks.soles_m[..., 2]) / tracks.size
    lowest, body_of_foot = heights.min(2), heights[..., : BALL + 1].min(2)
    slow = slow & ~_in_flight(tracks, body_of_foot.min(1))[:, None]
    bearing = slow & may_bear_weight(tracks)
    if not bearing.any():
        return slow & (lowest < 0.08)  # nothing shows the floor but the file's own zero

    # The floor follows the lower foot, most where that is flat: a rolling toe may dip through it.
    candidate = np.where(bearing, body_of_foot, np.inf)
    supports = bearing & (lowest < body_of_foot.min(1, keepdims=True) + _ON_FLOOR_M + 0.02)
    known = np.flatnonzero(supports.any(1))
    if not len(known):
        return supports
    lower = candidate.argmin(1)[known]
    weights = np.zeros(len(slow))
    weights[known] = 1 / (1 + (still.flat_speed_m_s[known, lower] / 0.15) ** 2) + 0.01
    seen = np.interp(np.arange(len(slow)), known, candidate[known, lower])
    floor = np.maximum(local_mean(seen, weights, 0.1 / step_s, seen), seen - 0.02)
    on_floor = slow & (lowest < floor[:, None] + _ON_FLOOR_M)
    for side in (0, 1):
        # A foot on a stair is above the other one until it takes the weight, but does not rise meanwhile.
        for start, stop in runs(slow[:, side]):
            held = np.flatnonzero(on_floor[start:stop, side])
            if 0 < len(held) < stop - start:
                level = np.interp(np.arange(stop - start), held, body_of_foot[start + held, side])
                on_floor[start:stop, side] |= lowest[start:stop, side] < level + 0.015
    return on_floor


def _in_flight(tracks: Tracks, lower_foot: Array) -> Array:
    """The top of a jump is still, but higher than the ground on both sides of it, and falls freely."""
    step_s = tracks.frame_time_s
    half = round(0.3 / step_s)
    above = lower_foot - running_max(running_min(lower_foot, half), half)
    rise = rate(smooth(tracks.pelvis_m[:, 2] / tracks.size, 0.03 / step_s), step_s)
    falling = np.diff(rise) / step_s < -6
    return (above > 0.07) | (falling & (above > 0.025))


def _bridged(mask: Array, slowness: Array, step_s: float) -> Array:
    """A moment of noise does not end a contact."""
    mask = mask.copy()
    for start, stop in runs(~mask):
        inside = start > 0 and stop < len(mask)
        if inside and (stop - start) * step_s <= _LONGEST_GAP_S and slowness[start:stop].mean() < 3:
            mask[start:stop] = True
    return mask


def _without_slow_steps(mask: Array, still: Stillness, side: int, step_s: float) -> Array:
    mask = mask.copy()
    for start, stop in runs(mask & (still.speed_m_s[:, side] > 0.05 + 2 * still.noise_m_s)):
        if (stop - start) * step_s > 0.2 and norm(still.slip_m_s[start:stop, side].sum(0)) * step_s > _LEAST_STEP_M:
            mask[start:stop] = False
    return mask
