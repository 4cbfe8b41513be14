"""The takes in a capture file, leaving nothing of it in Blender, and a folder of them onto one character."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import bpy

from ...core.anim.motion import Motion
from ...core.body.actors import find_actors, leading
from ...core.body.parts import BodyMap
from ...core.body.roles import from_roles
from ...core.character import Character
from ...core.edit.rates import at_rate
from ...core.errors import BodyError, FormatError, GaitRigError
from ...core.formats.producers.sample import says_rate
from ...core.formats.table import PACKED, by_suffix, may_hold_takes, read_takes, suffixes, takes_among
from ...core.formats.take import Take
from ...core.gait.contacts import Contact
from ...core.maths.progress import Steps, part
from ...core.ordinary import Ordinary
from ...core.stored_contacts import after_calibration
from .. import compat
from ..animation import timing
from ..animation.channels import restore
from ..animation.timing import Span
from ..armature.playing import keyed_channels
from ..armature.reading import read
from ..armature.reference import lent_reference
from ..armature.subject import Subject
from ..compat import fitted
from ..fix import contacts
from ..outcome import Outcome, once_each, poor
from ..retarget.onto_character import Retargeter, activate
from ..stored import origins, reference_poses, setups
from ..targets.target import RESTING

Players = dict[Any, tuple[Any, int]]  # object -> its action and slot
_IMPORTERS = {".fbx": "fbx", ".glb": "gltf", ".gltf": "gltf"}
_IMPORTED = (
    *("objects", "armatures", "actions", "meshes", "materials", "images"),
    *("cameras", "lights", "collections", "node_groups"),
)
_FIRST_FRAME = 1
_LABEL_BYTES = 24  # of the 36 that an action's name has for its capture


@dataclass(frozen=True, eq=False)
class Capture:
    """One actor in one take."""

    label: str  # what tells it from the file's others; empty if it is alone
    motion: Motion
    edits: tuple[Contact, ...] = ()  # the contacts that a user edited in the file
    kind: tuple[bool, bool] = (False, False)  # whether it is from video, and whether its root is pinned


def capture_suffixes() -> list[str]:
    """Those of the core's formats, and of those that only Blender's importers read."""
    return [*suffixes(), *_IMPORTERS]


def read_captures(context: Any, path: Path, *, at_own_rate: bool = False) -> tuple[list[Capture], tuple[str, ...]]:
    """Every actor of every take in the file, by default at the scene's rate, and warnings."""
    if path.suffix.lower() in _IMPORTERS:
        takes, warnings = _through_blender(context, path)
    else:
        own = read_takes(path)
        takes = [_capture(take, str(number) * (len(own) > 1)) for number, take in enumerate(own, 1)]
        warnings = tuple(dict.fromkeys(one for take in own for one in (*take.warnings, *filter(says_rate, take.notes))))
    found = []
    for one in takes:
        step_s = timing.as_in_file(timing.frame_time_s(context.scene), one.motion.frame_time_s)
        motion = one.motion if at_own_rate else at_rate(one.motion, step_s)
        actors = find_actors(motion)
        lead = leading(actors, motion) if actors else None
        found += [
            Capture(f"{one.label} {number}".strip(), actor.motion, one.edits if actor is lead else ())
            for number, actor in enumerate(actors, 1)
        ] or [replace(one, motion=motion)]
    return found, warnings


def _capture(take: Take, label: str) -> Capture:
    motion = take.motion.take(slice(take.skip_frames, None))
    edits = tuple(one for one in after_calibration(take, motion) if one.origin == "user")
    return Capture(label, motion, edits, (take.from_video, take.pinned_root))


def parts_if_fitting(motion: Motion, roles: Mapping[str, str]) -> BodyMap | None:
    """A map that was made for one capture serves each that has its joints."""
    try:
        return from_roles(motion.skeleton, roles) if roles else None
    except BodyError:
        return None


def as_ordinary(motion: Motion, roles: Mapping[str, str]) -> Ordinary:
    """By `roles` if the capture has those joints, whatever their parents; or else by its own anatomy."""
    with suppress(BodyError):
        return Ordinary.of(motion, Character(), roles=roles)
    return Ordinary.of(motion, Character())


