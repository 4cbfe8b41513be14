from dataclasses import replace

import measures
import numpy as np
import pytest
import takes

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.body.mapping import map_body
from gaitrig.core.correct.settings import Settings
from gaitrig.core.errors import GaitRigError
from gaitrig.core.gait.contacts import Contact
from gaitrig.core.maths.progress import finish
from gaitrig.core.maths.rotations import dot
from gaitrig.core.pipeline import analyse, fix, fix_steps

WALK = takes.walk()
SLIDING = takes.drifting(WALK.motion)
PARTS = map_body(WALK.motion)


def slides_mm(motion, made):
    return np.array(measures.slides_mm(motion, made, trim_s=0.033))


def assert_planted(motion, made):
    slides = slides_mm(motion, made)
    assert np.median(slides) < 2
    assert np.percentile(slides, 90) < 5


def floor_m(motion, made):
    return np.median(measures.heights_mm(motion, made)[made.planted]) / 1000


@pytest.mark.parametrize("fps", [20, 60, 240])
@pytest.mark.parametrize("make", [takes.walk, takes.run, takes.backwards, takes.start_and_stop, takes.jumps])
def test_a_drifting_take_is_planted_with_no_pop(make, fps):
    made = make(fps=fps)
    given = takes.drifting(made.motion)
    fixed = fix(given).motion
    assert_planted(fixed, made)
    assert measures.sink_mm(fixed, made, floor_m(fixed, made)) < 6  # of the true heel, which bones do not show
    assert max(measures.jolts(fixed, given, made).values()) < 1.3


@pytest.mark.parametrize("make", [takes.walk, takes.run, takes.tiptoe, takes.twist, takes.stairs, takes.slope])
@pytest.mark.parametrize("toes", [True, False])
def test_a_good_take_is_left_nearly_alone(make, toes):
    given = make(toes=toes, fps=60).motion
    before, after = (world_positions_m(one) for one in (given, fix(given).motion))
    moved = (after - after[:, [PARTS.pelvis]]) - (before - before[:, [PARTS.pelvis]])
    assert np.percentile(np.linalg.norm(moved, axis=-1).max(1), 95) < 0.025
    assert np.abs(after - before)[..., 2].max() < 0.025


def test_only_the_legs_and_the_root_path_change():
    fixed = fix(SLIDING).motion
    others = sorted(set(range(len(fixed.skeleton.names))) - {joint for leg in PARTS.legs for joint in leg.joints})
    assert np.array_equal(fixed.rotations[:, others], SLIDING.rotations[:, others])
    assert fixed.translations_m.keys() == SLIDING.translations_m.keys()


def test_the_global_level_undoes_a_wrong_scale_and_turns_no_joint():
    ((root, path),) = WALK.motion.translations_m.items()
    given = replace(WALK.motion, translations_m={root: path[0] + (path - path[0]) * [1.2, 1.2, 1]})
    fixed = fix(given, Settings(level="global")).motion
    assert np.array_equal(fixed.rotations, given.rotations)
    assert np.abs(fixed.translations_m[root] - path).max() < 0.01 * np.ptp(path[:, 1])


@pytest.mark.parametrize("spoil", [takes.tilted, takes.wandering_floor])
@pytest.mark.parametrize("make", [takes.walk, takes.run])
def test_a_tilted_or_wandering_floor_comes_out_level(make, spoil):
    made = make(seconds=9)
    fixed = fix(spoil(made.motion)).motion
    assert np.ptp(np.percentile(measures.heights_mm(fixed, made)[made.planted], [5, 95])) < 5
    assert_planted(fixed, made)


@pytest.mark.parametrize("made", [takes.stairs(), takes.stairs(down=True), takes.slope(), takes.slope(degrees=-10)])
def test_stairs_and_slopes_are_kept(made):
    fixed = fix(takes.drifting(made.motion)).motion
    assert_planted(fixed, made)
    climb, true_climb = (np.ptp(world_positions_m(one)[:, PARTS.pelvis, 2]) for one in (fixed, made.motion))
    assert climb == pytest.approx(true_climb, abs=0.06)


