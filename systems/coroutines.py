"""The tick of coroutines."""

from functools import partial
from typing import Any

from ..components.rewindable import by_start_order
from ..components.world.coroutines import CoroutineScheduler
from .tweens import tick_tweens


def tick_coroutines(scheduler: CoroutineScheduler) -> None:
    """Queue the coroutines to resume: those whose wait has ended, in time order, and then those that poll."""
    tick_tweens(scheduler)
    if scheduler.ready or scheduler.to_close:
        ready = [(each, each._cancellations) for each in sorted(scheduler.ready, key=by_start_order)]
        scheduler.stops.call_last(partial(_resume, scheduler, ready))


def _resume(scheduler: CoroutineScheduler, ready: list[tuple[Any, int]]) -> None:
    world = scheduler.world
    for each, cancellations in ready:
        # Any that has been resumed meanwhile has had its turn.
        if each._cancellations == cancellations and each._may_resume and not each.done and world.is_current:
            world.call(each._resume)
    for each in [*scheduler.to_close]:
        world.call(each._close)
