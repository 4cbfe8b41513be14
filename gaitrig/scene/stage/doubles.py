"""A copy of a user's character, posed by a motion. The original is only read."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import bpy
import numpy as np

from ...core.anim.kinematics import Pose
from ...core.maths.rotations import Array, continuous, from_matrix, norm, to_matrix
from ...core.report.comparison.lineup import Placed
from .. import compat
from ..armature.joints import rig_of
from ..armature.skin import skins
from . import props

_SIMULATED = ("CLOTH", "SOFT_BODY", "PARTICLE_SYSTEM", "COLLISION", "NODES")


def add_character(within: Any, owner: Any, placed: Placed, world: Pose, paint: Any) -> bool:
    """False, with nothing made, if it has no skin or the motion is not on its bones."""
    scenes: list[Any] = [bpy.context.scene, *owner.users_scene]
    layer = next((layer for scene in scenes for layer in scene.view_layers if owner.name in layer.objects), None)
    meshes = skins(SimpleNamespace(view_layer=layer), owner) if layer else []
    own, skeleton = rig_of(owner.data), placed.motion.skeleton
    bone_of = {name: name for name in owner.data.bones.keys()} | dict(zip(own.skeleton.names, own.bones))  # noqa: SIM118
    joints = {bone: joint for joint, name in enumerate(skeleton.names) if (bone := bone_of.get(name))}
    legs = [joint for leg in placed.analysis.body.parts.legs for joint in leg.joints[:3]]
    if not meshes or not set(legs) <= set(joints.values()):
        return False

    rig = _bare_copy(owner, within)
    rig.data.pose_position, rig.hide_render, rig.display_type, rig.show_in_front = "POSE", True, "BOUNDS", False
    upright, size = _stand(rig, joints, placed)
    rig.scale = (size,) * 3
    _pose(rig, joints, world, upright, size)
    for mesh in meshes:
        skin = _bare_copy(mesh, within)
        skin.parent, skin.hide_render = rig, False
        if mesh.parent == owner:
            skin.parent_type, skin.parent_bone = mesh.parent_type, mesh.parent_bone
            skin.matrix_parent_inverse, skin.matrix_basis = mesh.matrix_parent_inverse, mesh.matrix_basis
        else:
            skin.matrix_parent_inverse = owner.matrix_world.inverted_safe() @ mesh.matrix_world
        for modifier in list(skin.modifiers):
            if modifier.type == "ARMATURE" and modifier.object == owner:
                modifier.object = rig
            elif modifier.type in _SIMULATED or _points_at_objects(modifier):
                skin.modifiers.remove(modifier)
        if skin.data.shape_keys:
            skin.data.shape_keys.animation_data_clear()
        skin.data.materials.clear()
        skin.data.materials.append(paint)
    return True


def _points_at_objects(modifier: Any) -> bool:
    return any(isinstance(getattr(modifier, one.identifier), bpy.types.Object) for one in modifier.bl_rna.properties)


def _bare_copy(original: Any, within: Any) -> Any:
    """At the origin, with nothing that moves it or leads back to the user's data."""
    made = original.copy()
    made.data, made.parent, made.hide_viewport = original.data.copy(), None, False
    within.objects.link(made)
    for one in (made, made.data):
        one.animation_data_clear()
        compat.clear_properties(one)
    made.constraints.clear()
    made.delta_location, made.delta_rotation_euler, made.delta_scale = (0, 0, 0), (0, 0, 0), (1, 1, 1)
    made.delta_rotation_quaternion = 1, 0, 0, 0
    made.matrix_basis = made.matrix_parent_inverse = np.eye(4).tolist()
    return made


def _stand(rig: Any, joints: dict[str, int], placed: Placed) -> tuple[Array, float]:
    """The rotation and the scale that take the armature's rest pose to the motion's zero pose on the stage."""
    skeleton, bones = placed.motion.skeleton, {joint: rig.data.bones[name] for name, joint in joints.items()}
    pairs = [(joint, parent) for joint in bones if (parent := skeleton.parents[joint]) in bones]
    rest = np.array([bones[joint].head_local - bones[parent].head_local for joint, parent in pairs])
    zero_m = skeleton.offsets_m[[joint for joint, _ in pairs]]
    left, _, right = np.linalg.svd(zero_m.T @ rest)
    upright = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    return upright, placed.scale * float(norm(zero_m).sum() / norm(rest).sum())


def _pose(rig: Any, joints: dict[str, int], world: Pose, upright: Array, size: float) -> None:
    """Bones that the motion lacks keep their constraints on the others."""
    posed: dict[str, Array] = {}
    channels = []
    for bone in sorted(rig.pose.bones, key=lambda bone: len(bone.parent_recursive)):
        bone.custom_shape, bone.matrix_basis = None, np.eye(4).tolist()
        for constraint in list(bone.constraints):
            if bone.name in joints or getattr(constraint, "target", None) not in (rig, None):
                bone.constraints.remove(constraint)
        rest = carried = np.array(bone.bone.matrix_local)[None]
        if bone.parent:
            carried = posed[bone.parent.name] @ np.linalg.inv(bone.parent.bone.matrix_local) @ rest
        posed[bone.name] = carried
        if (joint := joints.get(bone.name)) is None:
            continue
        bone.rotation_mode, bone.bone.use_inherit_rotation, bone.bone.use_local_location = "QUATERNION", True, True
        own = posed[bone.name] = np.tile(np.eye(4), (len(world.rotations[joint]), 1, 1))
        own[:, :3, :3] = to_matrix(world.rotations[joint]) @ upright @ rest[0, :3, :3]
        own[:, :3, 3] = world.positions_m[joint] / size
        basis = np.linalg.inv(carried) @ own
        channels.append((bone.path_from_id("location"), basis[:, :3, 3]))
        channels.append((bone.path_from_id("rotation_quaternion"), continuous(from_matrix(basis[:, :3, :3]))))
    props.key(rig, channels)
