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
from ...core.body.roles import MOST_LEGS, all_roles, animal_legs, to_roles
from ...core.errors import GaitRigError
from ..registry import FIXED, LOCAL, add_classes, add_property, redraw
from .results import note_bones

VERSION = 1
WHERE = "Character > Options > Bone Map"
_LONGEST_CHAIN = 8  # of an animal whose bones are named by hand
_LOCAL_ROWS: Any = {"LIBRARY_OVERRIDABLE", "USE_INSERTION"}

_filling: list[bool] = []

Bones = Sequence[str | None]  # the bone of each joint of a skeleton


def _edited(row: Any, context: Any) -> None:
    row.id_data.gaitrig.is_edited = True
    if not _filling:
        from ..live.following import follow_by_hand

        follow_by_hand(context, row.id_data, "bone")


def _put(row: Any, bone: str) -> None:
    """Unlike the user's edits, this updates no result."""
    _filling.append(True)
    try:
        row.bone = bone
    finally:
        _filling.pop()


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
    legs: IntProperty(
        description="How many legs the rows are for, or 0 for a person",
        min=0,
        max=MOST_LEGS,
        options=FIXED | {"HIDDEN"},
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


def show(maps: Sequence[tuple[Any, Mapping[str, str], bool]], legs: Mapping[Any, int] | None = None) -> None:
    """Store each (armature, its roles, whether they are the user's). All get the same rows, to stand side by side.

    `legs` has the kind of body of an armature whose roles may not show it.
    """
    kinds = {owner: animal_legs(roles) if roles else owner.gaitrig.legs for owner, roles, _ in maps} | dict(legs or {})
    rows = _offered([roles for _, roles, _ in maps], kinds.values())
    if any(kinds.values()):  # a row cannot be added while the one before is being filled
        chains = [role.removesuffix("1") for role in rows if role.endswith("_1")]
        rows = _offered([dict.fromkeys((*rows, *(f"{one}{_LONGEST_CHAIN}" for one in chains)), "?")], kinds.values())
    for owner, roles, is_edited in maps:
        if not owner.library:
            _fill(owner.gaitrig.roles, rows, roles)
            owner.gaitrig.version, owner.gaitrig.is_edited, owner.gaitrig.legs = VERSION, is_edited, kinds[owner]
            note_bones(owner)


def listed(owners: Iterable[Any]) -> list[str]:
    """The rows that suit these armatures' kinds of body, in order, and any other that is filled."""
    own = [one.gaitrig for one in owners if one and one.gaitrig.roles]
    maps = [{row.name: row.bone for row in one.roles if row.bone} for one in own]
    offered = _offered(maps, [one.legs for one in own])
    return list(dict.fromkeys([*offered, *(role for roles in maps for role in roles)]))


def _offered(maps: Iterable[Mapping[str, str]], kinds: Iterable[int]) -> list[str]:
    filled = {role: bone for roles in maps for role, bone in roles.items() if bone}
    return list(dict.fromkeys(role for legs in kinds for role in all_roles(filled, legs)))


def store_controls(owner: Any, offered: Iterable[str], controls: Mapping[str, str]) -> None:
    _fill(owner.gaitrig.controls, list(offered), controls)
    owner.gaitrig.version = VERSION
    note_bones(owner)


def rename_bones(owner: Any, renames: Mapping[str, str]) -> None:
    setup, is_edited = owner.gaitrig, owner.gaitrig.is_edited
    for row in (*setup.roles, *setup.controls):
        _put(row, renames.get(row.bone, row.bone))
    setup.is_edited = is_edited


def _fill(rows: Any, offered: Sequence[str], bones: Mapping[str, str]) -> None:
    """Rows are only ever added: an override can neither remove nor move those of its library."""
    for place, role in enumerate(offered):
        if role not in rows:
            rows.add().name = role
            if not rows.id_data.override_library:
                rows.move(len(rows) - 1, min(place, len(rows) - 1))
    for row in rows:
        _put(row, bones.get(row.name, ""))


def register(undo: ExitStack) -> None:
    add_classes(undo, GaitRigRole, GaitRigControl, GaitRigSetup)
    add_property(undo, bpy.types.Object, PointerProperty(type=GaitRigSetup, override=LOCAL))
