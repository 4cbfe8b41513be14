"""Warps of generated takes, judged by their true stances."""

from dataclasses import replace
from functools import cache

import corpus
import measures
import numpy as np
import pytest
import takes
from edits import slides_mm

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.edit.clip import Source, prepare_steps
from gaitrig.core.edit.pelvis import heading_rad, pelvis_of
from gaitrig.core.edit.warping.bands import Band
from gaitrig.core.edit.warping.offsets import Offset
from gaitrig.core.edit.warping.stride import Pace
from gaitrig.core.edit.warping.warp import Warp, warp
from gaitrig.core.errors import GaitRigError
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.gait.cycle import find_cycle
from gaitrig.core.maths.progress import finish
from gaitrig.core.maths.rotations import from_axis_angle, inverse, multiply, norm, to_rotvec

TAKES = {
    "walk": lambda: takes.walk(seconds=4),
    "turn": lambda: takes.walk(seconds=4, turn_deg_s=45),
    "toeless": lambda: takes.walk(seconds=4, toes=False),
    "back": lambda: takes.backwards(seconds=4),
    "run": lambda: takes.run(seconds=3, fps=60),
    "stand": lambda: takes.stand(seconds=4),
    "treadmill": lambda: takes.treadmill(seconds=4),
    "cycle": takes.cycle,
    "cycle in place": lambda: takes.cycle(in_place=True, start=0.3),
}


def prepared(motion):
    return finish(prepare_steps([Source("take", motion)]))[0]


@cache
def take(name):
    made = TAKES[name]()
    return made, prepared(made.motion)


def speed_m_s(result):
    motion, found = result.motion, result.analysis
    path = pelvis_of(motion, found.body.parts)[0] - found.ground.treadmill_travel_m(motion.frames, motion.frame_time_s)
    return norm((path[-1] - path[0])[:2]) / motion.duration_s


def over_the_sources_stances_mm(result, clip):
    return slides_mm(replace(result, analysis=replace(result.analysis, contacts=clip.contacts)))


def turn_between(before, after):
    return to_rotvec(multiply(inverse(before), after))


def test_nothing_asked_and_unit_gains_change_nothing():
    _, clip = take("walk")
    same = warp(clip, Warp(Pace(1.0), [Band(0, 2, 1), Band(2, np.inf, 1)], footprints=warp(clip, Warp()).homes))
    assert np.array_equal(world_positions_m(same.result.motion), world_positions_m(clip.motion))


@pytest.mark.parametrize(
    ("name", "factor"), [("walk", 1.4), ("turn", 0.6), ("turn", 1.4), ("toeless", 1.4), ("back", 0.6), ("run", 1.4)]
)
def test_a_stride_is_as_asked_with_no_slide_crouch_or_pop(name, factor):
    made, clip = take(name)
    result = warp(clip, Warp(Pace(stride=factor))).result
    assert speed_m_s(result) / speed_m_s(warp(clip, Warp()).result) == pytest.approx(factor, rel=0.015)
    assert np.percentile(slides_mm(result), 90) < 2
    assert measures.sink_mm(result.motion, made) < 5
    assert np.median(over_the_sources_stances_mm(result, clip)) < 2
    assert np.median(measures.slides_mm(result.motion, made, 0.034)) < 2
    was, now = (pelvis_of(one, clip.parts)[0][:, 2] for one in (clip.motion, result.motion))
    assert now.max() > was.max() - (0.08 if name == "run" else 0.02)
    assert measures.jolts(result.motion, clip.motion, made)["knee"] < 1.7
    assert np.abs(heading_rad(result.motion, clip.parts) - heading_rad(clip.motion, clip.parts)).max() < 0.1


def test_a_stand_has_no_stride_to_change():
    _, clip = take("stand")
    result = warp(clip, Warp(Pace(stride=1.4))).result
    assert norm(world_positions_m(result.motion) - world_positions_m(clip.motion)).max() < 0.02


