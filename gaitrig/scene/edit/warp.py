"""Warp on an armature. It always starts from the source, and its result takes the place of the last one."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Literal

from ...core.edit.warping.offsets import added
from ...core.edit.warping.warp import Warp, Warped, check_travels, warp_steps
from ...core.errors import GaitRigError
from ...core.maths.progress import Steps, part
from .. import compat
from ..animation.channels import Channels
from ..animation.clock import current_frame, play_until
from ..armature.actors import actor_of, playing_action
from ..armature.subject import Subject
from ..outcome import Outcome, named, poor
from ..stored import records, results
from . import warp_choices as choices
from . import warp_footprints as footprints
from . import warp_poses as poses
from .clips import clips_steps, write_edit
from .cycling import make_cyclic
from .loop_join import SPEED

Adding = Literal["nothing", "offset", "footprints"]


def warp(context: Any, owner: Any, action: Any, adding: Adding = "nothing") -> Steps[Outcome]:
    """By the settings on the action, or on its source if it is a warp."""
    source, scene = choices.source_of(owner, action), context.scene
    choices.check_writable(source)
    chosen, posing = source.gaitrig_warp, poses.posing_of(context, owner) if adding == "offset" else None
    pace = choices.pace(chosen)
    context.view_layer.update()  # for the footprints' matrices
    (clip,) = yield from part(clips_steps(context, owner, [source]), 0.0, 0.4)
    span = Channels.of(source, actor_of(scene, owner, source)[1], clip.motion.frame_time_s, {}).span
    first = span.last + 1 - clip.motion.frames
    if adding == "footprints":
        check_travels(clip)
    moves = [] if adding == "footprints" else footprints.moves(chosen, scene)
    wanted = Warp(pace, choices.bands(chosen), poses.offsets(chosen, clip, first), moves, relative=True)
    if posing:
        shows_warp = playing_action(owner) != source
        shown = yield from part(named(warp_steps(clip, wanted if shows_warp else Warp()), source), 0.4, 0.6)
        frame = _shown_frame(current_frame(scene, owner, playing_action(owner)) - first, shown, owner)
        time_s = frame * shown.cadence * clip.motion.frame_time_s
        offset = poses.as_offset(
            context, owner, posing, clip, shown.result.motion.take(slice(frame, frame + 1)), time_s
        )
        frame_s = shown.cadence * clip.motion.frame_time_s
        wanted = replace(wanted, offsets=added(wanted.offsets, offset, frame_s, shown.cadence, on_top=shows_warp))
    made = yield from part(named(warp_steps(clip, wanted), source), 0.6 if posing else 0.4, 0.9)
    result = _write(context, owner, source, made, first)

    if posing:
        poses.store(chosen, wanted.offsets, clip, first)
    if adding == "footprints":
        footprints.add(context, owner, chosen, clip, made.homes, first)
    footprints.rehome(chosen, scene, clip, made.homes)
    warnings = tuple(made.warnings(wanted, first))
    chosen.version, chosen.notes = choices.VERSION, "\n".join(f"{line}." for line in warnings)
    pace_text = f"speed {made.stride * made.cadence:.2f}, stride {made.stride:.2f}, cadence {made.cadence:.2f}"
    return Outcome(f'Warped into action "{result.name}": {pace_text}', (*warnings, *poor(Subject.of(owner).report)))


def _shown_frame(frame: int, shown: Warped, owner: Any) -> int:
    if not 0 <= frame < shown.result.motion.frames:
        raise GaitRigError("this frame lies outside the take", "Pose it at a frame that it has", source=owner.name)
    return frame


def _write(context: Any, owner: Any, source: Any, made: Warped, first: int) -> Any:
    chosen, scene, name = source.gaitrig_warp, context.scene, f"{compat.fitted(source.name, 52)} warped"
    own_slot = actor_of(scene, owner, source)[1]
    last = (row := results.link_from(owner, "WARP", source, own_slot)) and row.result
    spare = results.is_spare_take(owner, last and records.find(last, compat.slots(last)[0][0]))
    action = write_edit(context, owner, name, made.result, first)
    slot = compat.slot_of(owner.animation_data)
    if source.use_cyclic and made.loops:
        make_cyclic(action, slot)
    if isinstance(source.get(SPEED), float):
        action[SPEED] = source[SPEED] * made.stride * made.cadence
    source.use_fake_user, chosen.result, action.gaitrig_warp.source = True, action, source
    results.link(owner, "WARP", source, own_slot, action)
    results.seal(owner, action, slot)
    results.retire(last, spare=spare, heir=action)
    play_until(scene, first + made.result.motion.frames - 1)
    return action
