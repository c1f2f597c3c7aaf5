"""The components that are on no entity, which snapshots rewind too: a game may keep a pool of them."""

from threading import get_ident
from typing import Any
from weakref import WeakKeyDictionary

import esper

# Each belongs to the world and the thread that made it or last used it.
_spares: WeakKeyDictionary[Any, tuple[str, int]] = WeakKeyDictionary()


def add_spare(thing: object) -> None:
    _spares[thing] = esper.current_world, get_ident()


def discard_spare(thing: object) -> None:
    _spares.pop(thing, None)


def spares_of_existing_worlds() -> list[Any]:
    """A snapshot's copy of a spare can refer to its world, so copying a deleted world's would keep that in memory."""
    worlds = set(esper.list_worlds())
    things = [reference() for reference in _spares.keyrefs()]
    return [thing for thing in things if thing is not None and _spares.get(thing, (None,))[0] in worlds]


def is_own_spare(thing: object) -> bool:
    """Whether it belongs to the current world and thread."""
    return _spares.get(thing) == (esper.current_world, get_ident())
