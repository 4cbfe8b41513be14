import json
import re
from dataclasses import replace
from functools import cache

import corpus
import numpy as np
import pytest
import rigs
import root_wrench
import skins
import takes
from takes import impossible, stunts
from takes.animals import animal

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.body.body import move_pelvis
from gaitrig.core.body.mapping import map_body
from gaitrig.core.character import Character
from gaitrig.core.correct.physics.cone import unexplained
from gaitrig.core.correct.settings import Settings
from gaitrig.core.dynamics.masses import Physique, centre_of_mass_m, segment_masses
from gaitrig.core.errors import GaitRigError
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.gait.contacts import Contact
from gaitrig.core.maths.rotations import norm
from gaitrig.core.maths.signals import runs
from gaitrig.core.pipeline import fix, retarget

ON = Settings(physics=True)
TOP_HEAVY = rigs.build("mixamo", "T", rigs.Proportions(legs=0.7, trunk=1.4, arms=1.3, feet=0.9, head=1.6)).motion


def stooping(made):
    return replace(made, motion=impossible.bent(made.motion, Spine=np.full(made.motion.frames, 0.6)))


# Each with the rig that it goes onto, and what the report must say of it.
CASES = {
    "floaty jump": (impossible.floaty_jump(), None, "falls at 3."),
    "floaty leap at 60": (impossible.floaty_jump(60, slower=1.4, ahead=0.6), None, "falls at"),
    "floaty jump at 24 onto a box": (impossible.floaty_jump(24, slower=1.5, box=0.3), None, "falls at"),
    "low floaty hop": (impossible.floaty_jump(ahead=0.3, flight_s=0.3), None, "falls at 3."),
    "flip": (impossible.flip(), None, "changes its"),
    "flip at 60": (impossible.flip(60, over_deg=60), None, "changes its"),
    "walk leaning forwards": (impossible.leaning(takes.walk(seconds=3), 14), None, "topple"),
    "walk leaning back": (impossible.leaning(takes.walk(seconds=3), -16), None, "topple"),
    "top-heavy walk": (stooping(takes.walk(seconds=3)), TOP_HEAVY, "topple"),
    "top-heavy run": (takes.run(seconds=2), TOP_HEAVY, "in the air"),
    "top-heavy jump": (takes.jumps(seconds=3, ahead=0.5), TOP_HEAVY, "in the air"),
}


@cache
def fixed(case, settings=ON):
    made, rig, _ = CASES[case]
    return retarget(made.motion, rig, settings) if rig else fix(made.motion, settings)


def masses_of(result):
    return segment_masses(result.motion, result.analysis.body, Physique())


def accelerations_m_s2(result):
    """Of the centre of mass, on each frame."""
    path_m = centre_of_mass_m(result.motion, masses_of(result))
    return np.pad(np.diff(path_m, 2, axis=0), [(1, 1), (0, 0)]) / result.motion.frame_time_s**2


def flight_of(case):
    return slice(*runs(~CASES[case][0].planted.any(1))[0])


def moves_m(one, other):
    return norm(world_positions_m(one.motion) - world_positions_m(other.motion))


@pytest.mark.parametrize("case", CASES)
def test_mujoco_finds_four_fifths_of_the_unexplained_force_and_torque_gone(case):
    mujoco, after = pytest.importorskip("mujoco"), fixed(case)
    was, now = (
        np.array(
            root_wrench.unexplained(mujoco, one.motion, after.analysis.body, masses_of(after), CASES[case][0].planted)
        )
        for one in (fixed(case, Settings()), after)
    )
    print(f"{case}: {100 * was[0]:.1f} to {100 * now[0]:.1f}%, {1000 * was[1]:.1f} to {1000 * now[1]:.1f} mm")
    assert was[0] > 0.04 and (now < 0.2 * was).all()


