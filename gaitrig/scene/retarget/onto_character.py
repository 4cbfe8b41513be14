"""A capture onto a character. Everything is worked out first and written in the last step."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...core.anim.motion import Motion, Skeleton
from ...core.body.parts import BodyMap
from ...core.character import Character, Placement
from ...core.errors import GaitRigError
from ...core.gait.contacts import Contact
from ...core.maths.progress import Steps, part
from ...core.pipeline import Result, retarget_steps
from .. import compat
from ..animation.channels import Channels
from ..animation.timing import Span, unit_m
from ..armature import characters
from ..armature.overrides import check_scale
from ..armature.playing import as_played, left_out, played_channels
from ..armature.reading import read
from ..armature.sizing import at_size_of
from ..armature.subject import Subject
from ..figure.receiving import FigureReceiver
from ..figure.rig import figure_of
from ..figure.shown import shown
from ..fix import contacts, options
from ..fix.feet import Outcome, marked_cyclic, poor, slide_left, store
from ..overlay import traces
from ..stored import records, results, setups
from ..targets import Target, open_target, write_action


@dataclass(frozen=True, eq=False)
class Receiver:
    """The character, with the `options.RetargetOptions` that are `chosen`."""

    owner: Any
    target: Target
    character: Character
    placement: Placement
    chosen: Any

    @classmethod
    def of(cls, context: Any, owner: Any, chosen: Any) -> Receiver | FigureReceiver:
        if figure := figure_of(owner):
            return FigureReceiver(context, owner, figure, chosen)
        target = open_target(owner, context.scene, setups.controls_of(owner), setups.roles_of(owner))
        character = characters.of_target(context, target, chosen.ground_mesh)
        return cls(owner, target, character, options.placement(chosen, unit_m(context.scene)), chosen)

    @property
    def skeleton(self) -> Skeleton:
        return self.target.motion.skeleton

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.target.warnings

    def work_out(
        self, name: str, motion: Motion, parts: BodyMap | None, edits: Sequence[Contact] = (), cyclic: bool = False
    ) -> Steps[Result]:
        """Changes nothing. `name` is the source's, for errors."""
        settings = options.take_settings(self.chosen, cyclic)
        try:
            return (
                yield from retarget_steps(
                    motion,
                    self.target.motion,
                    settings,
                    edits,
                    character=self.character,
                    placement=self.placement,
                    source_parts=parts,
                )
            )
        except GaitRigError as error:
            error.source = self.owner.name if error.source == "target" else name
            raise

    def write(self, name: str, result: Result, first_frame: int, rows: Sequence[contacts.Handed] = ()) -> Any:
        """Play the result as a new action that has its contacts and its report."""
        owner, span = self.owner, Span(first_frame, result.motion.frames, result.motion.frame_time_s)
        wanted = f"{compat.fitted(name, 36)} on {compat.fitted(owner.name, 19)}"
        action: Any = write_action(self.target, result.motion, wanted, first_frame)
        action.use_fake_user, slot = True, compat.slot_of(owner.animation_data)
        record = records.ensure(action, slot)
        record.capture = name
        record.report = json.dumps(result.report.shifted(first_frame).as_dict())
        contacts.hand_over(rows, record)
        store(record, result.analysis, span, characters.bones_of(self.target))
        results.seal(owner, action, slot)
        traces.keep(owner, action, span, result.motion, result.analysis)
        return action

    def shown_map(self) -> tuple[Any, dict[str, str], bool]:
        """For `setups.show`."""
        edited, parts = setups.roles_of(self.owner), self.character.parts
        found = setups.as_roles(parts, self.target.motion.skeleton, characters.bones_of(self.target)) if parts else {}
        return self.owner, edited or found, bool(edited)


def activate(context: Any, owner: Any) -> None:
    """So that the panels and the overlay show the result."""
    if context.mode == "OBJECT" and owner.visible_get():
        owner.select_set(True)
        context.view_layer.objects.active = owner


def retarget(context: Any, source: Any, owner: Any, chosen: Any) -> Steps[Outcome]:
    """Put the action that `source` plays onto `owner`. It replaces an untouched result of the same source."""
    subject, receiver = Subject.of(source), Receiver.of(context, owner, chosen)
    yield 0.05
    channels, motion, parts, found = _given(subject, context.scene)
    span, motion = channels.span, at_size_of(receiver.skeleton, receiver.character.parts, motion, parts)
    name = subject.original.name
    record = _last_result(owner, subject)
    rows = contacts.handed(subject.record, record, span)
    yield 0.15
    edits = contacts.edits_in([row for row, _ in rows], span)
    steps = receiver.work_out(source.name, motion, parts, edits, marked_cyclic(subject, channels))
    result = yield from part(steps, 0.15, 0.9)

    spare = results.is_spare_take(owner, record)
    action = receiver.write(name, result, span.first, rows)
    action.gaitrig[0].source = results.source_token(source, subject.original, subject.slot, make=True)
    results.retire(record and record.id_data, spare=spare, heir=action)
    edited = setups.roles_of(source)
    setups.show([(source, edited or found, bool(edited)), receiver.shown_map()])
    activate(context, owner)
    report, warnings = Subject.of(owner).report, (*receiver.warnings, *left_out(source, motion, parts))
    return Outcome(f'Retargeted into action "{action.name}"{slide_left(report)}', (*warnings, *poor(report)))


def _given(subject: Subject, scene: Any) -> tuple[Channels, Motion, BodyMap, dict[str, str]]:
    """What the source plays, in the world, with its parts and their bones."""
    source, keyed = subject.owner, shown(subject, scene)
    if keyed and keyed.channels.curves:
        parts, skeleton = keyed.figure.body.parts, keyed.figure.skeleton
        bones = [name if name in keyed.figure.index else None for name in skeleton.names]
        return keyed.channels, keyed.in_world(), parts, setups.as_roles(parts, skeleton, bones)
    channels = played_channels(subject, scene)
    reading = read(source, channels, scene)
    motion = as_played(source, channels, reading, scene)
    parts = characters.edited_parts(source, reading) or characters.found_parts(source, motion)
    check_scale(source, reading, parts)
    return channels, motion, parts, setups.as_roles(parts, reading.rig.skeleton, reading.rig.bones)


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
