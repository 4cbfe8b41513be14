"""A warp's settings. They are kept on the action that is warped, and its result points back at it."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type, func-returns-value"

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Action, Object, PropertyGroup

from ...core.edit.warping.bands import MOST_GAIN, Band
from ...core.edit.warping.offsets import FADE_S
from ...core.edit.warping.stride import RANGES, Pace
from ...core.errors import GaitRigError
from ..armature.actors import playing_action
from ..armature.subject import armature_of
from ..flags import FIXED
from ..registry import add_classes, add_property
from ..stored import results

VERSION = 1
BANDS_HZ = {"slow": (0.0, 1.5), "medium": (1.5, 4.0), "quick": (4.0, float("inf"))}
# The numbers are what a .blend file holds: never change them.
_WAYS = [
    ("BOTH", "Both", "Change stride and cadence together, as people do", 0),
    ("STRIDE", "Stride", "Take longer or shorter steps, at the same cadence", 1),
    ("CADENCE", "Cadence", "Take the same steps, quicker or slower", 2),
    ("CUSTOM", "Set Stride", "Choose the stride, and let the cadence make up the speed", 3),
]


def _factor(name: str, description: str) -> Any:
    low, high = RANGES[name.lower()]
    limits: Any = {"min": low, "max": high, "soft_min": 0.6, "soft_max": 1.4 if name == "Stride" else 2.0}
    return FloatProperty(name=f"{name} (×)", description=description, default=1.0, step=5, options=FIXED, **limits)


def _gain(name: str, what: str) -> Any:
    description = f"Scale {what}. At 1 it stays as it is"
    return FloatProperty(
        name=f"{name} (×)", description=description, default=1.0, min=0.0, max=MOST_GAIN, options=FIXED
    )


class GaitRigTurn(PropertyGroup):
    """Its `name` is the joint's."""

    turn: FloatVectorProperty(name="Turn (rad)", description="Axis times angle, in the joint's axes", options=FIXED)


class GaitRigOffset(PropertyGroup):
    frame: FloatProperty(name="Frame", description="Its frame in the action that is warped", step=100, options=FIXED)
    fade_s: FloatProperty(
        name="Fade (s)",
        description="Seconds over which the offset comes, and over which it goes",
        default=FADE_S,
        min=0.05,
        soft_max=5.0,
        options=FIXED,
    )
    shift_m: FloatVectorProperty(name="Shift (m)", description="How far the pelvis moves, in metres", options=FIXED)
    turns: CollectionProperty(type=GaitRigTurn, description="How far each joint turns")


class GaitRigFootprint(PropertyGroup):
    object: PointerProperty(type=Object, name="Object", description="What the animator drags")
    side: IntProperty(name="Side", description="0 for left and 1 for right", min=0, max=1, options=FIXED)
    time_s: FloatProperty(name="Time (s)", description="A time in its stance, in the source", options=FIXED)
    home: FloatVectorProperty(name="Home", description="Its place and heading when unmoved", size=4, options=FIXED)
    met: FloatVectorProperty(name="Met", description="Its move at the last warp", size=4, options=FIXED)


class GaitRigWarp(PropertyGroup):
    version: IntProperty(name="Version", description="Of what is stored here", options=FIXED)
    speed: _factor("Speed", "Times the action's own speed")
    way: EnumProperty(name="By", description="How the speed is changed", items=_WAYS, options=FIXED)
    stride: _factor("Stride", "Times the action's own stride length")
    slow: _gain("Slow", "motion under 1.5 Hz, such as the swing of arms and hips")
    medium: _gain("Medium", "motion from 1.5 to 4 Hz, such as the bounce of each step")
    quick: _gain("Quick", "motion over 4 Hz, such as impacts and jitter")
    offsets: CollectionProperty(type=GaitRigOffset, description="The poses that are faded in and out")
    active_offset: IntProperty(name="Offset", description="The offset that the buttons act on", options=FIXED)
    footprints: CollectionProperty(type=GaitRigFootprint, description="Where each foot is to land")
    live: BoolProperty(
        name="Update on Release", description="Warp whenever a footprint is let go", default=True, options=FIXED
    )
    source: PointerProperty(type=Action, name="Source", description="The action that this one is the warp of")
    result: PointerProperty(type=Action, name="Result", description="The warp of this action")
    notes: StringProperty(name="Notes", description="What the last warp could not meet")


def owner_of(context: Any) -> Any:
    """The armature to work on. Selecting a footprint means its armature."""
    active = context.view_layer.objects.active
    return (active and active.gaitrig_footprint_of) or armature_of(context)


def source_of(owner: Any, action: Any) -> Any:
    """The action that `action` is the latest warp of, on this armature or on any, or else itself."""
    if action and (row := results.link_to(owner, "WARP", action)):
        return row.original
    source = action and action.gaitrig_warp.source
    return source if source and source.gaitrig_warp.result == action else action


def settings_of(owner: Any) -> Any:
    """None if nothing plays."""
    source = source_of(owner, owner and playing_action(owner))
    return source.gaitrig_warp if source else None


def check_writable(source: Any) -> None:
    if source.library:
        raise GaitRigError("it is linked from another file", "Make it local", source=source.name)
    if source.gaitrig_warp.version > VERSION:
        raise GaitRigError("a later GaitRig stored its warp", "Update GaitRig", source=source.name)


def pace(chosen: Any) -> Pace:
    speed, stride = round(chosen.speed, 6), round(chosen.stride, 6)
    if chosen.way == "CADENCE":
        return Pace(cadence=speed)
    return Pace(speed, {"BOTH": None, "STRIDE": speed, "CUSTOM": stride}[chosen.way])


def bands(chosen: Any) -> list[Band]:
    return [Band(*edges_hz, getattr(chosen, name)) for name, edges_hz in BANDS_HZ.items()]


def register(undo: ExitStack) -> None:
    add_classes(undo, GaitRigTurn, GaitRigOffset, GaitRigFootprint, GaitRigWarp)
    add_property(undo, bpy.types.Action, PointerProperty(type=GaitRigWarp), "gaitrig_warp")
    armature = PointerProperty(type=Object, name="Footprint Of", description="The armature that steps here")
    add_property(undo, bpy.types.Object, armature, "gaitrig_footprint_of")
