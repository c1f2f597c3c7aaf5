"""Turning a solver into channels, with keys wherever linear interpolation needs them."""

from collections.abc import Callable, Sequence

import numpy as np

from ..arrays import Doubles, frozen
from ..data.clip import Channel, ChannelPath, key_values
from ..math import quaternions
from .solver import Keys

_LONGEST_GAP = 0.05  # seconds between keys, unless that takes more than _MOST_SPLITS between two of the source's
_MOST_SPLITS = 16
_MOST_KEYS_A_SECOND = 240
_REFINEMENTS = 4
_ANGLE_TOLERANCE = np.radians(0.25)  # for one joint, measured halfway between two keys
_TIMES_AT_ONCE = 2048


def solved_channels(solve_at: Callable[[Doubles], Keys], sources: Sequence[Channel], duration: float) -> list[Channel]:
    """Linear channels that follow `solve_at`, whose motion comes from the `sources`."""
    times, keys = _refined(solve_at, _initial_times(sources, duration))
    return [_channel(node, path, times, values) for (node, path), values in sorted(keys.items())]


def _initial_times(channels: Sequence[Channel], duration: float) -> Doubles:
    """The source's key times, more where they lie far apart, and one just before each jump."""
    times = np.unique(np.concatenate([[0, duration], *(channel.times for channel in channels)]).clip(0, duration))
    if len(times) > duration * _MOST_KEYS_A_SECOND + 100:
        times = np.linspace(0, duration, int(duration * _MOST_KEYS_A_SECOND) + 100)
    splits = np.ceil(np.diff(times) / _LONGEST_GAP).clip(1, _MOST_SPLITS).astype(int)
    parts = [times, *(np.linspace(times[i], times[i + 1], splits[i] + 1) for i in np.flatnonzero(splits > 1))]
    for channel in channels:
        changes = np.diff(key_values(channel).astype(np.float64), axis=0).any(axis=1)
        jumps = channel.times[1:][changes & ((np.diff(channel.times) == 0) | (channel.interpolation == "STEP"))]
        parts += [jumps, np.nextafter(jumps, np.float32(0))]
    return np.unique(np.concatenate(parts).clip(0, duration).astype(np.float32)).astype(np.float64)


def _refined(solve_at: Callable[[Doubles], Keys], times: Doubles) -> tuple[Doubles, Keys]:
    """Add keys halfway, wherever interpolating between the solved ones is too far from the exact pose."""

    def solve_all(at: Doubles) -> Keys:
        parts = [solve_at(at[start : start + _TIMES_AT_ONCE]) for start in range(0, len(at), _TIMES_AT_ONCE)]
        return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}

    keys = solve_all(times)
    unchecked = np.flatnonzero(np.diff(times) > 0)
    for _ in range(_REFINEMENTS):
        middles = ((times[unchecked] + times[unchecked + 1]) / 2).astype(np.float32).astype(np.float64)
        has_room = (times[unchecked] < middles) & (middles < times[unchecked + 1])
        unchecked, middles = unchecked[has_room], middles[has_room]
        if not len(unchecked):
            break
        exact = solve_all(middles)
        too_far = np.zeros(len(middles), bool)
        for key, values in keys.items():
            before, after = values[unchecked], values[unchecked + 1]
            if key[1] == "rotation":
                cosine = np.sum(quaternions.slerp(before, after, 0.5) * exact[key], axis=1)
                too_far |= np.abs(cosine) < np.cos(_ANGLE_TOLERANCE / 2)
            else:
                reach = np.linalg.norm(values, axis=1).max()
                too_far |= np.linalg.norm((before + after) / 2 - exact[key], axis=1) > 1e-3 * reach + 1e-7
        places = unchecked[too_far] + 1
        times = np.insert(times, places, middles[too_far])
        keys = {key: np.insert(values, places, exact[key][too_far], axis=0) for key, values in keys.items()}
        added = places + np.arange(len(places))
        unchecked = np.stack([added - 1, added], axis=1).ravel()
    return times, keys


def _channel(node: int, path: ChannelPath, times: Doubles, values: Doubles) -> Channel:
    values = quaternions.align_signs(values) if path == "rotation" else values
    if np.abs(values - values[0]).max() <= 1e-6 * np.abs(values).max() + 1e-9:
        times = np.unique(times[[0, -1]])
        values = np.tile(values[0], (len(times), 1))
    return Channel(node, path, "LINEAR", frozen(times.astype(np.float32)), frozen(values.astype(np.float32)))
