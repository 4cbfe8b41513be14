"""Rigs with controls, and what Blender plays on any rig after a motion is written to it."""

import subprocess
import sys
from pathlib import Path

import characters
import measures
import numpy as np
import stage
import takes
from stage import bpy

from gaitrig.core.anim.kinematics import pose
from gaitrig.core.anim.motion import Motion
from gaitrig.core.character import Character
from gaitrig.core.maths.rotations import (
    angle_between,
    from_matrix,
    from_rotvec,
    inverse,
    multiply,
    norm,
    rotate,
    to_rotvec,
)
from gaitrig.core.pipeline import retarget
from gaitrig.scene.targets import open_target, write_action

SIDES = {"left": "Left", "right": "Right"}


def save_rigify(path, kind="human"):
    """Generate a rig named "rig" into a file, from the "human", "quadruped" or "horse" metarig, or an "altered" one.

    In a process of its own: in Blender 4.2, generating leaves `bpy.context` with a pointer to the scene, and once that
    scene is gone, the next glTF export or import may crash.
    """
    script = Path(__file__).with_name("rigify_rigs.py")
    subprocess.run([sys.executable, script, path, kind], check=True, timeout=600)
    return path


def load(path, name="rig", link=False):
    with bpy.data.libraries.load(str(path), link=link) as (_, wanted):
        wanted.objects = [name]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    return wanted.objects[0]


def with_ik(style="direct", pole_deg=-90.0, **options):
    """A Mixamo figure with IK legs and arms, and its picked controls.

    "direct": the constraints are on the deforming bones. "hung": as that, but the foot is the control's child.
    "layered": the deforming bones copy a hidden chain, whose goal rides on the control, which is a Child Of the root.
    """
    owner = characters.build(**options).owner
    bpy.context.view_layer.objects.active = owner
    bpy.ops.object.mode_set(mode="EDIT")
    bones, ties, picked = owner.data.edit_bones, [], {"torso": "Body"}
    size, ahead = bones["mixamorig:LeftLeg"].length, bones["mixamorig:LeftToeBase"].vector

    def add(name, like, parent, shift=None):
        bone = bones.new(name)
        bone.head, bone.tail, bone.roll, bone.use_deform = like.head, like.tail, like.roll, False
        bone.parent = parent
        if shift is not None:
            bone.translate(shift)
        return bone

    hips = bones["mixamorig:Hips"]
    root = add("Master", hips, None, -hips.head)
    hips.parent = add("Body", hips, root, 0.1 * ahead)
    for role, side in SIDES.items():
        for names, bends in ((("UpLeg", "Leg", "Foot"), 1), (("Arm", "ForeArm", "Hand"), -1)):
            upper, lower, end = (bones[f"mixamorig:{side}{name}"] for name in names)
            control = goal = add(f"{side}{names[2]}Control", end, root)
            pole = add(f"{side}{names[1]}Pole", lower, root, ahead.normalized() * size * bends)
            if style == "layered":
                control.translate(-ahead)
                control.roll, control.parent, goal = 1.0, None, add(f"{side}{names[2]}Goal", end, control)
                ties.append((control.name, "CHILD_OF", root.name, {}))
                solved = add(f"{side}{names[1]}IK", lower, add(f"{side}{names[0]}IK", upper, upper.parent))
                ties += [
                    (own.name, "COPY_TRANSFORMS", one.name, {})
                    for own, one in ((upper, solved.parent), (lower, solved))
                ]
                lower = solved
            angle = np.radians(pole_deg)
            ik = {"chain_count": 2, "pole_target": owner, "pole_subtarget": pole.name, "pole_angle": angle}
            ties.append((lower.name, "IK", goal.name, ik))
            if style == "hung" and bends > 0:
                end.parent = control
            else:
                ties.append((end.name, "COPY_ROTATION", goal.name, {}))
            if bends > 0:
                toes = add(f"{side}ToeControl", end.children[0], control)
                ties.append((end.children[0].name, "COPY_ROTATION", toes.name, {}))
                picked |= {f"{role}_foot": control.name, f"{role}_toe": toes.name, f"{role}_pole": pole.name}
    bpy.ops.object.mode_set(mode="OBJECT")
    for name, kind, subtarget, values in ties:
        constraint = owner.pose.bones[name].constraints.new(kind)
        for key, value in {"target": owner, "subtarget": subtarget, **values}.items():
            setattr(constraint, key, value)
    bpy.context.view_layer.update()
    return owner, picked


def with_bones(owner, bones, like=None):
    """Add bones that do not deform, each as (parent, head, tail), with the roll of the bone that they are `like`."""
    bpy.context.view_layer.objects.active = owner
    bpy.ops.object.mode_set(mode="EDIT")
    edited = owner.data.edit_bones
    for name, (parent, head, tail) in bones.items():
        bone = edited.new(name)
        bone.head, bone.tail, bone.use_deform, bone.parent = head, tail, False, parent and edited[parent]
        bone.roll = edited[like].roll if like else 0.0
    bpy.ops.object.mode_set(mode="OBJECT")


def reparented(owner, parents):
    bpy.context.view_layer.objects.active = owner
    bpy.ops.object.mode_set(mode="EDIT")
    for name, parent in parents.items():
        owner.data.edit_bones[name].use_connect = False
        owner.data.edit_bones[name].parent = owner.data.edit_bones[parent]
    bpy.ops.object.mode_set(mode="OBJECT")


