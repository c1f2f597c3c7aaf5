"""The step that skins vertices."""

from ..components.guarded import world_lock
from ..engine.graph.workspace import Workspace
from ..engine.posing import skin_meshes
from .character_step import CharacterStep

_VERTICES_A_THREAD = 60_000


class SkinningSystem(CharacterStep):
    """Morphs and skins the vertices of every renderer whose palette has changed."""

    visits = "skins"

    def run(self) -> None:
        characters = self.characters
        with world_lock:
            if characters.threads > 1 and characters.vertex_count >= 2 * _VERTICES_A_THREAD:
                self.run_on_threads(self._skin, characters.vertex_count // _VERTICES_A_THREAD)
            else:
                skin_meshes(characters.tick)

    def _skin(self, _: Workspace) -> None:
        skin_meshes(self.characters.tick)
