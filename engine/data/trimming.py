"""Part of a clip, with the same motion as the whole had there."""

from functools import partial

import numpy as np

from ..arrays import Doubles
from .clip import Channel, Clip, with_channels
from .sampling import sample_channel

_UNIT_TOLERANCE = 1e-3
_PIECES = 16  # that a span of a cubic rotation is cut into when its keys must be made unit


def trim(clip: Clip, start: float, end: float) -> Clip:
    """The clip from `start` to `end` seconds, moved to begin at 0."""
    return with_channels(clip, [trim_channel(channel, start, end) for channel in clip.channels], duration=end - start)


def trim_channel(channel: Channel, start: float, end: float) -> Channel:
    """Keys from 0 to `end - start`, with a new one wherever an end falls inside the channel's motion."""
    start, end = float(np.float32(start)), float(np.float32(end))  # so that an end typed as a key's time meets that key
    times = channel.times.astype(np.float64)
    values = channel.values
    inside = (times >= start) & (times <= end)
    before = [start] if (times[0] < start and start not in times) or not inside.any() else []
    after = [end] if times[-1] > end > start and end not in times else []
    new_keys = partial(_cubic_keys if channel.interpolation == "CUBICSPLINE" else sample_channel, channel)
    values = np.concatenate([new_keys(np.array(before)), values[inside], new_keys(np.array(after))])
    times = np.concatenate([before, times[inside], after]) - start
    return channel._replace(times=times.astype(np.float32), values=values.astype(np.float32))


def with_unit_keys(channel: Channel) -> Channel:
    """A cubic rotation whose keys are unit, as glTF demands, along the same path."""
    lengths = np.linalg.norm(channel.values[:, 1].astype(np.float64), axis=1)
    if np.abs(lengths - 1).max() < _UNIT_TOLERANCE:
        return channel
    times = channel.times.astype(np.float64)
    between = np.setdiff1d(np.linspace(times[:-1], times[1:], _PIECES + 1).astype(np.float32), channel.times)
    order = np.argsort(np.concatenate([times, between]), kind="stable")
    keys = np.concatenate([channel.values, _cubic_keys(channel, between.astype(np.float64))])[order]
    keys /= np.maximum(np.linalg.norm(keys[:, 1:2], axis=2, keepdims=True), 1e-12)
    keys[:, ::2] -= keys[:, 1:2] * (keys[:, ::2] * keys[:, 1:2]).sum(axis=2, keepdims=True)
    return channel._replace(times=np.concatenate([channel.times, between])[order], values=keys.astype(np.float32))


def _cubic_keys(channel: Channel, at: Doubles) -> Doubles:
    """(times, 3, width): keys that leave the spline as it is when they are added."""
    times = channel.times.astype(np.float64)
    values = channel.values.astype(np.float64)
    passed = np.searchsorted(times, at, side="right")
    before, after = np.maximum(passed - 1, 0), np.minimum(passed, len(times) - 1)
    span = (times[after] - times[before])[:, None]
    rate = np.divide(1, span, out=np.zeros_like(span), where=span > 0)
    u = (at - times[before])[:, None] * rate
    slope = (
        6 * u * (1 - u) * rate * (values[after, 1] - values[before, 1])
        + (1 - u) * (1 - 3 * u) * values[before, 2]
        + u * (3 * u - 2) * values[after, 0]
    ) * (span > 0)
    unnormalised = sample_channel(channel._replace(path="pointer"), at)
    return np.stack([slope, unnormalised, slope], axis=1)
