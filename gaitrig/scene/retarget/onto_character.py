"""A capture onto a character. Everything is worked out first and written in the last step."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...core.anim.motion import Motion
from ...core.body.mapping import map_body
from ...core.character import Character
from ...core.gait.contacts import Contact
from ...core.maths.progress import Steps, part
from ...core.pipeline import Result
from .. import compat
from ..adapters import adapter_of
from ..animation.timing import Span, unit_m
from ..armature.characters import at_size_of
from ..armature.playing import left_out, marked_cyclic
from ..armature.subject import Subject
from ..fix import contacts, options
from ..outcome import Outcome, once_each, poor, slide_left
from ..overlay import traces
from ..seen.checking import as_seen, stored, unmapped
from ..stored import records, results, setups


class Retargeter:
    """Takes onto one character, with the options that are `chosen`."""

    def __init__(self, context: Any, owner: Any, chosen: Any) -> None:
        self.receiver = adapter_of(owner).receiver(context, chosen.ground_mesh, fit_axes=chosen.fit_axes)
        self.owner, self.chosen, self.placement = owner, chosen, options.placement(chosen, unit_m(context.scene))
        self.parts, self.warnings = self.receiver.character.parts, self.receiver.warnings

    def work_out(
        self,
        name: str,
        motion: Motion,
        performer: Character,
        edits: Sequence[Contact] = (),
        cyclic: bool = False,
        span: Span | None = None,
        capture: tuple[bool, bool] = (False, False),
    ) -> Steps[Result]:
        """Changes nothing. `name` is the source's, for errors. `capture` goes to `options.for_capture`."""
        settings = options.for_capture(options.take_settings(self.chosen, cyclic), self.chosen, *capture)
        result = yield from self.receiver.retarget_steps(name, motion, performer, settings, edits, self.placement, span)
        own = result.analysis.body.parts
        if own.head is not None and all(own.arms):
            return result
        lost = unmapped(performer.parts or map_body(motion), own, result.motion.frames)
        return replace(result, report=replace(result.report, problems=(*lost, *result.report.problems)))

    def write(self, name: str, result: Result, first_frame: int, rows: Sequence[contacts.Handed] = ()) -> Any:
        """Play the result as a new action, whose report is of what Blender then shows."""
        wanted = f"{compat.fitted(name, 36)} on {compat.fitted(self.owner.name, 19)}"
        action = self.receiver.write_take(result, wanted, name, first_frame, rows)
        span = Span(first_frame, result.motion.frames, result.motion.frame_time_s)
        result = self.receiver.as_played(result)
        scene, skin = self.receiver.context.scene, self.receiver.skin
        seen = as_seen(scene, self.owner, result, self.receiver.bones, first_frame, skin=skin)
        Subject.of(self.owner).record.report = json.dumps(stored(scene, self.owner, seen.report, span))
        traces.keep(self.owner, action, span, seen.motion, result.analysis)
        return action

    def shown_map(self) -> tuple[Any, dict[str, str], bool]:
        """For `setups.show`."""
        found = self.receiver.found_roles()
        edited = {} if found is None else setups.roles_of(self.owner)
        return self.owner, edited or found or {}, bool(edited)


def activate(context: Any, owner: Any) -> None:
    """So that the panels and the overlay show the result."""
    if context.mode == "OBJECT" and owner.visible_get():
        owner.select_set(True)
        context.view_layer.objects.active = owner


def retarget(context: Any, source: Any, owner: Any, chosen: Any) -> Steps[Outcome]:
    """Put the action that `source` plays onto `owner`. It replaces an untouched result of the same source."""
    subject, onto = Subject.of(source), Retargeter(context, owner, chosen)
    yield 0.05
    channels, motion, performer, bones = adapter_of(source).as_source(context.scene)
    motion, performer = at_size_of(onto.receiver.skeleton, onto.parts, motion, performer)
    span, parts = channels.span, performer.parts or map_body(motion)
    name = subject.original.name
    record = _last_result(owner, subject)
    rows = contacts.handed(subject.record, record, span)
    yield 0.15
    edits = contacts.handed_edits(rows, span)
    steps = onto.work_out(
        source.name,
        motion,
        performer,
        edits,
        marked_cyclic(subject, channels),
        replace(span, strip=None),
        records.capture_of(subject.record),
    )
    result = yield from part(steps, 0.15, 0.9)

    spare = results.is_spare_take(owner, record)
    action = onto.write(name, result, span.first, rows)
    action.gaitrig[0].source = results.source_token(source, subject.original, subject.slot, make=True)
    action.gaitrig[0].options = options.noted(chosen)
    results.retire(record and record.id_data, spare=spare, heir=action)
    edited = setups.roles_of(source)
    setups.show([(source, edited or setups.as_roles(parts, motion.skeleton, bones), bool(edited)), onto.shown_map()])
    activate(context, owner)
    report, warnings = Subject.of(owner).report, (*onto.warnings, *left_out(source, motion, parts))
    added = ". A root bone was added" * bool(onto.receiver.added_root)
    return Outcome(
        f'Retargeted into action "{action.name}"{slide_left(report)}{added}', once_each((*warnings, *poor(report)))
    )


def _last_result(owner: Any, source: Subject) -> Any:
    """The record of the action that the character plays, if it was made from this source."""
    if not owner.animation_data or not owner.animation_data.action:
        return None
    subject = Subject.of(owner)
    records.check_version(subject.original)
    if not (record := subject.record):
        return None
    if record.version < 2:  # only the name tells; its edited contacts serve again, and it is never replaced
        return record if record.capture == source.original.name else None
    token = results.source_token(source.owner, source.original, source.slot)
    return record if token and record.source == token else None
