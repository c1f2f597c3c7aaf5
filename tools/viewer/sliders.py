"""How far a parameter's slider should reach."""

from itertools import pairwise

from ...engine.data.controller import Condition, Controller, Op


def slider_range(controller: Controller, name: str) -> tuple[float, float]:
    """A range for a parameter that reaches past every number that the controller compares it with or blends at."""
    index = list(controller.parameters).index(name)
    thresholds = [float(controller.parameters[name])]
    for layer in controller.layers:
        for blend in (blend for state in layer.states for blend in state.blends):
            thresholds += [clip.x for clip in blend.clips if blend.x_parameter == index]
            thresholds += [clip.y for clip in blend.clips if blend.y_parameter == index]
        for transition in layer.transitions:
            thresholds += _compared_with(index, transition.when)
    return 2 * min(0.0, *thresholds), max(1.0, 2 * max(thresholds))


def _compared_with(parameter: int, condition: Condition) -> list[float]:
    """The numbers that are the other operand of a parameter."""
    steps: list[tuple[Op, float]] = []
    for op, operand in condition.program:
        if op == Op.NEGATE and steps[-1][0] == Op.NUMBER:
            steps[-1] = (Op.NUMBER, -steps[-1][1])
        else:
            steps.append((op, operand))
    operands = [dict(pair) for pair, (op, _) in zip(pairwise(steps), steps[2:], strict=False) if op >= Op.LESS]
    return [pair[Op.NUMBER] for pair in operands if Op.NUMBER in pair and pair.get(Op.PARAMETER) == parameter]
