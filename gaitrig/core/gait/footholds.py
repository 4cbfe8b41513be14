"""Where the feet came to rest, and the floor as each foot meets it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..body.tracks import BALL, HEEL, TIP, Tracks
from ..maths.rotations import UP, Array, dot, norm, unit
from ..maths.signals import frames_in, rate, running_max, runs, smooth
from . import thresholds as th
from .ground import Ground

_HIGHEST_OBSTACLE_M = 0.35  # a swinging foot goes over anything lower, and under anything higher


@dataclass(frozen=True, eq=False)
class Foothold:
    side: int
    frames: slice
    resting: Array  # those of its frames that show the floor best
    heights_m: Array  # of the lower of heel and ball in those frames
    place_m: Array  # the middle of the sole
    up: Array  # the sole's normal


@dataclass(frozen=True, eq=False)
class Floor:
    heights_m: Array  # (frames, sites, 3): under heel, ball and tip
    normals: Array  # (frames, sites, 3)


def footholds(tracks: Tracks, touching: Array) -> list[Foothold]:
    """One for each stretch of `touching` (frames, sites), in order of time."""
    found = []
    for side in np.flatnonzero(touching.any(0)).tolist():
        resting, firsts = _resting(tracks, touching, side)
        heel, ball, ups = (
            tracks.soles_m[resting, side, HEEL],
            tracks.soles_m[resting, side, BALL],
            tracks.ups[resting, side],
        )
        lowest, counts = np.minimum(heel[:, 2], ball[:, 2]), np.diff(firsts, append=len(resting))
        on_end = any(tracks.half_widths_m) | (ups[:, 2] < np.cos(th.ON_TOE_END_RAD))
        lowest = np.where(on_end, np.minimum(lowest, tracks.soles_m[resting, side, TIP, 2]), lowest)
        places = np.add.reduceat(heel + ball, firsts) / (2 * counts[:, None])
        owns = map(slice, firsts.tolist(), (firsts + counts).tolist())
        for span, own, place, up in zip(runs(touching[:, side]), owns, places, unit(np.add.reduceat(ups, firsts))):
            found.append(Foothold(side, slice(*span), resting[own], lowest[own], place, up))
    return sorted(found, key=lambda hold: hold.frames.start + hold.frames.stop)


def _resting(tracks: Tracks, touching: Array, side: int) -> tuple[Array, Array]:
    """The frames in which a foot shows the floor best, and where among them each of its stretches begins."""
    step_s, frames = tracks.frame_time_s, np.flatnonzero(touching[:, side])
    begins = np.diff(frames, prepend=-2) > 1
    firsts, stretch = np.flatnonzero(begins), np.cumsum(begins) - 1
    spin = norm(rate(smooth(tracks.ups[:, side], th.FOOTHOLD_BLUR_S / step_s), step_s))[frames]
    ups = tracks.ups[frames, side]
    # On a slope a rolling foot passes through level, so look for the flattest frame among the calm ones.
    flatness = np.where(spin <= np.minimum.reduceat(spin, firsts)[stretch] + th.FOOTHOLD_RAD_S, ups[:, 2], -2)
    best = np.flatnonzero(flatness == np.maximum.reduceat(flatness, firsts)[stretch])
    flattest = best[np.searchsorted(best, firsts)][stretch]
    rests = dot(ups, ups[flattest]) > np.cos(th.FOOTHOLD_TILT_RAD)
    rests[flattest] = True
    resting = np.flatnonzero(rests)
    return frames[resting], np.searchsorted(resting, firsts)


def floor_under(tracks: Tracks, ground: Ground, touching: Array, wary: bool = True) -> Floor:
    """If `wary`, a mesh's edges are higher for a swing a moment before it gets there."""
    heights, normals = np.full(tracks.ups.shape, ground.height_m), np.full(tracks.ups.shape, UP)
    drops = 0.0 if ground.drops_m is None else ground.drops_m
    if ground.treads is None:
        return Floor(heights - drops, normals)
    # A slope moves with the belt.
    on_ground = tracks.shifted(-ground.belt_travel_m(tracks.frames, tracks.frame_time_s))
    holds = footholds(on_ground, touching)
    for side in range(len(tracks.sites)):
        own = [hold for hold in holds if hold.side == side]
        heights[:, side] = np.inf if own else ground.height_m
        # Between two footholds, all that is known is that the ground is no lower than the lower one.
        for number, hold in enumerate(own):
            start = own[number - 1].frames.stop if number else 0
            near = slice(start, own[number + 1].frames.start if number + 1 < len(own) else tracks.frames)
            own_treads = ground.treads[hold.frames, side]  # a slide has none of its own
            height, normal = np.split(own_treads[own_treads[:, 0].argmax()], [1])
            under = height - (on_ground.soles_m[near, side, :, :2] - hold.place_m[:2]) @ normal[:2] / normal[2]
            heights[near, side] = np.minimum(heights[near, side], under)
            normals[hold.frames, side] = normal
    heights -= drops
    if ground.surface:
        under = ground.surface.under(tracks.soles_m, _HIGHEST_OBSTACLE_M * tracks.size)
        under = np.where(np.isfinite(under), under, heights)
        ahead = smooth(running_max(under, frames_in(0.06, tracks.frame_time_s)), 0.02 / tracks.frame_time_s)
        landing = smooth(running_max(touching * 1.0, 1), 0.03 / tracks.frame_time_s)[..., None]
        heights[~touching] = (under + (1 - landing) ** 2 * np.maximum(ahead - under, 0) * wary)[~touching]
    return Floor(heights, normals)


def hover_m(tracks: Tracks, floor: Floor) -> Array:
    """(frames, sites): the height of heel or ball. Toes may only be digging in, unless the foot stands on their end."""
    clearance = tracks.soles_m[..., 2] - floor.heights_m
    lowest = np.minimum(clearance[..., HEEL], clearance[..., BALL])
    on_end = any(tracks.half_widths_m) | (tracks.ups[..., 2] < np.cos(th.ON_TOE_END_RAD))
    return np.where(on_end, np.minimum(lowest, np.maximum(clearance[..., TIP], 0)), lowest)


def wander_m(tracks: Tracks, floor: Floor, touching: Array) -> Array:
    """(frames, sites): how far above the true floor the capture has its own, however that tilts or wanders."""
    lowest, wander, fade = hover_m(tracks, floor), np.zeros(touching.shape), th.WANDER_FADE_S / tracks.frame_time_s
    for side in np.flatnonzero(touching.any(0)).tolist():
        resting, firsts = _resting(tracks, touching, side)
        known = np.flatnonzero(touching[:, side])
        stretch = np.cumsum(np.diff(known, prepend=-2) > 1) - 1
        # The floor stays where it was last seen until the foot leaves it.
        seen = np.clip(known, resting[firsts][stretch], np.maximum.reduceat(resting, firsts)[stretch])
        values = np.interp(seen, resting, lowest[resting, side])
        # Beyond the first and last footholds, their usual height says more than their edges do.
        first, last = (np.median(values[stretch == number]) for number in (0, stretch[-1]))
        at = np.concatenate([[known[0] - fade], known, [known[-1] + fade]])
        wander[:, side] = np.interp(np.arange(tracks.frames), at, np.concatenate([[first], values, [last]]))
    lands = touching.any(0)  # a foot that never does has the floor of the others
    return np.where(lands, wander, wander.sum(1, keepdims=True) / max(1, lands.sum()))
