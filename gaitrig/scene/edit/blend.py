"""Baking the blend of the listed clips, and the properties that steer it."""

# mypy: disable-error-code="func-returns-value"

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
from bpy.props import FloatProperty, IntProperty

from ...core.edit.blending.blend import blend_steps, frames_for, shares_of
from ...core.edit.blending.mix import start_of
from ...core.maths.progress import Steps, part
from .. import compat
from ..animation.clock import play_until, scene_range
from ..animation.timing import frame_time_s
from ..armature.subject import Subject
from ..flags import FIXED
from ..outcome import Outcome, poor
from ..registry import add_property
from . import blend_preview
from .blend_sliders import MOST, weights_at
from .clip_list import GaitRigClip, GaitRigEditChoices
from .clips import clips_steps, write_edit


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
    kept = blend_preview.stop().message
    play_until(scene, first + made.result.motion.frames - 1)
    message = f'Blended into action "{action.name}": {made.summary}\n{kept}'
    return Outcome(message.strip(), poor(Subject.of(owner).report))


def register(undo: ExitStack) -> None:
    weight = FloatProperty(
        name="Weight (parts)",
        description="How much of this clip is in the blend. Only the ratios count. Key it to change gait on the way",
        default=MOST / 2,
        min=0,
        max=MOST,
        step=100,
        precision=0,
        update=lambda row, _: blend_preview.refresh(row.id_data),
    )
    add_property(undo, GaitRigClip, weight, "weight")
    add_property(undo, GaitRigEditChoices, length_property(FIXED), "blend_frames")
    blend_preview.register(undo)
