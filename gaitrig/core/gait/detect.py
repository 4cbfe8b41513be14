"""Finds when each foot is on the ground. Lengths are scaled to `LEG_M`; masks are by step between frames."""

from __future__ import annotations

from statistics import median

import numpy as np

from ..body.tracks import BALL, Tracks
from ..maths.rotations import Array, norm
from ..maths.signals import frames_in, local_mean, running_max, running_min, runs, smooth
from .contacts import Contact
from .posture import may_bear_weight, may_touch, support
from .stillness import Stillness, any_other, least_other, midway

_STILL_M_S = 0.27
_FIRM_M_S = 0.05
_PACE_SHARE = 0.07
_NOISE_SHARE = 1.2
_SLIDING_M_S = 0.15
_RISING_M_S = 0.28
_ON_FLOOR_M = 0.03
_LEAST_LIFT_M = 0.015
_SHORTEST_S = 0.045
_LONGEST_GAP_S = 0.13
_LEAST_STEP_M = 0.08  # a foot that goes so far has been moved on purpose, however slowly


def detect(tracks: Tracks, still: Stillness) -> tuple[Contact, ...]:
    """Contacts without their phases, which need the ground."""
    step_s = tracks.frame_time_s
    # The worse its planted feet slide, the less a take's speeds say.
    doubt_m_s = still.noise_m_s + 2 * max(0.0, still.noise_m_s - _SLIDING_M_S)
    limit_m_s = (_STILL_M_S + _PACE_SHARE * still.pace_m_s + _NOISE_SHARE * doubt_m_s)[:, None]
    slowness = still.speed_m_s / limit_m_s
    level = np.abs(still.slip_m_s[..., 2]) < _RISING_M_S + doubt_m_s
    slow = (slowness < 1) & level & may_touch(tracks)
    touching = _on_ground(tracks, slow, still)
    for side in range(len(tracks.sites)):
        mask = _bridged(touching[:, side], slowness[:, side], step_s)
        touching[:, side] = _without_blips(_without_slow_steps(mask, still, side, step_s), slowness[:, side], step_s)
    touching |= _needed_for_support(tracks, touching, slowness)
    contacts = []
    for side, effector in enumerate(tracks.sites):
        for start, stop in runs(_bridged(touching[:, side], slowness[:, side], step_s)):
            usual = median(slowness[start:stop, side].tolist())  # NumPy's takes ten times as long on so few
            sure = min(1.0, (stop - start) * step_s / 0.1) / (1 + usual**2) ** 2
            contacts.append(Contact(effector, start * step_s, stop * step_s, confidence=sure))
    return tuple(sorted(contacts, key=lambda contact: contact.start_s))


def _on_ground(tracks: Tracks, slow: Array, still: Stillness) -> Array:
    """Of the steps in which a foot is slow, those in which it is not just held in the air."""
    step_s = tracks.frame_time_s
    heights = midway(tracks.soles_m[..., 2]) / tracks.size
    lowest, body_of_foot = heights.min(2), heights[..., : BALL + 1].min(2)
    slow = slow & ~_in_flight(tracks, body_of_foot.min(1), slow.any(1))[:, None]
    bearing = slow & may_bear_weight(tracks)
    if not bearing.any():
        return slow & (np.abs(lowest) < 0.08)  # nothing shows the floor but the file's own zero

    # The floor follows the lower foot, most where that is flat: a rolling toe may dip through it.
    candidate = np.where(bearing, body_of_foot, np.inf)
    supports = bearing & (lowest < body_of_foot.min(1, keepdims=True) + _ON_FLOOR_M + 0.02)
    known = np.flatnonzero((supports & (np.abs(still.slip_m_s[..., 2]) < 0.12 + still.noise_m_s)).any(1))
    if not len(known):
        return supports
    lower = candidate.argmin(1)[known]
    weights = np.zeros(len(slow))
    weights[known] = 1 / (1 + (still.flat_speed_m_s[known, lower] / 0.15) ** 2) + 0.01
    seen = np.interp(np.arange(len(slow)), known, candidate[known, lower])
    floor = np.maximum(local_mean(seen, weights, 0.1 / step_s, seen), seen - 0.02)
    on_floor = slow & (lowest < floor[:, None] + _ON_FLOOR_M)
    on_toe_end, cut = midway(tracks.ups[..., 2]) < np.cos(np.radians(30)), np.zeros_like(slow)
    for side in range(len(tracks.sites)):
        # A foot on a stair is above the other one until it takes the weight, but does not rise meanwhile.
        for start, stop in runs(slow[:, side]):
            held = np.flatnonzero(on_floor[start:stop, side])
            ends = [end for end in (0, len(slow) - 1) if start <= end < stop]
            if (
                not len(held)
                and any_other(on_toe_end[ends])[:, side].any()
                and still.speed_m_s[start:stop, side].min() < _FIRM_M_S
            ):
                cut[start:stop, side] = bearing[start:stop, side]  # the take ends as it takes the weight
            elif 0 < len(held) < stop - start:
                level = np.interp(np.arange(stop - start), held, body_of_foot[start + held, side])
                on_floor[start:stop, side] |= lowest[start:stop, side] < level + 0.025
    # A small, slow step barely leaves the floor, but the foot is then higher than just before and after.
    above = np.minimum(body_of_foot - floor[:, None], 0.1)
    bumps = [height - _opened(height, frames_in(0.35, step_s)) for height in (above, body_of_foot)]
    bump = np.minimum(bumps[0], 2 * bumps[1]) > _LEAST_LIFT_M + 0.15 * still.noise_m_s
    return cut | on_floor & ~(bump & ~on_toe_end & any_other(on_floor) & (above > _LEAST_LIFT_M) & (above < 0.08))


