"""Gambol inside Ursina. It needs: pip install ursina"""

import esper
import ursina

import gambol
from gambol.tools.hosts.ursina import Renderer

runtime = gambol.install()
hero = gambol.spawn(gambol.sample_model(), clip="Wave", skinning="palette")

app = ursina.Ursina()
ursina.window.color = ursina.Color(0.75, 0.82, 0.91, 1)
ursina.camera.position = (0, 0.9, -6)
renderer = Renderer()
ursina.Entity(parent=renderer.node(hero), model="plane", scale=1.5, color=ursina.color.gray)  # it moves with the hero


def update() -> None:
    esper.process(ursina.time.dt)
    renderer.draw(runtime)


app.run()
