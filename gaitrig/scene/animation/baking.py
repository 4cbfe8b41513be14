"""Writing a changed motion into a copy of its action. Curves and keys that it does not change stay as they are."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Action

from ...core.anim.kinematics import pose
from ...core.anim.motion import Motion
from ...core.maths.rotations import Array, inverse, multiply
from .. import compat
from ..armature.joints import OBJECT
from ..armature.reading import Reading
from . import keys
from .channels import Channels, Held, from_quaternions, rotation_name, to_quaternions


@dataclass(frozen=True, eq=False)
class Baked:
    action: Action
    held: Held  # the present values of the channels that only this action animates


@dataclass(frozen=True, eq=False)
class Change:
    owner: Any  # the object or a pose bone
    name: str
    old: Array  # (frames, width)
    new: Array
    group: str = ""  # for a new curve, if not the owner's


def bake(
    owner: Any, original: Action, slot: int, channels: Channels, changes: Sequence[Change], within: slice
) -> Baked:
    """A copy of `original` with these changes to its `channels`, in the frames `within`."""
    action, held = original.copy(), {}
    try:
        curves = {(curve.data_path, curve.array_index): curve for curve in compat.curves(action, slot)}
        for change in changes:
            path = change.owner.path_from_id(change.name)
            for index, (old, new) in enumerate(zip(change.old.T, change.new.T)):
                if np.array_equal(old[within].astype(np.float32), new[within].astype(np.float32)):
                    continue
                if (path, index) not in channels.curves:
                    held[path] = change.old[0].tolist()
                if curve := curves.get((path, index)):
                    keys.overwrite(curve, channels.points(curve), channels.span, new, within)
                else:
                    group = change.group or ("Object Transforms" if change.owner == owner else change.owner.name)
                    curve = compat.new_curve(action, slot, path, index, group)
                    keys.fill(curve, channels.span.frames[within], new[within])
    except BaseException:
        bpy.data.actions.remove(action)
        raise
    return Baked(action, held)


def changes_of(owner: Any, channels: Channels, reading: Reading, motion: Motion) -> Iterator[Change]:
    """What must differ in the channels for `motion` to play in place of `reading.unscaled`."""
    before = reading.unscaled

    def values(part: Any, name: str) -> Array:
        own = channels.values(part, name)
        return np.broadcast_to(own, (motion.frames, own.shape[1]))

    turned = (before.rotations != motion.rotations).any(0).any(-1)
    for joint, name in enumerate(reading.rig.bones):
        if name is None and joint != OBJECT:
            continue
        part = owner.pose.bones[name] if name else owner
        if (
            joint in reading.location_axes_m
            and (shift := motion.translation_m(joint) - before.translation_m(joint)).any()
        ):
            old = values(part, "location")
            new = old + (np.linalg.pinv(reading.location_axes_m[joint]) @ shift[..., None])[..., 0]
            yield Change(part, "location", old, new)

        if name and not part.bone.use_inherit_rotation:
            was, now = (_in_armature(one, joint) for one in (before, motion))
        elif turned[joint]:
            was, now = before.rotations[:, joint], motion.rotations[:, joint]
        else:
            continue
        rest, mode, old = reading.rests[joint], part.rotation_mode, values(part, rotation_name(part))
        turn = multiply(inverse(multiply(was, rest)), multiply(now, rest))  # about the bone's own axes
        new = from_quaternions(multiply(to_quaternions(old, mode), turn), mode, old)
        yield Change(part, rotation_name(part), old, np.where((was == now).all(1, keepdims=True), old, new))


def _in_armature(motion: Motion, joint: int) -> Array:
    world = pose(motion, [joint]).rotations
    return multiply(inverse(world[OBJECT]), world[joint])
