"""Gambol's characters in Ursina. It needs OpenGL 3.3."""

from typing import Any

from ...engine.errors import GambolError
from ..drawing.requirements import importing
from ..drawing.uniforms import DEFAULT_LIGHT, Direction

with importing("ursina", for_module=__name__):
    import ursina

from . import panda3d

__all__ = ["Renderer"]

_Entity: Any = ursina.Entity  # a type checker takes it for a module


class Renderer(panda3d.Renderer):
    """Keeps an `Entity` for each character under `parent`, which is by default the scene.

    Gambol's (x, y, z) is (x, y, -z) there, so a character faces Ursina's default camera.
    `light` points toward the sun, on Gambol's axes. The scene's own lights do not reach the characters.
    """

    def __init__(self, parent: Any = None, *, light: Direction = DEFAULT_LIGHT) -> None:
        """Make it after `Ursina()`."""
        if ursina.application.base is None:
            raise GambolError("Ursina has not started, so its axes are not set: call Ursina() first")
        super().__init__(ursina.scene if parent is None else parent, light=light)

    def _new_node(self, name: str) -> Any:
        return _Entity(parent=self._parent, name=name, add_to_scene_entities=False)

    def _enable_node(self, node: Any, enabled: bool) -> None:
        node.enabled = enabled

    def _remove_node(self, node: Any) -> None:
        ursina.destroy(node)