def _through_blender(context: Any, path: Path) -> tuple[list[Capture], tuple[str, ...]]:
    with _leaving_nothing(context):
        known: set[Any] = {*bpy.data.objects, *bpy.data.actions}
        try:
            getattr(bpy.ops.import_scene, _IMPORTERS[path.suffix.lower()])(filepath=str(path))
        except (RuntimeError, AttributeError) as error:
            said = str(error).strip().splitlines()[-1].removeprefix("Error: ").rstrip(".")
            raise FormatError(f"Blender's importer failed ({said})", "Try it with File > Import") from None
        added: list[Any] = [one for one in bpy.data.objects if one not in known]
        takes = _takes(added, [one for one in bpy.data.actions if one not in known])
        pairs = [(name, one) for name, take in takes.items() for one in take if one.pose and one.pose.bones]
        if not pairs:
            raise FormatError("the file has no animated armature", "Export it with its animation")
        names, owners = (set(column) for column in zip(*pairs))
        found, errors = [], []
        for name, owner in pairs:
            words = [name] * (len(names) > 1) + [_plain(owner.name)] * (len(owners) > 1)
            label = " ".join(dict.fromkeys(word for one in words for word in one.split("|")))
            try:
                found.append(Capture(label, _motion(context, owner, takes[name], added)))
            except GaitRigError as error:
                error.source, error.place = "", label
                errors.append(error)
        if not found:
            raise errors[0]
        return found, tuple(map(str, errors))


def _takes(objects: Sequence[Any], actions: Sequence[Any]) -> dict[str, Players]:
    """By name. glTF's importer stashes each on a track of that name; FBX's names an action "object|take"."""
    takes: dict[str, Players] = {}
    for one in objects:
        for track in one.animation_data.nla_tracks if one.animation_data else ():
            for strip in track.strips:
                takes.setdefault(track.name, {})[one] = strip.action, compat.slot_of(strip)
    stashed = {action for take in takes.values() for action, _ in take.values()}
    stems = {one: f"{one.name}|" for one in sorted(objects, key=lambda one: -len(one.name)) if one.animation_data}
    for action in (one for one in actions if one not in stashed):
        own = _plain(action.name)  # a name that is too long is cut off, and then numbered
        if owner := next((one for one, stem in stems.items() if own.startswith(stem) or stem.startswith(own)), None):
            name = action.name.removeprefix(stems[owner])
            takes.setdefault(name, {})[owner] = action, compat.slots(action)[0][0]
    return takes


def _plain(name: str) -> str:
    """Without the number that Blender adds to a name that is taken."""
    return re.sub(r"\.\d{3}$", "", name)


def _motion(context: Any, owner: Any, take: Players, objects: Sequence[Any]) -> Motion:
    """With the whole take playing, since a parent may carry the armature."""
    for one in (one for one in objects if one.animation_data):
        data = one.animation_data
        if data.action and data.action != take.get(one, (None,))[0]:  # what it keyed must not linger in the pose
            paths = {curve.data_path for curve in compat.curves(data.action, compat.slot_of(data))}
            names = {path: path.rpartition(".")[2] for path in paths if path.startswith("pose.")}
            data.action = None
            restore(one, {path: RESTING[name] for path, name in names.items() if name in RESTING})
        if one in take:
            compat.assign(one, *take[one])
    context.view_layer.update()
    subject = Subject.of(owner)
    return read(owner, keyed_channels(subject, subject.playing, context.scene), context.scene).motion


@contextmanager
def _leaving_nothing(context: Any) -> Iterator[None]:
    """Importers add data, change the selection and may set the scene's rate."""

    def blocks() -> set[Any]:
        return {block for name in _IMPORTED for block in getattr(bpy.data, name)}

    objects, render = context.view_layer.objects, context.scene.render
    known, active, selected, rate = blocks(), objects.active, list(objects.selected), (render.fps, render.fps_base)
    mode: Any = active.mode if active else "OBJECT"
    try:
        yield
    finally:
        bpy.data.batch_remove(list(blocks() - known))
        render.fps, render.fps_base = rate
        objects.active = active
        for one in selected:
            one.select_set(True)
        if active and active.mode != mode:
            bpy.ops.object.mode_set(mode=mode)


