"""Gambol inside pyglet. It needs: pip install pyglet"""

import esper
import pyglet
from pyglet.math import Mat4, Vec3

import gambol
from gambol.tools.hosts.pyglet import Renderer

runtime = gambol.install()
gambol.spawn(gambol.sample_model(), clip="Wave", skinning="palette")

window = pyglet.window.Window(640, 640, "Gambol in pyglet")
pyglet.gl.glClearColor(0.75, 0.82, 0.91, 1)
renderer = Renderer(window, ground=0.0)
view = Mat4.look_at(Vec3(1, 1.4, 4), Vec3(0, 0.85, 0), Vec3(0, 1, 0))


@window.event
def on_draw() -> None:
    window.clear()
    renderer.draw(runtime, Mat4.perspective_projection(window.aspect_ratio, 0.1, 100, fov=32) @ view)


pyglet.clock.schedule_interval(esper.process, 1 / 60)
pyglet.app.run()
