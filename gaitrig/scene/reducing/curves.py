"""The curves of an action that may be reduced, as columns of numbers, and the keys that replace theirs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...core.compress.reduction import Splines
from ...core.maths.rotations import Array, continuous
from .. import compat
from ..adapters import adapter_of
from ..animation import keys
from ..animation.channels import Channels, check_numbers, rotation_name
from ..animation.timing import Span

Name = tuple[str, int]  # a curve's data path and index
Keys = tuple[Array, Array]  # frames from 0, and the (keys, 2) values and slopes there

_SPARSE = 0.2  # keys a frame, at or under which a property is taken to be keyed by hand
_STILL = 1e-7


@dataclass(frozen=True, eq=False)
class Column:
    bone: str | None  # None: the object
    name: str  # of the property
    curve: Name


@dataclass(frozen=True, eq=False)
class Table:
    """Holds Blender's data, so it must not outlive an undo."""

    channels: Channels  # over all frames that have keys
    columns: list[Column]  # the curves that move
    values: Array  # (frames, columns), with no flip of a quaternion and no wrap of an angle
    groups: list[list[int]]
    still: dict[Name, float]
    cyclic: bool

    @classmethod
    def of(cls, owner: Any, channels: Channels) -> Table:
        ranges = np.array([curve.range()[:] for curve in channels.curves.values()])
        first, last = int(np.floor(ranges.min() + 1e-3)), int(np.ceil(ranges.max() - 1e-3))
        channels = replace(channels, span=Span(first, last - first + 1, channels.span.frame_time_s))
        columns: list[Column] = []
        values, groups, still = [], [], {}
        for properties in _properties(owner):
            start = len(columns)
            for part, name in properties:
                path, bone = part.path_from_id(name), None if part == owner else part.name
                if not (free := [index for index in range(4) if _is_free(channels, (path, index))]):
                    continue
                own = channels.values(part, name)
                check_numbers(owner, own)
                free = [index for index in free if index < own.shape[1]]
                most = max((len(channels.curves[path, index].keyframe_points) for index in free), default=0)
                if 2 < most <= _SPARSE * len(own):
                    continue
                idle = bone and name == "location" and part.bone.use_connect  # it has no effect to measure
                steady = _steadied(own, name, len(free) == own.shape[1])
                for index in free:
                    if np.ptp(steady[:, index]) <= _STILL:
                        still[path, index] = float(steady[0, index])
                    elif most > 2 and not idle:
                        columns.append(Column(bone, name, (path, index)))
                        values.append(steady[:, index])
            groups += [list(range(start, len(columns)))] if len(columns) > start else []
        cyclic = any(channels.curves[column.curve].modifiers for column in columns)
        return cls(channels, columns, np.reshape(values, (-1, channels.span.count)).T, groups, still, cyclic)

    def keys_of(self, splines: Splines | None) -> dict[Name, Keys]:
        """A curve that stands still gets one key, or two where the action's length or a cycle depends on them."""
        found, last = {}, self.channels.span.count - 1
        for column, (frames, knots) in zip(self.columns, splines.each() if splines else ()):
            found[column.curve] = frames, knots[..., 0]
        for name, value in self.still.items():
            curve = self.channels.curves[name]
            frames = np.unique([0, last if curve.modifiers or not splines else 0])
            if len(frames) < len(curve.keyframe_points):
                found[name] = frames, np.tile([value, 0.0], (len(frames), 1))
        return found


def _properties(owner: Any) -> Iterator[list[tuple[Any, str]]]:
    """Those that pose the armature. The ones in a list share their keys."""
    for part in (owner, *owner.pose.bones):
        yield from ([(part, name)] for name in ("location", rotation_name(part), "scale"))
    for paths in adapter_of(owner).sliders():
        yield [(owner, path) for path in paths]


def _is_free(channels: Channels, name: Name) -> bool:
    """Whether new keys would lose nothing but the old ones."""
    curve: Any = channels.curves.get(name)
    if not curve or curve.lock or (curve.group and curve.group.lock) or not len(curve.keyframe_points):
        return False
    first, last = curve.range()[:]
    spans_all = max(abs(first - channels.span.first), abs(last - channels.span.last)) <= 1e-3
    loops = spans_all and all(one.type == "CYCLES" and not one.mute for one in curve.modifiers)
    return (loops or not curve.modifiers) and curve.extrapolation == "CONSTANT" and not keys.is_stepped(curve)


def _steadied(values: Array, name: str, whole: bool) -> Array:
    if name == "rotation_euler":
        return np.unwrap(values, axis=0)
    return continuous(values) if name == "rotation_quaternion" and whole else np.array(values)


def write(action: Any, slot: int, first: int, new: dict[Name, Keys]) -> None:
    for curve in compat.curves(action, slot):
        if own := new.get((curve.data_path, curve.array_index)):
            keys.shape(curve, first + own[0], *own[1].T)


def count(action: Any, slot: int) -> int:
    return sum(len(curve.keyframe_points) for curve in compat.curves(action, slot))
