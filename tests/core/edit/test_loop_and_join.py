import json
from dataclasses import replace
from functools import cache

import corpus
import edits
import measures
import numpy as np
import pytest
import takes
from takes import stunts

from gaitrig.cli import main
from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.edit.clip import Source, prepare_steps
from gaitrig.core.edit.join import join
from gaitrig.core.edit.loop import loop
from gaitrig.core.edit.pelvis import heading_rad, moved, pelvis_of
from gaitrig.core.edit.seams import distances_m, features
from gaitrig.core.edit.splice import Piece, spliced
from gaitrig.core.errors import GaitRigError
from gaitrig.core.formats.bvh import read_bvh, write_bvh
from gaitrig.core.maths.progress import finish
from gaitrig.core.maths.rotations import norm

WALK, RUN = takes.walk(seconds=4), takes.run(seconds=3)
STRIDE_S = np.diff([stance.start for stance in takes.walk(fps=240).stances[1]])[1:].mean() / 240


def prepared(*motions):
    return finish(prepare_steps([Source(f"clip {number}", motion) for number, motion in enumerate(motions)]))


@cache
def walk_and_run():
    return prepared(WALK.motion, RUN.motion)


def true_slide_mm(result, treadmill_m_s=(0, 0)):
    """Of the generator's own soles, wherever one is on the floor for three frames running."""
    soles = measures.soles_m(result.motion, WALK)
    steps = norm(np.diff(soles, axis=0) - np.array([*treadmill_m_s, 0]) * result.motion.frame_time_s).min(2)
    down = soles[..., 2].min(2) < 0.001
    return 1000 * np.percentile(steps[1:-1][down[:-3] & down[3:]], 90)


def assert_planted(result):
    slides = edits.slides_mm(result)
    assert np.median(slides) < 2 and np.percentile(slides, 90) < 5


def test_twenty_laps_do_not_drift():
    clip = walk_and_run()[0]
    made = loop(clip, 20)
    at, period = world_positions_m(made.result.motion), (made.result.motion.frames - 1) // 20
    laps = np.diff(at[::period], axis=0)
    assert np.abs(laps - laps[0, 0]).max() < 1e-9 and abs(laps[0, 0, 2]) < 1e-9
    assert made.strides == 1 and made.period_s == pytest.approx(STRIDE_S, abs=0.02)
    assert made.speed_m_s == pytest.approx(norm(laps[0, 0]) / made.period_s)
    assert made.speed_m_s == pytest.approx(norm(np.ptp(world_positions_m(WALK.motion)[:, 0], axis=0)) / 4, rel=0.03)
    assert_planted(made.result)
    assert true_slide_mm(made.result) < 0.5
    seam = slice(period - 6, period + 7)
    assert (edits.peaks(made.result.motion, clip.parts, seam) <= edits.peaks(clip.motion, clip.parts)).all()


@pytest.mark.usefixtures("few_seams_tried")
def test_a_loop_in_place_is_planted_on_a_treadmill_of_the_reported_speed():
    made = loop(walk_and_run()[1], 3, in_place=True)
    at = world_positions_m(made.result.motion)
    assert np.abs(at[-1] - at[0]).max() < 1e-9
    assert true_slide_mm(made.result, (0, made.speed_m_s)) < 0.5


@pytest.mark.usefixtures("few_seams_tried")
def test_a_turning_take_that_starts_and_stops_gives_a_straight_stride():
    (clip,) = prepared(takes.start_and_stop().motion)
    place = pelvis_of(clip.motion, clip.parts)[0]
    bent = moved(clip.motion, clip.parts, 0.05 * place[:, 1], np.zeros(3), np.zeros(3))
    made = loop(prepared(bent)[0], 4)
    heading = heading_rad(made.result.motion, clip.parts)
    assert made.strides == 1 and made.speed_m_s > 0.8 and heading[-1] == pytest.approx(heading[0])


@pytest.mark.usefixtures("few_seams_tried")
def test_a_treadmill_stays_in_place_a_cycle_stays_whole_and_a_stand_idles():
    cycle = takes.cycle().motion
    treadmill, whole, idle = (
        loop(prepared(one)[0]) for one in (takes.treadmill(seconds=1.5).motion, cycle, takes.stand(seconds=2).motion)
    )
    assert treadmill.result.analysis.ground.in_place and treadmill.speed_m_s > 1
    assert whole.result.motion.frames in (cycle.frames, cycle.frames + 1)
    assert (idle.strides, idle.speed_m_s) == (0, 0)


def test_what_cannot_loop_says_why():
    with pytest.raises(GaitRigError, match="clip 0: no stretch of it ends as it begins"):
        loop(prepared(WALK.motion.take(slice(20)))[0])
    with pytest.raises(GaitRigError, match="repeated 0 times"):
        loop(walk_and_run()[0], 0)


