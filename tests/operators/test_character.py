"""Retarget as a tool: choosing, undoing, refusing, other importers, shoes and folders."""

import json
import runpy
import sys
from pathlib import Path

import characters
import numpy as np
import pytest
import rigs
import takes
from characters import arms_deg, heights_mm, played, slide_mm
from stage import bpy, frames, gap_mm, heads, on_stage, scene, through  # noqa: F401

from gaitrig.core.formats.bvh import write_bvh
from gaitrig.scene.overlay import drawing, traces
from gaitrig.scene.retarget import onto_character

ops = bpy.ops.gaitrig
WALK = takes.walk(seconds=2)


@pytest.fixture
def pair(tmp_path):
    figure = characters.build(shoe="big")
    return on_stage(tmp_path, takes.drifting(WALK.motion)), figure


def record_of(owner):
    return owner.animation_data.action.gaitrig[0]


def lowest_mm(mesh, owner):
    return heights_mm(played(mesh, frames(owner))).min()


def box(name, centre, half):
    bpy.ops.mesh.primitive_cube_add(location=centre, scale=half)
    bpy.context.object.name = name
    return bpy.context.object


@pytest.mark.parametrize("importer", ["bvh", "fbx", "gltf"])
def test_the_source_may_come_from_any_importer(tmp_path, importer):
    write_bvh(tmp_path / "a.bvh", takes.drifting(WALK.motion))
    source, figure = through(importer, tmp_path / "a.bvh"), characters.build(pose="A")
    ops.retarget()
    assert frames(figure.owner) == frames(source)
    assert slide_mm(figure, played(figure.skin, frames(source)), WALK) < 2
    assert arms_deg(figure, heads(figure.owner), heads(source)) < 5


def test_the_result_has_contacts_a_report_and_an_overlay(pair, monkeypatch):
    monkeypatch.setattr(traces, "is_drawn", True)
    ops.retarget()
    owner = pair[1].owner
    assert bpy.context.object == owner
    assert json.loads(record_of(owner).report)["after"]["slide_mm"] < 2
    for _ in ("as the job left it", "as after an undo"):
        bpy.context.view_layer.update()
        while traces.refresh() is not None:
            pass
        shapes = drawing.current_shapes(bpy.context)
        assert len(shapes.prints_m) == len(record_of(owner).contacts) > 2
        assert np.abs(shapes.prints_m[..., 2]).max() < 0.005
        assert shapes.sliding.max() < 0.5
        traces._forget()


def test_retargeting_again_replaces_only_an_untouched_result(pair):
    ops.retarget()
    record_of(pair[1].owner).contacts[1].mode = "SLIDE"
    ops.retarget(heading=1)
    assert bpy.data.actions.keys() == ["take", "take on Hero"]
    assert [row.mode for row in record_of(pair[1].owner).contacts if row.origin == "USER"] == ["SLIDE"]
    pair[1].owner.pose.bones[pair[1].hips].keyframe_insert("location", frame=200)
    ops.retarget()
    assert len(bpy.data.actions) == 3


def test_edits_on_the_source_are_followed_as_they_change(pair):
    for mode in ("SLIDE", "SUPPRESSED"):
        record_of(pair[0]).contacts[1].mode = mode
        ops.retarget()
        assert [row.mode for row in record_of(pair[1].owner).contacts if row.origin == "USER"] == [mode]


def test_stopping_changes_nothing_and_undo_takes_it_back(pair, scene):  # noqa: F811
    source, figure = pair
    for _ in zip(range(4), onto_character.retarget(bpy.context, source, figure.owner, scene.gaitrig), strict=False):
        assert (figure.owner.animation_data, figure.owner.data.pose_position) == (None, "POSE")
    bpy.ops.ed.undo_push()
    ops.retarget("EXEC_DEFAULT", True)
    assert len(bpy.data.actions) == 2
    bpy.ops.ed.undo()
    assert bpy.data.actions.keys() == ["take"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"target": "Nobody"}, 'no armature "Nobody"'),
        ({"source": "take", "target": "take"}, "both source and target"),
        ({"source": "Hero", "target": "take"}, "Hero: it cannot be the source. This armature has no action"),
        ({"ground_mesh": "take"}, 'no mesh "take"'),
        ({"target": "Armature"}, "Armature: .*Bone Map"),
    ],
)
def test_refusals_name_the_cause(pair, options, words):
    bpy.ops.object.armature_add()
    with pytest.raises(RuntimeError, match=words):
        ops.retarget(**options)
    assert bpy.data.actions.keys() == ["take"]


