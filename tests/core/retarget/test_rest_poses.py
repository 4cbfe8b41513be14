"""However two skeletons were modelled, the target takes the source's pose."""

from dataclasses import replace

import numpy as np
import pytest
import rigs
import takes
from poses import X, Y, Z, bent, remodelled, rested_at

from gaitrig.core.anim.kinematics import pose, world_positions_m
from gaitrig.core.anim.motion import Motion
from gaitrig.core.body.skin import Skin
from gaitrig.core.character import Character
from gaitrig.core.maths.rotations import angle_between, from_axis_angle, norm, rotate
from gaitrig.core.pipeline import retarget

RIG = rigs.build("mixamo")
BODY, (LEFT, RIGHT) = RIG.body, RIG.body.arms
SIDES = ((LEFT, 1), (RIGHT, -1))


def curls(degrees):
    return {joint: (Y * x, degrees) for arm, x in SIDES for finger in arm.fingers[1:] for joint in finger}


WALK = bent(retarget(takes.walk(seconds=2).motion, RIG.motion).motion, curls(25) | {LEFT.wrist: (X, 30)})


def onto(target, source=WALK, parts=BODY, **known):
    return retarget(source, target, character=Character(parts=parts, **known), source_parts=BODY).motion


PLAIN = onto(RIG.motion)


def off_mm(motion, joints=slice(None)):
    """From where the plainly modelled figure has its joints."""
    return 1000 * norm(world_positions_m(motion) - world_positions_m(PLAIN))[:, joints].max()


def bone(motion, start, end):
    at = pose(motion, [start, end]).positions_m
    return at[end] - at[start]


def apart_deg(one, other):
    return np.degrees(angle_between(one, other)).max()


HANDS = {
    "relaxed": curls(20),
    "fist": curls(80),
    "spread": {finger[0]: (Z, 12 * at - 30) for at, finger in enumerate(LEFT.fingers)},
    "thumb tucked": dict.fromkeys(LEFT.fingers[0], (Z, 20)),
    "drooping": {arm.wrist: (Y * x, 35) for arm, x in SIDES},
    "palms ahead": {arm.wrist: (X, -90) for arm, _ in SIDES},
    "elbows bent upwards": {arm.shoulder: (X, -90) for arm, _ in SIDES} | {arm.elbow: (Z * x, -60) for arm, x in SIDES},
}


@pytest.mark.parametrize("name", HANDS)
def test_hands_take_the_source_s_pose_however_either_was_modelled(name):
    assert off_mm(onto(remodelled(RIG, HANDS[name]))) < 3
    first = bent(RIG.motion, HANDS[name])
    both = replace(WALK.take(np.r_[0, : WALK.frames]), translations_m={})
    both.rotations[0] = first.rotations[0]
    source = replace(rested_at(both).take(slice(1, None)), translations_m=WALK.translations_m)
    assert off_mm(onto(RIG.motion, source)) < 3


def with_fingers(choose):
    return replace(BODY, arms=tuple(replace(arm, fingers=choose(arm.fingers)) for arm in BODY.arms))


def test_a_finger_of_two_bones_curls_as_far_as_one_of_three():
    result, index = onto(RIG.motion, parts=with_fingers(lambda own: tuple(one[:2] for one in own))), LEFT.fingers[1]
    assert apart_deg(bone(result, *index[1:]), bone(WALK, index[2], index[2] + 1)) < 8


def test_the_fingers_that_a_source_lacks_move_with_its_mitten():
    mitten = with_fingers(lambda own: (*own[:2], (), (), ()))
    result = retarget(WALK, RIG.motion, source_parts=mitten).motion
    assert apart_deg(bone(result, *LEFT.fingers[4][1:]), bone(WALK, *LEFT.fingers[1][1:])) < 1


def test_a_source_without_fingers_leaves_them_as_modelled():
    result = retarget(takes.walk(seconds=1).motion, remodelled(RIG, curls(20))).motion
    assert np.abs(result.rotations[:, LEFT.fingers[2], 1:]).max() < 1e-9


@pytest.mark.parametrize("kept", [(0, 1), (0, 1, 2), (1, 2, 3)])
def test_a_hand_with_few_fingers_shows_its_palm(kept):
    few = with_fingers(lambda own: tuple(one if at in kept else () for at, one in enumerate(own)))
    result, knuckles = onto(remodelled(RIG, HANDS["palms ahead"]), parts=few), (LEFT.fingers[1][0], LEFT.fingers[4][0])
    assert apart_deg(bone(result, *knuckles), bone(WALK, *knuckles)) < (30 if len(kept) == 2 else 3)


