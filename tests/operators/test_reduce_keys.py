"""Reduce Keys, judged by the poses that Blender itself evaluates."""

import importlib

import corpus
import numpy as np
import pytest
import takes
from control_rigs import load, with_ik
from every_job import JOBS, classes, open_sample, prepare
from stage import ball_slide_mm, bpy, curves, frames, keys, on_stage, scene, world  # noqa: F401

from gaitrig.core.formats.bvh import write_bvh
from gaitrig.operators.reduce import Baking
from gaitrig.scene.animation import timing
from gaitrig.scene.armature.subject import Subject
from gaitrig.scene.files.importing import add_demo
from gaitrig.scene.reducing import reduce_keys as jobs

benchmark = importlib.import_module("reduce_keys")  # after `stage`, since it needs Blender
ops = bpy.ops.gaitrig
WALK = takes.walk(seconds=1.2, fps=120)
SPARSE = takes.walk(seconds=1.2)
SHORT = WALK.motion.take(slice(24))


def walker(folder, motion=SHORT, **options):
    return on_stage(folder, motion, use_file_rate=True, **options)


def joints_mm(owner, at=None):
    """(bones, frames, head and tail, 3)."""
    ends = {bone.name: [[0, 0], [0, bone.length], [0, 0], [1, 1]] for bone in owner.data.bones}
    points = [(matrices @ ends[name])[:, :3].swapaxes(1, 2) for name, matrices in world(owner, at).items()]
    return 1000 * timing.unit_m(bpy.context.scene) * np.array(points)


def off_mm(owner, wanted_mm, at=None):
    return np.linalg.norm(joints_mm(owner, at) - wanted_mm, axis=-1).max()


def count(owner):
    return sum(map(len, keys(owner).values()))


def holds(owner, share, tolerance_mm=2.0):
    wanted_mm, before, span = joints_mm(owner), count(owner), frames(owner)
    assert ops.reduce_keys(tolerance_mm=tolerance_mm) == {"FINISHED"}
    assert frames(owner) == span
    assert tolerance_mm / 4 < off_mm(owner, wanted_mm) <= tolerance_mm
    assert count(owner) < share * before


def test_a_fixed_walk_gets_few_aligned_keys_stays_planted_and_loses_nothing(tmp_path):
    owner = walker(tmp_path, takes.drifting(WALK.motion))
    ops.fix_feet()
    before, slide_mm = Subject.of(owner), ball_slide_mm(owner, WALK)
    dense_keys, report = keys(owner), before.report
    holds(owner, 0.15)
    assert ball_slide_mm(owner, WALK) < slide_mm + 1
    points = [key for curve in curves(owner).values() for key in curve.keyframe_points]
    kinds = {(key.interpolation, key.handle_left_type, key.handle_right_type, key.co.x % 1) for key in points}
    assert kinds == {("BEZIER", "ALIGNED", "ALIGNED", 0)}

    after = Subject.of(owner)
    assert (after.fixed.name, after.original, after.report) == ("take fixed reduced", before.original, report)
    assert len(after.record.contacts) > 1
    for row in after.record.contacts:
        path = f'pose.bones["{row.effector.split("_")[0].title()}UpLeg"].rotation_quaternion'
        assert {row.frame_start, row.frame_end} <= {key.co.x for key in curves(owner)[path, 1].keyframe_points}
    ops.compare()
    ops.compare()
    assert owner.animation_data.action == after.fixed
    owner.animation_data.action = before.fixed
    assert before.fixed.use_fake_user
    assert keys(owner) == dense_keys


def test_it_needs_fewer_keys_than_decimate_for_the_same_error(tmp_path):
    owner = walker(tmp_path, takes.jittery(SHORT, 0.02, 0.0001))
    dense, slot, span = owner.animation_data.action, Subject.of(owner).slot, frames(owner)
    wanted_m = benchmark.joints_m(owner, span)
    ops.reduce_keys()
    ours = count(owner)
    assert benchmark.error_mm(owner, span, wanted_m) <= 2
    assert ours < 0.8 * benchmark.decimated(owner, dense, slot, span, wanted_m, 2.0)


def test_fix_feet_works_on_a_reduced_capture(tmp_path):
    owner = walker(tmp_path, takes.drifting(SPARSE.motion), reduce_keys=True)
    assert len(bpy.data.actions) == 1
    assert count(owner) < 0.4 * len(curves(owner)) * SPARSE.motion.frames
    assert ball_slide_mm(owner, SPARSE) > 20
    ops.fix_feet()
    assert ball_slide_mm(owner, SPARSE) < 2
    wanted_mm, before = joints_mm(owner), count(owner)
    ops.fix_feet(reduce_keys=True)
    assert len(bpy.data.actions) == 2
    assert count(owner) < before
    assert 0.5 < off_mm(owner, wanted_mm) <= 2


