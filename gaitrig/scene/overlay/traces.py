"""The paths of the soles, kept in memory for each armature and action. Drawing never waits for them."""

from __future__ import annotations

import time
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.app.handlers import persistent

from ...core.anim.motion import Motion
from ...core.body.body import pose_legs, track
from ...core.checks.quality import slip_m_s
from ...core.errors import GaitRigError
from ...core.gait.analysis import Analysis
from ...core.maths.progress import Steps
from ...core.maths.rotations import Array
from ...core.onto_figure import character_of
from ...core.pipeline import analyse_steps
from ..adapters import adapter_of
from ..adapters.by_angles import FigureAdapter
from ..animation.stack import Stack, needs_stepping
from ..animation.timing import Span, frame_time_s
from ..armature import characters, overrides
from ..armature.reading import read
from ..armature.subject import Subject, armature_of, hindrance
from ..figure.actions import Keyed, scale_of
from ..figure.rig import figure_of
from ..fix import contacts
from ..registry import add_callback, add_forgetting, cancel_timer, is_running, redraw
from ..squash.soles import with_rigid_feet

_MOST_KEPT = 8
_work: list[Steps[None]] = []
is_drawn = not bpy.app.background
SETTLE_S = 0.25
_SLICE_S = 0.03


@dataclass(frozen=True, eq=False)
class Trace:
    span: Span
    sites: tuple[str, ...]  # the feet
    soles_m: Array  # (frames, feet, 3, 3): heel, ball and toe end in the world
    slip_m_s: Array  # (frames, feet)
    floor_m: float | None  # None on uneven ground
    size: float  # of the figure, against an adult
    is_on_timeline: bool = False  # of a figure's whole stack, and not of one action
    paws: bool = False


@dataclass(eq=False)
class _Entry:
    trace: Trace | None  # None where the armature has no legs
    checksum: int | None = None  # of the motion that it was made from
    doubtful: bool = False


_entries: dict[tuple[int, int, float], _Entry] = {}


def keep(owner: Any, action: Any, span: Span, motion: Motion, analysis: Analysis) -> None:
    """Hand over what a job has worked out anyway. It stands until the keys or the object's place change."""
    if is_drawn and not figure_of(owner):  # a figure's trace is of all its layers, which the timer adds up
        scene: Any = bpy.context.scene
        reading = read(owner, Subject.of(owner).channels(action, scene), scene)
        _put(_key(owner, action), _Entry(_trace_of(span, motion, analysis), _checksum(reading.motion, span)))


def _trace_of(span: Span, motion: Motion, analysis: Analysis) -> Trace:
    tracks, ground = track(motion, analysis.body, pose_legs(motion, analysis.body.parts)), analysis.ground
    floor_m = None if ground.uneven else ground.height_m
    soles_m = np.ascontiguousarray(tracks.soles_m)  # the GPU module takes points only in this order
    return Trace(span, tracks.sites, soles_m, slip_m_s(tracks, ground), floor_m, tracks.size, paws=tracks.paws)


def get(subject: Subject) -> Trace | None:
    """The trace of the action that plays. If it is missing or may be stale, a timer sees to it."""
    entry = _entries.get(_key(subject.owner, subject.playing))
    if (entry is None or entry.doubtful) and not bpy.app.timers.is_registered(refresh):
        bpy.app.timers.register(refresh, first_interval=SETTLE_S)
    return entry.trace if entry else None


def refresh() -> float | None:
    """Work for a moment on the active armature's trace. Returns the time until it wants to go on."""
    return work_a_moment(_work, _retrace)


