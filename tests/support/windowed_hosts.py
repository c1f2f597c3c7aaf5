"""Tweens real Arcade and pyglet objects, draws them, and prints what they held. Run it with ARCADE_HEADLESS set."""

import json
import sys

import arcade
import esper
import pyglet

import gambol
from gambol.testing import fresh_world

window = arcade.Window(32, 32)
MAKERS = {
    "arcade.Sprite": lambda: arcade.SpriteSolidColor(4, 4),
    "arcade.Text": lambda: arcade.Text("a", 0, 0),
    "arcade.Camera2D": lambda: arcade.Camera2D(position=(0, 0)),
    "pyglet.Rectangle": lambda: pyglet.shapes.Rectangle(0, 0, 5, 5),
    "pyglet.Sprite": lambda: pyglet.sprite.Sprite(pyglet.image.create(2, 2)),
    "pyglet.Label": lambda: pyglet.text.Label("a"),
}


def draw(thing):
    if isinstance(thing, arcade.Sprite):
        arcade.draw_sprite(thing)
    else:
        (thing.use if isinstance(thing, arcade.Camera2D) else thing.draw)()


def tweened(kind, goals, read):
    """Its colour starts as (200, 0, 0, 100). Half way, the tweens are half as far again past their goals."""
    thing = MAKERS[kind]()
    if hasattr(thing, "color"):
        thing.color = (200, 0, 0, 100)
    with fresh_world() as runtime:
        snapshot = runtime.snapshot()
        start = getattr(thing, read)
        for name, goal in goals.items():
            goal = getattr(arcade.color, goal) if goal == "BLUE" else goal
            try:
                gambol.Tween.to(thing, name, goal, 1, lambda share: 3 * share)
            except gambol.ArgumentError:
                return "refused"
        seen = []
        for seconds in 0.125, 0.375:
            esper.process(seconds)
            draw(thing)
            value = getattr(thing, read)
            seen.append(repr(tuple(value) if isinstance(value, tuple | list) else value))
        runtime.restore(snapshot)
        back = getattr(thing, read)
        assert back == start or tuple(back) == start, (kind, goals)
    return " ".join(seen)


print(json.dumps([tweened(*case) for case in json.loads(sys.argv[1])]))
