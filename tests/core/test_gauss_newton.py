import numpy as np

from gaitrig.core.maths.gauss_newton import solve_frames

MATRIX = np.array([[2.0, 1.0], [1.0, 2.0]])
TARGETS = np.array([[0.0, 0.0], [3.0, 0.0]])


def quadratic(values, frames, _):
    return np.tile(MATRIX, (len(frames), 1, 1)), (TARGETS[frames] - values) @ MATRIX


def test_steps_are_limited_and_a_frame_that_has_settled_is_left_out():
    seen = []

    def watched(values, frames, number):
        seen.append(frames.tolist())
        return quadratic(values, frames, number)

    assert np.allclose(solve_frames(watched, np.zeros((2, 2)), 20, 1.0, 1e-9), TARGETS)
    assert seen == [[0, 1], [1], [1], [1]]


def test_the_other_values_make_up_for_one_that_is_at_its_bound():
    bounds = np.stack([np.full((2, 2), -9.0), np.full((2, 2), (1.0, 9.0))])
    assert np.allclose(solve_frames(quadratic, np.zeros((2, 2)), 20, 1.0, 1e-9, bounds), [[0, 0], [1, 1]], atol=1e-4)
