"""The list of game clips that an armature keeps, and their plain names."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type, func-returns-value"

import re
from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Action, PropertyGroup

from ...core.errors import GaitRigError
from .. import compat
from ..armature.solo import actor_of
from ..registry import FIXED, LOCAL, add_classes, add_property
from ..stored import results

VERSION = 1
_LOCAL_ROWS: Any = {"LIBRARY_OVERRIDABLE", "USE_INSERTION"}
_ADDED = r"\.\d{3}|[ _](?:fixed|loop|reduced|trimmed|warped|clip)"  # by Blender and by GaitRig's own jobs
_SAYS_NOTHING = re.compile(r"mixamo\.com|(base ?)?layer ?\d*|take ?\d+|scene", re.IGNORECASE)


def _play(chosen: Any, context: Any) -> None:
    owner = chosen.id_data
    action = chosen.clips[chosen.active_clip].action if 0 <= chosen.active_clip < len(chosen.clips) else None
    if action and not (owner.animation_data and owner.animation_data.use_tweak_mode):
        results.keep_playing(owner)
        compat.assign(owner, action, slot_for(context.scene, owner, action))


class GaitRigGameClip(PropertyGroup):
    name: StringProperty(name="Name", description="What the game calls it", override=LOCAL)
    action: PointerProperty(type=Action, name="Action", description="The clip's motion", override=LOCAL)


class GaitRigGameClips(PropertyGroup):
    version: IntProperty(description="The version of this stored format", options=FIXED, override=LOCAL)
    clips: CollectionProperty(type=GaitRigGameClip, description="What an export holds", override=_LOCAL_ROWS)
    active_clip: IntProperty(
        name="Clip", description="The clip that plays", options=FIXED, override=LOCAL, update=_play
    )
    in_place: BoolProperty(
        name="In Place", description="Take the travel out, for the game to move it", options=FIXED, override=LOCAL
    )


def slot_for(scene: Any, owner: Any, action: Any) -> int:
    return actor_of(scene, owner, action)[1] if compat.is_shared(action) else compat.slots(action)[0][0]


def check_version(owner: Any) -> None:
    if owner.gaitrig_game.version > VERSION:
        raise GaitRigError("its game clips were listed by a newer GaitRig", "Update GaitRig", source=owner.name)


def plain_name(name: str) -> str:
    """Of a file or an action: "walk" for "walk on Hero loop fixed.001" and for "Armature|walk|Layer0"."""
    armatures = sorted((one.name for one in bpy.data.objects if one.type == "ARMATURE"), key=len, reverse=True)
    pieces = name.split("|")
    plain = next((one for one in pieces[1:] if one and not _SAYS_NOTHING.fullmatch(one)), pieces[0])
    onto = "".join(f"| on {re.escape(compat.fitted(one, 19))}" for one in armatures)
    added = re.findall(rf"(?:{_ADDED}{onto}| mirrored)*$", plain)[0]
    return (plain.removesuffix(added) + " mirrored" * (added.count(" mirrored") % 2)).strip() or name


def register(undo: ExitStack) -> None:
    add_classes(undo, GaitRigGameClip, GaitRigGameClips)
    add_property(undo, bpy.types.Object, PointerProperty(type=GaitRigGameClips, override=LOCAL), "gaitrig_game")
