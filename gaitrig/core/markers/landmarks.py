"""Where markers sit on the figure, and how far from there a lab may have put them."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..body.parts import SIDES
from ..figure.anatomy import link_name
from ..figure.figure import Figure
from ..maths.rotations import Array

Roles = Mapping[str, tuple[str, ...]]

_ANYWHERE_MM = 150.0
_APART_MM = 80.0  # of markers that share a role, from their middle


@dataclass(frozen=True)
class MarkerPlace:
    link: str
    place: tuple[float, float, float]  # outwards, backwards and up from the joint, in shares of height
    spread_mm: tuple[float, float, float] = (_ANYWHERE_MM,) * 3
    joint: str = ""  # the link whose head it is measured from, if not its own


# The pelvis is Harrington's (2007), tilted by the 10 degrees of a person who stands upright.
_LEGS = {
    "asis": MarkerPlace("pelvis", (0.017, -0.041, 0.041), (15, 10, 8), "femur"),
    "psis": MarkerPlace("pelvis", (0.027, 0.063, 0.059), (20, 60, 14)),  # these two may be on a wand
    "sacrum": MarkerPlace("pelvis", (0, 0.066, 0.057), (8, 60, 22)),
    "crest": MarkerPlace("pelvis", (0.085, 0, 0.075), (40, 50, 40)),
    "hip_centre": MarkerPlace("pelvis", (0, 0, 0), (8, 6, 6), "femur"),
    "knee_centre": MarkerPlace("femur", (0, 0, 0), (6, 6, 6), "tibia"),
    "ankle_centre": MarkerPlace("tibia", (0, 0, 0), (6, 6, 6), "foot"),
    "trochanter": MarkerPlace("femur", (0.055, 0.003, -0.006), (30, 25, 25)),
    "thigh": MarkerPlace("femur", (0.03, -0.01, -0.13)),
    "knee": MarkerPlace("femur", (0.034, 0, 0), (12, 7, 7), "tibia"),
    "knee_medial": MarkerPlace("femur", (-0.034, 0, 0), (12, 9, 9), "tibia"),
    "shin": MarkerPlace("tibia", (0.02, -0.01, -0.11)),
    "ankle": MarkerPlace("tibia", (0.025, 0.005, -0.003), (8, 7, 8), "foot"),
    "ankle_medial": MarkerPlace("tibia", (-0.024, -0.005, 0.004), (8, 7, 8), "foot"),
    "heel": MarkerPlace("foot", (0, 0.04, -0.018), (8, 12, 20)),
    "toe": MarkerPlace("foot", (0, 0.002, 0.016), (10, 25, 15), "toes"),
    "mt1": MarkerPlace("foot", (-0.022, 0.002, 0.01), (12, 18, 15), "toes"),
    "mt5": MarkerPlace("foot", (0.028, 0.014, 0.006), (12, 22, 15), "toes"),
    "foot": MarkerPlace("foot", (0.01, -0.04, -0.01)),
}
_TIP = MarkerPlace("toes", (0, -0.04, 0.012), (12, 20, 15))
_ABOVE = {
    "c7": MarkerPlace("chest", (0, 0.028, 0.006), (8, 20, 20)),
    "clavicle": MarkerPlace("chest", (0, -0.052, -0.026), (10, 20, 25)),
    "sternum": MarkerPlace("T5", (0, -0.095, -0.02), (12, 35, 80)),
    "back": MarkerPlace("T7", (0, 0.035, 0), (80, 30, 120)),
    "head": MarkerPlace("head", (0, -0.005, 0.055), (60, 80, 80)),
    "shoulder": MarkerPlace("clavicle", (0, 0, 0.03), (15, 12, 12), "humerus"),
    "shoulder_centre": MarkerPlace("clavicle", (0, 0, 0), (10, 10, 10), "humerus"),
    "elbow_centre": MarkerPlace("humerus", (0, 0, 0), (8, 8, 8), "ulna"),
    "wrist_centre": MarkerPlace("radius", (0, 0, 0), (8, 8, 8), "hand"),
    "upper_arm": MarkerPlace("humerus", (0.025, 0, -0.09)),
    "elbow": MarkerPlace("humerus", (0.024, 0, 0), (12, 12, 12), "ulna"),
    "elbow_medial": MarkerPlace("humerus", (-0.024, 0, 0), (12, 12, 12), "ulna"),
    "forearm": MarkerPlace("radius", (0.015, 0, 0)),
    "wrist": MarkerPlace("radius", (0.005, 0, 0.005), (15, 15, 12), "hand"),
    "hand": MarkerPlace("hand", (0.012, 0, -0.043), (12, 20, 20)),
}
_SINGLE = ("asis", "psis", "knee", "ankle", "medial", "heel", "mt1", "mt5", "c7")  # a second lies anywhere
_MIDDLE_LINKS = ("pelvis", "chest", "T5", "T7", "head")


@dataclass(frozen=True, eq=False)
class Landmark:
    label: str
    role: str
    side: str  # empty in the middle
    usual: MarkerPlace

    @property
    def link(self) -> str:
        return self._named(self.usual.link)

    @property
    def joint(self) -> str:
        return self._named(self.usual.joint or self.usual.link)

    @property
    def is_below(self) -> bool:
        """On the pelvis or a leg."""
        return self.role.removeprefix(f"{self.side}_") in _LEGS

    @property
    def is_loose(self) -> bool:
        return min(self.usual.spread_mm) >= _ANYWHERE_MM

    def _named(self, link: str) -> str:
        return link if link in _MIDDLE_LINKS else link_name(self.side, link)


def landmarks_of(roles: Roles, tips: Collection[str] = ()) -> list[Landmark]:
    """`tips` are the toe markers that lie at the ends of the toes and not over the ball."""
    by_role, found = _LEGS | _ABOVE, dict[str, Landmark]()
    for role in sorted(roles, key=lambda role: role.endswith("toe")):  # a metatarsal's marker may stand in for it
        side = next((side for side in SIDES if role.startswith(f"{side}_")), "")
        if usual := by_role.get(role.removeprefix(f"{side}_")):
            for rank, label in enumerate(roles[role]):
                own = replace(usual, spread_mm=MarkerPlace.spread_mm) if rank and role.endswith(_SINGLE) else usual
                found.setdefault(label, Landmark(label, role, side, _TIP if label in tips else own))
    return list(found.values())


def has_both(roles: Roles, role: str) -> bool:
    return all(roles.get(f"{side}_{role}") for side in SIDES)


def shows_tilt(landmarks: list[Landmark]) -> bool:
    """Whether the pelvis has a marker off the line through the hips."""
    return any(one.link == "pelvis" and not one.role.endswith("hip_centre") for one in landmarks)


def usual_places_m(landmarks: list[Landmark], figure: Figure) -> Array:
    """(landmarks, 3), each from the head of its link."""
    heads = {link.name: link.head_m for link in figure.links}
    places = np.array([np.multiply(one.usual.place, (-1 if one.side == "right" else 1, 1, 1)) for one in landmarks])
    return np.array([heads[one.joint] - heads[one.link] for one in landmarks]) + figure.design.height_m * places


def stiffness(landmarks: list[Landmark], size: float) -> Array:
    """The inverse covariance of all the markers' offsets. Of those that share a role, only the middle is known."""
    same = np.array(
        [[(one.role, one.usual) == (other.role, other.usual) for other in landmarks] for one in landmarks], float
    )
    middle = same / same.sum(1, keepdims=True)
    spreads_m = np.array([one.usual.spread_mm for one in landmarks]) * size / 1000
    held = np.kron(middle @ middle / same.sum(1), np.eye(3)) / spreads_m.ravel() ** 2
    return np.asarray(held + np.kron(np.eye(len(same)) - middle, np.eye(3)) / (_APART_MM * size / 1000) ** 2)