def tie(owner, name, kind, subtarget=None, **values):
    constraint = owner.pose.bones[name].constraints.new(kind)
    for key, value in (({"target": owner, "subtarget": subtarget} if subtarget else {}) | values).items():
        setattr(constraint, key, value)
    return constraint


def limit(owner, name, **ranges_rad):
    """A Limit Rotation in the bone's own space, with a (least, most) for some of x, y and z."""
    values = {}
    for x, (least, most) in ranges_rad.items():
        values |= {f"use_limit_{x}": True, f"min_{x}": least, f"max_{x}": most}
    return tie(owner, name, "LIMIT_ROTATION", owner_space="LOCAL", **values)


def opened(owner, controls=None):
    return open_target(owner, bpy.context.scene, controls)


def flailing(target, frames=4, seed=0, spread_rad=1.0):
    """Random turns of every joint, and random travel of those that can."""
    random, skeleton = np.random.default_rng(seed), target.motion.skeleton
    rotvecs = random.normal(0, spread_rad, (frames, len(skeleton.names), 3)) * ~np.array(skeleton.is_end)[:, None]
    paths = {joint: path + random.normal(0, 0.3, (frames, 3)) for joint, path in target.motion.translations_m.items()}
    return Motion(skeleton, from_rotvec(rotvecs), paths, target.motion.frame_time_s)


def retargeted(target, made, settings=(), **options):
    """Write a sliding copy of a generated take from frame 1, and return the core's motion."""
    character = Character(parts=target.parts, root=target.root)
    motion = retarget(takes.drifting(made.motion), target.motion, *settings, character=character, **options).motion
    write_action(target, motion, "Take", 1)
    return motion


class Played:
    """Positions, and turns from rest, of a target's joints as Blender evaluates the bones that `rename` gives."""

    def __init__(self, owner, target, frames, rename=str):
        skeleton, metres = target.motion.skeleton, bpy.context.scene.unit_settings.scale_length
        world, self.target, self.positions_m, self.turns = stage.world(owner, frames), target, {}, {}
        for joint, name in enumerate(skeleton.names):
            if joint and not skeleton.is_end[joint] and rename(name) in world:
                matrices = world[rename(name)]
                axes = from_matrix(matrices[:, :3, :3] / np.linalg.norm(matrices[:, :3, :3], axis=1, keepdims=True))
                self.positions_m[joint] = matrices[:, :3, 3] * metres
                self.turns[joint] = multiply(axes, inverse(target.rest.axes(rename(name))))

    def gaps_mm(self, motion):
        wanted, names = pose(motion).positions_m, motion.skeleton.names
        return {names[joint]: 1000 * norm(path - wanted[joint]).max() for joint, path in self.positions_m.items()}

    def gaps_deg(self, motion):
        wanted, names = pose(motion).rotations, motion.skeleton.names
        apart = {joint: to_rotvec(multiply(inverse(own), wanted[joint])) for joint, own in self.turns.items()}
        return {names[joint]: np.degrees(norm(rotvecs).max()) for joint, rotvecs in apart.items()}

    def slide_mm(self, made):
        """The furthest that the stillest point of a sole travels in a true stance. The rig stands on z = 0."""
        rest, worst = pose(self.target.motion).positions_m, 0.0
        for leg, stances in zip(self.target.parts.legs, made.stances):
            ankle, ball, tip = (rest[joint][0] * (1, 1, 0) for joint in (leg.ankle, leg.ball, leg.tip or leg.ball))
            lines = ((leg.ankle, ankle + 0.8 * (ankle - ball), ball), (leg.ball, ball, tip))
            soles = [
                self.positions_m[joint] + rotate(self.turns[joint], point - rest[joint])
                for joint, start, end in lines
                for point in np.linspace(start, end, 40)
            ]
            steps = norm(np.diff(soles, axis=1) * (1, 1, 0)).min(0)
            worst = max(worst, *(steps[one.start + 1 : one.stop - 2].sum() for one in stances if one.stop > 2))
        return 1000 * worst

    def arms_deg(self, made):
        """The largest angle between an upper arm or forearm and the take's."""
        source, angles = measures.bones(made.motion, made).positions_m, []
        for arm, side in zip(self.target.parts.arms, SIDES.values()):
            own = [self.positions_m[joint] for joint in (arm.shoulder, arm.elbow, arm.wrist)]
            theirs = [source[side + name] for name in ("Arm", "ForeArm", "Hand")]
            angles.append(angle_between(np.diff(own, axis=0), np.diff(theirs, axis=0)))
        return np.degrees(np.max(angles))


def played(owner, target, motion, rename=str):
    return Played(owner, target, range(1, motion.frames + 1), rename)


def deforming(name):
    return name.replace("ORG-", "DEF-")


def round_trip(folder, kind, deform_only=False):
    """Export the scene as "fbx" or "gltf", and return its armature as imported into an empty one."""
    path = str(folder / {"fbx": "take.fbx", "gltf": "take.glb"}[kind])
    if kind == "fbx":
        bpy.ops.export_scene.fbx(filepath=path, bake_anim_simplify_factor=0, use_armature_deform_only=deform_only)
    else:
        bpy.ops.export_scene.gltf(filepath=path, export_def_bones=deform_only)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30
    getattr(bpy.ops.import_scene, kind)(filepath=path)
    return next(one for one in bpy.data.objects if one.type == "ARMATURE")
