"""The base of Gambol's processors."""

from time import perf_counter
from types import FunctionType
from typing import Any

import esper

from ..components.world.state import WorldState


class Step(esper.Processor):
    """One step of the tick. It takes its time from the world, where the first step has put it.

    `run` holds the world lock while it works on rows, but not while it calls scripts, which may wait for other threads.
    """

    def __init_subclass__(cls) -> None:
        # Python tunes a function's attribute lookups to one class, so each step gets its own copy of `process`.
        if "process" not in vars(cls):
            cls.process = FunctionType(Step.process.__code__.replace(), globals(), argdefs=Step.process.__defaults__)

    def __init__(self, world: WorldState) -> None:
        self.world = world
        self.number = 0  # its place in the tick, from 0
        self.previous: Step | None = None
        self._process_times = esper.process_times  # each world has its own, so comparing it saves a call
        self.work: object = True  # or a list, and then the step is skipped while that is empty
        self.seconds = 0.0  # that its last run took

    def process(self, dt: Any = None, *args: Any, **kwargs: Any) -> None:
        world = self.world
        if esper.process_times is not self._process_times and not world.is_current:
            return self._process_from_another_world(dt, *args, **kwargs)
        if world.steps_run != self.number and world.processors_have_changed and not self._run_skipped(dt):
            return None
        start = perf_counter()
        try:
            if self.work:
                self.run()
        except Exception:
            raise
        except BaseException:
            world.recover()
            raise
        world.steps_run = self.number + 1
        self.seconds = perf_counter() - start

    def _run_skipped(self, dt: Any) -> bool:
        """Run the steps that esper has skipped, and tell whether this one is still to run."""
        if self.world.steps_run > self.number:
            return False
        if self.previous:
            self.previous.process(dt)
        return self.world.is_current  # unless a script has deleted it

    def _process_from_another_world(self, *args: Any, **kwargs: Any) -> None:
        """A game's processor has switched worlds, and esper goes on through the old world's processors."""
        ours = self.world.name
        theirs = esper.current_world
        if ours not in esper.list_worlds():
            return
        esper.switch_world(ours)
        try:
            if self.world.is_current:  # unless it was deleted, and another has its name
                self.process(*args, **kwargs)
        finally:
            if esper.current_world == ours:  # unless a callback has made a later switch
                esper.switch_world(theirs)

    def run(self) -> None:
        raise NotImplementedError