@pytest.mark.parametrize(
    ("name", "speed"), [("walk", 0.5), ("treadmill", 1.5), ("cycle", 1.5), ("cycle in place", 0.5)]
)
def test_a_speed_is_as_asked_and_loops_and_places_are_kept(name, speed):
    _, clip = take(name)
    made = warp(clip, Warp(Pace(speed)))
    motion = made.result.motion
    assert speed_m_s(made.result) / speed_m_s(warp(clip, Warp()).result) == pytest.approx(speed, rel=0.015)
    assert clip.motion.duration_s / motion.duration_s == pytest.approx(speed**0.5, rel=0.03)
    assert np.median(slides_mm(made.result)) < 2
    at = world_positions_m(motion)
    assert (np.ptp(at[:, clip.parts.pelvis], axis=0).max() < 0.2) == (name in ("treadmill", "cycle in place"))
    if "cycle" in name:
        assert np.abs(at[-1] - at[0] - (at[-1, 0] - at[0, 0]) * (name == "cycle")).max() < 3e-4


def test_a_loop_stays_one_under_every_edit():
    _, clip = take("cycle")
    homes = warp(clip, Warp()).homes
    moved = replace(homes[0], place_m=(0.08, 0, 0), heading_rad=0.2)
    offset = Offset(0.0, {clip.parts.spine[0]: np.array([0.3, 0, 0])}, fade_s=0.3)
    made = warp(clip, Warp(Pace(1.2), [Band(0, 2, 1.4)], [offset], [moved], relative=True))
    at = world_positions_m(made.result.motion)
    assert (len(homes), made.missed_footprints, made.missed_offsets) == (2, {}, {})
    assert np.ptp(at[-1] - at[0], axis=0).max() < 3e-4
    assert find_cycle(made.result.motion, clip.parts, None)


@pytest.mark.parametrize("seed", range(3))
def test_offsets_are_met_and_leave_the_rest_alone(seed):
    (made, clip), random = take("walk"), np.random.default_rng(seed)
    joints = clip.parts.pelvis, clip.parts.spine[1], clip.parts.arms[0].elbow
    frames = 50, 50 + int(random.integers(6, 20))
    offsets = [
        Offset(frame / 30, {one: random.normal(0, 0.08, 3) for one in joints}, random.normal([0, 0, -0.1], 0.015))
        for frame in frames
    ]
    warped = warp(clip, Warp(offsets=offsets))
    motion, beyond = warped.result.motion, np.r_[:35, frames[1] + 16 : clip.motion.frames]
    shifts = pelvis_of(motion, clip.parts)[0] - pelvis_of(clip.motion, clip.parts)[0]
    for frame, one in zip(frames, offsets):
        turns = turn_between(clip.motion.rotations[frame, joints], motion.rotations[frame, joints])
        assert turns == pytest.approx(np.array(list(one.rotvecs.values())), abs=1e-9)
        assert shifts[frame] == pytest.approx(one.shift_m, abs=1e-3)
    assert np.array_equal(world_positions_m(motion)[beyond], world_positions_m(clip.motion)[beyond])
    assert (warped.missed_offsets, max(measures.slides_mm(motion, made, 0.034)) < 2) == ({}, True)


def test_a_swinging_leg_takes_its_offset_and_planted_feet_refuse_theirs():
    made, clip = take("walk")
    hip, frame = clip.parts.legs[0].hip, 40 + int(measures.knees_deg(clip.motion, made)[40:80, 0].argmax()) + 2
    wanted = Warp(offsets=[Offset(frame / 30, {hip: np.array([-0.5, 0, 0])}), Offset(3.4, {}, np.array([0, 0, 0.3]))])
    warped = warp(clip, wanted)
    turn = turn_between(clip.motion.rotations[frame, hip], warped.result.motion.rotations[frame, hip])
    assert turn == pytest.approx([-0.5, 0, 0], abs=0.01)
    assert list(warped.missed_offsets) == [1]
    assert "offset at frame 102" in warped.warnings(wanted)[0]
    assert max(measures.slides_mm(warped.result.motion, made, 0.034)) < 2