def test_pressing_again_starts_from_the_dense_keys_unless_the_copy_is_edited(tmp_path):
    owner = walker(tmp_path)
    wanted_mm = joints_mm(owner)
    ops.reduce_keys(tolerance_mm=20)
    Subject.of(owner).record.contacts[0].mode = "SLIDE"
    ops.reduce_keys(tolerance_mm=0.5)
    assert off_mm(owner, wanted_mm) <= 0.5
    assert sorted(bpy.data.actions.keys()) == ["take", "take reduced"]
    assert Subject.of(owner).record.contacts[0].mode == "SLIDE"
    curves(owner)['pose.bones["LeftUpLeg"].rotation_quaternion', 1].keyframe_points[1].handle_right.y += 0.01
    edited, its_keys = owner.animation_data.action, keys(owner)
    ops.reduce_keys(tolerance_mm=20)
    owner.animation_data.action = edited
    assert keys(owner) == its_keys


def test_a_tolerance_that_spares_no_key_still_replaces_a_coarser_copy():
    bpy.ops.object.armature_add()
    owner = bpy.context.object
    for frame in range(1, 13):
        owner.location.x = 0.005 * (-1) ** frame
        owner.keyframe_insert("location", index=0, frame=frame)
    wanted_mm = joints_mm(owner)
    ops.reduce_keys(tolerance_mm=20)
    assert off_mm(owner, wanted_mm) > 2
    ops.reduce_keys(tolerance_mm=0.05)
    assert off_mm(owner, wanted_mm) <= 0.05


@pytest.mark.parametrize("inherits", [True, False])
def test_euler_bones_on_a_scaled_object_that_moves_in_other_units(tmp_path, scene, inherits):  # noqa: F811
    write_bvh(tmp_path / "take.bvh", takes.t_posed(takes.jittery(SHORT, 0.02, 0.0001)))
    bpy.ops.import_anim.bvh(filepath=str(tmp_path / "take.bvh"), update_scene_fps=True, frame_start=-20)
    owner, scene.unit_settings.scale_length = bpy.context.object, 0.01
    owner.scale, owner.data.bones["LeftLeg"].use_inherit_rotation = (2, 2, 3), inherits
    for frame in frames(owner):
        owner.location.x, owner.pose.bones["Hips"].scale.x = frame**2 / 50, 1 + np.sin(frame / 9) / 10
        owner.keyframe_insert("location", frame=frame)
        owner.pose.bones["Hips"].keyframe_insert("scale", frame=frame)
    holds(owner, 0.3)
    assert len(keys(owner)["location", 0]) < 0.6 * len(frames(owner))


def test_curves_that_are_not_its_own_stay_as_they_are(tmp_path):
    owner = walker(tmp_path)
    for frame in frames(owner):
        owner["blink"] = float(frame)
        owner.keyframe_insert('["blink"]', frame=frame)
    for frame in (1, 10, 20):  # a hold that is keyed by hand
        owner.keyframe_insert("location", frame=frame)
    found = curves(owner)
    names = [(f'pose.bones["{bone}"].rotation_quaternion', 1) for bone in ("LeftUpLeg", "RightUpLeg", "LeftLeg")]
    found[names[0]].lock = found[names[1]].mute = True
    found[names[2]].modifiers.new("NOISE").strength = 0.01
    before = keys(owner)
    holds(owner, 0.5)
    assert all(keys(owner)[name] == before[name] for name in (*names, ('["blink"]', 0), ("location", 0)))


def test_flipped_quaternions_cost_no_keys(tmp_path):
    owner = walker(tmp_path)
    for index in range(4):
        for key in curves(owner)['pose.bones["LeftArm"].rotation_quaternion', index].keyframe_points[:][::2]:
            key.co.y *= -1
    holds(owner, 0.3)
    assert len(keys(owner)['pose.bones["LeftArm"].rotation_quaternion', 0]) < 10


@pytest.mark.parametrize("length", [1, 2, 3])
def test_the_shortest_takes_keep_their_length_and_poses(tmp_path, length):
    owner = walker(tmp_path, SHORT.take(slice(length)))
    wanted_mm, span = joints_mm(owner), frames(owner)
    assert ops.reduce_keys() == {"FINISHED"}
    assert frames(owner) == span
    assert off_mm(owner, wanted_mm) <= 2


