"""The adapter for an armature that its bones' channels pose: a plain one, an IK rig or Rigify's."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import bpy
import numpy as np

from ...core.anim.kinematics import pose
from ...core.anim.motion import Motion, Skeleton
from ...core.body.actors import find_actors, joined
from ...core.character import Character
from ...core.checks.report import Report
from ...core.correct.methods import METHODS, unstretchable
from ...core.correct.settings import Settings
from ...core.errors import GaitRigError
from ...core.figure.figure import Figure
from ...core.gait.analysis import Analysis
from ...core.maths.progress import Steps, finish, part
from ...core.maths.rotations import Array, to_matrix
from ...core.pipeline import Result, fix_steps
from ..animation import stack
from ..animation.baking import Change, changes_of
from ..animation.channels import Channels
from ..animation.timing import Span
from ..armature import characters, overrides, placement
from ..armature.joints import OBJECT, rig_of
from ..armature.limits import limited
from ..armature.placement import is_rigged
from ..armature.playing import as_played, keyed_channels, marked_cyclic, played_channels, plays_as_read
from ..armature.reading import Reading, read
from ..armature.solo import Solo, channels_of, own_steps, target_of
from ..armature.subject import Subject
from ..fix import contacts, pinning, recall
from ..outcome import named, poor
from ..squash.soles import with_rigid_feet
from ..squash.unscaling import fixed_steps
from ..stored import records
from ..stored.setups import Bones
from .by_controls import Controlled, passes_a_limit
from .receivers import BoneReceiver, Receiver

# Where a figure's motion is wanted: in its own space, there only if it stands upright, or in the world.
Space = Literal["own", "upright", "world"]


@dataclass(frozen=True, eq=False)
class Played:
    """What an armature plays, ready to analyse."""

    motion: Motion
    span: Span
    character: Character
    is_cyclic: bool  # marked so in Blender
    is_stepped: bool  # whether only stepping the scene could tell it
    figure: Figure | None = None  # if the motion is in its own space
    stand: Array | None = None  # (4, 4), from that space to the world


@dataclass(frozen=True, eq=False)
class Fixed:
    """A fix that is ready to be written."""

    subject: Subject
    channels: Channels
    changes: list[Change]
    result: Result
    report: dict[str, Any]  # in the world's millimetres and the action's frames
    bones: Bones
    warnings: tuple[str, ...]
    analysed: Motion | None = None  # the original, if the result's analysis holds for it
    message: str = ""
    again: Callable[[Report], Steps[Fixed]] | None = None  # after a change of nothing but contacts, with that report


@dataclass(frozen=True, eq=False)
class Adapter:
    """Holds Blender's data, so it must not outlive an undo."""

    owner: Any

    def original(self, scene: Any) -> tuple[Subject, Channels]:
        """What Detect Contacts and Fix Feet start from."""
        subject = Subject.of(self.owner)
        return subject, keyed_channels(subject, subject.original, scene)

    def to_detect(
        self, context: Any, subject: Subject, channels: Channels, ground_mesh: str
    ) -> tuple[Motion, Character, Bones]:
        """The `original` as the detector takes it."""
        if rig := self._controlled(context, subject, channels):
            character = replace(characters.of_target(context, rig.target, ground_mesh), root=None)
            return finish(rig.motion_steps(context.scene)), character, characters.bones_of(rig.target)
        owner, reading = self.owner, read(self.owner, channels, context.scene)
        (own, character), played = characters.of_reading(context, owner, reading, ground_mesh), None
        try:
            _check(subject, channels, own.reading, character)
        except GaitRigError:
            if subject.layer or subject.shows_fixed:
                raise
            played = own.rehanging.applied(as_played(owner, channels, reading, context.scene))
        return played or with_rigid_feet(own.reading, character), character, own.reading.rig.bones

    def fix_steps(
        self, context: Any, subject: Subject, channels: Channels, settings: Settings, ground_mesh: str
    ) -> Steps[Fixed]:
        """Work out the fix of the `original`."""
        if rig := self._controlled(context, subject, channels):
            return (yield from _fix_controls_steps(context, rig, settings, ground_mesh))
        owner, reading = self.owner, read(self.owner, channels, context.scene)
        own, character = characters.of_reading(context, owner, reading, ground_mesh, with_root=settings.root == "bone")
        reading = own.reading
        _check(subject, channels, reading, character)
        character = replace(character, connected=characters.connected(owner, reading.rig.bones))
        yield 0.1

        def solve(stale: Report | None = None) -> Steps[Fixed]:
            edits = contacts.edits(subject.record, reading.span, with_moves=True)
            whole = replace(character, props=pinning.props_of(context.scene, owner, edits, reading.span))
            known = None if stale else recall.recall(reading.motion, settings, whole, edits)
            steps = fixed_steps(reading, settings, edits, known, whole, recall.draft, stale)
            result, motion = yield from part(named(steps, owner), 0.1, 0.9)
            warnings = _unstretched(reading, result.analysis, settings, whole)
            others = _with_other_actors(reading, motion, result, settings)
            motion, said = yield from part(named(others, owner), 0.9, 0.95)
            motion = own.to_bake(motion)
            changes = list(changes_of(owner, channels, _movable(owner, own.original, motion), motion))
            if passes_a_limit(changes) and (rig := Controlled.of(context.scene, Subject.of(owner), channels)):
                return (yield from part(_fix_controls_steps(context, rig, settings, ground_mesh), 0.95, 1.0))
            report = _stored(result, reading.span, settings)
            moved = whole.surface or settings.root != "hips" or result.analysis.undone
            analysed = None if moved or stale else with_rigid_feet(reading, whole)
            warnings = (*warnings, *poor(report), *said)
            return Fixed(subject, channels, changes, result, report, reading.rig.bones, warnings, analysed, again=solve)

        return (yield from solve())

    def played(self, context: Any, ground_mesh: str, space: Space = "own") -> Played:
        """What the viewport shows. Steps through the scene if it must."""
        context.view_layer.update()  # for the parents' matrices
        return self._played(context, ground_mesh, space, may_step=True)

    def at_a_glance(self, context: Any, ground_mesh: str) -> Played | None:
        """The same in the world, without touching the scene. None where only stepping it tells what plays."""
        subject, scene = Subject.of(self.owner), context.scene
        if self._needs_stepping(subject, scene) or not self._plays_as_read(subject, scene):
            return None
        return self._played(context, ground_mesh, "world", may_step=False)

    def as_source(self, scene: Any) -> tuple[Channels, Motion, Character, Bones]:
        """What it plays in the world, to be retargeted."""
        owner, channels = self.owner, played_channels(Subject.of(self.owner), scene)
        reading = read(owner, channels, scene)
        motion = as_played(owner, channels, reading, scene)
        return channels, *characters.as_source(bpy.context, owner, reading, motion)

    def as_file(self, scene: Any) -> tuple[Motion, Span]:
        """What it plays, to be exported: in its file's space if it was imported, and otherwise in the world."""
        owner, channels = self.owner, played_channels(Subject.of(self.owner), scene)
        travels, is_imported = (
            any(not path.startswith("pose.") for path, _ in channels.curves),
            rig_of(owner.data).source,
        )
        reading = read(owner, channels, scene, placed=travels or not is_imported)
        motion = as_played(owner, channels, reading, scene)
        paths_m = {joint: path for joint, path in motion.translations_m.items() if not motion.skeleton.is_end[joint]}
        motion, skeleton = replace(motion, translations_m=paths_m), motion.skeleton  # a file's ends have no channels
        if is_imported or len(skeleton.children[OBJECT]) == 1:
            return _without_object(motion), reading.span
        return replace(motion, skeleton=replace(skeleton, names=("Root", *skeleton.names[1:]))), reading.span

    def solo_steps(self, scene: Any, action: Any, slot: int) -> Steps[Solo]:
        """Any action as it would play alone, on whichever skeleton tells it best."""
        owner = self.owner
        if is_rigged(owner):
            return (yield from own_steps(scene, target_of(owner, scene), action, slot))
        channels = channels_of(scene, owner, action, slot, {})
        reading = read(owner, channels, scene)
        motion, performer, _ = characters.as_source(bpy.context, owner, reading, reading.motion)
        edits = contacts.edits(records.with_contacts(action, slot), channels.span)
        parts = performer.parts or characters.found_parts(owner, motion)
        return Solo(motion, parts, edits, channels.span, shoes=performer.shoes)

    def sliders(self) -> list[list[str]]:
        """The data paths of the custom properties that pose it, a list for each joint."""
        return []

    def receiver(self, context: Any, ground_mesh: str = "", *, fit_axes: bool = False) -> Receiver:
        return BoneReceiver(context, self.owner, ground_mesh)

    def _controlled(self, context: Any, subject: Subject, channels: Channels) -> Controlled | None:
        """If constraints stand between its keys and its legs."""
        found = overrides.overridden(self.owner, channels, subject.own_tracks) if is_rigged(self.owner) else ()
        moved = {name for name, error in found if isinstance(error, overrides.ConstraintError)}
        rig = Controlled.of(context.scene, subject, channels) if moved else None
        return rig if rig and (rig.target.kind != "fk" or moved & rig.legs) else None

    def _played(self, context: Any, ground_mesh: str, space: Space, *, may_step: bool) -> Played:
        owner, subject, scene = self.owner, Subject.of(self.owner), context.scene
        channels = played_channels(subject, scene)
        reading = read(owner, channels, scene)
        own, character = characters.of_reading(context, owner, reading, ground_mesh, may_touch=may_step)
        motion = as_played(owner, channels, reading, scene)
        is_stepped = motion is not reading.motion or self._needs_stepping(subject, scene)
        motion = own.rehanging.applied(motion)
        return Played(motion, reading.span, character, marked_cyclic(subject, channels), is_stepped)

    def _plays_as_read(self, subject: Subject, scene: Any) -> bool:
        return plays_as_read(self.owner, played_channels(subject, scene))

    def _needs_stepping(self, subject: Subject, scene: Any) -> bool:
        return placement.is_moved_by_others(self.owner) or stack.needs_stepping(subject, scene)


