"""Runs the thesis's second and third layers. Only the legs' angles change; the pelvis stays where it is."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...anim.motion import Motion
from ...body.body import pose_limbs, sole_points_m, track
from ...body.tracks import BALL, Tracks
from ...gait.analysis import Analysis
from ...gait.contacts import Contact, of_feet
from ...gait.events import find_events
from ...gait.ground import floor_under, wander_m
from ...gait.strides import find_strides
from ...maths.rotations import UP, Array, from_rotvec, inverse, multiply, rotate
from ...maths.signals import frames_in, running_max, runs
from ..foot_rotations import toe_rotvecs
from ..plants import plants
from .fitting import as_lines
from .leg import LegChain
from .measures import clearance_curve_m, heel_and_toes_down
from .stance import (
    FADE_S,
    FRAME_DAMPING_M_RAD,
    STRIDE_DAMPING_M_RAD,
    averaged_shifts_m,
    averaged_turns,
    bridged,
    carried_over,
    cleared,
    pivots_m,
    planted,
    turn_weights_m,
)

_LONGEST_STANCE_S = 2.0
_PUSH_OFF_S = 0.07  # a line that held the foot down to the very last would drag it through the floor afterwards


def correct_strides(motion: Motion, found: Analysis, sides: list[int], blend_weights: Array, by_frame: bool) -> Motion:
    """Correct the walking strides of a motion that has had the global layer, and then, `by_frame`, every contact.

    `blend_weights` (frames,) is 1, falling to 0 on the frames that must stay as they are.
    """
    contacts, tracks = of_feet(found.contacts), track(motion, found.body)
    touching = plants(contacts, motion.frames, motion.frame_time_s, found.body.parts.feet).touching
    if not touching[:, sides].any():
        return motion
    # Both layers go by the events of the capture.
    down = heel_and_toes_down(tracks, floor_under(tracks, found.ground, touching), contacts)
    if (walking := _walking(tracks, found, touching)).any():
        sooner = tuple(_without_push_off(one, motion) for one in contacts)
        motion = _layer(motion, replace(found, contacts=sooner), sides, blend_weights, down, walking)
    return _layer(motion, found, sides, blend_weights, down, None) if by_frame else motion


def _without_push_off(contact: Contact, motion: Motion) -> Contact:
    if contact.origin == "user" or contact.end_s > motion.duration_s - motion.frame_time_s / 2:
        return contact
    return replace(contact, end_s=max(contact.end_s - _PUSH_OFF_S, contact.start_s))


def _walking(tracks: Tracks, found: Analysis, touching: Array) -> Array:
    """(frames, 2): the stances of walking strides, with those of the unfinished strides at either end of a walk."""
    contacts, step_s = of_feet(found.contacts), tracks.frame_time_s
    strides = find_strides(tracks, found.ground, contacts, find_events(tracks, contacts, found.ground), {})
    walks, other = np.zeros(tracks.frames, bool), np.zeros(touching.shape, bool)
    for stride in strides:
        if stride.kind == "walk":
            walks[round(stride.start_s / step_s) : round(stride.end_s / step_s) + 2] = True
        elif stride.kind != "transitional":
            other[round((stride.start_s + stride.off_s) / 2 / step_s), stride.side] = True
    walking = np.zeros(touching.shape, bool)
    for side in (0, 1):
        for start, stop in runs(touching[:, side]):
            brief = (stop - start) * step_s < _LONGEST_STANCE_S * tracks.size**0.5
            walking[start:stop, side] = brief and walks[start:stop].any() and not other[start:stop, side].any()
    return walking


def _layer(
    motion: Motion, found: Analysis, sides: list[int], blend_weights: Array, down: Array, walking: Array | None
) -> Motion:
    """Fitted to the `walking` stances and their swings; without them, applied as it is throughout."""
    body, ground, step_s, size = found.body, found.ground, motion.frame_time_s, found.body.size
    world, held = pose_limbs(motion, body.parts), plants(found.contacts, motion.frames, step_s, body.parts.feet)
    tracks = track(motion, body, world)
    floor = floor_under(tracks, ground, held.touching)
    wander, treadmill = wander_m(tracks, floor, held.touching), ground.treadmill_travel_m(motion.frames, step_s)
    curve, rotations = clearance_curve_m(held.touching, step_s, size), motion.rotations.copy()
    damping = FRAME_DAMPING_M_RAD if walking is None else STRIDE_DAMPING_M_RAD
    for side in sides:
        joints, sole, touching = body.parts.legs[side], body.soles[side], held.touching[:, side]
        stance = touching if walking is None else touching & walking[:, side]
        reached = np.ones(motion.frames, bool) if walking is None else _with_swings(stance, touching, step_s)
        heights, normals, soles = floor.heights_m[:, side], floor.normals[:, side], tracks.soles_m[:, side]
        ankle, foot = world.positions_m[joints.ankle], world.rotations[joints.ankle]
        toes, lifts = world.rotations[sole.toes or joints.ankle], sole.lifts_m[:, None] * UP

        flat = down[:, side].all(1)
        turns = averaged_turns(soles, tracks.ups[:, side], normals, flat, touching, held.sticks[:, side] > 0, step_s)
        turn = from_rotvec(carried_over(turns, stance, touching, step_s))
        turned = sole_points_m(sole, ankle, multiply(turn, foot), multiply(turn, toes))
        # Toes that the capture left rigid would lever the foot off its plant.
        ball_m = soles[:, BALL, 2] - heights[:, BALL] - wander[:, side]
        under = np.where(touching[:, None], heights, heights[:, [BALL]])
        ups = rotate(turn, tracks.ups[:, side])
        bend = toe_rotvecs(sole, turned, ups, under, ball_m, held.contact_weight[:, side], step_s, size)
        toes = multiply(from_rotvec(rotate(inverse(turn), bend) * (blend_weights * reached)[:, None]), toes)
        turned = sole_points_m(sole, ankle, multiply(turn, foot), multiply(turn, toes))
        targets = (
            turned + averaged_shifts_m(turned, heights, normals, treadmill, held, side, blend_weights, size)[:, None]
        )

        leg, now = LegChain.of(motion, body, world, side), sole_points_m(sole, ankle, foot, toes) + lifts
        pivot, target = (pivots_m(points, down[:, side], stance) for points in (now, targets + lifts))
        turn_m = turn_weights_m(flat, step_s, size)
        angles = planted(leg, pivot, target, turn, turn_m, stance, damping, size)
        angles = bridged(leg, angles, pivot, stance, touching, step_s, size)
        angles = cleared(leg, angles, now, heights + sole.lifts_m + curve[:, [side]], reached & ~touching, size)
        if walking is not None:
            curves = leg.curves_rad(world.rotations[body.parts.pelvis], foot)
            angles = as_lines(leg, angles, curves, pivot, turn_m, stance, reached, size)

        thigh, shank, below = leg.turns(np.clip(angles, *leg.bounds_rad) * blend_weights[:, None])
        changed, was = reached & (blend_weights > 0), world.rotations
        news = {joints.hip: thigh, joints.knee: multiply(inverse(thigh), shank)}
        news[joints.ankle] = multiply(inverse(shank), below)
        for joint, own in news.items():
            local = multiply(inverse(was[motion.skeleton.parents[joint]]), multiply(own, was[joint]))
            rotations[changed, joint] = local[changed]
        if sole.toes is not None:
            rotations[changed, sole.toes] = multiply(inverse(was[motion.skeleton.parents[sole.toes]]), toes)[changed]
    return replace(motion, rotations=rotations)


def _with_swings(stance: Array, touching: Array, step_s: float) -> Array:
    """The stances, and as much of the swing on either side of each as its correction reaches."""
    near, reached = running_max(stance * 1.0, frames_in(2 * FADE_S, step_s)) > 0, np.zeros(len(stance), bool)
    for start, stop in runs(stance | (near & ~touching)):
        reached[start:stop] = stance[start:stop].any()
    return reached
