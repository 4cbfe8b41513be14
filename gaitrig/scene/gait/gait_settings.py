"""The Gait panel's settings, which its operators share."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type, func-returns-value"

from contextlib import ExitStack

import bpy
from bpy.props import EnumProperty, PointerProperty, StringProperty
from bpy.types import PropertyGroup

from ..flags import ONCE
from ..registry import add_classes, add_property

# The numbers are what a .blend file holds: never change them.
_SIDES = [
    ("BOTH", "Both", "Either foot", 0),
    ("LEFT", "Left", "The left foot", 1),
    ("RIGHT", "Right", "The right foot", 2),
]
_EVENTS = [
    ("ANY", "Any Event", "Each of the four", 0),
    ("STRIKE", "Strike", "The foot lands", 1),
    ("FLAT", "Foot Flat", "The whole sole is down", 2),
    ("HEEL_OFF", "Heel Off", "The heel lifts", 3),
    ("OFF", "Toe Off", "The foot leaves the ground", 4),
]
_PLACES = [
    ("SCENE", "Scene", "The scene's markers, which the Timeline and the Video Sequencer show", 0),
    ("ACTION", "Action", "The action's pose markers, which go with it into NLA strips and other files", 1),
]


class EventFilter:
    side: EnumProperty(name="Side", description="Whose events to go to", items=_SIDES, options=ONCE)
    event: EnumProperty(name="Event", description="Which events to go to", items=_EVENTS, options=ONCE)


class MarkerPlace:
    place: EnumProperty(name="Markers In", description="Where the markers are", items=_PLACES, options=ONCE)


class MarkerName:
    marker_name: StringProperty(
        name="Name", description="What the markers are called, before L or R", default="Step", options=ONCE
    )


class GaitRigGaitChoices(EventFilter, MarkerPlace, MarkerName, PropertyGroup):
    pass


def register(undo: ExitStack) -> None:
    add_classes(undo, GaitRigGaitChoices)
    add_property(undo, bpy.types.Scene, PointerProperty(type=GaitRigGaitChoices), "gaitrig_gait")
