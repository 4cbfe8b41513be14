"""Where an export may write."""

from __future__ import annotations

import os
import re
from itertools import count
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.errors import GaitRigError
from ...core.formats.files import check_suffix, check_writable, identity
from ...core.formats.table import read_take
from ..armature.reading import read
from ..armature.subject import Subject
from ..compat import fitted
from ..stored import origins, source

_NOT_IN_A_NAME = re.compile(r"[^\w-]")


def output_path(chosen: str, suffix: str, owner: Any = None) -> str:
    """An operator's `filepath` in full, if it suits that format and is none of the files that the scene came from."""
    path = bpy.path.abspath(chosen)
    check_writable(path)
    libraries: Any = bpy.data.libraries
    in_use = [bpy.data.filepath, *(bpy.path.abspath(one.filepath) for one in libraries)]
    if identity(path) in [identity(one) for one in in_use if one]:
        raise GaitRigError("the output would replace a .blend file that is in use", "Give it another name", source=path)
    check_suffix(path, suffix)
    if origins.is_capture(path, owner) or (owner and _seems_its_capture(Path(path), owner)):
        raise GaitRigError("the output would replace a capture that was imported", "Give it another name", source=path)
    return path


def _seems_its_capture(path: Path, owner: Any) -> bool:
    """Blender's importer and GaitRig's first release kept no path. The name and the original's angles tell it."""
    subject = Subject.of(owner)
    names = {re.sub(r"\.\d{3}$", "", one.name) for one in (owner.data, subject.original)}
    if (
        owner.data.gaitrig_origin.path
        or names != {fitted(path.stem)}
        or not path.is_file()
        or origins.was_exported(path)
    ):
        return False
    try:
        take, scene = read_take(path), bpy.context.scene
        own = read(owner, subject.channels(subject.original, scene), scene, placed=False).motion  # type: ignore[arg-type]
    except GaitRigError:
        return False
    file, joints = take.motion, {name: joint for joint, name in enumerate(own.skeleton.names)}
    if file.frames != own.frames:
        file = file.take(slice(take.skip_frames, None)).resampled(own.frame_time_s)
    pairs = [(joint, joints[name]) for joint, name in enumerate(file.skeleton.names) if name in joints]
    if not pairs or file.frames != own.frames:
        return False
    theirs, ours = np.transpose(pairs)
    # How far a joint turns is the same about any axes.
    return bool((np.abs(np.abs(file.rotations[:, theirs, 0]) - np.abs(own.rotations[:, ours, 0])) < 1e-4).mean() > 0.98)


def offered_path(owner: Any, ending: str, beside: str = "") -> str:
    """For a file browser to offer: a new file, named after the action that plays, beside this one or the .blend."""
    subject, folder = Subject.of(owner), Path(bpy.path.abspath(beside) or bpy.data.filepath).parent
    name = _NOT_IN_A_NAME.sub("_", subject.playing.name)
    # An imported action has its capture's name. The browser keeps the name when it goes to the capture's folder.
    if source.load(owner.data) and not subject.shows_fixed and ending.startswith("."):
        name += "_export"
    paths = (folder / f"{name}{f'_{number}' * (number > 1)}{ending}" for number in count(1))
    return str(next(path for path in paths if not os.path.lexists(path)))
