"""The step that applies root motion."""

from ..engine.graph.update import apply_root_motion
from .character_step import CharacterStep


class RootMotionSystem(CharacterStep):
    """Moves each Transform by its animator's root delta."""

    def run(self) -> None:
        if self.characters.with_root_motion.rows:
            apply_root_motion(self.characters.tick)
