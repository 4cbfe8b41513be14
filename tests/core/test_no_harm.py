"""A good take comes out good, whatever it shows."""

from dataclasses import replace

import measures
import numpy as np
import pytest
import takes
from takes import stunts

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.body.mapping import map_body
from gaitrig.core.body.shoes import Shoe, flat_up
from gaitrig.core.character import Character
from gaitrig.core.correct.settings import LEVELS, Settings
from gaitrig.core.gait.contacts import Contact, contact_mask
from gaitrig.core.maths.rotations import UP, angle_between, from_axis_angle, multiply, norm, rotate
from gaitrig.core.maths.signals import jolt, smooth
from gaitrig.core.pipeline import analyse, fix, retarget
from gaitrig.core.study import study_motion
from gaitrig.core.synthetic.humanoid import FOOT, turn

WALK = takes.walk()
PARTS = map_body(WALK.motion)
HIPS = [leg.hip for leg in PARTS.legs]
LEGS = [joint for leg in PARTS.legs for joint in (leg.hip, leg.knee, leg.ankle, leg.ball)]
_BOX_M = np.array([(x, y, z) for x in (-0.04, 0.04) for y in (FOOT.heel_m[1], FOOT.tip_m[1]) for z in (0, 0.06)])
SHOD = Character(shoes=(Shoe(_BOX_M - FOOT.ankle_m, 1.0 * (_BOX_M[:, 1] < 0)),) * 2)


def moved_m(before, after, joints=slice(None)):
    return norm(world_positions_m(after) - world_positions_m(before))[:, joints].max()


def path_m(motion):
    return world_positions_m(motion)[:, HIPS, :2].mean(1)


def travel_m(motion):
    return norm(np.diff(smooth(path_m(motion), 0.25 / motion.frame_time_s), axis=0)).sum()


def scaled(motion, gain):
    return takes.drifting(motion, gain, across_m=0, up_m=0)


def modes(analysis):
    return [contact.mode for contact in analysis.contacts if "foot" in contact.effector]


@pytest.mark.parametrize("fps", [24, 30, 60, 120])
@pytest.mark.parametrize("options", [{}, {"speed": 0.6}, {"turn_deg_s": 40}, {"toes": False}, {"size": 0.5}])
def test_a_perfect_walk_comes_out_as_it_went_in(options, fps):
    given = takes.walk(fps=fps, **options).motion
    result = fix(given)
    assert moved_m(given, result.motion) < 0.003
    assert travel_m(result.motion) == pytest.approx(travel_m(given), rel=0.002)
    assert set(modes(result.analysis)) == {"plant"} and not result.report.problems


def test_one_sliding_stance_in_a_perfect_walk_is_planted_and_the_rest_is_left():
    stance = WALK.stances[0][2]
    slip_m = np.clip((np.arange(WALK.motion.frames) - stance.start - 4) / (stance.stop - stance.start - 8), 0, 1) * 0.04
    given = takes.moved(WALK.motion, np.outer(slip_m, [1, 0, 0]))
    fixed = fix(given).motion
    assert max(measures.slides_mm(fixed, WALK, trim_s=0.033)) < 3 < 35 < max(measures.slides_mm(given, WALK))
    assert moved_m(given.take(slice(20)), fixed.take(slice(20))) < 0.005


@pytest.mark.parametrize(("spoil", "most_m"), [(takes.drifting, 0.01), (takes.shaky, 0.01), (takes.jittery, 0.03)])
@pytest.mark.parametrize("make", [takes.walk, takes.run, takes.stairs, takes.jumps, takes.twist, takes.treadmill])
def test_a_second_fix_changes_next_to_nothing(make, spoil, most_m):
    """White noise that is left in every joint blurs the pivots, so a second fix finds other ones."""
    once = fix(spoil(make(fps=60).motion)).motion
    assert moved_m(once, fix(once).motion, LEGS) < most_m


@pytest.mark.parametrize("gain", [0.97, 1.03])
def test_a_path_that_is_not_plainly_wrong_stays(gain):
    given = scaled(WALK.motion, gain)
    fixed = fix(given).motion
    assert norm(path_m(fixed) - path_m(given)).max() < 0.03
    assert np.median(measures.slides_mm(fixed, WALK, trim_s=0.033)) < 2


