"""The Compare panel's job: what armatures play, or would play, as a scene. It leaves them as they were.

It writes only in its last step. A blind test also gets a key and a questionnaire.
"""

from __future__ import annotations

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ...core.errors import GaitRigError
from ...core.formats.files import check_writable, together
from ...core.maths.progress import Steps, part
from ...core.report.comparison.blind_test import blinded, files_beside, write_test
from ...core.report.comparison.versions import Source, Version, on_equal_terms
from .. import compat
from ..adapters import adapter_of
from ..armature.subject import Subject, hindrance
from ..fix import contacts, options, pinning
from ..outcome import Outcome, named
from . import visiting
from .building import build_scene
from .compare_settings import ACTION_FIELDS, JOINT_ITEMS, LEVEL_ITEMS
from .entries import Look, check_count, colours, entry_of
from .visiting import remove

_POSE = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")


def compare(context: Any, owner: Any, chosen: Any) -> Steps[Outcome]:
    video = video_path(chosen.film) if chosen.blind else None
    if chosen.what == "SELECTED":
        owners = _selected(context, owner)
        takes = [(one.name, playing(context, one, chosen)) for one in owners]
        versions = yield from part(_as_they_are(takes), 0.1, 0.9)
    else:
        versions = yield from part(named(_of_one(context, owner, chosen), owner), 0.1, 0.9)
        owners = [None if chosen.what == "JOINTS" else owner] * len(versions)
    look = Look(
        layout=chosen.arrangement.lower(),
        body=chosen.body.lower(),
        labels=chosen.labels,
        close_up=chosen.close_up,
        marks=chosen.marks,
    )
    versions = [one.cut() for one in versions]
    yield 0.9
    if video:
        visiting.enter(context, build_test(versions, owners, look, video))
        return Outcome(f"Wrote the key and the questionnaire. Render Animation writes {video.name} beside them")
    scene = build_scene([entry_of(one, skin) for one, skin in zip(versions, owners)], look, "Comparison")
    visiting.enter(context, scene)
    return Outcome(f'Scene "{scene.name}" shows {", ".join(one.label for one in versions)}')


def _of_one(context: Any, owner: Any, chosen: Any) -> Steps[list[Version]]:
    if chosen.what == "ACTIONS":
        actions = _actions(owner, chosen)
        return (yield from _as_they_are([(one.name, of_action(context, owner, chosen, one)) for one in actions]))
    is_worked_out = chosen.what in ("LEVELS", "JOINTS") or not Subject.of(owner).fixed
    original = of_fix(context, owner, chosen, fixed=False, with_props=is_worked_out)
    if chosen.what == "LEVELS":
        return (yield from original.at_levels(_ticked(chosen.levels, LEVEL_ITEMS, "levels")))
    if chosen.what == "JOINTS":
        return (yield from original.with_joints(_ticked(chosen.joints, JOINT_ITEMS, "joint models")))
    if not Subject.of(owner).fixed:
        return (yield from original.before_and_after())
    fixed = of_fix(context, owner, chosen, fixed=True)
    return (yield from _as_they_are([("Before", original), ("After", fixed)], of_one_source=True))


def _as_they_are(takes: Sequence[tuple[str, Source]], *, of_one_source: bool = False) -> Steps[list[Version]]:
    versions = []
    for number, (label, source) in enumerate(takes):
        try:
            versions.append((yield from part(source.as_it_is(label), number / len(takes), (number + 1) / len(takes))))
        except GaitRigError as error:
            raise error.within(label) from None
    return on_equal_terms(versions, of_one_source=of_one_source)


def _ticked(chosen: set[str], items: Sequence[tuple[Any, ...]], what: str) -> list[str]:
    check_count(len(chosen), what, "Shift-click to choose several")
    return [item[0].lower() for item in items if item[0] in chosen]


def _actions(owner: Any, chosen: Any) -> list[Any]:
    names = [name for field in ACTION_FIELDS if (name := getattr(chosen, field))]
    if missing := [name for name in names if name not in bpy.data.actions]:
        raise GaitRigError(f'there is no action "{missing[0]}"', "Choose another in the Compare panel")
    actions = [bpy.data.actions[name] for name in names] or fitting_actions(owner)
    check_count(len(actions), "actions", "Name them in the Compare panel")
    return actions


def _selected(context: Any, active: Any) -> list[Any]:
    """The active one first."""
    found = (one if one.type == "ARMATURE" else one.find_armature() for one in context.view_layer.objects.selected)
    owners = sorted(set(filter(None, found)), key=lambda one: (one != active, one.name))
    check_count(len(owners), "armatures", "Select them in the viewport")
    for one in owners:
        if reason := hindrance(one, to_change=False):
            raise GaitRigError("it cannot be compared", reason, source=one.name)
    return owners


