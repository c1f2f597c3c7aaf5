"""Gambol inside Panda3D. It needs: pip install panda3d"""

import esper
from direct.showbase.ShowBase import ShowBase
from direct.task.Task import Task

import gambol
from gambol.tools.hosts.panda3d import Renderer

runtime = gambol.install()
hero = gambol.spawn(gambol.sample_model(), clip="Wave", skinning="palette")

base = ShowBase()
base.disable_mouse()
base.set_background_color(0.75, 0.82, 0.91)
renderer = Renderer(base.render)
base.camera.set_pos(1, -4, 1.4)  # Z is up here, and a character faces -Y
base.camera.look_at(renderer.node(hero), 0, 0, 0.85)


def update(task: Task) -> int:
    esper.process(base.clock.dt)
    renderer.draw(runtime)
    return task.cont


base.task_mgr.add(update)
base.run()
