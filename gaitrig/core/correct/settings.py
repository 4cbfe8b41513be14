"""The choices that a panel, a script and the command line share, with their defaults."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Literal

from ..errors import GaitRigError, check_choice, check_flags, is_count, is_within
from ..gait.ground import GROUND_KINDS, GroundKind
from .kovar.options import KovarOptions

Level = Literal["global", "stride", "frame", "kovar", "smooth"]
LEVELS: tuple[Level, ...] = ("global", "stride", "frame", "kovar", "smooth")
# Travel stays on the hips, moves to a root bone, is taken out, or is recovered from the feet.
RootMotion = Literal["hips", "bone", "in_place", "recover"]
ROOT_MOTIONS: tuple[RootMotion, ...] = ("hips", "bone", "in_place", "recover")


@dataclass(frozen=True, kw_only=True)
class Settings:
    level: Level = "smooth"
    strength: float = 1.0  # the share of the correction that is applied
    left: bool = True  # a leg that is switched off keeps its rotations
    right: bool = True
    range_s: tuple[float, float] | None = None  # eases in and out inside this span; other frames stay identical
    cyclic: bool | None = None  # keep the last frame leading into the first; None: if the take already does
    denoise: bool = False  # first remove spikes and jitter
    skip_frames: int | None = None  # leading frames of calibration pose, left as they are; None: infer them
    ground: GroundKind = "auto"  # whether the take's changes of floor height are real
    root: RootMotion = "hips"
    keep_path: bool = False  # never move the hips along the ground, whatever the feet show
    hands: bool = True  # plant hands that rest on the floor, or that the user has set
    balance: bool = False  # keep the centre of mass where the source had it over the feet, and on parabolas in flight
    kovar: KovarOptions = field(default_factory=KovarOptions)  # for that level alone

    def __post_init__(self) -> None:
        for name, choices in (("level", LEVELS), ("ground", GROUND_KINDS), ("root", ROOT_MOTIONS)):
            check_choice(name, getattr(self, name), choices)
        check_flags(self, "left", "right", "denoise", "keep_path", "hands", "balance")
        if self.cyclic not in (True, False, None):
            raise GaitRigError(f"cyclic is {self.cyclic!r}", "Give True or False, or None to infer it")
        if not isinstance(self.kovar, KovarOptions):
            raise GaitRigError(f"kovar is {self.kovar!r}", "Give a KovarOptions")
        if self.keep_path and self.root in ("in_place", "recover"):
            raise GaitRigError("the path cannot be both kept and changed", "Keep the path, or change the root motion")
        if not is_within(self.strength, 0, 1):
            raise GaitRigError(f"the strength is {self.strength!r}", "Give a number from 0 to 1")
        if self.range_s is not None:
            _check_range(self.range_s)
        if self.skip_frames is not None and not is_count(self.skip_frames):
            raise GaitRigError(f"{self.skip_frames!r} frames cannot be skipped", "Give 0 or more, as a whole number")


def _check_range(range_s: tuple[float, float]) -> None:
    try:
        start_s, end_s = range_s
        is_span = not math.isnan(start_s) and not math.isnan(end_s)
    except (TypeError, ValueError):
        is_span = False
    if not is_span:
        raise GaitRigError(f"range_s is {range_s!r}", "Give the first and last time in seconds, or None")
    if not start_s < end_s:
        raise GaitRigError("the frame range ends before it starts", "Give the earlier frame first")
