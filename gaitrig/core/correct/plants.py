"""Contacts as the solver sees them: how firmly each foot is held and by which point, and which stances hold already."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..body.tracks import BALL, HEEL, TIP, Tracks
from ..gait.contacts import Contact, contact_mask
from ..gait.ground import Floor
from ..gait.stillness import midway, stillest_velocity
from ..maths.rotations import UP, Array, cross, dot, norm, reject, unit
from ..maths.signals import ease, frames_in, in_blocks, runs, since_and_until

_TAKE_HOLD_S = 0.035  # a contact takes hold and lets go over this long, or over a frame
_TAKE_HOLD_SHARE = 0.04  # of a stance as brief as a run's, whose landing would else be a skid
_SEEN_FRAME_S = 1 / 60  # shorter frames are never seen one by one
_FIRST_WEIGHT = 1e-3
_PIVOT_BLEND_M = 0.00002, 0.002  # the heights that count as equal, in a foot that rolls and in one that twists
_ROLL_OVER_TWIST = 40.0
_SHARES = {"heel": (1, 0, 0), "flat": (0.5, 0.5, 0), "toe": (0, 1, 0), "toe_end": (0, 0, 1)}
_MOSTLY = 0.5  # of the contacts must be sound for any to be left: else the whole take is to move
_MADE = 0.08
_EDGE_S = 0.04
_MOST_SLIDE_M, _MOST_CREEP_M_S = 0.006, 0.0005
# Pairs are for bones, which show a sole only roughly, and for a shoe.
_PIVOT_DOUBT_M = 0.008, 0.002
_MOST_HOVER_M = 0.005, 0.002
_DEEPEST_M = 0.015, 0.002
_SKIMS_M = 0.02  # a slide may be this high
_TILTED = np.cos(np.radians(10)), np.cos(np.radians(2))  # a shoe that rests between these was meant to lie flat


@dataclass(frozen=True, eq=False)
class Plants:
    contact_weight: Array  # (frames, feet): from 0 in the air to 1 on the ground
    sticks: Array  # (frames, feet): likewise along the ground, so 0 where the foot may slide
    asked: Array  # (frames, feet): where the contact is the user's
    chosen: Array  # (frames, feet, 3): the user's pivot as shares of heel, ball and tip; else zeros
    targets_m: Array  # (frames, feet, 3): where the user wants the pivot; else NaN
    moves_m: Array  # (frames, feet, 2): how far the user has moved the footprint, ahead and to the left; else NaN

    @property
    def touching(self) -> Array:
        return self.contact_weight > 0

    @property
    def stuck(self) -> Array:
        """(frames - 1, feet): how firmly each foot keeps its place from one frame to the next."""
        firm = np.minimum(self.contact_weight, self.sticks)
        return np.minimum(firm[1:], firm[:-1])

    def take(self, frames: slice) -> Plants:
        return Plants(*(values[frames] for values in vars(self).values()))


def plants(contacts: Iterable[Contact], frames: int, frame_time_s: float, feet: tuple[str, ...]) -> Plants:
    contacts = [contact for contact in contacts if contact.mode != "suppressed" and contact.effector in feet]
    chosen = np.zeros((frames, len(feet), 3), order="F")
    targets, moves = (np.broadcast_to(np.nan, (frames, len(feet), width)) for width in (3, 2))
    if edited := [one for one in contacts if one.pivot or one.target_m is not None or one.move_m is not None]:
        targets, moves = targets.copy("F"), moves.copy("F")  # until then they take no memory
    touching, sliding = (
        contact_mask(contacts, frames, frame_time_s, modes, feet) for modes in (("plant", "slide"), ("slide",))
    )
    contact_weight = _contact_weights(touching, frame_time_s)
    asked = contact_mask((one for one in contacts if one.origin == "user"), frames, frame_time_s, effectors=feet)
    for contact in edited:
        own = contact.frames(frame_time_s, frames), feet.index(contact.effector)
        if contact.pivot:
            chosen[own] = _SHARES[contact.pivot]
        if contact.target_m is not None:
            targets[own] = contact.target_m
        elif contact.move_m is not None and contact.mode == "plant":
            moves[own] = contact.move_m
    return Plants(
        contact_weight,
        _contact_weights(touching & ~sliding, frame_time_s) if sliding.any() else contact_weight,
        asked,
        chosen,
        targets,
        moves,
    )


def footprint_axes(soles_m: Array) -> Array:
    """(2, 3): ahead and to the left on the ground, of a sole (frames, 3, 3) during a contact."""
    ahead = unit(reject((soles_m[:, TIP] - soles_m[:, HEEL]).mean(0), UP))
    return np.array([ahead, cross(UP, ahead)])


def moved_footprints_m(soles_m: Array, held: Plants) -> Array:
    """(frames, feet, 3): `Plants.moves_m` in the world."""
    world_m = np.full(held.targets_m.shape, np.nan)
    for side, is_moved in enumerate(np.isfinite(held.moves_m[..., 0]).T):
        for start, stop in runs(is_moved):
            world_m[start:stop, side] = held.moves_m[start:stop, side] @ footprint_axes(soles_m[start:stop, side])
    return world_m


def _contact_weights(held: Array, step_s: float) -> Array:
    since, until = since_and_until(~held)
    at = np.arange(len(held))[:, None]
    lasts_s = np.maximum(np.minimum(since, at + 1) + np.minimum(until, len(held) - at) - 1, 1) * step_s
    least_s = step_s * min(1.0, step_s / _SEEN_FRAME_S)
    ramp_s = np.minimum(np.maximum(np.minimum(_TAKE_HOLD_S, _TAKE_HOLD_SHARE * lasts_s), least_s), lasts_s / 4)
    return held * _FIRST_WEIGHT ** np.clip(1 - (np.minimum(since, until) - 0.5) * step_s / ramp_s, 0, 1)


def pivot_steps_m(soles_m: Array, clearance_m: Array, chosen: Array, size: float) -> Array:
    """(frames - 1, feet, 3): how far the point that bears the weight moves from each frame to the next."""
    usual_m = np.median(np.abs(np.diff(soles_m, axis=0)).ravel("K"), overwrite_input=True)

    def work(own: slice) -> list[Array]:
        own = slice(own.start, own.stop + 1)
        return [_pivot_steps_m(soles_m[own], clearance_m[own], chosen[own], size, float(usual_m))]

    return in_blocks(work, len(soles_m) - 1)[0]


def _pivot_steps_m(soles_m: Array, clearance_m: Array, chosen: Array, size: float, usual_m: float) -> Array:
    steps = np.diff(soles_m, axis=0)
    # The lowest point is held to the floor, so a foot slips a little if it rolls while another is held in place.
    turn, along = steps[..., BALL, :] - steps[..., HEEL, :], unit(soles_m[1:, :, BALL] - soles_m[1:, :, HEEL])
    twist, roll = cross(along, turn)[..., 2] ** 2, (_ROLL_OVER_TWIST * turn[..., 2]) ** 2
    blend_m = size * np.interp((twist / (twist + roll + 1e-18)) ** 2, (0, 1), _PIVOT_BLEND_M)
    heel, ball, tip = np.moveaxis(midway(clearance_m) / blend_m[..., None], -1, 0)
    # Toes that wiggle under a flat foot bear no weight.
    on_tip = ease((ball - tip) / 2) * ease((heel - tip) / 8)
    lean = np.exp(np.clip(ball + on_tip * (tip - ball) - heel, -20, 20))
    # A flat foot twists about whichever end of it is the stiller.
    unrest = dot(steps, steps) + (0.5 * usual_m) ** 2 + 1e-14
    lean *= unrest[..., BALL] / unrest[..., HEEL]
    shares = np.empty(steps.shape[:-1], order="F")
    shares[..., HEEL] = lean / (1 + lean)
    shares[..., TIP] = on_tip / (1 + lean)
    shares[..., BALL] = 1 - shares[..., HEEL] - shares[..., TIP]
    if chosen.any():
        shares = np.where(chosen[1:].any(-1, keepdims=True), chosen[1:], shares)
    return np.einsum("fsp,fspi->fsi", shares, steps)


def sound_frames(
    tracks: Tracks, floor: Floor, held: Plants, treadmill_m: Array, made: bool, however_few: bool = False
) -> Array:
    """(frames, feet): the contacts that need nothing and the swings between them, if most contacts are such.

    Motion that GaitRig has `made` gets far less benefit of the doubt than the user's.
    """
    sound, shod = np.zeros_like(held.touching), any(tracks.half_widths_m)
    size, slack = tracks.size, _MADE if made else 1.0
    if tracks.frames < 2:
        return sound
    step_s, steps = tracks.frame_time_s, np.diff(tracks.soles_m - treadmill_m[:, None, None], axis=0) / size
    # A paw's tip is a sure pivot. Made motion is judged strictly enough by its slack.
    doubts_m = _PIVOT_DOUBT_M[shod or (tracks.paws and not made)] * norm(np.diff(tracks.ups, axis=0))
    slips = np.maximum(norm(stillest_velocity(steps)) / slack - doubts_m, 0)
    planted, asked = held.sticks > 0, held.asked | np.isfinite(held.targets_m).any(2)
    clearance = (tracks.soles_m[..., 2] - floor.heights_m) / (size * slack)
    # Toes that dig in are bent whether the stance is sound or not.
    lowest = np.minimum(clearance[..., : BALL + 1].min(2), np.maximum(clearance[..., TIP], 0))
    for side in range(len(tracks.sites)):
        for start, stop in runs(planted[:, side]):
            own, edge = (slice(start, stop), side), min(frames_in(_EDGE_S, step_s), (stop - start - 1) // 3)
            most_m = _MOST_SLIDE_M + _MOST_CREEP_M_S * (stop - start) * step_s
            if slips[start + edge : stop - 1 - edge, side].sum() < most_m:
                tilted = shod and _TILTED[0] < dot(tracks.ups[own], floor.normals[own]).max() < _TILTED[1]
                sound[own] = np.abs(np.median(lowest[own])) < _MOST_HOVER_M[shod] and not tilted
        for start, stop in runs(held.touching[:, side] & ~planted[:, side]):
            sound[start:stop, side] = lowest[start:stop, side].max() < _SKIMS_M
    if not however_few and sound.sum() <= _MOSTLY * held.touching.sum():
        return np.zeros_like(sound)

    poor = asked | (lowest < -_DEEPEST_M[shod])
    for side in range(len(tracks.sites)):
        for start, stop in runs(sound[:, side]):
            sound[start:stop, side] = not poor[start:stop, side].any()
        for start, stop in runs(~held.touching[:, side]):
            ends = [end for end in (start - 1, stop) if 0 <= end < tracks.frames]
            sound[start:stop, side] = sound[ends, side].all() and not poor[start:stop, side].any()
    return sound
