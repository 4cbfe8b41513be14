"""Where the links lie in the zero pose: upright, arms hanging, palms to the thighs, soles on the floor."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..maths.rotations import Array
from .anatomy import NECK, TRUNK, link_name
from .design import Proportions

# All lengths are shares of the height of an average adult.
_ANKLE, _SHIN, _THIGH, _TRUNK, _NECK, _HEAD = 0.042, 0.243, 0.243, 0.312, 0.066, 0.094
_HALF_HIPS, _HALF_SHOULDERS = 0.051, 0.103
_UPPER_ARM, _FOREARM, _HAND = 0.17, 0.15, 0.106
_HEEL_BEHIND, _BALL_AHEAD, _TIP_AHEAD, _BALL_HEIGHT, _HALF_SOLE = 0.024, 0.078, 0.115, 0.012, 0.016
# From the hips' level to the top of T1: how far behind the hips the column runs.
_CURVE = ((0.13, 0.026), (0.2, 0.016), (0.3, 0.008), (0.45, 0.016), (0.6, 0.03), (0.75, 0.036), (0.9, 0.03), (1, 0.02))


@dataclass(frozen=True, eq=False)
class Link:
    name: str
    parent: str  # empty for the root
    head_m: Array
    tail_m: Array


@dataclass(frozen=True, eq=False)
class Foot:
    """The three pivots on the floor (thesis 4.4), under the left foot."""

    heel_m: Array
    ball_m: Array
    tip_m: Array
    half_width_m: float  # of the part of the sole that lies flat


def lay_out(height_m: float, shape: Proportions) -> tuple[list[Link], Foot]:
    """Parents come before their children."""
    ankle = _ANKLE * shape.feet
    knee = ankle + _SHIN * shape.shins
    hips = knee + _THIGH * shape.thighs
    trunk = _TRUNK * shape.trunk
    nape, skull = hips + trunk, hips + trunk + _NECK * shape.head
    crown = skull + _HEAD * shape.head
    scale, links = height_m / crown, []

    def chain(parent: str, names: tuple[str, ...], points: object, side: str = "") -> None:
        places = np.array(points, float) * [-scale if side == "right" else scale, scale, scale]
        for name, head, tail in zip(names, places, places[1:]):
            links.append(Link(link_name(side, name), parent, head, tail))
            parent = links[-1].name

    # Vertebrae grow shorter from the loins upwards.
    rises = np.cumsum([0, 1.2, *np.linspace(1.5, 1.35, 5), *np.linspace(1.2, 0.8, 12)])
    shares = np.interp(rises, (0, rises[-1]), (_CURVE[0][0], 1))
    behind = np.polyval(np.polyfit(np.array(_CURVE)[:, 0], np.array(_CURVE)[:, 1], 4), shares)
    column = np.stack([0 * shares, behind, hips + trunk * shares], 1)
    top, atlas = column[-1], np.array([0, 0.004, skull])
    cervical = np.linspace(top, atlas, len(NECK) + 2)
    notch = (0, -0.022, nape - 0.07 * trunk)

    chain("", ("root",), [(0, 0, 0), (0, -0.15, 0)])
    chain("root", ("pelvis", *TRUNK), [(0, 0, hips), *column])
    chain("T1", ("chest",), [top, notch])
    chain("chest", ("neck", *NECK, "head"), [*cervical, (0, atlas[1], crown)])
    chain("head", ("mandible",), atlas + shape.head * np.array([(0, -0.008, 0.012), (0, -0.054, -0.03)]))
    x, feet = _HALF_HIPS * shape.hips, shape.feet
    ball, tip = ((x, -ahead * feet, _BALL_HEIGHT * feet) for ahead in (_BALL_AHEAD, _TIP_AHEAD))
    shoulder = np.array([_HALF_SHOULDERS * shape.shoulders, 0.008, nape - 0.115 * trunk])
    drops = shape.arms * np.cumsum([0, _UPPER_ARM, _FOREARM / 2, _FOREARM / 2, _HAND])
    arm = shoulder - np.outer(drops, (0, 0, 1))
    for side in ("left", "right"):
        chain("chest", ("clavicle",), [np.add(notch, (0.012, 0, 0)), shoulder], side)
        chain(links[-1].name, ("scapula",), [shoulder, np.add(shoulder, (-0.04, 0.042, -0.04))], side)
        chain(links[-1].name, ("humerus", "ulna", "radius", "hand"), arm, side)
    for side in ("left", "right"):
        leg = [(x, 0, hips), (x, 0, knee), (x, 0, ankle), ball, tip]
        chain("pelvis", ("femur", "tibia", "foot", "toes"), leg, side)
    pivots = scale * np.array([(x, y * feet, 0) for y in (_HEEL_BEHIND, -_BALL_AHEAD, -_TIP_AHEAD)])
    return links, Foot(pivots[0], pivots[1], pivots[2], _HALF_SOLE * feet * scale)
