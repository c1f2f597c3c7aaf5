"""A property pulled toward a goal by a spring."""

import math
from typing import Any

from ..engine.math.geometry import Quat, to_euler
from ..engine.tracks.codecs import Numbers, is_rotation
from ..engine.tracks.easing import Spring
from ..engine.tracks.playback import TrackInstance
from ..engine.tracks.sampler import SLERP
from .animation import Animation
from .binding.accessors import Accessor, Attribute, copy_value
from .binding.binding import accessor_on
from .clock import Clock, as_clock
from .guarded import locked
from .tween_link import encode_goal
from .world.entities import EntityRef
from .world.history import property_id
from .world.tweens import scheduler_for

_FLOAT32 = 1e-6  # the relative error of a number that has been stored in one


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

    def _head_for(self, goal: Any, numbers: Numbers, easing: Spring, written: Numbers | None) -> None:
        """Start a new segment where it is, or at the value that the game has written."""
        request = (*numbers, easing)
        if request == self._request and written is None:  # so that one that is given its goal every frame still settles
            return
        (track,) = self._tracks
        clock = self._clock
        clock.stop_time = track.start_segment(clock.time, numbers, 0.0, easing)
        if written is not None:
            track.move_spring(written)
            clock.stop_time = track.start_segment(0.0, numbers, 0.0, easing)
        clock.time = 0.0
        clock.at_stop = False
        self._goal = copy_value(goal)
        self._request = request

    def _written_meanwhile(self) -> Numbers | None:
        """Its numbers, with those that the game has written over since the last tick; or None if there are none."""
        (track,) = self._tracks
        leaves = self._accessors[0].leaves
        if not leaves:
            return None
        own = track.numbers
        present = self._scheduler.unshaken_numbers(leaves[0], track.codec)
        is_same = _compare(present, own)
        if not all(is_same):  # the property may be unable to hold them exactly
            stored = _compare(present, _as_stored(leaves[0], track))
            is_same = [one or other for one, other in zip(is_same, stored, strict=True)]
        if all(is_same):
            return None
        if track.codec.blend == SLERP:  # on the side that its velocity is for
            side = sum(now * number for now, number in zip(present, track.states[0].goal, strict=True))
            return [math.copysign(1.0, side) * now for now in present]
        return [number if same else now for number, now, same in zip(own, present, is_same, strict=True)]

    def _on_stop(self) -> bool:
        self._write()
        if self._moving and self._clock.time == self._clock.stop_time:  # unless a setter has given it a new goal
            self._finish()
        return False

    def __repr__(self) -> str:
        return f"SpringMotion({self._accessors[0].name!r}, {self._goal!r}, done={self.done})"


def _compare(numbers: Numbers, others: Numbers) -> list[bool]:
    return [math.isclose(one, other, rel_tol=_FLOAT32) for one, other in zip(numbers, others, strict=True)]


def _as_stored(leaf: Accessor, track: TrackInstance) -> Numbers:
    """What a property reads as once it is given a track's value. Only trying tells what a game's setter keeps of it."""
    codec = track.codec
    value = track.value
    whole = getattr(leaf, "whole", leaf)
    if isinstance(whole, Attribute) and not (whole.plain_setter or leaf.in_snapshots):
        present = leaf.save()
        try:
            leaf.set(value)
            return leaf.numbers(codec)
        finally:
            leaf.load(present)
    if is_rotation(value) and codec.blend != SLERP:
        return to_euler(Quat(value.x, value.y, value.z, value.w))
    return codec.encode(value, leaf.label)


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

    If the game has written the property meanwhile, it goes on from that value.
    `damping` 1 arrives soonest without overshooting, and less bounces. `period` is the seconds of one undamped swing.
    """
    easing = Spring(damping, 0.3 if period is None else period)
    scheduler = scheduler_for(target)
    accessor = accessor_on(target, name)
    codec, numbers = encode_goal(accessor, goal, easing)
    motion = next(iter(scheduler.claimants(accessor)), None)
    if isinstance(motion, SpringMotion) and motion._drives(accessor, codec.wanted):
        written = motion._written_meanwhile()
        motion._hand_over(owner, as_clock(clock))
        motion._clock.unscaled = bool(unscaled)
    else:
        motion = SpringMotion(unscaled=unscaled, owner=owner, clock=clock)
        motion._name = name
        written = None
        track = TrackInstance(codec)
        track.set_value(scheduler.unshaken_numbers(accessor, codec))
        motion._bind(scheduler, target, (accessor,))
        motion._set_tracks([track])
        accessor.prepare()
        scheduler.add(motion)
    motion._head_for(goal, numbers, easing, written)
    return motion
