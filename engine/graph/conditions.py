"""Evaluates the conditions of transitions."""

from ..data.controller import Op
from ..native.compiler import inline, kernel, routine
from ..native.structs import Span
from .animator_data import AnimatorData
from .definitions import Instruction, TransitionDef

_NUMBER, _TRIGGER, _NEGATE, _NOT = map(int, (Op.NUMBER, Op.TRIGGER, Op.NEGATE, Op.NOT))
_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE = map(int, (Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE))
_LESS, _LESS_EQUAL, _GREATER, _GREATER_EQUAL = map(int, (Op.LESS, Op.LESS_EQUAL, Op.GREATER, Op.GREATER_EQUAL))
_MIN, _MAX, _ABS = map(int, (Op.MIN, Op.MAX, Op.ABS))
_EQUAL, _NOT_EQUAL, _AND = map(int, (Op.EQUAL, Op.NOT_EQUAL, Op.AND))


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
    if op == _MIN:
        return min(left, right)
    if op == _MAX:
        return max(left, right)
    if op == _AND:
        return 1.0 * ((left != 0.0) & (right != 0.0))
    return 1.0 * ((left != 0.0) | (right != 0.0))


@inline
def passes_guards(transition: TransitionDef, inputs: Span[float]) -> bool:
    for guard in transition.guards:
        value = inputs[guard.input]
        if ((value >= guard.least) & (value <= guard.most)) == guard.outside:
            return False
    return True


@routine
def holds(condition: Span[Instruction], inputs: Span[float], stack: Span[float]) -> bool:
    depth = 0
    top = 1.0  # the top of the stack stays in a register, and starts true for an empty condition
    for instruction in condition:
        op = instruction.op
        if op <= _TRIGGER:  # one of the three that push
            stack[depth] = top
            depth += 1
            top = instruction.number if op == _NUMBER else inputs[instruction.input]
        elif op == _NEGATE:
            top = -top
        elif op == _ABS:
            top = abs(top)
        elif op == _NOT:
            top = 1.0 * (top == 0.0)
        else:
            depth -= 1
            top = _apply(op, stack[depth], top)
    return top != 0.0


@routine
def use_triggers(animator: AnimatorData, layer: int, condition: Span[Instruction]) -> None:
    """Mark the triggers that a condition read as used by a layer."""
    for instruction in condition:
        if instruction.op == _TRIGGER and animator.condition_inputs[instruction.input] != 0.0:
            animator.triggers[instruction.input - len(animator.parameters)].used_by |= 1 << layer


@kernel
def condition_holds(transition: TransitionDef, inputs: Span[float], stack: Span[float]) -> bool:
    return holds(transition.condition, inputs, stack)
