import characters
import numpy as np
import pytest
import rigs
import stage
import takes
from control_rigs import flailing, load, opened, played, retargeted, round_trip
from stage import bpy, scene  # noqa: F401

from gaitrig.core.anim.motion import Motion
from gaitrig.core.errors import GaitRigError
from gaitrig.core.maths.rotations import from_axis_angle, inverse, multiply, norm, slerp, to_rotvec, unit
from gaitrig.scene.targets import write_action

MODES = ("QUATERNION", "AXIS_ANGLE", "XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX")


def odd(seed):
    """A figure with every kind of rotation mode and parenting, on a moved, turned and scaled object."""
    random = np.random.default_rng(seed)
    owner = characters.build("unreal4", roll=seed, as_fbx=True).owner
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in owner.data.edit_bones:
        bone.use_inherit_rotation, bone.use_local_location = (random.random(2) < 0.7).tolist()
        bone.use_connect = bool(bone.parent and (bone.head - bone.parent.tail).length < 1e-4 and random.random() < 0.5)
    bpy.ops.object.mode_set(mode="OBJECT")
    owner.location, owner.delta_rotation_euler.z = random.normal(size=3), 0.4
    for part in (owner, *owner.pose.bones):
        part.rotation_mode = random.choice(MODES)
    owner.parent = bpy.data.objects.new("Parent", None)
    owner.parent.rotation_euler.z, owner.parent.scale = 1.0, (2, 2, 2)
    bpy.context.scene.collection.objects.link(owner.parent)
    return owner


@pytest.mark.parametrize("seed", range(4))
def test_blender_plays_any_motion_as_the_core_has_it(scene, seed):  # noqa: F811
    scene.unit_settings.scale_length = (1, 0.1)[seed % 2]
    owner = odd(seed)
    target = opened(owner)
    motion = flailing(target, seed=seed)
    write_action(target, motion, "Take", 1)
    seen = played(owner, target, motion)
    assert max(seen.gaps_mm(motion).values()) < 0.05
    assert max(seen.gaps_deg(motion).values()) < 0.01


@pytest.mark.parametrize("family", ["mixamo", "unreal5", "biped", "mmd"])
def test_a_retargeted_walk_is_planted_and_keeps_its_arms(family):
    owner, made = characters.build(family, rigs.BRUTE, "A", roll=1, as_fbx=True).owner, takes.walk(seconds=2)
    target = opened(owner)
    seen = played(owner, target, retargeted(target, made))
    assert seen.slide_mm(made) < 2
    assert seen.arms_deg(made) < 5


def test_the_rest_pose_and_bone_roll_do_not_matter():
    made, found = takes.walk(seconds=1), []
    for options in ({}, {"pose": "A", "roll": 5, "as_fbx": True}):
        figure = characters.build(**options)
        retargeted(opened(figure.owner), made)
        found.append(stage.heads(figure.owner))
    assert stage.gap_mm(*found) < 2


@pytest.mark.parametrize("mode", MODES)
def test_curves_have_no_flips_through_two_whole_turns(mode):
    figure = characters.build(roll=2)
    figure.owner.pose.bones[figure.hips].rotation_mode = mode
    target, angles = opened(figure.owner), np.radians(np.arange(-60, 720, 5.0))
    rotations = np.repeat(target.motion.rotations, len(angles), 0)
    turns = from_axis_angle(unit(np.array([0.1, 0.2, 1])), angles)
    rotations[:, target.parts.pelvis] = turns * np.random.default_rng(0).choice([-1, 1], (len(angles), 1))
    write_action(target, Motion(target.motion.skeleton, rotations, {}, 1 / 30), "Spin", 1)
    steps = [np.abs(np.diff(np.array(points)[:, 1])).max() for points in stage.keys(figure.owner).values()]
    assert 0.01 < max(steps) < np.pi / 2  # Euler angles turn quickly near gimbal lock, but a flip is a half turn
    halves = []
    for frame in range(1, len(angles)):
        bpy.context.scene.frame_set(frame, subframe=0.5)
        halves.append(figure.owner.pose.bones[figure.hips].matrix.to_quaternion()[:])
    wanted = multiply(slerp(turns[1:], turns[:-1], 0.5), target.rest.axes(figure.hips))
    assert np.degrees(norm(to_rotvec(multiply(inverse(wanted), np.array(halves))))).max() < 2


