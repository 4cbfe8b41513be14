"""Writing keys: a new action of tracks, or changes into a copy of an action, whose other keys stay as they are."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Action

from ...core.anim.kinematics import pose
from ...core.anim.motion import Motion
from ...core.maths.euler import to_euler
from ...core.maths.rotations import Array, continuous, dot, inverse, multiply, norm, unit
from .. import compat
from ..armature.joints import OBJECT
from ..armature.reading import Reading
from . import keys
from .channels import Channels, Held, from_quaternions, rotation_name, to_quaternions

_STILL = 1e-7


@dataclass(frozen=True, eq=False)
class Track:
    path: str
    group: str
    values: Array  # (frames or 1, width)

    @classmethod
    def of(cls, part: Any, name: str, values: Any) -> Track:
        """For a property of an object or a pose bone. A custom one is named as `["name"]`."""
        if isinstance(part, bpy.types.Object):
            return cls(name, "Object Transforms", np.atleast_2d(values))
        return cls(f"{part.path_from_id()}{'' if name[0] == '[' else '.'}{name}", part.name, np.atleast_2d(values))

    @classmethod
    def of_rotations(cls, part: Any, rotations: Array) -> Track:
        """Quaternions in the part's own rotation mode, with no flips."""
        return cls.of(part, rotation_name(part), _in_mode(rotations, part.rotation_mode))


def _in_mode(rotations: Array, mode: str) -> Array:
    if mode not in ("QUATERNION", "AXIS_ANGLE"):
        order = ["XYZ".index(axis) for axis in reversed(mode)]
        return to_euler(rotations, order)[:, np.argsort(order)]
    rotations = continuous(rotations) * (-1 if rotations[0, 0] < 0 else 1)
    if mode == "QUATERNION":
        return rotations
    # A frame with no rotation has no axis, so it keeps the last one. Passing through it changes the angle's sign.
    rotated = norm(rotations[:, 1:]) > _STILL
    if not rotated.any():
        return np.array([[0.0, 0.0, 1.0, 0.0]])
    last = np.maximum.accumulate(np.where(rotated, np.arange(len(rotated)), rotated.argmax()))
    axes = continuous(unit(rotations[last, 1:]))
    return np.column_stack([2 * np.unwrap(np.arctan2(dot(rotations[:, 1:], axes), rotations[:, 0])), axes])


def action_of(tracks: Iterable[Track], name: str, owner: Any, frames: Array) -> tuple[Any, int]:
    """A new action and its slot. A channel that never changes gets a key at each end only."""
    action, slot = compat.new_action(compat.fitted(name), owner)
    ends = np.unique(frames[[0, -1]])
    try:
        for track in tracks:
            rows = np.ascontiguousarray(track.values.T, np.float32)
            for index, (values, moves) in enumerate(zip(rows, np.ptp(rows, axis=1) > _STILL)):
                curve = compat.new_curve(action, slot, track.path, index, track.group)
                keys.fill(curve, *((frames, values) if moves else (ends, values[:1])))
    except BaseException:
        bpy.data.actions.remove(action)
        raise
    return action, slot


def rewrite(owner: Any, action: Any, tracks: Iterable[Track], frames: Array) -> None:
    """Give the action that plays these keys, using its old ones again where it has as many."""
    slot = compat.slot_of(owner.animation_data)
    curves = {(one.data_path, one.array_index): one for one in compat.curves(action, slot)}
    for track in tracks:
        points = np.empty((track.values.shape[1], len(track.values), 2), np.float32)
        points[..., 0], points[..., 1] = frames[: len(track.values)], track.values.T
        for index, own in enumerate(points):
            curve = curves.get((track.path, index))
            curve = curve or compat.new_curve(action, slot, track.path, index, track.group)
            if len(known := curve.keyframe_points) == len(own):
                known.foreach_set("co", own.reshape(-1))
            else:
                known.clear()
                keys.fill(curve, *own.T)
    action.update_tag()
    owner.update_tag(refresh={"TIME"})


@dataclass(frozen=True, eq=False)
class Baked:
    action: Action
    held: Held  # the present values of the channels that only this action animates


@dataclass(frozen=True, eq=False)
class Change:
    owner: Any  # the object or a pose bone
    name: str
    old: Array  # (frames, width)
    new: Array
    group: str = ""  # for a new curve, if not the owner's


def bake(
    owner: Any, original: Action, slot: int, channels: Channels, changes: Sequence[Change], within: slice
) -> Baked:
    """A copy of `original` with these changes to its `channels`, in the frames `within`."""
    action, held = original.copy(), {}
    try:
        curves = {(curve.data_path, curve.array_index): curve for curve in compat.curves(action, slot)}
        for (path, index), change, new in changed_curves(changes, within):
            if (path, index) not in channels.curves:
                held[path] = change.old[0].tolist()
            if curve := curves.get((path, index)):
                keys.overwrite(curve, channels.points(curve), channels.span, new, within)
            else:
                group = change.group or ("Object Transforms" if change.owner == owner else change.owner.name)
                curve = compat.new_curve(action, slot, path, index, group)
                keys.fill(curve, channels.span.frames[within], new[within])
    except BaseException:
        bpy.data.actions.remove(action)
        raise
    return Baked(action, held)


def changed_curves(changes: Sequence[Change], within: slice) -> Iterator[tuple[tuple[str, int], Change, Array]]:
    """The data path and index of each, its change, and its new values."""
    for change in changes:
        path = change.owner.path_from_id(change.name)
        for index, (old, new) in enumerate(zip(change.old.T, change.new.T)):
            if not np.array_equal(old[within].astype(np.float32), new[within].astype(np.float32)):
                yield (path, index), change, new


def changes_of(owner: Any, channels: Channels, reading: Reading, motion: Motion) -> Iterator[Change]:
    """What must differ in the channels for `motion` to play in place of `reading.unscaled`."""
    before = reading.unscaled

    def values(part: Any, name: str) -> Array:
        own = channels.values(part, name)
        return np.broadcast_to(own, (motion.frames, own.shape[1]))

    rotated = (before.rotations != motion.rotations).any(0).any(-1)
    for joint, name in enumerate(reading.rig.bones):
        if name is None and joint != OBJECT:
            continue
        part = owner.pose.bones[name] if name else owner
        if (
            joint in reading.location_axes_m
            and (shift := motion.translation_m(joint) - before.translation_m(joint)).any()
        ):
            old = values(part, "location")
            new = old + (np.linalg.pinv(reading.location_axes_m[joint]) @ shift[..., None])[..., 0]
            yield Change(part, "location", old, new)

        if name and not part.bone.use_inherit_rotation:
            was, now = (_in_armature(one, joint) for one in (before, motion))
        elif rotated[joint]:
            was, now = before.rotations[:, joint], motion.rotations[:, joint]
        else:
            continue
        rest, mode, old = reading.rests[joint], part.rotation_mode, values(part, rotation_name(part))
        rotation = multiply(inverse(multiply(was, rest)), multiply(now, rest))  # about the bone's own axes
        new = from_quaternions(multiply(to_quaternions(old, mode), rotation), mode, old)
        yield Change(part, rotation_name(part), old, np.where((was == now).all(1, keepdims=True), old, new))


def _in_armature(motion: Motion, joint: int) -> Array:
    world = pose(motion, [joint]).rotations
    return multiply(inverse(world[OBJECT]), world[joint])