@pytest.mark.parametrize("run", [False, True])
def test_a_treadmill_stays_in_place_with_the_foot_at_its_speed(run):
    made = takes.treadmill(run=run, seconds=12, fps=60)
    result = fix(takes.shaky(made.motion))
    assert_planted(result.motion, replace(made, treadmill_m_s=tuple(result.analysis.ground.treadmill_m_s)))
    np.testing.assert_allclose(result.analysis.ground.treadmill_m_s, made.treadmill_m_s, atol=0.05)
    assert np.ptp(world_positions_m(result.motion)[:, PARTS.pelvis, :2], axis=0).max() < 0.2


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("repeats", [False, True])
def test_a_cycle_stays_closed(in_place, repeats):
    made = takes.cycle(in_place=in_place, fps=60, start=0.2)
    ((root, path),) = made.motion.translations_m.items()
    sway = 0.02 * np.sin(np.linspace(0, 2 * np.pi, len(path)))[:, None]
    given = replace(made.motion, translations_m={root: path * [1, 1.15, 1] + sway})
    result = fix(given)
    whole = result.motion
    np.testing.assert_allclose(np.abs(dot(whole.rotations[0], whole.rotations[-1])), 1, atol=1e-12)
    gap = whole.translations_m[root][-1] - whole.translations_m[root][0]
    np.testing.assert_allclose(gap * [1, in_place, 1], 0, atol=1e-9)
    if repeats:
        assert slides_mm(whole, replace(made, treadmill_m_s=tuple(result.analysis.ground.treadmill_m_s))).max() < 5
    else:  # with the repeated last frame left out, it is the same cycle
        cut = fix(given.take(slice(-1))).motion
        assert np.abs(world_positions_m(cut) - world_positions_m(whole)[:-1]).max() < 0.01


@pytest.mark.parametrize("settings", [Settings(denoise=True), Settings(range_s=(0.0, 0.6))])
def test_a_cycle_stays_closed_when_denoised_or_fixed_in_part(settings):
    fixed = fix(takes.cycle(in_place=True, start=0.2).motion, settings).motion
    np.testing.assert_allclose(*world_positions_m(fixed)[[0, -1]], atol=1e-6)


@pytest.mark.parametrize("level", ["global", "smooth"])
def test_a_range_leaves_other_frames_identical_and_eases(level):
    fixed = fix(SLIDING, Settings(level=level, range_s=(2.0, 4.5))).motion
    outside = np.r_[0:61, 135 : fixed.frames]
    assert np.array_equal(world_positions_m(fixed)[outside], world_positions_m(SLIDING)[outside])
    assert not np.array_equal(world_positions_m(fixed), world_positions_m(SLIDING))
    assert np.abs(world_positions_m(fixed) - world_positions_m(SLIDING))[[61, 134]].max() < 0.01
    assert measures.jolts(fixed, SLIDING, WALK)["knee"] < 1.5
    if level == "smooth":
        assert np.median(slides_mm(fixed.take(slice(70, 126)), WALK.take(slice(70, 126)))) < 2


def test_strength_scales_the_correction():
    none, half = (fix(SLIDING, Settings(strength=strength)).motion for strength in (0.0, 0.5))
    assert np.array_equal(none.rotations, SLIDING.rotations)
    assert np.median(slides_mm(half, WALK)) == pytest.approx(np.median(slides_mm(SLIDING, WALK)) / 2, rel=0.2)


def test_a_foot_that_is_switched_off_keeps_its_leg():
    fixed = fix(takes.shaky(WALK.motion), Settings(right=False)).motion
    joints = PARTS.legs[1].joints
    assert np.array_equal(fixed.rotations[:, joints], takes.shaky(WALK.motion).rotations[:, joints])
    assert np.median(slides_mm(fixed, WALK)[: len(WALK.stances[0])]) < 2


