"""A smooth curve through points, as a path that a sampler follows at an even speed."""

from collections.abc import Sequence

import numpy as np

from .codecs import Numbers

_PIECES_A_SPAN = 64  # straight pieces between two of the given points
_FEWEST_PIECES = 8
_PIECES_IN_ALL = 8192  # beyond which a long path gets fewer to a span


def even_path(given: Sequence[Numbers]) -> tuple[np.ndarray, np.ndarray]:
    """Two or more close points on a curve through the given ones, and the fraction of its length at which each lies.

    The curve is a centripetal Catmull-Rom spline, which makes no loops where the given points are unevenly spaced.
    """
    corners = np.array(given, np.float64)
    corners = corners[np.append(True, _lengths(corners) > 0)]
    if len(corners) == 1:
        return np.array([0.0, 1.0]), corners[[0, 0]]
    points = _spline_points(corners)
    distances = np.append(0.0, np.cumsum(_lengths(points)))
    if not distances[-1] > 0:  # too short to measure
        return np.array([0.0, 1.0]), corners[[0, -1]]
    fractions = distances / distances[-1]
    is_distinct = np.append(np.diff(fractions) > 0, True)
    kept = points[is_distinct]
    kept[0] = corners[0]
    return fractions[is_distinct], kept


def _lengths(points: np.ndarray) -> np.ndarray:
    return np.sqrt((np.diff(points, axis=0) ** 2).sum(axis=1))


def _spline_points(corners: np.ndarray) -> np.ndarray:
    spans = np.sqrt(_lengths(corners))[:, None]  # of the spline's parameter
    chords = np.diff(corners, axis=0)
    slopes = chords / spans
    # A closed path joins itself smoothly, and an open one starts and ends along its chords.
    first, last = (-1, 0) if len(corners) > 3 and np.array_equal(corners[0], corners[-1]) else (0, -1)
    span_before, span_after = np.vstack([spans[first], spans]), np.vstack([spans, spans[last]])
    slope_before, slope_after = np.vstack([slopes[first], slopes]), np.vstack([slopes, slopes[last]])
    tangents = (slope_before * span_after + slope_after * span_before) / (span_before + span_after)
    pieces = max(min(_PIECES_IN_ALL // len(spans), _PIECES_A_SPAN), _FEWEST_PIECES)
    t = (np.arange(pieces) / pieces)[:, None, None]
    bend = (1 - t) * tangents[:-1] - t * tangents[1:]
    points = corners[:-1] + t * t * (3 - 2 * t) * chords + t * (1 - t) * spans * bend
    return np.vstack([points.transpose(1, 0, 2).reshape(-1, corners.shape[1]), corners[-1]])
