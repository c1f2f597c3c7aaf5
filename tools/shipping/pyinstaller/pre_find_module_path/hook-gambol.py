"""Lets PyInstaller find a Gambol that was installed with `pip install -e`, whose folder is on no search path."""

import importlib.machinery
import shutil
from pathlib import Path
from typing import Any

from PyInstaller.config import CONF

_PACKAGE = Path(__file__).parents[4]
_FOLDERS = ("assets", "components", "engine", "systems", "tools")


def pre_find_module_path(api: Any) -> None:
    found = importlib.machinery.PathFinder.find_spec("gambol", api.search_dirs)
    if found and found.origin:
        return
    copy = Path(str(CONF["workpath"]), "gambol-source", "gambol")
    shutil.rmtree(copy, ignore_errors=True)
    for name in _FOLDERS:
        shutil.copytree(_PACKAGE / name, copy / name)
    for module in _PACKAGE.glob("*.py"):
        shutil.copy(module, copy)
    api.search_dirs = [str(copy.parent)]
