import numpy as np
import pytest

from gaitrig.core.errors import GaitRigError
from gaitrig.core.gait.mesh_surface import MeshSurface


def brute_force(vertices, triangles, points, headroom):
    heights = np.full((len(triangles), len(points)), np.nan)
    for row, (a, b, c) in zip(heights, vertices[triangles]):
        u, v = np.linalg.solve(np.stack([b - a, c - a], 1)[:2], (points - a)[:, :2].T)
        inside = (u >= 0) & (v >= 0) & (u + v <= 1)
        row[inside] = (a[2] + u * (b - a)[2] + v * (c - a)[2])[inside]
    below = np.fmax.reduce(np.where(heights <= points[:, 2] + headroom, heights, np.nan))
    return np.where(np.isnan(below), np.fmin.reduce(heights), below)


def sheet(cells, half_m):
    x, y = np.meshgrid(*[np.linspace(-half_m, half_m, cells + 1)] * 2, indexing="ij")
    a = np.arange(x.size).reshape(x.shape)[:-1, :-1].ravel()
    b = a + cells + 1
    triangles = np.concatenate([np.stack([a, b, b + 1], 1), np.stack([a, a + 1, b + 1], 1)])
    return np.stack([x, y, 0.1 * x - 0.2 * y], -1).reshape(-1, 3), triangles


@pytest.mark.parametrize("seed", range(4))
def test_triangles_of_all_sizes_agree_with_brute_force(seed):
    random = np.random.default_rng(seed)
    sizes = 10 ** random.uniform(-1.7, 0.7, (300, 1, 3)) * [1, 1, 0.1]
    corners = random.uniform(-3, 3, (300, 1, 3)) + random.normal(size=(300, 3, 3)) * sizes
    vertices, triangles = corners.reshape(-1, 3), np.arange(900).reshape(-1, 3)
    points = np.concatenate([random.uniform(-6, 6, (2000, 3)), corners.mean(1)])
    expected = brute_force(vertices, triangles, points, 0.3)
    assert 0 < np.isnan(expected).sum() < 1500
    np.testing.assert_allclose(MeshSurface(vertices, triangles).under(points, 0.3), expected, atol=1e-5)


@pytest.mark.parametrize(("cells", "half_m"), [(1, 5000.0), (60, 3.0)])
def test_no_point_falls_through_a_seam(cells, half_m):
    vertices, triangles = sheet(cells, half_m)
    edges = (vertices[triangles] + vertices[np.roll(triangles, 1, 1)]).reshape(-1, 3) / 2
    points = np.concatenate([vertices, edges])
    np.testing.assert_allclose(MeshSurface(vertices, triangles).under(points, 0.0), points[:, 2], atol=1e-6)


def test_a_bridge_is_ground_only_from_above_and_a_wall_never():
    floor = [(-9, -9, 0), (9, -9, 0), (0, 9, 0)]
    bridge = [(-1, -1, 2), (1, -1, 2), (0, 1, 2)]
    wall = [(0, -1, 0), (0, 1, 0), (0, 0, 1)]
    surface = MeshSurface(np.array(floor + bridge + wall), np.arange(9).reshape(3, 3))
    points = np.array([[(0, 0, 1), (0, 0, 1.8), (0, 0, 9)], [(0, 0, -5), (20, 0, 0), (np.nan, 0, 0)]])
    np.testing.assert_allclose(surface.under(points, 0.3), [[0, 2, 2], [0, np.nan, np.nan]])


def test_empty_and_broken_meshes():
    assert np.isnan(MeshSurface(np.zeros((0, 3)), np.zeros((0, 3))).under(np.zeros(3), 1.0))
    vertices, triangles = sheet(2, 1.0)
    assert MeshSurface(vertices, triangles).under(np.zeros((0, 3)), 1.0).shape == (0,)
    vertices[0] = np.nan
    assert MeshSurface(vertices, triangles).under(np.array([0.5, 0.5, 0]), 1.0) == pytest.approx(-0.05)
    with pytest.raises(GaitRigError, match="missing vertex"):
        MeshSurface(vertices, triangles + 1)
