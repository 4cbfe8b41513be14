"""Whose each result is, and whether the next may replace it. docs/scripting.md describes what is stored.

An armature points at its fixes, layers and warps, so Blender takes those links along into every kind of copy. An action
names its armature and its source by tokens, since a pointer would keep them in the file after they are deleted.
"""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type, func-returns-value"

import uuid
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any, Literal

import bpy
from bpy.props import CollectionProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Action, PropertyGroup

from .. import compat
from ..animation import bone_names, fingerprints
from ..registry import FIXED, LOCAL, add_classes, add_forgetting, add_property
from . import records

VERSION = 1
LOAN = "gaitrig_preview"  # the note on an armature that plays the blend's preview
Kind = Literal["FIX", "LAYER", "WARP"]
_LOCAL_ROWS: Any = {"LIBRARY_OVERRIDABLE", "USE_INSERTION"}


class GaitRigLink(PropertyGroup):
    kind: StringProperty(description="FIX, LAYER or WARP", override=LOCAL)
    original: PointerProperty(type=Action, description="The action that it was made from", override=LOCAL)
    slot: IntProperty(description="The handle of that action's slot", options=FIXED, override=LOCAL)
    result: PointerProperty(type=Action, description="This armature's latest result from it", override=LOCAL)
    checksum: StringProperty(description="Of a layer's two tracks as they were laid", override=LOCAL)


class GaitRigResults(PropertyGroup):
    version: IntProperty(description="The version of this stored format", options=FIXED, override=LOCAL)
    links: CollectionProperty(type=GaitRigLink, description="What was made from what", override=_LOCAL_ROWS)
    token: StringProperty(description="Stands for this armature, whatever it is called", override=LOCAL)
    named: StringProperty(
        description="Its name when the token was last used, which tells it from a copy", override=LOCAL
    )
    bones: StringProperty(description="JSON: the bones as its results know them", override=LOCAL)


def links(owner: Any, kind: Kind | None = None) -> list[Any]:
    return [row for row in owner.gaitrig_results.links if row.original and row.result and kind in (None, row.kind)]


def link_from(owner: Any, kind: Kind, original: Any, slot: int) -> Any:
    """To the armature's latest result of this kind from that action, or None."""
    own = (row for row in links(owner, kind) if row.original == original)
    return next((row for row in own if not compat.is_shared(original) or slot_of(row) == slot), None)


def link_to(owner: Any, kind: Kind, result: Any) -> Any:
    return next((row for row in links(owner, kind) if row.result == result), None)


def slot_of(row: Any) -> int:
    """As `compat.slot_in`."""
    return int(row.slot or compat.slots(row.original)[0][0])


def link(owner: Any, kind: Kind, original: Any, slot: int, result: Any) -> Any:
    """Rows are used again and never removed, which an override could not do."""
    rows = owner.gaitrig_results.links
    row = link_from(owner, kind, original, slot) or next(
        (one for one in rows if not (one.original and one.result)), None
    )
    if not row:
        row = rows.add()
        row.name = str(len(rows))
    row.kind, row.original, row.slot, row.result = kind, original, slot, result
    note_bones(owner)
    return row


def fix_of(owner: Any, original: Any, slot: int) -> Any:
    """The armature's own fix of this action, or None. One of record version 1 does not say whose it is."""
    if row := link_from(owner, "FIX", original, slot):
        return row.result if records.find(row.result, slot) else None
    fixed = (record := records.find(original, slot)) and record.fixed
    back = fixed and records.find(fixed, slot)  # a duplicate of an original points at a fix that is not its own
    return fixed if back and back.version < 2 and back.original == original else None


def note_bones(owner: Any) -> None:
    owner.gaitrig_results.version, owner.gaitrig_results.bones = VERSION, bone_names.noted(owner.data)


def token_of(owner: Any, *, make: bool = False) -> str:
    """Empty for an armature that has none of its own yet, unless one is to be made."""
    objects: Any = bpy.data.objects
    return _token(owner.gaitrig_results, (one.gaitrig_results for one in objects if one.type == "ARMATURE"), make)


