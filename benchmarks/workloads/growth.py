"""Time and memory at ten times the size, for each thing that a game may have very many of."""

import gc
import os
import shutil
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import esper
from harness.figures import Figure
from harness.shared import shared_file
from harness.timing import once, race
from harness.worlds import World, tick

import gambol

LINEAR = 15  # times the cost for ten times the size: a larger case also fits the processor's caches less well
CONSTANT = 1.5
Case = Callable[[int], Callable[[], object]]  # prepares a world for a size, and returns the work to measure


def _players_and_spawns(count: int) -> Callable[[], object]:
    curve = gambol.Curve("bob")
    curve.keyframe(0).value("position.y", 0.0)
    curve.keyframe(1).value("position.y", 1.0)
    for number in range(count):
        player = gambol.CurvePlayer(curve, selector=f"#lamp{number}", loop=True)
        esper.create_entity(gambol.Transform(), gambol.Identity(f"lamp{number}"), player)
        player.run()
    tick()

    def work() -> None:
        for _ in range(count):
            esper.create_entity(gambol.Transform(), gambol.Identity("bullet"))
        tick()

    return work


def _added_events(count: int) -> Callable[[], object]:
    animator = esper.component_for_entity(gambol.spawn(gambol.sample_model(), clip="Walk"), gambol.Animator)
    tick()

    def work() -> None:
        for number in range(count):
            animator.add_event("Walk", 0.5 * number / count, "step")
        tick()

    return work


def _sequence_moves(method: str, count: int) -> Callable[[], object]:
    entities = [esper.create_entity(gambol.Transform()) for _ in range(count)]
    add = getattr(gambol.Sequence().wait(1), method)
    tick()
    return lambda: [add(entity, "position.x", 1, 1) for entity in entities]


def _machine(states: int, tag: float) -> dict[str, Any]:
    return {
        "Parameters": {"P": tag},
        "States": [{"Name": f"S{number}", "Clip": "Walk"} for number in range(states)],
        "Transitions": [{"From": "Any", "To": f"S{number}", "When": f"P == {number}"} for number in range(states)],
    }


def _any_transitions(count: int) -> Callable[[], object]:
    controller = _machine(count, time.time())  # one that no cache has seen
    gambol.spawn(gambol.sample_model(), skinning="palette")
    tick()  # the first makes room for events
    return lambda: (gambol.spawn(gambol.sample_model(), controller=controller, skinning="palette"), tick())


def _deep_instances(count: int) -> Callable[[], object]:
    parent = None
    for _ in range(count):
        parent = gambol.spawn(gambol.sample_model(), parent=parent, skinning="palette")
    tick()
    return lambda: [gambol.install().instances(gambol.sample_model()) for _ in range(5)]


def _controllers_in_turn(count: int) -> Callable[[], object]:
    """The same number of spawns, from dicts, among more controllers."""
    controllers = [_machine(3, number) for number in range(count)]
    for controller in controllers:
        gambol.spawn(gambol.sample_model(), controller=controller, skinning="palette")
    turns = [controllers[number % count] for number in range(400)]
    return lambda: [gambol.spawn(gambol.sample_model(), controller=each, skinning="palette") for each in turns]


def _reloads(folder: str, count: int) -> Callable[[], object]:
    path = shutil.copy(shared_file("conformance/models/Fox/Fox.glb"), folder)
    gambol.spawn(gambol.load_model(path), clip="Run")

    def work() -> None:
        for export in range(1, count + 1):
            os.utime(path, (export, export))
            assert gambol.install().reload().entities
            tick()

    return work


def _seconds(case: Case, count: int) -> float:
    with World():
        work = case(count)
        return once(work)


def _bytes_kept(case: Case, count: int) -> int:
    with World():
        work = case(count)
        tracemalloc.start()
        work()
        gc.collect()
        size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
    return size


def ten_times() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        cases: list[tuple[str, Case, int, float, float]] = [
            ("curve players, and as many spawns", _players_and_spawns, 100, LINEAR, LINEAR),
            ("events added from code", _added_events, 500, LINEAR, LINEAR),
            ("moves of a sequence, in turn", partial(_sequence_moves, "to"), 100, LINEAR, LINEAR),
            ("moves of a sequence, side by side", partial(_sequence_moves, "also"), 100, LINEAR, LINEAR),
            ("states, each with an Any transition", _any_transitions, 100, LINEAR, LINEAR),
            ("instances, each the child of the last", _deep_instances, 200, LINEAR, LINEAR),
            ("controllers on a model, 400 spawns", _controllers_in_turn, 20, CONSTANT, CONSTANT),
            ("reloads of a model", partial(_reloads, folder), 3, LINEAR, CONSTANT),
        ]
        for name, case, count, time_target, memory_target in cases:
            sizes = 10 * count, count
            large, small = race(*(partial(_seconds, case, size) for size in sizes), rounds=3, every_side=True)
            yield Figure(f"{sizes[0]:,} {name}", large, f"{count:,}", small, target=time_target)
            large, small = (_bytes_kept(case, size) for size in sizes)
            yield Figure("The memory that they keep", large, f"{count:,}", small, target=memory_target, unit="B")
