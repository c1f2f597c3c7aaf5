import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gambol.engine.math.triangulation import triangulate


def cross(a, b):
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def check_tiling(points, triangles, edges):
    a, b, c = points[triangles].transpose(1, 0, 2)
    start, end = points[edges].transpose(1, 0, 2)
    assert cross(b - a, c - a).min() > 1e-9
    assert cross(b - a, c - a).sum() == pytest.approx(cross(start, end).sum())
    assert cross((end - start)[:, None], points - start[:, None]).min() > -1e-9
    assert len(triangles) == 2 * len(points) - len(edges) - 2


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, unique=True), st.sampled_from([1, 0.1]))
def test_points_of_a_grid_get_a_delaunay_triangulation_or_a_chain(cells, unit):
    points = np.array(cells, float)
    triangles, edges = triangulate(points * unit)
    if np.linalg.matrix_rank(points - points[0]) < 2:
        order = sorted(range(len(cells)), key=cells.__getitem__)
        assert (triangles.shape, edges[:, 0].tolist(), edges[:, 1].tolist()) == ((0, 3), order[:-1], order[1:])
        return
    check_tiling(points, triangles, edges)
    offsets = points[triangles][:, None] - points[None, :, None]
    lifted = np.concatenate([offsets, (offsets**2).sum(-1, keepdims=True)], axis=-1)
    assert np.linalg.det(lifted).max() < 1e-6


@pytest.mark.parametrize("turn", [np.pi, 2 * np.pi * 7 / 8])
@pytest.mark.parametrize("offset", np.linspace(0, 3, 7))
def test_computed_rings_leave_no_slivers(turn, offset):
    angles = np.linspace(0, turn, 8) + offset
    ring = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    points = np.concatenate([[(0, 0)], ring / 3, ring])
    check_tiling(points, *triangulate(points))


def test_points_on_a_line_but_for_rounding_make_a_chain():
    triangles, edges = triangulate([(n / 3, n / 7) for n in (2, 0, 1, 5)])
    assert (len(triangles), edges.tolist()) == (0, [[1, 2], [2, 0], [0, 3]])
    assert triangulate([3, 1, 2])[1].tolist() == [[1, 2], [2, 0]]
