"""Finds when each foot is on the ground, from its stillness, the body's posture and a run's rhythm.

Lengths are scaled to `LEG_M`. Masks are (steps between frames, sites).
"""

from __future__ import annotations

from statistics import median

import numpy as np

from ..body.tracks import BALL, Tracks
from ..maths.rotations import GRAVITY_M_S2, Array, norm
from ..maths.signals import frames_in, local_mean, rate, running_max, running_min, runs, smooth
from . import thresholds as th
from .contacts import Contact
from .stillness import Stillness, any_other, least_other, midway


def detect(tracks: Tracks, still: Stillness) -> tuple[Contact, ...]:
    """Contacts without their phases, which need the ground."""
    step_s = tracks.frame_time_s
    # The worse a take's planted feet slide, the faster a foot may be and still count.
    doubt_m_s = still.noise_m_s + 2 * max(0.0, still.noise_m_s - th.NOISY_M_S)
    limit_m_s = (th.STILL_M_S + th.PACE_SHARE * still.pace_m_s + th.NOISE_SHARE * doubt_m_s)[:, None]
    slowness = still.speed_m_s / limit_m_s
    level = np.abs(still.slip_m_s[..., 2]) < th.RISING_M_S + doubt_m_s
    possible, bearing, weight = _may_touch(tracks), _may_bear_weight(tracks), supported_share(tracks)
    touching = _on_ground(tracks, (slowness < 1) & level & possible, bearing, weight, still)
    for side, own in enumerate(slowness.T):
        mask = _without_slow_steps(_bridged(touching[:, side], own, step_s), still, side, step_s)
        touching[:, side] = _without_blips(mask, own, step_s)
    touching |= _needed_for_support(tracks, touching, slowness, possible & bearing, weight)
    return _contacts(touching, slowness, tracks.sites, step_s)


def as_contacts(touching: Array, slowness: Array, sites: tuple[str, ...], step_s: float) -> tuple[Contact, ...]:
    """With short gaps closed and blips left out. `slowness` is each speed over its limit."""
    masks = [_without_blips(_bridged(mask, own, step_s), own, step_s) for mask, own in zip(touching.T, slowness.T)]
    return _contacts(np.stack(masks, 1), slowness, sites, step_s)


def _contacts(touching: Array, slowness: Array, sites: tuple[str, ...], step_s: float) -> tuple[Contact, ...]:
    contacts = []
    for side, effector in enumerate(sites):
        for start, stop in runs(_bridged(touching[:, side], slowness[:, side], step_s)):
            usual = median(slowness[start:stop, side].tolist())  # NumPy's takes ten times as long on so few
            sure = min(1.0, (stop - start) * step_s / 0.1) / (1 + usual**2) ** 2
            contacts.append(Contact(effector, start * step_s, stop * step_s, confidence=sure))
    return tuple(sorted(contacts, key=lambda contact: contact.start_s))


