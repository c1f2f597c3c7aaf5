"""Gambol inside Panda3D, which is Z-up: one turned node holds everything that is in Gambol's Y-up space.

pip install panda3d
python examples/panda3d_host.py
"""

import argparse

import esper
import numpy as np
from direct.showbase.ShowBase import ShowBase
from panda3d import core

import gambol

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--frames", type=int, help="stop after this many frames of 1/60 s")
parser.add_argument("--screenshot", help="save the last frame to this file")
options = parser.parse_args()

gambol.install()
hero = gambol.spawn(gambol.sample_model(), clip="Wave", rotation=(0, 20, 0))
transform = esper.component_for_entity(hero, gambol.Transform)
character = esper.component_for_entity(hero, gambol.SkinnedMeshRenderer)

core.load_prc_file_data("", "window-title Gambol in Panda3D\nwin-size 640 640\naudio-library-name null")
base = ShowBase()
base.disable_mouse()
base.set_background_color(0.745, 0.824, 0.91)
base.camera.set_pos(0, -4, 1.4)
base.camera.look_at(0, 0, 0.85)
sun, sky = core.DirectionalLight("sun"), core.AmbientLight("sky")
sun.direction, sun.color, sky.color = (0.4, 0.7, -0.6), (0.45, 0.45, 0.4, 1), (0.62, 0.62, 0.65, 1)
for light in (sun, sky):
    base.render.set_light(base.render.attach_new_node(light))

y_up = base.render.attach_new_node("Y-up")
y_up.set_p(90)  # +Y becomes +Z, and a character's forward, +Z, becomes -Y
node = core.GeomNode("hero")
node.set_bounds(core.OmniBoundingVolume())  # or else Panda3D would measure the vertices again on every frame
node.set_final(True)
hero_path = y_up.attach_new_node(node)

# An array for each attribute, so that Gambol's are copied in whole.
layout = core.GeomVertexFormat()
layout.add_array(core.GeomVertexArrayFormat("vertex", 3, core.Geom.NT_float32, core.Geom.C_point))
layout.add_array(core.GeomVertexArrayFormat("normal", 3, core.Geom.NT_float32, core.Geom.C_normal))
layout.add_array(core.GeomVertexArrayFormat("color", 4, core.Geom.NT_float32, core.Geom.C_color))
for part in character.primitives:
    vertices = core.GeomVertexData("part", core.GeomVertexFormat.register_format(layout), core.Geom.UH_dynamic)
    vertices.set_num_rows(len(part.positions))
    vertices.modify_array_handle(2).copy_data_from(part.colors ** (1 / 2.2))  # Gambol's colours are linear
    triangles = core.GeomTriangles(core.Geom.UH_static)
    triangles.set_index_type(core.Geom.NT_uint32)
    triangles.modify_vertices().modify_handle().copy_data_from(part.indices)
    geom = core.Geom(vertices)
    geom.add_primitive(triangles)
    node.add_geom(geom, core.RenderState.make(core.ColorAttrib.make_vertex()))


def update(task: core.PythonTask) -> int:
    esper.process(1 / 60 if options.frames else base.clock.dt)
    # Panda3D multiplies row vectors, so a column-major matrix is already in its order.
    hero_path.set_mat(core.Mat4(*np.frombuffer(transform.world_matrix.to_bytes(), np.float32).tolist()))
    for index, part in enumerate(character.primitives):
        vertices = node.modify_geom(index).modify_vertex_data()
        vertices.modify_array_handle(0).copy_data_from(part.positions)
        vertices.modify_array_handle(1).copy_data_from(part.normals)
    if task.frame + 1 == options.frames:
        base.userExit()
    return task.cont


def save_screenshot() -> None:
    if options.screenshot:
        base.graphics_engine.render_frame()
        base.win.save_screenshot(core.Filename.from_os_specific(options.screenshot))


base.exitFunc = save_screenshot
base.task_mgr.add(update)
base.run()
