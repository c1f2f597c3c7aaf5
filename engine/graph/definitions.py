"""A compiled graph as kernels see it: fitted to one skeleton, immutable, and shared by its animators."""

from ..matching.search import Database
from ..native.structs import Float32, Int32, Ref, Span, Struct, struct
from ..pose.layout import Pose, SkeletonData
from ..pose.sampling import BakedClip

NONE = -1  # in place of an index
REST_CLIP = 0  # the first of every clip table holds the rest pose
IN_PHASE, BY_FOOTFALLS, OWN_CLOCK = range(3)  # how a clip's time follows its state's


@struct
class FloatSourceDef(Struct):
    """A number, or the parameter that gives it."""

    constant: float
    parameter: int  # NONE for the constant


@struct
class Instruction(Struct):
    op: Int32  # an `Op`
    input: Int32  # of a parameter or a trigger: its index in the animator's condition inputs
    number: float


@struct
class Guard(Struct):
    """A range that a condition input must lie in, or outside."""

    input: int
    least: float
    most: float
    outside: bool


@struct
class ClipEvent(Struct):
    phase: float  # its place in the clip, 0 to 1
    number: int  # among the events of its clip's table entry; negative for one added from code
    clip_id: int  # for an event added from code, that of its clip; else 0
    marks_mirror: bool  # it also fires where a controller mirrors that clip


@struct
class WindowDef(Struct):
    start: float  # phases of its state
    end: float
    input: int  # in the animator's condition inputs, or NONE


@struct
class WindowEdge(Struct):
    phase: float
    open_after: int  # a bit for each window that is open from here to the next edge


@struct
class CueDef(Struct):
    """A clip of a cutscene. Times are in seconds on its timeline."""

    clip: int
    start: float
    end: float
    fade_in: float
    fade_out: float
    speed: float


@struct
class GraphClip(Struct):
    """An entry of a clip table: a clip, with what one place in the graph adds to it."""

    baked: Ref[BakedClip]
    events: Span[ClipEvent]  # in time order
    state_events: Span[ClipEvent]  # those of its state, at the phases of the state that this clip gives them
    windows: Span[WindowDef]  # likewise
    window_edges: Span[WindowEdge]  # in order, from one at minus infinity
    reference: Pose  # on an additive layer, the pose to subtract
    name_hash: int  # stands for it in checksums
    original_id: int  # the `id` of the Clip that the controller has mirrored to make it; else 0
    index: int  # among its state's clips
    cycle: float  # seconds that a pass of its state takes if it plays alone
    cycle_weight: float  # how much that counts in a blend's mean duration, beside its weight
    speed: float  # 0 or more
    is_reversed: bool
    timing: int
    footfalls: Span[float]  # left, right, left... through a pass of its state, in seconds from the end it starts at
    database: Ref[Database]  # of all the clips of a Match, on its first


@struct
class Node(Struct):
    """A node that yields active clips."""

    kind: int
    definition: Struct | None  # of the type that its kind declares


@struct
class MatchNode(Struct):
    x: FloatSourceDef  # the wanted velocity
    z: FloatSourceDef
    facing: FloatSourceDef
    first_clip: int
    state_offset: int
    slot: int  # of its offset, among the animator's frozen poses


@struct
class TransitionDef(Struct):
    guards: Span[Guard]  # unless all pass, the condition cannot hold
    condition: Span[Instruction]
    number: int  # in its layer, which is the order in which they are tried
    first_source: int  # it leaves the graph's states from this one up to the next
    end_source: int
    destination: int  # in the graph's states
    fade: float  # seconds
    after: float  # passes that must have played
    at_end: bool
    sync: bool
    sync_feet: bool
    inertial: bool


@struct
class StateDef(Struct):
    node: int  # that gives its clips. NONE lets the layers below show
    first_clip: int  # in the clip table, where its clips lie together
    clip_count: int
    loop: bool
    is_retimed: bool  # some clip may not simply follow its phase
    is_blend: bool  # so its duration follows the parameters
    has_one_clip: bool  # which follows its phase, so the pose needs no walk of the nodes
    is_announced: bool  # scripts hear when it is entered
    has_events: bool
    has_windows: bool
    has_end_transitions: bool
    speed: FloatSourceDef
    match: MatchNode | None
    cues: Span[CueDef]  # of a cutscene
    transitions: Span[TransitionDef]  # in order: those that leave it, apart from its layer's `shared_transitions`


@struct
class LayerDef(Struct):
    state_count: int
    transitions: Span[TransitionDef]  # by their numbers
    shared_transitions: Span[TransitionDef]  # in order: those that leave too many states for each to hold a copy
    mask: Span[Float32]
    root_weight: float  # of the mask, at the root-motion node
    weight: FloatSourceDef
    additive: bool
    model_space: bool


@struct
class Graph(Struct):
    skeleton: Ref[SkeletonData]
    layers: Span[LayerDef]  # the base first
    states: Span[StateDef]  # of all the layers
    nodes: Span[Node]
    has_root_motion: bool
    has_matches: bool
    reads_windows: bool  # some condition does
    condition_stack: Span[float]  # scratch, deep enough for every condition
    checksum_mask: Span[int]  # over an animator's state
    clip_words: Span[int]  # where that state holds indices of the clip table, which a checksum takes by name
    name_hash: int  # of its states