def _on_ground(tracks: Tracks, slow: Array, bearing: Array, weight: Array, still: Stillness) -> Array:
    """Of the steps in which a foot is slow, those in which it is not just held in the air."""
    step_s = tracks.frame_time_s
    heights = midway(tracks.soles_m[..., 2]) / tracks.size
    lowest, body_of_foot = heights.min(2), heights[..., : BALL + 1].min(2)
    slow = slow & ~in_flight(tracks, body_of_foot.min(1), slow.any(1), weight)[:, None]
    bearing = slow & bearing
    if not bearing.any():
        return slow & (np.abs(lowest) < th.NEAR_ZERO_M)  # nothing shows the floor but the file's own zero

    # The floor follows the lower foot, most where that is flat: a rolling toe may dip through it.
    candidate = np.where(bearing, body_of_foot, np.inf)
    supports = bearing & (lowest < body_of_foot.min(1, keepdims=True) + th.SHOWS_FLOOR_M)
    level = np.abs(still.slip_m_s[..., 2]) < th.SHOWS_FLOOR_RISE_M_S + still.noise_m_s
    known = np.flatnonzero((supports & level).any(1))
    if not len(known):
        return supports
    lower = candidate.argmin(1)[known]
    weights = np.zeros(len(slow))
    weights[known] = 1 / (1 + (still.flat_speed_m_s[known, lower] / th.SHOWS_FLOOR_FLAT_M_S) ** 2) + 0.01
    seen = np.interp(np.arange(len(slow)), known, candidate[known, lower])
    floor = np.maximum(local_mean(seen, weights, th.FLOOR_BLUR_S / step_s, seen), seen - th.FLOOR_LAG_M)
    on_floor = slow & (lowest < floor[:, None] + th.ON_FLOOR_M)
    on_toe_end, cut = midway(tracks.ups[..., 2]) < np.cos(th.PUSHING_OFF_RAD), np.zeros_like(slow)
    pushed = any_other(on_toe_end)
    for side in range(len(tracks.sites)):
        # A foot on a stair is above the others until it takes the weight, but does not rise meanwhile.
        for start, stop in runs(slow[:, side]):
            own, ends = (slice(start, stop), side), [end for end in (0, len(slow) - 1) if start <= end < stop]
            held = np.flatnonzero(on_floor[own])
            if not len(held) and pushed[ends, side].any() and still.speed_m_s[own].min() < th.TAKING_WEIGHT_M_S:
                cut[own] = bearing[own]  # the take ends as it takes the weight
            elif 0 < len(held) < stop - start:
                stair = np.interp(np.arange(stop - start), held, body_of_foot[start + held, side])
                on_floor[own] |= lowest[own] < stair + th.SAME_STAIR_M
    # A small, slow step barely leaves the floor, but the foot is then higher than just before and after.
    least_m, most_m = th.SMALL_STEP_M
    above = np.minimum(body_of_foot - floor[:, None], 1.25 * most_m)
    bumps = [height - opened(height, frames_in(th.SMALL_STEP_HALF_S, step_s)) for height in (above, body_of_foot)]
    bump = np.minimum(bumps[0], 2 * bumps[1]) > least_m + th.SMALL_STEP_NOISE_S * still.noise_m_s
    return cut | on_floor & ~(bump & ~on_toe_end & any_other(on_floor) & (above > least_m) & (above < most_m))


def in_flight(tracks: Tracks, lower_foot: Array, slow: Array, weight: Array) -> Array:
    """The top of a jump is still, but briefly, in free fall, and higher than the ground on both sides of it."""
    above = lower_foot - opened(lower_foot, frames_in(th.APEX_HALF_S, tracks.frame_time_s))
    lasting = opened(slow * 1.0, frames_in(th.APEX_STILL_HALF_S, tracks.frame_time_s)) > 0
    return ~lasting & ((above > th.APEX_M) | ((weight < th.FALLING_SHARE) & (above > th.FALLING_APEX_M)))


def _needed_for_support(tracks: Tracks, touching: Array, slowness: Array, bearing: Array, weight: Array) -> Array:
    """A body that does not fall stands on something, however fast that slides: its lower foot, at its lowest."""
    step_s = tracks.frame_time_s
    lowest = smooth(midway(tracks.soles_m[..., 2].min(2)) / tracks.size, th.FOOT_BLUR_S / step_s)
    likely = bearing & (slowness < th.SLIDING_FOOT_RATIO) & (slowness < least_other(slowness))
    likely &= lowest < running_min(lowest, frames_in(th.SLIDING_FOOT_WITHIN_S, step_s)) + th.SLIDING_FOOT_M
    likely &= lowest < least_other(lowest) + th.SLIDING_FOOT_ABOVE_M
    alone = running_max(touching.any(1) * 1.0, frames_in(th.UNSUPPORTED_S, step_s)) == 0
    needed = likely & (alone & (weight > th.STANDING_SHARE))[:, None]
    found, unaided = np.zeros_like(touching), likely & ~any_other(touching)
    for side in range(len(tracks.sites)):
        for start, stop in runs(unaided[:, side]):
            # A stance that was found for the most part needs no help, and its landing and push-off stay free.
            missed = 2 * touching[start:stop, side].sum() < stop - start
            found[start:stop, side] = missed and needed[start:stop, side].sum() * step_s >= th.BRIEF_S
    return found


