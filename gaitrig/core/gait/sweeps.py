"""Contacts of a run whose stances are too short or too loosely keyed to look still, as in many game clips.

Such a run shows itself by its rhythm: the feet take turns to sweep back under the body, low, and come forward high.
Lengths are scaled to `LEG_M`.
"""

from __future__ import annotations

import numpy as np

from ..body.tracks import BALL, Tracks
from ..maths.rotations import Array, norm
from ..maths.signals import runs
from . import thresholds as th
from .contacts import Contact
from .stillness import midway


def swept(tracks: Tracks, planted: Array, floor_m: float | None) -> tuple[tuple[Contact, ...], Array] | None:
    """The contacts and the belt, if the take is such a run and `planted` (frames, sites) misses its stances."""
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
    belt = (usual * back + travel) * size * (norm(travel) < th.IN_PLACE_SHARE * usual)
    return tuple(sorted(contacts, key=lambda contact: contact.start_s)), belt
