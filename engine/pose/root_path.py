"""The path that root motion moves an entity along, in one pass of a clip.

It is a translation and a turn about +Y in model space, and starts at the identity.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..arrays import Doubles, distinct
from ..data.clip import Channel, Clip
from ..data.hierarchy import parents_first
from ..data.sampling import model_matrices
from ..errors import AssetError
from ..math import quaternions
from .key_times import key_times, refined

Axes = frozenset[str] | None  # from "XZ", "Y" and "Yaw"; None for the automatic choice

LEAST_TURN = np.radians(3)  # the ends of a straight loop may differ by this much
_UPRIGHT = 0.1  # the squared cosine of half the tilt beyond which a heading means little
_ROUNDING = 1e-6  # radians, and a share of a position
_TOLERANCE = 1e-3  # between two keys: radians, and a share of the root's greatest displacement


class RootPath(NamedTuple):
    times: Doubles  # at least two, increasing
    steps: Doubles  # (times, 4): x, y, z and unwrapped yaw in radians, linear in between
    pivot: Doubles  # where the root starts

    @property
    def turns(self) -> bool:
        return bool(self.steps[:, 3].any())

    def at(self, times: Doubles) -> Doubles:
        return np.column_stack([np.interp(times, self.times, column) for column in self.steps.T])


def root_path(clip: Clip, root: int, axes: Axes = None) -> RootPath:
    """The part of the root's motion that `axes` selects. The automatic choice is its travel, and any real turn."""
    channels = channels_above(clip, root)

    def follow(times: Doubles) -> Doubles:
        return _follow(clip, channels, root, times)

    times = key_times(channels, clip.duration)
    tracked = follow(times)
    if any(channel.path != "translation" or channel.interpolation == "CUBICSPLINE" for channel in channels):
        reach = np.abs(tracked[:, :3] - tracked[0, :3]).max() or 1.0
        times = refined(times, lambda at: follow(at) / (reach, reach, reach, 1), _TOLERANCE)
        tracked = follow(times)

    yaw = _heading(tracked[:, 3], axes)
    if yaw.any():
        # The entity circles the pivot as it turns, which straight steps follow only if they are short.
        times = _split_turns(times, yaw)
        tracked = follow(times)
        yaw = _heading(tracked[:, 3], axes) if axes else _steady(tracked[:, 3])
    pivot = tracked[0, :3]
    offsets = tracked[:, :3] - quaternions.rotate(about_y(yaw), pivot)
    offsets *= np.abs(offsets).max(axis=0) > _ROUNDING * np.abs(tracked[:, :3]).max()
    takes_ground = axes is None or "XZ" in axes
    takes_height = axes is not None and "Y" in axes
    return RootPath(times, np.column_stack([offsets * (takes_ground, takes_height, takes_ground), yaw]), pivot)


def channels_above(clip: Clip, node: int) -> list[Channel]:
    """The channels that move a node: its own and its ancestors'."""
    above = set(parents_first(clip.nodes, [node]))
    return [channel for channel in clip.channels if channel.node in above and channel.path != "weights"]


def _follow(clip: Clip, channels: Iterable[Channel], root: int, times: Doubles) -> Doubles:
    """(times, 4): the root's position, and its twist about +Y since the first time."""
    matrices = within_range(model_matrices(clip.nodes, channels, times, [root])[:, 0], clip)
    rotations = quaternions.from_matrices(matrices)
    turned = quaternions.multiply(rotations, quaternions.conjugate(rotations[0]))
    # Upside down, as in a roll, the slightest wobble would read as a spin, so the twist is bridged across.
    upright = turned[:, 1] ** 2 + turned[:, 3] ** 2 > _UPRIGHT
    upright[0] = True
    twist = np.interp(times, times[upright], np.unwrap(2 * np.arctan2(turned[upright, 1], turned[upright, 3])))
    return np.column_stack([matrices[:, :3, 3], twist - twist[0]])


def _heading(twist: Doubles, axes: Axes) -> Doubles:
    if axes is not None:
        return twist if "Yaw" in axes and np.abs(twist).max() > _ROUNDING else np.zeros_like(twist)
    onward = twist * np.sign(twist[-1])
    # A swing back may also lie across the seam: past the final heading at one end, and behind the first at the other.
    swing = max((np.maximum.accumulate(onward) - onward).max(), np.ptp(onward) - onward[-1])
    return _steady(twist) if onward[-1] > max(swing, LEAST_TURN) else np.zeros_like(twist)


def _steady(twist: Doubles) -> Doubles:
    """A turn without its swings back: halfway between the furthest it has been, and the least that it will be."""
    sign = np.sign(twist[-1])
    onward = (twist * sign).clip(0, abs(twist[-1]))
    return sign * (np.maximum.accumulate(onward) + np.minimum.accumulate(onward[::-1])[::-1]) / 2


def _split_turns(times: Doubles, yaw: Doubles) -> Doubles:
    pieces = np.ceil(np.abs(np.diff(yaw)) / np.radians(2)).clip(1)
    places = np.concatenate([[0], np.cumsum(pieces)])
    return distinct(np.interp(np.arange(places[-1] + 1), places, times).astype(np.float32)).astype(np.float64)


def within_range(numbers: Doubles, clip: Clip) -> Doubles:
    """What overflows here would spread from the pose to the entity's Transform, and stay there."""
    if not (np.abs(numbers) <= np.finfo(np.float32).max).all():
        raise AssetError(f'clip "{clip.label}" has no root motion: its root lies beyond the range of 32-bit floats')
    return numbers


def about_y(yaw: Doubles) -> Doubles:
    return np.column_stack([0 * yaw, np.sin(yaw / 2), 0 * yaw, np.cos(yaw / 2)])
