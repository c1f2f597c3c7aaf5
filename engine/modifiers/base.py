"""What every modifier has: declared settings, declared state, joints and targets."""

import ctypes
import zlib
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Ints
from ..math.geometry import Affine, Vec3
from ..native.state import State, checksum_mask, set_defaults, state
from ..native.structs import Float32, Int32, Ref, Span, Struct, span_over, struct
from ..pose.layout import ModelPose, SkeletonData
from ..transform import TransformData
from .ground import GroundQueries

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


NO_TARGETS = Span.of(Target, 0)


@struct
class Subtree(Struct):
    joints: Span[Int32]  # a joint, and then those below it that are in no later subtree of its modifier


@struct
class ModifierData(Struct):
    """A modifier on one character."""

    kind: int
    settings: Ref[Struct]  # what the game sets, which characters may share; or a struct that refers to it
    targets: Span[Target]
    state: Ref[Struct]  # the character's own
    subtrees: Span[Subtree]  # of the nodes that it was given
    joints_hash: int  # stands in checksums for the joints that it moves
    settings_words: Span[int]
    state_words: Span[int]
    state_checksum_mask: Span[int]


@struct
class ModifierContext(Struct):
    """The character being modified. Modifiers change only its model pose."""

    skeleton: Ref[SkeletonData]
    model_pose: ModelPose
    world: Affine  # from model space
    dt: float  # seconds since it was last posed; 0 outside a tick
    in_tick: bool  # outside one, a modifier must not change its state
    has_matches: bool  # its controller has a Match, whose poses are made up as it goes
    scratch: Span[Float32]
    ground: Ref[GroundQueries]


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


def subtree_rows(subtrees: Sequence[Ints]) -> Span[Subtree]:
    """Characters share them, so that a crowd's stay in cache."""
    return _shared_subtree_rows(tuple(tuple(joints.tolist()) for joints in subtrees))


@lru_cache(maxsize=256)
def _shared_subtree_rows(subtrees: tuple[tuple[int, ...], ...]) -> Span[Subtree]:
    rows = Span.of(Subtree, len(subtrees))
    for row, joints in zip(rows, subtrees, strict=True):
        row.joints = Span(np.array(joints, np.int32))
    return rows


class Modifier:
    """One character's use of some settings, with its own state.

    `parts` are further states, such as one for each foot, which lie straight after the kind's own.
    """

    def __init__(
        self,
        kind: ModifierKind,
        settings: State,
        targets: Span[Target],
        subtrees: Sequence[Ints],
        parts: Sequence[type[State]] = (),
    ) -> None:
        self.kind = kind
        self.data: Struct = settings  # what its solver is given
        # The joints that it moves relative to their parents. A node handle works those out from the model pose.
        self.moved_joints = frozenset(int(joints[0]) for joints in subtrees)
        self._settings = settings
        self._targets = targets
        self._subtrees = subtree_rows(subtrees)
        declared = kind.state, *parts
        self._mask = np.concatenate([checksum_mask(each) for each in declared])
        self._memory = np.zeros(len(self._mask), np.int64)
        starts = accumulate(map(ctypes.sizeof, declared), initial=0)
        self.states: list[Any] = [
            each.from_buffer(self._memory.data, at) for each, at in zip(declared, starts, strict=False)
        ]
        self.state = self.states[0]

    def reset(self) -> None:
        self._memory[:] = 0
        for row in self.states:
            set_defaults(row)

    def fill(self, row: ModifierData) -> None:
        row.kind = self.kind.number
        row.settings = self.data
        row.targets = self._targets
        row.state = self.state
        row.subtrees = self._subtrees
        row.joints_hash = hash(self.moved_joints)
        row.settings_words = span_over(self._settings, "i8")
        row.state_words = Span(self._memory)
        row.state_checksum_mask = Span(self._mask)