def retarget_folder(context: Any, folder: Path, owner: Any, chosen: Any, source: Any) -> Steps[Outcome]:
    """Carries on past a bad file. `source`, if any, lends its edited bone map and its reference pose."""
    roles, is_posed = (setups.roles_of(source), bool(reference_poses.load(source))) if source else ({}, False)
    (paths, passed_over), receiver = captures_in(folder), Retargeter(context, owner, chosen)
    results, errors, warnings, done = [], [], [*receiver.warnings, *passed_over], set()
    for number, path in enumerate(paths):
        yield 0.9 * number / len(paths)
        try:
            captures, said = read_captures(context, path)
        except GaitRigError as error:
            errors.append(error.within(path.name))
            continue
        warnings += [f"{path.name}: {warning}" for warning in said]
        for at, one in enumerate(captures):
            start, stop = (0.9 * (number + share / len(captures)) / len(paths) for share in (at, at + 1))
            where = f"{path.name}, {one.label}" if one.label else path.name
            try:
                own = as_ordinary(one.motion, roles)
                parts = own.character.parts
                if is_posed and (lent := lent_reference(source, own.motion, parts)):
                    parts = lent
                elif is_posed:
                    warnings.append(f'{where} has another rest pose than "{source.name}", so not its reference pose')
                steps = receiver.work_out(where, own.motion, Character(parts=parts), one.edits, capture=one.kind)
                result = yield from part(steps, start, stop)
            except GaitRigError as error:
                errors.append(error.within(where))
                continue
            label = fitted(one.label, _LABEL_BYTES)
            name = f"{fitted(path.stem, 35 - len(label.encode()))} {label}" if label else path.stem
            results.append((name, where, result, one.edits))
            done.add(path)
    if not results:
        raise errors[0]
    for name, where, result, edits in results:
        receiver.write(name, result, _FIRST_FRAME)
        warnings += [f"{where}: {warning}" for warning in poor(Subject.of(owner).report)]
        span = Span(_FIRST_FRAME, result.motion.frames, result.motion.frame_time_s)
        contacts.append(Subject.of(owner).record, edits, span)
    for path in sorted(done):
        origins.note_read(context.scene, path)
    setups.show([receiver.shown_map()])
    activate(context, owner)
    takes = f", with {len(results)} takes" * (len(results) > len(done))
    message = f"Retargeted {len(done)} of {len(paths)} files{takes}. Choose their actions in the Action Editor"
    return Outcome(message, (*once_each(warnings), *map(str, errors)))


def captures_in(folder: Path) -> tuple[list[Path], list[str]]:
    """And a warning for each other file of motion."""
    try:
        every = sorted(one for one in folder.iterdir() if one.name[0] != ".")
    except OSError as error:
        cause = f"the folder cannot be read ({error.strerror})"
        raise GaitRigError(cause, "Choose a folder of captures", source=str(folder)) from None
    paths = [one for one in takes_among(every) if one.suffix.lower() in capture_suffixes() and may_hold_takes(one)]
    trials = [one for one in every if one.suffix.lower() in suffixes(markers=True)]
    plain = {one.stem for one in paths if by_suffix(one) is not PACKED}
    copies = [one for one in paths if by_suffix(one) is PACKED and one.stem in plain]
    paths = [one for one in paths if one not in copies]
    if not paths:
        raise GaitRigError(
            "the folder has no BVH, FBX or glTF file, and no other that holds a take",
            "Choose another",
            source=str(folder),
        )
    return paths, [
        *(
            f"{one.name} was passed over, as the packed copy of a file beside it. Rename it if it is not"
            for one in copies
        ),
        *(f"{one.name} was passed over, as a marker trial. Use Import, and then Retarget" for one in trials),
    ]
