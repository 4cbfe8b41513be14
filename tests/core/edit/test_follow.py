from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import takes
from corpus import MOCAP, needs_corpus
from edits import peaks, slides_mm

from gaitrig.core.body.body import track
from gaitrig.core.body.parts import FEET
from gaitrig.core.edit.clip import Source, prepare_steps
from gaitrig.core.edit.following import follow as following
from gaitrig.core.edit.following import graph
from gaitrig.core.edit.following.follow import circle_from, follow
from gaitrig.core.edit.following.graph import on_cycles
from gaitrig.core.edit.following.path import FloorPath
from gaitrig.core.edit.pelvis import heading_rad, pelvis_of
from gaitrig.core.edit.seams import calm_steps
from gaitrig.core.errors import GaitRigError
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.maths.progress import finish
from gaitrig.core.maths.rotations import norm

ARC = np.linspace(0, np.pi, 400)
HALF = 2 * np.stack([np.sin(ARC), 1 - np.cos(ARC)], 1)
S_CURVE = FloorPath.through(np.vstack([HALF, HALF * (-1, 1) + (0, 4)]))
CIRCLE = FloorPath.circle(3, np.zeros(2), 0.0)
TAKES = {
    "walk": lambda: takes.walk(seconds=2.3),
    "treadmill": lambda: takes.treadmill(seconds=2.3),
    "run": lambda: takes.run(seconds=2),
    "left": lambda: takes.walk(seconds=4, turn_deg_s=30),
    "right": lambda: takes.walk(seconds=4, turn_deg_s=-30),
    "stand": lambda: takes.stand(seconds=1),
    "stop": lambda: takes.start_and_stop(seconds=7),
    "back": lambda: takes.backwards(seconds=3),
}


@cache
def clip(name):
    return finish(prepare_steps([Source(name, TAKES[name]().motion)]))[0]


def pelvis_m(made):
    return pelvis_of(made.result.motion, made.result.analysis.body.parts)[0][:, :2]


def assert_follows(made, path):
    went, slides = pelvis_m(made), slides_mm(made.result)
    gaps = norm(went[:, None] - path.points_m).min(1)
    assert gaps.max() - 0.015 < made.worst_m < 0.15
    assert norm(went[[0, -1]] - path.points_m[[0, -1]]).max() < 0.1
    assert np.median(slides) < 2
    assert np.percentile(slides, 90) < 5


def aside_deg(made):
    step = np.gradient(pelvis_m(made), axis=0)
    facing = heading_rad(made.result.motion, made.result.analysis.body.parts) - np.pi / 2
    return np.degrees(np.abs(np.angle(np.exp(1j * (facing - np.arctan2(step[:, 1], step[:, 0]))))))


@pytest.mark.parametrize(("name", "path"), [("walk", S_CURVE), ("treadmill", CIRCLE), ("run", S_CURVE)])
def test_one_short_straight_clip_is_bent_along_the_path(name, path):
    made, own = follow([clip(name)], path), clip(name)
    assert_follows(made, path)
    assert aside_deg(made).max() < 25
    assert (peaks(made.result.motion, own.parts)[1:3] < 1.25 * peaks(own.motion, own.parts)[1:3]).all()


@pytest.mark.parametrize("names", [["walk"], ["walk", "left", "right"]])
def test_seams_are_no_more_abrupt_than_the_clips(names, monkeypatch):
    clips, pieces = [clip(name) for name in names], []
    monkeypatch.setattr(following, "calm_steps", lambda chosen: pieces.extend(chosen) or calm_steps(chosen))
    made = follow(clips, FloorPath.through([(0, 0), (0, 6)]))
    own = np.max([peaks(one.motion, one.parts) for one in clips], 0)
    assert made.seams > 1
    for seam in np.cumsum([piece.last - piece.first for piece in pieces])[: made.seams]:
        assert (peaks(made.result.motion, clips[0].parts, slice(max(0, seam - 12), seam + 13)) <= own).all()


def test_a_planted_foot_does_not_turn_with_the_body():
    result = follow([clip("walk")], FloorPath.through(0.75 * HALF)).result
    soles = track(result.motion, result.analysis.body).soles_m
    for contact in result.analysis.contacts:
        along = np.diff(soles[contact.frames(1 / 30, len(soles)), FEET.index(contact.effector), :2], axis=1)[:, 0]
        assert np.ptp(np.unwrap(np.arctan2(along[:, 1], along[:, 0]))) < np.radians(3)  # the body turns 28 degrees


def test_a_runner_leans_into_the_turn():
    result = follow([clip("run")], FloorPath.through(1.5 * HALF)).result
    balls = track(result.motion, result.analysis.body).soles_m[:, :, 1, :2]
    assert 3.1 < norm(balls - (0, 3)).mean() < 3.3


