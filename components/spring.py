"""A spring alone."""

from typing import Any

from ..engine.tracks.easing import Spring
from ..engine.tracks.playback import TrackInstance
from .animation import Animation, world_for
from .binding.accessors import Accessor, copy_value
from .binding.binding import accessor_on
from .tween import course
from .world.entities import EntityRef
from .world.tweens import TweenScheduler


class SpringMotion(Animation):
    """A property on its way to a goal, made by `spring`."""

    def __init__(self, *, unscaled: bool, owner: int | None) -> None:
        super().__init__(unscaled=unscaled, owner=owner)
        self._goal: Any = None
        self._aim: tuple[Any, ...] = ()

    @property
    def goal(self) -> Any:
        """Where it will settle."""
        return self._goal

    @property
    def done(self) -> bool:
        """Whether it has settled or was cancelled."""
        return not (self._survives() and self._moving)

    def cancel(self) -> None:
        """Stop where it is."""
        self._cancel()

    def _continues(self, slot: Accessor, wanted: str) -> bool:
        """Whether a new call is for the very same property."""
        mine, theirs = ([(each.key, each.elements, each.name) for each in of] for of in (self._leaves, slot.leaves))
        return mine == theirs and self._playback.strands[0].form.wanted == wanted and self._survives()

    def _reach(self) -> bool:
        self._write()
        self._scheduler.leave(self)
        return False

    def __repr__(self) -> str:
        return f"SpringMotion({self._slots[0].name!r}, {self._goal!r}, done={self.done})"


def spring(
    target: Any,
    name: str,
    goal: Any,
    damping: float = 1.0,
    period: float = 0.3,
    *,
    unscaled: bool = False,
    owner: int | None = None,
) -> SpringMotion:
    """Pull a property toward a goal until it settles. Calling it again retargets the spring, which keeps its velocity.

    `damping` 1 arrives soonest without overshooting, and less bounces. `period` is the seconds of one undamped swing.
    """
    easing = Spring(damping, 0.3 if period is None else period)
    world = world_for(target)
    scheduler, slot = world.service(TweenScheduler), accessor_on(target, name)
    form, numbers = course(slot, goal, easing)
    motion = next(iter(scheduler.claimants(slot)), None)
    if isinstance(motion, SpringMotion) and motion._continues(slot, form.wanted):
        if owner is not None and all(life.entity != owner for life in motion._owner):
            motion._owner = (EntityRef(owner, "owner"),)
            scheduler.leave(motion)
        motion.unscaled = unscaled
    else:
        motion, strand = SpringMotion(unscaled=unscaled, owner=owner), TrackInstance(form)
        strand.hold(slot.numbers(form))
        motion._bind(world, target, (slot,))
        motion._carry([strand])
        slot.prepare()
    if not motion._moving:
        motion._bind(world, motion._target, motion._slots)
        scheduler.enter(motion)
        scheduler.wake(motion)
    aim, head = (*numbers, easing), motion._playback.head
    if aim != motion._aim:  # so that a spring that is given its goal every frame still settles
        head.alarm = motion._playback.strands[0].set_out(head.time, numbers, 0.0, easing)
        motion._goal, motion._aim, head.time, head.rang = copy_value(goal), aim, 0.0, False
    return motion
