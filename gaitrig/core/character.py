"""What a scene knows of a character beyond its skeleton, and where a retargeted take is to go."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from .anim.motion import Motion
from .body.body import Body
from .body.parts import BodyMap
from .body.shoes import Shoe
from .errors import GaitRigError, check_flags, check_point, is_finite
from .maths.rotations import Array


class Surface(Protocol):
    """Ground of any shape."""

    def under(self, points_m: Array, headroom_m: float) -> Array:
        """For `(..., 3)` points, the height of the highest ground no more than `headroom_m` above each.

        Where all ground is higher, the lowest; NaN where there is none.
        """


class Joints(Protocol):
    """Joints that cannot make every rotation."""

    def allowed(self, motion: Motion, firmness: Array, last: bool) -> Motion:
        """The nearest motion that they can make. `firmness` (frames, 2) is how far each leg is held to its ranges.

        The feet keep their places exactly only if no further correction follows: on the `last` call.
        """


@dataclass(frozen=True, eq=False, kw_only=True)
class Character:
    parts: BodyMap | None = None  # None: find them
    shoes: tuple[Shoe, Shoe] | None = None  # None: fit the soles to the bones
    root: int | None = None  # the ancestor of the pelvis that takes root motion; None: the topmost joint
    surface: Surface | None = None  # what it walks on; None: the take's own ground
    body: Body | None = None  # where its soles and knees are known exactly
    joints: Joints | None = None  # None: each is a ball
    connected: frozenset[int] = frozenset()  # joints that cannot be moved from their parents


@dataclass(frozen=True, kw_only=True)
class Placement:
    keep_footprints: bool = False  # instead of scaling strides with the legs
    offset_m: tuple[float, float, float] = (0.0, 0.0, 0.0)
    heading_rad: float = 0.0  # about the vertical through the take's first place

    def __post_init__(self) -> None:
        check_flags(self, "keep_footprints")
        check_point("offset_m", self.offset_m)
        if not is_finite(self.heading_rad):
            raise GaitRigError(f"heading_rad is {self.heading_rad!r}", "Give an angle in radians")
