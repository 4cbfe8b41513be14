"""The paths of a lab's markers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..maths.rotations import Array


@dataclass(frozen=True, eq=False)
class Trial:
    labels: tuple[str, ...]  # unique, without the subject's prefix
    positions_m: Array  # (frames, markers, 3), Z up, NaN in gaps
    frame_time_s: float
    unit_m: float = 1.0  # the file's
    up: str = "Z"  # the file's
    notes: tuple[str, ...] = ()  # what was inferred or left out
    warnings: tuple[str, ...] = ()
    subject: str = ""  # the prefix that the labels had, such as "Anna:"

    @property
    def frames(self) -> int:
        return len(self.positions_m)

    def of(self, labels: Sequence[str]) -> Array:
        """`(frames, len(labels), 3)`."""
        return self.positions_m[:, [self.labels.index(label) for label in labels]]
