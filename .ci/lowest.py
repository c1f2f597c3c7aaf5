"""Prints every requirement of pyproject.toml, pinned to its lower bound."""

import re
import tomllib
from pathlib import Path

# The linters run no code of ours. pygfx needs a later numpy than Gambol does, and Arcade pins Pillow and pyglet.
LEFT_OUT = {"basedpyright", "ruff", "pygfx", "arcade"}

settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))
groups = [settings["project"]["dependencies"], *settings["project"]["optional-dependencies"].values()]
for requirement in sorted({requirement for group in groups for requirement in group}):
    bound = re.match(r"([\w.-]+)(\[.*\])?[>=]=([\w.]+)", requirement)
    if bound is None:
        raise SystemExit(f"{requirement} has no lower bound")
    name, extras, version = bound.groups("")
    if name not in LEFT_OUT:
        print(f"{name}{extras}=={version}")
