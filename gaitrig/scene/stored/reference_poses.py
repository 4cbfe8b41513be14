"""The pose that the user has chosen as an armature's reference. docs/scripting.md describes what is stored."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type, func-returns-value"

import json
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.props import IntProperty, PointerProperty, StringProperty
from bpy.types import PropertyGroup

from ...core.errors import GaitRigError
from ...core.maths.rotations import Array, norm, unit
from ..registry import FIXED, LOCAL, add_classes, add_property
from .results import note_bones

VERSION = 1
WHERE = "Character > Options > Reference Pose"


class GaitRigReference(PropertyGroup):
    version: IntProperty(description="The version of this stored format", options=FIXED, override=LOCAL)
    rotations: StringProperty(description="JSON: how far each bone is rotated from rest", override=LOCAL)


def has_reference(owner: Any) -> bool:
    # Merely reading the group would add it to the object.
    return bool(owner.is_property_set("gaitrig_reference") and owner.gaitrig_reference.rotations)


def load(owner: Any) -> dict[str, Array]:
    """By bone: its whole rotation away from rest, its parents' included, about its own axes at rest."""
    if not has_reference(owner):
        return {}
    stored = owner.gaitrig_reference
    if stored.version > VERSION:
        raise GaitRigError("its reference pose was saved by a later GaitRig", "Update the add-on", source=owner.name)
    try:
        rotations = {name: np.array(own, float).reshape(4) for name, own in json.loads(stored.rotations).items()}
        if all(0 < norm(own) < np.inf for own in rotations.values()):
            return {name: unit(own) for name, own in rotations.items()}
    except (ValueError, TypeError, AttributeError):
        pass
    raise GaitRigError("its reference pose is damaged", f"Set or clear it under {WHERE}", source=owner.name)


def store(owner: Any, rotations: Mapping[str, Array]) -> None:
    """No rotations clear it."""
    text = json.dumps({name: own.round(7).tolist() for name, own in rotations.items()}) if rotations else ""
    owner.gaitrig_reference.version, owner.gaitrig_reference.rotations = VERSION * bool(rotations), text
    note_bones(owner)


def rename_bones(owner: Any, renames: Mapping[str, str]) -> None:
    try:
        rotations = load(owner)
    except GaitRigError:  # it stays as it is, and Retarget reports it
        return
    if rotations:
        kept = {name: own for name, own in rotations.items() if name not in renames}
        store(owner, kept | {new: rotations[old] for old, new in renames.items() if old in rotations})


def register(undo: ExitStack) -> None:
    add_classes(undo, GaitRigReference)
    add_property(undo, bpy.types.Object, PointerProperty(type=GaitRigReference, override=LOCAL), "gaitrig_reference")
