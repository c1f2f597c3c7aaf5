"""The path of a take's root: on the ground under the hips, facing as the body does, and smooth.

A path has a row of x, y, z and yaw for each frame.
"""

import numpy as np

from ..arrays import Doubles
from ..math import quaternions
from ..pose.root_path import about_y
from .body import FEET, HIPS, Body
from .search import POINT_SECONDS, POINTS

_POSITION_SMOOTHING = 0.15  # seconds: the deviation of a Gaussian
_HEADING_SMOOTHING = 0.2
_LAST_STRETCH = 0.3  # seconds at a clip's end, whose mean velocity a trajectory keeps beyond it
_STANDING_RATE = 0.01  # at which time passes for the smoothing, while both feet are still
_STEPPING_SPEEDS = (0.07, 0.33)  # leg lengths a second, between which a foot goes from still to stepping


def smooth_path(points: Doubles, heading: Doubles, body: Body, step: float, loops: bool) -> Doubles:
    """Time hardly passes for the smoothing while the feet stand, so swaying and looking round stay in the pose."""
    foot_speeds = np.linalg.norm(np.diff(points[:, FEET], axis=0), axis=2).max(axis=1) / (step * body.leg_length)
    clock = np.append(0, np.interp(foot_speeds, _STEPPING_SPEEDS, (_STANDING_RATE, 1)).cumsum() * step)
    yaw = smoothed(heading, clock, _HEADING_SMOOTHING, loops)
    x, z = (smoothed(points[:, HIPS, axis], clock, _POSITION_SMOOTHING, loops) for axis in (0, 2))
    positions = np.column_stack([x, 0 * x, z]) - quaternions.rotate(about_y(yaw), body.hips_at_rest)
    return np.column_stack([positions, yaw])


def smoothed(values: Doubles, clock: Doubles, deviation: float, loops: bool) -> Doubles:
    """A loop runs on round its seam. Any other clip keeps its velocity at both ends, where padding would slow it."""
    even = np.linspace(0, clock[-1], len(clock))
    reach = min(int(3 * deviation / even[1]), 4 * len(even)) + 1
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) * even[1] / deviation) ** 2)
    trend = np.linspace(values[0], values[-1], len(even))
    rest = np.interp(even, clock, values) - trend
    padded = (
        np.pad(rest[:-1], (reach, reach + 1), "wrap") if loops else np.pad(rest, reach, "reflect", reflect_type="odd")
    )
    return np.interp(clock, even, trend + np.convolve(padded, weights / weights.sum(), "valid"))


def seen_from(start: Doubles, path: Doubles) -> Doubles:
    """Rows of a path as steps from one row, or each from its own."""
    steps = path - start
    steps[:, :3] = quaternions.rotate(about_y(-np.atleast_2d(start)[:, 3]), steps[:, :3])
    return steps


def path_at(wanted: Doubles, times: Doubles, path: Doubles) -> Doubles:
    return np.column_stack([np.interp(wanted, times, column) for column in path.T])


def continued(path: Doubles, times: Doubles, loops: bool) -> tuple[Doubles, Doubles]:
    """A path that runs on for a trajectory's length. Stopping at the clip's end would make a run look like a stop."""
    duration = times[-1]
    ahead = POINTS * POINT_SECONDS
    if not loops or duration < _LAST_STRETCH:
        stretch = min(_LAST_STRETCH, duration)
        velocity = (path[-1] - path_at(np.array([duration - stretch]), times, path)[0]) / stretch
        return np.append(times, duration + ahead), np.vstack([path, path[-1] + velocity * (1, 1, 1, 0) * ahead])
    steps = seen_from(path[0], path[1:])
    while times[-1] < duration + ahead:
        turned = np.column_stack([quaternions.rotate(about_y(path[-1:, 3]), steps[:, :3]), steps[:, 3]])
        path = np.vstack([path, path[-1] + turned])
        times = np.arange(len(path)) * times[1]
    return times, path
