"""The IK component and its constraints."""

import math
import sys
from collections.abc import Iterable, Sequence
from itertools import pairwise
from numbers import Integral
from typing import Any
from weakref import WeakValueDictionary

from pyglm import glm

from ..engine.data.model import Model
from ..engine.errors import ArgumentError
from ..engine.modifiers import look_at, two_bone
from ..engine.modifiers.base import Modifier, ModifierKind, Target
from ..engine.native.state import restore_row, set_defaults
from ..engine.native.structs import Span
from ..engine.pose.skeleton import skeleton_of
from .animator import Animator
from .arguments import as_number, as_vector
from .live_vector import live_vector
from .transform import Transform, transform_of
from .world.state import Component, WorldState

NodeKey = str | int


class Constraint:
    """The settings of a modifier, on a chain of nodes. Several characters may share one."""

    def __init__(self, kind: ModifierKind, nodes: Sequence[NodeKey], targets: Sequence[str] = ()) -> None:
        self._kind = kind
        self._nodes = tuple(nodes)
        self._settings: Any = kind.settings()
        set_defaults(self._settings)
        self._target_rows = Span.of(Target, len(targets))
        self._targets: dict[str, Any] = dict(zip(targets, self._target_rows, strict=True))
        self._followed: dict[str, Transform | None] = dict.fromkeys(targets)

    @property
    def nodes(self) -> tuple[NodeKey, ...]:
        """The nodes that it turns, as given."""
        return self._nodes

    @property
    def target(self) -> glm.vec3 | int:
        """A position in the world, or an entity. If that dies, the target stays where it last was."""
        return self._goal("target")

    @target.setter
    def target(self, target: Any) -> None:
        self._set_goal("target", target)

    @property
    def weight(self) -> float:
        """From 0, which leaves the clip's pose, to 1. Beyond those, as a springy tween goes, it is clamped."""
        return self._settings.weight

    @weight.setter
    def weight(self, weight: float) -> None:
        self._settings.weight = min(max(as_number(weight, "weight"), 0.0), 1.0)

    def _goal(self, name: str) -> glm.vec3 | int:
        followed = self._followed[name]
        return followed._entity if followed else live_vector(self._targets[name].point[:], self, name)

    def _set_goal(self, name: str, goal: Any) -> None:
        if isinstance(goal, Integral):
            self._follow(name, transform_of(goal, name))
        else:
            self._targets[name].point = as_vector(goal, f"{name}, unless it is an entity,", sys.float_info.max)
            self._follow(name, None)

    def _follow(self, name: str, transform: Transform | None) -> None:
        self._followed[name] = transform
        self._targets[name].transform = transform and transform._row
        if transform:
            transform._lead(self)

    def _lose(self, leader: Transform, successor: Transform | None, world: WorldState | None) -> None:
        for name, followed in self._followed.items():
            if followed is leader:
                self._targets[name].point = tuple(leader.world_position)
                self._follow(name, successor)

    def _capture(self) -> tuple[Any, ...]:
        return bytes(self._settings), self._target_rows.array.copy(), dict(self._followed)

    def _restore(self, captured: tuple[Any, ...]) -> None:
        settings, self._target_rows.array[:], followed = captured
        restore_row(self._settings, settings)
        for name, transform in followed.items():
            self._follow(name, transform)
            if transform and not transform._world:
                self._lose(transform, None, None)

    def _modifier_for(self, model: Model) -> Modifier:
        subtrees = [skeleton_of(model).subtree(node) for node in self._chain_in(model)]
        return Modifier(self._kind, self._settings, self._target_rows, subtrees)

    def _chain_in(self, model: Model) -> list[int]:
        """The nodes' indices from the top down."""
        chain = self._ordered([model.node(node).index for node in self._nodes], model)
        for above, below in pairwise(chain):
            if skeleton_of(model).joints[below] not in skeleton_of(model).subtree(above)[1:]:
                names = [model.nodes[index].name or index for index in (below, above)]
                raise ArgumentError(
                    f'{model.name}: {type(self).__name__} needs a chain, but "{names[0]}" is not below "{names[1]}"'
                )
        return chain

    def _ordered(self, nodes: list[int], model: Model) -> list[int]:
        return nodes


