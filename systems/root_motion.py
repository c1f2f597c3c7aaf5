"""The step that applies root motion."""

from ..components.guarded import world_lock
from ..engine.graph.update import apply_root_motion
from .character_step import CharacterStep


class RootMotionSystem(CharacterStep):
    """Moves each Transform by its animator's root delta."""

    visits = "with_root_motion"

    def run(self) -> None:
        with world_lock:
            apply_root_motion(self.characters.tick)
