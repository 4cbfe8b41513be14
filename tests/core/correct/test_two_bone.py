import numpy as np

from gaitrig.core.maths.rotations import cross, norm, rotate, unit
from gaitrig.core.maths.two_bone import solve_two_bone

HIP, KNEE, ANKLE, HINGE = np.array([[0, 0, 1.0], [0, 0, 0.5], [0, 0, 0.1], [1.0, 0, 0]])


def reached(root, middle, end, target, hinge):
    upper, lower = solve_two_bone(root, middle, end, target, hinge)
    knee = root + rotate(upper, middle - root)
    return knee, knee + rotate(lower, end - middle)


def test_any_target_within_reach_is_met():
    rng = np.random.default_rng(0)
    upper, lower, towards = unit(rng.normal(size=(3, 500, 3)))
    target = towards * rng.uniform(0.11, 0.899, (500, 1))
    _, end = reached(0 * upper, 0.5 * upper, 0.5 * upper + 0.4 * lower, target, unit(cross(upper, lower)))
    np.testing.assert_allclose(end, target, atol=1e-9)


def test_a_dead_straight_leg_bends_about_its_hinge():
    knee, ankle = reached(HIP, KNEE, ANKLE, np.array([0, 0, 0.3]), HINGE)
    assert knee[1] < -0.2
    np.testing.assert_allclose(ankle, [0, 0, 0.3], atol=1e-9)


def test_a_target_out_of_reach_is_pointed_at():
    target = np.array([0, -2.0, 0])
    _, ankle = reached(HIP, KNEE, ANKLE, target, HINGE)
    assert norm(ankle - HIP - 0.9 * unit(target - HIP)) < 1e-9
