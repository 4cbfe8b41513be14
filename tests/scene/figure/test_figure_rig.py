import json
import subprocess
import sys

import numpy as np
import pytest
from corpus import ROOT
from posing import expected_m, key_random_poses, played_m, probed, random_design
from stage import bpy, gap_mm, keys, scene  # noqa: F401

from gaitrig.core.errors import GaitRigError
from gaitrig.core.figure.design import Design
from gaitrig.core.figure.figure import Angles
from gaitrig.scene.figure import rig

WITHOUT_THE_ADD_ON = """
import json, os, sys
import bpy
bpy.context.preferences.filepaths.use_scripts_auto_execute = False
bpy.ops.wm.open_mainfile(filepath=sys.argv[1], use_scripts=False)
bones, found = bpy.data.objects["Figure"].pose.bones, []
for frame in range(1, 5):
    bpy.context.scene.frame_set(frame)
    found.append([[[list(row) for row in one] for one in (bone.matrix, bone.bone.matrix_local)] for bone in bones])
assert "gaitrig" not in sys.modules and not bpy.app.autoexec_fail
with open(sys.argv[2], "w") as file:
    json.dump([bones.keys(), found], file)
os._exit(0)
"""


def made(design=None):
    return rig.create_figure(bpy.context, design or Design(), "NONE")


def as_slid(owner):
    return Angles.pose({name: owner.get(name, 0.0) for name in rig.figure_of(owner).angles})


def error_mm(owner, angles):
    return gap_mm(expected_m(rig.figure_of(owner), angles), played_m(owner, angles.frames))


@pytest.mark.parametrize("design", [Design(), *map(random_design, range(4))])
def test_simple_drivers_move_the_bones_as_the_core_does(design, capfd):
    owner = made(design)
    assert error_mm(owner, key_random_poses(owner)) < 0.1
    drivers = [curve.driver for curve in owner.animation_data.drivers]
    assert all(one.is_simple_expression and one.is_valid and len(one.expression) < 256 for one in drivers)
    assert "cycle" not in "".join(capfd.readouterr()).lower()


def test_a_scene_in_centimetres_gets_the_same_figure(scene):  # noqa: F811
    scene.unit_settings.scale_length = 0.01
    owner = made()
    assert owner.data.bones["head"].tail_local.z == pytest.approx(175, abs=0.01)
    assert error_mm(owner, key_random_poses(owner)) < 0.1


def test_a_knee_slides_in_proportion_after_the_scale_is_applied():
    owner = made()
    angles = key_random_poses(owner)
    owner.scale = (1.6,) * 3
    bpy.ops.object.transform_apply(location=False, rotation=False)
    expected, played = expected_m(rig.figure_of(owner), angles), played_m(owner, angles.frames)
    feet = [(at["foot.L"] - at["pelvis"])[:, 0] for at in (expected, played)]  # Blender leaves keyed travel as it is
    assert np.abs(1.6 * feet[0] - feet[1]).max() < 1e-4


def test_a_saved_file_plays_without_the_add_on_or_auto_run(tmp_path):
    owner = made(random_design(0))
    expected = expected_m(rig.figure_of(owner), key_random_poses(owner))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "figure.blend"))
    command = [sys.executable, "-c", WITHOUT_THE_ADD_ON, tmp_path / "figure.blend", tmp_path / "played.json"]
    subprocess.run(command, check=True, timeout=120, cwd=tmp_path)
    assert gap_mm(expected, probed(*json.loads((tmp_path / "played.json").read_text()))) < 0.1


def test_a_renamed_duplicate_follows_its_own_sliders():
    owner = made()
    bpy.ops.object.duplicate()
    twin = bpy.context.object
    twin.name = twin.data.name = 'Twin "2"'
    own, other = key_random_poses(owner, seed=1), key_random_poses(twin, seed=2)
    assert max(error_mm(owner, own), error_mm(twin, other)) < 0.1


def test_a_library_override_can_be_posed_but_not_redesigned(tmp_path):
    made()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, linked):
        linked.objects = ["Figure"]
    bpy.context.scene.collection.objects.link(owner := linked.objects[0].override_create())
    owner["left_knee_flexion"] = 1.0
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    owner = bpy.context.view_layer.objects.active = bpy.context.scene.objects["Figure"]
    assert owner["left_knee_flexion"] == 1.0
    assert error_mm(owner, as_slid(owner)) < 0.1
    with pytest.raises(GaitRigError, match="linked from another file"):
        rig.redesign(bpy.context, owner, Design(height_m=2))
    bpy.ops.gaitrig.bake_to_bones(frame_start=1, frame_end=1)
    assert gap_mm(played_m(owner, 1), played_m(bpy.context.object, 1)) < 0.1


