"""A controller as it was authored, checked and with its names turned into indices. It belongs to no model yet."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, NamedTuple

from ..construction import constructed_once
from .clip import Clip

BASE_LAYER = "Base"
EVERY_CLIP = "*"  # of a model, in a Match
MAX_BLEND_DEPTH = 4
MAX_WINDOWS = 62  # of a state; a layer keeps one bit for each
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
    MIN = 17
    MAX = 18
    ABS = 19
    WINDOW = 20  # pushes whether the window name whose index is the operand is open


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
    phase: float | None = None  # 0 to 1, in place of the time


class Window(NamedTuple):
    """A named part of a state."""

    name: str
    start: float
    end: float
    is_phase: bool = False  # else they are seconds into the clip


class Group(NamedTuple):
    """Some states of a layer that a transition can leave, or enter, by one name."""

    start: int
    members: range


class ClipUse(NamedTuple):
    """A clip that a controller names."""

    text: str  # as written
    place: str  # in the controller, such as "States[2].Clip"
    clip: Clip | None = None  # set for a reference to a file; None for a clip of the entity's own model


@dataclass(frozen=True, slots=True)
class BlendClip:
    """A state's only clip, or one point of a blend space. It includes what its state and its blends ask of it."""

    use: ClipUse
    x: float = 0.0
    y: float = 0.0
    events: tuple[EventKey, ...] = ()  # by time
    speed: float = 1.0
    mirror: bool = False
    sync_feet: bool = False
    markers: Mapping[str, tuple[float, ...]] | None = None  # seconds at which "Left" and "Right" land; None finds them


@dataclass(frozen=True, slots=True, kw_only=True)
class Blend:
    """A blend space, or with fewer than two points what is left of one."""

    clips: tuple["BlendClip | Blend", ...] = ()
    x_parameter: int = -1
    y_parameter: int = -1  # of a 2D blend space
    x: float = 0.0  # its point, if it lies in another
    y: float = 0.0

    @property
    def points(self) -> list["BlendClip | Blend"]:
        """By place, so that their order in the file changes nothing."""
        return sorted(self.clips, key=lambda point: (point.x, point.y))

    @property
    def leaves(self) -> list[BlendClip]:
        """Its clips at any depth, in the order of its points."""
        return [leaf for point in self.points for leaf in (point.leaves if isinstance(point, Blend) else [point])]

    @property
    def blends(self) -> list["Blend"]:
        """Itself and all within it."""
        return [self, *(blend for point in self.points if isinstance(point, Blend) for blend in point.blends)]


@dataclass(frozen=True, slots=True, kw_only=True)
class State(Blend):
    """What plays while a layer is in this state: nothing, one clip or a blend."""

    name: str
    place: str = field(default="", compare=False)  # such as "States[2]"
    loop: bool = True
    speed: FloatSource = field(default_factory=FloatSource)
    events: tuple[EventKey, ...] = ()  # its own, which fire once a pass whichever clip is heaviest
    windows: tuple[Window, ...] = ()  # by their starts
    reference: ClipUse | None = None  # on an additive layer: the state's own, else the layer's
    root_axes: frozenset[str] | None = None  # what root motion takes: "XZ", "Y" and "Yaw". None is automatic


class Match(NamedTuple):
    """How a state chooses among its clips by motion matching. Parameters go by their indices."""

    x_parameter: int  # the wanted velocity in the world
    z_parameter: int
    facing_parameter: int  # degrees; -1 faces the way that it goes
    mirror: bool  # it may play each clip's mirror image too
    pose_weight: float
    trajectory_weight: float


@dataclass(frozen=True, slots=True, kw_only=True)
class MatchState(State):
    """A state that plays one of its clips at a time, and jumps between them."""

    match: Match

    @property
    def leaves(self) -> list[BlendClip]:
        """Its clips in the order given, and then any mirror images."""
        given = [point for point in self.clips if isinstance(point, BlendClip)]
        return given + [replace(point, mirror=not point.mirror) for point in given if self.match.mirror]


@dataclass(frozen=True, slots=True)
class Transition:
    """A way from some states to another."""

    source_runs: tuple[range, ...]  # the states that it may leave, in order, with `Any` and `Self` already worked out
    destination: int
    place: str  # such as "Transitions[2]"
    written_from: tuple[str, ...] = ()  # the full names of states and groups, or "Any" after that of its group
    written_to: str = ""
    when: Condition = field(default_factory=Condition)
    fade: float = 0.0  # seconds
    at_end: bool = False
    after: float = 0.0  # passes of the clip that must have played
    sync: bool = False  # by phase
    sync_feet: bool = False
    inertial: bool = False

    @property
    def sources(self) -> tuple[int, ...]:
        return tuple(state for run in self.source_runs for state in run)

    def leaves(self, state: int) -> bool:
        return any(state in run for run in self.source_runs)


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
    model_space: bool = False
    groups: Mapping[str, Group] = field(default_factory=dict)  # by their full names


@constructed_once("layers")
@dataclass(frozen=True, eq=False, repr=False)
class Controller:
    """A loaded `.cairnanimator` file, shared by any number of animators."""

    name: str  # what errors call it
    parameters: Mapping[str, float | bool]  # the defaults; a parameter's index is its place here
    triggers: tuple[str, ...]
    layers: tuple[Layer, ...]  # the base layer first
    source: str = ""  # the absolute path of its file, if it has one
    _windows: tuple[str, ...] = ()  # the names that conditions may use

    def __repr__(self) -> str:
        return f"Controller({self.name!r})"
