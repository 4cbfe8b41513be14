"""Whether what plays is still what was analysed: its keys, pose, constraints, drivers, parents and ground."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.app.handlers import persistent

from .. import compat
from ..animation import keys
from ..animation.channels import rotation_name
from ..animation.fingerprints import settings_of
from ..animation.leaders import constraints_of, with_leaders
from ..animation.timing import Span, clips_in, frame_time_s, playing_tracks, unit_m
from ..armature.subject import Subject
from ..fix import contacts
from ..fix.options import ground_key
from ..registry import add_callback, add_forgetting, is_running
from ..stored import records, setups

_STRIP = ("frame_start", "frame_end", "action_frame_start", "action_frame_end", "repeat", "use_reverse", "blend_type")
_MOST_BY_HAND = 500  # keys on a curve; the handles of more are not read
_EVERY_FRAME = Span(-(10**6), 2 * 10**6, 1.0)
_DOUBTED = ("doubted",)
_MOVED = ("objects",)  # alone it marks a doubt, and it begins the keys of what is then forgotten
_known: dict[tuple[Any, ...], int] = {}
_UNSEEN = {"name", "use_pin", "select"}


def signature(
    subject: Subject, scene: Any, *, at_a_glance: bool = False, with_edits: bool = True, with_ground: bool = True
) -> str:
    """Of the keys, layers, skeleton, edited contacts, rate and unit, and then of the other influences.

    At a glance, what takes long is remembered until Blender tells of a change.
    """
    if not at_a_glance or (_DOUBTED in _known and not is_running("TRANSFORM_OT")):  # reading would slow a drag
        _known.clear()
    elif _MOVED in _known and not is_running("TRANSFORM_OT"):
        for key in [key for key in _known if key[0] == _MOVED[0]]:
            del _known[key]
    owner, data, record = subject.owner, subject.owner.animation_data, subject.record
    strips = [one for track in playing_tracks(data) for one in track.strips if one.action and not one.mute]
    edited = subject.original.session_uid, subject.slot, records.revision, len(record.contacts) if record else 0
    facts = [
        (round(frame_time_s(scene), 7), round(unit_m(scene), 7), setups.roles_of(owner)),
        (data.action_blend_type, data.action_influence, [[getattr(one, name) for name in _STRIP] for one in strips]),
        [_of_action(user.action, compat.slot_of(user)) for user in (data, *strips) if user.action],
        _remembered((owner.data.session_uid,), lambda: _of_bones(owner.data)),
        _remembered(edited, lambda: _of_edits(record)) if with_edits else None,
        _steady_scale(subject),
        *([subject.clock(scene).strip] if data.use_tweak_mode else []),
    ]
    chosen = scene.gaitrig
    ground = chosen.ground_mesh if with_ground else None
    key = *_MOVED, owner.session_uid, subject.playing.session_uid, ground and ground.session_uid
    others = _remembered(key, lambda: _crc(of_objects(owner, ground, _of_action)))
    return f"{_crc(facts):08x}{_crc((others, *ground_key(chosen) * with_ground)):08x}"


def _of_action(action: Any, slot: int) -> Any:
    frames = action.frame_range[:] if action.use_frame_range else None
    return frames, _remembered((action.session_uid, slot), lambda: _of_keys(action, slot))


def _of_keys(action: Any, slot: int) -> int:
    def arrays(curve: Any) -> tuple[str, ...]:
        by_hand = len(curve.keyframe_points) <= _MOST_BY_HAND
        return ("co", "handle_left", "handle_right", "interpolation") if by_hand else ("co",)

    curves = sorted(filter(keys.plays, compat.curves(action, slot)), key=lambda one: (one.data_path, one.array_index))
    return int(keys.checksum((one, keys.read(one, name)) for one in curves for name in arrays(one)), 16)


def _of_bones(armature: Any) -> int:
    heads = np.empty(3 * len(armature.bones), np.float32)
    armature.bones.foreach_get("head_local", heads)
    return zlib.crc32(heads.tobytes(), _crc(armature.get("gaitrig_figure")))


def _of_edits(record: Any) -> int:
    """The ground is not named, so that signatures which were stored before there were supports still hold."""
    facts = (
        (one.effector, one.start_s, one.end_s, one.mode, one.pivot or "", *{one.support} - {"ground"})
        for one in contacts.edits(record, _EVERY_FRAME)
    )
    return _crc(sorted(facts))


def _steady_scale(subject: Subject) -> Any:
    """The object's, unless it is keyed: then the keys stand for it."""
    action, slot = subject.original, subject.slot
    is_keyed = _remembered(
        (action.session_uid, slot, "scale"), lambda: "scale" in {one.data_path for one in compat.curves(action, slot)}
    )
    return None if is_keyed else [f"{one:.4g}" for one in subject.owner.scale]


