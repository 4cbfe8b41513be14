from itertools import permutations

import numpy as np
import pytest

from gaitrig.core.maths import rotations as rot
from gaitrig.core.maths.euler import from_euler, to_euler

RNG = np.random.default_rng(1)
A, B = rot.unit(RNG.normal(size=(2, 200, 4)))
U, V = RNG.normal(size=(2, 200, 3))


def assert_same(a, b):
    np.testing.assert_allclose(rot.to_matrix(a), rot.to_matrix(b), atol=1e-9)


def test_quaternions_act_as_their_matrices():
    np.testing.assert_allclose(rot.to_matrix(rot.multiply(A, B)), rot.to_matrix(A) @ rot.to_matrix(B), atol=1e-12)
    np.testing.assert_allclose(rot.rotate(A, U), np.einsum("fij,fj->fi", rot.to_matrix(A), U), atol=1e-12)
    np.testing.assert_allclose(
        rot.rotate(rot.from_axis_angle(rot.UP, np.pi / 2), np.array([1.0, 0, 0])), [0, 1, 0], atol=1e-12
    )


def test_conversions_come_back():
    assert_same(rot.from_matrix(rot.to_matrix(A)), A)
    assert_same(rot.from_rotvec(rot.to_rotvec(A)), A)


@pytest.mark.parametrize("target", [V, U, -U])
def test_between_turns_one_direction_onto_another(target):
    np.testing.assert_allclose(rot.rotate(rot.between(U, target), rot.unit(U)), rot.unit(target), atol=1e-9)


@pytest.mark.parametrize("axes", list(permutations(range(3))))
def test_euler_angles_come_back_even_at_gimbal_lock(axes):
    locked = from_euler(np.array([[0.3, np.pi / 2, -0.8], [1.0, -np.pi / 2, 2.0]]), axes)
    for rotations in (A, locked):
        assert_same(from_euler(to_euler(rotations, axes), axes), rotations)
    first, second, third = (rot.from_axis_angle(np.eye(3)[axis], U[:, column]) for column, axis in enumerate(axes))
    assert_same(from_euler(U, axes), rot.multiply(rot.multiply(first, second), third))


@pytest.mark.parametrize("axes", list(permutations(range(3))))
def test_euler_curves_neither_wrap_nor_flip(axes):
    angles = np.linspace([0.1, 0.2, -0.3], [9.0, 7.0, -8.0], 300)
    np.testing.assert_allclose(to_euler(from_euler(angles, axes), axes), angles, atol=1e-8)
    np.testing.assert_allclose(to_euler(from_euler(4 * U, axes), axes, near_rad=4 * U), 4 * U, atol=1e-8)
