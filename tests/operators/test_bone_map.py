import json

import characters
import numpy as np
import pytest
import takes
from control_rigs import with_ik
from stage import bpy, gap_mm, heads, imported, on_stage, scene  # noqa: F401

from gaitrig.core.errors import BodyError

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
    pair[1].gaitrig.roles["left_knee"].bone = "Tale1"
    with pytest.raises(RuntimeError, match=r"Hero.*Tale1"):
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


def unmappable(monkeypatch):
    def fail(motion, bulks=None):
        raise BodyError("the skeleton has no two legs", "Name them")

    monkeypatch.setattr("gaitrig.core.body.anatomy.map_body", fail)
    monkeypatch.setattr("gaitrig.scene.retarget.pairing.map_body", fail)


def test_an_edited_map_decides_the_root_bone(tmp_path, monkeypatch):
    on_stage(tmp_path, takes.walk(seconds=1).motion)
    target = characters.build("unreal4").owner
    ops.find_bones()
    target.gaitrig.roles["head"].bone = ""
    unmappable(monkeypatch)
    ops.retarget(root="BONE")
    assert (np.ptp(heads(target)["root"][:, 1]) > 0.5, target.location[:]) == (True, (0, 0, 0))
    ops.retarget()
    ops.fix_feet(root="BONE")
    assert (np.ptp(heads(target)["root"][:, 1]) > 0.5, target.location[:]) == (True, (0, 0, 0))


def test_an_ik_rig_that_cannot_be_mapped_follows_a_loaded_map(tmp_path, monkeypatch):
    target, picked = with_ik()
    on_stage(tmp_path, takes.walk(seconds=1).motion)
    ops.pick_controls()
    for role, bone in picked.items():
        target.gaitrig.controls[role].bone = bone
    ops.save_bone_map(filepath=str(tmp_path / "map.json"))
    ops.retarget()
    wanted = heads(target)
    unmappable(monkeypatch)
    ops.find_bones()
    assert not target.gaitrig.roles["pelvis"].bone
    ops.load_bone_map(filepath=str(tmp_path / "map.json"))
    ops.retarget()
    assert gap_mm(heads(target), wanted) < 1


@pytest.mark.parametrize(("word", "page"), [("Бедро", "cp1251"), ("左足", "cp932")])
def test_a_map_saved_under_another_reading_of_the_names_fits(tmp_path, word, page):
    path, capture = tmp_path / "map.json", tmp_path / "take.bvh"
    owner = on_stage(tmp_path, takes.walk(seconds=1).motion)
    ops.save_bone_map(source=owner.name, filepath=str(path))
    path.write_text(path.read_text().replace("Hips", word.encode(page).decode("latin-1")), "utf-8")
    capture.write_text(capture.read_text().replace("Hips", word), page)
    bpy.data.objects.remove(owner)
    owner = imported(capture, encoding=page)
    ops.load_bone_map(source=owner.name, filepath=str(path))
    assert owner.gaitrig.is_edited and owner.gaitrig.roles["pelvis"].bone == word
