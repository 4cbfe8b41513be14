"""Steps and slopes under a clip. Its feet have been planted, so they show the ground wherever an edit takes them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..anim.motion import Motion
from ..body.body import Body, track
from ..body.tracks import BALL
from ..gait.contacts import Contact, feet_down
from ..gait.ground import Ground, drops_m, floor_under, footholds
from ..gait.paws import survey_paws
from ..gait.terrain import survey, treads
from ..maths.rotations import Array

LEAST_RISE_M = 0.02  # less is no step, and no slope


def ground_under(motion: Motion, body: Body, contacts: Sequence[Contact], floor_m: float) -> Ground:
    """`floor_m` is its height if no foot shows another."""
    tracks = track(motion, body)
    touching = feet_down(contacts, tracks)
    if not (holds := footholds(tracks, touching)):
        return Ground(floor_m)
    lowest_m = min(float(np.median(hold.heights_m)) for hold in holds)
    terrain = (survey_paws if tracks.paws else survey)(holds, tracks, True)
    ground = Ground(lowest_m, treads(holds, terrain, tracks, lowest_m))
    floor = floor_under(tracks, ground, touching)
    return replace(ground, drops_m=drops_m(tracks, ground, floor, np.zeros(touching.shape), touching))


def soles_m(motion: Motion, body: Body) -> Array:
    """(frames, feet): the height of the lower of heel and ball."""
    return np.asarray(track(motion, body).soles_m[:, :, : BALL + 1, 2].min(2))


def levels_m(motion: Motion, body: Body, touching: Array) -> Array:
    """(frames,): the ground's height, as if the hips were always equally far above the lower foot."""
    hips_m = track(motion, body).pelvis_m[:, 2]
    down = touching.any(1) | ~touching.any()
    return np.asarray(hips_m - np.median((hips_m - soles_m(motion, body).min(1))[down]))
