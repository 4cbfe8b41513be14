"""Make Game Clips. Everything is worked out first and written in the last step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.anim.motion import sampled
from ...core.body.followers import still_following
from ...core.character import Character, Placement
from ...core.checks.quality import assess
from ...core.correct.denoise import denoise
from ...core.correct.root_motion import RootPath
from ...core.edit.clip import Source
from ...core.edit.pelvis import heading_rad, moved, on_pelvis
from ...core.errors import GaitRigError
from ...core.game.clips import Cut, GameClip, cut_steps, game_clip
from ...core.maths.progress import Steps, part
from ...core.maths.rotations import Array
from ...core.maths.signals import spline
from ...core.pipeline import Analysis, Result, fix_steps
from .. import compat
from ..adapters import adapter_of
from ..adapters.receivers import BoneReceiver
from ..animation.timing import Span, frame_time_s, scene_range
from ..armature.characters import at_size_of
from ..armature.solo import actor_of
from ..armature.subject import Subject
from ..edit.loop_join import SPEED, make_cyclic
from ..files.captures import as_ordinary, read_captures
from ..fix import contacts, pinning
from ..outcome import Outcome, poor
from ..retarget.onto_character import activate
from ..stored import origins, records, results
from ..targets.rooting import check_rootable, root_place_m
from .clip_set import VERSION, check_version, plain_name, slot_for


def make_clips(
    context: Any, owner: Any, actions: Sequence[Any], paths: Sequence[Path], in_place: bool
) -> Steps[Outcome]:
    """A clip takes the place in the armature's list of one of the same name."""
    check_version(owner)
    if not isinstance(receiver := adapter_of(owner).receiver(context), BoneReceiver):
        raise GaitRigError("a game cannot play a figure's angles", "Use Bake to Bones first", source=owner.name)
    if adds_root := receiver.target.root is None and not in_place:
        check_rootable(owner)
    takes: list[tuple[str, Source, bool]] = []  # the place for messages, and whether it is on the owner's skeleton
    warnings = list(receiver.warnings)
    for action in dict.fromkeys(actions):
        takes.append((action.name, *(yield from part(_of_action(receiver, action), 0.0, 0.1))))
    for path in paths:
        yield 0.1
        takes += [(path.name, source, False) for source in _of_file(context, path, warnings)]
    made: dict[str, tuple[str, GameClip]] = {}
    for number, (where, source, is_own) in enumerate(takes):
        name = next(one for one in _numbered(source.name) if one not in made)
        steps = _clip_steps(receiver, replace(source, name=name), is_own, in_place)
        try:
            clip = yield from part(steps, 0.1 + 0.8 * number / len(takes), 0.1 + 0.8 * (number + 1) / len(takes))
        except GaitRigError as error:
            error.source = owner.name if error.source == owner.name else where
            raise
        made[name] = where, clip

    if adds_root:
        receiver.ensure_root()
    for name, (where, clip) in made.items():
        _write(receiver, clip, where, in_place, {*actions})
        warnings += [f"{name}: {note}" for note in (*clip.notes, *poor(Subject.of(owner).report))]
    for path in paths:
        origins.note_read(context.scene, path)
    activate(context, owner)
    listed = ", ".join(f"{name} ({'looped' if clip.loops else 'whole'})" for name, (_, clip) in made.items())
    added = ". A root bone was added" * adds_root
    return Outcome(f"Made {len(made)} game clip{'s' * (len(made) > 1)}: {listed}{added}", tuple(warnings))


def _numbered(name: str) -> Iterator[str]:
    return (f"{name} {number}" if number > 1 else name for number in count(1))


def _of_action(receiver: BoneReceiver, action: Any) -> Steps[tuple[Source, bool]]:
    scene, owner = receiver.context.scene, receiver.owner
    actor, slot = actor_of(scene, owner, action)
    own = actor == owner and receiver.own_clip_steps(action, slot, as_it_is=True)
    solo = yield from own or adapter_of(actor).solo_steps(scene, action, slot)
    name = next((row.name for row in owner.gaitrig_game.clips if row.action == action), plain_name(action.name))
    edits = pinning.unpinned(solo.edits)
    if actor == owner and not solo.is_stretched:  # so that tails and props keep their motion
        return Source(name, solo.motion, edits, receiver.character), True
    performer = Character(parts=solo.parts, shoes=solo.shoes)
    motion, performer = at_size_of(receiver.skeleton, receiver.character.parts, solo.motion, performer)
    return Source(name, motion, edits, performer), False


def _of_file(context: Any, path: Path, warnings: list[str]) -> list[Source]:
    sources = []
    try:
        captures, said = read_captures(context, path, at_own_rate=True)
        for one in captures:
            name = f"{path.stem} {one.label}" if one.label[:1].isdigit() else one.label or path.stem
            own, (from_video, _) = as_ordinary(one.motion, {}), one.kind
            motion = denoise(own.motion) if from_video else own.motion
            sources.append(Source(name, motion, pinning.unpinned(one.edits), own.character, skip_frames=0))
    except GaitRigError as error:
        raise error.within(path.name) from None
    warnings += [f"{path.name}: {warning}" for warning in said]
    return sources


