"""`gambol graph`."""

from pathlib import Path
from typing import Annotated

import typer


def command(file: Annotated[Path, typer.Argument(help="A .cairnanimator file.", metavar="FILE")]) -> None:
    """Print a controller as a Mermaid state diagram.

    GitHub, GitLab and many editors draw it from a ```mermaid block. The controller's models need not be present.

    Example:
      gambol graph Hero.cairnanimator > Hero.mmd
    """
    from ...assets.controller import read_controller
    from ...assets.files import read_text
    from ...engine.clip import Clip
    from ..controllers.mermaid import diagram

    def unloaded(reference: str) -> Clip:
        return Clip(reference, 0.0, None, (), tuple)

    print(diagram(read_controller(read_text(file), name=str(file), find_clip=unloaded)))
