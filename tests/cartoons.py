"""Walks with squash and stretch, keyed as an animator might: the feet are about right, and slide."""

import characters
import numpy as np
import takes
from stage import bpy, frames, on_stage

from gaitrig.core.maths.rotations import from_rotvec, multiply

WALK = takes.walk(seconds=2)
STAND = "stand"  # the object's property that holds its world matrix before any scale keys
_TURNS = [(0, 0), (0, 1), (0, 2), (1, 0), (2, 0), (2, 1), (2, 2), (3, 0)]  # a bone of the leg, and an axis
_NUDGE_RAD = 1e-3


def long(share):
    return 1, 1 + 0.3 * share, 1


def keeping_volume(change, axis=1):
    return lambda share: (1 + change * share) ** np.where(np.arange(3) == axis, 1, -0.5)


def walker(folder, scales, inherit="FULL", connected=False, family="mixamo", **options):
    """A skinned figure that plays WALK.

    `scales` maps "thigh", "shin", "foot", "toes", "hips", "root" or "object" to its scale, as a function of a share
    that swings between 0 and 1.
    """
    source, figure = on_stage(folder, WALK.motion), characters.build(family, **options)
    owner, body = figure.owner, figure.rig.body
    bpy.ops.object.mode_set(mode="EDIT")
    for joint in (joint for leg in body.legs for joint in (leg.knee, leg.ankle, leg.ball)):
        owner.data.edit_bones[figure.bone(joint)].use_connect = connected
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.gaitrig.retarget(source=source.name, target=owner.name)
    bpy.data.objects.remove(source)
    owner.animation_data.action.gaitrig.clear()
    bones, at = owner.pose.bones, frames(owner)
    legs = [[bones[figure.bone(joint)] for joint in (leg.hip, leg.knee, leg.ankle, leg.ball)] for leg in body.legs]
    parts = dict(zip(("thigh", "shin", "foot", "toes"), zip(*legs)))
    parts |= {"hips": [bones[figure.hips]], "root": [bones[0]], "object": [owner]}
    stand, goals = np.array(owner.matrix_world), []
    owner[STAND] = stand.ravel().tolist()
    for frame in at:
        bpy.context.scene.frame_set(frame)
        goals.append((_soles_m(owner, legs, stand), owner.matrix_world @ bones[figure.hips].head))
    for bone in (bone for leg in legs for bone in leg[1:]):
        bone.bone.inherit_scale = inherit
    for name, scale in scales.items():
        for part in parts[name]:
            rest = np.array(part.scale)
            for frame in at:
                part.scale = rest * scale(0.5 + 0.5 * np.sin(frame / 4))
                part.keyframe_insert("scale", frame=frame)
    for frame, (soles_m, hips_m) in zip(at, goals):
        bpy.context.scene.frame_set(frame)
        _place_hips(owner, bones[figure.hips], hips_m, stand, frame)
        _place_feet(owner, legs, soles_m + np.array([0.05 * np.sin(frame / 9), 0, 0]), stand, frame)
    return figure


def _soles_m(owner, legs, stand):
    """(2, 4, 3): two points under each heel, one under the ball and one under the toes."""
    found = []
    for _, _, foot, toes in legs:
        ankle, ball = ((stand @ [*bone.bone.head_local, 1]) * (1, 1, 0, 1) for bone in (foot, toes))
        points = np.array([ankle, ankle, ball, ball])
        points[:, :2] += (0.04, 0.05), (-0.04, 0.05), (0, 0), (0, -0.06)
        for bone, point in zip((foot, foot, foot, toes), points):
            skin = owner.matrix_world @ bone.matrix @ bone.bone.matrix_local.inverted()
            found.append((np.array(skin) @ np.linalg.solve(stand, point))[:3])
    return np.reshape(found, (2, 4, 3))


def _place_hips(owner, hips, place_m, stand, frame):
    """Over their old place, and as much lower as they are squashed."""
    own = np.array(owner.matrix_world @ hips.matrix @ hips.bone.matrix_local.inverted()) @ np.linalg.inv(stand)
    place_m.z *= min(1, np.linalg.norm(own[:3, 2]))
    matrix = hips.matrix.copy()
    matrix.translation = owner.matrix_world.inverted() @ place_m
    hips.location = owner.convert_space(pose_bone=hips, matrix=matrix, from_space="POSE", to_space="LOCAL").translation
    hips.keyframe_insert("location", frame=frame)


def _place_feet(owner, legs, goals_m, stand, frame):
    """By least squares through Blender itself. Heights count most, as they do to the eye."""
    old = np.array([[bone.rotation_quaternion for bone in leg] for leg in legs])
    axes = np.array([[np.linalg.inv(stand[:3, :3] @ bone.bone.matrix_local.to_3x3()) for bone in leg] for leg in legs])
    axes /= np.linalg.norm(axes, axis=2, keepdims=True)

    def misses_m(angles):
        rotvecs = np.zeros((2, 4, 3))
        rotvecs[:, *zip(*_TURNS)] = angles
        for leg, rotations in zip(legs, multiply(old, from_rotvec((axes @ rotvecs[..., None])[..., 0]))):
            for bone, rotation in zip(leg, rotations):
                bone.rotation_quaternion = rotation
        bpy.context.view_layer.update()
        return ((_soles_m(owner, legs, stand) - goals_m) * (0.3, 0.3, 1)).reshape(2, -1)

    angles = np.zeros((2, len(_TURNS)))
    angles[:, [0, 3, 4]] = -0.2, 0.4, -0.2  # a longer leg must bend forwards
    for _ in range(4):
        now = misses_m(angles)
        slopes = np.stack([misses_m(angles + one) - now for one in _NUDGE_RAD * np.eye(len(_TURNS))], 1) / _NUDGE_RAD
        normal = slopes @ slopes.swapaxes(1, 2) + 2e-5 * np.eye(len(_TURNS))
        angles -= np.linalg.solve(normal, slopes @ now[..., None])[..., 0]
    misses_m(angles)
    for bone in (bone for leg in legs for bone in leg):
        bone.keyframe_insert("rotation_quaternion", frame=frame)