def source_token(owner: Any, action: Any, slot: int, *, make: bool = False) -> str:
    """Stands for this action as this armature plays it."""
    actions: Any = bpy.data.actions
    if action.library:
        own = f"{action.name_full} {slot}"
    else:
        record = records.ensure(action, slot) if make else records.find(action, slot)
        own = _token(record, (other for one in actions for other in one.gaitrig), make) if record else ""
    return f"{token} {own}" if own and (token := token_of(owner, make=make)) else ""


def _token(holder: Any, holders: Iterable[Any], make: bool) -> str:
    """A copy has the token of what it was copied from, but never its name."""
    block = holder.id_data
    if block.library:
        return str(block.name_full)
    others = (one for one in holders if one.id_data != block and not one.id_data.library)
    is_copy = holder.named != block.name and any(one.token == holder.token for one in others)
    token = "" if is_copy else holder.token
    if make:
        token = holder.token = token or uuid.uuid4().hex
        holder.named = block.name
    return str(token)


def seal(owner: Any, action: Any, slot: int) -> None:
    """Note that the action, as it now stands, is GaitRig's work for this armature."""
    record = records.ensure(action, slot)
    record.version, record.armature = records.VERSION, token_of(owner, make=True)
    record.checksum = fingerprints.of_curves(action) + of_rest(action)
    note_bones(owner)


def has_sealed_curves(record: Any) -> bool:
    return bool(record.version > 1 and record.checksum[:8] == fingerprints.of_curves(record.id_data))


def is_untouched(record: Any) -> bool:
    """One of record version 1 may have been changed in ways that its checksum does not show."""
    return bool(record.checksum[8:] == of_rest(record.id_data) and has_sealed_curves(record))


def is_spare(owner: Any, action: Any, slot: int) -> bool:
    """Whether GaitRig made it for this armature and nobody has touched it. Ask before the next result is written."""
    record = action and not action.library and records.find(action, slot)
    return bool(record and record.armature and record.armature == token_of(owner) and is_untouched(record))


def is_spare_take(owner: Any, record: Any) -> bool:
    """The same by its record, for a result that the user has not gone on to fix or to reduce."""
    return bool(record and not (record.fixed or record.dense)) and is_spare(
        owner, record.id_data, compat.slot_in(record)
    )


def retire(last: Any, *, spare: bool, heir: Any = None) -> None:
    """Delete a spare result that nothing uses, and give its name to the sealed `heir`. Any other is kept for good."""
    if not last or last.library:
        return
    if not spare or last.users > last.use_fake_user:
        last.use_fake_user = True
        return
    name = last.name
    bpy.data.actions.remove(last)
    if heir:
        heir.name = name
        for record in heir.gaitrig:
            record.checksum = record.checksum and record.checksum[:8] + of_rest(heir)


def keep_playing(owner: Any) -> None:
    """Keep the action that plays in the file, before another takes its place. A preview looks after itself."""
    action = owner.animation_data and owner.animation_data.action
    if action and not action.library and action != owner.get(LOAN, {}).get("preview"):
        action.use_fake_user = True


def of_rest(action: Any) -> str:
    """Edited contacts count, except where they are handed on to the next result."""
    own = [record for record in action.gaitrig if not (record.capture or record.dense)]
    edits = [row for record in own for row in record.contacts if row.origin == "USER"]
    names = ("effector", "frame_start", "frame_end", "mode", "pivot", "hand_pivot")
    facts = [[getattr(row, name) for name in names] for row in edits]
    # Apart, so that the checksums of record version 2 still hold.
    facts += [[at, row.support, row.object_name] for at, row in enumerate(edits) if row.support != "GROUND"]
    facts += [[at, *row.move_m] for at, row in enumerate(edits) if any(row.move_m)]
    return fingerprints.of_settings(action, facts)


def register(undo: ExitStack) -> None:
    add_forgetting(undo, fingerprints.forget)
    add_classes(undo, GaitRigLink, GaitRigResults)
    add_property(undo, bpy.types.Object, PointerProperty(type=GaitRigResults, override=LOCAL), "gaitrig_results")
