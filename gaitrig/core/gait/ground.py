"""What the feet stand on: the ground, a treadmill, footholds, the floor under each foot, and ledges."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ..body.tracks import BALL, HEEL, TIP, Tracks
from ..character import Surface
from ..maths.rotations import UP, Array, dot, norm, unit
from ..maths.signals import frames_in, local_mean, rate, rms, running_max, runs, smooth
from . import thresholds as th
from .stillness import Stillness, mean_of_sites, stillest_velocity

GroundKind = Literal["auto", "level", "uneven"]
# On a mesh. These shape the correction's floor and detect nothing.
_HIGHEST_OBSTACLE_M = 0.35  # a swinging foot goes over anything lower, and under anything higher
_LOOK_AHEAD_S, _EDGE_BLUR_S, _LANDING_BLUR_S = 0.06, 0.02, 0.03

_MOST_STRAY_M = 0.035  # how far a keyed foot is moved, either way, to keep it to a treadmill's speed


@dataclass(frozen=True, eq=False)
class Ground:
    height_m: float = 0.0  # of a level floor, or of the lowest foothold of an uneven one
    # Steps or a slope, known only where the feet rest: (frames, sites, 4), the height and the normal under each foot.
    treads: Array | None = None
    # How a planted foot moves in a take that runs in place: (2,), or (frames, 2) where its speed changes.
    treadmill_m_s: Array = field(default_factory=lambda: np.zeros(2))
    surface: Surface | None = None  # the ground between the treads, where it is known
    # (frames, sites, 3): how much lower the ground must be under a heel, ball or tip that goes down past its edge.
    drops_m: Array | None = None

    @property
    def uneven(self) -> bool:
        return self.treads is not None

    @property
    def in_place(self) -> bool:
        return bool(np.any(self.treadmill_m_s))

    def take(self, frames: slice | Array) -> Ground:
        treadmill = self.treadmill_m_s[frames] if self.treadmill_m_s.ndim == 2 else self.treadmill_m_s
        treads, drops = (None if values is None else values[frames] for values in (self.treads, self.drops_m))
        return replace(self, treadmill_m_s=treadmill, treads=treads, drops_m=drops)

    def treadmill_travel_m(self, frames: int, frame_time_s: float) -> Array:
        """(frames, 3): how far the ground has moved since the first frame."""
        travel = np.zeros((frames, 3), order="F")
        travel[1:, :2] = np.cumsum(np.broadcast_to(self.treadmill_m_s, (frames, 2))[:-1], axis=0) * frame_time_s
        return travel


def find_treadmill(tracks: Tracks, still: Stillness, planted: Array) -> Array:
    """The ground's velocity, if the planted feet travel and the body does not. `planted` is (frames, sites)."""
    step_s = tracks.frame_time_s
    weights = (planted[1:] & planted[:-1]) / (1 + (still.flat_speed_m_s / th.TREADMILL_FLAT_M_S) ** 2) ** 2
    mass = weights.sum(1)
    if mass.sum() == 0:
        return np.zeros(2)
    feet = (still.drift_m_s + mean_of_sites(still.slip_m_s, weights))[:, :2]
    steady = mass @ feet / mass.sum()
    treadmill = local_mean(feet, mass, th.TREADMILL_BLUR_S / step_s, steady)
    body = np.diff(smooth(tracks.pelvis_m[:, :2], th.TREADMILL_BLUR_S / step_s), axis=0) / step_s / tracks.size
    if rms(treadmill) < th.TREADMILL_M_S or rms(body) > th.IN_PLACE_SHARE * rms(treadmill):
        return np.zeros(2)
    # Feet that shuffle to and fro are on no treadmill.
    down = (planted[1:] & planted[:-1]).nonzero()
    moves = (still.drift_m_s[:, None] + still.slip_m_s)[down][:, :2]
    if rms(moves - treadmill[down[0]]) > th.TREADMILL_MISFIT_SHARE * rms(moves):
        return np.zeros(2)
    is_steady = rms(treadmill - steady) < th.TREADMILL_STEADY_SHARE * rms(treadmill)
    if any(tracks.half_widths_m) and (eased := _eased(tracks, still, planted, treadmill)) is not None:
        treadmill, is_steady = eased, False
    return (steady if is_steady else np.concatenate([treadmill, treadmill[-1:]])) * tracks.size


