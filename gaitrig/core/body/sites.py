"""Where on a skeleton each site is, and each part of the body on which a hand can rest."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..maths.rotations import Array, dot, unit
from .body import Body, Site
from .parts import SIDES, BodyMap
from .proportions import HEAD_ABOVE_M
from .volumes import Posed

_PALM_M = 0.07  # from the wrist, on a hand with no bones beyond it
_RADII_M = {"hips": 0.11, "chest": 0.12, "head": 0.1, "thigh": 0.075, "knee": 0.06}  # for a leg of 0.85 m
_SPANS = {"chest": (0.4, 0.85), "thigh": (0.3, 0.75), "knee": (0.75, 1.0)}  # shares of the trunk or the thigh
_CREST = 0.15  # of the trunk: the hips' crests above their joints


def limb_of(body: Body, name: str) -> Site | None:
    """The foot or hand of the limb that a site is on. None for the trunk and the head, or if there is no such limb."""
    side, _, kind = name.rpartition("_")
    end = f"{side}_{'hand' if kind in ('hand', 'elbow') else 'foot'}"
    return next((site for site in body.sites if site.name == end), None)


def has_site(body: Body, name: str) -> bool:
    if name == "head":
        return body.parts.head is not None
    return bool(limb_of(body, name) if "_" in name else body.parts.spine or name not in ("back", "chest"))


def centre(posed: Posed, body: Body, name: str) -> tuple[int, Array]:
    """The joint that carries a site, and (frames, 3) the point that stands for it."""
    parts, kind = body.parts, name.rpartition("_")[2]
    if site := limb_of(body, name):
        limb = site.limb
        if kind == "shin":
            return limb.middle, (posed.at_m(limb.middle) + posed.at_m(limb.end)) / 2
        joint = limb.end if kind in ("foot", "hand") else limb.middle
        return joint, posed.at_m(joint)
    seat_m, top_m = trunk_m(posed, parts)
    if name == "head" and parts.head is not None:
        return parts.head, posed.at_m(parts.head) + HEAD_ABOVE_M * body.size * unit(posed.at_m(parts.head) - seat_m)
    if name in ("back", "chest"):
        return (parts.pelvis, *parts.spine)[-1], 0.3 * seat_m + 0.7 * top_m
    return parts.pelvis, seat_m


def trunk_m(posed: Posed, parts: BodyMap) -> tuple[Array, Array]:
    """The middles of the hips and of the shoulders."""
    tops = [arm.shoulder for arm in parts.arms if arm] or [(parts.pelvis, *parts.spine)[-1]]
    hips = [leg.hip for leg in parts.legs]
    return np.mean([posed.at_m(one) for one in hips], 0), np.mean([posed.at_m(one) for one in tops], 0)


def hand_line_m(posed: Posed, body: Body, name: str) -> tuple[Array, Array]:
    """From the wrist to the fingers' ends."""
    joints, arm = body.hands[name].joints, body.parts.arms[SIDES.index(name.partition("_")[0])]
    wrist_m = posed.at_m(joints[0])
    if len(joints) > 1 or not arm:
        return wrist_m, posed.at_m(joints[-1])
    return wrist_m, wrist_m + 2 * _PALM_M * body.size * unit(wrist_m - posed.at_m(arm.elbow))


@dataclass(frozen=True, eq=False)
class Capsule:
    """A part of the body, roughly. Arrays run over frames."""

    joint: int
    start_m: Array
    end_m: Array
    radius_m: float

    @classmethod
    def of(cls, posed: Posed, body: Body, name: str) -> Capsule:
        """For the hips, the chest, the head, a thigh or a knee."""
        parts, kind = body.parts, name.rpartition("_")[2]
        radius_m, (seat_m, top_m) = _RADII_M[kind] * body.size, trunk_m(posed, parts)
        if kind == "hips":
            left_m, right_m = (posed.at_m(parts.legs[at].hip) + _CREST * (top_m - seat_m) for at in (0, -1))
            return cls(parts.pelvis, left_m, right_m, radius_m)
        if site := limb_of(body, name):
            joint, start_m, end_m = site.limb.base, posed.at_m(site.limb.base), posed.at_m(site.limb.middle)
        else:
            (joint, middle_m), start_m, end_m = centre(posed, body, name), seat_m, top_m
            if kind == "head":
                return cls(joint, middle_m, middle_m, radius_m)
        first, last = _SPANS[kind]
        return cls(joint, start_m + first * (end_m - start_m), start_m + last * (end_m - start_m), radius_m)

    def share(self, points_m: Array) -> Array:
        """How far along it each point lies, from 0 to 1."""
        return share_along(self.start_m, self.end_m, points_m)

    def axis_m(self, shares: Array) -> Array:
        return self.start_m + shares[:, None] * (self.end_m - self.start_m)


def share_along(start_m: Array, end_m: Array, points_m: Array) -> Array:
    line_m = end_m - start_m
    return np.clip(dot(points_m - start_m, line_m) / (dot(line_m, line_m) + 1e-12), 0, 1)
