"""The state-machine node: one layer's current state, the fade into it, and the transitions out of it."""

import math

from ...math.crossing import TOLERANCE
from ...math.geometry import clamp
from ...native.compiler import inline, routine
from ...native.memory import clear, state_words
from ...tick import TickContext
from ..active_clips import active_clips, heaviest
from ..animator_data import AnimatorData, state_of, timing_clip
from ..conditions import holds, passes_guards, use_triggers
from ..definitions import NONE, REST_CLIP, TransitionDef
from ..events import STATE_CHANGE, Segment, make_sweep, queue_clip_events, queue_event, queue_state_events, tick_seconds
from ..fades import keep_in_step, start_transition
from ..parameters import show_triggers
from ..playback import (
    advance_clock,
    end_of_pass,
    follow_parameters,
    is_cyclic,
    is_finished,
    played_after,
    time_after,
    time_to_end,
    update_direction,
)
from ..state import FROM_STATE, NOT_FADING, StatePlayback
from ..windows import pass_windows, set_open_windows, show_windows, update_windows
from ..workspace import Workspace


@routine
def prepare_windows(tick: TickContext, animator: AnimatorData, index: int) -> None:
    """Before any layer tries its transitions, so that conditions see what a `play` or a seek has done."""
    layer = animator.layers[index]
    if layer.unannounced:
        _announce(tick, animator, index, 0.0)
    update_direction(animator, layer.current)
    update_windows(tick.events, animator, index, 0.0)


@inline
def try_transitions(tick: TickContext, animator: AnimatorData, index: int, work: Workspace) -> None:
    """At the start of a tick."""
    layer = animator.layers[index]
    log = layer.log
    if layer.unannounced:
        _announce(tick, animator, index, 0.0)
    update_direction(animator, layer.current)
    log.has_ticked = True
    log.was_skipped = layer.skips_transitions
    log.state = layer.current.state
    log.played = played_after(layer.current, 0.0)
    log.finished = is_finished(layer.current)
    log.ended_state = NONE
    log.clip_ends = log.instant_clip_ends = 0
    layer.skips_transitions = False
    if not log.was_skipped:
        number = _first_open_transition(animator, index, 0.0, log.played, log.finished, False)
        if number != NONE:
            _take_transition(tick, animator, index, work, number, 0.0)


@routine
def _first_open_transition(
    animator: AnimatorData, index: int, offset: float, played: float, has_ended: bool, only_at_end: bool
) -> int:
    if animator.may_have_triggers:
        show_triggers(animator, index, tick_seconds(animator, offset))
    if animator.graph.reads_windows:
        show_windows(animator, index if has_ended else NONE)
    inputs = animator.condition_inputs
    stack = animator.graph.condition_stack
    playback = animator.layers[index].current
    first = NONE
    for table in (state_of(animator, playback).transitions, animator.graph.layers[index].shared_transitions):
        for transition in table:
            is_due = (has_ended if transition.at_end else not only_at_end) and played >= transition.after
            is_open = is_due and passes_guards(transition, inputs) and _leaves(transition, playback)
            if is_open and holds(transition.condition, inputs, stack):
                first = transition.number if first == NONE else min(first, transition.number)
                break
    return first


@inline
def _leaves(transition: TransitionDef, playback: StatePlayback) -> bool:
    return transition.first_source <= playback.state < transition.end_source


@routine
def _take_transition(
    tick: TickContext, animator: AnimatorData, index: int, work: Workspace, number: int, offset: float
) -> None:
    transition = animator.graph.layers[index].transitions[number]
    if animator.may_have_triggers:
        show_triggers(animator, index, tick_seconds(animator, offset))
        use_triggers(animator, index, transition.condition)
    start_transition(animator, index, work, transition, REST_CLIP, animator.graph.states[transition.destination].loop)
    _announce(tick, animator, index, offset)


@routine
def _announce(tick: TickContext, animator: AnimatorData, index: int, offset: float) -> None:
    layer = animator.layers[index]
    if layer.open_windows:
        set_open_windows(tick.events, animator, index, 0, offset)
    queue_event(tick.events, animator, STATE_CHANGE, index, layer.current, REST_CLIP, layer.announced, offset, 1.0)
    layer.announced = layer.current.state
    layer.unannounced = False


@inline
def plan_segment(
    tick: TickContext, animator: AnimatorData, index: int, work: Workspace, offset: float, seconds_left: float
) -> float:
    """Follow the parameters, and return the seconds until the tick must be split, as at a clip's end, or infinity."""
    layer = animator.layers[index]
    follow_parameters(animator, layer.current, work.walk)
    if layer.fade.source == FROM_STATE:
        follow_parameters(animator, layer.fade.previous, work.walk)
    stage_left = keep_in_step(animator, layer, work) if layer.fade.keeps_in_step else math.inf
    layer.log.time_to_split = math.inf
    if state_of(animator, layer.current).has_end_transitions and _ends_within(layer.current, seconds_left):
        _plan_clip_end(tick, animator, index, offset, seconds_left)
    return min(layer.log.time_to_split, stage_left) if stage_left < seconds_left else layer.log.time_to_split


