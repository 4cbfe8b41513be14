"""What a file gives: a `Take`, with the layout of its numbers, and the conversion between its axes and ours."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from ..anim.motion import Motion
from ..body.calibration import calibration_frames
from ..errors import FormatError, is_within
from ..gait.contacts import Contact
from ..maths.rotations import Array

if TYPE_CHECKING:
    from ..character import Character
    from ..markers.roles import Given
    from .markers import FittedTrial

# The file's axes, counted from 1 and signed, that become X, Y and Z. Each is a rotation; "Y" is Blender's.
_SOURCES = {"Y": (1, -3, 2), "Z": (1, 2, 3), "X": (-3, 2, 1), "-Y": (1, 3, -2), "-Z": (1, -2, -3), "-X": (3, 2, -1)}
UP_AXES = tuple(_SOURCES)
RATES_HZ = (1.0, 10_000.0)  # the least and the most that can be given


@dataclass(frozen=True)
class Layout:
    """How a file stores a motion. Plain values: a layout that went through JSON writes the same file.

    Joints go by their names in the skeleton. One that is not listed gets Z, X and Y rotations.
    """

    unit_m: float = 0.01
    up: str = "Y"
    channels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Where they differ: repeats, named End Sites, and names in a code page, whose bytes are kept by "surrogateescape".
    file_names: Mapping[str, str] = field(default_factory=dict)
    adds_offsets: bool = False  # position channels add to the offsets, instead of replacing them


@dataclass(frozen=True, eq=False)
class Take:
    """What is read from a file of any format, or written to one."""

    motion: Motion  # every stored frame, in metres with Z up
    layout: Layout = field(default_factory=Layout)
    skip_frames: int = 0  # leading frames of calibration pose
    notes: tuple[str, ...] = ()  # what was inferred
    warnings: tuple[str, ...] = ()
    contacts: tuple[Contact, ...] = ()  # those that the file stores
    stores_skip_frames: bool = False  # the file gives them; otherwise they were inferred, or given by the caller
    tolerance_m: float = 0.0  # how far packing may have moved a joint
    fit: FittedTrial | None = None  # if the motion is that of a figure fitted to the file's markers
    from_video: bool = False  # then Remove Jitter is on unless the user switches it off
    pinned_root: bool = False  # the file has no travel, so a fix recovers it unless the user keeps the path
    raw: Any = field(default=None, repr=False)  # the file's own numbers, so that its writer can keep unchanged ones
    character: Character | None = field(default=None, repr=False, kw_only=True)  # if the file has a skin or a bone map

    @property
    def edits(self) -> tuple[Contact, ...]:
        return tuple(contact for contact in self.contacts if contact.origin == "user")

    def skip_setting(self, given: int | None) -> int | None:
        """For `Settings.skip_frames`: None where inferring finds the take's own calibration pose again."""
        if given is None and self.stores_skip_frames and self.skip_frames != calibration_frames(self.motion):
            return self.skip_frames
        return given


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What the user says of a file. What is None is inferred."""

    unit_m: float | None = None
    up: str | None = None
    skip_frames: int | None = None
    encoding: str | None = None
    actor: str | None = None  # by name, or by number from 1
    fps: float | None = None  # gives the rate, or overrules the file's
    roles: Given | None = None  # of markers, by their labels
    as_rig: bool = False  # the file may be a skeleton with no motion
    lean: bool = False  # a long BVH file may give rotations in single precision, and keep its numbers on the disk


def check_rate(fps: float | None) -> None:
    if fps is not None and not is_within(fps, *RATES_HZ):
        raise FormatError(f"a take cannot have {fps!r} frames a second", "Give from {:g} to {:g}".format(*RATES_HZ))


def checked_up(up: str) -> str:
    if (name := str(up).upper().removeprefix("+")) not in UP_AXES:
        raise FormatError(f"there is no axis {up!r}", f"Choose one of {', '.join(UP_AXES)}")
    return name


def to_z_up(values: Array, up: str) -> Array:
    """Vectors `(..., 3)` or quaternions `(..., 4)`. Only columns and signs change, so it is exact."""
    columns, signs = _shuffle(up, values.shape[-1])
    return values[..., columns] * signs


def from_z_up(values: Array, up: str) -> Array:
    columns, signs = _shuffle(up, values.shape[-1])
    return (values * signs)[..., np.argsort(columns)]


def _shuffle(up: str, width: int) -> tuple[Array, Array]:
    sources = np.array(_SOURCES[up])
    if width == 3:
        return np.abs(sources) - 1, np.sign(sources)
    return np.append(0, np.abs(sources)), np.append(1, np.sign(sources))
