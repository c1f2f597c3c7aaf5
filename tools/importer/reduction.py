"""Drop the keys that a clip does not need, judged by measuring the whole pose."""

from collections.abc import Iterable, Sequence

import numpy as np

from ...assets.gltf.accessors import normalized
from ...assets.writing.animations import as_shorts
from ...engine.arrays import Doubles
from ...engine.data.clip import Channel, Clip, key_values, with_channels
from ...engine.data.skeleton import rest_value
from ...engine.math import quaternions
from .deviation import ErrorMeter

_TRANSFORMS = ("translation", "rotation", "scale")
_FIRST_FRACTION = 0.5  # of the tolerance, that one channel may use before the first measurement
_HEADROOM = 0.95  # for the times between those measured
_NOISE_FRACTION = 0.01  # of the tolerance: less motion than this is an exporter's noise
_ROUNDS = 10  # after which the channels that are still too far off get all their keys back
_WIDEST_ROTATION = np.cos(np.radians(90) / 2)  # between kept keys, so that no player takes the other way round
_GREEDY_ROUNDS = 16
_SHORT_ERROR = 2**-15  # the furthest that rounding to 16 bits moves a quaternion


class Reducer:
    """Reduces any of `clips`, the clips of one file, so that no node or vertex deviates by more than `tolerance`."""

    def __init__(self, meter: ErrorMeter, clips: Iterable[Clip], tolerance: float) -> None:
        self._meter = meter
        self._tolerance = tolerance
        # Other players leave a property that a clip does not key as the last clip had it.
        # So a channel at rest is dropped only if no clip in the file moves that property.
        self._moved: set[tuple[int, str]] = set()
        for clip in clips:
            for channel in clip.channels:
                key = channel.node, channel.path
                if channel.path in _TRANSFORMS and key not in self._moved and not self._is_at_rest(channel):
                    self._moved.add(key)

    def reduce(self, clip: Clip) -> Clip:
        """Thin every channel by its own estimated error, then tighten those above nodes that exceed the tolerance."""
        meter = self._meter
        limit = self._tolerance * _HEADROOM
        original = meter.against(clip.channels)
        allowed = np.full(len(meter.nodes), self._tolerance * _FIRST_FRACTION)
        for attempt in range(_ROUNDS + 2):
            channels = self._thinned(clip.channels, allowed)
            excess = np.nan_to_num(original.errors(channels) / limit, nan=np.inf)
            if (excess <= 1).all():
                return with_channels(clip, channels)
            for index in reversed(meter.order):
                if (parent := meter.nodes[index].parent) is not None:
                    excess[parent] = max(excess[parent], excess[index])
            allowed[excess > 1] *= 0.8 / excess[excess > 1] if attempt < _ROUNDS else 0
        return clip

    def _thinned(self, channels: Sequence[Channel], allowed: Doubles) -> list[Channel]:
        result: dict[int, Channel] = {}
        linear: dict[str, list[int]] = {}
        for index, channel in enumerate(channels):
            if channel.path not in _TRANSFORMS or allowed[channel.node] == 0:
                result[index] = _without_repeats(channel)
            elif (channel.node, channel.path) not in self._moved and allowed[channel.node] > self._noise():
                continue
            elif channel.interpolation == "LINEAR":
                linear.setdefault(channel.path, []).append(index)
            else:
                result[index] = _without_repeats(channel)
        for indices in linear.values():
            group = [channels[index] for index in indices]
            allowed_error = np.array([allowed[channel.node] / self._error_scale(channel) for channel in group])
            result |= zip(indices, map(_quantized, _simplified(group, allowed_error), allowed_error), strict=True)
        return [result[index] for index in sorted(result)]

    def _noise(self) -> float:
        return self._tolerance * _NOISE_FRACTION

    def _error_scale(self, channel: Channel) -> float:
        """Roughly the distance that an error of 1 in a channel's value comes to."""
        node = self._meter.nodes[channel.node]
        if channel.path == "translation":
            return 1.0 if node.parent is None else self._meter.scales[node.parent]
        if channel.path == "rotation":
            return 2 * self._meter.reach[node.index]
        return self._meter.reach[node.index] / (max(map(abs, node.scale)) or 1)

    def _is_at_rest(self, channel: Channel) -> bool:
        node = self._meter.nodes[channel.node]
        if node.sheared_matrix is not None or (channel.interpolation == "CUBICSPLINE" and channel.values[:, ::2].any()):
            return False
        distances = _distances(key_values(channel), np.array(rest_value(node, channel.path)), channel.path)
        return bool(distances.max() * self._error_scale(channel) <= self._noise())


