"""A small window of each engine, with Gambol's renderer in it. Each needs a process of its own."""

import math
import sys

import esper
import numpy as np
from pyglm import glm

import gambol
from support.characters import components
from support.hosts.scenes import BACKGROUND, FIELD_OF_VIEW, SIZE, Camera

NEAR, FAR = 0.1, 100
CHEST = Camera((0, 1.1, 4), (0, 1.1, 0))
CLEAR = (*np.divide(BACKGROUND, 255).tolist(), 1)


def view_projection(camera):
    return glm.perspective(math.radians(FIELD_OF_VIEW), 1, NEAR, FAR) * glm.lookAt(camera.eye, camera.target, (0, 1, 0))


def from_bottom_up(data):
    return np.frombuffer(data, np.uint8).reshape(SIZE, SIZE, -1)[::-1, :, :3].copy()


def refusal(call, *arguments):
    try:
        call(*arguments)
    except gambol.GambolError as error:
        return str(error)


class ModernGl:
    def __init__(self):
        import moderngl

        from gambol.tools.gl import Renderer

        context = moderngl.create_context(standalone=True, **{"backend": "egl"} if sys.platform == "linux" else {})
        self.renderer = Renderer(context)
        self.target = context.simple_framebuffer((SIZE, SIZE))
        self.target.use()

    def shot(self, runtime, camera):
        self.target.clear(*CLEAR)
        self.renderer.draw(runtime, view_projection(camera))
        return from_bottom_up(self.target.read())

    def facts(self, runtime):
        return {}


class Pyglet:
    def __init__(self):
        import pyglet

        from gambol.tools.hosts.pyglet import Renderer

        self.pyglet = pyglet
        self.window = pyglet.window.Window(SIZE, SIZE)
        self.window.projection = pyglet.math.Mat4.perspective_projection(1, NEAR, FAR, FIELD_OF_VIEW)
        self.renderer = Renderer(self.window)
        pyglet.gl.glClearColor(*CLEAR)

    def shot(self, runtime, camera, *matrix):
        vectors = (self.pyglet.math.Vec3(*each) for each in (camera.eye, camera.target, (0, 1, 0)))
        self.window.view = self.pyglet.math.Mat4.look_at(*vectors)
        self.window.clear()
        self.renderer.draw(runtime, *matrix)
        return from_bottom_up(self.pyglet.image.get_buffer_manager().get_color_buffer().get_image_data().get_bytes())

    def facts(self, runtime):
        gl = self.pyglet.gl
        gambol.spawn(gambol.sample_model())
        gl.glEnable(gl.GL_CULL_FACE)
        gl.glDisable(gl.GL_BLEND)
        camera = Camera((0, 1, 4), (0, 1, 0))
        by_window = self.shot(runtime, camera)
        matrices = view_projection(camera), self.window.projection @ self.window.view
        given = [self.shot(runtime, Camera((9, 9, 9), (0, 0, 0)), matrix) for matrix in matrices]
        return {
            "switches": [gl.glIsEnabled(each) for each in (gl.GL_CULL_FACE, gl.GL_BLEND, gl.GL_DEPTH_TEST)],
            "differences": [np.abs(by_window - picture.astype(int)).mean() for picture in given],
        }


