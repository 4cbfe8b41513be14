"""The values of one property on each frame, and an action made of such tracks."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...core.maths.euler import to_euler
from ...core.maths.rotations import Array, continuous, dot, norm, unit
from .. import compat
from ..animation import keys
from ..animation.channels import rotation_name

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
    def turning(cls, part: Any, rotations: Array) -> Track:
        """Quaternions in the part's own rotation mode, with no flips."""
        return cls.of(part, rotation_name(part), _in_mode(rotations, part.rotation_mode))


def _in_mode(rotations: Array, mode: str) -> Array:
    if mode not in ("QUATERNION", "AXIS_ANGLE"):
        order = ["XYZ".index(axis) for axis in reversed(mode)]
        return to_euler(rotations, order)[:, np.argsort(order)]
    rotations = continuous(rotations) * (-1 if rotations[0, 0] < 0 else 1)
    if mode == "QUATERNION":
        return rotations
    # A frame with no turn has no axis, so it keeps the last one. Passing through it changes the angle's sign.
    turned = norm(rotations[:, 1:]) > _STILL
    if not turned.any():
        return np.array([[0.0, 0.0, 1.0, 0.0]])
    last = np.maximum.accumulate(np.where(turned, np.arange(len(turned)), turned.argmax()))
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
