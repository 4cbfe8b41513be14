"""Loop and Join on an armature, and filling the list of clips. Each job writes only in its last step."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...core.edit.join import join_steps
from ...core.edit.loop import loop_steps
from ...core.maths.progress import Steps, part
from .. import compat
from ..animation.timing import play_until, scene_range
from ..armature.solo import listed_actions, playing_action
from ..armature.subject import Subject
from ..outcome import Outcome, named, poor, slide_left
from ..stored import results
from .clips import clips_steps, write_edit

SPEED = "gaitrig_speed_m_s"
_IN_PLACE = {"AUTO": None, "TRAVEL": False, "IN_PLACE": True}
_PUSHED_M = 0.15


def loop(context: Any, owner: Any, source: Any, repeat: int, travel: str) -> Steps[Outcome]:
    (clip,) = yield from part(clips_steps(context, owner, [source]), 0.0, 0.5)
    made = yield from part(named(loop_steps(clip, repeat, _IN_PLACE[travel]), source), 0.5, 0.9)
    name = f"{compat.fitted(source.name, 54)} loop"
    action = write_edit(context, owner, name, made.result)
    slot = compat.slot_of(owner.animation_data)
    make_cyclic(action, slot)
    action[SPEED] = made.speed_m_s
    results.seal(owner, action, slot)
    frames = round(made.period_s / clip.motion.frame_time_s)
    return outcome_of(owner, f'Looped into action "{action.name}": {frames} frames a lap at {made.speed_m_s:.2f} m/s')


def join(context: Any, owner: Any, sources: Sequence[Any]) -> Steps[Outcome]:
    clips = yield from part(clips_steps(context, owner, sources), 0.0, 0.6)
    made = yield from part(join_steps(clips), 0.6, 0.9)
    name = f"{compat.fitted(sources[0].name, 27)} to {compat.fitted(sources[-1].name, 27)}"
    action = write_edit(context, owner, name, made.result)
    first = scene_range(context.scene)[0]
    play_until(context.scene, first + made.result.motion.frames - 1)
    frames = [first + seam.frame for seam in made.seams]
    warnings = tuple(
        f"The clips differ by {seam.gap_m * 100:.0f} cm at frame {frame}. Put one between them that leads over"
        for seam, frame in zip(made.seams, frames)
        if seam.gap_m > _PUSHED_M * clips[0].body.size
    )
    where = f"frame{'s' * (len(frames) > 1)} {', '.join(map(str, frames))}"
    return outcome_of(owner, f'Joined into action "{action.name}" at {where}', warnings)


def add_clips(context: Any, actions: Sequence[Any]) -> None:
    """With none, those of the selected armatures that are not listed yet, or else an empty row."""
    chosen, layer = context.scene.gaitrig_edit, context.view_layer.objects
    selected = sorted(layer.selected, key=lambda one: (one != layer.active, one.name))
    owners = filter(None, (one if one.type == "ARMATURE" else one.find_armature() for one in selected))
    playing = dict.fromkeys(filter(None, map(playing_action, owners)))
    for action in actions or [one for one in playing if one not in listed_actions(context.scene)] or [None]:
        chosen.clips.add().action = action
    chosen.active_clip = len(chosen.clips) - 1


def outcome_of(owner: Any, message: str, warnings: tuple[str, ...] = ()) -> Outcome:
    report = Subject.of(owner).report
    return Outcome(message + slide_left(report), (*warnings, *poor(report)))


def make_cyclic(action: Any, slot: int) -> None:
    """Each curve goes on from where it ends, which carries travel and whole turns of an angle."""
    start, end = action.frame_range
    action.use_frame_range = action.use_cyclic = True
    action.frame_start, action.frame_end = start, end
    for curve in compat.curves(action, slot):
        cycles: Any = curve.modifiers.new("CYCLES")
        if not curve.data_path.endswith("rotation_quaternion"):
            cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET"