class Raylib:
    def __init__(self):
        import pyray

        from gambol.tools.hosts.raylib import Renderer

        self.pyray = pyray
        self.too_early = refusal(Renderer)
        pyray.set_trace_log_level(pyray.TraceLogLevel.LOG_WARNING)
        pyray.init_window(SIZE, SIZE, "")
        self.target = pyray.load_render_texture(SIZE, SIZE)
        self.renderer = Renderer()

    def shot(self, runtime, camera, *, cube=False):
        rl = self.pyray
        rl.begin_texture_mode(self.target)
        rl.clear_background((*BACKGROUND, 255))
        rl.begin_mode_3d(rl.Camera3D(camera.eye, camera.target, (0, 1, 0), FIELD_OF_VIEW, 0))
        if cube:
            rl.draw_cube((0, 1, -1), 2, 2, 0.1, (0, 0, 255, 255))
        self.renderer.draw(runtime)
        if cube:
            rl.draw_cube((0, 0.5, 1), 2, 0.2, 0.1, (0, 255, 0, 255))
        rl.end_mode_3d()
        rl.end_texture_mode()
        return from_bottom_up(rl.ffi.buffer(rl.load_image_from_texture(self.target.texture).data, SIZE * SIZE * 4))

    def facts(self, runtime):
        gambol.spawn(gambol.sample_model())
        picture = self.shot(runtime, Camera((0, 1, 5), (0, 1, 0)), cube=True)
        self.pyray.close_window()
        self.renderer.release()
        return {
            "between_cubes": picture[[60, SIZE // 2, 188], [70, SIZE // 2, SIZE // 2]].tolist(),
            "too_early": self.too_early,
            "too_late": refusal(self.renderer.draw, runtime),
        }


class SceneGraph:
    def facts(self, runtime):
        """What becomes of a node, and of something that the game attaches one up and two along +X from it."""
        renderer, model = self.renderer, gambol.sample_model()
        hero = gambol.spawn(model, position=(1, 2, 3), rotation=(0, 90, 0))
        other = gambol.spawn(model)
        node = renderer.node(hero)
        marker = self.attach(node)
        facts = {"places": [self.place_of(marker)]}
        renderer.draw(runtime)
        components(hero)[0].position = (1, 2, 4)
        renderer.draw(runtime)
        facts["places"].append(self.place_of(marker))
        facts["meshes"] = [len(self.meshes_of(node)), len(self.meshes_of(node) | self.meshes_of(renderer.node(other)))]
        components(hero)[2].enabled = False
        renderer.draw(runtime)
        components(hero)[2].enabled = True
        renderer.draw(runtime)
        facts["same_node"] = renderer.node(hero) is node
        counts = [self.count_nodes()]
        esper.delete_entity(hero, immediate=True)
        renderer.draw(runtime)
        counts.append(self.count_nodes())
        facts["dead"] = refusal(renderer.node, hero)
        old_nodes = [renderer.node(other)]
        for is_drawn_first in False, True:
            esper.clear_database()
            assert other in [gambol.spawn(model) for _ in range(other)]
            if is_drawn_first:
                renderer.draw(runtime)
            old_nodes.append(renderer.node(other))
            renderer.draw(runtime)
        facts["nodes_of_one_number"] = len(set(map(id, old_nodes)))
        renderer.release()
        esper.clear_database()
        return facts | {"counts": [*counts, self.count_nodes()]}


class Panda3D(SceneGraph):
    def __init__(self):
        from panda3d import core

        self.core = core
        core.load_prc_file_data("", f"win-size {SIZE} {SIZE}\naudio-library-name null")
        self.open()
        self.base.win.set_clear_color(CLEAR)
        lens = core.PerspectiveLens()
        lens.set_fov(FIELD_OF_VIEW, FIELD_OF_VIEW)
        lens.set_near_far(NEAR, FAR)
        self.camera = self.base.render.attach_new_node(core.Camera("camera", lens))
        for region in self.base.win.display_regions:
            region.active = False
        self.base.win.make_display_region().camera = self.camera

    def open(self):
        from direct.showbase.ShowBase import ShowBase

        from gambol.tools.hosts.panda3d import Renderer

        self.base = ShowBase(windowType="offscreen")
        self.root = self.base.render
        self.renderer = Renderer(self.root)

    def on_own_axes(self, x, y, z):
        return x, -z, y

    def shot(self, runtime, camera):
        self.camera.set_pos(*self.on_own_axes(*camera.eye))
        self.camera.look_at(*self.on_own_axes(*camera.target))
        self.renderer.draw(runtime)
        self.base.graphics_engine.render_frame()
        return from_bottom_up(self.base.win.get_screenshot().get_ram_image_as("RGB"))

    def facts(self, runtime):
        facts = super().facts(runtime)
        self.renderer.node(gambol.spawn(gambol.sample_model())).set_color_scale(1, 0, 1, 1)
        return facts | {"tinted": self.shot(runtime, CHEST)[SIZE // 2, SIZE // 2].tolist()}

    def attach(self, node):
        marker = node.attach_new_node("marker")
        marker.set_pos(2, 0, 1)
        return marker

    def place_of(self, marker):
        return list(marker.get_pos(self.root))

    def meshes_of(self, node):
        return {path.node().get_geom(0).this for path in node.find_all_matches("**/+GeomNode")}

    def count_nodes(self):
        return len(self.root.find_all_matches("entity *;+s"))


class Ursina(Panda3D):
    def open(self):
        import ursina

        from gambol.tools.hosts.ursina import Renderer

        self.ursina = ursina
        self.base = ursina.Ursina(window_type="offscreen", size=(SIZE, SIZE), development_mode=False)
        self.root = ursina.scene
        self.renderer = Renderer()

    def on_own_axes(self, x, y, z):
        return x, y, -z

    def attach(self, node):
        return self.ursina.Entity(parent=node, position=(2, 1, 0))

    def place_of(self, marker):
        return list(marker.world_position)


class Pygfx(SceneGraph):
    def __init__(self):
        import pygfx
        from rendercanvas.offscreen import RenderCanvas

        from gambol.tools.hosts.pygfx import Renderer

        self.gfx = pygfx
        self.scene = pygfx.Scene()
        self.scene.add(pygfx.Background.from_color(CLEAR))
        self.output = pygfx.WgpuRenderer(RenderCanvas(size=(SIZE, SIZE)), pixel_ratio=1, ppaa="none")
        self.camera = pygfx.PerspectiveCamera(FIELD_OF_VIEW, 1, depth_range=(NEAR, FAR))
        self.renderer = Renderer(self.scene)

    def shot(self, runtime, camera):
        self.camera.local.position = camera.eye
        self.camera.look_at(camera.target)
        self.renderer.draw(runtime)
        self.output.render(self.scene, self.camera)
        return self.output.snapshot()[..., :3]

    def facts(self, runtime):
        facts = super().facts(runtime)
        hero = gambol.spawn(gambol.sample_model(), clip="Death")
        self.shot(runtime, CHEST)
        facts["picked"] = self.output.get_pick_info((SIZE / 2, SIZE / 2))["world_object"].name
        esper.process(0.8)
        self.renderer.draw(runtime)
        lights = [len(list(self.scene.iter(lambda each: isinstance(each, self.gfx.Light))))]
        self.renderer.light = None
        self.renderer.draw(runtime)
        lights.append(len(list(self.scene.iter(lambda each: isinstance(each, self.gfx.Light)))))
        box = self.renderer.node(hero).get_bounding_box()
        return facts | {"lights": lights, "box_error": np.abs(box - np.array(components(hero)[2].bounds)).max()}

    def attach(self, node):
        marker = self.gfx.Group()
        marker.local.position = (2, 1, 0)
        node.add(marker)
        return marker

    def place_of(self, marker):
        return marker.world.position.tolist()

    def meshes_of(self, node):
        return {id(child.geometry) for child in node.children if child.geometry is not None}

    def count_nodes(self):
        return sum(child.name.startswith("entity") for child in self.scene.children)


SCREENS = {
    "moderngl": ModernGl,
    "panda3d": Panda3D,
    "ursina": Ursina,
    "pyglet": Pyglet,
    "raylib": Raylib,
    "pygfx": Pygfx,
}