def test_the_rest_pose_is_the_bind_pose_and_pivots_lie_on_the_floor():
    owner = made(Design(valgus_rad=0.2))
    figure = rig.figure_of(owner)
    for name, points in expected_m(figure, figure.bind_pose).items():
        assert np.array(owner.data.bones[name].head_local) == pytest.approx(points[0, 0], abs=1e-5)
    pivots = [bone for bone in owner.data.bones if bone.name not in figure.index]
    assert len(pivots) == 6 and not any(bone.use_deform for bone in pivots)
    assert np.ptp([bone.head_local.z for bone in pivots]) < 1e-5 and abs(pivots[0].head_local.z) < 0.01
    assert all(len(bone.collections) == 1 for bone in owner.data.bones)


def test_sliders_show_degrees_and_their_range():
    owner = made()
    shown = owner.id_properties_ui("left_knee_flexion").as_dict()
    assert (shown["subtype"], shown["default"]) == ("ANGLE", 0)
    assert [shown["soft_min"], shown["soft_max"]] == list(rig.figure_of(owner).joints["left_knee"].ranges_rad[0])
    assert owner["left_elbow_flexion"] == rig.figure_of(owner).at_ease.values_rad["left_elbow_flexion"][0]
    assert [bone.name for bone in owner.pose.bones if not any(bone.lock_location)] == ["root", "pelvis"]


def test_each_redesign_plays_the_same_action_as_a_new_figure_would():
    owner = made()
    angles = key_random_poses(owner)
    before = keys(owner)
    for design in (Design(model="robotic_hinge"), random_design(3), Design()):
        rig.redesign(bpy.context, owner, design)
        assert rig.figure_of(owner).design == design
        assert error_mm(owner, angles) < 0.1
    assert keys(owner) == before


def test_a_redesign_keeps_the_users_work_and_mode():
    owner = made()
    bpy.ops.object.mode_set(mode="EDIT")
    hat = owner.data.edit_bones.new("hat")
    hat.head, hat.tail, hat.parent = (0, 0, 1.8), (0, 0, 1.9), owner.data.edit_bones["head"]
    bpy.ops.object.mode_set(mode="POSE")
    owner.pose.bones["hat"].driver_add("location", 0).driver.expression = "0.25"
    bpy.context.scene.collection.objects.link(pad := bpy.data.objects.new("pad", None))
    pad.parent, pad.parent_type, pad.parent_bone = owner, "BONE", "tibia.L"
    owner.data.use_mirror_x = True
    bpy.context.view_layer.update()
    from_knee = (pad.matrix_world.translation - owner.pose.bones["tibia.L"].head).length

    rig.redesign(bpy.context, owner, random_design(1))
    assert (owner.mode, owner.data.use_mirror_x, owner.data.bones["hat"].parent.name) == ("POSE", True, "head")
    assert error_mm(owner, as_slid(owner)) < 0.1
    assert owner.pose.bones["hat"].location.x == pytest.approx(0.25) and owner["left_elbow_flexion"] > 0
    assert (pad.matrix_world.translation - owner.pose.bones["tibia.L"].head).length == pytest.approx(from_knee, 1e-5)


def test_a_hidden_figure_and_its_linked_duplicate_are_redesigned_together():
    owner = made()
    bpy.ops.object.duplicate(linked=True)
    twin = bpy.context.object
    owner.hide_set(True)
    rig.redesign(bpy.context, owner, random_design(2))
    assert owner.hide_get() and bpy.context.object == twin
    assert error_mm(twin, key_random_poses(twin)) < 0.1


def test_the_stored_design_of_version_1_opens():
    owner, text = made(), (ROOT / "tests/samples/figure_design_v1.json").read_text()
    owner.data["gaitrig_figure"] = text
    design = rig.figure_of(owner).design
    assert (design.height_m, design.proportions.thighs, design.model) == (1.6, 1.1, "robotic")
    assert (design.joints["left_knee"].kind, design.joints["left_knee"].shift_m) == ("knee", (0, 0.01, 0))
    assert json.loads(json.dumps(design.as_dict())).items() >= json.loads(text).items()


def test_a_side_can_be_made_longer():
    owner = made()
    bpy.ops.gaitrig.edit_figure(shins_asymmetry=0.1)
    bones = owner.data.bones
    assert bones["tibia.L"].length / bones["tibia.R"].length == pytest.approx(1.05 / 0.95)
    assert [bones[f"heel_pivot.{side}"].head_local.z for side in "LR"] == pytest.approx([0, 0.0425], abs=1e-3)
    assert owner.gaitrig_fields.shins_asymmetry == pytest.approx(0.1)
    assert error_mm(owner, key_random_poses(owner)) < 0.1


def test_an_unreadable_design_is_named_and_left_alone():
    owner = made()
    for stored, cause in (("{", "damaged"), ("[1]", "damaged"), (7, "damaged"), ('{"version": 3}', "newer GaitRig")):
        owner.data["gaitrig_figure"] = stored
        assert rig.figure_of(owner) is None
        with pytest.raises(RuntimeError, match=cause):
            bpy.ops.gaitrig.edit_figure(height_m=2)
        assert owner.data["gaitrig_figure"] == stored
