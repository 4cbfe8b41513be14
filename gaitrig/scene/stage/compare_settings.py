"""The Compare panel's settings, which its operator shares."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type, func-returns-value"

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, PointerProperty, StringProperty
from bpy.types import PropertyGroup

from ...core.report.comparison.versions import title
from .. import compat
from ..registry import ONCE, add_classes, add_property

# The numbers are what a .blend file holds: never change them.
_WHATS = [
    ("FIX", "Before and After", "The original action and its fix. With no fix yet, one is worked out to show", 0),
    ("LEVELS", "Levels", "The original action at several levels of correction", 1),
    ("JOINTS", "Joint Models", "The original action on figures with different joints", 2),
    ("ACTIONS", "Actions", "Several actions of this armature", 3),
    ("SELECTED", "Selected Armatures", "What each selected armature plays", 4),
]
LEVEL_ITEMS = [
    ("BEFORE", "Before", "No correction", 1),
    ("GLOBAL", "Global", "Only the path of the hips is scaled and shifted", 2),
    ("STRIDE", "Stride", "The thesis's second layer, which corrects each stride", 4),
    ("FRAME", "Frame", "The thesis's third layer, which corrects each frame", 8),
    ("KOVAR", "Kovar", "The footskate cleanup of Kovar, Schreiner and Gleicher", 16),
    ("SMOOTH", "Smooth", "GaitRig's own", 32),
]
JOINT_ITEMS = [
    (name.upper(), title(name), words, number)
    for name, words, number in (
        ("anatomical", "Oblique axes and a sliding knee", 1),
        ("robotic", "Square axes", 2),
        ("robotic_hinge", "Square axes, and ankles of one axis", 4),
    )
]
_ARRANGEMENTS = [
    ("SIDE", "Side by Side", "Each in its own lane", 0),
    ("OVERLAP", "Overlap", "Translucent, in one place", 1),
]
_BODIES = [("SKINNED", "Skinned", "The character's own skin, or a mannequin", 0), ("SKELETON", "Skeleton", "Bones", 1)]
_SEVERAL: Any = {"SKIP_SAVE", "ENUM_FLAG"}
ACTION_FIELDS = ("action_1", "action_2", "action_3", "action_4")


def _action() -> Any:
    return StringProperty(name="Action", description="An action to show. With none named, all that fit", options=ONCE)


def _switch(name: str, description: str) -> Any:
    return BoolProperty(name=name, description=description, default=True, options=ONCE)


class CompareOptions:
    what: EnumProperty(name="Compare", description="What to set against each other", items=_WHATS, options=ONCE)
    levels: EnumProperty(
        name="Levels",
        description="The levels to show. Shift-click for several",
        items=LEVEL_ITEMS,
        default={"BEFORE", "GLOBAL", "SMOOTH"},
        options=_SEVERAL,
    )
    joints: EnumProperty(
        name="Joints",
        description="The joint models to show. Shift-click for several",
        items=JOINT_ITEMS,
        default={"ANATOMICAL", "ROBOTIC"},
        options=_SEVERAL,
    )
    action_1: _action()
    action_2: _action()
    action_3: _action()
    action_4: _action()
    arrangement: EnumProperty(name="Layout", description="Where the figures stand", items=_ARRANGEMENTS, options=ONCE)
    body: EnumProperty(name="Body", description="How the figures are drawn", items=_BODIES, options=ONCE)
    labels: _switch("Labels", "Name each figure")
    close_up: _switch("Close-up", "Add a close-up of the feet")
    marks: _switch("Marks", "Draw footprints and slide trails")
    blind: BoolProperty(
        name="Blind Test",
        description="Shuffle the figures, hide labels and marks, and write a key and a questionnaire beside the video",
        options=ONCE,
    )
    film: StringProperty(
        name="Video",
        description="The new .mp4 file that Render Animation will write for the blind test",
        subtype="FILE_PATH",
        options=ONCE | compat.RELATIVE_PATH,
    )


class GaitRigCompareChoices(CompareOptions, PropertyGroup):
    origin: PointerProperty(name="Origin", description="The scene that this comparison is of", type=bpy.types.Scene)


def register(undo: ExitStack) -> None:
    add_classes(undo, GaitRigCompareChoices)
    add_property(undo, bpy.types.Scene, PointerProperty(type=GaitRigCompareChoices), "gaitrig_compare")