def opened(signal: Array, half_frames: int) -> Array:
    """With its narrow peaks cut off."""
    return running_max(running_min(signal, half_frames), half_frames)


def _without_blips(mask: Array, slowness: Array, step_s: float) -> Array:
    """The shorter a contact, the stiller it must be."""
    for start, stop in runs(mask):
        lasts_s = (stop - start) * step_s
        limit = th.STILLEST_SHARE if lasts_s >= th.BRIEF_S else th.BRIEF_STILLEST_SHARE
        mask[start:stop] = lasts_s >= th.SHORTEST_S and slowness[start:stop].min() < limit
    return mask


def gaps(mask: Array, longest_s: float, step_s: float) -> list[slice]:
    """The breaks between a site's contacts that are short enough to be noise."""
    inner = (span for span in runs(~mask) if span[0] > 0 and span[1] < len(mask))
    return [slice(start, stop) for start, stop in inner if (stop - start) * step_s <= longest_s]


def _bridged(mask: Array, slowness: Array, step_s: float) -> Array:
    mask = mask.copy()
    for gap in gaps(mask, th.LONGEST_GAP_S, step_s):
        mask[gap] = slowness[gap].sum() * step_s < th.GAP_TRAVEL_S
    return mask


def _without_slow_steps(mask: Array, still: Stillness, side: int, step_s: float) -> Array:
    mask = mask.copy()
    for start, stop in runs(mask & (still.speed_m_s[:, side] > th.SLOW_STEP_M_S + 2 * still.noise_m_s)):
        lasts = (stop - start) * step_s > th.SLOW_STEP_S
        if lasts and norm(still.slip_m_s[start:stop, side].sum(0)) * step_s > th.SLOW_STEP_M:
            mask[start:stop] = False
    return mask


def _may_touch(tracks: Tracks) -> Array:
    """False where the figure lies or kneels, or the sole faces upwards."""
    lowest = tracks.soles_m[..., 2].min(2)
    clear = tracks.pelvis_m[:, 2:] - lowest > th.LYING_PELVIS_M * tracks.size
    clear &= tracks.ups[..., 2] > np.cos(th.UPTURNED_RAD)
    if tracks.knees_m is not None:
        # On one knee, the tucked toes behind do carry weight.
        clear &= (tracks.knees_m[..., 2] - lowest > th.KNEELING_M * tracks.size).any(1, keepdims=True)
    return clear[1:] & clear[:-1]


def supported_share(tracks: Tracks) -> Array:
    """(steps,): the upward force on the pelvis, as a share of its weight."""
    step_s = tracks.frame_time_s
    rise = rate(smooth(tracks.pelvis_m[:, 2] / tracks.size, th.WEIGHT_BLUR_S / step_s), step_s)
    return 1 + np.diff(rise) / step_s / GRAVITY_M_S2


def reaches_up(tracks: Tracks) -> Array:
    """(steps, 2): where each hand is overhead, as when the figure hangs."""
    if tracks.hands_m is None:
        return np.zeros((tracks.frames - 1, 2), bool)
    return midway(tracks.hands_m[..., 2] - tracks.pelvis_m[:, 2:]) > th.OVERHEAD_M * tracks.size


def _may_bear_weight(tracks: Tracks) -> Array:
    """False where the figure sits or hangs: its feet then say nothing of where the floor is."""
    step_s, size = tracks.frame_time_s, tracks.size
    pelvis = midway(tracks.pelvis_m)
    to_feet = (midway(tracks.soles_m[:, :, : BALL + 1].mean(2)) - pelvis[:, None]) / size
    # A seated body is low behind its feet; a squatting one is over them.
    behind_m = np.minimum(norm(to_feet[..., :2]).min(1), norm(to_feet[..., :2].mean(1)))
    propped = (-to_feet[..., 2].min(1) < th.SEATED_HEIGHT_M) & (behind_m > th.SEATED_BEHIND_M)
    if tracks.hands_m is not None:
        hands = smooth(tracks.hands_m, th.HOLDING_BLUR_S / step_s) / size
        propped |= (reaches_up(tracks) & (norm(np.diff(hands, axis=0)) < th.HOLDING_M_S * step_s)).all(1)
    propped = running_min(propped * 1.0, frames_in(th.SEATED_HALF_S, step_s))
    return np.repeat(running_max(propped, frames_in(th.SITTING_DOWN_S, step_s))[:, None] == 0, len(tracks.sites), 1)


