"""A take that comes from video is calmed, and its pinned root recovered, with no option given."""

import json

import numpy as np
import pytest
import takes
from stage import bpy, scene  # noqa: F401

from gaitrig.cli import main
from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.formats.table import read_take
from gaitrig.panels.common import with_choices

ops = bpy.ops.gaitrig
JOINTS = (
    "Hips RightUpLeg RightLeg RightFoot LeftUpLeg LeftLeg LeftFoot Spine Neck Head Head "
    "LeftArm LeftForeArm LeftHand RightArm RightForeArm RightHand"
)


@pytest.fixture
def path(tmp_path):
    """As VideoPose3D gives a walk: 17 joints about the hips, with the camera's Y down. One frame faces backwards."""
    walk = takes.walk(seconds=3).motion
    at = world_positions_m(walk)[:, [walk.skeleton.names.index(name) for name in JOINTS.split()]]
    at[:, 10, 2] += 0.12
    at -= at[:, :1]
    at[40:43] *= -1, -1, 1
    np.save(path := tmp_path / "walk.npy", at[..., [0, 2, 1]] * [1, -1, 1])
    return path


def travel_m(owner):
    places = []
    for frame in (1, 60):
        bpy.context.scene.frame_set(frame)
        places.append(owner.matrix_world @ next(bone for bone in owner.pose.bones if len(bone.children) > 2).head)
    return (places[1] - places[0]).length


def test_on_the_command_line(path):
    out, said = path.with_suffix(".bvh"), path.with_suffix(".json")
    for flags, is_on in (((), True), (("--no-denoise", "--keep-path"), False)):
        assert not main(["fix", str(path), "--fps", "30", "-o", str(out), "--json", str(said), *flags])
        problems = json.loads(said.read_text())["report"]["problems"]
        assert any(one["text"].endswith("repaired") for one in problems) == is_on
        assert (np.ptp(read_bvh(out).motion.translation_m(0), axis=0).max() > 2) == is_on


def test_analyze_and_pack_have_the_path_too(path):
    said, packed = path.with_suffix(".json"), path.with_suffix(".gait")
    assert not main(["analyze", str(path), "--json", str(said)])
    notes = " ".join(json.loads(said.read_text())["notes"])
    assert "recovered" in notes and "repaired" in notes and "in place" not in notes
    assert not main(["pack", str(path), "-o", str(packed)])
    assert np.ptp(read_take(packed).motion.translation_m(0), axis=0).max() > 2


def test_fix_feet_follows_the_actions_switches(path):
    ops.import_bvh(filepath=str(path), use_file_rate=True)
    owner = bpy.context.object
    record = owner.animation_data.action.gaitrig[0]
    for is_on in (True, False):
        ops.fix_feet()
        assert ("repaired" in owner.animation_data.action.gaitrig[0].report) == is_on
        assert (travel_m(owner) > 1) == is_on
        record.from_video = record.pinned_root = False


def test_retarget_does_too(path):
    ops.import_bvh(filepath=str(path), use_file_rate=True)
    source = bpy.context.object
    ops.demo()
    ops.retarget(source=source.name, target=(target := bpy.context.object).name)
    assert "repaired" in target.animation_data.action.gaitrig[0].report and travel_m(target) > 1


def test_a_scripts_own_choices_win(path):
    ops.import_bvh(filepath=str(path), use_file_rate=True)
    source = bpy.context.object
    ops.fix_feet(denoise=False)
    assert "repaired" not in source.animation_data.action.gaitrig[0].report and travel_m(source) > 1
    ops.fix_feet(root="HIPS")
    assert "repaired" in source.animation_data.action.gaitrig[0].report and travel_m(source) < 1
    ops.demo()
    ops.retarget(source=source.name, target=(target := bpy.context.object).name, denoise=False, root="HIPS")
    assert "repaired" not in target.animation_data.action.gaitrig[0].report and travel_m(target) < 1


def test_the_panels_defaults_leave_it_to_the_action():
    button = bpy.context.window_manager.operator_properties_last("gaitrig.fix_feet")
    with_choices(button, bpy.context)
    assert button.is_property_set("balance") and not any(map(button.is_property_set, ("denoise", "root")))
    bpy.context.scene.gaitrig.denoise = True
    with_choices(button, bpy.context)
    assert button.denoise
