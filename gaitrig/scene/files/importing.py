"""A take as a new armature that stands on the floor, and a lab's marker trial as a new figure."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.anim.kinematics import world_positions_m
from ...core.anim.motion import Motion
from ...core.body.actors import parted
from ...core.character import Character, Placement
from ...core.correct.settings import Settings
from ...core.edit.rates import Sampling
from ...core.errors import BodyError, GaitRigError
from ...core.figure.mesh.surface import Surface
from ...core.formats.bvh import Take
from ...core.formats.markers import FittedTrial, fit_trial_steps, read_trials
from ...core.formats.table import is_marker_file, read_takes, takes_among
from ...core.gait.analysis import Analysis
from ...core.gait.contacts import Contact
from ...core.markers.subjects import name_of
from ...core.markers.trial import Trial, held, is_seen
from ...core.maths.progress import Steps, part
from ...core.maths.rotations import UP
from ...core.onto_figure import fix_figure_steps
from ...core.ordinary import Ordinary
from ...core.pipeline import analyse_steps
from ...core.report.demo_character import demo_character
from ...core.stored_contacts import after_calibration
from ...core.synthetic.demo import demo_motion
from .. import compat
from ..animation import timing
from ..animation.baking import Track, action_of
from ..animation.timing import Span, clock_of
from ..armature.joints import on_object
from ..armature.subject import Subject
from ..compat import fitted
from ..figure import captured
from ..figure.body import add_mannequin
from ..figure.originals import Landed
from ..fix import contacts
from ..fix.recall import remember
from ..gait import trials
from ..outcome import Outcome, unplanted
from ..overlay import traces
from ..stored import origins, records, source
from ..stored.source import Cast
from .new_armature import build

_FLOOR_SAMPLES = 300
_NEAR_FLOOR = 0.05  # of a figure's height
_MARKER_RADIUS_M = 0.009


@dataclass(frozen=True)
class Placing:
    use_file_rate: bool = False
    first_frame: int = 1
    fit_scene: bool = True
    figure_height_m: float | None = None  # onto a new figure; 0 for the performer's own height


@dataclass(frozen=True, eq=False)
class Prepared:
    """A take that is ready to be added. Preparing changes nothing in Blender."""

    name: str
    take: Take
    motion: Motion  # without its calibration pose, at the scene's rate
    analysis: Analysis | None  # None for a skeleton without legs
    floor_m: float
    notes: tuple[str, ...]
    landed: Landed | None = None  # if it goes onto a figure
    stored: tuple[Contact, ...] = ()  # the file's contacts, in the time of `motion`
    path: Path | None = None
    sampling: Sampling | None = None  # how `motion` was made of the take
    cast: tuple[Cast, int] | None = None  # if it is one of a file's actors: all of them, and its number
    markers: Trial | None = None  # those to be added with it


@dataclass(frozen=True)
class Markers:
    """What is done with a lab's trials."""

    plant: bool = True
    show: bool = False
    given: Mapping[str, Sequence[str]] = field(default_factory=dict)  # roles, by their labels
    only: bool = False  # a file that holds none is refused


def import_files(
    context: Any, paths: Sequence[Path], placing: Placing, overruled: Mapping[str, Any], markers: Markers | None = None
) -> Steps[Outcome]:
    """Import each take that can be read. `overruled` goes to `read_takes`. The first may set the scene's rate.

    Without `markers`, a trial is refused.
    """
    if not paths:
        raise GaitRigError("no file is chosen", "Choose a file of motion or of markers")
    batch, paths = _Batch(placing, timing.frame_time_s(context.scene)), sorted(takes_among(paths), key=paths.index)
    for number, path in enumerate(paths):
        if markers and (markers.only or is_marker_file(path)):
            steps = batch.read_trials(path, overruled, markers)
        else:
            steps = batch.read_takes(path, overruled)
        try:
            yield from part(steps, number / len(paths), (number + 0.95) / len(paths))
        except GaitRigError as error:
            batch.errors.append(error.within(str(path)))
    if not batch.ready:
        raise batch.errors[0]
    for owner, one in zip(add_all(context, batch.ready, placing), batch.ready):
        if one.take.fit:
            trials.keep(owner, context.scene, one.take.fit)
        if trial := one.markers:
            _add_markers(context, owner, trial, Span(placing.first_frame, trial.frames, trial.frame_time_s))
    said = [" ".join([f"Imported {one.name}, {one.motion.frames} frames.", *one.notes]) for one in batch.ready]
    return Outcome("\n".join(said), (*batch.warnings, *map(str, batch.errors)))


