"""The IK component."""

from collections.abc import Iterable, Sequence
from weakref import WeakValueDictionary

from ..engine.data.model import Model
from ..engine.errors import ArgumentError
from ..engine.modifiers.base import Modifier
from .animator import Animator
from .constraints.constraint import Constraint
from .world.spares import add_spare, discard_spare
from .world.state import Component, WorldState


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
                raise ArgumentError(f"IK takes TwoBone, LookAt, Chain and FootPlant constraints, not {constraint!r}")
        if self._world and (animator := self._world.member(self._entity, Animator)):
            self._apply(constraints, animator)
        if self._world:
            _update_spares(self._constraints, constraints)
        self._constraints = constraints

    def _on_added(self, world: WorldState) -> None:
        _update_spares((), self._constraints)

    def _on_siblings_changed(self, world: WorldState) -> None:
        if animator := world.member(self._entity, Animator):
            self._apply(self._constraints, animator)

    def _on_removed(self, world: WorldState) -> None:
        self._in_use = []
        _update_spares(self._constraints, ())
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


def constraints_in_use(world: WorldState) -> list[Constraint]:
    """The constraints of every IK that is on an entity."""
    return [constraint for ik in world.members[IK].values() for constraint in ik.constraints]


def _update_spares(leaving: Sequence[Constraint], coming: Sequence[Constraint]) -> None:
    """A snapshot finds the constraints of an IK that is on an entity through that, and any other among the spares."""
    for constraint in leaving:
        add_spare(constraint)
    for constraint in coming:
        discard_spare(constraint)