@inline
def _ends_within(playback: StatePlayback, seconds: float) -> bool:
    return time_to_end(playback) <= seconds * abs(playback.rate) + TOLERANCE


@routine
def _plan_clip_end(tick: TickContext, animator: AnimatorData, index: int, offset: float, seconds_left: float) -> None:
    playback = animator.layers[index].current
    log = animator.layers[index].log
    if log.clip_ends >= tick.max_clip_ends:
        tick.runaway = animator.entity
    elif log.instant_clip_ends < animator.graph.layers[index].state_count:  # a ring of empty clips goes round once
        wait = clamp(time_to_end(playback) / abs(playback.rate), 0.0, seconds_left)
        played = played_after(playback, time_to_end(playback))
        log.due_transition = _first_open_transition(animator, index, offset + wait, played, True, True)
        if log.due_transition != NONE or (
            is_cyclic(playback) and wait < seconds_left and _may_open(animator, index, playback)
        ):
            log.time_to_split = wait


@inline
def _may_open(animator: AnimatorData, index: int, playback: StatePlayback) -> bool:
    """Whether an AtEnd transition that is shut at this seam could be open at a later one of the same tick."""
    may_change = False
    for trigger in animator.triggers:
        may_change |= trigger.hold > 0.0
    for table in (state_of(animator, playback).transitions, animator.graph.layers[index].shared_transitions):
        for transition in table:
            may_change |= transition.at_end and transition.after > playback.played and _leaves(transition, playback)
    return may_change


@inline
def play_segment(
    tick: TickContext, animator: AnimatorData, index: int, work: Workspace, offset: float, seconds: float
) -> None:
    """Advance by what was planned, or less. If that reaches the clip's end, take the transition that is due there."""
    layer = animator.layers[index]
    fade = layer.fade
    log = layer.log
    splits = log.time_to_split < math.inf and (log.time_to_split <= seconds or _ends_within(layer.current, seconds))
    if splits:
        log.clip_ends += 1
        log.instant_clip_ends = 0 if time_to_end(layer.current) > TOLERANCE else log.instant_clip_ends + 1
    weight = 1.0
    weight_rate = 0.0
    if fade.source != NOT_FADING:
        weight_rate = 1.0 / fade.length
        weight = fade.time * weight_rate
        if fade.source == FROM_STATE:
            overlap = min(seconds, fade.length - fade.time)
            segment = Segment(index, offset, overlap, False, 1.0 - weight, -weight_rate, 0.5 - TOLERANCE * weight_rate)
            _advance(tick, animator, fade.previous, work, segment, False)
        fade.time += seconds
        if fade.time >= fade.length - TOLERANCE:
            clear(state_words(fade))
    leaves = splits and log.due_transition != NONE
    _advance(
        tick, animator, layer.current, work, Segment(index, offset, seconds, leaves, weight, weight_rate, 0.0), True
    )
    if leaves:
        _leave_at_end(tick, animator, index, work, offset + seconds)


@routine
def _advance(
    tick: TickContext,
    animator: AnimatorData,
    playback: StatePlayback,
    work: Workspace,
    segment: Segment,
    is_current: bool,
) -> None:
    """Queue what the state passes, and move its clock. A state that is being left has no windows."""
    state = state_of(animator, playback)
    layer = animator.layers[segment.layer]
    has_windows = is_current and state.has_windows
    if is_current and (state.has_windows or layer.open_windows):
        update_windows(tick.events, animator, segment.layer, segment.offset)
    has_events = state.has_events or len(animator.added_events) > 0
    if (has_events or has_windows) and layer.weight > 0.0 and state.node != NONE and not len(state.cues):
        end = end_of_pass(playback) if segment.stops_at_end else time_after(playback, segment.seconds)
        sweep = make_sweep(
            playback.time, end, playback.duration, playback.rate, is_cyclic(playback), segment.stops_at_end
        )
        first = later = timing_clip(animator, playback)
        if has_events or sweep.first_lap != sweep.last_lap:
            active = heaviest(active_clips(animator, playback, work.walk, playback.time, end))
            if state.is_blend and sweep.first_lap != sweep.last_lap:
                later = state.first_clip + active.clip.index
            queue_state_events(tick.events, animator, playback, later, sweep, segment)
            queue_clip_events(tick.events, animator, playback, active, segment)
        if has_windows:
            pass_windows(tick.events, animator, animator.clips[first], animator.clips[later], sweep, segment)
        playback.timing_clip = animator.clips[later].index
    advance_clock(playback, segment.seconds, segment.stops_at_end)


@routine
def _leave_at_end(tick: TickContext, animator: AnimatorData, index: int, work: Workspace, offset: float) -> None:
    layer = animator.layers[index]
    layer.log.ended_state = layer.current.state
    layer.log.ended_transition = layer.log.due_transition
    _take_transition(tick, animator, index, work, layer.log.due_transition, offset)
    previous = layer.fade.previous
    if layer.fade.source == FROM_STATE and is_cyclic(previous):
        # It stopped short of the seam, and now plays on from the other side.
        previous.time = previous.duration - previous.time
        previous.just_entered = True
        previous.has_start_time = True
