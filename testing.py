"""Headless tests for a game's animation: a fresh world, time that passes on demand, and a trace of what happened.

    def test_the_hero_walks(gambol_world):
        hero = gambol.spawn(model, controller="Hero.cairnanimator")
        animator = esper.component_for_entity(hero, gambol.Animator)
        animator.set("Speed", 1)
        assert run_for(1).states(hero) == ["Idle", "Walk"]

pytest finds the `gambol_world` fixture once Gambol is installed. The rest needs no pytest.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import esper

from .components.animator import Animator
from .components.arguments import as_number
from .engine.errors import ArgumentError, GambolError, Lines
from .systems.runtime import Runtime, install
from .systems.trace import Trace, TraceEntry, steps
from .systems.worlds import scratch_world

__all__ = ["NotReachedError", "Trace", "TraceEntry", "fresh_world", "run_for", "run_until"]

_ENTRIES_SHOWN = 20
_ANIMATORS_SHOWN = 3


class NotReachedError(GambolError, AssertionError):
    """`run_until` ran out of time. The message ends with the trace, and with why no transition was taken."""


@contextmanager
def fresh_world(**options: Any) -> Iterator[Runtime]:
    """A new esper world with Gambol installed, deleted after the block. `options` are those of `install`."""
    with scratch_world():
        yield install(**options)


def run_for(seconds: float, *, dt: float = 1 / 60) -> Trace:
    """Tick the current world for exactly this long. The last tick is shorter if `dt` does not divide it."""
    trace, runtime = Trace(), install()
    for step in _checked_steps(seconds, "seconds", dt):
        trace._tick(runtime, step)
    return trace


def run_until(condition: Callable[[], object], *, timeout: float = 10.0, dt: float = 1 / 60) -> Trace:
    """Tick the current world until `condition()` is true, which it may be at once.

    Raises NotReachedError after `timeout` simulated seconds.
    """
    __tracebackhide__ = True
    if not callable(condition):
        raise ArgumentError(
            f'condition must be a function, such as lambda: animator.state == "Idle", not {condition!r}'
        )
    trace, runtime = Trace(), install()
    remaining = _checked_steps(timeout, "timeout", dt)
    while not condition():
        if (step := next(remaining, None)) is None:
            raise NotReachedError(Lines(f"the condition was still false after {timeout:g} s\n{_diagnosis(trace)}"))
        trace._tick(runtime, step)
    return trace


def _checked_steps(seconds: float, what: str, dt: float) -> Iterator[float]:
    return steps(as_number(seconds, what, least=0), as_number(dt, "dt", least=1e-6))


def _diagnosis(trace: Trace) -> str:
    lines = str(trace).split("\n")
    if len(lines) > _ENTRIES_SHOWN:
        lines[:-_ENTRIES_SHOWN] = [f"({len(lines) - _ENTRIES_SHOWN} earlier entries)"]
    controlled = [pair for pair in esper.get_component(Animator) if pair[1].controller is not None]
    lines += (f"entity {entity}: {animator.explain()}" for entity, animator in controlled[:_ANIMATORS_SHOWN])
    return "\n".join(lines)


if find_spec("pytest"):  # the helpers above serve unittest and plain scripts too
    import pytest

    @pytest.fixture
    def gambol_world() -> Iterator[Runtime]:
        """A fresh esper world with Gambol installed, for one test. The value is its Runtime."""
        with fresh_world() as runtime:
            yield runtime

    __all__ += ["gambol_world"]
