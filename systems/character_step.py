"""The base of the steps that run a kernel over all characters."""

from collections.abc import Callable
from typing import ClassVar

from ..components.world.characters import CharacterRegistry
from ..components.world.state import WorldState
from ..engine.graph.workspace import Workspace
from .step import Step
from .workers import run_together


class CharacterStep(Step):
    """Each says how much work is worth a thread: about 150 microseconds, below which waking it costs more."""

    visits: ClassVar[str] = ""  # the RowSet of the registry without whose rows it has nothing to do

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self.characters = world.service(CharacterRegistry)
        if self.visits:
            self.work = getattr(self.characters, self.visits).rows

    def run_on_threads(self, job: Callable[[Workspace], None], threads: int) -> None:
        """Run `job` on up to that many threads, this one included. It claims rows until none are left."""
        characters = self.characters
        run_together(lambda: job(characters.scratch.workspace), min(threads, characters.threads))
