"""A world that lasts for one block, for tests and tools."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import esper


@contextmanager
def scratch_world() -> Iterator[None]:
    """Switch to a new, empty esper world. Afterwards, switch back and delete it."""
    previous, name = esper.current_world, f"gambol {os.urandom(16).hex()}"
    esper.switch_world(name)
    try:
        yield
    finally:
        esper.switch_world(previous)
        if name in esper.list_worlds():
            esper.delete_world(name)
