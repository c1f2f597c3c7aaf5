"""The registry of a world's tweens, springs, timelines, sequences and shakes."""

import struct
from collections.abc import Hashable, Iterable, Set
from contextlib import ExitStack
from itertools import chain, filterfalse
from typing import Any
from weakref import WeakKeyDictionary

import esper

from ...engine.tracks.batches import PlaybackBatch, WriteBatch
from ...engine.tracks.codecs import INTEGER, Numbers, ValueCodec
from ..animation import COMPLETED, RUNNING, STOPPED, Animation, Sleep
from ..binding.accessors import Accessor
from ..binding.binding import accessor_on, is_many
from ..binding.lookup import is_entity
from ..clock import Clock, clock_components
from ..guarded import locked
from ..offsets import restorer
from ..rewindable import Captured, by_start_order
from .animation_copies import copy_rows, current_records, digest_records, restore_rows
from .change_tracker import components_of, discard_nested
from .entities import EntityRef
from .history import History
from .sleepers import Sleepers
from .state import Component, Service, WorldState, current_world
from .stops import StopQueue
from .waiters import Waiters

_Entry = tuple[dict[Any, Any], Hashable, Hashable]  # a place where an animation is listed, as `table[key][member]`


class TweenScheduler(Service):
    """Lists the live animations, and the properties that each has claimed. A property has one claimant at a time."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self.live: dict[Animation, Any] = {}  # started and not over, whether moving or paused; see `current_records`
        self.moving = PlaybackBatch()
        self.sleepers = Sleepers()  # moving too, but only waiting
        # In the order of their making. They can play again, so they rewind even while not live.
        self.timelines: WeakKeyDictionary[Any, None] = WeakKeyDictionary()
        self.entityless: dict[Animation, None] = {}  # new, with a target that may become a component before the tick
        self.write_batches: dict[Hashable, WriteBatch] = {}
        self.unbatched: dict[Animation, None] = {}  # moving, with a property that needs a Python call of its own
        self.by_clock: dict[Clock, dict[Animation, Animation]] = {}
        self.shakes: dict[Hashable, dict[Any, Animation]] = {}  # by accessor key
        self.stops = world.service(StopQueue)
        self.waiters = world.service(Waiters)
        self.history = world.service(History)
        self._started = 0  # how many animations have started
        # Each live one's entries, end to end: many small tuples would spread out the game's objects, and slow a tick.
        self._entries: dict[Animation, tuple[Any, ...]] = {}
        self._claims: dict[Hashable, dict[int | None, Animation]] = {}  # by accessor key, then element or None for all
        self._plans: dict[Hashable, dict[Animation, Animation]] = {}  # by accessor key, each sequence by its move
        self._by_object: dict[int, dict[Animation, Animation]] = {}  # by the id of a target, or of a property's holder

    def claimants(self, accessor: Accessor) -> list[Animation]:
        """The animations that drive any part of a property."""
        found: list[Animation] = []
        for leaf in accessor.leaves:
            for key in leaf.keys:
                if claims := self._claims.get(key):
                    elements = claims if leaf.elements is None else (None, *leaf.elements)
                    found += [claims[element] for element in elements if element in claims]
        return found

    def planners(self, accessor: Accessor) -> list[Animation]:
        """The sequences that have a step for any part of a property."""
        return _overlapping(self._plans, accessor)

    def shakes_on(self, accessor: Accessor) -> list[Any]:
        """The shakes of any part of a property, in the order in which their offsets are added."""
        return sorted({*_overlapping(self.shakes, accessor)}, key=by_start_order)

    def all_shakes(self) -> list[Any]:
        return sorted({shake for shakes in self.shakes.values() for shake in shakes}, key=by_start_order)

    def unshaken_numbers(self, accessor: Accessor, codec: ValueCodec) -> Numbers:
        """A property's value without the offsets of its shakes, for an animation to start from."""
        if not self.shakes:
            return accessor.numbers(codec)
        with ExitStack() as undo:
            for shake in reversed(self.shakes_on(accessor)):
                for offset in shake._offsets:
                    undo.callback(restorer(offset.leaf))
                    offset.remove()
            return accessor.numbers(codec)

    def animations_of(self, target: Any) -> list[Animation]:
        """The animations of an entity and its components, or of an object."""
        is_entity = type(target) is int
        objects = components_of(target).values() if is_entity else [target]
        found = [animation for each in objects for animation in self._by_object.get(id(each), {}).values()]
        return found + self.world.changes.watchers_of([target], self.live) if is_entity else found

    def on_clock(self, clock: Clock) -> list[Animation]:
        """The live animations of a Clock in the order of their starts, and then its timelines that stand still."""
        # Not those that are over: whether the game still holds one must change nothing.
        stopped = [each for each in self.timelines if each._parent_clock is clock and each._phase == STOPPED]
        return sorted(self.by_clock.get(clock, ()), key=by_start_order) + stopped

    def add(self, animation: Animation) -> None:
        """Make an animation live, and cancel those that drove its properties."""
        claimed: list[Accessor] = []
        for accessor in animation._accessors:
            for rival in self.claimants(accessor) if animation._claims_properties else ():
                rival._cancel()
            claimed += accessor.leaves
        animation._order = self._started = self._started + 1
        animation._claimed = tuple(claimed)
        animation._phase = RUNNING
        self._register(animation)
        if animation._may_move:
            self.resume(animation)
        if self.stops.started is not None:
            self.stops.note_start(animation)

    def _register(self, animation: Animation) -> None:
        self.live[animation] = None
        for accessor in animation._accessors:
            self.history.begin(accessor)
        entries = self._property_entries(animation, self._claims if animation._claims_properties else self.shakes)
        if clock := animation._parent_clock:
            entries.append((self.by_clock, clock, animation))
        self._entries[animation] = (*chain(*entries),)
        for table, key, member in entries:
            table.setdefault(key, {})[member] = animation
        for ref in animation._entity_refs:
            self.world.changes.watch(ref.entity, animation)
        if animation._only_waits:
            for move in animation._planned_moves():
                self.add_plan(animation, move)
        elif animation._entity_refs == animation._owner:
            self.entityless[animation] = None

    def remove(self, animation: Animation) -> None:
        if animation not in self.live:
            return
        del self.live[animation]
        self.pause(animation)
        for accessor in animation._accessors:
            self.history.end(accessor)
        parts = iter(self._entries.pop(animation, ()))
        for table, key, member in zip(parts, parts, parts, strict=True):
            discard_nested(table, key, member)
        if animation._only_waits:
            for move in animation._planned_moves():
                self.remove_plan(move)
        for ref in animation._entity_refs:
            self.world.changes.unwatch(ref.entity, animation)
        self.entityless.pop(animation, None)
        if self.waiters.by_handle:
            self.waiters.notify(animation)

    def set_entity_refs(self, animation: Animation, refs: tuple[EntityRef, ...]) -> None:
        """Change the entities whose death cancels a live animation."""
        before = {ref.entity for ref in animation._entity_refs}
        after = {ref.entity for ref in refs}
        for entity in after - before:
            self.world.changes.watch(entity, animation)
        animation._entity_refs = refs
        for entity in before - after:
            self.world.changes.unwatch(entity, animation)

    def add_plan(self, sequence: Animation, move: Animation) -> None:
        """List a new move of a live sequence, so that `cancel_animations` finds the sequence by it."""
        for table, key, member in self._property_entries(move, self._plans):
            table.setdefault(key, {})[member] = sequence

    def remove_plan(self, move: Animation) -> None:
        for entry in self._property_entries(move, self._plans):
            discard_nested(*entry)

    def _property_entries(self, animation: Animation, by_key: dict[Any, Any]) -> list[_Entry]:
        """Claims are listed by element, since each has one claimant. The others are listed by animation."""
        entries: list[_Entry] = []
        target = animation._target
        if type(target) is not int and target is not None:  # an entity's are found by watching it
            entries.append((self._by_object, id(target), animation))
        for leaf in animation._claimed:
            if leaf.holder is not target:
                entries.append((self._by_object, id(leaf.holder), animation))
            for key in leaf.keys:
                for member in leaf.elements or (None,) if by_key is self._claims else (animation,):
                    entries.append((by_key, key, member))
        return entries

    def resume(self, animation: Animation) -> None:
        """Have the tick advance a live animation."""
        if animation._moving:
            return
        self._list_moving(animation, self.sleepers.plan(animation, 0) if animation._only_waits else None)

    def resume_waiting(self, animation: Animation, slept: int | None) -> None:
        """Like `resume`, for one from a save. `slept` is the units of time that it had slept, or None if awake."""
        self._list_moving(animation, None if slept is None else self.sleepers.plan(animation, slept))

    def _list_moving(self, animation: Animation, sleep: Sleep | None) -> None:
        animation._moving = True
        if sleep:
            animation._sleep = sleep
            return self.sleepers.add(animation, sleep)
        self.moving.start(animation._playback, animation)
        for accessor, track, batch in animation._writes:
            if batch is not None and accessor.plain_setter:
                batch.start(track.samplers[0], *accessor.plain_setter[1:])
            else:
                self.unbatched[animation] = None

    def pause(self, animation: Animation) -> None:
        if not animation._moving:
            return
        animation._moving = False
        if animation._sleep:
            return self.sleepers.remove(animation)
        self.moving.stop(animation._playback, animation)
        self.unbatched.pop(animation, None)
        for _, track, batch in animation._writes:
            if batch is not None:
                batch.stop(track.samplers[0])

    def advance(self, animation: Animation, seconds: float) -> None:
        """Move one animation on by some of its own seconds, or to its stop."""
        if animation._sleep:
            self.pause(animation)
        animation._playback.advance(seconds)
        self.resume(animation)

    def wake_on_clock(self, clock: Clock) -> None:
        """Its speed is about to change, and may do so on every tick, so the kernel times the rest of their waits."""
        for animation in [*self.sleepers.by_clock.get(clock, ())]:
            self.wake(animation)

    def wake(self, animation: Animation) -> None:
        """Hand a sleeper to the kernel, which finds the very moment of its stop."""
        self.pause(animation)
        self._list_moving(animation, None)

    def batch_for(self, accessor: Accessor, codec: ValueCodec) -> WriteBatch | None:
        """The batch that can write a property, unless doing so might run the game's code."""
        if not (accessor.plain_setter and (codec.is_simple or codec is INTEGER)):
            return None
        setter = accessor.plain_setter[0]
        key = (setter, codec.width, codec.decode)
        if key not in self.write_batches:
            self.write_batches[key] = WriteBatch(setter, codec)
        return self.write_batches[key]

    def entities_changed(self, entities: Set[int]) -> None:
        """An entity that the next tick will delete is reported then. Whether it is also reported now is chance."""
        doomed = self.world.changes.doomed
        for animation in self.world.changes.watchers_of(entities, self.live):
            if not (doomed and any(ref.entity in doomed for ref in animation._entity_refs)):
                animation._validate()

    def capture(self) -> Any:
        records = current_records(self.live)
        stopped = {each: _numbers_only(*each._capture()) for each in self.timelines if each not in self.live}
        return self._started, self.sleepers.now, dict(self.live), copy_rows(records), WeakKeyDictionary(stopped)

    def restore(self, captured: Any) -> None:
        self._started, now, live, rows, stopped = captured or (0, (0, 0), {}, b"", {})
        for animation in [*filterfalse(live.__contains__, [*self.live, *self.timelines])]:
            if animation in stopped:
                self.remove(animation)
            else:
                animation._on_undone()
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
        self.sleepers.now = now
        for animation in changed:
            animation._link_rows()
            self._register(animation)
            if animation._moving:
                self._list_moving(animation, animation._sleep)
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
            if animation._sleep:
                self.sleepers.remove(animation)
        indices = self.by_clock, self.shakes, self._claims, self._plans, self._by_object, self._entries
        for table in (self.moving, self.sleepers, self.unbatched, *indices, *self.write_batches.values()):
            table.clear()
        for animation in [*self.live]:
            self._register(animation)
        for animation in [*self.live]:
            if RUNNING <= animation._phase < COMPLETED:
                animation._on_recovered()
            else:
                self.remove(animation)

    def digest(self) -> bytes:
        current_records(self.live)
        counted = sorted(filterfalse(set(self._doomed()).__contains__, self.live), key=by_start_order)
        digest = digest_records([*filter(None, map(self.live.get, counted))])
        has_times = self.by_clock or self.sleepers.entries or self._plans
        return digest + self._digest_of_times(counted) if has_times else digest

    def _digest_of_times(self, animations: Iterable[Animation]) -> bytes:
        """What changes outside their attributes and rows: their Clocks, and how long they have slept."""
        # A Clock that is a component is known by its entity, and any other by the order of first use.
        numbers = {clock: -entity for entity, clock in clock_components()}
        component_count = len(numbers)
        parts = []
        for place, animation in enumerate(animations):
            for part, each in enumerate([animation, *animation._planned_moves()]):
                if clock := each._parent_clock:
                    number = numbers.setdefault(clock, len(numbers) - component_count)
                    parts.append(struct.pack("<qqqd?", place, part, number, *clock._capture()))
            if animation._sleep:
                parts.append(b"%d %d," % (place, self.sleepers.slept(animation)))
        return b"".join(parts)


def overlap(one: Accessor, other: Accessor) -> bool:
    """Whether two single properties have a part in common."""
    is_same_value = not set(one.keys).isdisjoint(other.keys)
    return is_same_value and not (one.elements and other.elements and set(one.elements).isdisjoint(other.elements))


def _overlapping(by_key: dict[Hashable, dict[Any, Animation]], accessor: Accessor) -> list[Animation]:
    return [
        animation
        for leaf in accessor.leaves
        for key in leaf.keys
        for member, animation in by_key.get(key, {}).items()
        if any(overlap(leaf, other) for other in member._claimed)
    ]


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
    """Stop the tweens, springs, timelines, sequences and shakes of a target, or of one property. None completes."""
    target = int(target) if is_entity(target) else target
    scheduler = scheduler_for(target)
    if name is None:
        found = scheduler.animations_of(target)
        for each in target if is_many(target) else ():
            cancel_animations(each)
    elif type(target) is int and not esper.entity_exists(target):
        found = []
    else:
        accessor = accessor_on(target, name)
        found = scheduler.claimants(accessor) + scheduler.planners(accessor) + scheduler.shakes_on(accessor)
    for animation in found:
        animation._cancel()
