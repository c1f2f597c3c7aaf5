"""A small moderngl renderer for Gambol's characters. It needs OpenGL 3.3 and moderngl."""

from ..drawing.requirements import importing

with importing("moderngl", for_module=__name__):
    from .renderer import Renderer

__all__ = ["Renderer"]
