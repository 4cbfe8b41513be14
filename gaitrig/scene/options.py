"""The panel's choices, stored on the scene. Fix Feet has the same ones as operator properties."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type, func-returns-value"

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty
from bpy.types import PropertyGroup

from ..core.correct.settings import Settings
from ..core.errors import GaitRigError
from .redraw import redraw
from .registry import add_classes, add_property
from .timing import Span

_DEFAULTS = Settings()
_LEVELS = [
    ("GLOBAL", "Global", "Only scale and shift the path of the hips; every joint keeps its rotation", 0),
    ("SMOOTH", "Smooth", "Also plant each foot, easing the hips and legs to suit", 1),
]
_LOOPS = [
    ("AUTO", "Auto", "Keep the action closed if it is marked as cyclic or ends as it begins", 0),
    ("ON", "Yes", "Make the correction the same at both ends", 1),
    ("OFF", "No", "Correct the two ends independently", 2),
]
_ONCE: Any = {"SKIP_SAVE"}  # a script gets the defaults, not what the last call used


class FixOptions:
    level: EnumProperty(
        name="Level", description="How much may change", items=_LEVELS, default=_DEFAULTS.level.upper(), options=_ONCE
    )
    strength: FloatProperty(
        name="Strength",
        description="The share of the correction that is applied, from 0 to 1",
        default=_DEFAULTS.strength,
        min=0.0,
        max=1.0,
        subtype="FACTOR",
        options=_ONCE,
    )
    left: BoolProperty(name="Left", description="Correct the left foot", default=_DEFAULTS.left, options=_ONCE)
    right: BoolProperty(name="Right", description="Correct the right foot", default=_DEFAULTS.right, options=_ONCE)
    use_range: BoolProperty(
        name="Frame Range",
        description="Correct only these frames, easing in and out. Keys outside them stay as they are",
        options=_ONCE,
    )
    frame_start: IntProperty(name="Start", description="The first frame of the range", default=1, options=_ONCE)
    frame_end: IntProperty(name="End", description="The last frame of the range", default=250, options=_ONCE)
    cyclic: EnumProperty(name="Loop", description="Whether the action is a cycle", items=_LOOPS, options=_ONCE)
    denoise: BoolProperty(
        name="Remove Jitter",
        description="First remove spikes and jitter from the whole body, without lag. For noisy captures",
        default=_DEFAULTS.denoise,
        options=_ONCE,
    )


def settings(options: Any, span: Span, marked_cyclic: bool) -> Settings:
    if options.use_range and (options.frame_end <= span.first or options.frame_start >= span.last):
        cause = f"frames {options.frame_start} to {options.frame_end} lie outside the action"
        raise GaitRigError(cause, f"Choose a range within frames {span.first} to {span.last}")
    return Settings(
        level=options.level.lower(),
        strength=options.strength,
        left=options.left,
        right=options.right,
        range_s=(span.time_s(options.frame_start), span.time_s(options.frame_end)) if options.use_range else None,
        cyclic={"ON": True, "OFF": False, "AUTO": marked_cyclic or None}[options.cyclic],
        denoise=options.denoise,
    )


def _switch(name: str, description: str) -> Any:
    return BoolProperty(
        name=name, description=description, default=True, update=lambda _, context: redraw(), options=set()
    )


class GaitRigOptions(FixOptions, PropertyGroup):
    show_overlay: _switch("Overlay", "Draw the contacts of the active armature in the viewport and the timeline")
    show_footprints: _switch("Footprints", "Mark each contact on the floor")
    show_pivots: _switch("Pivots", "Mark what each planted foot rests on, coloured by kind")
    show_trails: _switch("Trails", "Draw the path of each foot, red where it slides")
    show_bars: _switch("Timeline Bars", "Draw the contacts in the Timeline and the Dope Sheet")
    trail_s: FloatProperty(
        name="Trail Length",
        description="How many seconds of the trails are drawn before and after the current frame",
        default=2.0,
        min=0.1,
        soft_max=10.0,
        subtype="TIME_ABSOLUTE",
        unit="TIME_ABSOLUTE",
        update=lambda _, context: redraw(),
        options=set(),
    )


def register(undo: ExitStack) -> None:
    add_classes(undo, GaitRigOptions)
    add_property(undo, bpy.types.Scene, PointerProperty(type=GaitRigOptions))