def _remembered(key: tuple[Any, ...], work: Any) -> int:
    if key not in _known:
        _known[key] = work()
    return _known[key]


def _crc(value: object) -> int:
    return zlib.crc32(ascii(value).encode())


@persistent
def _doubt(scene: Any, depsgraph: Any) -> None:
    if _known and (depsgraph.id_type_updated("ACTION") or depsgraph.id_type_updated("ARMATURE")):
        _known[_DOUBTED] = True
    elif _known and depsgraph.id_type_updated("OBJECT"):
        _known[_MOVED] = True


def of_objects(owner: Any, ground: Any, of_action: Callable[[Any, int], Any]) -> list[Any]:
    """The same on every frame, since an animated value is left to its keys or its driver."""
    objects, facts = with_leaders([owner, *([ground] if ground else [])], even_muted=True), []
    for one in objects:
        data = one.animation_data
        strips = [strip for track in playing_tracks(data) for strip in clips_in(track.strips)] if data else []
        users = [user for user in (data, *strips) if user and user.action]
        drivers = [curve for curve in data.drivers if not curve.mute] if data else []
        curves = [curve for user in users for curve in compat.curves(user.action, compat.slot_of(user))]
        moved = {(curve.data_path, curve.array_index) for curve in (*curves, *drivers)}
        # Alone, an armature walks the same wherever it stands.
        parts = [*([one] if len(objects) > 1 else []), *(one.pose.bones if one.pose else ())]
        facts += [
            [_still(part, moved) for part in parts],
            [_of_constraint(own, moved) for own in constraints_of(one)],
            [_of_driver(curve, moved) for curve in drivers],
            [(strip.frame_start, strip.frame_end, _of_blending(strip)) for strip in strips],
            [of_action(user.action, compat.slot_of(user)) for user in users if one != owner],
            one.parent and (one.parent_type, one.parent_bone, [row[:] for row in one.matrix_parent_inverse]),
            _of_shape(one) if one == ground or one.type == "CURVE" else None,
        ]
    return facts


def _still(part: Any, moved: set[tuple[str, int]]) -> list[Any]:
    stem = "" if part == part.id_data else f"{part.path_from_id()}."
    names = ("location", rotation_name(part), "scale")
    values = ((stem + name, index, one) for name in names for index, one in enumerate(getattr(part, name)))
    return [round(one, 5) + 0 for path, index, one in values if (path, index) not in moved]


def _of_constraint(own: Any, moved: set[tuple[str, int]]) -> list[Any]:
    stem = own.path_from_id()
    animated = {name for name in own.bl_rna.properties.keys() if (f"{stem}.{name}", 0) in moved}  # noqa: SIM118
    return settings_of(own, _UNSEEN | animated | ({"mute", "enabled"} if {"mute", "enabled"} & animated else set()))


def _of_driver(curve: Any, moved: set[tuple[str, int]]) -> list[Any]:
    driver = curve.driver
    facts = [curve.data_path, curve.array_index, driver.type, driver.expression]
    facts += [[key.co[:] for key in curve.keyframe_points], [settings_of(one) for one in curve.modifiers]]
    for variable in driver.variables:
        for target in variable.targets:
            facts += [variable.type, target.data_path, target.bone_target, target.transform_type]
            if target.id == curve.id_data and target.data_path.endswith('"]') and (target.data_path, 0) not in moved:
                facts.append(_number(target.id, target.data_path))  # a switch, such as Rigify's between IK and FK
    return facts


def _number(block: Any, path: str) -> float | None:
    try:
        return float(block.path_resolve(path))
    except (ValueError, TypeError):
        return None


def _of_blending(strip: Any) -> list[Any]:
    keyed = [key.co[:] for curve in strip.fcurves for key in curve.keyframe_points]
    return [strip.blend_in, strip.blend_out, strip.extrapolation, strip.use_animated_influence, keyed]


def _of_shape(one: Any) -> Any:
    if one.type == "CURVE":
        return [point.co[:] for spline in one.data.splines for point in (*spline.points, *spline.bezier_points)]
    if one.type != "MESH":
        return None
    points = np.empty(3 * len(one.data.vertices), np.float32)
    one.data.vertices.foreach_get("co", points)
    return zlib.crc32(points.data), [(own.type, own.show_viewport) for own in one.modifiers]


def register(undo: ExitStack) -> None:
    add_callback(undo, bpy.app.handlers.depsgraph_update_post, _doubt)
    add_forgetting(undo, _known.clear, at_undo=True)
