"""The stride and frame levels, and the thesis's measures."""

from dataclasses import replace
from functools import cache

import measures
import numpy as np
import pytest
import takes

from gaitrig.core.anim.motion import Motion, Skeleton
from gaitrig.core.body.body import move_pelvis, track
from gaitrig.core.character import Character
from gaitrig.core.correct.settings import Settings
from gaitrig.core.correct.thesis.fitting import cycle_phase, feature_frames, fit_lines
from gaitrig.core.correct.thesis.layers import correct_strides
from gaitrig.core.correct.thesis.leg import KNEE
from gaitrig.core.correct.thesis.measures import stance_error_m, swing_error_m
from gaitrig.core.gait.mesh_surface import MeshSurface
from gaitrig.core.maths.rotations import IDENTITY, from_axis_angle, inverse, multiply, rotate, unit
from gaitrig.core.pipeline import analyse, fix

WALK = takes.walk(4)


def swayed(motion):
    """With an error that no scale and offset can take out."""
    times_s = np.arange(motion.frames)[:, None] * motion.frame_time_s
    return move_pelvis(motion, analyse(motion).body.parts, [0.03, 0.03, 0.004] * np.sin(times_s * [3, 2.3, 4]))


def fixed(motion, level, edits=(), **settings):
    return fix(motion, Settings(level=level, **settings), edits)


@cache
def swayed_walk():
    return swayed(WALK.motion)


@cache
def walk_at(level):
    return fixed(swayed_walk(), level)


def in_other_axes(motion):
    """The same poses, with a twist joint in each leg bone and a zero pose that is a tangle."""
    old, rng = motion.skeleton, np.random.default_rng(1)
    joints, new, axes = [], {-1: -1}, {-1: IDENTITY}
    for joint, (name, parent) in enumerate(zip(old.names, old.parents)):
        tangled = name.endswith(("Leg", "Foot"))
        axes[joint] = unit(rng.normal(size=4)) if tangled else IDENTITY
        offset, above = rotate(inverse(axes[parent]), old.offsets_m[joint]), new[parent]
        own = multiply(inverse(axes[parent]), multiply(motion.rotations[:, joint], axes[joint]))
        if tangled and "Up" not in name:
            twist, offset = from_axis_angle(unit(offset), 0.3 * np.sin(np.arange(motion.frames) / 5)), offset / 2
            joints.append((old.names[parent] + "Twist", above, offset, False, twist))
            above, own = len(joints) - 1, multiply(inverse(twist), own)
        new[joint] = len(joints)
        joints.append((name, above, offset, old.is_end[joint], own))
    names, parents, offsets, ends, rotations = zip(*joints)
    paths = {new[joint]: path for joint, path in motion.translations_m.items()}
    return Motion(Skeleton(names, parents, np.array(offsets), ends), np.stack(rotations, 1), paths, motion.frame_time_s)


def test_each_layer_lowers_the_error_and_strides_add_no_jolt():
    whole, stride, frame = (walk_at(level).report for level in ("global", "stride", "frame"))
    assert stride.after.e_stance_mm < 0.6 * whole.after.e_stance_mm
    assert frame.after.e_stance_mm < 0.6 * stride.after.e_stance_mm
    assert stride.jolts["knee"] < 1.1


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (takes.walk, {"toes": False}),
        (takes.walk, {"size": 0.5, "fps": 60}),
        (takes.run, {"fps": 60}),
        (takes.treadmill, {}),
        (takes.slope, {}),
        (takes.stairs, {}),
        (takes.twist, {}),
    ],
)
def test_frames_plant_any_contact(make, options):
    made = make(3, **options)
    before = swayed(made.motion)
    report = fixed(before, "frame").report
    assert report.after.slide_mm < min(3, report.before.slide_mm / 3)
    assert report.after.penetration_mm < 3


def test_the_true_soles_stand_still():
    result = walk_at("frame")
    assert result.report.after.slide_mm < min(3, result.report.before.slide_mm / 3)
    assert result.report.after.penetration_mm < 3
    assert np.median(measures.slides_mm(result.motion, WALK, 0.04)) < 4


@pytest.mark.parametrize(("level", "most_mm"), [("stride", 15), ("frame", 6)])
def test_feet_land_on_a_mesh(level, most_mm):
    corners_m = np.array([(x, y, 0.3 - 0.1 * y) for x in (-9, 9) for y in (-9, 9)])
    ramp = Character(surface=MeshSurface(corners_m, np.array([(0, 2, 3), (0, 3, 1)])))
    after = fix(swayed_walk(), Settings(level=level), character=ramp).motion
    heights_mm = measures.heights_mm(after, replace(WALK, grade=0.1), 0.3)[WALK.planted]
    assert np.percentile(np.abs(heights_mm), 90) < most_mm