@dataclass
class _Batch:
    """What has been read so far."""

    placing: Placing
    step_s: float
    ready: list[Prepared] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    errors: list[GaitRigError] = field(default_factory=list)

    def _step_s(self, own_s: float) -> float:
        if self.placing.use_file_rate and not self.ready:
            self.step_s = own_s
        return self.step_s

    def read_takes(self, path: Path, overruled: Mapping[str, Any]) -> Steps[None]:
        takes = read_takes(path, **overruled)
        yield 0.4
        for index, take in enumerate(takes):
            name = f"{fitted(path.stem, 58)} {index + 1}" if len(takes) > 1 else path.stem
            step_s = self._step_s(take.motion.frame_time_s)
            steps = _prepare_actors(path, name, take, step_s, self.placing.figure_height_m)
            self.ready += yield from part(steps, *(0.4 + 0.6 * at / len(takes) for at in (index, index + 1)))
            self.warnings += [f"{path.name}: {warning}" for warning in take.warnings]

    def read_trials(self, path: Path, overruled: Mapping[str, Any], markers: Markers) -> Steps[None]:
        """Each subject that can be fitted."""
        options = {name: value for name, value in overruled.items() if name != "skip_frames"}
        trials = read_trials(path, given=markers.given, **options)
        for index, trial in enumerate(trials):
            subject = name_of(trial.subject) if len(trials) > 1 else ""
            steps = self._fit(path, f"{path.stem} {subject}" if subject else path.stem, trial, markers)
            try:
                yield from part(steps, index / len(trials), (index + 1) / len(trials))
            except GaitRigError as error:
                error.place = error.place or subject
                self.errors.append(error.within(str(path)))

    def _fit(self, path: Path, name: str, trial: Trial, markers: Markers) -> Steps[None]:
        read = yield from part(fit_trial_steps(trial, markers.given, path), 0.0, 0.6)
        step_s = self._step_s(read.angles.frame_time_s)
        own = read.resampled(timing.as_in_file(step_s, read.angles.frame_time_s))
        landed = yield from part(_land(own, markers.plant), 0.6, 1.0)
        notes, shown = list(read.trial.notes), own.trial if markers.show else None
        if own.angles.frames != read.angles.frames:
            notes.append(f"Resampled from {1 / read.angles.frame_time_s:.4g} to {1 / step_s:.4g} frames a second.")
        self.ready.append(
            Prepared(name, read.as_take(), landed.motion, None, 0.0, tuple(notes), landed, path=path, markers=shown)
        )
        self.warnings += [f"{path.name}: {warning}" for warning in (*read.trial.warnings, *unplanted(landed.analysis))]


def add_demo(context: Any) -> Steps[Outcome]:
    take = Take(demo_motion())
    ready = _stood((yield from part(_prepare("Demo Walk", take, timing.frame_time_s(context.scene)), 0.0, 0.5)))
    own = demo_character()
    (owner,) = add_all(context, [ready], Placing())
    owner.data.display_type = "WIRE"  # thicker bones would stick out of the mannequin
    names = np.array(own.skeleton.names)
    heads = {joint: owner.data.bones[names[joint]].head_local for joint in np.unique(own.joints).tolist()}
    points = own.surface.points / timing.unit_m(context.scene) + [heads[joint][:] for joint in own.joints.tolist()]
    add_mannequin(owner, Surface(points, own.surface.faces), own.is_joint, names[own.joints])
    return Outcome("Added a walk whose feet slide. Play it, then press Fix Feet")


