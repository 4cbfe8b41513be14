"""The reference pose that the user sets, for a source or a target."""

import shutil

import characters
import numpy as np
import pytest
import takes
from corpus import ROOT
from stage import bpy, on_stage, scene  # noqa: F401

from gaitrig.core.formats.bvh import write_bvh

ops = bpy.ops.gaitrig
WALK = takes.walk(seconds=1.5).motion
HEAD, HAND = "mixamorig:Head", "mixamorig:LeftHand"


def shown(owner, name):
    bpy.context.scene.frame_set(12)
    return (owner.matrix_world @ owner.pose.bones[name].matrix).to_quaternion()


def apart_deg(one, other):
    return np.degrees(2 * np.arccos(min(1, abs(one.dot(other)))))


def set_posed(owner, name, degrees):
    for bone in owner.pose.bones:
        bone.matrix_basis.identity()
    bone = owner.pose.bones[name]
    bone.matrix_basis = bone.matrix_basis.Rotation(np.radians(degrees), 4, "X")
    assert ops.set_reference_pose(armature=owner.name) == {"FINISHED"}


def retargeted(source, hero, name):
    ops.retarget(source=source.name, target=hero.name)
    return shown(hero, name)


@pytest.mark.parametrize("name", [HEAD, HAND, "mixamorig:LeftShoulder", "mixamorig:LeftHandIndex2"])
def test_a_target_s_bone_keeps_the_correction_until_it_is_cleared(tmp_path, name):
    source, hero = on_stage(tmp_path, WALK), characters.build(roll=2, as_fbx=True).owner
    plain = retargeted(source, hero, name)
    set_posed(hero, name, 25)
    change = plain.inverted() @ retargeted(source, hero, name)
    assert np.degrees(change.to_euler()) == pytest.approx([25, 0, 0], abs=4)
    ops.clear_reference_pose()
    assert apart_deg(plain, retargeted(source, hero, name)) < 0.1


def test_the_same_correction_of_source_and_target_cancels_out(tmp_path):
    take, source, hero = (
        on_stage(tmp_path, WALK),
        characters.build(name="Actor", as_fbx=True).owner,
        characters.build().owner,
    )
    retargeted(take, source, HEAD)
    plain = retargeted(source, hero, HEAD)
    set_posed(source, HEAD, 25)
    assert apart_deg(plain, retargeted(source, hero, HEAD)) == pytest.approx(25, abs=0.5)
    set_posed(hero, HEAD, 25)
    assert apart_deg(plain, retargeted(source, hero, HEAD)) < 0.5


def test_it_survives_a_rename_and_saving(tmp_path):
    source, hero = on_stage(tmp_path, WALK), characters.build().owner
    set_posed(hero, HEAD, 25)
    posed = retargeted(source, hero, HEAD)
    hero.data.bones[HEAD].name = "Head"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert apart_deg(posed, retargeted(bpy.data.objects["take"], bpy.data.objects["Hero"], "Head")) < 0.1


def test_a_folder_takes_both_and_names_a_file_that_the_source_s_does_not_fit(tmp_path, capfd):
    source, hero = on_stage(tmp_path, WALK), characters.build().owner
    plain = retargeted(source, hero, HEAD)
    set_posed(source, "Head", -10)
    set_posed(hero, HEAD, 25)
    expected = retargeted(source, hero, HEAD)
    (folder := tmp_path / "takes").mkdir()
    write_bvh(folder / "a.bvh", characters.rigs.build("unreal4").motion.take(np.zeros(5, int)))
    shutil.copy(tmp_path / "take.bvh", folder / "b.bvh")
    ops.retarget_folder(directory=str(folder), source=source.name, target=hero.name)
    assert apart_deg(expected, shown(hero, HEAD)) < 0.1 and apart_deg(expected, plain) > 10
    said = capfd.readouterr().out
    assert "a.bvh has another rest pose" in said and "b.bvh has another" not in said


def test_a_pose_at_rest_is_refused():
    hero = characters.build().owner
    with pytest.raises(RuntimeError, match="stands at rest"):
        ops.set_reference_pose()
    assert not hero.gaitrig_reference.rotations


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"a": [1, 0]}', '{"a": [0, 0, 0, 0]}', '{"a": [NaN, 0, 0, 0]}', '{"a": {}}']
)
def test_a_damaged_one_is_named_and_can_be_cleared(tmp_path, text):
    source, hero = on_stage(tmp_path, WALK), characters.build().owner
    hero.gaitrig_reference.rotations = text
    with pytest.raises(RuntimeError, match="reference pose is damaged"):
        retargeted(source, hero, HEAD)
    ops.clear_reference_pose(armature=hero.name)
    assert not hero.gaitrig_reference.rotations


def test_the_first_stored_version_is_used_and_a_later_one_refused():
    bpy.ops.wm.open_mainfile(filepath=str(ROOT / "tests/samples/reference_v1.blend"), load_ui=False)
    source, hero = bpy.data.objects["take"], bpy.data.objects["hero"]
    assert apart_deg(retargeted(source, hero, "Head"), shown(source, "Head")) == pytest.approx(np.degrees(0.5), abs=1)
    hero.gaitrig_reference.version = 2
    with pytest.raises(RuntimeError, match="later GaitRig"):
        retargeted(source, hero, "Head")
