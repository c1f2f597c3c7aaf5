"""A game's whole frame: a crowd steered from numpy, with spawns, deaths and tweens, against the tick alone."""

import time
from collections import deque
from collections.abc import Iterator

import esper
import numpy as np
from harness.figures import Figure, quantity
from harness.shared import shared_file
from harness.worlds import DT, World, phases, tick

import gambol

from .calls import KNIGHT

COUNT = 2000
CHURN = 10  # knights spawned, and deleted, in a frame
TWEENS = 50
SWORD = "conformance/models/SimpleMorph/SimpleMorph.gltf"  # any small rigid model will do
JOINTS = ["hips", "chest", "head"]
JOINTS += [
    f"{name}.{side}" for name in ("upperarm", "lowerarm", "hand", "upperleg", "lowerleg", "foot") for side in "lr"
]
_CLIPS = [{"Clip": "Idle", "X": 0}, {"Clip": "Walking_A", "X": 1}, {"Clip": "Running_A", "X": 3}]
_CONTROLLER = {"Parameters": {"Speed": 2}, "States": [{"Name": "Move", "Blend": {"X": "Speed", "Clips": _CLIPS}}]}


class Game:
    def __init__(self, world: World) -> None:
        self.world = world
        self.knight = gambol.load_model(shared_file(KNIGHT))
        self.sword = gambol.load_model(shared_file(SWORD))
        self.controller = gambol.Animator(self.knight, controller=_CONTROLLER).controller
        self.crowd = world.runtime.crowd([self._spawn() for _ in range(COUNT)])
        for animator, phase in zip(world.every(gambol.Animator), phases(COUNT), strict=True):
            animator.phase = phase
        self.headings = np.array(phases(COUNT)) * 360
        self.speeds = 1.2 + 1.6 * np.array(phases(COUNT))[::-1]
        self.crowd.set("Speed", self.speeds)
        self.visitors: deque[tuple[int, int]] = deque()
        self.joints = np.zeros(0)
        self.frames = 0
        self.spawn()

    def _spawn(self) -> int:
        return gambol.spawn(self.knight, controller=self.controller, skinning="palette")

    def steer(self) -> None:
        crowd = self.crowd
        self.headings += 30 * DT
        angles = np.radians(self.headings)
        positions = crowd.positions()
        positions[:, 0] += np.sin(angles) * self.speeds * DT
        positions[:, 2] += np.cos(angles) * self.speeds * DT
        crowd.set_positions(positions)
        crowd.set_headings(self.headings)
        crowd.set("Speed", self.speeds)

    def spawn(self) -> None:
        for _ in range(CHURN):
            knight = self._spawn()
            renderer = gambol.SkinnedMeshRenderer(self.sword, skinning="palette")
            sword = esper.create_entity(gambol.Transform(), renderer, gambol.Attachment(knight, "handslot.r"))
            self.visitors.append((knight, sword))

    def delete(self) -> None:
        for _ in range(CHURN):
            for entity in self.visitors.popleft():
                esper.delete_entity(entity)

    def tween(self) -> None:
        self.frames += 1
        first = self.frames * TWEENS % COUNT
        for entity in self.crowd.entities[first : first + TWEENS].tolist():
            gambol.Tween.to(entity, "scale", 1 + self.frames % 3 / 10, 0.25)

    def read(self) -> None:
        self.joints = self.crowd.node_positions(JOINTS)

    def frame(self) -> list[float]:
        """The seconds of each of `PARTS`."""
        self.world.enter()
        times = [time.thread_time()]
        for part in (self.steer, self.spawn, self.delete, self.tween, tick, self.read):
            part()
            times.append(time.thread_time())
        return np.diff(times).tolist()


PARTS = ("steering", "spawning", "deleting", "starting tweens", "the tick, with adoption", "reading joints")


def busy_frame(rounds: int = 20, frames: int = 50) -> Iterator[Figure]:
    """Medians, with the garbage collector on. The steady world has the same crowd, and only ticks."""
    with World() as steady, World() as busy:
        game = Game(busy)
        steady.enter()
        Game(steady)
        for _ in range(frames):
            game.frame()
        ticks = []
        parts = []
        for _ in range(rounds):
            steady.enter()
            for _ in range(frames // 2):
                start = time.thread_time()
                tick()
                ticks.append(time.thread_time() - start)
            parts += [game.frame() for _ in range(frames)]
        before = game.joints
        game.frame()
        assert game.joints.shape == (COUNT, 15, 3) and (game.joints != before).any(axis=2).all(), "a joint stands still"
        assert all(len(each.layer(0).clip_weights) > 1 and each.state == "Move" for each in busy.every(gambol.Animator))
        assert len(busy.every(gambol.Attachment)) == CHURN and len(busy.every(gambol.Animator)) == COUNT + CHURN
    totals = np.sum(parts, axis=1)
    median = float(np.median(totals))
    note = ", ".join(f"{name} {quantity(each)}" for name, each in zip(PARTS, np.median(parts, axis=0), strict=True))
    yield Figure(
        f"A busy frame of {COUNT:,} Knights", median, "a steady tick", float(np.median(ticks)), target=2, note=note
    )
    yield Figure("Its 99th percentile", float(np.percentile(totals, 99)), "its median", median, target=2)
