import characters
import numpy as np
import pytest
import stage
import takes
from control_rigs import flailing, opened, played, retargeted, with_ik
from stage import bpy, scene  # noqa: F401

from gaitrig.core.errors import GaitRigError
from gaitrig.scene.targets import CONTROL_ROLES, write_action


def body_gap_mm(seen, motion):
    return max(gap for name, gap in seen.gaps_mm(motion).items() if name.startswith("mixamorig:"))


@pytest.mark.parametrize(("style", "pole_deg"), [("direct", -90), ("hung", 0), ("layered", 137)])
def test_a_walk_plays_through_the_picked_controls(style, pole_deg):
    owner, picked = with_ik(style, pole_deg, pose="A", roll=3, as_fbx=True)
    assert set(picked) == set(CONTROL_ROLES)
    target, made = opened(owner, picked), takes.walk(seconds=2)
    motion = retargeted(target, made)
    seen = played(owner, target, motion)
    assert (target.kind, target.motion.skeleton.names[target.root], target.warnings) == ("ik", "Master", ())
    assert body_gap_mm(seen, motion) < 0.2
    assert seen.slide_mm(made) < 2
    assert seen.arms_deg(made) < 5
    travelling = {path.split('"')[1] for path, _ in stage.curves(owner) if path.endswith("location")}
    assert {"Body", "LeftFootControl", "LeftLegPole"} <= travelling
    assert not any(name.startswith("mixamorig:") or "Goal" in name for name in travelling)


@pytest.mark.parametrize("style", ["direct", "hung", "layered"])
@pytest.mark.parametrize("roles", [CONTROL_ROLES, ("left_foot", "right_foot")])
def test_any_motion_plays_with_the_root_and_the_object_moving(style, roles):
    owner, picked = with_ik(style, 30, roll=1)
    target = opened(owner, {role: picked[role] if role in roles else "" for role in CONTROL_ROLES})
    motion = flailing(target, spread_rad=0.4)
    for joint in range(len(motion.skeleton.names)):  # only the body's own joints turn in a retargeted take
        if "Control" in motion.skeleton.names[joint]:
            motion.rotations[:, joint] = (1, 0, 0, 0)
    write_action(target, motion, "Take", 1)
    assert body_gap_mm(played(owner, target, motion), motion) < 0.5


def test_an_edit_of_the_foot_control_moves_the_foot():
    owner, picked = with_ik()
    retargeted(opened(owner, picked), takes.walk(seconds=1))
    before = stage.heads(owner, [5])
    bpy.context.view_layer.update()
    control = owner.pose.bones["LeftFootControl"]
    matrix = control.matrix.copy()
    matrix.translation.z += 0.1
    control.matrix = matrix
    control.keyframe_insert("location", frame=5)
    after = stage.heads(owner, [5])
    assert np.allclose(after["mixamorig:LeftFoot"] - before["mixamorig:LeftFoot"], (0, 0, 0.1), atol=1e-3)


@pytest.mark.parametrize("style", ["direct", "hung", "layered"])
def test_constrained_legs_with_no_controls_picked_ask_for_them(style):
    owner, _ = with_ik(style)
    with pytest.raises(GaitRigError, match=r'Hero: its legs are moved by constraint ".+" on bone ".+"\. Pick'):
        opened(owner)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"left_foot": "Gone"}, 'left foot control, "Gone", is not one of its bones'),
        ({"right_foot": ""}, "no right foot control is picked"),
        ({"left_foot": "RightFootControl"}, "more than one control"),
        ({"left_foot": "RightFootControl", "right_foot": "LeftFootControl"}, 'not move bone "mixamorig:LeftFoot"'),
        ({"torso": "LeftHandControl"}, "torso control.*does not move"),
        ({"tail": "Master"}, "no kind of control"),
    ],
)
def test_a_wrong_pick_is_named(change, message):
    owner, picked = with_ik()
    with pytest.raises(GaitRigError, match=message):
        opened(owner, picked | change)


def test_ik_arms_over_plain_legs_need_no_picks():
    owner, _ = with_ik()
    for bone in owner.pose.bones:
        for constraint in bone.constraints:
            constraint.mute = "Arm" not in bone.name and "Hand" not in bone.name
    target, made = opened(owner), takes.walk(seconds=1)
    assert target.kind == "fk"
    assert played(owner, target, retargeted(target, made)).arms_deg(made) < 5


def test_a_constraint_to_another_object_stops_legs_and_warns_of_the_rest():
    owner, other = characters.build().owner, bpy.data.objects.new("Other", None)
    owner.pose.bones["mixamorig:Head"].constraints.new("DAMPED_TRACK").target = other
    assert "mixamorig:Head" in opened(owner).warnings[0]
    owner.pose.bones["mixamorig:Hips"].constraints.new("COPY_ROTATION").target = other
    with pytest.raises(GaitRigError, match='"mixamorig:Hips" would override'):
        opened(owner)
