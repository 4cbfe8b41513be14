"""What differs between the coders: how signals become whole numbers, and back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from gaitrig.core.maths.rotations import Array

JOINT_CHANNELS = 3  # a joint with four curves has six channels


class Method(Protocol):
    """Signals are (frames, channels), in steps: each method aims at an error of about half a step.

    Tables are two-dimensional and whole; the numbers in a row are alike in size. `join` sees nothing else, so every
    code book and parameter is in them.
    """

    def split(self, signals: Array) -> Sequence[Array]: ...

    def join(self, tables: Iterator[Array], frames: int, channels: int) -> Array: ...


def whole(values: Array) -> Array:
    return np.rint(values).astype(np.int64)


def changes(table: Array) -> Array:
    """Along each row. `cumsum(1)` undoes it."""
    return np.diff(table, axis=1, prepend=0)


def groups(channels: int, width: int) -> list[slice]:
    """Channels run along the skeleton, so neighbours belong to one joint or limb."""
    return [slice(start, start + width) for start in range(0, channels, width)]
