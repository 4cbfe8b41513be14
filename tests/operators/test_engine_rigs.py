"""An engine's twist and IK bones, as Blender evaluates them and as the command line writes them."""

import characters
import numpy as np
import pytest
import rigs
import takes
from control_rigs import with_bones, with_ik
from stage import bpy, heads, on_stage, scene  # noqa: F401

from gaitrig.cli import main
from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.formats.bvh import read_bvh, write_bvh
from gaitrig.core.maths.rotations import norm

ops = bpy.ops.gaitrig
WALK = takes.drifting(takes.walk(seconds=3).motion)
LEADERS = {"ik_foot_l": "foot_l", "ik_foot_r": "foot_r", "ik_hand_l": "hand_l", "ik_hand_gun": "hand_r"}


def behind_mm(at):
    return max(1000 * norm(at[name] - at[leader]).max() for name, leader in LEADERS.items())


@pytest.mark.parametrize("root", ["HIPS", "BONE"])
@pytest.mark.parametrize("job", ["fix_feet", "loop", "warp"])
def test_ik_bones_follow_through_a_retarget_and_what_comes_after(tmp_path, job, root):
    source, hero = on_stage(tmp_path, WALK), characters.build("unreal4", roll=3, as_fbx=True).owner
    ops.retarget(source=source.name, target=hero.name, root=root)
    assert behind_mm(heads(hero)) < 0.1
    action = hero.animation_data.action
    action.gaitrig_warp.speed = 1.3
    assert getattr(ops, job)(**{"loop": {"action": action.name}, "fix_feet": {"root": "IN_PLACE"}}.get(job, {})) == {
        "FINISHED"
    }
    assert hero.animation_data.action != action and behind_mm(heads(hero)) < 0.1


def test_a_twist_bone_that_a_constraint_drives_is_left_to_it(tmp_path):
    source, hero = on_stage(tmp_path, WALK), characters.build("unreal4").owner
    bones = hero.pose.bones
    copy = bones["upperarm_twist_01_l"].constraints.new("COPY_ROTATION")
    copy.target, copy.subtarget, copy.influence = hero, "clavicle_l", 0.5
    ops.retarget(source=source.name, target=hero.name)
    bpy.context.scene.frame_set(10)
    left, right = (bones[f"upperarm_twist_01_{side}"].matrix_basis.to_quaternion().angle for side in "lr")
    assert left < 1e-3 < 0.01 < right


def test_the_command_line_keys_them_too(tmp_path):
    write_bvh(take := tmp_path / "walk.bvh", WALK)
    write_bvh(rig := tmp_path / "rig.bvh", rigs.build("unreal4").motion)
    assert not main(["fix", str(take), "--onto", str(rig), "-o", str(tmp_path / "out.bvh")])
    motion = read_bvh(tmp_path / "out.bvh").motion
    assert behind_mm(dict(zip(motion.skeleton.names, world_positions_m(motion).swapaxes(0, 1)))) < 0.1


def test_a_connected_ik_bone_takes_its_parent_along_and_the_rig_s_old_keys_give_way(tmp_path):
    source, hero = on_stage(tmp_path, WALK), characters.build("unreal4").owner
    bpy.ops.object.mode_set(mode="EDIT")
    hero.data.edit_bones["ik_hand_gun"].use_connect = True
    bpy.ops.object.mode_set(mode="OBJECT")
    hero.pose.bones["ik_foot_l"].keyframe_insert("location")
    ops.retarget(source=source.name, target=hero.name)
    assert behind_mm(heads(hero)) < 0.1


def beside(owner, name, shift):
    head = np.add(owner.data.bones[f"mixamorig:{name}"].head_local, shift)
    return head, np.add(head, (0, 0, 0.05))


@pytest.mark.parametrize("ik", [False, True])
@pytest.mark.parametrize("job", ["fix_feet", "loop"])
def test_markers_and_dead_poles_follow_with_or_without_live_ik(tmp_path, ik, job):
    source, hero = on_stage(tmp_path, WALK), with_ik()[0] if ik else characters.build().owner
    places = {"ik_foot_l": ("LeftFoot", 0, 0), "ik_hand_gun": ("RightHand", 0.4, 0)}
    for side in () if ik else ("Left", "Right"):
        places |= {f"{side}A": (f"{side}Leg", -0.4, 0.4), f"{side}B": (f"{side}ForeArm", 0.3, 0.3)}
    with_bones(hero, {name: (None, *beside(hero, at, (0, y, 0))) for name, (at, y, _) in places.items()})
    with_bones(hero, {"Socket": (None, *beside(hero, "Hips", (0, -0.5, -0.4)))})

    def check():
        at = heads(hero)
        for name, (leader, _, away) in places.items():
            assert np.abs(norm(at[name] - at[f"mixamorig:{leader}"]) - away).max() < 0.002, name

    ops.retarget(source=source.name, target=hero.name)
    check()
    assert np.ptp(heads(hero)["Socket"], axis=0).max() < 1e-5
    options = {"loop": {"action": hero.animation_data.action.name}, "fix_feet": {"root": "IN_PLACE"}}[job]
    assert getattr(ops, job)(**options) == {"FINISHED"}
    check()
