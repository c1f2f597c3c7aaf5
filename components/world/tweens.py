"""The registry of a world's tweens, springs and timelines."""

from collections.abc import Callable, Hashable, Set
from itertools import filterfalse
from typing import Any
from weakref import WeakKeyDictionary

import esper

from ...engine.tracks.batches import PlaybackBatch, WriteBatch
from ...engine.tracks.codecs import ValueCodec
from ..animation import Animation
from ..binding.accessors import Accessor
from ..binding.binding import accessor_on, is_many
from ..binding.lookup import is_entity
from ..guarded import locked
from ..rewindable import Captured, by_start_order
from .animation_copies import copy_rows, current_records, digest_records, restore_rows
from .change_tracker import components_of, discard_nested
from .history import History
from .state import Component, Service, WorldState, current_world


class TweenScheduler(Service):
    """Lists the live animations, and the properties that each has claimed. A property has one claimant at a time."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self.live: dict[Animation, Any] = {}  # started and not over, whether moving or paused; see `current_records`
        self.moving = PlaybackBatch()
        # In the order of their making. They can play again, so they rewind even while not live.
        self.timelines: WeakKeyDictionary[Any, None] = WeakKeyDictionary()
        self.entityless: dict[Animation, None] = {}  # new, with a target that may become a component before the tick
        self.write_batches: dict[Hashable, WriteBatch] = {}
        self.unbatched: dict[Animation, None] = {}  # moving, with a property that needs a Python call of its own
        self.callbacks: list[tuple[float, Callable[[], None]]] = []  # of this tick, each with a time to sort by
        self.history = world.service(History)
        self._started = 0  # how many animations have started
        self._claims: dict[Hashable, dict[int | None, Animation]] = {}  # by accessor key, then element or None for all
        self._by_object: dict[int, dict[Animation, None]] = {}  # by the id of a target, or of a property's holder

    def claimants(self, accessor: Accessor) -> list[Animation]:
        """The animations that drive any part of a property."""
        found: list[Animation] = []
        for leaf in accessor.leaves:
            for key in leaf.keys:
                if claims := self._claims.get(key):
                    elements = claims if leaf.elements is None else (None, *leaf.elements)
                    found += [claims[element] for element in elements if element in claims]
        return found

    def animations_of(self, target: Any) -> list[Animation]:
        """The animations of an entity and its components, or of an object."""
        is_entity = type(target) is int
        objects = components_of(target).values() if is_entity else [target]
        found = [animation for each in objects for animation in self._by_object.get(id(each), ())]
        return found + self.world.changes.watchers_of([target], self.live) if is_entity else found

    def add(self, animation: Animation, *, paused: bool = False) -> None:
        """Make an animation live, and cancel those that drove its properties."""
        claimed: list[Accessor] = []
        for accessor in animation._accessors:
            for rival in self.claimants(accessor):
                rival._cancel()
            claimed += accessor.leaves
        animation._order = self._started = self._started + 1
        animation._claimed = tuple(claimed)
        self._register(animation, moving=not paused)

    def _register(self, animation: Animation, *, moving: bool) -> None:
        self.live[animation] = None
        for accessor in animation._accessors:
            self.history.begin(accessor)
        for table, key, member in self._index_entries(animation):
            table.setdefault(key, {})[member] = animation
        for ref in animation._entity_refs:
            self.world.changes.watch(ref.entity, animation)
        if animation._entity_refs == animation._owner:
            self.entityless[animation] = None
        if moving:
            self.resume(animation)

    def remove(self, animation: Animation) -> None:
        if animation not in self.live:
            return
        del self.live[animation]
        self.pause(animation)
        for accessor in animation._accessors:
            self.history.end(accessor)
        for entry in self._index_entries(animation):
            discard_nested(*entry)
        for ref in animation._entity_refs:
            self.world.changes.unwatch(ref.entity, animation)
        self.entityless.pop(animation, None)

    def _index_entries(self, animation: Animation) -> list[tuple[dict[Any, Any], Hashable, Hashable]]:
        """Each place where an animation is listed, as `table[key][member]`."""
        entries: list[Any] = []
        if type(animation._target) is not int:  # an entity's are found by watching it
            entries.append((self._by_object, id(animation._target), animation))
        for leaf in animation._claimed:
            entries.append((self._by_object, id(leaf.holder), animation))
            for key in leaf.keys:
                for element in leaf.elements or (None,):
                    entries.append((self._claims, key, element))
        return entries

    def resume(self, animation: Animation) -> None:
        """Have the tick advance a live animation."""
        if animation._moving:
            return
        animation._moving = True
        self.moving.start(animation._playback, animation)
        for accessor, track, batch in animation._writes:
            if batch and accessor.plain_setter:
                batch.add(track.samplers[0], *accessor.plain_setter[1:])
            else:
                self.unbatched[animation] = None

    def pause(self, animation: Animation) -> None:
        if not animation._moving:
            return
        animation._moving = False
        self.moving.stop(animation._playback, animation)
        self.unbatched.pop(animation, None)
        for _, track, batch in animation._writes:
            if batch:
                batch.discard(track.samplers[0])

    def batch_for(self, accessor: Accessor, codec: ValueCodec) -> WriteBatch | None:
        """The batch that can write a property, unless doing so might run the game's code."""
        if not (accessor.plain_setter and codec.is_simple):
            return None
        setter = accessor.plain_setter[0]
        key = (setter, codec.width, codec.decode)
        return self.write_batches.get(key) or self.write_batches.setdefault(key, WriteBatch(setter, codec))

    def call_later(self, animation: Animation, callback: Callable[[], object]) -> None:
        """Queue a callback for the tick's end, in time order. It is dropped if the animation is cancelled first."""
        clock = animation._clock
        cancellations = animation._cancellations

        def call() -> None:
            if animation._validate() and cancellations == animation._cancellations:
                callback()

        self.callbacks.append((-round(clock.leftover / (clock.speed or 1.0), 6), call))

    def entities_changed(self, entities: Set[int]) -> None:
        for animation in self.world.changes.watchers_of(entities, self.live):
            animation._validate()

    def capture(self) -> Any:
        records = current_records(self.live)
        stopped = {each: _numbers_only(*each._capture()) for each in self.timelines if each not in self.live}
        return self._started, dict(self.live), copy_rows(records), WeakKeyDictionary(stopped)

    def restore(self, captured: Any) -> None:
        self._started, live, rows, stopped = captured or (0, {}, b"", {})
        self.callbacks.clear()
        for animation in [*filterfalse(live.__contains__, [*self.live, *self.timelines])]:
            self.remove(animation) if animation in stopped else animation._on_undone()
        # One whose attributes are all unchanged is listed rightly as it is.
        changed = [each for each, record in live.items() if not (each in self.live and record.is_current())]
        for animation in changed:
            self.remove(animation)
        for animation, state in [*stopped.items()]:
            animation._restore(state)
        for animation in changed:
            animation._before_change()
            vars(animation).update(live[animation].attributes)
        restore_rows(live.values(), rows)
        for animation in changed:
            animation._playback.set_tracks(animation._tracks)
            moving, animation._moving = animation._moving, False
            self._register(animation, moving=moving)
        for animation in (*changed, *self._doomed()):
            animation._validate()
        for animation in [*self.live]:
            animation._on_restored()

    def _doomed(self) -> list[Animation]:
        """The live animations of entities that the next tick will delete."""
        return self.world.changes.watchers_of(self.world.changes.doomed, self.live)

    def recover(self) -> None:
        """List every live animation afresh."""
        for animation in (*self.moving.owners, *self.live):
            animation._moving = False
        for table in (self.moving, self.unbatched, self._claims, self._by_object, *self.write_batches.values()):
            table.clear()
        for animation in [*self.live]:
            self._register(animation, moving=True)
            animation._on_recovered()

    def digest(self) -> bytes:
        current_records(self.live)
        counted = sorted(filterfalse(set(self._doomed()).__contains__, self.live), key=by_start_order)
        return digest_records([*filter(None, map(self.live.get, counted))])


def _numbers_only(attributes: dict[str, Any], rows: list[bytes]) -> Captured:
    """A stopped timeline's state without references, through which a snapshot would keep the timeline alive."""
    return {name: value for name, value in attributes.items() if isinstance(value, int | float)}, rows


def scheduler_for(target: Any) -> TweenScheduler:
    """The current world's scheduler. A Tween just added to the target starts first, so that the last call wins."""
    world = current_world()
    if type(target) is int:
        for component in components_of(target).values():
            if isinstance(component, Animation) and isinstance(component, Component) and component._world is None:
                world.sync_entity(target)
                break
    return world.service(TweenScheduler)


@locked
def cancel_animations(target: Any, name: str | None = None) -> None:
    """Stop the tweens, springs and timelines of a target, or those that drive one property. None completes."""
    target = int(target) if is_entity(target) else target
    scheduler = scheduler_for(target)
    if name is None:
        found = scheduler.animations_of(target)
        for each in target if is_many(target) else ():
            cancel_animations(each)
    else:
        gone = type(target) is int and not esper.entity_exists(target)
        found = [] if gone else scheduler.claimants(accessor_on(target, name))
    for animation in found:
        animation._cancel()
