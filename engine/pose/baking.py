"""Turns a clip's channels into frames for one skeleton."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from ..arrays import Floats
from ..data.clip import Channel, Clip
from ..data.matching import match_nodes
from ..data.model import Model
from ..data.sampling import sample_channel
from ..errors import ArgumentError
from ..math.quaternions import align_signs, normalize
from ..native.pool import aligned_copy
from ..native.structs import Span, dtype_of
from ..native.vectors import WIDTH
from ..retarget.root_node import moving_root
from .in_place import in_place
from .layout import BLOCK, ROTATION, SCALE, TRANSLATION
from .root_path import Axes, root_path
from .sampling import CUBICSPLINE, LINEAR, STEP, BakedClip, KeyedTrack, Stream
from .skeleton import RuntimeSkeleton, skeleton_of

ANY_ROOT = -1  # in place of a root node: whichever moves in each clip
_WIDEST_STEP = math.cos(math.radians(90 / 2))  # between rotation keys, for `slerp_keys` to be accurate
# Resampling at shared times may take this many floats, plus this many times those of the keys.
_FREE_FLOATS = 2**18
_MAX_GROWTH = 8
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


def matched_to(clip: Clip, model: Model) -> Clip:
    """The clip with its channels aimed at the model's nodes of the same names."""
    if clip.nodes is model.nodes:
        return clip
    pairs = match_nodes(clip.nodes, model.nodes)
    channels = [
        channel._replace(node=pairs.get(channel.node, -1))
        for channel in clip.channels
        if channel.node in pairs or channel.pointer in model.pointers
    ]
    if clip.channels and not channels:
        raise ArgumentError(
            f'clip "{clip.label}" animates no node that {model.name} has; '
            "gambol.retarget carries a clip to a rig with other names"
        )
    return replace(clip, nodes=model.nodes, _skeletons=model.skeletons, _read_channels=lambda: channels)


def bake(skeleton: RuntimeSkeleton, channels: Sequence[Channel]) -> BakedClip:
    constant_pose = skeleton.data.rest.array.copy()
    uniform: list[Channel] = []
    keyed: list[Channel] = []
    for channel in channels:
        offsets = skeleton.offsets(channel)
        channel = channel._replace(values=channel.values[..., : len(offsets)])
        if _is_constant(channel):
            constant_pose[offsets] = sample_channel(channel, 0)[0]
        else:
            (uniform if _can_share_times(channel) else keyed).append(channel)

    times = np.unique(np.concatenate([channel.times for channel in uniform] or [np.array([0, 1], np.float32)]))
    frame_floats = sum(WIDTH * channel.values.shape[1] for channel in uniform)
    budget = _FREE_FLOATS + _MAX_GROWTH * sum(channel.values.size for channel in uniform)
    if len(times) * min(frame_floats, skeleton.pose_size) > budget and uniform:
        commonest = Counter(channel.times.tobytes() for channel in uniform).most_common(1)[0][0]
        keyed += [channel for channel in uniform if channel.times.tobytes() != commonest]
        uniform = [channel for channel in uniform if channel.times.tobytes() == commonest]
        times = uniform[0].times.copy()

    baked = BakedClip()
    baked.times = Span(times)
    baked.values, baked.streams = _lay_out(skeleton, constant_pose, uniform, times)
    baked.keyed = Span.of(KeyedTrack, len(keyed))
    for track, channel in zip(baked.keyed, keyed, strict=True):
        _fill_keyed(track, channel, skeleton.offsets(channel))
    return baked


def _is_constant(channel: Channel) -> bool:
    values = channel.values
    if channel.interpolation == "CUBICSPLINE" and len(values) > 1:
        return bool((values[:, 1] == values[0, 1]).all()) and not values[:, ::2].any()
    return bool((values == values[0]).all())


def _can_share_times(channel: Channel) -> bool:
    if channel.interpolation != "LINEAR" or not (channel.times[1:] > channel.times[:-1]).all():
        return False
    if channel.path != "rotation":
        return True
    keys = normalize(channel.values)
    return bool(np.abs((keys[1:] * keys[:-1]).sum(axis=1)).min() >= _WIDEST_STEP)


def _lay_out(
    skeleton: RuntimeSkeleton, constant_pose: Floats, channels: Sequence[Channel], times: Floats
) -> tuple[Span[float], Span[Stream]]:
    """The constant pose, and after it a frame for each time, holding only the streams in which something moves."""
    in_blocks = np.arange(0, skeleton.scalars_at, BLOCK)[:, None] + (TRANSLATION, ROTATION, SCALE)
    starts = np.concatenate([in_blocks.ravel(), np.arange(skeleton.scalars_at, skeleton.pose_size, WIDTH)]).astype(
        np.intp
    )
    stream_of_float = np.repeat(np.arange(len(starts)), np.diff(starts, append=skeleton.pose_size))
    moves = np.zeros(len(starts), bool)
    for channel in channels:
        moves[stream_of_float[skeleton.offsets(channel)]] = True
    moving_floats = moves[stream_of_float]
    column_of_float = np.cumsum(moving_floats) - 1

    table = np.tile(constant_pose[moving_floats], (len(times), 1))
    for channel in channels:
        is_rotation = channel.path == "rotation"
        values = channel.values if len(channel.times) == len(times) else sample_channel(channel, times)
        table[:, column_of_float[skeleton.offsets(channel)]] = align_signs(normalize(values)) if is_rotation else values

    streams = np.zeros(len(starts), dtype_of(Stream))
    streams["start"] = np.where(moves, skeleton.pose_size + column_of_float[starts], starts)
    streams["stride"] = moves * table.shape[1]
    return Span(aligned_copy(np.concatenate([constant_pose, table.ravel()]))), Span(streams)


def _fill_keyed(track: KeyedTrack, channel: Channel, offsets: range) -> None:
    track.interpolation = _INTERPOLATIONS[channel.interpolation]
    track.is_rotation = channel.path == "rotation"
    values = normalize(channel.values) if track.is_rotation and track.interpolation != CUBICSPLINE else channel.values
    track.times = Span(np.array(channel.times, np.float32))
    track.values = Span(np.array(values, np.float32, order="C"))
    track.offset = offsets.start
    track.stride = offsets.step
    track.width = len(offsets)