@pytest.mark.parametrize("case", CASES)
def test_the_feet_stay_planted_and_the_report_names_the_fault(case):
    report = fixed(case).report
    assert report.after.worst_slide_mm < 1 and report.after.penetration_mm < 2
    was, now = report.physics["before"], report.physics["after"]
    assert any(CASES[case][2] in one.text for one in was.impossible)
    assert now.impossible_frames <= 0.1 * was.impossible_frames and now.force_percent < 0.2 * was.force_percent
    assert not was.held_frames and fixed(case, Settings()).report.physics is None


@pytest.mark.parametrize("settings", [ON, Settings(balance=True)], ids=["physics", "balance"])
def test_the_speed_for_a_jump_is_built_up_on_the_ground(settings):
    result = fixed("floaty leap at 60", settings)
    steps_m_s = norm(accelerations_m_s2(result)) * result.motion.frame_time_s
    assert steps_m_s.max() < 0.4  # a push of three and a half times the body's weight


@pytest.mark.parametrize("gravity", [3.7, 9.81, 14.0])
def test_a_body_falls_at_the_gravity_that_was_set(gravity):
    result = fixed("floaty jump", replace(ON, gravity_m_s2=gravity))
    assert norm(accelerations_m_s2(result)[flight_of("floaty jump")] - [0, 0, -gravity]).max() < 0.3


def test_half_the_strength_takes_out_half_and_says_what_is_left():
    plain, half = fixed("floaty jump", Settings()), fixed("floaty jump", replace(ON, physics_strength=0.5))
    was, now = (accelerations_m_s2(one)[flight_of("floaty jump"), 2].mean() for one in (plain, half))
    assert now == pytest.approx((was - 9.81) / 2, abs=0.1) and half.report.after.worst_slide_mm < 1
    lines, (left,) = half.report.lines(100), half.report.physics["after"].impossible
    assert left.first_frame < flight_of("floaty jump").start + 5 < left.last_frame
    before, after = (lines[lines.index(heading) :] for heading in ("Impossible before:", "Still poor:"))
    assert any("falls at 3." in line for line in before[: -len(after)])
    assert f"  frames {left.first_frame + 100}-{left.last_frame + 100}: {left.text}" in after and "at 6" in left.text
    stored = json.loads(json.dumps(half.report.as_dict()))
    assert all(one in stored["problems"] for one in stored["physics"]["after"]["impossible"])
    assert not moves_m(plain, fixed("floaty jump", replace(ON, physics_strength=0.0))).any()


def test_a_flip_is_turned_as_a_whole_and_keeps_its_tuck():
    plain, result = fixed("flip", Settings()), fixed("flip")
    turns = np.degrees(2 * np.arccos(np.abs((plain.motion.rotations * result.motion.rotations).sum(-1)).clip(0, 1)))
    middle = turns[flight_of("flip")][5:-5]
    assert middle[:, 0].max() > 25 and middle[:, 1:].max() < 15


@pytest.mark.parametrize("frames", [1, 60])
def test_a_lean_is_corrected_up_to_the_ends_of_the_take(frames):
    made = impossible.leaning(takes.stand(seconds=2), 17).take(slice(frames))
    plain, result = fix(made.motion), fix(made.motion, ON)
    toes_m = world_positions_m(result.motion)[:, result.analysis.body.parts.legs[0].tip, 1]
    assert (centre_of_mass_m(plain.motion, masses_of(plain))[:, 1] < toes_m - 0.05).all()
    assert (centre_of_mass_m(result.motion, masses_of(result))[:, 1] > toes_m - 0.03).all()


@pytest.mark.parametrize(
    "motion",
    [
        *(make(seconds=5, after_walking=True).motion for make in (takes.hanging, takes.dangling, takes.chair)),
        stunts.swim(),
        stunts.rope_swing(),
    ],
    ids=["hanging", "dangling", "chair", "swimming", "swinging"],
)
def test_what_something_unseen_holds_is_left_alone(motion):
    result = fix(motion, ON)
    assert moves_m(fix(motion), result)[-30:].max() < 0.003 and result.report.physics["before"].held_frames > 30


