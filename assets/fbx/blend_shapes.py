"""Blend channels as morph targets. A channel with in-between shapes has a target for each shape."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...engine.arrays import Doubles
from .scene import BlendChannel, Keys


def target_names(channels: Sequence[BlendChannel]) -> list[str]:
    """A channel's last shape has the channel's name."""
    return [
        channel.name if shape is channel.shapes[-1] else f"{channel.name} {shape.full_at:.0%}"
        for channel in channels
        for shape in channel.shapes
    ]


def rest_weights(channels: Sequence[BlendChannel]) -> list[float]:
    return [
        weight for channel in channels for weight in _shape_weights(channel, np.array([channel.weight]))[0].tolist()
    ]


def weight_keys(channels: Sequence[BlendChannel], keyed: Mapping[int, Keys]) -> Keys | None:
    """The weights of all of a mesh's targets, or None if a take drives none of them."""
    each_channel = [_key_times(channel, keyed[channel.id]) for channel in channels if channel.id in keyed]
    if not each_channel:
        return None
    times = np.unique(np.concatenate(each_channel))
    columns = []
    for channel in channels:
        keys = keyed.get(channel.id) or Keys(times[:1], np.array([[channel.weight]]))
        columns.append(_shape_weights(channel, np.interp(times, keys.times, keys.values[:, 0])))
    return Keys(times, np.hstack(columns))


def _stops(channel: BlendChannel) -> Doubles:
    """The weights at which the mesh shows no shape, or just one."""
    stops = np.unique([0.0, *(shape.full_at for shape in channel.shapes)])
    return stops if len(stops) > 1 else np.array([0.0, 1.0])


def _key_times(channel: BlendChannel, keys: Keys) -> Doubles:
    """The times of its keys, and those at which it passes an in-between shape."""
    sides = keys.values - _stops(channel)[1:-1]
    key, stop = np.nonzero(sides[:-1] * sides[1:] < 0)
    fractions = sides[key, stop] / (sides[key, stop] - sides[key + 1, stop])
    return np.concatenate([keys.times, keys.times[key] + fractions * np.diff(keys.times)[key]])


def _shape_weights(channel: BlendChannel, weights: Doubles) -> Doubles:
    """(weights, shapes): a mix of the two nearest stops, which carries on beyond the first and the last."""
    stops = _stops(channel)
    below = np.clip(np.searchsorted(stops, weights) - 1, 0, len(stops) - 2)[:, None]
    fractions = (weights[:, None] - stops[below]) / (stops[below + 1] - stops[below])
    places = np.searchsorted(stops, [shape.full_at for shape in channel.shapes])
    return (places == below) * (1 - fractions) + (places == below + 1) * fractions
