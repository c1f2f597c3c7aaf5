"""One clip, prepared for motion matching: a path for its root, the pose round that, and each frame's features."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..arrays import Doubles
from ..data.clip import Clip
from ..data.clip_matching import matched_to
from ..data.model import Model
from ..data.sampling import model_matrices
from ..math import quaternions
from ..native.structs import Span
from ..pose.baking import bake
from ..pose.budget import Budget
from ..pose.gait import ground_speed
from ..pose.root_path import about_y, within_range
from ..pose.sampling import BakedClip
from ..pose.skeleton import skeleton_of
from .body import FEET, HANDS, HIPS, Body, body_of
from .heights import height_errors
from .in_place import channels_in_place
from .paths import continued, path_at, seen_from, smooth_path
from .search import POINT_SECONDS, POINTS

_FRAMES_A_SECOND = 30
_WORKING_BYTES = 4096  # about what each frame takes while a clip is prepared
_ACTIVITY_FRAMES = 3 * _FRAMES_A_SECOND
_ACTIVE_TWIST = np.radians(25)  # of the body from its root, which counts as fully moving
_LEVEL = np.array([1.0, 0.0, 1.0])
# These are in leg lengths.
_SAME_POSE = 0.012  # between the ends of a loop
_IN_PLACE = 0.6  # that the hips of a gait stay within
_ACTIVE_SPEED = 0.4  # a second, from which a fingertip or toe counts as fully moving


class Take(NamedTuple):
    baked: BakedClip  # in place, with the path
    features: Doubles  # (frames, FEATURES), evenly spaced from its start to its end
    joint_speeds: Doubles  # of the fastest tip of a limb, at each frame
    loops: bool


def take_of(clip: Clip, model: Model) -> Take:
    """Made once for each clip and model."""
    takes = model._prepared(_takes)
    if clip not in takes:
        takes[clip] = _prepare(clip, model)
    return takes[clip]


def _takes(_: Model) -> WeakKeyDictionary[Clip, Take]:
    return WeakKeyDictionary()


@np.errstate(all="ignore")
def _prepare(clip: Clip, model: Model) -> Take:
    body = body_of(model)
    own = matched_to(clip, model)
    frames = max(round(clip.duration * _FRAMES_A_SECOND), 1) + 1
    model._prepared(Budget).check(frames * _WORKING_BYTES)
    times = np.linspace(0, clip.duration or 1, frames)
    points, heading = _measure(own, body, times)
    travel = times[:, None] * _treadmill_velocity(clip, model, points)
    points += travel[:, None]

    loops = _ends_meet(points[[0, -1]][:, [*FEET, HIPS, *HANDS]], heading[[0, -1]], body)
    points[..., 1] -= height_errors(points, times, body, loops)[:, None]

    speeds = np.linalg.norm(np.diff(points, axis=0), axis=2).max(axis=1) / times[1]
    speeds = np.append(speeds, speeds[-1])
    path = smooth_path(points, heading, body, times[1], loops)
    activity = _activity(speeds / body.leg_length, heading - path[:, 3], loops)
    pose = _pose_features(points, path, times[1])
    features = np.column_stack([pose, _path_features(path, times, body, loops), activity])

    keyed_path = path - np.pad(travel, ((0, 0), (0, 1)))  # a gait in place has no travel in its keys
    baked = bake(skeleton_of(model), channels_in_place(own, model, times, keyed_path, points[:, HIPS, 1]))
    baked.duration = clip.duration
    baked.clip_id = id(clip)
    baked.path_times = Span(times.astype(np.float32))
    baked.path = Span(seen_from(path[0], path))
    baked.path_turns = True
    model._prepared(Budget).claim(features.nbytes + speeds.nbytes + times.nbytes + path.nbytes, baked)
    return Take(baked, within_range(features, clip), speeds, loops)


def _ends_meet(points: Doubles, heading: Doubles, body: Body) -> bool:
    first, last = _unturned(points - points[:, [HIPS]] * _LEVEL, heading)
    return bool(np.abs(first - last).max() < _SAME_POSE * body.leg_length)


def _measure(clip: Clip, body: Body, times: Doubles) -> tuple[Doubles, Doubles]:
    """The (times, n, 3) positions of the feet, hips, hands and tips, and how far the body has turned from rest."""
    feet = body.feet.left, body.feet.right
    nodes = [*(foot.node for foot in feet), body.hips, *body.hands, *body.tips]
    sides = len(nodes)
    nodes += [node for pair in body.sides for node in pair]
    matrices = within_range(model_matrices(clip.nodes, clip.channels, times, nodes)[:, :, :3], clip)
    points = [matrices[:, side] @ (*foot.point, 1) for side, foot in enumerate(feet)]
    left = matrices[:, HIPS, :, :3] @ body.left_of_hips
    if body.sides:  # hips and shoulders twist against each other in a gait
        across = matrices[:, sides::2, :, 3] - matrices[:, sides + 1 :: 2, :, 3]
        left = (across / np.maximum(np.linalg.norm(across, axis=2, keepdims=True), 1e-30)).sum(axis=1)
    heading = np.unwrap(np.arctan2(-left[:, 2], left[:, 0])) - body.front
    return np.hstack([np.stack(points, axis=1), matrices[:, HIPS:sides, :, 3]]), heading


def _treadmill_velocity(clip: Clip, model: Model, points: Doubles) -> Doubles:
    """At which a gait that plays in place would travel: against the way that its lower foot moves. Else 0."""
    if np.ptp(points[:, HIPS] * _LEVEL, axis=0).max() > _IN_PLACE * body_of(model).leg_length:
        return np.zeros(3)
    lower = points[:-1, FEET, 1].argmin(axis=1)
    backward = np.diff(points, axis=0)[np.arange(len(lower)), lower].sum(axis=0) * _LEVEL
    return -backward * (ground_speed(clip, model) or 0.0) / (np.linalg.norm(backward) or 1)


def _unturned(vectors: Doubles, yaw: Doubles) -> Doubles:
    """(frames, n, 3) vectors in the axes of each frame's root."""
    return quaternions.rotate(about_y(-yaw)[:, None], vectors)


