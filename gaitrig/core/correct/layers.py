"""Runs the layers of the correction, the most harmless first."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.motion import Motion
from ..body.body import move_pelvis, pose_legs, track
from ..body.glitches import steady_feet
from ..body.tracks import TIP
from ..gait.analysis import Analysis
from ..gait.contacts import of_feet
from ..gait.ground import floor_under, wander_m
from ..maths.progress import Steps
from ..maths.rotations import Array, dot
from ..maths.signals import smooth
from .balance import Balance
from .costs import PathHold, stay_weights
from .global_fit import level_shift_m, lift_m
from .kovar.cleanup import clean
from .kovar.labels import footplants
from .plants import plants
from .settings import Settings
from .smooth import Footing, Turns, smooth_steps
from .soundness import sound_frames
from .thesis.layers import correct_strides

_LEVELLING_S = 0.25
_TOES_DIG_M = 0.002
_FLIPPED = np.cos(np.radians(45) / 2)


def correct_steps(
    motion: Motion, found: Analysis, settings: Settings, freedom: Array, turns: Turns, balance: Balance | None
) -> Steps[Motion]:
    """`freedom` (frames,) is 1, falling to 0 on the frames that must stay as they are."""
    steady = steady_feet(motion, found.body.parts) if settings.level == "smooth" else motion
    fixed = yield from _layers(steady, found, settings, freedom, turns, balance)
    if steady is motion or fixed is steady:
        return motion if fixed is steady else fixed
    # The legs have not felt the glitches. Those stay mended, but a foot that flips is the report's to name.
    rotations = fixed.rotations.copy("K")
    for leg in found.body.parts.legs:
        glitched = np.abs(dot(steady.rotations[:, leg.ankle], motion.rotations[:, leg.ankle])) < _FLIPPED
        rotations[glitched, leg.ankle] = motion.rotations[glitched, leg.ankle]
    return replace(fixed, rotations=rotations)


def _layers(
    motion: Motion, found: Analysis, settings: Settings, freedom: Array, turns: Turns, balance: Balance | None
) -> Steps[Motion]:
    body, ground, step_s = found.body, found.ground, motion.frame_time_s
    sides = [side for side, wanted in enumerate((settings.left, settings.right)) if wanted]
    # The pelvis answers to both feet, or it would drag the one that is switched off.
    held = plants(of_feet(found.contacts), motion.frames, step_s)
    if not held.touching[:, sides].any():
        return motion
    if settings.level == "kovar":
        constraints = footplants(motion, found)
        return clean(motion, body, constraints, settings.kovar, sides, freedom, keep_path=settings.keep_path)[0]
    tracks = track(motion, body, pose_legs(motion, body.parts))
    floor = floor_under(tracks, ground, held.touching)
    wander = wander_m(tracks, floor, held.touching)

    shift, counted = np.zeros((motion.frames, 3)), replace(held, grip=held.grip * (freedom[:, None] + 1e-9))
    placed = ground.surface or np.isfinite(held.targets_m).any(-1).sum() > np.count_nonzero(held.sticks) / 2
    if not (placed or settings.keep_path):
        shift[:, :2] = level_shift_m(tracks, ground, floor, counted, found.skip_frames, settings.level == "smooth")
    belt_m, moves = (
        ground.belt_travel_m(motion.frames, step_s),
        settings.level != "smooth" or ground.surface or shift.any(),
    )
    sound = (
        np.zeros_like(held.touching)
        if moves
        else sound_frames(tracks, floor, held, belt_m, found.made or bool(balance))
    )
    if (
        sound.all()
        and not balance
        and (floor.heights_m - tracks.soles_m[..., 2])[..., TIP].max() < _TOES_DIG_M * body.size
    ):
        return motion
    if not (stands := sound.any()):
        shift[:, 2] = lift_m(tracks, ground, floor, counted)
    if (fixed := np.flatnonzero(freedom == 0)).size:
        # A stretch that must meet the rest of the take at both ends cannot go further than it did.
        for axis in (0, 1):
            shift[:, axis] -= np.interp(np.arange(motion.frames), fixed, shift[fixed, axis])
    if settings.level != "smooth":
        moved = move_pelvis(motion, body.parts, shift * freedom[:, None])
        if settings.level == "global":
            return moved
        return correct_strides(moved, found, sides, freedom, by_frame=settings.level == "frame")

    # Taking out the floor's slow wander first leaves the solve with small offsets only.
    if stands:
        wander *= ~sound
    else:
        shift[:, 2] -= smooth(wander.mean(1) + shift[:, 2], _LEVELLING_S / step_s)
    shift *= freedom[:, None]
    floor = floor_under(tracks.shifted(shift), ground, held.touching)
    stay = stay_weights(_hold(found, settings), motion.frames, step_s)
    footing = Footing(floor, wander + shift[:, 2:], belt_m, held, sound, found.made, bool(ground.surface), turns, stay)
    del tracks  # a long take needs the room
    moved = move_pelvis(motion, body.parts, shift)
    poise = balance.poise(moved) if balance else None
    return (yield from smooth_steps(moved, body, footing, sides, freedom, poise))


def _hold(found: Analysis, settings: Settings) -> PathHold:
    if settings.keep_path:
        return "kept"
    return "in_place" if found.ground.in_place else "loose" if found.made else "near"
