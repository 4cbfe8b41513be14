import numpy as np
import pytest
import stage
import takes
from control_rigs import deforming, flailing, load, opened, played, retargeted, round_trip, save_rigify
from stage import bpy, scene  # noqa: F401

from gaitrig.core.maths.rotations import from_axis_angle, from_rotvec, norm, rotate
from gaitrig.scene.targets import write_action

SWITCHES = [f"{limb}_parent.{side}" for limb in ("thigh", "upper_arm") for side in "LR"]


def check_matches(seen, motion):
    """Knees and elbows are where Blender's IK solver leaves them. All else is exact."""
    gaps = seen.gaps_mm(motion)
    middles = [gaps.pop(name) for name in list(gaps) if "shin" in name or "forearm" in name]
    assert len(gaps) > 15 and max(gaps.values()) < 0.6
    assert max(middles) < 5


def test_the_core_gets_a_clean_body(human):
    target = opened(load(human))
    names, parts = target.motion.skeleton.names, target.parts
    assert (target.kind, names[target.root]) == ("rigify", "root")
    lineage = [names[joint] for joint in target.motion.skeleton.lineage(parts.head)]
    assert lineage == [*(f"ORG-spine.00{n}" for n in "64321"), "ORG-spine", "root", "(object)"]
    assert [names[joint] for joint in parts.legs[1].joints[:4]] == [
        f"ORG-{n}.R" for n in ("thigh", "shin", "foot", "toe")
    ]
    assert [len(finger) for arm in parts.arms for finger in arm.fingers] == [3] * 10
    assert target.groups[parts.legs[0].ankle] == ("DEF-foot.L",)
    assert target.groups[parts.legs[0].knee] == ("DEF-shin.L", "DEF-shin.L.001")


@pytest.mark.parametrize("take", [takes.walk, takes.run])
def test_the_deforming_bones_play_the_take_from_controls_alone(human, take):
    owner, made = load(human), take(seconds=1.5)
    target, counts = opened(owner), (len(bpy.data.objects), len(bpy.data.scenes))
    motion = retargeted(target, made)
    seen = played(owner, target, motion, deforming)
    check_matches(seen, motion)
    assert seen.slide_mm(made) < 2
    assert seen.arms_deg(made) < 5
    keyed = {path.split('"')[1] for path, _ in stage.curves(owner)}
    assert {"foot_ik.L", "toe_ik.R", "thigh_ik_target.L", "torso", "head", "upper_arm_fk.L", "f_ring.02.R"} <= keyed
    assert not any(name[:4] in ("ORG-", "MCH-", "DEF-") for name in keyed)
    assert [owner.pose.bones[name]["IK_FK"] for name in SWITCHES] == [0, 0, 1, 1]
    assert (len(bpy.data.objects), len(bpy.data.scenes)) == counts


def contorted(target):
    """Random turns, with knees and elbows bent as hinges."""
    motion, skeleton = flailing(target, spread_rad=0.3), target.motion.skeleton
    for joint, name in enumerate(skeleton.names):
        if "shin" in name or "forearm" in name:
            motion.rotations[:, joint] = from_axis_angle(
                rotate(target.rest.axes(name), np.eye(3)[0]), np.array([0, 0.4, 1.2, 2])
            )
    return motion


def test_any_pose_plays_whatever_the_switches_and_the_old_pose(human):
    owner = load(human)
    owner.scale, owner.rotation_euler.z, bones = (0.5,) * 3, 1, owner.pose.bones
    bones["torso"]["neck_follow"], bones["torso"]["head_follow"], bones["torso"]["torso_parent"] = 0.3, 0.8, 0
    for name, parent in zip(SWITCHES, (0, 2, 3, 5)):
        bones[name]["IK_parent"], bones[name]["pole_parent"], bones[name]["FK_limb_follow"] = parent, parent, 0.6
    for name in ("hips", "chest", "foot_heel_ik.L", "shin_tweak.R", "thumb.01_master.L"):
        bones[name].matrix_basis = bones["thigh_fk.L"].bone.matrix_local
    target = opened(owner)
    motion = contorted(target)
    write_action(target, motion, "Take", 1)
    seen = played(owner, target, motion, deforming)
    check_matches(seen, motion)
    turns = seen.gaps_deg(motion)
    assert max(turns[f"ORG-{name}"] for name in ("foot.L", "toe.R", "hand.L", "spine.006", "thumb.03.L")) < 0.3

    for name in SWITCHES:
        for key in stage.curves(owner)[f'pose.bones["{name}"]["IK_FK"]', 0].keyframe_points:
            key.co.y = 1 - key.co.y
    check_matches(played(owner, target, motion, deforming), motion)
    assert [bones[name]["IK_FK"] for name in SWITCHES] == [1, 1, 0, 0]


def test_a_knee_that_goes_past_straight_and_sideways_does_not_spin_the_leg(human):
    owner = load(human)
    target = opened(owner)
    motion, leg = target.motion.take(np.zeros(11, int)), target.parts.legs[0]
    motion.rotations[:, leg.knee] = from_rotvec(np.radians(np.linspace((10, 7, 0), (-20, 7, 0), 11)))
    write_action(target, motion, "Take", 1)
    seen = played(owner, target, motion)
    assert max(seen.gaps_deg(motion)[name] for name in ("ORG-thigh.L", "ORG-shin.L")) < 30
    assert seen.gaps_mm(motion)["ORG-foot.L"] < 0.6


def test_the_feet_stay_when_the_animator_lowers_the_torso(human):
    owner = load(human)
    retargeted(opened(owner), takes.walk(seconds=0.5))
    before = stage.heads(owner, [8])
    stage.curves(owner)['pose.bones["torso"].location', 2].keyframe_points[7].co.y -= 0.1
    bpy.context.scene.frame_set(7)
    moved = {name: norm(path - before[name])[0] for name, path in stage.heads(owner, [8]).items()}
    assert moved["DEF-spine"] == pytest.approx(0.1, abs=1e-4)
    assert max(moved["DEF-foot.L"], moved["DEF-foot.R"]) < 1e-3


def test_a_linked_rig_with_an_override(human, tmp_path, scene):  # noqa: F811
    owner = load(human, link=True).override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    target = opened(owner)
    motion = contorted(target)
    write_action(target, motion, "Take", 1)
    check_matches(played(owner, target, motion, deforming), motion)
    before = stage.heads(owner)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert stage.gap_mm(before, stage.heads(bpy.data.objects["rig", None])) < 0.01


@pytest.mark.parametrize("kind", ["fbx", "gltf"])
def test_the_deforming_bones_survive_export_and_import(human, scene, tmp_path, kind):  # noqa: F811
    owner = load(human)
    scene.frame_end = retargeted(opened(owner), takes.walk(seconds=0.3)).frames
    before = {name: path for name, path in stage.heads(owner).items() if name.startswith("DEF-")}
    after = stage.heads(round_trip(tmp_path, kind, deform_only=True))
    assert stage.gap_mm(before, after) < 2  # neither format can shear a bone, as Rigify's stretch does


def test_a_metarig_with_other_names_and_options(tmp_path):
    owner = load(save_rigify(tmp_path / "other.blend", "altered"))
    target = opened(owner)
    motion = contorted(target)
    write_action(target, motion, "Take", 1)
    assert target.kind == "rigify"
    check_matches(played(owner, target, motion, deforming), motion)