def test_an_ik_rig_holds_the_tolerance_when_retargeted(tmp_path):
    owner, picked = with_ik()
    source = walker(tmp_path)
    ops.pick_controls()
    for role, bone in picked.items():
        owner.gaitrig.controls[role].bone = bone
    ops.retarget()
    wanted_mm, before, blocks = joints_mm(owner), count(owner), (len(bpy.data.objects), len(bpy.data.actions))
    ops.retarget(source=source.name, target=owner.name, reduce_keys=True)
    assert 0.5 < off_mm(owner, wanted_mm) <= 2
    assert count(owner) < 0.3 * before
    assert (len(bpy.data.objects), len(bpy.data.actions), len(bpy.data.scenes)) == (*blocks, 1)


def test_rigify_holds_the_tolerance(human, tmp_path):
    owner = load(human)
    walker(tmp_path)
    ops.retarget()
    holds(owner, 0.3)


BAKES = ["import_bvh", "import_packed", "import_markers", "retarget", "retarget_folder", "bake_to_bones"]
BAKES += ["join", "blend", "follow_path", "import_motion", "mirror", "trim", "make_game_clips"]


def test_the_choice_is_tried_on_every_job_that_has_it():
    assert {name for name, cls in classes().items() if issubclass(cls, Baking)} == {*BAKES, "fix_feet", "loop"}


@pytest.mark.parametrize("name", BAKES)
def test_a_job_that_bakes_can_reduce_its_result(name, tmp_path, monkeypatch):
    def baked(reduce_keys):
        (folder := tmp_path / str(reduce_keys)).mkdir()
        monkeypatch.chdir(folder)
        open_sample(sample, active)
        prepare(name)
        assert getattr(ops, name)(**options, reduce_keys=reduce_keys) == {"FINISHED"}
        return bpy.context.object

    sample, active, options = JOBS[name]
    dense = baked(False)
    wanted_mm, before, span, actions = joints_mm(dense), count(dense), frames(dense), len(bpy.data.actions)
    reduced = baked(True)
    assert (frames(reduced), len(bpy.data.actions)) == (span, actions)
    assert 0 < off_mm(reduced, wanted_mm) <= 2
    assert count(reduced) < 0.7 * before


def test_a_figure_is_reduced_in_its_angles(tmp_path):
    owner = walker(tmp_path, onto="ANATOMICAL")
    holds(owner, 0.3)
    assert 2 <= len(keys(owner)['["left_knee_flexion"]', 0]) < 16


def test_a_loop_still_repeats(tmp_path):
    owner = on_stage(tmp_path, takes.walk(seconds=3).motion)
    ops.loop()
    later = [frame + 2 * (len(frames(owner)) - 1) for frame in frames(owner)]
    wanted_mm, before = joints_mm(owner, later), count(owner)
    ops.loop(action="take", reduce_keys=True)
    assert off_mm(owner, wanted_mm, later) <= 2.01
    assert count(owner) < 0.6 * before


def test_stopping_at_any_step_leaves_nothing(tmp_path):
    owner = walker(tmp_path)
    owner.pose.bones["Head"].constraints.new("LIMIT_ROTATION")
    before = keys(owner)
    for stop in (0.01, 0.1, 0.5, 0.91):
        steps = jobs.reduce(bpy.context, owner, 0.002)
        next(share for share in steps if share > stop)
        steps.close()
        assert (len(bpy.data.objects), len(bpy.data.actions), len(bpy.data.scenes), keys(owner)) == (1, 1, 1, before)


def test_stopping_a_bake_while_it_reduces_leaves_the_dense_action():
    class Demo(Baking):
        reduce_keys, tolerance_mm, steps = True, 2.0, staticmethod(add_demo)

    job = Demo()
    steps = job.work(bpy.context)
    next(steps)
    assert job.so_far() is None
    next(share for share in steps if share > 0.31)
    steps.close()
    assert "every key is kept" in job.so_far().warnings[0]
    assert max(map(len, keys(bpy.context.object).values())) == len(frames(bpy.context.object))


def test_a_layer_is_refused(tmp_path):
    walker(tmp_path, takes.drifting(SPARSE.motion))
    ops.fix_feet(output="LAYER", reduce_keys=True)
    with pytest.raises(RuntimeError, match="Set Output to New Action"):
        ops.reduce_keys()


@corpus.needs_corpus
def test_a_real_capture_needs_a_fifth_of_its_keys_and_stays_planted(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(corpus.SHARED / "referee")
    (row,) = corpus.index(file="xia/depressed_18_000.bvh")
    found = benchmark.figures(row, tmp_path, 2.0, decimate=False)
    assert found["error_mm"] <= 2
    assert found["keys"] <= 0.2
    assert found["slide_mm"] < 2
    assert found["jolt"] < 1.1