def test_a_chair_whose_contact_was_missed_is_no_fault():
    motion, denied = takes.chair(seconds=3).motion, [Contact(one, 0, 3, mode="suppressed") for one in ("seat", "back")]
    result = fix(motion, ON, denied)
    assert not any(one.kind == "seat" and one.mode != "suppressed" for one in result.analysis.contacts)
    assert moves_m(fix(motion, Settings(), denied), result).max() < 0.003


@pytest.mark.parametrize("make", [takes.walk, takes.treadmill, takes.stand, takes.kneeling, takes.lying])
def test_what_is_possible_stays_to_the_last_bit_and_is_judged(make):
    result = fix(motion := make(seconds=2).motion, ON)
    assert np.array_equal(result.motion.rotations, fix(motion).motion.rotations)
    assert result.report.physics["before"].held_frames == result.report.physics["before"].impossible_frames == 0


def test_what_is_switched_off_stays():
    motion = CASES["walk leaning forwards"][0].motion
    ranged, leg = fix(motion, replace(ON, range_s=(1.0, 2.5))).motion, map_body(motion).legs[0]
    assert np.array_equal(ranged.rotations[:30], motion.rotations[:30])
    assert np.array_equal(
        fix(motion, replace(ON, left=False)).motion.rotations[:, leg.joints], motion.rotations[:, leg.joints]
    )
    kept = fix(motion, replace(ON, keep_path=True))
    assert kept.report.changes.path_mm < 1 and kept.report.after.worst_slide_mm < 2


def test_a_loop_stays_closed():
    result = retarget(takes.cycle(fps=60, run=True).motion, TOP_HEAVY, ON)
    assert np.abs(np.abs((result.motion.rotations[0] * result.motion.rotations[-1]).sum(-1)) - 1).max() < 1e-6
    assert result.report.physics["after"].force_percent < 0.3 * result.report.physics["before"].force_percent


def test_a_jump_that_gains_weight_is_not_called_poor_for_it():
    assert not fixed("floaty jump").report.problems


@pytest.mark.parametrize("case", ["floaty jump", "flip"])
def test_the_report_says_how_far_the_hips_moved(case):
    was, result = CASES[case][0].motion, fixed(case)
    hips_m = (world_positions_m(one)[:, result.analysis.body.parts.pelvis] for one in (was, result.motion))
    said = re.findall(r"the hips moved by (\d+) mm", "\n".join(result.report.lines()))
    assert max(map(int, said)) == pytest.approx(1000 * norm(np.subtract(*hips_m)).max(), abs=2)


def test_a_path_that_moves_far_is_named_in_a_leap_too():
    motion, flight = CASES["floaty jump"][0].motion, flight_of("floaty jump")
    swerve_m = np.zeros((motion.frames, 3))
    swerve_m[flight, 0] = 0.3 * np.hanning(flight.stop - flight.start)
    problems = fix(move_pelvis(motion, map_body(motion), swerve_m), ON).report.problems
    assert any("the path moved by" in one.text for one in problems)


@pytest.mark.parametrize("fps", [30, 60])
def test_a_loop_whose_ends_differ_in_speed_is_not_thrown_about_at_its_seam(fps):
    motion = takes.cycle(fps=fps, run=True, start=0.4).motion
    share = np.linspace(0, 1, motion.frames)[:, None]
    lap_s = (motion.frames - 1) / fps
    jerky = move_pelvis(motion, map_body(motion), 0.5 * lap_s * share * (1 - share) * [0, -1, 0])  # by 1 m/s
    smooth, result = (fix(one, replace(ON, cyclic=True)) for one in (motion, jerky))
    assert result.report.physics["before"].held_frames and not smooth.report.physics["before"].held_frames
    assert result.report.physics["before"].force_percent < smooth.report.physics["before"].force_percent + 15


@corpus.needs_corpus
def test_a_library_s_slide_that_loops_with_a_jerk_keeps_its_path():
    report = fix(read_bvh(corpus.MOCAP / "whole-body/Running_Slide.bvh").motion, ON).report
    assert report.changes.path_mm < 100 and "the hips moved by" in report.physics["before"].impossible[0].text