def _fix_controls_steps(context: Any, rig: Controlled, settings: Settings, ground_mesh: str) -> Steps[Fixed]:
    target, subject, span = rig.target, rig.subject, rig.channels.span
    motion = yield from part(rig.motion_steps(context.scene), 0.0, 0.3)
    character = characters.of_target(context, target, ground_mesh)
    character = replace(
        character, connected=frozenset(range(len(motion.skeleton.names))) - {*target.motion.translations_m}
    )
    edits = contacts.edits(subject.record, span, with_moves=True)
    character = replace(character, props=pinning.props_of(context.scene, subject.owner, edits, span))
    steps = fix_steps(motion, settings, edits, character=character, draft=recall.draft)
    result = limited((yield from part(named(steps, subject.owner), 0.3, 0.7)), target.limits)
    changes = yield from part(rig.changes_steps(context.scene, motion, result.motion), 0.7, 1.0)
    report = _stored(result, span, settings)
    return Fixed(subject, rig.channels, changes, result, report, characters.bones_of(target), poor(report))


def _stored(result: Result, span: Span, settings: Settings) -> dict[str, Any]:
    return result.report.shifted(span.first).as_dict() | ({"denoised": True} if settings.denoise else {})


def _check(subject: Subject, channels: Channels, reading: Reading, character: Character) -> None:
    overrides.check(subject.owner, channels, reading, character.parts, subject.own_tracks)


