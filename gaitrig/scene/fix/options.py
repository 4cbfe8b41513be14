"""The main jobs' options: as properties that the operators and the panel both mix in, and as the core's settings."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type, func-returns-value"

import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, IntProperty, StringProperty

from ...core.character import Placement
from ...core.correct.kovar.options import KovarOptions
from ...core.correct.settings import Settings
from ...core.errors import GaitRigError
from ...core.option_fields import Option, options_of
from ..animation.timing import Span
from ..registry import ONCE

_Class = TypeVar("_Class", bound=type)
_BY_UNIT: dict[str, Any] = {
    "": {"subtype": "FACTOR"},
    "s": {"subtype": "TIME_ABSOLUTE", "unit": "TIME_ABSOLUTE"},
    "rad": {"subtype": "ANGLE", "step": 100},
    "m": {"subtype": "DISTANCE"},
    "m_s2": {"step": 10},  # whatever the scene's units
}
_OUTPUTS = [
    ("ACTION", "New Action", "A corrected copy of the action", 0),
    ("LAYER", "NLA Layer", "Only the correction, as an additive strip above the original", 1),
]


def property_of(one: Option, **more: Any) -> Any:
    common: dict[str, Any] = {"name": one.label, "description": one.help, "options": ONCE, **more}
    if one.choices:
        items = sorted(((name.upper(), *item) for name, item in one.choices.items()), key=lambda item: item[-1])
        return EnumProperty(items=items, default=(one.default or "auto").upper(), **common)
    if isinstance(one.default, bool):
        return BoolProperty(default=one.default, **common)
    if isinstance(one.default, tuple):
        return FloatVectorProperty(default=one.default, subtype="TRANSLATION", **common)
    bounds: dict[str, Any] = dict(zip(("min", "max"), one.bounds or ()))
    return FloatProperty(default=one.default, **bounds, **_BY_UNIT[one.unit], **common)


def offering(options: Iterable[Option]) -> Callable[[_Class], _Class]:
    """A class decorator that adds a property for each of the core's options, before those of the class itself."""

    def decorate(cls: _Class) -> _Class:
        cls.__annotations__ = {one.key: property_of(one) for one in options} | cls.__annotations__
        return cls

    return decorate


class Tolerance:
    tolerance_mm: FloatProperty(
        name="Tolerance (mm)",
        description="How far Reduce Keys may move any joint in the world, in millimetres. A planted foot gets half",
        default=2.0,
        min=0.05,
        soft_max=20.0,
        max=1000.0,
        step=10,
        options=ONCE,
    )


class BakeOptions(Tolerance):
    reduce_keys: BoolProperty(
        name="Reduce Keys",
        description="Give the new action few Bezier keys within the tolerance, instead of one on every frame",
        options=ONCE,
    )


@offering(options_of(Settings, "detect"))
class GroundOptions:
    """For every job that finds contacts."""


class GroundName:
    """An operator cannot hold an object, so it takes the name of what the panel holds."""

    ground_mesh: StringProperty(
        name="Ground Mesh", description="The name of the object to walk on; empty for none", options=ONCE
    )


@offering(one for one in options_of(Settings) if one.name == "keep_path")
class KeepPath:
    """Apart, since Compare takes no other option of the correction."""


@offering(one for one in options_of(Settings, "correct") if one.name != "keep_path")
class TakeOptions(GroundOptions, KeepPath):
    """For Fix Feet and Retarget."""


@offering(options_of(KovarOptions))
class KovarChoices:
    """For that level alone."""


@offering(options_of(Settings, "fix"))
class FixOptions(TakeOptions, KovarChoices):
    use_range: BoolProperty(
        name="Frame Range",
        description="Correct only these frames, easing in and out. Keys outside them stay as they are",
        options=ONCE,
    )
    frame_start: IntProperty(name="Start Frame", description="The first frame of the range", default=1, options=ONCE)
    frame_end: IntProperty(name="End Frame", description="The last frame of the range", default=250, options=ONCE)
    output: EnumProperty(name="Output", description="Where the correction goes", items=_OUTPUTS, options=ONCE)


@offering((*options_of(Settings, "retarget"), *options_of(Placement)))
class RetargetOptions(TakeOptions):
    fit_axes: BoolProperty(
        name="Fit Axes",
        description="If the target is a figure, fit its joints' axes to the performer. Its other actions follow them",
        options=ONCE,
    )


def noted(chosen: Any) -> str:
    """JSON of the options that a job was given, for `Remembered`."""
    if isinstance(chosen, Remembered):
        return json.dumps(chosen.given)
    given = chosen.as_keywords(ignore=("source", "target")) if hasattr(chosen, "as_keywords") else {}
    return json.dumps(
        {name: one for name, one in given.items() if chosen.properties.is_property_set(name)}, default=list
    )


class Remembered:
    """Stands in for the operator that made a result."""

    def __init__(self, scene: Any, text: str, **changed: Any) -> None:
        self.given: dict[str, Any] = json.loads(text) | changed
        self.properties, self.ground_mesh = self, ""
        for one in scene.gaitrig.bl_rna.properties:
            if one.type != "POINTER":
                setattr(self, one.identifier, one.default_array[:] if getattr(one, "is_array", False) else one.default)
        vars(self).update(self.given)

    def is_property_set(self, name: str) -> bool:
        return name in self.given


def _values(chosen: Any, options: Iterable[Option]) -> dict[str, Any]:
    """By the names of the core's fields."""
    values = {}
    for one in options:
        value = getattr(chosen, one.key)
        if one.choices:
            value = {"ON": True, "OFF": False}.get(value) if one.default is None else value.lower()
        elif isinstance(value, float):
            value = float(f"{value:.7g}")  # Blender's floats are single, so its 9.81 is not Python's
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
    offered = (one for one in options_of(Settings, "detect", "correct", "retarget") if hasattr(options, one.key))
    chosen = Settings(**_values(options, offered))
    return replace(chosen, cyclic=True) if marked_cyclic and chosen.cyclic is None else chosen


def for_capture(chosen: Settings, options: Any, from_video: bool, pinned_root: bool) -> Settings:
    """With what the take calls for, unless the operator was told otherwise."""
    stays = pinned_root and options.root == "HIPS" and options.properties.is_property_set("root")
    return chosen.for_capture(
        from_video and not options.properties.is_property_set("denoise"), pinned_root and not stays
    )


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
