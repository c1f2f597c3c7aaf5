"""Turns a clip's channels into frames for one rig."""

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
from .frames import CUBICSPLINE, LINEAR, STEP, Frames, LooseTrack, Run
from .layout import BLOCK, ROTATION, SCALE, TRANSLATION
from .root_motion import ground_path, in_place, topmost_traveller
from .skeleton import RuntimeSkeleton, skeleton_of

ANY_ROOT = -1  # in place of a root node: whichever travels in each clip
_WIDEST_STEP = math.cos(math.radians(90 / 2))  # between rotation keys, for `turn_between_keys` to be accurate
_FREE_FLOATS, _MOST_GROWTH = 2**18, 8  # what resampling at shared times may cost
_INTERPOLATIONS = {"STEP": STEP, "LINEAR": LINEAR, "CUBICSPLINE": CUBICSPLINE}


def frames_of(clip: Clip, model: Model, root: int | None = None) -> Frames:
    """A clip baked for a model, once. With a `root`, that node's travel is taken out and kept as a path."""
    forms = model._prepared(_baked).setdefault(clip, {})
    if root not in forms:
        forms[root] = _frames(clip, model, root)
    return forms[root]


@np.errstate(all="ignore")  # keys near the largest float overflow, here as they would in a kernel
def _frames(clip: Clip, model: Model, root: int | None) -> Frames:
    own = fitted(clip, model)
    traveller = topmost_traveller(model.nodes, [own]) if root == ANY_ROOT else root
    frames = bake(skeleton_of(model), (own if traveller is None else in_place(own, traveller)).channels)
    frames.duration, frames.identity = clip.duration, id(clip)
    if traveller is not None:
        times, path = ground_path(own, traveller)
        frames.path_times, frames.path = Span(times.astype(np.float32)), Span(np.ascontiguousarray(path))
    return frames


def _baked(_: Model) -> WeakKeyDictionary[Clip, dict[int | None, Frames]]:
    return WeakKeyDictionary()


def fitted(clip: Clip, model: Model) -> Clip:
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
    return replace(clip, nodes=model.nodes, _read_channels=lambda: channels)


def bake(rig: RuntimeSkeleton, channels: Sequence[Channel]) -> Frames:
    still = rig.layout.rest.array.copy()
    even: list[Channel] = []
    loose: list[Channel] = []
    for channel in channels:
        cells = rig.cells(channel)
        channel = channel._replace(values=channel.values[..., : len(cells)])
        if _is_constant(channel):
            still[cells] = sample_channel(channel, 0)[0]
        else:
            (even if _suits_frames(channel) else loose).append(channel)

    times = np.unique(np.concatenate([channel.times for channel in even] or [np.array([0, 1], np.float32)]))
    frame_floats = sum(WIDTH * channel.values.shape[1] for channel in even)
    budget = _FREE_FLOATS + _MOST_GROWTH * sum(channel.values.size for channel in even)
    if len(times) * min(frame_floats, rig.pose_size) > budget and even:
        commonest = Counter(channel.times.tobytes() for channel in even).most_common(1)[0][0]
        loose += [channel for channel in even if channel.times.tobytes() != commonest]
        even = [channel for channel in even if channel.times.tobytes() == commonest]
        times = even[0].times.copy()

    frames = Frames()
    frames.times = Span(times)
    frames.values, frames.runs = _lay_out(rig, still, even, times)
    frames.loose = Span.of(LooseTrack, len(loose))
    for track, channel in zip(frames.loose, loose, strict=True):
        _fill_loose(track, channel, rig.cells(channel))
    return frames


def _is_constant(channel: Channel) -> bool:
    values = channel.values
    if channel.interpolation == "CUBICSPLINE" and len(values) > 1:
        return bool((values[:, 1] == values[0, 1]).all()) and not values[:, ::2].any()
    return bool((values == values[0]).all())


def _suits_frames(channel: Channel) -> bool:
    if channel.interpolation != "LINEAR" or not (channel.times[1:] > channel.times[:-1]).all():
        return False
    if channel.path != "rotation":
        return True
    keys = normalize(channel.values)
    return bool(np.abs((keys[1:] * keys[:-1]).sum(axis=1)).min() >= _WIDEST_STEP)


def _lay_out(
    rig: RuntimeSkeleton, still: Floats, channels: Sequence[Channel], times: Floats
) -> tuple[Span[float], Span[Run]]:
    """The still pose, and after it a frame for each time, holding only the runs in which something moves."""
    in_blocks = np.arange(0, rig.scalars_at, BLOCK)[:, None] + (TRANSLATION, ROTATION, SCALE)
    starts = np.concatenate([in_blocks.ravel(), np.arange(rig.scalars_at, rig.pose_size, WIDTH)]).astype(np.intp)
    run_of_cell = np.repeat(np.arange(len(starts)), np.diff(starts, append=rig.pose_size))
    moves = np.zeros(len(starts), bool)
    for channel in channels:
        moves[run_of_cell[rig.cells(channel)]] = True
    moving_cells = moves[run_of_cell]
    column_of_cell = np.cumsum(moving_cells) - 1

    table = np.tile(still[moving_cells], (len(times), 1))
    for channel in channels:
        is_rotation = channel.path == "rotation"
        values = channel.values if len(channel.times) == len(times) else sample_channel(channel, times)
        table[:, column_of_cell[rig.cells(channel)]] = align_signs(normalize(values)) if is_rotation else values

    runs = np.zeros(len(starts), dtype_of(Run))
    runs["start"] = np.where(moves, rig.pose_size + column_of_cell[starts], starts)
    runs["stride"] = moves * table.shape[1]
    return Span(aligned_copy(np.concatenate([still, table.ravel()]))), Span(runs)


def _fill_loose(track: LooseTrack, channel: Channel, cells: range) -> None:
    track.interpolation, track.is_rotation = _INTERPOLATIONS[channel.interpolation], channel.path == "rotation"
    values = normalize(channel.values) if track.is_rotation and track.interpolation != CUBICSPLINE else channel.values
    track.times = Span(np.array(channel.times, np.float32))
    track.values = Span(np.array(values, np.float32, order="C"))
    track.cell, track.cell_stride, track.width = cells.start, cells.step, len(cells)
