"""A property pulled toward a goal by a spring."""

from typing import Any

from ..engine.tracks.easing import Spring
from ..engine.tracks.playback import TrackInstance
from .animation import Animation
from .binding.accessors import Accessor, copy_value
from .binding.binding import accessor_on
from .clock import Clock, as_clock
from .guarded import locked
from .tween import encode_goal
from .world.entities import EntityRef
from .world.history import property_id
from .world.tweens import scheduler_for


class SpringMotion(Animation):
    """A property on its way to a goal, made by `spring`."""

    def __init__(self, *, unscaled: bool, owner: int | None, clock: Clock | None) -> None:
        super().__init__(unscaled=unscaled, owner=owner, clock=clock)
        self._name: Any = None  # the property's path
        self._goal: Any = None
        self._request: tuple[Any, ...] = ()  # the goal's numbers and the Spring, as last asked for

    @property
    def goal(self) -> Any:
        """Where it will settle."""
        return self._goal

    def _drives(self, accessor: Accessor, wanted: str) -> bool:
        """Whether a new call is for the very same property, in the same kind of numbers."""
        is_same = [*map(property_id, self._claimed)] == [*map(property_id, accessor.leaves)]
        return is_same and self._tracks[0].codec.wanted == wanted and self._validate()

    def _hand_over(self, owner: int | None, clock: Clock | None) -> None:
        """Take the owner and the clock of a new call. Without an owner, it keeps the one that it has."""
        has_new_owner = owner is not None and all(ref.entity != owner for ref in self._owner)
        if has_new_owner or clock is not self._parent_clock:
            self._owner = (EntityRef(owner, "owner"),) if has_new_owner else self._owner
            self._scheduler.remove(self)
            self._put_on(clock)
            self._bind(self._scheduler, self._target, self._accessors)
            self._scheduler.add(self)

    def _on_stop(self) -> bool:
        self._write()
        if self._moving and self._clock.time == self._clock.stop_time:  # unless a setter has given it a new goal
            self._finish()
        return False

    def __repr__(self) -> str:
        return f"SpringMotion({self._names[0]!r}, {self._goal!r}, done={self.done})"


@locked
def spring(
    target: Any,
    name: str,
    goal: Any,
    damping: float = 1.0,
    period: float = 0.3,
    *,
    unscaled: bool = False,
    owner: int | None = None,
    clock: Clock | None = None,
) -> SpringMotion:
    """Pull a property toward a goal until it settles. Calling it again retargets the spring, which keeps its velocity.

    `damping` 1 arrives soonest without overshooting, and less bounces. `period` is the seconds of one undamped swing.
    """
    easing = Spring(damping, 0.3 if period is None else period)
    scheduler = scheduler_for(target)
    accessor = accessor_on(target, name)
    codec, numbers = encode_goal(accessor, goal, easing)
    motion = next(iter(scheduler.claimants(accessor)), None)
    if isinstance(motion, SpringMotion) and motion._drives(accessor, codec.wanted):
        motion._hand_over(owner, as_clock(clock))
        motion.unscaled = unscaled
    else:
        motion = SpringMotion(unscaled=unscaled, owner=owner, clock=clock)
        motion._name = name
        track = TrackInstance(codec)
        track.set_value(accessor.numbers(codec))
        motion._bind(scheduler, target, (accessor,))
        motion._set_tracks([track])
        accessor.prepare()
        scheduler.add(motion)
    request = (*numbers, easing)
    if request != motion._request:  # so that a spring that is given its goal every frame still settles
        row = motion._clock
        row.stop_time = motion._tracks[0].start_segment(row.time, numbers, 0.0, easing)
        row.time = 0.0
        row.at_stop = False
        motion._goal = copy_value(goal)
        motion._request = request
    return motion
