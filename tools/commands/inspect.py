"""`gambol inspect`."""

import json
from pathlib import Path
from typing import Annotated

import typer


def command(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A .glb, .gltf or .vrm file.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object, for a script.")] = False,
    root: Annotated[Path, typer.Option(metavar="DIR", help="The asset root, which a model's URIs may reach.")] = Path(),
) -> None:
    """List a model's nodes, skeletons, meshes and clips, and what had to be repaired.

    Example:
      gambol inspect Knight.glb
    """
    from ...assets.gltf import read_model
    from ..importer.summary import as_text, summarize

    summary = summarize(read_model(model, root=root), model.as_posix())
    print(json.dumps(summary, indent=2) if as_json else "\n".join(as_text(summary)))
