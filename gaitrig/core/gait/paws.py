"""Finds when each of an animal's paws is on the ground, and whether that ground is level.

Lengths are scaled to `LEG_M`. Masks are (steps between frames, sites).
"""

from __future__ import annotations

import numpy as np

from ..body.tracks import Tracks
from ..maths.rotations import Array, norm
from ..maths.signals import ramp, runs, smooth
from . import thresholds as th
from .contacts import Contact
from .detect import as_contacts, in_flight, supported_share
from .ground import Foothold
from .stillness import Stillness, midway
from .terrain import Terrain, level_terrain

_STILL_M_S = 0.25  # the speed limit of a planted paw
PACE_SHARE = 0.22  # or this share of the body's speed: a galloping paw never quite stops
_PAD_M = 0.02  # a paw rolls on its pad, which is this much further from the joint than a sole is
_RISING_M = 0.015, 0.06  # between these heights over where it rests, it must be ever stiller
_HELD_UP_M = 0.06  # a still paw further above the lowest of the others is in the air, unless the ground rises
_UNDER_BODY_M = 0.03  # the least height of the hips over a paw that may bear weight
_CLIMB_M, _CLIMB_OVER_M = 0.16, 0.3  # ground that is not level rises this much, between places this far apart
_STEP_M, _STEP_SHARE = 0.08, 0.1  # or half of it, if paws rest that far apart in height for a share of their time
_STRADDLES_S = 0.25  # in all. A galloping paw is captured that far off for a moment
_STEEPEST = 0.8  # of such ground


def detect_paws(tracks: Tracks, still: Stillness, uneven: bool) -> tuple[Contact, ...]:
    """With `uneven`, the user says that the ground is."""
    step_s, places = tracks.frame_time_s, midway(tracks.soles_m) / tracks.size
    heights, middles = places[..., 2].min(2), places[..., :2].mean(2)
    limit_m_s = np.maximum(_STILL_M_S, PACE_SHARE * still.pace_m_s) + th.NOISE_SHARE * still.noise_m_s
    spin_rad_s = norm(np.diff(smooth(tracks.ups, th.FOOT_BLUR_S / step_s), axis=0)) / step_s
    slowness = np.maximum(still.speed_m_s - _PAD_M * spin_rad_s, 0) / limit_m_s[:, None]
    slow = (slowness < 1) & (midway(tracks.pelvis_m[:, 2:]) / tracks.size - heights > _UNDER_BODY_M)
    slow &= ~in_flight(tracks, heights.min(1), slow.any(1), supported_share(tracks))[:, None]
    above = heights - heights.min(1, keepdims=True)
    lowest = slow & (above < _HELD_UP_M)
    if not lowest.any():
        return ()
    if uneven or _climbs(middles[lowest], heights[lowest], np.mean(above[slow] > _STEP_M) > _STEP_SHARE):
        away = norm(middles - middles[np.arange(len(heights)), heights.argmin(1), None])
        bears = slow & (above < _HELD_UP_M + _STEEPEST * away)
    else:
        bears = lowest & (heights < np.median(heights[lowest]) + _CLIMB_M)
    haste = np.maximum(1, PACE_SHARE * still.pace_m_s / _STILL_M_S)  # a fast capture errs more in height too
    for side in range(slow.shape[1]):
        for start, stop in runs(bears[:, side]):
            own = heights[start:stop, side]
            # A slow step is higher than the paw was just before and after, even if the whole capture drifts.
            raised = np.minimum(own - np.percentile(own, 30), above[start:stop, side] - above[start:stop, side].min())
            bears[start:stop, side] = slowness[start:stop, side] < 1 - ramp(raised / haste[start:stop], _RISING_M)
    return as_contacts(bears, slowness, tracks.sites, step_s)


def _climbs(places: Array, heights: Array, straddles: bool) -> bool:
    """A capture that wanders takes all paws with it, so less proof is needed if the animal `straddles` two levels."""
    low, high = np.percentile(heights, (3, 97))
    apart = norm(np.median(places[heights <= low], axis=0) - np.median(places[heights >= high], axis=0))
    return bool(high - low > (_STEP_M if straddles else _CLIMB_M) and apart > _CLIMB_OVER_M)


def survey_paws(holds: list[Foothold], tracks: Tracks, trusting: bool) -> Terrain:
    """Front and hind paws take turns on different ground, so each foothold of a climb keeps its own height."""
    terrain, places = level_terrain(holds), np.array([hold.place_m for hold in holds]) / tracks.size
    levels = np.ma.masked_all(tracks.soles_m.shape[:2])
    for hold, place in zip(holds, places):
        levels[hold.frames, hold.side] = place[2]
    raised = (levels - levels.min(1, keepdims=True)).filled(0) > _STEP_M
    straddles = raised.sum() > max(_STEP_SHARE / 2 * levels.count(), _STRADDLES_S / tracks.frame_time_s)
    is_uneven = trusting or _climbs(places[:, :2], places[:, 2], straddles)
    return Terrain(np.arange(len(holds)) * is_uneven, terrain.normals)
