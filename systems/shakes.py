"""Shakes, whose offsets are off from a tick's start until the poses are sampled, so that nothing builds on them."""

from collections.abc import Callable
from functools import partial

from ..components.guarded import locked
from ..components.shake import Shake
from ..components.world.tweens import TweenScheduler


@locked
def remove_shakes(scheduler: TweenScheduler) -> None:
    for shake in reversed(scheduler.all_shakes()):
        scheduler.world.call(_attempt, shake, Shake._remove_offsets)


@locked
def add_shakes(scheduler: TweenScheduler) -> None:
    _add_offsets(scheduler)
    if scheduler.world.deferred:  # a callback may write over an offset, as the next step of a sequence does
        scheduler.stops.call_last(partial(_renew_offsets, scheduler))


@locked
def _renew_offsets(scheduler: TweenScheduler) -> None:
    remove_shakes(scheduler)
    _add_offsets(scheduler)


def _add_offsets(scheduler: TweenScheduler) -> None:
    for shake in scheduler.all_shakes():
        if not shake.done:
            scheduler.world.call(_attempt, shake, Shake._add_offsets)


def _attempt(shake: Shake, work: Callable[[Shake], None]) -> None:
    """A setter that raises ends that shake alone."""
    try:
        work(shake)
    except Exception:
        shake._cancel()
        raise
