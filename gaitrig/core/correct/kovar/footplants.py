"""The method's constraints, which heel and ball are planted in each frame; and step one, where each is to be."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import ArrayLike

from ...anim.motion import Motion
from ...body.body import track
from ...body.parts import FEET
from ...body.sole import Sole
from ...body.tracks import BALL, HEEL, TIP, Tracks
from ...errors import GaitRigError, is_finite
from ...gait.analysis import Analysis
from ...gait.contacts import PIVOTS, Contact, contact_mask, of_feet
from ...gait.ground import floor_under, wander_m
from ...gait.refine import pitch_rad, with_phases
from ...maths.rotations import (
    UP,
    Array,
    dot,
    unit,
)
from ...maths.signals import runs
from .options import KovarOptions, Windows

_ON_HEEL, _FLAT, _ON_BALL, _ON_END = range(len(PIVOTS))
_SETTLED_RAD = np.radians([0.1, 1.5])  # the steadier the foot, the less tilt is doubted
_HEEL_UP_RAD = np.radians(5)
_BALL_DOUBT_M = 0.008  # a ball that rises less may not have left the floor, if the toes dig in


@dataclass(frozen=True, eq=False)
class Footplants:
    """The second axis is (left, right)."""

    held: Array  # (frames, 2, 2): whether heel and ball are planted
    floor_m: Array  # (frames, 2, 3): the ground's height under heel, ball and tip
    normals: Array  # (frames, 2, 3)
    steps_m: Array  # (frames, 2, 2, 2): how far a planted heel and ball are to have moved since the frame before
    shift_m: Array  # (frames, 2, 3): from where the method would put a plant to where it is wanted

    @classmethod
    def on_floor(cls, held: ArrayLike, height_m: float = 0.0) -> Footplants:
        """On a level floor. `held` is `[[left heel, left ball], [right heel, right ball]]`, or one such a frame."""
        remedy = "Give [[left heel, left ball], [right heel, right ball]] for each frame, each True or False"
        try:
            given = np.array(held, ndmin=3)
        except ValueError:
            raise GaitRigError("the rows of the contact flags differ in length", remedy) from None
        if given.shape[1:] != (2, 2):
            raise GaitRigError(f"the contact flags have the shape {np.shape(held)}", remedy)
        if given.dtype.kind not in "biuf" or np.isnan(given).any():
            raise GaitRigError("a contact flag is neither true nor false", remedy)
        if not is_finite(height_m):
            raise GaitRigError(f"the floor's height is {height_m!r}", "Give it in metres")
        flags = given.astype(bool)
        each = len(flags), 2
        floor_m, normals = np.full((*each, 3), float(height_m)), np.tile(UP, (*each, 1))
        return cls(flags, floor_m, normals, np.zeros((*each, 2, 2)), np.zeros((*each, 3)))

    @property
    def frames(self) -> int:
        return len(self.held)

    def take(self, frames: slice) -> Footplants:
        return Footplants(*(getattr(self, one.name)[frames] for one in fields(self)))

    def then(self, later: Footplants) -> Footplants:
        return Footplants(
            *(np.concatenate([getattr(self, one.name), getattr(later, one.name)]) for one in fields(self))
        )

    def ground_m(self, side: int, captured_m: Array, moved_m: Array) -> Array:
        """(frames, points): the ground's height under the first points of a sole, once they have been moved."""
        normals, points = self.normals[:, side, None], moved_m.shape[1]
        downhill = ((moved_m[..., :2] - captured_m[:, :points, :2]) * normals[..., :2]).sum(-1) / normals[..., 2]
        return self.floor_m[:, side, :points] - downhill


def footplants(motion: Motion, found: Analysis) -> Footplants:
    """The constraints for the take that `found` is the analysis of."""
    frames, step_s, tracks = motion.frames, motion.frame_time_s, track(motion, found.body)
    contacts = tuple(one for one in of_feet(found.contacts) if one.mode != "suppressed")
    touching, slides = (contact_mask(contacts, frames, step_s, modes) for modes in (("plant", "slide"), ("slide",)))
    floor = floor_under(tracks, found.ground, touching)
    wander, pitch = wander_m(tracks, floor, touching), pitch_rad(tracks.soles_m, floor.heights_m)
    ball, tip = ((tracks.soles_m[..., 2] - floor.heights_m)[..., point] for point in (BALL, TIP))
    for side in (0, 1):
        for start, stop in runs(touching[:, side]):
            if pitch[start:stop, side].max() < -_HEEL_UP_RAD:  # never flat, so it shows the floor only at its lowest
                wander[start:stop, side] = np.minimum(wander[start:stop, side], ball[start:stop, side].min())
    kinds = np.full((frames, 2), -1)
    for contact in with_phases(contacts, tracks, floor, wander):
        own = contact.frames(step_s, frames), FEET.index(contact.effector)
        kinds[own] = _kinds(contact, pitch[own], own[0].start, step_s)
    held = np.stack([(kinds == _ON_HEEL) | (kinds == _FLAT), kinds >= _FLAT], 2)

    moves = np.diff(tracks.soles_m[..., :2], axis=0, prepend=tracks.soles_m[:1, ..., :2])
    treadmill = np.diff(found.ground.treadmill_travel_m(frames, step_s)[:, :2], axis=0, prepend=0)
    steps = np.where(slides[..., None, None], moves[:, :, : BALL + 1], treadmill[:, None, None])
    # The paper has no constraint for the toes' end, so the ball's own goes round it.
    on_end, shift = kinds == _ON_END, np.zeros((frames, 2, 3))
    steps[:, :, BALL] += (moves[:, :, BALL] - moves[:, :, TIP]) * (on_end & ~slides)[..., None]
    doubt_m = np.clip(wander - tip, 0, _BALL_DOUBT_M * tracks.size)
    shift[..., 2] = np.maximum(np.minimum(ball - wander, ball - tip) - doubt_m, 0) * on_end
    return _aimed(Footplants(held, floor.heights_m, floor.normals, steps, shift), contacts, tracks, found)


