"""A cartoon's shoes, on the target and on the source."""

import characters
import numpy as np
import pytest
import rigs
import takes
from characters import played
from poses import Y, bent
from stage import bpy, frames, heads, on_stage, scene  # noqa: F401

from gaitrig.core.maths.rotations import angle_between
from gaitrig.scene.armature.subject import Subject

ops = bpy.ops.gaitrig
WALK = takes.walk(seconds=3)
STUBBY = rigs.Proportions(legs=0.5, feet=0.7)


def walking(source, shoe):
    figure = characters.build("mixamo", STUBBY, shoe=shoe, name=shoe)
    ops.retarget(source=source.name, target=figure.owner.name)
    return figure


def gait(figure):
    """The travel in metres, and the knee's deepest bend in degrees."""
    at, leg = heads(figure.owner), figure.rig.body.legs[0]
    hip, knee, ankle = (at[figure.bone(joint)] for joint in (leg.hip, leg.knee, leg.ankle))
    return np.ptp(hip[:, :2], axis=0).max(), np.degrees(angle_between(knee - hip, ankle - knee).max())


def test_big_shoes_do_not_change_the_gait_and_raise_no_alarm(tmp_path):
    source = on_stage(tmp_path, WALK.motion)
    flat, big = walking(source, "flat"), walking(source, "big")
    (usual_m, usual_deg), (travel_m, knee_deg) = gait(flat), gait(big)
    assert travel_m == pytest.approx(usual_m, rel=0.05) and knee_deg < usual_deg + 12
    assert not Subject.of(big.owner).report["problems"]
    assert characters.slide_mm(big, played(big.skin, frames(big.owner)), WALK) < 5


def test_toes_that_roll_do_not_put_a_shoe_on_its_edge(tmp_path):
    toes = WALK.motion.skeleton.names.index("LeftToeBase")
    figure = walking(on_stage(tmp_path, bent(WALK.motion, {toes: (Y, 10)})), "big")
    stance = WALK.stances[0][1]
    sole_m = played(figure.skin, frames(figure.owner)[stance.start : stance.stop])[:, figure.soles[0], 2]
    assert sole_m.max(1).min() < 0.003


def test_a_source_s_shoes_show_its_floor_where_no_foot_rests(tmp_path):
    """It leaps away on the first frame, so bones alone cannot tell how high its ankles stand."""
    source, hero = characters.build("mixamo", STUBBY, shoe="heels", name="Source"), characters.build()
    hips = source.owner.pose.bones[source.hips]
    for frame in (1, 10):
        source.owner.location = 0, -0.3 * (frame - 1), 0.03 * (frame - 1)
        source.owner.keyframe_insert("location", frame=frame)
        hips.keyframe_insert("rotation_quaternion", frame=frame)
    ops.retarget(source=source.owner.name, target=hero.owner.name)
    assert abs(played(hero.skin, [1])[..., 2].min()) < 0.01
