"""Says why an animator did or did not change state."""

import math

import numpy as np

from ..data.controller import Op, Transition
from ..errors import Lines
from ..native.structs import Span
from .conditions import condition_holds
from .definitions import BY_FOOTFALLS, IN_PHASE, NONE, OWN_CLOCK
from .instance import GraphInstance
from .match_report import match_lines
from .parameters import value_of
from .playback import is_finished, played_after
from .state import StatePlayback

_TIMINGS = {
    IN_PHASE: "",
    BY_FOOTFALLS: "in step by its footfalls",
    OWN_CLOCK: "on its own clock, as it has no footfalls",
}


def explain(instance: GraphInstance) -> str:
    if instance.graph.controller:
        lines = [
            line
            for index in range(len(instance.graph.definition.layers))
            for line in _LayerReport(instance, index).lines()
        ]
    else:
        clip = instance.clip_of(instance.layer(0).current)
        lines = ["No controller, so no transitions: " + (f'it plays "{clip.label}".' if clip else "it stands at rest.")]
    for index, overlay in enumerate(instance.graph.overlays, len(instance.graph.definition.layers)):
        if clip := instance.clip_of(instance.layer(index).current):
            lines.append(f'Over that, {"a timeline" if overlay.cues else "a one-shot"} plays "{clip.label}".')
    lines += [f'"{name}" is overridden by "{clip.label}".' for name, clip in instance.overrides]
    if windows := instance.open_windows():
        lines.append(f"Open windows: {', '.join(dict.fromkeys(windows.values()))}.")
    if (warp := instance.row.warp).is_active:
        place = ", ".join(f"{number:g}" for number in warp.position)
        lines.append(f"It is warping to ({place}), by phase {warp.until:g}.")
    return Lines.of(lines)


class _LayerReport:
    def __init__(self, instance: GraphInstance, index: int) -> None:
        self._instance = instance
        self._graph = instance.graph
        self._index = index
        self._definition = instance.graph.layers[index]

    def lines(self) -> list[str]:
        row = self._instance.row
        layer = self._instance.layer(self._index)
        playback = layer.current
        log = layer.log
        lines = [f"{self._definition.name}: in {self._name(playback.state)}, at {max(playback.time, 0):.3f} s"]
        lines += self._what_plays(playback)
        past: list[str] = []
        if log.has_ticked and log.was_skipped:
            lines.append("  The last tick tried no transition, because play() had just been called.")
        elif log.has_ticked:
            inputs = [*row.condition_inputs][: len(row.parameters)]
            inputs += [trigger.seen_by >> self._index & 1 for trigger in row.triggers]
            inputs += [*row.condition_inputs][len(inputs) :]
            past = self._verdicts(log.state, inputs, log.played, log.finished)
            lines += [f"  The last tick tried, from {self._name(log.state)}:", *past]
        if log.has_ticked and log.ended_state != NONE:
            transition = self._definition.transitions[log.ended_transition]
            lines.append(f"  Then its clip ended, and it took {self._title(log.ended_state, transition)}.")

        inputs = [value_of(parameter) for parameter in row.parameters]
        inputs += [trigger.unseen_by >> self._index & 1 or trigger.hold > 0 for trigger in row.triggers]
        inputs += [name in self._instance.open_windows().values() for name in self._graph.definition._windows]
        coming = self._verdicts(playback.state, inputs, played_after(playback, 0.0), is_finished(playback))
        if layer.skips_transitions:
            lines.append("  The next tick will try no transition, because play() has been called.")
        elif coming != past:
            lines += [f"  As things stand, the next tick will find, from {self._name(playback.state)}:", *coming]
        return lines

    def _what_plays(self, playback: StatePlayback) -> list[str]:
        """For a state that does more than play clips in phase."""
        state = self._graph.states[playback.state]
        lines = []
        if playback.state in self._graph.matches:
            lines += match_lines(self._instance, playback)
        elif any(point.sync_feet or point.mirror or point.speed != 1 for point in state.leaves) or state.blends[1:]:
            for entry, weight in self._instance.active_clips(playback):
                point = state.leaves[entry.row.index]
                details = [
                    f"weight {weight:.2f}",
                    "mirrored" * point.mirror,
                    f"speed {point.speed:g}" * (point.speed != 1),
                ]
                details.append(_TIMINGS[entry.row.timing] * point.sync_feet)
                lines.append(f"  It plays {entry.name}: {', '.join(filter(None, details))}.")
        if state.root_axes is not None:
            lines.append(f"  Root motion takes {' and '.join(sorted(state.root_axes)) or 'nothing'}.")
        if self._definition.model_space:
            lines.append("  Its rotations are taken in model space.")
        if self._instance.layer(self._index).fade.keeps_in_step:
            lines.append("  It keeps in step with the state that it is fading from.")
        return lines

    def _name(self, state: int) -> str:
        return self._graph.states[state].name

    def _leaving(self, state: int) -> list[tuple[int, Transition]]:
        source = state - min(self._graph.state_indices[self._index].values())
        return [(number, each) for number, each in enumerate(self._definition.transitions) if each.leaves(source)]

    def _title(self, state: int, transition: Transition) -> str:
        own = self._name(state)
        holders = [name for name in transition.written_from if name.endswith("Any") or own.startswith(f"{name}.")]
        source = own if own in transition.written_from or not holders else holders[0]
        return f"{transition.place} {source} -> {transition.written_to}"

    def _verdicts(self, state: int, inputs: list[float], played: float, finished: bool) -> list[str]:
        values: Span[float] = Span(np.array(inputs, np.float64))
        lines = []
        decided = False
        for number, transition in self._leaving(state):
            row = self._graph.data.layers[self._index].transitions[number]
            is_true = condition_holds(row, values, self._graph.data.condition_stack)
            text = transition.when.text
            when = [f"`{text}` is {str(is_true).lower()}{self._operands(transition, values)}"] if text else []
            waits = ["it waits for the clip's end (AtEnd)"] if transition.at_end and not finished else []
            if played < transition.after:
                waits.append(
                    f"only {math.floor(played * 100) / 100:g} of the clip has played (After {transition.after:g})"
                )
            if decided:
                verdict = "not tried, as an earlier one holds"
            elif is_true and not waits:
                verdict = "holds" + "".join(f": {reason}" for reason in when)
                decided = True
            else:
                verdict = "does not hold: " + "; ".join(waits + when)
            lines.append(f"    {self._title(state, transition)}: {verdict}")
        return lines or ["    no transition leaves it"]

    def _operands(self, transition: Transition, values: Span[float]) -> str:
        controller = self._graph.definition
        parameters = list(controller.parameters.items())
        shown = {}
        for op, operand in transition.when.program:
            if op == Op.PARAMETER:
                name, default = parameters[int(operand)]
                value = values[int(operand)]
                shown[name] = f"= {str(bool(value)).lower() if isinstance(default, bool) else f'{value:.12g}'}"
            elif op == Op.TRIGGER:
                is_set = values[len(parameters) + int(operand)]
                shown[controller.triggers[int(operand)]] = "is set" if is_set else "is not set"
            elif op == Op.WINDOW:
                is_open = values[len(parameters) + len(controller.triggers) + int(operand)]
                shown[controller._windows[int(operand)]] = "is open" if is_open else "is closed"
        return f" ({', '.join(f'{name} {value}' for name, value in shown.items())})" if shown else ""