def _kinds(contact: Contact, pitch: Array, first: int, step_s: float) -> Array:
    """What the contact rests on in each of its frames."""
    if contact.pivot:
        return np.full(len(pitch), PIVOTS.index(contact.pivot))
    kinds = np.full(len(pitch), _FLAT)
    for phase in contact.phases:
        kinds[round(phase.start_s / step_s) - first :] = PIVOTS.index(phase.pivot)
    # Both ends are held only once the foot has settled, or its roll would stop and start with a jerk.
    for start, stop in runs(kinds == _FLAT):
        off = pitch[start:stop] - np.sort(pitch[start:stop])[(stop - start) // 2]
        settled = np.abs(off) < np.clip(4 * np.median(np.abs(off)), *_SETTLED_RAD)
        rolling = ~(np.maximum.accumulate(settled) & np.maximum.accumulate(settled[::-1])[::-1])
        kinds[start:stop][rolling] = np.where(off > 0, _ON_HEEL, _ON_BALL)[rolling]
    return kinds


def _aimed(plants: Footplants, contacts: tuple[Contact, ...], tracks: Tracks, found: Analysis) -> Footplants:
    """With each footprint that the user has placed moved there."""
    if not (aimed := [one for one in contacts if one.target_m is not None]):
        return plants
    step_s, shift = tracks.frame_time_s, plants.shift_m.copy()
    window = Windows.of(KovarOptions(), step_s).average
    places = [places_m(tracks.soles_m[:, side], found.body.soles[side], plants, side, window, None) for side in (0, 1)]
    for contact in aimed:
        own, side = contact.frames(step_s, tracks.frames), FEET.index(contact.effector)
        if own.start == own.stop:
            continue
        frame = own.start + int(plants.held[own, side, BALL].argmax())
        held, sole = plants.held[frame, side], tracks.soles_m[frame, side, :, :2]
        end = BALL if held[BALL] else HEEL
        points = {"heel": [HEEL], "flat": [HEEL, BALL], "toe_end": [TIP]}.get(contact.pivot or "", [BALL])
        place = (
            places[side][frame].mean(0) if len(points) == 2 else places[side][frame, end] + sole[points[0]] - sole[end]
        )
        shift[own, side, :2] = np.array(contact.target_m)[:2] - place
    return replace(plants, shift_m=shift)


def places_m(captured_m: Array, sole: Sole, plants: Footplants, side: int, window: int, begun_m: Array | None) -> Array:
    """(frames, 2, 2): heel and ball along the floor, from the `captured_m` sole (frames, 3, 3).

    A plant stays at its mean place over its first `window` frames; one that joins the other end of the foot goes a
    foot's length from that. `begun_m` (2, 2) places those that are under way on the first frame.
    """
    held, level = plants.held[:, side], captured_m[:, : BALL + 1, :2]
    travel, places, placed = np.cumsum(plants.steps_m[:, side], axis=0), level.copy(), np.zeros_like(held)
    for start, point, stop in sorted((start, one, stop) for one in (HEEL, BALL) for start, stop in runs(held[:, one])):
        first, other = slice(start, min(stop, start + window + 1)), BALL - point
        moved = travel[start:stop, point] - travel[start, point]
        beside = [frame for frame in (start, start - 1) if frame >= 0 and placed[frame, other]]
        if start == 0 and begun_m is not None:
            place = begun_m[point]
        elif beside:
            # Only the heading is averaged: aiming at the mean place would turn the foot by its slide.
            span = _span_m(sole, (level[first, BALL] - level[first, HEEL]).mean(0), plants.normals[start, side])
            place = places[beside[0], other] + travel[start, other] - travel[beside[0], other]
            place = place + (span if point == BALL else -span)
        else:
            place = (level[first, point] - moved[: first.stop - start]).mean(0)
        places[start:stop, point], placed[start:stop, point] = place + moved, True
    return places


def _span_m(sole: Sole, heading: Array, normal: Array) -> Array:
    """(2,): from heel to ball of a foot that lies on this slope."""
    along = unit(np.append(heading, -heading @ normal[:2] / normal[2]))
    bone, rise = sole.ball_m - sole.heel_m, sole.lifts_m[BALL] - sole.lifts_m[HEEL]
    length = np.sqrt(max(dot(bone, bone) - rise**2 * (1 - along[2] ** 2), 0.0)) - rise * along[2]
    return length * along[:2]
