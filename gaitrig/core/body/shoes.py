"""Soles from a character's skin, so that the shoe and not the bones meets the floor."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..character import Shoe
from ..rotations import Array, cross, dot, reject
from .body import Body
from .sole import Sole

# A round heel or toe becomes the corner that touches the floor when it does at these tilts.
_HEEL_STRIKE_RAD = np.radians(28)
_PUSH_OFF_RAD = np.radians(80)
_ROLL_RAD = np.radians(20)


def shod(body: Body, shoes: tuple[Shoe, Shoe]) -> Body:
    left, right = (_sole_of(sole, shoe) if len(shoe.points_m) else sole for sole, shoe in zip(body.soles, shoes))
    return replace(body, soles=(left, right))


def _sole_of(sole: Sole, shoe: Shoe) -> Sole:
    # A shoe is modelled flat on the floor, which a take may have the foot a few degrees away from.
    up = np.round(sole.up) if np.abs(sole.up).max() > np.cos(np.radians(12)) else sole.up
    ahead, points = replace(sole, up=up).ahead, shoe.points_m - sole.ball_m
    bottom_m = float((points @ up).min())
    heights = points @ up - bottom_m

    def furthest_m(direction: Array, tilt_rad: float) -> float:
        return float((points @ direction - heights / np.tan(tilt_rad)).max())

    heel = sole.ball_m + bottom_m * up - furthest_m(-ahead, _HEEL_STRIKE_RAD) * ahead
    tip = bottom_m * up + furthest_m(ahead, _PUSH_OFF_RAD) * ahead
    half_width = max(furthest_m(sign * cross(up, ahead), _ROLL_RAD) for sign in (1, -1))
    foremost = np.argmax(points @ ahead - heights / np.tan(_PUSH_OFF_RAD))
    if sole.toes is None or shoe.on_toes[foremost] < 0.5 or dot(reject(tip, up), ahead) < 0.01 * abs(bottom_m):
        return Sole(up, heel, sole.ball_m + tip, np.zeros(3), None, np.zeros(3), half_width)
    return Sole(up, heel, sole.ball_m, tip, sole.toes, np.array([0.0, -bottom_m, 0.0]), half_width)
