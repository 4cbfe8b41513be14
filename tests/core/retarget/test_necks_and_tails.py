"""On an animal of another build."""

from dataclasses import replace

import numpy as np
from takes.animals import X, Y, animal

from gaitrig.core.anim.kinematics import pose
from gaitrig.core.anim.motion import Motion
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
