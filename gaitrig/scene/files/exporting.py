"""The action that an armature plays as a file, and where that may be written."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.anim.motion import Motion
from ...core.body.actors import Actor, rejoined
from ...core.body.mapping import map_body
from ...core.body.parts import SIDES, BodyMap
from ...core.edit.rates import Hold, at_rate
from ...core.errors import BodyError, GaitRigError
from ...core.formats.bvh import write_bvh
from ...core.formats.files import check_suffix, check_writable, identity
from ...core.formats.packed import write_packed_steps
from ...core.formats.table import read_take
from ...core.formats.take import Layout
from ...core.maths.progress import Steps, part
from ...core.stored_contacts import complete_steps, within
from ..adapters import adapter_of
from ..animation.stack import is_layered
from ..animation.timing import Span
from ..armature.joints import rig_of
from ..armature.reading import read
from ..armature.subject import Subject, hindrance
from ..compat import fitted
from ..fix import contacts
from ..outcome import Outcome, named
from ..stored import origins, records, setups, source
from ..stored.source import cast_of
from .captures import parts_if_fitting

_NOT_IN_A_NAME = re.compile(r"[^\w-]")


@dataclass(frozen=True, eq=False)
class _Played:
    subject: Subject  # whose contacts go with it
    motion: Motion
    layout: Layout
    span: Span  # its frames in the scene
    skip_frames: int = 0
    warnings: tuple[str, ...] = ()
    others: tuple[Subject, ...] = ()  # the further actors in it


def export_bvh(context: Any, owner: Any, path: str, chosen: Any) -> Outcome:
    """`chosen` has `use_file_rate`, `calibration` and `all_actors`."""
    played = _with_cast(context, owner, chosen)
    write_bvh(path, played.motion, played.layout)
    origins.note_exported(path)
    actors = f" of {1 + len(played.others)} actors" * bool(played.others)
    return Outcome(f"Wrote {played.motion.frames} frames{actors} to {path}", played.warnings)


def export_packed(context: Any, owner: Any, path: str, tolerance_m: float, chosen: Any) -> Steps[Outcome]:
    """With the contacts as they are listed. An action that has none detected gets them now, in the file alone."""
    records.check_version(Subject.of(owner).original)
    played = _with_cast(context, owner, chosen)
    motion, skip, warnings = played.motion, played.skip_frames, played.warnings
    listed = contacts.standing(played.subject.record, played.span)
    if is_layered(played.subject):  # what was detected is of one action alone
        listed = tuple(one for one in listed if one.origin == "user")
    own = within(listed, motion.take(slice(skip, None)))
    known = [one.shifted(skip * motion.frame_time_s) for one in own]
    parts = parts_if_fitting(motion, setups.roles_of(played.subject.owner))
    for other in (one for one in played.others if contacts.edits(one.record, played.span)):
        remedy = "Switch All Actors off to write it by itself"
        warnings += (f'A packed file has one actor\'s contacts, so not the edits of "{other.owner.name}". {remedy}',)
    yield 0.1
    stored, notes = yield from part(named(complete_steps(motion, known, skip, parts), owner), 0.1, 0.3)
    steps = write_packed_steps(path, motion, played.layout, stored, tolerance_m, skip_frames=skip or None)
    made = yield from part(steps, 0.3, 1.0)
    origins.note_exported(path)
    count = sum(one.mode != "suppressed" for one in stored)
    what = f"{motion.frames} frames and {count or 'no'} contact{'s' * (count != 1)}"
    size = f"{made.size_bytes:,} bytes, within {1000 * made.error_m:.2f} mm"
    return Outcome(f"Wrote {what} to {path}: {size}", (*warnings, *notes))


def _with_cast(context: Any, owner: Any, chosen: Any) -> _Played:
    """Together with the other actors of its file, as long as they still make up that file."""
    own = _played(context, owner, chosen)
    if not chosen.all_actors or not (found := cast_of(owner, context.scene)):
        return own
    cast, owners = found
    if not any(hindrance(one, to_change=False, strips_do=True) or not rig_of(one.data).source for one in owners):
        every = [own if one == owner else _played(context, one, chosen) for one in owners]
        if len({(one.motion.frames, one.span.first, one.skip_frames) for one in every}) == 1:
            motion = rejoined(cast.skeleton, [Actor(joints, one.motion) for joints, one in zip(cast.joints, every)])
            return replace(every[0], motion=motion, others=tuple(one.subject for one in every[1:]))
    cause = "another actor of its file is gone, has other bones, or plays other frames"
    return replace(own, warnings=(f'Only "{owner.name}" was written: {cause}',))


def _played(context: Any, owner: Any, chosen: Any) -> _Played:
    """An imported armature goes out in its own space, which is its file's.

    Any other, and a figure, goes out as it stands in the world.
    """
    subject, scene, file = Subject.of(owner), context.scene, source.load(owner.data)
    context.view_layer.update()
    motion, span = adapter_of(owner).as_file(scene)
    skip = 0
    if file and chosen.use_file_rate:
        holds = partial(_holds, subject, motion, span)
        whole = origins.on_file_frames(owner.data, file, motion, span, holds, calibration=chosen.calibration)
        motion, skip = whole or (at_rate(motion, file.frame_time_s), 0)
    return _Played(subject, motion, file.layout if file else Layout(), span, skip)


def _holds(subject: Subject, motion: Motion, span: Span) -> list[Hold]:
    """Where the capture's detail between the scene's frames would undo a fix."""
    if not (report := subject.report):
        return []
    if report.get("denoised") and subject.shows_fixed:
        return [([*range(len(motion.skeleton.names))], np.ones(span.count, bool))]
    try:
        parts = parts_if_fitting(motion, setups.roles_of(subject.owner)) or map_body(motion)
    except BodyError:
        return []
    ends, touching = _last_joints(parts), dict[int, Any]()
    for one in (one for one in contacts.standing(subject.record, span) if one.mode != "suppressed"):
        for end in (ends[name] for name in (one.effector, one.support) if ends.get(name) is not None):
            touching.setdefault(end, np.zeros(span.count, bool))[one.frames(span.frame_time_s, span.count)] = True
    return [(motion.skeleton.lineage(end), frames) for end, frames in touching.items()]


def _last_joints(parts: BodyMap) -> dict[str, Any]:
    """For each site and part of the body: the joint that, with those above it, places it."""
    ends: dict[str, Any] = dict.fromkeys(("seat", "hips"), parts.pelvis) | {"head": parts.head}
    ends |= dict.fromkeys(("belly", "back", "chest"), (parts.pelvis, *parts.spine)[-1])
    ends |= {foot: leg.joints[-1] for foot, leg in zip(parts.feet, parts.legs)}
    for side, leg, arm in zip(SIDES, parts.legs, parts.arms):
        ends |= {f"{side}_{kind}": leg.knee for kind in ("thigh", "knee", "shin")}
        ends |= {f"{side}_elbow": arm.elbow, f"{side}_hand": arm.wrist} if arm else {}
    return ends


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
    # How far a joint rotates is the same about any axes.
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