def test_of_two_characters_the_active_one_is_the_target(pair):
    other = characters.build(name="Other").owner
    bpy.context.view_layer.objects.active = pair[0]
    with pytest.raises(RuntimeError, match="no target is chosen"):
        ops.retarget()
    other.select_set(True)
    bpy.context.view_layer.objects.active = other
    ops.retarget()
    assert (other.animation_data.action.name, pair[1].owner.animation_data) == ("take on Other", None)


def test_the_skinned_one_is_the_target_in_either_order_of_selection(pair):
    pair[1].owner.select_set(True)
    ops.retarget()
    assert bpy.data.actions.keys() == ["take", "take on Hero"]


def test_the_ground_includes_what_it_instances(pair):
    carrier = characters.mesh_object("Carrier", [(0, -y, 0) for y in range(5)], [])
    carrier.instance_type, box("Slab", (0, 0, 0), (1, 0.5, 0.3)).parent = "VERTS", carrier
    ops.retarget(ground_mesh="Carrier")
    assert heights_mm(played(pair[1].skin, frames(pair[1].owner))).min(1) == pytest.approx(300, abs=5)


def test_a_scene_in_centimetres(tmp_path, scene):  # noqa: F811
    scene.unit_settings.scale_length = 0.01
    figure = characters.build(shoe="big")
    figure.owner.scale = [100] * 3
    on_stage(tmp_path, WALK.motion)
    ops.retarget(offset=(0, 0, 50))
    points = played(figure.skin, frames(figure.owner)) / 100
    assert slide_mm(figure, points, WALK) < 2
    assert heights_mm(points).min() == pytest.approx(500, abs=5)


def test_soles_that_hang_from_bones_count_and_spares_do_not(pair):
    owner, soles = pair[1].owner, []
    owner.location.z = 0.05
    bpy.context.view_layer.update()
    for side, x, height in (("Left", 0.1, 0.0), ("Right", -0.1, 0.0), ("Left", 0.1, -0.2)):
        sole = box("Sole", (x, -0.05, height + 0.025), (0.06, 0.25, 0.025))
        sole.parent, sole.parent_type, sole.parent_bone = owner, "BONE", f"mixamorig:{side}Foot"
        bone = owner.data.bones[sole.parent_bone]
        hung = owner.matrix_world @ bone.matrix_local
        hung.translation = owner.matrix_world @ bone.tail_local
        sole.matrix_parent_inverse = hung.inverted()
        soles.append(sole)
    soles[2].hide_render = soles[2].hide_viewport = True
    ops.retarget()
    assert [lowest_mm(sole, owner) for sole in soles[:2]] == pytest.approx([0, 0], abs=5)


def test_the_sole_is_the_one_that_modifiers_make(pair):
    figure = pair[1]
    thicker = figure.skin.modifiers.new("Lower", "DISPLACE")
    thicker.direction, thicker.mid_level, thicker.strength = "Z", 0, -0.03
    figure.skin.modifiers.move(1, 0)
    figure.owner.location.z = 0.03
    ops.retarget()
    assert lowest_mm(figure.skin, figure.owner) == pytest.approx(0, abs=5)


def test_the_ground_is_what_its_modifiers_make(pair):
    step = box("Step", (0, 0, 0), (1, 0.5, 0.2))
    row = step.modifiers.new("Row", "ARRAY")
    row.count, row.relative_offset_displace = 6, (0, -1, 0)
    ops.retarget(ground_mesh="Step")
    points = played(pair[1].skin, frames(pair[1].owner))
    assert heights_mm(points).min(1) == pytest.approx(200, abs=5)


