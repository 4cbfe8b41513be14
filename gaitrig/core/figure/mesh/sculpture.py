"""The whole body of an average adult, in millimetres with its arms held out, and how it is fitted to a figure."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np

from ...anim.kinematics import pose
from ...maths.rotations import Array, from_axis_angle, rotate, to_matrix
from ..anatomy import NECK, lay_out
from ..design import Asymmetry, Proportions
from ..figure import Figure
from . import body_parts
from .body_parts import head, neck, trunk
from .fields import FAR, merge, shifted, trim
from .surface import Field

_HEIGHT = 1750
LINKS = {link.name: link for link in lay_out(_HEIGHT, Proportions(), Asymmetry())[0]}  # in millimetres
AT = {name.removesuffix(".L"): link.head_m for name, link in LINKS.items()}
UNDER_ANKLE = AT["foot"] * (1, 1, 0)
_HELD_OUT = to_matrix(from_axis_angle(np.array([0.0, -1.0, 0.0]), np.radians(40)))
ARM = ("humerus", "ulna", "radius", "hand")


def folded(p: Array) -> Array:
    """Onto the left side, with the crease in the middle rounded."""
    return np.stack([np.hypot(p[0], 2), p[1], p[2]])


def on_arm(p: Array) -> Array:
    """In the frame in which the arm is sculpted."""
    return _HELD_OUT.T @ shifted(p, AT["humerus"])


def off_arm(points: Array) -> Array:
    return points @ _HELD_OUT.T + AT["humerus"]


def body(p: Array) -> Array:
    p = folded(p)
    x, _, z = p
    arm, leg = on_arm(p), shifted(p, UNDER_ANKLE)
    top = merge(_only(trunk, p, (z > 740) & (z < 1580) & (x < 280)), _only(neck, p, (z > 1350) & (x < 150)), 16)
    top = merge(top, _only(head, p, (z > 1480) & (x < 130)), 10)
    upper = merge(
        _only(body_parts.arm, arm, (z > 850) & (x > 60)), _only(body_parts.hand, arm, (x > 440) & (z > 750)), 8
    )
    lower = merge(_only(body_parts.leg, leg, (z < 1080) & (x < 260)), _only(body_parts.foot, leg, z < 170), 12)
    return trim(merge(merge(top, upper, 18), lower, 14), _only(body_parts.sole, leg, z < 100, -FAR), 3)


def fitting(figure: Figure) -> Callable[[Array, Mapping[str, Array]], Array]:
    """Each link scales the points that it weights to its own size, and moves them into the bind pose."""
    design, bound = figure.design, pose(figure.motion(figure.bind_pose))
    # A pivot that the user moved does not move the flesh.
    laid = {link.name: link.head_m for link in lay_out(design.height_m, design.proportions, design.asymmetry)[0]}
    left, right = (design.asymmetry.of_side(design.proportions, side) for side in ("left", "right"))
    size = (laid["tibia.L"] - laid["foot.L"])[2] / (AT["tibia"] - AT["foot"])[2] / left.shins

    def fitted_m(points: Array, weights: Mapping[str, Array]) -> Array:
        fitted = np.zeros_like(points)
        for name, shares in weights.items():
            at, index, link = np.flatnonzero(shares), figure.index[name], name.partition(".")[0]
            own = points[at] - LINKS[name].head_m
            if link in ARM:
                own = points[at] - LINKS[f"humerus{name[-2:]}"].head_m
                own = own @ (_HELD_OUT if name.endswith("L") else _HELD_OUT.T) + AT["humerus"] - AT[link]
            own *= size * _stretch(link, {".L": left, ".R": right}.get(name[-2:], design.proportions), points[at, 2])
            own += laid[name] - figure.links[index].head_m
            fitted[at] += shares[at, None] * (rotate(bound.rotations[index], own) + bound.positions_m[index])
        return fitted

    return fitted_m


def _stretch(link: str, shape: Proportions, levels: Array) -> Array:
    """Across, from front to back, and upwards, for points at these levels. Girth grows more slowly than length."""
    if link in ("foot", "toes", "head", "mandible", "hand"):
        return np.full(3, {"foot": shape.feet, "toes": shape.feet, "hand": shape.arms}.get(link, shape.head))
    if link in ARM:
        return shape.arms ** np.array([0.5, 0.5, 1])
    if link in ("neck", *NECK):
        return shape.head ** np.array([0.7, 0.7, 1])
    stops = [AT[name][2] for name in ("foot", "tibia", "femur", "L5", "T7")]
    knee = (shape.hips * shape.feet) ** 0.3
    across = np.interp(levels, stops, (shape.feet**0.8, knee, shape.hips, shape.hips, shape.shoulders))
    deep = np.interp(levels, stops, (shape.feet**0.8, knee, shape.hips**0.4, shape.hips**0.4, shape.shoulders**0.4))
    length = {"femur": shape.thighs, "tibia": shape.shins}.get(link, shape.trunk)
    return np.stack([across, deep, np.full_like(levels, length)], 1)


def _only(field: Field, p: Array, near: Array, elsewhere: float = FAR) -> Array:
    values = np.full(p.shape[1], elsewhere)
    values[near] = field(p[:, near])
    return values
