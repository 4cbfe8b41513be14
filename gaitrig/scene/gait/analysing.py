"""Analysing the gait of what plays. Each job writes only in its last step."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ...core.dynamics.masses import Physique
from ...core.errors import GaitRigError
from ...core.formats.files import write_atomically
from ...core.maths.progress import Steps, part
from ...core.report.gait_files import KINDS, content, rows
from ...core.study import Study, study_motion_steps
from ..adapters import Played, adapter_of
from ..armature.playing import left_out
from ..armature.subject import Subject
from ..dynamics.dynamics_settings import physique_of
from ..fix import contacts, options
from ..outcome import Outcome, named
from . import stored_gait


def analyse(context: Any, owner: Any, chosen: Any) -> Steps[Outcome]:
    subject = Subject.of(owner)
    if (entry := stored_gait.entry_of(subject)) and entry.version > stored_gait.VERSION:
        raise GaitRigError("its gait was analysed by a later GaitRig", "Update the add-on", source=subject.playing.name)
    study, take = yield from _study(context, subject, chosen, None)
    stored_gait.store(subject, context.scene, study, take.span)
    strides, steps = len(study.strides), sum(event.kind == "strike" for event in study.events)
    found = f"Found {steps} footfall{'s' * (steps != 1)} and {strides} stride{'s' * (strides != 1)}"
    return Outcome(found, left_out(owner, take.motion, take.character.parts))


def save(context: Any, owner: Any, chosen: Any, path: str, kind: str | None) -> Steps[Outcome]:
    """Analyses afresh, so that a file is never out of date. With no `kind`, the name's ending tells it."""
    ending = Path(path).suffix[1:].lower()
    if not kind and ending not in KINDS:
        raise GaitRigError("the name does not tell the format", "End it with .html, .json or .csv", source=path)
    subject = Subject.of(owner)
    study, take = yield from _study(context, subject, chosen, physique_of(owner), in_world=kind == "forces")
    if kind == "forces" and study.loads:
        write_atomically(path, rows(study.loads, study.tracks.frame_time_s))
    else:
        write_atomically(path, [content(study, kind or ending, subject.playing.name)])
    return Outcome(f"Wrote {path}", left_out(owner, take.motion, take.character.parts))


def _study(
    context: Any, subject: Subject, chosen: Any, physique: Physique | None, *, in_world: bool = False
) -> Steps[tuple[Study, Played]]:
    take = adapter_of(subject.owner).played(context, chosen.ground_mesh, "world" if in_world else "own")
    yield 0.2
    settings, edits = options.ground_settings(chosen, take.is_cyclic), contacts.edits(subject.record, take.span)
    steps = study_motion_steps(take.motion, settings, edits, character=take.character, physique=physique)
    return (yield from part(named(steps, subject.owner), 0.2, 0.95)), take