def add_all(context: Any, ready: Sequence[Prepared], placing: Placing) -> list[Any]:
    scene = context.scene
    alone = not any(other.animation_data for other in scene.objects)
    if placing.use_file_rate:
        timing.set_frame_time(scene, ready[0].motion.frame_time_s)
    owners = [_add(context, one, placing.first_frame) for one in ready]
    for owner, one in zip(owners, ready):
        owner.select_set(True)
        if one.path:
            origins.note_read(scene, one.path, owner.data)
    if placing.fit_scene:
        first, last = placing.first_frame, placing.first_frame + max(one.motion.frames for one in ready) - 1
        first, last = (round(clock_of(scene).to_scene(frame)) for frame in (first, last))
        scene.frame_start = first if alone else min(first, scene.frame_start)
        scene.frame_end = last if alone else max(last, scene.frame_end)
    return owners


def _prepare_actors(
    path: Path, name: str, take: Take, frame_time_s: float, figure_height_m: float | None
) -> Steps[list[Prepared]]:
    """One for each actor. They keep their places towards each other, and their frames stay in step."""
    if not (actors := parted(take.motion)):
        return [_stood(replace((yield from _prepare(name, take, frame_time_s, figure_height_m)), path=path))]
    whole, cast, ready = take.motion.take(slice(take.skip_frames, None)), Cast.new(take.motion.skeleton, actors), []
    sampling = Sampling.of(whole, timing.as_in_file(frame_time_s, whole.frame_time_s))
    for number, actor in enumerate(actors):
        own = (
            Take(actor.motion, take.layout, take.skip_frames, take.notes)
            if number
            else replace(take, motion=actor.motion)
        )
        steps = _prepare(f"{fitted(name, 58)} {number + 1}", own, frame_time_s, figure_height_m, sampling)
        one = yield from part(steps, number / len(actors), (number + 1) / len(actors))
        notes = (*one.notes, f"It is actor {number + 1} of {len(actors)}.")
        ready.append(replace(one, path=path, notes=notes, cast=None if one.landed else (cast, number)))
    return [_stood(replace(one, floor_m=min(other.floor_m for other in ready))) for one in ready]


def _stood(one: Prepared) -> Prepared:
    if abs(one.floor_m) < 0.0005:
        return one
    note = f"{'Lowered' if one.floor_m > 0 else 'Raised'} {abs(one.floor_m):.3f} m to stand on the floor."
    return replace(one, notes=(*one.notes, note))


def _prepare(
    name: str, take: Take, frame_time_s: float, figure_height_m: float | None = None, sampling: Sampling | None = None
) -> Steps[Prepared]:
    frame_time_s = timing.as_in_file(frame_time_s, take.motion.frame_time_s)
    own, notes = take.motion.take(slice(take.skip_frames, None)), list(take.notes)
    sampling = sampling or Sampling.of(own, frame_time_s)
    motion = sampling.applied(own, frame_time_s)
    if motion.frames != own.frames:
        notes.append(f"Resampled from {1 / take.motion.frame_time_s:.4g} to {1 / frame_time_s:.4g} frames a second.")
    if sampling.loops and abs(faster := sampling.stride * own.frame_time_s / frame_time_s - 1) >= 0.001:
        notes.append(f"It plays {abs(faster):.1%} {'faster' if faster > 0 else 'slower'}, to loop on whole frames.")
    stored = after_calibration(take, motion)
    edits = tuple(one for one in stored if one.origin == "user")
    if edits:
        notes.append(f"{len(edits)} of its contacts {'is an edit' if len(edits) == 1 else 'are edits'}.")
    if figure_height_m is not None:
        landed = yield from captured.land(motion, figure_height_m, edits, take)
        notes.append(f"Put on a figure of {landed.fitted.figure.design.height_m:.2f} m, with its axes fitted.")
        return Prepared(name, take, motion, None, 0.0, tuple(notes), landed, edits)
    analysis = None
    try:
        body = Ordinary.of(on_object(motion, np.zeros(3)), Character())
        analysis = body.as_given((yield from analyse_steps(body.motion, edits=edits, character=body.character)))
        floor_m = analysis.ground.height_m
    except BodyError as error:
        floor_m = _lowest_m(motion)
        notes.append(f"Its feet cannot be fixed: {error.cause}.")
    return Prepared(name, take, motion, analysis, floor_m, tuple(notes), stored=stored, sampling=sampling)


