"""Detecting and fixing on an armature. Each works everything out first and writes in its last step."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..core.correct.settings import Settings
from ..core.errors import GaitRigError
from ..core.pipeline import Analysis, analyse_steps, fix_steps
from ..core.steps import Steps, T, part
from . import contacts, keys, options, overrides, records
from .baking import bake
from .channels import Channels
from .overlay import traces
from .reading import Reading, read
from .recall import recall, remember
from .subject import Subject
from .timing import Span


@dataclass(frozen=True)
class Outcome:
    message: str
    warnings: tuple[str, ...] = ()


def detect(context: Any, owner: Any) -> Steps[Outcome]:
    """Find the contacts of the original action, and store them with the user's."""
    subject, channels, reading, warnings = _open(context, owner)
    yield 0.2
    cyclic, edits = _marked_cyclic(subject, channels) or None, contacts.edits(subject.record, reading.span)
    if not (analysis := recall(reading.motion, cyclic, edits)):
        steps = analyse_steps(reading.motion, Settings(cyclic=cyclic), edits)
        analysis = yield from part(_named(steps, owner), 0.2, 0.95)
        remember(reading.motion, cyclic, edits, analysis)
    _store(subject, reading, analysis)
    return Outcome(". ".join(analysis.notes), warnings)


def fix(context: Any, owner: Any, chosen: Any) -> Steps[Outcome]:
    """Fix the original action, with the `options.FixOptions` that are `chosen`, and play the result."""
    subject, channels, reading, warnings = _open(context, owner)
    span = reading.span
    settings = options.settings(chosen, span, _marked_cyclic(subject, channels))
    yield 0.1
    edits = contacts.edits(subject.record, span)
    as_detected = not settings.denoise and settings.skip_frames is None
    known = recall(reading.motion, settings.cyclic, edits) if as_detected else None
    steps = fix_steps(reading.motion, settings, edits, known)
    result = yield from part(_named(steps, owner), 0.1, 0.9)
    baked = bake(owner, subject.original, subject.slot, channels, reading, result.motion, _within(settings, span))
    _store(subject, reading, result.analysis)
    subject.adopt(baked, result.report.shifted(span.first).as_dict())
    traces.keep(owner, baked.action, span, result.motion, result.analysis)
    before, after = result.report.before.slide_mm, result.report.after.slide_mm
    if not any(contact.mode != "suppressed" for contact in result.analysis.contacts):
        warnings += ("No foot rests on the ground, so none was planted. Add contacts in the list if one should",)
    return Outcome(
        f'Slide went from {before:.1f} mm to {after:.1f} mm a step, in action "{baked.action.name}"', warnings
    )


def _store(subject: Subject, reading: Reading, analysis: Analysis) -> None:
    contacts.store(records.ensure(subject.original, subject.slot), analysis, reading.span)
    traces.keep(subject.owner, subject.original, reading.span, reading.motion, analysis)


def _open(context: Any, owner: Any) -> tuple[Subject, Channels, Reading, tuple[str, ...]]:
    subject = Subject.of(owner)
    records.check_version(subject.original)
    channels = subject.channels(subject.original, context.scene)
    if not channels.curves:
        remedy = "Choose another action or slot in the Action Editor"
        raise GaitRigError(f'action "{subject.original.name}" has no keys for it', remedy, source=owner.name)
    context.view_layer.update()  # for the parents' matrices
    reading = read(owner, channels, context.scene)
    return subject, channels, reading, tuple(overrides.check(owner, channels, reading))


def _named(steps: Steps[T], owner: Any) -> Steps[T]:
    try:
        return (yield from steps)
    except GaitRigError as error:
        raise error.within(owner.name) from None


def _marked_cyclic(subject: Subject, channels: Channels) -> bool:
    action = subject.original
    if action.use_frame_range and action.use_cyclic:
        return True
    # Curves that repeat several times within the action say nothing about its two ends.
    ends = (channels.span.first, channels.span.last)
    moving = [curve for curve in channels.curves.values() if len(curve.keyframe_points) > 2]
    return bool(moving) and all("CYCLES" in keys.modifiers(curve) and curve.range()[:] == ends for curve in moving)


def _within(settings: Settings, span: Span) -> slice:
    start_s, end_s = settings.range_s or (0.0, span.time_s(span.last))
    return slice(max(0, span.frame(start_s) - span.first), span.frame(end_s) - span.first + 1)
