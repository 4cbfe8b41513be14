"""What holds a body up on each node: the ground, nothing, or something that the take does not show."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...anim.motion import Motion
from ...body.body import pose_legs, track
from ...body.parts import BODY_SITES, FEET, HANDS, OWN_SUPPORTS
from ...body.tracks import BALL, HEEL, Tracks
from ...body.volumes import Patch, Posed
from ...dynamics.support_polygon import patches
from ...gait.contacts import contact_mask, of_ground
from ...gait.ground import floor_under
from ...maths.rotations import GRAVITY_M_S2, UP, Array, norm
from ...maths.signals import frames_in, rate, running_max, running_min, runs, smooth
from ..posture.goals import Goals

_LONGEST_S = 1.5
_LEAP_M = 0.1, 0.2  # feet that rise less may be skimming the floor; feet that rise more have surely left it
_LIFT_M = 0.04, 0.07  # the same, if the centre of mass rises with them
_LEAST_FALL = 0.75, 0.15  # of gravity, for those two: a body that falls more gently stands, sits or hangs
_HOP_S, _HOP_M = 0.25, 0.02  # no stance hides in so brief a gap, so feet that clear the floor by this much fly
_RESTS_M, _RESTS_M_S, _RESTS_S = 0.03, 0.3, 0.1  # a sole that is so low and slow for so long bears weight too
_SKIDS_M, _SKIDS_S = 0.015, 0.15  # and so does one that lies so flat for so long, however fast
_BLUR_S = 0.02
_LIES_M = 0.06  # any other flesh this near the floor, or near the lowest point of a site in contact
_FLESH_M = 0.03  # it spreads so far round its points
_LETS_GO_S = 0.3  # something unseen may bear weight this long before and after it is found to
_WAYS = np.array([(np.cos(one), np.sin(one), 0.0) for one in (np.arange(12) + 0.37) * np.pi / 6])


class Flight(NamedTuple):
    frames: slice  # from the last supported frame to the next one, or to an end of the take
    fall_m_s2: float  # as the take has it
    is_leap: bool  # or else the feet stay so low that a contact may have been missed


@dataclass(frozen=True, eq=False)
class Support:
    """Arrays run over the take's frames."""

    goals: Goals
    feet: Array  # (frames, 2): which bear weight
    clearances_m: Array  # (frames, 2): of each sole over its floor
    flesh: dict[Patch, Array]  # where each other part of the body does
    unseen: Array  # where something else does, or may
    flights: tuple[Flight, ...]

    @classmethod
    def of(cls, motion: Motion, goals: Goals, heights_m: Array, gravity_m_s2: float, scale: float) -> Support:
        """`heights_m` is the centre of mass's, on a body `scale` times its performer's size."""
        body, contacts, step_s = goals.body, goals.contacts, motion.frame_time_s
        grid, size, tracks = (motion.frames, step_s), body.size, track(motion, body, pose_legs(motion, body.parts))
        floor = floor_under(tracks, goals.ground, contact_mask(of_ground(contacts), *grid), wary=False)
        over_m, flesh = tracks.soles_m[..., 2] - floor.heights_m, _flesh(motion, goals)
        feet = _feet(tracks, goals, over_m / size, np.any([np.zeros(motion.frames, bool), *flesh.values()], 0))

        elsewhere = [
            one for one in contacts if one.support == "unseen" or (one.support == "object" and one.kind != "foot")
        ]
        holds_on = contact_mask(elsewhere, *grid, effectors=(*FEET, *HANDS, *BODY_SITES)).any(1)
        loose = ~np.any([feet.any(1), holds_on, *flesh.values()], 0)
        lowest_m = tracks.soles_m[..., 2].min((1, 2))
        flights = tuple(_flights(heights_m, lowest_m, loose, gravity_m_s2, scale, size, step_s))
        flying = np.zeros(motion.frames, bool)
        for flight in flights:
            flying[flight.frames] |= loose[flight.frames]
        for start, stop in runs(loose & ~flying):
            if (stop - start) * step_s > _LETS_GO_S:
                holds_on[start:stop] = True
            else:  # between two contacts that were cut short
                feet[start:stop] = (over_m[start:stop].min(2) < _RESTS_M * size) & goals.has_floor
        lingers = running_max(holds_on * 1.0, frames_in(_LETS_GO_S, step_s)) > 0
        return cls(goals, feet, over_m.min(2), flesh, ((loose & ~feet.any(1)) | lingers) & ~flying, flights)

    def corners_m(self, posed: Posed, nodes: Array, reach: int) -> tuple[Array, Array]:
        """(nodes, corners, 3) round all that bears within `reach` frames of each node, and where anything does.

        With a `reach` below 0, a foot that comes or goes within so many frames leaves the weight to one that stays.
        """
        body, size = self.goals.body, self.goals.body.size
        world = posed.world(*(joint for leg in body.parts.legs for joint in leg.joints))
        soles_m = patches(posed.motion, body, self.goals.ground.take(nodes), world, []).corners_m
        firm, reach = running_min(self.feet * 1.0, max(-reach, 0))[nodes] > 0, max(reach, 0)
        feet = running_max(self.feet * 1.0, reach)[nodes] > 0
        feet &= firm | ~firm.any(1, keepdims=True) | (reach > 0)
        parts = [(soles_m[:, side], feet[:, side, None], 0.0) for side in range(len(FEET))]
        for patch, where in self.flesh.items():
            points_m = posed.points_m(patch).swapaxes(1, 2) - patch.radii_m[:, None] * UP
            low = points_m[..., 2] < points_m[..., 2].min(1, keepdims=True) + _LIES_M * size
            parts.append((points_m, low & (running_max(where * 1.0, reach)[nodes, None] > 0), _FLESH_M * size))
        corners_m, reaches_m = np.zeros((len(nodes), *_WAYS.shape)), np.full((len(nodes), len(_WAYS)), -np.inf)
        for points_m, bears, pad_m in parts:
            along_m = np.where(bears[..., None], points_m @ _WAYS.T + pad_m, -np.inf)
            further, best_m = along_m.max(1) > reaches_m, np.take_along_axis(points_m, along_m.argmax(1)[..., None], 1)
            corners_m[further], reaches_m = (best_m + pad_m * _WAYS)[further], np.maximum(reaches_m, along_m.max(1))
        return corners_m, np.isfinite(reaches_m[:, 0])


