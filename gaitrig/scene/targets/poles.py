"""Where a pole must be for Blender's IK to bend a limb as wanted."""

from __future__ import annotations

import numpy as np

from ...core.maths.rotations import Array, about, cross, dot, frame, inverse, multiply, norm, reject, rotate, unit
from ...core.maths.two_bone import Bend
from .places import Place
from .rest import Rest

_STRAIGHT = 0.04  # the squared sine of the bend below which the limb's plane says little, and would twist it about


def pole_path_m(rest: Rest, upper: str, place: Place, tips_m: Array, pole: str, angle_rad: float) -> Array:
    """For a chain whose first bone, `upper`, is to be at `place` while its tip is at `tips_m`.

    Blender turns the chain about the line from root to tip until one direction of its first bone faces the pole:
    the X axis, turned towards Z by the pole angle.
    """
    head_m = rest.head_m(upper)
    roots_m = place.carry(head_m)
    line = unit(tips_m - roots_m)
    facing = rotate(rest.axes(upper), np.array([np.cos(angle_rad), 0, np.sin(angle_rad)]))
    away_m = max(abs((rest.head_m(pole) - head_m) @ facing), norm(tips_m - roots_m).max() / 2)
    return (roots_m + tips_m) / 2 + away_m * unit(reject(rotate(place.turns, facing), line))


def hinged(upper: Place, lower: Place, heads_m: Array, hinge: Array) -> Place:
    """The upper bone's place if the limb bends about `hinge` alone, with its three joints where they are.

    `heads_m` holds the joints at rest. A capture's knee also twists, which a rig's IK cannot.
    """
    root_m, middle_m, end_m = heads_m
    hinge = hinge if cross(middle_m - root_m, end_m - middle_m) @ hinge >= 0 else -hinge
    now = upper.carry(root_m), lower.carry(middle_m), lower.carry(end_m)
    bend = Bend.of(root_m, middle_m, end_m, hinge)
    flex = about(hinge, bend.flexion_for(norm(now[2] - now[0])) - bend.flexion_rad)
    bent = _axes(root_m, middle_m, middle_m + rotate(flex, end_m - middle_m), hinge)
    return upper.turned(multiply(_axes(*now, rotate(upper.turns, hinge)), inverse(bent)), root_m)


def _axes(root_m: Array, middle_m: Array, end_m: Array, usual: Array) -> Array:
    seen = cross(unit(middle_m - root_m), unit(end_m - middle_m))
    return frame(end_m - root_m, _STRAIGHT * usual + seen * np.maximum(dot(seen, usual), 0)[:, None])
