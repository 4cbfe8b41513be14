"""What the panel remembers, stored on the scene."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type, func-returns-value"

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import (
    EnumProperty,
    FloatProperty,
    PointerProperty,
)
from bpy.types import PropertyGroup

from ...core.correct.settings import Settings
from ...core.option_fields import options_of
from ..figure.fields import JOINTS
from ..fix.options import BakeOptions, FixOptions, RetargetOptions, property_of
from ..live.following import follow_options
from ..meshes import SURFACE_TYPES
from ..registry import FIXED, add_classes, add_property, redraw, switch
from .records import EFFECTORS

_HELPS = {one.name: one.help for one in options_of(Settings)}


def _object(name: str, description: str, types: tuple[str, ...]) -> Any:
    def is_offered(options: Any, one: Any) -> bool:
        return one.type in types and one.name in options.id_data.objects

    return PointerProperty(
        name=name,
        description=description,
        type=bpy.types.Object,
        poll=is_offered,
    )


def _set_physics(options: Any, number: int) -> None:
    options.balance, options.physics = number == 1, number == 2


def _live(name: str, *others: str) -> Any:
    """The option, with a result that follows it. It needs the `others` to have any effect."""
    option = next(one for one in options_of(Settings) if one.name == name)
    return property_of(option, update=lambda _, context: follow_options(context, name, *others))


class GaitRigOptions(FixOptions, RetargetOptions, BakeOptions, PropertyGroup):
    strength: _live("strength")
    left: _live("left")
    right: _live("right")
    physics_strength: _live("physics_strength", "physics")
    live: switch("Live", "Update the result as soon as a contact, Strength, a leg or a bone of the map is changed")
    source: _object("Source", "The armature that has the motion. Left empty, it is inferred", ("ARMATURE",))
    target: _object("Target", "The character's armature. Left empty, it is inferred", ("ARMATURE",))
    ground_mesh: _object("Mesh", "An object to walk on: the feet land on it and tilt to it", SURFACE_TYPES)
    plotted_joint: EnumProperty(
        name="Joint", description="The figure's joint to look at", items=JOINTS, default="left_knee", options=FIXED
    )
    physics_level: EnumProperty(  # only a view of the two switches, which are what is stored
        name="Physics",
        description="How far the take is made to obey physics",
        items=[
            ("OFF", "Off", "Leave the body's weight as the take has it", 0),
            ("BALANCE", "Balance", _HELPS["balance"], 1),
            ("FULL", "Full", _HELPS["physics"], 2),
        ],
        get=lambda options: 2 if options.physics else int(options.balance),
        set=_set_physics,
        options=FIXED,
    )
    listed_site: EnumProperty(
        name="Show",
        description="Whose contacts the list shows",
        items=[("ALL", "All Sites", "Every contact", 0), *((*one[:3], one[3] + 1) for one in EFFECTORS)],
        options=FIXED,
    )
    show_overlay: switch("Overlay", "Draw the contacts of the active armature in the viewport and the timeline")
    show_footprints: switch("Footprints", "Mark each contact on the floor")
    show_pivots: switch("Pivots", "Mark what touches on this frame, coloured by kind")
    show_trails: switch("Trails", "Draw the path of each foot, with foot sliding in red")
    show_bars: switch("Timeline Bars", "Draw the contacts in the Timeline and the Dope Sheet")
    show_bone_map: switch(
        "Show Bones", "Draw the mapped bones: left blue, right green, in doubt orange, the Bone Map's row white", False
    )
    trail_s: FloatProperty(
        name="Trail Length",
        description="How many seconds of the trails are drawn before and after the current frame",
        default=2.0,
        min=0.1,
        soft_max=10.0,
        subtype="TIME_ABSOLUTE",
        unit="TIME_ABSOLUTE",
        update=lambda _, context: redraw(),
        options=FIXED,
    )


def register(undo: ExitStack) -> None:
    add_classes(undo, GaitRigOptions)
    add_property(undo, bpy.types.Scene, PointerProperty(type=GaitRigOptions))
