"""The captures that takes came from: their files, which no export replaces, and the frames that keys do not hold."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type, func-returns-value"

import base64
import io
import os
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import bpy
import numpy as np
from bpy.props import CollectionProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import PropertyGroup

from ...core.anim.motion import Motion
from ...core.edit.rates import Hold, Sampling, restored
from ...core.formats.files import StrPath, identity
from ...core.formats.take import Take
from ...core.maths.rotations import IDENTITY, unit
from ..animation.timing import Span
from ..registry import add_classes, add_forgetting, add_property
from .source import Source

VERSION = 1

# The checksum of each file that was exported since the .blend file was opened. Reading one back makes it no capture.
_exported: dict[object, str] = {}


class GaitRigOrigin(PropertyGroup):
    version: IntProperty(description="The version of this stored format")
    path: StringProperty(description="The file that was read", subtype="BYTE_STRING")
    checksum: StringProperty(description="Of its content, by which it is known after a move")
    cast: StringProperty(description="JSON: where the file has several actors, its skeleton and which one this is")
    frames: StringProperty(description="The file's frames that the keys do not hold", options={"HIDDEN"})
    markers: StringProperty(description="The lab's trial that the figure was fitted to", options={"HIDDEN"})


def note_read(scene: Any, path: Path, armature: Any = None) -> None:
    """The scene's list outlasts the armature, as what was retargeted from it does."""
    name, checksum = os.fsencode(path.resolve()), _checksum(path)
    rows = [armature.gaitrig_origin] if armature else []
    if not was_exported(path):
        rows.append(
            next((row for row in scene.gaitrig_origins if row.path == name), None) or scene.gaitrig_origins.add()
        )
    for row in rows:
        row.version, row.path, row.checksum = VERSION, name, checksum


def note_exported(path: str) -> None:
    _exported[identity(path)] = _checksum(Path(path))


def was_exported(path: StrPath) -> bool:
    return identity(path) in _exported and _exported[identity(path)] == _checksum(Path(path))


def is_capture(path: str, owner: Any) -> bool:
    """Whether this armature's take, or another in the .blend file, was read from there."""
    rows = [row for scene in bpy.data.scenes for row in scene.gaitrig_origins]  # type: ignore[attr-defined]
    rows += [owner.data.gaitrig_origin] if owner else []
    known = {os.fsdecode(row.path): row.checksum for row in rows if row.path}
    if not Path(path).is_file():
        return False
    if identity(path) in map(identity, known):
        return True
    moved = {checksum for name, checksum in known.items() if not os.path.lexists(name)}
    return bool(moved) and not was_exported(path) and _checksum(Path(path)) in moved


def _checksum(path: Path) -> str:
    with suppress(OSError):
        if path.is_file():  # a pipe can be read only once
            content = path.read_bytes()
            return f"{len(content)}:{zlib.crc32(content):08x}"
    return ""


def keep_frames(armature: Any, take: Take, sampling: Sampling, span: Span) -> None:
    """Those of a calibration pose, and all of a take that was resampled."""
    motion = take.motion if sampling.stride != 1 else take.motion.take(slice(take.skip_frames))
    if not motion.frames:
        return
    rotating = ~np.array(motion.skeleton.is_end)
    numbers = [take.skip_frames, span.first, span.frame_time_s, sampling.count, sampling.stride, sampling.loops]
    np.savez(
        packed := io.BytesIO(),
        numbers=np.array(numbers, float),
        rotations=motion.rotations[:, rotating].astype(np.float32),
        moving=np.array([*motion.translations_m], int),
        paths_m=np.array([*motion.translations_m.values()], np.float32),
    )
    armature.gaitrig_origin.version = VERSION
    armature.gaitrig_origin.frames = base64.b64encode(packed.getbuffer()).decode()


def on_file_frames(
    armature: Any, file: Source, played: Motion, span: Span, holds: Callable[[], list[Hold]], *, calibration: bool
) -> tuple[Motion, int] | None:
    """`played` with all its file's frames, and how many are a calibration pose. None unless it is that file's take."""
    same = played.skeleton.parents == file.skeleton.parents
    if not same or not np.allclose(played.skeleton.offsets_m[1:], file.skeleton.offsets_m[1:], atol=1e-4):
        return None
    if not (kept := _load(armature.gaitrig_origin, file)):
        return None
    stored, (skip, first, step_s, count, stride, loops) = kept
    skip, sampling = int(skip), Sampling(int(count), stride, bool(loops))
    if abs(step_s / span.frame_time_s - 1) > 1e-3:  # the scene's rate has changed, and the take's speed with it
        return None
    motion = (
        played
        if stride == 1
        else restored(played, stored.take(slice(skip, None)), sampling, span.first - int(first), holds())
    )
    if motion is None:
        return None
    if not (calibration and skip and played.frames == count):
        return replace(motion, frame_time_s=file.frame_time_s), 0
    pose = stored.take(slice(skip))
    paths_m = {joint: np.vstack([pose.translation_m(joint), path]) for joint, path in motion.translations_m.items()}
    return Motion(motion.skeleton, np.vstack([pose.rotations, motion.rotations]), paths_m, file.frame_time_s), skip


def _load(origin: Any, file: Source) -> tuple[Motion, list[float]] | None:
    """None also where the text is damaged or of a later version: the keys then stand for themselves."""
    if origin.version != VERSION or not (text := origin.frames):
        return None
    try:
        with np.load(io.BytesIO(base64.b64decode(text))) as arrays:
            own = arrays["rotations"]
            rotations = np.tile(IDENTITY, (len(own), len(file.skeleton.names), 1))
            rotations[:, ~np.array(file.skeleton.is_end)] = unit(own.astype(float))
            paths_m = dict(zip(arrays["moving"].tolist(), arrays["paths_m"].astype(float)))
            return Motion(file.skeleton, rotations, paths_m, file.frame_time_s), arrays["numbers"].tolist()
    except (BadZipFile, EOFError, KeyError, ValueError):
        return None


def register(undo: ExitStack) -> None:
    add_classes(undo, GaitRigOrigin)
    add_forgetting(undo, _exported.clear)
    add_property(undo, bpy.types.Armature, PointerProperty(type=GaitRigOrigin), "gaitrig_origin")
    add_property(undo, bpy.types.Scene, CollectionProperty(type=GaitRigOrigin), "gaitrig_origins")
