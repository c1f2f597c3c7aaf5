"""The step that applies root motion."""

from ..engine.graph.update import apply_root_motion
from .character_step import CharacterStep


class RootMotionSystem(CharacterStep):
    """Moves each Transform by its animator's root delta."""

    visits = "with_root_motion"

    def run(self) -> None:
        apply_root_motion(self.characters.tick)
