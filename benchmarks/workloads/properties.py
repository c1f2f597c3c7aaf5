"""Tweens and curves, as tweens.py measures them; and sequences and coroutines that wait."""

from collections.abc import Callable, Iterator
from functools import partial

import esper
import tweens
from harness.figures import Figure, Skipped
from harness.timing import race
from harness.worlds import World

import gambol

COUNT = 10_000
RUNS = 3


def tween_costs() -> Iterator[Figure]:
    runs = [tweens.measure(COUNT) for _ in range(RUNS)]  # within a run GSAP follows us, so several interleave the two
    for run in runs:
        run["start_among_few"] = run["start"] / run["start_growth"]
        run["turnover_among_few"] = run["turnover"] / run["turnover_growth"]
    best = {name: min(run[name] for run in runs) for name, value in runs[0].items() if value is not None}
    targets = tweens.TARGETS
    bare = ("a bare setattr", best["bare_setattr"])
    assert best["python_calls_per_match"] <= targets["python_calls_per_match"], "a curve runs Python for each match"

    each = f"each of {COUNT:,}"
    yield Figure(f"Attribute tweens, {each}", best["attribute_tween"], *bare, target=targets["attribute_to_setattr"])
    yield Figure(f"One curve on Transforms, {each}", best["projected_match"], *bare, note="no Python call for each")
    few = ("among 100", best["start_among_few"])
    yield Figure(f"Starting a tween among {COUNT:,}", best["start"], *few, target=targets["start_growth"])
    few = ("among 100", best["turnover_among_few"])
    yield Figure(f"Replacing a match among {COUNT:,}", best["turnover"], *few, target=targets["turnover_growth"])
    if "gsap_tween" not in best:
        raise Skipped("for GSAP, install Node.js, and run `npm install --prefix benchmarks/peers`")
    gsap = ("GSAP", best["gsap_tween"])
    yield Figure(f"Transform tweens, {each}", best["transform_tween"], *gsap, target=targets["transform_to_gsap"])


def _waiting_sequence(entity: int) -> object:
    return gambol.Sequence().wait(1e6).to(entity, "scale", 2, 1)


def _waiting_coroutine(entity: int) -> object:
    return gambol.start(gambol.wait(1e6), entity)


def _populated(start: Callable[[int], object], count: int) -> World:
    """Each has the same entities, and one tween that moves, as a game always has something."""
    world = World()
    entities = [esper.create_entity(gambol.Transform()) for _ in range(COUNT)]
    gambol.Tween.to(entities[0], "position.x", 1, 1e6)
    handles = [*map(start, entities[:count])]
    world.seconds(repeats=1)
    assert not any(getattr(handle, "done", True) for handle in handles), "a wait is over"
    return world


def waiting() -> Iterator[Figure]:
    """Any number cost what one does: the time of their heap has to move on."""
    for name, start in ("sequences", _waiting_sequence), ("coroutines", _waiting_coroutine):
        with _populated(start, COUNT) as many, _populated(start, 1) as one, _populated(start, 0) as none:
            sides = [partial(world.seconds, calls=20) for world in (many, one, none)]
            with_many, with_one, with_none = race(*sides, rounds=15)
        workload = f"A tick with {COUNT:,} waiting {name}"
        yield Figure(workload, with_many, "with none", with_none, target=1.25)
        yield Figure(workload, with_many, "with one", with_one, target=1.05)


def tween_ticks() -> Iterator[Figure]:
    """For comparing builds."""
    for name, make, path, goal in (
        ("Transform", lambda: esper.create_entity(gambol.Transform()), "position", (1, 2, 3)),
        ("attribute", tweens.Sprite, "x", 1),
    ):
        with World() as world:
            for _ in range(COUNT):
                gambol.Tween.to(make(), path, goal, 1e6, "QuadInOut")
            (seconds,) = race(world.seconds)
        yield Figure(f"A tick of {COUNT:,} {name} tweens", seconds, "itself", seconds)