def test_the_metric_ignores_place_and_heading_but_not_velocity_or_contacts():
    clip = walk_and_run()[0]
    rows = features(clip)
    elsewhere = replace(clip, motion=moved(clip.motion, clip.parts, 2.0, np.zeros(3), np.array([5.0, -3, 0])))
    backwards = replace(clip, motion=clip.motion.take(slice(None, None, -1)), contacts=())
    lifted = features(replace(clip, contacts=()))
    assert np.abs(features(elsewhere) - rows).max() < 1e-9
    assert norm(lifted - rows).min() > 0.05
    assert norm(features(backwards)[::-1] - lifted).min() > 0.2
    assert distances_m(rows[:5], rows[40:45]) == pytest.approx(norm(rows[:5, None] - rows[40:45]))


def test_pieces_that_follow_on_make_no_seam():
    clip = walk_and_run()[0]
    motion, contacts, _ = spliced([Piece(clip, 0, 30), Piece(clip, 30, 30), Piece(clip, 30, clip.motion.frames - 1)])
    assert np.array_equal(motion.rotations, clip.motion.rotations) and len(contacts) == len(clip.contacts)


def test_a_walk_joins_a_run_that_was_captured_elsewhere():
    walk, run = walk_and_run()
    run = replace(run, motion=moved(run.motion, run.parts, 2.5, np.zeros(3), np.array([4.0, 9, 0])))
    made = join([walk, run, walk])
    motion, own = made.result.motion, np.maximum(*(edits.peaks(one.motion, walk.parts) for one in (walk, run)))
    place = pelvis_of(motion, walk.parts)[0]
    assert np.abs(place[:, 0]).max() < 0.3 and (np.diff(place[:, 1]) < 0).all()
    assert motion.frames > 0.6 * (2 * walk.motion.frames + run.motion.frames)
    for seam in made.seams:  # no frames of the two are alike, and an ankle ends 4% over the run's own peak
        assert (edits.peaks(motion, walk.parts, slice(seam.frame - 12, seam.frame + 13)) <= 1.05 * own).all()
    assert_planted(made.result)
    assert true_slide_mm(made.result) < 0.5


@pytest.mark.parametrize("frames", [45, 62])
def test_a_short_walk_and_its_twin_gain_a_stride(frames):
    (clip,) = prepared(takes.jittery(WALK.motion).take(slice(frames)))
    assert join([clip, clip]).result.motion.duration_s - clip.motion.duration_s == pytest.approx(STRIDE_S, abs=0.07)


@pytest.mark.usefixtures("few_seams_tried")
def test_the_commands_write_files_and_figures(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_bvh("a.bvh", WALK.motion.take(slice(45)))
    write_bvh("b.bvh", takes.walk(seconds=1.5, fps=60, size=0.8, toes=False).motion)
    assert main(["loop", "a.bvh", "-o", "loop.bvh", "--repeat", "2", "--in-place", "--json"]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert figures["in_place"] and read_bvh("loop.bvh").motion.frames == round(60 * figures["period_s"]) + 1
    assert main(["join", "a.bvh", "b.bvh", "-o", "both.bvh"]) == 0
    assert read_bvh("both.bvh").motion.skeleton.names == read_bvh("a.bvh").motion.skeleton.names
    assert [
        main(["join", *inputs, "-o", out]) for inputs, out in ((["a.bvh"], "c.bvh"), (["a.bvh", "b.bvh"], "b.bvh"))
    ] == [2, 2]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.bvh", "b.bvh", "both.bvh", "loop.bvh"]


@corpus.needs_corpus
def test_real_walks_loop_and_join_with_calm_seams():
    clips = prepared(*(read_bvh(corpus.MOCAP / name).motion for name in ("cmu/02_01.bvh", "xia/neutral_01_000.bvh")))
    own = [edits.peaks(clip.motion, clip.parts) for clip in clips]
    looped, joined = loop(clips[0], 2), join(clips)
    for result, seam, most in (
        (looped.result, looped.result.motion.frames // 2, own[0]),
        (joined.result, joined.seams[0].frame, np.maximum(*own)),
    ):
        assert_planted(result)
        assert (edits.peaks(result.motion, clips[0].parts, slice(seam - 30, seam + 31)) <= most).all()


def test_a_lap_that_slides_and_takes_no_step_keeps_its_travel():
    made = loop(prepared(stunts.shuffle(seconds=5))[0], repeat=2)
    assert made.strides == 0 and made.speed_m_s == pytest.approx(0.6, rel=0.03)
    assert made.result.report.changes.joint_mm < 20
