"""The tick of tweens, springs and timelines."""

from collections.abc import Callable, Iterable
from operator import itemgetter

from ..components.animation import Animation
from ..components.rewindable import by_start_order
from ..components.world.entities import entity_refs_of
from ..components.world.tweens import TweenScheduler


def tick_tweens(scheduler: TweenScheduler) -> None:
    """Advance every moving animation, write its values, and queue its callbacks."""
    world = scheduler.world
    _follow_entities(scheduler)
    _for_each(scheduler.moving.run(world.dt, world.unscaled_dt), _handle_stops)
    _for_each(scheduler.moving.with_callables, lambda animation: animation._playback.call_easings())
    for batch in scheduler.write_batches.values():
        if batch.holders.rows:
            batch.write()
    _for_each(scheduler.unbatched, Animation._write)
    if scheduler.callbacks:
        world.deferred += [callback for _, callback in sorted(scheduler.callbacks, key=itemgetter(0))]
        scheduler.callbacks.clear()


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


def _handle_stops(animation: Animation) -> None:
    """Handle the stop that the clock has reached, then advance by the time left in this tick, as often as it takes."""
    clock = animation._clock
    while clock.at_stop and animation._moving:
        clock.at_stop = False
        if animation._on_stop() and animation._moving:
            animation._playback.advance(clock.leftover)


def _for_each(animations: Iterable[Animation], work: Callable[[Animation], None]) -> None:
    """Do work that runs the game's code, such as a setter or an easing, which may raise or stop any animation."""
    for animation in sorted(animations, key=by_start_order) if animations else ():
        try:
            if animation._moving:
                work(animation)
        except Exception as error:
            animation._cancel()
            animation._scheduler.world.errors.append(error)