def swept(tracks: Tracks, planted: Array, floor_m: float | None) -> tuple[tuple[Contact, ...], Array] | None:
    """The contacts and the treadmill of a run, if `planted` (frames, sites) misses its stances.

    In many game clips a run's stances are too short or too loosely keyed to look still. It shows itself by its rhythm:
    the feet take turns to sweep back under the body, low, and come forward high.
    """
    if planted.mean(0).min() > th.WELL_FOUND_SHARE:
        return None
    step_s, size = tracks.frame_time_s, tracks.size
    soles, pelvis = tracks.soles_m / size, tracks.pelvis_m / size
    feet = soles[:, :, : BALL + 1].mean(2)
    steps = np.diff(feet[..., :2] - pelvis[:, None, :2], axis=0) / step_s
    back = np.linalg.eigh(np.einsum("fsi,fsj->ij", steps, steps))[1][:, 1]
    heights = midway(feet[..., 2])
    lift = np.average(np.sign(steps @ back) * (heights - heights.mean()))
    back, lowest = -np.sign(lift) * back, soles[..., 2].min(2)
    speeds = steps @ back
    if 2 * abs(lift) < th.SWEEP_LIFT_M or (speeds.T @ speeds).min() >= 0:  # no two feet move against each other
        return None

    # Each sweep's lowest step, where the whole foot counts.
    lows = [
        (side, start, stop, start + int((heights + midway(lowest))[start:stop, side].argmin()))
        for side in range(len(tracks.sites))
        for start, stop in runs(speeds[:, side] > th.SWEEP_M_S / 2)
        if speeds[start:stop, side].sum() * step_s > th.SWEEP_M
    ]
    if len({side for side, *_ in lows}) < 2:
        return None
    sides, _, _, at = np.array(lows).T
    bottoms = np.minimum(lowest[at, sides], lowest[at + 1, sides])
    level = float(np.median(bottoms)) if floor_m is None else floor_m / size
    down = (bottoms < level + th.SWEEP_FLOOR_M / 2) & (bottoms > level - 2 * th.SWEEP_FLOOR_M)
    missed = np.mean([not planted[start : stop + 1, side].any() for side, start, stop, _ in lows])
    usual = float(np.median(speeds[at, sides]))
    stands = np.median(pelvis[at, 2]) - level > th.SWEEP_PELVIS_M and down.mean() > 1 - th.SWEEPS_MISSED_SHARE
    bounces = abs(level) < th.SWEEP_FLOOR_M or pelvis[at, 2].mean() < pelvis[:, 2].mean() - th.SWEEP_DOWN_M / 3
    if missed < th.SWEEPS_MISSED_SHARE or usual < th.SWEEP_M_S or not (stands and (bounces or floor_m is not None)):
        return None

    contacts = []
    for (side, start, stop, low), bottom in zip(np.array(lows)[down].tolist(), bottoms[down]):
        touches = lowest[:, side] < max(bottom, level) + th.SWEEP_DOWN_M
        holds = touches[:-1] & touches[1:] & (np.abs(speeds[:, side] / usual - 1) < th.SWEEP_STEADY_SHARE)
        deepest = low + int(lowest[low + 1, side] < lowest[low, side])
        spans = [(start + a, start + b) for a, b in runs(holds[start:stop]) if start + a <= deepest <= start + b]
        first, last = spans[0] if spans else (deepest, deepest)
        contacts.append(Contact(tracks.sites[side], first * step_s, last * step_s, confidence=0.5))
    travel = (pelvis[-1, :2] - pelvis[0, :2]) / (step_s * len(steps))
    treadmill = (usual * back + travel) * size * (norm(travel) < th.IN_PLACE_SHARE * usual)
    return tuple(sorted(contacts, key=lambda contact: contact.start_s)), treadmill
