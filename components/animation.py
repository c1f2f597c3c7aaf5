"""What tweens, springs and timelines have in common."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar, cast

from ..engine.construction import already_constructed
from ..engine.tracks.batches import WriteBatch
from ..engine.tracks.playback import TrackInstance, TrackPlayback
from .arguments import as_number
from .binding.accessors import Accessor, AnimationHandle
from .binding.lookup import is_entity
from .guarded import Guarded
from .rewindable import Captured, Rewindable
from .world.entities import EntityRef
from .world.journal import Journal
from .world.state import WorldState

FASTEST = 1e30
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


class Animation(Guarded, Rewindable, AnimationHandle):
    """Tracks on one playhead, each of which drives a property of one target.

    Its world's TweenScheduler lists it while it is live, and advances it while it is moving. When the clock reaches its
    stop, the tick calls `_on_stop`.
    """

    def __init__(self, *, unscaled: bool, owner: int | None) -> None:
        if hasattr(self, "_playback"):
            raise already_constructed(self)
        self._first_snapshot = Journal.next_snapshot
        self._playback = TrackPlayback()
        self._clock = self._playback.clock
        self._clock.unscaled = bool(unscaled)
        self._scheduler: Any = None
        self._target: Any = None
        self._accessors: tuple[Accessor, ...] = ()
        self._names: tuple[Any, ...] = ()  # of the accessors' properties
        self._claimed: tuple[Accessor, ...] = ()  # the accessors' leaves when it last became live
        self._tracks: tuple[TrackInstance, ...] = ()
        self._writes: tuple[Write, ...] = ()
        self._owner = () if owner is None else (EntityRef(owner, "owner"),)
        self._entity_refs: tuple[EntityRef, ...] = self._owner  # the death of any of these cancels it
        self._moving = False
        self._order = 0  # among its world's animations, by when they started
        self._cancellations = 0

    @property
    def speed(self) -> float:
        """How fast its time runs: 0 or more."""
        return self._clock.speed

    @speed.setter
    def speed(self, speed: float) -> None:
        self._before_change()
        self._clock.speed = as_number(speed, "speed", least=0, most=FASTEST)
        self._update_clock()

    @property
    def unscaled(self) -> bool:
        """Whether it ignores `runtime.time_scale`, as a menu should."""
        return self._clock.unscaled

    @unscaled.setter
    def unscaled(self, unscaled: bool) -> None:
        self._before_change()
        self._clock.unscaled = bool(unscaled)

    @property
    def target(self) -> Any:
        """The entity or object that it animates."""
        return self._target

    def _bind(self, scheduler: Any, target: Any, accessors: Sequence[Accessor]) -> None:
        refs = [ref for accessor in accessors for ref in accessor.entity_refs]
        if not refs and is_entity(target):
            refs = [EntityRef(target)]
        self._scheduler = scheduler
        self._target = target
        self._accessors = tuple(accessors)
        self._names = tuple([accessor.name for accessor in accessors])
        self._entity_refs = (*self._owner, *refs)

    def _set_tracks(self, tracks: Sequence[TrackInstance], *, inactive: Sequence[TrackInstance] = ()) -> None:
        """Play a track for each accessor, or none. One that starts inactive has no value yet, so it is not batched."""
        scheduler = self._scheduler
        was_moving = self._moving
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
        for accessor, track, _ in self._writes:
            state = track.states[0]
            if state.dirty and self._moving:
                state.dirty = False
                accessor.set(track.value)

    def _on_stop(self) -> bool:
        """The clock has reached its stop. Set the next one and return True to spend the rest of the tick."""
        raise NotImplementedError

    def _update_clock(self) -> None:
        """Set the clock's range and stop anew, after a setting has changed."""

    @property
    def _is_intact(self) -> bool:
        """Whether its entities live, and its joints are still of their animator's model."""
        return all(self._entity_refs) and not any(accessor.stale for accessor in self._accessors)

    def _validate(self) -> bool:
        """Return whether it is intact. If not, cancel it now, without waiting for the tick."""
        if self._is_intact:
            return True
        self._cancel()
        return False

    def _cancel(self) -> None:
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
        self._playback.set_tracks(self._tracks)

    def _on_recovered(self) -> None:
        """It was live when Ctrl-C cut a tick short, and is moving again."""
        self._clock.at_stop = False  # the kernel will find it there again
        self._update_clock()

    def _on_undone(self) -> None:
        """A snapshot from before it began has been restored."""
        self._cancel()

    def _on_restored(self) -> None:
        """A snapshot in which it was live has been restored."""
