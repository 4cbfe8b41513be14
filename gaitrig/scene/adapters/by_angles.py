"""The adapter for the anatomical figure, which its angles pose. If the user's constraints move it, its bones tell."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.anim.motion import Motion
from ...core.character import Character
from ...core.correct.settings import Settings
from ...core.errors import GaitRigError
from ...core.figure.figure import Figure
from ...core.maths.progress import Steps, part
from ...core.maths.rotations import UP
from ...core.onto_figure import character_of, fix_figure_steps
from ..animation import stack
from ..animation.channels import Channels
from ..animation.timing import Span
from ..armature.characters import ground_of
from ..armature.limits import LIMITS, is_idle
from ..armature.playing import marked_cyclic, played_channels
from ..armature.solo import Solo, channels_of, playing_action
from ..armature.subject import Subject
from ..figure import layers
from ..figure.actions import Keyed, report_in_world, scale_of
from ..figure.bones import TRAVELLING, own_rotations
from ..figure.sliders import path
from ..fix import contacts, pinning
from ..outcome import named, poor
from ..stored import records
from ..stored.setups import Bones
from .by_bones import Adapter, Fixed, Played, Space
from .receivers import FigureReceiver, Receiver


@dataclass(frozen=True, eq=False)
class FigureAdapter(Adapter):
    figure: Figure

    def original(self, scene: Any) -> tuple[Subject, Channels]:
        """With its layers."""
        owner, subject, skeleton = self.owner, Subject.of(self.owner), self.figure.skeleton
        layers.check_untweaked(owner)
        records.check_version(subject.original)
        channels = stack.playing(subject, scene) if stack.is_layered(subject) else super().original(scene)[1]
        legs = {above for leg in self.figure.body.parts.legs for above in skeleton.lineage(leg.joints[-1])}
        if problem := self._overriding({skeleton.names[joint] for joint in legs}, self._idle(channels, scene)):
            raise GaitRigError(f"{problem} would override the result", "Disable it", source=owner.name)
        return subject, channels

    def to_detect(
        self, context: Any, subject: Subject, channels: Channels, ground_mesh: str
    ) -> tuple[Motion, Character, Bones]:
        figure, keyed = self.figure, Keyed.of(self.owner, self.figure, channels, context.scene)
        character = character_of(figure, ground_of(context, self.owner, ground_mesh, keyed.stand))
        return figure.motion(keyed.angles), character, figure.skeleton.names

    def fix_steps(
        self, context: Any, subject: Subject, channels: Channels, settings: Settings, ground_mesh: str
    ) -> Steps[Fixed]:
        """In its last step it flattens any layers, and that action becomes the original."""
        owner, figure, span, said = self.owner, self.figure, channels.span, ""
        keyed = Keyed.of(owner, figure, channels, context.scene)
        surface = ground_of(context, owner, ground_mesh, keyed.stand)
        yield 0.1
        edits = contacts.edits(subject.record, span, with_moves=True)
        props = pinning.props_of(context.scene, owner, edits, span, keyed.stand)
        steps = fix_figure_steps(figure, keyed.angles, settings, edits, surface=surface, props=props)
        fitted = yield from part(named(steps, owner), 0.1, 0.9)
        if isinstance(channels, stack.Stack):
            said = f'Flattened the layers into "{layers.flatten(owner, figure, channels).name}". '
            subject, channels = self.original(context.scene)
            context.view_layer.update()
            keyed = Keyed.of(owner, figure, channels, context.scene)
        changes, report = keyed.changes(fitted.angles), report_in_world(fitted.result.report, keyed.stand, span)
        return Fixed(subject, channels, changes, fitted.result, report, figure.skeleton.names, poor(report), None, said)

    def as_source(self, scene: Any) -> tuple[Channels, Motion, Character, Bones]:
        if not (keyed := self.shown(scene)) or not keyed.channels.curves:
            return super().as_source(scene)
        bones = [name if name in self.figure.index else None for name in self.figure.skeleton.names]
        return keyed.channels, keyed.in_world(), Character(parts=self.figure.body.parts), bones

    def as_file(self, scene: Any) -> tuple[Motion, Span]:
        return (keyed.in_world(), keyed.span) if (keyed := self.shown(scene)) else super().as_file(scene)

    def solo_steps(self, scene: Any, action: Any, slot: int) -> Steps[Solo]:
        owner, channels = self.owner, channels_of(scene, self.owner, action, slot, {})
        if action == playing_action(owner):  # with its layers
            channels = stack.playing(Subject.of(owner), scene)
        motion = Keyed.of(owner, self.figure, channels, scene).in_world()
        yield from ()
        edits = contacts.edits(records.with_contacts(action, slot), channels.span)
        return Solo(motion, self.figure.body.parts, edits, channels.span)

    def sliders(self) -> list[list[str]]:
        return [[path(name) for name in joint.angles if name in self.owner] for joint in self.figure.joints.values()]

    def receiver(self, context: Any, ground_mesh: str = "", *, fit_axes: bool = False) -> Receiver:
        return FigureReceiver(context, self.owner, ground_mesh, self.figure, fit_axes)

    def shown(self, scene: Any) -> Keyed | None:
        """What it plays. None unless its angles alone pose it."""
        if self._overriding(self.figure.index):
            return None
        return Keyed.of(self.owner, self.figure, stack.playing(Subject.of(self.owner), scene), scene)

    def _played(self, context: Any, ground_mesh: str, space: Space, *, may_step: bool) -> Played:
        subject, scene, figure = Subject.of(self.owner), context.scene, self.figure
        is_cyclic = marked_cyclic(subject, played_channels(subject, scene))
        if not (keyed := self.shown(scene)):
            return super()._played(context, ground_mesh, space, may_step=may_step)
        # Lengths are to be the world's, so a scaled figure's own soles do not fit.
        fits = abs(scale_of(keyed.stand) - 1) <= 1e-4
        fits &= space != "upright" or np.allclose(keyed.stand[2, :3], UP, atol=1e-4)
        is_own = fits and space != "world"
        surface = ground_of(context, self.owner, ground_mesh, keyed.stand if is_own else None)
        character = character_of(figure, surface) if fits else Character(parts=figure.body.parts, surface=surface)
        motion, is_stepped = (
            figure.motion(keyed.angles) if is_own else keyed.in_world(),
            self._needs_stepping(subject, scene),
        )
        return Played(motion, keyed.span, character, is_cyclic, is_stepped, *((figure, keyed.stand) if is_own else ()))

    def _plays_as_read(self, subject: Subject, scene: Any) -> bool:
        return not self._overriding(self.figure.index)

    def _idle(self, channels: Channels, scene: Any) -> list[Any]:
        """The limits on its bones that the action never reaches."""
        owner, figure, driven = self.owner, self.figure, {one.data_path for one in self.owner.animation_data.drivers}
        own = (posed for posed in owner.pose.bones if posed.name in figure.index)
        limits = [(posed, one) for posed in own for one in posed.constraints if one.type in LIMITS]
        if not limits:
            return []
        motion = figure.motion(Keyed.of(owner, figure, channels, scene).angles)
        return [
            one
            for posed, one in limits
            if not (one.type == "LIMIT_LOCATION" and posed.path_from_id("location") in driven)
            and is_idle(posed, one, channels, own_rotations(posed.bone, figure, motion))
        ]

    def _overriding(self, bones: Container[str], idle: Container[Any] = ()) -> str | None:
        """A constraint or a driver of the user's that moves one of these bones, in words."""
        owner, figure = self.owner, self.figure
        moving = (joint for joint in figure.joints.values() if any(move.link in bones for move in joint.moves))
        paths = {path(name) for joint in moving for name in joint.angles}
        paths |= {f'pose.bones["{name}"].location' for name in TRAVELLING}
        for curve in owner.animation_data.drivers:
            if curve.data_path in paths and not curve.mute:
                return f"the driver on {curve.data_path}"
        for bone in owner.pose.bones:
            for one in (one for one in bone.constraints if one not in idle):
                chain = [bone, *bone.parent_recursive][: getattr(one, "chain_count", 1) or None]
                if one.is_valid and one.influence and not one.mute and any(link.name in bones for link in chain):
                    return f'constraint "{one.name}" on bone "{bone.name}"'
        return None
