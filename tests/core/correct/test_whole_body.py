"""On bare skeletons, measured by the joints alone."""

from dataclasses import replace

import corpus
import numpy as np
import pytest
import takes
from takes import hands, touching
from takes.touching import at

from gaitrig.core.anim.motion import Motion
from gaitrig.core.correct.posture import solve
from gaitrig.core.correct.settings import Settings
from gaitrig.core.figure.design import Design
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.gait.contacts import Contact
from gaitrig.core.maths.least_squares import Problem, Rows, Term
from gaitrig.core.maths.rotations import norm
from gaitrig.core.onto_figure import onto_figure
from gaitrig.core.pipeline import fix, retarget, retarget_steps

BUILDS = {
    "long thighs": ((1.25, ("LeftLeg", "RightLeg")), (0.75, ("Foot",))),
    "long shins": ((0.8, ("LeftLeg", "RightLeg")), (1.2, ("Foot",))),
    "short arms": ((0.8, ("ForeArm", "Hand")), (1.4, ("LeftArm", "RightArm"))),
    "long arms": ((1.3, ("ForeArm", "Hand")),),
    "narrow": ((0.2, ("LeftArm", "RightArm")), (1.5, ("UpLeg",))),
}


def rig(build):
    motion = takes.stand(1.0).motion
    for factor, names in BUILDS[build]:
        motion = hands.scaled(motion, factor, names)
    return replace(Motion.at_rest(motion.skeleton), translations_m={0: motion.translation_m(0)[:1]})


def jolt_m(motion, name):
    return norm(np.diff(at(motion, name), 2, axis=0)).max()


