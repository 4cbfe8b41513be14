"""All that differs between Blender versions: actions gain slots in 4.4 and lose `fcurves` in 5.0."""

from __future__ import annotations

import ctypes
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, FCurve, Object

_SLOTTED = bpy.app.version >= (4, 4)
RELATIVE_PATH: Any = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()  # a property's option
_KEY_IS_KNOWN = bpy.app.version < (5, 3)  # the tests hold `_KEY` to Blender's own calls on each of these versions
# Blender's BezTriple. A point's two floats go as one number, which NumPy copies faster.
_KEY_FIELDS = {"handle_left": ("u8", 0), "co": ("u8", 12), "handle_right": ("u8", 24), "interpolation": ("u1", 48)}
_KEY_FIELDS |= {"handle_left_type": ("u1", 49), "handle_right_type": ("u1", 50), "type": ("u1", 54)}
_KEY_FIELDS |= {"easing": ("u1", 55), "back": ("f4", 56), "amplitude": ("f4", 60), "period": ("f4", 64)}
_KEY = np.dtype({**_KEY_FIELDS, "end": ("u4", 68)})  # type: ignore[call-overload]
_MANY_KEYS = 500


def fitted(name: str, most_bytes: int = 63) -> str:
    """A name that Blender can hold. 4.2 would cut a longer one in the middle of a character."""
    return name.encode(errors="replace")[:most_bytes].decode(errors="ignore")


def slot_of(user: Any) -> int:
    """The handle of the slot that animation data or an NLA strip plays; 0 for none."""
    return user.action_slot.handle if _SLOTTED and user.action_slot else 0


def slot_in(record: Any) -> int:
    """The handle that a record of an action is for. One from before 4.4 has 0, and Blender has since made it a slot."""
    return int(record.slot or slots(record.id_data)[0][0])


def slots(action: Any) -> list[tuple[int, str]]:
    """The handle and the name of each; an action with none has 0, unnamed."""
    return [(slot.handle, slot.name_display) for slot in (action.slots if _SLOTTED else ())] or [(0, "")]


def is_shared(action: Any) -> bool:
    """Whether the action has slots for several users."""
    return _SLOTTED and len(action.slots) > 1


def curves(action: Any, slot: int) -> list[FCurve]:
    if not _SLOTTED:
        return list(action.fcurves)
    bag = _bag(action, slot)
    return list(bag.fcurves) if bag else []


def keys_in_memory(points: Any) -> Any:
    """The fields of a long curve's keys, to read in place; else None. It is good only until keys are added or removed.

    `foreach_get` copies key by key, which makes a long take's fix a quarter slower and fixing it again twice as slow.
    """
    count = len(points)
    if _KEY_IS_KNOWN and count >= _MANY_KEYS:
        start = points[0].as_pointer()
        if points[count - 1].as_pointer() - start == (count - 1) * _KEY.itemsize:
            memory = (ctypes.c_char * (count * _KEY.itemsize)).from_address(start)
            return np.frombuffer(memoryview(memory).toreadonly(), _KEY)  # only Blender writes its own memory
    return None


def groups(action: Any, slot: int) -> list[Any]:
    holder = _bag(action, slot) if _SLOTTED else action
    return list(holder.groups) if holder else []


def new_curve(action: Any, slot: int, path: str, index: int, group: str) -> FCurve:
    if not _SLOTTED:
        return action.fcurves.new(path, index=index, action_group=group)
    bag = _bag(action, slot)
    curve = bag.fcurves.new(path, index=index)
    curve.group = bag.groups.get(group) or bag.groups.new(group)
    return curve


def remove_curve(action: Any, slot: int, curve: FCurve) -> None:
    (_bag(action, slot) if _SLOTTED else action).fcurves.remove(curve)


def new_action(name: str, owner: Object) -> tuple[Action, int]:
    """An empty action, and its slot."""
    action: Any = bpy.data.actions.new(name)
    if not _SLOTTED:
        return action, 0
    slot = action.slots.new("OBJECT", owner.name)
    action.layers.new("Layer").strips.new(type="KEYFRAME").channelbags.new(slot)
    return action, slot.handle


def assign(owner: Object, action: Any, slot: int) -> None:
    data: Any = owner.animation_data or owner.animation_data_create()
    data.action = action
    if _SLOTTED and action.slots:
        data.action_slot = _slot(action, slot)


def add_strip(track: Any, action: Any, slot: int) -> Any:
    """A strip that plays the action on the action's own frames."""
    start = action.frame_range[0]
    strip = track.strips.new(action.name, int(start), action)
    assign_strip(strip, action, slot)
    strip.frame_start_ui = start
    return strip


def assign_strip(strip: Any, action: Any, slot: int) -> None:
    strip.action = action
    if _SLOTTED and action.slots:
        strip.action_slot = _slot(action, slot)


def swap_action(user: Any, copy: Any) -> None:
    """Make animation data or a strip play the same slot of a copy of its action."""
    assign_strip(user, copy, slot_of(user))


def window_of(context: Any) -> Any:
    """The context's window, safe to change. In 4.2 `context.window` may have a deleted scene as its owner."""
    return next((window for window in context.window_manager.windows if window == context.window), None)


def shader_of(material: Any) -> Any:
    """Its Principled node. Before 5.0 a new material has no nodes."""
    if material.node_tree is None:
        material.use_nodes = True
    return next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")


def set_file_format(image: Any, kind: str) -> None:
    if hasattr(image, "media_type"):  # from 5.0
        image.media_type = "VIDEO" if kind == "FFMPEG" else "IMAGE"
    image.file_format = kind


def properties(block: Any) -> list[tuple[str, Any]]:
    """Custom ones and add-ons' alike, as they are stored."""
    stored = block.bl_system_properties_get() if hasattr(block, "bl_system_properties_get") else None
    return [*block.items(), *(stored.items() if stored else ())]


def clear_properties(block: Any) -> None:
    """Custom ones and add-ons' alike, which 5.0 keeps apart."""
    block.id_properties_clear()
    if hasattr(block, "bl_system_properties_get") and (stored := block.bl_system_properties_get()):
        for name in list(stored.keys()):
            del stored[name]


def drop_doubled_properties(*_: object) -> None:
    """5.0 copies an older file's add-on data into custom properties too, where its pointers still count as users."""
    if bpy.app.version < (5, 0):
        return
    data: Any = bpy.data
    for block in (*data.actions, *data.objects, *data.scenes):
        stored = {} if block.library else block.bl_system_properties_get() or {}
        for name in list(block.keys()):
            if name.startswith("gaitrig") and name in stored and name in block.bl_rna.properties:
                del block[name]


def _slot(action: Any, handle: int) -> Any:
    return next((own for own in action.slots if own.handle == handle), action.slots[0])


def _bag(action: Any, slot: int) -> Any:
    # Keys reached through `strip.channelbags` are five times slower to read and write: each carries its whole path.
    slots = [own for own in action.slots if own.handle == slot]
    bags = (strip.channelbag(own) for layer in action.layers for strip in layer.strips for own in slots)
    return next(filter(None, bags), None)
