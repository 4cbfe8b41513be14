"""What GaitRig stores on an armature object: its bone map and its IK controls. docs/scripting.md describes it."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type, func-returns-value"

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import PropertyGroup

from ...core.anim.motion import Skeleton
from ...core.body.parts import BodyMap
from ...core.body.roles import all_roles, to_roles
from ...core.errors import GaitRigError
from ..registry import FIXED, LOCAL, add_classes, add_property, redraw
from .results import note_bones

VERSION = 1
WHERE = "Character > Options > Bone Map"
_LOCAL_ROWS: Any = {"LIBRARY_OVERRIDABLE", "USE_INSERTION"}

Bones = Sequence[str | None]  # the bone of each joint of a skeleton


def _edited(row: Any, context: Any) -> None:
    row.id_data.gaitrig.is_edited = True


class GaitRigRole(PropertyGroup):
    bone: StringProperty(
        name="Bone", description="The bone that plays this part; empty for none", update=_edited, override=LOCAL
    )


class GaitRigControl(PropertyGroup):
    bone: StringProperty(name="Control", description="The bone that gets the keys; empty for none", override=LOCAL)


class GaitRigSetup(PropertyGroup):
    version: IntProperty(description="The version of this stored format", options=FIXED, override=LOCAL)
    roles: CollectionProperty(type=GaitRigRole, description="The bone for each part of the body", override=_LOCAL_ROWS)
    active_role: IntProperty(
        name="Part", description="A part of the body", update=lambda _, context: redraw(), options=FIXED, override=LOCAL
    )
    is_edited: BoolProperty(
        description="Whether the map is the user's. Otherwise it only shows what was found",
        options=FIXED,
        override=LOCAL,
    )
    controls: CollectionProperty(
        type=GaitRigControl, description="The IK controls that get the keys", override=_LOCAL_ROWS
    )


def _filled(owner: Any, name: str) -> dict[str, str]:
    if owner.gaitrig.version > VERSION:
        raise GaitRigError("its bone map was saved by a later GaitRig", "Update the add-on", source=owner.name)
    return {row.name: row.bone for row in getattr(owner.gaitrig, name) if row.bone}


def roles_of(owner: Any) -> dict[str, str]:
    """The bone in each role, if the user has edited or loaded the map. Otherwise nothing: it is to be found."""
    roles = _filled(owner, "roles")
    return roles if owner.gaitrig.is_edited else {}


def controls_of(owner: Any) -> dict[str, str] | None:
    return _filled(owner, "controls") or None


def as_roles(parts: BodyMap, skeleton: Skeleton, bones: Bones) -> dict[str, str]:
    """Without the ends, which have no bone and are found again."""
    named = dict(zip(skeleton.names, bones))
    return {role: bone for role, joint in to_roles(skeleton, parts).items() if (bone := named[joint])}


def show(maps: Sequence[tuple[Any, Mapping[str, str], bool]]) -> None:
    """Store each (armature, its roles, whether they are the user's). All get the same rows, to stand side by side."""
    offered = all_roles({role: bone for _, roles, _ in maps for role, bone in roles.items() if bone})
    for owner, roles, is_edited in maps:
        if not owner.library:
            _fill(owner.gaitrig.roles, offered, roles)
            owner.gaitrig.version, owner.gaitrig.is_edited = VERSION, is_edited
            note_bones(owner)


def store_controls(owner: Any, offered: Iterable[str], controls: Mapping[str, str]) -> None:
    _fill(owner.gaitrig.controls, list(offered), controls)
    owner.gaitrig.version = VERSION
    note_bones(owner)


def rename_bones(owner: Any, renames: Mapping[str, str]) -> None:
    setup, is_edited = owner.gaitrig, owner.gaitrig.is_edited
    for row in (*setup.roles, *setup.controls):
        row.bone = renames.get(row.bone, row.bone)
    setup.is_edited = is_edited


def _fill(rows: Any, offered: Sequence[str], bones: Mapping[str, str]) -> None:
    """Rows are only ever added: an override can neither remove nor move those of its library."""
    for place, role in enumerate(offered):
        if role not in rows:
            rows.add().name = role
            if not rows.id_data.override_library:
                rows.move(len(rows) - 1, min(place, len(rows) - 1))
    for row in rows:
        row.bone = bones.get(row.name, "")


def register(undo: ExitStack) -> None:
    add_classes(undo, GaitRigRole, GaitRigControl, GaitRigSetup)
    add_property(undo, bpy.types.Object, PointerProperty(type=GaitRigSetup, override=LOCAL))
