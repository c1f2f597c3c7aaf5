"""A pygame platformer: a sprite under a controller, and a pause menu on a clock of its own.

The arrow keys run, Space jumps and Escape pauses. With `--frames N` it runs without a window and plays itself.
On the first run, `gambol sprites` draws the hero's sheet from the sample character.
"""

import argparse
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import esper
import pygame

import gambol

SIZE = (640, 360)
RUN_SPEED = 170  # pixels a second
JUMP_SPEED = 440
GRAVITY = 1100
PLATFORMS = [pygame.FRect(0, 320, 640, 40), pygame.FRect(170, 250, 130, 16), pygame.FRect(360, 185, 130, 16)]
COINS = [(120, 285), (240, 210), (430, 145), (570, 285)]
CONTROLLER = {
    "Parameters": {"Speed": 0, "Grounded": True},
    "States": [
        {"Name": "Idle", "Clip": "Idle"},
        {"Name": "Run", "Clip": "Run", "Events": [{"Phase": phase, "Function": "Step"} for phase in (0, 0.5)]},
        {"Name": "Jump", "Clip": "Jump", "Loop": False},
    ],
    "Transitions": [
        {"From": "Any", "To": "Jump", "When": "not Grounded"},
        {"From": "Any", "To": "Run", "When": "Grounded and Speed > 0"},
        {"From": "Any", "To": "Idle", "When": "Grounded and Speed == 0"},
    ],
}


def hero_sheet(folder: Path) -> gambol.SpriteSheet:
    if not (folder / "Hero.json").exists():
        gambol.save_model(folder / "Hero.glb", gambol.sample_model(), ["Idle", "Run", "Jump", "Wave"])
        options = ["--size", "64", "--fps", "15", "--heading", "320", "-o", folder]
        subprocess.run([sys.executable, "-m", "gambol", "sprites", folder / "Hero.glb", *options], check=True)
    return gambol.load_sprites(folder / "Hero.json")


@dataclass(eq=False)
class Dot:
    """A coin, or a puff of dust."""

    place: pygame.Vector2
    radius: float
    color: pygame.Color


class Hero:
    def __init__(self, sheet: gambol.SpriteSheet) -> None:
        in_the_air = gambol.Flipbook(sheet.flipbooks["Jump"].frames[5:13], fps=10)  # less the crouch and the landing
        entity = gambol.spawn(gambol.SpriteSheet({**sheet.flipbooks, "Jump": in_the_air}), controller=CONTROLLER)
        self.animator = esper.component_for_entity(entity, gambol.Animator)
        self.picture = pygame.image.load(sheet.image).convert_alpha()
        self.body = pygame.FRect(30, 260, 20, 60)
        self.fall_speed = 0.0
        self.grounded = True
        self.faces_left = False

    def move(self, run: int, jump: bool, dt: float) -> None:
        """Platforms stop only a fall, so it can jump up through them."""
        self.fall_speed = -JUMP_SPEED if jump and self.grounded else self.fall_speed + GRAVITY * dt
        feet_before = self.body.bottom
        self.body.move_ip(run * RUN_SPEED * dt, self.fall_speed * dt)
        self.body.x = pygame.math.clamp(self.body.x, 0, SIZE[0] - self.body.width)
        floors = [each.top for each in PLATFORMS if each.colliderect(self.body) and feet_before <= each.top + 0.01]
        self.grounded = bool(floors)
        if floors:
            self.body.bottom = floors[0]
            self.fall_speed = 0.0
        self.faces_left = run < 0 if run else self.faces_left
        self.animator.set("Speed", abs(run))
        self.animator.set("Grounded", self.grounded)

    def draw(self, screen: pygame.Surface) -> None:
        """The model's origin, between its feet, is at the centre of the untrimmed frame."""
        frame = self.animator.frame
        image = self.picture.subsurface(frame.rect)
        corner = pygame.Vector2(frame.offset) - pygame.Vector2(frame.size) / 2
        if self.faces_left:
            image = pygame.transform.flip(image, True, False)
            corner.x = -corner.x - image.get_width()
        screen.blit(image, corner + self.body.midbottom)


