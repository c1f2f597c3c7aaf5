"""An animator's events and windows."""

from collections.abc import Callable, Iterable
from typing import Any

from ..engine.data.clip import Clip
from ..engine.data.controller import EventKey
from ..engine.errors import ArgumentError
from ..engine.graph.added_events import AddedEvents
from ..engine.math.crossing import TOLERANCE
from .animator_base import AnimatorBase, ClipSource
from .arguments import as_number
from .event import Event
from .listeners import Connection, Listeners


class AnimatorEvents(AnimatorBase, abstract=True):
    __slots__ = ()

    @property
    def windows(self) -> frozenset[str]:
        """The names of the windows that are open, as of the last tick."""
        return frozenset(self._instance.open_windows().values())

    def on(self, name: str, handler: Callable[[Event], object]) -> Connection:
        """Call `handler(event)` whenever an event of this name fires. The result has `.disconnect()`."""
        if self._listeners is None:
            self._listeners = Listeners()
        return self._listeners.add(name, handler)

    def add_event(self, clip: ClipSource, time: float, name: str, *args: Any) -> None:
        """Fire an event whenever this animator passes `time` seconds in a clip, with or without a controller."""
        entries = self._instance.clips.entries[: len(self._instance.graph.clip_table.entries)]
        named = [each.clip for each in entries if each.clip and clip in (each.name, each.clip.name)]
        found = named[0] if named else self._find_clip(clip)
        time = as_number(time, f'the time of an event in "{found.label}"', least=0, most=found.duration + TOLERANCE)
        if not isinstance(name, str) or not name or name.startswith("_"):
            raise ArgumentError(f"an event's name must be text that does not start with an underscore, not {name!r}")
        # A Match plays a clip's mirror image under the same name.
        instance = self._instance
        matched = [each for state in instance.graph.matches for each in instance.entries_of(state) if each.name == clip]
        clips = dict.fromkeys([found, *(each.clip for each in matched if each.clip)])
        self._add_events([(each, EventKey(time, name, args)) for each in clips], self._added_events)

    def _add_events(self, events: Iterable[tuple[Clip, EventKey]], to: AddedEvents | None) -> None:
        added = to or AddedEvents()
        for clip, key in events:
            added.add(clip, key)
        self._row.added_events = added.span
        self._added_events = added
