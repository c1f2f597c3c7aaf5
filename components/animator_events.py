"""An animator's events and windows."""

from collections.abc import Callable, Iterable
from typing import Any

from ..engine.data.controller import EventKey
from ..engine.errors import ArgumentError
from ..engine.graph.added_events import AddedEvent, AddedEvents
from ..engine.math.crossing import TOLERANCE
from ..engine.retarget.mirror import original_of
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
        """Fire an event whenever this animator passes `time` seconds in a clip, with or without a controller.

        A clip's name also marks it where a controller mirrors it. A `Clip` marks only itself.
        """
        entries = self._instance.clips.entries[: len(self._instance.graph.clip_table.entries)]
        named = [each.clip for each in entries if each.clip and clip in (each.name, each.clip.name)]
        found = named[0] if named else self._find_clip(clip)
        time = as_number(time, f'the time of an event in "{found.label}"', least=0, most=found.duration + TOLERANCE)
        if not isinstance(name, str) or not name or name.startswith("_"):
            raise ArgumentError(f"an event's name must be text that does not start with an underscore, not {name!r}")
        is_by_name = isinstance(clip, str)
        if is_by_name and clip != found.name:  # a controller has a mirror image under its original's name
            found = original_of(found) or found
        self._add_events([AddedEvent(found, EventKey(time, name, args), marks_mirror=is_by_name)], self._added_events)

    def _add_events(self, events: Iterable[AddedEvent], to: AddedEvents | None) -> None:
        added = to or AddedEvents()
        for event in events:
            added.add(event)
        self._row.added_events = added.span
        self._added_events = added
