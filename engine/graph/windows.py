"""Windows: named parts of a state, such as the time in which a blade hurts. A layer has a bit for each open one."""

from ..math.crossing import TOLERANCE, crosses
from ..math.geometry import clamp
from ..native.compiler import inline, routine
from .animator_data import AnimatorData, timing_clip
from .definitions import NONE, GraphClip
from .events import WINDOW_CLOSED, WINDOW_OPENED, EventBuffer, Segment, Sweep, queue_event
from .playback import is_cyclic
from .state import StatePlayback


@routine
def _last_edge(clip: GraphClip, playback: StatePlayback, time: float) -> int:
    """The edge at or before the moment just after a time."""
    ahead = time - TOLERANCE if playback.backward else time + TOLERANCE
    if is_cyclic(playback) and not 0.0 <= ahead < playback.duration:
        ahead %= playback.duration
    phase = ahead / playback.duration
    first = 0
    count = len(clip.window_edges)
    while count > 1:
        half = count >> 1
        first += half if clip.window_edges[first + half].phase <= phase else 0
        count -= half
    return first


@routine
def _windows_at(clip: GraphClip, playback: StatePlayback, time: float) -> int:
    """Those that playback is inside, just after a time."""
    if not (len(clip.windows) and playback.duration > 0.0):
        return 0
    return clip.window_edges[_last_edge(clip, playback, time)].open_after


@inline
def _passes_an_edge(clip: GraphClip, playback: StatePlayback, sweep: Sweep) -> bool:
    """Within one pass of the state."""
    return _last_edge(clip, playback, sweep.before) != _last_edge(clip, playback, sweep.after)


@routine
def set_open_windows(buffer: EventBuffer, animator: AnimatorData, index: int, wanted: int, offset: float) -> None:
    """Close and then open whatever differs."""
    layer = animator.layers[index]
    for kind in (WINDOW_CLOSED, WINDOW_OPENED):
        changing = wanted & ~layer.open_windows if kind == WINDOW_OPENED else layer.open_windows & ~wanted
        bit = 0
        while changing and animator.reports_windows:
            if changing & 1:
                queue_event(buffer, animator, kind, index, layer.current, layer.current.clip, bit, offset, 1.0)
            changing >>= 1
            bit += 1
    layer.open_windows = wanted


@routine
def update_windows(buffer: EventBuffer, animator: AnimatorData, index: int, offset: float) -> None:
    """Catch up with a new state, a seek or a turn of direction. A layer of no weight has none open."""
    layer = animator.layers[index]
    playback = layer.current
    clip = animator.clips[timing_clip(animator, playback)]
    wanted = _windows_at(clip, playback, playback.time) if layer.weight > 0.0 else 0
    if wanted != layer.open_windows:
        set_open_windows(buffer, animator, index, wanted, offset)


@routine
def pass_windows(
    buffer: EventBuffer,
    animator: AnimatorData,
    in_first_lap: GraphClip,
    in_later_laps: GraphClip,
    sweep: Sweep,
    segment: Segment,
) -> None:
    """Open and close those whose edges the current state passes."""
    layer = animator.layers[segment.layer]
    playback = layer.current
    is_one_lap = sweep.first_lap == sweep.last_lap
    if not animator.reports_windows:  # nobody hears of the edges, so only the outcome counts
        layer.open_windows = _windows_at(in_first_lap if is_one_lap else in_later_laps, playback, sweep.after)
        return
    if is_one_lap and not segment.stops_at_end and not _passes_an_edge(in_first_lap, playback, sweep):
        return
    backward = sweep.rate < 0.0
    direction = -1.0 if backward else 1.0
    lap = sweep.first_lap
    while (sweep.last_lap - lap) * direction >= 0.0 and not buffer.overflowed:
        for bit, window in enumerate((in_first_lap if lap == sweep.first_lap else in_later_laps).windows):
            starts_first = (window.start < window.end) != backward
            for is_start in (starts_first, not starts_first):
                time = (lap + (window.start if is_start else window.end)) * sweep.duration
                if crosses(time, sweep.before, sweep.after) and window.start != window.end:
                    others = layer.open_windows & ~(1 << bit)
                    offset = segment.offset + clamp((time - sweep.before) / sweep.rate, 0.0, segment.seconds)
                    set_open_windows(buffer, animator, segment.layer, others | (is_start != backward) << bit, offset)
        lap += direction


@inline
def show_windows(animator: AnimatorData, ending_layer: int) -> None:
    """Put the open windows into the condition inputs. A layer at its clip's end shows those that last until then."""
    inputs = animator.condition_inputs
    for index in range(len(animator.parameters) + len(animator.triggers), len(inputs)):
        inputs[index] = 0.0
    for index, layer in enumerate(animator.layers):
        playback = layer.current
        clip = animator.clips[timing_clip(animator, playback)]
        shown = 0 if layer.unannounced else layer.open_windows
        if index == ending_layer and layer.weight > 0.0:
            last_moment = 2 * TOLERANCE if playback.backward else playback.duration - 2 * TOLERANCE
            shown = _windows_at(clip, playback, last_moment)
        for bit, window in enumerate(clip.windows):
            if shown >> bit & 1 and window.input != NONE:
                inputs[window.input] = 1.0
