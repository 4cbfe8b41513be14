"""The blend's sliders, preview and bake, judged on the bones as Blender evaluates them."""

import numpy as np
import pytest
import takes
from control_rigs import with_ik
from stage import bpy, by_name, frames, gap_mm, heads, keys, on_stage, scene  # noqa: F401

import gaitrig
from gaitrig.core.maths.progress import finish
from gaitrig.scene.edit.blend import running
from gaitrig.scene.edit.clip_list import weights_at
from gaitrig.scene.edit.clips import clips_steps

ops = bpy.ops.gaitrig
WALK, RUN = takes.walk(seconds=2.5, speed=1.2).motion, takes.run(seconds=1.5, speed=3.0).motion


@pytest.fixture(autouse=True)
def listed(scene, tmp_path):  # noqa: F811
    for name, motion in (("run", RUN), ("walk", WALK)):
        on_stage(tmp_path, motion, name)
        ops.add_clip(action=name)
    scene.frame_start, scene.frame_end = 1, 121


def walker():
    return bpy.data.objects["walk"]


def slide(*weights):
    for row, weight in zip(bpy.context.scene.gaitrig_edit.clips, weights):
        row.weight = weight


def key_walk_to_run():
    for frame, weights in ((45, (0, 100)), (75, (100, 0))):
        slide(*weights)
        for row in bpy.context.scene.gaitrig_edit.clips:
            row.keyframe_insert("weight", frame=frame)
    bpy.context.view_layer.update()


def speed_m_s(first=1, last=121):
    return np.linalg.norm(np.diff(heads(walker(), [first, last])["Hips"], axis=0)) * 30 / (last - first)


def about_hips(paths):
    return {name: path - paths["Hips"] for name, path in paths.items()}


def state():
    owner = walker()
    names = [(one.name, one.use_fake_user) for one in bpy.data.actions]
    return names, owner.animation_data.action.name, keys(owner), set(owner.keys()) - {"gaitrig"}


def test_the_preview_follows_the_sliders_and_the_bake_is_what_it_showed():
    ops.start_blend()
    speeds = []
    for weights in ((0, 100), (100, 0), (30, 60)):
        slide(*weights)
        speeds.append(speed_m_s())
    assert speeds[:2] == pytest.approx([1.2, 3.0], rel=0.05) and speeds[0] < speeds[2] < speeds[1]
    shown = heads(walker(), range(1, 122))
    slide(0, 0)
    assert "all the weights are zero" in running(bpy.context.scene).status
    slide(30, 60)
    assert ops.blend(frames=121) == {"FINISHED"} and not running(bpy.context.scene)
    assert sorted(bpy.data.actions.keys()) == ["run", "walk", "walk blend"] and bpy.data.actions["walk"].use_fake_user
    assert frames(walker()) == range(1, 122) and gap_mm(about_hips(heads(walker())), about_hips(shown)) < 50
    assert speed_m_s() == pytest.approx(speeds[2], rel=0.03)


def test_keyed_sliders_turn_a_walk_into_a_run_in_the_preview_and_the_bake():
    ops.start_blend()
    key_walk_to_run()
    assert [speed_m_s(1, 31), speed_m_s(91, 121)] == pytest.approx([1.2, 3.0], rel=0.06)
    ops.blend()
    # Planting shortens the run more than the walk, and one factor makes up for both: the run ends 6.1% slow.
    assert [speed_m_s(1, 31), speed_m_s(91, 121)] == pytest.approx([1.2, 3.0], rel=0.065)


def test_keys_stay_with_their_clip_when_the_list_changes():
    key_walk_to_run()
    own, ends = bpy.context.scene, np.array([1, 121])
    ops.move_clip(direction="UP")
    assert weights_at(own, ends).tolist() == [[100, 0], [0, 100]]
    ops.remove_clip()
    ops.add_clip(action="walk")
    assert weights_at(own, ends).tolist() == [[0, 50], [100, 50]]


def test_one_slider_alone_bakes_its_clip_and_none_is_refused():
    (clip,) = finish(clips_steps(bpy.context, walker(), [bpy.data.actions["walk"]]))
    slide(0, 0)
    for operator in (ops.blend, ops.start_blend):
        with pytest.raises(RuntimeError, match="all the weights are zero"):
            operator()
    slide(0, 20)
    ops.blend()
    assert walker().animation_data.action.name == "walk blend" and gap_mm(heads(walker()), by_name(clip.motion)) < 0.5


def _undo(_):
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()


def _undo_a_stop(_):
    bpy.ops.ed.undo_push()
    ops.stop_blend()
    _undo(_)


def _reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)


def _disable(_):
    gaitrig.unregister()
    lists = (getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers))
    assert not [one for own in lists if isinstance(own, list) for one in own if "gaitrig" in one.__module__]
    gaitrig.register()


@pytest.mark.parametrize("end", [_undo, _undo_a_stop, _reopen, _disable])
def test_however_the_preview_ends_the_armature_is_as_it_was(end, tmp_path):
    before, poses = state(), heads(walker(), [20])
    bpy.ops.ed.undo_push()
    ops.start_blend()
    slide(80, 20)
    assert gap_mm(heads(walker(), [20]), poses) > 100
    end(str(tmp_path / "saved.blend"))
    assert not running(bpy.context.scene)
    slide(10, 20)
    assert state() == before and gap_mm(heads(walker(), [20]), poses) < 1e-3


def test_undoing_a_move_of_a_slider_keeps_the_preview():
    ops.start_blend()
    for weights in ((0, 100), (100, 0)):
        slide(*weights)
        bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert speed_m_s() == pytest.approx(1.2, rel=0.05)
    slide(100, 0)
    assert speed_m_s() == pytest.approx(3.0, rel=0.05)


def _ik_rig():
    owner, picked = with_ik()
    for role, bone in picked.items():
        row = owner.gaitrig.controls.add()
        row.name, row.bone = role, bone
    return owner


def _figure():
    ops.add_figure()
    return bpy.context.object


@pytest.mark.parametrize("make", [_ik_rig, _figure])
def test_a_rig_with_no_action_gets_its_pose_back(make):
    owner = bpy.context.view_layer.objects.active = make()
    before = heads(owner, [60])
    ops.start_blend()
    slide(100, 0)
    assert gap_mm(heads(owner, [60]), before) > 2000
    ops.stop_blend()
    assert not owner.animation_data.action and gap_mm(heads(owner, [60]), before) < 0.01
