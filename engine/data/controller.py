"""A controller as it was authored, checked and with its names turned into indices. It belongs to no model yet."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from .clip import Clip

BASE_LAYER = "Base"
MAX_LAYERS = 62  # a trigger keeps one bit for each


class Op(IntEnum):
    """An instruction of a condition, for a stack of float64. Anything but 0 is true, and true is 1."""

    NUMBER = 0  # pushes the operand
    PARAMETER = 1  # pushes the parameter whose index is the operand
    TRIGGER = 2  # pushes whether the trigger whose index is the operand is set
    NEGATE = 3
    NOT = 4
    ADD = 5
    SUBTRACT = 6
    MULTIPLY = 7
    DIVIDE = 8  # as IEEE 754 has it: by 0 gives an infinity or NaN
    LESS = 9
    LESS_EQUAL = 10
    GREATER = 11
    GREATER_EQUAL = 12
    EQUAL = 13
    NOT_EQUAL = 14
    AND = 15
    OR = 16


class Condition(NamedTuple):
    """A `When`, in postfix order. An empty program always holds."""

    text: str = ""
    program: tuple[tuple[Op, float], ...] = ()


class FloatSource(NamedTuple):
    """A number, or the parameter that gives it."""

    constant: float = 1.0
    parameter: int = -1  # an index, or -1 for the constant


class EventKey(NamedTuple):
    """A call that playback makes when it passes a time in a clip."""

    time: float  # seconds into the clip
    function: str
    args: tuple[Any, ...] = ()


class ClipUse(NamedTuple):
    """A clip that a controller names."""

    text: str  # as written
    place: str  # in the controller, such as "States[2].Clip"
    clip: Clip | None = None  # set for a reference to a file; None for a clip of the entity's own model


@dataclass(frozen=True, slots=True)
class BlendClip:
    """A state's only clip, or one point of its blend space."""

    use: ClipUse
    x: float = 0.0
    y: float = 0.0
    events: tuple[EventKey, ...] = ()  # by time; those of the state itself are included


@dataclass(frozen=True, slots=True)
class State:
    """What plays while a layer is in this state."""

    name: str
    clips: tuple[BlendClip, ...]  # none for an empty state, one for a plain state
    loop: bool = True
    speed: FloatSource = field(default_factory=FloatSource)
    x_parameter: int = -1  # of a blend space
    y_parameter: int = -1  # of a 2D blend space
    reference: ClipUse | None = None  # on an additive layer: the state's own, else the layer's


@dataclass(frozen=True, slots=True)
class Transition:
    """A way from some states to another."""

    sources: tuple[int, ...]  # every state it may leave, with `Any` and `Self` already worked out
    destination: int
    place: str  # such as "Transitions[2]"
    from_any: bool = False
    when: Condition = field(default_factory=Condition)
    fade: float = 0.0  # seconds
    at_end: bool = False
    after: float = 0.0  # passes of the clip that must have played
    sync: bool = False
    inertial: bool = False


@dataclass(frozen=True, slots=True)
class Layer:
    """One state machine."""

    name: str
    states: tuple[State, ...]  # at least one
    transitions: tuple[Transition, ...]
    start: int = 0
    additive: bool = False
    weight: FloatSource = field(default_factory=FloatSource)
    mask: Mapping[str, float] | None = None  # node name to weight, each with all below it; None for every node


@dataclass(frozen=True, eq=False, repr=False)
class Controller:
    """A loaded `.cairnanimator` file, shared by any number of animators."""

    name: str  # what errors call it
    parameters: Mapping[str, float | bool]  # the defaults; a parameter's index is its place here
    triggers: tuple[str, ...]
    layers: tuple[Layer, ...]  # the base layer first
    source: str = ""  # the absolute path of its file, if it has one

    def __repr__(self) -> str:
        return f"Controller({self.name!r})"
