"""The viewer's window, its input and its loop."""

import itertools
import math
import time
from pathlib import Path

import moderngl
import pygame
from PIL import Image
from pyglm import glm

from ...engine.errors import GambolError, log
from ..drawing.requirements import INSTALL_OPENGL
from ..gl import Renderer
from ..gl.shaders import SCREEN_VERTEX
from ..preview.encoding import write_sheet
from ..terminal import plain
from .orbit import Orbit
from .panel import BAR_HEIGHT, ROW_HEIGHT, WIDTH, Panel
from .scene import Scene

SIZE = (1100, 720)
_RELOAD_EVERY = 0.5  # seconds
_STEP = 1 / 30  # seconds for an arrow key
_OVERLAY_FRAGMENT = """#version 330 core
uniform sampler2D sheet;
in vec2 screen;
out vec4 fragment;
void main() { fragment = texture(sheet, vec2(0.5 + screen.x / 2.0, 0.5 - screen.y / 2.0)); }
"""


def show(scene: Scene, *, skeleton: bool, frames: int | None, screenshot: Path | None) -> None:
    """Run until the window is closed, or for some frames of 1/60 s each."""
    try:
        context = _open(plain(f"{Path(scene.lead.model.name).name} - Gambol"))
        if frames is None and pygame.display.get_driver() == "offscreen":  # what SDL falls back on, unasked
            raise GambolError("there is no display for a window; use `gambol render`, or --frames and --screenshot")
        _Window(scene, context, skeleton).run(frames, screenshot)
    finally:
        pygame.quit()


def _open(title: str) -> moderngl.Context:
    try:
        pygame.display.init()
        pygame.font.init()
        for attribute, value in (
            (pygame.GL_CONTEXT_MAJOR_VERSION, 3),
            (pygame.GL_CONTEXT_MINOR_VERSION, 3),
            (pygame.GL_CONTEXT_PROFILE_MASK, pygame.GL_CONTEXT_PROFILE_CORE),
            (pygame.GL_CONTEXT_FORWARD_COMPATIBLE_FLAG, 1),
            (pygame.GL_DEPTH_SIZE, 24),
        ):
            pygame.display.gl_set_attribute(attribute, value)
        pygame.display.set_caption(title)
        try:
            pygame.display.gl_set_attribute(pygame.GL_MULTISAMPLESAMPLES, 4)
            pygame.display.set_mode(SIZE, pygame.OPENGL | pygame.DOUBLEBUF | pygame.RESIZABLE)
        except pygame.error:
            pygame.display.gl_set_attribute(pygame.GL_MULTISAMPLESAMPLES, 0)
            pygame.display.set_mode(SIZE, pygame.OPENGL | pygame.DOUBLEBUF | pygame.RESIZABLE)
        pygame.key.set_repeat(350, 60)
        return moderngl.create_context()
    except Exception as error:  # moderngl raises the bare class
        raise GambolError(
            f"cannot open an OpenGL 3.3 window ({error}): {INSTALL_OPENGL}. `gambol render` needs no window"
        ) from error


