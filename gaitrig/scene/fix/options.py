"""An operator's choices as the core's settings."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...core.character import Placement
from ...core.correct.kovar.options import KovarOptions
from ...core.correct.settings import Settings
from ...core.errors import GaitRigError
from ..animation.timing import Span


def ground_settings(options: Any, marked_cyclic: bool) -> Settings:
    return Settings(ground=options.ground.lower(), hands=options.hands, cyclic=marked_cyclic or None)


def take_settings(options: Any, marked_cyclic: bool) -> Settings:
    cyclic = {"ON": True, "OFF": False, "AUTO": marked_cyclic or None}[options.cyclic]
    if options.keep_path and options.root in ("IN_PLACE", "RECOVER"):
        remedy = "Switch Keep Path off, or set Travel to On Hips or On Root Bone"
        raise GaitRigError("Keep Path holds the path that this choice of Travel would change", remedy)
    own = {name: getattr(options, name) for name in ("denoise", "balance", "keep_path")}
    return replace(ground_settings(options, False), cyclic=cyclic, root=options.root.lower(), **own)


def placement(options: Any, unit_m: float) -> Placement:
    x, y, z = (length * unit_m for length in options.offset)
    return Placement(keep_footprints=options.keep_footprints, offset_m=(x, y, z), heading_rad=options.heading)


def settings(options: Any, span: Span, marked_cyclic: bool) -> Settings:
    if options.use_range and (options.frame_end <= span.first or options.frame_start >= span.last):
        cause = f"frames {options.frame_start} to {options.frame_end} lie outside the action"
        raise GaitRigError(cause, f"Choose a range within frames {span.first} to {span.last}")
    if options.use_range and options.root != "HIPS":
        raise GaitRigError(
            "the travel cannot be changed in only some frames", "Switch Frame Range off, or choose On Hips"
        )
    return replace(
        take_settings(options, marked_cyclic),
        level=options.level.lower(),
        strength=options.strength,
        left=options.left,
        right=options.right,
        range_s=(span.time_s(options.frame_start), span.time_s(options.frame_end)) if options.use_range else None,
        kovar=_kovar(options),
    )


def _kovar(options: Any) -> KovarOptions:
    return KovarOptions(
        joint_blend_s=options.joint_blend,
        ankle_blend_s=options.ankle_blend,
        root_filter_s=options.root_filter,
        knee_damping_rad=options.knee_damping,
        stretch=options.stretch,
        fix_penetration=options.fix_penetration,
        ankle_roll=options.ankle_roll.lower(),
    )
