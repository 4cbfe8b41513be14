"""From a motion to its body, ground and contacts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .body.body import Body, fit_body, pose_limbs, track
from .body.parts import BodyMap
from .body.sole import stillest
from .gait.contacts import Contact, contact_mask, merge
from .gait.detect import detect
from .gait.footholds import Foothold, captured_floor_m, climbs, floor_under, footholds
from .gait.ground import Ground, find_belt
from .gait.phases import with_phases
from .gait.stillness import stillness
from .gait.tracks import Tracks
from .motion import Motion
from .steps import Steps

_BALL_HEIGHT_M = 0.02  # above the floor, where the file's zero is not the floor
_HIGHEST_BALL_M = 0.06
_MOST_SOLE_GAP_M = 0.02  # of each sole from their mean; any more is not the skeleton's doing


@dataclass(frozen=True, eq=False)
class Analysis:
    body: Body
    ground: Ground
    contacts: tuple[Contact, ...]
    skip_frames: int = 0

    @property
    def notes(self) -> tuple[str, ...]:
        """What was found, in words."""
        count = sum(contact.mode != "suppressed" for contact in self.contacts)
        ground = "steps or a slope" if self.ground.uneven else "a level floor"
        notes = [f"{count} contacts on {ground}" if count else "No foot rests on the ground"]
        if self.ground.in_place:
            notes.append(f"Runs in place at {np.linalg.norm(self.ground.belt_m_s, axis=-1).mean():.2f} m/s")
        return tuple(notes)


def examine(motion: Motion, parts: BodyMap, edits: Sequence[Contact], uneven: bool | None) -> Steps[Analysis]:
    """Analyse every frame of `motion`. `uneven` overrules the kind of ground."""
    step_s, world = motion.frame_time_s, pose_limbs(motion, parts)
    body = fit_body(motion, parts, world)
    tracks = track(motion, body, world)
    yield 0.3
    still = stillness(tracks)
    contacts = merge(detect(tracks, still), edits, step_s)
    touching = contact_mask(contacts, motion.frames, step_s)
    belt = find_belt(tracks, still, contact_mask(contacts, motion.frames, step_s, ("plant",)))
    yield 0.7

    holds = footholds(tracks, touching)
    terraces = np.cumsum(np.concatenate([[0], climbs(holds, tracks)[0] != 0]))
    ground = Ground(uneven=bool(terraces[-1]) if uneven is None else uneven, belt_m_s=belt)
    # The contacts show better than the first guess when the feet lie flat, and on what.
    speed = np.concatenate([still.flat_speed_m_s, still.flat_speed_m_s[-1:]])
    rests = np.stack([stillest(speed[:, side]) for side in (0, 1)], 1) * (touching + 1e-6)
    if touching.any(0).all():
        body = fit_body(motion, parts, world, rests, floor_under(tracks, ground, touching).normals)
        tracks = track(motion, body, world)
        holds = footholds(tracks, touching)

    height_m, lifts_m = _floor_height(holds, terraces * ground.uneven, tracks)
    left, right = (replace(sole, lifts_m=sole.lifts_m + lift) for sole, lift in zip(body.soles, lifts_m))
    body, ground = replace(body, soles=(left, right)), replace(ground, height_m=height_m)
    tracks = track(motion, body, world)
    captured = captured_floor_m(footholds(tracks, touching), motion.frames, height_m)
    return Analysis(body, ground, with_phases(contacts, tracks, floor_under(tracks, ground, touching), captured))


def _floor_height(holds: list[Foothold], terraces: np.ndarray, tracks: Tracks) -> tuple[float, list[float]]:
    """The lowest floor's height, and how far above it each ball joint rests."""
    size = tracks.size
    if not holds:
        lowest = min(0.0, float(np.percentile(tracks.soles_m[..., 2], 1)) - _BALL_HEIGHT_M * size)
        return lowest, [_BALL_HEIGHT_M * size] * 2
    places = np.array([hold.place_m[2] for hold in holds])
    bottom = min(set(terraces.tolist()), key=lambda number: float(np.median(places[terraces == number])))
    low = [hold for hold, number in zip(holds, terraces) if number == bottom]
    rests = []
    for side in (0, 1):
        own = [hold for hold in low if hold.side == side] or low
        rests.append(float(np.median(np.concatenate([hold.heights_m for hold in own]))))
    mean = sum(rests) / 2
    height = 0.0 if 0 <= mean + 0.002 <= _HIGHEST_BALL_M * size else mean - _BALL_HEIGHT_M * size
    most = _MOST_SOLE_GAP_M * size
    return height, [mean - height + float(np.clip(rest - mean, -most, most)) for rest in rests]
