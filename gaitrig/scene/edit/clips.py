"""What every edit in Blender starts from and ends in. Clips and results are in the world, at the scene's rate."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...core.character import Character, Placement
from ...core.correct.settings import Settings
from ...core.edit.clip import Clip, Source, like, prepare_steps
from ...core.maths.progress import Steps, part
from ...core.maths.rotations import Array
from ...core.pipeline import Result
from .. import compat
from ..adapters import adapter_of
from ..adapters.receivers import Receiver
from ..animation.timing import Span, scene_range
from ..armature.characters import at_size_of
from ..armature.solo import actor_of, channels_of
from ..fix import contacts, pinning
from ..overlay import traces
from ..stored import records, results
from . import riders


def clips_steps(context: Any, owner: Any, actions: Sequence[Any]) -> Steps[tuple[Clip, ...]]:
    """The actions as clips on `owner`, with the user's contacts. Another armature's is retargeted. Changes nothing."""
    receiver, clips = adapter_of(owner).receiver(context), {}
    riding: dict[Any, dict[riders.Name, Array]] = {}

    def clip_steps(action: Any) -> Steps[Clip]:
        source, riding[action], _ = yield from part(source_steps(receiver, action), 0.0, 0.4)
        return (yield from part(prepare_steps([source]), 0.4, 1.0))[0]

    different = list(dict.fromkeys(actions))
    for number, action in enumerate(different):
        clips[action] = yield from part(clip_steps(action), number / len(different), (number + 1) / len(different))
    first = clips[actions[0]]
    alike = {action: clip if clip is first else like(first, clip) for action, clip in clips.items()}
    names = list(dict.fromkeys(name for own in riding.values() for name in own))
    for action, clip in alike.items():
        if names:
            alike[action] = replace(clip, motion=riders.mounted(clip.motion, clip.parts, owner, names, riding[action]))
    return tuple(alike[action] for action in actions)


def source_steps(
    receiver: Receiver, action: Any, as_it_is: bool = False
) -> Steps[tuple[Source, dict[riders.Name, Array], Span]]:
    """The action on the receiver's skeleton, the channels that ride along, and its frames."""
    scene, owner, character = receiver.context.scene, receiver.owner, receiver.character
    (actor, slot), riding = actor_of(scene, owner, action), {}
    steps = receiver.own_clip_steps(action, slot, as_it_is) if actor == owner else None
    if actor == owner:
        riding = riders.riders_of(owner, channels_of(scene, owner, action, slot, {}), *receiver.riding_bones())
    solo = yield from part(steps or adapter_of(actor).solo_steps(scene, action, slot), 0.0, 0.4)
    source = Source(action.name, solo.motion, solo.edits, character)
    if actor != owner or solo.is_stretched:
        performer = Character(parts=solo.parts, shoes=solo.shoes)
        motion, performer = at_size_of(receiver.skeleton, character.parts, solo.motion, performer)
        onto = receiver.retarget_steps(action.name, motion, performer, Settings(), solo.edits, Placement())
        result = yield from part(onto, 0.4, 1.0)
        source = replace(source, motion=receiver.in_world(result), skip_frames=result.analysis.skip_frames)
    else:
        props = pinning.props_of(scene, owner, solo.edits, solo.span)
        source = replace(source, character=replace(character, props=props))
    return source, riding, solo.span


def write_edit(
    context: Any, owner: Any, name: str, result: Result, first_frame: int | None = None, *, as_it_is: bool = False
) -> Any:
    """Play the result as a new action with its contacts and report, by default from the scene's first frame."""
    first = scene_range(context.scene)[0] if first_frame is None else first_frame
    span = Span(first, result.motion.frames, result.motion.frame_time_s)
    motion, riding = riders.dismounted(result.motion)
    receiver = adapter_of(owner).receiver(context)
    action = (receiver.write_as_it_is if as_it_is else receiver.write)(motion, name, span)
    action.use_fake_user, slot = True, compat.slot_of(owner.animation_data)
    riders.write(owner, action, slot, span.frames, riding)
    record = records.ensure(action, slot)
    record.report = json.dumps(result.report.of_edit().shifted(first).as_dict())
    contacts.append(record, (one for one in result.analysis.contacts if one.origin == "user"), span)
    contacts.store(record, result.analysis, span, receiver.bones)
    results.seal(owner, action, slot)
    traces.keep(owner, action, span, motion, result.analysis)
    return action