def _retrace(subject: Subject) -> Steps[None]:
    """Touches Blender's data only before its first pause."""
    key = _key(subject.owner, subject.playing)
    scene: Any = bpy.context.scene
    entry = _entries.get(key) or _Entry(None)
    entry.doubtful = False
    _put(key, entry)
    try:
        if isinstance(adapter := adapter_of(subject.owner), FigureAdapter):
            keyed = None if needs_stepping(subject, scene) else adapter.shown(scene)
            yield from _retrace_figure(entry, subject, keyed)
            return
        channels = subject.channels(subject.playing, scene)
        reading = read(subject.owner, channels, scene)
        if (checksum := _checksum(reading.motion, reading.span)) == entry.checksum:
            return
        # What curves alone cannot tell is left to Detect Contacts: stepping the scene would drop unkeyed poses.
        if subject.layer and subject.shows_fixed:
            entry.trace = None
            return
        own, character = characters.of_reading(bpy.context, subject.owner, reading, "", may_touch=False)
        reading = own.reading
        overrides.check(subject.owner, channels, reading, character.parts, subject.own_tracks)
        edits = contacts.edits(subject.record, reading.span)
        motion = with_rigid_feet(reading, character)
        analysis = yield from analyse_steps(motion, edits=edits, character=character)
        entry.trace, entry.checksum = _trace_of(reading.span, motion, analysis), checksum
    except GaitRigError:
        entry.trace = entry.checksum = None


def _retrace_figure(entry: _Entry, subject: Subject, keyed: Keyed | None) -> Steps[None]:
    if not keyed:
        entry.trace = entry.checksum = None
        return
    figure, span, stand = keyed.figure, keyed.span, keyed.stand
    motion, edits = figure.motion(keyed.angles), contacts.edits(subject.record, span)
    if (checksum := _checksum(motion, span, stand)) == entry.checksum:
        return
    own = _trace_of(span, motion, (yield from analyse_steps(motion, edits=edits, character=character_of(figure))))
    scale, soles_m = scale_of(stand), np.ascontiguousarray(own.soles_m @ stand[:3, :3].T + stand[:3, 3])
    is_level = np.abs(stand[2, :2]).max() < 1e-4 * scale
    floor_m = float(own.floor_m * stand[2, 2] + stand[2, 3]) if is_level and own.floor_m is not None else None
    entry.trace = Trace(
        span, own.sites, soles_m, own.slip_m_s * scale, floor_m, own.size * scale, isinstance(keyed.channels, Stack)
    )
    entry.checksum = checksum


def _checksum(motion: Motion, span: Span, *more: Array) -> int:
    checksum = zlib.crc32(span.frames.data)
    for values in (*more, motion.rotations.T, motion.skeleton.offsets_m, *motion.translations_m.values()):
        checksum = zlib.crc32(np.ascontiguousarray(values).data, checksum)
    return checksum


def _key(owner: Any, action: Any) -> tuple[int, int, float]:
    scene: Any = bpy.context.scene
    return owner.session_uid, action.session_uid, frame_time_s(scene)


def _put(key: tuple[int, int, float], entry: _Entry) -> None:
    _entries.pop(key, None)
    _entries[key] = entry
    if len(_entries) > _MOST_KEPT:
        del _entries[next(iter(_entries))]


@persistent
def _doubt(scene: Any, depsgraph: Any) -> None:
    changed = {
        update.id.original.session_uid
        for update in (depsgraph.updates if _entries else ())
        if update.is_updated_transform or isinstance(update.id, bpy.types.Action | bpy.types.Armature)
    }
    for (owner, action, _), entry in _entries.items():
        entry.doubtful |= owner in changed or action in changed


def _forget() -> None:
    _entries.clear()
    _work.clear()
    cancel_timer(refresh)


def work_a_moment(work: list[Steps[None]], start: Callable[[Subject], Steps[None]]) -> float | None:
    """Go on with `work`, or `start` on the active armature. Returns the time until it wants to go on."""
    if is_running("TRANSFORM_OT", "GAITRIG_OT"):
        return SETTLE_S
    if not work:
        owner = armature_of(bpy.context)
        if hindrance(owner, to_change=False):
            return None
        work.append(start(Subject.of(owner)))
    steps, until = work.pop(), time.perf_counter() + _SLICE_S
    for _ in steps:
        if time.perf_counter() > until:
            work.append(steps)
            return 0.01
    redraw()
    return None


def register(undo: ExitStack) -> None:
    add_callback(undo, bpy.app.handlers.depsgraph_update_post, _doubt)
    add_forgetting(undo, _forget, at_undo=True)
