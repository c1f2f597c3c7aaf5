"""All that changes in one animator, and the stage that a world's animators stand on."""

from typing import NamedTuple

from ..native.counter import Counter
from ..native.structs import Float32, Ref, Span, Struct, struct
from ..pose.ik import Chain
from ..pose.layout import Layout, Pose
from ..skin.skins import Skin
from ..transform import TransformData
from .tables import Machine, Mark, Motion

# What a layer is fading from: nothing, a state that plays on, a held pose, or an offset that decays.
SETTLED, FROM_STATE, FROM_HELD, FROM_OFFSET = range(4)
NONE = -1
ALWAYS, PREVIEW = -1, -2  # in place of a tick's number: pose whatever the interval, or only into the workspace


class Ground(NamedTuple):
    """A move along the ground, then a turn about +Y."""

    x: float
    z: float
    yaw: float  # radians


@struct
class Term(Struct):
    take: int
    weight: float  # 0 to 1


@struct
class Playhead(Struct):
    """A state in play. With its layer's fade, it is the program that the pose kernel runs."""

    motion: Ref[Motion]
    state: int  # the motion's index and
    stamp: int  # stamp, which unlike its address are the same in every process
    time: float  # seconds, 0 to `duration` give or take the tolerance
    duration: float  # of a blend: the weighted mean
    played: float  # passes so far, counted from the clip's start
    pace: float  # clip seconds for each second of the animator's; 0 once it has stood at its end
    loop: bool
    backward: bool
    fresh: bool  # it has not moved yet, so events at `time` are still to fire
    placed: bool  # by a seek or a sync, so playing backwards does not start it from the end
    lead: int  # the heaviest take
    first: Term  # in the order of their takes
    second: Term
    third: Term


@struct
class Trial(Struct):
    """The last time that a layer tried its transitions, for `explain`."""

    state: int  # NONE before the first tick
    taken: int  # one of that state's exits, or NONE
    played: float
    finished: bool
    skipped: bool
    ended_state: int  # the last state left by AtEnd later in that tick, or NONE
    ended_exit: int


@struct
class LayerState(Struct):
    machine: Ref[Machine]
    weight: float  # 0 to 1
    fade: int  # SETTLED, FROM_STATE, ...
    fade_time: float  # seconds of the animator's
    fade_length: float
    current: Playhead
    previous: Playhead
    held_cover: float  # how much of the layers below the held pose hid, 0 to 1
    held_cover_rate: float
    held_stamp: int  # a digest of the float64 state that the held pose came from, which stands for it in checksums
    drift: Ground  # the root's velocity when the pose was held
    resting: bool  # `play` was called, so the next tick tries no transition
    unannounced: bool  # the current state was entered outside a tick
    announced: int  # the state that scripts last heard of
    trial: Trial


@struct
class Ease(Struct):
    """A parameter on its way to a goal. It counts while the parameter's own cell is NaN, so a plain set cancels it."""

    value: float
    goal: float
    damping: float  # seconds in which the gap shrinks by a factor of e


@struct
class Trigger(Struct):
    """Each mask has a bit for each layer."""

    unseen_by: int
    used_by: int  # in this tick
    seen_by: int  # at the last trial
    hold: float  # seconds left


@struct
class Actor(Struct):
    """The row behind an Animator. The fields before `entity` are state; so is all in `state`."""

    speed: float
    pose_interval: int
    travel: Ground  # of the last tick, in model space
    unscaled: bool
    has_root_motion: bool
    applies_root_motion: bool
    easing: bool  # some parameter may be
    triggered: bool  # some trigger may be

    entity: int
    layout: Ref[Layout]
    layers: Span[LayerState]  # these five lie end to end in `state`
    parameters: Span[float]
    readings: Span[float]  # what conditions see: the parameters at the start of the tick, then the triggers
    eases: Span[Ease]
    triggers: Span[Trigger]
    state: Span[int]
    portable: Span[int]  # a mask over `state`, without the addresses
    held: Pose  # for each layer, the held pose or the offset; empty until a fade may need it
    held_velocity: Pose  # likewise, of the offset
    marks: Span[Mark]  # events added from code
    driven: Pose  # values that replace the clip's, where not NaN; empty until one is set
    result: Span[Float32]  # a model-space matrix for each slot, then the pose's scalars
    chains: Span[Chain]
    transform: TransformData | None
    skin: Skin | None


@struct
class Notice(Struct):
    """A fired event or a change of state, on its way to Python."""

    entity: int
    offset: float  # seconds into the tick
    layer: int
    state: int
    event: int  # a mark's; for a change, the state that was left or NONE
    weight: float
    is_change: bool


@struct
class Stage(Struct):
    """One world's characters, and its present tick."""

    dt: float
    unscaled_dt: float
    tick: int  # or ALWAYS or PREVIEW
    most_transitions: int
    actors: Span[Ref[Actor]]
    movers: Span[Ref[Actor]]  # those with root motion or IK
    skins: Span[Ref[Skin]]  # those with vertices
    only_mesh: int  # to skin, or NONE for every visible one
    actors_claimed: Counter  # by the threads that pose them
    skins_claimed: Counter
    notices: Span[Notice]
    notice_count: int
    overflowed: bool  # notices were dropped
    runaway: int  # an entity that reached `most_transitions`, or 0
