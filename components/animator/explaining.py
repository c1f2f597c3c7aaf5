"""Says why an animator did or did not change state."""

import math

import numpy as np

from ...engine.control.actor import NONE
from ...engine.control.mind import Mind
from ...engine.control.parameters import condition_holds
from ...engine.control.playhead import is_finished, played_after
from ...engine.data.controller import Op, Transition
from ...engine.native.structs import Span


def explain(mind: Mind) -> str:
    if not mind.plan.controller:
        clip = mind.clip_of(0, mind.layers[0].current)
        return "No controller, so no transitions: " + (f'it plays "{clip.label}".' if clip else "it stands at rest.")
    return "\n".join(line for index in range(len(mind.layers)) for line in _explain_layer(mind, index))


def _explain_layer(mind: Mind, index: int) -> list[str]:
    layer, states = mind.layers[index], mind.plan.layers[index].states
    head, trial, triggers = layer.current, layer.trial, mind.section("triggers")
    lines = [f"{mind.plan.layers[index].name}: in {states[head.state].name}, at {max(head.time, 0):.3f} s"]
    past: list[str] = []
    if trial.state != NONE and trial.skipped:
        lines.append("  The last tick tried no transition, because play() had just been called.")
    elif trial.state != NONE:
        readings = [*mind.section("readings")[: len(mind.plan.parameters)], *(triggers["seen_by"] >> index & 1)]
        past = _verdicts(mind, index, trial.state, readings, trial.played, trial.finished)
        lines += [f"  The last tick tried, from {states[trial.state].name}:", *past]
    if trial.state != NONE and trial.ended_state != NONE:
        way = _ways(mind, index, trial.ended_state)[trial.ended_exit][1]
        lines.append(f"  Then its clip ended, and it took {_title(mind, index, trial.ended_state, way)}.")

    values = mind.section("parameters")
    waiting = (triggers["unseen_by"] >> index & 1 == 1) | (triggers["hold"] > 0)
    readings = [*np.where(np.isnan(values), mind.section("eases")["value"], values), *waiting]
    coming = _verdicts(mind, index, head.state, readings, played_after(head, 0.0), is_finished(head))
    if layer.resting:
        lines.append("  The next tick will try no transition, because play() has been called.")
    elif coming != past:
        lines += [f"  As things stand, the next tick will find, from {states[head.state].name}:", *coming]
    return lines


def _ways(mind: Mind, layer: int, state: int) -> list[tuple[int, Transition]]:
    return [(number, way) for number, way in enumerate(mind.plan.layers[layer].transitions) if state in way.sources]


def _title(mind: Mind, layer: int, state: int, way: Transition) -> str:
    states = mind.plan.layers[layer].states
    return f"{way.place} {'Any' if way.from_any else states[state].name} -> {states[way.destination].name}"


def _verdicts(mind: Mind, layer: int, state: int, readings: list[float], played: float, finished: bool) -> list[str]:
    values: Span[float] = Span(np.array(readings, np.float64))
    lines, decided = [], False
    for number, way in _ways(mind, layer, state):
        is_true = condition_holds(mind.plan.exits[layer][number], values, mind.plan.machines[layer].stack)
        when = [f"`{way.when.text}` is {str(is_true).lower()}{_operands(mind, way, values)}"] if way.when.text else []
        waits = ["it waits for the clip's end (AtEnd)"] if way.at_end and not finished else []
        if played < way.after:
            waits.append(f"only {math.floor(played * 100) / 100:g} of the clip has played (After {way.after:g})")
        if decided:
            verdict = "not tried, as an earlier one holds"
        elif is_true and not waits:
            verdict, decided = "holds" + "".join(f": {reason}" for reason in when), True
        else:
            verdict = "does not hold: " + "; ".join(waits + when)
        lines.append(f"    {_title(mind, layer, state, way)}: {verdict}")
    return lines or ["    no transition leaves it"]


def _operands(mind: Mind, way: Transition, values: Span[float]) -> str:
    assert mind.plan.controller
    parameters, shown = list(mind.plan.controller.parameters.items()), {}
    for op, operand in way.when.program:
        if op == Op.PARAMETER:
            (name, default), value = parameters[int(operand)], values[int(operand)]
            shown[name] = f"= {str(bool(value)).lower() if isinstance(default, bool) else f'{value:.12g}'}"
        elif op == Op.TRIGGER:
            is_set = values[len(parameters) + int(operand)]
            shown[mind.plan.controller.triggers[int(operand)]] = "is set" if is_set else "is not set"
    return f" ({', '.join(f'{name} {value}' for name, value in shown.items())})" if shown else ""
