"""Analysing the gait of what plays, and the result as stored on its action. docs/scripting.md describes that."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type, func-returns-value"

import json
import zlib
from bisect import bisect_left, bisect_right
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.props import CollectionProperty, IntProperty, StringProperty
from bpy.types import PropertyGroup

from ...core.body.parts import SIDES, only_people
from ...core.dynamics.masses import Physique
from ...core.errors import GaitRigError
from ...core.formats.files import write_atomically
from ...core.gait.animal_gait import AnimalGait
from ...core.gait.contacts import contact_mask, of_ground
from ...core.maths.progress import Steps, part
from ...core.report.gait_files import KINDS, content, rows
from ...core.report.gait_plots.common import strides_seen
from ...core.study import Study, study_motion_steps, study_trial_steps
from .. import compat
from ..adapters import adapter_of
from ..animation.timing import Span
from ..armature.playing import left_out
from ..armature.subject import Subject
from ..dynamics.dynamics_settings import physique_of
from ..fix import contacts, options
from ..outcome import Outcome, named
from ..registry import add_classes, add_forgetting, add_property
from . import trials
from .freshness import signature

VERSION = 1
_MOST_PARSED = 4
_CHANGED = "It no longer plays the lab's trial as imported, so the figure was measured and not the markers"


def analyse(context: Any, owner: Any, chosen: Any) -> Steps[Outcome]:
    subject = Subject.of(owner)
    if (entry := entry_of(subject)) and entry.version > VERSION:
        raise GaitRigError("its gait was analysed by a later GaitRig", "Update the add-on", source=subject.playing.name)
    study, span, start_s, warnings = yield from _study(context, subject, chosen, None)
    store(subject, context.scene, _from(study, start_s), span)
    strides, steps = len((study.animal or study).strides), sum(event.kind == "strike" for event in study.events)
    found = f"Found {steps} footfall{'s' * (steps != 1)} and {strides} stride{'s' * (strides != 1)}"
    return Outcome(found, warnings)


def save(context: Any, owner: Any, chosen: Any, path: str, kind: str | None) -> Steps[Outcome]:
    """Analyses afresh, so that a file is never out of date. With no `kind`, the name's ending tells it."""
    ending = Path(path).suffix[1:].lower()
    if not kind and ending not in KINDS:
        raise GaitRigError("the name does not tell the format", "End it with .html, .json or .csv", source=path)
    subject = Subject.of(owner)
    study, _, _, warnings = yield from _study(context, subject, chosen, physique_of(owner), in_world=kind == "forces")
    if kind == "forces" and study.animal:
        raise only_people("working out forces", len(study.animal.legs), "Save the gait as HTML, JSON or CSV")
    if kind == "forces" and study.loads:
        write_atomically(path, rows(study.loads, study.tracks.frame_time_s))
    else:
        write_atomically(path, [content(study, kind or ending, subject.playing.name)])
    return Outcome(f"Wrote {path}", warnings)


def _study(
    context: Any, subject: Subject, chosen: Any, physique: Physique | None, *, in_world: bool = False
) -> Steps[tuple[Study, Span, float, tuple[str, ...]]]:
    """With the frames that play, the study's time on the first of them, and warnings."""
    take = adapter_of(subject.owner).played(context, chosen.ground_mesh, "world" if in_world else "own")
    yield 0.2
    if not in_world and (kept := trials.playing(subject, context.scene)):
        steps = study_trial_steps(kept.trial, kept.roles, physique=physique)
        return (yield from part(named(steps, subject.owner), 0.2, 0.95)), take.span, kept.start_s, ()
    settings, edits = options.ground_settings(chosen, take.is_cyclic), contacts.edits(subject.record, take.span)
    steps = study_motion_steps(take.motion, settings, edits, character=take.character, physique=physique)
    study = yield from part(named(steps, subject.owner), 0.2, 0.95)
    changed = (_CHANGED,) * (trials.has_trial(subject.owner) and not in_world)
    return study, take.span, 0.0, (*changed, *left_out(subject.owner, take.motion, take.character.parts))


def _from(study: Study, start_s: float) -> Study:
    """For `store`: with the times of its contacts, events and strides counted from then."""
    if not start_s:
        return study
    return replace(
        study,
        contacts=tuple(one.shifted(-start_s) for one in study.contacts),
        events=tuple(replace(one, time_s=one.time_s - start_s) for one in study.events),
        strides=tuple(one.shifted(-start_s) for one in study.strides),
        loop_s=study.loop_s and (study.loop_s[0] - start_s, study.loop_s[1]),
    )


class GaitRigGait(PropertyGroup):
    version: IntProperty(description="The version of this stored format")
    slot: IntProperty(description="The handle of the action slot that this is about")
    result: StringProperty(description="JSON: the summary, and the events, strides and phases by frame")
    signature: StringProperty(description="Of what was analysed, to tell whether that has changed since")
    checksum: StringProperty(description="Of the result, so that it is parsed only once")


