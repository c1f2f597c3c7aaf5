"""The tick of tweens, springs, timelines, sequences and shakes."""

from collections.abc import Callable, Iterable

from ..components.animation import Animation
from ..components.rewindable import by_start_order
from ..components.world.entities import entity_refs_of
from ..components.world.tweens import TweenScheduler


def tick_tweens(scheduler: TweenScheduler) -> None:
    """Advance every moving animation, write its values, and queue its callbacks."""
    world = scheduler.world
    if scheduler.sleepers.entries:
        scheduler.sleepers.advance(world.dt, world.unscaled_dt, scheduler.wake)
    if not (scheduler.moving.rows or scheduler.entityless):
        return
    _follow_entities(scheduler)
    if stopped := scheduler.moving.run(world.dt, world.unscaled_dt):
        scheduler.stops.handle(stopped)
    _for_each(scheduler.moving.with_callables, lambda animation: animation._playback.call_easings())
    for batch in scheduler.write_batches.values():
        if batch.rows:
            batch.write()
    _for_each(scheduler.unbatched, Animation._write)


def _follow_entities(scheduler: TweenScheduler) -> None:
    """An earlier step of this tick may have deleted an entity, or made an animation's target a component."""
    scheduler.world.sync()
    changes = scheduler.world.changes
    if changes.doomed:
        for animation in changes.watchers_of(changes.doomed, scheduler.live):
            animation._cancel()
    for animation in scheduler.entityless:
        for ref in entity_refs_of(animation._target):
            animation._entity_refs += (ref,)
            changes.watch(ref.entity, animation)
    scheduler.entityless.clear()


def _for_each(animations: Iterable[Animation], work: Callable[[Animation], None]) -> None:
    """Do work that runs the game's code, such as a setter or an easing, which may stop any animation."""
    for animation in sorted(animations, key=by_start_order) if animations else ():
        animation._attempt(work)
