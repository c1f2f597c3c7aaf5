"""Times the clips that do not simply follow their state's phase: synced gaits, idles among them, and reversed clips.

A gait position counts footfalls: it is even as the left foot lands, and odd as the right one does.
"""

import math

import numpy as np

from ..native.compiler import inline, routine
from ..native.structs import Span
from .definitions import BY_FOOTFALLS, OWN_CLOCK
from .state import StatePlayback
from .walk import ActiveClip


@routine
def _step_length(clips: Span[ActiveClip], step: int) -> float:
    """The synced clips' weighted time from one footfall to the next, so that a clip alone keeps its own rhythm."""
    total = 0.0
    for active in clips:
        clip = active.clip
        if clip.timing == BY_FOOTFALLS:
            total += active.weight * clip.cycle_weight * (clip.footfalls[step + 1] - clip.footfalls[step]) / clip.speed
    return total


@routine
def _steps_length(clips: Span[ActiveClip], count: int) -> float:
    total = 0.0
    for step in range(count):
        total += _step_length(clips, step)
    return total


@routine
def _synced_time(clips: Span[ActiveClip], footfalls: Span[float], phase: float) -> float:
    """The time of the clip with these footfalls, at a phase of its state that may lie in any pass."""
    steps = len(footfalls) - 1
    lap = np.floor(phase)
    left = (phase - lap) * _steps_length(clips, steps)
    step = 0
    while step < steps - 1 and left >= _step_length(clips, step):
        left -= _step_length(clips, step)
        step += 1
    fraction = left / _step_length(clips, step) if left > 0.0 else 0.0
    return (
        lap * (footfalls[steps] - footfalls[0]) + footfalls[step] + (footfalls[step + 1] - footfalls[step]) * fraction
    )


@routine
def retime(clips: Span[ActiveClip], playback: StatePlayback, previous_time: float, time: float) -> None:
    for active in clips:
        clip = active.clip
        if clip.timing == BY_FOOTFALLS and playback.duration > 0.0:
            footfalls = clip.footfalls
            active.time = active.previous_time = _synced_time(clips, footfalls, time / playback.duration)
            if previous_time != time:
                active.previous_time = _synced_time(clips, footfalls, previous_time / playback.duration)
            active.rate = playback.rate * (footfalls[len(footfalls) - 1] - footfalls[0]) / playback.duration
            active.loops = True
        elif clip.timing == OWN_CLOCK:
            active.previous_time = (playback.elapsed + previous_time - playback.time) * clip.speed
            active.time = (playback.elapsed + time - playback.time) * clip.speed
            active.rate = playback.rate * clip.speed
            active.loops = active.duration > 0.0
        if clip.is_reversed:
            active.previous_time = active.duration - active.previous_time
            active.time = active.duration - active.time
            active.rate = -active.rate


@routine
def leading_gait(clips: Span[ActiveClip]) -> int:
    """The heaviest clip that has footfalls, or -1."""
    found = -1
    for index, active in enumerate(clips):
        if len(active.clip.footfalls) and (found < 0 or active.weight > clips[found].weight):
            found = index
    return found


@inline
def cadence(gait: ActiveClip, playback: StatePlayback) -> float:
    """Footfalls a second."""
    return (len(gait.clip.footfalls) - 1) * abs(playback.rate) / playback.duration


@routine
def gait_position(gait: ActiveClip) -> float:
    footfalls = gait.clip.footfalls
    time = gait.duration - gait.time if gait.clip.is_reversed else gait.time
    time = footfalls[0] + (time - footfalls[0]) % gait.duration
    step = 0
    while step < len(footfalls) - 2 and time >= footfalls[step + 1]:
        step += 1
    return step % 2 + (time - footfalls[step]) / (footfalls[step + 1] - footfalls[step])


@routine
def phase_at_position(clips: Span[ActiveClip], gait: ActiveClip, position: float) -> float:
    """The first phase of a state at which its leading gait is at a position from 0 to 2."""
    footfalls = gait.clip.footfalls
    step = 1 if position >= 1.0 else 0
    fraction = position - step
    if gait.clip.timing == BY_FOOTFALLS:
        time = _steps_length(clips, step) + _step_length(clips, step) * fraction
        phase = time / _steps_length(clips, len(footfalls) - 1)
    else:
        phase = (footfalls[step] + (footfalls[step + 1] - footfalls[step]) * fraction) / gait.duration
    return phase % 1.0 if math.isfinite(phase) else 0.0