@pytest.mark.parametrize("make", [takes.walk, takes.start_and_stop])
@pytest.mark.parametrize("gain", [0.7, 1.15, 1.6])
def test_a_path_that_is_plainly_wrong_is_rescaled_and_the_report_says_so(gain, make):
    good = make(seconds=9).motion
    result = fix(scaled(good, gain))
    assert travel_m(result.motion) == pytest.approx(travel_m(good), rel=0.03)
    before_mm, after_mm = result.report.changes.travel_mm
    assert before_mm / after_mm == pytest.approx(gain, rel=0.03)
    assert f"travel changed by {after_mm / before_mm - 1:+.0%}" in "".join(result.report.lines())


@pytest.mark.parametrize("seed", range(4))
def test_a_shaking_root_is_calmed_and_does_not_shorten_a_walk(seed):
    random, good = np.random.default_rng(seed), takes.walk(seconds=8, speed=0.8).motion
    wobble_m = smooth(random.normal(size=(good.frames + 40, 3)), 3.0)[20:-20]
    given = takes.moved(good, (random.normal(0, 0.008, wobble_m.shape) + 0.02 * wobble_m / wobble_m.std()) * [1, 1, 0])
    fixed = fix(given).motion
    assert travel_m(fixed) == pytest.approx(travel_m(good), rel=0.03)
    assert jolt(path_m(fixed), 1 / 30).max() < jolt(path_m(given), 1 / 30).max() / 5


def test_a_rescaled_cycle_starts_where_it_did():
    given = scaled(takes.cycle(fps=60, start=0.2).motion, 1.3)
    fixed = fix(given).motion
    assert norm(path_m(fixed)[0] - path_m(given)[0]) < 0.02
    assert travel_m(fixed) == pytest.approx(travel_m(given) / 1.3, rel=0.03)


@pytest.mark.parametrize("options", [*({"level": level} for level in LEVELS), {"balance": True}, {"root": "hips"}])
@pytest.mark.parametrize("make", [takes.walk, takes.jumps, takes.cycle])
def test_keep_path_holds_the_hips_whatever_the_feet_show(make, options):
    given = scaled(takes.shaky(make().motion) if make is not takes.cycle else make().motion, 1.2)
    fixed = fix(given, Settings(keep_path=True, **options)).motion
    assert norm(path_m(fixed) - path_m(given)).max() < 1e-4


def test_keep_path_still_plants_the_feet():
    fixed = fix(scaled(WALK.motion, 1.12), Settings(keep_path=True)).motion
    assert np.median(measures.slides_mm(fixed, WALK, trim_s=0.033)) < 2


@pytest.mark.parametrize("spoil", [takes.anonymous, lambda motion: takes.jittery(motion, 0.1, 0.0005)])
@pytest.mark.parametrize(
    "made",
    [takes.stairs(down=True, seconds=3), takes.stairs(seconds=3), takes.jumps(ahead=0.5, box=-0.6, seconds=3)],
    ids=["down", "up", "off a box"],
)
def test_a_take_may_end_or_begin_below_every_foothold(made, spoil):
    for cut in range(24, 60, 4):
        for given in (spoil(made.motion.take(slice(cut))), spoil(made.motion.take(slice(cut, None)))):
            assert moved_m(given, fix(given).motion, LEGS) < 0.04, cut


def test_a_swing_that_only_drags_its_foot_is_still_lifted():
    joint, swings = PARTS.legs[0].ankle, smooth(1.0 * ~WALK.planted[:, 0], 1.5) * ~WALK.planted[:, 0]
    rotations = WALK.motion.rotations.copy()
    rotations[:, joint] = multiply(rotations[:, joint], turn(pitch=0.45 * swings))
    given = replace(WALK.motion, rotations=rotations)
    assert measures.sink_mm(fix(given).motion, WALK, 0.0) < 5 < 30 < measures.sink_mm(given, WALK, 0.0)


@pytest.mark.parametrize("down", [False, True])
def test_rungs_are_not_flattened(down):
    given = takes.jittery(takes.stairs(rise=0.22, tread=0.05, down=down).motion, 0.1, 0.0005)
    result = fix(given)
    assert result.analysis.ground.uneven and moved_m(given, result.motion, LEGS) < 0.04


