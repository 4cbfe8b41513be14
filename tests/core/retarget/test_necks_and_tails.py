"""On an animal of another build."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from takes.animals import X, Y, animal

from gaitrig.core.anim.kinematics import pose
from gaitrig.core.anim.motion import Motion
from gaitrig.core.body.rehanging import rest_positions_m
from gaitrig.core.body.skin import Skin
from gaitrig.core.character import Character
from gaitrig.core.maths.rotations import from_axis_angle, rotate, unit
from gaitrig.core.pipeline import retarget


def onto_horse(given, joint, rotations, tail_m=None):
    own, horse = given.motion.rotations.copy(), animal("horse", "stand", 0.1)
    own[:, joint] = rotations
    offsets_m = horse.motion.skeleton.offsets_m.copy()
    if tail_m:
        offsets_m[horse.tail[1] : horse.tail[-1] + 2] = tail_m
    rest = Motion.at_rest(replace(horse.motion.skeleton, offsets_m=offsets_m))
    return pose(retarget(replace(given.motion, rotations=own), rest).motion), horse


def test_a_head_that_the_capture_flips_does_not_wring_the_neck():
    given = animal("dog", "walk", 2, fps=30)
    world, horse = onto_horse(
        given, given.head, from_axis_angle(unit(Y * -0.1 + [0, 0, 0.08]), np.linspace(0, 2 * np.pi, 60))
    )
    lefts = rotate(world.rotations[horse.head], X)
    assert 0.5 < lefts[:, 0].min() < 0.9
    assert np.linalg.norm(np.diff(lefts, axis=0), axis=1).max() < 0.2


def test_a_hanging_tail_rises_and_never_swings_between_the_legs():
    given = animal("dog", "walk", 2, fps=30)
    world, horse = onto_horse(given, given.tail[0], from_axis_angle(X, np.linspace(-0.8, 0.8, 60)), (0, 0.02, -0.13))
    way = unit(world.positions_m[horse.tail[-1]] - world.positions_m[horse.tail[0]])
    assert way[:, 1].min() > 0 and way[-1, 2] > way[0, 2] + 0.3


def with_skin(given, joint_of, drop_m):
    """Onto a horse with a small box on each joint, and one that hangs far below a joint. Also that box's height."""
    horse = animal("horse", "stand", 0.1)
    skeleton, rest = horse.motion.skeleton, Motion.at_rest(horse.motion.skeleton)
    at_m, joint = rest_positions_m(skeleton), joint_of(horse)
    box_m = 0.02 * np.array([*product((-1, 1), (-1, 1), (0, 1))])
    owners = np.repeat([*np.flatnonzero(np.logical_not(skeleton.is_end)), joint], 8)
    points_m = at_m[owners] + np.tile(box_m, (len(owners) // 8, 1))
    points_m[-8:, 2] -= at_m[joint, 2] - drop_m
    triangles = np.arange(0, len(owners), 8)[:, None] + np.arange(3)
    skin = Skin(points_m, triangles, 0 * owners, skeleton.names, at_m, owners[:, None], np.ones((len(owners), 1)))
    result = retarget(given, rest, character=Character(skin=skin))
    world = pose(result.motion)
    hung_m = world.positions_m[joint][:, None] + rotate(world.rotations[joint][:, None], points_m[-8:] - at_m[joint])
    return result, hung_m[..., 2].min(1) - result.analysis.ground.height_m


@pytest.mark.parametrize("joint_of", [lambda one: one.tail[-1], lambda one: one.head], ids=["tail", "head"])
def test_a_long_tail_or_muzzle_stays_out_of_the_floor(joint_of):
    result, heights_m = with_skin(animal("dog", "walk", 3, fps=30).motion, joint_of, -0.06)
    assert -0.005 < heights_m.min() < 0.03
    assert np.abs(np.diff(heights_m, 2)).max() < 0.02 and not result.report.problems


def test_a_belly_under_the_floor_is_reported():
    result, heights_m = with_skin(animal("dog", "walk", 3, fps=30).motion, lambda one: one.spine[1], -0.06)
    (problem,) = result.report.problems
    assert problem.text == f"the trunk is {-1000 * heights_m.min():.0f} mm under the floor"
