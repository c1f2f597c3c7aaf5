"""Ranges that a condition's inputs must lie in, which rule most transitions out without running their programs."""

import math

from ..data.controller import Condition, Op

Guard = tuple[tuple[Op, float], float, float, bool]  # the instruction that reads, least, most, and whether outside
_MIRRORED = {Op.LESS: Op.GREATER, Op.LESS_EQUAL: Op.GREATER_EQUAL, Op.EQUAL: Op.EQUAL}
_MIRRORED |= {after: before for before, after in _MIRRORED.items()}
_MOST_GUARDS = 4


def guards_of(condition: Condition) -> list[Guard]:
    """Guards that all pass whenever the condition holds."""
    # For each value on the stack: the one instruction that it comes from, if so simple, and what its truth implies.
    stack: list[tuple[tuple[Op, float] | None, list[Guard]]] = []
    for op, operand in condition.program:
        if op in (Op.NUMBER, Op.PARAMETER, Op.TRIGGER, Op.WINDOW):
            stack.append(((op, operand), [] if op == Op.NUMBER else [((op, operand), 0.0, 0.0, True)]))
        elif op == Op.ABS:
            stack[-1] = None, []
        elif op in (Op.NEGATE, Op.NOT):
            leaf, _ = stack.pop()
            if leaf and leaf[0] == Op.NUMBER:
                stack.append(((Op.NUMBER, -leaf[1]) if op == Op.NEGATE else None, []))
            else:
                stack.append((None, [(leaf, 0.0, 0.0, False)] if leaf and op == Op.NOT else []))
        else:
            (right, right_guards), (left, left_guards) = stack.pop(), stack.pop()
            implied = (left_guards + right_guards)[:_MOST_GUARDS] if op == Op.AND else _comparison(left, op, right)
            stack.append((None, implied))
    return stack[-1][1] if stack else []


def _comparison(left: tuple[Op, float] | None, op: Op, right: tuple[Op, float] | None) -> list[Guard]:
    if not (left and right and op in _MIRRORED) or (left[0] == Op.NUMBER) == (right[0] == Op.NUMBER):
        return []
    source, op, number = (right, _MIRRORED[op], left[1]) if left[0] == Op.NUMBER else (left, op, right[1])
    least = {Op.GREATER: math.nextafter(number, math.inf), Op.GREATER_EQUAL: number, Op.EQUAL: number}
    most = {Op.LESS: math.nextafter(number, -math.inf), Op.LESS_EQUAL: number, Op.EQUAL: number}
    return [(source, least.get(op, -math.inf), most.get(op, math.inf), False)]
