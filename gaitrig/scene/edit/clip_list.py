"""The Edit panel's list of clips, and the settings that Loop shares with its operator."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type, func-returns-value"

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import CollectionProperty, EnumProperty, IntProperty, PointerProperty
from bpy.types import Action, Object, PropertyGroup

from ..armature.actors import players_of
from ..flags import FIXED, ONCE
from ..registry import add_classes, add_property

# The numbers are what a .blend file holds: never change them.
_TRAVELS = [
    ("AUTO", "As the Clip", "Travel if the clip does, and run in place if it does", 0),
    ("TRAVEL", "Travelling", "Go on in a straight line, lap after lap", 1),
    ("IN_PLACE", "In Place", "Stay on the spot, for a game engine to move at the speed that is reported", 2),
]


class LoopOptions:
    repeat: IntProperty(
        name="Laps", description="How many laps to key. It plays on beyond them", default=1, min=1, options=ONCE
    )
    travel: EnumProperty(name="Travel", description="Whether the loop gets anywhere", items=_TRAVELS, options=ONCE)


def _note_armature(row: Any, context: Any) -> None:
    """Now, since the action may no longer play when it is used."""
    players = players_of(row.action) if row.action else []
    row.armature = players[0] if len(players) == 1 else None


class GaitRigClip(PropertyGroup):
    action: PointerProperty(type=Action, name="Action", description="The clip's motion", update=_note_armature)
    armature: PointerProperty(
        type=Object,
        name="Made For",
        description="The armature that the action belongs to. If this is empty, it is found by the action's bones",
        poll=lambda _, one: one.type == "ARMATURE",
    )


class GaitRigEditChoices(LoopOptions, PropertyGroup):
    clips: CollectionProperty(type=GaitRigClip, description="The actions that the edits work on")
    active_clip: IntProperty(name="Clip", description="The clip that the buttons beside the list act on", options=FIXED)


def register(undo: ExitStack) -> None:
    add_classes(undo, GaitRigClip, GaitRigEditChoices)
    add_property(undo, bpy.types.Scene, PointerProperty(type=GaitRigEditChoices), "gaitrig_edit")
