"""The part of an Animator that a game steers a controller with."""

import math
from typing import Any

from ...engine.errors import ArgumentError, UnknownNameError, no_such
from ..arguments import as_number
from .base import AnimatorBase


class Parameters(AnimatorBase, abstract=True):
    __slots__ = ()

    def set(self, name: str, value: float | bool, damping: float = 0.0) -> None:
        """Set a parameter, or with `damping` ease it: its gap to `value` shrinks to 37% in that many seconds."""
        try:
            if value == value and not damping:  # NaN is refused below
                self._values[self._slots[name]] = value
                return
        except (KeyError, TypeError, ValueError, OverflowError):
            pass
        index, goal = self._parameter_index(name), as_number(value, f'parameter "{name}"')
        if as_number(damping, "damping", least=0) > 0:
            self._mind.section("eases")[index] = self.get(name), goal, damping
            self._row.easing, goal = True, math.nan
        self._values[index] = goal

    def get(self, name: str) -> Any:
        """A parameter's present value, or whether a trigger is waiting to be seen."""
        plan = self._mind.plan
        if name in plan.triggers:
            trigger = self._mind.section("triggers")[plan.triggers[name]]
            return bool(trigger["unseen_by"] or trigger["hold"])
        index = self._parameter_index(name)
        value = self._values[index]
        if math.isnan(value):
            return float(self._mind.section("eases")["value"][index])
        assert plan.controller
        return bool(value) if isinstance(plan.controller.parameters[name], bool) and value in (0, 1) else value

    def trigger(self, name: str, hold: float = 0.0) -> None:
        """Set a trigger for the next time transitions are tried. Unused, it waits `hold` seconds for one to use it."""
        self._set_trigger(name, (1 << len(self._mind.layers)) - 1, as_number(hold, "hold", least=0))

    def reset_trigger(self, name: str) -> None:
        """Take back a trigger that is waiting."""
        self._set_trigger(name, 0, 0.0)

    def _set_trigger(self, name: str, layers: int, hold: float) -> None:
        plan = self._mind.plan
        if name in plan.parameters:
            raise ArgumentError(f'"{name}" is a parameter, not a trigger: call set("{name}", value)')
        if name not in plan.triggers:
            raise UnknownNameError(self._complaint("trigger", name, plan.triggers))
        trigger = self._mind.section("triggers")[plan.triggers[name]]
        trigger["unseen_by"], trigger["hold"] = layers, hold
        self._row.triggered = True

    def _parameter_index(self, name: str) -> int:
        plan = self._mind.plan
        if name in plan.triggers:
            raise ArgumentError(f'"{name}" is a trigger, not a parameter: call trigger("{name}")')
        if name not in plan.parameters:
            raise UnknownNameError(self._complaint("parameter", name, plan.parameters))
        return plan.parameters[name]

    def _complaint(self, kind: str, name: str, known: dict[str, int]) -> str:
        controller = self._mind.plan.controller
        if controller is None:
            return f'no {kind} "{name}": this animator has no controller'
        return f"{controller.name}: {no_such(kind, name, known)}"
