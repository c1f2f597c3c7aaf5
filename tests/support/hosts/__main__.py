"""Write an engine's picture of each scene, and what it says about its nodes or its state, to a folder."""

import json
import sys
from pathlib import Path

from PIL import Image

import gambol
import gambol.testing
from support.hosts.scenes import SCENES
from support.hosts.screens import SCREENS

folder = Path(sys.argv[2])
folder.mkdir(parents=True, exist_ok=True)
screen = SCREENS[sys.argv[1]]()
for scene in SCENES:
    with gambol.testing.fresh_world():
        runtime = gambol.install()
        for name, camera in scene():
            Image.fromarray(screen.shot(runtime, camera)).save(folder / f"{name}.png")
    screen.renderer.release()
(folder / "facts.json").write_text(json.dumps(screen.facts(gambol.install())))
