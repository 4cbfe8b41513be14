"""A game shows a clip again and again, and acts on its contacts, so the feet get a last look on the character itself.

A performer's swing scuffs the floor once the legs are short and the shoes long, and a stance lands or leaves a frame or
two from where the performer's did.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..anim.kinematics import Pose, pose
from ..anim.motion import Motion
from ..body.body import Body, pose_legs, track
from ..body.lowest import lowest_m, skin_below
from ..body.skin import Skin
from ..body.tracks import HEEL, TIP
from ..correct.reach import limb_bend, reach
from ..gait.analysis import Analysis
from ..gait.contacts import Contact, contact_mask
from ..maths.rotations import UP, Array, cross, norm, rotate
from ..maths.signals import ease, frames_in, running_max, runs, since_and_until, smooth

_SOLE_M = 0.27  # long, on an adult. The other lengths grow with the sole or the leg, whichever is the larger
_CLEAR_M, _CLEARING_S = 0.018, 0.07  # under a swinging foot, and how soon after a stance
_SWING_M_S = 0.3, 0.8  # a foot that goes slower is not swung, but shifted
_STILL_M_S, _BEARS_M = 0.09, 0.025  # a stance's stillest point, of those that are this near its lowest
_LIFT_BLUR_S = 0.025
_MOST_TRIMMED_S = 0.1


def with_clean_steps(
    motion: Motion, found: Analysis, skin: Skin | None, lap_m: Array | None
) -> tuple[Motion, tuple[Contact, ...]]:
    """With swings clear of the floor, and stances cut to where the foot is still. `lap_m` is a loop's travel."""
    body, step_s, frames = found.body, motion.frame_time_s, motion.frames
    if frames < 3 or found.ground.uneven or found.ground.in_place:
        return motion, found.contacts
    world = pose_legs(motion, body.parts)
    soles_m = track(motion, body, world).soles_m - found.ground.height_m * UP
    scale = max(body.size, float(norm(soles_m[0, :, TIP] - soles_m[0, :, HEEL]).mean()) / _SOLE_M)
    heights_m = (soles_m[..., 2] - _edges_m(body, world)).min(2)
    for side, leg in enumerate(body.parts.legs):
        if shoe_m := skin and skin_below(skin, motion.skeleton, leg.ankle, 2 * _SOLE_M * scale):
            heights_m[:, side] = lowest_m(shoe_m, pose(motion, shoe_m, world)) - found.ground.height_m
    touching, planted = (
        contact_mask(found.contacts, frames, step_s, modes, body.parts.feet)
        for modes in (("plant", "slide"), ("plant",))
    )
    # A loop is looked at as the middle one of three laps.
    at = np.arange(frames) if lap_m is None else np.arange(1 - frames, 2 * frames - 1)
    laps, own = np.divmod(at, frames - (lap_m is not None))
    shown = slice(-at[0], frames - at[0])
    soles_m = soles_m[own] + laps[:, None, None, None] * (0 if lap_m is None else lap_m)
    bears = soles_m[..., 2] < soles_m[..., 2].min(2, keepdims=True) + _BEARS_M * scale
    speeds_m_s = (
        np.where(bears[1:] | bears[:-1], norm(np.diff(soles_m[..., :2], axis=0)), np.inf).min(2) / step_s / scale
    )
    stances = _trimmed(planted[own], speeds_m_s > _STILL_M_S, frames_in(_MOST_TRIMMED_S, step_s))

    free_s = (
        np.stack([np.minimum(*since_and_until(one)) for one in (stances | (touching & ~planted)[own]).T], 1) * step_s
    )
    pace_m_s = running_max(np.vstack([speeds_m_s, speeds_m_s[-1:]]), frames_in(_CLEARING_S, step_s))
    swings = ease((pace_m_s - _SWING_M_S[0]) / np.ptp(_SWING_M_S)) * np.isfinite(free_s)
    lacks_m = np.maximum(_CLEAR_M * scale - heights_m[own], 0) * swings * ease(np.minimum(free_s / _CLEARING_S, 1))
    lifts_m = smooth(running_max(lacks_m, frames_in(_LIFT_BLUR_S, step_s)), _LIFT_BLUR_S / step_s)
    lifts_m = (lifts_m * ease(np.minimum(2 * free_s / _CLEARING_S, 1)))[shown]

    rotations, still, at_m = motion.rotations.copy(), np.zeros((frames, 3)), world.positions_m
    for site, lift_m in zip(body.feet, lifts_m.T):
        lifted, shift_m, limb = lift_m > 1e-6, np.outer(lift_m, UP), site.limb
        bend, span_m = limb_bend(motion.skeleton, body, world, limb), at_m[limb.end] - at_m[limb.base]
        more_rad = (bend.flexion_for(norm(span_m + shift_m)) - bend.flexion_for(norm(span_m))) * np.copysign(
            1, bend.flexion_rad
        )
        for joint, turned in reach(motion.skeleton, body, world, site, shift_m, more_rad, still, still).items():
            rotations[lifted, joint] = turned[lifted]
    return replace(motion, rotations=rotations), tuple(_cut_to(found, stances[shown], step_s))


def _edges_m(body: Body, world: Pose) -> Array:
    """(frames, feet, 1): how much lower than its middle line a rolled shoe's edge is."""
    rolls = [
        sole.half_width_m * np.abs(rotate(world.rotations[leg.ankle], cross(sole.up, sole.ahead))[:, 2:])
        for leg, sole in zip(body.parts.legs, body.soles)
    ]
    return np.stack(rolls, 1)


def _trimmed(planted: Array, moves: Array, most: int) -> Array:
    """Without the frames at each end of a stance in which the foot `moves` to the next frame, or from the last."""
    stances = np.zeros_like(planted)
    for foot in range(planted.shape[1]):
        for start, stop in runs(planted[:, foot]):
            spare, steps = min(most, (stop - start - 1) // 3), moves[start : stop - 1, foot]
            early, late = (int(np.flatnonzero([True, *ends[:spare]])[-1]) for ends in (steps, steps[::-1]))
            stances[start + early * (start > 0) : stop - late * (stop < len(planted)), foot] = True
    return stances


def _cut_to(found: Analysis, stances: Array, step_s: float) -> Iterator[Contact]:
    feet = found.body.parts.feet
    for one in found.contacts:
        if one.effector not in feet or one.mode != "plant":
            yield one
            continue
        own = one.frames(step_s, len(stances))
        for start, stop in runs(stances[own, feet.index(one.effector)]):
            if stop - start > 1:
                yield one.cut((own.start + start) * step_s, (own.start + stop - 1) * step_s, step_s / 2)
