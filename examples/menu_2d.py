"""A pygame menu with no model: tweens, a spring and a timeline on pygame's own Vector2, Rect and Color.

Up and Down choose, and Escape quits. With `--frames N` it runs without a window and presses Down by itself.
"""

import argparse
import os
from dataclasses import dataclass, field

import esper
import pygame

import gambol

SIZE = (480, 360)
RESTING, CHOSEN = pygame.Color("#2b3350"), pygame.Color("#e4572e")


@dataclass(slots=True)
class Button:
    label: str
    rect: pygame.Rect
    color: pygame.Color = field(default_factory=lambda: pygame.Color(RESTING))


class Menu:
    def __init__(self) -> None:
        labels = ["Play", "Options", "Credits", "Quit"]
        self.buttons = [Button(label, pygame.Rect(-240, 110 + 58 * row, 200, 46)) for row, label in enumerate(labels)]
        self.cursor = pygame.Vector2(112, 0)
        self.title = {"y": 55, "color": pygame.Color("white")}
        self.chosen = 0

        for row, button in enumerate(self.buttons):
            gambol.Tween.to(button, "rect.x", 140, 0.5, "BackOut", delay=0.08 * row)
        bob = [
            gambol.Keyframe(0, {"y": 55, "color": "#FFFFFF"}),
            gambol.Keyframe(0.8, {"y": 45, "color": "#FFC914"}, easing="SineInOut"),
        ]
        gambol.animate(self.title, bob, loop=True, smooth_loop=True, restage_time=0.8).play()
        self.choose(0)

    def choose(self, row: int) -> None:
        """Each call takes over from whatever was moving those properties, so keys can be pressed at any pace."""
        self.chosen = row % len(self.buttons)
        for index, button in enumerate(self.buttons):
            gambol.Tween.to(button, "color", CHOSEN if index == self.chosen else RESTING, 0.2)
            gambol.Tween.to(button, "rect.width", 230 if index == self.chosen else 200, 0.25, "CubicOut")
        gambol.spring(self.cursor, "y", self.buttons[self.chosen].rect.centery, damping=0.5, period=0.3)

    def draw(self, screen: pygame.Surface, fonts: list[pygame.font.Font]) -> None:
        screen.fill("#14172b")
        title = fonts[0].render("Gambol", True, self.title["color"])
        screen.blit(title, title.get_rect(center=(SIZE[0] / 2, self.title["y"])))
        for button in self.buttons:
            pygame.draw.rect(screen, button.color, button.rect, border_radius=10)
            label = fonts[1].render(button.label, True, "white")
            screen.blit(label, label.get_rect(midleft=(button.rect.left + 18, button.rect.centery)))
        pygame.draw.polygon(screen, CHOSEN, [self.cursor + corner for corner in [(0, -10), (16, 0), (0, 10)]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, help="run this many frames without a window")
    parser.add_argument("--picture", help="save the last frame to this file")
    options = parser.parse_args()
    headless = options.frames is not None
    if headless:
        os.environ["SDL_VIDEODRIVER"] = "dummy"

    gambol.install()
    pygame.display.init()
    pygame.font.init()
    screen, clock, menu = pygame.display.set_mode(SIZE), pygame.time.Clock(), Menu()
    fonts = [pygame.font.Font(None, size) for size in (72, 34)]
    frame, running = 0, True
    while running and frame != options.frames:
        frame += 1
        if headless and frame % 40 == 0:
            pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_DOWN))
        for event in pygame.event.get():
            key = event.key if event.type == pygame.KEYDOWN else None
            if key in (pygame.K_UP, pygame.K_DOWN):
                menu.choose(menu.chosen + (1 if key == pygame.K_DOWN else -1))
            running = running and event.type != pygame.QUIT and key != pygame.K_ESCAPE
        esper.process(1 / 60 if headless else clock.tick(60) / 1000)
        menu.draw(screen, fonts)
        pygame.display.flip()

    if options.picture:
        pygame.image.save(screen, options.picture)
    button = menu.buttons[menu.chosen]
    print(f"{button.label}: {button.rect}, {button.color}, cursor at {menu.cursor.y:.0f}")
    pygame.quit()


if __name__ == "__main__":
    main()
