"""All that the user chooses about a figure. It faces -Y, with its left towards +X."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

import numpy as np

from ..errors import GaitRigError
from .moves import Vector, vector

Kind = Literal["hinge", "knee", "pair", "girdle", "ball", "swing", "spine"]
ANGLE_COUNTS: dict[Kind, int] = {"hinge": 1, "knee": 1, "pair": 2, "girdle": 2, "ball": 3, "swing": 3, "spine": 3}
Model = Literal["anatomical", "robotic", "robotic_hinge"]  # the last has ankles of one axis
MODELS: tuple[Model, ...] = ("anatomical", "robotic", "robotic_hinge")
HEIGHTS_M, SHARES, MOST_VALGUS_RAD = (0.3, 10.0), (0.5, 2.0), math.radians(25)
MOST_ASYMMETRY = 0.4

_VERSION = 2
_LARGEST = 1e6  # of an axis, a range or a shift
_LEAST_SPREAD = 0.15  # axes nearer each other than this cannot be told apart


@dataclass(frozen=True, kw_only=True)
class JointDesign:
    """There are always three axes and ranges; a kind uses the first of them."""

    kind: Kind
    axes: tuple[Vector, ...]  # in the zero pose; an angle grows anticlockwise about its axis
    ranges_rad: tuple[tuple[float, float], ...]
    shift_m: Vector = (0.0, 0.0, 0.0)  # of the pivot from its usual place

    def check(self, name: str) -> None:
        problem = None
        if self.kind not in ANGLE_COUNTS:
            problem = f"there is no joint type {self.kind!r}", f"Choose one of {', '.join(ANGLE_COUNTS)}"
        elif not _are_numbers(self.axes, (3, 3)) or not _are_numbers(self.ranges_rad, (3, 2)):
            problem = "it lacks an axis or a range", "Give three of each"
        elif not _are_numbers(self.shift_m, (3,)):
            problem = "its pivot is not a place", "Give three numbers"
        elif not _apart(self.axes[: ANGLE_COUNTS[self.kind]]):
            problem = "an axis has no length, or lies along the others", "Give each axis a direction of its own"
        elif any(low > high for low, high in self.ranges_rad):
            problem = "a range ends below its start", "Give the least angle first"
        if problem:
            raise GaitRigError(*problem, place=f"joint {name}")


@dataclass(frozen=True, kw_only=True)
class Proportions:
    """Each is relative to an average adult's. The figure is then scaled to its height."""

    thighs: float = 1.0
    shins: float = 1.0
    feet: float = 1.0
    hips: float = 1.0  # width
    trunk: float = 1.0
    shoulders: float = 1.0  # width
    arms: float = 1.0
    head: float = 1.0


@dataclass(frozen=True, kw_only=True)
class Asymmetry:
    """Each is the left length less the right, over their mean."""

    thighs: float = 0.0
    shins: float = 0.0
    feet: float = 0.0
    arms: float = 0.0

    def of_side(self, shape: Proportions, side: str) -> Proportions:
        half = 0.5 if side == "left" else -0.5
        return replace(shape, **{name: getattr(shape, name) * (1 + half * more) for name, more in vars(self).items()})


@dataclass(frozen=True, kw_only=True)
class Design:
    height_m: float = 1.75
    proportions: Proportions = Proportions()
    asymmetry: Asymmetry = Asymmetry()
    model: Model = "anatomical"
    valgus_rad: float = 0.0  # knock knees; negative for bow legs
    bind_abduction_rad: float = math.radians(40)  # how far the arms are held out in the pose that is skinned
    joints: Mapping[str, JointDesign] = field(default_factory=dict)  # those that differ from the model's

    def __post_init__(self) -> None:
        if not HEIGHTS_M[0] <= self.height_m <= HEIGHTS_M[1]:
            remedy = "Give its height in metres, from {:g} to {:g}".format(*HEIGHTS_M)
            raise GaitRigError(f"a figure cannot be {self.height_m:g} m tall", remedy)
        for name, share in asdict(self.proportions).items():
            if not SHARES[0] - 1e-6 <= share <= SHARES[1] + 1e-6:
                remedy = "Give a number from {:g} to {:g}".format(*SHARES)
                raise GaitRigError(f"the proportion of the {name} is {share:g}", remedy)
        for name, share in asdict(self.asymmetry).items():
            if not abs(share) <= MOST_ASYMMETRY + 1e-6:
                raise GaitRigError(
                    f"the asymmetry of the {name} is {share:g}", f"Give at most {MOST_ASYMMETRY} either way"
                )
        if self.model not in MODELS:
            raise GaitRigError(f"there are no {self.model!r} joints", f"Choose one of {', '.join(MODELS)}")
        if not abs(self.valgus_rad) <= MOST_VALGUS_RAD + 1e-6:
            remedy = f"Give at most {math.degrees(MOST_VALGUS_RAD):g} degrees either way"
            raise GaitRigError(f"the knee valgus is {math.degrees(self.valgus_rad):g} degrees", remedy)
        if not abs(self.bind_abduction_rad) <= math.pi:
            cause = f"the arms are bound at {math.degrees(self.bind_abduction_rad):g} degrees"
            raise GaitRigError(cause, "Give at most 180")
        for name, joint in self.joints.items():
            joint.check(name)

    def as_dict(self) -> dict[str, Any]:
        """Plain values, for JSON, in the oldest version that holds them."""
        if self.asymmetry == Asymmetry():
            return {"version": 1, **{key: value for key, value in asdict(self).items() if key != "asymmetry"}}
        return {"version": _VERSION, **asdict(self)}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Design:
        try:
            values = dict(stored)
            if (version := values.pop("version")) > _VERSION:
                raise GaitRigError(f"the figure has format {version}, from a newer GaitRig", "Update GaitRig")
            joints = {name: _joint(one) for name, one in values.pop("joints").items()}
            asymmetry = Asymmetry(**values.pop("asymmetry", {}))
            return cls(
                proportions=Proportions(**values.pop("proportions")), asymmetry=asymmetry, joints=joints, **values
            )
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
            raise GaitRigError("the figure's stored design is damaged", "Add a new figure") from None


def _joint(stored: Mapping[str, Any]) -> JointDesign:
    return JointDesign(
        kind=stored["kind"],
        axes=tuple(map(vector, stored["axes"])),
        ranges_rad=tuple((float(low), float(high)) for low, high in stored["ranges_rad"]),
        shift_m=vector(stored["shift_m"]),
    )


def _are_numbers(values: Any, shape: tuple[int, ...]) -> bool:
    try:
        return np.shape(values) == shape and bool((np.abs(values) < _LARGEST).all())
    except (TypeError, ValueError):
        return False


def _apart(axes: Any) -> bool:
    lengths = np.linalg.norm(axes, axis=1, keepdims=True)
    return bool(lengths.min() > 1e-6 and np.linalg.svd(axes / lengths, compute_uv=False).min() > _LEAST_SPREAD)