class TwoBone(Constraint):
    """Bends a limb so that `end` reaches the target, or stretches it toward one that is out of reach."""

    def __init__(
        self, upper: NodeKey, middle: NodeKey, end: NodeKey, target: Any, *, pole: Any = None, weight: float = 1.0
    ) -> None:
        super().__init__(two_bone.KIND, (upper, middle, end), ("target", "pole"))
        self.target = target
        self.weight = weight
        self.pole = pole

    @property
    def pole(self) -> glm.vec3 | int | None:
        """A position or an entity that the middle joint bends toward. None keeps the clip's own bend."""
        return self._goal("pole") if self._settings.has_pole else None

    @pole.setter
    def pole(self, pole: Any) -> None:
        self._set_goal("pole", (0, 0, 0) if pole is None else pole)
        self._settings.has_pole = pole is not None


class LookAt(Constraint):
    """Turns a node's `forward` axis toward the target. A list of nodes shares the turn, and the lowest one looks."""

    def __init__(
        self,
        node: NodeKey | Sequence[NodeKey],
        target: Any,
        *,
        forward: Any = (0, 0, 1),
        max_angle: float | None = None,
        weight: float = 1.0,
    ) -> None:
        super().__init__(look_at.KIND, node if isinstance(node, list | tuple) else [node], ("target",))  # pyright: ignore[reportArgumentType]
        if not self._nodes:
            raise ArgumentError("LookAt needs at least one node")
        self.target = target
        self.weight = weight
        self.forward = forward
        self.max_angle = max_angle

    @property
    def forward(self) -> glm.vec3:
        """The direction in which the node looks, in its own axes."""
        return live_vector(self._settings.forward[:], self, "forward")

    @forward.setter
    def forward(self, forward: Any) -> None:
        direction = as_vector(forward, "forward")
        if not any(direction):
            raise ArgumentError("forward must be a direction, not (0, 0, 0)")
        self._settings.forward = direction

    @property
    def max_angle(self) -> float | None:
        """The most that it turns from the clip's pose, in degrees, or None for no limit."""
        return None if math.isinf(self._settings.max_angle) else round(math.degrees(self._settings.max_angle), 10)

    @max_angle.setter
    def max_angle(self, degrees: float | None) -> None:
        self._settings.max_angle = (
            math.inf if degrees is None else math.radians(as_number(degrees, "max_angle", least=0))
        )

    def _ordered(self, nodes: list[int], model: Model) -> list[int]:
        return sorted(nodes, key=skeleton_of(model).joints.__getitem__)


class IK(Component):
    """Constraints on the entity's Animator, solved in order after blending.

    Their nodes are looked up when it meets that Animator: a wrong one is raised by the next `esper.process`.
    """

    __slots__ = ("_constraints", "_in_use", "_modifiers")

    def __init__(self, *constraints: Constraint) -> None:
        super().__init__()
        self._constraints: tuple[Constraint, ...] = ()
        self._in_use: list[Modifier] = []
        # One that was taken off lives as long as a snapshot holds it, so that putting it back can be rewound.
        self._modifiers: WeakValueDictionary[tuple[Constraint, Model, int], Modifier] = WeakValueDictionary()
        self.constraints = constraints

    @property
    def constraints(self) -> tuple[Constraint, ...]:
        """Set it to change them."""
        return self._constraints

    @constraints.setter
    def constraints(self, constraints: Sequence[Constraint]) -> None:
        constraints = tuple(constraints) if isinstance(constraints, Iterable) else (constraints,)
        for constraint in constraints:
            if not isinstance(constraint, Constraint):
                raise ArgumentError(f"IK takes TwoBone and LookAt constraints, not {constraint!r}")
        if self._world and (animator := self._world.member(self._entity, Animator)):
            self._apply(constraints, animator)
        self._constraints = constraints

    def _on_siblings_changed(self, world: WorldState) -> None:
        if animator := world.member(self._entity, Animator):
            self._apply(self._constraints, animator)

    def _on_removed(self, world: WorldState) -> None:
        self._in_use = []
        if animator := world.member(self._entity, Animator):
            animator._set_modifiers()

    def _apply(self, constraints: Sequence[Constraint], animator: Animator) -> None:
        """A constraint that stays keeps its state."""
        modifiers = []
        for place, constraint in enumerate(constraints):
            key = constraint, animator.model, constraints[:place].count(constraint)
            modifier = self._modifiers[key] = self._modifiers.get(key) or constraint._modifier_for(animator.model)
            if modifier not in self._in_use:
                modifier.reset()
            modifiers.append(modifier)
        self._in_use = modifiers
        animator._set_modifiers(modifiers)
