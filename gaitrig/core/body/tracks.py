"""The paths that contacts are found from, whatever made them."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..maths.rotations import Array
from .parts import FEET

HEEL, BALL, TIP = range(3)
LEG_M = 0.85  # thresholds are stated for this hip-to-ankle length and scaled to the figure's


@dataclass(frozen=True, eq=False)
class Tracks:
    """World paths. The second axis runs over the `sites`."""

    soles_m: Array  # (frames, feet, 3, 3): heel, ball and toe end, all on the floor when the foot is flat
    ups: Array  # (frames, feet, 3): the sole's normal
    pelvis_m: Array  # (frames, 3): midway between the hips
    leg_m: float
    frame_time_s: float
    knees_m: Array | None = None  # (frames, feet, 3), to tell kneeling
    hands_m: Array | None = None  # (frames, 2, 3), to tell hanging
    half_widths_m: tuple[float, ...] = (0.0, 0.0)  # of the soles, where known
    sites: tuple[str, ...] = FEET
    paws: bool = False  # they are an animal's

    @property
    def frames(self) -> int:
        return len(self.soles_m)

    @property
    def size(self) -> float:
        return self.leg_m / LEG_M

    def take(self, frames: Array) -> Tracks:
        knees, hands = (None if pair is None else pair[frames] for pair in (self.knees_m, self.hands_m))
        soles, ups, pelvis = self.soles_m[frames], self.ups[frames], self.pelvis_m[frames]
        return replace(self, soles_m=soles, ups=ups, pelvis_m=pelvis, knees_m=knees, hands_m=hands)

    def shifted(self, by_m: Array) -> Tracks:
        """With the whole body moved by (frames, 3)."""
        knees, hands = (None if pair is None else pair + by_m[:, None] for pair in (self.knees_m, self.hands_m))
        soles = self.soles_m + by_m[:, None, None]
        return replace(self, soles_m=soles, pelvis_m=self.pelvis_m + by_m, knees_m=knees, hands_m=hands)
