"""The method's choices, and the windows in frames that follow from them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

from ...errors import GaitRigError, check_choice, check_flags, is_finite

AnkleRoll = Literal["vertical", "original"]
ANKLE_ROLLS: tuple[AnkleRoll, ...] = ("vertical", "original")
LONGEST_WINDOW_S = 2.0

_AVERAGE_S = 0.07  # the paper's L1
_LIFT_S = 0.034  # half its L5


@dataclass(frozen=True, kw_only=True)
class KovarOptions:
    """Each window reaches so far before a frame and so far after it."""

    joint_blend_s: float = 0.25  # a foot's adjustment fades into the swing over this long
    ankle_blend_s: float = 0.1  # a flat foot's turn fades into the frames on heel or ball alone
    root_filter_s: float = 0.2
    knee_damping_rad: float = math.radians(40)  # a knee straighter than this turns less, and the leg stretches instead
    stretch: bool = True  # without it, the knees and the root do it all
    fix_penetration: bool = True
    ankle_roll: AnkleRoll = "original"  # whether a flat foot is stood upright or keeps its lean

    def __post_init__(self) -> None:
        check_flags(self, "stretch", "fix_penetration")
        for name in ("joint_blend_s", "ankle_blend_s", "root_filter_s", "knee_damping_rad"):
            if not is_finite(value := getattr(self, name)):
                raise GaitRigError(f"the {name.rpartition('_')[0].replace('_', ' ')} is {value!r}", "Give a number")
        for name in ("joint_blend", "ankle_blend", "root_filter"):
            if not 0 <= (span_s := getattr(self, f"{name}_s")) <= LONGEST_WINDOW_S:
                remedy = f"Give from 0 to {LONGEST_WINDOW_S:g} seconds"
                raise GaitRigError(f"the {name.replace('_', ' ')} is {span_s:g} s", remedy)
        if not 0 <= self.knee_damping_rad <= math.pi / 2 + 1e-6:
            cause = f"the knee damping is {math.degrees(self.knee_damping_rad):g} degrees"
            raise GaitRigError(cause, "Give from 0 to 90 degrees")
        check_choice("ankle roll", self.ankle_roll, ANKLE_ROLLS)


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
