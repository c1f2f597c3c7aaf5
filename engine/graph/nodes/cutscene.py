"""The cutscene node: clips laid out in time. The pose depends on nothing but the time that their timeline gives it."""

from collections.abc import Sequence

import numpy as np

from ...data.overlay import Cue
from ...math.geometry import clamp
from ...native.compiler import inline, routine
from ...native.structs import Span, Struct, dtype_of
from ..animator_data import AnimatorData, state_of
from ..definitions import CueDef
from ..walk import MAX_ACTIVE_CLIPS, Walk, add_active_clip, node_kind


def build(cues: Sequence[Cue], first_clip: int) -> Span[CueDef]:
    """`cues` are in the order of their starts. One that outlasts an earlier one takes over through their overlap."""
    rows = np.zeros(len(cues), dtype_of(CueDef))
    for index, cue in enumerate(cues):
        end = cue.start + cue.duration
        rows[index] = first_clip + index, cue.start, end, cue.fade, cue.fade, cue.speed
        earlier = rows[:index]
        overlapped = (cue.start < earlier["end"]) & (earlier["end"] <= end)
        if overlapped.any():
            rows["fade_in"][index] = earlier["end"][overlapped].max() - cue.start
            earlier["fade_out"][overlapped] = 0
    return Span(rows)


@inline
def _envelope(cue: CueDef, time: float) -> float:
    if not cue.start <= time < cue.end:
        return 0.0
    rise = (time - cue.start) / cue.fade_in if cue.fade_in > 0.0 else 1.0
    return min(rise, clamp((cue.end - time) / cue.fade_out, 0.0, 1.0))


@routine
def cutscene_coverage(cues: Span[CueDef], time: float) -> float:
    uncovered = 1.0
    for cue in cues:
        uncovered *= 1.0 - _envelope(cue, time)
    return 1.0 - uncovered


@routine
def _visit(_: Struct, animator: AnimatorData, walk: Walk, weight: float) -> None:
    """Each clip lies over the earlier ones."""
    cues = state_of(animator, walk.playback).cues
    time = animator.cutscene_time
    coverage = cutscene_coverage(cues, time)
    uncovered = 1.0
    for index in range(len(cues) - 1, -1, -1):
        cue = cues[index]
        own = _envelope(cue, time) * uncovered
        if own > 0.0 and coverage > 0.0 and walk.clip_count < MAX_ACTIVE_CLIPS:
            uncovered -= own
            add_active_clip(walk, animator.clips[cue.clip], weight * own / coverage)
            active = walk.clips[walk.clip_count - 1]
            active.time = active.previous_time = (time - cue.start) * cue.speed + active.duration * (cue.speed < 0.0)
            active.loops = active.duration > 0.0


KIND = node_kind(_visit)
