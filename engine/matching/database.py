"""Builds the database for some clips on a model."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from weakref import WeakValueDictionary

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Doubles, Floats, Ints
from ..data.clip import Clip
from ..data.controller import Match
from ..data.model import Model
from ..errors import AssetError
from ..native.pool import aligned_copy
from ..native.structs import Span
from ..native.vectors import WIDTH
from ..pose.budget import Budget
from ..retarget.mirror import original_of
from .body import body_of
from .search import (
    ACTIVITY,
    BLOCKS_A_BOX,
    FEATURES,
    FOOT_POSITIONS,
    FOOT_VELOCITIES,
    HAND_POSITIONS,
    HIP_VELOCITY,
    PATH_DIRECTIONS,
    PATH_POSITIONS,
    PENALTY,
    POINT_SECONDS,
    Database,
)
from .takes import Take, take_of

_LEAST_SECONDS = 3.0  # of all the clips together
_LEAST_SPEED = 0.2  # leg lengths a second, that some clip must reach
_SHORTEST_CLIP = 0.3  # seconds; a shorter one is never chosen
_BOX_SIZE = BLOCKS_A_BOX * WIDTH
# The feature at which each group starts, and its weight.
_GROUPS = {
    FOOT_POSITIONS: 1.0,
    HAND_POSITIONS: 0.5,
    FOOT_VELOCITIES: 1.0,
    HIP_VELOCITY: 1.0,
    PATH_POSITIONS: 1.0,
    PATH_DIRECTIONS: 1.0,
}
_ACTIVITY_WEIGHT = 1.0  # it needs no scaling by its spread, which tells only how much standing was captured
_LEAST_SPREAD = 0.02  # leg lengths, for a group that hardly varies
_LEAST_DIRECTION_SPREAD = 0.25  # clips that never turn have none
# These count frames.
_TAIL = 9  # at a clip's end, that are not jumped to, since playback would soon have to leave again
_LOOP_TAIL = 2
_PEAK_FRAMES = 9  # through which the joints' speeds are looked ahead
# Penalties are added to a cost squared.
_ENDING = (0, 36), (0.6, 0)  # by the frames that are left
_VIOLENCE = (1, 1.2), (0, 2)  # by the speed of the joints, as a share of their usual top speed
_USUAL_PERCENTILE = 98


def database_of(clips: Sequence[Clip], match: Match, model: Model) -> Database:
    """States with the same clips and weights share one, for as long as any is in use."""
    databases = model._prepared(_databases)
    key = tuple(clips), match.pose_weight, match.trajectory_weight
    return databases.get(key) or databases.setdefault(key, _build(clips, match, model))


def _databases(_: Model) -> WeakValueDictionary[tuple[tuple[Clip, ...], float, float], Database]:
    return WeakValueDictionary()


def check_clips(clips: Sequence[Clip], model: Model) -> None:
    """Raise unless the model has feet, and the clips are enough to choose from."""
    body = body_of(model)
    seconds = sum(clip.duration for clip in {original_of(clip) or clip for clip in clips} if _is_long_enough(clip))
    if seconds < _LEAST_SECONDS:
        raise AssetError(
            f"too little data: its clips last {seconds:.2g} s, and motion matching needs {_LEAST_SECONDS:g} s or more; "
            "give it standing, starts, stops and turns"
        )
    speeds = (_top_speed(take_of(clip, model)) for clip in clips if _is_long_enough(clip))
    if not any(speed > _LEAST_SPEED * body.leg_length for speed in speeds):
        raise AssetError("too little data: none of its clips travels, or is a gait in place; give it a walk or a run")


def _is_long_enough(clip: Clip) -> bool:
    return clip.duration >= _SHORTEST_CLIP


def _top_speed(take: Take) -> float:
    return float(np.linalg.norm(take.features[:, PATH_POSITIONS:][:, :2], axis=1).max() / POINT_SECONDS)


def _build(clips: Sequence[Clip], match: Match, model: Model) -> Database:
    check_clips(clips, model)
    body = body_of(model)
    takes = [take_of(clip, model) for clip in clips]
    counts = [len(take.features) for take in takes]
    first_frames = np.cumsum([0, *counts], dtype=np.int32)
    chosen_from = [index for index, clip in enumerate(clips) if _is_long_enough(clip)]
    candidates = np.concatenate([first_frames[index] + _entries(takes[index]) for index in chosen_from])
    database = Database(front=body.front, leg_length=body.leg_length)
    model._prepared(Budget).claim(2 * 4 * FEATURES * sum(counts), database)

    joint_speeds = np.concatenate([_coming_peaks(take.joint_speeds) for take in takes])
    database.top_speed = max(_top_speed(takes[index]) for index in chosen_from)
    database.top_joint_speed = np.percentile(joint_speeds[candidates], _USUAL_PERCENTILE)
    violence = np.interp(joint_speeds, np.multiply(_VIOLENCE[0], database.top_joint_speed), _VIOLENCE[1])
    penalties = np.hypot(np.concatenate([_endings(take) for take in takes]), violence)
    measured = np.concatenate([take.features for take in takes])
    scales = _scales(measured[candidates], match, body.leg_length)
    features = np.column_stack([measured * scales, penalties]).astype(np.float32)

    database.features = Span(features)
    database.scales = Span(scales)
    database.first_frames = Span(first_frames)
    database.clips = Span(np.repeat(np.arange(len(takes), dtype=np.int32), counts))
    database.joint_speeds = Span(joint_speeds.astype(np.float32))
    _lay_out_boxes(database, features, candidates)
    return database


def _entries(take: Take) -> Ints:
    """The frames that playback may jump to."""
    count = len(take.features)
    return np.arange(count - (_LOOP_TAIL if take.loops else min(_TAIL, count // 2)), dtype=np.int32)


def _scales(features: Doubles, match: Match, leg_length: float) -> Doubles:
    """Each group's weight over its spread. Only the balance of the two weights counts."""
    scales = np.full(PENALTY, _ACTIVITY_WEIGHT * match.trajectory_weight)
    for first, end in pairwise([*_GROUPS, ACTIVITY]):
        least = _LEAST_DIRECTION_SPREAD if first == PATH_DIRECTIONS else _LEAST_SPREAD * leg_length
        weight = match.pose_weight if first < PATH_POSITIONS else match.trajectory_weight
        scales[first:end] = _GROUPS[first] * weight / max(features[:, first:end].std(axis=0).mean(), least)
    return scales / np.sqrt(match.pose_weight * match.trajectory_weight)


