"""What the C3D and TRC parsers hand over, and the limits that they share."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..errors import FormatError
from ..maths.rotations import Array

MAX_BYTES = 4 << 30
_MAX_MARKERS = 10_000
MAX_SAMPLES = 50_000_000  # frames times markers
_MIN_RATE_HZ, _MAX_RATE_HZ = 1.0, 100_000.0
EXPORT_AGAIN = "Export the trial again"


@dataclass(eq=False)
class Points:
    labels: list[str]
    values: Array  # (frames, markers, 3), in the file's unit and axes
    rate_hz: float
    unit: str  # as stated
    outputs: set[str] = field(default_factory=set)  # labels that the file says are no markers
    warnings: list[str] = field(default_factory=list)
    encoding: str = "utf-8"  # of the labels


def is_rate(rate_hz: float) -> bool:
    return _MIN_RATE_HZ <= rate_hz <= _MAX_RATE_HZ


def check_size(frames: int, markers: int) -> None:
    if markers > _MAX_MARKERS:
        raise FormatError(f"it has {markers:,} markers, and the limit is {_MAX_MARKERS:,}", "Export the body's only")
    if frames * markers > MAX_SAMPLES:
        cause = f"{frames:,} frames of {markers:,} markers are over the limit of {MAX_SAMPLES:,} positions"
        raise FormatError(cause, "Split it into shorter files")
