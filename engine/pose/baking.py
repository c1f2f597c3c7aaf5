"""Turns a clip's channels into frames for one skeleton."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from weakref import WeakKeyDictionary

import numpy as np

from ..arrays import Floats, distinct
from ..data.clip import Channel, Clip
from ..data.clip_matching import matched_to
from ..data.model import Model
from ..data.sampling import sample_channel
from ..math.quaternions import align_signs, normalize
from ..native.pool import aligned_copy, aligned_floats
from ..native.structs import Span
from ..native.vectors import WIDTH
from ..retarget.root_node import moving_root
from .budget import Budget
from .channel_groups import ChannelGroup, can_share_times, change, channel_groups, moving_floats, rounding
from .frames import FrameLayout, frame_layout
from .in_place import in_place
from .root_path import Axes, root_path
from .sampling import CUBICSPLINE, LINEAR, OVERHANG, STEP, BakedClip, KeyedTrack
from .skeleton import RuntimeSkeleton, skeleton_of

ANY_ROOT = -1  # in place of a root node: whichever moves in each clip
# Resampling at shared times may take this many floats, plus this many times those of the keys.
_FREE_FLOATS = 2**18
_MAX_GROWTH = 8
_BYTES_PER_TRACK = 1024  # of the objects round a keyed track's keys
_INTERPOLATIONS = {"STEP": STEP, "LINEAR": LINEAR, "CUBICSPLINE": CUBICSPLINE}


def baked_clip(clip: Clip, model: Model, root: int | None = None, axes: Axes = None) -> BakedClip:
    """A clip baked for a model, once. With a `root`, that node's motion in `axes` is taken out and kept as a path."""
    key = (None, None) if root is None or axes == frozenset() else (root, axes)
    variants = model._prepared(_baked).setdefault(clip, {})
    if key not in variants:
        variants[key] = _bake_with_root_motion(clip, model, *key)
    return variants[key]


@np.errstate(all="ignore")  # keys near the largest float overflow, here as they would in a kernel
def _bake_with_root_motion(clip: Clip, model: Model, root: int | None, axes: Axes) -> BakedClip:
    own = matched_to(clip, model)
    if root == ANY_ROOT:
        root = moving_root(model, [own])
        if root is None and axes and "Yaw" in axes:
            root = moving_root(model, [own], "rotation")
    path = None
    if root is not None:
        path = root_path(own, root, axes)
        if not path.steps.any():
            return baked_clip(clip, model)
        own = in_place(own, model, root, path)
    baked = bake(skeleton_of(model), own.channels)
    baked.duration = clip.duration
    baked.clip_id = id(clip)
    if path is not None:
        baked.path_times = Span(path.times.astype(np.float32))
        baked.path = Span(np.ascontiguousarray(path.steps))
        baked.path_turns = path.turns
    return baked


def _baked(_: Model) -> WeakKeyDictionary[Clip, dict[tuple[int | None, Axes], BakedClip]]:
    return WeakKeyDictionary()


def bake(skeleton: RuntimeSkeleton, channels: Sequence[Channel]) -> BakedClip:
    rest = skeleton.data.rest
    still_pose = rest.array.copy()
    framed: list[ChannelGroup] = []
    keyed: list[Channel] = []
    for group in channel_groups(skeleton, channels):
        noise = rounding(group, skeleton.model)
        moves = (change(group) > noise).any(axis=1)
        leaves_rest = (np.abs(group.keys[0] - still_pose[group.offsets]) > noise).any(axis=1)
        still_pose[group.offsets[leaves_rest]] = group.keys[0, leaves_rest]
        if moves.any():
            shares_times = moves & can_share_times(group)
            keyed += compress(group.channels, moves & ~shares_times)
            if shares_times.any():
                framed.append(group.only(shares_times))

    times = _frame_times(skeleton, framed)
    if times is None:
        times = _commonest_times(framed)
        keyed += [channel for group in framed if not np.array_equal(group.times, times) for channel in group.channels]
        framed = [group for group in framed if np.array_equal(group.times, times)]
    for group in framed:
        still_pose[moving_floats(group, skeleton.model)] = np.nan
    layout = frame_layout(skeleton, still_pose)
    still = aligned_copy(still_pose[layout.still_floats])

    baked = BakedClip(frame_size=layout.size)
    track_bytes = sum(_BYTES_PER_TRACK + channel.times.nbytes + channel.values.nbytes for channel in keyed)
    skeleton.model._prepared(Budget).claim(still.nbytes + times.nbytes * (1 + layout.size) + track_bytes, baked)
    if not layout.drives_all:
        baked.rest = rest
    baked.still = Span(still)
    baked.times = Span(times)
    baked.frames = Span(_frames(layout, framed, times))
    baked.vectors = layout.vectors
    baked.rotations = layout.rotations
    baked.scalars = layout.scalars
    baked.keyed = Span.of(KeyedTrack, len(keyed))
    for track, channel in zip(baked.keyed, keyed, strict=True):
        _fill_keyed(track, channel, skeleton.offsets(channel))
    return baked


def _frame_times(skeleton: RuntimeSkeleton, groups: Sequence[ChannelGroup]) -> Floats | None:
    """Every time at which some channel has a key, or None if frames at them all would take too much memory."""
    if not groups:
        return np.array([0, 1], np.float32)
    times = distinct(np.concatenate([group.times for group in groups]))
    frame_floats = min(WIDTH * sum(group.offsets.size for group in groups), skeleton.pose_size)
    most = _FREE_FLOATS + _MAX_GROWTH * sum(group.keys.size for group in groups)
    return times if len(times) * frame_floats <= most else None


def _commonest_times(groups: Sequence[ChannelGroup]) -> Floats:
    counts = Counter(group.times.tobytes() for group in groups for _ in group.channels)
    return np.frombuffer(counts.most_common(1)[0][0], np.float32)


def _frames(layout: FrameLayout, groups: Sequence[ChannelGroup], times: Floats) -> Floats:
    frames = aligned_floats(len(times) * layout.size + OVERHANG)
    table = frames[:-OVERHANG].reshape(len(times), layout.size)
    for group in groups:
        keys = group.keys
        if len(keys) < len(times):
            keys = np.stack([sample_channel(channel, times)[:, : keys.shape[2]] for channel in group.channels], axis=1)
            keys = align_signs(keys) if group.channels[0].path == "rotation" else keys
        columns = layout.columns[group.offsets]
        table[:, columns[columns >= 0]] = keys[:, columns >= 0]
    return frames


def _fill_keyed(track: KeyedTrack, channel: Channel, offsets: range) -> None:
    track.interpolation = _INTERPOLATIONS[channel.interpolation]
    track.is_rotation = channel.path == "rotation"
    values = normalize(channel.values) if track.is_rotation and track.interpolation != CUBICSPLINE else channel.values
    track.times = Span(np.array(channel.times, np.float32))
    track.values = Span(np.array(values[..., : len(offsets)], np.float32, order="C"))
    track.offset = offsets.start
    track.stride = offsets.step
    track.width = len(offsets)
