"""Rotations from positions: fixed bones, hinges that bend the right way, and steady twist."""

import numpy as np
import pytest
from producer_files import FRAMES, SMPL, X, Y, Z, limb_error_deg, walk

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.joints.fit import fit_joints
from gaitrig.core.maths.rotations import from_axis_angle, from_rotvec, inverse, multiply, norm, rotate, to_rotvec


def fitted(places, names=SMPL):
    return fit_joints({name: places[:, SMPL.index(name)] for name in names}, 1 / 30, curved=True)


def turns_deg(motion, name):
    return np.degrees(to_rotvec(motion.rotations[:, motion.skeleton.names.index(name)]))


def steps_deg(motion, name):
    own = motion.rotations[:, motion.skeleton.names.index(name)]
    return np.degrees(norm(to_rotvec(multiply(inverse(own[:-1]), own[1:]))))


def places_of(motion):
    return world_positions_m(motion)[:, [motion.skeleton.names.index(name) for name in SMPL]]


@pytest.mark.parametrize("seed", range(4))
def test_joints_come_back_in_any_axes(seed):
    places = rotate(from_rotvec(np.random.RandomState(seed).normal(size=3) * 2), walk()[2])
    assert norm(places_of(fitted(places)) - places).max() < 0.002


def test_stretching_legs_keep_their_directions_and_the_standing_foot():
    places = walk()[2].copy()
    hips = places[:, [1, 2] * 3]
    stretch = 1 + 0.08 * np.sin(np.arange(FRAMES) / 9)[:, None, None]
    places[:, [4, 5, 7, 8, 10, 11]] = hips + stretch * (places[:, [4, 5, 7, 8, 10, 11]] - hips)
    motion = fitted(places)
    assert list(motion.translations_m) == [0] and limb_error_deg(motion) < 0.5
    assert np.abs(places_of(motion) - places)[:, [7, 8], 1].min(1).max() < 0.015  # the legs stretch by 0.06


def test_a_straight_limb_in_noise_does_not_spin():
    places = np.tile(walk()[2][0], (90, 1, 1))
    for top, middle, end, way in ((1, 4, 7, -Y), (16, 18, 20, X)):
        places[:, middle], places[:, end] = places[:, top] + 0.35 * way, places[:, top] + 0.7 * way
    places[:, 10] = places[:, 7] + 0.12 * Z - 0.05 * Y
    places[:, [4, 18]] += np.random.RandomState(0).normal(0, 0.008, (90, 2, 3))
    motion = fitted(places)
    assert max(steps_deg(motion, name).max() for name in ("LeftUpLeg", "LeftArm")) < 8


def test_a_knee_that_passes_backwards_is_straightened_and_does_not_turn_the_thigh_round():
    places = np.tile(walk()[2][0], (90, 1, 1))
    bend = np.radians(10 - 35 * np.exp(-(((np.arange(90) - 45) / 3) ** 2)))
    places[:, 4] = places[:, 1] - 0.4 * Y
    places[:, 7] = places[:, 4] + rotate(from_axis_angle(X, bend), -0.4 * Y)
    places[:, 10] = places[:, 7] + 0.12 * Z - 0.05 * Y
    motion = fitted(places)
    assert turns_deg(motion, "LeftLeg")[:, 0].min() > -5.5 and np.ptp(turns_deg(motion, "LeftUpLeg")[:, 1]) < 10


def test_bent_knees_and_elbows_are_hinges():
    motion = fitted(walk()[2])
    knee, left, right = (turns_deg(motion, name) for name in ("LeftLeg", "LeftForeArm", "RightForeArm"))
    assert knee[:, 0].min() > 0 and np.abs(knee[knee[:, 0] > 40, 1:]).max() < 2
    assert left[:, 1].max() < -20 and right[:, 1].min() > 20 and np.abs(left[:, ::2]).max() < 2


def test_legs_alone_will_do_and_gain_feet():
    motion = fitted(walk()[2], [SMPL[at] for at in (1, 2, 4, 5, 7, 8)])
    places, names = world_positions_m(motion), motion.skeleton.names
    foot = places[:, names.index("LeftToeBase")] - places[:, names.index("LeftFoot")]
    assert np.median(foot @ rotate(from_axis_angle(Y, 0.4), Z)) > 0.1 and "LeftArm" not in names