def video_path(chosen: str) -> Path:
    """A new name, for another shuffle's key would not fit an earlier video."""
    if not bpy.path.basename(chosen):
        raise GaitRigError("a blind test needs a name for its video", "Give Video one, in Comparison Options")
    if chosen.startswith("//") and not bpy.data.filepath:
        raise GaitRigError("the video is to go beside this file, which is not saved", "Save it, or give a whole path")
    video = Path(bpy.path.ensure_ext(bpy.path.abspath(chosen), ".mp4")).absolute()
    if "#" in video.name:
        raise GaitRigError("Blender would put frame numbers for the #", "Give Video another name", source=str(video))
    for path in (video, *files_beside(video)):
        check_writable(path)
        if path.exists():
            raise GaitRigError("the test would replace this file", "Give Video another name", source=str(path))
    return video


def build_test(versions: Sequence[Version], owners: Sequence[Any], look: Look, video: Path) -> Any:
    """`owners` are the armatures whose skins the versions wear, or None."""
    named = colours(len(versions))
    hidden, key = blinded(versions, list(named), secrets.randbelow(2**31))
    entries = [entry_of(one, owners[told["index"]]) for one, told in zip(hidden, key["entries"])]
    scene: Any = build_scene(entries, replace(look, labels=False, marks=False), "Comparison")
    scene.render.filepath = str(video)
    try:
        with together():
            write_test(video, None, key, [], named)
    except GaitRigError:
        remove(scene)
        raise
    return scene


def playing(context: Any, owner: Any, chosen: Any, *, with_props: bool = False) -> Source:
    played = adapter_of(owner).played(context, chosen.ground_mesh, "upright")
    settings = replace(options.ground_settings(chosen, played.is_cyclic), keep_path=chosen.keep_path)
    edits = contacts.edits(Subject.of(owner).record, played.span)
    props = pinning.props_of(context.scene, owner, edits, played.span, played.stand) if with_props else {}
    return Source(played.motion, settings, replace(played.character, props=props), edits, played.figure)


def of_fix(context: Any, owner: Any, chosen: Any, *, fixed: bool, with_props: bool = False) -> Source:
    subject = Subject.of(owner)
    if (was := subject.shows_fixed) == fixed:
        return playing(context, owner, chosen, with_props=with_props)
    with _pose_kept(context, owner):
        try:
            subject.show(fixed=fixed)
            return playing(context, owner, chosen, with_props=with_props)
        finally:
            subject.show(fixed=was)


def of_action(context: Any, owner: Any, chosen: Any, action: Any) -> Source:
    subject, data = Subject.of(owner), owner.animation_data
    if action in (subject.original, subject.fixed):
        return of_fix(context, owner, chosen, fixed=action == subject.fixed)
    was, slot, used_nla = data.action, compat.slot_of(data), data.use_nla
    with _pose_kept(context, owner):
        try:
            data.use_nla = False
            compat.assign(owner, action, _slot_for(owner, action) or 0)
            return playing(context, owner, chosen)
        finally:
            data.action, data.use_nla = was, used_nla
            if was:
                compat.assign(owner, was, slot)


def fitting_actions(owner: Any) -> list[Any]:
    """Those that key this armature's bones and no others, by name. A layer's correction is no motion by itself."""
    added = {
        strip.action
        for one in bpy.data.objects
        for track in (one.animation_data.nla_tracks if one.animation_data else ())
        for strip in track.strips
        if strip.blend_type != "REPLACE"
    }
    return [action for action in bpy.data.actions if action not in added and _slot_for(owner, action) is not None]


def _slot_for(owner: Any, action: Any) -> int | None:
    own = {bone.path_from_id() for bone in owner.pose.bones}
    for handle, _ in sorted(compat.slots(action), key=lambda slot: slot[1] != owner.name):
        paths = (curve.data_path for curve in compat.curves(action, handle))
        bones = {path.rpartition('"].')[0] + '"]' for path in paths if path.startswith("pose.bones") and '"].' in path}
        if bones and bones <= own:
            return handle
    return None


@contextmanager
def _pose_kept(context: Any, owner: Any) -> Iterator[None]:
    """An action leaves its values behind in whatever the next one does not key."""
    values = [(one, name, getattr(one, name)[:]) for one in (owner, *owner.pose.bones) for name in _POSE]
    sliders = [
        (one, key, value)
        for one in (owner, *owner.pose.bones)
        for key, value in one.items()
        if isinstance(value, int | float)
    ]
    try:
        yield
    finally:
        for one, name, value in values:
            setattr(one, name, value)
        for one, key, value in sliders:
            one[key] = value
        context.view_layer.update()
