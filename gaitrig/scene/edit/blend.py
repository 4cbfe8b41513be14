"""The blend of the listed clips: baking it, and its live preview, which is keyed again whenever a slider changes."""

# mypy: disable-error-code="func-returns-value"

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.app.handlers import persistent
from bpy.props import FloatProperty, IntProperty

from ...core.anim.motion import Motion
from ...core.body.followers import attached
from ...core.edit.blending.blend import blend_steps, frames_for, in_words, pace, shares_of
from ...core.edit.blending.gait_cycle import GaitCycle
from ...core.edit.blending.mix import mixed, sketched, start_of
from ...core.errors import GaitRigError
from ...core.maths.progress import Steps, part
from ...core.maths.rotations import Array
from .. import compat
from ..adapters import Receiver, adapter_of
from ..animation.baking import Track, rewrite
from ..animation.timing import Span, frame_time_s, play_until, scene_range
from ..armature.solo import listed_actions
from ..armature.subject import Subject
from ..outcome import Outcome, poor
from ..registry import FIXED, add_callback, add_property, redraw
from .blend_loan import give_back, is_touched, lend, lent, preview_of, seal
from .clip_list import MOST, GaitRigClip, GaitRigEditChoices, weights_at
from .clips import clips_steps, write_edit
from .riders import dismounted

_KEYS_S = 24  # at least so many a second, but no more than is needed for that


def length_property(options: Any) -> Any:
    description = "How long the blend is. At 0, as long as its clips, or as the scene if a slider is keyed"
    return IntProperty(name="Frames", description=description, min=0, options=options)


def bake(context: Any, owner: Any, actions: Sequence[Any], frames: int) -> Steps[Outcome]:
    scene, step_s = context.scene, frame_time_s(context.scene)
    first, last = scene_range(scene)
    count = frames or last - first + 1
    if frames:
        frames_for((frames - 1) * step_s, step_s)
    weights = weights_at(scene, first + np.arange(count))
    shares = shares_of(weights, len(actions))
    clips = yield from part(clips_steps(context, owner, actions), 0.0, 0.6)
    duration_s = (frames - 1) * step_s if frames and len(weights) == 1 else None
    start = start_of(clips, np.ones(len(clips)) / len(clips))  # where the preview sets out, whatever the sliders say
    made = yield from part(blend_steps(clips, shares, duration_s, start=start), 0.6, 0.9)
    name = f"{compat.fitted(actions[shares.mean(0).argmax()].name, 53)} blend"
    action = write_edit(context, owner, name, made.result)
    kept = stop().message
    play_until(scene, first + made.result.motion.frames - 1)
    message = f'Blended into action "{action.name}": {made.summary}\n{kept}'
    return Outcome(message.strip(), poor(Subject.of(owner).report))


@dataclass(eq=False)
class Preview:
    """Knows Blender's data by their `session_uid`, which outlasts an undo."""

    scene: int
    owner: int
    gaits: dict[int, GaitCycle | GaitRigError]  # by action
    start: Array
    receiver: Receiver | None = None
    shown: object = None  # what the keys were made from
    layout: object = None  # how many there are of them
    status: str = ""


_live: list[Preview] = []  # one at most


def running(scene: Any) -> Preview | None:
    return next((one for one in _live if one.scene == scene.session_uid), None)


def start_steps(context: Any, owner: Any, actions: Sequence[Any]) -> Steps[Outcome]:
    scene = context.scene
    shares_of(weights_at(scene, _frames(scene)), len(actions))
    clips = yield from part(clips_steps(context, owner, actions), 0.0, 0.9)
    live = Preview(scene.session_uid, owner.session_uid, {}, start_of(clips, np.ones(len(clips)) / len(clips)))
    for action, clip in zip(actions, clips):
        try:
            live.gaits[action.session_uid] = GaitCycle.of(clip)
        except GaitRigError as error:
            live.gaits[action.session_uid] = error  # no matter while its slider is at 0
        yield 0.9
    motion = _motion(live, scene, _frames(scene), weights_at(scene, _frames(scene)))
    stop()
    receiver = live.receiver = adapter_of(owner).receiver(context)
    span = Span(scene_range(scene)[0], motion.frames, motion.frame_time_s)
    lend(owner, lambda: receiver.write(motion, "Blend preview", span))
    _live.append(live)
    refresh(scene)
    return Outcome(f'Previewing on "{owner.name}". Its own action comes back at Stop')


