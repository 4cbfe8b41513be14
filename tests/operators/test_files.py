import corpus
import numpy as np
import pytest
import takes
from stage import bpy, by_name, frames, gap_mm, heads, imported, keys, scene, sliding_file  # noqa: F401

from gaitrig.core.formats.bvh import Layout, read_bvh, write_bvh
from gaitrig.scene.armature.subject import Subject
from gaitrig.scene.stored import source

ODD = """HIERARCHY
ROOT {long}
{{ OFFSET 0 0 0 CHANNELS 6 Xposition Yposition Zposition Yrotation Xrotation Zrotation
  JOINT {long}x
  {{ OFFSET 0 0 0 CHANNELS 3 Xrotation Yrotation Zrotation
    JOINT a"b
    {{ OFFSET 0 80 0 CHANNELS 3 Zrotation Yrotation Xrotation
      JOINT a"b
      {{ OFFSET 0 70 0 CHANNELS 3 Zrotation Xrotation Yrotation
        End Site {{ OFFSET 0 0 0 }} }}
}} }} }}
MOTION
Frames: 2
Frame Time: 0.0333333
0 0 0 1 2 3 4 5 6 7 8 9 10 11 12
5 0 0 2 3 4 5 6 7 8 9 10 11 12 13
""".format(long="é" * 200)


def test_a_take_plays_at_true_speed_on_whole_frames(tmp_path, scene):  # noqa: F811
    made = takes.walk(seconds=2, fps=120)
    write_bvh(tmp_path / "a.bvh", made.motion)
    owner = imported(tmp_path / "a.bvh", unit_m=0.01)
    assert owner.name == "a"
    assert (scene.render.fps, scene.frame_start, scene.frame_end) == (30, 1, len(frames(owner)))
    assert all(frame == round(frame) for curve in keys(owner).values() for frame, _ in curve)
    assert gap_mm(heads(owner), by_name(made.motion.take(slice(None, None, 4)))) < 0.1


@pytest.mark.parametrize(("fps", "expected"), [(120, (120, 1.0)), (29.97, (30, 1.001))])
def test_the_scene_can_take_the_files_rate(tmp_path, scene, fps, expected):  # noqa: F811
    path, made = sliding_file(tmp_path, fps=fps, seconds=2)
    assert len(frames(imported(path, use_file_rate=True))) == made.motion.frames
    assert (scene.render.fps, scene.render.fps_base) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("scale", [1.0, 0.01])
def test_the_figure_stands_on_the_floor_and_goes_out_as_it_came(tmp_path, scene, scale):  # noqa: F811
    scene.unit_settings.scale_length = scale
    sunk = takes.moved(takes.walk(seconds=2).motion, np.array([0, 0, -0.9]))
    write_bvh(tmp_path / "a.bvh", takes.t_posed(sunk), Layout(unit_m=0.0254, up="Z"))
    owner = imported(tmp_path / "a.bvh")
    assert len(frames(owner)) == sunk.frames
    assert 0 < np.percentile(heads(owner)["LeftToeBase"][:, 2], 20) * scale < 0.04
    assert any("calibration" in note for note in source.notes(owner.data))
    bpy.ops.gaitrig.export_bvh(filepath=str(tmp_path / "b.bvh"))
    first, second = read_bvh(tmp_path / "a.bvh"), read_bvh(tmp_path / "b.bvh")
    assert second.layout == first.layout
    assert gap_mm(by_name(second.motion), by_name(first.motion)) < 0.05


def test_a_rounded_frame_time_reaches_the_core_as_the_file_gives_it(tmp_path, scene):  # noqa: F811
    write_bvh(tmp_path / "a.bvh", takes.walk(seconds=2).motion.resampled(0.008333))
    subject = Subject.of(imported(tmp_path / "a.bvh", use_file_rate=True))
    assert (scene.render.fps, scene.render.fps_base) == (120, 1.0)
    assert subject.channels(subject.original, scene).span.frame_time_s == 0.008333


def test_what_is_inferred_can_be_overruled(tmp_path):
    motion = takes.t_posed(takes.walk(seconds=2).motion)
    write_bvh(tmp_path / "a.bvh", motion)
    owner = imported(tmp_path / "a.bvh", unit_m=0.02, up="Y", skip_frames=0, frame_start=10)
    assert frames(owner) == range(10, 10 + motion.frames)
    assert owner.data.bones["LeftLeg"].length == pytest.approx(0.84, abs=1e-4)