@pytest.mark.parametrize("fps", [30, 120])
@pytest.mark.parametrize("by_hands", [True, False])
def test_a_figure_that_swings_is_not_planted_in_the_air(by_hands, fps):
    given = stunts.rope_swing(fps, by_hands)
    result = fix(given)
    assert not contact_mask(result.analysis.contacts, given.frames, 1 / fps)[6 * fps :].any()
    assert moved_m(given.take(slice(6 * fps, None)), result.motion.take(slice(6 * fps, None))) < 0.02


@pytest.mark.parametrize("upright", [False, True])
def test_a_swimmer_has_no_contacts_and_no_strides(upright):
    given = stunts.swim(upright=upright)
    result = fix(given)
    assert np.array_equal(result.motion.rotations, given.rotations) and moved_m(given, result.motion) == 0
    assert "no_contacts" in {problem.kind for problem in result.report.problems}
    assert not study_motion(given).strides and not result.analysis.ground.in_place


@pytest.mark.parametrize("fps", [24, 120])
@pytest.mark.parametrize("make", [stunts.dodge, stunts.shuffle])
def test_a_slide_that_is_meant_is_kept_and_listed(make, fps):
    given = make(fps)
    result = fix(given)
    assert moved_m(given, result.motion) < 0.02
    slides = {contact.effector for contact in result.analysis.contacts if contact.mode == "slide"}
    assert slides == {"left_foot", "right_foot"} and "plant" in modes(result.analysis)
    assert any("slides" in note for note in result.analysis.notes)


def test_a_slide_carries_over_to_another_skeleton():
    given = stunts.dodge()
    result = retarget(given, takes.stand(size=1.3).motion)
    assert np.ptp(path_m(result.motion)[:, 0]) == pytest.approx(1.3 * np.ptp(path_m(given)[:, 0]), rel=0.05)


def test_a_found_slide_can_be_overruled():
    given = stunts.dodge(distance_m=0.25)
    edits = [Contact(foot, 0, given.duration_s, origin="user") for foot in ("left_foot", "right_foot")]
    ankles_m = world_positions_m(fix(given, edits=edits).motion)[:, PARTS.legs[0].ankle]
    assert "slide" in modes(analyse(given)) and np.ptp(ankles_m, axis=0).max() < 0.005


def test_frames_in_doubt_are_left_and_named_until_the_user_decides():
    standing = takes.stand(seconds=5).motion
    share = np.clip((np.arange(standing.frames) - 45) / 60, 0, 1)
    given = takes.moved(standing, np.outer(share, [0.7, 0, 0]) + np.outer(0.035 * np.sin(np.pi * share), UP))
    result = fix(given)
    named = [one for one in result.report.problems if "left as it was" in one.text]
    assert named and all(40 <= one.first_frame < one.last_frame <= 110 for one in named)
    assert moved_m(given, result.motion) < 0.02
    edits = [Contact(foot, 1.3, 3.7, mode="suppressed", origin="user") for foot in ("left_foot", "right_foot")]
    assert not [one for one in fix(given, edits=edits).report.problems if "left as it was" in one.text]


@pytest.mark.parametrize("frames", [1, 4, 12])
@pytest.mark.parametrize("degrees", [-80, 80, 150])
@pytest.mark.parametrize("phase", [0.3, 0.85])
def test_a_glitch_in_a_toe_does_not_reach_the_leg(phase, degrees, frames):
    made = takes.walk(fps=120, seconds=3)
    clean, stance = takes.jittery(made.motion, 0.02, 0.0002), made.stances[0][1]
    at, rotations = stance.start + round(phase * (stance.stop - stance.start)), clean.rotations.copy()
    own = slice(at, at + frames), PARTS.legs[0].ball
    rotations[own] = multiply(rotations[own], turn(pitch=np.radians(degrees)))
    good, glitched = fix(clean).motion, fix(replace(clean, rotations=rotations)).motion
    assert moved_m(good, glitched, LEGS) < 0.012 and max(measures.jolts(glitched, good, made).values()) < 1.1


