"""One file for a game engine, through Blender's exporters: the character, and its game clips and no other action."""

from __future__ import annotations

import json
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector

from ...core.errors import GaitRigError
from ...core.formats.files import scratch_folder, together, write_atomically
from ...core.game.clips import extras_of
from .. import compat
from ..adapters import adapter_of
from ..animation.timing import Span, frame_time_s, unit_m
from ..armature.skin import skins
from ..armature.subject import tweak_hindrance
from ..edit.loop_join import SPEED
from ..fix import contacts
from ..outcome import Outcome
from ..stored import records
from ..targets.rooting import root_place_m
from .clip_set import check_version, slot_for

SUFFIXES = {"GODOT": ".glb", "UNITY": ".fbx", "UNREAL": ".fbx"}
_FBX: dict[str, dict[str, Any]] = {
    "UNITY": {"apply_scale_options": "FBX_SCALE_ALL"},  # or else every bone has a scale of 100
    "UNREAL": {"mesh_smooth_type": "FACE"},
}
_UNREAL_NAME = "Armature"  # Unreal makes a bone above the root of an armature object with any other name
_GLB_HEAD = struct.Struct("<4sIII4s")  # magic, version, length; the JSON chunk's length and type


def notes_path(path: str) -> Path:
    return Path(path).with_suffix(".clips.json")


def export_clips(context: Any, owner: Any, path: str, engine: str) -> Outcome:
    rows = _checked_rows(owner)
    extras = {row.name: _extras(context.scene, owner, row.action) for row in rows}
    with scratch_folder() as folder, together():
        draft = Path(folder, Path(path).stem + SUFFIXES[engine])
        with _staged(context, owner, rows, engine):
            try:
                _export(str(draft), engine)
            except (RuntimeError, AttributeError) as error:
                lines = [one for one in str(error).splitlines() if one and not one.startswith("Location: ")]
                said = lines[-1].removeprefix("Error: ").rstrip(".")
                remedy = "See that its add-on is enabled, and try it with File > Export"
                raise GaitRigError(f"Blender's exporter failed ({said})", remedy, source=path) from None
        if engine == "GODOT":
            write_atomically(
                path, _with_extras(draft.read_bytes(), {row.action.name: row.name for row in rows}, extras)
            )
        else:
            write_atomically(path, [draft.read_bytes()])
            document = {"version": 1, "clips": [{"name": name, **own} for name, own in extras.items()]}
            write_atomically(notes_path(path), [json.dumps(document, indent=1).encode()])
    beside = f", and their speeds and contacts to {notes_path(path).name}" * (engine != "GODOT")
    return Outcome(f"Wrote {len(rows)} clip{'s' * (len(rows) > 1)} to {path}{beside}")


def _checked_rows(owner: Any) -> list[Any]:
    check_version(owner)
    rows, problem = [row for row in owner.gaitrig_game.clips if row.action], None
    names = [row.name for row in rows]
    if not rows:
        problem = "it has no game clips", "Press Make Game Clips first"
    elif twice := [name for name in names if names.count(name) > 1 or not name.strip()]:
        problem = f"a clip's name, {twice[0]!r}, is empty or another's too", "Double-click it in the list to rename it"
    elif not owner.visible_get():
        problem = "it is hidden", "Show it"
    elif tweak_hindrance(owner):
        problem = "one of its NLA strips is being edited", "Leave Tweak Mode"
    if problem:
        raise GaitRigError(*problem, source=owner.name)
    return rows


def _extras(scene: Any, owner: Any, action: Any) -> dict[str, Any]:
    """With the contacts as they are listed now."""
    first, last = map(round, action.frame_range)
    span = Span(first, last - first + 1, frame_time_s(scene))
    listed = contacts.standing(records.with_contacts(action, slot_for(scene, owner, action)), span)
    return extras_of(float(action.get(SPEED, 0.0)), action.use_cyclic, listed)


