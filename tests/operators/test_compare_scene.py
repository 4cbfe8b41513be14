import json
from types import SimpleNamespace

import numpy as np
import pytest
import takes
from control_rigs import with_ik
from stage import bpy, by_name, gap_mm, heads, imported, keys, on_stage, scene, sliding_file  # noqa: F401

from gaitrig.core.correct.settings import LEVELS
from gaitrig.core.report.comparison.versions import BEFORE
from gaitrig.scene import compat
from gaitrig.scene.stage import compare_takes
from gaitrig.scene.stage.compare_settings import LEVEL_ITEMS, CompareOptions

ops = bpy.ops.gaitrig
PLAIN = {"body": "SKELETON", "close_up": False}


@pytest.fixture
def owner(tmp_path):
    return imported(sliding_file(tmp_path, seconds=1)[0])


@pytest.fixture
def staged(monkeypatch):
    """The entries of the last scene that was built."""
    found, build = [], compare_takes.build_scene

    def watched(entries, *more):
        found[:] = entries
        return build(entries, *more)

    monkeypatch.setattr(compare_takes, "build_scene", watched)
    return found


def everything():
    kinds = (getattr(bpy.data, name) for name in dir(bpy.data))
    return {one for kind in kinds if isinstance(kind, bpy.types.bpy_prop_collection) for one in kind}


def labels():
    return [one.data.body for one in bpy.context.scene.objects if one.type == "FONT"]


def differ(entries):
    return np.abs(entries[0].motion.rotations - entries[1].motion.rotations).max() > 0.01


@pytest.mark.parametrize("output", [None, "ACTION", "LAYER"])
def test_before_and_after_and_back_leaves_all_as_it_was(scene, owner, staged, output):  # noqa: F811
    if output:
        ops.fix_feet(output=output)
    paths, data = heads(owner, range(1, 30, 7)), everything()
    assert ops.compare_scene(**PLAIN) == {"FINISHED"}
    assert bpy.context.scene != scene and sorted(labels()) == ["After", "Before"]
    assert differ(staged) and staged[0].analysis.contacts == staged[1].analysis.contacts
    assert ops.leave_comparison(delete=True) == {"FINISHED"}
    assert bpy.context.scene == scene and everything() == data
    assert gap_mm(heads(owner, range(1, 30, 7)), paths) < 1e-3


def test_it_shows_through_the_camera_and_puts_the_view_back(owner):
    (space,) = [area.spaces.active for area in bpy.context.window.screen.areas if area.type == "VIEW_3D"]
    ops.compare_scene(**PLAIN)
    assert (space.region_3d.view_perspective, space.shading.type) == ("CAMERA", "RENDERED")
    ops.leave_comparison()
    assert (space.region_3d.view_perspective, space.overlay.show_overlays) == ("PERSP", True)
    assert space.shading.type == "SOLID"
    assert "Comparison" in bpy.data.scenes and not ops.leave_comparison.poll()
    for name, perspective in (("Comparison", "CAMERA"), ("Scene", "PERSP")):  # as Undo and the scene menu do it
        bpy.context.window.scene = bpy.data.scenes[name]
        bpy.context.scene.update_tag()
        bpy.context.view_layer.update()
        assert space.region_3d.view_perspective == perspective


def test_the_window_that_changes_scene_is_owned_by_its_manager():
    window = compat.window_of(bpy.context)
    assert (window, window.id_data) == (bpy.context.window, bpy.context.window_manager)


def test_levels_and_joint_models(owner, staged):
    assert [item[0].lower() for item in LEVEL_ITEMS] == [BEFORE, *LEVELS]
    ops.compare_scene(what="LEVELS", levels={"SMOOTH", "BEFORE"}, **PLAIN)
    assert [one.label for one in staged] == ["Before", "Smooth"] and differ(staged)
    ops.leave_comparison()
    ops.compare_scene(what="JOINTS", **PLAIN)
    assert [one.figure.design.model for one in staged] == ["anatomical", "robotic"]


