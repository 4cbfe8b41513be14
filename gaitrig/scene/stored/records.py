"""What GaitRig stores on an action, and so in the .blend file. docs/scripting.md describes it."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type, func-returns-value"

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from string import capwords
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

from ...core.body.parts import foot_names, label
from ...core.body.roles import MOST_LEGS
from ...core.errors import GaitRigError
from .. import compat
from ..animation.timing import clock_of
from ..registry import FIXED, add_classes, add_property, redraw

VERSION = 3
FURTHEST_MOVE_M = 1.0
_staying: list[bool] = []
revision = 0  # counts edits, so that a cache can tell that there was one

# The numbers are what a .blend file holds: never change them.
_OF_PEOPLE = [
    ("LEFT_FOOT", "Left Foot", "The left foot", 0),
    ("RIGHT_FOOT", "Right Foot", "The right foot", 1),
    ("LEFT_HAND", "Left Hand", "The left hand", 2),
    ("RIGHT_HAND", "Right Hand", "The right hand", 3),
    ("LEFT_KNEE", "Left Knee", "The left knee", 4),
    ("RIGHT_KNEE", "Right Knee", "The right knee", 5),
    ("LEFT_SHIN", "Left Shin", "The left shin", 6),
    ("RIGHT_SHIN", "Right Shin", "The right shin", 7),
    ("LEFT_ELBOW", "Left Elbow", "The left elbow", 8),
    ("RIGHT_ELBOW", "Right Elbow", "The right elbow", 9),
    ("SEAT", "Seat", "The buttocks", 10),
    ("BELLY", "Belly", "The front of the hips", 11),
    ("BACK", "Back", "The upper back", 12),
    ("CHEST", "Chest", "The chest", 13),
    ("HEAD", "Head", "The head", 14),
]
# From 100 on: front, hind, middle, 2nd, 3rd and so on.
_PAWS = dict.fromkeys(foot for count in range(4, MOST_LEGS + 1, 2) for foot in foot_names(count))
EFFECTORS = _OF_PEOPLE + [
    (foot.upper(), capwords(label(foot)), f"An animal's {label(foot)}", number)
    for number, foot in enumerate(_PAWS, 100)
]
SUPPORTS = [
    ("GROUND", "Ground", "The floor, or the ground mesh", 0),
    ("UNSEEN", "Unseen", "Something that the take does not show, such as a chair, a rung or a wall", 1),
    ("OBJECT", "Object", "An object of the scene, still or animated", 2),
    ("LEFT_HAND", "Left Hand", "Its own left hand", 3),
    ("RIGHT_HAND", "Right Hand", "Its own right hand", 4),
    ("HIPS", "Hips", "Its own hips", 5),
    ("CHEST", "Chest", "Its own chest", 6),
    ("HEAD", "Head", "Its own head", 7),
    ("LEFT_THIGH", "Left Thigh", "Its own left thigh", 8),
    ("RIGHT_THIGH", "Right Thigh", "Its own right thigh", 9),
    ("LEFT_KNEE", "Left Knee", "Its own left knee", 10),
    ("RIGHT_KNEE", "Right Knee", "Its own right knee", 11),
]
PIVOTS = [
    ("AUTO", "Roll", "Hold whichever point of the sole is lowest, so that the foot rolls as captured", 0),
    ("HEEL", "Heel", "Hold the heel", 1),
    ("FLAT", "Flat", "Hold the whole sole", 2),
    ("TOE", "Toe", "Hold the ball of the foot", 3),
    ("TOE_END", "Toe End", "Hold the tips of the toes", 4),
]
HAND_PIVOTS = [
    ("AUTO", "Auto", "Hold the wrist or the fingers, whichever the hand rests on", 0),
    ("WRIST", "Wrist", "Hold the wrist", 1),
    ("FINGERS", "Fingers", "Hold the fingers", 2),
]
MODES = [
    ("PLANT", "Plant", "Hold it still", 0),
    ("SLIDE", "Slide", "An intended slide: keep it on its support, but let it move along it", 1),
    ("SUPPRESSED", "None", "There is no contact here, whatever detection finds", 2),
]
_ORIGINS = [("DETECTED", "Detected", "Replaced by the next detection", 0), ("USER", "Edited", "Always kept", 1)]


def _edited(row: Any, context: Any) -> None:
    global revision
    revision += 1
    row.origin, row.from_capture = "USER", False
    redraw()


def _start_edited(row: Any, context: Any) -> None:
    _edited(row, context)
    if row.frame_end < row.frame_start:
        row.frame_end = row.frame_start


def _end_edited(row: Any, context: Any) -> None:
    _edited(row, context)
    if row.frame_start > row.frame_end:
        row.frame_start = row.frame_end


def supports_of(effector: str) -> list[Any]:
    """Only a hand rests on its own body."""
    return [one for one in SUPPORTS if one[0] != effector] if effector.endswith("HAND") else SUPPORTS[:3]


def _site_edited(row: Any, context: Any) -> None:
    _edited(row, context)
    if all(row.support != one[0] for one in supports_of(row.effector)):
        row.support = "UNSEEN"
    if row.support != "GROUND" or not pivot_name(row) or row.effector.lower() in _PAWS:
        _upgrade(row.id_data)


def _upgrade(action: Any) -> None:
    """Earlier versions knew only feet and hands on the ground, so their rows read as they are.

    A result of version 1 stays at that, which tells that its checksum and its tokens are not to be trusted.
    """
    for record in action.gaitrig:
        if record.version == 2 or (record.version < 2 and not (record.report or record.checksum)):
            record.version = VERSION


def _object_edited(row: Any, context: Any) -> None:
    _edited(row, context)
    row.object_name = row.object.name_full if row.object else ""
    if row.object:
        row.support = "OBJECT"


class GaitRigContact(PropertyGroup):
    effector: EnumProperty(
        name="Site",
        description="The part of the body that touches",
        items=EFFECTORS,
        update=_site_edited,
        options=FIXED,
    )
    support: EnumProperty(name="On", description="What it touches", items=SUPPORTS, update=_site_edited, options=FIXED)
    object: PointerProperty(
        type=Object,
        name="Object",
        description="The object that it is pinned to",
        poll=lambda _, one: one.name in bpy.context.scene.objects,
        update=_object_edited,
    )
    object_name: StringProperty(description="What the object was called, for when it is gone")
    frame_start: IntProperty(
        name="Start Frame", description="The first frame of the contact", update=_start_edited, options=FIXED
    )
    frame_end: IntProperty(
        name="End Frame", description="The last frame of the contact", update=_end_edited, options=FIXED
    )
    pivot: EnumProperty(name="Pivot", description="What is held still", items=PIVOTS, update=_edited, options=FIXED)
    hand_pivot: EnumProperty(
        name="Pivot", description="What is held still", items=HAND_PIVOTS, update=_edited, options=FIXED
    )
    mode: EnumProperty(name="Mode", description="How it is held", items=MODES, update=_edited, options=FIXED)
    move_m: FloatVectorProperty(
        name="Move (m)",
        description="How far the footprint is moved, ahead and to its left. Only the level Smooth does so",
        size=2,
        min=-FURTHEST_MOVE_M,
        max=FURTHEST_MOVE_M,
        step=1,
        precision=3,
        update=_edited,
        options=FIXED,
    )
    keyed_move_m: FloatVectorProperty(
        name="Keyed Move (m)", description="How much of that Retarget has put in the keys", size=2, options=FIXED
    )
    origin: EnumProperty(
        name="Origin", description="Whether it was detected or is yours", items=_ORIGINS, options=FIXED
    )
    from_capture: BoolProperty(description="Whether Retarget copied it from the source's edits", options=FIXED)
    confidence: FloatProperty(
        name="Confidence",
        description="How sure detection is of it",
        subtype="FACTOR",
        default=1.0,
        min=0.0,
        max=1.0,
        options=FIXED,
    )
    phases: StringProperty(description="JSON: each pivot that the foot rolls over, with its first frame")
    # That span stays suppressed when the contact is moved away.
    was_detected: BoolProperty(description="Whether detection put it somewhere", options=FIXED)
    detected_effector: EnumProperty(description="The site that it was detected on", items=EFFECTORS, options=FIXED)
    detected_start: IntProperty(name="Start Frame", description="As detected", options=FIXED)
    detected_end: IntProperty(name="End Frame", description="As detected", options=FIXED)


@contextmanager
def without_going() -> Iterator[None]:
    """Choosing a contact then leaves the current frame as it is."""
    _staying.append(True)
    try:
        yield
    finally:
        _staying.pop()


def _go_to_contact(record: Any, context: Any) -> None:
    if context.area and not _staying and 0 <= record.active_contact < len(record.contacts):
        row = record.contacts[record.active_contact]
        from ..armature.subject import Subject, armature_of, hindrance

        owner, scene = armature_of(context), context.scene
        clock = clock_of(scene) if hindrance(owner, to_change=False) else Subject.of(owner).clock(scene)
        if not row.frame_start <= clock.to_action(scene.frame_current) <= row.frame_end:
            scene.frame_current = round(clock.to_scene(row.frame_start))


class GaitRigRecord(PropertyGroup):
    version: IntProperty(description="The version of this stored format")
    slot: IntProperty(description="The handle of the action slot that this is about")
    token: StringProperty(description="Stands for this action as a source, whatever it is called")
    named: StringProperty(description="Its name when the token was last used, which tells it from a copy")
    # On every result
    armature: StringProperty(description="The token of the armature that it was made for")
    checksum: StringProperty(description="Of the action as it was made, to tell whether it has been touched since")
    options: StringProperty(description="JSON: the options that Fix Feet or Retarget was given to make it")
    # On an original action
    contacts: CollectionProperty(type=GaitRigContact, description="Where the body touches something")
    active_contact: IntProperty(
        name="Contact", description="Click to go to this contact", update=_go_to_contact, options=FIXED
    )
    notes: StringProperty(description="What detection found, a line each")
    from_video: BoolProperty(
        name="From Video",
        description="Remove Jitter is on for this action, whatever it is for others",
        options=FIXED,
    )
    pinned_root: BoolProperty(
        name="Recover Pinned Root",
        description="This action has no travel, so find it from the feet in all three axes",
        options=FIXED,
    )
    fixed: PointerProperty(type=Action, description="The latest fixed action made from this one")
    wrists: StringProperty(description="JSON: the bones of the left and the right wrist")
    site_bones: StringProperty(description="JSON: for each site but the feet and hands, the bones that it lies between")
    paws: StringProperty(description="JSON: the sites of an animal's feet. Empty for a person")
    # On a retargeted action, which also has a report
    capture: StringProperty(description="The name of the action or file that this one was retargeted from")
    source: StringProperty(description="The tokens of the armature and the action that it was retargeted from")
    packed: StringProperty(description="On a figure: the captured rotations, to decompose again", options={"HIDDEN"})
    # On a fixed action
    original: PointerProperty(type=Action, description="The action that this one was made from")
    report: StringProperty(description="JSON: the metrics before and after, and the frames that are still poor")
    held: StringProperty(description="JSON: the values of the channels that the original does not animate")
    # On a reduced copy
    dense: PointerProperty(type=Action, description="The action whose keys were reduced to make this one")


def sites_of(record: Any) -> list[str]:
    """The effectors of the body in which its contacts were last detected."""
    return [one.upper() for one in json.loads(record.paws)] if record.paws else [one[0] for one in _OF_PEOPLE]


def pivot_name(row: Any) -> str:
    """The property that holds this contact's pivot. Empty for a site that has none."""
    return {"HAND": "hand_pivot", "FOOT": "pivot"}.get(row.effector[-4:], "")


