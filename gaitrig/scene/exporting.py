"""The action that an armature plays, as a file's motion."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..core.formats.bvh import Layout, write_bvh
from ..core.formats.packed import write_packed_steps
from ..core.gait.contacts import merge
from ..core.kinematics import pose
from ..core.motion import Motion, Skeleton
from ..core.steps import Steps, part
from ..core.stored_contacts import complete_steps, within
from . import contacts, records, setups, source
from .captures import parts_if_fitting
from .figure.shown import shown
from .jobs import Outcome, named
from .playing import as_played, played_channels
from .reading import read
from .rig import OBJECT, rig_of
from .subject import Subject
from .timing import Span


def export_bvh(context: Any, owner: Any, path: str, *, use_file_rate: bool) -> int:
    """Write the file, and return the number of its frames."""
    motion, layout, _ = _played(context, owner, use_file_rate)
    write_bvh(path, motion, layout)
    return motion.frames


def export_packed(context: Any, owner: Any, path: str, tolerance_m: float, *, use_file_rate: bool) -> Steps[Outcome]:
    """With the contacts as they are listed. An action that has none detected gets them now, in the file alone."""
    subject = Subject.of(owner)
    records.check_version(subject.original)
    motion, layout, span = _played(context, owner, use_file_rate)
    detected = (one for one in contacts.listed(subject.record, span) if one.origin == "detected")
    known = within(merge(detected, contacts.edits(subject.record, span), span.frame_time_s), motion)
    parts = parts_if_fitting(motion, setups.roles_of(owner))
    yield 0.1
    stored, notes = yield from part(named(complete_steps(motion, known, 0, parts), owner), 0.1, 0.3)
    made = yield from part(write_packed_steps(path, motion, layout, stored, tolerance_m), 0.3, 1.0)
    count = sum(one.mode != "suppressed" for one in stored)
    what = f"{motion.frames} frames and {count or 'no'} contact{'s' * (count != 1)}"
    return Outcome(f"Wrote {what} to {path}: {made.size_bytes:,} bytes, within {1000 * made.error_m:.2f} mm", notes)


def _played(context: Any, owner: Any, use_file_rate: bool) -> tuple[Motion, Layout, Span]:
    """The motion, how to store it, and its frames in the scene.

    An imported armature goes out in its own space, which is its file's. Any other, and a figure, goes out as it stands
    in the world.
    """
    subject, scene, file = Subject.of(owner), context.scene, source.load(owner.data)
    context.view_layer.update()
    motion, span = (keyed.in_world(), keyed.span) if (keyed := shown(subject, scene)) else _by_bones(subject, scene)
    if file and use_file_rate:
        motion = motion.resampled(file.frame_time_s)
    return motion, file.layout if file else Layout(), span


def _by_bones(subject: Subject, scene: Any) -> tuple[Motion, Span]:
    owner = subject.owner
    channels = played_channels(subject, scene)
    travels = any(not path.startswith("pose.") for path, _ in channels.curves)
    reading = read(owner, channels, scene, placed=travels or not rig_of(owner.data).source)
    motion = as_played(owner, channels, reading, scene)
    paths_m = {joint: path for joint, path in motion.translations_m.items() if not motion.skeleton.is_end[joint]}
    return _without_object(replace(motion, translations_m=paths_m)), reading.span  # a file's ends have no channels


def _without_object(motion: Motion) -> Motion:
    """Fold the object's transform into the root bone. With several root bones the object stays, as their parent."""
    skeleton = motion.skeleton
    if len(skeleton.children[OBJECT]) != 1:
        return replace(motion, skeleton=replace(skeleton, names=("Root", *skeleton.names[1:])))
    (root,) = skeleton.children[OBJECT]
    world, rotations = pose(motion, [root]), motion.rotations[:, 1:].copy()
    rotations[:, root - 1] = world.rotations[root]
    paths = {**motion.translations_m, root: world.positions_m[root]}
    parents = tuple(np.subtract(skeleton.parents[1:], 1).tolist())
    bones = Skeleton(skeleton.names[1:], parents, skeleton.offsets_m[1:], skeleton.is_end[1:])
    return Motion(bones, rotations, {joint - 1: path for joint, path in paths.items() if joint}, motion.frame_time_s)