def test_a_blind_test_has_a_true_key_and_replaces_no_other(tmp_path, owner, monkeypatch):
    shown, build = [], compare_takes.build_scene
    monkeypatch.setattr(
        compare_takes, "build_scene", lambda entries, *more: shown.extend(entries) or build(entries, *more)
    )
    monkeypatch.setattr(compare_takes.secrets, "randbelow", lambda _: 2)
    original = heads(owner)
    ops.compare_scene(blind=True, film=str(tmp_path / "one"), **PLAIN)
    assert bpy.context.scene.render.frame_path() == str(tmp_path / "one.mp4")
    assert not [one for one in bpy.context.scene.objects if one.type == "FONT" or one.name.startswith("Footprints")]
    key = json.loads((tmp_path / "one-key.json").read_text())
    assert [(one["colour"], one["label"]) for one in key["entries"]] == [("green", "After"), ("violet", "Before")]
    assert gap_mm(original, by_name(shown[1].motion)) < 1 < gap_mm(original, by_name(shown[0].motion))
    assert 'src="one.mp4"' in (tmp_path / "one-questionnaire.html").read_text()
    ops.leave_comparison()
    with pytest.raises(RuntimeError, match="would replace"):
        ops.compare_scene(blind=True, film=str(tmp_path / "one.mp4"))


def test_actions_and_armatures(tmp_path, owner, staged):
    other = on_stage(tmp_path, takes.walk(seconds=1).motion.take(slice(-5)), "short")
    owner.select_set(True)
    was = keys(other)
    for what in ("ACTIONS", "SELECTED"):
        ops.compare_scene(what=what, **PLAIN)
        assert [one.label for one in staged] == ["short", "walk"]
        assert staged[0].motion.frames < staged[1].motion.frames
        ops.leave_comparison()
        assert keys(other) == was


def test_a_figure(tmp_path, staged):
    imported(sliding_file(tmp_path, seconds=1)[0], onto="ANATOMICAL")
    ops.compare_scene(**PLAIN)
    assert all(one.figure for one in staged)


def test_a_refusal_changes_nothing(owner):
    data = everything()
    for chosen, message in [
        ({"what": "SELECTED"}, "2 to 6 armatures"),
        ({"what": "LEVELS", "levels": {"SMOOTH"}}, "2 to 6 levels"),
        ({"what": "ACTIONS", "action_1": "gone"}, 'no action "gone"'),
        ({"blind": True}, "needs a name"),
        ({"blind": True, "film": "no/such/folder/test"}, "does not exist"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            ops.compare_scene(**chosen)
        assert everything() == data


def test_nothing_changes_before_the_last_step(scene, owner):  # noqa: F811
    ops.fix_feet()
    data, playing = everything(), owner.animation_data.action
    own = {name: getattr(scene.gaitrig_compare, name) for name in CompareOptions.__annotations__}
    chosen = SimpleNamespace(**own | PLAIN, ground="AUTO", hands=True, keep_path=False, ground_mesh="")
    for _ in compare_takes.compare(bpy.context, owner, chosen):
        assert (everything(), owner.animation_data.action) == (data, playing)
    assert everything() > data


def test_a_character_with_ik_wears_its_own_skin(tmp_path, staged):
    hero, picked = with_ik()
    imported(sliding_file(tmp_path, seconds=1)[0])
    ops.pick_controls()
    for role, bone in picked.items():
        hero.gaitrig.controls[role].bone = bone
    ops.retarget()
    paths, data = heads(hero, [3, 20]), everything()
    ops.compare_scene(close_up=False)
    assert [len(one.gaitrig.controls) for one in bpy.context.scene.objects if one.type == "ARMATURE"] == [0, 0]
    assert gap_mm({"mixamorig:LeftFoot": paths["mixamorig:LeftFoot"]}, by_name(staged[0].motion.take([2, 19]))) < 1
    ops.leave_comparison(delete=True)
    assert everything() == data
    assert gap_mm(heads(hero, [3, 20]), paths) < 0.01
