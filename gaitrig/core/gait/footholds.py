"""Where the feet came to rest, and the floor as each foot meets it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..rotations import UP, Array, norm, unit
from ..signals import rate, runs, smooth
from .ground import Ground
from .tracks import BALL, Tracks

_HIGHEST_OBSTACLE_M = 0.35  # a swinging foot goes over anything lower, and under anything higher
_RESTING_RAD_S = 0.4
_SAME_TILT = np.cos(0.1)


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
    heights_m: Array  # (frames, 2, 3): under heel, ball and tip
    normals: Array  # (frames, 2, 3)


def footholds(tracks: Tracks, touching: Array) -> list[Foothold]:
    """One for each stretch of `touching` (frames, 2), in order of time."""
    step_s, found = tracks.frame_time_s, []
    for side in (0, 1):
        soles, ups = tracks.soles_m[:, side, : BALL + 1], tracks.ups[:, side]
        lowest, middle = soles[..., 2].min(1), soles.mean(1)
        spin = norm(rate(smooth(ups, 0.03 / step_s), step_s))
        for start, stop in runs(touching[:, side]):
            # On a slope a rolling foot passes through level, so look for the flattest frame among the calm ones.
            calm = spin[start:stop] <= spin[start:stop].min() + _RESTING_RAD_S
            flattest = start + np.argmax(np.where(calm, ups[start:stop, 2], -2))
            resting = start + np.flatnonzero(ups[start:stop] @ ups[flattest] > _SAME_TILT)
            place, up = middle[resting].mean(0), unit(ups[resting].sum(0))
            found.append(Foothold(side, slice(start, stop), resting, lowest[resting], place, up))
    return sorted(found, key=lambda hold: hold.frames.start + hold.frames.stop)


def floor_under(tracks: Tracks, ground: Ground, touching: Array) -> Floor:
    heights, normals = np.full((tracks.frames, 2, 3), ground.height_m), np.tile(UP, (tracks.frames, 2, 1))
    if ground.treads is None:
        return Floor(heights, normals)
    holds = footholds(tracks, touching)
    for side in (0, 1):
        own = [hold for hold in holds if hold.side == side]
        heights[:, side] = np.inf if own else ground.height_m
        # Between two footholds, all that is known is that the ground is no lower than the lower one.
        for number, hold in enumerate(own):
            start = own[number - 1].frames.stop if number else 0
            near = slice(start, own[number + 1].frames.start if number + 1 < len(own) else tracks.frames)
            height, normal = np.split(ground.treads[hold.frames.start, side], [1])
            under = height - (tracks.soles_m[near, side, :, :2] - hold.place_m[:2]) @ normal[:2] / normal[2]
            heights[near, side] = np.minimum(heights[near, side], under)
            normals[hold.frames, side] = normal
    if ground.surface:
        swinging = ground.surface.under(tracks.soles_m[~touching], _HIGHEST_OBSTACLE_M * tracks.size)
        heights[~touching] = np.where(np.isfinite(swinging), swinging, heights[~touching])
    return Floor(heights, normals)


def wander_m(tracks: Tracks, floor: Floor, touching: Array) -> Array:
    """(frames, 2): how far above the true floor the capture has its own, however that tilts or wanders."""
    clearance = (tracks.soles_m[..., 2] - floor.heights_m)[..., : BALL + 1].min(2)
    wander = np.zeros((tracks.frames, 2))
    for hold in footholds(tracks, touching):  # the floor stays where it was last seen until the foot leaves it
        wander[hold.frames, hold.side] = np.interp(np.r_[hold.frames], hold.resting, clearance[hold.resting, hold.side])
    for side in np.flatnonzero(touching.any(0)):
        known = np.flatnonzero(touching[:, side])
        wander[:, side] = np.interp(np.arange(tracks.frames), known, wander[known, side])
    return wander if touching.any(0).all() else np.repeat(wander.sum(1, keepdims=True), 2, 1)
