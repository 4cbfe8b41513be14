"""The body as a mannequin: a rigid shell for each link, and dark joints that fill the gaps as they open."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ...maths.rotations import Array
from ...maths.signals import ease
from ..figure import Figure
from . import body_parts
from .body_parts import barrel, head, neck, trunk
from .fields import Point, egg, merge, plane, rod, shifted, trim
from .sculpture import ARM, AT, UNDER_ANKLE, fitting, folded, off_arm
from .surface import FOOT_GRID, HAND_GRID, HEAD_GRID, Field, Surface, box, joined, net, settled

COLOURS = {"GaitRig Body": (0.72, 0.56, 0.42, 1.0), "GaitRig Joints": (0.13, 0.1, 0.09, 1.0)}  # by material
ROUGHNESS = 0.5
_BEVEL = 18

Piece = tuple[str, Surface, bool]  # its link, and whether it is a joint


@dataclass(frozen=True, eq=False)
class Segment:
    surface: Surface
    is_joint: Array  # (faces,)


def segments(figure: Figure) -> dict[str, Segment]:
    """By link, in metres in the bind pose. A vertebra's segment stands for its neighbours too."""
    made, fitted_m = {}, fitting(figure)
    for link, pieces in _sculpted().items():
        surface = joined([piece for piece, _ in pieces])
        points_m = fitted_m(surface.points, {link: np.ones(len(surface.points))})
        is_joint = np.concatenate([np.full(len(piece.faces), dark) for piece, dark in pieces])
        made[link] = Segment(replace(surface, points=points_m), is_joint)
    return made


@cache
def _sculpted() -> dict[str, list[tuple[Surface, bool]]]:
    pieces = list(_middle())
    for link, surface, dark in (*_arm(), *_leg()):
        points = off_arm(surface.points) if link in ARM else surface.points + UNDER_ANKLE * (link != "clavicle")
        left = replace(surface, points=points)
        pieces += [(f"{link}.L", left, dark), (f"{link}.R", left.mirrored(), dark)]
    return {link: [piece[1:] for piece in pieces if piece[0] == link] for link, _, _ in pieces}


def _middle() -> Iterator[Piece]:
    def pelvis(p: Array) -> Array:
        p = folded(p)
        shell = merge(trunk(p), trim(body_parts.leg(shifted(p, UNDER_ANKLE)), 900 - p[2], 10) - 2, 14)
        crease = trim(plane(p, (89, 0, 915), (0.8, -0.25, -1)) - 2, plane(p, (89, 0, 915), (0.6, 0.4, -1)) - 60, 20)
        return _cut(shell, crease, p[2] - 1040 - 0.1 * p[1] - p[0] ** 2 / 1100)

    def chest(p: Array) -> Array:
        p = folded(p)
        arch = 1185 + np.clip(-p[1], 0, None) * 0.5 * np.exp(-((p[0] / 70) ** 2))
        shell = merge(trunk(p), neck(p) - 4, 16)
        return _cut(shell, arch - p[2], plane(p, (152, 0, 1407), (1, 0, 0.15)), plane(p, (0, 0, 1478), (0, -0.45, 1)))

    def waist(p: Array) -> Array:
        return trim(barrel(p) + 10, egg(p, (0, -8, 1075), (150, 115, 135)), 20)

    def belly(p: Array) -> Array:
        return _cut(trim(barrel(p) + 3, egg(p, (0, 0, 1160), (148, 120, 170)), 20), 1092 - p[2] - 0.1 * p[1])

    def throat(level: float, reach: float, inset: float) -> Field:
        return lambda p: trim(neck(folded(p)) + inset, egg(p, (0, 16, level), (72, 74, reach)), 10)

    def face(side: int) -> Field:
        """Skull and jaw each sink under the other past the line of the mouth, so that no seam shows."""

        def field(p: Array) -> Array:
            past = side * np.minimum(plane(p, (0, -95, 1569), (0, 0.12, -1)), 6 - p[1])
            return trim(head(folded(p)) + 6 * ease(past / 22), past - 24, 10)

        return field

    yield "pelvis", _drawn(pelvis, *box((-195, -125, 800), (195, 150, 1080), 13)), False
    yield "L3", _drawn(waist, *box((-170, -130, 930), (170, 140, 1220), 16)), True
    yield "T11", _drawn(belly, *box((-170, -130, 1055), (170, 140, 1355), 14)), False
    yield "chest", _drawn(chest, *box((-190, -135, 1165), (190, 145, 1535), 13)), False
    yield "neck", _drawn(throat(1462, 66, 2), *box((-80, -70, 1390), (80, 105, 1550), 11)), True
    yield "C3", _drawn(throat(1540, 90, 4.5), *box((-80, -70, 1450), (80, 105, 1640), 11)), True
    yield "head", _drawn(face(1), *HEAD_GRID), False
    yield "mandible", _drawn(face(-1), *HEAD_GRID[:2], HEAD_GRID[2][HEAD_GRID[2] < 1625]), False


