"""Figures in Blender with random designs and poses, and where the core says that their bones belong."""

from dataclasses import replace

import numpy as np
from stage import bpy

from gaitrig.core.anim.kinematics import pose
from gaitrig.core.figure.anatomy import JOINT_SPECS, usual_design
from gaitrig.core.figure.design import MODELS, Design, Proportions
from gaitrig.core.figure.figure import Angles
from gaitrig.core.maths.rotations import inverse, multiply, rotate
from gaitrig.scene.figure import rig

ARM_M = 0.5  # probes this far from each joint make a wrong rotation count as a distance
PROBES = np.vstack([np.zeros(3), ARM_M * np.eye(3)])


def random_design(seed):
    """Four seeds in a row give every joint each of its kinds."""
    rng, joints = np.random.default_rng(seed), {}
    for name, site in JOINT_SPECS.items():
        usual = usual_design(name, "anatomical")
        axes = tuple(map(tuple, (usual.axes + rng.uniform(-0.2, 0.2, (3, 3))).tolist()))
        shift_m = tuple(rng.uniform(-0.02, 0.02, 3).tolist())
        joints[name] = replace(usual, kind=site.kinds[seed % len(site.kinds)], axes=axes, shift_m=shift_m)
    shape = Proportions() if seed % 2 else Proportions(**{name: rng.uniform(0.6, 1.6) for name in vars(Proportions())})
    sizes = {"height_m": rng.uniform(1, 2.5), "valgus_rad": rng.uniform(-0.4, 0.4), "bind_abduction_rad": rng.random()}
    return Design(proportions=shape, model=MODELS[seed % 3], joints=joints, **sizes)


def key_random_poses(owner, frames=4, seed=0):
    """From frame 1, which is the zero pose. Angles go well beyond their ranges."""
    rng, figure = np.random.default_rng(seed), rig.figure_of(owner)
    moving = np.arange(frames) > 0
    values = {name: rng.uniform(-2.5, 2.5, frames) * moving for name in figure.angles}
    angles = Angles(values, *rng.uniform(-1, 1, (2, frames, 3)) * moving[:, None], 1 / 30)
    for frame in range(frames):
        for name, curve in values.items():
            owner[name] = curve[frame]
            owner.keyframe_insert(f'["{name}"]', frame=frame + 1)
        for name, path_m in (("root", angles.root_m), ("pelvis", angles.pelvis_m)):
            owner.pose.bones[name].location = path_m[frame] / bpy.context.scene.unit_settings.scale_length
            owner.pose.bones[name].keyframe_insert("location", frame=frame + 1)
    bpy.context.scene.frame_end = frames
    return angles


def expected_m(figure, angles):
    """Link -> (frames, probes, 3): points that lie around its joint in the bind pose, and move with it."""
    posed, bound = pose(figure.motion(angles)), pose(figure.motion(figure.bind_pose))
    turns = {link: multiply(posed.rotations[link], inverse(bound.rotations[link])) for link in figure.index.values()}
    return {
        name: posed.positions_m[link][:, None] + rotate(turns[link][:, None], PROBES)
        for name, link in figure.index.items()
    }


def played_m(owner, frames):
    """The same points as Blender moves them, in the armature's space."""
    scene, found = bpy.context.scene, []
    for frame in range(1, frames + 1):
        scene.frame_set(frame)
        found.append([(np.array(bone.matrix), np.array(bone.bone.matrix_local)) for bone in owner.pose.bones])
    return probed(owner.pose.bones.keys(), found, scene.unit_settings.scale_length)


def probed(names, matrices, unit_m=1.0):
    posed, rest = np.transpose(matrices, (2, 1, 0, 3, 4))
    turns = posed[..., :3, :3] @ np.linalg.inv(rest[..., :3, :3])
    return dict(zip(names, unit_m * posed[..., None, :3, 3] + PROBES @ turns.swapaxes(-1, -2)))
