"""Spawns and deletes characters that use every feature, tick after tick. Exits with 1 unless memory stays flat."""

import argparse
import gc
import random
import sys
import time
from collections import Counter
from collections.abc import Callable
from types import SimpleNamespace
from typing import NamedTuple

import esper
from harness.resident import resident_bytes

import gambol

DT = 1 / 60
CROWD = 16
TICKS_A_SPAWN = 4  # a character lives for about a second, and some for many
READINGS = 20
WARMING_UP = 4  # pools and heaps find their size during the first few readings


class Reading(NamedTuple):
    resident_bytes: int
    objects: int  # those that the garbage collector tracks
    blocks: int  # every small allocation of Python's, so numbers and strings too


# The crowd differs from one reading to the next by less than this.
ALLOWED_GROWTH = Reading(resident_bytes=2_000_000, objects=500, blocks=2000)


class Behaviour:
    """A script that changes its character's parameters now and then."""

    def __init__(self, game: "Game", animator: gambol.Animator) -> None:
        self._chance = game.chance
        self._seen = game.seen
        self._animator = animator

    def on_update(self, dt: float) -> None:
        if self._chance.random() < 2 * dt:
            self._animator.set("Speed", self._chance.choice((0, 1.5, 4)), damping=self._chance.choice((0, 0.1)))
            if self._chance.random() < 0.2:
                self._animator.trigger("Jump")

    def on_state_enter(self, name: str) -> None:
        self._seen["states"] += 1

    def on_footstep(self) -> None:
        self._seen["footsteps"] += 1


class Game:
    """A crowd in which a random member is replaced every few ticks, often in mid-animation."""

    def __init__(self) -> None:
        self.chance = random.Random(1)
        self.seen = Counter(dict.fromkeys(("states", "footsteps", "tweens", "cues"), 0))
        self._runtime = gambol.install(threads=1)
        self._model = gambol.sample_model()
        self._controller = gambol.Animator(self._model, controller=gambol.sample_controller()).controller
        self._crowd = [self._spawn() for _ in range(CROWD)]

    def _spawn(self) -> tuple[int, ...]:
        chance = self.chance
        skinning = "cpu" if chance.random() < 0.1 else "palette"
        hero = gambol.spawn(self._model, controller=self._controller, skinning=skinning)
        animator = esper.component_for_entity(hero, gambol.Animator)
        prop = esper.create_entity(gambol.Transform(), gambol.Attachment(hero, "RightHand"))
        gaze = esper.create_entity(gambol.Transform(position=(0, 1.5, 2), parent=hero))
        foot = gambol.TwoBone("LeftUpperLeg", "LeftLowerLeg", "LeftFoot", (0.1, 0.2, 0.1))
        esper.add_component(hero, gambol.IK(foot, gambol.LookAt("Head", gaze)))
        esper.add_component(hero, gambol.Scripts(Behaviour(self, animator)))

        walk = gambol.Tween.to(hero, "position", (chance.random(), 0, 1), 0.5, "SineOut", self._count("tweens"))
        walk.then((0, 0, 0), 1.0)
        gambol.spring(gaze, "position", (chance.uniform(-2, 2), 1, 2), damping=0.4)
        gambol.spring(SimpleNamespace(health=0.0), "health", 100, owner=hero)
        keys = [
            gambol.Keyframe(0, {"scale": (1, 1, 1)}, events={"Cue": ()}),
            gambol.Keyframe(0.4, {"scale": (2, 2, 2)}),
        ]
        pulse = gambol.animate(prop, keys)
        pulse.bind("Cue", self._count("cues"))
        pulse.loop = True
        pulse.play()
        self.seen["spawned"] += 1
        return hero, prop, gaze

    def _count(self, name: str) -> Callable[..., None]:
        return lambda *_: self.seen.update([name])

    def run_until(self, tick: int) -> None:
        for number in range(self._runtime.ticks, tick):
            if number % TICKS_A_SPAWN == 0:
                place = self.chance.randrange(CROWD)
                for entity in self.chance.sample(self._crowd[place], len(self._crowd[place])):
                    esper.delete_entity(entity, immediate=self.chance.random() < 0.5)
                self._crowd[place] = self._spawn()
            esper.process(DT)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ticks", type=int, default=1_000_000, help="at least 2,000; by default %(default)s")
    ticks = parser.parse_args().ticks
    if ticks < 100 * READINGS:
        parser.error("a soak of under 2,000 ticks shows nothing")

    game = Game()
    readings = []
    start = time.process_time()
    print(f"{'Tick':>10}{'Resident MB':>13}{'Objects':>10}{'Blocks':>10}{'CPU s':>8}")
    for number in range(1, READINGS + 1):
        game.run_until(tick := ticks * number // READINGS)
        readings.append(now := Reading(resident_bytes(), len(gc.get_objects()), sys.getallocatedblocks()))
        megabytes = now.resident_bytes / 1e6
        seconds = time.process_time() - start
        print(f"{tick:10,}{megabytes:13.2f}{now.objects:10,}{now.blocks:10,}{seconds:8.0f}", flush=True)

    print(", ".join(f"{count:,} {name}" for name, count in game.seen.items()))
    assert all(game.seen.values()), "a feature never ran"
    flat = True
    for name, allowed, values in zip(Reading._fields, ALLOWED_GROWTH, zip(*readings, strict=True), strict=True):
        growth = max(values[WARMING_UP:]) - max(values[:WARMING_UP])
        print(f"{name.replace('_', ' ')}: {growth:+,} after warming up, {'flat' if growth <= allowed else 'GROWING'}")
        flat &= growth <= allowed
    return int(not flat)


if __name__ == "__main__":
    sys.exit(main())