def _arm() -> Iterator[Piece]:
    elbow, middle, wrist = (AT[link][2] - AT["humerus"][2] for link in ARM[1:])

    def shell(field: Field, low: float, high: float) -> Surface:
        return _drawn(
            lambda p: _cut(field(p), low - p[2], p[2] - high), *box((-70, -75, low - 15), (75, 75, high + 15), 11)
        )

    def upper(p: Array) -> Array:
        return _cut(merge(body_parts.arm(p), egg(p, (2, 0, -2), 45), 6), plane(p, (0, 0, elbow + 4), (0, -0.25, -1)))

    def fore(p: Array) -> Array:
        return _cut(body_parts.arm(p), plane(p, (0, 0, elbow - 4), (0, -0.25, 1)))

    def socket(p: Array) -> Array:
        return rod(shifted(p, AT["humerus"]), (-85, 6, -14), (-16, 0, 0), 34, 43)

    yield "clavicle", _drawn(socket, *box((45, -45, 1345), (225, 75, 1465), 12)), True
    yield "humerus", shell(upper, elbow - 10, 60), False
    yield "ulna", _ball((0, 0, elbow), 33), True
    yield "ulna", shell(fore, middle - 5, elbow + 10), False
    yield "radius", shell(body_parts.arm, wrist + 3, middle + 5), False
    yield "hand", _ball((0, 0, wrist), (15, 22, 22)), True
    yield "hand", _drawn(lambda p: _cut(body_parts.hand(p), p[2] - wrist + 2), *HAND_GRID), False


def _leg() -> Iterator[Piece]:
    hip, knee, ankle, ball = (AT[link] - UNDER_ANKLE for link in ("femur", "tibia", "foot", "toes"))

    def thigh(p: Array) -> Array:
        top = trim(plane(p, hip, (-0.8, 0.1, 1)) + 6, plane(p, hip, (-0.6, -0.3, 1)), 30)
        return _cut(body_parts.leg(p), top, plane(p, knee, (0, 0.22, -1)) + 6)

    def shin(p: Array) -> Array:
        return _cut(body_parts.leg(p), plane(p, knee, (0, 0.22, 1)) + 6, ankle[2] + 8 - p[2])

    def foot(p: Array) -> Array:
        top = plane(p, ankle + 3, (0, 0.15, 1))
        return trim(_cut(body_parts.foot(p), top, ball[1] - 2 - p[1]), body_parts.sole(p), 3)

    def toes(p: Array) -> Array:
        return trim(_cut(body_parts.foot(p), p[1] - ball[1] - 2), body_parts.sole(p), 3)

    yield "femur", _ball(hip - (0, 0, 4), (71, 72, 78)), True
    yield "femur", _drawn(thigh, *box((-105, -110, 470), (110, 110, 980), 14)), False
    yield "tibia", _ball(knee, (45, 48, 48)), True
    yield "tibia", _drawn(shin, *box((-80, -75, 70), (80, 105, 525), 12)), False
    yield "foot", _ball(ankle + np.array([0, 6, 0]), (25, 34, 32)), True
    yield "foot", _drawn(foot, *FOOT_GRID), False
    yield "toes", _ball(ball - (0, 0, 1), (42, 17, 17)), True
    yield "toes", _drawn(toes, *box((-66, -220, -10), (66, -122, 56), 8)), False


def _cut(shell: Array, *limits: Array) -> Array:
    for limit in limits:
        shell = trim(shell, limit, _BEVEL)
    return shell


def _drawn(field: Field, *lines: Array) -> Surface:
    return settled(net(field, *lines), field)


def _ball(middle: Point, radii: Point | float) -> Surface:
    sphere = _sphere()
    return replace(sphere, points=np.add(middle, sphere.points * np.array(radii) / 100))


@cache
def _sphere() -> Surface:
    return _drawn(lambda p: egg(p, (0, 0, 0), 100), *box((-120,) * 3, (120,) * 3, 27))
