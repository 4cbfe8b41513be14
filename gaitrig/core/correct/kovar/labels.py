"""From the contacts and the ground of an analysis to the method's heel and ball constraints."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...anim.motion import Motion
from ...body.body import track
from ...body.parts import FEET
from ...body.tracks import BALL, HEEL, TIP, Tracks
from ...gait.analysis import Analysis
from ...gait.contacts import PIVOTS, Contact, contact_mask, of_feet
from ...gait.ground import floor_under, wander_m
from ...gait.refine import pitch_rad, with_phases
from ...maths.rotations import Array
from ...maths.signals import runs
from .footplants import Footplants
from .options import KovarOptions, Windows
from .places import places_m

_ON_HEEL, _FLAT, _ON_BALL, _ON_END = range(len(PIVOTS))
_SETTLED_RAD = np.radians([0.1, 1.5])  # the steadier the foot, the less tilt is doubted
_HEEL_UP_RAD = np.radians(5)
_BALL_DOUBT_M = 0.008  # a ball that rises less may not have left the floor, if the toes dig in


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
    belt = np.diff(found.ground.belt_travel_m(frames, step_s)[:, :2], axis=0, prepend=0)
    steps = np.where(slides[..., None, None], moves[:, :, : BALL + 1], belt[:, None, None])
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
