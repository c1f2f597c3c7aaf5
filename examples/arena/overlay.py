"""The score and the menu, drawn with pygame and laid over the scene."""

import moderngl
import pygame

from .game import Game
from .hero import HEALTH
from .menu import ITEMS, Menu

_INK = "#2A2F4A"
_PAPER = "#FBF3E0"
_ACCENT = "#E5383B"
_ROW = 48  # pixels
_VERTEX = """#version 330 core
out vec2 uv;
void main() {
    uv = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    gl_Position = vec4(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0, 1.0);
}"""
_FRAGMENT = """#version 330 core
uniform sampler2D picture;
in vec2 uv;
out vec4 color;
void main() { color = texture(picture, uv); }"""


class Overlay:
    """One texture as large as the window."""

    def __init__(self, context: moderngl.Context, size: tuple[int, int]) -> None:
        pygame.font.init()
        self._context = context
        self._font = pygame.font.Font(None, 36)
        self._surface = pygame.Surface(size, pygame.SRCALPHA)
        self._texture = context.texture(size, 4)
        self._quad = context.vertex_array(context.program(vertex_shader=_VERTEX, fragment_shader=_FRAGMENT), [])

    def draw(self, game: Game) -> None:
        """Call it after the scene."""
        self._surface.fill((0, 0, 0, 0))
        self._draw_score(game)
        if game.menu.shown:
            self._draw_menu(game.menu)
        if game.menu.message_alpha:
            self._draw_label(game.menu.message, 0.92, game.menu.message_alpha)
        self._texture.write(pygame.image.tobytes(self._surface, "RGBA"))
        self._texture.use()
        self._context.enable_only(moderngl.BLEND)
        self._quad.render(moderngl.TRIANGLE_STRIP, vertices=4)

    def _draw_score(self, game: Game) -> None:
        goblins = game.enemies.living.sum()
        pygame.draw.rect(self._surface, _INK, (16, 16, 360, 44), border_radius=12)
        pygame.draw.rect(self._surface, _ACCENT, (28, 28, 180 * game.hero.health / HEALTH, 20), border_radius=6)
        self._surface.blit(self._font.render(f"{goblins} goblins", True, _PAPER), (222, 26))
        if not game.menu.shown and not (goblins and game.hero.health):
            self._draw_label(f"{'The goblins win' if goblins else 'You win'}. Esc opens the menu.", 0.3, 1)

    def _draw_menu(self, menu: Menu) -> None:
        panel = pygame.Rect(0, 0, 220, _ROW * len(ITEMS) + 24)
        panel.midright = ((panel.width + 16) * menu.shown, self._surface.height / 2)
        pygame.draw.rect(self._surface, _INK, panel, border_radius=12)
        row = pygame.Rect(panel.x + 12, panel.y + 12, panel.width - 24, _ROW)
        pygame.draw.rect(self._surface, _ACCENT, row.move(0, _ROW * menu.cursor), border_radius=8)
        for number, item in enumerate(ITEMS):
            text = self._font.render(item, True, _PAPER)
            self._surface.blit(text, text.get_rect(center=row.move(0, _ROW * number).center))

    def _draw_label(self, words: str, height: float, alpha: float) -> None:
        text = self._font.render(words, True, _PAPER)
        label = pygame.Surface((text.width + 32, 44), pygame.SRCALPHA)
        pygame.draw.rect(label, _INK, label.get_rect(), border_radius=12)
        label.blit(text, text.get_rect(center=label.get_rect().center))
        label.set_alpha(round(255 * alpha))
        self._surface.blit(label, label.get_rect(center=(self._surface.width / 2, self._surface.height * height)))
