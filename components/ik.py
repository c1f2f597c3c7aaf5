"""The IK component and its constraints."""

import ctypes
import math
import sys
from collections.abc import Iterable, Sequence
from itertools import pairwise
from numbers import Integral
from typing import Any

from pyglm import glm

from ..engine.data.model import Model
from ..engine.errors import ArgumentError
from ..engine.native.pool import Pool
from ..engine.native.structs import Span
from ..engine.pose import ik
from ..engine.pose.skeleton import skeleton_of
from .animator import Animator
from .arguments import as_number, as_vector
from .live_vector import live_vector
from .transform import Transform, transform_of
from .world.state import Component, WorldState

_constraints = Pool(ik.Constraint)
NodeKey = str | int


class Constraint:
    """What `TwoBone` and `LookAt` have in common. Several characters may share one."""

    def __init__(self, nodes: Sequence[NodeKey], target: Any, weight: float) -> None:
        self._row: Any = _constraints.take()
        self._nodes = tuple(nodes)
        self._followed: dict[str, Transform | None] = {"target": None, "pole": None}
        self.target, self.weight = target, weight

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
        return self._row.weight

    @weight.setter
    def weight(self, weight: float) -> None:
        self._row.weight = min(max(as_number(weight, "weight"), 0.0), 1.0)

    def _goal(self, name: str) -> glm.vec3 | int:
        followed = self._followed[name]
        return followed._entity if followed else live_vector(getattr(self._row, name).point[:], self, name)

    def _set_goal(self, name: str, goal: Any) -> None:
        if isinstance(goal, Integral):
            self._follow(name, transform_of(goal, name))
        else:
            getattr(self._row, name).point = as_vector(goal, f"{name}, unless it is an entity,", sys.float_info.max)
            self._follow(name, None)

    def _follow(self, name: str, transform: Transform | None) -> None:
        self._followed[name], getattr(self._row, name).transform = transform, transform and transform._row
        if transform:
            transform._lead(self)

    def _lose(self, leader: Transform, successor: Transform | None, world: WorldState | None) -> None:
        for name, followed in self._followed.items():
            if followed is leader:
                getattr(self._row, name).point = tuple(leader.world_position)
                self._follow(name, successor)

    def _capture(self) -> tuple[Any, ...]:
        return bytes(self._row), dict(self._followed)

    def _restore(self, captured: tuple[Any, ...]) -> None:
        row, followed = captured
        ctypes.memmove(self._row.address, row, len(row))
        for name, transform in followed.items():
            self._follow(name, transform)
            if transform and not transform._world:
                self._lose(transform, None, None)

    def _chain_in(self, model: Model) -> list[int]:
        """The nodes' indices from the top down."""
        chain = self._ordered([model.node(node).index for node in self._nodes], model)
        for above, below in pairwise(chain):
            if skeleton_of(model).slots[below] not in skeleton_of(model).subtree(above)[1:]:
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
        super().__init__((upper, middle, end), target, weight)
        self.pole = pole

    @property
    def pole(self) -> glm.vec3 | int | None:
        """A position or an entity that the middle joint bends toward. None keeps the clip's own bend."""
        return self._goal("pole") if self._row.has_pole else None

    @pole.setter
    def pole(self, pole: Any) -> None:
        self._set_goal("pole", (0, 0, 0) if pole is None else pole)
        self._row.has_pole = pole is not None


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
        super().__init__(node if isinstance(node, list | tuple) else [node], target, weight)  # pyright: ignore[reportArgumentType]
        if not self._nodes:
            raise ArgumentError("LookAt needs at least one node")
        self._row.is_look_at = True
        self.forward, self.max_angle = forward, max_angle

    @property
    def forward(self) -> glm.vec3:
        """The direction in which the node looks, in its own axes."""
        return live_vector(self._row.forward[:], self, "forward")

    @forward.setter
    def forward(self, forward: Any) -> None:
        direction = as_vector(forward, "forward")
        if not any(direction):
            raise ArgumentError("forward must be a direction, not (0, 0, 0)")
        self._row.forward = direction

    @property
    def max_angle(self) -> float | None:
        """The most that it turns from the clip's pose, in degrees, or None for no limit."""
        return None if math.isinf(self._row.max_angle) else round(math.degrees(self._row.max_angle), 10)

    @max_angle.setter
    def max_angle(self, degrees: float | None) -> None:
        self._row.max_angle = math.inf if degrees is None else math.radians(as_number(degrees, "max_angle", least=0))

    def _ordered(self, nodes: list[int], model: Model) -> list[int]:
        return sorted(nodes, key=skeleton_of(model).slots.__getitem__)


class IK(Component):
    """Constraints on the entity's Animator, solved in order after blending.

    Their nodes are looked up when it meets that Animator: a wrong one is raised by the next `esper.process`.
    """

    __slots__ = ("_constraints",)

    def __init__(self, *constraints: Constraint) -> None:
        super().__init__()
        self._constraints: tuple[Constraint, ...] = ()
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
            animator._set_chains(_chains(constraints, animator.model))
        self._constraints = constraints

    def _on_siblings_changed(self, world: WorldState) -> None:
        if animator := world.member(self._entity, Animator):
            animator._set_chains(_chains(self._constraints, animator.model))

    def _on_removed(self, world: WorldState) -> None:
        if animator := world.member(self._entity, Animator):
            animator._set_chains()


def _chains(constraints: Sequence[Constraint], model: Model) -> Span[ik.Chain]:
    chains = Span.of(ik.Chain, len(constraints))
    for chain, constraint in zip(chains, constraints, strict=True):
        nodes = constraint._chain_in(model)
        chain.constraint, chain.links = constraint._row, Span.of(ik.Link, len(nodes))
        chain.target = (math.nan,) * 3  # pyright: ignore[reportAttributeAccessIssue]
        for link, node in zip(chain.links, nodes, strict=True):
            link.subtree = Span(skeleton_of(model).subtree(node))
    return chains
