"""The file that keeps a bone map: versioned JSON."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import FormatError
from .files import StrPath, write_atomically

__all__ = ["BoneMap", "read_bone_map", "write_bone_map"]

_FORMAT, _VERSION = "gaitrig-bone-map", 1
_SIDES = ("source", "target")
_MOST_BYTES = 1 << 20
_SAVE_AGAIN = "Choose a bone map that GaitRig saved"


@dataclass(frozen=True)
class BoneMap:
    """For each skeleton, the name of the joint in each role. An empty side is to be found."""

    source: dict[str, str] = field(default_factory=dict)
    target: dict[str, str] = field(default_factory=dict)


def read_bone_map(path: StrPath) -> BoneMap:
    """Check the file's form. Whether it fits a skeleton is for `body.roles.from_roles` to say."""
    try:
        with Path(path).open("rb") as file:
            return _interpret(_parse(file.read(_MOST_BYTES + 1)))
    except FormatError as error:
        raise error.within(os.fspath(path)) from None
    except OSError as error:
        cause = f"the file cannot be read ({error.strerror or error})"
        raise FormatError(cause, "Check its name and who may read it", source=os.fspath(path)) from None


def write_bone_map(path: StrPath, bone_map: BoneMap) -> None:
    """Write the map whole or not at all."""
    document = {"format": _FORMAT, "version": _VERSION, "source": bone_map.source, "target": bone_map.target}
    text = json.dumps(document, indent=2, ensure_ascii=False)
    write_atomically(path, [text.encode("utf-8", "backslashreplace"), b"\n"])  # a stray byte becomes a JSON escape


def _parse(content: bytes) -> Any:
    if len(content) > _MOST_BYTES:
        raise FormatError("the file is too large to be a bone map", _SAVE_AGAIN)
    if not content.strip():
        raise FormatError("the file is empty", _SAVE_AGAIN)
    try:
        return json.loads(content, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        cause, place = f"the file is not valid JSON ({error.msg})", f"line {error.lineno}"
        raise FormatError(cause, "Mend that line, or save the bone map again", place=place) from None
    except UnicodeDecodeError:
        raise FormatError("the file is not UTF-8 text", "Save the bone map as UTF-8") from None
    except (ValueError, RecursionError):
        raise FormatError("the file is not a bone map", _SAVE_AGAIN) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise FormatError(f'"{key}" is given twice', "Remove one of the two")
        found[key] = value
    return found


def _interpret(document: Any) -> BoneMap:
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise FormatError(f'the file is not a bone map: it lacks "format": "{_FORMAT}"', _SAVE_AGAIN)
    version = document.get("version")
    if not isinstance(version, int | float) or not version >= 1:
        raise FormatError("the bone map has no valid version", f'Add "version": {_VERSION}')
    if version > _VERSION:
        raise FormatError(f"the bone map has version {version}, and this GaitRig reads {_VERSION}", "Update GaitRig")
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
