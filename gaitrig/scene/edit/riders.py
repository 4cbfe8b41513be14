"""Channels that ride through an edit without shaping it: scale above the legs, a face's controls, custom properties.

Each is the translation of an extra joint, too small to count, so it is cut, faded and retimed as the body is.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import bpy
import numpy as np

from ...core.anim.motion import Motion, Skeleton
from ...core.body.parts import BodyMap
from ...core.maths.rotations import IDENTITY, Array
from .. import compat
from ..animation import bone_names, keys
from ..animation.channels import Channels, rotation_name
from ..armature.solo import actor_of
from ..targets.target import RESTING

Name = tuple[str, int]  # data path and index
_UNIT_M = 2.0**-40
_MARK = "\0"  # begins a rider's name, as it can no bone's
_STILL = 0.01
_NAMED = 3
_QUOTED = re.compile(r'(?<=\[")(?:[^"\\]|\\.)*')
_FLIPPED = {"location": (0,), "rotation_euler": (1, 2), "rotation_quaternion": (2, 3), "rotation_axis_angle": (2, 3)}


def riders_of(owner: Any, channels: Channels, scaled: Sequence[str], face: Sequence[str]) -> dict[Name, Array]:
    """Their values on each frame, or on one."""
    found: dict[Name, Array] = {}
    for bone, name in _transforms(owner, channels, scaled, face):
        values = channels.values(bone, name)
        if name != "scale" or (values != 1).any():
            found |= {(bone.path_from_id(name), index): column for index, column in enumerate(values.T)}
    # What the armature's own drivers read is in the pose already.
    drivers = owner.animation_data.drivers if owner.animation_data else ()
    read = {target.data_path for curve in drivers for one in curve.driver.variables for target in one.targets}
    for (path, index), curve in channels.curves.items():
        if path.endswith('"]') and path not in read and _value(owner, (path, index)) is not None:
            found[path, index] = keys.sample(curve, channels.points(curve), channels.span)
    return found


def _transforms(
    owner: Any, channels: Channels, scaled: Sequence[str], face: Sequence[str]
) -> Iterator[tuple[Any, str]]:
    yield from ((owner.pose.bones[name], "scale") for name in scaled)
    for bone in (owner.pose.bones[name] for name in face):
        yield from (
            (bone, name) for name in ("location", rotation_name(bone), "scale") if channels.is_keyed(bone, name)
        )


def mounted(motion: Motion, parts: BodyMap, owner: Any, names: Sequence[Name], own: Mapping[Name, Array]) -> Motion:
    """With a joint for each name. One that is not the clip's `own` rests."""
    if not names:
        return motion
    old, count = motion.skeleton, len(names)
    skeleton = Skeleton(
        (*old.names, *(_MARK + json.dumps(name) for name in names)),
        (*old.parents, *[parts.pelvis] * count),
        np.vstack([old.offsets_m, np.zeros((count, 3))]),
        (*old.is_end, *[True] * count),
    )
    paths_m = dict(motion.translations_m)
    for joint, name in enumerate(names, len(old.names)):
        resting = RESTING.get(name[0].rpartition(".")[2])
        values = own.get(name, np.array([resting[name[1]] if resting else _value(owner, name)]))
        at = np.maximum(np.arange(len(values) - motion.frames, len(values)), 0)  # less any calibration pose
        paths_m[joint] = np.outer(values[at], (_UNIT_M, 0, 0))
    rotations = np.hstack([motion.rotations, np.tile(IDENTITY, (motion.frames, count, 1))])
    return Motion(skeleton, rotations, paths_m, motion.frame_time_s)


def mirrored(owner: Any, riders: Mapping[Name, Array]) -> dict[Name, Array]:
    """As Blender pastes a pose flipped. One that only its partner had keys for is put at rest."""
    found = {}
    for (path, index), values in riders.items():
        other, kind = _flipped(path), path.rpartition(".")[2]
        if (standing := _value(owner, (other, index))) is None:
            found[path, index] = values
            continue
        found[other, index] = -values if index in _FLIPPED.get(kind, ()) else values
        if (other, index) not in riders:
            found[path, index] = np.array([RESTING[kind][index] if kind in RESTING else standing])
    return found


def _flipped(path: str) -> str:
    return _QUOTED.sub(lambda name: bpy.utils.flip_name(name[0]), path)


def dismounted(motion: Motion) -> tuple[Motion, dict[Name, Array]]:
    old = motion.skeleton
    riding = {joint: json.loads(name[1:]) for joint, name in enumerate(old.names) if name.startswith(_MARK)}
    if not riding:
        return motion, {}
    own = slice(min(riding))
    skeleton = Skeleton(old.names[own], old.parents[own], old.offsets_m[own], old.is_end[own])
    paths_m = {joint: path for joint, path in motion.translations_m.items() if joint not in riding}
    riders = {(path, index): motion.translation_m(joint)[:, 0] / _UNIT_M for joint, (path, index) in riding.items()}
    return Motion(skeleton, motion.rotations[:, own], paths_m, motion.frame_time_s), riders


def write(owner: Any, action: Any, slot: int, frames: Array, riders: Mapping[Name, Array]) -> None:
    curves = {(curve.data_path, curve.array_index): curve for curve in compat.curves(action, slot)}
    for name, values in riders.items():
        if name in curves and name[0].endswith('"]'):  # a switch of the rig's, which the target has set
            continue
        group = next(iter(bone_names.in_paths([name[0]])), "Properties")
        curve = curves.get(name) or compat.new_curve(action, slot, *name, group)
        curve.keyframe_points.clear()
        at = slice(None) if np.ptp(values) > 1e-6 else np.unique([0, len(frames) - 1])
        keys.fill(curve, frames[at], (values.round() if isinstance(_value(owner, name), int) else values)[at])


def _value(owner: Any, name: Name) -> float | None:
    """As it stands. None if it is no number."""
    try:
        value = owner.path_resolve(name[0])
        value = value if isinstance(value, int | float) else value[name[1]]
    except (ValueError, TypeError, LookupError):
        return None
    return value if isinstance(value, int | float) else None


def left_out(scene: Any, owner: Any, sources: Sequence[Any]) -> tuple[str, ...]:
    """A warning if channels move in the armature's own clips, and not in the action that it now plays."""
    data, lost = owner.animation_data, set()
    for source in set(sources) - {data.action}:
        actor, slot = actor_of(scene, owner, source)
        if actor == owner:
            lost |= {path for path in _moving(source, slot, _STILL) if not _is_kept(owner, path)}
    kept = _moving(data.action, compat.slot_of(data), 0.0) if lost else set()
    if not (lost := lost - kept - {*map(_flipped, kept)}):
        return ()
    names = ", ".join(sorted(lost)[:_NAMED]) + f" and {len(lost) - _NAMED} more" * (len(lost) > _NAMED)
    return (f"The new action does not animate {names}. Key that again on it",)


def _moving(action: Any, slot: int, least: float) -> set[str]:
    found = set()
    for curve in compat.curves(action, slot):
        points = np.empty((len(curve.keyframe_points), 2), np.float32)
        curve.keyframe_points.foreach_get("co", points.ravel())
        if len(points) and np.ptp(points[:, 1]) > least:
            found.add(curve.data_path)
    return found


def _is_kept(owner: Any, path: str) -> bool:
    """Locations, rotations and a figure's angles are, though perhaps on another channel."""
    is_angle = path.startswith("[") and "gaitrig_figure" in owner.data
    return is_angle or path.rpartition(".")[2].removeprefix("delta_").startswith(("location", "rotation_"))
