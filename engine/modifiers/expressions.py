"""VRM's expressions: each adds its weight to some morph weights, unless another overrides it."""

from ..math.geometry import clamp
from ..native.compiler import inline, routine
from ..native.structs import Span, Struct, struct
from .base import ModifierContext, ModifierData, NoState, modifier_kind


@struct
class Bind(Struct):
    at: int  # of a morph weight, in the model pose
    weight: float


@struct
class Override(Struct):
    at: int  # of the overriding expression's weight
    is_binary: bool
    blocks: bool  # wholly, as soon as it has any weight


@struct
class ExpressionData(Struct):
    at: int
    is_binary: bool
    binds: Span[Bind]
    overridden_by: Span[Override]


@struct
class Expressions(NoState):
    rows: Span[ExpressionData]


@inline
def _output(weight: float, is_binary: bool) -> float:
    return (weight > 0.5) * 1.0 if is_binary else clamp(weight * 1.0, 0.0, 1.0)


@routine
def _solve(expressions: Expressions, _: NoState, modifier: ModifierData, context: ModifierContext) -> None:
    pose = context.model_pose
    for row in expressions.rows:
        weight = _output(pose[row.at], row.is_binary)
        if weight > 0.0:
            left = 1.0
            for other in row.overridden_by:
                amount = _output(pose[other.at], other.is_binary)
                left -= 1.0 if amount > 0.0 and (other.blocks or row.is_binary) else amount
            for bind in row.binds:
                pose[bind.at] += bind.weight * weight * max(left, 0.0)


KIND = modifier_kind(_solve, NoState)