def _endings(take: Take) -> Doubles:
    frames_left = np.arange(len(take.features))[::-1]
    return np.interp(frames_left, *_ENDING) * (not take.loops)


def _coming_peaks(speeds: Doubles) -> Doubles:
    return sliding_window_view(np.pad(speeds, (0, _PEAK_FRAMES - 1), "edge"), _PEAK_FRAMES).max(axis=1)


def _lay_out_boxes(database: Database, features: Floats, candidates: Ints) -> None:
    """The last frame is repeated to fill the last vector of boxes."""
    candidates = np.concatenate([*_boxed(features, candidates)])
    candidates = np.pad(candidates, (0, -len(candidates) % (_BOX_SIZE * WIDTH)), "edge")
    boxes = features[candidates].reshape(-1, WIDTH, _BOX_SIZE, FEATURES)
    low, high = boxes.min(axis=2), boxes.max(axis=2)
    database.candidates = Span(candidates)
    database.blocks = Span(aligned_copy(boxes.reshape(-1, WIDTH, FEATURES).transpose(0, 2, 1)))
    database.boxes = Span(aligned_copy(np.stack([high + low, high - low], axis=1).transpose(0, 3, 1, 2) / 2))


def _boxed(features: Floats, frames: Ints) -> Iterator[Ints]:
    """The frames a box at a time, by halving them along their widest feature."""
    if len(frames) <= _BOX_SIZE:
        yield frames
        return
    values = features[frames]
    in_order = frames[np.argsort(values[:, values.var(axis=0).argmax()], kind="stable")]
    for half in np.split(in_order, [-(-len(frames) // (2 * _BOX_SIZE)) * _BOX_SIZE]):
        yield from _boxed(features, half)