def stop() -> Outcome:
    """Also clears what an undo or an autosave has kept of an earlier preview."""
    _live.clear()
    kept = dict.fromkeys(filter(None, map(give_back, lent())))
    redraw()
    return Outcome(". ".join(f'Your changes to the preview are kept in action "{one.name}"' for one in kept))


def refresh(scene: Any) -> None:
    if not (live := running(scene)):
        return
    if not (owner := _owner(live)) or not (action := preview_of(owner)):
        live.status, live.shown = "The armature no longer plays the preview. Press Start", None
        return
    frames = _frames(scene)
    weights = weights_at(scene, frames)
    asked = frames.tobytes(), weights.tobytes(), [one.session_uid for one in listed_actions(scene)], frame_time_s(scene)
    if asked == live.shown or owner.mode == "EDIT":
        return
    live.shown = asked
    try:
        live.receiver = live.receiver or adapter_of(owner).receiver(bpy.context)
        _rewrite(live, owner, action, list(live.receiver.tracks(_motion(live, scene, frames, weights))), frames)
    except GaitRigError as error:
        live.status = str(error)
    except (KeyError, IndexError):
        live.status = "The armature's bones have changed. Press Start"


def _rewrite(live: Preview, owner: Any, action: Any, tracks: Sequence[Track], frames: Array) -> None:
    layout = [(track.path, track.values.shape) for track in tracks]
    same = layout == live.layout  # then no key is made anew, and only their places are at stake
    if is_touched(owner, only_places=same):
        raise GaitRigError("you have changed the preview, so it stays as it is", "Press Start for a new one")
    rewrite(owner, action, tracks, frames)
    live.layout = layout
    seal(owner, only_places=same)


def _owner(live: Preview) -> Any:
    return next((one for one in bpy.data.objects if one.session_uid == live.owner), None)


def _frames(scene: Any) -> Array:
    every = max(1, int(1.01 / frame_time_s(scene) / _KEYS_S))
    first, last = scene_range(scene)
    return np.arange(first, max(last, first + 2 * every) + every, every)


def _motion(live: Preview, scene: Any, frames: Array, weights: Array) -> Motion:
    actions, gaits = listed_actions(scene), []
    shares = shares_of(weights, len(actions))
    for action in (one for one, used in zip(actions, shares.any(0)) if used):
        gait = live.gaits.get(action.session_uid) or GaitRigError("it is new to the list", "Press Start")
        if isinstance(gait, GaitRigError):
            raise gait.within(action.name).with_traceback(None)
        gaits.append(gait)
    shares, step_s = shares[:, shares.any(0)], frame_time_s(scene) * float(frames[1] - frames[0])
    live.status = in_words(*pace(gaits, shares)) + " on average" * (len(shares) > 1)
    shares = np.broadcast_to(shares, (len(frames), len(gaits)))
    clip = gaits[0].clip
    return dismounted(attached(sketched(clip, *mixed(gaits, shares, live.start, step_s)), clip.character.followers))[0]


@persistent
def _follow(scene: Any, depsgraph: Any) -> None:
    """Keys, the list and the frame range change without a slider's moving."""
    if _live and (depsgraph.id_type_updated("ACTION") or depsgraph.id_type_updated("SCENE")):
        refresh(scene)


@persistent
def _after_undo(*_: Any) -> None:
    for live in _live:
        if (owner := _owner(live)) and preview_of(owner):
            live.receiver = live.shown = live.layout = None
            refresh(bpy.context.scene)
            return
    stop()


@persistent
def _stop(*_: Any) -> None:
    if hasattr(bpy.data, "objects"):  # they are out of reach while an add-on is being enabled
        stop()


def register(undo: ExitStack) -> None:
    weight = FloatProperty(
        name="Weight (parts)",
        description="How much of this clip is in the blend. Only the ratios count. Key it to change gait on the way",
        default=MOST / 2,
        min=0,
        max=MOST,
        step=100,
        precision=0,
        update=lambda row, _: refresh(row.id_data),
    )
    add_property(undo, GaitRigClip, weight, "weight")
    add_property(undo, GaitRigEditChoices, length_property(FIXED), "blend_frames")
    handlers = bpy.app.handlers
    add_callback(undo, handlers.depsgraph_update_post, _follow)
    for event in (handlers.undo_post, handlers.redo_post):
        add_callback(undo, event, _after_undo)
    for event in (handlers.save_pre, handlers.load_post):
        add_callback(undo, event, _stop)
    undo.callback(_stop)
