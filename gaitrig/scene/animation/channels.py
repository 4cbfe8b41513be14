"""The location, rotation and scale that an action gives to an object or a bone."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import Action, FCurve

from ...core.errors import GaitRigError
from ...core.maths.euler import from_euler, to_euler
from ...core.maths.rotations import IDENTITY, Array, dot, from_axis_angle, norm, to_rotvec, unit
from .. import compat
from . import keys
from .timing import Span, Strip

Held = Mapping[str, Sequence[float]]  # data path -> the values of its channels that have no curve


@dataclass(frozen=True, eq=False)
class Channels:
    curves: dict[tuple[str, int], FCurve]  # those that play, by data path and index
    span: Span
    held: Held
    _points: dict[tuple[str, int], Array] = field(default_factory=dict)

    @classmethod
    def of(cls, action: Action, slot: int, frame_time_s: float, held: Held, strip: Strip | None = None) -> Channels:
        curves = {(one.data_path, one.array_index): one for one in compat.curves(action, slot) if keys.plays(one)}
        first, last = _ends(action, list(curves.values()))
        return cls(curves, Span(first, last - first + 1, frame_time_s, strip), held)

    def is_keyed(self, owner: Any, name: str) -> bool:
        path = owner.path_from_id(name)
        return any((path, index) in self.curves for index in range(4))

    def points(self, curve: FCurve) -> Array:
        """The keys of one of the action's curves, or of its twin in a fresh copy. They are read only once."""
        name = curve.data_path, curve.array_index
        if name not in self._points:
            self._points[name] = keys.read(curve)
        return self._points[name]

    def values(self, owner: Any, name: str) -> Array:
        """(frames, width), or (1, width) if nothing is keyed. A custom property is named as `["name"]`."""
        path = owner.path_from_id(name)
        resting = np.array([self.held.get(path, present(owner, name))], float)
        if not self.is_keyed(owner, name):
            return resting
        values = np.empty((resting.shape[1], self.span.count))
        for index, row in enumerate(values):
            curve = self.curves.get((path, index))
            row[:] = keys.sample(curve, self.points(curve), self.span) if curve else resting[0, index]
        return values.T

    def rotations(self, owner: Any) -> Array:
        return to_quaternions(self.values(owner, rotation_name(owner)), owner.rotation_mode)


def _ends(action: Action, curves: Sequence[FCurve]) -> tuple[int, int]:
    """Keys play whatever the Manual Frame Range says, so it can only add frames, or name the lap of endless curves."""
    ends = [frame for curve in curves for frame in curve.range()[:]]
    if action.use_frame_range:
        start, end = action.frame_range[:]
        is_lap = action.use_cyclic and all(
            keys.repeats_in(curve, end - start) for curve in curves if len(curve.keyframe_points) > 1
        )
        ends = [start, end] if is_lap else [start, end, *ends]
    return round(min(ends, default=1)), round(max(ends, default=1))


def present(owner: Any, name: str) -> list[float]:
    """The property's values as they stand."""
    value = owner.path_resolve(name)
    return [value] if isinstance(value, int | float) else list(value)


def rotation_name(owner: Any) -> str:
    names = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return names.get(owner.rotation_mode, "rotation_euler")


def to_quaternions(values: Array, mode: str) -> Array:
    if mode == "QUATERNION":
        return unit(values) if values.any(-1).all() else unit(np.where(values.any(-1)[:, None], values, IDENTITY))
    if mode == "AXIS_ANGLE":
        return from_axis_angle(unit(values[:, 1:]), values[:, 0])
    axes = _axes(mode)
    return from_euler(values[:, axes], axes)


def from_quaternions(rotations: Array, mode: str, near: Array) -> Array:
    """Of all the values that mean these rotations, those nearest to `near`, so that no curve gains a flip."""
    if mode == "QUATERNION":
        return rotations * (np.where(dot(rotations, near) < 0, -1, 1) * np.maximum(norm(near), 1e-3))[:, None]
    if mode == "AXIS_ANGLE":
        rotvecs = to_rotvec(rotations)
        axes = unit(rotvecs + 1e-12 * near[:, 1:]) * np.where(dot(rotvecs, near[:, 1:]) < 0, -1, 1)[:, None]
        angles = dot(rotvecs, axes)
        return np.column_stack([angles + 2 * np.pi * np.round((near[:, 0] - angles) / (2 * np.pi)), axes])
    order = _axes(mode)
    return to_euler(rotations, order, near[:, order])[:, np.argsort(order)]


def _axes(mode: str) -> list[int]:
    return ["XYZ".index(axis) for axis in reversed(mode)]


def restore(owner: Any, held: Held) -> None:
    """Put back values that another action's curves have left behind."""
    for path, values in held.items():
        if path.startswith("["):
            owner[path[2:-2]] = float(values[0])
            owner.update_tag()
            continue
        stem, _, name = path.rpartition(".")
        try:
            setattr(owner.path_resolve(stem) if stem else owner, name, values)
        except ValueError:
            continue  # the bone has been renamed or deleted since


def check_numbers(owner: Any, *values: Array) -> None:
    if not all(np.isfinite(one).all() for one in values):
        raise GaitRigError("some keys are not numbers", "Delete them in the Graph Editor", source=owner.name)
