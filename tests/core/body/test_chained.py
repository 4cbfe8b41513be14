from dataclasses import replace

import numpy as np
import takes

from gaitrig.core.anim.kinematics import pose, world_positions_m
from gaitrig.core.anim.motion import Motion
from gaitrig.core.body.mapping import map_body
from gaitrig.core.character import Character
from gaitrig.core.correct.balance import Trunk
from gaitrig.core.dynamics.masses import Physique, segment_masses
from gaitrig.core.maths.rotations import inverse, multiply, rotate
from gaitrig.core.pipeline import analyse
from gaitrig.core.study import study_motion

WALK = takes.walk(seconds=1.5).motion
PARTS = map_body(WALK)


def hung_from_the_pelvis(joints):
    """The same poses."""
    world, rest_m, top = pose(WALK), world_positions_m(Motion.at_rest(WALK.skeleton))[0], PARTS.pelvis
    parents, offsets_m = list(WALK.skeleton.parents), WALK.skeleton.offsets_m.copy()
    rotations, paths_m, back = WALK.rotations.copy(), dict(WALK.translations_m), inverse(world.rotations[top])
    for joint in joints:
        parents[joint], offsets_m[joint] = top, rest_m[joint] - rest_m[top]
        rotations[:, joint] = multiply(back, world.rotations[joint])
        paths_m[joint] = rotate(back, world.positions_m[joint] - world.positions_m[top])
    return Motion(replace(WALK.skeleton, parents=tuple(parents), offsets_m=offsets_m), rotations, paths_m, 1 / 30)


LOOSE = hung_from_the_pelvis([*PARTS.spine, *PARTS.neck, PARTS.arms[0].shoulder])


def test_a_waist_bears_the_trunk_however_the_rig_hangs():
    found, truth = study_motion(LOOSE, character=Character(parts=PARTS)).loads, study_motion(WALK).loads
    assert np.abs(truth.torques_n_m["waist"]).max() > 5
    for name, torques in truth.torques_n_m.items():
        np.testing.assert_allclose(found.torques_n_m[name], torques, atol=0.01)


def test_a_trunk_leans_alike_however_the_rig_hangs():
    trunk, ones = Trunk(PARTS, segment_masses(WALK, analyse(WALK).body, Physique()), True), np.ones(WALK.frames)
    found, truth = (
        world_positions_m(trunk.leaned(one, np.outer(ones, [0.02, 0.03, 0]), ones, ones)) for one in (LOOSE, WALK)
    )
    assert np.abs(truth - world_positions_m(WALK)).max() > 0.05
    np.testing.assert_allclose(found, truth, atol=1e-6)
