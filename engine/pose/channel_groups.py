"""Sorts a clip's channels by how they are best stored. Like channels go together, since each numpy call is slow."""

import math
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Doubles, Floats
from ..data.clip import Channel
from ..data.model import Model
from ..math.quaternions import align_signs, normalize
from .skeleton import RuntimeSkeleton

_ROUNDING = 2e-6  # that exporters leave in a property that stands still, as a fraction of its size
_WIDEST_STEP = math.cos(math.radians(90 / 2))  # between rotation keys, for `slerp_keys` to be accurate

Flags = NDArray[np.bool_]


class ChannelGroup(NamedTuple):
    """Channels with the same path, interpolation, width and key times."""

    channels: list[Channel]
    offsets: NDArray[np.intp]  # (channels, width): the floats of a pose that they drive
    keys: Floats | Doubles  # (keys, channels, width), without tangents. Rotations are unit, and signed alike

    @property
    def times(self) -> Floats:
        return self.channels[0].times

    def only(self, wanted: Flags) -> "ChannelGroup":
        return ChannelGroup(list(compress(self.channels, wanted.tolist())), self.offsets[wanted], self.keys[:, wanted])


def channel_groups(skeleton: RuntimeSkeleton, channels: Sequence[Channel]) -> Iterator[ChannelGroup]:
    """Values beyond the width of what a channel drives are left out."""
    groups: dict[tuple[str, str, int, bytes], list[tuple[Channel, range]]] = {}
    for channel in channels:
        if offsets := skeleton.offsets(channel):
            kind = channel.path, channel.interpolation, len(offsets), channel.times.tobytes()
            groups.setdefault(kind, []).append((channel, offsets))
    for (path, interpolation, width, _), members in groups.items():
        values = np.array([channel.values[..., :width] for channel, _ in members]).swapaxes(0, 1)
        keys = values[:, :, 1] if interpolation == "CUBICSPLINE" else values
        yield ChannelGroup(
            [channel for channel, _ in members],
            np.add.outer([offsets.start for _, offsets in members], np.arange(width) * members[0][1].step),
            align_signs(normalize(keys)) if path == "rotation" else keys,
        )


def rounding(group: ChannelGroup, model: Model) -> Doubles | float:
    """For each channel and element, the most by which values may differ and still be the same."""
    path = group.channels[0].path
    if path in ("rotation", "weights"):
        return _ROUNDING
    size = np.abs(group.keys[0])
    if path == "translation":
        size = np.maximum(size, model._prepared(_node_sizes)[[channel.node for channel in group.channels], None])
    return _ROUNDING * size


def change(group: ChannelGroup) -> Doubles:
    """For each channel and element, a bound on how far it strays from its first key."""
    example = group.channels[0]
    most = np.abs(group.keys - group.keys[0]).max(axis=0)
    if example.interpolation == "CUBICSPLINE" and len(group.times) > 1:
        values = np.array([channel.values[..., : group.keys.shape[2]] for channel in group.channels])
        most += np.abs(values[:, :, ::2]).max(axis=(1, 2)) * np.diff(group.times).max()
        if example.path == "rotation":  # between a key and its negative, a spline passes through zero
            most += np.abs(values[:, :, 1] - values[:, :1, 1]).max(axis=1)
    return most


def moving_floats(group: ChannelGroup, model: Model) -> NDArray[np.intp]:
    """The floats of a pose that some moving channels change. A rotation changes whole."""
    if group.channels[0].path == "rotation":
        return group.offsets
    return group.offsets[change(group) > rounding(group, model)]


def _node_sizes(model: Model) -> Doubles:
    """The length by which rounding in each node's translation is judged.

    Exporters work a joint's out from model space, so even a fingertip's is as coarse as the longest bone's.
    """
    lengths = np.array([math.hypot(*node.position) for node in model.nodes])
    sizes = np.minimum(lengths, 1.0)
    for skeleton in model.skeletons:
        joints = set(skeleton.joints)
        bones = [joint for joint in joints if model.nodes[joint].parent in joints]
        sizes[bones] = lengths[bones].max(initial=0)
    return sizes


def can_share_times(group: ChannelGroup) -> Flags:
    """Which channels lose nothing by being resampled, and interpolated from frame to frame."""
    example = group.channels[0]
    is_linear = example.interpolation == "LINEAR" and (group.times[1:] > group.times[:-1]).all()
    if is_linear and example.path == "rotation":
        return np.einsum("kcw,kcw->kc", group.keys[1:], group.keys[:-1]).min(axis=0, initial=1) >= _WIDEST_STEP
    return np.full(len(group.channels), is_linear)
