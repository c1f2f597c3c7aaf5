"""Sprites under a controller, beside as many crossfading characters."""

import math
from collections.abc import Iterator

import esper
from harness.figures import Figure, quantity
from harness.timing import least, race
from harness.worlds import World, crossfading, phases

import gambol

COUNT = 10_000
_HEADINGS = range(0, 360, 45)
_POINTS = [{"Clip": f"Run_{at}", "X": math.cos(math.radians(at)), "Y": math.sin(math.radians(at))} for at in _HEADINGS]
CONTROLLER = {
    "Parameters": {"Speed": 0, "X": 1, "Y": 0},
    "Triggers": ["Hit"],
    "States": [
        {"Name": "Idle", "Clip": "Idle"},
        {"Name": "Run", "Blend": {"X": "X", "Y": "Y", "Clips": _POINTS}},
        {"Name": "Hit", "Clip": "Hit", "Loop": False},
    ],
    "Transitions": [
        {"From": "Any", "To": "Hit", "When": "Hit"},
        {"From": "Hit", "To": "Idle", "AtEnd": True},
        {"From": "Idle", "To": "Run", "When": "Speed > 0.1"},
        {"From": "Run", "To": "Idle", "When": "Speed <= 0.1"},
    ],
}


def sprites() -> Iterator[Figure]:
    """Half stand, and half run in a blend of eight directions."""
    names = ["Idle", "Hit", *(point["Clip"] for point in _POINTS)]
    sheet = gambol.SpriteSheet({name: gambol.Flipbook([(name, number) for number in range(8)]) for name in names})
    with crossfading(COUNT) as characters, World() as world:
        for _ in range(COUNT):
            gambol.spawn(sheet, controller=CONTROLLER)
        animators = world.every(gambol.Animator)
        for number, (animator, share) in enumerate(zip(animators, phases(COUNT), strict=True)):
            animator.set("Speed", number % 2)
            animator.set("X", math.cos(math.tau * share))
            animator.set("Y", math.sin(math.tau * share))
        ours, theirs = race(world.seconds, characters.seconds)
        world.enter()
        before = [animator.frame for animator in animators]
        esper.process(0.1)
        assert all(each.frame != frame for each, frame in zip(animators, before, strict=True)), "a sprite stands still"
        assert len({name for name, _ in before}) == 1 + len(_POINTS), "a direction is not shown"
        still, blended = (
            least(lambda some=animators[first::2]: [each.frame for each in some], repeats=5) / (COUNT / 2)
            for first in (0, 1)
        )
        note = f"{world.profile()}; reading a frame {quantity(still)}, of a blend {quantity(blended)}"
    yield Figure(f"{COUNT:,} sprites under a controller", ours, "as many crossfades", theirs, target=0.25, note=note)