def widened_m(corners_m: Array, by_m: float) -> Array:
    return corners_m + by_m * _WAYS


def _feet(tracks: Tracks, goals: Goals, over_m: Array, lies: Array) -> Array:
    """Those in contact, and those on the floor whose contact was missed. `over_m` is the soles' height, at size 1."""
    contacts, step_s, grid = goals.contacts, tracks.frame_time_s, (tracks.frames, tracks.frame_time_s)
    soles_m = tracks.soles_m - goals.ground.treadmill_travel_m(*grid)[:, None, None]
    slow = norm(rate(smooth(soles_m, _BLUR_S / step_s), step_s)).min(2) < _RESTS_M_S * tracks.size**0.5
    doubted, denied = (
        contact_mask([one for one in contacts if one.origin == origin], *grid, ("suppressed",))
        for origin in ("detected", "user")
    )
    down, low = contact_mask(contacts, *grid), (over_m.min(2) < _RESTS_M) & ~denied & goals.has_floor
    feet = down | low & lies[:, None]
    for where, least_s in ((slow | doubted, _RESTS_S), (over_m[..., [HEEL, BALL]].max(2) < _SKIDS_M, _SKIDS_S)):
        for side, own in enumerate((low & where & ~down).T):
            for start, stop in runs(own):
                feet[start:stop, side] |= (stop - start - 1) * step_s >= least_s
    for side, own in enumerate(low.T):
        for start, stop in runs(own):
            if not down[start:stop, side].any():  # it came down while nothing else was
                feet[start:stop, side] |= ~down[start:stop].any(1)
    return feet


def _flesh(motion: Motion, goals: Goals) -> dict[Patch, Array]:
    posed, volumes, found = Posed(motion), goals.volumes, {}
    for segment, own in volumes.patches.items() if goals.has_floor else ():
        for patch in () if segment.endswith(("foot", "shin")) else own:  # a shin is near the floor in any stance
            centre_m = posed.place_m(patch.joint, patch.centre_m)
            limit_m = goals.floor_m(centre_m) + _LIES_M * goals.body.size
            if (near := np.flatnonzero(centre_m[:, 2] - patch.reach_m < limit_m)).size:
                found[patch] = np.zeros(motion.frames, bool)
                found[patch][near] = posed.take(near).lowest_m([patch]) < limit_m[near]
    for contact in goals.contacts:
        if contact.kind != "foot" and contact.mode != "suppressed" and contact.support not in OWN_SUPPORTS:
            for patch in volumes.of_site(contact.effector):
                own_frames = found.setdefault(patch, np.zeros(motion.frames, bool))
                own_frames[contact.frames(motion.frame_time_s, motion.frames)] = True
    return {patch: where for patch, where in found.items() if where.any()}


def _flights(
    heights_m: Array, lowest_m: Array, loose: Array, gravity_m_s2: float, scale: float, size: float, step_s: float
) -> Iterator[Flight]:
    """`lowest_m` is the feet's height. A giant's flight lasts longer, and so does one on the moon."""
    longest_s = _LONGEST_S * (max(1.0, size) * max(1.0, GRAVITY_M_S2 / gravity_m_s2)) ** 0.5
    usual_m_s2 = min(GRAVITY_M_S2 * min(scale, 1.0), gravity_m_s2)
    for start, stop in runs(loose):
        frames = slice(max(0, start - 1), min(stop + 1, len(loose)))
        times_s = np.arange(frames.stop - frames.start) * step_s
        if len(times_s) >= 3 and times_s[-1] <= longest_s:
            seen = float(-2 * np.polyfit(times_s, heights_m[frames], 2)[0])
            rise_m, lift_m = (_rise_m(own_m[frames]) / size for own_m in (lowest_m, heights_m))
            sure = max(np.interp(rise_m, _LEAP_M, (0, 1)), np.interp(min(rise_m, lift_m), _LIFT_M, (0, 1)))
            hops = times_s[-1] <= _HOP_S and rise_m > _HOP_M and len(times_s) == stop - start + 2
            if hops or seen > usual_m_s2 * np.interp(sure, (0, 1), _LEAST_FALL):
                yield Flight(frames, seen, bool(rise_m > _LEAP_M[0] or sure == 1))


def _rise_m(heights_m: Array) -> float:
    """Above the line between the ends."""
    return float((heights_m - np.linspace(heights_m[0], heights_m[-1], len(heights_m))).max())
