"""The joint models: what each kind of joint makes of its angles."""

from __future__ import annotations

from functools import cache

import numpy as np

from ..maths.rotations import Array, unit
from .anatomy import JOINT_SPECS, SHARES, angle_names, link_name, mirrored, side_of
from .design import ANGLE_COUNTS, Design, JointDesign
from .moves import Monomial, Move, Polynomial, along, constant, vector

# Walker, Rovick and Robertson 1988: factors of the powers of flexion in degrees, giving degrees or millimetres.
_VARUS = (0.0791, -5.733e-4, -7.682e-6, 5.759e-8)
_INWARD_ROTATION = (0.3695, -2.958e-3, 7.666e-6)
_FEMUR_UP_MM = (-0.0683, 8.804e-4, -3.750e-6)
_FEMUR_FORWARD_MM = (-0.1283, 4.796e-4)
_WALKER_HEIGHT_M = 1.75

_NECK_COUPLING = 0.3  # rotation for each unit of lateral flexion (thesis 7.1.2)
_GIRDLE_OVERHEAD_RAD = np.radians([-20, 30])  # protraction and elevation with the arm straight up
_LONE_VERTEBRA = {"spine": "L3", "neck": "C5"}  # where a robotic column bends
_ABDUCTION = (0, -1, 0)


def moves_of(joint: str, own: JointDesign, design: Design) -> tuple[Move, ...]:
    side, spec = side_of(joint), JOINT_SPECS[joint]
    names, axes = angle_names(joint)[: ANGLE_COUNTS[own.kind]], unit(np.array(own.axes))
    if own.kind == "spine":
        return _column(joint, names, axes)
    rotvecs = [along(axis, name) for axis, name in zip(axes, names)]
    slide_m: Polynomial = ()
    if own.kind == "swing":  # one rotation for both, so that no pose short of straight up is a gimbal lock
        rotvecs[:2] = [rotvecs[0] + rotvecs[1]]
    elif own.kind == "girdle":
        rotvecs = [
            polynomial + _rhythm(side, axis, most)
            for polynomial, axis, most in zip(rotvecs, axes, _GIRDLE_OVERHEAD_RAD)
        ]
    elif own.kind == "knee":
        rotvecs += [along(mirrored(side, (0, 1, 0)), names[0], *_in_radians(_VARUS))]
        rotvecs += [along(mirrored(side, (0, 0, -1)), names[0], *_in_radians(_INWARD_ROTATION))]
        slide_m = _knee_slide_m(names[0], design.height_m / _WALKER_HEIGHT_M)
    # Thigh and shin share the valgus, so the foot stays flat under the hip and the knee's axis stays level.
    inwards, outwards = (constant(mirrored(side, _ABDUCTION), half * design.valgus_rad) for half in (-0.5, 0.5))
    before, after = {"hip": ((), inwards), "knee": (outwards, outwards), "ankle": (inwards, ())}.get(
        joint.removeprefix(side), ((), ())
    )
    link = link_name(side, _LONE_VERTEBRA.get(joint, spec.links[0]))
    return (Move(link, (*before, *rotvecs, *after), slide_m),)


def undoing(move: Move, link: str) -> Move:
    """Rotates `link` back by as much as `move` rotates its parent."""
    rotvecs = (
        tuple(Monomial(vector(np.negative(term.vector)), term.angle, term.power) for term in polynomial)
        for polynomial in move.rotvecs
    )
    return Move(link, tuple(rotvecs)[::-1])


def _column(joint: str, names: tuple[str, ...], axes: Array) -> tuple[Move, ...]:
    moves = []
    for link, shares in zip(JOINT_SPECS[joint].links, SHARES[joint]):
        rotvecs = axes * shares[:, None]
        if joint == "neck":
            rotvecs[1] += _NECK_COUPLING * rotvecs[2]
        moves.append(
            Move(link, (tuple(Monomial(vector(polynomial), name, 1) for polynomial, name in zip(rotvecs, names)),))
        )
    return tuple(moves)


def _rhythm(side: str, axis: Array, overhead_rad: float) -> Polynomial:
    """With the square of the arm's elevation: the girdle hardly stirs until the arm is well raised."""
    flexion, abduction, _ = angle_names(f"{side}shoulder")
    return sum((along(axis, name, 0.0, overhead_rad / np.pi**2) for name in (flexion, abduction)), ())


def _in_radians(factors: tuple[float, ...]) -> list[float]:
    return [factor * np.degrees(1) ** power for power, factor in enumerate(factors)]


def _knee_slide_m(flexion: str, scale: float) -> Polynomial:
    return tuple(Monomial(vector(scale * row), flexion, power) for power, row in enumerate(_tibia_path_m(), 1))


@cache
def _tibia_path_m() -> Array:
    """Walker gives the femur's place on the tibia; these factors give the tibia's on the femur, within 0.05 mm."""
    flexion = np.radians(np.arange(-10.0, 161.0))
    up, forward = (np.polyval([*row[::-1], 0], np.degrees(flexion)) / 1000 for row in (_FEMUR_UP_MM, _FEMUR_FORWARD_MM))
    cos, sin = np.cos(flexion), np.sin(flexion)
    path = np.stack([0 * cos, forward * cos + up * sin, forward * sin - up * cos], 1)
    return np.linalg.lstsq(flexion[:, None] ** np.arange(1, 6), path, rcond=None)[0]
