"""The declared state of an animator and its state machines. Seconds are the animator's own, after its speed."""

from typing import Annotated, Any

import msgspec

from ..math.geometry import Vec3
from ..math.root_step import RootStep
from ..native.state import NULLABLE, UNHASHED, UNSAVED, Count, SavedAs, Seconds, State, Weight, state
from ..pose.winding import Winding

# What a fade comes from: a state that plays on, a frozen pose, or an offset that decays.
NOT_FADING, FROM_STATE, FROM_FROZEN_POSE, FROM_OFFSET = range(4)
MAX_SOURCE = 1e12  # on what a parameter gives a rate or a blend, which keeps the arithmetic finite

Bounded = Annotated[float, msgspec.Meta(ge=-MAX_SOURCE, le=MAX_SOURCE)]
CLIP_INDEX = SavedAs("clip", Any)
ClipIndex = Annotated[int, CLIP_INDEX, UNHASHED]  # in the animator's clip table; a checksum takes its name
StateIndex = Annotated[int, SavedAs("state", str | None)]  # in the graph's states, or NONE
LayerMask = Annotated[int, SavedAs("layers", tuple[str, ...])]  # a bit for each layer
SavedPoses = tuple[tuple[Annotated[float, msgspec.Meta(ge=-3e38, le=3e38)], ...], ...]


@state
class Warp(State):
    """Where the base layer's state is to leave the entity. All zeros unless `warp_to` is under way."""

    is_active: bool
    has_heading: bool
    position: Vec3  # in the world
    heading: float  # radians
    until: Weight  # a phase


@state
class AnimatorSettings(State):
    speed: float
    pose_interval: Count
    root_delta: RootStep  # of the last tick, in model space
    warp: Annotated[Warp, NULLABLE]
    cutscene_time: float  # that a timeline writes; negative once it has let go
    unscaled: bool
    apply_root_motion: bool
    may_be_damping: Annotated[bool, UNSAVED]  # so that a tick can skip the parameters
    may_have_triggers: Annotated[bool, UNSAVED]
    # On the next tick, whatever the interval. Culling sets it, and each player culls in their own way.
    needs_pose: Annotated[bool, UNHASHED] = False


@state
class Parameter(State):
    value: Annotated[float, NULLABLE]  # NaN while it is damped, so that a plain write ends the damping
    damped_value: float
    goal: float
    damping: Seconds  # in which the gap to the goal shrinks by a factor of e


@state
class Trigger(State):
    unseen_by: LayerMask
    hold: Seconds  # left
    used_by: Annotated[int, UNSAVED]  # within this tick
    seen_by: Annotated[int, UNSAVED]  # in the last tick, for `explain`


@state
class ConditionInput(State):
    """A parameter as it stood at the start of the tick, or whether a trigger is set or a window open."""

    value: Annotated[float, UNSAVED]


@state
class StatePlayback(State):
    """The clock of a state in play."""

    state: StateIndex
    clip: ClipIndex  # that a slot plays
    time: float  # 0 to `duration`, give or take the tolerance
    duration: Seconds  # of a blend, the weighted mean
    played: float  # passes so far, counted from the clip's start
    elapsed: float  # like `time`, but it never wraps or stretches: for clips on their own clock
    timing_clip: Count  # which of the state's clips times the state's own events in this pass
    speed: Bounded  # of a one-shot; else 1
    fade_out: Seconds  # before a one-shot's end
    rate: Bounded  # of `time`; 0 once it has stood at its end
    loop: bool
    backward: bool
    just_entered: bool  # it has not moved yet, so events at `time` are still to fire
    has_start_time: bool  # from a seek or a sync, so playing backwards does not start it from the end


@state
class Fade(State):
    """All zeros unless one is under way. Coverage is how much a layer hides of those below it."""

    source: Annotated[int, SavedAs("fade source", str)]
    time: Seconds
    length: Seconds
    winding: Winding
    keeps_in_step: bool  # the two states' footfalls
    previous: Annotated[StatePlayback, NULLABLE]  # for FROM_STATE; the fields below are for the other sources
    poses: Annotated[int, SavedAs("frozen poses", SavedPoses)]  # how many of the layer's frozen poses are in use
    poses_hash: Count  # of the float64 state that they came from, which stands for them in checksums
    coverage: Weight  # when the pose was frozen
    coverage_rate: float
    root_velocity: RootStep


@state
class TransitionLog(State):
    """How a layer's transitions fared in the last tick. Each goes by its number in the layer."""

    has_ticked: bool
    was_skipped: bool
    state: int  # whose transitions were tried at the tick's start
    played: float
    finished: bool
    ended_state: int  # the last to be left at its clip's end, or NONE
    ended_transition: int
    clip_ends: int  # at which the tick was split
    instant_clip_ends: int  # the latest of those that took no time
    time_to_split: float  # seconds, or infinity
    due_transition: int  # at that split, or NONE


@state
class LayerState(State):
    weight: Weight
    current: StatePlayback
    open_windows: Count  # a bit for each of the current state's
    announced: StateIndex  # that scripts last heard of
    unannounced: bool  # the current state was entered outside a tick
    skips_transitions: bool  # for one tick, after `play`
    fade: Annotated[Fade, NULLABLE]
    log: Annotated[TransitionLog, UNSAVED]
