"""The file that keeps a bone map: versioned JSON."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..errors import FormatError
from .files import JSON, StrPath, check_suffix, write_atomically
from .reading import check_header, json_file, reading
from .text import CODE_PAGES

_FORMAT, _VERSION = "gaitrig-bone-map", 1
_SIDES = ("source", "target")
_MOST_MB = 1
_SAVE_AGAIN = "Choose a bone map that GaitRig saved"


@dataclass(frozen=True)
class BoneMap:
    """For each skeleton, the name of the joint in each role. An empty side is to be found."""

    source: dict[str, str] = field(default_factory=dict)
    target: dict[str, str] = field(default_factory=dict)


def read_bone_map(path: StrPath, encoding: str | None = None) -> BoneMap:
    """Check the file's form. Whether it fits a skeleton is for `body.roles.from_roles` to say."""
    with reading(path):
        return _interpret(json_file(path, _MOST_MB, "a bone map", _SAVE_AGAIN, encoding))


def write_bone_map(path: StrPath, bone_map: BoneMap) -> None:
    """Write the map whole or not at all."""
    check_suffix(path, JSON)
    document = {"format": _FORMAT, "version": _VERSION, "source": bone_map.source, "target": bone_map.target}
    text = json.dumps(document, indent=2, ensure_ascii=False)
    write_atomically(path, [text.encode("utf-8", "backslashreplace"), b"\n"])  # a stray byte becomes a JSON escape


def respelt(roles: Mapping[str, str], names: Collection[str], file_names: Mapping[str, str]) -> dict[str, str]:
    """With a skeleton's own `names`, where the map has the same bytes as read in another code page.

    `file_names` are its layout's. The map may have been saved when the capture was read otherwise.
    """
    spelt = {name: own.encode("utf-8", "surrogateescape") for name, own in file_names.items() if not own.isascii()}
    readings = {own.decode(page, "replace"): name for name, own in spelt.items() for page in CODE_PAGES}
    readings |= {f"{other}_end": f"{name}_end" for other, name in readings.items()}
    return {role: name if name in names else readings.get(name, name) for role, name in roles.items()}


def _interpret(document: Any) -> BoneMap:
    check_header(document, _FORMAT, _VERSION, "a bone map", _SAVE_AGAIN)
    if unknown := [key for key in document if key not in ("format", "version", *_SIDES)]:
        raise FormatError(f'the bone map has an unknown key, "{unknown[0]}"', 'Put roles under "source" or "target"')
    return BoneMap(*(_roles(document.get(side, {}), side) for side in _SIDES))


def _roles(roles: Any, side: str) -> dict[str, str]:
    if not isinstance(roles, dict):
        raise FormatError(f'"{side}" does not hold roles and names', 'Write it as {"pelvis": "Hips", ...}')
    for role, name in roles.items():
        if not isinstance(name, str | None):
            raise FormatError(f"{role} is not a joint's name", 'Put the name in quotes, or "" for none', place=side)
    return {role: name or "" for role, name in roles.items()} if any(roles.values()) else {}
