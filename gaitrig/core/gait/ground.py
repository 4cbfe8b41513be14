"""What the feet stand on."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Ground:
    height_m: float = 0.0  # of a level floor, or of the lowest foothold of an uneven one
    uneven: bool = False  # steps or a slope, known only where the feet rest
    belt_m_s: tuple[float, float] = (0.0, 0.0)  # how a planted foot moves in a take that runs in place
