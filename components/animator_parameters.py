"""An animator's parameters and triggers."""

import math
from typing import Any

from ..engine.errors import ArgumentError
from .animator_base import AnimatorBase
from .arguments import as_number


class AnimatorParameters(AnimatorBase, abstract=True):
    __slots__ = ()

    def set(self, name: str, value: float | bool, damping: float = 0.0) -> None:
        """Set a parameter, or with `damping` ease it: its gap to `value` shrinks to 37% in that many seconds."""
        try:
            if value < 1e999 and value > -1e999 and not damping:  # the infinities, as constants; NaN fails too
                self._words[self._parameter_words[name]] = value
                return
        except (KeyError, TypeError, ValueError, OverflowError):
            pass
        parameter = self._parameter(name)
        goal = as_number(value, f'parameter "{name}"')
        if as_number(damping, "damping", least=0) > 0:
            parameter.damped_value = self.get(name)
            parameter.goal = goal
            parameter.damping = damping
            parameter.value = math.nan
            self._row.may_be_damping = True
        else:
            parameter.value = goal

    def get(self, name: str) -> Any:
        """A parameter's present value, or whether a trigger is waiting to be seen."""
        controller = self._instance.graph.definition
        if name in controller.triggers:
            trigger = self._trigger(name)
            return bool(trigger.unseen_by or trigger.hold)
        parameter = self._parameter(name)
        if math.isnan(value := parameter.value):
            return parameter.damped_value
        return bool(value) if isinstance(controller.parameters[name], bool) and value in (0, 1) else value

    def trigger(self, name: str, hold: float = 0.0) -> None:
        """Set a trigger for the next time transitions are tried. Unused, it waits `hold` seconds for one to use it."""
        trigger = self._trigger(name)
        trigger.hold = as_number(hold, "hold", least=0)
        trigger.unseen_by = (1 << len(self._instance.graph.definition.layers)) - 1
        self._row.may_have_triggers = True

    def reset_trigger(self, name: str) -> None:
        """Take back a trigger that is waiting."""
        trigger = self._trigger(name)
        trigger.hold = trigger.unseen_by = 0

    def _trigger(self, name: str) -> Any:
        controller = self._instance.graph.definition
        if name in controller.parameters:
            raise ArgumentError(f'"{name}" is a parameter, not a trigger: call set("{name}", value)')
        if name not in controller.triggers:
            raise self._unknown("trigger", name, controller.triggers)
        return self._instance.state_row("triggers", name)

    def _parameter(self, name: str) -> Any:
        controller = self._instance.graph.definition
        if name in controller.triggers:
            raise ArgumentError(f'"{name}" is a trigger, not a parameter: call trigger("{name}")')
        if name not in controller.parameters:
            raise self._unknown("parameter", name, controller.parameters)
        return self._instance.state_row("parameters", name)