def test_twist_joints_and_the_zero_pose_change_nothing():
    one, other = walk_at("frame"), fixed(in_other_axes(swayed_walk()), "frame")
    assert other.report.after.slide_mm < 3
    knees = [track(result.motion, result.analysis.body).knees_m for result in (one, other)]
    assert np.median(np.abs(knees[0] - knees[1])) < 0.002


def test_strides_leave_a_run_alone():
    motion = swayed(takes.run(3, 60).motion)
    assert np.array_equal(fixed(motion, "stride").motion.rotations, fixed(motion, "global").motion.rotations)


@pytest.mark.parametrize("by_frame", [False, True])
def test_only_the_free_frames_of_the_chosen_leg_change(by_frame):
    motion = swayed_walk()
    found, blend_weights = analyse(motion), np.clip(3 - np.abs(np.arange(motion.frames) - 60) / 10, 0, 1)
    after = correct_strides(motion, found, [1], blend_weights, by_frame)
    changed = (after.rotations != motion.rotations).any(2)
    assert changed.any(1).tolist() == (blend_weights > 0).tolist()
    assert set(np.flatnonzero(changed.any(0))) <= set(found.body.parts.legs[1].joints)
    assert np.array_equal(after.translation_m(0), motion.translation_m(0))


def test_the_users_contacts_win():
    motion = swayed_walk().take(slice(70))
    found = analyse(motion)
    contact = replace([one for one in found.contacts if one.effector == "left_foot"][1], origin="user")
    span = contact.frames(motion.frame_time_s, motion.frames)
    middle = slice(span.start + 5, span.stop - 7)

    def ball_m(**changes):
        own = analyse(motion, edits=[replace(contact, **changes)])
        return track(correct_strides(motion, own, [0], np.ones(motion.frames), True), own.body).soles_m[middle, 0, 1]

    target = ball_m().mean(0) + np.array([0.04, 0, 0])
    assert np.abs(ball_m(target_m=tuple(target)) - target).max() < 0.003
    travel = np.ptp(track(motion, found.body).soles_m[middle, 0, 1, :2], axis=0).max()
    for mode in ("slide", "suppressed"):
        assert np.ptp(ball_m(mode=mode)[:, :2], axis=0).max() > travel / 2 > 0.003


@pytest.mark.parametrize("by_frame", [False, True])
def test_a_floor_out_of_reach_straightens_no_knee_too_far(by_frame):
    made = takes.walk(2)
    found = analyse(made.motion)
    high = move_pelvis(made.motion, found.body.parts, np.array([0, 0, 0.2]))
    after = correct_strides(high, found, [0, 1], np.ones(high.frames), by_frame)
    knees = after.rotations[:, [leg.knee for leg in found.body.parts.legs]]
    assert np.isfinite(after.rotations).all()
    assert (knees[..., 0] * knees[..., 1]).min() > 0  # flexion is about +X


@pytest.mark.parametrize("frames", [1, 2, 9])
def test_a_few_frames_are_enough(frames):
    motion = takes.stand(1).motion.take(slice(frames))
    assert np.isfinite(fixed(motion, "frame").motion.rotations).all()


def test_lines_through_the_knots_are_found_again():
    knots, values = np.array([0, 1, 7, 20, 23]), np.random.default_rng(0).normal(size=5)
    assert fit_lines(np.interp(np.arange(24), knots, values), knots) == pytest.approx(values)


def test_the_knees_features_are_its_extremes():
    at = np.arange(300)
    curve = np.interp(at % 100, [0, 15, 42, 72, 97, 100], [3, 18, 5, 62, 1, 3])
    assert {115, 142, 172, 197} == {
        one for one in feature_frames(curve, cycle_phase(at % 100 < 60), KNEE) if 100 < one < 200
    }


@pytest.mark.parametrize("frames", [10, 1000])
def test_e_stance_is_a_root_mean_square_at_any_rate(frames):
    soles = np.zeros((frames, 2, 3, 3))
    soles[::2, :, 0, 0], soles[::2, :, 1, 1] = 0.02, 0.006
    assert stance_error_m(soles, np.ones((frames, 2, 2), bool)) == pytest.approx(0.01 + 0.003)


@pytest.mark.parametrize("every", [1, 4])
def test_e_swing_is_the_shortfall_times_its_share_of_frames(every):
    curve, lowest = np.zeros((20, 2)), np.full((20, 2), 0.05)
    curve[5:15], lowest[8:12, 0], lowest[0] = 0.01, 0.004, -0.1
    error = swing_error_m(lowest.repeat(every, 0), curve.repeat(every, 0), 1 / 30 / every)
    assert error == pytest.approx(4 * 0.006 / 2 * 4 / 40)


def test_a_clean_rise_on_to_tiptoe_keeps_its_knees():
    made = takes.tiptoe(3)
    change_deg = measures.knees_deg(fixed(made.motion, "frame").motion, made) - measures.knees_deg(made.motion, made)
    assert np.abs(change_deg).max() < 1
