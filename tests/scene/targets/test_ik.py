import characters
import numpy as np
import pytest
import stage
import takes
from control_rigs import flailing, opened, played, reparented, retargeted, tie, with_bones, with_ik
from stage import bpy, scene  # noqa: F401

from gaitrig.core.errors import GaitRigError
from gaitrig.core.maths.rotations import from_rotvec, rotate
from gaitrig.scene.targets import write_action
from gaitrig.scene.targets.target import control_roles

CONTROL_ROLES = control_roles(("left_foot", "right_foot"))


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
def test_the_controls_are_found_and_a_pick_overrides_one(style):
    owner, picked = with_ik(style)
    target = opened(owner)
    assert (target.kind, target.controls) == ("ik", picked)
    motion = retargeted(target, takes.walk(seconds=1))
    assert body_gap_mm(played(owner, target, motion), motion) < 0.2
    assert opened(owner, {"torso": "mixamorig:Hips"}).controls == picked | {"torso": "mixamorig:Hips"}


def test_legs_under_a_constraint_that_cannot_be_allowed_for_are_refused():
    owner = characters.build().owner
    tie(owner, "mixamorig:LeftLeg", "TRANSFORM", "mixamorig:Head")
    with pytest.raises(GaitRigError, match=r'Hero: its legs are moved by constraint ".+" on bone ".+"\. Pick'):
        opened(owner)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"left_foot": "Gone"}, 'left foot control, "Gone", is not one of its bones'),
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


def plays_exactly(owner, most_mm=0.3):
    target = opened(owner)
    motion = retargeted(target, takes.walk(seconds=1))
    seen = played(owner, target, motion)
    assert body_gap_mm(seen, motion) < most_mm
    assert max(gap for name, gap in seen.gaps_deg(motion).items() if name.endswith(("Foot", "ToeBase", "Hand"))) < 0.1
    return target


@pytest.mark.parametrize("root_deforms", [False, True])
def test_feet_and_hands_that_hang_from_the_root_as_their_own_goals(root_deforms):
    owner = characters.build().owner
    with_bones(owner, {"root": (None, (0, 0, 0), (0, 0.3, 0))})
    owner.data.bones["root"].use_deform = root_deforms
    ends = {
        f"mixamorig:{side}{end}": f"mixamorig:{side}{lower}"
        for side in ("Left", "Right")
        for end, lower in (("Foot", "Leg"), ("Hand", "ForeArm"))
    }
    reparented(owner, dict.fromkeys([*ends, "mixamorig:Hips"], "root"))
    for end, lower in ends.items():
        tie(owner, lower, "IK", end, chain_count=2)
    assert plays_exactly(owner).controls["left_foot"] == "mixamorig:LeftFoot"


@pytest.mark.parametrize("ties", ["COPY_ROTATION", "DAMPED_TRACK", "IK"])
def test_a_reverse_foot_with_a_roll_slider(ties):
    owner = characters.build().owner
    for side in ("Left", "Right"):
        foot, toe = (owner.data.bones[f"mixamorig:{side}{name}"] for name in ("Foot", "ToeBase"))
        foot, toe, ankle, ball, tip = (
            foot.name,
            toe.name,
            *(np.array(at) for at in (foot.head_local, toe.head_local, toe.tail_local)),
        )
        heel, up = ankle * (1, 1, 0), (0, 0, 0.05)
        chain = {
            "control": (heel, tip),
            "heel": (heel, heel + up),
            "tip": (tip, ball),
            "toes": (ball, tip),
            "ball": (ball, ankle),
            "goal": (ankle, ball),
        }
        names = [side + name for name in chain]
        with_bones(owner, {name: (above, *ends) for name, above, ends in zip(names, [None, *names], chain.values())})
        tie(owner, f"mixamorig:{side}Leg", "IK", side + "goal", chain_count=2)
        aims = ("goal", "toes") if ties == "COPY_ROTATION" else ("ball", "tip")
        for name, aim in zip((foot, toe), aims):
            tie(owner, name, ties, side + aim, **({"chain_count": 1} if ties == "IK" else {}))
        control = owner.pose.bones[side + "control"]
        control["roll"] = 0.4
        control.id_properties_ui("roll").update(default=0.0)
        owner.pose.bones[side + "heel"].rotation_mode = "XYZ"
        driver = owner.pose.bones[side + "heel"].driver_add("rotation_euler", 0).driver
        driver.type, read = "SUM", driver.variables.new().targets[0]
        read.id, read.data_path = owner, control.path_from_id() + '["roll"]'
    target = opened(owner)
    motion = retargeted(target, takes.walk(seconds=1))
    assert target.controls["left_foot"] == "Leftcontrol"
    assert body_gap_mm(played(owner, target, motion), motion) < 0.5


