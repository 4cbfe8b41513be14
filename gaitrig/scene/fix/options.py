"""An operator's choices as the core's settings."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ...core.character import Placement
from ...core.correct.kovar.options import KovarOptions
from ...core.correct.settings import Settings
from ...core.errors import GaitRigError
from ...core.option_fields import Option, options_of
from ..animation.timing import Span


def _values(chosen: Any, options: Iterable[Option]) -> dict[str, Any]:
    """By the names of the core's fields."""
    values = {}
    for one in options:
        value = getattr(chosen, one.key)
        if one.choices:
            value = {"ON": True, "OFF": False}.get(value) if one.default is None else value.lower()
        values[one.name] = value
    return values


def ground_key(options: Any) -> tuple[Any, ...]:
    """For a cache: the values of all `GroundOptions`."""
    return tuple(getattr(options, one.key) for one in options_of(Settings, "detect"))


def ground_settings(options: Any, marked_cyclic: bool) -> Settings:
    return Settings(**_values(options, options_of(Settings, "detect")), cyclic=marked_cyclic or None)


def take_settings(options: Any, marked_cyclic: bool) -> Settings:
    if options.keep_path and options.root in ("IN_PLACE", "RECOVER"):
        remedy = "Switch Keep Path off, or set Root Motion to On Hips or On Root Bone"
        raise GaitRigError("Keep Path holds the path that this choice of Root Motion would change", remedy)
    chosen = Settings(**_values(options, options_of(Settings, "detect", "correct")))
    return replace(chosen, cyclic=True) if marked_cyclic and chosen.cyclic is None else chosen


def placement(options: Any, unit_m: float) -> Placement:
    values = _values(options, options_of(Placement))
    values["offset_m"] = tuple(length * unit_m for length in options.offset)
    return Placement(**values)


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
        **_values(options, options_of(Settings, "fix")),
        range_s=(span.time_s(options.frame_start), span.time_s(options.frame_end)) if options.use_range else None,
        kovar=KovarOptions(**_values(options, options_of(KovarOptions))),
    )
