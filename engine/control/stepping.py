"""One tick of every state machine: transitions, clocks, weights and events."""

from ..math.crossing import TOLERANCE
from ..math.geometry import clamp
from ..native.compiler import inline, kernel, routine
from .actor import FROM_STATE, NONE, SETTLED, Actor, Ground, LayerState, Stage
from .layer_pose import layer_cover
from .parameters import (
    ease_parameters,
    holds,
    parameter,
    passes_guards,
    read_dial,
    show_triggers,
    spend_triggers,
    use_triggers,
)
from .playhead import Leg, aim, is_cyclic, is_finished, move, notify, played_after, reweigh, to_end
from .switching import switch
from .travel import layer_travel, mix, then

_LONGEST_TICK = 1e30  # seconds; keeps the arithmetic finite
_CHANGE = -1.0  # in place of an event's weight


@kernel
def step_actors(stage: Stage) -> int:
    """Returns the number of notices."""
    stage.notice_count, stage.overflowed, stage.runaway = 0, False, 0
    stage.actors_claimed.count = stage.skins_claimed.count = 0
    for actor in stage.actors:
        _step(stage, actor)
    return stage.notice_count


@inline
def _step(stage: Stage, actor: Actor) -> None:
    dt, resting = stage.unscaled_dt if actor.unscaled else stage.dt, 0
    for index in range(len(actor.parameters)):
        actor.readings[index] = parameter(actor, index)
    for index in range(len(actor.layers)):
        resting |= actor.layers[index].resting << index
        if len(actor.layers[index].machine.motions):
            _try_transitions(stage, actor, index)
    if actor.easing:
        ease_parameters(actor, dt)
    actor.travel = Ground(0.0, 0.0, 0.0)
    for index in range(len(actor.layers)):
        layer = actor.layers[index]
        layer.weight = clamp(read_dial(actor, layer.machine.weight), 0.0, 1.0)
        travel = _advance(stage, actor, index, min(dt * abs(actor.speed), _LONGEST_TICK))
        if actor.has_root_motion and not layer.machine.additive:
            share = layer.weight * layer.machine.root_weight
            actor.travel = mix(actor.travel, 1.0 - share * layer_cover(layer, 0.0), travel, share)
    if actor.triggered:
        spend_triggers(actor, resting, dt)


@inline
def _try_transitions(stage: Stage, actor: Actor, index: int) -> None:
    layer = actor.layers[index]
    head, trial = layer.current, layer.trial
    if layer.unannounced:
        _announce(stage, actor, index, 0.0)
    aim(actor, head)
    trial.state, trial.played, trial.finished = head.state, played_after(head, 0.0), is_finished(head)
    trial.skipped, trial.taken, trial.ended_state = layer.resting, NONE, NONE
    if not layer.resting:
        trial.taken = _first_open_exit(actor, index, 0.0, trial.played, trial.finished, False)
        if trial.taken != NONE:
            _take(stage, actor, index, trial.taken, 0.0)
    layer.resting = False


@routine
def _first_open_exit(actor: Actor, index: int, offset: float, played: float, ended: bool, only_at_end: bool) -> int:
    layer = actor.layers[index]
    if actor.triggered:
        show_triggers(actor, index, offset / abs(actor.speed) if offset > 0.0 else 0.0)
    readings = actor.readings
    for number, exit in enumerate(layer.current.motion.exits):
        is_due = (ended if exit.at_end else not only_at_end) and played >= exit.after
        if is_due and passes_guards(exit, readings) and holds(exit.condition, readings, layer.machine.stack):
            use_triggers(actor, index, exit.condition)
            return number
    return NONE


@routine
def _take(stage: Stage, actor: Actor, index: int, number: int, offset: float) -> None:
    layer = actor.layers[index]
    exit = layer.current.motion.exits[number]
    destination = layer.machine.motions[exit.destination]
    switch(actor, index, destination, exit, destination.loop)
    _announce(stage, actor, index, offset)


@routine
def _announce(stage: Stage, actor: Actor, index: int, offset: float) -> None:
    layer = actor.layers[index]
    notify(stage, actor, index, layer.current.state, layer.announced, offset, _CHANGE)
    layer.announced, layer.unannounced = layer.current.state, False


@inline
def _advance(stage: Stage, actor: Actor, index: int, seconds: float) -> Ground:
    """Play on, through any AtEnd transitions, each at its own moment. Returns the root's travel."""
    layer = actor.layers[index]
    head, travel = layer.current, Ground(0.0, 0.0, 0.0)
    elapsed, rounds, idle_rounds = 0.0, 0, 0
    while True:
        reweigh(actor, head)
        head.pace = aim(actor, head)
        if layer.fade == FROM_STATE:
            reweigh(actor, layer.previous)
            layer.previous.pace = aim(actor, layer.previous)
        leg, taken = seconds - elapsed, NONE
        distance = to_end(head)
        ends = head.motion.waits_for_end and distance <= leg * abs(head.pace) + TOLERANCE
        if ends and rounds >= stage.most_transitions:
            ends, stage.runaway = False, actor.entity
        if ends and idle_rounds < len(layer.machine.motions):  # a ring of empty clips goes round once
            wait = clamp(distance / abs(head.pace), 0.0, leg)
            taken = _first_open_exit(actor, index, elapsed + wait, played_after(head, distance), True, True)
            ends = taken != NONE or (is_cyclic(head) and wait < leg and _may_open(actor, layer))
            leg = wait if ends else leg
        else:
            ends = False
        if actor.has_root_motion:
            travel = then(travel, layer_travel(layer, leg))
        _play(stage, actor, index, elapsed, leg, taken != NONE)
        if not ends:
            return travel
        elapsed, rounds, idle_rounds = elapsed + leg, rounds + 1, 0 if distance > TOLERANCE else idle_rounds + 1
        if taken != NONE:
            layer.trial.ended_state, layer.trial.ended_exit = head.state, taken
            _take(stage, actor, index, taken, elapsed)
            if layer.fade == FROM_STATE and is_cyclic(layer.previous):
                # It halted short of the seam, and now plays on from the other side.
                old = layer.previous
                old.time, old.fresh, old.placed = old.duration - old.time, True, True


@inline
def _may_open(actor: Actor, layer: LayerState) -> bool:
    """Whether an AtEnd exit that was shut at this seam could be open at a later one of the same tick."""
    changing = actor.triggered
    for exit in layer.current.motion.exits:
        changing |= exit.at_end and exit.after > layer.current.played
    return changing


@inline
def _play(stage: Stage, actor: Actor, index: int, offset: float, seconds: float, halts: bool) -> None:
    layer = actor.layers[index]
    share, rate = 1.0, 0.0
    if layer.fade != SETTLED:
        rate = 1.0 / layer.fade_length
        share = layer.fade_time * rate
        if layer.fade == FROM_STATE:
            leg = Leg(index, offset, 1.0 - share, -rate, 0.5 - TOLERANCE * rate)
            move(stage, actor, layer.previous, min(seconds, layer.fade_length - layer.fade_time), False, leg)
        layer.fade_time += seconds
        if layer.fade_time >= layer.fade_length - TOLERANCE:
            layer.fade = SETTLED
    move(stage, actor, layer.current, seconds, halts, Leg(index, offset, share, rate, 0.0))