class _Window:
    def __init__(self, scene: Scene, context: moderngl.Context, skeleton: bool) -> None:
        self._scene = scene
        self._context = context
        self._skeleton = skeleton or not scene.lead.model.meshes
        self._renderer = Renderer(context, ground=scene.ground)
        self._panel = Panel(scene)
        self._orbit = Orbit(*scene.framing(), pitch=0.28 if len(scene.entities) == 1 else 0.5)
        self._followed = glm.vec3(scene.transform.position)  # where the first character was when last drawn
        if scene.steering:  # to see where it is going
            self._orbit.zoom = 2.2
            self._orbit.pitch = 0.5
        self._orbit.yaw += math.pi * scene.lead.model._avatar.faces_back
        self._overlay = context.vertex_array(context.program(SCREEN_VERTEX, _OVERLAY_FRAGMENT), [])
        self._sheet = context.texture((1, 1), 4)
        self._open = True
        self._in_panel = False

    def run(self, frames: int | None, screenshot: Path | None) -> None:
        scene = self._scene
        clock = pygame.time.Clock()
        reloaded = time.monotonic()
        for frame in itertools.count(1):
            dt = 1 / 60 if frames else min(clock.tick(60) / 1000, 0.25)
            for event in pygame.event.get():
                try:
                    self._handle(event)
                except GambolError as error:  # such as a click on a clip that an edit has just removed
                    log.warning("%s", error)
            if time.monotonic() - reloaded > _RELOAD_EVERY:
                scene.runtime.reload()
                reloaded = time.monotonic()
            scene.tick(0 if scene.paused else dt)
            crowd = f"{len(scene.entities):,} characters   " * (len(scene.entities) > 1)
            self._draw(crowd + ("" if frames or scene.paused else f"{clock.get_fps():.0f} fps"))
            if frame == frames or not self._open:
                break
            pygame.display.flip()
        if screenshot:
            size = pygame.display.get_window_size()
            picture = Image.frombytes("RGB", size, self._context.screen.read((0, 0, *size)))
            write_sheet(screenshot, [picture.transpose(Image.Transpose.FLIP_TOP_BOTTOM)])

    def _handle(self, event: pygame.Event) -> None:
        panel = self._panel
        orbit = self._orbit
        if event.type == pygame.QUIT:
            self._open = False
        elif event.type == pygame.KEYDOWN:
            self._key(event.key)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button <= pygame.BUTTON_RIGHT:
            self._in_panel = panel.covers(event.pos)
            if self._in_panel and event.button == pygame.BUTTON_LEFT:
                panel.press(event.pos)
        elif event.type == pygame.MOUSEMOTION and any(event.buttons):
            if not self._in_panel and event.buttons[0]:
                orbit.turn(*event.rel)
            elif not self._in_panel:
                orbit.pan(*(pixels / self._view[3] for pixels in event.rel))
            elif event.buttons[0]:
                panel.drag(event.pos)
        elif event.type == pygame.MOUSEWHEEL:
            if panel.covers(pygame.mouse.get_pos()):
                panel.scroll(-3 * ROW_HEIGHT * event.y)
            else:
                orbit.dolly(event.y)

    def _key(self, key: int) -> None:
        scene = self._scene
        if key in (pygame.K_ESCAPE, pygame.K_q):
            self._open = False
        elif key == pygame.K_SPACE:
            scene.paused = not scene.paused
        elif key == pygame.K_s:
            self._skeleton = not self._skeleton
        elif key == pygame.K_f:
            self._orbit = Orbit(*scene.framing(), yaw=self._orbit.yaw, pitch=self._orbit.pitch)
        elif key in (pygame.K_UP, pygame.K_DOWN):
            scene.step_clip(1 if key == pygame.K_DOWN else -1)
        elif key == pygame.K_RIGHT:
            scene.paused = True
            scene.tick(_STEP)
        elif key == pygame.K_LEFT and scene.duration:
            scene.scrub((scene.lead.phase - _STEP / scene.duration) % 1)

    @property
    def _view(self) -> tuple[int, int, int, int]:
        width, height = pygame.display.get_window_size()
        return WIDTH, BAR_HEIGHT, max(width - WIDTH, 1), max(height - BAR_HEIGHT, 1)

    def _draw(self, status: str) -> None:
        scene = self._scene
        context = self._context
        renderer = self._renderer
        size = pygame.display.get_window_size()
        view = self._view
        self._orbit.center += scene.transform.position - self._followed
        self._followed = glm.vec3(scene.transform.position)
        view_projection = self._orbit.view_projection(view[2] / view[3])
        context.screen.scissor = (0, 0, *size)  # moderngl does not notice a resize
        context.clear()
        context.viewport = view
        renderer.light = self._orbit.from_camera(glm.vec3(-0.4, 0.75, 0.55))
        renderer.draw_backdrop(view_projection, tile=max(scene.size / 4, self._orbit.radius / 8))
        if scene.skinning == "cpu":
            renderer.draw_entity(scene.entities[0], view_projection)
        else:
            renderer.draw(scene.runtime, view_projection)

        sheet = self._panel.paint(size, self._orbit, self._skeleton, status)
        if self._sheet.size != size:
            self._sheet.release()
            self._sheet = context.texture(size, 4)
        self._sheet.write(pygame.image.tobytes(sheet, "RGBA"))
        self._sheet.use(0)
        context.viewport = (0, 0, *size)
        context.enable_only(moderngl.BLEND)
        self._overlay.render(vertices=3)