def _with_other_actors(
    reading: Reading, motion: Motion, lead: Result, settings: Settings
) -> Steps[tuple[Motion, tuple[str, ...]]]:
    """Where one armature holds several performers. The contacts and the metrics are those of the first to be fixed."""
    parts, own = lead.analysis.body.parts, replace(settings, root="hips" if settings.root == "bone" else settings.root)
    others = [one for one in find_actors(reading.unscaled, parts) if parts.legs[0].ankle not in one.joints]
    fixed, warnings = [], []
    for number, actor in enumerate(others):
        result = yield from part(fix_steps(actor.motion, own), number / len(others), (number + 1) / len(others))
        fixed.append(replace(actor, motion=result.motion))
        warnings += [f"{actor.name}: {one}" for one in poor(result.report.shifted(reading.span.first).as_dict())]
    return joined(motion, fixed) if fixed else motion, tuple(warnings)


def _unstretched(reading: Reading, analysis: Analysis, settings: Settings, character: Character) -> tuple[str, ...]:
    """A warning if the legs were to stretch and could not."""
    wanted = METHODS[settings.level].stretches and settings.kovar.stretch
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


def _without_object(motion: Motion) -> Motion:
    """Fold the object's transform into each root bone."""
    skeleton, paths = motion.skeleton, dict(motion.translations_m)
    world, rotations = pose(motion, skeleton.children[OBJECT]), motion.rotations[:, 1:].copy()
    for root in skeleton.children[OBJECT]:
        rotations[:, root - 1], paths[root] = world.rotations[root], world.positions_m[root]
    parents = tuple(np.subtract(skeleton.parents[1:], 1).tolist())
    bones = Skeleton(skeleton.names[1:], parents, skeleton.offsets_m[1:], skeleton.is_end[1:])
    return Motion(bones, rotations, {joint - 1: path for joint, path in paths.items() if joint}, motion.frame_time_s)
