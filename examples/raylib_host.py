"""Gambol inside raylib. It needs: pip install raylib"""

import esper
import pyray as rl

import gambol
from gambol.tools.hosts.raylib import Renderer

runtime = gambol.install()
gambol.spawn(gambol.sample_model(), clip="Wave", skinning="palette")

rl.init_window(640, 640, "Gambol in raylib")
rl.set_target_fps(60)
renderer = Renderer(ground=0.0)
camera = rl.Camera3D((1, 1.4, 4), (0, 0.85, 0), (0, 1, 0), 32, rl.CameraProjection.CAMERA_PERSPECTIVE)

while not rl.window_should_close():
    esper.process(rl.get_frame_time())
    rl.begin_drawing()
    rl.clear_background((190, 210, 232, 255))
    rl.begin_mode_3d(camera)
    rl.draw_grid(10, 0.5)
    renderer.draw(runtime)
    rl.end_mode_3d()
    rl.end_drawing()
rl.close_window()
