"""Each check of a result fires on damage that is done on purpose, and is silent without it."""

import json
from dataclasses import replace

import numpy as np
import pytest
import takes

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.checks.quality import assess
from gaitrig.core.maths.rotations import from_axis_angle, multiply
from gaitrig.core.pipeline import analyse, fix

WALK = takes.walk().motion


def judged(before, after):
    found = analyse(before)
    return assess(before, after, found.body, found.ground, found.contacts)


def harm(report, words=""):
    return [one for one in report.problems if one.kind in ("change", "artifact") and words in one.text]


def bump(motion, start_s=2.0, stop_s=4.0):
    """(frames, 1): smoothly up to 1 and down again."""
    share = np.clip((np.arange(motion.frames) * motion.frame_time_s - start_s) / (stop_s - start_s), 0, 1)
    return np.sin(np.pi * share)[:, None] ** 2


def bent(motion, joint, radians, axis=(1.0, 0, 0)):
    rotations = motion.rotations.copy()
    rotations[:, joint] = multiply(rotations[:, joint], from_axis_angle(np.array(axis), radians))
    return replace(motion, rotations=rotations)


@pytest.mark.parametrize("name", ["walk", "run", "stairs", "slope", "jumps", "tiptoe", "treadmill", "chair"])
@pytest.mark.parametrize("fps", [24, 120])
def test_a_good_fix_of_a_good_take_is_not_blamed(name, fps):
    report = fix(getattr(takes, name)(fps=fps).motion).report
    assert [one for one in report.problems if one.kind != "contact"] == []


@pytest.mark.parametrize("name", ["walk", "run", "jumps", "stairs", "lying", "kneeling"])
def test_no_change_reads_as_none(name):
    motion = getattr(takes, name)().motion
    report = judged(motion, motion)
    changes = report.changes
    assert (changes.joint_mm, changes.path_mm, changes.height_mm, changes.added_acceleration_m_s2) == (0, 0, 0, 0)
    assert changes.unsupported_frames == (0, 0) and not harm(report)


@pytest.mark.parametrize("size", [0.5, 1, 2])
@pytest.mark.parametrize(
    ("way", "far_m", "words"), [(0, 0.2, "path moved"), (2, 0.12, "raised"), (2, -0.12, "lowered")]
)
def test_a_move_of_the_hips_is_named_by_the_size_of_the_body(size, way, far_m, words):
    walk = takes.walk(size=size).motion
    shift_m = bump(walk) * np.eye(3)[way] * far_m * size
    (problem,) = harm(judged(walk, takes.moved(walk, shift_m)), words)
    assert 60 < problem.first_frame < 90 < problem.last_frame < 120
    assert f"{abs(far_m) * size * 1000:.0f} mm" in problem.text
    assert not harm(judged(walk, takes.moved(walk, 0.6 * shift_m)), words)


@pytest.mark.parametrize("seed", range(6))
def test_the_largest_move_is_that_of_the_joints(seed):
    random = np.random.default_rng(seed)
    walk = takes.walk(fps=random.choice([24, 30, 60, 120])).motion
    parts = analyse(walk).body.parts
    joint = random.choice([parts.legs[seed % 2].hip, parts.legs[seed % 2].knee])
    after = takes.moved(bent(walk, joint, random.uniform(0.1, 1) * bump(walk)[:, 0]), bump(walk) * (0.05, 0, 0))
    moves_m = np.linalg.norm(world_positions_m(after) - world_positions_m(walk), axis=-1)
    changes = judged(walk, after).changes
    assert changes.joint_mm == pytest.approx(1000 * moves_m.max())
    assert changes.joint_frame == moves_m.max(1).argmax() and changes.joint.startswith(("left", "right")[seed % 2])
    assert changes.path_mm == pytest.approx(50)


def test_a_thrown_arm_is_named_unless_it_was_an_edit():
    shoulder = analyse(WALK).body.parts.arms[1].shoulder
    after = bent(WALK, shoulder, 0.5 * bump(WALK)[:, 0], (0, 1.0, 0))
    assert harm(judged(WALK, after), "right wrist moved")
    assert not harm(judged(WALK, bent(WALK, shoulder, 0.25 * bump(WALK)[:, 0], (0, 1.0, 0))))
    edited = judged(WALK, after).of_edit()
    assert not harm(edited) and edited.changes.joint_mm > 200


