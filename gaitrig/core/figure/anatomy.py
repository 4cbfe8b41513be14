"""Each joint's angles, axes and ranges, and where the links lie. docs/joints.md gives the sources.

The zero pose is upright, with arms hanging, palms to the thighs and soles on the floor.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..body.parts import SIDES
from ..maths.rotations import Array
from .design import Asymmetry, JointDesign, Kind, Model, Proportions
from .moves import Vector, vector

# Thesis Table A2, from the base upwards: each vertebra's share of flexion, lateral flexion and rotation, in per cent.
_TRUNK_PERCENT = {
    "S1": (0.5, 1, 1.25),
    "L5": (11, 2.5, 1.25),
    "L4": (10, 5.5, 2.5),
    "L3": (10, 7.5, 2.5),
    "L2": (10, 5.5, 2.5),
    "L1": (7.5, 5.5, 2.5),
    "T12": (7.5, 7.5, 2.5),
    "T11": (7.5, 8.5, 2.5),
    "T10": (6, 6.5, 2.5),
    "T9": (4, 5.5, 5),
    "T8": (4, 5.5, 7.5),
    "T7": (4, 5.5, 8.5),
    "T6": (4, 5.5, 8.5),
    "T5": (4, 5.5, 10),
    **dict.fromkeys(("T4", "T3", "T2", "T1"), (2.5, 5.5, 10)),
}
_NECK_PERCENT = {
    "C7": (9, 8, 2),
    "C6": (15, 17, 8),
    "C5": (18, 20, 10),
    "C4": (18, 20, 10),
    "C3": (13, 14, 10),
    "C2": (9, 12, 5),
    "C1": (18, 7, 55),
}
TRUNK, NECK = tuple(_TRUNK_PERCENT), tuple(_NECK_PERCENT)
SHARES = {
    name: np.array(list(table.values())) / np.sum(list(table.values()), axis=0)
    for name, table in (("spine", _TRUNK_PERCENT), ("neck", _NECK_PERCENT))
}
_X, _Y, _Z = np.eye(3)
_FREE = (-180, 180)
_PLAIN: tuple[Kind, ...] = ("hinge", "pair", "ball")
_BALL: tuple[Kind, ...] = ("ball", "swing", "pair", "hinge")
# All lengths are shares of the height of an average adult.
_ANKLE, _SHIN, _THIGH, _TRUNK, _NECK, _HEAD = 0.042, 0.243, 0.243, 0.312, 0.066, 0.094
_HALF_HIPS, _HALF_SHOULDERS = 0.051, 0.103
_UPPER_ARM, _FOREARM, _HAND = 0.17, 0.15, 0.106
_HEEL_BEHIND, _BALL_AHEAD, _TIP_AHEAD, _BALL_HEIGHT, _HALF_SOLE = 0.024, 0.078, 0.115, 0.012, 0.016
# From the hips' level to the top of T1: how far behind the hips the column runs.
_CURVE = ((0.13, 0.026), (0.2, 0.016), (0.3, 0.008), (0.45, 0.016), (0.6, 0.03), (0.75, 0.036), (0.9, 0.03), (1, 0.02))


def _tilted(from_frontal_deg: float, from_transverse_deg: float) -> Vector:
    """An axis that points inwards, forwards and up from a left limb."""
    forwards, up = np.radians([from_frontal_deg, from_transverse_deg])
    return vector([-np.cos(forwards) * np.cos(up), -np.sin(forwards) * np.cos(up), np.sin(up)])


@dataclass(frozen=True, eq=False)
class JointSpec:
    """A joint as it is on the left, or in the middle. Ranges are in degrees."""

    links: tuple[str, ...]
    kinds: tuple[Kind, ...]  # that it may be; the anatomical one first
    angles: tuple[tuple[str, object, tuple[float, float]], ...]  # name, square axis and range; the main one first
    oblique: tuple[Vector, ...] = ()  # the anatomical axes, where they are not square
    robotic: Kind | None = None


def _bends(*ranges: tuple[float, float]) -> tuple[tuple[str, object, tuple[float, float]], ...]:
    return tuple(zip(("flexion", "lateral_flexion", "rotation"), (_X, _Y, _Z), ranges))


def _swings(*ranges: tuple[float, float]) -> tuple[tuple[str, object, tuple[float, float]], ...]:
    return tuple(zip(("flexion", "abduction", "rotation"), (-_X, -_Y, -_Z), ranges))


_MIDDLE = {
    "root": JointSpec(("root",), ("hinge",), (("heading", _Z, _FREE), ("roll", _Y, _FREE), ("pitch", _X, _FREE))),
    "pelvis": JointSpec(
        ("pelvis",), ("ball",), (("rotation", _Z, _FREE), ("obliquity", -_Y, (-90, 90)), ("tilt", _X, _FREE))
    ),
    "spine": JointSpec(TRUNK, ("spine", "ball"), _bends((-90, 90), (-90, 90), (-45, 45)), robotic="ball"),
    "neck": JointSpec(NECK, ("spine", "ball"), _bends((-45, 45), (-45, 45), (-60, 60)), robotic="ball"),
    "head": JointSpec(("head",), _BALL, _bends((-25, 25), (-15, 15), (-20, 20))),
    "jaw": JointSpec(("mandible",), _PLAIN, (("opening", _X, (0, 30)), ("tilt", _Y, (-5, 5)), ("sway", _Z, (-10, 10)))),
}
_SIDED = {
    "hip": JointSpec(("femur",), _BALL, _swings((-35, 100), (-25, 45), (-35, 25))),
    "knee": JointSpec(
        ("tibia",),
        ("knee", *_PLAIN),
        (("flexion", _X, (-1, 140)), ("abduction", -_Y, (-10, 10)), ("rotation", -_Z, (-40, 30))),
        robotic="hinge",
    ),
    "ankle": JointSpec(
        ("foot",),
        ("pair", "hinge", "ball"),
        (("dorsiflexion", -_X, (-50, 20)), ("inversion", _Y, (-10, 20)), ("rotation", -_Z, (-15, 15))),
        oblique=(_tilted(25, 10), vector([0, 0.5**0.5, -(0.5**0.5)])),
    ),
    "toe": JointSpec(
        ("toes",), _PLAIN, (("extension", -_X, (-30, 90)), ("inversion", _Y, (-10, 10)), ("adduction", -_Z, (-10, 10)))
    ),
    "girdle": JointSpec(
        ("clavicle",),
        ("girdle", "pair"),
        (("protraction", -_Z, (-20, 20)), ("elevation", -_Y, (-10, 45)), ("rotation", -_X, (0, 0))),
        robotic="pair",
    ),
    "shoulder": JointSpec(("humerus",), ("swing", "ball"), _swings((-60, 180), (-45, 180), (-90, 70))),
    "elbow": JointSpec(("ulna",), _PLAIN, _swings((0, 150), (-10, 10), (-10, 10)), oblique=(_tilted(0, -5),)),
    "forearm": JointSpec(
        ("radius",), ("hinge",), (("pronation", -_Z, (-80, 80)), ("flexion", -_X, (0, 0)), ("abduction", -_Y, (0, 0)))
    ),
    "wrist": JointSpec(
        ("hand",),
        ("pair", "hinge", "ball"),
        (("flexion", _Y, (-70, 80)), ("deviation", -_X, (-30, 20)), ("rotation", -_Z, (-10, 10))),
    ),
}
JOINT_SPECS = _MIDDLE | {f"{side}_{name}": spec for side in SIDES for name, spec in _SIDED.items()}


def side_of(joint: str) -> str:
    """The start of a sided joint's name, such as "left_"; nothing for one in the middle."""
    return joint[: joint.find("_") + 1]


