"""What a rig has outlasts Retarget and then an edit."""

import characters
import numpy as np
import pytest
import stage
import takes
from control_rigs import Played, limit, load, opened, save_rigify, tie, with_bones, with_ik
from stage import bpy, scene  # noqa: F401

from gaitrig.core.maths.rotations import angle_between, norm
from gaitrig.scene.retarget import glance

ops = bpy.ops.gaitrig
HEAD = "mixamorig:Head"


def retargeted(folder, owner):
    made = takes.walk(seconds=3)
    ops.retarget(source=stage.on_stage(folder, made.motion).name, target=owner.name)
    return made


def looped(owner):
    bpy.context.view_layer.objects.active = owner
    ops.loop()
    return stage.world(owner)


@pytest.mark.parametrize("ik", [False, True])
def test_scale_a_hinge_knee_and_a_look_at_target(tmp_path, ik):
    owner = with_ik()[0] if ik else characters.build().owner
    head = np.array(owner.data.bones[HEAD].matrix_local)
    with_bones(owner, {"look": (None, head[:3, 3] + head[:3, 2], head[:3, 3] + 1.1 * head[:3, 2])})
    tie(owner, HEAD, "DAMPED_TRACK", "look", track_axis="TRACK_Z")
    limit(owner, "mixamorig:LeftLeg", y=(0, 0), z=(0, 0))
    scales = {"Master" if ik else "mixamorig:Hips": 0.5, HEAD: 1.5}
    for name, scale in scales.items():
        owner.pose.bones[name].scale = (scale,) * 3
    retargeted(tmp_path, owner)
    before, after = stage.world(owner), looped(owner)
    for name, scale in scales.items():
        assert owner.pose.bones[name].scale[:] == pytest.approx((scale,) * 3)
    for name in (HEAD, "mixamorig:LeftToeBase"):
        assert after[name][:, 2, 3].min() == pytest.approx(before[name][:, 2, 3].min(), abs=0.01)
    assert np.degrees(angle_between(after[HEAD][:, :3, 2], after["mixamorig:Neck"][:, :3, 2])).max() < 15
    assert norm(after["look"][:, :3, 3] - after[HEAD][:, :3, 3]).max() < 1.5


@pytest.mark.parametrize(
    "scales",
    [
        {"Hips": (1.2, 1.0, 1.2)},
        {"LeftUpLeg": (1.25, 1, 1.25), "RightUpLeg": (1.25, 1, 1.25)},
        {"LeftFoot": (1, 1.3, 1)},
        {"Hips": (0.8, 1.0, 0.8)},
    ],
    ids=["hips", "thighs", "foot", "thin"],
)
def test_uneven_scale_on_the_legs_stays_and_the_feet_hold(tmp_path, scales):
    owner = characters.build().owner
    for name, scale in scales.items():
        owner.pose.bones[f"mixamorig:{name}"].scale = scale
    made = retargeted(tmp_path, owner)
    for name, scale in scales.items():
        assert owner.pose.bones[f"mixamorig:{name}"].scale[:] == pytest.approx(scale)
    truth, seen = stage.by_name(made.motion), stage.heads(owner)
    for name in ("LeftToeBase", "RightToeBase"):
        resting = norm(np.diff(truth[name], axis=0)) < 1e-4
        assert 1000 * norm(np.diff(seen[f"mixamorig:{name}"], axis=0))[resting].max() < 0.5


def test_a_rigify_rig_keeps_its_roots_scale_and_its_face(tmp_path):
    owner = load(save_rigify(tmp_path / "rig.blend"))
    owner.pose.bones["root"].scale = (0.6,) * 3
    jaw = owner.pose.bones["jaw_master"]
    for frame, drop in ((1, 0.0), (20, 0.01)):
        jaw.location.z = drop
        jaw.keyframe_insert("location", frame=frame)
    made = retargeted(tmp_path, owner)
    assert Played(owner, opened(owner), range(1, made.motion.frames + 1)).slide_mm(made) < 3
    assert owner.pose.bones["root"].scale[:] == pytest.approx((0.6,) * 3)
    bpy.context.scene.frame_set(20)
    assert jaw.location.z == pytest.approx(0.01)


def test_the_controls_that_are_found_are_shown_and_offered_as_picks():
    owner, picked = with_ik("layered")
    bpy.context.scene.gaitrig.target = owner
    glance.refresh()
    assert glance.last(owner, True).controls == picked
    ops.pick_controls(target=owner.name)
    assert {row.name: row.bone for row in owner.gaitrig.controls} == picked
