"""Detect Contacts and Fix Feet, on any armature. Each works everything out first and writes in its last step."""

from __future__ import annotations

import json
from typing import Any

from ...core.checks.report import has_slide, summary
from ...core.errors import GaitRigError
from ...core.maths.progress import Steps, part
from ...core.pipeline import analyse_steps
from ..adapters import adapter_of
from ..adapters.by_bones import Fixed
from ..animation.timing import Span
from ..armature.playing import marked_cyclic
from ..armature.subject import Subject
from ..outcome import Outcome, named, poor
from ..overlay import traces
from ..seen.checking import as_seen, is_plain, stored
from ..stored import records
from ..targets import write_additive
from . import contacts, options, rewriting
from .recall import recall, remember


def detect(context: Any, owner: Any, chosen: Any) -> Steps[Outcome]:
    """Find the contacts of the original action, and store them with the user's."""
    adapter = adapter_of(owner)
    subject, channels = adapter.original(context.scene)
    context.view_layer.update()  # for the parents' matrices
    motion, character, bones = adapter.to_detect(context, subject, channels, chosen.ground_mesh)
    yield 0.2
    settings = options.ground_settings(chosen, marked_cyclic(subject, channels))
    edits = contacts.edits(subject.record, channels.span)
    if not (analysis := recall(motion, settings, character, edits)):
        analysis = yield from part(named(analyse_steps(motion, settings, edits, character=character), owner), 0.2, 0.95)
        remember(motion, settings, character, edits, analysis)
    contacts.store(records.ensure(subject.original, subject.slot), analysis, channels.span, bones)
    traces.keep(owner, subject.original, channels.span, motion, analysis)
    return Outcome(". ".join(analysis.notes))


def fix(context: Any, owner: Any, chosen: Any) -> Steps[Outcome]:
    """Fix the original action with the options that are `chosen`, and play the result."""
    return (yield from fixing(context, owner, chosen))[0]


def fix_again(owner: Any, last: Fixed, chosen: Any) -> Steps[None]:
    """After a change of nothing but contacts since `last`. The report and the list's detected rows stay as they are."""
    assert last.again
    fixed = yield from last.again(last.result.report)
    action = _write(Subject.of(owner), fixed, Subject.of(owner).report, chosen, is_sure=True)
    traces.keep(owner, action, fixed.channels.span, fixed.result.motion, fixed.result.analysis)


def fixing(context: Any, owner: Any, chosen: Any) -> Steps[tuple[Outcome, Fixed]]:
    adapter = adapter_of(owner)
    subject, channels = adapter.original(context.scene)
    context.view_layer.update()  # for the parents' matrices
    if chosen.output == "LAYER" and owner.animation_data.use_tweak_mode:
        remedy = "Set Output to New Action, which takes its place in the strip"
        raise GaitRigError("a layer cannot be laid over a strip that is being tweaked", remedy, source=owner.name)
    span = channels.span
    settings = options.settings(chosen, span, marked_cyclic(subject, channels))
    settings = options.for_capture(settings, chosen, *records.capture_of(subject.record))
    fixed = yield from adapter.fix_steps(context, subject, channels, settings, chosen.ground_mesh)

    subject, report, analysis = fixed.subject, fixed.report, fixed.result.analysis
    original, slot, channels = subject.original, subject.slot, fixed.channels
    action = _write(subject, fixed, report, chosen)
    contacts.store(records.ensure(original, slot), analysis, span, fixed.bones)
    seen, warnings = fixed.result, fixed.warnings
    if not is_plain(owner):
        seen = as_seen(context.scene, owner, seen, fixed.bones, channels.span.first, legs_only=True)
        if seen.report != fixed.result.report:
            said, report = poor(report), report | stored(context.scene, owner, seen.report, channels.span)
            records.ensure(action, slot).report = json.dumps(report)
            warnings = (*(one for one in warnings if one not in said), *poor(report))
    if fixed.analysed:
        traces.keep(owner, original, span, fixed.analysed, analysis)
    traces.keep(owner, action, span, seen.motion, analysis)
    undone = "".join(f"{note}. " for note in analysis.undone)
    return Outcome(fixed.message + undone + _message(report, action, chosen), warnings), fixed


def _write(subject: Subject, fixed: Fixed, report: dict[str, Any], chosen: Any, *, is_sure: bool = False) -> Any:
    owner, original, slot, channels = subject.owner, subject.original, subject.slot, fixed.channels
    if chosen.output == "LAYER":
        action = subject.adopt_layer(write_additive(owner, original, slot, channels, fixed.changes), report)
    else:
        if getattr(chosen, "reduce_keys", False):  # which looks for a new action
            rewriting.forget()
        within = _within(chosen, channels.span)
        action = rewriting.write(subject, channels, fixed.changes, within, report, is_sure=is_sure)
    records.ensure(action, slot).options = options.noted(chosen)
    return action


def _message(report: dict[str, Any], action: Any, chosen: Any) -> str:
    before, after = report["before"]["slide_mm"], report["after"]["slide_mm"]
    where = "NLA track" if chosen.output == "LAYER" else "action"
    slide = (
        f"Slide went from {before:.1f} mm to {after:.1f} mm a step" if has_slide(report) else "No slide was measured"
    )
    return f'{slide}, in {where} "{action.name}". {summary(report)}'


def _within(chosen: Any, span: Span) -> slice:
    first, last = (chosen.frame_start, chosen.frame_end) if chosen.use_range else (span.first, span.last)
    return slice(max(0, first - span.first), last - span.first + 1)