@pytest.mark.parametrize("mode", ["slide", "suppressed"])
def test_a_foot_that_is_meant_to_slide_does(mode):
    made = takes.stand()
    given = takes.shaky(made.motion)
    left, right = slides_mm(fix(given, edits=[Contact("left_foot", 0, 6, mode=mode, origin="user")]).motion, made)
    assert left > 100 > 10 > right


def test_the_users_pivot_is_the_point_that_stays():
    made = takes.twist()
    edit = Contact("left_foot", 0, 6, origin="user", pivot="toe_end")
    travel = np.ptp(measures.soles_m(fix(made.motion, edits=[edit]).motion, made)[:, 0, :, :2], axis=0).max(1)
    assert travel[2] < 0.003 < 0.02 < travel[1]


def test_a_contact_goes_to_its_target():
    made = takes.stand()
    target = measures.soles_m(made.motion, made)[0, 0, 1] + [0.05, -0.1, 0]
    fixed = fix(made.motion, edits=[Contact("left_foot", 0, 6, origin="user", target_m=tuple(target))]).motion
    assert np.abs(measures.soles_m(fixed, made)[:, 0, 1] - target).max() < 0.003


def test_a_long_take_has_no_seam_between_windows():
    made = takes.walk(seconds=55, fps=120)
    given = takes.drifting(made.motion)
    result = fix(given)
    assert slides_mm(result.motion, made).max() < 3
    assert not result.report.problems


def test_a_calibration_pose_is_left_alone():
    given = takes.t_posed(SLIDING)
    result = fix(given)
    assert result.analysis.skip_frames == 1
    assert np.array_equal(world_positions_m(result.motion)[0], world_positions_m(given)[0])
    np.testing.assert_allclose(world_positions_m(result.motion)[1:], world_positions_m(fix(SLIDING).motion), atol=1e-6)


@pytest.mark.parametrize("frames", [1, 2, 3, 5])
@pytest.mark.parametrize("fps", [20, 240])
def test_the_shortest_takes_work(frames, fps):
    given = takes.stand(fps=fps).motion.take(slice(frames))
    np.testing.assert_allclose(world_positions_m(fix(given).motion), world_positions_m(given), atol=0.005)


def test_a_take_with_no_contacts_is_unchanged():
    given = takes.lying().motion
    result = fix(given)
    assert np.array_equal(world_positions_m(result.motion), world_positions_m(given))
    assert result.analysis.notes[0] == "No foot rests on the ground"


def test_the_report_agrees_with_an_independent_measure_and_names_poor_frames():
    report = fix(SLIDING, Settings(range_s=(0.0, 3.0))).report
    assert report.before.slide_mm == pytest.approx(np.median(slides_mm(SLIDING, WALK)), rel=0.25)
    slides = [one for one in report.problems if "slides" in one.text]
    assert slides
    assert min(one.last_frame for one in slides) > 80
    assert not fix(SLIDING).report.problems


def test_progress_rises_to_the_end():
    shares = list(fix_steps(SLIDING))
    assert shares == sorted(shares)
    assert 0.8 < shares[-1] <= 1


@pytest.mark.parametrize("settings", [Settings(skip_frames=999), Settings(range_s=(20.0, 30.0))])
def test_settings_beyond_the_take_are_refused(settings):
    with pytest.raises(GaitRigError):
        fix(SLIDING, settings)


def test_analysis_keeps_the_users_edits():
    edit = Contact("left_foot", 1.0, 2.0, mode="slide", origin="user")
    (kept,) = (one for one in analyse(SLIDING, edits=[edit]).contacts if one.origin == "user")
    assert (kept.start_s, kept.end_s, kept.mode) == (1.0, 2.0, "slide")


def test_the_analysis_of_a_loop_serves_its_fix_with_all_its_laps():
    motion = takes.drifting(takes.cycle().motion)
    known = analyse(motion)
    result = finish(fix_steps(motion, known=known))
    assert result.analysis.body is known.body
    assert np.array_equal(result.motion.rotations, fix(motion).motion.rotations)
    once = finish(fix_steps(motion, Settings(cyclic=True), known=analyse(motion, Settings(cyclic=False))))
    assert np.array_equal(once.motion.rotations, result.motion.rotations)
