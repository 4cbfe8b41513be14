"""The choices of the main jobs, as properties that the operators and the panel both mix in."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type, func-returns-value"

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, IntProperty, StringProperty

from ...core.character import Placement
from ...core.correct.kovar.options import KovarOptions
from ...core.correct.settings import Settings
from ...core.option_fields import Option, options_of
from ..flags import ONCE

_Class = TypeVar("_Class", bound=type)
_BY_UNIT: dict[str, Any] = {
    "": {"subtype": "FACTOR"},
    "s": {"subtype": "TIME_ABSOLUTE", "unit": "TIME_ABSOLUTE"},
    "rad": {"subtype": "ANGLE", "step": 100},
    "m": {"subtype": "DISTANCE"},
}
_OUTPUTS = [
    ("ACTION", "New Action", "A corrected copy of the action", 0),
    ("LAYER", "NLA Layer", "Only the correction, as an additive strip above the original", 1),
]


def _property(one: Option) -> Any:
    common: dict[str, Any] = {"name": one.label, "description": one.help, "options": ONCE}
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
        cls.__annotations__ = {one.key: _property(one) for one in options} | cls.__annotations__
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


@offering(options_of(Placement))
class RetargetOptions(TakeOptions):
    fit_axes: BoolProperty(
        name="Fit Axes",
        description="If the target is a figure, fit its joints' axes to the performer. Its other actions follow them",
        options=ONCE,
    )
