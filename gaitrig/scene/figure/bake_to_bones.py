"""Bake to Bones: a copy of a figure that plain keys move, for programs that know no drivers."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...core.errors import GaitRigError
from ...core.maths.progress import Steps
from ...core.maths.rotations import Array, continuous, from_matrix, norm
from .. import compat
from ..animation import keys
from ..animation.timing import Span, frame_time_s
from ..armature.placement import stepped
from ..files.new_armature import add_armature
from .rig import KEY

_CHUNK = 25  # frames between pauses
_UNSEEN = 1e-6
_RESTING = {"location": 0.0, "scale": 1.0}


def bake_to_bones(context: Any, owner: Any, first: int, last: int) -> Steps[Any]:
    """The copy, left active and selected with its meshes. NLA layers and constraints are in its keys."""
    if last < first:
        raise GaitRigError(f"frame {last} comes before frame {first}", "Give the first frame first", source=owner.name)
    span, chunks = Span(first, last - first + 1, frame_time_s(context.scene)), []
    for start in range(first, last + 1, _CHUNK):
        chunk = Span(start, min(_CHUNK, last + 1 - start), span.frame_time_s)
        chunks.append(stepped(owner, context.scene, chunk, lambda: _matrices(owner)).astype(np.float32))
        yield (chunk.last + 1 - first) / span.count
    matrices = np.concatenate(chunks)

    copy = add_armature(context, f"{compat.fitted(owner.name, 57)} Baked")
    empty, copy.data = copy.data, _local_copy(owner.data)
    bpy.data.armatures.remove(empty)
    copy.data.name, copy.rotation_mode = copy.name, "QUATERNION"
    copy.data.animation_data_clear()
    del copy.data[KEY]
    context.view_layer.update()  # gives it a pose
    action, slot = compat.new_action(copy.name, copy)
    for part, own in zip((copy, *(copy.pose.bones[bone.name] for bone in owner.pose.bones)), matrices.swapaxes(0, 1)):
        for channel, values in _channels(own.astype(float)).items():
            setattr(part, channel, values[0])
            moves = np.ptp(values, axis=0).max() > _UNSEEN
            if moves or (part != copy and _is_posed(channel, values)):
                keyed = slice(None) if moves else slice(None, None, max(span.count - 1, 1))
                for index, column in enumerate(values.T):
                    curve = compat.new_curve(action, slot, part.path_from_id(channel), index, part.name)
                    keys.fill(curve, span.frames[keyed], column[keyed])
    compat.assign(copy, action, slot)
    _copy_body(context, owner, copy)
    return copy


def _matrices(owner: Any) -> list[Any]:
    """The object's in the world, then each bone's as its own channels would have to give it."""
    spaces = {"from_space": "POSE", "to_space": "LOCAL"}
    bones = (owner.convert_space(pose_bone=bone, matrix=bone.matrix, **spaces) for bone in owner.pose.bones)
    return [owner.matrix_world, *bones]


def _channels(matrices: Array) -> dict[str, Array]:
    scale = norm(matrices[:, :3, :3].swapaxes(1, 2)) * np.where(np.linalg.det(matrices) < 0, -1, 1)[:, None]
    rotations = continuous(from_matrix(matrices[:, :3, :3] / np.where(scale, scale, 1)[:, None]))
    return {"location": matrices[:, :3, 3], "rotation_quaternion": rotations, "scale": scale}


def _is_posed(channel: str, values: Array) -> bool:
    return channel not in _RESTING or bool(np.abs(values - _RESTING[channel]).max() > 10 * _UNSEEN)


def _copy_body(context: Any, owner: Any, copy: Any) -> None:
    """All that hangs from the figure or is skinned to it."""
    skinned = [one for one in context.scene.objects if one.find_armature() == owner]
    parts = [one for one in dict.fromkeys([*owner.children_recursive, *skinned]) if one.type not in ("CAMERA", "LIGHT")]
    copies = {owner: copy} | {part: _local_copy(part) for part in parts}
    for part in parts:
        new = copies[part]
        new.name = f"{compat.fitted(part.name, 57)} Baked"
        if part.type == "MESH":
            new.data = _local_copy(part.data)
        if part.parent in copies:
            new.parent = copies[part.parent]  # which forgets the next two
            new.parent_type, new.matrix_parent_inverse = part.parent_type, part.matrix_parent_inverse
        for modifier in new.modifiers:
            if modifier.type == "ARMATURE" and modifier.object == owner:
                modifier.object = copy
        copy.users_collection[0].objects.link(new)
        new.select_set(True)


def _local_copy(block: Any) -> Any:
    copy = block.copy()
    return copy.make_local(clear_liboverride=True) if copy.override_library else copy
