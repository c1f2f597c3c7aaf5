"""One character's modifiers, in order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from ..native.compiler import dispatcher, inline
from ..native.state import State, load_row, save_row
from ..native.structs import Span
from . import (  # noqa: F401 (importing a kind registers it)
    chain,
    expressions,
    foot_plant,
    look_at,
    node_constraints,
    outside_pose,
    spring_bones,
    two_bone,
)
from .base import SOLVERS, Modifier, ModifierContext, ModifierData, NoState

OUTSIDE_POSES, CONSTRAINTS, MODELS_OWN, SPRINGS = range(4)  # the groups of a stack, in the order in which they run
_solve = dispatcher(SOLVERS)
_ask_ground = dispatcher({foot_plant.KIND.number: foot_plant.ask_ground})


@inline
def run_modifiers(modifiers: Span[ModifierData], context: ModifierContext) -> None:
    for modifier in modifiers:
        _solve(modifier.kind, modifier.settings, modifier.state, modifier, context)


@inline
def ask_ground(modifiers: Span[ModifierData], context: ModifierContext) -> None:
    for modifier in modifiers:
        _ask_ground(modifier.kind, modifier.settings, modifier.state, context)


class ModifierStack:
    __slots__ = ("groups", "modifiers", "moved_joints", "rows")

    def __init__(self, groups: Sequence[Sequence[Modifier]] = ((), (), (), ())) -> None:
        self.groups = [tuple(group) for group in groups]
        self.modifiers = modifiers = [modifier for group in groups for modifier in group]
        self.moved_joints = frozenset[int]().union(*(modifier.moved_joints for modifier in modifiers))
        self.rows = Span.of(ModifierData, len(modifiers))
        for row, modifier in zip(self.rows, modifiers, strict=True):
            modifier.fill(row)

    def states(self) -> dict[str, State]:
        """By their kind, and their place among those of that kind."""
        seen: Counter[str] = Counter()
        states = {}
        for modifier in self.modifiers:
            if modifier.kind.state is not NoState:
                seen[modifier.kind.name] += 1
                name = f"{modifier.kind.name} {seen[modifier.kind.name]}"
                states |= {f"{name}.{part}" if part else name: row for part, row in enumerate(modifier.states)}
        return states

    def save(self) -> dict[str, Any]:
        return {name: save_row(row, {}) for name, row in self.states().items()}

    def check(self, saved: Mapping[str, Any]) -> None:
        """Raise if `load` would."""
        for name, row in self.states().items():
            if name in saved:
                load_row(type(row)(), saved[name], {})

    def load(self, saved: Mapping[str, Any]) -> None:
        """The game chooses a character's modifiers: a new one starts afresh, and a missing one is skipped."""
        for modifier in self.modifiers:
            modifier.reset()
        for name, row in self.states().items():
            if name in saved:
                load_row(row, saved[name], {})


NO_MODIFIERS = ModifierStack()
