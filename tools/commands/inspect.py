"""`gambol inspect`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ..arguments import AssetRoot, ModelFile


def command(
    model: ModelFile,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object, for a script.")] = False,
    root: AssetRoot = Path(),
) -> None:
    """List a model's nodes, skeletons, meshes and clips, and what had to be repaired.

    Example:
      gambol inspect Knight.glb
    """
    from ...assets.gltf import read_model
    from ..importer.summary import as_text, summarize

    summary = summarize(read_model(model, root=root), model.as_posix())
    print(json.dumps(summary, indent=2) if as_json else "\n".join(as_text(summary)))
