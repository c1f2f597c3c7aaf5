"""Choosing the times at which LINEAR keys can stand for a motion."""

from collections.abc import Callable, Sequence

import numpy as np

from ..arrays import Doubles, distinct
from ..data.clip import Channel

_ROUNDS = 8
_MOST_ADDED = 4096
_PROBES = np.array([0.25, 0.5, 0.75])  # an ease in and out meets the straight line halfway


def key_times(channels: Sequence[Channel], duration: float) -> Doubles:
    """Both ends, the channels' own times, and one just before each jump. All are exact as 32-bit floats."""
    parts = [np.array([0, duration or 1], np.float32)]
    for channel in channels:
        times = channel.times
        jumps = times[1:] if channel.interpolation == "STEP" else times[1:][np.diff(times) == 0]
        parts += [times, np.nextafter(jumps, np.float32(-np.inf))]
    return distinct(np.concatenate(parts).clip(0)).astype(np.float64)


def refined(times: Doubles, evaluate: Callable[[Doubles], Doubles], tolerance: float) -> Doubles:
    """Halve intervals until `evaluate`, which takes increasing times and gives a row for each, is linear in them."""
    most = len(times) + _MOST_ADDED
    for _ in range(_ROUNDS):
        starts = times[:-1, None]
        probes = starts + np.diff(times)[:, None] * _PROBES
        values = evaluate(np.append(np.hstack([starts, probes]), times[-1]))
        at_keys = values[::4]
        exact = values[:-1].reshape(len(starts), 4, -1)[:, 1:]
        straight = at_keys[:-1, None] + np.diff(at_keys, axis=0)[:, None] * _PROBES[:, None]
        too_far = np.abs(exact - straight).max(axis=(1, 2)) > tolerance
        finer = np.union1d(times, probes[too_far, 1].astype(np.float32))
        if not len(times) < len(finer) <= most:
            break
        times = finer
    return times