@pytest.mark.parametrize("roll_deg", [0, -90, -50, 40])
def test_the_skin_shows_the_palm_of_a_hand_without_fingers(roll_deg):
    rig = rigs.build("poser", pose="A")
    wrist, way = rig.body.arms[0].wrist, from_axis_angle(Y, np.radians(45))
    roll = from_axis_angle(X, np.radians(roll_deg))
    slab = np.array([(x, y, z) for x in (0, 0.08, 0.16) for y in (-0.04, 0.04) for z in (-0.012, 0.012)])
    points, ones = rig.heads_m[wrist] + rotate(way, rotate(roll, slab)), np.ones((len(slab), 1), int)
    skin = Skin(points, np.zeros((0, 3), int), ones[:, 0], rig.skeleton.names, rig.heads_m, wrist * ones, 1.0 * ones)
    palm = rotate(pose(onto(rig.motion, parts=rig.body, skin=skin)).rotations[wrist], rotate(way, rotate(roll, -Z)))
    assert apart_deg(palm, rotate(pose(WALK).rotations[LEFT.wrist], -Z)) < 5


def test_a_forearm_with_no_hand_bone_turns_its_palm_as_the_source_s():
    is_end = tuple(own or joint == LEFT.wrist for joint, own in enumerate(RIG.skeleton.is_end))
    slab = np.array([(x, y, z) for x in (0.01, 0.06, 0.1) for y in (-0.012, 0.012) for z in (-0.04, 0.04)])
    points, ones, names = RIG.heads_m[LEFT.wrist] + slab, np.ones((len(slab), 1), int), RIG.skeleton.names
    skin = Skin(points, np.zeros((0, 3), int), ones[:, 0], names, RIG.heads_m, LEFT.elbow * ones, 1.0 * ones)
    target, parts = Motion.at_rest(replace(RIG.skeleton, is_end=is_end)), with_fingers(lambda own: ((),) * 5)
    palm = rotate(pose(onto(target, parts=parts, skin=skin)).rotations[LEFT.elbow], -Y)  # it was modelled facing ahead
    assert apart_deg(palm, rotate(pose(WALK).rotations[LEFT.wrist], -Z)) < 10


@pytest.mark.parametrize("degrees", [-25, 25])
def test_a_modelled_shrug_or_slump_is_undone(degrees):
    bends = {joint: (Y * x, by) for arm, x in SIDES for joint, by in ((arm.collar, degrees), (arm.shoulder, -degrees))}
    assert apart_deg(*(bone(one, LEFT.collar, LEFT.shoulder) for one in (onto(remodelled(RIG, bends)), WALK))) < 7


def test_a_collar_that_only_starts_elsewhere_leaves_the_shoulder_where_it_is():
    offsets = RIG.skeleton.offsets_m.copy()
    offsets[[LEFT.collar, LEFT.shoulder], 2] += -0.09, 0.09
    assert off_mm(onto(Motion.at_rest(replace(RIG.skeleton, offsets_m=offsets))), [LEFT.shoulder]) < 10


CROUCH = {joint: (X, by) for leg in BODY.legs for joint, by in zip(leg.joints, (-40, 80, -40))}
STANCES = {
    "crouching": CROUCH,
    "crouching and bowed": CROUCH | {BODY.spine[0]: (X, 35), BODY.neck[0]: (X, -35)},
    "bowed, head and all": CROUCH | {BODY.spine[0]: (X, 35)},
    "leaning back": {BODY.pelvis: (X, -45)},
    "tilted": {BODY.pelvis: (Y, 7)},
    "lying": {BODY.pelvis: (X, -90)},
}


@pytest.mark.parametrize("name", STANCES)
def test_a_target_that_does_not_stand_straight_moves_as_one_that_does(name):
    target, crown = remodelled(RIG, STANCES[name]), BODY.head + 1
    result = onto(target)
    at, plain = (world_positions_m(one) for one in (result, PLAIN))
    assert norm((at - at[:, :1]) - (plain - plain[:, :1])).max() < 0.04
    assert apart_deg(bone(result, BODY.head, crown), bone(PLAIN, BODY.head, crown)) < 5


def test_a_target_that_floats_above_its_origin_walks_on_that_level():
    rig = rigs.build("unreal4")
    offsets = rig.skeleton.offsets_m.copy()
    offsets[rig.body.pelvis, 2] += 0.4
    result = retarget(WALK, Motion.at_rest(replace(rig.skeleton, offsets_m=offsets)))
    assert world_positions_m(result.motion)[:, rig.body.legs[0].ball, 2].min() == pytest.approx(0.02, abs=0.015)


def test_a_source_whose_rest_pose_is_its_first_frame_gives_the_same_result():
    glance = np.linspace(40, 0, 8).tolist() + [0] * (WALK.frames - 8)
    source = bent(WALK, {BODY.head: (Z, np.array(glance)), BODY.spine[1]: (Z, np.array(glance) / 2)})
    given, plain = onto(RIG.motion, rested_at(source)), onto(RIG.motion, source)
    assert norm(world_positions_m(given) - world_positions_m(plain)).max() < 0.04
    assert apart_deg(*(rotate(pose(one).rotations[BODY.head], Y) for one in (given, plain))) < 8


@pytest.mark.parametrize("frame", [0, 9, 20])
def test_a_target_whose_rest_pose_is_a_frame_of_a_walk_moves_as_a_plain_one(frame):
    at, plain = (world_positions_m(one) for one in (onto(Motion.at_rest(rested_at(WALK, frame).skeleton)), PLAIN))
    assert norm((at - at[:, :1]) - (plain - plain[:, :1])).max() < 0.04
