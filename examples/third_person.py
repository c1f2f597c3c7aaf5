"""A playable third-person scene on pygame-ce and moderngl, with a fixed-step loop.

    pip install "gambol[viewer]"
    python examples/third_person.py

WASD or the arrows walk, Shift runs, Space jumps, and a drag turns the camera.
"""

import argparse
import itertools
import math

import esper
import moderngl
import pygame
from pyglm import glm

import gambol
from gambol.tools.gl import Renderer

STEP = 1 / 120  # short enough that no display shows the steps, so nothing needs interpolating
WALK, RUN = 1.2, 3.5  # metres a second, at which the sample's feet hold the ground


class Player:
    """A script. The game moves the entity and sets parameters, and the controller does the rest."""

    def __init__(self) -> None:
        self.wanted = glm.vec3()  # a velocity
        self.speed = self.heading = 0.0
        self.steps = 0

    def on_start(self, entity: int) -> None:
        self.transform = esper.component_for_entity(entity, gambol.Transform)
        self.animator = esper.component_for_entity(entity, gambol.Animator)

    def on_update(self, dt: float) -> None:
        wanted_speed = glm.length(self.wanted)
        self.speed += glm.clamp(wanted_speed - self.speed, -14 * dt, 8 * dt)
        if wanted_speed:
            turn = math.remainder(math.atan2(self.wanted.x, self.wanted.z) - self.heading, math.tau)
            self.heading += glm.clamp(turn, -12 * dt, 12 * dt)
        self.transform.rotation = (0, math.degrees(self.heading), 0)
        self.transform.position += glm.rotateY(glm.vec3(0, 0, self.speed * dt), self.heading)
        self.animator.set("Speed", wanted_speed)

    def on_footstep(self) -> None:
        self.steps += 1  # a game would play a sound


def wanted_velocity(camera_yaw: float) -> glm.vec3:
    held = pygame.key.get_pressed()
    right = (held[pygame.K_d] or held[pygame.K_RIGHT]) - (held[pygame.K_a] or held[pygame.K_LEFT])
    back = (held[pygame.K_s] or held[pygame.K_DOWN]) - (held[pygame.K_w] or held[pygame.K_UP])
    if not (right or back):
        return glm.vec3()
    speed = RUN if held[pygame.K_LSHIFT] or held[pygame.K_RSHIFT] else WALK
    return glm.rotateY(glm.normalize(glm.vec3(right, 0, back)), camera_yaw) * speed


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--frames", type=int, help="stop after this many frames of 1/60 s")
parser.add_argument("--screenshot", help="save the last frame to this file")
options = parser.parse_args()

pygame.display.init()
pygame.display.gl_set_attribute(pygame.GL_CONTEXT_MAJOR_VERSION, 3)
pygame.display.gl_set_attribute(pygame.GL_CONTEXT_MINOR_VERSION, 3)
pygame.display.gl_set_attribute(pygame.GL_CONTEXT_PROFILE_MASK, pygame.GL_CONTEXT_PROFILE_CORE)
pygame.display.gl_set_attribute(pygame.GL_DEPTH_SIZE, 24)
pygame.display.set_caption("WASD: walk   Shift: run   Space: jump   Drag: look")
size = pygame.display.set_mode((960, 600), pygame.OPENGL | pygame.DOUBLEBUF).size
context = moderngl.create_context()
renderer = Renderer(context, ground=0.0)

runtime = gambol.install()
model, player = gambol.sample_model(), Player()
hero = gambol.spawn(model, controller=gambol.sample_controller(), skinning="palette")
esper.add_component(hero, gambol.Scripts(player))
for place in range(12):  # a ring of onlookers, drawn in the same calls as the hero
    spot = glm.rotateY(glm.vec3(0, 0, -6), math.radians(place * 30))
    onlooker = gambol.spawn(model, clip="Wave", position=spot, rotation=(0, place * 30, 0), skinning="palette")
    esper.component_for_entity(onlooker, gambol.Animator).seek(place * 0.7 % 2.4)
esper.process(0)

clock, unplayed, camera_yaw, playing = pygame.time.Clock(), 0.0, 0.3, True
for frame in itertools.count(1):
    for event in pygame.event.get():
        if event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE):
            playing = False
        elif event.type == pygame.KEYDOWN and event.key == pygame.K_SPACE:
            player.animator.trigger("Jump")
        elif event.type == pygame.MOUSEMOTION and any(event.buttons):
            camera_yaw -= event.rel[0] * 0.008
    player.wanted = wanted_velocity(camera_yaw)

    unplayed += 1 / 60 if options.frames else min(clock.tick(120) / 1000, 0.25)
    while unplayed >= STEP:
        esper.process(STEP)
        unplayed -= STEP

    target = player.transform.world_position + glm.vec3(0, 1.1, 0)
    eye = target + glm.rotateY(glm.vec3(0, 1.2, 4.5), camera_yaw)
    lens = glm.perspective(math.radians(45), size[0] / size[1], 0.1, 200)
    view_projection = lens * glm.lookAt(eye, target, glm.vec3(0, 1, 0))
    context.clear()
    renderer.draw_backdrop(view_projection)
    renderer.draw(runtime, view_projection)
    if frame == options.frames or not playing:
        break
    pygame.display.flip()

if options.screenshot:
    pygame.image.save(pygame.image.frombytes(context.screen.read(), size, "RGB", True), options.screenshot)
print(f"{player.steps} footsteps, {glm.length(player.transform.world_position):.1f} m from the start")
