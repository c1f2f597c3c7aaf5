"""`gambol warmup`."""

from ...engine.errors import GambolError


def command() -> None:
    """Compile the kernels now, so that a game starts at once.

    They are kept on disk until Gambol, numba or the processor changes.

    Example:
      gambol warmup
    """
    from ... import warmup
    from ..preview import raster

    raster.warmup()
    folder = warmup()
    if folder is None:
        raise GambolError("the kernels compiled, but no cache folder can be written, so every run will compile them")
    print(f"The kernels are ready in {folder}")
