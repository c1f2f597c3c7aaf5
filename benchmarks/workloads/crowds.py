"""Posing and skinning crowds of the standard character."""

import itertools
import random
from collections.abc import Iterator

import esper
import numpy as np
from harness.figures import Figure, quantity
from harness.shared import VERTICES, standard_model, yardstick_pose, yardstick_skinning
from harness.timing import least, race
from harness.worlds import CROSSFADE, compiled, crossfading, tick

import gambol


def _crossfade(count: int) -> Figure:
    with crossfading(count) as world:
        ours, theirs = race(lambda: world.seconds() / count, lambda: yardstick_pose(count))
        return Figure(f"Crossfade, each of {count:,}", ours, "yardstick", theirs, target=2, note=world.profile())


def crossfade() -> Iterator[Figure]:
    yield _crossfade(1000)


def crossfade_10000() -> Iterator[Figure]:
    yield _crossfade(10_000)


def one_character() -> Iterator[Figure]:
    """The fixed cost of a tick. `rivals.one_character` holds the same against three.js."""
    with crossfading(1) as world:
        ours, theirs = race(lambda: world.seconds(calls=120), lambda: yardstick_pose(1))
    yield Figure("One crossfading character, the tick", ours, "yardstick", theirs)


def skinning() -> Iterator[Figure]:
    """The whole tick, poses included, against a yardstick that only skins and leaves its normals unnormalised."""
    count = 100
    with crossfading(count, skinning="cpu") as world:
        ours, theirs = race(lambda: world.seconds() / (count * VERTICES), lambda: yardstick_skinning(count))
        before = world.vertices()
        tick()
        after = world.vertices()
        assert (after != before).any(axis=(2, 3)).all(), "a character was not skinned"
        assert np.allclose(np.linalg.norm(after[:, 1], axis=-1), 1, atol=1e-4), "the normals are not unit"
        note = world.profile()
    yield Figure(f"Skinning {count} with unit normals, a vertex", ours, "yardstick", theirs, target=0.8, note=note)


def spawning() -> Iterator[Figure]:
    """The `spawn` and `delete_entity` calls count too. Ticks are timed in batches, so that occasional costs show."""
    count = 10_000
    turnover = 10
    batches = {"calls": 10, "repeats": 2}
    model = standard_model()
    controller = compiled(CROSSFADE)
    with crossfading(count) as steady, crossfading(count) as churning:
        living = [entity for entity, _ in esper.get_component(gambol.Animator)]
        places = itertools.cycle(random.Random(1).sample(range(count), count))

        def churn() -> None:
            for place in itertools.islice(places, turnover):
                esper.delete_entity(living[place])
                living[place] = gambol.spawn(model, controller=controller, skinning="palette")
            tick()

        ours, theirs = race(lambda: churning.enter() or least(churn, **batches), lambda: steady.seconds(**batches))
        assert len(churning.every(gambol.Animator)) == count
        churn()
        adoption = churning.runtime.stats()["adoption"]
    workload = f"Spawning and deleting {turnover} a tick among {count:,}"
    yield Figure(workload, ours, "a steady tick", theirs, target=1.25, note=f"adoption {quantity(adoption)}")


def snapshots() -> Iterator[Figure]:
    count = 1000
    with crossfading(count) as world:
        runtime = world.runtime
        ours, theirs = race(lambda: least(lambda: runtime.restore(runtime.snapshot())), world.seconds)
        saved = runtime.snapshot()
        taking, restoring = least(runtime.snapshot), least(lambda: runtime.restore(saved))
        tick()
        first = world.palettes()
        tick()
        runtime.restore(saved)
        tick()
        assert np.array_equal(world.palettes(), first), "the replay differs"
    note = f"snapshot {quantity(taking)}, restore {quantity(restoring)}"
    yield Figure(f"Snapshot and restore of {count:,}", ours, "a tick", theirs, target=2, note=note)
