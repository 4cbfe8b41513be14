""".blend files as earlier versions saved them in Blender 4.2. samples/make.py tells how."""

import json
import shutil

import pytest
from corpus import ROOT
from samples.stored import stored
from stage import bpy, by_name, frames, gap_mm, heads, scene  # noqa: F401

from gaitrig.core.formats.bvh import read_bvh
from gaitrig.scene import compat
from gaitrig.scene.armature.subject import Subject
from gaitrig.scene.figure import layers, originals
from gaitrig.scene.stored import records, results, source

SAMPLES = ROOT / "tests" / "samples"
ops = bpy.ops.gaitrig


def opened(name, active=None):
    bpy.ops.wm.open_mainfile(filepath=str(SAMPLES / f"{name}.blend"), load_ui=False)
    return active and chosen(active)


def chosen(name):
    bpy.context.view_layer.objects.active = bpy.data.objects[name]
    return bpy.context.object


def differences(old, new, path=""):
    """Fields that have been added since do not count."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [one for key in old for one in differences(old[key], new.get(key, "gone"), f"{path}/{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [one for at, pair in enumerate(zip(old, new)) for one in differences(*pair, f"{path}/{at}")]
    return [] if old == new else [(path, old, new)]


@pytest.mark.parametrize("name", sorted(path.stem for path in SAMPLES.glob("*.blend")))
def test_every_stored_value_reads_as_it_did(name):
    opened(name)
    old = json.loads(bpy.data.texts["stored"].as_string())
    assert len(old) >= 4 and not differences(old, stored())


def test_old_game_clips_are_exported(tmp_path):
    opened("game_clips_v1", "walk")
    assert ops.export_game_clips(filepath=str(tmp_path / "out.fbx"), engine="UNITY") == {"FINISHED"}
    (clip,) = json.loads((tmp_path / "out.clips.json").read_text())["clips"]
    assert (clip["name"], clip["loop"]) == ("stroll", True) and clip["speed_m_s"] > 0.8 and clip["contacts"]


def test_an_old_fix_is_compared_kept_and_exported(tmp_path):
    owner = opened("takes_v1", "fixed")
    count, after = len(bpy.data.actions), heads(owner, [30])
    ops.compare(show="BEFORE")
    original = owner.animation_data.action
    assert original.name == "fixed" and gap_mm(heads(owner, [30]), after) > 10
    ops.export_bvh(filepath=str(tmp_path / "out.bvh"))
    take, sample = read_bvh(tmp_path / "out.bvh"), read_bvh(SAMPLES / "walk.bvh")
    assert take.layout == sample.layout and take.motion.skeleton.names == sample.motion.skeleton.names
    assert source.load(owner.data).frame_time_s == sample.motion.frame_time_s
    ops.fix_feet()
    edits = [(one.mode, one.pivot) for one in original.gaitrig[0].contacts if one.origin == "USER"]
    ops.fix_feet()  # replaces the new fix; the old one may have been touched
    assert len(bpy.data.actions) == count + 1 and bpy.data.actions["fixed fixed"].use_fake_user
    assert edits == [("SLIDE", "AUTO"), ("PLANT", "FLAT")]


def test_old_events_footfalls_layers_and_bone_maps_still_serve(tmp_path):
    opened("takes_v1", "fixed")
    assert ops.jump_to_event() == {"FINISHED"} and bpy.context.scene.frame_current > 1
    assert len(bpy.context.scene.timeline_markers) == 4
    ops.clear_footfalls()
    assert not bpy.context.scene.timeline_markers
    tracks = chosen("layered").animation_data.nla_tracks
    count = len(bpy.data.actions)
    ops.fix_feet(output="LAYER")
    assert (len(tracks), len(bpy.data.actions)) == (2, count + 1)
    ops.save_bone_map(filepath=str(tmp_path / "map.json"), source="fixed", target="hero")
    saved = json.loads((tmp_path / "map.json").read_text())
    assert saved["source"]["head"] and saved["target"]["left_knee"] and not saved["target"].get("head")
    ops.retarget(source="fixed", target="hero", root="BONE")
    assert len(bpy.data.actions) == count + 2


@pytest.mark.skipif(bpy.app.version < (4, 4), reason="actions have slots from Blender 4.4")
def test_a_record_from_before_slots_stays_with_its_own_when_the_action_gains_another():
    owner = opened("takes_v1", "fixed")
    for action in bpy.data.actions:
        action.slots.new("OBJECT", "Another")
    assert ops.jump_to_event() == {"FINISHED"}
    ops.compare(show="BEFORE")
    assert owner.animation_data.action.name == "fixed"


def test_an_old_warp_is_made_again_from_its_settings():
    owner = opened("edits_v1", "warped")
    count, span, before = len(bpy.data.actions), frames(owner), heads(owner, [10, 20])
    ops.warp()
    # The release that saved it moved even a perfect walk by 25 mm before it warped it.
    assert (len(bpy.data.actions), frames(owner)) == (count + 1, span)
    assert gap_mm(heads(owner, [10, 20]), before) < 30


def test_an_old_figure_is_decomposed_again_from_its_capture():
    owner = opened("figure_v1", "figure")
    before, names = heads(owner, [10, 30]), bpy.data.actions.keys()
    assert originals.unpack(layers.capture_of(owner)[0])[0].frames == 53
    ops.decompose_again()
    assert bpy.data.actions.keys() == [*names, "figure.001"]
    assert gap_mm(heads(owner, [10, 30]), before) < 10 < gap_mm(heads(owner, [11, 31]), before)


def test_an_old_reduced_fix_still_leads_back_to_its_capture():
    owner = opened("reduced_v1", "reduced")
    assert owner.animation_data.action.gaitrig[0].dense
    ops.compare(show="BEFORE")
    assert owner.animation_data.action.name == "reduced"


def test_the_frames_the_actors_and_the_checksum_of_a_capture_are_read(tmp_path):
    opened("origins_v1", "pair 2")
    ops.export_bvh(filepath=str(tmp_path / "out.bvh"))
    got, right = (read_bvh(path).motion for path in (tmp_path / "out.bvh", SAMPLES / "pair.bvh"))
    assert gap_mm(by_name(got), by_name(right)) < 0.02
    with pytest.raises(RuntimeError, match="replace a capture"):
        ops.export_bvh(filepath=shutil.copy(SAMPLES / "pair.bvh", tmp_path))


def test_an_old_reduced_copy_is_reduced_again_from_its_dense_action_and_kept():
    owner = opened("reduced_v1", "reduced")
    old = owner.animation_data.action
    ops.reduce_keys(tolerance_mm=5)
    assert owner.animation_data.action.gaitrig[0].dense == old.gaitrig[0].dense and old.use_fake_user


@pytest.mark.parametrize("name", ["takes", "edits", "figure", "reduced"])
def test_no_old_result_is_ever_replaced(name):
    opened(f"{name}_v1")
    owners = [one for one in bpy.data.objects if one.type == "ARMATURE"]
    made = [(action, compat.slot_in(one)) for action in bpy.data.actions for one in action.gaitrig]
    assert made and not any(results.is_spare(owner, *one) for owner in owners for one in made)


@pytest.mark.parametrize("shown", ["BEFORE", "AFTER"])
def test_bones_that_were_renamed_in_an_old_file_are_followed_as_it_opens(shown, tmp_path):
    owner = opened("takes_v1", "fixed")
    poses = {}
    for show in ("AFTER" if shown == "BEFORE" else "BEFORE", shown):
        ops.compare(show=show)
        poses[show] = {f"x:{name}": path for name, path in heads(owner, [10, 30]).items()}
    owner.property_unset("gaitrig_results")  # as that release stored it
    for bone in owner.data.bones:
        bone.name = f"x:{bone.name}"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "old.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "old.blend"))
    owner = chosen("fixed")
    for show, pose in poses.items():
        ops.compare(show=show)
        assert gap_mm(pose, heads(owner, [10, 30])) < 0.01


def test_each_armature_of_a_version_2_file_has_its_own_results():
    first = opened("results_v2", "first")
    count, owners = len(bpy.data.actions), (first, bpy.data.objects["second"])
    assert {one.animation_data.action.name for one in owners} == {"first"}
    for owner, travels in zip(owners, (True, False)):
        chosen(owner.name)
        ops.compare(show="AFTER")
        start, end = heads(owner, [1, 50])["Hips"]
        assert (abs(end - start).max() > 1) == travels
    ops.clear_footfalls()
    assert len(bpy.context.scene.timeline_markers) == 4  # the first's
    if bpy.app.version < (4, 4):  # later versions give each action a slot, which is a change
        ops.fix_feet()
        assert len(bpy.data.actions) == count


@pytest.mark.parametrize(("name", "owner", "version"), [("takes_v1", "fixed", 1), ("results_v2", "first", 2)])
def test_old_contacts_are_on_the_ground_and_their_record_is_upgraded_for_a_new_kind(name, owner, version):
    record = Subject.of(opened(name, owner)).record
    old = [(row.effector, row.frame_start, row.frame_end, row.mode, row.origin) for row in record.contacts]
    assert old and {(row.support, row.object) for row in record.contacts} == {("GROUND", None)}
    ops.add_contact(effector="LEFT_HAND", frame_start=60, frame_end=61)
    assert record.version == version
    ops.add_contact(effector="SEAT", frame_start=60, frame_end=61)
    assert record.version == records.VERSION
    assert [(row.effector, row.frame_start, row.frame_end, row.mode, row.origin) for row in record.contacts][:-2] == old
    assert ops.compare() == ops.fix_feet() == {"FINISHED"}


def test_a_version_3_file_has_every_site_and_support_and_its_object():
    record = Subject.of(opened("contacts_v3", "touching")).record
    rows = record.contacts
    assert record.from_video and record.pinned_root
    assert len({row.effector for row in rows}) == 15 and len({row.support for row in rows}) == 12
    assert [row.object for row in rows if row.support == "OBJECT"] == [bpy.data.objects["Rail"]]
    assert ops.fix_feet() == {"FINISHED"}
