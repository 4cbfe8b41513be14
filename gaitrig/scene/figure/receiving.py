"""A capture onto a figure: by importing, by retargeting, or again from the rotations that its action keeps."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...core.anim.motion import Motion
from ...core.body.parts import BodyMap
from ...core.character import Character, Placement
from ...core.correct.settings import Settings
from ...core.errors import GaitRigError
from ...core.figure.figure import Figure
from ...core.gait.contacts import Contact
from ...core.maths.progress import Steps, part
from ...core.maths.rotations import UP, Array, about, to_matrix
from ...core.onto_figure import Fitted, onto_figure_steps
from ...core.option_fields import options_of
from ...core.pipeline import Result
from .. import compat
from ..animation import timing
from ..animation.channels import Channels
from ..animation.timing import Span
from ..armature.characters import ground_of
from ..armature.subject import Subject
from ..fix import contacts, options
from ..fix.feet import Outcome, named, unplanted
from ..stored import records, results
from ..targets import find_additive, remove_additive
from ..targets.opening import check_editable
from ..targets.tracks import action_of
from . import actions, layers, originals
from .jobs import report_of, store_contacts
from .rig import redesign

_KEPT_SETTINGS = [one.name for one in options_of(Settings, "detect", "correct")]


@dataclass(frozen=True, eq=False)
class Landed(Result):
    """A take that is ready to be keyed on a figure."""

    fitted: Fitted
    packed: str

    @classmethod
    def of(
        cls, fitted: Fitted, settings: Settings, placement: Placement, ground_mesh: str, original: Motion | None = None
    ) -> Landed:
        choices = {name: getattr(settings, name) for name in _KEPT_SETTINGS}
        choices |= {"keep_footprints": placement.keep_footprints, "lift_m": placement.offset_m[2]}
        packed = originals.pack(original or fitted.original, fitted, choices | {"ground_mesh": ground_mesh})
        return cls(fitted.result.motion, fitted.result.analysis, fitted.result.report, fitted, packed)


class FigureReceiver:
    """What `retargeting.Receiver` is for other characters. Axes are fitted to the first take and kept for the rest."""

    warnings: tuple[str, ...] = ()

    def __init__(self, context: Any, owner: Any, figure: Figure, chosen: Any) -> None:
        self.context, self.owner, self.figure, self.chosen = context, owner, figure, chosen
        self.stand, self.fits = stand_of(context, owner, figure), chosen.fit_axes
        self.character = Character(
            parts=figure.body.parts, surface=ground_of(context, owner, chosen.ground_mesh, self.stand)
        )
        self.skeleton, self.redesigns = figure.skeleton, self.fits

    def work_out(
        self, name: str, motion: Motion, parts: BodyMap | None, edits: Sequence[Contact] = (), cyclic: bool = False
    ) -> Steps[Landed]:
        """The take goes where it would on any character: to the source's place in the world, on the figure's floor."""
        settings, level = options.take_settings(self.chosen, cyclic), levelled(self.stand)
        inward, asked = np.linalg.inv(level), options.placement(self.chosen, timing.unit_m(self.context.scene))
        x, y, z = (inward[:3, :3] @ asked.offset_m).tolist()
        placement = replace(asked, offset_m=(x, y, z))
        try:
            fitted = yield from onto_figure_steps(
                actions.placed(motion, inward),
                self.figure.design,
                settings,
                edits,
                fit_axes=self.fits,
                placement=placement,
                source_parts=parts,
                surface=self.character.surface,
            )
        except GaitRigError as error:
            error.source = self.owner.name if error.source == "target" else name
            raise
        self.figure, self.fits = fitted.figure, False
        return Landed.of(fitted, settings, placement, self.chosen.ground_mesh)

    def write(self, name: str, result: Any, first_frame: int, rows: Sequence[contacts.Handed] = ()) -> Any:
        if self.redesigns:
            redesign(self.context, self.owner, self.figure.design)
            self.redesigns = False
        wanted = f"{compat.fitted(name, 36)} on {compat.fitted(self.owner.name, 19)}"
        return play_new(self.owner, result, wanted, name, first_frame, self.stand, rows)

    def shown_map(self) -> tuple[Any, dict[str, str], bool]:
        return self.owner, {}, False


def play_new(
    owner: Any, take: Landed, name: str, capture: str, first: int, stand: Array, rows: Sequence[contacts.Handed] = ()
) -> Any:
    """Play the take as a new action. The one that played before is kept."""
    action, slot = _write(owner, take, name, capture, first, stand, rows)
    results.keep_playing(owner)
    layers.play(owner, action, slot)
    return action


def decompose_again(context: Any, owner: Any, figure: Figure, *, fit_axes: bool) -> Steps[Outcome]:
    """The result takes the place of the capture's action, under any layers. One that is touched or fixed is kept."""
    stand, (record, strip) = stand_of(context, owner, figure), layers.capture_of(owner)
    old, (original, choices) = record.id_data, originals.unpack(record)
    if original.skeleton.names != figure.skeleton.names:
        raise GaitRigError("its capture is of another skeleton", "Import the capture again", source=old.name)
    settings = Settings(skip_frames=0, **{name: choices[name] for name in _KEPT_SETTINGS if name in choices})
    placement = Placement(keep_footprints=choices["keep_footprints"], offset_m=(0.0, 0.0, choices["lift_m"]))
    mesh = choices["ground_mesh"] if choices["ground_mesh"] in context.scene.objects else ""
    step_s = original.frame_time_s
    span = Span(Channels.of(old, compat.slot_in(record), step_s, {}).span.first, original.frames, step_s)
    rows = contacts.handed(record, record, span)
    steps = onto_figure_steps(
        original,
        figure.design,
        settings,
        contacts.edits_in([row for row, _ in rows], span),
        fit_axes=fit_axes,
        placement=placement,
        source_parts=figure.body.parts,
        surface=ground_of(context, owner, mesh, stand),
    )
    fitted = yield from part(named(steps, owner), 0.0, 0.9)

    take, spare = Landed.of(fitted, settings, placement, mesh, original), results.is_spare_take(owner, record)
    if fit_axes:
        redesign(context, owner, fitted.figure.design)
    action, slot = _write(owner, take, old.name, record.capture, span.first, stand, rows)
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


def _write(
    owner: Any, take: Landed, name: str, capture: str, first: int, stand: Array, rows: Sequence[contacts.Handed]
) -> tuple[Any, int]:
    figure, angles = take.fitted.figure, take.fitted.angles
    span = Span(first, angles.frames, angles.frame_time_s)
    action, slot = action_of(actions.tracks(owner, figure, angles), name, owner, span.frames)
    action.use_fake_user, record = True, records.ensure(action, slot)
    record.capture, record.packed = capture, take.packed
    record.report = json.dumps(report_of(take.report, stand, span))
    contacts.hand_over(rows, record)
    store_contacts(record, figure, take.analysis, span)
    results.seal(owner, action, slot)
    return action, slot


def stand_of(context: Any, owner: Any, figure: Figure) -> Array:
    """(4, 4), from the figure's space to the world. Refuses a figure that cannot be keyed."""
    check_editable(owner)
    layers.check_untweaked(owner)
    context.view_layer.update()
    return actions.in_metres(owner, figure, np.array(owner.matrix_world, float), context.scene)


def levelled(stand: Array) -> Array:
    """Without its tilt and its height."""
    level = np.eye(4)
    level[:3, :3] = to_matrix(about(UP, np.arctan2(stand[1, 0], stand[0, 0]))) * actions.scale_of(stand)
    level[:2, 3] = stand[:2, 3]
    return level
