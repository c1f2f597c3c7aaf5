"""Parameters, triggers and the conditions that read them."""

import math

from ..data.controller import Op
from ..math.crossing import TOLERANCE
from ..math.geometry import clamp
from ..native.compiler import inline, kernel, routine
from ..native.structs import Ref, Span, Struct, struct
from .actor import Actor
from .tables import Dial, Exit, Instruction

_NUMBER, _TRIGGER, _NEGATE, _NOT = map(int, (Op.NUMBER, Op.TRIGGER, Op.NEGATE, Op.NOT))
_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE = map(int, (Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE))
_LESS, _LESS_EQUAL, _GREATER, _GREATER_EQUAL = map(int, (Op.LESS, Op.LESS_EQUAL, Op.GREATER, Op.GREATER_EQUAL))
_EQUAL, _NOT_EQUAL, _AND = map(int, (Op.EQUAL, Op.NOT_EQUAL, Op.AND))
LARGEST_DIAL = 1e12  # keeps the arithmetic finite, whatever a game sets


@inline
def parameter(actor: Actor, index: int) -> float:
    value = actor.parameters[index]
    return value if value == value else actor.eases[index].value


@inline
def read_dial(actor: Actor, dial: Dial) -> float:
    value = dial.constant if dial.parameter < 0 else parameter(actor, dial.parameter)
    return clamp(value, -LARGEST_DIAL, LARGEST_DIAL)


@routine
def ease_parameters(actor: Actor, dt: float) -> None:
    actor.easing = False
    for index in range(len(actor.parameters)):
        if math.isnan(actor.parameters[index]):
            ease = actor.eases[index]
            gap = (ease.value - ease.goal) * math.exp(-dt / ease.damping)
            if 1e-9 < abs(gap) < math.inf:
                ease.value, actor.easing = ease.goal + gap, True
            else:
                actor.parameters[index] = ease.goal


@routine
def show_triggers(actor: Actor, layer: int, offset: float) -> None:
    """Put into the readings the triggers that a layer sees, `offset` seconds into the tick.

    One without a hold lasts the whole tick, so that it can meet the end of a clip.
    """
    reading = len(actor.parameters)
    for trigger in actor.triggers:
        waiting = trigger.hold + TOLERANCE >= offset if trigger.hold > 0.0 else trigger.unseen_by >> layer & 1 == 1
        actor.readings[reading] = waiting and trigger.used_by >> layer & 1 == 0
        reading += 1


@routine
def use_triggers(actor: Actor, layer: int, condition: Span[Instruction]) -> None:
    for instruction in condition:
        if instruction.op == _TRIGGER and actor.readings[instruction.reading] != 0.0:
            actor.triggers[instruction.reading - len(actor.parameters)].used_by |= 1 << layer


@routine
def spend_triggers(actor: Actor, resting_layers: int, dt: float) -> None:
    actor.triggered = False
    reading = len(actor.parameters)
    for trigger in actor.triggers:
        trigger.seen_by = -1 if trigger.hold > 0.0 else trigger.unseen_by
        trigger.unseen_by &= resting_layers & ~trigger.used_by
        trigger.hold = 0.0 if trigger.used_by or trigger.hold - dt <= TOLERANCE else trigger.hold - dt
        trigger.used_by = 0
        actor.readings[reading] = 0.0
        actor.triggered |= trigger.seen_by != 0
        reading += 1


@inline
def _apply(op: int, left: float, right: float) -> float:
    if op == _GREATER:
        return 1.0 * (left > right)
    if op == _LESS:
        return 1.0 * (left < right)
    if op == _GREATER_EQUAL:
        return 1.0 * (left >= right)
    if op == _LESS_EQUAL:
        return 1.0 * (left <= right)
    if op == _EQUAL:
        return 1.0 * (left == right)
    if op == _NOT_EQUAL:
        return 1.0 * (left != right)
    if op == _ADD:
        return left + right
    if op == _SUBTRACT:
        return left - right
    if op == _MULTIPLY:
        return left * right
    if op == _DIVIDE:
        return left / right
    if op == _AND:
        return 1.0 * ((left != 0.0) & (right != 0.0))
    return 1.0 * ((left != 0.0) | (right != 0.0))


@inline
def passes_guards(exit: Exit, readings: Span[float]) -> bool:
    for guard in exit.guards:
        value = readings[guard.reading]
        if ((value >= guard.least) & (value <= guard.most)) == guard.outside:
            return False
    return True


@routine
def holds(condition: Span[Instruction], readings: Span[float], stack: Span[float]) -> bool:
    top, depth = 1.0, 0  # the top of the stack stays in a register, and starts true for an empty condition
    for instruction in condition:
        op = instruction.op
        if op <= _TRIGGER:  # one of the three that push
            stack[depth] = top
            depth += 1
            top = instruction.number if op == _NUMBER else readings[instruction.reading]
        elif op == _NEGATE:
            top = -top
        elif op == _NOT:
            top = 1.0 * (top == 0.0)
        else:
            depth -= 1
            top = _apply(op, stack[depth], top)
    return top != 0.0


@kernel
def condition_holds(exit: Exit, readings: Span[float], stack: Span[float]) -> bool:
    return holds(exit.condition, readings, stack)


@struct
class Cell(Struct):
    value: float


@kernel
def write_cells(cells: Span[Ref[Cell]], values: Span[float]) -> None:
    for index in range(len(cells)):
        cells[index].value = values[index]
