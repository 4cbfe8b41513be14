"""Detecting and fixing on a figure. Each writes only in its last step."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ...core.checks.report import Report
from ...core.errors import GaitRigError
from ...core.figure.figure import Figure
from ...core.maths.progress import Steps, part
from ...core.maths.rotations import Array
from ...core.onto_figure import character_of, fix_figure_steps
from ...core.pipeline import Analysis, analyse_steps
from ..animation import stack
from ..animation.baking import Change, bake_changes
from ..animation.channels import Channels
from ..animation.keyed import keyed_channels
from ..animation.timing import Span
from ..armature.characters import ground_of
from ..armature.subject import Subject
from ..fix import contacts, options
from ..fix.feet import Outcome, fix_message, frames_within, marked_cyclic, named, poor, store
from ..stored import records
from ..targets.additive import lay_correction
from ..targets.tracks import Track
from . import layers
from .actions import Keyed, scale_of
from .shown import overriding


def detect(context: Any, owner: Any, figure: Figure, chosen: Any) -> Steps[Outcome]:
    subject, keyed = _open(context, owner, figure)
    character = character_of(figure, ground_of(context, owner, chosen.ground_mesh, keyed.stand))
    yield 0.2
    settings = options.ground_settings(chosen, marked_cyclic(subject, keyed.channels))
    edits = contacts.edits(subject.record, keyed.span)
    steps = analyse_steps(figure.motion(keyed.angles), settings, edits, character=character)
    analysis = yield from part(named(steps, owner), 0.2, 0.95)
    store_contacts(records.ensure(subject.original, subject.slot), figure, analysis, keyed.span)
    return Outcome(". ".join(analysis.notes))


def fix(context: Any, owner: Any, figure: Figure, chosen: Any) -> Steps[Outcome]:
    """Layers are first flattened, and that action becomes the original."""
    subject, keyed = _open(context, owner, figure)
    span, said = keyed.span, ""
    settings = options.settings(chosen, span, marked_cyclic(subject, keyed.channels))
    surface = ground_of(context, owner, chosen.ground_mesh, keyed.stand)
    yield 0.1
    steps = fix_figure_steps(figure, keyed.angles, settings, contacts.edits(subject.record, span), surface=surface)
    fitted = yield from part(named(steps, owner), 0.1, 0.9)

    if isinstance(keyed.channels, stack.Stack):
        said = f'Flattened the layers into "{layers.flatten(owner, figure, keyed.channels).name}". '
        subject, keyed = _open(context, owner, figure)
    changes, channels = keyed.changes(fitted.angles), keyed.channels
    report = report_of(fitted.result.report, keyed.stand, span)
    if chosen.output == "LAYER":
        tracks = [_added(change, channels) for change in changes]
        action = subject.adopt_layer(lay_correction(owner, tracks, subject.original, subject.slot, channels), report)
    else:
        baked = bake_changes(owner, subject.original, subject.slot, channels, changes, frames_within(settings, span))
        action = subject.adopt(baked, report)
    store_contacts(records.ensure(subject.original, subject.slot), figure, fitted.result.analysis, span)
    return Outcome(said + fix_message(report, action, chosen), poor(report))


def store_contacts(record: Any, figure: Figure, analysis: Analysis, span: Span) -> None:
    store(record, analysis, span, figure.skeleton.names)


def report_of(report: Report, stand: Array, span: Span) -> dict[str, Any]:
    """In the world's millimetres and the action's frames."""
    figures, scale = report.shifted(span.first).as_dict(), scale_of(stand)
    for key in ("joint_mm", "path_mm", "height_mm", "added_acceleration_m_s2", "travel_mm", "lowest_mm"):
        figures["changes"][key] = np.multiply(figures["changes"][key], scale).tolist()
    return figures | {when: {key: one * scale for key, one in figures[when].items()} for when in ("before", "after")}


def _open(context: Any, owner: Any, figure: Figure) -> tuple[Subject, Keyed]:
    subject, scene = Subject.of(owner), context.scene
    layers.check_untweaked(owner)
    records.check_version(subject.original)
    layered = stack.is_layered(subject)
    channels = stack.playing(subject, scene) if layered else keyed_channels(subject, subject.original, scene)
    legs = {above for leg in figure.body.parts.legs for above in figure.skeleton.lineage(leg.joints[-1])}
    if problem := overriding(owner, figure, {figure.skeleton.names[joint] for joint in legs}):
        raise GaitRigError(f"{problem} would override the result", "Disable it", source=owner.name)
    context.view_layer.update()  # for the parents' matrices
    return subject, Keyed.of(owner, figure, channels, scene)


def _added(change: Change, channels: Channels) -> Track:
    """In the NLA stack, a channel with no curve starts from nothing, whatever its value was."""
    track = Track.of(change.owner, change.name, change.new)
    keyed = [(track.path, index) in channels.curves for index in range(change.new.shape[1])]
    return replace(track, group=change.group, values=change.new - np.where(keyed, change.old, 0))