def test_a_rescaled_path_is_stated_and_is_a_problem_unless_the_feet_called_for_it():
    corrected = judged(takes.drifting(WALK, 1.25, 0, 0), WALK)
    assert not harm(corrected) and "travel changed by -20%" in "\n".join(corrected.lines())
    for gain in (0.95, 0.83, 1.2):
        (problem,) = harm(judged(WALK, takes.drifting(WALK, gain, 0, 0)), "path moved")
        assert f"to {gain * corrected.changes.travel_mm[1] / 1000:.2f} m" in problem.text
    assert harm(judged(takes.drifting(WALK, 2.0, 0, 0), WALK), "path moved")  # a glide like that was meant


def test_a_take_set_on_the_floor_is_stated_and_one_lifted_off_it_is_a_problem():
    high = takes.moved(WALK, (0, 0, 0.3))
    grounded = judged(high, WALK)
    assert not harm(grounded) and "went down by 300 mm" in "\n".join(grounded.lines())
    assert harm(judged(WALK, high), "raised by 300 mm")


@pytest.mark.parametrize("made", [takes.walk(), takes.treadmill(fps=24, run=True, speed=5)])
def test_floating_is_a_problem(made):
    report = judged(made.motion, takes.moved(made.motion, (0, 0, 0.09)))
    assert harm(report, "floats") and report.changes.unsupported_frames[1] > report.changes.unsupported_frames[0] == 0
    assert not harm(judged(made.motion, takes.moved(made.motion, (0, 0, 0.03))))


def test_hanging_counts_as_unsupported_but_is_not_the_fault_of_the_fix():
    motion = takes.hanging().motion
    report = judged(motion, motion)
    assert report.changes.unsupported_frames == (motion.frames, motion.frames) and not harm(report)


def test_a_body_pushed_under_its_floor_is_a_problem():
    report = judged(WALK, takes.moved(WALK, bump(WALK) * (0, 0, -0.085)))
    assert harm(report, "pushed") and np.diff(report.changes.lowest_mm)[0] == pytest.approx(-85, abs=8)
    assert not harm(judged(WALK, takes.moved(WALK, bump(WALK) * (0, 0, -0.04))))


def test_a_body_left_far_under_its_floor_is_a_problem():
    sunk = takes.moved(WALK, bump(WALK, 2.0, 2.5) * (0, 0, -0.2))
    assert harm(judged(sunk, sunk), "the body is")


@pytest.mark.parametrize("fps", [30, 120])
def test_a_pop_in_one_frame_is_named(fps):
    stand = takes.stand(fps=fps).motion
    spike_m = np.outer(np.arange(stand.frames) == 51, (0.02, 0, 0))
    report = judged(stand, takes.moved(stand, spike_m))
    (problem,) = harm(report, "pops")
    assert problem.first_frame <= 51 <= problem.last_frame
    assert report.changes.added_acceleration_m_s2 == pytest.approx(2 * 0.02 * 30**2, rel=0.05)
    assert not harm(judged(stand, takes.moved(stand, spike_m / 2)))


def test_no_contacts_is_a_problem_and_not_zeros():
    motion = takes.lying().motion
    report = fix(motion).report
    assert [(one.kind, one.first_frame, one.last_frame) for one in report.problems] == [
        ("no_contacts", 0, motion.frames - 1)
    ]
    text = "\n".join(report.lines())
    assert not any(word in text for word in ("slide", "penetration", "slap", "No poor frames"))
    assert report.as_dict()["after"]["slide_mm"] == report.as_dict()["contacts"] == 0


def test_frames_are_counted_from_the_first_and_the_gravest_problems_are_shown():
    shaken = takes.jittery(WALK, degrees=3, root_m=0)
    report = judged(WALK, takes.moved(shaken, bump(WALK, 4, 6) * (0.3, 0, 0)))
    assert len(report.problems) > 12
    (problem,) = harm(report, "path moved")
    assert f"  frames {problem.first_frame + 7}-{problem.last_frame + 7}: {problem.text}" in report.lines(7)
    assert report.shifted(7).changes.joint_frame == report.changes.joint_frame + 7
    assert json.loads(json.dumps(report.as_dict(), allow_nan=False)) == report.as_dict()


@pytest.mark.parametrize("frames", range(1, 9))
@pytest.mark.parametrize("fps", [5, 120])
def test_the_shortest_takes_have_figures(frames, fps):
    report = fix(takes.walk(fps=fps).motion.take(slice(frames))).report
    assert json.loads(json.dumps(report.as_dict(), allow_nan=False))["changes"]["joint_frame"] < frames


def test_an_edit_is_not_excused_a_pop():
    jump_m = np.outer(np.arange(WALK.frames) == 60, [0, 0.1, 0])
    assert harm(judged(WALK, takes.moved(WALK, jump_m)).of_edit(), "pops")
