"""Parameters and triggers."""

import math

from ..math.crossing import TOLERANCE
from ..math.geometry import clamp
from ..native.compiler import inline, routine
from .animator_data import AnimatorData
from .definitions import NONE, FloatSourceDef
from .state import MAX_SOURCE, Parameter


@inline
def value_of(parameter: Parameter) -> float:
    return parameter.damped_value if math.isnan(parameter.value) else parameter.value


@inline
def read_source(animator: AnimatorData, source: FloatSourceDef) -> float:
    value = source.constant if source.parameter == NONE else value_of(animator.parameters[source.parameter])
    return clamp(value, -MAX_SOURCE, MAX_SOURCE)


@routine
def damp_parameters(animator: AnimatorData, dt: float) -> None:
    animator.may_be_damping = False
    for parameter in animator.parameters:
        if math.isnan(parameter.value):
            gap = (parameter.damped_value - parameter.goal) * math.exp(-dt / parameter.damping)
            if 1e-9 < abs(gap) < math.inf:
                parameter.damped_value = parameter.goal + gap
                animator.may_be_damping = True
            else:
                parameter.value = parameter.goal


@routine
def show_triggers(animator: AnimatorData, layer: int, offset: float) -> None:
    """Put into the condition inputs the triggers that a layer sees, `offset` seconds into the tick.

    One without a hold lasts the whole tick, so that it can meet the end of a clip.
    """
    for index, trigger in enumerate(animator.triggers):
        is_set = trigger.hold + TOLERANCE >= offset if trigger.hold > 0.0 else trigger.unseen_by >> layer & 1 == 1
        animator.condition_inputs[len(animator.parameters) + index] = is_set and trigger.used_by >> layer & 1 == 0


@routine
def expire_triggers(animator: AnimatorData, skipped_layers: int, dt: float) -> None:
    """End the tick. A trigger stays set for the layers that tried no transition, and while its hold lasts."""
    animator.may_have_triggers = False
    for index, trigger in enumerate(animator.triggers):
        trigger.seen_by = -1 if trigger.hold > 0.0 else trigger.unseen_by
        trigger.unseen_by &= skipped_layers & ~trigger.used_by
        trigger.hold = 0.0 if trigger.used_by or trigger.hold - dt <= TOLERANCE else trigger.hold - dt
        trigger.used_by = 0
        animator.condition_inputs[len(animator.parameters) + index] = 0.0
        animator.may_have_triggers |= trigger.seen_by != 0
