"""Which armature an action belongs to. Blender does not say, so it is told from who plays it and from its bones."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import bpy

from ...core.errors import GaitRigError
from .. import compat
from ..stored import results
from ..targets import find_additive


def named_actions(names: Sequence[str]) -> list[Any]:
    for name in names:
        if name not in bpy.data.actions:
            raise GaitRigError("there is no action of this name", "Give one that the Action Editor lists", source=name)
    return [bpy.data.actions[name] for name in names]


def listed_actions(scene: Any) -> list[Any]:
    return [row.action for row in scene.gaitrig_edit.clips if row.action]


def playing_action(owner: Any) -> Any:
    """None if there is none. Under a correction layer, the original: every edit plants its clips anyway."""
    data, layer = owner.animation_data, find_additive(owner)
    return data and (data.action or (layer and layer.original))


def players_of(action: Any) -> list[Any]:
    """The armatures that play it, its fix or its original, or have it in an NLA strip."""
    kin = {action, *(one for record in action.gaitrig for one in (record.original, record.fixed))}
    kin |= {row.result for one in _armatures() for row in results.links(one, "FIX") if row.original == action}
    return [one for one in _armatures() if any(user.action in kin for user in _users(one))]


def actor_of(scene: Any, owner: Any, action: Any) -> tuple[Any, int]:
    """The armature and the slot. `owner` has it wherever nothing speaks for another."""
    noted, players = [row.armature for row in scene.gaitrig_edit.clips if row.action == action], players_of(action)
    best, most = (owner, 0), (False, False, False, False, False, 0.0)
    for one in (owner, *_armatures()):
        for slot, name in _slots(one, action):
            share = _share_moved(one, action, slot)
            rank = (share > 0.5, one in noted, one in players, name == one.name, one.name == action.name, share)
            if share and rank > most:
                best, most = (one, slot), rank
    if not most[0]:
        remedy = "Choose an armature's action, and keep the armature that it was made for in the file"
        raise GaitRigError("no armature has the bones that it moves", remedy, source=action.name)
    return best


def _armatures() -> list[Any]:
    return [one for one in bpy.data.objects if one.type == "ARMATURE" and one.pose]


def _users(owner: Any) -> Iterator[Any]:
    if data := owner.animation_data:
        yield from (one for one in (data, *(own for track in data.nla_tracks for own in track.strips)) if one.action)


def _slots(owner: Any, action: Any) -> list[tuple[int, str]]:
    """Each that the armature might play, with its name."""
    slots = compat.slots(action)
    played = {compat.slot_of(user) for user in _users(owner) if user.action == action}
    return [one for one in slots if one[0] in played] or slots


def _share_moved(owner: Any, action: Any, slot: int) -> float:
    """Of the bones and custom properties that the action keys, the share that the armature has."""
    stems = {one.data_path.partition('"]')[0] + '"]' for one in compat.curves(action, slot) if '"]' in one.data_path}
    own = {bone.path_from_id() for bone in owner.pose.bones} | {f'["{key}"]' for key in owner.keys()}  # noqa: SIM118
    return len(stems & own) / max(len(stems), 1)
