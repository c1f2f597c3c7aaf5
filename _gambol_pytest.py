"""Gambol's pytest plugin.

Pytest loads it in every project of the environment, so it lies outside the package and imports Gambol only on use.
"""

from collections.abc import Iterator
from typing import Any

import pytest


@pytest.fixture
def gambol_world() -> Iterator[Any]:
    """A fresh esper world with Gambol installed, for one test. The value is its Runtime."""
    from gambol.testing import fresh_world  # pyright: ignore[reportMissingImports]

    with fresh_world() as runtime:
        yield runtime
