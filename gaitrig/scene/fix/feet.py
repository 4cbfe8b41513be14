"""Detecting and fixing on an armature. Each works everything out first and writes in its last step."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from typing import Any

from ...core.anim.motion import Motion
from ...core.body.actors import find_actors, joined
from ...core.character import Character
from ...core.checks.report import gravest, has_slide, summary
from ...core.correct.kovar.level import unstretchable
from ...core.correct.settings import Settings
from ...core.errors import GaitRigError, NoBipedError
from ...core.maths.progress import Steps, T, part
from ...core.maths.rotations import to_matrix
from ...core.pipeline import Analysis, Result, analyse_steps, fix_steps
from ..animation import keys
from ..animation.baking import bake
from ..animation.channels import Channels
from ..animation.keyed import keyed_channels
from ..animation.timing import Span
from ..armature import characters, overrides
from ..armature.loose_feet import check_feet_attached
from ..armature.playing import as_played
from ..armature.reading import Reading, read
from ..armature.subject import Subject
from ..overlay import traces
from ..squash.fixing import fixed_steps
from ..squash.soles import with_rigid_feet
from ..stored import records
from ..stored.setups import Bones
from ..targets import write_additive
from . import contacts, options
from .recall import recall, remember

_UNPLANTED = "No foot rests on the ground, so none was planted. Add contacts in the list if one should"


@dataclass(frozen=True)
class Outcome:
    message: str
    warnings: tuple[str, ...] = ()


def detect(context: Any, owner: Any, chosen: Any) -> Steps[Outcome]:
    """Find the contacts of the original action, and store them with the user's."""
    subject, channels, reading = _open(context, owner)
    played = None
    try:
        _check(subject, channels, reading)
    except GaitRigError:
        if subject.layer or subject.shows_fixed:
            raise
        played = as_played(owner, channels, reading, context.scene)
    character = characters.of_reading(context, owner, reading, chosen.ground_mesh, with_root=False)
    reading = replace(reading, motion=played or with_rigid_feet(reading, character))
    yield 0.2
    settings = options.ground_settings(chosen, marked_cyclic(subject, channels))
    edits = contacts.edits(subject.record, reading.span)
    if not (analysis := recall(reading.motion, settings, character, edits)):
        steps = analyse_steps(reading.motion, settings, edits, character=character)
        analysis = yield from part(named(steps, owner), 0.2, 0.95)
        remember(reading.motion, settings, character, edits, analysis)
    _store(subject, reading, analysis)
    return Outcome(". ".join(analysis.notes))


def fix(context: Any, owner: Any, chosen: Any) -> Steps[Outcome]:
    """Fix the original action, with the `options.FixOptions` that are `chosen`, and play the result."""
    subject, channels, reading = _open(context, owner)
    span = reading.span
    if chosen.output == "LAYER" and owner.animation_data.use_tweak_mode:
        remedy = "Set Output to New Action, which takes its place in the strip"
        raise GaitRigError("a layer cannot be laid over a strip that is being tweaked", remedy, source=owner.name)
    _check(subject, channels, reading)
    settings = options.settings(chosen, span, marked_cyclic(subject, channels))
    character = characters.of_reading(context, owner, reading, chosen.ground_mesh, with_root=settings.root == "bone")
    character = replace(character, connected=_connected(owner, reading))
    check_feet_attached(context, owner, reading, character.parts)
    yield 0.1
    edits = contacts.edits(subject.record, span)
    known = recall(reading.motion, settings, character, edits)
    steps = fixed_steps(reading, settings, edits, known, character)
    result, motion = yield from part(named(steps, owner), 0.1, 0.9)
    warnings = _unstretched(reading, result.analysis, settings, character)
    motion, said = yield from part(named(_with_other_actors(reading, motion, result, settings), owner), 0.9, 0.95)
    reading, report = _movable(owner, reading, motion), result.report.shifted(span.first).as_dict()
    report |= {"denoised": True} if settings.denoise else {}
    if chosen.output == "LAYER":
        layer = write_additive(owner, reading, motion, subject.original, subject.slot, channels)
        action = subject.adopt_layer(layer, report)
    else:
        baked = bake(owner, subject.original, subject.slot, channels, reading, motion, frames_within(settings, span))
        action = subject.adopt(baked, report)
    if character.surface or settings.root != "hips":  # that analysis is of another ground than the original's
        store(records.ensure(subject.original, subject.slot), result.analysis, span, reading.rig.bones)
    else:
        _store(subject, replace(reading, motion=with_rigid_feet(reading, character)), result.analysis)
    traces.keep(owner, action, span, result.motion, result.analysis)
    return Outcome(fix_message(report, action, chosen), (*warnings, *poor(report), *said))


def _with_other_actors(
    reading: Reading, motion: Motion, lead: Result, settings: Settings
) -> Steps[tuple[Motion, tuple[str, ...]]]:
    """Where one armature holds several performers. The contacts and the figures are those of the first to be fixed."""
    parts, own = lead.analysis.body.parts, replace(settings, root="hips" if settings.root == "bone" else settings.root)
    others = [one for one in find_actors(reading.unscaled, parts) if parts.legs[0].ankle not in one.joints]
    fixed, warnings = [], []
    for number, actor in enumerate(others):
        result = yield from part(fix_steps(actor.motion, own), number / len(others), (number + 1) / len(others))
        fixed.append(replace(actor, motion=result.motion))
        warnings += [f"{actor.name}: {one}" for one in poor(result.report.shifted(reading.span.first).as_dict())]
    return joined(motion, fixed) if fixed else motion, tuple(warnings)


