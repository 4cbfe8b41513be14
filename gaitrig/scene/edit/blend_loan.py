"""Lending an armature to a preview. What it needs to get back is noted on it, so that undo and autosave keep it too."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import bpy

from .. import compat
from ..animation import fingerprints, keys
from ..animation.channels import present, restore, rotation_name
from ..stored import results

_NOTE, _VERSION = results.LOAN, 1
_HOW_IT_PLAYS = ("action_blend_type", "action_influence", "action_extrapolation")


def lend(owner: Any, play: Callable[[], Any]) -> None:
    """`play` makes the preview's action and assigns it. `give_back` deletes it, unless the user has touched it."""
    data = owner.animation_data
    old, slot = (data.action, compat.slot_of(data)) if data else (None, 0)
    kept = bool(old and old.use_fake_user)
    held: dict[str, Any] = {name: present(owner, name) for name in ("location", rotation_name(owner))}
    if data:
        held |= {f"animation_data.{name}": getattr(data, name) for name in _HOW_IT_PLAYS}
    action = play()
    if old and not old.library:
        old.use_fake_user = kept  # the note is its user meanwhile
    paths = {curve.data_path for curve in compat.curves(action, compat.slot_of(owner.animation_data))}
    held = {path: present(owner, path) for path in paths} | held
    note = {"version": _VERSION, "preview": action, "slot": slot, "held": json.dumps(held)}
    owner[_NOTE] = note | ({"action": old} if old else {})
    results.note_bones(owner)
    seal(owner)


def seal(owner: Any, *, only_places: bool = False) -> None:
    """Note that the preview, as it now stands, is GaitRig's work. A slider changes only the places of its keys."""
    owner[_NOTE].update(_checksums(owner[_NOTE]["preview"], only_places))


def is_touched(owner: Any, *, only_places: bool = False) -> bool:
    return any(owner[_NOTE].get(name) != one for name, one in _checksums(owner[_NOTE]["preview"], only_places).items())


def _checksums(action: Any, only_places: bool) -> dict[str, str]:
    curves = compat.curves(action, compat.slots(action)[0][0])
    places = {"places": str([keys.crc(curve, ("co",)) for curve in curves])}
    if only_places:
        return places
    others = [name for name in keys.FIELDS if name != "co"]
    return places | {"checksum": fingerprints.of_curves(action, others) + results.of_rest(action)}


def preview_of(owner: Any) -> Any:
    """The preview's action, while the armature plays it."""
    action = owner.get(_NOTE, {}).get("preview")
    return action if action and owner.animation_data and owner.animation_data.action == action else None


def lent() -> list[Any]:
    objects: Any = bpy.data.objects
    return [one for one in objects if not one.library and one.get(_NOTE, {}).get("version") == _VERSION]


def give_back(owner: Any) -> Any:
    """An armature that has been given another action since keeps that. Returns a preview that has become the user's."""
    note = owner[_NOTE]
    preview, old = note.get("preview"), note.get("action")
    touched = preview and is_touched(owner)
    if owner.animation_data and owner.animation_data.action in (preview, None):
        if old:
            compat.assign(owner, old, note["slot"])
        else:
            owner.animation_data.action = None
        for path, values in json.loads(note["held"]).items():
            _put(owner, path, values)
    elif old and not old.library:
        old.use_fake_user = True
    del owner[_NOTE]
    if touched:
        preview.use_fake_user = True
    elif preview and not preview.users:
        bpy.data.actions.remove(preview)
    owner.update_tag(refresh={"OBJECT", "DATA", "TIME"})
    return preview if touched else None


def _put(owner: Any, path: str, values: Any) -> None:
    if not path.endswith('"]'):
        restore(owner, {path: values})
        return
    stem, _, name = path[:-2].rpartition('["')
    with suppress(ValueError, KeyError):  # it has been renamed or deleted since
        part = owner.path_resolve(stem) if stem else owner
        part[name] = type(part[name])(values[0])  # a rig's switch, or a figure's angle