@pytest.mark.parametrize(
    ("family", "root"), [("mixamo", None), ("unreal4", "root"), ("biped", None), ("mmd", "全ての親")]
)
def test_the_root_is_a_bone_on_the_ground_above_the_pelvis(family, root):
    figure = characters.build(family, as_fbx=True)
    target = opened(figure.owner)
    skeleton = target.motion.skeleton
    assert (target.kind, target.root and skeleton.names[target.root]) == ("fk", root)
    assert set(target.motion.translations_m) == set(skeleton.lineage(target.parts.pelvis))
    assert target.groups[target.parts.pelvis] == (skeleton.names[target.parts.pelvis],)


def test_the_old_action_is_kept_and_its_pose_does_not_show_through():
    owner = characters.build().owner
    target = opened(owner)
    for name, value in (("location", (1, 2, 3)), ("rotation_quaternion", (0, 1, 0, 0))):
        setattr(owner.pose.bones["mixamorig:Neck"], name, value)
        setattr(owner.pose.bones["mixamorig:LeftHand"], name, value)
        owner.pose.bones["mixamorig:Neck"].keyframe_insert(name, frame=1)
    old, old_keys = owner.animation_data.action, stage.keys(owner)
    assert np.array_equal(opened(owner).motion.skeleton.offsets_m, target.motion.skeleton.offsets_m)
    action = write_action(target, target.motion.take(np.zeros(3, int)), "Rest", 10)
    assert (owner.animation_data.action, action.frame_range[:], old.use_fake_user) == (action, (10, 12), True)
    assert max(played(owner, target, target.motion).gaps_mm(target.motion).values()) < 0.01
    stage.compat.assign(owner, old, 0)
    assert stage.keys(owner) == old_keys


def test_a_second_take_starts_where_the_object_stood_before_the_first_moved_it(scene):  # noqa: F811
    owner = characters.build(as_fbx=True).owner
    first = opened(owner)
    write_action(first, flailing(first), "Moves the object", 1)
    scene.frame_set(3)
    second = opened(owner)
    assert stage.gap_mm(stage.by_name(second.motion), stage.by_name(first.motion)) < 0.001
    write_action(second, second.motion, "Stands", 1)
    assert max(played(owner, second, first.motion).gaps_mm(first.motion).values()) < 0.01


def test_a_motion_that_is_not_numbers_changes_nothing():
    owner = characters.build().owner
    target = opened(owner)
    motion = flailing(target)
    motion.rotations[2, 5] = np.nan
    with pytest.raises(GaitRigError, match="not numbers"):
        write_action(target, motion, "Take", 1)
    assert not bpy.data.actions and not owner.animation_data


@pytest.mark.parametrize(("scale", "cause"), [((1, 1, 1.2), "uneven"), ((-1, 1, 1), "mirrored")])
def test_a_scale_that_bones_cannot_follow_is_refused(scale, cause):
    owner = characters.build().owner
    owner.scale = scale
    with pytest.raises(GaitRigError, match=f"Hero: .*{cause}"):
        opened(owner)


def test_edit_mode_and_a_mesh_are_refused():
    figure = characters.build()
    with pytest.raises(GaitRigError, match="not an armature"):
        opened(figure.skin)
    bpy.ops.object.mode_set(mode="EDIT")
    with pytest.raises(GaitRigError, match="Leave Edit Mode"):
        opened(figure.owner)


def test_a_linked_rig_needs_an_override_and_then_keeps_its_action(tmp_path):
    characters.build()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    linked = load(tmp_path / "library.blend", "Hero", link=True)
    with pytest.raises(GaitRigError, match="Library Override"):
        opened(linked)
    owner = linked.override_hierarchy_create(bpy.context.scene, bpy.context.view_layer, do_fully_editable=True)
    target = opened(owner)
    motion = flailing(target)
    write_action(target, motion, "Take", 1)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert stage.gap_mm(stage.heads(bpy.data.objects["Hero", None]), stage.by_name(motion)) < 0.05


@pytest.mark.parametrize("kind", ["fbx", "gltf"])
def test_an_action_survives_export_and_import(scene, tmp_path, kind):  # noqa: F811
    owner = characters.build("unreal4", roll=1, as_fbx=True).owner
    for bone, mode in zip(owner.pose.bones, MODES * 20):
        bone.rotation_mode = mode
    scene.frame_end = retargeted(opened(owner), takes.walk(seconds=1)).frames
    before = stage.heads(owner)
    owner = bpy.context.view_layer.objects.active = round_trip(tmp_path, kind)
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in (one for one in owner.data.edit_bones if one.name.startswith("ik_")):
        bone.use_connect = False  # FBX's importer connects a bone at its parent's tail, which mutes its location keys
    bpy.ops.object.mode_set(mode="OBJECT")
    assert stage.gap_mm(before, stage.heads(owner)) < 0.1
