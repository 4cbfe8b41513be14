"""A file's take on a new figure, and a figure's take worked out again from the rotations that its action keeps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...core.anim.motion import Motion
from ...core.character import Character, Placement
from ...core.correct.settings import Settings
from ...core.errors import GaitRigError
from ...core.figure.design import Design
from ...core.figure.figure import Figure
from ...core.formats.bvh import Take
from ...core.formats.take import Layout
from ...core.gait.contacts import Contact
from ...core.maths.progress import Steps, part
from ...core.onto_figure import onto_figure_steps, performer_height_m
from .. import compat
from ..adapters.receivers import FigureReceiver
from ..animation import timing
from ..animation.channels import Channels
from ..animation.timing import Span
from ..armature.characters import ground_of
from ..armature.subject import Subject
from ..fix import contacts, pinning
from ..outcome import Outcome, named, unplanted
from ..stored import results, source
from ..targets import find_additive, remove_additive
from . import layers, originals
from .originals import KEPT_SETTINGS, Landed
from .rig import create_figure


def land(motion: Motion, height_m: float, edits: Sequence[Contact], take: Take) -> Steps[Landed]:
    """A height of 0 is the performer's own. Changes nothing in Blender."""
    settings = Settings(skip_frames=0).for_capture(take.from_video, take.pinned_root)
    design = Design(height_m=height_m or performer_height_m(motion))
    return Landed.of(
        (yield from onto_figure_steps(motion, design, settings, pinning.unpinned(edits))), settings, Placement(), ""
    )


def add(context: Any, name: str, landed: Landed, take: Take, first_frame: int, notes: Sequence[str]) -> Any:
    """Add the figure with its action, and leave it active."""
    figure, name = landed.fitted.figure, compat.fitted(name)
    owner = create_figure(context, figure.design)
    owner.name = owner.data.name = name
    FigureReceiver(context, owner, "", figure, False).write_take(landed, name, name, first_frame)
    bones = tuple(None if is_end else joint for joint, is_end in zip(figure.skeleton.names, figure.skeleton.is_end))
    layout, metres = Layout(take.layout.unit_m, take.layout.up), timing.unit_m(context.scene)
    source.store(owner.data, source.Source(figure.skeleton, bones, layout, take.motion.frame_time_s, metres, (*notes,)))
    return owner


def decompose_again(context: Any, owner: Any, figure: Figure, *, fit_axes: bool) -> Steps[Outcome]:
    """The result takes the place of the capture's action, under any layers. One that is touched or fixed is kept."""
    receiver, (record, strip) = FigureReceiver(context, owner, "", figure, fit_axes), layers.capture_of(owner)
    old, (original, choices) = record.id_data, originals.unpack(record)
    if original.skeleton.names != figure.skeleton.names:
        raise GaitRigError("its capture is of another skeleton", "Import the capture again", source=old.name)
    settings = Settings(skip_frames=0, **{name: choices[name] for name in KEPT_SETTINGS if name in choices})
    placement = Placement(keep_footprints=choices["keep_footprints"], offset_m=(0.0, 0.0, choices["lift_m"]))
    mesh = choices["ground_mesh"] if choices["ground_mesh"] in context.scene.objects else ""
    step_s = original.frame_time_s
    span = Span(Channels.of(old, compat.slot_in(record), step_s, {}).span.first, original.frames, step_s)
    rows = contacts.handed(record, record, span)
    edits = contacts.handed_edits(rows, span)
    steps = onto_figure_steps(
        original,
        figure.design,
        settings,
        edits,
        fit_axes=fit_axes,
        placement=placement,
        performer=Character(parts=figure.body.parts),
        surface=ground_of(context, owner, mesh, receiver.stand),
        props=pinning.props_of(context.scene, owner, edits, span, receiver.stand),
    )
    fitted = yield from part(named(steps, owner), 0.0, 0.9)

    take, spare = Landed.of(fitted, settings, placement, mesh, original), results.is_spare_take(owner, record)
    action, slot = receiver.key_take(take, old.name, span)
    receiver.note_take(action, slot, take, record.capture, span, rows)
    action.gaitrig[0].source = record.source
    if strip:
        if strip.action != old:
            strip.action.use_fake_user = True
        compat.assign_strip(strip, action, slot)
        if (fix := find_additive(owner)) and fix.original == action:
            fix.tracks[1].mute = True  # it corrected the old angles
    else:
        if Subject.of(owner).layer:
            remove_additive(owner)
        layers.play(owner, action, slot)
    results.retire(old, spare=spare, heir=action)
    lost = (f'Its ground, "{choices["ground_mesh"]}", is no longer in the scene',) * (mesh != choices["ground_mesh"])
    return Outcome(f'Decomposed again into action "{action.name}"', (*lost, *unplanted(take.analysis)))
