import dataclasses
import itertools
import os
import sys

import esper
import pytest
from hypothesis import HealthCheck, settings

import gambol

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
_numbers = itertools.count()


@pytest.fixture(autouse=True)
def _own_world():
    name = f"test {next(_numbers)}"
    esper.switch_world(name)
    yield
    esper.switch_world("default")
    for other in set(esper.list_worlds()) - {"default"}:
        esper.delete_world(other)


@pytest.fixture(autouse=True)
def _default_limits():
    """The manual shows how to raise one."""
    defaults = dataclasses.asdict(gambol.limits)
    yield
    for name, value in defaults.items():
        setattr(gambol.limits, name, value)


@pytest.fixture(autouse=True, scope="session")
def _no_compiler_beside_libraries():
    yield
    assert not os.environ.get("GAMBOL_KERNELS") or not sys.modules.keys() & {"numba", "llvmlite"}
