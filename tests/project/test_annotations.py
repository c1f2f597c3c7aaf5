"""A type checker accepts a right game, and points at each mistake in a wrong one."""

import importlib.util
import json
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest
from support.shared import CHECKOUT, missing

from gambol.engine.tracks.easing import CODES, checked_easing
from gambol.engine.tracks.easing_names import EasingName
from gambol.engine.tracks.playhead import WRAPS
from gambol.engine.tracks.track import WrapName, checked_wrap

START = """\
import array
from typing import NamedTuple

import esper
import numpy as np
from pyglm import glm

import gambol
from gambol import Sequence, Tween


class Point(NamedTuple):
    x: float
    y: float
    z: float


def on_step(event: gambol.Event) -> None: ...
def on_number(number: int) -> None: ...


gambol.install()
model = gambol.sample_model()
hero = gambol.spawn(model, controller=gambol.sample_controller())
animator = esper.component_for_entity(hero, gambol.Animator)
transform = esper.component_for_entity(hero, gambol.Transform)
timeline = gambol.animate(hero, [gambol.Keyframe(1, events={"Cue": 3})])
track, curve, whole_numbers = gambol.Track([0, 1], [0, 1]), gambol.Curve(), [1, 2, 3]
floats = array.array("f", whole_numbers)
"""
RIGHT = """\
for easing in "SineOut", "sine_out", "ease_out_sine", "easeOutSine", "SINE_OUT", "linear", gambol.Spring(), abs:
    Tween.to(hero, "scale", 2, 1, easing).then(1, 1, lambda t: t * t)
Sequence().to(hero, "scale", 2, 1, "BackOut", start=0).also(hero, "position.x", 1, 1).wait(1).call(print)
gambol.Track([0, 1, 2], [0, 1, 0], easing=["Step", "Smooth"], wrap="mirror").wrap = curve.wrap
curve.wrap, track.easing = track.wrap, gambol.Keyframe(0, easing="EaseIn").easing
curve.keyframe(0).value("x", 1, "Smooth")
for vector in (1, 2.5, 3), whole_numbers, glm.vec3(1), glm.dvec3(1), np.ones(3), Point(1, 2, 3), floats:
    transform.position = transform.euler = transform.scale = transform.rotation = vector
    gambol.spawn(model, position=vector, rotation=vector, scale=vector)
transform.position = (np.float32(1), np.int64(2), 3)
transform.position = map(float, "123")
transform.position += glm.vec3(1)
transform.position.x = transform.position[1]
transform.rotation, transform.scale = glm.quat(), 2
animator.node("Head").position = transform.world_position
look = gambol.LookAt("Head", hero, forward=(0, 0, 1))
look.target = look.target
arm = gambol.TwoBone("a", "b", "c", (1, 2, 3), pole=np.int64(hero), rotation="keep")
arm.pole, arm.rotation = arm.pole, arm.rotation
for handler in on_step, print, [].append:
    animator.on("Step", handler)
animator.on("Step", lambda event: event.name.upper())
timeline.bind("Cue", lambda target, count: print(count))
timeline.bind("Cue", lambda *_: None)


async def intro() -> None:
    completed: bool = await Tween.to(hero, "scale", 2, 1, clock=gambol.Clock())
    await gambol.wait(1)
    await gambol.until(lambda: completed)
    await animator.play_once("Wave")


gambol.start(intro(), hero).pause()
"""
WRONG = """\
Tween.to(hero, "scale", 2, 1, "SineOt")
Tween("scale", 2, 1).then(3, 1, easing="bounce")
Tween.through(hero, "scale", [2], 1, "Fast")
Tween.call(print, 0, 1, 1, "Fast")
Sequence().also(hero, "scale", 2, 1, "Fast")
gambol.Keyframe(1, easing="Smoth")
curve.keyframe(0).value("x", 1, "Smoth")
gambol.Track([0, 1], [0, 1], easing="Lnear")
gambol.Track([0, 1], [0, 1], easing=["Lnear"])
gambol.Track([0, 1], [0, 1], wrap="loop")
gambol.Curve(wrap="pingpong")
curve.wrap = "repeat"
gambol.Transform(position=(1, 2))
gambol.Transform(rotation=(0, 0, 0, 1))
gambol.spawn(model, position="up")
transform.position = 5
transform.position = glm.vec2(1)
transform.scale = ["a", "b", "c"]
animator.node("Head").euler = None
animator.warp_to((1, 2))
gambol.LookAt("Head", (1, 2))
gambol.TwoBone("a", "b", "c", hero, rotation="hold")
animator.on("Step", lambda: None)
animator.on("Step", on_number)
animator.on("Step", lambda event: event.nme)
animator.play_once("Wave", on_end=lambda: None)
timeline.bind("Cue", lambda: None)
Tween.to(hero, "scale", 2, 1, on_complete=on_number)
Tween.to(hero, "scale", 2, 1, clock="menu")
gambol.start(on_number)
gambol.wait(1)
"""


@pytest.fixture(scope="module")
def lines_with_errors(tmp_path_factory):
    if not importlib.util.find_spec("basedpyright"):
        missing("basedpyright is not installed")
    folder = tmp_path_factory.mktemp("game")
    games = {"right": START + RIGHT, "wrong": START + WRONG}
    for name, text in games.items():
        (folder / f"{name}.py").write_text(text)
    (folder / "libraries").mkdir()
    (folder / "libraries" / "gambol").symlink_to(CHECKOUT)  # the checkout's folder may have any name
    settings = {"typeCheckingMode": "standard", "include": ["*.py"], "extraPaths": ["libraries"]}
    (folder / "pyrightconfig.json").write_text(json.dumps(settings))
    command = [sys.executable, "-m", "basedpyright", "--outputjson", "--pythonpath", sys.executable]
    report = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout)
    found = {name: set() for name in games}
    for each in report["generalDiagnostics"]:
        name = Path(each["file"]).stem
        if each["severity"] == "error":
            found[name].add(games[name].splitlines()[each["range"]["start"]["line"]])
    return found


def test_the_right_game_runs_and_is_accepted(lines_with_errors):
    exec(START + RIGHT, {"__name__": "__main__"})
    assert lines_with_errors["right"] == set()


def test_every_line_of_the_wrong_game_is_refused(lines_with_errors):
    assert lines_with_errors["wrong"] == set(WRONG.splitlines())


def test_the_annotated_names_are_those_that_work():
    assert {*map(checked_easing, get_args(EasingName))} == {*CODES} <= {*get_args(EasingName)}
    assert {*map(checked_wrap, get_args(WrapName))} == {*WRAPS} <= {*get_args(WrapName)}