def _pose_features(points: Doubles, path: Doubles, step: float) -> Doubles:
    positions = points[:, [*FEET, *HANDS]] - path[:, None, :3]
    vectors = np.hstack([positions, np.gradient(points[:, [*FEET, HIPS]], step, axis=0)])
    return _unturned(vectors, path[:, 3]).reshape(len(path), -1)


def _activity(speeds: Doubles, twists: Doubles, loops: bool) -> Doubles:
    """Looking round and a clip's end count as movement, so a character that stands settles in a long, calm stretch."""
    moving = np.minimum(speeds / _ACTIVE_SPEED + np.abs(twists) / _ACTIVE_TWIST, 1)
    ahead = 0, _ACTIVITY_FRAMES - 1
    moving = np.pad(moving, ahead, "wrap") if loops else np.pad(moving, ahead, constant_values=1)
    return np.convolve(moving, np.ones(_ACTIVITY_FRAMES), "valid") / _ACTIVITY_FRAMES


def _path_features(path: Doubles, times: Doubles, body: Body, loops: bool) -> Doubles:
    """The root's positions, and then its directions, at the points of each frame's trajectory."""
    times, longer = continued(path, times, loops)
    positions = []
    directions = []
    for point in range(1, POINTS + 1):
        later = times[: len(path)] + point * POINT_SECONDS
        x, _, z, yaw = seen_from(path, path_at(later, times, longer)).T
        positions += [x, z]
        directions += [np.sin(yaw + body.front), np.cos(yaw + body.front)]
    return np.column_stack([*positions, *directions])
