from dataclasses import replace

import numpy as np
import pytest
import rigs
import takes

from gaitrig.core.anim.kinematics import pose
from gaitrig.core.anim.motion import Motion
from gaitrig.core.body.body import track
from gaitrig.core.maths.rotations import UP, from_axis_angle, inverse, multiply, norm, rotate
from gaitrig.core.pipeline import analyse, retarget
from gaitrig.core.report.comparison import cameras
from gaitrig.core.report.comparison.bodies import Standing
from gaitrig.core.report.comparison.lineup import clock, line_up, side_by_side
from gaitrig.core.report.comparison.mannequin import mannequin

WALK = takes.walk(seconds=3).motion


def moved(motion, turn_rad, by_m):
    rotations, turn = motion.rotations.copy(), from_axis_angle(UP, turn_rad)
    rotations[:, 0] = multiply(turn, rotations[:, 0])
    return replace(motion, rotations=rotations, translations_m={0: rotate(turn, motion.translation_m(0)) + by_m})


def lined_up(*motions):
    return line_up([(motion, analyse(motion)) for motion in motions])


def hips_m(placed, frames=91):
    world = placed.played(1 / 30, frames)
    return np.mean([world.positions_m[leg.hip] for leg in placed.analysis.body.parts.legs], 0)


@pytest.mark.parametrize(
    "other",
    [
        moved(WALK, 2.0, (5, -3, 0.7)),
        takes.walk(seconds=3, fps=100).motion,
        takes.treadmill(seconds=3).motion,
    ],
    ids=["elsewhere", "another rate", "in place"],
)
def test_the_same_walk_keeps_in_step(other):
    first, second = lined_up(WALK, other)
    assert hips_m(first)[-1, 1] < -3
    assert norm(hips_m(first) - hips_m(second)).max() < 0.05


def test_a_giant_is_brought_to_the_same_size():
    first, second = lined_up(WALK, takes.walk(seconds=3, size=3).motion)
    assert hips_m(second)[:, 2].mean() == pytest.approx(hips_m(first)[:, 2].mean(), rel=0.1)


def test_versions_of_a_take_keep_their_difference():
    first, second = lined_up(WALK, moved(WALK, 0, (0.05, 0, 0)))
    assert norm(hips_m(first) - hips_m(second)) == pytest.approx(0.05, abs=1e-3)


def test_a_short_take_holds_its_last_pose():
    short = takes.walk(seconds=2, fps=120).motion
    assert clock([WALK, short]) == (pytest.approx(1 / 30), 91)
    assert np.ptp(hips_m(lined_up(WALK, short)[1])[60:], axis=0).max() == 0


def test_one_who_pulls_ahead_does_not_hide_the_next():
    first, second = side_by_side(lined_up(takes.walk(seconds=3, speed=1.6).motion, WALK))
    seen = (hips_m(second) - hips_m(first))[:, :2] @ (np.cos(cameras.WIDE_RAD[0]), -np.sin(cameras.WIDE_RAD[0]))
    assert seen.min() > 0.85


@pytest.mark.parametrize("seed", range(5))
def test_the_camera_frames_everybody_and_moves_smoothly(seed):
    random, times_s = np.random.default_rng(seed), np.arange(200)[:, None, None] / 30
    sway_m = 0.3 * np.sin(6 * times_s + random.uniform(0, 6, (12, 3)))
    points_m = random.normal(size=(12, 3)) + sway_m + times_s * random.normal((0, -2, 0), 0.4, (12, 3))
    box, _ = cameras.divide(2)
    path = cameras.follow(points_m, box, 1 / 30)
    seen = rotate(inverse(path.rotations)[:, None], points_m - path.places_m[:, None])
    reach = np.abs(seen[..., :2] / -seen[..., 2:] - box.middle) / (box.size / 2)
    assert 0.9 < reach.max() < 1.02
    assert norm(np.diff(path.places_m, 2, axis=0)).max() * 30**2 < 8


@pytest.mark.parametrize("family", sorted(rigs.FAMILIES)[::3])
def test_the_mannequin_stands_on_the_takes_own_soles(family):
    result = retarget(WALK.take(slice(45)), Motion.at_rest(rigs.build(family, "A").skeleton))
    motion, body = result.motion, result.analysis.body
    parts, world, soles_m = mannequin(Standing.of(motion, body)), pose(motion), track(motion, body).soles_m
    for side, leg in enumerate(body.parts.legs):
        flat = np.abs(soles_m[:, side, :, 2] - result.analysis.ground.height_m).max(1).argmin()
        own = [joint for joint in leg.joints[2:] if joint in parts]
        foot_m = np.vstack(
            [rotate(world.rotations[j][flat], parts[j].surface.points) + world.positions_m[j][flat] for j in own]
        )
        assert foot_m[:, 2].min() == pytest.approx(result.analysis.ground.height_m, abs=0.006)
        assert norm(foot_m[:, None] - soles_m[flat, side]).min(0).max() < 0.02
