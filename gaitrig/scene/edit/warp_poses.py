"""From bones that the animator has posed to an offset, and the list that keeps offsets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.anim.kinematics import pose
from ...core.anim.motion import Motion
from ...core.edit.clip import Clip
from ...core.edit.warping.offsets import Offset
from ...core.errors import GaitRigError
from ...core.maths.rotations import IDENTITY, Array, from_matrix, inverse, multiply, norm, rotate, to_rotvec, unit
from ..adapters import adapter_of
from ..animation.timing import unit_m
from .riders import dismounted

_UNSEEN_RAD, _UNSEEN_M = 2e-3, 2e-4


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
    world, turns = pose(shown).rotations, {}
    for joint, parent in enumerate(skeleton.parents):
        if pelvis in skeleton.lineage(joint):
            above = changes.get(parent, IDENTITY)
            changes[joint] = posing.turns.get(bones[joint], above)
            turn = rotate(inverse(world[joint][0]), to_rotvec(multiply(inverse(above), changes[joint])))
            if norm(turn) > _UNSEEN_RAD:
                turns[joint] = turn
    shift_m = posing.shifts_m.get(bones[pelvis], np.zeros(3))
    if not turns and norm(shift_m) < _UNSEEN_M:
        remedy = "Move or turn bones that it has keys for, with Auto Keying off, and press again at the same frame"
        raise GaitRigError("the pose is the one that the action plays", remedy, source=owner.name)
    return Offset(time_s, turns, shift_m * (norm(shift_m) >= _UNSEEN_M))


def offsets(chosen: Any, clip: Clip, first_frame: int) -> list[Offset]:
    names, found = clip.motion.skeleton.names, []
    for row in chosen.offsets:
        if lost := [one.name for one in row.turns if one.name not in names]:
            cause = f'the offset at frame {row.frame:.0f} turns "{lost[0]}", which this armature lacks'
            raise GaitRigError(cause, "Remove that offset", source=clip.name)
        turns = {names.index(one.name): np.array(one.turn) for one in row.turns}
        time_s = (row.frame - first_frame) * clip.motion.frame_time_s
        found.append(Offset(time_s, turns, np.array(row.shift_m), row.fade_s))
    return found


def store(chosen: Any, kept: Sequence[Offset], clip: Clip, first_frame: int) -> None:
    chosen.offsets.clear()
    for one in sorted(kept, key=lambda one: one.time_s):
        row = chosen.offsets.add()
        row.frame, row.fade_s = first_frame + one.time_s / clip.motion.frame_time_s, one.fade_s
        row.shift_m = one.shift_m
        for joint, turn in one.rotvecs.items():
            own = row.turns.add()
            own.name, own.turn = clip.motion.skeleton.names[joint], turn
        if one is kept[-1]:
            chosen.active_offset = len(chosen.offsets) - 1
