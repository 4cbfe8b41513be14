from dataclasses import replace

import numpy as np
import pytest
import takes
from takes import recipes, stunts

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.anim.motion import sampled
from gaitrig.core.body.mapping import map_body
from gaitrig.core.correct.settings import Settings
from gaitrig.core.maths.rotations import IDENTITY, UP, from_axis_angle, multiply
from gaitrig.core.pipeline import fix, retarget
from gaitrig.core.recover.repair import repaired

WALK = takes.walk(seconds=5).motion
PARTS = map_body(WALK)


def spoilt(motion, kind, start, stop):
    turns, path, span = motion.rotations.copy(), motion.translation_m(0).copy(), slice(start, stop)
    if kind == "flip":
        turns[span, 0] = multiply(from_axis_angle(UP, np.pi), turns[span, 0])
    elif kind == "teleport":
        path[span] += 0.5, 0.2, 0.1
    elif kind == "frozen":
        turns[span], path[span] = turns[start - 1], path[start - 1]
    elif kind == "zeros":
        turns[span], path[span] = IDENTITY, 0
    else:
        for left, right in zip(*(leg.joints for leg in PARTS.legs)):
            turns[span, [left, right]] = turns[span, [right, left]] * [1, 1, -1, -1]
    return replace(motion, rotations=turns, translations_m={0: path})


def error_m(motion, truth):
    return np.linalg.norm(world_positions_m(motion) - world_positions_m(truth), axis=-1).max()


@pytest.mark.parametrize(("fps", "lasts_s"), [(30, 0.13), (30, 0.5), (120, 0.25)])
@pytest.mark.parametrize("kind", ["flip", "teleport", "frozen", "zeros", "swap"])
def test_a_fault_is_found_and_fixed(kind, fps, lasts_s):
    truth = takes.walk(seconds=5, fps=fps).motion
    start, stop = 2 * fps, round((2 + lasts_s) * fps)
    motion, faults = repaired(spoilt(truth, kind, start, stop), PARTS)
    assert [(one.kind, one.first_frame, one.last_frame) for one in faults] == [(kind, start, stop - 1)]
    assert error_m(motion, truth) < 0.05


@pytest.mark.parametrize("kind", ["flip", "teleport", "zeros", "swap"])
def test_one_frame_is_enough(kind):
    assert error_m(repaired(spoilt(WALK, kind, 60, 61), PARTS)[0], WALK) < 0.02


@pytest.mark.parametrize("span", [(0, 3), (WALK.frames - 3, WALK.frames)])
@pytest.mark.parametrize("kind", ["flip", "teleport", "zeros"])
def test_junk_at_an_end_goes(kind, span):
    assert error_m(repaired(spoilt(WALK, kind, *span), PARTS)[0], WALK) < 0.45


def test_remove_jitter_lists_each_repair_once_and_leaves_a_long_gap():
    given = spoilt(spoilt(spoilt(WALK, "flip", 20, 24), "swap", 60, 66), "frozen", 100, 130)
    for result in (fix(given, Settings(denoise=True)), retarget(given, WALK, Settings(denoise=True))):
        listed = [str(one) for one in result.report.problems if one.text.endswith("repaired")]
        assert len(listed) == 2 and listed[0].startswith("frames 20-23: the input's body flips")
        assert listed[1] == "frames 60-65: the input's legs are swapped; repaired"
    assert not any("repaired" in one.text for one in fix(given).report.problems)


def _spin():
    spin = from_axis_angle(UP, np.pi * 6 * np.clip(np.arange(WALK.frames) / 30 - 2, 0, 1))
    turns = WALK.rotations.copy()
    turns[:, 0] = multiply(spin, turns[:, 0])
    return replace(WALK, rotations=turns)


def _held():
    """Eases into a pose, holds it for a third of a second, and eases out."""
    speeds = np.clip(np.abs(np.arange(90) - 45) / 5 - 1, 0, 1)
    return sampled(WALK, speeds.cumsum())


@pytest.mark.parametrize(
    "make",
    [_spin, _held, lambda: WALK.take(np.arange(WALK.frames) // 4 * 4), stunts.keyed_run, stunts.dodge,
     recipes.circling, takes.run, takes.jumps],
)  # fmt: skip
def test_what_is_meant_is_no_glitch(make):
    made = make()
    motion = getattr(made, "motion", made)
    assert repaired(motion, PARTS) == (motion, ())
