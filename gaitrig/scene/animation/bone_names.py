"""Bones' names in data paths, and which bones have been renamed since they were noted."""

from __future__ import annotations

import json
import re
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from bpy.utils import escape_identifier, unescape_identifier

_BONE = re.compile(r'^pose\.bones\["((?:[^"\\]|\\.)*)"\]')


def in_paths(paths: Iterable[str]) -> list[str]:
    """Each once, in their order."""
    return list(dict.fromkeys(unescape_identifier(found[1]) for path in paths if (found := _BONE.match(path))))


def renamed_path(path: str, renames: Mapping[str, str]) -> str:
    found = _BONE.match(path)
    name = found and renames.get(unescape_identifier(found[1]))
    return f'pose.bones["{escape_identifier(name)}"]{path[found.end() :]}' if found and name else path


def noted(armature: Any) -> str:
    """JSON: the names, the parents' numbers, and a checksum of each bone's place. A bone has no other identity."""
    bones = armature.bones
    numbers, ends = {name: at for at, name in enumerate(bones.keys())}, np.empty((2, 3 * len(bones)), np.float32)
    bones.foreach_get("head_local", ends[0])
    bones.foreach_get("tail_local", ends[1])
    places = np.hstack(list(ends.reshape(2, -1, 3))).round(3) + 0  # Edit Mode changes the last bits
    parents = [numbers[bone.parent.name] if bone.parent else -1 for bone in bones]
    return json.dumps([list(numbers), parents, [zlib.crc32(one.tobytes()) for one in places]])


def renames_since(note: str, armature: Any) -> dict[str, str]:
    """The new name for each old one."""
    old_names, old_parents, old_places = json.loads(note)
    if old_names == armature.bones.keys():
        return {}
    names, parents, places = json.loads(noted(armature))
    gone, new = set(old_names) - set(names), set(names) - set(old_names)
    found = {}
    for at, (name, place) in enumerate(zip(old_names, old_places)):
        if parents == old_parents and (place == places[at] or (name in gone and names[at] in new)):
            found[name] = names[at]
        elif name in gone:  # bones have been added, deleted or reparented too
            before = [one for one, own in zip(old_names, old_places) if own == place and one in gone]
            now = [one for one, own in zip(names, places) if own == place and one in new]
            found |= dict(zip(before, now)) if len(before) == len(now) else {}
    return {old: name for old, name in found.items() if old != name}
