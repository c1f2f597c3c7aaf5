"""Small helpers for the tests of property animation."""

import math
from types import SimpleNamespace

import esper
from pyglm import glm

import gambol


def turned(degrees):
    """About +Y."""
    return glm.angleAxis(math.radians(degrees), glm.vec3(0, 1, 0))


def box(**values):
    return SimpleNamespace(**values)


def tick(seconds, steps=1):
    for _ in range(steps):
        esper.process(seconds / steps)


def placed(*components, **options):
    """A new entity and its Transform."""
    transform = gambol.Transform(**options)
    return esper.create_entity(transform, *components), transform


def ramp(name, *keys, wrap="clamp", easing="Linear"):
    """A curve of one property, from (time, value) pairs."""
    curve = gambol.Curve("ramp", wrap=wrap)
    for time, value in keys:
        curve.keyframe(time).value(name, value, easing=easing)
    return curve


def playing(curve, **options):
    player = gambol.CurvePlayer(curve, **options)
    esper.create_entity(player)
    player.run()
    return player


def angle_between(a, b):
    """Degrees between two rotations."""
    turn = glm.inverse(glm.dquat(a)) * glm.dquat(b)
    return math.degrees(2 * math.atan2(math.hypot(turn.x, turn.y, turn.z), abs(turn.w)))
