"""Following renamed bones. Blender renames them only in the actions that play, and there for all who share those."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import bpy

from .. import compat
from ..animation import bone_names
from ..animation.timing import action_users
from ..targets import additive
from . import records, reference_poses, results, setups

Renames = Mapping[str, str]
Slots = dict[Any, int]  # by action


def follow_renames(*_: object) -> None:
    """Give the actions that GaitRig keeps for each armature its bones' present names. Every job does so first."""
    objects: Any = bpy.data.objects
    owners = [one for one in objects if one.type == "ARMATURE" and not one.library]
    renamed: dict[Any, dict[str, str]] = {}  # by armature data, which linked duplicates share
    for owner in (one for one in owners if not one.data.is_editmode):
        note = owner.gaitrig_results.bones
        if found := bone_names.renames_since(note, owner.data) if note else _adopt(owner):
            renamed[owner.data] = found
    waiting = set(renamed)
    groups = {data: [one for one in owners if one.data == data] for data in renamed}
    # First all actions go back to the old names, as those who share them expect.
    for data, renames in renamed.items():
        played = {(user.action, compat.slot_of(user)) for owner in groups[data] for user in action_users(owner)}
        for action, slot in played:
            _rename_curves(action, slot, {new: old for old, new in renames.items()})
        if shared := {action for action, _ in played if compat.is_shared(action)}:
            _fix_other_slots([one for one in owners if one.data not in renamed], shared, renames)
    for data, renames in renamed.items():
        waiting.remove(data)
        others = [one for one in owners if one.data != data]
        others = [one for one in others if one.data in waiting or renames.keys() & one.data.bones.keys()]
        _follow(groups[data], renames, {item for one in others for item in _actions_of(one).items()})


def _fix_other_slots(others: list[Any], shared: set[Any], renames: Renames) -> None:
    """Blender 4.5 renames in every slot of an action, whoever plays it."""
    for owner in others:
        bones = owner.data.bones
        back = {new: old for old, new in renames.items() if old in bones and new not in bones}
        for action, slot in _actions_of(owner).items():
            if action in shared:
                _rename_curves(action, slot, back)


def _adopt(owner: Any) -> dict[str, str]:
    """Link the results that it plays to an armature that has none noted, as in a file of record version 1.

    Returns the earlier renames that a fix and its original tell of, since one of them still has the old names.
    """
    data = owner.animation_data
    if additive.find_additive(owner) or owner.gaitrig.roles or owner.gaitrig.controls:
        results.note_bones(owner)
    if not data or not (action := data.action):
        return {}
    slot, source = compat.slot_of(data), action.gaitrig_warp.source
    if (record := records.find(action, slot)) and record.checksum:
        results.note_bones(owner)
    if source and source.gaitrig_warp.result == action and not compat.is_shared(source):
        results.link(owner, "WARP", source, compat.slots(source)[0][0], action)
    original = (record and record.original) or action
    if not (fixed := action if original != action else results.fix_of(owner, original, slot)):
        return {}
    results.link(owner, "FIX", original, slot, fixed)
    # A fix is a copy of its original, so their curves are in the same order.
    now, then = (_keyed(one, slot) for one in (action, original if action == fixed else fixed))
    bones = owner.data.bones
    return {old: new for old, new in zip(then, now) if old not in bones and new in bones and new not in then}


def _keyed(action: Any, slot: int) -> list[str]:
    return bone_names.in_paths(curve.data_path for curve in compat.curves(action, slot))


def _follow(owners: list[Any], renames: Renames, others: set[tuple[Any, int]]) -> None:
    """An action that an armature with other bones also has stays theirs, and these get a copy."""
    actions = {action: slot for owner in owners for action, slot in _actions_of(owner).items()}
    copies = {}
    for action, slot in actions.items():
        record = records.find(action, slot)
        untouched = record and results.is_untouched(record)
        if action.library or (action, slot) in others:
            copies[action] = action = action.copy()
            action.use_fake_user = True
        _rename_curves(action, slot, renames)
        _rename_notes(action, slot, renames)
        if untouched and (maker := next((one for one in owners if results.token_of(one) == record.armature), None)):
            results.seal(maker, action, slot)
    for action in (copies.get(one, one) for one in actions):
        for holder in (*action.gaitrig, action.gaitrig_warp):
            _repoint(holder, copies)
    for record in (record for action in copies for record in action.gaitrig):
        if record.fixed in actions and record.fixed not in copies:  # it has gone with the copy
            record.fixed = None
    for owner in owners:
        for row in results.links(owner):
            _repoint(row, copies)
        if owner.get(results.LOAN, {}).get("action") in copies:
            owner[results.LOAN]["action"] = copies[owner[results.LOAN]["action"]]
        if any(user.action in copies for user in action_users(owner)):
            _play_copies(owner, copies)
        _fix_drivers(owner, renames)
        setups.rename_bones(owner, renames)
        reference_poses.rename_bones(owner, renames)
        results.note_bones(owner)
        owner.update_tag(refresh={"TIME"})


