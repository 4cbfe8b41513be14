"""Reading and writing the keys of one curve, in bulk."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from bpy.types import FCurve

from ...core.maths.rotations import Array
from .. import compat
from .timing import Span

# Blender's own numbers for these choices, as `foreach_get` gives them.
_CONSTANT, _LINEAR, _BEZIER = range(3)
_FREE, _ALIGNED = 0, 3
_POINTS = ("co", "handle_left", "handle_right")
_CHOICES = ("interpolation", "handle_left_type", "handle_right_type", "type", "easing")
_NUMBERS = ("back", "amplitude", "period")
FIELDS = (*_POINTS, *_CHOICES, *_NUMBERS)  # all that a key holds
_SAME_FRAME = 0.01  # Blender merges keys that are nearer


def read(curve: Any, name: str = "co") -> Array:
    count = len(points := curve.keyframe_points)
    values: Array = np.empty((count, 2) if name in _POINTS else count, _kind(name))
    _get(points, compat.keys_in_memory(points), name, values.reshape(-1))
    return values


def _get(points: Any, memory: Array | None, name: str, into: Array) -> None:
    if memory is None:
        points.foreach_get(name, into)
    else:
        into.view(memory.dtype[name])[:] = memory[name]


def crc(curve: Any, names: Iterable[str], start: int = 0) -> int:
    """Of these fields of its keys. What shapes an easing such as Bounce counts only where a key has one."""
    points, eased = curve.keyframe_points, False
    memory, scratch = compat.keys_in_memory(points), np.empty(2 * len(points), np.float32)
    numbers, choices = scratch[: len(points)], scratch.view(np.uint8)[: len(points)]
    for name in names:
        if eased or name not in _NUMBERS:
            values = scratch if name in _POINTS else choices if name in _CHOICES else numbers
            _get(points, memory, name, values)
            start = zlib.crc32(values.data, start)
            eased |= name == "interpolation" and bool(values.max(initial=0) > _BEZIER)
    return start


def _write(curve: Any, name: str, values: Array) -> None:
    curve.keyframe_points.foreach_set(name, np.ascontiguousarray(values, _kind(name)).reshape(-1))


def _kind(name: str) -> type:
    """As Blender stores it; any other type is converted key by key, which takes eight times as long."""
    return np.uint8 if name in _CHOICES else np.float32


def plays(curve: FCurve) -> bool:
    return not (curve.mute or curve.is_empty or (curve.group and curve.group.mute))


def modifiers(curve: FCurve) -> set[str]:
    return {modifier.type for modifier in curve.modifiers if not modifier.mute}


def repeats_in(curve: Any, frames: float) -> bool:
    """Whether it cycles for ever, and this many frames are whole laps of it."""
    if modifiers(curve) != {"CYCLES"} or not (lap := curve.range()[1] - curve.range()[0]):
        return False
    cycles = next(one for one in curve.modifiers if not one.mute)
    is_endless = cycles.mode_after.startswith("REPEAT") and not cycles.cycles_after
    return bool(is_endless and frames >= lap - _SAME_FRAME and abs(frames - round(frames / lap) * lap) < _SAME_FRAME)


def sample(curve: FCurve, points: Array, span: Span) -> Array:
    """The value on each frame, as Blender evaluates it, of a curve whose keys are `points`."""
    if len(points) and not modifiers(curve):
        if (at := _dense_from(points, span.first, span.count)) is not None:
            return points[at : at + span.count, 1]
        if curve.extrapolation == "CONSTANT" and (read(curve, "interpolation") == _LINEAR).all():
            return np.interp(span.frames, points[:, 0], points[:, 1])
    return np.fromiter(map(curve.evaluate, span.frames.tolist()), float, span.count)


def _dense_from(points: Array, first: int, count: int) -> int | None:
    """Where the keys for `count` frames begin, if each of them has one."""
    at = int(np.searchsorted(points[:, 0], np.float32(first) - np.float32(1e-3)))
    own = points[at : at + count, 0]
    frames = np.arange(first, first + count, dtype=np.float32)  # as the keys are, which saves converting them
    return at if len(own) == count and np.abs(own - frames).max() < 1e-3 else None


def fill(curve: Any, frames: Array, values: Array) -> None:
    """Give an empty curve linear keys."""
    points = np.empty((len(frames), 2), np.float32)
    points[:, 0], points[:, 1] = frames, values
    curve.keyframe_points.add(len(frames))
    _write(curve, "co", points)
    _write(curve, "interpolation", np.full(len(frames), _LINEAR, np.uint8))
    # Linear keys have no use for handles, and `update` would take longer than all the rest.


def copy(curve: Any, empty: Any) -> None:
    """Give an empty curve the keys of another."""
    empty.keyframe_points.add(len(curve.keyframe_points))
    for name in FIELDS:
        _write(empty, name, read(curve, name))
    empty.extrapolation, empty.auto_smoothing = curve.extrapolation, curve.auto_smoothing


def shape(curve: Any, frames: Array, values: Array, slopes: Array) -> None:
    """Replace the keys by Bezier ones, with aligned handles that reach a third of the way to the next."""
    gaps = np.diff(frames) if len(frames) > 1 else np.ones(1)
    reaches = np.concatenate([gaps[:1], gaps, gaps[-1:]])[:, None] / 3
    points, ways = np.stack([frames, values], 1), np.stack([np.ones(len(frames)), slopes], 1)
    curve.keyframe_points.clear()
    curve.keyframe_points.add(len(frames))
    for name, choice in zip(_CHOICES, (_BEZIER, _ALIGNED, _ALIGNED)):
        _write(curve, name, np.full(len(frames), choice))
    for name, arms in zip(_POINTS, (0, -reaches[: len(frames)], reaches[-len(frames) :])):
        _write(curve, name, points + arms * ways)
    curve.update()


def is_stepped(curve: FCurve) -> bool:
    """Whether some key holds its value over the frames until the next."""
    return bool(((read(curve, "interpolation")[:-1] == _CONSTANT) & (np.diff(read(curve)[:, 0]) > 1.5)).any())


def overwrite(curve: Any, points: Array, span: Span, values: Array, changed: slice) -> None:
    """Make the curve play `values`, which differ from its own only in `changed`. Its keys are `points`."""
    points, kinds = points.copy(), modifiers(curve)
    loops = kinds == {"CYCLES"} and len(points) > 1 and np.allclose(points[[0, -1], 0], [span.first, span.last])
    if not len(points) or not plays(curve) or (kinds and not loops):
        # What a modifier adds is in the values already. A cycle goes on, with the span as its lap.
        for modifier in [] if plays(curve) and repeats_in(curve, span.count - 1) else list(curve.modifiers):
            curve.modifiers.remove(modifier)
        if len(curve.sampled_points):
            curve.convert_to_keyframes(span.first, span.last)
        curve.keyframe_points.clear()
        fill(curve, span.frames, values)
        curve.mute = False
        if curve.group and curve.group.mute:
            curve.group = None
        return
    frames, values = span.frames[changed], values[changed]
    if (at := _dense_from(points, frames[0], len(frames))) is None:
        _splice(curve, frames, values)
        return
    own = slice(at, at + len(frames))
    rises = values - points[own, 1]
    points[own, 1] = values
    _write(curve, "co", points)
    for name in _POINTS[1:] if (read(curve, "interpolation") == _BEZIER).any() else ():
        handles = read(curve, name)
        handles[own, 1] += rises
        _write(curve, name, handles)


def checksum(curves: Iterable[tuple[FCurve, Array]]) -> str:
    """Of curves and their keys."""
    total = 0
    for curve, points in curves:
        total = zlib.crc32(points.tobytes() + bytes([curve.mute, len(curve.modifiers)]), total)
    return f"{total:08x}"


def _splice(curve: Any, frames: Array, values: Array) -> None:
    """Put a key on each of `frames` in place of the keys there. The curve keeps its shape on both sides."""
    old = {name: read(curve, name) for name in FIELDS}
    before = int(np.searchsorted(old["co"][:, 0], frames[0] - _SAME_FRAME))
    after = int(np.searchsorted(old["co"][:, 0], frames[-1] + _SAME_FRAME))
    total = len(old["co"])
    # A stretch with an easing such as Bounce cannot be cut in two, so it is keyed whole.
    start = int(old["co"][before - 1, 0]) + 1 if before and old["interpolation"][before - 1] > _BEZIER else frames[0]
    eased = 0 < after < total and old["interpolation"][after - 1] > _BEZIER
    stop = int(np.ceil(old["co"][after, 0])) if eased else frames[-1] + 1
    wider = np.arange(start, stop)
    played = np.fromiter(map(curve.evaluate, wider.tolist()), float, len(wider))
    played[frames - start] = values
    if start < frames[0]:
        old["interpolation"][before - 1] = _LINEAR

    points = np.stack([wider, played], 1)
    new = {name: np.repeat(old[name][:1], len(points), 0) for name in old}
    new |= {"co": points, "handle_left": points - [1 / 3, 0], "handle_right": points + np.array([1 / 3, 0])}
    new["interpolation"][:], new["type"][:] = _LINEAR, 0
    if 0 < after < total and not eased:
        new["interpolation"][-1] = old["interpolation"][after - 1]
    head, tail = ({name: old[name][part].copy() for name in old} for part in (slice(before), slice(after, None)))
    if 0 < before < total and old["interpolation"][before - 1] == _BEZIER:
        head["handle_right"][-1], new["handle_left"][0], _, _ = _cut(old, before - 1, wider[0])
        _free_handles((head, -1), (new, 0))
    if 0 < after < total and old["interpolation"][after - 1] == _BEZIER:
        _, _, new["handle_right"][-1], tail["handle_left"][0] = _cut(old, after - 1, wider[-1])
        _free_handles((tail, 0), (new, -1))

    curve.keyframe_points.clear()
    curve.keyframe_points.add(before + len(points) + total - after)
    for name in old:
        _write(curve, name, np.concatenate([head[name], new[name], tail[name]]))


def _cut(keys: dict[str, Array], key: int, frame: float) -> tuple[Array, Array, Array, Array]:
    """The four handles of the two halves of the Bezier stretch after `key`, cut at `frame`."""
    a, d = keys["co"][key : key + 2].astype(float)
    arms = keys["handle_right"][key] - a, keys["handle_left"][key + 1] - d
    # Blender shortens a handle that reaches past the other key.
    b, c = (end + arm / max(1.0, abs(arm[0]) / (d[0] - a[0])) for end, arm in zip((a, d), arms))
    t = np.linspace(0, 1, 2001)
    along = (1 - t) ** 3 * a[0] + 3 * (1 - t) ** 2 * t * b[0] + 3 * (1 - t) * t**2 * c[0] + t**3 * d[0]
    share = np.interp(frame, along, t)
    ab, bc, cd = a + share * (b - a), b + share * (c - b), c + share * (d - c)
    return ab, ab + share * (bc - ab), bc + share * (cd - bc), cd


def _free_handles(*places: tuple[dict[str, Array], int]) -> None:
    for keys, key in places:
        keys["handle_left_type"][key] = keys["handle_right_type"][key] = _FREE
