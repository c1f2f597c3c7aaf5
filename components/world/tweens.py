"""A world's tweens, springs and timelines: who claims what, whose entity lives, and the tick that moves them."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Set
from operator import is_, itemgetter
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary, WeakSet

from ...engine.tracks.codecs import ValueCodec
from ..binding.accessors import Accessor
from .change_tracker import components_of
from .entities import Obituary, entity_refs_of
from .history import History
from .playbacks import Batch, Moving, in_order
from .state import Service, WorldState

if TYPE_CHECKING:
    from ..animation import Animation


class TweenScheduler(Service):
    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self.live: dict[Animation, None] = {}  # paused ones too
        self.replayable: WeakSet[Animation] = WeakSet()  # those whose state matters while they are not live
        self.moving: Moving[Animation] = Moving()
        self.serial = 0
        self.history = world.service(History)
        self._claims: dict[Hashable, dict[int | None, Animation]] = {}
        self._about: dict[int, dict[Animation, None]] = {}  # by the id of a target or a holder
        self._obituary: Obituary[Animation] = Obituary(world.journal)
        self._unplaced: dict[Animation, None] = {}  # their target may be on an entity by the next tick
        self._batches: dict[Hashable, Batch] = {}
        self._by_hand: dict[Animation, None] = {}
        self._calls: list[tuple[float, Callable[[], None]]] = []
        self._restores = 0

    def claimants(self, slot: Accessor) -> list["Animation"]:
        found: list[Animation] = []
        for leaf, key in _claimed(slot.leaves):
            claims = self._claims.get(key)
            if claims and leaf.elements is None:
                found += claims.values()
            elif claims:
                found += [claims[element] for element in (None, *(leaf.elements or ())) if element in claims]
        return found

    def concerning(self, target: Any) -> list["Animation"]:
        """The animations of an entity and its components, or of an object."""
        is_entity = type(target) is int
        subjects = components_of(target).values() if is_entity else [target]
        found = [animation for subject in subjects for animation in self._about.get(id(subject), ())]
        return found + self._obituary.watchers_of(target) if is_entity else found

    def enter(self, animation: "Animation") -> None:
        """Make it live. The last call wins."""
        for slot in animation._slots:
            for rival in self.claimants(slot):
                rival._cancel()
        animation._serial = self.serial = self.serial + 1
        animation._leaves = tuple(leaf for slot in animation._slots for leaf in slot.leaves)
        self._register(animation)

    def _register(self, animation: "Animation") -> None:
        self.live[animation] = None
        for slot in animation._slots:
            self.history.begin(slot)
        for leaf, key in _claimed(animation._leaves):
            claims = self._claims.setdefault(key, {})
            for element in leaf.elements or (None,):
                claims[element] = animation
        for subject in _subjects(animation):
            self._about.setdefault(subject, {})[animation] = None
        for life in animation._lives:
            self._obituary.watch(life, animation)
        if not animation._placed:
            self._unplaced[animation] = None

    def leave(self, animation: "Animation") -> None:
        if self.live.pop(animation, True):
            return
        self.rest(animation)
        for slot in animation._slots:
            self.history.end(slot)
        for leaf, key in _claimed(animation._leaves):
            for element in leaf.elements or (None,):
                _drop(self._claims, key, element)
        for subject in _subjects(animation):
            _drop(self._about, subject, animation)
        for life in animation._lives:
            self._obituary.unwatch(life, animation)
        self._unplaced.pop(animation, None)

    def wake(self, animation: "Animation") -> None:
        if animation._moving:
            return
        animation._moving = True
        self.moving.add(animation._playback, animation)
        for slot, strand, batched in animation._writes:
            if batched and slot.plain_setter:
                self._batch(slot.plain_setter[0], strand.form).add(strand.cursors[0], *slot.plain_setter[1:])
            else:
                self._by_hand[animation] = None

    def rest(self, animation: "Animation") -> None:
        if not animation._moving:
            return
        animation._moving = False
        self.moving.discard(animation._playback, animation)
        self._by_hand.pop(animation, None)
        for slot, strand, batched in animation._writes:
            if batched and slot.plain_setter:
                self._batch(slot.plain_setter[0], strand.form).discard(strand.cursors[0])

    def _batch(self, setter: Callable[[Any, Any, Any], None], form: ValueCodec) -> Batch:
        key = (setter, form.width, form.decode)
        if key not in self._batches:
            self._batches[key] = Batch(setter, form)
        return self._batches[key]

    def call_later(self, animation: "Animation", callback: Callable[[], object]) -> None:
        """Queue a callback for the tick's end, in time order. It is dropped if the animation is cancelled first."""
        head, era, restores = animation._playback.head, animation._era, self._restores

        def call() -> None:
            if restores == self._restores and animation._survives() and era == animation._era:
                callback()

        self._calls.append((-round(head.spare / (head.speed or 1.0), 6), call))

    def world_changed(self) -> None:
        self.entities_changed({*self._obituary.missed()})

    def entities_changed(self, entities: Set[int]) -> None:
        for animation in self._obituary.concerned(entities):
            animation._survives()

    def tick(self) -> None:
        world = self.world
        self._notice_deaths()
        for animation in sorted(self.moving.advance(world.dt, world.unscaled_dt), key=in_order):
            self._guard(animation, animation._catch_up)
        for animation in sorted(self.moving.consulting, key=in_order) if self.moving.consulting else ():
            self._guard(animation, animation._playback.consult)
        for batch in self._batches.values():
            if batch.holders:
                batch.write()
        for animation in sorted(self._by_hand, key=in_order) if self._by_hand else ():
            self._guard(animation, animation._write)
        if self._calls:
            world.deferred += [call for _, call in sorted(self._calls, key=itemgetter(0))]
            self._calls = []

    def _notice_deaths(self) -> None:
        """An earlier step of this tick may have deleted an entity, or given one a target as a component."""
        self.world.sync()
        for entity in self._obituary.doomed:
            for animation in self._obituary.watchers_of(entity):
                animation._cancel()
        if self._unplaced:
            unplaced, self._unplaced = self._unplaced, {}
            for animation in unplaced:
                for life in entity_refs_of(animation._target):
                    animation._lives, animation._placed = (*animation._lives, life), True
                    self._obituary.watch(life, animation)

    def _guard(self, animation: "Animation", work: Callable[[], None]) -> None:
        """A setter or an easing is the game's code: it may raise, or stop any animation."""
        try:
            if animation._moving:
                work()
        except Exception as error:
            animation._cancel()
            self.world.errors.append(error)

    def capture(self) -> Any:
        live = {each: (vars(each).copy(), each._playback.capture()) for each in self.live}
        # Held weakly and as plain data, or each snapshot would keep them alive for the next.
        resting = {each: (_plain_fields(each), each._playback.state()) for each in self.replayable if each not in live}
        return self.serial, live, WeakKeyDictionary(resting)

    def restore(self, captured: Any) -> None:
        self.serial, live, resting = captured or (0, {}, {})
        self._restores += 1
        untouched = {each for each, (fields, _) in live.items() if each in self.live and _unchanged(each, fields)}
        for animation in [*self.live, *self.replayable]:
            if animation not in live and animation not in resting:
                animation._vanish()
            elif animation not in untouched:
                self.leave(animation)
        for animation, (fields, state) in [*resting.items()]:
            vars(animation).update(fields)
            animation._playback.restore((animation._playback.strands, state))
        for animation, (fields, playback) in live.items():
            vars(animation).update(fields)
            animation._playback.restore(playback)
            if animation not in untouched:
                moving, animation._moving = animation._moving, False
                self._register(animation)
                if moving:
                    self.wake(animation)
            if animation._survives():
                animation._revive()

    def digest(self) -> bytes:
        states = [each._digest() for each in sorted(self.live, key=in_order) if all(each._lives)]
        return hashlib.sha256(b"".join(states)).digest() if states else b""


def _plain_fields(animation: "Animation") -> dict[str, Any]:
    return {
        name: value for name, value in vars(animation).items() if isinstance(value, int | float) and name != "_placed"
    }


def _unchanged(animation: "Animation", fields: dict[str, Any]) -> bool:
    return all(map(is_, vars(animation).values(), fields.values()))


def _claimed(leaves: Iterable[Accessor]) -> list[tuple[Accessor, Hashable]]:
    return [(leaf, key) for leaf in leaves for key in leaf.keys]


def _subjects(animation: "Animation") -> set[int]:
    return {id(animation._target), *(id(leaf.holder) for leaf in animation._leaves)}


def _drop(table: dict[Any, dict[Any, Any]], key: Hashable, member: Hashable) -> None:
    members = table.get(key)
    if members is not None:
        members.pop(member, None)
        if not members:
            del table[key]