def cut(motion, frame):
    return move_pelvis(motion, map_body(motion), np.outer(np.arange(motion.frames) >= frame, [1.5, 0, 0]))


@pytest.mark.parametrize(
    "motion",
    [
        takes.jumps(seconds=3).motion.take(np.arange(90) // 3 * 3),
        cut(takes.jumps(seconds=3).motion, 28),
        takes.walk(seconds=2).motion.take(np.r_[0, :45, 44]),
    ],
    ids=["on threes", "cut", "held ends"],
)
def test_how_a_take_was_keyed_or_cut_does_not_throw_the_body_about(motion):
    assert moves_m(fix(motion), fix(motion, ON)).max() < 0.1


def test_a_skin_gives_the_masses_so_that_a_great_belly_makes_a_body_lean_back():
    rig, stand, kept = rigs.build("mixamo", "T"), takes.stand(seconds=0.5).motion, replace(ON, clearance=0)
    slim, fat = (retarget(stand, rig.motion, kept, character=Character(skin=skins.boxed(rig, m))) for m in (0.1, 0.9))
    assert not slim.report.physics["before"].impossible
    assert fat.report.physics["before"].impossible and not fat.report.physics["after"].impossible
    slim_m, fat_m = (world_positions_m(one.motion)[:, rig.body.head, 1] for one in (slim, fat))
    assert (fat_m > slim_m + 0.05).all()


@pytest.mark.parametrize("name", ["Physics", "Balance"])
def test_an_animal_is_refused(name):
    with pytest.raises(GaitRigError, match=f"{name} is for people"):
        fix(animal(seconds=1).motion, Settings(**{name.lower(): True}))


def test_the_support_explains_what_an_exact_method_finds():
    random, around = np.random.default_rng(0), np.arange(6) * np.pi / 3
    corners = random.normal(size=(40, 4, 3)) * [0.3, 0.3, 0.05] - [0, 0, 2]
    wrenches = random.normal(size=(40, 6)) * 0.4 + np.eye(6)[2]
    ways = np.tile(np.stack([np.cos(around), np.sin(around), np.ones(6)], 1), (4, 1))
    for own, wrench, left in zip(corners, wrenches, unexplained(wrenches, corners, np.ones(40, bool))):
        edges = np.concatenate([ways, np.cross(own.repeat(6, 0), ways)], 1).T
        assert left == pytest.approx(root_wrench.least_left(edges, wrench), abs=0.003)


@pytest.mark.parametrize("options", [{"gravity_m_s2": 0}, {"gravity_m_s2": np.nan}, {"physics_strength": 2}])
def test_a_value_out_of_range_is_refused(options):
    with pytest.raises(GaitRigError, match=r"the (gravity|physics strength) is"):
        Settings(**options)


@corpus.each(corpus.index(quality="clean", ground="level")[::9])
def test_a_real_capture_moves_little(row):
    motion = read_bvh(corpus.MOCAP / row["file"]).motion
    motion = motion.take(slice(int(row["skip_frames"]), round(5 / motion.frame_time_s)))
    assert np.median(moves_m(fix(motion), fix(motion, ON))) < 0.03


@corpus.needs_corpus
@pytest.mark.parametrize(
    ("name", "frames"), [("127_23_dive-roll", slice(200)), ("0017_JumpAndRoll001", slice(1800, 2300))]
)
def test_a_hand_that_pushes_off_is_no_fault(name, frames):
    motion = read_bvh(corpus.MOCAP / "whole-body" / f"{name}.bvh").motion.take(frames)
    assert moves_m(fix(motion), fix(motion, ON)).max() < 0.13


@corpus.needs_corpus
def test_quick_footwork_keeps_all_of_its_brief_stances():
    motion = read_bvh(corpus.MOCAP / "whole-body/17_10_boxing.bvh").motion.take(slice(600, 1050))
    assert moves_m(fix(motion), fix(motion, ON)).max() < 0.2
