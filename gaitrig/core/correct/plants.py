"""Contacts as the solver sees them: frame by frame, how firmly each foot is held, and by which point."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..body.tracks import BALL, HEEL, TIP
from ..gait.contacts import Contact, contact_mask
from ..gait.stillness import midway
from ..maths.rotations import Array, cross, dot, unit
from ..maths.signals import ease, runs

_GRIP_S = 0.035  # a contact takes hold and lets go over this long, or over a frame
_FIRST_GRIP = 1e-3
_PIVOT_BLEND_M = 0.00002, 0.002  # the heights that count as equal, in a foot that rolls and in one that twists
_ROLL_OVER_TWIST = 40.0
_SHARES = {"heel": (1, 0, 0), "flat": (0.5, 0.5, 0), "toe": (0, 1, 0), "toe_end": (0, 0, 1)}


@dataclass(frozen=True, eq=False)
class Plants:
    grip: Array  # (frames, feet): from 0 in the air to 1 on the ground
    sticks: Array  # (frames, feet): likewise along the ground, so 0 where the foot may slide
    asked: Array  # (frames, feet): where the contact is the user's
    chosen: Array  # (frames, feet, 3): the user's pivot as shares of heel, ball and tip; else zeros
    targets_m: Array  # (frames, feet, 3): where the user wants the pivot; else NaN

    @property
    def touching(self) -> Array:
        return self.grip > 0

    @property
    def stuck(self) -> Array:
        """(frames - 1, feet): how firmly each foot keeps its place from one frame to the next."""
        firm = np.minimum(self.grip, self.sticks)
        return np.minimum(firm[1:], firm[:-1])

    def take(self, frames: slice) -> Plants:
        return Plants(*(values[frames] for values in vars(self).values()))


def plants(contacts: Iterable[Contact], frames: int, frame_time_s: float, feet: tuple[str, ...]) -> Plants:
    contacts = [contact for contact in contacts if contact.mode != "suppressed" and contact.effector in feet]
    chosen, targets = np.zeros((frames, len(feet), 3)), np.full((frames, len(feet), 3), np.nan)
    touching, sliding = (
        contact_mask(contacts, frames, frame_time_s, modes, feet) for modes in (("plant", "slide"), ("slide",))
    )
    grip = _grip(touching, frame_time_s)
    asked = contact_mask((one for one in contacts if one.origin == "user"), frames, frame_time_s, effectors=feet)
    for contact in contacts:
        own = contact.frames(frame_time_s, frames), feet.index(contact.effector)
        if contact.pivot:
            chosen[own] = _SHARES[contact.pivot]
        if contact.target_m is not None:
            targets[own] = contact.target_m
    return Plants(grip, _grip(touching & ~sliding, frame_time_s) if sliding.any() else grip, asked, chosen, targets)


def _grip(held: Array, step_s: float) -> Array:
    grip, frames = np.zeros(held.shape), len(held)
    for side in range(held.shape[1]):
        for start, stop in runs(held[:, side]):
            at = np.arange(start, stop)
            inside = np.minimum(at - start if start else frames, stop - 1 - at if stop < frames else frames)
            ramp_s = min(max(_GRIP_S, step_s), (stop - start) * step_s / 4)
            grip[at, side] = _FIRST_GRIP ** np.maximum(0, 1 - (inside + 0.5) * step_s / ramp_s)
    return grip


def pivot_steps_m(soles_m: Array, clearance_m: Array, chosen: Array, size: float) -> Array:
    """(frames - 1, feet, 3): how far the point that bears the weight moves from each frame to the next."""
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
    unrest = dot(steps, steps) + (0.5 * np.median(np.abs(steps))) ** 2 + 1e-14
    lean *= unrest[..., BALL] / unrest[..., HEEL]
    shares = np.empty(steps.shape[:-1])
    shares[..., HEEL] = lean / (1 + lean)
    shares[..., TIP] = on_tip / (1 + lean)
    shares[..., BALL] = 1 - shares[..., HEEL] - shares[..., TIP]
    shares = np.where(chosen[1:].any(-1, keepdims=True), chosen[1:], shares)
    return np.einsum("fsp,fspi->fsi", shares, steps)