class Level:
    def __init__(self, sheet: gambol.SpriteSheet) -> None:
        self.clock = gambol.Clock()
        self.hero = Hero(sheet)
        self.coins = [Dot(pygame.Vector2(place), 8, pygame.Color("#ffc914")) for place in COINS]
        self.dots = list(self.coins)
        for coin in self.coins:
            gambol.Tween.to(coin, "place.y", coin.place.y - 8, 0.6, "SineInOut", repeat=-1, yoyo=True, clock=self.clock)
        self.hero.animator.on("Step", self.raise_dust)

    def pause(self, paused: bool) -> None:
        self.clock.paused = paused
        self.hero.animator.speed = 0 if paused else 1

    def update(self, run: int, jump: bool, dt: float) -> None:
        self.hero.move(run, jump, dt)
        for coin in [each for each in self.coins if self.hero.body.inflate(16, 16).collidepoint(each.place)]:
            self.coins.remove(coin)
            self.vanish(coin, rise=40)
            if not self.coins:
                self.hero.animator.play_once("Wave")

    def raise_dust(self, _: gambol.Event) -> None:
        self.dots.append(Dot(pygame.Vector2(self.hero.body.midbottom), 5, pygame.Color("#f4efe6")))
        self.vanish(self.dots[-1], rise=10)

    def vanish(self, dot: Dot, rise: float) -> None:
        gambol.Tween.to(dot, "place.y", dot.place.y - rise, 0.5, "CubicOut", clock=self.clock)
        gambol.Tween.to(dot, "radius", 0, 0.5, "BackIn", lambda: self.dots.remove(dot), clock=self.clock)

    def draw(self, screen: pygame.Surface, font: pygame.font.Font) -> None:
        screen.fill("#9fd0f0")
        for platform in PLATFORMS:
            pygame.draw.rect(screen, "#7a5c44", platform)
            pygame.draw.rect(screen, "#5aa84f", (*platform.topleft, platform.width, 6))
        for dot in self.dots:
            pygame.draw.circle(screen, dot.color, dot.place, dot.radius)
        self.hero.draw(screen)
        screen.blit(font.render(f"Coins left: {len(self.coins)}", True, "#14172b"), (14, 12))


class PauseMenu:
    """It moves on its own clock, while the level's stands still."""

    def __init__(self) -> None:
        self.clock = gambol.Clock()
        self.panel = pygame.Rect(200, -130, 240, 120)
        self.shade = pygame.Color(20, 23, 43, 0)
        self.hint_color = (255, 255, 255)

    def show(self, shown: bool) -> None:
        self.clock.cancel_all()
        gambol.Tween.to(self, "panel.y", 110 if shown else -130, 0.4, "BackOut", clock=self.clock)
        gambol.Tween.to(self, "shade.a", 140 if shown else 0, 0.3, clock=self.clock)
        if shown:
            self.hint_color = (255, 255, 255)
            gambol.Tween.to(self, "hint_color", (255, 201, 20), 0.5, repeat=-1, yoyo=True, clock=self.clock)

    def draw(self, screen: pygame.Surface, font: pygame.font.Font) -> None:
        shade = pygame.Surface(SIZE, pygame.SRCALPHA)
        shade.fill(self.shade)
        screen.blit(shade)
        pygame.draw.rect(screen, "#2b3350", self.panel, border_radius=12)
        for text, color, y in ("Paused", "white", -20), ("Escape to go on", self.hint_color, 20):
            label = font.render(text, True, color)
            screen.blit(label, label.get_rect(center=self.panel.move(0, y).center))


def autopilot(level: Level) -> tuple[int, bool]:
    """Run toward the next coin, and jump when it is above and near."""
    if not level.coins:
        return 0, False
    to_coin = level.coins[0].place - level.hero.body.center
    return (to_coin.x > 4) - (to_coin.x < -4), to_coin.y < -45 and abs(to_coin.x) < 135


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, help="play this many frames without a window")
    parser.add_argument("--picture", help="save the last frame to this file")
    parser.add_argument("--sprites", type=Path, default=Path("platformer_sprites"), help="the folder for the sheet")
    options = parser.parse_args()
    headless = options.frames is not None
    if headless:
        os.environ["SDL_VIDEODRIVER"] = "dummy"

    runtime = gambol.install()
    sheet = hero_sheet(options.sprites)
    pygame.display.init()
    pygame.font.init()
    screen = pygame.display.set_mode(SIZE)
    timer = pygame.time.Clock()
    font = pygame.font.Font(None, 32)
    level = Level(sheet)
    menu = PauseMenu()
    while runtime.ticks != options.frames and not pygame.event.peek(pygame.QUIT):
        dt = 1 / 60 if headless else min(timer.tick(60) / 1000, 0.05)
        if headless and runtime.ticks in (60, 120):
            pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_ESCAPE))
        pressed = [event.key for event in pygame.event.get(exclude=pygame.QUIT) if event.type == pygame.KEYDOWN]
        if pygame.K_ESCAPE in pressed:
            level.pause(not level.clock.paused)
            menu.show(level.clock.paused)
        if not level.clock.paused:
            held = pygame.key.get_pressed()
            keyboard = held[pygame.K_RIGHT] - held[pygame.K_LEFT], pygame.K_SPACE in pressed
            level.update(*(autopilot(level) if headless else keyboard), dt)
        esper.process(dt)
        level.draw(screen, font)
        menu.draw(screen, font)
        pygame.display.flip()

    if options.picture:
        pygame.image.save(screen, options.picture)
    hero = level.hero
    print(
        f"Level: {len(level.coins)} coins left, {hero.animator.state} at {hero.body.centerx:.0f}, {hero.animator.frame}"
    )
    print(f"Dots: {[round(dot.place.y) for dot in level.dots]}")
    print(f"Menu: at {menu.panel.y}, {menu.shade}")
    pygame.quit()


if __name__ == "__main__":
    main()
