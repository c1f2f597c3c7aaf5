"""What all constraints have."""

import sys
from collections.abc import Sequence
from itertools import pairwise
from numbers import Integral
from typing import Any

from pyglm import glm

from ...engine.construction import constructed_once
from ...engine.data.model import Model
from ...engine.errors import ArgumentError
from ...engine.modifiers.base import Modifier, ModifierKind, Target
from ...engine.native.state import restore_row, set_defaults
from ...engine.native.structs import Span
from ...engine.pose.skeleton import skeleton_of
from ..arguments import as_number, as_vector
from ..guarded import Guarded
from ..live_vector import HasVectors, live_vector
from ..transform import Transform, transform_of
from ..vector_types import PlaceLike
from ..world.spares import add_spare
from ..world.state import WorldState

NodeKey = str | int


@constructed_once("_kind")
class Constraint(Guarded, HasVectors):
    """The settings of a modifier, on a chain of nodes. Several characters may share one."""

    def __init__(self, kind: ModifierKind, nodes: Sequence[NodeKey], targets: Sequence[str] = ()) -> None:
        self._kind = kind
        self._nodes = tuple(nodes)
        self._settings: Any = kind.settings()
        set_defaults(self._settings)
        self._target_rows = Span.of(Target, len(targets))
        self._targets: dict[str, Any] = dict(zip(targets, self._target_rows, strict=True))
        self._followed: dict[str, Transform | None] = dict.fromkeys(targets)
        add_spare(self)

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
            transform._add_follower(self)

    def _on_leader_removed(self, leader: Transform, successor: Transform | None, world: WorldState | None) -> None:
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
                self._on_leader_removed(transform, None, None)

    def _modifier_for(self, model: Model) -> Modifier:
        subtrees = skeleton_of(model).subtrees(self._chain_in(model))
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


class TargetConstraint(Constraint):
    """One that turns its nodes toward a target."""

    @property
    def nodes(self) -> tuple[NodeKey, ...]:
        """The nodes that it turns, as given."""
        return self._nodes

    @property
    def target(self) -> glm.vec3 | int:
        """A position in the world, or an entity. If that dies, the target stays where it last was."""
        return self._goal("target")

    @target.setter
    def target(self, target: PlaceLike) -> None:
        self._set_goal("target", target)
