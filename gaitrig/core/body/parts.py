"""Which joint is which. Joints are indices into a skeleton; pairs are (left, right)."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from ..anim.motion import lineage
from ..errors import BodyError

SIDES = ("left", "right")
FEET, HANDS = ("left_foot", "right_foot"), ("left_hand", "right_hand")
# The other sites that can touch something, and the parts of its own body on which a hand can rest.
BODY_SITES = (
    *(f"{side}_{kind}" for kind in ("knee", "shin", "elbow") for side in SIDES),
    "seat",
    "belly",
    "back",
    "chest",
    "head",
)
OWN_SUPPORTS = (*HANDS, "hips", "chest", "head", *(f"{side}_{kind}" for kind in ("thigh", "knee") for side in SIDES))
SITES = (*FEET, *HANDS, *BODY_SITES)
FINGERS = ("thumb", "index", "middle", "ring", "little")
_OTHER_FOOT = re.compile("(left|right)_(front|middle|hind|[0-9]{1,3}(st|nd|rd|th))_foot")
_ORDINALS = {1: "st", 2: "nd", 3: "rd"}


@dataclass(frozen=True)
class Leg:
    """Twist joints may lie between these."""

    hip: int
    knee: int
    ankle: int
    ball: int | None = None  # the toe joint; on a foot without one, its end, if that lies away from the ankle
    tip: int | None = None  # where the toes end, if that lies away from the ball
    chain: tuple[int, ...] = ()  # of an animal: every joint from the hip to the tip, which is the ankle or the ball

    @property
    def joints(self) -> list[int]:
        return [joint for joint in (self.hip, self.knee, self.ankle, self.ball, self.tip) if joint is not None]

    @property
    def long_joints(self) -> tuple[int, ...]:
        """Those between which its length is measured."""
        return self.chain or (self.hip, self.knee, self.ankle)


@dataclass(frozen=True)
class Arm:
    shoulder: int
    elbow: int
    wrist: int  # an end, where the skeleton has no hands
    collar: int | None = None
    fingers: tuple[tuple[int, ...], ...] = ((), (), (), (), ())  # as FINGERS, each from the hand outwards


@dataclass(frozen=True)
class BodyMap:
    pelvis: int  # the lowest joint that carries all legs and the trunk
    legs: tuple[Leg, ...]
    spine: tuple[int, ...] = ()  # from above the pelvis to the joint that carries the arms
    neck: tuple[int, ...] = ()
    head: int | None = None
    arms: tuple[Arm | None, Arm | None] = (None, None)
    feet: tuple[str, ...] = FEET  # the site of each leg; a name ends in `_foot`
    tail: tuple[int, ...] = ()
    # The user's reference pose: by joint name, the rotation in the world away from the zero pose.
    reference: Mapping[str, Any] | None = field(default=None, compare=False, kw_only=True)

    @property
    def is_animal(self) -> bool:
        return bool(self.legs[0].chain)

    @property
    def other_sites(self) -> tuple[str, ...]:
        """What can touch besides its feet."""
        return () if self.is_animal else (*HANDS, *BODY_SITES)


def foot_names(count: int) -> tuple[str, ...]:
    """For legs in pairs: left before right, from front to back."""
    inner = ["middle"] if count == 6 else [f"{n}{_ORDINALS.get(n % 20, 'th')}" for n in range(2, count // 2)]
    places = [f"{place}_" for place in ("front", *inner, "hind")] if count > 2 else [""]
    return tuple(f"{side}_{place}foot" for place in places for side in SIDES)


def is_site(name: object) -> bool:
    """Of any body: a person's site, or a foot that `foot_names` gives."""
    return name in SITES or (isinstance(name, str) and bool(_OTHER_FOOT.fullmatch(name)))


def check_person(parts: BodyMap, job: str, remedy: str = "Use it on a person's take") -> None:
    if parts.is_animal:
        raise only_people(job, len(parts.legs), remedy)


def only_people(job: str, legs: int, remedy: str = "Use it on a person's take") -> BodyError:
    return BodyError(f"{job} is for people, and this is an animal with {legs} legs", remedy)


def limb_joints(parts: BodyMap) -> list[list[int]]:
    """The first three joints of each leg, then of each arm."""
    return [leg.joints[:3] for leg in parts.legs] + [[arm.shoulder, arm.elbow, arm.wrist] for arm in parts.arms if arm]


def girdle(parents: Sequence[int], parts: BodyMap) -> int:
    """The joint that both thighs hang from, which in some rigs is not the pelvis."""
    right = lineage(parents, parts.legs[1].hip)
    return next((joint for joint in lineage(parents, parts.legs[0].hip) if joint in right), parts.pelvis)


def carriers(parts: BodyMap) -> dict[int, int]:
    """Of each mapped joint, parents first. The pelvis's is -1."""
    chest = (parts.pelvis, *parts.spine)[-1]
    chains: list[list[int | None]] = [[-1, parts.pelvis, *parts.spine, *parts.neck, parts.head]]
    chains += [[parts.pelvis, *(leg.chain or leg.joints)] for leg in parts.legs] + [[parts.pelvis, *parts.tail]]
    chains += [[chest, arm.collar, arm.shoulder, arm.elbow, arm.wrist] for arm in parts.arms if arm]
    known = ([joint for joint in chain if joint is not None] for chain in chains)
    return {joint: parent for chain in known for parent, joint in pairwise(chain) if joint != parent}


def renumbered(parts: BodyMap, numbers: Mapping[int, int] | Sequence[int]) -> BodyMap:
    """With the new number of each joint."""

    def new(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(new, value))
        if isinstance(value, Leg | Arm | BodyMap):
            return replace(value, **{name: new(own) for name, own in vars(value).items() if name != "reference"})
        return value if value is None or isinstance(value, str) else numbers[value]

    return new(parts)


def label(site: str) -> str:
    """As in a message: "left foot"."""
    return site.replace("_", " ")


def sides_of(parts: BodyMap) -> tuple[str, ...]:
    return tuple(label(foot.removesuffix("_foot")) for foot in parts.feet)


def leg_joints(parts: BodyMap) -> dict[str, int]:
    names = ("hip", "knee", "ankle", "toe", "toe tip")
    found = {
        f"{side} {name}": joint
        for side, leg in zip(sides_of(parts), parts.legs)
        for name, joint in zip(names, (leg.hip, leg.knee, leg.ankle, leg.ball, leg.tip))
    }
    return {name: joint for name, joint in found.items() if joint is not None}


def upper_joints(parts: BodyMap) -> dict[str, int]:
    found = {} if parts.head is None else {"head": parts.head}
    for side, arm in zip(SIDES, parts.arms):
        if arm:
            found |= {f"{side} shoulder": arm.shoulder, f"{side} elbow": arm.elbow, f"{side} wrist": arm.wrist}
    return found
