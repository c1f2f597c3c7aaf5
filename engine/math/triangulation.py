"""The Delaunay triangulation of a blend space. Every decision is made on integers, so none is lost to rounding."""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Ints
from ..errors import ArgumentError

_Point = tuple[int, int]
_Apexes = dict[tuple[int, int], int]  # a directed edge, to the third corner of the triangle on its left

_DIGITS = 13  # kept of the space's extent; a decimal grid leaves points that were typed on a line on that line
_FLATNESS = 10**6  # a triangle this many times longer than it is high counts as a line


def triangulate(points: ArrayLike) -> tuple[Ints, Ints]:
    """Anticlockwise triangles (n, 3) and the edges of their hull (m, 2), for distinct 1D or 2D points.

    Points on a line give no triangles, and the edges between neighbours.
    """
    grid = _on_grid(points)
    order = sorted(range(len(grid)), key=grid.__getitem__)
    if len(set(grid)) < len(grid):
        raise ArgumentError("two points of a blend space coincide")
    if (chain := _chain(grid)) is not None:
        return np.empty((0, 3), np.int32), np.array(list(pairwise(chain)), np.int32).reshape(-1, 2)

    apexes = _sweep(grid, order)
    _flip_to_delaunay(grid, apexes)
    _peel_slivers(grid, apexes)
    triangles = sorted((a, b, c) for (a, b), c in apexes.items() if a < b and a < c)
    return np.array(triangles, np.int32).reshape(-1, 3), np.array(sorted(_hull(apexes)), np.int32).reshape(-1, 2)


def _on_grid(points: ArrayLike) -> list[_Point]:
    given = np.asarray(points, np.float64)
    given = given[:, None] if given.ndim == 1 else given
    if given.ndim != 2 or given.shape[1] not in (1, 2) or not np.isfinite(given).all():
        raise ArgumentError("the points of a blend space are one or two finite numbers each")
    if not len(given):
        return []
    plane = np.zeros((len(given), 2))
    plane[:, : given.shape[1]] = given - given.min(axis=0)
    step = 10.0 ** (math.ceil(math.log10(max(plane.max(), 1e-200))) - _DIGITS)
    return [(round(x), round(y)) for x, y in (plane / step).tolist()]


def _area(a: _Point, b: _Point, c: _Point) -> int:
    """Twice the area, positive when the corners run anticlockwise."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def _dot(origin: _Point, a: _Point, b: _Point) -> int:
    return (a[0] - origin[0]) * (b[0] - origin[0]) + (a[1] - origin[1]) * (b[1] - origin[1])


def _is_flat(a: _Point, b: _Point, c: _Point) -> bool:
    return abs(_area(a, b, c)) * _FLATNESS <= _dot(a, b, b)


def _chain(grid: list[_Point]) -> list[int] | None:
    """The points in order along their line, or None when they span a plane."""
    if not grid:
        return []
    far = max(grid, key=lambda point: _dot(grid[0], point, point))
    first, last = sorted((far, max(grid, key=lambda point: _dot(far, point, point))))
    if not all(_is_flat(first, last, point) for point in grid):
        return None
    return sorted(range(len(grid)), key=lambda index: _dot(first, last, grid[index]))


def _add(apexes: _Apexes, a: int, b: int, c: int) -> None:
    apexes[a, b], apexes[b, c], apexes[c, a] = c, a, b


def _remove(apexes: _Apexes, a: int, b: int, c: int) -> None:
    del apexes[a, b], apexes[b, c], apexes[c, a]


def _hull(apexes: _Apexes) -> list[tuple[int, int]]:
    return [(a, b) for a, b in apexes if (b, a) not in apexes]


def _sweep(grid: list[_Point], order: list[int]) -> _Apexes:
    """Some triangulation: from left to right, join each point to the edges of the hull that it sees."""
    apexes: _Apexes = {}
    lower: list[int] = []
    upper: list[int] = []
    for new in order:
        while len(lower) > 1 and _area(grid[lower[-2]], grid[lower[-1]], grid[new]) < 0:
            _add(apexes, lower[-1], lower[-2], new)
            lower.pop()
        while len(upper) > 1 and _area(grid[upper[-2]], grid[upper[-1]], grid[new]) > 0:
            _add(apexes, upper[-2], upper[-1], new)
            upper.pop()
        lower.append(new)
        upper.append(new)
    return apexes


def _in_circle(a: _Point, b: _Point, c: _Point, point: _Point) -> bool:
    return sum(_dot(point, p, p) * _area(point, q, r) for p, q, r in ((a, b, c), (b, c, a), (c, a, b))) > 0


def _flip_to_delaunay(grid: list[_Point], apexes: _Apexes) -> None:
    doubtful = [(a, b) for a, b in apexes if a < b]
    while doubtful:
        a, b = doubtful.pop()
        left, right = apexes.get((a, b)), apexes.get((b, a))
        if left is not None and right is not None and _in_circle(grid[a], grid[b], grid[left], grid[right]):
            del apexes[a, b], apexes[b, a]
            _add(apexes, a, right, left)
            _add(apexes, b, left, right)
            doubtful += [(a, right), (right, b), (b, left), (left, a)]


def _peel_slivers(grid: list[_Point], apexes: _Apexes) -> None:
    """Let the hull run through a point that misses it only by rounding, or weights would jump across the sliver."""
    edges = _hull(apexes)
    outer = {a for a, _ in edges}
    while edges:
        a, b = edges.pop()
        c = apexes[a, b]
        if c not in outer and _is_flat(grid[a], grid[b], grid[c]) and _dot(grid[c], grid[a], grid[b]) < 0:
            _remove(apexes, a, b, c)
            outer.add(c)
            edges += [(a, c), (c, b)]
