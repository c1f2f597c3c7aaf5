"""Gambol inside pygfx. It needs: pip install pygfx glfw"""

import esper
import pygfx

import gambol
from gambol.tools.hosts.pygfx import Renderer

runtime = gambol.install()
hero = gambol.spawn(gambol.sample_model(), clip="Wave", skinning="palette")

scene = pygfx.Scene()
scene.add(pygfx.Background.from_color("#bed2e8"))
renderer = Renderer(scene)
renderer.draw(runtime)  # so that there is something to frame
camera = pygfx.PerspectiveCamera(32)
camera.show_object(renderer.node(hero), view_dir=(-1, -0.5, -4), scale=1.2)
clock = pygfx.Clock()


def update() -> None:
    esper.process(clock.get_delta())
    renderer.draw(runtime)


pygfx.show(scene, camera=camera, before_render=update)
