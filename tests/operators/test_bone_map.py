import json

import characters
import numpy as np
import pytest
import takes
from stage import bpy, heads, on_stage, scene  # noqa: F401

ops = bpy.ops.gaitrig
ARM = ("left_collar", "left_shoulder", "left_elbow", "left_wrist")


@pytest.fixture
def pair(tmp_path):
    target = characters.build("dragonkin").owner
    return on_stage(tmp_path, takes.walk(seconds=1).motion), target


def without_left_arm(owner):
    for role in ARM:
        owner.gaitrig.roles[role].bone = ""


def left_arm_hangs(owner):
    at = heads(owner, [10])
    return bool((at["UpperArm_L"] - at["Hand_L"])[0, 2] > 0.3)


def test_retarget_shows_the_map_that_it_used(pair):
    ops.retarget()
    assert [owner.gaitrig.roles["left_knee"].bone for owner in pair] == ["LeftLeg", "Shin_L"]
    assert pair[0].gaitrig.roles.keys() == pair[1].gaitrig.roles.keys()
    pair[1].data.bones["Shin_L"].name = "Renamed"  # a map that nobody edited is found afresh
    ops.retarget()
    assert pair[1].gaitrig.roles["left_knee"].bone == "Renamed"


def test_an_edit_is_followed_and_saved_until_the_bones_are_found_again(pair, tmp_path):
    ops.find_bones()
    without_left_arm(pair[1])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    target = bpy.data.objects["Hero"]
    ops.retarget()
    assert (left_arm_hangs(target), target.gaitrig.version) == (False, 1)
    ops.find_bones()
    ops.retarget()
    assert left_arm_hangs(target)


def test_a_saved_map_loads_again(pair, tmp_path):
    path = tmp_path / "map.json"
    ops.find_bones()
    without_left_arm(pair[1])
    ops.save_bone_map(filepath=str(path))
    saved = json.loads(path.read_text())
    assert (saved["version"], saved["source"]["left_wrist"], saved["target"]["right_wrist"]) == (
        1,
        "LeftHand",
        "Hand_R",
    )
    ops.find_bones()
    ops.load_bone_map(filepath=str(path))
    ops.retarget()
    assert not left_arm_hangs(pair[1])


def test_bad_maps_are_refused_by_name(pair, tmp_path):
    path = tmp_path / "map.json"
    misfit = {"format": "gaitrig-bone-map", "version": 1, "target": {"pelvis": "Hipz"}}
    for text, words in (("{", "map.json.*not valid JSON"), (json.dumps(misfit), "Hero.*Hipz")):
        path.write_text(text)
        with pytest.raises(RuntimeError, match=words):
            ops.load_bone_map(filepath=str(path))
    assert not pair[1].gaitrig.roles
    ops.find_bones()
    pair[1].gaitrig.roles["left_knee"].bone = "Tail1"
    with pytest.raises(RuntimeError, match=r"Hero.*Tail1"):
        ops.retarget()
    pair[1].gaitrig.version = 2
    with pytest.raises(RuntimeError, match="later GaitRig"):
        ops.retarget()


def test_an_override_keeps_its_own_map(pair, tmp_path, scene):  # noqa: F811
    ops.find_bones()
    library, shot = str(tmp_path / "library.blend"), str(tmp_path / "shot.blend")
    bpy.data.libraries.write(library, {pair[1]})
    bpy.data.batch_remove([pair[1], bpy.data.objects["Hero Skin"]])
    with bpy.data.libraries.load(library, link=True) as (_, wanted):
        wanted.objects = ["Hero"]
    target = wanted.objects[0].override_create()
    target.override_library.is_system_override = False
    scene.collection.objects.link(target)
    without_left_arm(target)
    ops.pick_controls(target="Hero")
    bpy.ops.wm.save_as_mainfile(filepath=shot)
    bpy.ops.wm.open_mainfile(filepath=shot)
    target = bpy.context.scene.objects["Hero"]
    ops.retarget(target="Hero")
    assert not left_arm_hangs(target)
    assert "left_foot" in target.gaitrig.controls
    assert np.ptp(heads(target)["Hips"][:, 1]) > 0.5
