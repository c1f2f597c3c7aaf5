"""What tweens, springs, timelines, sequences, shakes and coroutines have in common."""

import math
from collections.abc import Callable, Generator, Iterable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar, cast

from ..engine.construction import already_constructed
from ..engine.tracks.batches import WriteBatch
from ..engine.tracks.playback import TrackInstance, TrackPlayback
from .arguments import as_number
from .binding.accessors import Accessor, AnimationHandle
from .binding.lookup import is_entity
from .clock import FASTEST, Clock, as_clock
from .guarded import Guarded
from .rewindable import Captured, Rewindable
from .world.entities import EntityRef
from .world.journal import Journal
from .world.state import WorldState

# Its phases. It is *live* while RUNNING, and while AWAITING_CALLBACK: at a stop, with a call queued for the tick's end.
STOPPED, RUNNING, AWAITING_CALLBACK, COMPLETED, CANCELLED = range(5)
_is_stale = attrgetter("stale")
_T = TypeVar("_T")


def setting(attribute: str, check: Callable[[Any], _T], doc: str) -> _T:
    """A property that stores a checked value in an attribute, and then calls its owner's `_update_clock`."""

    def assign(owner: Any, value: Any) -> None:
        checked = check(value)
        owner._before_change()
        setattr(owner, attribute, checked)
        owner._update_clock()

    return cast(_T, property(attrgetter(attribute), assign, doc=doc))


class Write(NamedTuple):
    """A track whose property no kernel can reach, so that Python writes it."""

    accessor: Accessor
    track: TrackInstance
    batch: WriteBatch | None  # that writes it together with others, if it is a plain attribute or key


class Sleep(NamedTuple):
    """The times, as `Sleepers` counts them, between which no tick visits an animation."""

    since: int
    until: int
    unscaled: bool


