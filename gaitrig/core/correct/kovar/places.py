"""Step one: where each planted heel and ball is to be."""

from __future__ import annotations

import numpy as np

from ...body.sole import Sole
from ...body.tracks import BALL, HEEL
from ...maths.rotations import Array, dot, unit
from ...maths.signals import runs
from .footplants import Footplants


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
