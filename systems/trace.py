"""A record of the states entered and the events fired over many ticks."""

import math
from collections.abc import Iterator
from itertools import repeat
from typing import Any, Literal, NamedTuple

import esper

from ..engine.data.controller import BASE_LAYER
from ..engine.errors import Lines, escaped
from .runtime import Runtime


class TraceEntry(NamedTuple):
    """One state entered, or one event fired."""

    time: float  # on the runtime's clock, exact within its tick
    entity: int
    layer: str
    kind: Literal["state", "event"]
    name: str  # of the state entered, or of the event
    state: str | None  # the state that was left (None at the start), or the one that fired the event
    args: tuple[Any, ...] = ()

    def __str__(self) -> str:
        layer = "" if self.layer == BASE_LAYER else f"{self.layer}: "
        if self.kind == "state":
            what = f"{self.state} -> {self.name}" if self.state else f"starts in {self.name}"
        else:
            what = f"{self.name}({', '.join(map(repr, self.args))})" + (f" in {self.state}" if self.state else "")
        return escaped(f"{self.time:8.3f} s  entity {self.entity}  {layer}{what}")


class Trace:
    """What happened, in order of time. `print(trace)` gives a line for each entry, and `+` joins traces."""

    def __init__(self) -> None:
        self.entries: list[TraceEntry] = []
        self.ticks = 0
        self.seconds = 0.0  # that the runtime's clock advanced

    def _tick(self, runtime: Runtime, dt: float) -> None:
        """Run one `esper.process(dt)` in the runtime's world, and add what happened."""
        started = runtime.time
        esper.process(dt)
        changes = (
            TraceEntry(started + change.offset, change.entity, change.layer, "state", change.state, change.previous)
            for change in runtime.state_changes
        )
        events = (
            TraceEntry(started + event.offset, event.entity, event.layer, "event", event.name, event.state, event.args)
            for event in runtime.events
        )
        self.entries += _in_order(list(changes), list(events))
        self.ticks += 1
        self.seconds += runtime.time - started

    def states(self, entity: int | None = None, *, layer: str = BASE_LAYER) -> list[str]:
        """The names of the states that a layer entered, of one entity or of all."""
        return [entry.name for entry in self._of("state", entity) if entry.layer == layer]

    def events(self, entity: int | None = None, *, layer: str | None = None) -> list[str]:
        """The names of the events fired, by one entity or by all, on one layer or on all."""
        return [entry.name for entry in self._of("event", entity) if layer in (None, entry.layer)]

    def _of(self, kind: str, entity: int | None) -> Iterator[TraceEntry]:
        return (entry for entry in self.entries if entry.kind == kind and entity in (None, entry.entity))

    def __iter__(self) -> Iterator[TraceEntry]:
        return iter(self.entries)

    def __add__(self, later: "Trace") -> "Trace":
        joined = Trace()
        joined.entries = self.entries + later.entries
        joined.ticks = self.ticks + later.ticks
        joined.seconds = self.seconds + later.seconds
        return joined

    def __str__(self) -> str:
        return Lines.of(map(str, self.entries)) or f"no state changed and no event fired in {self.seconds:g} s"

    def __repr__(self) -> str:
        return f"<Trace of {self.ticks} ticks\n{self}>"


def _in_order(changes: list[TraceEntry], events: list[TraceEntry]) -> list[TraceEntry]:
    """By time. At one moment, a state's last events come before its end, and its first after its start."""
    endings = {(round(change.time, 6), change.entity, change.layer, change.state) for change in changes}
    beginnings = {(round(change.time, 6), change.entity, change.layer, change.name) for change in changes}

    def moment(entry: TraceEntry) -> tuple[float, int]:
        key = round(entry.time, 6), entry.entity, entry.layer, entry.state
        return key[0], 1 if entry.kind == "state" else 0 if key in endings and key not in beginnings else 2

    return sorted(changes + events, key=moment)


def steps(seconds: float, dt: float) -> Iterator[float]:
    """Ticks of `dt` that add up to `seconds`: the last is shorter if need be, and 0 seconds is one tick of 0."""
    whole = math.floor((seconds + 1e-9) / dt)
    yield from repeat(dt, whole)
    if (rest := seconds - whole * dt) > 1e-9 or not whole:
        yield rest
