"""A small moderngl renderer for Gambol's characters. It needs OpenGL 3.3 and the `viewer` extra."""

try:
    import moderngl  # noqa: F401
except ImportError as error:
    raise ImportError('gambol.tools.gl needs moderngl: pip install "gambol[viewer]"') from error

from .renderer import Renderer

__all__ = ["Renderer"]