def _lowest_m(motion: Motion) -> float:
    heights = world_positions_m(motion.thinned(_FLOOR_SAMPLES))[..., 2]
    lowest = float(np.percentile(heights.min(1), 10))
    return 0.0 if abs(lowest) <= _NEAR_FLOOR * np.ptp(heights, axis=1).max() else lowest


def _add(context: Any, one: Prepared, first_frame: int) -> Any:
    """Add the armature, with its action and contacts, and leave it active."""
    span, metres = Span(first_frame, one.motion.frames, one.motion.frame_time_s), timing.unit_m(context.scene)
    if one.landed:
        owner = captured.add(context, one.name, one.landed, one.take, first_frame, one.notes)
        contacts.append(Subject.of(owner).record, one.stored, span)
        return owner
    owner, bones = build(context, one.name, one.motion, span)
    owner.location.z -= one.floor_m / metres
    file = one.take.motion
    source.store(owner.data, source.Source(file.skeleton, bones, one.take.layout, file.frame_time_s, metres, one.notes))
    if one.cast:
        one.cast[0].store(owner.data, one.cast[1])
    if one.sampling:
        origins.keep_frames(owner.data, one.take, one.sampling, span)
    subject = Subject.of(owner)
    if one.take.from_video or one.take.pinned_root:
        record = records.ensure(subject.original, subject.slot)
        record.from_video, record.pinned_root = one.take.from_video, one.take.pinned_root
    if one.stored:
        contacts.append(records.ensure(subject.original, subject.slot), one.stored, span)
    if one.analysis:
        is_whole = any(contact.origin == "detected" for contact in one.stored)
        listed = replace(one.analysis, contacts=one.stored) if is_whole else one.analysis
        contacts.store(records.ensure(subject.original, subject.slot), listed, span, (None, *bones))
        motion = on_object(one.motion, -one.floor_m * UP)
        analysis = one.analysis.lowered(one.floor_m)
        traces.keep(owner, subject.original, span, motion, analysis)
        if all(contact.origin == "detected" for contact in one.stored):  # edits have since been rounded to frames
            remember(motion, Settings(), Character(), (), analysis)
    return owner


def _land(own: FittedTrial, plant: bool) -> Steps[Landed]:
    settings = Settings(skip_frames=0, cyclic=False, strength=float(plant))
    fitted = yield from fix_figure_steps(own.figure, own.angles, settings, own.edits)
    return Landed.of(fitted, settings, Placement(), "")


def _add_markers(context: Any, owner: Any, trial: Trial, span: Span) -> None:
    """Empties that go with the figure, in a collection of their own. One shrinks to nothing while it is unseen."""
    collection, metres = bpy.data.collections.new(compat.fitted(f"{owner.name} Markers")), timing.unit_m(context.scene)
    owner.users_collection[0].children.link(collection)
    for label, path_m in zip(trial.labels, trial.positions_m.swapaxes(0, 1)):
        if not (seen := is_seen(path_m)).any():
            continue
        marker = bpy.data.objects.new(compat.fitted(label), None)
        marker.empty_display_type, marker.empty_display_size = "SPHERE", _MARKER_RADIUS_M / metres
        marker.parent, marker.show_in_front = owner, True
        collection.objects.link(marker)
        tracks = [Track.of(marker, "location", held(path_m) / metres)]
        if not seen.all():
            tracks.append(Track.of(marker, "scale", seen[:, None] * (1.0, 1.0, 1.0)))
        compat.assign(marker, *action_of(tracks, f"{owner.name} {label}", marker, span.frames))
