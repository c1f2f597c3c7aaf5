"""The step that finishes poses."""

from ..engine.graph.workspace import Workspace
from ..engine.posing import modify_poses
from .character_step import CharacterStep

_CHARACTERS_A_THREAD = 150


class PoseSystem(CharacterStep):
    """Runs the modifiers of the characters that have any, and writes their palettes."""

    def run(self) -> None:
        characters = self.characters
        if count := len(characters.with_modifiers.rows):
            if characters.threads > 1 and count >= 2 * _CHARACTERS_A_THREAD:
                self.run_on_threads(self._modify_independent, count // _CHARACTERS_A_THREAD)
            modify_poses(characters.tick, characters.workspace, True)

    def _modify_independent(self, work: Workspace) -> None:
        modify_poses(self.characters.tick, work, False)
