"""What the kernels of a tick work on."""

from .graph.animator_data import AnimatorData
from .graph.events import EventBuffer
from .modifiers.ground import GroundQueries
from .native.counter import Counter
from .native.structs import Ref, Span, Struct, struct
from .skin.skins import Skin


@struct
class TickContext(Struct):
    """One world's characters, and its present tick."""

    dt: float
    unscaled_dt: float
    number: int
    animators: Span[Ref[AnimatorData]]
    with_root_motion: Span[Ref[AnimatorData]]
    with_modifiers: Span[Ref[AnimatorData]]
    with_outside_pose: Span[Ref[AnimatorData]]
    skins: Span[Ref[Skin]]  # those with vertices
    only_mesh: int  # to skin, or NONE for every visible one
    sampled: Counter  # how far the threads that share each step have got
    modified: Counter
    skinned: Counter
    events: EventBuffer
    ground: GroundQueries
    max_clip_ends: int  # that one layer may meet
    runaway: int  # an entity that met that many, or 0
