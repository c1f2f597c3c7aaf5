import json
import os
import subprocess
import sys

import pytest
from support.display import require_modules
from support.shared import CHECKOUT

import gambol

COLORED = ["arcade.Sprite", "arcade.Text", "pyglet.Rectangle", "pyglet.Sprite", "pyglet.Label"]
OPACITIES = {
    "arcade.Sprite": "alpha",
    "pyglet.Rectangle": "opacity",
    "pyglet.Sprite": "opacity",
    "pyglet.Label": "opacity",
}
# The object, its goals, the property to read, and what that holds three eighths of the way and half past the goal.
CASES = [
    *((kind, {"color": goal}, "color", "(125, 0, 96, 158) (0, 0, 255, 255)")
      for kind in COLORED for goal in ("BLUE", (0, 0, 255, 255), "#0000FF")),
    *((kind, {"color": (0, 0, 255)}, "color", "(125, 0, 96, 100) (0, 0, 255, 100)") for kind in COLORED),
    *((kind, {"color.g": 255}, "color", "(200, 96, 0, 100) (200, 255, 0, 100)") for kind in COLORED),
    *((kind, {"color": (300, 0, 0)}, "color", "refused") for kind in COLORED),
    *((kind, {name: 2}, name, "63 0") for kind, name in OPACITIES.items()),
    *((kind, dict(goals), "color", "(125, 0, 96, 63) (0, 0, 255, 0)")
      for kind, name in OPACITIES.items()
      for goals in ([(name, 2), ("color", (0, 0, 255))], [("color", (0, 0, 255)), (name, 2)])),
    ("pyglet.Label", {"opacity": 2, "color[1]": 255}, "color", "(200, 96, 0, 63) (200, 255, 0, 0)"),
    ("arcade.Sprite", {"rgb": (0, 0, 255)}, "color", "(125, 0, 96, 100) (0, 0, 255, 100)"),
    *((kind, {"position": (1, 2)}, "position", "(0.375, 0.75) (1.5, 3.0)")
      for kind in ("arcade.Sprite", "arcade.Camera2D", "pyglet.Rectangle")),
    ("arcade.Camera2D", {"position.y": 2}, "position", "(0, 0.75) (0, 3.0)"),
    ("pyglet.Sprite", {"position": (1, 2, 0)}, "position", "(0.375, 0.75, 0.0) (1.5, 3.0, 0.0)"),
    *((kind, {"x": 1}, "x", "0.375 1.5") for kind in COLORED[1:]),
]  # fmt: skip


@pytest.fixture(scope="module")
def outcomes():
    require_modules("arcade", "pyglet")
    gambol.warmup()
    cases = json.dumps([case[:3] for case in CASES])
    command = [sys.executable, CHECKOUT / "tests/support/windowed_hosts.py", cases]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"ARCADE_HEADLESS": "1"})
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize("number", range(len(CASES)), ids=[f"{kind} {goals}" for kind, goals, *_ in CASES])
def test_a_real_object_is_tweened_drawn_and_rewound(number, outcomes):
    assert outcomes[number] == CASES[number][3]