def test_a_folder_gives_an_action_a_file_and_carries_on(tmp_path, scene, capfd):  # noqa: F811
    write_bvh(tmp_path / "c.bvh", takes.walk(seconds=2, fps=60).motion)
    through("fbx", tmp_path / "c.bvh")
    (tmp_path / "c.fbx").rename(tmp_path / "d.fbx")
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.armatures, *bpy.data.actions])
    write_bvh(tmp_path / "a.bvh", takes.drifting(WALK.motion))
    for name in ("b.bvh", "b2.fbx", "b3.glb", "notes.txt"):
        (tmp_path / name).write_text("HIERARCHY\nROOT")
    figure, scene.render.fps = characters.build(), 30
    assert ops.retarget_folder(directory=str(tmp_path)) == {"FINISHED"}
    assert bpy.data.actions.keys() == ["a on Hero", "c on Hero", "d on Hero"]
    assert (bpy.data.objects.keys(), len(bpy.data.armatures), scene.render.fps) == (["Hero", "Hero Skin"], 1, 30)
    said = capfd.readouterr().out
    assert all(words in said for words in ("3 of 6 files", "b.bvh", "b2.fbx", "b3.glb"))
    for name in ("a on Hero", "c on Hero"):
        figure.owner.animation_data.action = bpy.data.actions[name]
        assert slide_mm(figure, played(figure.skin, frames(figure.owner)), WALK) < 2
        assert len(frames(figure.owner)) == 61


def test_a_folder_without_captures_is_refused(pair, tmp_path):
    (tmp_path / "empty").mkdir()
    for name, words in (("empty", "no BVH, FBX or glTF file"), ("missing", "cannot be read")):
        with pytest.raises(RuntimeError, match=words):
            ops.retarget_folder(directory=str(tmp_path / name))


def sliding_character(tmp_path, family="mixamo"):
    """A skinned character whose own action slides and sinks."""
    figure = characters.build(family, rigs.ADULT, shoe="big")
    on_stage(tmp_path, WALK.motion)
    ops.retarget()
    for frame, location in ((1, (0, 0, -0.02)), (61, (0.1, -0.3, -0.02))):
        figure.owner.location = location
        figure.owner.keyframe_insert("location", frame=frame)
    return figure


def test_fix_feet_rests_the_shoe_on_the_floor_or_on_a_mesh(tmp_path):
    figure = sliding_character(tmp_path)
    characters.ground()
    for options, height_m in (({}, None), ({"ground_mesh": "Ground"}, characters.bumps_m)):
        ops.fix_feet(**options)
        points = played(figure.skin, frames(figure.owner))
        assert slide_mm(figure, points, WALK) < 2
        assert heights_mm(points, height_m).min() == pytest.approx(0, abs=5)


def test_fix_feet_moves_the_travel(tmp_path):
    figure = sliding_character(tmp_path, "unreal4")
    ops.fix_feet()
    on_hips = heads(figure.owner)
    ops.fix_feet(root="BONE")
    on_root = heads(figure.owner)
    assert gap_mm({name: on_root[name] for name in ("pelvis", "foot_l", "hand_r")}, on_hips) < 1
    assert np.linalg.norm((on_root["root"] - on_root["pelvis"])[:, :2], axis=1).max() < 0.1
    ops.fix_feet(root="IN_PLACE")
    assert np.ptp(heads(figure.owner)["pelvis"], axis=0).max() < 0.15


def test_the_fix_as_a_layer_plays_the_same_and_flips(pair):
    source, at = pair[0], range(1, 62)
    before = heads(source, at)
    ops.fix_feet()
    after = heads(source, at)
    for _ in range(2):
        ops.fix_feet(output="LAYER")
        assert [track.strips[0].blend_type for track in source.animation_data.nla_tracks] == ["REPLACE", "COMBINE"]
        assert gap_mm(heads(source, at), after) < 1  # Blender's Combine rounds small turns
        ops.compare()
        assert gap_mm(heads(source, at), before) < 0.1
    ops.fix_feet()
    assert not source.animation_data.nla_tracks
    assert gap_mm(heads(source, at), after) < 0.1
    assert bpy.data.actions.keys() == ["take", "take fixed"]


def test_the_folder_example_saves_the_actions(pair, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["blender", "--", str(tmp_path), "Hero", str(tmp_path / "out.blend")])
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "retarget_folder.py"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out.blend"))
    assert bpy.data.objects["Hero"].animation_data.action.name == "take on Hero"
