"""The Edit panel's list of clips, each one's blend slider, and the settings that Loop shares with its operator."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type, func-returns-value"

import re
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.props import CollectionProperty, EnumProperty, IntProperty, PointerProperty
from bpy.types import Action, Object, PropertyGroup

from ...core.maths.rotations import Array
from .. import compat
from ..animation import keys
from ..armature.solo import players_of
from ..registry import FIXED, ONCE, add_classes, add_property

# The numbers are what a .blend file holds: never change them.
_TRAVELS = [
    ("AUTO", "As the Clip", "Travel if the clip does, and run in place if it does", 0),
    ("TRAVEL", "Travelling", "Go on in a straight line, lap after lap", 1),
    ("IN_PLACE", "In Place", "Stay on the spot, for a game engine to move at the speed that is reported", 2),
]
MOST = 100.0
_PATH = "gaitrig_edit.clips[{}].weight"
_ANY_ROW = re.compile(r"gaitrig_edit\.clips\[(\d+)\]\.weight")


class LoopOptions:
    repeat: IntProperty(
        name="Laps", description="How many laps to key. It plays on beyond them", default=1, min=1, options=ONCE
    )
    travel: EnumProperty(name="Root Motion", description="Whether the loop gets anywhere", items=_TRAVELS, options=ONCE)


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


def weights_at(scene: Any, frames: Array) -> Array:
    """(frames, listed clips), or one row while no slider is keyed."""
    rows = [(number, row.weight) for number, row in enumerate(scene.gaitrig_edit.clips) if row.action]
    curves = {number: curve for number, curve in _curves(scene) if keys.plays(curve)}
    keyed = any(number in curves for number, _ in rows)
    weights = np.tile([weight for _, weight in rows], (len(frames) if keyed else 1, 1))
    for column, (number, _) in zip(weights.T, rows):
        if number in curves:
            column[:] = [curves[number].evaluate(frame) for frame in frames.tolist()]
    return np.clip(weights, 0, MOST)


def keep_keys(scene: Any, old_rows: Sequence[int]) -> None:
    """Keys go by a row's number, so they must follow the list's changes. `old_rows` are the new rows' old numbers."""
    for number, curve in _curves(scene):
        if number in old_rows:
            curve.data_path = _PATH.format(old_rows.index(number))
        else:
            compat.remove_curve(scene.animation_data.action, compat.slot_of(scene.animation_data), curve)


def _curves(scene: Any) -> list[tuple[int, Any]]:
    data = scene.animation_data
    curves = compat.curves(data.action, compat.slot_of(data)) if data and data.action else []
    return [(int(found[1]), curve) for curve in curves if (found := _ANY_ROW.fullmatch(curve.data_path))]


def register(undo: ExitStack) -> None:
    add_classes(undo, GaitRigClip, GaitRigEditChoices)
    add_property(undo, bpy.types.Scene, PointerProperty(type=GaitRigEditChoices), "gaitrig_edit")