def _clip_steps(receiver: BoneReceiver, source: Source, is_own: bool, in_place: bool) -> Steps[GameClip]:
    step_s = frame_time_s(receiver.context.scene)
    cut = _in_whole_frames((yield from part(cut_steps(source), 0.0, 0.4)), step_s)
    if is_own:
        steps = fix_steps(cut.motion, cut.settings, cut.edits, character=receiver.character)
    else:
        performer = replace(source.character, parts=cut.parts)
        steps = receiver.retarget_steps(source.name, cut.motion, performer, cut.settings, cut.edits, Placement())
    result = yield from part(steps, 0.4, 1.0)
    rest, parts = receiver.target.motion, result.analysis.body.parts
    if is_own:  # whatever its action did with the object and the root
        result = replace(result, motion=still_following(result.motion, on_pelvis(result.motion, parts, rest), parts))
    # Forward is the one of the object's own axes that the hips face, however the object is turned.
    turned_rad = receiver.character.turned_rad
    facing_rad = turned_rad + round((float(heading_rad(rest, parts)[0]) - turned_rad) / (np.pi / 2)) * np.pi / 2
    clip = game_clip(cut, result, facing_rad, in_place=in_place, skin=receiver.character.skin)
    floor_m = receiver.floor_m
    return _from(_at_rate(clip, step_s), np.append(root_place_m(receiver.target, floor_m)[:2], floor_m))


def _in_whole_frames(cut: Cut, step_s: float) -> Cut:
    """Stretched to last a whole number of the scene's frames, so that a lap is still closed, and with no fewer."""
    motion = cut.motion
    steps = max(1, round(motion.duration_s / step_s))
    if steps > motion.frames - 1:
        motion = sampled(motion, np.linspace(0, motion.frames - 1, steps + 1))
    scale = steps * step_s / (cut.motion.duration_s or step_s)
    edits = tuple(one.retimed(lambda time_s: time_s * scale) for one in cut.edits)
    return replace(cut, motion=replace(motion, frame_time_s=steps * step_s / (motion.frames - 1)), edits=edits)


def _at_rate(clip: GameClip, step_s: float) -> GameClip:
    """Frames are dropped last, since a run's few would show its contacts less surely."""
    was, found = clip.result.motion, clip.result.analysis
    if len(at := np.linspace(0, was.frames - 1, round(was.duration_s / step_s) + 1)) == was.frames:
        return clip
    motion, ground = replace(sampled(was, at), frame_time_s=step_s), found.ground.take(at.round().astype(int))
    inside = (
        (one, np.ceil(one.start_s / step_s - 1e-3), np.floor(one.end_s / step_s + 1e-3)) for one in found.contacts
    )
    kept = tuple(one.cut(first * step_s, last * step_s, 1e-6) for one, first, last in inside if first <= last)
    result = Result(motion, Analysis(found.body, ground, kept), assess(motion, motion, found.body, ground, kept))
    root = RootPath(spline(clip.root.places_m, at), np.interp(at, np.arange(was.frames), clip.root.headings_rad))
    return replace(clip, result=result, root=root)


def _from(clip: GameClip, start_m: Array) -> GameClip:
    """Starting where the character stands, which is the origin of its export."""
    was, found = clip.result.motion, clip.result.analysis
    motion = still_following(was, moved(was, found.body.parts, 0.0, np.zeros(3), start_m), found.body.parts)
    result = replace(clip.result, motion=motion, analysis=found.lowered(-float(start_m[2])))
    return replace(clip, result=result, root=RootPath(clip.root.places_m + start_m, clip.root.headings_rad))


def _write(receiver: BoneReceiver, clip: GameClip, where: str, in_place: bool, sources: set[Any]) -> None:
    scene, owner, root = receiver.context.scene, receiver.owner, receiver.target.root
    listed = owner.gaitrig_game
    row = next((row for row in listed.clips if row.name == clip.name), None)
    last = row and row.action
    spare = bool(last) and last not in sources and results.is_spare(owner, last, slot_for(scene, owner, last))
    motion = clip.result.motion if in_place else clip.on_root(root, receiver.character.turned_rad)
    result = replace(clip.result, motion=motion, report=clip.result.report.of_edit())
    name = f"{compat.fitted(clip.name, 54)} clip" if clip.name in bpy.data.actions else clip.name
    span = Span(scene_range(scene)[0], motion.frames, motion.frame_time_s)
    action = receiver.play_on_bones(motion, name, span, keep=False)
    receiver.note_take(action, slot := compat.slot_of(owner.animation_data), result, where, span, ())
    contacts.append(records.ensure(action, slot), (one for one in clip.contacts if one.origin == "user"), span)
    if clip.loops:
        make_cyclic(action, slot)
    action[SPEED] = clip.speed_m_s
    results.seal(owner, action, slot)
    row = row or listed.clips.add()
    listed.version, row.name, row.action = VERSION, clip.name, action
    listed.active_clip = list(listed.clips).index(row)
    results.retire(last, spare=spare, heir=action)
