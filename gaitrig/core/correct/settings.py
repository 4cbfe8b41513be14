"""The choices that a panel, a script and the command line share, with their defaults."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from ..errors import GaitRigError, is_count
from ..option_fields import check_options, option
from .kovar.options import KovarOptions

if TYPE_CHECKING:  # the command line's help imports this module, and must not wait for NumPy
    from ..gait.ground import GroundKind

Level = Literal["global", "stride", "frame", "kovar", "smooth"]
LEVELS: tuple[Level, ...] = ("global", "stride", "frame", "kovar", "smooth")
RootMotion = Literal["hips", "bone", "in_place", "recover"]

_LEVELS = {
    "global": ("Global", "Only scale and shift the path of the hips; every joint keeps its rotation", 0),
    "stride": ("Stride", "Savenko's second layer, to compare with: correct each walking stride as a whole", 2),
    "frame": ("Frame", "Savenko's third layer, to compare with: then correct what is left, frame by frame", 3),
    "kovar": ("Kovar", "Kovar's footskate cleanup, to compare with: pin heels and balls, and stretch the legs", 4),
    "smooth": ("Smooth", "Also plant each foot, easing the hips and legs to suit", 1),
}
_GROUNDS = {
    "auto": ("Auto", "Keep stairs and slopes, and level a floor that only wanders", 0),
    "level": ("Level", "The floor was level: take out every change of its height", 1),
    "uneven": ("Uneven", "The changes of height are real: keep them", 2),
}
_ROOT_MOTIONS = {
    "hips": ("On Hips", "Keep the travel on the hips", 0),
    "bone": ("On Root Bone", "Move it to the root bone, on the ground. With none, Retarget adds one", 1),
    "in_place": ("In Place", "Take it out", 2),
    "recover": ("From Feet", "Recover it from the planted feet, for a take that has none", 3),
}
_LOOPS = {
    "auto": ("Auto", "Keep the action closed if it is marked as cyclic or ends as it begins", 0),
    "on": ("Yes", "Make the correction the same at both ends", 1),
    "off": ("No", "Correct the two ends independently", 2),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to find a take's contacts and correct it. Each field is given by name; times are in seconds."""

    level: Level = option("smooth", "Level", "How much may change", choices=_LEVELS, scope="fix")
    strength: float = option(
        1.0, "Strength", "The share of the correction that is applied, from 0 to 1", bounds=(0, 1), scope="fix"
    )
    # A leg that is switched off keeps its rotations. The two share one flag, --feet.
    left: bool = option(True, "Left", "Correct the left foot", scope="fix", has_flag=False)
    right: bool = option(True, "Right", "Correct the right foot", scope="fix", has_flag=False)
    ground: GroundKind = option(
        "auto", "Ground", "What the take was captured on", choices=_GROUNDS, scope="detect", changes_contacts=True
    )
    hands: bool = option(
        True,
        "Whole Body",
        "Also find and hold the contacts of the hands, knees, shins, elbows, trunk and head",
        scope="detect",
        changes_contacts=True,
    )
    keep_path: bool = option(
        False,
        "Keep Path",
        "Never move the hips along the ground, whatever the feet show, so that the take stays on its marks",
    )
    root: RootMotion = option(
        "hips",
        "Root Motion",
        "Where the take's travel goes",
        choices=_ROOT_MOTIONS,
        flag_help="keep travel on the hips, move it to the root, take it out or find it from the feet",
    )
    cyclic: bool | None = option(
        None,
        "Loop",
        "Whether the action is a cycle",
        choices=_LOOPS,
        changes_contacts=True,
        flag_help="keep a loop closed (default: if the take is one)",
    )
    denoise: bool = option(
        False,
        "Remove Jitter",
        "First repair glitches of tracking, and remove spikes and jitter without lag. For noisy captures",
        changes_contacts=True,
    )
    balance: bool = option(
        False, "Balance", "Keep the centre of mass over the feet as the performer had it, and on a parabola in flight"
    )
    physics: bool = option(
        False,
        "Physics",
        "Make the least change after which the take is possible for the character's masses. It includes Balance",
    )
    physics_strength: float = option(
        1.0, "Physics Strength", "The share of the impossible forces that Physics takes out", bounds=(0, 1)
    )
    gravity_m_s2: float = option(9.81, "Gravity (m/s²)", "How fast Physics makes a body fall", bounds=(1, 50))
    clearance: float = option(
        1.0,
        "Clearance",
        "How far arms are kept out of the body, and legs out of each other. At 0 they keep the source's pose",
        bounds=(0, 1),
        scope="retarget",
    )
    range_s: tuple[float, float] | None = None  # eases in and out inside this span; other frames stay identical
    skip_frames: int | None = None  # leading frames of calibration pose, left as they are; None: infer them
    pinned_root: bool = False  # the take has lost its travel, which is recovered before `root` places it
    kovar: KovarOptions = field(default_factory=KovarOptions)  # for that level alone

    def for_capture(self, from_video: bool, pinned_root: bool) -> Settings:
        """With what a take's own format calls for."""
        return replace(self, denoise=self.denoise or from_video, pinned_root=self.pinned_root or pinned_root)

    @property
    def recovers_root(self) -> bool:
        return self.root == "recover" or (self.pinned_root and not self.keep_path and self.range_s is None)

    def __post_init__(self) -> None:
        check_options(self)
        if not isinstance(self.kovar, KovarOptions):
            raise GaitRigError(f"kovar is {self.kovar!r}", "Give a KovarOptions")
        if self.keep_path and self.root in ("in_place", "recover"):
            raise GaitRigError("the path cannot be both kept and changed", "Keep the path, or change the root motion")
        if self.range_s is not None:
            _check_range(self.range_s)
            object.__setattr__(self, "range_s", tuple(map(float, self.range_s)))  # an array has no truth or equality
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
