"""The walk from a state's node down to its active clips. Kernels cannot recurse, so it keeps its own stack."""

import zlib
from collections.abc import Callable

from ..data.controller import MAX_BLEND_DEPTH
from ..math.crossing import TOLERANCE
from ..native.compiler import inline
from ..native.structs import Ref, Span, Struct, struct
from .definitions import GraphClip
from .state import StatePlayback

MAX_ACTIVE_CLIPS = 3**MAX_BLEND_DEPTH  # of one state
VISITORS: dict[int, Callable[..., None]] = {}


@struct
class ActiveClip(Struct):
    """A clip that plays over a stretch of a state's clock."""

    clip: Ref[GraphClip]
    previous_time: float  # seconds; in a loop, these two run on past its seams
    time: float
    weight: float  # a state's clips sum to 1
    duration: float  # of one pass
    rate: float  # clip seconds for each second of the animator's
    loops: bool


@struct
class Visit(Struct):
    node: int
    weight: float


@struct
class Walk(Struct):
    playback: Ref[StatePlayback]
    previous_time: float  # on the playback's clock
    time: float
    reads_parameters: bool  # else nodes keep to what they last read
    stack: Span[Visit]
    depth: int
    clips: Span[ActiveClip]
    clip_count: int


def node_kind(visit: Callable[..., None]) -> int:
    """Register the routine `visit(definition, animator, walk, weight)` of a kind of node, and return its number."""
    kind = zlib.crc32(visit.__module__.encode())
    VISITORS[kind] = visit
    return kind


@inline
def push_node(walk: Walk, node: int, weight: float) -> None:
    """Have a child visited. The last one pushed comes first."""
    if weight > 0.0:
        visit = walk.stack[walk.depth]
        walk.depth += 1
        visit.node = node
        visit.weight = weight


@inline
def add_active_clip(walk: Walk, clip: GraphClip, weight: float) -> None:
    """Play a clip in phase with the state."""
    playback = walk.playback
    active = walk.clips[walk.clip_count]
    walk.clip_count += 1
    active.clip = clip
    active.weight = weight
    active.duration = clip.baked.duration or playback.duration  # a single pose lasts as long as its blend
    stretch = 1.0 if playback.duration > 0.0 else 0.0
    if active.duration != playback.duration and playback.duration > 0.0:  # most clips need not wait for a division
        stretch = active.duration / playback.duration
    active.previous_time = walk.previous_time * stretch
    active.time = walk.time * stretch
    active.rate = playback.rate * stretch
    active.loops = playback.loop and playback.duration > TOLERANCE
