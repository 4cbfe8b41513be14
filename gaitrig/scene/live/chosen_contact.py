"""The fields under the list of contacts. They store nothing: each reads and writes the chosen row.

A result that follows may move or replace that row, and a button that pointed at it would then point at freed memory.
"""

# Blender declares properties as annotations.
# mypy: disable-error-code="func-returns-value"

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import PointerProperty, StringProperty
from bpy.types import PropertyGroup

from ..armature.subject import Subject, armature_of, hindrance
from ..registry import FIXED, add_classes, add_forgetting, add_property
from ..stored import records
from . import following

_FIELDS = ("effector", "support", "frame_start", "frame_end", "pivot", "hand_pivot", "mode", "move_m")


def chosen_row(context: Any) -> Any:
    """Of the active armature, or None."""
    owner = armature_of(context)
    record = None if hindrance(owner, to_change=False) else Subject.of(owner).record
    return (
        record.contacts[record.active_contact] if record and 0 <= record.active_contact < len(record.contacts) else None
    )


def _follow(_: Any, context: Any) -> None:
    following.follow(context, armature_of(context), "contact")


def _field(name: str) -> Any:
    declared = records.GaitRigContact.__annotations__[name]
    numbers = {item[0]: item[-1] for item in declared.keywords.get("items", ())}
    names, nothing = {number: key for key, number in numbers.items()}, (0.0, 0.0) if name == "move_m" else 0

    def read(_: Any) -> Any:
        value = getattr(row, name) if (row := chosen_row(bpy.context)) else nothing
        return numbers.get(value, 0) if numbers else value

    def write(_: Any, value: Any) -> None:
        if row := chosen_row(bpy.context):
            setattr(row, name, names[value] if names else value)

    return declared.function(**declared.keywords | {"get": read, "set": write, "update": _follow})


def _object_name(_: Any) -> str:
    row = chosen_row(bpy.context)
    return row.object.name if row and row.object else ""


def _set_object(_: Any, name: str) -> None:
    context: Any = bpy.context
    if row := chosen_row(context):
        row.object = context.scene.objects.get(name)


class GaitRigChosenContact(PropertyGroup):
    __annotations__ = {name: _field(name) for name in _FIELDS} | {
        "object": StringProperty(
            name="Object",
            description="The object that it is pinned to",
            get=_object_name,
            set=_set_object,
            update=_follow,
            options=FIXED,
        )
    }


def register(undo: ExitStack) -> None:
    add_classes(undo, GaitRigChosenContact)
    add_property(undo, bpy.types.Scene, PointerProperty(type=GaitRigChosenContact), "gaitrig_contact")
    add_forgetting(undo, following.forget, at_undo=True)
