import numpy as np

from gaitrig.core.maths.rotations import UP, norm
from gaitrig.core.maths.triangles import heights_along, nearby, nearest

SQUARE = np.array([[(-1, -1, 1), (1, -1, 1), (1, 1, 1)], [(-1, -1, 1), (1, 1, 1), (-1, 1, 1)]], float)
CUBE = np.concatenate([sign * np.roll(SQUARE[:, ::sign], axis, 2) for axis in range(3) for sign in (1, -1)])


def test_the_nearest_point_of_a_cube_and_the_way_out_from_outside_and_inside():
    for point in np.random.default_rng(1).uniform(-1.6, 1.6, (60, 3)):
        wanted, axis = point.clip(-1, 1), np.abs(point).argmax()
        way = point - wanted
        if not way.any():
            wanted[axis] = way[axis] = np.sign(point[axis])
        assert np.allclose(nearest(CUBE, point), (wanted, way / norm(way)))


def test_a_sheet_has_no_inside_and_a_wire_is_a_line():
    assert np.allclose(nearest(SQUARE, np.array([0.2, 0.1, 0.99])), [(0.2, 0.1, 1), -UP])
    wire = np.array([[(0, 0, 0), (1, 0, 0), (1, 0, 0)]], float)
    assert np.allclose(nearest(wire, np.array([0.3, 0, 2])), [(0.3, 0, 0), UP])


def test_heights_are_of_the_topmost_triangle():
    sloped = CUBE + 0.5 * CUBE[..., :1] * UP
    points = np.array([(0.4, 0.1, 9), (-0.8, 0.5, -9), (1.2, 0, 0)])
    assert np.allclose(heights_along(sloped, points, UP), [1.2, 0.6, -np.inf])


def test_a_large_triangle_is_nearby_however_far_its_corners_are():
    large = SQUARE[:1] * (100, 100, 0)
    assert (nearby(np.concatenate([CUBE, large]), np.zeros(3), 1) == large).all()
