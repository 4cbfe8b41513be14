"""Soles from a character's skin, so that the shoe and not the bones meets the floor."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..anim.motion import Motion
from ..maths.rotations import Array, angle_between, cross, dot, from_axis_angle, norm, reject, rotate, unit
from .parts import BodyMap
from .skin import Skin
from .sole import Sole

# A round heel or toe becomes the corner that touches the floor when it does at these tilts.
_HEEL_STRIKE_RAD = np.radians(28)
_PUSH_OFF_RAD = np.radians(80)
_ROLL_RAD = np.radians(20)
_TOUCHING, _LEAST_TREAD = 0.03, 0.45  # as shares of the shoe's length
_PITCHES_RAD = np.radians(np.arange(-60, 61, 2))
_ROLLS_RAD = np.radians(np.arange(-30, 31))
_LEAST_SHARE = 0.5  # of a vertex's weight, for it to be the foot's and not the shin's
_LEAST_VERTICES = 4
_SPUR_RAD = np.radians(20)
_AS_WIDE = 0.9
_STANDING_RAD = np.radians(20)


@dataclass(frozen=True, eq=False)
class Shoe:
    """The skin of one foot: `(vertices, 3)` in the ankle joint's frame, from the ankle, in the zero pose."""

    points_m: Array
    on_toes: Array  # (vertices,): the share of each that follows the toe joint


def shoes_of(skin: Skin, motion: Motion, parts: BodyMap) -> tuple[Shoe, ...] | None:
    """None unless all feet have skin. The skin's bones go by the names of the joints."""
    skeleton = motion.skeleton
    toes = {above for leg in parts.legs for above in skeleton.lineage(leg.joints[-1])}

    def is_spur(joint: int) -> bool:
        """One that turns by itself and is no toe: its place at rest says nothing of the sole's."""
        on_ankle = any(skeleton.parents[joint] == leg.ankle for leg in parts.legs) and joint not in toes
        return on_ankle and bool(np.abs(motion.rotations[:, joint, 0]).min(initial=1) < np.cos(_SPUR_RAD / 2))

    def shares(top: int | None) -> Array:
        below = [] if top is None else [top]
        for joint in below:
            below += [child for child in skeleton.children[joint] if not is_spur(child)]
        names = {skeleton.names[joint] for joint in below}
        return (skin.weights * np.array([name in names for name in skin.bones])[skin.influences]).sum(1)

    shoes = []
    for leg in parts.legs:
        own, ankle = shares(leg.ankle), skeleton.names[leg.ankle]
        if (kept := own > _LEAST_SHARE).sum() < _LEAST_VERTICES or ankle not in skin.bones:
            return None
        points_m = skin.points_m[kept] - skin.heads_m[skin.bones.index(ankle)]
        shoes.append(Shoe(points_m, shares(leg.ball)[kept] / own[kept]))
    return tuple(shoes)


def flat_up(shoe: Shoe, seen: Array, along_leg: Array) -> Array:
    """The normal of the shoe's sole. A clip that runs, falls or lies may never show it, so the model is asked first."""
    modelled = np.eye(3)[np.abs(along_leg).argmax()] * np.sign(along_leg[np.abs(along_leg).argmax()])
    if _tread_share(shoe, modelled) > _LEAST_TREAD:
        return modelled
    # The rest pose points its toes or leans, or else the sole is round.
    across = unit(cross(along_leg, reject(shoe.points_m.mean(0), along_leg)))
    pitched = rotate(from_axis_angle(across, _PITCHES_RAD), modelled)
    shares = [_tread_share(shoe, up) for up in (seen, *pitched)]
    if max(shares) > _LEAST_TREAD:
        return _widest_tread(shoe, (seen, *pitched)[int(np.argmax(shares))], across)
    return modelled if angle_between(modelled, along_leg) < _STANDING_RAD else seen


def _widest_tread(shoe: Shoe, up: Array, across: Array) -> Array:
    """A shoe that is rolled on to its edge touches along all its length too, but not across its width."""
    ahead = unit(cross(up, across))
    rolled = rotate(from_axis_angle(ahead, _ROLLS_RAD), up)
    heights = rolled @ shoe.points_m.T
    depths = (heights - heights.min(1, keepdims=True)) / (_TOUCHING * np.ptp(shoe.points_m @ ahead) + 1e-12)
    widths_m = [np.ptp((shoe.points_m @ across)[own <= 1]) for own in depths]
    return unit(rolled[np.array(widths_m) >= _AS_WIDE * max(widths_m)].mean(0))


def _tread_share(shoe: Shoe, up: Array) -> float:
    """How much of the shoe's length would touch a floor with this normal."""
    heights, level = shoe.points_m @ up, reject(shoe.points_m, up)
    along = level @ unit(level[norm(level).argmax()])
    return float(np.ptp(along[heights <= heights.min() + _TOUCHING * np.ptp(along)]) / (np.ptp(along) + 1e-12))


def shod(sole: Sole, shoe: Shoe) -> Sole:
    up, ahead, points = sole.up, sole.ahead, shoe.points_m - sole.ball_m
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
