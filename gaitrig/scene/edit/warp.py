"""Warp on an armature, and posed bones as its offsets. It starts from the source, and replaces its last result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ...core.anim.kinematics import pose
from ...core.anim.motion import Motion
from ...core.edit.clip import Clip
from ...core.edit.warping.offsets import Offset, added
from ...core.edit.warping.warp import Warp, Warped, check_travels, warp_steps
from ...core.errors import GaitRigError
from ...core.maths.progress import Steps, part
from ...core.maths.rotations import IDENTITY, Array, from_matrix, inverse, multiply, norm, rotate, to_rotvec, unit
from .. import compat
from ..adapters import adapter_of
from ..animation.channels import Channels
from ..animation.timing import current_frame, play_until, unit_m
from ..armature.solo import actor_of, playing_action
from ..armature.subject import Subject
from ..outcome import Outcome, named, poor
from ..stored import records, results
from . import warp_settings
from .clips import clips_steps, write_edit
from .loop_join import SPEED, make_cyclic
from .riders import dismounted

Adding = Literal["nothing", "offset", "footprints"]
_UNSEEN_RAD, _UNSEEN_M = 2e-3, 2e-4


def warp(context: Any, owner: Any, action: Any, adding: Adding = "nothing") -> Steps[Outcome]:
    """By the settings on the action, or on its source if it is a warp."""
    source, scene = warp_settings.source_of(owner, action), context.scene
    warp_settings.check_writable(source)
    chosen, posing = source.gaitrig_warp, posing_of(context, owner) if adding == "offset" else None
    pace = warp_settings.pace(chosen)
    context.view_layer.update()  # for the footprints' matrices
    (clip,) = yield from part(clips_steps(context, owner, [source]), 0.0, 0.4)
    span = Channels.of(source, actor_of(scene, owner, source)[1], clip.motion.frame_time_s, {}).span
    first = span.last + 1 - clip.motion.frames
    if adding == "footprints":
        check_travels(clip)
    moves = [] if adding == "footprints" else warp_settings.footprint_moves(chosen, scene)
    wanted = Warp(pace, warp_settings.bands(chosen), offsets(chosen, clip, first), moves, relative=True)
    if posing:
        shows_warp = playing_action(owner) != source
        shown = yield from part(named(warp_steps(clip, wanted if shows_warp else Warp()), source), 0.4, 0.6)
        frame = _shown_frame(current_frame(scene, owner, playing_action(owner)) - first, shown, owner)
        time_s = frame * shown.cadence * clip.motion.frame_time_s
        offset = as_offset(context, owner, posing, clip, shown.result.motion.take(slice(frame, frame + 1)), time_s)
        frame_s = shown.cadence * clip.motion.frame_time_s
        wanted = replace(wanted, offsets=added(wanted.offsets, offset, frame_s, shown.cadence, on_top=shows_warp))
    made = yield from part(named(warp_steps(clip, wanted), source), 0.6 if posing else 0.4, 0.9)
    result = _write(context, owner, source, made, first)

    if posing:
        store(chosen, wanted.offsets, clip, first)
    if adding == "footprints":
        warp_settings.add_footprints(context, owner, chosen, clip, made.homes, first)
    warp_settings.rehome_footprints(chosen, scene, clip, made.homes)
    warnings = tuple(made.warnings(wanted, first))
    chosen.version, chosen.notes = warp_settings.VERSION, "\n".join(f"{line}." for line in warnings)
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


@dataclass(frozen=True, eq=False)
class Posing:
    """How each bone differs, in the world, from what the action plays."""

    turns: dict[str, Array]
    shifts_m: dict[str, Array]


def posing_of(context: Any, owner: Any) -> Posing:
    """Leaves the pose as it is. It is read from the bones as they end up, so any control may have moved them."""
    names, scene = [bone.name for bone in owner.pose.bones], context.scene
    bases, basis = [bone.matrix_basis.copy() for bone in owner.pose.bones], owner.matrix_basis.copy()

    def now() -> tuple[Array, Array]:
        played = owner.evaluated_get(context.evaluated_depsgraph_get())
        found = np.array([played.matrix_world @ bone.matrix for bone in played.pose.bones])
        return from_matrix(unit(found[:, :3, :3].swapaxes(1, 2)).swapaxes(1, 2)), found[:, :3, 3] * unit_m(scene)

    axes, heads_m = now()
    scene.frame_set(scene.frame_current)
    played_axes, played_heads_m = now()
    for one, was in [*zip(owner.pose.bones, bases), (owner, basis)]:
        if one.matrix_basis != was:
            one.matrix_basis = was
    return Posing(dict(zip(names, multiply(axes, inverse(played_axes)))), dict(zip(names, heads_m - played_heads_m)))


def as_offset(context: Any, owner: Any, posing: Posing, clip: Clip, shown: Motion, time_s: float) -> Offset:
    """`shown` is the one frame that was posed."""
    shown = dismounted(shown)[0]
    skeleton, pelvis = shown.skeleton, clip.parts.pelvis
    bones: Sequence[Any] = adapter_of(owner).receiver(context).bones
    changes: dict[int, Any] = {}
    world, rotations = pose(shown).rotations, {}
    for joint, parent in enumerate(skeleton.parents):
        if pelvis in skeleton.lineage(joint):
            above = changes.get(parent, IDENTITY)
            changes[joint] = posing.turns.get(bones[joint], above)
            rotation = rotate(inverse(world[joint][0]), to_rotvec(multiply(inverse(above), changes[joint])))
            if norm(rotation) > _UNSEEN_RAD:
                rotations[joint] = rotation
    shift_m = posing.shifts_m.get(bones[pelvis], np.zeros(3))
    if not rotations and norm(shift_m) < _UNSEEN_M:
        remedy = "Move or turn bones that it has keys for, with Auto Keying off, and press again at the same frame"
        raise GaitRigError("the pose is the one that the action plays", remedy, source=owner.name)
    return Offset(time_s, rotations, shift_m * (norm(shift_m) >= _UNSEEN_M))


def offsets(chosen: Any, clip: Clip, first_frame: int) -> list[Offset]:
    names, found = clip.motion.skeleton.names, []
    for row in chosen.offsets:
        if lost := [one.name for one in row.turns if one.name not in names]:
            cause = f'the offset at frame {row.frame:.0f} turns "{lost[0]}", which this armature lacks'
            raise GaitRigError(cause, "Remove that offset", source=clip.name)
        rotations = {names.index(one.name): np.array(one.turn) for one in row.turns}
        time_s = (row.frame - first_frame) * clip.motion.frame_time_s
        found.append(Offset(time_s, rotations, np.array(row.shift_m), row.fade_s))
    return found


def store(chosen: Any, kept: Sequence[Offset], clip: Clip, first_frame: int) -> None:
    chosen.offsets.clear()
    for one in sorted(kept, key=lambda one: one.time_s):
        row = chosen.offsets.add()
        row.frame, row.fade_s = first_frame + one.time_s / clip.motion.frame_time_s, one.fade_s
        row.shift_m = one.shift_m
        for joint, rotation in one.rotvecs.items():
            own = row.turns.add()
            own.name, own.turn = clip.motion.skeleton.names[joint], rotation
        if one is kept[-1]:
            chosen.active_offset = len(chosen.offsets) - 1
