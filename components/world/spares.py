"""The components that are on no entity, which snapshots rewind too: a game may keep a pool of them."""

from threading import get_ident
from typing import Any
from weakref import WeakKeyDictionary

import esper

# Each belongs to the world and the thread that made it or last used it, so a loading thread's are left alone.
_spares: WeakKeyDictionary[Any, tuple[str, int]] = WeakKeyDictionary()


def add_spare(thing: object) -> None:
    _spares[thing] = esper.current_world, get_ident()


def discard_spare(thing: object) -> None:
    _spares.pop(thing, None)


def spares() -> list[Any]:
    """Those of the current world."""
    here = esper.current_world, get_ident()
    things = [reference() for reference in _spares.keyrefs()]
    return [thing for thing in things if thing is not None and _spares.get(thing) == here]