class Animation(Guarded, Rewindable, AnimationHandle):
    """Tracks on one playhead, each of which drives a property of one target.

    Its world's TweenScheduler lists it while it is live, and advances it while it is moving. When the clock reaches its
    stop, the tick calls `_on_stop`.
    """

    _claims_properties = True
    _only_waits = False  # it has no tracks, so it can sleep until its stop
    _sleep: Sleep | None = None

    def __init__(self, *, unscaled: bool, owner: int | None, clock: Clock | None) -> None:
        if hasattr(self, "_playback"):
            raise already_constructed(self)
        self._first_snapshot = Journal.next_snapshot
        self._playback = TrackPlayback()
        self._clock = self._playback.clock
        if unscaled:
            self._clock.unscaled = True
        self._parent_clock: Clock | None = None  # the game's Clock, whereas `_clock` is its own row for the kernel
        self._scheduler: Any = None
        self._target: Any = None
        self._accessors: tuple[Accessor, ...] = ()
        self._claimed: tuple[Accessor, ...] = ()  # the accessors' leaves when it last became live
        self._tracks: tuple[TrackInstance, ...] = ()
        self._writes: tuple[Write, ...] = ()
        self._owner = () if owner is None else (EntityRef(owner, "owner"),)
        self._entity_refs: tuple[EntityRef, ...] = self._owner  # the death of any of these cancels it
        self._phase = STOPPED
        self._paused = False
        self._moving = False  # it is running, and neither it nor its Clock is paused
        self._order: float = 0  # among its world's animations, by when they started
        self._cancellations = 0  # a queued callback is dropped if this has grown since
        if clock is not None:
            self._put_on(as_clock(clock))

    def pause(self) -> None:
        """Stand still until `resume`. It keeps its claim on what it drives."""
        self._before_change()
        self._paused = True
        self._update_moving()

    def resume(self) -> None:
        """Go on after `pause`."""
        self._before_change()
        self._paused = False
        self._update_moving()

    def cancel(self) -> None:
        """Stop where it is, and complete nothing."""
        self._before_change()
        self._cancel()

    @property
    def paused(self) -> bool:
        """Whether it waits for `resume`. Its clock has a `paused` of its own."""
        return self._paused

    @property
    def done(self) -> bool:
        """Whether it is over: completed or cancelled."""
        if self._phase == STOPPED:
            return not self._is_intact
        return self._phase >= COMPLETED or not self._validate()

    @property
    def cancelled(self) -> bool:
        """Whether it was stopped before its end: by hand, by a later claim, or by a deletion."""
        return self.done and self._phase != COMPLETED

    @property
    def clock(self) -> Clock | None:
        """The Clock that it was given."""
        return self._parent_clock

    def __await__(self) -> Generator[Any, None, bool]:
        """In a coroutine of `gambol.start`, wait until it is done. The result is False if it was cancelled."""
        while not self.done:
            yield self
        return not self.cancelled

    @property
    def speed(self) -> float:
        """How fast its time runs: 0 or more."""
        return self._clock.speed

    @speed.setter
    def speed(self, speed: float) -> None:
        self._set_rate(as_number(speed, "speed", least=0, most=FASTEST), self._clock.unscaled)

    @property
    def unscaled(self) -> bool:
        """Whether it ignores `runtime.time_scale`, as a menu should."""
        return self._clock.unscaled

    @unscaled.setter
    def unscaled(self, unscaled: bool) -> None:
        self._set_rate(self._clock.speed, bool(unscaled))

    @property
    def target(self) -> Any:
        """The entity or object that it animates."""
        return self._target

    def _set_rate(self, speed: float, unscaled: bool) -> None:
        self._before_change()
        if self._sleep:  # the time so far has passed at the old rate
            self._scheduler.pause(self)
        self._clock.speed = speed
        self._clock.unscaled = unscaled
        self._update_clock()
        self._update_moving()

    @property
    def _total_speed(self) -> float:
        parent = self._parent_clock
        return self._clock.speed * parent._row.speed if parent else self._clock.speed

    def _put_on(self, clock: Clock | None) -> None:
        """Run on a Clock, or on none. Call this only while it is not live."""
        self._parent_clock = clock
        self._playback.playhead.shared = clock and clock._row
        if clock and self._scheduler:
            clock._schedulers.add(self._scheduler)

    @property
    def _may_move(self) -> bool:
        parent = self._parent_clock
        return self._phase == RUNNING and not self._paused and not (parent and parent._paused)

    def _update_moving(self) -> None:
        """Start or stop advancing, after its phase has changed, or it or its Clock was paused or resumed."""
        if self._may_move:
            self._scheduler.resume(self)
        elif self._moving:
            self._scheduler.pause(self)

    def _bind(self, scheduler: Any, target: Any, accessors: Sequence[Accessor]) -> None:
        refs: tuple[EntityRef, ...] = ()
        for accessor in accessors:
            refs += accessor.entity_refs
        if not refs and is_entity(target):
            refs = (EntityRef(target),)
        self._scheduler = scheduler
        self._target = target
        self._accessors = tuple(accessors)
        self._entity_refs = self._owner + refs
        if self._parent_clock:
            self._parent_clock._schedulers.add(scheduler)

    def _set_tracks(self, tracks: Sequence[TrackInstance], *, inactive: Sequence[TrackInstance] = ()) -> None:
        """Play a track for each accessor, or none. One that starts inactive has no value yet, so it is not batched."""
        scheduler = self._scheduler
        was_moving = self._moving
        if was_moving:
            scheduler.pause(self)
        self._tracks = tuple(tracks)
        self._playback.set_tracks(self._tracks)
        writes = []
        for accessor, track in zip(self._accessors, tracks):  # noqa: B905 (there may be no tracks)
            if not accessor.connect_sinks(track.samplers, track.codec):
                batch = None if track in inactive else scheduler.batch_for(accessor, track.codec)
                writes.append(Write(accessor, track, batch))
        self._writes = tuple(writes)
        if was_moving:
            scheduler.resume(self)

    def _write(self) -> None:
        """Write the values that no kernel can, if they were evaluated since the last write."""
        for accessor, track, batch in self._writes:
            state = track.states[0]
            if state.dirty and STOPPED < self._phase < COMPLETED:
                state.dirty = batch is not None  # as its batch would leave it
                accessor.set(track.value)

    def _call_easings_and_write(self) -> None:
        self._playback.call_easings()
        self._write()

    def _attempt(self, work: Callable[["Animation"], None]) -> None:
        """If it is moving, do work that runs the game's code, such as a setter. An error ends this animation alone."""
        try:
            if self._moving:
                work(self)
        except Exception as error:
            self._cancel()
            self._scheduler.world.errors.append(error)

    def _planned_moves(self) -> Iterable["Animation"]:
        """Of a sequence: the tweens that it has yet to finish."""
        return ()

    @property
    def _follows_group(self) -> bool:
        """Whether it drives the members of a group, which may change unannounced."""
        return self._accessors != self._claimed

    def _running_together(self) -> Sequence["Animation"]:
        """Itself, and the animations that are cancelled with it."""
        return (self,)

    def _on_stop(self) -> bool:
        """The clock has reached its stop. Set the next one and return True to spend the rest of the tick."""
        raise NotImplementedError

    def _update_clock(self) -> None:
        """Set the clock's range and stop anew, after a setting has changed."""

    @property
    def _is_intact(self) -> bool:
        """Whether its entities live, and its joints are still of their animator's model."""
        return all(self._entity_refs) and not any(map(_is_stale, self._accessors))

    def _validate(self) -> bool:
        """Return whether it is intact. If not, cancel it now, without waiting for the tick."""
        if self._is_intact:
            return True
        self._cancel()
        return False

    def _finish(self) -> None:
        self._phase = COMPLETED
        self._scheduler.remove(self)

    def _await_callback(self, callback: Callable[[], object]) -> None:
        """Stand at the stop, and call back at the tick's end. An earlier callback can still cancel it."""
        self._phase = AWAITING_CALLBACK
        self._scheduler.pause(self)
        self._scheduler.stops.call_later(self, callback)

    def _cancel(self) -> None:
        if self._phase < COMPLETED:
            self._phase = CANCELLED
        self._cancellations += 1
        if self._scheduler is not None:
            self._scheduler.remove(self)

    def _rows(self) -> list[Any]:
        return [self._clock, *[state for track in self._tracks for state in track.states]]

    def _before_change(self, world: WorldState | None = None) -> None:
        scheduler = self._scheduler
        if scheduler is None or self not in scheduler.live:
            super()._before_change(scheduler.world if scheduler else world)

    def _revert(self, captured: Captured) -> None:
        self._on_undone()
        self._restore(captured)
        self._link_rows()

    def _link_rows(self) -> None:
        """Point the playhead at what the attributes say, after they were restored."""
        self._playback.set_tracks(self._tracks)
        self._put_on(self._parent_clock)

    def _on_recovered(self) -> None:
        """It was live when Ctrl-C cut a tick short."""
        self._clock.at_stop = False  # the kernel will find it there again
        if self._phase == AWAITING_CALLBACK:  # which may or may not be queued, so it is called off and queued anew
            self._cancellations += 1
            self._phase = RUNNING
        self._update_clock()
        self._update_moving()

    def _on_undone(self) -> None:
        """A snapshot from before it began has been restored."""
        self._cancel()

    def _on_restored(self) -> None:
        """A snapshot in which it was live has been restored."""
        if self._phase == AWAITING_CALLBACK:  # the snapshot was taken among the callbacks, before its own
            self._phase = RUNNING
            self._update_moving()


class Waiting(Animation):
    """An animation with no tracks of its own, whose clock times its waits."""

    _only_waits = True

    def __init__(self, *, unscaled: bool, owner: int | None, clock: Clock | None) -> None:
        super().__init__(unscaled=unscaled, owner=owner, clock=clock)
        self._sleep = None

    def _wait(self, seconds: float) -> None:
        """Reach a stop after some seconds, counted from the moment at hand."""
        self._scheduler.pause(self)
        clock = self._clock
        clock.time = 0.0
        clock.stop_time = seconds
        clock.at_stop = False
        self._update_moving()
        if seconds < math.inf:
            self._scheduler.stops.note_start(self)
