"""`gambol graph`."""

from pathlib import Path
from typing import Annotated

import typer

from ..arguments import controller_text


def command(file: Annotated[Path, typer.Argument(help="A .cairnanimator file.", metavar="FILE")]) -> None:
    """Print a controller as a Mermaid state diagram.

    GitHub, GitLab and many editors draw it from a ```mermaid block. The controller's models need not be present.

    Example:
      gambol graph Hero.cairnanimator > Hero.mmd
    """
    from ...assets.controller import read_controller
    from ...engine.data.clip import Clip
    from ..controllers.mermaid import diagram

    def unloaded(reference: str) -> Clip:
        return Clip(reference, 0.0, None, (), tuple)

    print(diagram(read_controller(controller_text(file), name=str(file), find_clip=unloaded)))