def _in_flight(tracks: Tracks, lower_foot: Array, slow: Array) -> Array:
    """The top of a jump is still, but briefly, in free fall, and higher than the ground on both sides of it."""
    above = lower_foot - _opened(lower_foot, frames_in(0.3, tracks.frame_time_s))
    lasting = _opened(slow * 1.0, frames_in(0.15, tracks.frame_time_s)) > 0
    return ~lasting & ((above > 0.07) | ((support(tracks) < 0.4) & (above > 0.025)))


def _needed_for_support(tracks: Tracks, touching: Array, slowness: Array) -> Array:
    """A body that does not fall stands on something, however fast that slides: its lower foot, at its lowest."""
    step_s = tracks.frame_time_s
    lowest = smooth(midway(tracks.soles_m[..., 2].min(2)) / tracks.size, 0.012 / step_s)
    down = (lowest < running_min(lowest, frames_in(0.2, step_s)) + 0.025) & (lowest < least_other(lowest) + 0.02)
    likely = down & (slowness < 4) & (slowness < least_other(slowness)) & may_touch(tracks) & may_bear_weight(tracks)
    alone = running_max(touching.any(1) * 1.0, frames_in(0.02, step_s)) == 0
    needed = likely & (alone & (support(tracks) > 0.75))[:, None]
    found, unaided = np.zeros_like(touching), likely & ~any_other(touching)
    for side in range(len(tracks.sites)):
        for start, stop in runs(unaided[:, side]):
            # A stance that was found for the most part needs no help, and its landing and push-off stay free.
            missed = 2 * touching[start:stop, side].sum() < stop - start
            found[start:stop, side] = missed and needed[start:stop, side].sum() * step_s >= _SHORTEST_S
    return found


def _opened(signal: Array, half_frames: int) -> Array:
    """With its narrow peaks cut off."""
    return running_max(running_min(signal, half_frames), half_frames)


def _without_blips(mask: Array, slowness: Array, step_s: float) -> Array:
    """The shorter a contact, the stiller it must be."""
    for start, stop in runs(mask):
        lasts_s, stillest = (stop - start) * step_s, slowness[start:stop].min()
        mask[start:stop] = lasts_s >= 0.03 and stillest < (0.8 if lasts_s >= _SHORTEST_S else 0.5)
    return mask


def _bridged(mask: Array, slowness: Array, step_s: float) -> Array:
    """A moment of noise does not end a contact."""
    mask = mask.copy()
    for start, stop in runs(~mask):
        inside = start > 0 and stop < len(mask)
        if inside and (stop - start) * step_s <= _LONGEST_GAP_S and slowness[start:stop].sum() * step_s < 0.17:
            mask[start:stop] = True
    return mask


def _without_slow_steps(mask: Array, still: Stillness, side: int, step_s: float) -> Array:
    mask = mask.copy()
    for start, stop in runs(mask & (still.speed_m_s[:, side] > 0.05 + 2 * still.noise_m_s)):
        if (stop - start) * step_s > 0.21 and norm(still.slip_m_s[start:stop, side].sum(0)) * step_s > _LEAST_STEP_M:
            mask[start:stop] = False
    return mask