@pytest.mark.parametrize("ik_share", [0.0, 1.0])
def test_either_side_of_an_ik_fk_switch_plays_the_take_with_stretch_on(ik_share):
    owner, _ = with_ik("layered")
    for side in ("Left", "Right"):
        above = "mixamorig:Hips"
        for name in (side + "UpLeg", side + "Leg", side + "Foot"):
            posed = owner.pose.bones[f"mixamorig:{name}"]
            with_bones(
                owner, {name + "FK": (above, posed.bone.head_local[:], posed.bone.tail_local[:])}, like=posed.name
            )
            posed, above = owner.pose.bones[f"mixamorig:{name}"], name + "FK"
            posed.constraints[0].influence = ik_share
            tie(owner, posed.name, "COPY_TRANSFORMS", above)
            posed.constraints.move(1, 0)
        for name in ("UpLegIK", "LegIK"):
            owner.pose.bones[side + name].ik_stretch = 0.1
    assert plays_exactly(owner).controls["right_foot"] == "RightFootControl"


def test_posing_aids_change_nothing():
    owner = characters.build().owner
    with_bones(owner, {"line": ("mixamorig:LeftLeg", (0, 0, 0.5), (0, -1, 0.5))})
    tie(owner, "line", "STRETCH_TO", "mixamorig:Head")
    for name in ("LeftLeg", "RightFoot", "LeftForeArm"):
        owner.pose.bones[f"mixamorig:{name}"].constraints.new("IK").chain_count = 2
    target = plays_exactly(owner)
    assert (target.kind, target.warnings) == ("fk", ())


@pytest.mark.parametrize("locked", [False, True])
def test_a_short_thigh_folds_past_a_right_angle_to_the_leg(locked):
    owner, _ = with_ik("hung")
    bpy.ops.object.mode_set(mode="EDIT")
    for side in ("Left", "Right"):
        thigh, shin = (owner.data.edit_bones[f"mixamorig:{side}{name}"] for name in ("UpLeg", "Leg"))
        thigh.tail = shin.head = thigh.head.lerp(thigh.tail, 0.8)
    bpy.ops.object.mode_set(mode="OBJECT")
    thigh, shin = (owner.pose.bones[f"mixamorig:Left{name}"] for name in ("UpLeg", "Leg"))
    thigh.lock_ik_y = shin.lock_ik_y = shin.lock_ik_z = locked
    target = opened(owner)
    motion, leg = target.motion.take(np.zeros(12, int)), target.parts.legs[0]
    bends = np.linspace(0.5, 2.7, 12)
    motion.rotations[:, leg.hip] = from_rotvec(np.outer(bends, (-0.6, 0, 0.2)))
    motion.rotations[:, leg.knee] = from_rotvec(np.outer(bends, rotate(target.rest.axes(shin.name), np.eye(3)[0])))
    write_action(target, motion, "Take", 1)
    assert played(owner, target, motion).gaps_mm(motion)[shin.name] < 10
    for frame in range(1, 13):
        bpy.context.scene.frame_set(frame)
        assert (shin.tail - owner.pose.bones["mixamorig:LeftFoot"].head).length < 1e-3
