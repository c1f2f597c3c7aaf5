"""Freezes Gambol with compiled libraries in place of its compiler."""

# The type checker knows the package by its folder's name, which need not be "gambol".
# pyright: reportMissingImports=false
import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from PyInstaller import isolated
from PyInstaller.config import CONF

# These are left out only where Gambol imports them: a game that imports one itself keeps it.
excludedimports = [
    *("numba", "llvmlite", "gambol.engine.native.machine_code"),
    *("pygltflib", "gambol.assets.sample.writer"),
    *("typer", "rich", "pytest", "ufbx"),
]
# The decoders are imported by name, when a model needs one.
hiddenimports = [name for name in ("DracoPy", "meshoptimizer") if importlib.util.find_spec(name)]


@isolated.decorate
def _prepare(folder: str) -> dict[str, str] | str:
    """The files to bundle, or else an error. PyInstaller runs this in another process."""
    from gambol import GambolError
    from gambol.tools.shipping.pyinstaller import files_to_bundle

    try:
        return files_to_bundle(folder)
    except (GambolError, OSError) as error:
        return "\n".join(str(error).splitlines())  # as a plain str, which is all that can be sent back


def hook(api: Any) -> None:
    folder = Path(str(CONF["workpath"]), "gambol-files")
    files = _prepare(str(folder))
    if isinstance(files, str):
        raise SystemExit(f"Gambol cannot be frozen: {files}")
    api.add_datas(list(files.items()))  # PyInstaller tells the libraries from the rest by their content
    _drop_debug_information(api.module_graph.find_node("pyglm.glm"), folder)


def _drop_debug_information(extension: Any, folder: Path) -> None:
    """Have a stripped copy frozen in an extension's place. PyGLM's is 40 MB on Linux, and 6 MB once stripped."""
    if sys.platform == "linux" and extension and extension.filename and shutil.which("strip"):
        copy = folder / Path(extension.filename).name
        if subprocess.run(["strip", "--strip-debug", "-o", copy, extension.filename]).returncode == 0:
            extension.filename = str(copy)