def _eased(tracks: Tracks, still: Stillness, planted: Array, treadmill: Array) -> Array | None:
    """A character's feet may be keyed to ease in and out of each stance. One speed would then remake its stride.

    So the ground takes up as much of their changes of pace as they could not give up by a small correction.
    """
    down = planted[1:] & planted[:-1]
    own = (still.drift_m_s[:, None] + still.slip_m_s)[..., :2] - treadmill[:, None]
    strays_m = [
        norm(np.ptp(own[start:stop, side].cumsum(0), axis=0)) * tracks.frame_time_s / 2
        for side in range(down.shape[1])
        for start, stop in runs(down[:, side])
    ]
    if (stray_m := float(np.median(strays_m))) <= _MOST_STRAY_M:
        return None
    known, steps = np.flatnonzero(down.any(1)), np.arange(len(down))
    pace = np.column_stack([np.interp(steps, known, axis[known]) for axis in mean_of_sites(own, down * 1.0).T])
    return treadmill + (1 - _MOST_STRAY_M / stray_m) * pace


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
        (heel, ball, tip), ups = tracks.soles_m[resting, side].swapaxes(0, 1), tracks.ups[resting, side]
        lowest, counts = np.minimum(heel[:, 2], ball[:, 2]), np.diff(firsts, append=len(resting))
        on_end = any(tracks.half_widths_m) | (ups[:, 2] < np.cos(th.ON_TOE_END_RAD))
        lowest = np.where(on_end, np.minimum(lowest, tip[:, 2]), lowest)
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
    heights, normals = np.full(tracks.ups.shape, ground.height_m, order="F"), np.broadcast_to(UP, tracks.ups.shape)
    drops = 0.0 if ground.drops_m is None else ground.drops_m
    if ground.treads is None:
        return Floor(heights - drops, normals)
    # A slope moves with the treadmill.
    on_ground = tracks.shifted(-ground.treadmill_travel_m(tracks.frames, tracks.frame_time_s))
    holds, normals = footholds(on_ground, touching), normals.copy("F")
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
        step_s = tracks.frame_time_s
        under = ground.surface.under(tracks.soles_m, _HIGHEST_OBSTACLE_M * tracks.size)
        under = np.where(np.isfinite(under), under, heights)
        ahead = smooth(running_max(under, frames_in(_LOOK_AHEAD_S, step_s)), _EDGE_BLUR_S / step_s)
        landing = smooth(running_max(touching * 1.0, 1), _LANDING_BLUR_S / step_s)[..., None]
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
    lowest, wander = hover_m(tracks, floor), np.zeros_like(touching, float)
    fade = th.WANDER_FADE_S / tracks.frame_time_s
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


def drops_m(
    tracks: Tracks, ground: Ground, floor: Floor, wander_m: Array, touching: Array, noisy: bool = False
) -> Array | None:
    """The value of `Ground.drops_m`, from the `floor` that has none.

    Ground is known only near footholds. A foot that goes well below it has gone past its edge; in a `noisy`
    take on a level floor, only if it is still down there at an end of the take.
    """
    clearance = (tracks.soles_m[..., 2] - floor.heights_m) / tracks.size
    depths = wander_m / tracks.size - clearance[..., : BALL + 1].min(2)
    length = float(norm(tracks.soles_m[0, 0, TIP] - tracks.soles_m[0, 0, HEEL])) / tracks.size
    # A running paw often dips under the floor as it lands or leaves, so a take that ends just then shows no edge.
    at_end_m = th.LEDGE_M if tracks.paws else th.LEDGE_AT_END_M
    gone = _past_edges(depths, touching, max(th.LEDGE_M, length / 2), at_end_m, tracks.frame_time_s)
    if noisy and not ground.uneven:
        below = gone & (depths > 0)
        gone &= (np.logical_and.accumulate(gone) & below[0]) | (np.logical_and.accumulate(gone[::-1])[::-1] & below[-1])
    if ground.uneven:  # nothing shows the ground before a foot's first foothold or after its last
        gone |= ~np.logical_or.accumulate(touching) | ~np.logical_or.accumulate(touching[::-1])[::-1]
    drops = (gone * np.maximum(wander_m / tracks.size - clearance.min(2) + th.LEDGE_ROOM_M, 0))[..., None]
    if ground.uneven:
        drops = drops + _under_overhangs(tracks, clearance, touching & (floor.normals[..., 2] == 1), ground.height_m)
    return np.broadcast_to(drops * tracks.size, clearance.shape) if drops.any() else None


def _past_edges(depths: Array, touching: Array, dip_m: float, at_end_m: float, step_s: float) -> Array:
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
        gone[start:stop, side] = depth > usual + dip_m or at_ends > usual + at_end_m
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