@pytest.mark.parametrize("fps", [30, 120])
@pytest.mark.parametrize("build", ["long thighs", "long shins"])
def test_knees_rest_as_high_as_the_performers(build, fps):
    source = takes.kneeling(fps=fps).motion
    result, alone = (retarget(source, rig(build), Settings(hands=one)) for one in (True, False))
    landed = slice(fps // 5, None)
    wanted_m = at(source, "LeftLeg")[landed, 2]
    assert at(result.motion, "LeftLeg")[landed, 2] == pytest.approx(wanted_m, abs=0.015)
    assert result.report.body["after"].missed_contacts == 0 < result.report.body["before"].missed_contacts
    assert np.abs(at(alone.motion, "LeftLeg")[landed, 2] - wanted_m).min() > 0.03


def test_a_knee_that_drifts_is_planted_and_one_that_holds_is_left_alone():
    motion = takes.kneeling().motion
    assert np.array_equal(fix(motion).motion.rotations, motion.rotations)
    drift_m = np.outer(np.linspace(0, 0.3, motion.frames), (1, 0, 0))
    fixed = fix(takes.moved(motion, drift_m)).motion
    assert norm(np.ptp(at(fixed, "LeftLeg"), axis=0)) < 0.08


def test_a_users_contact_brings_a_knee_down_and_none_lets_it_be():
    motion = takes.kneeling(after_walking=True).motion
    last = slice(-30, None)
    raised = takes.moved(
        motion, np.outer(np.clip(np.arange(motion.frames) / 30 - motion.duration_s + 2.5, 0, 1), (0, 0, 0.12))
    )
    edit = Contact("left_knee", motion.duration_s - 1, motion.duration_s, origin="user")
    assert at(fix(raised, edits=[edit]).motion, "LeftLeg")[last, 2] == pytest.approx(0.055, abs=0.01)
    assert at(fix(raised, edits=[replace(edit, mode="suppressed")]).motion, "LeftLeg")[last, 2].min() > 0.1


@pytest.mark.parametrize("fps", [30, 120])
@pytest.mark.parametrize("build", ["short arms", "long arms"])
def test_claps_meet_and_still_open(build, fps):
    source = touching.clap(fps)
    had_m, has_m = (
        norm(at(one, "LeftHand") - at(one, "RightHand")) for one in (source, retarget(source, rig(build)).motion)
    )
    nearest = np.round(np.array([0.25, 0.75, 1.25, 1.75]) * fps).astype(int)
    assert has_m[nearest] == pytest.approx(had_m[nearest], abs=0.006)
    assert has_m.min() > had_m.min() - 0.006 and np.ptp(has_m) > 0.6 * np.ptp(had_m)


@pytest.mark.parametrize("build", ["short arms", "long arms"])
@pytest.mark.parametrize(("part", "joint"), [("hips", "LeftUpLeg"), ("chest", "Chest"), ("head", "Head")])
def test_a_hand_rests_at_the_same_place_of_another_body(part, joint, build):
    source = touching.hand_on(part)
    results = (retarget(source, rig(build), Settings(hands=one)).motion for one in (True, False))
    had_m, has_m, bare_m = (at(one, "LeftHand") - at(one, joint) for one in (source, *results))
    assert norm(has_m - had_m).max() < 0.02 < 0.04 < norm(bare_m - had_m).min()


def test_clearance_trades_the_sources_pose_for_room():
    source = takes.walk().motion
    results = [retarget(source, rig("narrow"), Settings(clearance=one)) for one in (0.0, 0.5, 1.0)]
    none, half, full = (one.report.body["after"].overlap_mm for one in results)
    assert none > 30 and half == pytest.approx(none / 2, rel=0.3) and full < 0.2 * none
    out_m = [np.abs((at(one.motion, "LeftHand") - at(one.motion, "Hips"))[:, 0]).min() for one in results]
    assert out_m[0] < out_m[1] < out_m[2]
    assert jolt_m(results[2].motion, "LeftHand") < 1.3 * jolt_m(results[0].motion, "LeftHand")
    assert at(results[2].motion, "LeftFoot") == pytest.approx(at(results[0].motion, "LeftFoot"), abs=1e-9)


def test_windows_leave_no_seam(monkeypatch):
    source, target = takes.walk(10.0).motion, rig("narrow")
    whole = retarget(source, target).motion
    monkeypatch.setattr(solve, "_WINDOW_NODES", 40)
    cut = retarget(source, target).motion
    apart_m = at(cut, "LeftHand") - at(whole, "LeftHand")
    assert 0 < norm(apart_m).max() < 0.01 and norm(np.diff(apart_m, 2, axis=0)).max() < 0.001


def test_a_retarget_can_be_stopped_between_any_two_passes(monkeypatch):
    passes, braked_step = [], solve._braked_step
    monkeypatch.setattr(solve, "_braked_step", lambda *given: passes.append(1) or braked_step(*given))
    steps = retarget_steps(takes.walk(4.0).motion, rig("narrow"))
    shares, done = zip(*((share, len(passes)) for share in steps))
    assert done[-1] > 3 and np.diff(done).max() == 1
    assert list(shares) == sorted(shares)


def test_a_contact_that_cannot_be_met_is_reported():
    edit = Contact("head", 1, 2, origin="user", target_m=(2.0, 0, 1.6))
    report = fix(takes.stand().motion, edits=[edit]).report
    assert report.body["after"].missed_contacts == 1
    assert any(one.text.startswith("head misses its target") for one in report.problems)
    assert "missed contacts" in "\n".join(report.lines())


@pytest.mark.parametrize("seed", range(3))
def test_rows_give_the_dense_least_squares_answer(seed):
    rng, frames, size = np.random.default_rng(seed), 7, 4
    single = Rows(rng.integers(frames, size=30), rng.normal(size=(30, size)), rng.random(30), rng.normal(size=30))
    double = Rows(
        rng.integers(frames - 1, size=9),
        rng.normal(size=(9, size)),
        rng.random(9),
        rng.normal(size=9),
        rng.normal(size=(9, size)),
    )
    dense = np.zeros((39, frames, size))
    dense[np.arange(30), single.frames], dense[np.arange(30, 39), double.frames] = single.factors, double.factors
    dense[np.arange(30, 39), double.frames + 1] = double.next_factors
    dense, weights = dense.reshape(39, -1), np.r_[single.weights, double.weights]
    wanted = np.linalg.solve(
        dense.T * weights @ dense + np.eye(frames * size), dense.T * weights @ np.r_[single.targets, double.targets]
    )
    found = Problem(frames, {"x": size}, [Term({"x": 1.0}, 1.0)], [single, double]).solve()["x"]
    assert found.ravel() == pytest.approx(wanted)


@corpus.needs_corpus
def test_the_figures_stiff_ankle_does_not_swing_its_knee_into_the_floor():
    motion = read_bvh(corpus.MOCAP / "whole-body/0017_ParkourRoll001.bvh").motion.take(slice(216, 408, 4))
    for height_m in (1.6, 1.75):
        result = onto_figure(replace(motion, frame_time_s=1 / 30), Design(height_m=height_m), fit_axes=False).result
        assert result.report.body["after"].floor_mm < 10 and not result.report.body["after"].missed_contacts