def test_the_clips_own_turns_are_used_and_a_stand_is_not():
    clips = [clip(name) for name in ("walk", "left", "right", "stand")]
    made = follow(clips, S_CURVE)
    assert_follows(made, S_CURVE)
    straight, left, right, stood = made.seconds
    assert (min(left, right) > 4, straight < 2, stood) == (True, True, 0)
    assert sum(made.seconds) == pytest.approx(made.result.motion.duration_s)
    assert "Nothing of stand was used." in made.notes
    assert follow(clips[:3], FloorPath.through([(0, 0), (0, 4)])).seconds[1:] == (0, 0)


def test_it_keeps_walking_though_its_clip_stops():
    made = follow([clip("stop")], S_CURVE)
    assert_follows(made, S_CURVE)
    assert norm(np.diff(pelvis_m(made), axis=0)).min() * 30 > 0.7


@pytest.mark.parametrize(
    "points", [[(0, 0), (3, 0), (3, 3)], [(0, 0), (3, 0), (0, 0)], 0.15 * HALF, [(0, 0), (0.5, 0)]]
)
def test_corners_and_tight_curves_are_taken_in_short_steps(points):
    own, made = clip("walk"), follow([clip("walk")], FloorPath.through(points))
    assert norm(pelvis_m(made)[:, None] - np.array(points)).min(0).max() - 0.025 < made.worst_m < 0.2
    assert np.median(slides_mm(made.result)) < 2
    assert np.abs(np.diff(heading_rad(made.result.motion, own.parts))).max() * 30 < 4
    assert (peaks(made.result.motion, own.parts)[1:3] < 2 * peaks(own.motion, own.parts)[1:3]).all()


def test_a_corner_that_is_cut_is_reported():
    made = follow([clip("run")], FloorPath.through([(0, 0), (6, 0), (0, 1)]))
    assert made.worst_m == pytest.approx(norm(pelvis_m(made) - (6, 0)).min(), abs=0.02)
    assert "leaves the path" in made.notes[0]


def test_a_long_path_does_not_drift():
    path = FloorPath.circle(-8, np.zeros(2), 0.0)
    went = pelvis_m(follow([clip("walk")], path))
    assert np.abs(norm(went - (0, -8)) - 8).max() < 0.06


def test_a_circle_starts_as_the_clip_does():
    assert circle_from(clip("walk"), 2).points_m.mean(0) == pytest.approx((2, 0), abs=0.15)


@pytest.mark.usefixtures("few_seams_tried")
def test_backwards_is_the_last_resort_and_a_stand_is_refused():
    assert follow([clip("back"), clip("walk")], FloorPath.through([(0, 0), (2, 0)])).seconds[0] == 0
    made = follow([clip("back")], FloorPath.through(HALF))
    assert (aside_deg(made).min() > 140, "forwards" in made.notes[0]) == (True, True)
    with pytest.raises(GaitRigError, match="stand: it does not walk"):
        follow([clip("stand")], CIRCLE)


def test_the_graph_has_no_dead_end_and_blocks_do_not_change_it(monkeypatch):
    noisy = replace(clip("stop"), motion=takes.jittery(clip("stop").motion))
    whole = finish(graph.graph_steps([noisy]))
    assert (whole.leaves != whole.lands).any()
    assert set(whole.ends) <= set(whole.leaves)
    monkeypatch.setattr(graph, "_BLOCK", 1)
    parted = finish(graph.graph_steps([noisy]))
    assert {*zip(parted.leaves, parted.lands)} == {*zip(whole.leaves, whole.lands)}


@pytest.mark.parametrize("seed", range(10))
def test_cycles_are_those_of_the_transitive_closure(seed):
    sources, targets = np.random.default_rng(seed).integers(0, 30, (2, 40))
    reaches = np.zeros((30, 30), bool)
    reaches[sources, targets] = True
    for _ in range(5):
        reaches |= reaches @ reaches
    assert (on_cycles(30, sources, targets) == reaches.diagonal()).all()


def test_a_cycle_may_be_deeper_than_the_stack():
    nodes = np.arange(20_000)
    assert on_cycles(20_001, nodes, np.roll(nodes, 1)).sum() == 20_000


@needs_corpus
@pytest.mark.parametrize(
    ("names", "path"),
    [
        (["mixamo/run_in_place"], CIRCLE),
        (["bandai/dataset-2_walk-turn-left_normal_001", "bandai/dataset-2_walk-turn-right_normal_001"], S_CURVE),
    ],
)
def test_real_captures(names, path):
    read = [read_bvh(MOCAP / f"{name}.bvh") for name in names]
    clips = finish(prepare_steps([Source("", one.motion, skip_frames=one.skip_frames) for one in read]))
    assert_follows(follow(clips, path), path)
