"""Property animation with 10,000 live, timing the whole `esper.process`, beside GSAP and a bare setattr loop.

Run `npm install --prefix benchmarks/peers` once, and then `python benchmarks/tweens.py`.
"""

import cProfile
import gc
import json
import pstats
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import esper
import numpy as np

import gambol

PEERS = Path(__file__).with_name("peers")
ROUNDS = 12
TICKS = 50


class Sprite:
    def __init__(self) -> None:
        self.x = 0.0


@contextmanager
def fresh_world() -> Iterator[None]:
    home = esper.current_world
    esper.switch_world("tween benchmark")
    gambol.install(threads=1)
    try:
        yield
    finally:
        esper.switch_world(home)
        esper.delete_world("tween benchmark")


def tick() -> None:
    esper.process(1 / 60)


def least_seconds(*jobs: Callable[[], object], ticks: int = TICKS) -> list[float]:
    """The CPU time of one call of each job, from the best of several rounds in which they take turns."""
    best = [np.inf] * len(jobs)
    for _ in range(ROUNDS):
        for index, job in enumerate(jobs):
            start = time.process_time()
            for _ in range(ticks):
                job()
            best[index] = min(best[index], (time.process_time() - start) / ticks)
    return best


def gsap_seconds(count: int, expected: list[tuple[float, ...]]) -> float | None:
    """None without node and the peers. It must end where Gambol did."""
    if not (shutil.which("node") and (PEERS / "node_modules" / "gsap").exists()):
        return None
    command = ["node", str(PEERS / "gsap_tweens.mjs"), str(count), str(ROUNDS), str(TICKS)]
    result = json.loads(subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout)
    np.testing.assert_allclose(result["last"], expected, rtol=1e-4)
    return result["seconds"]


def transform_tweens(count: int) -> dict[str, float | None]:
    with fresh_world():
        transforms = [gambol.Transform() for _ in range(count)]
        for index, transform in enumerate(transforms):
            gambol.Tween.to(esper.create_entity(transform), "position", (index, 2, 3), 100 + index % 7, "QuadInOut")
        (ours,) = least_seconds(tick)
    gsap = gsap_seconds(count, [tuple(each.position) for each in transforms[-7:]])
    return {
        "transform_tween": ours / count,
        "gsap_tween": gsap and gsap / count,
        "transform_to_gsap": gsap and ours / gsap,
    }


def attribute_tweens(count: int) -> dict[str, float]:
    with fresh_world():
        sprites = [Sprite() for _ in range(count)]
        others = [Sprite() for _ in range(count)]
        for index, sprite in enumerate(sprites):
            gambol.Tween.to(sprite, "x", index, 100, "QuadInOut")

        def bare_loop() -> None:
            for sprite in others:
                setattr(sprite, "x", 0.5)  # noqa: B010

        ours, bare = least_seconds(tick, bare_loop, ticks=20)
        assert sprites[-1].x > 0
    return {"attribute_tween": ours / count, "bare_setattr": bare / count, "attribute_to_setattr": ours / bare}


def bobbing(count: int) -> list[gambol.Transform]:
    """So many Transforms, which one player moves."""
    transforms = [gambol.Transform() for _ in range(count)]
    for transform in transforms:
        esper.create_entity(transform, gambol.Identity(classes=["bobbing"]))
    curve = gambol.Curve("Bob")
    curve.keyframe(0).value("position", (0, 1, 0), "Smooth").keyframe(1).value("position", (0, 2, 0))
    player = gambol.CurvePlayer(curve, selector="Transform.bobbing", loop=True)
    esper.create_entity(player)
    player.run()
    return transforms


def projection(count: int) -> tuple[float, int]:
    """The seconds and the Python calls of a tick in which one player moves every Transform."""
    with fresh_world():
        transforms = bobbing(count)
        (seconds,) = least_seconds(tick)
        with cProfile.Profile() as profile:
            tick()
        assert all(each.position.y >= 1 for each in transforms)
    return seconds, pstats.Stats(profile).total_calls  # pyright: ignore[reportAttributeAccessIssue]


def turnover(count: int) -> float:
    """The seconds that it adds to a tick when, among so many matches, one is deleted and another created."""
    with fresh_world():
        bobbing(count)
        newest = [esper.create_entity()]

        def replace_one() -> None:
            esper.delete_entity(newest.pop())
            newest.append(esper.create_entity(gambol.Transform(), gambol.Identity(classes=["bobbing"])))
            tick()

        calm, busy = least_seconds(tick, replace_one)
        assert esper.component_for_entity(newest[0], gambol.Transform).position.y >= 1
    return busy - calm


def starting(live: int, started: int = 200) -> float:
    """The seconds to start one tween among so many."""
    with fresh_world():
        entities = [esper.create_entity(gambol.Transform()) for _ in range(live + started)]

        def start(some: list[int]) -> None:
            for entity in some:
                gambol.Tween.to(entity, "position", (1, 2, 3), 100)

        start(entities[:live])
        best = np.inf
        gc.collect()
        for _ in range(ROUNDS):
            before = time.process_time()
            start(entities[live:])
            best = min(best, time.process_time() - before)
            gambol.cancel_animations(entities[live:])
    return best / started


def measure(count: int = 10_000) -> dict[str, float | None]:
    """Seconds for each tween or match in one tick, and ratios. GSAP's are None where it is not installed."""
    (seconds, calls), (_, calls_for_few) = projection(count), projection(10)
    among_few, among_many = starting(100), starting(count)
    turnover_among_few, turnover_among_many = turnover(100), turnover(count)
    return {
        **transform_tweens(count),
        **attribute_tweens(count),
        "projected_match": seconds / count,
        "python_calls_per_match": (calls - calls_for_few) / count,
        "turnover": turnover_among_many,
        "turnover_growth": turnover_among_many / turnover_among_few,
        "start": among_many,
        "start_growth": among_many / among_few,
    }


TARGETS = {
    "transform_to_gsap": 0.5,
    "attribute_to_setattr": 3,
    "python_calls_per_match": 0,
    "turnover_growth": 3,
    "start_growth": 1.5,
}


def main() -> int:
    missed = False
    for name, figure in measure().items():
        if figure is None:
            print(f"{name:24} not measured: run npm install --prefix {PEERS}")
        elif name in TARGETS:
            missed |= figure > TARGETS[name]
            print(
                f"{name:24} {figure:10.2f}     {'MISSED' if figure > TARGETS[name] else 'met'}: at most {TARGETS[name]}"
            )
        else:
            print(f"{name:24} {figure * 1e9:10.1f} ns")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
