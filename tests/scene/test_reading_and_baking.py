"""Curves to motion and back, against Blender's own evaluation, on random rigs."""

from dataclasses import replace

import numpy as np
import pytest
from stage import bpy, by_name, curves, gap_mm, heads, scene, world  # noqa: F401

from gaitrig.core.maths.rotations import from_rotvec, multiply
from gaitrig.scene import compat
from gaitrig.scene.animation.baking import bake, changes_of
from gaitrig.scene.animation.channels import rotation_name
from gaitrig.scene.armature.reading import evaluated, read
from gaitrig.scene.armature.subject import Subject

MODES = ["QUATERNION", "AXIS_ANGLE", "XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"]
FRAMES = range(1, 31)


def random_rig(seed):
    random, scene = np.random.default_rng(seed), bpy.context.scene  # noqa: F811
    scene.unit_settings.scale_length = [1.0, 0.01][seed % 2]
    owner = bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig"))
    scene.collection.objects.link(owner)
    bpy.context.view_layer.objects.active = owner
    bpy.ops.object.mode_set(mode="EDIT")
    bones = []
    for number in range(9):
        bone = owner.data.edit_bones.new(f'bone "{number}".x')
        bone.head, bone.tail, bone.roll = random.normal(size=3), random.normal(size=3), random.normal()
        if number:
            bone.parent, bone.use_connect = bones[random.integers(number)], bool(random.random() < 0.3)
        bone.use_local_location, bone.use_inherit_rotation = bool(random.random() < 0.7), bool(random.random() < 0.8)
        bones.append(bone)
    bpy.ops.object.mode_set(mode="OBJECT")
    owner.parent = bpy.data.objects.new("Carrier", None)
    scene.collection.objects.link(owner.parent)
    owner.parent.location, owner.parent.rotation_euler, owner.parent.scale = (1, 2, 3), (1.57, 0, 0.3), [0.5] * 3
    owner.scale, owner.delta_location, owner.delta_rotation_euler = [0.7] * 3, (0.1, 0.2, 0.3), (0.3, 0.2, 0.1)
    owner.pose.bones[0].scale = [1.2] * 3
    movers = [owner, *owner.pose.bones, *([owner.parent] if seed % 3 == 0 else [])]
    for number, part in enumerate(movers):
        part.rotation_mode = MODES[(number + seed) % 8]
        for name in ("location", rotation_name(part)):
            for frame in (1, 9, 22, 30) if number != 4 else ():
                setattr(part, name, random.normal(size=len(getattr(part, name))) * 0.4 + 0.5)
                part.keyframe_insert(name, frame=frame)
    for number, curve in enumerate(curves(owner).values()):
        for key in curve.keyframe_points:
            key.interpolation = ["BEZIER", "BEZIER", "LINEAR", "CONSTANT", "BOUNCE"][number % 5]
        if number % 11 == 0:
            curve.modifiers.new("NOISE").strength = 0.1
    scene.frame_set(1)
    return owner


def opened(owner):
    subject = Subject.of(owner)
    channels = subject.channels(subject.original, bpy.context.scene)
    return subject, channels, read(owner, channels, bpy.context.scene)


def played(owner):
    return {name: path * bpy.context.scene.unit_settings.scale_length for name, path in heads(owner, FRAMES).items()}


@pytest.mark.parametrize("seed", range(8))
def test_a_reading_is_what_blender_plays(seed):
    owner = random_rig(seed)
    assert gap_mm(played(owner), by_name(opened(owner)[2].motion)) < 0.02


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("within", [slice(0, 30), slice(11, 18), slice(4, 22)], ids=str)
def test_blender_plays_what_was_baked(seed, within):
    owner, random = random_rig(seed), np.random.default_rng(seed)
    subject, channels, reading = opened(owner)
    share = np.zeros((30, 1))
    share[within] = np.hanning(within.stop - within.start)[:, None] if within.start else 1
    rotations, paths = reading.motion.rotations.copy(), dict(reading.motion.translations_m)
    for joint, is_end in enumerate(reading.motion.skeleton.is_end):
        if not is_end and random.random() < 0.7:
            rotations[:, joint] = multiply(rotations[:, joint], from_rotvec(share * random.normal(size=3) * 0.3))
        if joint in paths:
            paths[joint] = paths[joint] + share * random.normal(size=3) * 0.01
    wanted = replace(reading.motion, rotations=rotations, translations_m=paths)
    changes = list(changes_of(owner, channels, reading, wanted))
    action = bake(owner, subject.original, subject.slot, channels, changes, within).action
    compat.assign(owner, action, subject.slot)
    assert gap_mm(played(owner), by_name(wanted)) < 0.05


def squash(owner, seed):
    """Uneven scale keys on the object and most bones, under every mode of inheriting them."""
    random = np.random.default_rng(seed)
    owner.parent.scale = random.uniform(0.3, 0.7, 3)
    for bone in owner.data.bones:
        bone.inherit_scale = random.choice(["FULL", "FIX_SHEAR", "ALIGNED", "AVERAGE", "NONE", "NONE_LEGACY"])
        bone.use_inherit_rotation = bool(random.random() < 0.6)
    for part in (owner, *owner.pose.bones):
        for frame in (1, 12, 30) if random.random() < 0.7 else ():
            part.scale = random.uniform(0.6, 1.5, 3)
            part.keyframe_insert("scale", frame=frame)
    bpy.context.scene.frame_set(1)
    return owner


@pytest.mark.parametrize("seed", range(24))
def test_a_reading_is_what_blender_plays_under_any_scale(seed):
    owner = squash(random_rig(seed), seed)
    reading = opened(owner)[2]
    shown = by_name(reading.motion)
    assert gap_mm(played(owner), shown) < 0.1 < gap_mm(played(owner), by_name(reading.unscaled))
    metres, matrices = bpy.context.scene.unit_settings.scale_length, world(owner, FRAMES)
    leaves = (bone for bone in owner.data.bones if not bone.children)
    tails = {f"{bone.name}/end": (matrices[bone.name] @ (0, bone.length, 0, 1))[:, :3] * metres for bone in leaves}
    assert gap_mm(tails, shown) < 0.1
    assert gap_mm(played(owner), by_name(evaluated(owner, reading, bpy.context.scene))) < 0.1


@pytest.mark.parametrize("scale", [(0, 0, 0), (1, 0, 1), (-1, 1, 1), (-1, -1, -1)], ids=str)
def test_a_flattened_or_mirrored_bone_is_read_too(scale):
    owner = random_rig(4)
    for bone in owner.data.bones:
        bone.use_inherit_rotation = True
    owner.pose.bones[1].scale = scale
    assert owner.pose.bones[1].children
    assert gap_mm(played(owner), by_name(opened(owner)[2].motion)) < 0.1


def test_even_steady_scale_needs_no_scaling():
    reading = opened(random_rig(1))[2]
    assert reading.scaling is None and reading.motion is reading.unscaled


def test_constraints_are_read_by_playing_the_scene(scene):  # noqa: F811
    owner = random_rig(2)
    owner.pose.bones[0].constraints.new("DAMPED_TRACK").target = owner.parent
    reading = opened(owner)[2]
    assert gap_mm(played(owner), by_name(reading.motion)) > 10
    scene.frame_set(7)
    motion = evaluated(owner, reading, scene)
    assert scene.frame_current == 7
    assert gap_mm(played(owner), by_name(motion)) < 0.02
