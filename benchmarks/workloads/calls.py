"""What the calls that a game makes on every frame cost. They are held against the released build, with --against."""

import math
import timeit
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import esper
from harness.figures import Figure
from harness.shared import shared_file
from harness.timing import once, race
from harness.worlds import World, tick
from pyglm import glm

import gambol

KNIGHT = "conformance/models/KayKitKnight/Knight.glb"
FACE = "conformance/models/AnimatedMorphCube/AnimatedMorphCube.glb"
COUNT = 200  # calls that are timed together

# Each workload prepares a world, yields the work to time, and then checks that it was done.
Workload = Callable[[], Any]
WORKLOADS: list[tuple[str, float, int, Workload]] = []


def _workload(name: str, times_faster: float, calls: int = COUNT) -> Callable[[Any], Any]:
    def register(function: Any) -> Any:
        WORKLOADS.append((name, times_faster, calls, contextmanager(function)))
        return function

    return register


def _knights(count: int = COUNT) -> list[int]:
    model = gambol.load_model(shared_file(KNIGHT))
    entities = [gambol.spawn(model, clip="Idle", skinning="palette") for _ in range(count)]
    tick()
    return entities


def _animator(entity: int) -> gambol.Animator:
    return esper.component_for_entity(entity, gambol.Animator)


def _repeated(statement: str, **names: Any) -> Callable[[], object]:
    timer = timeit.Timer(statement, globals=names)
    return lambda: timer.timeit(COUNT)


def _settle() -> None:
    """All that the next tick would do about new and dead entities, without the posing."""
    esper.clear_dead_entities()
    gambol.install().models  # noqa: B018


@_workload("spawn, palette only, with its adoption", 4)
def _spawn() -> Iterator[Any]:
    model = gambol.load_model(shared_file(KNIGHT))
    _knights(1)

    def work() -> None:
        for number in range(COUNT):
            gambol.spawn(model, clip="Idle", position=(number, 0, 0), skinning="palette")
        _settle()

    yield work
    assert len(gambol.install().instances(model).entities) == COUNT + 1


def _tweens(path: str) -> Iterator[Any]:
    entities = _knights()
    yield lambda: [gambol.Tween.to(entity, path, (1.0, 2.0, 3.0), 1.0) for entity in entities]
    esper.process(1.0)
    assert gambol.bind(entities[-1], path).get() == glm.vec3(1, 2, 3)


_workload("Tween.to on a Transform", 6)(lambda: (yield from _tweens("position")))
_workload("Tween.to on a joint", 6)(lambda: (yield from _tweens("head.position")))


def _steps(name: str, axis: str) -> Iterator[Any]:
    transform = esper.component_for_entity(_knights(1)[0], gambol.Transform)
    yield _repeated(f"transform.{name}.{axis} += 1", transform=transform)
    assert getattr(getattr(transform, name), axis) == COUNT


_workload("euler.y += 1", 6)(lambda: (yield from _steps("euler", "y")))
_workload("position.x += 1", 2)(lambda: (yield from _steps("position", "x")))


@_workload("Writing a joint", 4)
def _joint() -> Iterator[Any]:
    head = _animator(_knights(1)[0]).node("head")
    head.rotation = glm.quat()
    turn = glm.angleAxis(1.0, glm.vec3(0, 1, 0))
    yield _repeated("head.rotation = turn", head=head, turn=turn)
    assert glm.dot(head.rotation, turn) > 0.9999


@_workload("Writing a morph weight", 4)
def _morph() -> Iterator[Any]:
    face = _animator(gambol.spawn(gambol.load_model(shared_file(FACE)))).node(0)
    face.weights[1] = 0.0
    yield _repeated("face.weights[1] = 0.5", face=face)
    assert face.weights[1] == 0.5


@_workload("play with a new fade", 3)
def _play() -> Iterator[Any]:
    animators = [*map(_animator, _knights(COUNT + 1))]
    animators.pop().play("Running_A")  # so that the clip is prepared
    yield lambda: [animator.play("Running_A", fade=0.2) for animator in animators]
    assert all(animator.fading for animator in animators)


def _delete(entities: list[int]) -> Iterator[Any]:
    tick()
    for entity in entities:
        esper.delete_entity(entity)
    yield _settle
    assert not esper.get_component(gambol.Transform)


@_workload("Deleting a child with its parent", 20)
def _delete_children() -> Iterator[Any]:
    parent = esper.create_entity(gambol.Transform())
    yield from _delete([parent, *(esper.create_entity(gambol.Transform(parent=parent)) for _ in range(COUNT))])


@_workload("Deleting an attached prop with its parent", 20)
def _delete_props() -> Iterator[Any]:
    (knight,) = _knights(1)
    props = [esper.create_entity(gambol.Transform(), gambol.Attachment(knight, "head")) for _ in range(COUNT)]
    yield from _delete([knight, *props])


@_workload("Snapshot, restore and checksum of 1,000 with a tween each", 5, calls=1)
def _rollback() -> Iterator[Any]:
    runtime = gambol.install()
    for _ in range(1000):
        entity = gambol.spawn(gambol.sample_model(), clip="Walk", skinning="palette")
        gambol.Tween.to(entity, "position", (1, 1, 1), 100)
    tick()
    before = runtime.checksum()
    for _ in range(2):  # as in a game, earlier snapshots have left memory to use again
        runtime.restore(runtime.snapshot())
        tick()

    def work() -> None:
        runtime.restore(runtime.snapshot())
        runtime.checksum()

    yield work
    assert runtime.checksum() != before


def seconds(workload: Workload) -> float:
    """Of one run in a new world."""
    with World(), workload() as work:
        return once(work)


def calls() -> Iterator[Figure]:
    """Each figure's target is a share of the other build's time, which `builds.compare` puts in."""
    for name, times_faster, count, workload in WORKLOADS:
        (best,) = race(lambda workload=workload: seconds(workload))
        yield Figure(name, best / count, "another build", math.nan, target=1 / times_faster)
