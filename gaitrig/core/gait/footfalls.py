"""When each of an animal's paws bears weight. A contact is only the part of that in which the paw may be held still.

Lengths are scaled to `LEG_M`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..body.tracks import BALL, Tracks
from ..maths.rotations import Array, dot, norm, unit
from ..maths.signals import frames_in, running_min, runs, smooth
from .contacts import Contact, contact_mask, feet_down
from .ground import Ground

_CREEP_RATIO, _PACE_SHARE = 6.0, 0.5  # a loaded paw's speed limit: times that in its contacts, and of the body's
_LOW_M, _LOW_S = 0.05, 0.2  # above the lowest that it comes within this time
_ON_FLOOR_M, _BACK_SHARE = 0.002, 0.9  # the second is of the body's speed
_RUNS_M_S = 1.5  # from this pace on, a capture may show a whole stance with no still frame
_SHORTEST_S = 0.03  # of a stance or a swing
_LEAST_STEP_M = 0.03  # a paw that moves less between two contacts has not left the ground
_PACE_BLUR_S = 0.1
_SKATES_M, _SKATES_S, _OVERTAKES_M_S = 0.005, 0.15, 0.15


@dataclass(frozen=True)
class Footfall:
    """A stance. Its ends lie between frames, or are infinite where the take cuts it."""

    leg: int
    strike_s: float
    off_s: float


def bearing(tracks: Tracks, ground: Ground, contacts: Sequence[Contact]) -> Array:
    """(frames, legs). The user's contacts and gaps stay as they are."""
    step_s, down = tracks.frame_time_s, feet_down(contacts, tracks)
    if not down.any():
        return down
    travel_m = ground.treadmill_travel_m(tracks.frames, step_s)
    soles = (tracks.soles_m - travel_m[:, None, None]) / tracks.size
    speeds = norm(np.diff(soles[..., :2], axis=0)).min(2) / step_s
    hips = smooth((tracks.pelvis_m - travel_m)[:, :2] / tracks.size, _PACE_BLUR_S / step_s)
    pace, ahead = norm(np.diff(hips, axis=0))[:, None] / step_s, unit(np.diff(hips, axis=0))[:, None]
    # Keyed paws do not creep, so their contacts are their stances.
    shares = (speeds / np.maximum(pace, 1e-6))[down[1:] & down[:-1]]
    slow = speeds < pace * min(_CREEP_RATIO * np.median(shares.tolist() or [0.0]), _PACE_SHARE)
    heights = soles[..., 2].min(2)
    low = heights < running_min(heights, frames_in(_LOW_S, step_s)) + _LOW_M
    # A keyed paw may skate, but it lies on the floor and goes back under the body.
    goes_back = dot(np.diff(soles[:, :, BALL, :2], axis=0), ahead) / step_s < _BACK_SHARE * pace
    on_floor = (heights < ground.height_m / tracks.size + _ON_FLOOR_M) & (not ground.uneven)
    loaded = down | (low & _frames(slow)) | _frames(goes_back & on_floor[1:] & on_floor[:-1])
    skids = low & _frames((speeds < _PACE_SHARE * pace) & (pace > _RUNS_M_S))
    for leg, own in enumerate(loaded.T):
        for start, stop in runs(own):
            own[start:stop] = down[start:stop, leg].any()
        for start, stop in runs(skids[:, leg]):
            is_whole = start > 0 and stop < len(own)  # else it may be the end of a swing
            own[start:stop] |= is_whole and (stop - start - 1) * step_s >= _SHORTEST_S and not own[start:stop].any()
        for start, stop in runs(~own):
            if start and stop < len(own):
                moved = norm(soles[start : stop + 1, leg] - soles[start - 1, leg]).min(1).max()
                own[start:stop] = moved < _LEAST_STEP_M or (stop - start + 1) * step_s < _SHORTEST_S
    edits = [one for one in contacts if one.origin == "user"]
    set_down = feet_down(edits, tracks)
    beside = _frames(set_down[1:] | set_down[:-1])
    loaded &= ~contact_mask(edits, tracks.frames, step_s, ("suppressed",), tracks.sites) | down
    for leg, own in enumerate((loaded & ~down).T):
        for start, stop in runs(own):
            loaded[start:stop, leg] = not beside[start:stop, leg].any()
    return loaded


def unplanted(tracks: Tracks, ground: Ground, contacts: Sequence[Contact]) -> list[Contact]:
    """The stances that have no contact, since the paw never slows enough. Without the frames of landing and leaving."""
    down, step_s, found = feet_down(contacts, tracks, ("plant", "slide", "suppressed")), tracks.frame_time_s, []
    for site, bears, own in zip(tracks.sites, bearing(tracks, ground, contacts).T, down.T):
        for start, stop in runs(bears):
            if stop - start > 1 and not own[start:stop].any():
                edge = (stop - start) // 4
                found.append(Contact(site, (start + edge) * step_s, (stop - 1 - edge) * step_s, confidence=0.3))
    return found


def skating(tracks: Tracks, ground: Ground, contacts: Sequence[Contact]) -> list[Contact]:
    """Where a skinned paw stays on the floor with no contact, as in a clip in place that slows to a stop.

    As a slide it keeps to the floor, and does not rise with the body. One that overtakes the body is being swung.
    """
    if ground.uneven or tracks.frames < 2 or not any(tracks.half_widths_m):
        return []
    step_s = tracks.frame_time_s
    travel_m = ground.treadmill_travel_m(tracks.frames, step_s)
    ahead = unit(np.gradient(smooth((tracks.pelvis_m - travel_m)[:, :2], _PACE_BLUR_S / step_s), axis=0))
    from_hips_m = (tracks.soles_m[:, :, BALL] - tracks.pelvis_m[:, None])[..., :2]
    swung = dot(np.gradient(from_hips_m, axis=0), ahead[:, None]) > _OVERTAKES_M_S * tracks.size * step_s
    low = tracks.soles_m[..., 2].min(2) < ground.height_m + _SKATES_M * tracks.size
    free = low & ~swung & ~feet_down(contacts, tracks, ("plant", "slide", "suppressed"))
    return [
        Contact(site, start * step_s, (stop - 1) * step_s, confidence=0.3, mode="slide")
        for site, own in zip(tracks.sites, free.T)
        for start, stop in runs(own)
        if (stop - start - 1) * step_s >= _SKATES_S
    ]


def _frames(steps: Array) -> Array:
    """Those at either end of these steps."""
    return np.pad(steps, ((1, 0), (0, 0))) | np.pad(steps, ((0, 1), (0, 0)))


def footfalls_of(bears: Array, step_s: float, first_s: float = 0.0) -> tuple[Footfall, ...]:
    """In order of time. `first_s` is that of the first frame."""
    found = [
        Footfall(
            leg,
            first_s + (start - 0.5) * step_s if start else -np.inf,
            first_s + (stop - 0.5) * step_s if stop < len(own) else np.inf,
        )
        for leg, own in enumerate(bears.T)
        for start, stop in runs(own)
    ]
    return tuple(sorted(found, key=lambda one: one.strike_s))
