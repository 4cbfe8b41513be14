"""Whether what plays is still what was analysed."""

from __future__ import annotations

import zlib
from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.app.handlers import persistent

from .. import compat
from ..animation import keys
from ..animation.clock import playing_tracks
from ..animation.timing import Span, frame_time_s, unit_m
from ..armature.subject import Subject
from ..fix import contacts
from ..fix.options import ground_key
from ..registry import add_callback, add_forgetting
from ..stored import records, setups
from . import influences

_STRIP = ("frame_start", "frame_end", "action_frame_start", "action_frame_end", "repeat", "use_reverse", "blend_type")
_MOST_BY_HAND = 500  # keys on a curve; the handles of more are not read
_EVERY_FRAME = Span(-(10**6), 2 * 10**6, 1.0)
_DOUBTED = ("doubted",)
_MOVED = ("objects",)  # alone it marks a doubt, and it begins the keys of what is then forgotten

_known: dict[tuple[Any, ...], int] = {}


def signature(subject: Subject, scene: Any, *, at_a_glance: bool = False, with_edits: bool = True) -> str:
    """Of the keys, layers, skeleton, edited contacts, rate and unit, and then of the other influences.

    At a glance, what takes long is remembered until Blender tells of a change.
    """
    if not at_a_glance or (_DOUBTED in _known and not _is_dragging()):
        _known.clear()
    elif _MOVED in _known and not _is_dragging():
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
    ground = chosen.ground_mesh
    key = *_MOVED, owner.session_uid, subject.playing.session_uid, ground and ground.session_uid
    others = _remembered(key, lambda: _crc(influences.of_objects(owner, ground, _of_action)))
    return f"{_crc(facts):08x}{_crc((others, *ground_key(chosen))):08x}"


def _is_dragging() -> bool:
    """Reading every key at each move of the mouse would slow the drag."""
    manager: Any = bpy.context.window_manager
    return any(one.bl_idname.startswith("TRANSFORM_OT") for window in manager.windows for one in window.modal_operators)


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
    edits = contacts.edits(record, _EVERY_FRAME)
    return _crc(sorted((one.effector, one.start_s, one.end_s, one.mode, one.pivot or "") for one in edits))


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


def register(undo: ExitStack) -> None:
    add_callback(undo, bpy.app.handlers.depsgraph_update_post, _doubt)
    add_forgetting(undo, _known.clear, at_undo=True)
