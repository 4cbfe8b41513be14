"""What every edit in Blender starts from and ends in. Clips and results are in the world, at the scene's rate."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ...core.anim.motion import Motion
from ...core.character import Character
from ...core.correct.settings import Settings
from ...core.edit.clip import Clip, Source, like, prepare_steps
from ...core.errors import GaitRigError
from ...core.maths.progress import Steps, part
from ...core.maths.rotations import Array
from ...core.pipeline import Result, retarget_steps
from .. import compat
from ..animation.clock import scene_range
from ..animation.timing import Span
from ..armature import characters
from ..armature.sizing import at_size_of
from ..armature.stand_in import is_rigged
from ..figure.rig import figure_of
from ..fix import contacts
from ..fix.feet import store
from ..overlay import traces
from ..stored import records, results
from ..targets import write_action
from . import riders
from .actors import actor_of
from .held_props import carried, released
from .on_figure import Standing
from .solo import Take, channels_of, own_steps, take_steps, target_of


def clips_steps(context: Any, owner: Any, actions: Sequence[Any]) -> Steps[tuple[Clip, ...]]:
    """The actions as clips on `owner`, with the user's contacts. Another armature's is retargeted. Changes nothing."""
    scene, figure, clips = context.scene, figure_of(owner), {}
    scaled: list[str] = []
    face: list[str] = []
    riding: dict[Any, dict[riders.Name, Array]] = {}
    if figure:
        standing = Standing.of(context, owner, figure)
        character, retargeted = standing.character, standing.retargeted
    else:
        target = target_of(owner, scene)
        character = characters.of_target(context, target, "")
        retargeted = partial(_retargeted, target.motion, character)
        scaled, face = [] if is_rigged(owner) else riders.scaled_bones(target), riders.face_bones(target)

    def clip_steps(action: Any) -> Steps[Clip]:
        actor, slot = actor_of(scene, owner, action)
        is_plain = actor == owner and not figure
        if actor == owner:
            riding[action] = riders.riders_of(owner, channels_of(scene, owner, action, slot, {}), scaled, face)
        steps = own_steps(scene, target, action, slot, scaled) if is_plain else take_steps(scene, actor, action, slot)
        take = yield from part(steps, 0.0, 0.2)
        source = Source(action.name, carried(target, take.motion) if is_plain else take.motion, take.edits, character)
        if is_foreign := actor != owner or take.is_stretched:
            try:
                result = yield from part(retargeted(take), 0.2, 0.6)
            except GaitRigError as error:
                error.source = owner.name if error.source == "target" else action.name
                raise
            source = replace(source, motion=result.motion, skip_frames=result.analysis.skip_frames)
        return (yield from part(prepare_steps([source]), 0.6 if is_foreign else 0.2, 1.0))[0]

    different = list(dict.fromkeys(actions))
    for number, action in enumerate(different):
        clips[action] = yield from part(clip_steps(action), number / len(different), (number + 1) / len(different))
    first = clips[actions[0]]
    alike = {action: clip if clip is first else like(first, clip) for action, clip in clips.items()}
    names = list(dict.fromkeys(name for own in riding.values() for name in own))
    alike = {action: riders.mounted(clip, owner, names, riding.get(action, {})) for action, clip in alike.items()}
    return tuple(alike[action] for action in actions)


def write_edit(context: Any, owner: Any, name: str, result: Result, first_frame: int | None = None) -> Any:
    """Play the result as a new action with its contacts and report, by default from the scene's first frame."""
    first = scene_range(context.scene)[0] if first_frame is None else first_frame
    span = Span(first, result.motion.frames, result.motion.frame_time_s)
    motion, riding = riders.dismounted(result.motion)
    if figure := figure_of(owner):
        action = Standing.of(context, owner, figure).write(motion, name, span)
        bones: Any = figure.skeleton.names
    else:
        target = target_of(owner, context.scene)
        action, bones = write_action(target, released(target, motion), name, first), characters.bones_of(target)
    action.use_fake_user, slot = True, compat.slot_of(owner.animation_data)
    riders.write(owner, action, slot, span.frames, riding)
    record = records.ensure(action, slot)
    record.report = json.dumps(result.report.of_edit().shifted(first).as_dict())
    for contact in (one for one in result.analysis.contacts if one.origin == "user"):
        row = contacts.add(record, contact.effector.upper(), span.frame(contact.start_s), span.frame(contact.end_s))
        row.mode = contact.mode.upper()
        setattr(row, records.pivot_name(row), (contact.pivot or "auto").upper())
    store(record, result.analysis, span, bones)
    results.seal(owner, action, slot)
    if not figure:
        traces.keep(owner, action, span, motion, result.analysis)
    return action


def _retargeted(rest: Motion, character: Character, take: Take) -> Steps[Result]:
    motion = at_size_of(rest.skeleton, character.parts, take.motion, take.parts)
    return retarget_steps(motion, rest, Settings(), take.edits, character=character, source_parts=take.parts)
