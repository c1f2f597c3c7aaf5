"""A moment of a timeline."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..engine.errors import ArgumentError
from ..engine.tracks.easing import Easing, checked_easing
from ..engine.tracks.track import LATEST
from .arguments import as_number
from .binding.accessors import copy_value


@dataclass(frozen=True, eq=False)
class Keyframe:
    """Values by property name at a time, for `animate`. It is plain data, so any number of timelines can share it.

    `easing` shapes the segment that ends here. `events` maps each event's name to its arguments.
    """

    time: float
    values: Mapping[str, Any] = field(default_factory=dict)
    easing: Easing = "Linear"
    events: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        values, events = ({} if given is None else given for given in (self.values, self.events))
        if not isinstance(values, Mapping):
            raise ArgumentError(f"a keyframe's values are a dict by property name, not {values!r}")
        if not isinstance(events, Mapping) or not all(isinstance(name, str) for name in events):
            raise ArgumentError(f"a keyframe's events are a dict of arguments by name, not {events!r}")
        vars(self).update(
            time=as_number(self.time, "a keyframe's time", least=0, most=LATEST),
            values={name: copy_value(value) for name, value in values.items()},
            easing=checked_easing(self.easing),
            events={name: _arguments(args) for name, args in events.items()},
        )


def _arguments(given: Any) -> tuple[Any, ...]:
    return () if given is None else tuple(given) if type(given) in (tuple, list) else (given,)
