"""Reading events and windows."""

import copy
from collections.abc import Mapping

from ...engine.data.controller import MAX_WINDOWS, EventKey, Window
from . import keys
from .keys import DeclaredFields


def read_events(owner: DeclaredFields) -> list[EventKey]:
    events = []
    for place, item in owner.items("Events"):
        fields = DeclaredFields(item, place, owner.mistakes, keys.EVENT)
        _check_time_or_phase(fields, item)
        time = fields["Time"] or 0.0
        function = (fields["Function"] or "").strip()
        if function.startswith("_"):
            fields.refuse("Function", f'"{function}" starts with "_", and a file may not call private methods')
        # Copied, so that a caller who goes on changing its dict does not change the controller.
        args = tuple(copy.deepcopy(arg) if isinstance(arg, dict | list) else arg for _, arg in fields.items("Args"))
        events.append(EventKey(time, function, args, fields["Phase"]))
    return events


def by_time(events: list[EventKey]) -> tuple[EventKey, ...]:
    return tuple(sorted(events, key=lambda event: event.time))


def read_windows(owner: DeclaredFields) -> tuple[Window, ...]:
    items = owner.items("Windows")
    if len(items) > MAX_WINDOWS:
        owner.refuse("Windows", f"there may be at most {MAX_WINDOWS}")
        return ()
    windows = []
    for place, item in items:
        fields = DeclaredFields(item, place, owner.mistakes, keys.WINDOW)
        _check_time_or_phase(fields, item)
        key = "Phase" if "Phase" in fields else "Time"
        bounds = {"least": 0, "most": 1} if key == "Phase" else {"least": 0}
        ends = [fields.mistakes.number(at, value, **bounds) for at, value in fields.items(key)]
        start, end = ends if len(ends) == 2 else (None, None)
        is_backwards = start is not None and end is not None and start >= end
        if is_backwards or (len(ends) != 2 and isinstance(fields.get(key), list | tuple)):
            fields.refuse(key, "expected when it opens and then, later, when it closes, such as [0.3, 0.5]")
        if name := fields["Name"]:
            windows.append(Window(name, start or 0.0, end or 0.0, key == "Phase"))
    return tuple(sorted(windows, key=lambda window: window.start))


def _check_time_or_phase(fields: DeclaredFields, item: object) -> None:
    if "Time" in fields and "Phase" in fields:
        fields.refuse("Phase", 'give "Time" or "Phase", not both')
    elif isinstance(item, Mapping) and "Time" not in fields and "Phase" not in fields:
        fields.mistakes.add(fields.place, '"Time" is missing; give that or "Phase"')
