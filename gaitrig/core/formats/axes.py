"""From a file's axes to the core's, in which Z is up, and back. Only columns and signs change, so it is exact."""

from __future__ import annotations

import numpy as np

from ..errors import FormatError
from ..maths.rotations import Array

# The file's axes, counted from 1 and signed, that become X, Y and Z. Each is a rotation; "Y" is Blender's.
_SOURCES = {"Y": (1, -3, 2), "Z": (1, 2, 3), "X": (-3, 2, 1), "-Y": (1, 3, -2), "-Z": (1, -2, -3), "-X": (3, 2, -1)}
UP_AXES = tuple(_SOURCES)


def checked_up(up: str) -> str:
    if (name := str(up).upper().removeprefix("+")) not in UP_AXES:
        raise FormatError(f"there is no axis {up!r}", f"Choose one of {', '.join(UP_AXES)}")
    return name


def to_z_up(values: Array, up: str) -> Array:
    """Vectors `(..., 3)` or quaternions `(..., 4)`."""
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