def object_name(row: Any) -> str:
    """What the core calls the object that a contact is pinned to."""
    return "" if row.support != "OBJECT" else row.object.name_full if row.object else row.object_name


def find(action: Any, slot: int) -> Any:
    """The action's record for this slot, or None."""
    return next((one for one in action.gaitrig if not compat.is_shared(action) or compat.slot_in(one) == slot), None)


def ensure(action: Any, slot: int) -> Any:
    record = find(action, slot)
    if record is None:
        record = action.gaitrig.add()
        record.version, record.slot = VERSION, slot
    return record


def check_version(action: Any) -> None:
    if any(record.version > VERSION for record in action.gaitrig):
        raise GaitRigError("its contacts were saved by a later GaitRig", "Update the add-on", source=action.name)


def with_contacts(action: Any, slot: int) -> Any:
    """The record that holds the action's contacts, which for a fix is its original's. None if there is none."""
    record = find(action, slot)
    return find(record.original, slot) if record and record.original else record


def capture_of(record: Any) -> tuple[bool, bool]:
    """Whether it is from video, and whether its root is pinned. There may be no record."""
    return (record.from_video, record.pinned_root) if record else (False, False)


def register(undo: ExitStack) -> None:
    add_classes(undo, GaitRigContact, GaitRigRecord)
    add_property(undo, bpy.types.Action, CollectionProperty(type=GaitRigRecord))
