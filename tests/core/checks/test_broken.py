"""Faults of the input are named, and fast or hand-keyed motion is not taken for one."""

from dataclasses import replace

import numpy as np
import pytest
import takes
from takes.hands import cartwheel

from gaitrig.core.body.mapping import map_body
from gaitrig.core.checks.quality import assess
from gaitrig.core.maths.rotations import IDENTITY, UP, from_axis_angle, multiply
from gaitrig.core.pipeline import analyse, fix
from gaitrig.core.recover.faults import find_faults

WALK = takes.walk().motion
PARTS = map_body(WALK)


def faults(motion):
    return find_faults(motion, PARTS, motion.translation_m(0), 1.0)


def flipped(motion, frames, joint=0, degrees=180):
    rotations = motion.rotations.copy()
    rotations[frames, joint] = multiply(from_axis_angle(UP, np.radians(degrees)), rotations[frames, joint])
    return replace(motion, rotations=rotations)


def toe_flipped(motion, frames):
    return flipped(motion, frames, PARTS.legs[1].ball, 100)


def teleported(motion, frames, far_m=0.25):
    shift_m = np.zeros((motion.frames, 3))
    shift_m[frames, 0] = far_m
    return takes.moved(motion, shift_m)


def frozen(motion, frames):
    shown = np.arange(motion.frames)
    shown[frames] = frames.start - 1
    return motion.take(shown)


def paused(motion, frames):
    return motion.take(
        np.insert(np.arange(motion.frames), frames.start, [frames.start - 1] * (frames.stop - frames.start))
    )


def zeroed(motion, frames):
    rotations = motion.rotations.copy()
    rotations[frames] = IDENTITY
    return replace(motion, rotations=rotations)


SPOILERS = {
    flipped: "body flips by 1",
    toe_flipped: "right toe flips",
    teleported: "root teleports by 2",
    frozen: "frozen",
    paused: "frozen",
    zeroed: "all zero",
}


@pytest.mark.parametrize("spoil", SPOILERS)
@pytest.mark.parametrize("seed", range(6))
def test_a_glitch_is_named_once_with_its_frames(spoil, seed):
    random = np.random.default_rng(seed)
    fps = (24, 30, 120)[seed % 3]
    motion, start = (takes.walk, takes.run)[seed % 2](fps=fps).motion, int(random.integers(fps, 4 * fps))
    frames = slice(start, start + round(fps * random.uniform(0.1, 0.3)))
    (fault,) = faults(spoil(motion, frames))
    assert SPOILERS[spoil] in fault.text
    assert (fault.first_frame, fault.last_frame) == (frames.start, frames.stop - 1)


def test_a_glitch_may_last_one_frame_or_to_the_end():
    for spoil in (flipped, teleported, zeroed):
        assert [(one.first_frame, one.last_frame) for one in faults(spoil(WALK, slice(70, 71)))] == [(70, 70)]
    for spoil in (flipped, teleported, zeroed, frozen):
        assert [one.first_frame for one in faults(spoil(WALK, slice(70, None)))] == [70]


@pytest.mark.parametrize("fps", [24, 30, 120])
def test_a_shaking_root_is_named_with_its_amount(fps):
    walk = takes.walk(seconds=20, fps=fps).motion
    (fault,) = faults(takes.jittery(walk, degrees=0, root_m=0.008))
    assert fault.text in ("root shakes by 8 mm", "root shakes by 9 mm")
    assert (fault.first_frame, fault.last_frame) == (0, walk.frames - 1)
    assert faults(takes.jittery(walk, degrees=0, root_m=0.005))
    assert not faults(takes.jittery(walk, degrees=0.5, root_m=0.0015))


@pytest.mark.parametrize("fps", [12, 24, 30, 120])
def test_fast_motion_is_no_fault(fps):
    made = [takes.run(fps=fps, speed=5), takes.cycle(fps=fps, run=True), takes.jumps(fps=fps, box=0.4), cartwheel(fps)]
    assert [faults(one.motion) for one in made] == [[]] * len(made)


def test_held_poses_and_stepped_keys_are_not_frozen_frames():
    on_threes = np.arange(WALK.frames) // 3 * 3
    there_and_back = np.r_[0:20, [20] * 10, 20:0:-1]
    still = np.zeros(60, int)
    for shown in (on_threes, there_and_back, still):
        assert not faults(WALK.take(shown))


def test_the_report_says_whether_a_fault_is_left_and_does_not_blame_its_repair():
    broken, found = teleported(WALK, slice(70, 74), 0.5), analyse(WALK)
    for after, words in ((broken, "still in"), (WALK, "not found in")):
        report = assess(broken, after, found.body, found.ground, found.contacts)
        named = [str(one) for one in report.problems if one.kind != "contact"]
        assert named == [f"frames 70-73: the input's root teleports by 500 mm; {words} the result"]
        assert "Broken in the input:" in report.lines()


@pytest.mark.parametrize("spoil", [frozen, paused, zeroed])
def test_frames_that_a_fix_only_stirs_are_still_broken(spoil):
    broken = spoil(takes.drifting(WALK), slice(70, 75))
    assert [one.text.partition("; ")[2] for one in fix(broken).report.problems if one.kind == "input"] == [
        "still in the result"
    ]


@pytest.mark.parametrize("spoil", [frozen, zeroed])
def test_frames_that_were_fixed_are_not(spoil):
    found = analyse(WALK)
    report = assess(spoil(WALK, slice(70, 75)), WALK, found.body, found.ground, found.contacts)
    assert [one.text.partition("; ")[2] for one in report.problems if one.kind == "input"] == [
        "not found in the result"
    ]
