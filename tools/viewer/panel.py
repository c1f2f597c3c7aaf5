"""The side panel, the timeline, the skeleton and paths, painted afresh each frame on a transparent sheet."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import pygame
from pyglm import glm

from ..terminal import plain
from .orbit import Orbit
from .scene import Scene
from .sliders import slider_range
from .steering import Steering, paths_of

WIDTH = 240
BAR_HEIGHT = 56
ROW_HEIGHT = 24
_DARK = (36, 41, 56)
_ROW = (54, 61, 82)
_ACCENT = (24, 140, 134)
_BONE = (255, 140, 26)
_BRIGHT = (240, 243, 248)
_DIM = (150, 160, 184)
_INK = (58, 66, 88)
_PAD_RADIUS = 70
_PATHS = (("Wanted path", _ACCENT, 6), ("Chosen path", (214, 60, 120), 2))  # with their widths
_KEYS = "Drag: orbit   Right drag: pan   Wheel: zoom   Space: pause   Arrows: clip, step   S: skeleton   F: frame"

Drag = Callable[[float, float], None]  # takes the pointer's place across and down a control, 0 to 1


class Panel:
    """Paints the controls, and remembers where they are for the mouse."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._text = lru_cache(512)(partial(_text, pygame.font.Font(None, 21)))
        self._sheet = pygame.Surface((1, 1), pygame.SRCALPHA)
        self._buttons: list[tuple[pygame.Rect, Callable[[], None]]] = []
        self._sliders: list[tuple[pygame.Rect, Drag]] = []
        self._held: tuple[pygame.Rect, Drag] | None = None
        self._scroll = self._y = 0
        self._followed: int | None = None

    def covers(self, point: tuple[int, int]) -> bool:
        return point[0] < WIDTH or point[1] >= self._sheet.height - BAR_HEIGHT

    def press(self, point: tuple[int, int]) -> None:
        for area, click in self._buttons:
            if area.collidepoint(point):
                click()
        self._held = next((slider for slider in self._sliders if slider[0].collidepoint(point)), None)
        self.drag(point)

    def drag(self, point: tuple[int, int]) -> None:
        if self._held:
            area, move = self._held
            move(*glm.clamp((glm.vec2(point) - glm.vec2(area.topleft)) / glm.max(glm.vec2(area.size), 1), 0, 1))

    def scroll(self, pixels: int) -> None:
        content = self._y + self._scroll + ROW_HEIGHT
        self._scroll = max(min(self._scroll + pixels, content - self._sheet.height), 0)

    def paint(self, size: tuple[int, int], orbit: Orbit, skeleton: bool, status: str) -> pygame.Surface:
        """The whole overlay."""
        if self._sheet.size != size:
            self._sheet = pygame.Surface(size, pygame.SRCALPHA)
        self._sheet.fill((0, 0, 0, 0))
        self._buttons = []
        self._sliders = []
        view = pygame.Rect(WIDTH, 0, size[0] - WIDTH, size[1] - BAR_HEIGHT)
        to_clip = orbit.view_projection(max(view.width, 1) / max(view.height, 1))
        world = self._scene.transform.world_matrix
        self._paths(view, to_clip, world)
        if skeleton:
            self._skeleton(view, to_clip * world)
        lines = [self._text(line.strip(), _INK) for line in self._scene.log]
        left = view.right - 12 - max([190, *(line.width for line in lines)])
        self._sheet.blits([(line, (left, 10 + 19 * place)) for place, line in enumerate(lines)])
        self._sheet.blit(self._text(status, _INK), (view.left + 12, 10))
        self._timeline(pygame.Rect(WIDTH, view.bottom, view.width, BAR_HEIGHT))
        self._sheet.fill(_DARK, (0, 0, WIDTH, size[1]))
        self._y = -self._scroll
        if steering := self._scene.steering:
            self._pad(steering, orbit.yaw)
        self._controller(steering)
        self._clips()
        return self._sheet

    def _controller(self, steering: Steering | None) -> None:
        scene = self._scene
        controller = self._scene.controller
        if controller is None:
            return
        if controller.parameters or controller.triggers:
            self._heading("Parameters")
        for name, default in controller.parameters.items():
            value = scene.get(name)
            if isinstance(default, bool):
                self._button(f"{name}: {str(bool(value)).lower()}", bool(value), partial(scene.set, name, not value))
            else:
                low, high = (steering and steering.slider_range(name)) or slider_range(controller, name)
                move = partial(self._set_from_slider, name, low, high)
                self._slider(self._row(), f"{name}: {value:.2f}", (value - low) / (high - low), move)
        for name in controller.triggers:
            self._button(f"{name} (trigger)", False, partial(scene.trigger, name))
        for layer in controller.layers:
            self._heading("States" if layer is controller.layers[0] else f"States of {layer.name}")
            current = scene.lead.controller and scene.lead.layer(layer.name).state
            for state in layer.states:
                self._button(state.name, state.name == current, partial(scene.play_state, layer.name, state.name))
        if controller._windows:
            self._heading("Windows")
        for name in controller._windows:
            self._box(self._row(), name, name in scene.lead.windows)

    def _set_from_slider(self, name: str, low: float, high: float, fraction: float) -> None:
        self._scene.set(name, low + (high - low) * round(fraction, 2))

    def _clips(self) -> None:
        clips = self._scene.clips
        playing = self._scene.playing
        area = None
        self._heading("Clips" if clips else "No clips")
        for clip in clips:
            row = self._button(clip.label, clip.index == playing, partial(self._scene.play_clip, clip))
            area = row if clip.index == playing else area
        if area and playing != self._followed:  # bring a newly chosen clip into sight
            self.scroll(min(area.top - ROW_HEIGHT, 0) + max(area.bottom + ROW_HEIGHT - self._sheet.height, 0))
        self._followed = playing

    def _timeline(self, bar: pygame.Rect) -> None:
        scene = self._scene
        self._sheet.fill(_DARK, bar)
        pause = pygame.Rect(bar.left + 4, bar.top + 7, 64, ROW_HEIGHT - 2)
        self._box(pause, "Play" if scene.paused else "Pause", 0)
        self._buttons.append((pause, partial(setattr, scene, "paused", not scene.paused)))
        track = pygame.Rect(pause.right + 6, pause.top, bar.right - pause.right - 16, pause.height)
        self._slider(track, f"{scene.lead.time:.2f} / {scene.duration:.2f} s", scene.lead.phase, scene.scrub)
        self._sheet.blit(self._text(_KEYS, _DIM), (bar.left + 6, bar.top + 36))

    def _skeleton(self, view: pygame.Rect, to_clip: glm.mat4) -> None:
        joints, bones = self._scene.joints()
        points = _projected(joints, view, to_clip)
        for color, width in ((_INK, 5), (_BONE, 3)):
            for parent, child in bones:
                if parent in points and child in points:
                    pygame.draw.line(self._sheet, color, points[parent], points[child], width)
        for point in points.values():
            pygame.draw.circle(self._sheet, _INK, point, 5)
            pygame.draw.circle(self._sheet, _BRIGHT, point, 3)

    def _paths(self, view: pygame.Rect, to_clip: glm.mat4, world: glm.mat4) -> None:
        paths = paths_of(self._scene.lead, world)
        for line, (path, (label, color, width)) in enumerate(zip(paths, _PATHS, strict=True)):
            points = [*_projected(path, view, to_clip).values()]
            if len(points) > 1:
                pygame.draw.lines(self._sheet, color, False, points, width)
                self._sheet.blit(self._text(label, color), (view.left + 12, view.bottom - 44 + 19 * line))
            for point in points:
                pygame.draw.circle(self._sheet, color, point, width + 2)

    def _pad(self, steering: Steering, camera_yaw: float) -> None:
        """A joystick that stays where it is put. Up is away from the camera."""
        scene = self._scene
        x_name, z_name = steering.axes

        def move(across: float, down: float) -> None:
            velocity = steering.velocity_at(2 * glm.vec2(across, down) - 1, camera_yaw)
            scene.set(x_name, velocity.x)
            scene.set(z_name, velocity.z)

        velocity = glm.vec3(scene.get(x_name), 0, scene.get(z_name))
        self._heading(f"Steering: {glm.length(velocity):.1f} m/s")
        area = pygame.Rect(WIDTH // 2 - _PAD_RADIUS, self._y, 2 * _PAD_RADIUS, 2 * _PAD_RADIUS)
        self._y += area.height
        knob = glm.vec2(area.center) + steering.stick_at(velocity, camera_yaw) * _PAD_RADIUS
        pygame.draw.circle(self._sheet, _ROW, area.center, _PAD_RADIUS)
        pygame.draw.circle(self._sheet, _DARK, area.center, 11)
        pygame.draw.circle(self._sheet, _ACCENT, (knob.x, knob.y), 8)
        self._sliders.append((area, move))

    def _row(self) -> pygame.Rect:
        self._y += ROW_HEIGHT
        return pygame.Rect(10, self._y - ROW_HEIGHT, WIDTH - 20, ROW_HEIGHT - 2)

    def _heading(self, text: str) -> None:
        self._y += 8
        self._sheet.blit(self._text(text, _DIM), self._row().move(0, 5))

    def _button(self, label: str, lit: bool, click: Callable[[], None]) -> pygame.Rect:
        area = self._row()
        self._box(area, label, lit)
        self._buttons.append((area, click))
        return area

    def _slider(self, area: pygame.Rect, label: str, fraction: float, move: Callable[[float], None]) -> None:
        self._box(area, label, fraction)
        self._sliders.append((area, lambda across, _: move(across)))

    def _box(self, area: pygame.Rect, label: str, filled: float) -> None:
        if area.colliderect(self._sheet.get_rect()):
            pygame.draw.rect(self._sheet, _ROW, area, border_radius=4)
            if filled > 0:
                pygame.draw.rect(self._sheet, _ACCENT, (area.topleft, (area.width * min(filled, 1), area.height)), 0, 4)
            self._sheet.blit(self._text(label, _BRIGHT), area.move(8, 4), (0, 0, area.width - 12, area.height))


def _projected(points: Sequence[glm.vec3], view: pygame.Rect, to_clip: glm.mat4) -> dict[int, tuple[float, float]]:
    """By their places: the pixels of those in front of the eye, and near enough to the view to draw toward."""
    pixels = {}
    for place, point in enumerate(points):
        x, y, _, w = to_clip * glm.vec4(point, 1)
        if abs(x) + abs(y) < 20 * w:
            pixels[place] = (view.centerx + x / w * view.width / 2, view.centery - y / w * view.height / 2)
    return pixels


def _text(font: pygame.font.Font, text: str, color: tuple[int, int, int]) -> pygame.Surface:
    return font.render(plain(text[:200]), True, color)
