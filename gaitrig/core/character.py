"""What a scene knows of a character beyond its skeleton, and where a retargeted take is to go."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from .option_fields import check_options, option

if TYPE_CHECKING:  # the command line's help imports this module, and must not wait for NumPy
    from .anim.motion import Motion
    from .body.body import Body
    from .body.followers import Follower
    from .body.parts import BodyMap
    from .body.shoes import Shoe
    from .body.skin import Skin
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


@dataclass(frozen=True, eq=False)
class Prop:
    """An object that contacts can be pinned to. It has a row for each frame of the take, or one if it stands still."""

    positions_m: Array  # (frames, 3)
    rotations: Array  # (frames, 4)
    triangles_m: Array | None = None  # (triangles, 3, 3): its surface in its own frame. None: it only carries

    def take(self, frames: Array) -> Prop:
        """After its last row it stands still."""
        rows = frames.clip(0, len(self.positions_m) - 1)
        return Prop(self.positions_m[rows], self.rotations[rows], self.triangles_m)


@dataclass(frozen=True, eq=False, kw_only=True)
class Character:
    parts: BodyMap | None = None  # None: find them
    shoes: tuple[Shoe, ...] | None = None  # None: fit the soles to the bones
    skin: Skin | None = None
    root: int | None = None  # the ancestor of the pelvis that takes root motion; None: the topmost joint
    turned_rad: float = 0.0  # about the vertical, from the zero pose's axes to its own, as when its object is turned
    surface: Surface | None = None  # what it walks on; None: the take's own ground
    props: Mapping[str, Prop] = field(default_factory=dict)  # by `Contact.object_name`
    body: Body | None = None  # where its soles and knees are known exactly
    joints: Joints | None = None  # None: each is a ball
    connected: frozenset[int] = frozenset()  # joints that cannot be moved from their parents
    constrained: frozenset[str] = frozenset()  # the bones that constraints or drivers move, or reach for
    followers: tuple[Follower, ...] = ()  # to be fixed to their limbs; with none, those that follow keep doing so


@dataclass(frozen=True, kw_only=True)
class Placement:
    """Each field is given by name. `offset_m` is X, Y and Z in metres with Z up; `heading_rad` is about Z."""

    keep_footprints: bool = option(
        False, "Keep Footprints", "Step where the source steps, instead of scaling the strides with the legs"
    )
    offset_m: tuple[float, float, float] = option(
        (0.0, 0.0, 0.0),
        "Offset",
        "How far the take is moved, in the world",
        flag_help="move the take, in RIG's units and axes",
    )
    heading_rad: float = option(
        0.0, "Heading", "How far the take is turned to the left, about the place where it starts"
    )

    def __post_init__(self) -> None:
        check_options(self)
