"""Gambol inside pyglet: the tick skins the vertices, and pyglet draws them with a shader of its own.

pip install pyglet
python examples/pyglet_host.py
"""

import argparse
import itertools

import esper
import numpy as np
import pyglet
from pyglet import gl
from pyglet.graphics.shader import Shader, ShaderProgram
from pyglet.math import Mat4, Vec3

import gambol

VERTEX = """#version 330 core
uniform mat4 view_projection, world;
in vec3 position, normal;
in vec4 color;
out vec3 lit;
void main() {
    lit = color.rgb * (0.6 + 0.4 * dot(mat3(world) * normal, vec3(-0.3, 0.6, 0.74)));
    gl_Position = view_projection * world * vec4(position, 1.0);
}"""
FRAGMENT = """#version 330 core
in vec3 lit;
out vec4 fragment;
void main() { fragment = vec4(pow(lit, vec3(1.0 / 2.2)), 1.0); }  // Gambol's colours are linear
"""

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--frames", type=int, help="stop after this many frames of 1/60 s")
parser.add_argument("--screenshot", help="save the last frame to this file")
options = parser.parse_args()

gambol.install()
hero = gambol.spawn(gambol.sample_model(), clip="Run", rotation=(0, 40, 0))
transform = esper.component_for_entity(hero, gambol.Transform)
character = esper.component_for_entity(hero, gambol.SkinnedMeshRenderer)

window = pyglet.window.Window(640, 640, "Gambol in pyglet")
program = ShaderProgram(Shader(VERTEX, "vertex"), Shader(FRAGMENT, "fragment"))
lens = Mat4.perspective_projection(window.aspect_ratio, 0.1, 100, fov=32)
program["view_projection"] = lens @ Mat4.look_at(Vec3(0, 1.4, 4), Vec3(0, 0.85, 0), Vec3(0, 1, 0))
vertex_lists = [
    program.vertex_list_indexed(
        len(part.positions),
        gl.GL_TRIANGLES,
        part.indices.tolist(),
        position="f",
        normal="f",
        color=("f", part.colors.ravel().tolist()),
    )
    for part in character.primitives
]
gl.glEnable(gl.GL_DEPTH_TEST)
gl.glClearColor(0.745, 0.824, 0.91, 1)


@window.event
def on_draw() -> None:
    window.clear()
    with program:
        program["world"] = np.frombuffer(transform.world_matrix.to_bytes(), np.float32)  # column-major
        for part, vertex_list in zip(character.primitives, vertex_lists, strict=True):
            np.ctypeslib.as_array(vertex_list.position)[:] = part.positions.ravel()
            np.ctypeslib.as_array(vertex_list.normal)[:] = part.normals.ravel()
            vertex_list.draw(gl.GL_TRIANGLES)


def update(dt: float, frames: itertools.count) -> None:
    esper.process(1 / 60 if options.frames else dt)
    if next(frames) == options.frames:
        on_close()
        pyglet.app.exit()


@window.event
def on_close() -> None:
    if options.screenshot:
        on_draw()
        pyglet.image.get_buffer_manager().get_color_buffer().save(options.screenshot)


pyglet.clock.schedule_interval(update, 1 / 60, itertools.count(1))
pyglet.app.run()