def test_a_band_scales_its_own_frequencies_at_gimbal_lock():
    _, clip = take("walk")
    times_s, head, rotations = np.arange(clip.motion.frames) / 30, clip.parts.head, clip.motion.rotations.copy()
    waves, posture, axis = (
        np.sin(2 * np.pi * np.outer(times_s, [1, 6])),
        from_axis_angle(np.eye(3)[1], np.pi / 2),
        np.eye(3)[0],
    )
    rotations[:, head] = multiply(posture, from_axis_angle(axis, waves @ [0.3, 0.1]))
    clip = replace(clip, motion=replace(clip.motion, rotations=rotations))
    result = warp(clip, Warp(bands=[Band(0, 2, 2), Band(3, np.inf, 0)])).result
    sizes = np.linalg.lstsq(waves, turn_between(posture, result.motion.rotations[:, head]) @ axis, rcond=None)[0]
    assert sizes == pytest.approx([0.6, 0], abs=0.015)
    assert speed_m_s(result) == pytest.approx(speed_m_s(warp(clip, Warp()).result), rel=0.005)
    assert np.median(measures.slides_mm(result.motion, take("walk")[0], 0.034)) < 2


@pytest.mark.parametrize("name", ["walk", "turn", "toeless", "run"])
def test_feet_land_on_their_footprints_and_the_body_follows(name):
    (made, clip), random = take(name), np.random.default_rng(1)
    homes = warp(clip, Warp()).homes
    moves = np.cumsum(random.normal([0.06, 0, 0, 0.1], [0.03, 0.03, 0, 0.03], (len(homes), 4)), 0)
    moves[3:, 2] = 0.12
    asked = [
        replace(one, place_m=tuple(one.place_m + move[:3]), heading_rad=one.heading_rad + move[3])
        for one, move in zip(homes, moves)
    ]
    warped = warp(clip, Warp(footprints=asked))
    motion = warped.result.motion
    assert not warped.missed_footprints
    for one, home, move in list(zip(warped.footprints, homes, moves))[1:-1]:
        frame = round(home.time_s / motion.frame_time_s)
        was, now = (measures.soles_m(own, made)[frame, one.side, 1] for own in (clip.motion, motion))
        assert norm(now - was - move[:3]) < 0.002
        assert np.cos(one.heading_rad - home.heading_rad - move[3]) > np.cos(0.01)
        turned = heading_rad(motion, clip.parts)[frame] - heading_rad(clip.motion, clip.parts)[frame]
        assert turned == pytest.approx(move[3], abs=0.08)
    assert np.median(measures.slides_mm(motion, made, 0.034)) < 2
    assert measures.jolts(motion, clip.motion, made)["knee"] < 2


@pytest.mark.parametrize("move_m", [(3, 0, 0), (0, 0, 2), (0, 0, -2), (0, 1e5, 0)])
def test_a_footprint_out_of_reach_is_reported_and_the_foot_still_planted(move_m):
    made, clip = take("walk")
    wanted = Warp(footprints=[replace(warp(clip, Warp()).homes[3], place_m=move_m, heading_rad=0)], relative=True)
    warped = warp(clip, wanted)
    assert "out of reach" in warped.warnings(wanted)[0]
    assert max(measures.slides_mm(warped.result.motion, made, 0.034)) < 2


@pytest.mark.parametrize("factors", [(1, 1, 1), (0,), (np.nan,), (None, 3), (4, None, 1)])
def test_a_pace_that_cannot_be_is_refused(factors):
    with pytest.raises(GaitRigError):
        Pace(*factors)


@corpus.needs_corpus
@pytest.mark.parametrize("file", ["xia/old_13_000", "cmu/02_01"])
def test_the_longest_stride_rests_over_the_sources_stances(file):
    clip = prepared(read_bvh(corpus.MOCAP / f"{file}.bvh").motion)
    slides = over_the_sources_stances_mm(warp(clip, Warp(Pace(stride=1.4))).result, clip)
    assert np.median(slides) < 2 and np.percentile(slides, 90) < 5


@corpus.needs_corpus
@pytest.mark.parametrize("file", ["xia/old_13_000", "bandai/dataset-2_walk-turn-left_normal_001"])
def test_real_captures_keep_their_feet_at_the_asked_speed(file):
    clip = prepared(read_bvh(corpus.MOCAP / f"{file}.bvh").motion)
    result = warp(clip, Warp(Pace(1.4))).result
    assert speed_m_s(result) / speed_m_s(warp(clip, Warp()).result) == pytest.approx(1.4, rel=0.015)
    assert np.median(slides_mm(result)) < 2
