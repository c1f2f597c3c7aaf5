"""Puts a take on the floor.

A capture's floor is seldom level. And retargeting keeps toes out of the floor by raising the hips, which makes them
shake, and makes a body with large feet hop.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Doubles
from .body import FEET, HIPS, TOES, Body
from .paths import smoothed

_SHAKE_SMOOTHING = 0.04  # seconds: the deviation of a Gaussian
_HALF_STEP_SECONDS = 0.25
_FASTEST_WALK = 2.0  # leg lengths a second
_HIGHEST_FLIGHT = 0.2  # leg lengths, of a runner's lower foot


def height_errors(points: Doubles, times: Doubles, body: Body, loops: bool) -> Doubles:
    """By how much the body is too high in each frame."""
    floating = _floating(points, times, body)
    shake = points[:, HIPS, 1] - floating
    for _ in range(2):  # one pass would also take much of a run's bounce
        shake = shake - smoothed(shake, times, _SHAKE_SMOOTHING, loops)
    return floating + shake


def _floating(points: Doubles, times: Doubles, body: Body) -> Doubles:
    """How far the lower foot is off the floor. A walker always has one down, and a runner at each step's lowest."""
    if not body.has_toes:  # a raised heel would look the same
        return np.zeros(len(times))
    heights = (points[:, [*FEET, *TOES], 1] - body.floor_heights).min(axis=1)
    speeds = np.linalg.norm(np.gradient(points[:, HIPS, ::2], times[1], axis=0), axis=1)
    is_walking = _half_steps(speeds, times).max(axis=1) < _FASTEST_WALK * body.leg_length
    is_lowest = heights == _half_steps(heights, times).min(axis=1)
    is_lowest[[0, -1]] = heights[[0, -1]] == heights.min()  # a take may start or end in the air
    is_down = is_walking | is_lowest
    floating = np.interp(times, times[is_down], heights[is_down].clip(0))
    return np.maximum(floating, heights - _HIGHEST_FLIGHT * body.leg_length)


def _half_steps(values: Doubles, times: Doubles) -> Doubles:
    """For each frame, the values from half a step before it to half a step after."""
    reach = min(round(_HALF_STEP_SECONDS / times[1]), len(times))
    return sliding_window_view(np.pad(values, reach, "edge"), 2 * reach + 1)
