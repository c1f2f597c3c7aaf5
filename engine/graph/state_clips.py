"""Makes a state's entries of the clip table: its clips baked, mirrored and timed, each with its events."""

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Doubles, distinct
from ..data.clip import Clip
from ..data.clip_matching import matched_to
from ..data.controller import BlendClip, ClipUse, EventKey, MatchState, State, Window
from ..data.model import Model
from ..data.sampling import sample_channel
from ..errors import AssetError
from ..matching.database import database_of
from ..matching.takes import take_of
from ..math.crossing import TOLERANCE
from ..native.pool import aligned_copy
from ..native.structs import Span, dtype_of
from ..pose.baking import baked_clip
from ..pose.budget import Budget
from ..pose.gait import footfalls, ground_speed, stance_share
from ..pose.layout import Pose
from ..pose.sampling import BakedClip
from ..pose.skeleton import skeleton_of
from ..retarget.mirror import mirror
from .clip_table import SlotClip, TableEntry, clip_events, clip_identity, event_rows, name_hash, plain_event
from .definitions import BY_FOOTFALLS, IN_PHASE, NONE, OWN_CLOCK, GraphClip, WindowDef, WindowEdge

_MAX_STRIDES = 1000  # in one pass of a synced blend
_ONLY_ALONE = 1e-200  # a cycle weight that counts only when no other clip has any


class StateSource(NamedTuple):
    """All that a state's entries are made from, apart from the clips themselves."""

    state: State
    additive: bool
    needs_footfalls: bool  # even for clips that are not synced, since a transition is
    window_inputs: Mapping[str, int]
    overridden: Container[ClipUse] = ()


def graph_clip(clip: Clip, model: Model, root: int | None) -> GraphClip:
    """A clip that follows its state's phase."""
    return _row_of(clip, baked_clip(clip, model, root))


def _row_of(clip: Clip, baked: BakedClip) -> GraphClip:
    row = GraphClip(name_hash=name_hash(clip_identity(clip)), speed=1.0, timing=IN_PHASE)
    row.baked = baked
    if clip.duration > TOLERANCE:  # as a length of 0, a single pose would race the other clips of a blend
        row.cycle = clip.duration
        row.cycle_weight = 1.0
    return row


def state_entries(
    source: StateSource, clips: Mapping[ClipUse, Clip], model: Model, root: int | None
) -> list[TableEntry]:
    state = source.state
    entries = []
    for point in state.leaves:
        if point.use in source.overridden:  # its markers were for another clip
            point = replace(point, markers=None)
        clip = mirror(clips[point.use]) if point.mirror else clips[point.use]
        if isinstance(state, MatchState):
            row = _row_of(clip, take_of(clip, model).baked)
        else:  # an additive layer never moves the root, so all of its motion stays in the pose
            row = _row_of(clip, baked_clip(clip, model, None if source.additive else root, state.root_axes))
        row.index = len(entries)
        row.original_id = id(clips[point.use]) if point.mirror else 0
        _set_timing(row, point, clip, model, source.needs_footfalls and not isinstance(state, MatchState))
        own = [event for event in point.events if not any(event is shared for shared in state.events)]
        events = tuple(_timed(event, clip) for event in (*state.events, *own))
        row.events = clip_events(clip, [(event.time, n) for n, event in enumerate(events)][len(state.events) :])
        if source.additive:
            reference = clips[state.reference or point.use]
            row.reference = _first_frame(mirror(reference) if point.mirror else reference, model)
        entries.append(TableEntry(clip, row, point.use.text, events))
    if isinstance(state, MatchState):
        entries[0].row.database = database_of([entry.clip for entry in entries if entry.clip], state.match, model)
    gaits = [entry for entry in entries if entry.row.timing == BY_FOOTFALLS]
    if all(point.markers is None for point in state.leaves):
        _align_stances(gaits, model)
    _share_strides(gaits, model, state)
    longest = max((entry.row.baked.duration for entry in entries), default=0)
    events = [(number, event) for number, event in enumerate(state.events) if event.time <= longest + TOLERANCE]
    for row in (entry.row for entry in entries):
        phases = [(_state_phase(row, each.time) if each.phase is None else each.phase, n) for n, each in events]
        row.state_events = event_rows(phases)
        row.windows = _window_rows(row, state.windows, source.window_inputs)
        row.window_edges = _window_edges(row.windows)
    return entries


def slot_entry(wanted: SlotClip, model: Model, root: int | None, window_inputs: Mapping[str, int]) -> TableEntry:
    """It is made like a state of one clip."""
    assert wanted.clip
    use = ClipUse(wanted.clip.label, "")
    state = State(name="", clips=(BlendClip(use),), events=wanted.events, windows=wanted.windows)
    (entry,) = state_entries(StateSource(state, False, False, window_inputs), {use: wanted.clip}, model, root)
    if wanted.events or wanted.windows:
        marks = [*map(plain_event, wanted.events)], wanted.windows
        entry.row.name_hash = name_hash((entry.row.name_hash, marks))
    return entry._replace(slot_clip=wanted)


def _timed(event: EventKey, clip: Clip) -> EventKey:
    return event if event.phase is None else event._replace(time=event.phase * clip.duration)


def _state_phase(row: GraphClip, time: float) -> float:
    """The phase of its state at which a clip, playing alone, first reaches a time, or else its end."""
    duration = row.baked.duration
    time = min(time, duration)
    time = duration - time if row.is_reversed else time
    if row.timing != BY_FOOTFALLS:
        return time / duration if duration > 0 else 0.0
    times = row.footfalls.array
    return (time - times[0]) % duration / (times[-1] - times[0])


