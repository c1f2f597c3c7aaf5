"""The base of the steps that run a kernel over all characters."""

from collections.abc import Callable

from ..components.world.characters import CharacterRegistry
from ..components.world.state import WorldState
from ..engine.graph.workspace import Workspace
from .step import Step
from .workers import run_together


class CharacterStep(Step):
    """Each says how much work is worth a thread: about 150 microseconds, below which waking it costs more."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self.characters = world.service(CharacterRegistry)

    def run_on_threads(self, job: Callable[[Workspace], None], threads: int) -> None:
        """Run `job` on up to that many threads, this one included. It claims rows until none are left."""
        characters = self.characters
        run_together(lambda: job(characters.workspace), min(threads, characters.threads))