def _play_copies(owner: Any, copies: Mapping[Any, Any]) -> None:
    data = owner.animation_data
    tweaking, data.use_tweak_mode = data.use_tweak_mode, False  # it locks the actions
    for user in (one for one in action_users(owner) if one.action in copies):
        compat.swap_action(user, copies[user.action])
    data.use_tweak_mode = tweaking


def _fix_drivers(owner: Any, renames: Renames) -> None:
    """Before 5.0 Blender misses a variable that reads the armature's data, as those of a figure's knees do."""
    gone = {old: new for old, new in renames.items() if old not in owner.data.bones}
    for curve in owner.animation_data.drivers if owner.animation_data else ():
        for target in (target for one in curve.driver.variables for target in one.targets if target.id == owner.data):
            target.data_path = bone_names.renamed_path(f"pose.{target.data_path}", gone).removeprefix("pose.")
            curve.is_valid = curve.driver.is_valid = True


def _repoint(holder: Any, copies: Mapping[Any, Any]) -> None:
    for name in ("original", "fixed", "dense", "source", "result"):
        if (action := getattr(holder, name, None)) in copies:
            setattr(holder, name, copies[action])


def _actions_of(owner: Any) -> Slots:
    """Those that it plays, those that were made for it, and what they were made from."""
    every: Any = bpy.data.actions
    token, loan = results.token_of(owner), owner.get(results.LOAN, {})
    waiting = [(user.action, compat.slot_of(user)) for user in action_users(owner)]
    waiting += [(loan.get("action"), loan.get("slot"))]
    for row in results.links(owner):
        own = results.slot_of(row) if row.kind == "FIX" else compat.slots(row.result)[0][0]
        waiting += [(row.original, results.slot_of(row)), (row.result, own)]
    waiting += [(one, compat.slot_in(own)) for one in every for own in one.gaitrig if token and own.armature == token]
    found: Slots = {}
    for action, slot in waiting:
        if action and action not in found:
            found[action] = slot
            if record := records.find(action, slot):
                waiting += [(record.original, slot), (record.dense, slot)]
    return found


def _rename_curves(action: Any, slot: int, renames: Renames) -> None:
    if action.library:
        return
    for curve in compat.curves(action, slot):
        if (path := bone_names.renamed_path(curve.data_path, renames)) != curve.data_path:
            curve.data_path = path
    groups = [(group, renames[group.name]) for group in compat.groups(action, slot) if group.name in renames]
    for group, _ in groups:  # out of the way, since two may swap their names
        group.name = "GaitRig"
    for group, name in groups:
        group.name = name
    action.update_tag()


def _rename_notes(action: Any, slot: int, renames: Renames) -> None:
    def renamed(held: Mapping[str, Any]) -> dict[str, Any]:
        return {bone_names.renamed_path(path, renames): values for path, values in held.items()}

    if record := records.find(action, slot):
        record.held = record.held and json.dumps(renamed(json.loads(record.held)))
        record.wrists = record.wrists and json.dumps([renames.get(one, one) for one in json.loads(record.wrists)])
        if record.site_bones:
            sites = json.loads(record.site_bones).items()
            record.site_bones = json.dumps({site: [renames.get(one, one) for one in names] for site, names in sites})
    if mark := additive.mark_of(action):
        action[additive.MARK] = json.dumps(mark | {"held": renamed(mark["held"])})
    for rotation in (rotation for offset in action.gaitrig_warp.offsets for rotation in offset.turns):
        rotation.name = renames.get(rotation.name, rotation.name)