def link_name(side: str, link: str) -> str:
    """With the ending by which Blender pairs bones."""
    return f"{link}.{side[0].upper()}" if side else link


def mirrored(side: str, axis: object) -> Vector:
    """A left axis as it is on this side, so that an angle means the same on both."""
    return vector(np.multiply(np.asarray(axis), [1, -1, -1] if side == "right_" else 1))


def angle_names(joint: str) -> tuple[str, ...]:
    """All three, whatever the joint's kind."""
    names = [f"{joint}_{name}" for name, _, _ in JOINT_SPECS[joint].angles]
    return tuple(name.replace("ankle_inversion", "subtalar_inversion") for name in names)


def usual_design(joint: str, model: Model) -> JointDesign:
    spec = JOINT_SPECS[joint]
    kind, axes = spec.kinds[0], [axis for _, axis, _ in spec.angles]
    if model == "anatomical":
        axes[: len(spec.oblique)] = spec.oblique
    else:
        kind = "hinge" if model == "robotic_hinge" and joint.endswith("ankle") else spec.robotic or kind
    return JointDesign(
        kind=kind,
        axes=tuple(mirrored(side_of(joint), axis) for axis in axes),
        ranges_rad=tuple((float(np.radians(low)), float(np.radians(high))) for _, _, (low, high) in spec.angles),
    )


