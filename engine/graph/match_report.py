"""What a Match is doing, for `explain` and the viewer."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Doubles
from ..matching.search import FEATURES, PATH_DIRECTIONS, PATH_POSITIONS, POINT_SECONDS, POINTS
from ..math.geometry import Vec3
from .instance import GraphInstance
from .state import StatePlayback
from .steering import spring_after


class Trajectories(NamedTuple):
    """Each is (points, 3), from where the character stands to where it would be in a second."""

    wanted: Doubles  # along the world's axes
    chosen: Doubles  # the clip's own, in model space


def match_lines(instance: GraphInstance, playback: StatePlayback) -> list[str]:
    matcher = instance.matcher(playback.state)
    entries = instance.entries_of(playback.state)
    mirrored = ", mirrored," * instance.graph.states[playback.state].leaves[matcher.clip].mirror
    lines = [
        f"  It plays {entries[matcher.clip].name}{mirrored} at {playback.time:.3f} s and speed {matcher.rate:.2f}."
    ]
    log = matcher.log
    if not log.has_searched:
        return [*lines, "  It has not searched yet."]
    x, _, z = matcher.asked
    costs = f"pose {log.pose_cost:.2f} + trajectory {log.trajectory_cost:.2f}"
    lines.append(f"  The last search, {matcher.since_search:.3f} s ago, was for a velocity of ({x:.3g}, {z:.3g}).")
    if not log.has_jumped:
        return [*lines, f"  It played on, at a cost of {costs}."]
    before = f"playing on cost {log.cost_to_beat:.2f}" if math.isfinite(log.cost_to_beat) else "its clip had ended"
    return [*lines, f"  It jumped, at a cost of {costs}; {before}."]


def trajectories(instance: GraphInstance, playback: StatePlayback) -> Trajectories:
    matcher = instance.matcher(playback.state)
    spring = Vec3(*matcher.velocity), Vec3(*matcher.acceleration), Vec3(*matcher.goal)
    times = matcher.since_search + POINT_SECONDS * np.arange(POINTS + 1)
    wanted = np.array([spring_after(*spring, time).position for time in times])

    database = instance.database_of(playback.state)
    first, end = database.first_frames.array[matcher.clip :][:2]
    frame = first + round(min(max(playback.time / (playback.duration or 1), 0), 1) * (end - first - 1))
    features = database.features.array.reshape(-1, FEATURES)[frame, PATH_POSITIONS:PATH_DIRECTIONS]
    chosen = np.zeros((POINTS + 1, 3))
    chosen[1:, ::2] = features.reshape(POINTS, 2) / database.scales[PATH_POSITIONS]
    return Trajectories(wanted - wanted[0], chosen)