def _export(path: str, engine: str) -> None:
    if engine == "GODOT":
        bpy.ops.export_scene.gltf(
            filepath=path,
            export_format="GLB",
            use_selection=True,
            use_active_scene=True,
            export_animation_mode="ACTIONS",
            export_anim_single_armature=False,
            export_anim_slide_to_zero=True,
        )
        return
    bpy.ops.export_scene.fbx(
        filepath=path,
        use_selection=True,
        object_types={"ARMATURE", "MESH"},
        add_leaf_bones=False,
        use_mesh_modifiers=False,  # which would cost the shape keys
        bake_anim_use_all_actions=False,
        bake_anim_simplify_factor=0.0,
        path_mode="COPY",
        embed_textures=True,
        **_FBX[engine],
    )


def _with_extras(glb: bytes, names: dict[str, str], extras: dict[str, dict[str, Any]]) -> list[bytes]:
    """`names` has each clip's by its action's, which is what the exporter calls it."""
    magic, version, _, size, kind = _GLB_HEAD.unpack_from(glb)
    document, rest = json.loads(glb[_GLB_HEAD.size : _GLB_HEAD.size + size]), glb[_GLB_HEAD.size + size :]
    for animation in document.get("animations", []):
        if name := names.get(animation["name"]):
            animation.update(name=name, extras={"gaitrig": extras[name]})
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    return [_GLB_HEAD.pack(magic, version, _GLB_HEAD.size + len(text) + len(rest), len(text), kind), text, rest]


def _topmost(one: Any) -> Any:
    return _topmost(one.parent) if one.parent else one


@contextmanager
def _staged(context: Any, owner: Any, rows: list[Any], engine: str) -> Iterator[None]:
    """Only the character is selected, it stands at the origin, and the clips' strips are all that can play."""
    scene, layer = context.scene, context.view_layer
    objects = [owner, *skins(context, owner)]
    receiver: Any = adapter_of(owner).receiver(context)
    start = Vector((*root_place_m(receiver.target, receiver.floor_m)[:2], receiver.floor_m)) / unit_m(scene)
    with ExitStack() as undo:

        def lend(holder: Any, name: str, value: Any) -> None:
            undo.callback(setattr, holder, name, getattr(holder, name))
            setattr(holder, name, value)

        undo.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
        if context.object and (mode := context.object.mode) != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
            undo.callback(bpy.ops.object.mode_set, mode=mode)
        lend(layer.objects, "active", owner)
        for one in objects:
            lend(one, "hide_select", False)
            lend(one, "hide_viewport", False)
            undo.callback(one.hide_set, one.hide_get())
            one.hide_set(False)
        for one in {*layer.objects.selected, *objects}:
            undo.callback(one.select_set, one.select_get())
            one.select_set(one in objects)
        for bone in owner.pose.bones:
            for name in ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale"):
                undo.callback(setattr, bone, name, getattr(bone, name)[:])
        if owner.data.pose_position != "POSE":
            lend(owner.data, "pose_position", "POSE")
        shapes = [one.data.shape_keys for one in objects[1:] if one.data.shape_keys]
        owner.animation_data_create()
        for holder in (one for one in (*objects, *shapes) if one.animation_data):
            data = holder.animation_data
            if data.action:
                undo.callback(compat.assign, holder, data.action, compat.slot_of(data))
                data.action = None
            for track in data.nla_tracks:
                if track.is_solo:
                    lend(track, "is_solo", False)
                for strip in track.strips:
                    lend(strip, "mute", True)
        lend(owner.animation_data, "use_nla", True)
        for top in {_topmost(one) for one in objects}:
            undo.callback(setattr, top, "location", top.location[:])
            top.location -= start
        if engine == "UNREAL" and owner.name != _UNREAL_NAME and not owner.override_library:
            if other := bpy.data.objects.get((_UNREAL_NAME, None)):
                lend(other, "name", f"{_UNREAL_NAME} aside")
            lend(owner, "name", _UNREAL_NAME)
        for row in rows:
            track = owner.animation_data.nla_tracks.new()
            undo.callback(owner.animation_data.nla_tracks.remove, track)
            track.name = row.action.name
            strip = compat.add_strip(track, row.action, slot_for(scene, owner, row.action))
            strip.name = row.name
        yield