@dataclass(frozen=True, eq=False)
class StoredGait:
    """As stored. Each row starts with its frame, and each list is in order of time."""

    summary: dict[str, Any]
    notes: list[str]
    frames: list[int]  # the first and the last
    events: list[list[Any]]  # frame, side, event
    strides: dict[str, list[list[Any]]]  # by side: frame, the frame of the next strike, kind
    phases: dict[str, list[list[Any]]]  # by side: frame, phase
    stretches: list[list[Any]] | None = None  # of an animal, whose sides are its legs: frame, last frame, gait

    def phase_at(self, side: str, frame: int) -> str | None:
        row = _latest(self.phases[side], frame)
        return row[1] if row and frame <= self.frames[1] else None

    def stride_at(self, side: str, frame: int) -> tuple[str, float] | None:
        """Its class, and the share of it that has passed."""
        row = _latest(self.strides[side], frame)
        return (row[2], (frame - row[0]) / (row[1] - row[0])) if row and frame < row[1] else None

    def beyond(self, frame: int, *, forward: bool) -> list[list[Any]]:
        """The events after this frame or before it, the nearest first."""
        if forward:
            return self.events[bisect_right(self.events, frame, key=lambda row: row[0]) :]
        return self.events[: bisect_left(self.events, frame, key=lambda row: row[0])][::-1]


def _latest(rows: list[list[Any]], frame: int) -> list[Any] | None:
    count = bisect_right(rows, frame, key=lambda row: row[0])
    return rows[count - 1] if count else None


_parsed: dict[str, StoredGait | None] = {}


def entry_of(subject: Subject) -> Any:
    """That of the action that plays, or None."""
    action = subject.playing
    return next(
        (one for one in action.gaitrig_gait if compat.slot_in(one) == subject.slot or not compat.is_shared(action)),
        None,
    )


def load(subject: Subject) -> StoredGait | None:
    entry = entry_of(subject)
    if not entry or entry.version != VERSION:
        return None
    if entry.checksum not in _parsed:
        if len(_parsed) >= _MOST_PARSED:
            _parsed.clear()
        try:
            _parsed[entry.checksum] = StoredGait(**json.loads(entry.result))
        except (TypeError, ValueError):
            _parsed[entry.checksum] = None
    return _parsed[entry.checksum]


def is_current(subject: Subject, scene: Any, *, at_a_glance: bool = False) -> bool:
    """The first release stored only the first half of a signature."""
    stored = entry_of(subject).signature
    return bool(stored) and signature(subject, scene, at_a_glance=at_a_glance).startswith(stored)


def store(subject: Subject, scene: Any, study: Study, span: Span) -> None:
    sides = study.animal.legs if study.animal else SIDES
    result: dict[str, Any] = {
        "summary": study.summary.as_dict(),
        "notes": list(study.notes),
        "frames": [span.first, span.last],
        "events": [(span.frame(one.time_s), sides[one.side], one.kind) for one in study.events],
        "strides": {name: _strides(study, side, span) for side, name in enumerate(sides)},
        "phases": {name: _phases(study, side, span) for side, name in enumerate(sides)},
    }
    result |= _of_animal(study.animal, result["strides"], span) if study.animal else {}
    entry = entry_of(subject) or subject.playing.gaitrig_gait.add()
    entry.version, entry.slot, entry.result = VERSION, subject.slot, json.dumps(result, separators=(",", ":"))
    entry.signature, entry.checksum = signature(subject, scene), f"{zlib.crc32(entry.result.encode()):08x}"


def _of_animal(gait: AnimalGait, strides: dict[str, Any], span: Span) -> dict[str, Any]:
    """Its strides are those of its left hind leg. In a loop, the last is also under way at the start."""
    laps_s = (gait.span_s[0] - gait.span_s[1], 0.0) if gait.loops else (0.0,)
    own = [
        (span.frame(one.start_s + by_s), span.frame(one.end_s + by_s), one.words)
        for by_s in laps_s
        for one in gait.strides
        if one.end_s + by_s > gait.span_s[0]
    ]
    return {
        "summary": gait.as_dict()["summary"],
        "strides": strides | {gait.legs[-2]: own},
        "stretches": [(span.frame(one.start_s), span.frame(one.end_s), one.words) for one in gait.stretches],
    }


def _strides(study: Study, side: int, span: Span) -> list[tuple[int, int, str]]:
    own = (one for one in strides_seen(study) if one.side == side)
    return [(span.frame(one.start_s), span.frame(one.end_s), one.kind) for one in own]


def _phases(study: Study, side: int, span: Span) -> list[tuple[int, str | None]]:
    """Where each starts. Like an event, a phase starts on the nearest frame, so a jump to a strike shows the stance."""
    down = contact_mask(of_ground(study.contacts), span.count, span.frame_time_s, effectors=study.tracks.sites)
    names = np.where(down[:, side], "stance", "").astype(object)
    ends = [one for one in study.events if one.side == side and one.kind in ("strike", "off")]
    if ends:
        passed = np.searchsorted([span.frame(one.time_s) for one in ends], span.frames, "right")
        is_down = np.array([ends[0].kind == "off", *(one.kind == "strike" for one in ends)])
        names[:] = np.where(is_down[passed], "stance", "swing")
    for phase in (phase for stride in strides_seen(study) if stride.side == side for phase in stride.phases):
        names[slice(*(max(span.frame(at_s) - span.first, 0) for at_s in (phase.start_s, phase.end_s)))] = phase.name
    if study.loop_s and round(sum(study.loop_s) / span.frame_time_s) < span.count:
        names[-1] = names[round(study.loop_s[0] / span.frame_time_s)]
    starts = np.flatnonzero(np.append(True, names[1:] != names[:-1])).tolist()
    return [(span.first + start, names[start] or None) for start in starts]


def register(undo: ExitStack) -> None:
    add_classes(undo, GaitRigGait)
    add_property(undo, bpy.types.Action, CollectionProperty(type=GaitRigGait), "gaitrig_gait")
    add_forgetting(undo, _parsed.clear)
