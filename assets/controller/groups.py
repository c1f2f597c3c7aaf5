"""Reading a state machine: its states, its groups of states, and the transitions between them.

Groups are flattened. A member is a state called `Air.Rise`, and a transition from a group is one from each member.
"""

from dataclasses import replace
from typing import Any

from ...engine.data.controller import ClipUse, Group, Layer, State, Transition
from ...engine.data.read_only import ReadOnlyDict
from . import keys
from .keys import DeclaredFields
from .scope import Scope
from .states import read_state

_MAX_GROUP_DEPTH = 16


class StateMachineReader:
    """Every layer's states are read before any transition, since a condition may name any layer's windows."""

    def __init__(
        self, fields: DeclaredFields, scope: Scope, name: str, additive: bool = False, reference: ClipUse | None = None
    ) -> None:
        self.layer = Layer(name, (), (), additive=additive)
        self._scope = scope
        self._reference = reference
        self._states: list[State] = []
        self._places: dict[str, str] = {}  # of each state and group, by its full name
        self._targets: dict[str, Group] = {}  # likewise; a state is a group of one
        self._machines: list[tuple[int, str, DeclaredFields, range]] = []  # with their depths, prefixes and members
        self._start = self._read_states(fields, "", 0).start

    def _read_states(self, fields: DeclaredFields, prefix: str, depth: int) -> Group:
        first = len(self._states)
        for place, item in fields.items("States"):
            self._read_member(DeclaredFields(item, place, fields.mistakes, keys.STATE), prefix, depth)
        if isinstance(fields.get("States"), list | tuple) and not fields.get("States"):
            fields.refuse("States", "needs at least one state")
        members = range(first, len(self._states))
        self._machines.append((depth, prefix, fields, members))
        if "Start" not in fields:
            first_name = next(
                (name for name in self._places if name.startswith(prefix) and name in self._targets), None
            )
            return Group(self._targets[first_name].start if first_name and members else 0, members)
        _, start = self._find(fields, fields.at("Start"), fields.get("Start"), prefix)
        if start.members and start.start not in members:
            fields.refuse("Start", "must be one of the group's own states")
        return Group(start.start, members)

    def _read_member(self, fields: DeclaredFields, prefix: str, depth: int) -> None:
        own_name = fields["Name"] or ""
        name = prefix + own_name
        is_named = bool(own_name) and own_name != keys.ANY and name not in self._places
        if own_name == keys.ANY:
            fields.refuse("Name", '"Any" stands for every state in a transition; choose another name')
        elif own_name and name in self._places:
            fields.refuse("Name", f'{self._places[name].rpartition(".")[2]} is already called "{name}"')
        if is_named:
            self._places[name] = fields.place
        if "States" in fields:
            for key in keys.STATE:
                if key in fields and key not in keys.GROUP:
                    fields.refuse(key, "a group plays nothing itself; give this to its states")
            if depth == _MAX_GROUP_DEPTH:
                fields.mistakes.stop(fields.at("States"), f"groups nest at most {_MAX_GROUP_DEPTH} deep")
            target = self._read_states(fields, f"{name}.", depth + 1)
        else:
            for key in ("Start", "Transitions"):
                if key in fields:
                    fields.refuse(key, 'has a meaning only in a group, which is a state with "States"')
            target = Group(len(self._states), range(len(self._states), len(self._states) + 1))
            state = read_state(fields, self._scope, additive=self.layer.additive, reference=self._reference)
            self._states.append(replace(state, name=own_name and name, place=fields.place))
        if is_named:
            self._targets[name] = target

    def finish(self) -> Layer:
        """Read the transitions, the outermost first."""
        transitions = tuple(
            self._read_transition(DeclaredFields(item, place, fields.mistakes, keys.TRANSITION), prefix, members)
            for _, prefix, fields, members in sorted(self._machines, key=lambda machine: machine[0])
            for place, item in fields.items("Transitions")
        )
        names = {state.name for state in self._states}
        groups = ReadOnlyDict({name: group for name, group in self._targets.items() if name not in names})
        return replace(
            self.layer, states=tuple(self._states), transitions=transitions, start=self._start, groups=groups
        )

    def _read_transition(self, fields: DeclaredFields, prefix: str, members: range) -> Transition:
        written: list[tuple[str, range]] = []
        for place, name in one_or_more(fields, "From"):
            if isinstance(name, str) and name.casefold() == keys.ANY.casefold() and prefix + name not in self._targets:
                written.append((prefix + keys.ANY, members))
            elif name is None:
                fields.mistakes.expected(place, "the name of a state", name)
            else:
                found, group = self._find(fields, place, name, prefix)
                written.append((found, group.members))
        if isinstance(fields.get("From"), list | tuple) and not fields.get("From"):
            fields.refuse("From", 'needs at least one state, or "Any"')

        to, destination = self._find(fields, fields.at("To"), fields.get("To"), prefix)
        reenters = fields["Self"]
        sources: list[range] = []
        for name, states in written:
            # From a whole that holds the destination, it would restart that on every tick.
            keeps_out = (
                not reenters and name != to and (name.endswith(keys.ANY) or len(states) > len(destination.members))
            )
            sources += _without(states, destination.members) if keeps_out else [states]
        by_name = isinstance(fields.get("Sync"), str)
        return Transition(
            _merged(sources),
            destination.start,
            fields.place,
            written_from=tuple(dict.fromkeys(name for name, _ in written)),
            written_to=to,
            when=self._scope.condition(fields, "When"),
            fade=fields["Fade"],
            at_end=fields["AtEnd"],
            after=fields["After"],
            sync=not by_name and fields.flag("Sync"),
            sync_feet=by_name and fields.choice("Sync", [keys.FEET]) is not None,
            inertial=fields["Mode"] == "Inertial",
        )

    def _find(self, fields: DeclaredFields, place: str, written: object, prefix: str) -> tuple[str, Group]:
        """A state or a group with its full name: in the present group, or else in those around it."""
        name = None if written is None else fields.mistakes.text(place, written)
        if name is not None:
            for end in reversed([0, *(index + 1 for index, letter in enumerate(prefix) if letter == ".")]):
                if (full := prefix[:end] + name) in self._targets:
                    return full, self._targets[full]
            known = [each.removeprefix(prefix) for each in self._targets] if prefix else self._targets
            fields.mistakes.add(place, fields.mistakes.no_such("state", name, known))
        return "", Group(0, range(0))


def _without(states: range, excluded: range) -> list[range]:
    return [range(states.start, min(states.stop, excluded.start)), range(max(states.start, excluded.stop), states.stop)]


def _merged(runs: list[range]) -> tuple[range, ...]:
    """The same states in order, each once."""
    merged: list[range] = []
    for run in sorted(filter(None, runs), key=lambda run: run.start):
        if merged and run.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, run.stop))
        else:
            merged.append(run)
    return tuple(merged)


def one_or_more(fields: DeclaredFields, key: str) -> list[tuple[str, Any]]:
    value = fields.get(key)
    return [(fields.at(key), value)] if isinstance(value, str) else fields.items(key)
