"""All that a user can change in an action or an NLA track, as a number that tells whether they have."""

from __future__ import annotations

import math
import zlib
from collections.abc import Container, Iterable, Sequence
from typing import Any

import bpy

from .. import compat
from . import keys

# Blender changes these by itself, or as the user looks around.
_PASSING = {"select", "active", "show_expanded", "show_expanded_graph", "tag", "use_extra_user", "id_root", "is_valid"}
_PASSING |= {"strip_time", "last_slot_identifier", "action_slot_handle"}
# These repeat what is read another way.
_REPEATED = {"channels", "channelbags", "keyframe_points", "groups", "action_suitable_slots", "frame_range"}
_OWN_NOTES = {"gaitrig", "gaitrig_gait"}
_fields: dict[str, list[tuple[str, str]]] = {}


def of_curves(action: Any, fields: Sequence[str] = keys.FIELDS, dense: float = math.inf) -> str:
    """Of the curves of every slot, with these fields of their keys, their modifiers and groups.

    Of a curve with `dense` keys or more, only their places count.
    """
    total, settings = 0, []
    for slot, _ in compat.slots(action):
        for curve in compat.curves(action, slot):
            total = keys.crc(curve, fields if len(curve.keyframe_points) < dense else ("co",), total)
            automatic = () if curve.color_mode == "CUSTOM" else ("color",)
            settings.append((settings_of(curve, automatic), curve.group and curve.group.name))
        settings += [(settings_of(group), None) for group in compat.groups(action, slot)]
    return _hex(settings, total)


def of_settings(action: Any, more: object = None) -> str:
    """Of all else: its name, range, markers, slots, asset data and properties, other add-ons' too."""
    return _hex((settings_of(action, ("fcurves",)), custom(action, but=_OWN_NOTES), more))


def custom(block: Any, but: Container[str] = ()) -> list[tuple[str, Any]]:
    """The custom properties and add-ons' settings that a data block holds."""
    found = {name: _plain(value) for name, value in compat.properties(block) if name not in but}
    return sorted(item for item in found.items() if item[1] != [])


def of_tracks(tracks: Iterable[Any]) -> str:
    """Whatever actions they play, and muted or not."""
    return _hex(
        [
            (settings_of(track, ("mute", "strips")), [settings_of(strip, ("influence",)) for strip in track.strips])
            for track in tracks
        ]
    )


def forget() -> None:
    _fields.clear()


def settings_of(struct: Any, but: Container[str] = ()) -> list[Any]:
    """Each property that can be set, as Blender itself lists them, so that a later version's new ones count too."""
    if (kind := struct.bl_rna.identifier) not in _fields:
        _fields[kind] = [
            (one.identifier, "ARRAY" if getattr(one, "is_array", False) else one.type)
            for one in struct.bl_rna.properties
            if (one.type == "COLLECTION" or not one.is_readonly or one.identifier in ("type", "colors"))
            and not (one.is_runtime or one.identifier in _PASSING | _REPEATED)
            and one.identifier not in ("group", "action_slot")
        ]
    return [_value(getattr(struct, name), sort) for name, sort in _fields[kind] if name not in but]


def _value(value: Any, sort: str) -> Any:
    if sort == "COLLECTION":
        return [settings_of(one) for one in value]
    if sort == "POINTER":
        return bool(value) if value is None or isinstance(value, bpy.types.ID) else settings_of(value)
    return tuple(value) if sort == "ARRAY" else value


def _plain(value: Any) -> Any:
    """Of a custom property. An add-on's group comes into being, empty, when a panel merely shows it."""
    if isinstance(value, bpy.types.ID):
        return True
    if hasattr(value, "items"):
        return sorted((name, own) for name, one in value.items() if (own := _plain(one)) not in ([], None))
    return [_plain(one) for one in value] if isinstance(value, list) or hasattr(value, "to_list") else value


def _hex(value: object, start: int = 0) -> str:
    return f"{zlib.crc32(ascii(value).encode(), start):08x}"
