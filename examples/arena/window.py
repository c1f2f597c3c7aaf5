"""The window, on pygame-ce and moderngl: keys in, and pictures out."""

import math

import moderngl
import pygame
from PIL import Image
from pyglm import glm

from gambol.tools.gl import Renderer

from .game import Controls, Game
from .hero import RUN, WALK
from .overlay import Overlay

SIZE = (960, 540)
_SLACK = 1.6  # metres that the hero may stray before the camera follows
_PRESSES = {
    pygame.K_j: "attack",
    pygame.K_SPACE: "jump",
    pygame.K_ESCAPE: "pause",
    pygame.K_w: "up",
    pygame.K_UP: "up",
    pygame.K_s: "down",
    pygame.K_DOWN: "down",
    pygame.K_RETURN: "confirm",
}


class Window:
    """Shows a game from behind and above its hero."""

    def __init__(self, game: Game) -> None:
        pygame.display.init()
        pygame.display.gl_set_attribute(pygame.GL_CONTEXT_MAJOR_VERSION, 3)
        pygame.display.gl_set_attribute(pygame.GL_CONTEXT_MINOR_VERSION, 3)
        pygame.display.gl_set_attribute(pygame.GL_CONTEXT_PROFILE_MASK, pygame.GL_CONTEXT_PROFILE_CORE)
        pygame.display.gl_set_attribute(pygame.GL_DEPTH_SIZE, 24)
        pygame.display.set_caption("WASD: move   Shift: run   J: attack   Space: jump   Drag: look   Esc: menu")
        pygame.display.set_mode(SIZE, pygame.OPENGL | pygame.DOUBLEBUF)
        self._game = game
        self._context = moderngl.create_context()
        self._renderer = Renderer(self._context, ground=0.0)
        self._overlay = Overlay(self._context, SIZE)
        self._clock = pygame.time.Clock()
        self._yaw = 0.7  # of the camera, in radians
        self._focus = glm.vec3(game.hero.transform.position)

    def wait_for_frame(self) -> float:
        """Return the seconds since the last one. After a stall, the game does not try to catch up with all of it."""
        return min(self._clock.tick(120) / 1000, 0.25)

    def read_keys(self, controls: Controls) -> None:
        """Put what is held, and what was pressed since the last call, into `controls`."""
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                self._game.running = False
            elif event.type == pygame.KEYDOWN and event.key in _PRESSES:
                controls.presses.append(_PRESSES[event.key])
            elif event.type == pygame.MOUSEMOTION and any(event.buttons):
                self._yaw -= event.rel[0] * 0.008
        held = pygame.key.get_pressed()
        right = (held[pygame.K_d] or held[pygame.K_RIGHT]) - (held[pygame.K_a] or held[pygame.K_LEFT])
        back = (held[pygame.K_s] or held[pygame.K_DOWN]) - (held[pygame.K_w] or held[pygame.K_UP])
        speed = RUN if held[pygame.K_LSHIFT] or held[pygame.K_RSHIFT] else WALK
        controls.velocity = glm.rotateY(glm.vec3(right, 0, back), self._yaw) * speed / (math.hypot(right, back) or 1)

    def draw(self) -> None:
        """Draw the present state. `show` puts it on the screen."""
        gap = self._game.hero.transform.position - self._focus
        self._focus += gap * max(1 - _SLACK / (glm.length(gap) or 1), 0)
        target = self._focus + glm.vec3(0, 0.6, 0)
        eye = target + glm.rotateY(glm.vec3(0, 3.6, 7.5), self._yaw)
        lens = glm.perspective(math.radians(38), SIZE[0] / SIZE[1], 0.5, 200)
        view_projection = lens * glm.lookAt(eye, target, glm.vec3(0, 1, 0))
        self._context.clear()
        self._renderer.draw_backdrop(view_projection, tile=2)
        self._renderer.draw(self._game.runtime, view_projection)
        self._overlay.draw(self._game)

    def picture(self) -> Image.Image:
        """What was drawn, until it is shown."""
        return Image.frombytes("RGB", SIZE, self._context.screen.read(), "raw", "RGB", 0, -1)

    def show(self) -> None:
        """End the frame."""
        pygame.display.flip()