def _distances(values: np.ndarray, others: np.ndarray, path: str) -> Doubles:
    apart = np.linalg.norm(values - others, axis=-1)
    return np.minimum(apart, np.linalg.norm(values + others, axis=-1)) if path == "rotation" else apart


def _without_repeats(channel: Channel) -> Channel:
    """Drop the keys inside a stretch where nothing changes, which loses nothing."""
    values = key_values(channel)
    still = (values[1:] == values[:-1]).all(axis=1)
    if channel.interpolation == "CUBICSPLINE":
        still &= ~(channel.values[:-1, 2].any(axis=1) | channel.values[1:, 0].any(axis=1))
    kept = np.append(True, ~still)
    if channel.interpolation != "STEP":
        kept[:-1] |= ~still
    if channel.interpolation == "CUBICSPLINE" and kept.sum() > 1:
        kept[-1] = True
    return channel._replace(times=channel.times[kept], values=channel.values[kept])


def _simplified(channels: list[Channel], allowed_error: Doubles) -> list[Channel]:
    """Douglas-Peucker on linear channels of one path, laid end to end so that each round is a few numpy calls."""
    path = channels[0].path
    counts = np.array([len(channel.times) for channel in channels])
    times = np.concatenate([channel.times for channel in channels], dtype=np.float64)
    values = np.concatenate([channel.values for channel in channels], dtype=np.float64)
    values = quaternions.normalize(values) if path == "rotation" else values
    starts = np.cumsum(counts) - counts
    allowed_error = np.repeat(allowed_error, counts)
    index = np.arange(len(times))
    still = np.logical_and.reduceat(
        _distances(values, values[np.repeat(starts, counts)], path) <= allowed_error / 2, starts
    )
    kept = np.repeat(still, counts)  # the loop skips constant channels, which are cut to one key below
    kept[starts] = kept[starts + counts - 1] = True
    cuts = np.flatnonzero(times[1:] == times[:-1])
    kept[cuts] = kept[cuts + 1] = True
    undecided = np.flatnonzero(~kept)
    rounds = 0
    while len(undecided):
        anchors = index[kept]
        span = np.searchsorted(anchors, undecided)
        before, after = anchors[span - 1], anchors[span]
        fraction = (times[undecided] - times[before]) / (times[after] - times[before])
        if path == "rotation":
            excess = _distances(quaternions.slerp(values[before], values[after], fraction), values[undecided], path)
            too_wide = np.abs((values[before] * values[after]).sum(axis=1)) < _WIDEST_ROTATION
            excess += too_wide * (allowed_error[undecided] + np.minimum(fraction, 1 - fraction))
        else:
            guess = values[before] + fraction[:, None] * (values[after] - values[before])
            excess = _distances(guess, values[undecided], path)
        excess -= allowed_error[undecided]
        _, first, group = np.unique(span, return_index=True, return_inverse=True)
        worst = np.maximum.reduceat(excess, first)[group]
        # Splitting at the worst key can peel off one key a round, so later rounds halve instead.
        chosen = excess == worst if rounds < _GREEDY_ROUNDS else undecided == (before + after) // 2
        kept[undecided[chosen & (worst > 0)]] = True
        undecided = undecided[~chosen & (worst > 0)]
        rounds += 1
    picks = [slice(1) if alone else mask for alone, mask in zip(still, np.split(kept, starts[1:]), strict=True)]
    return [
        channel._replace(times=channel.times[pick], values=channel.values[pick])
        for channel, pick in zip(channels, picks, strict=True)
    ]


def _quantized(channel: Channel, allowed_error: float) -> Channel:
    """Rotations rounded to 16 bits, which the writer notices and stores in half the space."""
    if channel.path != "rotation" or len(channel.times) <= 2 or allowed_error < _SHORT_ERROR:
        return channel
    return channel._replace(values=normalized(as_shorts(quaternions.normalize(channel.values))))
