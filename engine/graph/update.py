"""One tick of every graph: transitions, clocks, weights, events and the root's step. It samples no pose."""

from ..math.root_step import no_step
from ..native.compiler import inline, kernel
from ..tick import TickContext
from .animator_data import AnimatorData, prefetch_after
from .nodes.layers import advance_layers
from .nodes.state_machine import prepare_windows, try_transitions
from .parameters import damp_parameters, expire_triggers, value_of
from .root_motion import apply_root_step
from .workspace import Workspace

_LONGEST_TICK = 1e30  # seconds; keeps the arithmetic finite


@kernel
def update_graphs(tick: TickContext, work: Workspace) -> bool:
    """Returns whether there is anything to report."""
    events = tick.events
    events.count = events.overflows = 0
    allowance = min(events.limit, (len(events.events) - events.limit) // max(len(tick.animators), 1))
    tick.runaway = 0
    tick.sampled.count = tick.modified.count = tick.skinned.count = 0
    for index, animator in enumerate(tick.animators):
        prefetch_after(tick.animators, index)
        events.end = max(events.limit, events.count + allowance)
        events.overflowed = False
        _update(tick, animator, work)
        if events.overflowed:
            events.overflowed_entity = events.overflowed_entity if events.overflows else animator.entity
            events.overflows += 1
    return events.count > 0 or events.overflows > 0 or tick.runaway != 0


@inline
def _update(tick: TickContext, animator: AnimatorData, work: Workspace) -> None:
    dt = tick.unscaled_dt if animator.unscaled else tick.dt
    for index, parameter in enumerate(animator.parameters):
        animator.condition_inputs[index] = value_of(parameter)
    if animator.graph.reads_windows:
        for index in range(len(animator.layers)):
            prepare_windows(tick, animator, index)
    skipped_layers = 0
    for index, layer in enumerate(animator.layers):
        skipped_layers |= layer.skips_transitions << index
        try_transitions(tick, animator, index, work)
    if animator.may_be_damping:
        damp_parameters(animator, dt)
    animator.root_delta = no_step()
    advance_layers(tick, animator, work, min(dt * abs(animator.speed), _LONGEST_TICK))
    if animator.may_have_triggers:
        expire_triggers(animator, skipped_layers, dt if animator.speed != 0.0 else 0.0)  # hit-stop eats no press


@kernel
def apply_root_motion(tick: TickContext) -> None:
    for animator in tick.with_root_motion:
        transform = animator.transform
        if transform and animator.apply_root_motion:
            apply_root_step(transform, animator.root_delta)
