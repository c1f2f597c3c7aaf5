"""A controller as kernels see it: fitted to one rig, immutable, and shared by its animators."""

from ..native.structs import Float32, Int32, Ref, Span, Struct, struct
from ..pose.frames import Frames
from ..pose.layout import Pose


@struct
class Instruction(Struct):
    op: Int32  # an `Op`; TRIGGER reads `reading` just as PARAMETER does
    reading: Int32  # an index into the actor's readings
    number: float


@struct
class Guard(Struct):
    """A range that a reading must lie in, or outside."""

    reading: int
    least: float
    most: float
    outside: bool


@struct
class Mark(Struct):
    """An event's place in a clip."""

    share: float  # of the clip's duration, 0 to 1
    event: int  # what Python looks it up by
    clip: int  # for one added from code: the identity of the frames that it belongs to


@struct
class Take(Struct):
    """A state's only clip, or one point of its blend space."""

    frames: Ref[Frames]
    marks: Span[Mark]  # by time
    reference: Pose  # on an additive layer
    x: float
    y: float


@struct
class Exit(Struct):
    """A transition, among those of one state that it leaves."""

    guards: Span[Guard]  # unless all pass, the condition cannot hold
    condition: Span[Instruction]
    destination: int
    fade: float  # seconds
    after: float  # passes
    at_end: bool
    sync: bool
    inertial: bool


@struct
class Dial(Struct):
    """A number, or the parameter that gives it."""

    constant: float
    parameter: int  # -1 for the constant


@struct
class Motion(Struct):
    """A state."""

    index: int  # in its layer; -1 for a clip played without a controller
    stamp: int  # a digest of its name, for checksums
    loop: bool
    waits_for_end: bool  # some exit is AtEnd
    speed: Dial
    takes: Span[Take]  # none lets the layers below show
    exits: Span[Exit]  # in the order they are tried
    x: Dial  # the rest is for blend spaces
    y: Dial
    triangles: Span[Int32]  # of takes, three each
    edges: Span[Int32]  # of the hull, two each


@struct
class Machine(Struct):
    """A layer."""

    motions: Span[Motion]
    mask: Span[Float32]
    root_weight: float  # the mask's, at the root-motion node
    weight: Dial
    additive: bool
    stack: Span[float]  # scratch, deep enough for every condition