@pytest.mark.parametrize("character", [Character(), SHOD], ids=["bare", "shod"])
@pytest.mark.parametrize("fps", [24, 30])
def test_a_short_fast_cycle_has_a_contact_for_each_foot(fps, character):
    given = stunts.keyed_run(fps)
    result = fix(given, character=character)
    assert {contact.effector for contact in result.analysis.contacts} == {"left_foot", "right_foot"}
    assert norm(result.analysis.ground.treadmill_m_s) == pytest.approx(0.4 * 2 * np.pi / 0.5, rel=0.15)
    assert moved_m(given, result.motion, LEGS) < 0.05


def test_a_shod_run_that_digs_in_comes_to_rest_on_its_stage():
    fixed = fix(stunts.keyed_run(dig_m=0.05), character=SHOD).motion
    lowest_m = measures.soles_m(fixed, WALK)[..., 2].min((0, 2))
    assert np.abs(lowest_m).max() < 0.005


def test_a_shod_jump_pose_is_not_pulled_down():
    pose = takes.dangling(seconds=2, swing_deg=0).motion
    given = takes.moved(pose, np.outer(0.05 * np.sin(np.linspace(0, 2 * np.pi, pose.frames)) - 0.1, UP))
    assert moved_m(given, fix(given, character=SHOD).motion) < 0.005


@pytest.mark.parametrize("make", [takes.lying, takes.kneeling, takes.hanging])
def test_a_shoe_knows_its_sole_in_a_clip_that_never_stands_on_it(make):
    for sole in analyse(make().motion, character=SHOD).body.soles:
        np.testing.assert_allclose(sole.up, UP, atol=1e-6)


@pytest.mark.parametrize(("speed_m_s", "seconds"), [(0.01, 20), (0.03, 8), (0.1, 8)])
def test_an_idle_that_drifts_stands_upright_over_its_feet(speed_m_s, seconds):
    good = takes.stand(seconds=seconds).motion
    result = fix(takes.moved(good, np.outer(np.arange(good.frames) * good.frame_time_s, [speed_m_s, 0, 0])))
    assert moved_m(good, result.motion) < 0.01
    assert result.report.changes.path_mm == pytest.approx(1000 * speed_m_s * seconds, rel=0.05)


@pytest.mark.parametrize(("first", "last", "gain"), [(0.5, 1, 1.4), (0.5, 1, 0.6), (0.4, 0.6, 2)])
def test_a_path_that_is_wrong_in_part_is_fixed_there(first, last, gain):
    made = takes.walk(seconds=12)
    share, steps_m = np.arange(made.motion.frames) / made.motion.frames, np.gradient(path_m(made.motion), axis=0)
    error_m = np.cumsum(steps_m * (gain - 1) * ((share >= first) & (share < last))[:, None], axis=0)
    result = fix(takes.moved(made.motion, np.pad(error_m, [(0, 0), (0, 1)])))
    off_m = norm(path_m(result.motion) - path_m(made.motion))
    assert off_m[share < first - 0.1].max() < 0.02 and off_m[-1] < 0.2 * norm(error_m[-1])
    assert set(modes(result.analysis)) == {"plant"}
    assert np.median(measures.slides_mm(result.motion, made, trim_s=0.033)) < 2


@pytest.mark.parametrize("roll_deg", [-14, 0, 10])
def test_a_pointed_shoe_is_not_taken_to_stand_on_its_edge(roll_deg):
    box_m = np.array([(x, y, z) for x in (-0.05, 0.05) for y in (-0.2, 0.06) for z in (-0.08, -0.02)])
    pointed = turn(pitch=np.radians(40))
    true_up = rotate(pointed, UP)
    seen = rotate(pointed, rotate(from_axis_angle(np.array([0.0, 1, 0]), np.radians(roll_deg)), UP))
    found = flat_up(Shoe(rotate(pointed, box_m), np.zeros(8)), seen, UP)
    assert np.degrees(angle_between(found, true_up)) < 2


@pytest.mark.parametrize("rise_m", [-0.04, 0.04])
def test_a_cycle_whose_root_drifts_in_height_ends_on_the_floor(rise_m):
    made = takes.cycle(fps=60)
    fixed = fix(takes.moved(made.motion, np.outer(np.linspace(0, rise_m, made.motion.frames), UP))).motion
    heights_m = world_positions_m(fixed)[[0, -1], 0, 2]
    assert abs(heights_m[1] - heights_m[0]) < 0.003