def test_export_returns_to_the_files_rate(tmp_path):
    imported(sliding_file(tmp_path, fps=120)[0])
    bpy.ops.gaitrig.export_bvh(filepath=str(tmp_path / "b.bvh"))
    motion = read_bvh(tmp_path / "b.bvh").motion
    assert (motion.frame_time_s, motion.duration_s) == pytest.approx((1 / 120, 3), rel=0.015)


def test_odd_names_and_bones_of_no_length_survive(tmp_path):
    (tmp_path / "odd.bvh").write_text(ODD, encoding="utf-8")
    owner = imported(tmp_path / "odd.bvh")
    assert len(owner.data.bones) == 4
    assert min(bone.length for bone in owner.data.bones) > 0.01
    with pytest.raises(RuntimeError, match=r"odd.*leg"):
        bpy.ops.gaitrig.fix_feet()
    bpy.ops.gaitrig.export_bvh(filepath=str(tmp_path / "b.bvh"))
    old, new = ((tmp_path / name).read_text("utf-8").split() for name in ("odd.bvh", "b.bvh"))
    assert len(old) == len(new)
    for was, now in zip(old, new):
        assert was == now or float(now) == pytest.approx(float(was), abs=1e-3)


def test_bones_point_along_the_body(tmp_path):
    bones = imported(sliding_file(tmp_path)[0]).data.bones
    for name, child in (("Hips", "Spine"), ("Chest", "Neck"), ("LeftUpLeg", "LeftLeg"), ("LeftFoot", "LeftToeBase")):
        assert bones[name].tail_local == bones[child].head_local


def test_a_bad_file_among_several_is_skipped(tmp_path):
    for name in ("a.bvh", "c.bvh"):
        sliding_file(tmp_path, name)
    (tmp_path / "b.bvh").write_text("not a capture")
    bpy.ops.gaitrig.import_bvh(directory=str(tmp_path), files=[{"name": f"{name}.bvh"} for name in "abc"])
    assert sorted(one.name for one in bpy.context.selected_objects) == ["a", "c"]


@pytest.mark.parametrize("name", ["bad.bvh", "absent.bvh"])
def test_a_bad_file_changes_nothing(tmp_path, name):
    (tmp_path / "bad.bvh").write_text("not a capture")
    with pytest.raises(RuntimeError, match=name) as caught:
        imported(tmp_path / name, use_file_rate=True)
    assert "Traceback" not in str(caught.value)
    assert not bpy.data.objects
    assert not bpy.data.actions


def test_another_importers_armature_exports_as_it_stands(tmp_path):
    bpy.ops.import_anim.bvh(filepath=str(sliding_file(tmp_path)[0]))
    owner = bpy.context.object
    owner.scale, owner.rotation_euler.z, owner.location.x = [0.01] * 3, 1.0, 3
    owner.pose.bones["Head"].constraints.new("LIMIT_ROTATION").use_limit_x = True
    bpy.ops.gaitrig.export_bvh(filepath=str(tmp_path / "b.bvh"))
    assert gap_mm(heads(owner), by_name(read_bvh(tmp_path / "b.bvh", unit_m=0.01, up="Y").motion)) < 0.1


def test_an_edited_armature_is_read_from_its_bones(tmp_path):
    owner = imported(sliding_file(tmp_path)[0])
    bpy.ops.object.mode_set(mode="EDIT")
    owner.data.edit_bones["LeftLeg"].head.y -= 0.03
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.gaitrig.export_bvh(filepath=str(tmp_path / "b.bvh"))
    assert gap_mm(heads(owner), by_name(read_bvh(tmp_path / "b.bvh", unit_m=0.01).motion)) < 0.1


@corpus.each(list({row["family"]: row for row in corpus.index()}.values()))
def test_each_family_of_captures_comes_in_and_goes_out(tmp_path, row):
    take = read_bvh(corpus.MOCAP / row["file"])
    motion = take.motion.take(slice(take.skip_frames, None))
    owner = imported(corpus.MOCAP / row["file"], use_file_rate=True)
    at = [0, motion.frames // 2, motion.frames - 1]
    played = {name: path - owner.location for name, path in heads(owner, [1 + one for one in at]).items()}
    assert gap_mm(played, by_name(motion.take(np.array(at)))) < 0.1
    bpy.ops.gaitrig.export_bvh(filepath=str(tmp_path / "b.bvh"))
    again = read_bvh(tmp_path / "b.bvh", unit_m=take.layout.unit_m, up=take.layout.up)
    assert again.layout == take.layout
    assert gap_mm(by_name(again.motion), by_name(take.motion)) < 0.1
