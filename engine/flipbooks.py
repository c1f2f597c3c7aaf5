"""Which frame a sprite shows. It is worked out from the graph's clocks when it is asked for, so it is no state."""

import ctypes
from typing import Any

from .data.sprites import FlipbookClip, SpriteSheet
from .graph.active_clips import heaviest
from .graph.building import OFF, SHOT, SLOT, CompiledGraph
from .graph.definitions import StateDef
from .graph.gait_sync import retime
from .graph.instance import GraphInstance
from .graph.playback import list_active_clips
from .graph.state import StatePlayback
from .graph.walk import ActiveClip
from .math.crossing import TOLERANCE

_Shown = tuple[object, float, bool]  # a clip, the time in it, and whether it loops
_NOTHING: _Shown = None, 0.0, False
_ROW_BYTES = ctypes.sizeof(ActiveClip)
_LEAST_WEIGHT = 0.5  # of a layer, at which it outweighs all below it


def shown_frame(instance: GraphInstance) -> Any:
    """That of the topmost layer that has one, whatever it is fading from. At rest, the sheet's first."""
    graph = instance.graph
    sheet = graph.clip_source
    if not isinstance(sheet, SpriteSheet):
        return None
    for index in range(len(graph.layers) - 1, -1, -1):
        if index and (graph.layers[index].additive or instance.layer(index).weight < _LEAST_WEIGHT):
            continue
        clip, time, loops = _shown_by(instance, instance.playback(index))
        if isinstance(clip, FlipbookClip):
            return clip.flipbook._frame_at(time, loops)
    return next(iter(sheet.flipbooks.values())).frames[0]


def _shown_by(instance: GraphInstance, playback: StatePlayback) -> _Shown:
    graph = instance.graph
    state = graph.states[playback.state]
    if state is SLOT or state is SHOT:
        return instance.clips.entries[playback.clip].clip, playback.time, playback.loop
    if state is OFF:
        return _NOTHING
    definition = graph.data.states[playback.state]
    if not definition.clip_count:
        return _shown_cue(graph, instance.row.cutscene_time) if len(definition.cues) else _NOTHING
    if definition.is_blend or definition.is_retimed:
        return _heaviest_clip(instance, playback, definition)
    entry = instance.clips.entries[definition.first_clip]
    return entry.clip, playback.time * entry.row.speed, playback.loop


def _heaviest_clip(instance: GraphInstance, playback: StatePlayback, definition: StateDef) -> _Shown:
    walk = instance.graph.workspace.walk
    walk.time = walk.previous_time = playback.time
    count = list_active_clips(instance.row, playback, walk)
    start = walk.clips.address
    rows: Any = [ActiveClip.from_address(start + index * _ROW_BYTES) for index in range(count)]
    if definition.is_retimed:
        retime(rows, playback, playback.time, playback.time)
    active = heaviest(rows)
    return instance.clips.entries[definition.first_clip + active.clip.index].clip, active.time, active.loops


def _shown_cue(graph: CompiledGraph, time: float) -> _Shown:
    """Of a cutscene's clips, the last to have started."""
    for cue in reversed(graph._cues):
        if cue.start <= time + TOLERANCE < cue.start + cue.duration:
            length = cue.clip.duration
            loops = cue.duration * abs(cue.speed) > length + TOLERANCE
            return cue.clip, (time - cue.start) * cue.speed + length * (cue.speed < 0), loops
    return _NOTHING
