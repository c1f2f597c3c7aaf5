"""`gambol import`."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ...assets.formats import GLTF_SUFFIXES, MODEL_SUFFIX_TEXT
from ...engine.errors import ArgumentError
from ..arguments import AssetRoot

_Texts = list[str] | None


def command(
    models: Annotated[list[Path], typer.Argument(metavar="MODEL", help=f"The {MODEL_SUFFIX_TEXT} files.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write to.")],
    clip: Annotated[_Texts, typer.Option(metavar="NAME", help="Keep only this clip, by name or number.")] = None,
    rename: Annotated[_Texts, typer.Option(metavar="OLD=NEW", help="Rename a clip.")] = None,
    trim: Annotated[_Texts, typer.Option(metavar="NAME=START:END", help="Keep these seconds of a clip.")] = None,
    merge: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="Add the clips of a file, or of all files in a folder.")
    ] = None,
    retarget: Annotated[bool, typer.Option("--retarget", help="Fit the merged clips to this model's rig.")] = False,
    map_: Annotated[
        _Texts, typer.Option("--map", metavar="THEIRS=OURS", help="Pair two nodes by hand; implies --retarget.")
    ] = None,
    in_place: Annotated[bool, typer.Option("--in-place", help="Take the root's travel out of the clips.")] = False,
    scale: Annotated[
        float, typer.Option(metavar="METRES", help="The length of one of the model's units: 0.01 for centimetres.")
    ] = 1.0,
    up: Annotated[str, typer.Option(metavar="AXIS", help="The model's axis that points upwards: X, Y or Z.")] = "Y",
    tolerance: Annotated[
        float | None, typer.Option(metavar="METRES", help="Drop keys, moving no node or vertex further than this.")
    ] = None,
    controller: Annotated[bool, typer.Option(help="Write a starter .cairnanimator beside each model.")] = True,
    root: AssetRoot = Path(),
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
) -> None:
    """Write each model as a self-contained GLB, with a controller that plays it.

    --clip, --rename, --trim, --merge and --map may each be given many times.

    Examples:
      gambol import Knight.gltf -o Assets --tolerance 0.001
      gambol import Hero.fbx --merge downloads --in-place -o Assets
      gambol import Walk.bvh --scale 0.01 --up Z -o Assets
      gambol import Fox.glb --clip Survey --rename Survey=Idle --trim Idle=0:2 -o Assets
    """
    from ..importer import options
    from ..importer.batch import import_all
    from ..importer.editing import Edits
    from ..importer.merging import read_clip_files
    from ..importer.progress import progress_display
    from ..importer.space import checked_space

    if tolerance is not None and not 0 <= tolerance < math.inf:
        raise ArgumentError(f"--tolerance is a distance in metres, 0 or more, not {tolerance:g}")
    if (retarget or map_) and not merge:
        raise ArgumentError("--retarget fits the clips of other files to the model; name those files with --merge")
    if not output.is_dir() and (output.exists() or output.suffix.lower() in GLTF_SUFFIXES):
        raise ArgumentError(f"{output}: names a file, and -o takes the folder to write to")
    edits = Edits(
        chosen=clip or (),
        renames=options.pairs("--rename", "OLD=NEW", rename or ()),
        trims=options.time_ranges(trim or ()),
        mapping=options.pairs("--map", "THEIRS=OURS", map_ or ()),
        retarget=retarget or bool(map_),
        in_place=in_place,
        space=checked_space(scale, up),
    )
    with progress_display() as progress:
        edits = replace(edits, clip_files=read_clip_files(merge or (), root, progress))
    if not import_all(models, output, edits, tolerance=tolerance, root=root, force=force, controller=controller):
        raise typer.Exit(1)
