"""Whether a trial is the mirror image of its labels, as it is in a file with left-handed axes."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..body.parts import SIDES
from ..maths.rotations import UP, Array, cross, dot, unit
from ..maths.signals import smooth
from .gaps import is_seen
from .landmarks import Roles
from .trial import Trial

_PAIRED = ("asis", "psis", "crest", "trochanter", "knee", "ankle", "heel", "toe")
_FACING_S = 0.5  # long enough to leave the feet's swing out of the way that they point
_SURE_M = 0.03  # feet may tread one line, so less than this says nothing


def right_handed(trial: Trial, roles: Roles) -> tuple[Trial, tuple[str, ...]]:
    """The trial with its left markers on its left, and a note if they were not. Heels and toes are enough to tell."""

    def between(first: str, second: str) -> Array:
        if not (roles.get(first) and roles.get(second)):
            return np.full((trial.frames, 3), np.nan)
        return np.diff(trial.of([roles[first][0], roles[second][0]]), axis=1)[:, 0]

    ahead_m = np.nansum([between(f"{side}_heel", f"{side}_toe") for side in SIDES], 0)
    left = unit(cross(UP, smooth(ahead_m, _FACING_S / trial.frame_time_s)))
    pairs_m = (between(f"right_{role}", f"left_{role}") for role in _PAIRED)
    if sum(dot(pair, left)[seen].mean() for pair in pairs_m if (seen := is_seen(pair)).any()) > -_SURE_M:
        return trial, ()
    mirrored = replace(trial, positions_m=trial.positions_m * (1, -1, 1))
    return mirrored, ("The trial was a mirror image of its labels, and is mirrored back.",)
