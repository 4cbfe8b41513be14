"""What a contact asks of a hand."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..body.hand import WRIST, Hand
from ..gait.contacts import Contact
from ..gait.ground import Ground
from ..maths.rotations import UP, Array, norm

_DEEPEST_M = 0.15  # a user's contact further under the floor is meant to be there
_TIP_FAVOUR_M = 0.015  # a knuckle is the pivot only if it lies this much lower than the tip
_LEVEL_FAVOUR_M = 0.02


@dataclass(frozen=True, eq=False)
class Hold:
    """Arrays run over the contact's frames."""

    frames: slice
    held: Array  # (directions, 3): the unit vectors along which the pivot stays still
    slips_m: Array  # (frames - 1, 3): the pivot's moves over what it rests on
    lift_m: Array | None  # what would put the hand on the ground, if it belongs there
    miss_m: Array | None  # (frames, 3): from the pivot to the user's target; NaN on another pivot's frames
    above_floor: bool

    @property
    def slide_m(self) -> float:
        path_m = np.cumsum(np.concatenate([np.zeros((1, 3)), self.slips_m]), 0) @ self.held.T
        return float(norm(np.ptp(path_m, axis=0)))

    @classmethod
    def of(cls, contact: Contact, hand: Hand, points_m: Array, ground: Ground, step_s: float, size: float) -> Hold:
        frames = contact.frames(step_s, len(points_m))
        points_m = points_m[frames]
        clearance_m = hand.undersides_m(points_m) - ground.height_m
        pivots, each = _pivots(contact, clearance_m / size, frames, step_s), np.arange(len(points_m))
        slips_m = np.diff(points_m, axis=0)[each[:-1], np.maximum(pivots[:-1], pivots[1:])]
        travel_m = ground.take(frames).belt_travel_m(len(each), step_s)
        # A hand on a treadmill's rail does not ride the belt.
        if contact.origin == "user" and norm(slips_m.sum(0)) < norm(slips_m.sum(0) - travel_m[-1]):
            travel_m = np.zeros_like(travel_m)
        slips_m = slips_m - np.diff(travel_m, axis=0)

        lowest_m, miss_m = clearance_m.min(1), None
        if contact.target_m is not None:
            miss_m = contact.target_m + travel_m - points_m[each, pivots]
            miss_m[pivots != pivots.min()] = np.nan
            lowest_m = lowest_m + miss_m[:, 2]
        above_floor = not ground.uneven and (contact.origin == "detected" or np.nanmin(lowest_m) > -_DEEPEST_M * size)
        if miss_m is not None and above_floor:
            miss_m -= min(np.nanmin(lowest_m), 0) * UP
        rests = above_floor and contact.origin == "detected" and miss_m is None
        held = np.eye(3)[: 2 if rests else 3]
        if contact.mode == "slide":
            held = held[:0] if rests else _normal(points_m[each, pivots] / size)[None]
        return cls(frames, held, slips_m, -lowest_m if rests else None, miss_m, bool(above_floor))


def _pivots(contact: Contact, heights_m: Array, frames: slice, step_s: float) -> Array:
    """Which of the hand's points is the pivot on each frame."""
    on_fingers = np.full(len(heights_m), contact.pivot_at(frames.start * step_s) == "fingers")
    for phase in () if contact.pivot else contact.phases:
        on_fingers[max(round(phase.start_s / step_s) - frames.start, 0) :] = phase.pivot == "fingers"
    finger = heights_m.shape[1] - 1
    if finger and contact.origin == "detected" and on_fingers.any():
        usual_m = heights_m[on_fingers, 1:].mean(0)
        finger = 1 + int(usual_m.argmin()) if usual_m.min() < usual_m[-1] - _TIP_FAVOUR_M else finger
    return np.where(on_fingers, finger, WRIST)


def _normal(path_m: Array) -> Array:
    """The normal of the plane that a hand slides in; level unless the path says otherwise."""
    spread = path_m - path_m.mean(0)
    scatter = spread.T @ spread / len(spread)
    return UP if scatter[2, 2] < _LEVEL_FAVOUR_M**2 else np.linalg.eigh(scatter)[1][:, 0]
