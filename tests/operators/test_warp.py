"""Warp, judged on the bones as Blender evaluates them."""

import numpy as np
import pytest
import takes
from control_rigs import with_ik
from stage import bpy, frames, heads, keys, on_stage, scene, world  # noqa: F401

from gaitrig.operators.warp import follow_footprints

ops = bpy.ops.gaitrig
WALK = takes.walk(seconds=3)


def speed(owner):
    path = heads(owner)["Hips"]
    return np.linalg.norm((path[-1] - path[0])[:2]) / (len(path) - 1)


def matrix(owner, bone):
    bpy.context.view_layer.update()
    return np.array(owner.matrix_world @ owner.pose.bones[bone].matrix)


def test_a_warp_starts_from_its_source_and_replaces_the_last_one(tmp_path):
    owner = on_stage(tmp_path, WALK.motion)
    source, before = owner.animation_data.action, keys(owner)
    ops.warp()
    was = speed(owner)  # of the planted take
    for way, factor, count in (("BOTH", 1.44, 76), ("STRIDE", 0.7, 91)):
        source.gaitrig_warp.way, source.gaitrig_warp.speed = way, factor
        assert ops.warp() == {"FINISHED"}
        assert (speed(owner) / was, len(frames(owner))) == (pytest.approx(factor, rel=0.015), count)
    assert sorted(one.name for one in bpy.data.actions) == ["take", "take warped"]
    owner.animation_data.action = source
    assert keys(owner) == before


def test_posed_bones_become_offsets_that_are_met_and_fade(tmp_path):
    owner = on_stage(tmp_path, WALK.motion)
    chosen = owner.animation_data.action.gaitrig_warp
    chosen.speed = 1.2
    ops.warp()
    before = heads(owner)
    with pytest.raises(RuntimeError, match="the pose is the one that the action plays"):
        ops.add_offset()
    for frame, count in ((40, 1), (45, 2), (45, 2)):
        bpy.context.scene.frame_set(frame)
        for name, turn in (("LeftArm", "X"), ("Hips", "Z")):
            bone = owner.pose.bones[name]
            bone.matrix_basis = bone.matrix_basis @ type(bone.matrix).Rotation(0.12, 4, turn)
        hips = owner.pose.bones["Hips"]
        bpy.context.view_layer.update()
        hips.matrix = type(hips.matrix).Translation((0, 0, -0.03)) @ hips.matrix
        posed = matrix(owner, "LeftForeArm")
        assert ops.add_offset() == {"FINISHED"}
        bpy.context.scene.frame_set(frame)
        assert matrix(owner, "LeftForeArm") == pytest.approx(posed, abs=1e-3)
        assert len(chosen.offsets) == count
    assert heads(owner)["LeftForeArm"][:20] == pytest.approx(before["LeftForeArm"][:20], abs=1e-5)
    ops.remove_offset(), ops.remove_offset(), ops.warp()
    assert heads(owner)["LeftForeArm"] == pytest.approx(before["LeftForeArm"], abs=1e-5)


def test_an_ik_control_poses_an_offset(tmp_path):
    owner, picked = with_ik()
    on_stage(tmp_path, takes.stand(seconds=1.5).motion)
    ops.pick_controls()
    for role, bone in picked.items():
        owner.gaitrig.controls[role].bone = bone
    ops.retarget()
    bpy.context.scene.frame_set(20)
    foot, torso = matrix(owner, "mixamorig:LeftFoot"), owner.pose.bones[picked["torso"]]
    lowered = type(torso.matrix).Translation((0, 0, -0.1)) @ owner.matrix_world @ torso.matrix
    torso.matrix = owner.matrix_world.inverted() @ lowered
    hips = matrix(owner, "mixamorig:Hips")
    ops.add_offset()
    bpy.context.scene.frame_set(20)
    assert matrix(owner, "mixamorig:Hips")[:3, 3] == pytest.approx(hips[:3, 3], abs=0.003)
    assert matrix(owner, "mixamorig:LeftFoot")[:3, 3] == pytest.approx(foot[:3, 3], abs=0.003)


def test_the_foot_follows_a_dragged_footprint(tmp_path):
    owner = on_stage(tmp_path, WALK.motion)
    chosen = owner.animation_data.action.gaitrig_warp
    assert ops.add_footprints() == {"FINISHED"}
    row = chosen.footprints[2]
    mark, toe, frame = row.object, ("LeftToeBase", "RightToeBase")[row.side], frames(owner)[round(row.time_s * 30)]

    def gap_m():
        return (heads(owner, [frame])[toe][0] - np.array(mark.location))[:2]

    assert np.linalg.norm(gap_m()) < 0.002
    bpy.context.view_layer.objects.active = mark
    owner.select_set(False)
    mark.location.x += 0.15
    mark.rotation_euler.z += 0.3
    bpy.context.view_layer.update()
    follow_footprints()
    assert np.linalg.norm(gap_m()) < 0.002
    chosen.speed = 0.8
    ops.warp()
    frame = frames(owner)[round(row.time_s * 30 / 0.8**0.5)]
    assert np.linalg.norm(gap_m()) < 0.002
    assert (tuple(row.met), chosen.notes) == (pytest.approx((0.15, 0, 0, 0.3), abs=1e-4), "")
    mark.location.x += 3
    ops.warp()
    assert "out of reach" in chosen.notes
    ops.remove_footprints()
    assert [one.name for one in bpy.data.objects] == [owner.name]


def test_a_warped_loop_plays_on_at_its_new_speed(tmp_path):
    owner = on_stage(tmp_path, takes.cycle().motion)
    ops.loop()
    source, was = owner.animation_data.action, speed(owner)
    source.gaitrig_warp.speed = 1.3
    ops.warp()
    action, own = owner.animation_data.action, frames(owner)
    assert action["gaitrig_speed_m_s"] / source["gaitrig_speed_m_s"] == pytest.approx(1.3)
    first, later = heads(owner, [own[0], own[0] + 10 * (len(own) - 1)])["LeftFoot"]
    assert np.linalg.norm(later - first) / (10 * (len(own) - 1)) / was == pytest.approx(1.3, rel=0.01)
