"""`gambol compile`."""

from pathlib import Path
from typing import Annotated

import typer

from ..terminal import plain


def command(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the libraries.")],
) -> None:
    """Compile the kernels into libraries that run without numba.

    With GAMBOL_KERNELS set to the folder, Gambol loads the best library that the processor supports, and compiles
    nothing. PyInstaller does all of this by itself. It links with the system's C compiler, or else with ziglang.

    Example:
      gambol compile -o kernels
    """
    from ..shipping.building import build_libraries

    for path in build_libraries(output):
        print(f"Wrote {plain(str(path))}")
    print(f"To run on them, set GAMBOL_KERNELS to {plain(str(output.absolute()))}")