@dataclass(frozen=True, eq=False)
class Link:
    name: str
    parent: str  # empty for the root
    head_m: Array
    tail_m: Array


@dataclass(frozen=True, eq=False)
class FootPivots:
    """The three pivots under a foot (thesis 4.4)."""

    heel_m: Array
    ball_m: Array
    tip_m: Array
    half_width_m: float  # of the part of the sole that lies flat


def lay_out(height_m: float, shape: Proportions, asymmetry: Asymmetry) -> tuple[list[Link], tuple[FootPivots, ...]]:
    """Parents come before their children. The pelvis is level, so the foot of a shorter leg hangs above the floor."""
    sides = {side: asymmetry.of_side(shape, side) for side in SIDES}
    legs = {side: _ANKLE * own.feet + _SHIN * own.shins + _THIGH * own.thighs for side, own in sides.items()}
    hips = max(legs.values())
    trunk = _TRUNK * shape.trunk
    nape, skull = hips + trunk, hips + trunk + _NECK * shape.head
    crown = skull + _HEAD * shape.head
    # Standing on both feet, the pelvis is at the legs' mean length.
    scale, links, pivots = height_m / (crown - (hips - min(legs.values())) / 2), [], []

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
    shoulder = np.array([_HALF_SHOULDERS * shape.shoulders, 0.008, nape - 0.115 * trunk])
    for side, own in sides.items():
        drops = own.arms * np.cumsum([0, _UPPER_ARM, _FOREARM / 2, _FOREARM / 2, _HAND])
        chain("chest", ("clavicle",), [np.add(notch, (0.012, 0, 0)), shoulder], side)
        chain(links[-1].name, ("scapula",), [shoulder, np.add(shoulder, (-0.04, 0.042, -0.04))], side)
        chain(links[-1].name, ("humerus", "ulna", "radius", "hand"), shoulder - np.outer(drops, (0, 0, 1)), side)
    for side, own in sides.items():
        x, feet, sole = _HALF_HIPS * shape.hips, own.feet, hips - legs[side]
        ankle = sole + _ANKLE * feet
        ball, tip = ((x, -ahead * feet, sole + _BALL_HEIGHT * feet) for ahead in (_BALL_AHEAD, _TIP_AHEAD))
        leg = [(x, 0, hips), (x, 0, ankle + _SHIN * own.shins), (x, 0, ankle), ball, tip]
        chain("pelvis", ("femur", "tibia", "foot", "toes"), leg, side)
        x *= -1 if side == "right" else 1
        under = scale * np.array([(x, y * feet, sole) for y in (_HEEL_BEHIND, -_BALL_AHEAD, -_TIP_AHEAD)])
        pivots.append(FootPivots(under[0], under[1], under[2], _HALF_SOLE * feet * scale))
    return links, tuple(pivots)
