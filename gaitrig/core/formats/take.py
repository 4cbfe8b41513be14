"""What a file gives: a `Take`, with the layout of its numbers, and the conversion between its axes and ours."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..errors import FormatError
from ..maths.rotations import Array

# The file's axes, counted from 1 and signed, that become X, Y and Z. Each is a rotation; "Y" is Blender's.
_SOURCES = {"Y": (1, -3, 2), "Z": (1, 2, 3), "X": (-3, 2, 1), "-Y": (1, 3, -2), "-Z": (1, -2, -3), "-X": (3, 2, -1)}
UP_AXES = tuple(_SOURCES)


@dataclass(frozen=True)
class Layout:
    """Plain values: `Layout(**json.loads(json.dumps(asdict(layout))))` writes the same file.

    Joints go by their names in the skeleton. One that is not listed gets Z, X and Y rotations.
    """

    unit_m: float = 0.01
    up: str = "Y"
    channels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Where they differ: repeats, named End Sites, and names in a code page, whose bytes are kept by "surrogateescape".
    file_names: Mapping[str, str] = field(default_factory=dict)
    adds_offsets: bool = False  # position channels add to the offsets, instead of replacing them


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
