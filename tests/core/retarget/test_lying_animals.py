"""On an animal of another build."""

from dataclasses import replace

import numpy as np
import pytest
from takes.animals import X, Y, Z, animal

from gaitrig.core.anim.kinematics import pose
from gaitrig.core.maths.rotations import from_axis_angle, rotate
from gaitrig.core.pipeline import fix, retarget


@pytest.mark.parametrize("side", [1, -1])
def test_an_animal_that_falls_on_its_side_lies_on_the_floor_with_its_paws_turned_over(side):
    given, horse = animal("dog", "stand", 4, fps=30).motion, animal("horse", "stand", 0.1)
    share, paws_m = np.interp(np.arange(120), (70, 95), (0, 1)), 0.11 * side * X
    rotations, rolls = given.rotations.copy(), from_axis_angle(Y, side * np.pi / 2 * share)
    rotations[:, 0] = rolls
    path_m = paws_m + rotate(rolls, given.translations_m[0][0] - paws_m)
    fallen = replace(given, rotations=rotations, translations_m={0: path_m})
    result = retarget(fallen, horse.motion)
    world = pose(result.motion)
    assert not result.analysis.ground.uneven  # as it would be if the fall were taken for a lap of a loop
    own = fix(fallen)  # on its own skeleton, whose bare paws have some thickness
    wanted_m = pose(own.motion).positions_m[0][-1, 2] * result.analysis.body.leg_m / own.analysis.body.leg_m
    assert wanted_m < 0.17
    assert world.positions_m[0][-1, 2] - result.analysis.ground.height_m == pytest.approx(wanted_m, abs=0.04)
    for joint in (0, *(leg[-2] for leg in horse.legs)):
        assert side * rotate(world.rotations[joint][-1], Z)[0] > np.cos(np.radians(15))
