"""Twist bones, and bones that follow a foot or a hand from elsewhere."""

from dataclasses import replace

import numpy as np
import pytest
import rigs
import takes
from poses import X, Z, bent

from gaitrig.core.anim.kinematics import pose, world_positions_m
from gaitrig.core.anim.motion import Motion
from gaitrig.core.body.skin import Skin
from gaitrig.core.character import Character
from gaitrig.core.correct.settings import Settings
from gaitrig.core.maths.rotations import angle_between, inverse, multiply, norm, rotate, to_rotvec, unit
from gaitrig.core.pipeline import fix, retarget

PLAIN, UNREAL = rigs.build("mixamo"), rigs.build("unreal4")
ARM = PLAIN.body.arms[0]
WALK = retarget(takes.walk(seconds=2).motion, PLAIN.motion).motion


def turn_deg(motion, joint, other):
    world = pose(motion, [joint, other]).rotations
    return np.degrees(norm(to_rotvec(multiply(inverse(world[other]), world[joint]))))


def arm_out(bends):
    """The walk with its left arm as at rest, but for these."""
    rotations = WALK.rotations.copy()
    rotations[:, [ARM.shoulder, ARM.elbow, ARM.wrist]] = 1, 0, 0, 0
    return bent(replace(WALK, rotations=rotations), bends)


@pytest.mark.parametrize("twisted", [ARM.elbow, ARM.wrist])
@pytest.mark.parametrize(
    ("family", "name"),
    [
        ("unreal4", "lowerarm_twist_01_l"),
        ("rigify-deform", "DEF-forearm.L.001"),
        ("genesis", "lForearmTwist"),
        ("biped", "Bip01 L ForeTwist1"),
        ("mmd", "左手捩"),
    ],
)
def test_a_bone_halfway_down_the_forearm_has_half_its_twist_without_a_flip(family, name, twisted):
    rig, degrees = rigs.build(family), np.linspace(-40, 220, WALK.frames)
    arm, joint, axis = rig.body.arms[0], rig.skeleton.names.index(name), unit(PLAIN.skeleton.offsets_m[ARM.wrist])
    source = arm_out({twisted: (axis, degrees)})
    result = retarget(source, rig.motion).motion
    np.testing.assert_allclose(turn_deg(result, joint, arm.elbow), np.abs(degrees) / 2, atol=4)
    assert turn_deg(result, arm.elbow, rig.skeleton.parents[arm.elbow]).max() < 2
    palms = (rotate(pose(one).rotations[wrist], Z) for one, wrist in ((result, arm.wrist), (source, ARM.wrist)))
    assert np.degrees(angle_between(*palms)).max() < 4


def test_the_forearm_s_twist_bones_bend_with_it_though_they_hang_from_the_upper_arm():
    rig = rigs.build("biped")
    arm, at = rig.body.arms[0], world_positions_m(retarget(arm_out({ARM.elbow: (Z, -80)}), rig.motion).motion)
    middle = at[:, [arm.elbow, arm.wrist]].mean(1)
    assert norm(at[:, rig.skeleton.names.index("Bip01 L ForeTwist1")] - middle).max() < 1e-6


@pytest.mark.parametrize(
    ("family", "name", "share"),
    [("unreal4", "upperarm_twist_01_l", 0.5), ("genesis", "lShldrBend", 0.5), ("genesis", "lShldrTwist", 1)],
)
def test_the_upper_arm_s_twist_grows_from_the_shoulder(family, name, share):
    rig = rigs.build(family)
    result = retarget(arm_out({ARM.shoulder: (unit(PLAIN.skeleton.offsets_m[ARM.elbow]), 80)}), rig.motion).motion
    np.testing.assert_allclose(
        turn_deg(result, rig.skeleton.names.index(name), rig.body.arms[0].collar), 80 * share, atol=1
    )


@pytest.mark.parametrize("family", ["genesis", "rigify-deform", "character-creator"])
def test_sharing_moves_no_joint_and_a_source_s_twist_bones_count(family):
    source, rig = bent(WALK, {ARM.shoulder: (X, 60), ARM.wrist: (X, 50)}), rigs.build(family)
    shared = retarget(source, rig.motion).motion
    held = retarget(source, rig.motion, character=Character(constrained=frozenset(rig.skeleton.names))).motion
    assert np.abs(shared.rotations - held.rotations).max() > 0.1
    limbs = [joint for leg in rig.body.legs for joint in leg.joints] + [rig.body.arms[0].elbow, rig.body.arms[0].wrist]
    np.testing.assert_allclose(*(world_positions_m(one)[:, limbs] for one in (shared, held)), atol=1e-9)
    exact = Settings(clearance=0)  # each trunk would push the arm out by its own girth
    back = pose(retarget(retarget(source, rig.motion, exact).motion, PLAIN.motion, exact).motion).rotations
    for joint in (ARM.shoulder, ARM.elbow, ARM.wrist):
        assert np.degrees(norm(to_rotvec(multiply(inverse(back[joint]), pose(source).rotations[joint])))).max() < 0.01


LEADERS = {"ik_foot_l": "foot_l", "ik_foot_r": "foot_r", "ik_hand_l": "hand_l", "ik_hand_gun": "hand_r"}


def assert_follow(motion, leaders=LEADERS):
    at, number = world_positions_m(motion), motion.skeleton.names.index
    for name, leader in leaders.items():
        assert norm(at[:, number(name)] - at[:, number(leader)]).max() < 1e-4, name
        assert turn_deg(motion, number(name), number(leader)).max() < 0.01, name


@pytest.mark.parametrize("root", ["hips", "bone", "in_place"])
def test_an_engine_s_ik_bones_follow_the_corrected_limbs(root):
    result = retarget(takes.drifting(WALK), UNREAL.motion, Settings(root=root)).motion
    assert_follow(result)
    assert not result.rotations[:, result.skeleton.names.index("ik_foot_root"), 1:].any()


def test_a_nameless_bone_on_a_foot_follows_unless_it_has_skin_or_a_constraint():
    names = tuple(name.replace("ik_foot_l", "a").replace("ik_foot_r", "b") for name in UNREAL.skeleton.names)
    rest, joint, ones = Motion.at_rest(replace(UNREAL.skeleton, names=names)), names.index("a"), np.ones((1, 1), int)
    assert_follow(retarget(WALK, rest).motion, {"a": "foot_l", "b": "foot_r"})
    skin = Skin(np.zeros((1, 3)), np.zeros((0, 3), int), ones[0], names, UNREAL.heads_m, joint * ones, 1.0 * ones)
    for character in (Character(skin=skin), Character(constrained=frozenset("a"))):
        assert joint not in retarget(WALK, rest, character=character).motion.translations_m


@pytest.mark.parametrize("root", ["hips", "bone", "in_place"])
def test_a_fix_keeps_them_following(root):
    given = retarget(takes.drifting(WALK), UNREAL.motion, Settings(strength=0)).motion
    fixed = fix(given, Settings(root=root)).motion
    assert norm(world_positions_m(fixed) - world_positions_m(given))[:, UNREAL.body.legs[0].ankle].max() > 0.01
    assert_follow(fixed)


def test_a_fix_leaves_those_that_did_not_follow():
    still = Character(constrained=frozenset(LEADERS) | {"ik_hand_r"})
    given = retarget(takes.drifting(WALK), UNREAL.motion, Settings(strength=0), character=still).motion
    fixed, joint = fix(given).motion, given.skeleton.names.index("ik_foot_l")
    assert joint not in fixed.translations_m and np.array_equal(fixed.rotations[:, joint], given.rotations[:, joint])
