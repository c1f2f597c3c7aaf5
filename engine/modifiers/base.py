"""What every modifier has: declared settings, declared state, joints and targets."""

import zlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..arrays import Ints
from ..math.geometry import Affine, Vec3
from ..native.state import State, checksum_mask, set_defaults, state
from ..native.structs import Float32, Int32, Ref, Span, Struct, span_over, struct
from ..pose.layout import ModelPose, Pose, SkeletonData
from ..transform import TransformData

SOLVERS: dict[int, Callable[..., None]] = {}


@state
class NoState(State):
    """For a modifier that remembers nothing."""


@state
class TargetState(State):
    point: Vec3  # in the world


@struct
class Target(TargetState):
    transform: TransformData | None  # to follow, in place of the point


@struct
class Subtree(Struct):
    joints: Span[Int32]  # a joint and all below it, that joint first


@struct
class ModifierData(Struct):
    """A modifier on one character."""

    kind: int
    settings: Ref[Struct]  # what the game sets. Several characters may share these, and the targets
    targets: Span[Target]
    state: Ref[Struct]  # the character's own
    subtrees: Span[Subtree]  # of the nodes that it was given
    settings_words: Span[int]
    state_words: Span[int]
    state_checksum_mask: Span[int]


@struct
class ModifierContext(Struct):
    """The character being modified. A modifier leaves its two poses in agreement."""

    skeleton: Ref[SkeletonData]
    local_pose: Pose
    model_pose: ModelPose
    world: Affine  # from model space
    dt: float  # seconds since it was last posed; 0 outside a tick
    scratch: Span[Float32]


class ModifierKind(NamedTuple):
    name: str  # under which its state is saved
    number: int
    settings: type[State]
    state: type[State]


def modifier_kind(solve: Callable[..., None], settings: type[State], state: type[State] = NoState) -> ModifierKind:
    """Register the routine `solve(settings, state, modifier, context)`. The kind is named after its file."""
    name = solve.__module__.rpartition(".")[2]
    number = zlib.crc32(name.encode())
    SOLVERS[number] = solve
    return ModifierKind(name, number, settings, state)


class Modifier:
    """One character's use of some settings, with its own state."""

    def __init__(self, kind: ModifierKind, settings: State, targets: Span[Target], subtrees: Sequence[Ints]) -> None:
        self.kind = kind
        self.state: Any = kind.state()
        self._settings = settings
        self._targets = targets
        self._subtrees = Span.of(Subtree, len(subtrees))
        for row, joints in zip(self._subtrees, subtrees, strict=True):
            row.joints = Span(joints)

    def reset(self) -> None:
        span_over(self.state, "i8").array[:] = 0
        set_defaults(self.state)

    def fill(self, row: ModifierData) -> None:
        row.kind = self.kind.number
        row.settings = self._settings
        row.targets = self._targets
        row.state = self.state
        row.subtrees = self._subtrees
        row.settings_words = span_over(self._settings, "i8")
        row.state_words = span_over(self.state, "i8")
        row.state_checksum_mask = Span(checksum_mask(self.kind.state))