def fix_message(report: dict[str, Any], action: Any, chosen: Any) -> str:
    before, after = report["before"]["slide_mm"], report["after"]["slide_mm"]
    where = "NLA track" if chosen.output == "LAYER" else "action"
    slide = (
        f"Slide went from {before:.1f} mm to {after:.1f} mm a step" if has_slide(report) else "No slide was measured"
    )
    return f'{slide}, in {where} "{action.name}". {summary(report)}'


def slide_left(report: dict[str, Any]) -> str:
    """The end of a message about a new action."""
    return f"; the feet slide {report['after']['slide_mm']:.1f} mm a step" if has_slide(report) else ""


def poor(report: dict[str, Any]) -> tuple[str, ...]:
    """A warning for a report that has problems, and another if nothing was planted."""
    others = [one for one in report["problems"] if one["kind"] != "no_contacts"]
    return (_UNPLANTED,) * (len(others) < len(report["problems"])) + ((gravest(others),) if others else ())


def unplanted(analysis: Analysis) -> tuple[str, ...]:
    """A warning if nothing was planted."""
    if any(contact.mode != "suppressed" for contact in analysis.contacts):
        return ()
    return (_UNPLANTED,)


def store(record: Any, analysis: Analysis, span: Span, bones: Bones) -> None:
    contacts.store(record, analysis, span)
    record.wrists = json.dumps([arm and bones[arm.wrist] for arm in analysis.body.parts.arms])


def _store(subject: Subject, reading: Reading, analysis: Analysis) -> None:
    store(records.ensure(subject.original, subject.slot), analysis, reading.span, reading.rig.bones)
    traces.keep(subject.owner, subject.original, reading.span, reading.motion, analysis)


def _open(context: Any, owner: Any) -> tuple[Subject, Channels, Reading]:
    subject = Subject.of(owner)
    channels = keyed_channels(subject, subject.original, context.scene)
    context.view_layer.update()  # for the parents' matrices
    return subject, channels, read(owner, channels, context.scene)


def _check(subject: Subject, channels: Channels, reading: Reading) -> None:
    parts = characters.edited_parts(subject.owner, reading)
    try:
        overrides.check(subject.owner, channels, reading, parts, subject.own_tracks)
    except GaitRigError as error:
        if subject.record and subject.record.capture and "constraint" in error.cause:
            error.remedy = "Press Retarget again instead: it follows the contacts that you have edited"
        raise


def _connected(owner: Any, reading: Reading) -> frozenset[int]:
    bones = owner.data.bones
    return frozenset(joint for joint, name in enumerate(reading.rig.bones) if name and bones[name].use_connect)


def _unstretched(reading: Reading, analysis: Analysis, settings: Settings, character: Character) -> tuple[str, ...]:
    """A warning if the legs were to stretch and could not."""
    wanted = settings.level == "kovar" and settings.kovar.stretch
    if not wanted or not (joints := unstretchable(reading.motion.skeleton, analysis.body.parts, character)):
        return ()
    names = ", ".join(f'"{reading.rig.bones[joint]}"' for joint in sorted(joints))
    remedy = "Switch off Bone > Relations > Connected in Edit Mode, or switch off Stretch Legs"
    return (f"The legs were not stretched, since these bones are connected: {names}. {remedy}",)


def _movable(owner: Any, reading: Reading, motion: Motion) -> Reading:
    """With the location of each bone that `motion` moves and the action did not, as the hips under a new root."""
    axes = dict(reading.location_axes_m)
    for joint in motion.translations_m.keys() - axes.keys():
        if (name := reading.rig.bones[joint]) and not (bone := owner.data.bones[name]).use_connect:
            parent = reading.rig.skeleton.parents[joint]
            along = joint if bone.use_local_location else parent
            axes[joint] = to_matrix(reading.rests[along])[None] * reading.sizes_m[parent]
    return replace(reading, location_axes_m=axes)


def named(steps: Steps[T], owner: Any) -> Steps[T]:
    try:
        return (yield from steps)
    except GaitRigError as error:
        if isinstance(error, NoBipedError):
            error.remedy = characters.BY_HAND
        raise error.within(owner.name) from None


def marked_cyclic(subject: Subject, channels: Channels) -> bool:
    action = subject.original
    ends, strip = (channels.span.first, channels.span.last), channels.span.inner
    if strip and strip.repeat % 1 == 0:
        ends = (round(strip.first), round(strip.last))
    if action.use_frame_range and action.use_cyclic and tuple(map(round, action.frame_range)) == ends:
        return True
    # Curves that repeat several times within the action say nothing about its two ends.
    moving = [curve for curve in channels.curves.values() if len(curve.keyframe_points) > 2]
    return bool(moving) and all("CYCLES" in keys.modifiers(curve) and curve.range()[:] == ends for curve in moving)


def frames_within(settings: Settings, span: Span) -> slice:
    start_s, end_s = settings.range_s or (0.0, span.time_s(span.last))
    return slice(max(0, span.frame(start_s) - span.first), span.frame(end_s) - span.first + 1)
