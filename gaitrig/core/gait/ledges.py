"""Ground is known only near footholds. A foot that goes well below it has gone past its edge.

Lengths are scaled to `LEG_M`.
"""

from __future__ import annotations

import numpy as np

from ..body.tracks import BALL, HEEL, TIP, Tracks
from ..maths.rotations import Array, norm
from ..maths.signals import frames_in, runs, smooth
from . import thresholds as th
from .footholds import Floor, footholds
from .ground import Ground
from .stillness import stillest_velocity


def drops_m(tracks: Tracks, ground: Ground, floor: Floor, wander_m: Array, touching: Array) -> Array | None:
    """The value of `Ground.drops_m`, from the `floor` that has none."""
    clearance = (tracks.soles_m[..., 2] - floor.heights_m) / tracks.size
    depths = wander_m / tracks.size - clearance[..., : BALL + 1].min(2)
    length = float(norm(tracks.soles_m[0, 0, TIP] - tracks.soles_m[0, 0, HEEL])) / tracks.size
    gone = _past_edges(depths, touching, max(th.LEDGE_M, length / 2), tracks.frame_time_s)
    if ground.uneven:  # nothing shows the ground before a foot's first foothold or after its last
        gone |= ~np.logical_or.accumulate(touching) | ~np.logical_or.accumulate(touching[::-1])[::-1]
    drops = (gone * np.maximum(wander_m / tracks.size - clearance.min(2) + th.LEDGE_ROOM_M, 0))[..., None]
    if ground.uneven:
        drops = drops + _under_overhangs(tracks, clearance, touching & (floor.normals[..., 2] == 1), ground.height_m)
    return np.broadcast_to(drops * tracks.size, clearance.shape) if drops.any() else None


def _past_edges(depths: Array, touching: Array, dip_m: float, step_s: float) -> Array:
    """(frames, sites): the swings that leave the known ground."""
    frames, gone = len(depths), np.zeros_like(touching)
    swings = [(side, *span) for side in range(touching.shape[1]) for span in runs(~touching[:, side])]
    deepest = [float(depths[start:stop, side].max()) for side, start, stop in swings]
    whole = [depth for depth, (_, start, stop) in zip(deepest, swings) if start > 0 and stop < frames]
    usual = float(np.clip(np.median(whole or [0.0]), 0, th.LEDGE_M))
    inside = min(frames - 1, max(1, frames_in(th.SINKING_S, step_s)))
    going = depths[[0, -1]] * (depths[[0, -1]] - depths[[inside, -1 - inside]] > th.LEDGE_AT_END_M)
    for depth, (side, start, stop) in zip(deepest, swings):
        at_ends = max(going[0, side] * (start == 0), going[1, side] * (stop == frames))
        gone[start:stop, side] = depth > usual + dip_m or at_ends > usual + th.LEDGE_AT_END_M
    return gone


def _under_overhangs(tracks: Tracks, clearance: Array, touching: Array, lowest_m: float) -> Array:
    """On a step or a rung, a heel or toes may sink past the point that stays still."""
    drops, step_s = np.zeros_like(clearance), tracks.frame_time_s
    rises = stillest_velocity(np.diff(tracks.soles_m, axis=0))[..., 2] / tracks.size
    for hold in footholds(tracks, touching):
        if hold.place_m[2] < lowest_m + th.LEDGE_M * tracks.size:
            continue
        own, resting = clearance[hold.frames, hold.side], hold.resting - hold.frames.start
        still = np.append(0.0, rises[hold.frames.start : hold.frames.stop - 1, hold.side].cumsum())
        tread = own[resting, : BALL + 1].min(1)
        still = np.minimum(still + np.median(tread - still[resting]), np.median(tread))  # noise makes that sum creep up
        hangs = np.maximum(smooth(still[:, None] - own, th.OVERHANG_BLUR_S / step_s), 0)
        # Toes that dig in only at push-off are to be bent instead.
        hangs[:, TIP] = np.minimum(
            hangs[:, TIP], np.median(hangs[resting, TIP]) + th.OVERHANG_TOES_RATIO * hangs[:, BALL]
        )
        leaving = slice(-frames_in(th.OVERHANG_LEAVING_S, step_s) - 1, None)  # perhaps already on its way down
        hangs[leaving] = np.maximum(hangs[leaving], own[leaving][0].min() + hangs[leaving][0].max() - own[leaving])
        drops[hold.frames, hold.side] = hangs
    return drops
