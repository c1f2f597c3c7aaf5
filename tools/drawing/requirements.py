"""Errors that say what to install."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...engine.errors import GambolError

INSTALL_OPENGL = "install your GPU's current driver, or Mesa (libgl1-mesa-dri on Debian)"


@contextmanager
def importing(package: str, *, for_module: str) -> Iterator[None]:
    """Wrap the import of an engine's package."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"{for_module} needs {package}: pip install {package}", name=error.name) from error


def require_opengl(version: tuple[int, int], *, advice: str = "") -> None:
    """Refuse a context that cannot run the shaders."""
    if version < (3, 3):
        message = f"drawing needs OpenGL 3.3, and this context has {version[0]}.{version[1]}: {INSTALL_OPENGL}"
        raise GambolError(f"{message}; {advice}" if advice else message)