def _window_rows(row: GraphClip, windows: Sequence[Window], inputs: Mapping[str, int]) -> Span[WindowDef]:
    rows = []
    for name, start, end, is_phase in windows:
        if not is_phase and end - start >= row.baked.duration and start == 0:
            start, end = 0.0, 1.0
        elif not is_phase:
            start, end = (_state_phase(row, time) for time in ((end, start) if row.is_reversed else (start, end)))
        rows.append((start, end, inputs.get(name, NONE)))
    return Span(np.array(rows, dtype_of(WindowDef)))


def _window_edges(windows: Span[WindowDef]) -> Span[WindowEdge]:
    if not len(windows):
        return Span(np.zeros(0, dtype_of(WindowEdge)))
    starts, ends = windows.array["start"], windows.array["end"]
    phases = distinct([-np.inf, *starts, *ends])[:, None]
    # One that ends before it starts runs through the seam, as a synced gait's may.
    is_open = ((starts <= phases) == (phases < ends)) == (starts <= ends)
    bits = (is_open.astype(np.int64) << np.arange(len(starts))).sum(axis=1)
    return Span(np.array([*zip(phases[:, 0], bits, strict=True)], dtype_of(WindowEdge)))


def _set_timing(row: GraphClip, point: BlendClip, clip: Clip, model: Model, needs_footfalls: bool) -> None:
    row.speed = abs(point.speed)
    row.is_reversed = point.speed < 0
    if not (row.speed and row.cycle):  # it holds one pose
        row.timing = IN_PHASE if row.speed else OWN_CLOCK
        row.cycle = row.cycle_weight = 0.0
        return
    row.cycle /= row.speed
    if point.sync_feet or needs_footfalls:
        row.footfalls = Span(_footfall_times(point, clip, model))
    if point.sync_feet and len(row.footfalls):
        row.timing = BY_FOOTFALLS
    elif point.sync_feet:
        row.timing = OWN_CLOCK
        row.cycle_weight = _ONLY_ALONE


def _footfall_times(point: BlendClip, clip: Clip, model: Model) -> Doubles:
    """Left, right, left and so on through one pass, and the first again a pass later. Empty if it is no gait."""
    markers = footfalls(clip, model) if point.markers is None else point.markers
    left, right = (np.array(markers.get(side, ()), np.float64) for side in ("Left", "Right"))
    if point.mirror and point.markers is not None:
        left, right = right, left
    if point.speed < 0:  # backwards, a foot lands when it used to lift, which is about when the other one landed
        left, right = clip.duration - right, clip.duration - left
    left, right = (distinct(times % clip.duration) for times in (left, right))
    if not (len(left) and len(right)):
        return np.zeros(0)
    left = np.append(left, left[0] + clip.duration)
    right = np.concatenate([right, right + clip.duration])
    times = [left[0]]
    for start, end in pairwise(left):
        times += [next((time for time in right if start < time < end), (start + end) / 2), end]
    return np.array(times)


def _align_stances(gaits: Sequence[TableEntry], model: Model) -> None:
    """Shift the footfalls so that the middles of the stances meet, since a run's foot is down for less than a walk's.

    Were the landings to meet, a blend's foot would bear its weight just as the walk's heel strikes, and would slide.
    """
    rows = [gait.row for gait in gaits]
    halves = [stance_share(gait.clip, model) / 2 if gait.clip else 0.0 for gait in gaits]
    middles = [0.5 - half if row.is_reversed else half for half, row in zip(halves, rows, strict=True)]
    for middle, row in zip(middles, rows, strict=True):
        duration = row.baked.duration
        stride = duration / (len(row.footfalls) // 2)
        times = row.footfalls.array + (middle - np.mean(middles)) * stride
        row.footfalls = Span(times - times[0] // duration * duration)


def _share_strides(gaits: Sequence[TableEntry], model: Model, state: State) -> None:
    """Make one pass of the state hold the same number of strides in every gait, and whole passes of each."""
    rows = [gait.row for gait in gaits]
    strides = math.lcm(*(len(row.footfalls) // 2 for row in rows))
    if strides > _MAX_STRIDES:
        raise AssetError(f'the clips of state "{state.name}" repeat together only after {strides:,} strides; trim them')
    speeds = [gait.clip and ground_speed(gait.clip, model) for gait in gaits]
    for row, speed in zip(rows, speeds, strict=True):
        times = row.footfalls.array
        passes = strides // (len(times) // 2)
        repeated = times[:-1] + row.baked.duration * np.arange(passes)[:, None]
        row.footfalls = Span(np.append(repeated, times[0] + row.baked.duration * passes))
        row.cycle *= passes
        # Weighing each duration by its speed makes the blend's speed the weighted mean of its gaits' speeds.
        if speed and all(speeds):
            row.cycle_weight = speed * row.speed


def _first_frame(clip: Clip, model: Model) -> Pose:
    skeleton = skeleton_of(model)
    pose = aligned_copy(skeleton.data.rest.array)
    for channel in matched_to(clip, model).channels:
        offsets = skeleton.offsets(channel)
        pose[offsets] = sample_channel(channel, 0)[0, : len(offsets)]
    model._prepared(Budget).claim(pose.nbytes, pose)
    return Span(pose)
