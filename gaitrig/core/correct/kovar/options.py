"""The method's choices, and the windows in frames that follow from them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

from ...option_fields import check_options, option

AnkleRoll = Literal["vertical", "original"]

_ANKLE_ROLLS = {
    "vertical": ("Vertical", "Stand a flat foot upright", 0),
    "original": ("Original", "Keep the lean that the foot was captured with", 1),
}
_WINDOW_S = (0.0, 2.0)
_AVERAGE_S = 0.07  # the paper's L1
_LIFT_S = 0.034  # half its L5


@dataclass(frozen=True, kw_only=True)
class KovarOptions:
    """Each field is given by name, in seconds or radians. A window reaches that far before a frame and after it."""

    joint_blend_s: float = option(
        0.25, "Joint Blend", "How long a foot's adjustment fades into its swing", bounds=_WINDOW_S
    )
    ankle_blend_s: float = option(
        0.1, "Ankle Blend", "How long a flat foot's rotation fades into its roll", bounds=_WINDOW_S
    )
    root_filter_s: float = option(
        0.2, "Root Filter", "How far the shift of the hips is averaged, each way", bounds=_WINDOW_S
    )
    knee_damping_rad: float = option(
        math.radians(40),
        "Knee Damping",
        "A knee that is straighter than this rotates less, and the leg stretches instead",
        bounds=(0.0, math.pi / 2),
    )
    stretch: bool = option(
        True,
        "Stretch Legs",
        "Let the legs change length, by keying the locations of their bones. These must not be connected",
        flag_help="keep the legs' lengths, so that no joint gains position channels",
    )
    fix_penetration: bool = option(
        True,
        "Fix Penetration",
        "Keep free feet and toes above the floor",
        flag_help="leave free feet and toes that go below the floor",
    )
    ankle_roll: AnkleRoll = option("original", "Ankle Roll", "A flat foot's lean to the side", choices=_ANKLE_ROLLS)

    def __post_init__(self) -> None:
        check_options(self)


@dataclass(frozen=True)
class Windows:
    """In frames, rounded down, so that the delay is no longer than the seconds add up to."""

    average: int
    ankle: int
    root: int
    joint: int
    lift: int

    @classmethod
    def of(cls, options: KovarOptions, frame_time_s: float) -> Windows:
        lift_s = _LIFT_S * options.fix_penetration
        spans_s = _AVERAGE_S, options.ankle_blend_s, options.root_filter_s, options.joint_blend_s, lift_s
        return cls(*(int(span_s / frame_time_s * (1 + 2e-4)) for span_s in spans_s))

    @property
    def reach(self) -> int:
        """No frame depends on one further ahead. Nor on one further back, but for where a plant was placed."""
        return self.average + self.ankle + max(self.root, self.joint + 2 * self.lift)
