"""What each host does in Python and in uploads for a crowd of Knights. The engine's own drawing is left out."""

import importlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from typing import Any

import numpy as np
from harness.figures import Figure, Skipped, quantity
from harness.processes import in_new_process
from harness.shared import shared_file
from harness.timing import once, race
from harness.worlds import World, tick

import gambol

from .real_models import KNIGHT

COUNT = 100
TARGET = 15

Draw = Callable[[gambol.Runtime], None]


def _panda3d(renderer: Any) -> Draw:
    from panda3d import core

    return renderer(core.NodePath("render")).draw


def _ursina(renderer: Any) -> Draw:
    import ursina
    from panda3d import core

    core.load_prc_file_data("", "audio-library-name null")
    with redirect_stdout(None):
        ursina.Ursina(window_type="none")
    return renderer().draw


def _pyglet(renderer: Any) -> Draw:
    import pyglet

    return _without_draw_calls(renderer(pyglet.window.Window(64, 64)))


def _raylib(renderer: Any) -> Draw:
    import pyray

    pyray.set_trace_log_level(pyray.TraceLogLevel.LOG_ERROR)
    pyray.init_window(64, 64, "")
    return _without_draw_calls(renderer())


def _pygfx(renderer: Any) -> Draw:
    import pygfx

    made = renderer(pygfx.Scene())

    def draw(runtime: gambol.Runtime) -> None:
        made.draw(runtime)
        for character in made._characters.values():  # as a real frame does, so that the next write is not cheaper
            character.body.skeleton.bone_matrices_buffer._chunks_dirt_flag = 0

    return draw


def _without_draw_calls(renderer: Any) -> Draw:
    """Each is still made, but for no instances, since a software driver would skin them on this thread."""
    device = renderer._device
    draw_triangles = device.draw_triangles
    device.draw_triangles = lambda triangles, _: draw_triangles(triangles, 0)
    return renderer.draw


_HOSTS = {"Panda3D": _panda3d, "Ursina": _ursina, "pyglet": _pyglet, "raylib": _raylib, "pygfx": _pygfx}


def _measure(name: str) -> Iterator[Figure]:
    try:
        draw = _HOSTS[name](importlib.import_module(f"gambol.tools.hosts.{name.lower()}").Renderer)
    except (ModuleNotFoundError, gambol.GambolError) as error:
        raise Skipped(str(error)) from error
    model = gambol.load_model(shared_file(KNIGHT))
    chance = np.random.default_rng(1)
    with World() as world:
        crowd = world.runtime.crowd([gambol.spawn(model, clip="Running_A", skinning="palette") for _ in range(COUNT)])
        for animator in world.every(gambol.Animator):
            animator.phase = chance.random()
        first = once(partial(draw, world.runtime))

        def frame() -> float:
            crowd.set_positions(chance.random((COUNT, 3)))
            tick()
            return once(partial(draw, world.runtime))

        ours, theirs = race(lambda: min(frame() for _ in range(30)), world.seconds)
    workload = f"{name}'s renderer, {COUNT} Knights that all move"
    yield Figure(workload, ours, "their tick", theirs, target=TARGET, note=f"the first frame takes {quantity(first)}")


@contextmanager
def _display() -> Iterator[dict[str, str]]:
    """The environment in which a window can open."""
    if sys.platform != "linux" or os.environ.get("DISPLAY"):
        yield {}
        return
    if not shutil.which("Xvfb"):
        raise Skipped("it needs a display, or Xvfb")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield {"DISPLAY": f":{int(server.stdout.readline())}"}
        finally:
            server.terminate()


def _host(name: str) -> Iterator[Figure]:
    with _display() as environment:
        yield from in_new_process(partial(_measure, name), **environment)


BENCHMARKS = {f"host-{name.lower()}": partial(_host, name) for name in _HOSTS}
