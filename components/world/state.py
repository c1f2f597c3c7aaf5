"""What Gambol keeps for each esper world, and how components enter and leave it."""

import math
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Set
from operator import itemgetter
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import esper

from ...engine.construction import already_constructed
from ...engine.errors import ArgumentError, log
from ..callbacks import UNSTARTED_TYPES, refuse_unstarted
from ..guarded import Guarded, locked, world_lock
from .change_tracker import ChangeTracker, components_of, entities_by_type, processor_list

_C = TypeVar("_C", bound="Component")
_Service = TypeVar("_Service", bound="Service")


class Component(Guarded):
    """The base of the components that systems work on.

    A component owns its state from construction on, so it can be read and set before its first tick and after its
    entity's death. Joining a world only puts it on the lists that the systems visit. Its constructor does slow work
    without the lock, so that a loading thread holds up no tick.

    Ctrl-C can cut any of the `_on_` methods short. That one is then called again, so calling it twice must do no harm.
    """

    __slots__ = ("__weakref__", "_entity", "_world")
    _kinds: ClassVar[list[type["Component"]]] = []
    _base_kind: ClassVar[type | None] = None  # the component that it extends, if any

    def __init_subclass__(cls, *, abstract: bool = False) -> None:
        super().__init_subclass__()
        cls._base_kind = next((base for base in cls.__mro__[1:] if base in Component._kinds), None)
        if not abstract:
            Component._kinds.append(cls)

    def __init__(self) -> None:
        if hasattr(self, "_world"):
            raise already_constructed(self)
        self._world: WorldState | None = None
        self._entity = 0
        if esper.get_processor(WorldState) is None and threading.current_thread() is threading.main_thread():
            current_world()  # which warns if it is ticked without `install`

    def _on_added(self, world: "WorldState") -> None:
        """It is now on `self._entity`."""

    def _on_removed(self, world: "WorldState") -> None:
        """It was removed or replaced, or its entity died."""

    def _on_siblings_changed(self, world: "WorldState") -> None:
        """Components of its entity, perhaps itself, have joined or left."""

    def _settled(self) -> "WorldState | None":
        """Its world, without waiting for the tick that would adopt it."""
        if self._world:
            self._world.sync()
        # A loading thread leaves the world alone.
        elif (world := existing_world()) and (world.thread == threading.get_ident() or world.changes.is_new(self)):
            world.sync()
        return self._world


class Service:
    """One subject's state in a world, made on first use by `world.service(its class)`."""

    def __init__(self, world: "WorldState") -> None:
        self.world = world

    def entities_changed(self, entities: Set[int]) -> None:
        """The world has changed. These entities, which may be none, have died or changed in a followed type."""

    def capture(self) -> Any:
        """Everything that this service changes, for a snapshot, which may be restored any number of times."""

    def restore(self, captured: Any) -> None:
        """Rewind to `captured`, firing nothing. It is None if the service did not exist yet."""

    def digest(self) -> bytes:
        """The state for a checksum: the same in every process that made the same calls, and empty when idle."""
        return b""

    def has_work(self) -> bool:
        """Whether it is waiting for ticks."""
        return bool(self.digest())

    def recover(self) -> None:
        """Ctrl-C has cut a change short, anywhere. Bring the service's lists back into agreement."""


class WorldState(esper.Processor):
    """A world's components, services and clock. It is a processor because esper keeps those for each world."""

    def __init__(self) -> None:
        self.name = esper.current_world
        self.thread = threading.get_ident()  # that last ticked it
        self.lacks_install = True  # and has not said so yet
        self.asset_root: Path | None = None
        self.time_scale = 1.0
        self.time = 0.0  # scaled seconds since the first tick
        self.ticks = 0
        self.steps_run = 0  # in the present tick
        self._processors = processor_list()
        self._processors_at_start: list[esper.Processor] = []  # of the present tick
        self.dt = 0.0  # of the present tick, scaled
        self.unscaled_dt = 0.0
        self.members: defaultdict[type[Component], dict[int, Any]] = defaultdict(dict)
        self.services: dict[type[Service], Any] = {}
        self.deferred: deque[Callable[[], object]] = deque()  # called in order in the tick's last step
        self.recorders: list[Callable[[], None]] = []  # called on each tick, once poses are final
        self.errors: list[Exception] = []  # raised when the tick has completed
        self.next_world: str | None = None  # that a callback switched to, which waits for the tick's end
        self.generation = 0  # counts each `clear_database`, after which entity numbers mean other entities
        self.changes = ChangeTracker()
        self._applying = self._clearing = False
        self._kinds_followed = 0
        self._touched: dict[int, None] = {}
        self._unconfirmed: defaultdict[type | None, set[int]] = defaultdict(set)  # changes that another thread saw

    def process(self, dt: Any = None, *args: Any, **kwargs: Any) -> None:
        """Mark the start of a tick. The first tick moves this to the front, where esper cannot skip or repeat it."""
        self.steps_run = 0
        self._processors_at_start = self._processors.copy()
        if self.lacks_install and self.is_current and self._has_work():
            self.lacks_install = False
            log.warning('Nothing animates in the esper world "%s": call gambol.install() in each world.', self.name)

    def _has_work(self) -> bool:
        has_components = any(map(entities_by_type().get, Component._kinds))
        return has_components or any(service.has_work() for service in self.services.values())

    @property
    def processors_have_changed(self) -> bool:
        """Whether one was added or removed in this tick, which makes esper repeat or skip another."""
        return self._processors != self._processors_at_start

    @property
    def is_current(self) -> bool:
        return esper.get_processor(WorldState) is self

    def service(self, kind: type[_Service]) -> _Service:
        if kind not in self.services:
            self.services.setdefault(kind, kind(self))
        return self.services[kind]

    def member(self, entity: int, kind: type[_C]) -> _C | None:
        """The entity's component of a kind, if it has joined."""
        component = self.members[kind].get(entity)
        return component if component is not None and component._world is self else None

    def call(self, callback: Callable[..., object], *args: Any) -> None:
        """Run a user's callback, keeping its error for the end of the tick."""
        name = esper.current_world
        times = esper.process_times  # each world has its own, so it tells a new world from an old one of its name
        try:
            if (result := callback(*args)) is not None and type(result) in UNSTARTED_TYPES:
                refuse_unstarted(result)
        except Exception as error:
            self.errors.append(error)
        if esper.process_times is not times:
            self._switch_back(name)

    def _switch_back(self, name: str) -> None:
        """A callback has switched worlds. That waits for the end of the tick, unless it has also deleted this one."""
        wanted = esper.current_world
        if name in esper.list_worlds():
            esper.switch_world(name)
        if self.is_current:
            self.next_world = wanted
        else:
            esper.switch_world(wanted)
            self.deferred.clear()  # they would act on the entities of another world

    def replacement(self, component: _C, kind: type[_C]) -> _C | None:
        """The component that takes the place of one that is leaving its entity."""
        return esper.try_component(component._entity, kind) if self.is_current and not self._clearing else None

    def has_died(self, component: Component) -> bool:
        """Whether the entity that it was last on is gone."""
        return component._entity != 0 and (self._clearing or component._entity not in self.changes.entities)

    def sync(self) -> None:
        """Adopt new components and release dead ones. Costs one lookup when nothing has changed."""
        if self.changes.has_changes() or (self._unconfirmed and self.thread == threading.get_ident()):
            self._sync()

    @locked
    def _sync(self) -> None:
        if self._applying or not self.is_current:
            return
        is_own_thread = self.thread == threading.get_ident()
        try:
            self._follow_components()
            if is_own_thread and self._unconfirmed:
                self.changes.report_again(self._unconfirmed)
                self._unconfirmed.clear()
            changes = self.changes.collect()
            # The game may have been halfway through a call of esper, so its own thread looks at these again.
            for kind, entities in () if is_own_thread else changes.items():
                self._unconfirmed[kind] |= entities
            self._apply([(kind, entity) for kind in Component._kinds for entity in sorted(changes.get(kind, ()))])
            self.announce(set().union(*changes.values()))
        except Exception:
            raise
        except BaseException:
            self.recover()
            raise

    def sync_entity(self, entity: int) -> None:
        """Adopt and release for one entity of the current world, in constant time."""
        with world_lock:
            if self._kinds_followed != len(Component._kinds) or self.changes.was_cleared():
                self._follow_components()
            has = components_of(entity)
            members = self.members
            self._apply([(kind, entity) for kind in Component._kinds if kind in has or entity in members[kind]])

    @locked
    def recover(self) -> None:
        """After Ctrl-C, which may have come between any two calls: lose no change, and mend the services."""
        listed = entities_by_type() if self.is_current else {}
        self.changes.report_again({kind: {*self.members[kind], *listed.get(kind, ())} for kind in Component._kinds})
        for service in list(self.services.values()):
            service.recover()

    def _follow_components(self) -> None:
        if self.changes.was_cleared():
            self.generation += 1
            self._clearing = True
            try:
                self._apply([(kind, entity) for kind, members in self.members.items() for entity in members])
            finally:
                self._clearing = False
        kinds = tuple(Component._kinds)
        self.changes.follow(kinds)
        self._kinds_followed = len(kinds)

    def announce(self, entities: Set[int]) -> None:
        """Tell the services that these entities have changed."""
        for service in list(self.services.values()):
            service.entities_changed(entities)

    def _apply(self, candidates: list[tuple[type[Component], int]]) -> None:
        """Bring `members` into line with esper, for some pairs of a type and an entity."""
        changes = [
            (kind, int(entity), before, present)  # esper also takes numpy's integers, such as a crowd's
            for kind, entity in candidates
            if (present := esper.try_component(entity, kind)) is not (before := self.members[kind].get(entity))
        ]
        work: deque[tuple[Any, ...]] = deque([(self._unlist, changes)])
        for _, entity, before, _ in changes:
            if before is not None and before._world is self and before._entity == entity:
                work.append((self._release, before))
        work += [(self._adopt, kind, entity, present) for kind, entity, _, present in changes if present is not None]
        work.append((self._notify_siblings, [*map(itemgetter(1), changes)]))
        was_applying = self._applying
        self._applying = True
        try:
            self._work_through(work)
        except BaseException:  # Ctrl-C waits for the rest, since nothing later could tell what was left undone
            self._work_through(work)
            raise
        finally:
            self._applying = was_applying

    def _work_through(self, work: deque[tuple[Any, ...]]) -> None:
        while work:
            self.call(*work[0])
            del work[0]

    def _unlist(self, changes: list[tuple[type[Component], int, Any, Any]]) -> None:
        for kind, entity, _, _ in changes:
            self.members[kind].pop(entity, None)

    def touch(self, entity: int) -> None:
        """Call `_on_siblings_changed` for an entity's components, once the changes at hand are made."""
        self._touched[entity] = None

    def relink(self, entities: Iterable[int]) -> None:
        """Notify components and services of entities that have changed unknown to esper, as by a new model."""
        changed = dict.fromkeys(entities)
        self._notify_siblings(changed)
        self.announce(changed.keys())

    def _notify_siblings(self, entities: Iterable[int]) -> None:
        """Call `_on_siblings_changed` for the components of these entities, and of all that were touched."""
        touched = dict.fromkeys(entities) | self._touched
        self._touched = {}
        tables = [*filter(None, self.members.values())]
        try:
            for entity in touched:
                for members in tables:
                    component = members.get(entity)
                    if component is not None and component._world is self and component._entity == entity:
                        self.call(component._on_siblings_changed, self)
        except BaseException:
            self._touched |= touched
            raise

    def _release(self, component: Component) -> None:
        component._world = None
        component._on_removed(self)

    def _adopt(self, kind: type[Component], entity: int, component: Component) -> None:
        self.members[kind][entity] = component
        if base := kind._base_kind:
            raise ArgumentError(
                f"entity {entity} has a {kind.__name__}, but esper matches types exactly: "
                f"add it with esper.add_component(entity, component, type_alias=gambol.{base.__name__})"
            )
        if component._world is not self or component._entity != entity:  # unless Ctrl-C cut a first attempt short
            if component._world is self and esper.try_component(component._entity, kind) is component:
                raise ArgumentError(
                    f"entities {component._entity} and {entity} were given the same {kind.__name__}; each needs its own"
                )
            if component._world is not None:
                component._world._release(component)
            component._world = self
            component._entity = entity
        component._on_added(self)


def existing_world() -> WorldState | None:
    return esper.get_processor(WorldState)  # pyright: ignore[reportReturnType]


def current_world() -> WorldState:
    """The state of esper's current world, made on first use."""
    world = existing_world()
    if world is None:
        world = WorldState()
        # Last, so that making it during `esper.process` does not shift the processor that is running.
        esper.add_processor(world, -math.inf)  # pyright: ignore[reportArgumentType]
    return world


def asset_root() -> Path:
    """The current world's asset root, else the working folder."""
    world = existing_world()
    return world.asset_root if world is not None and world.asset_root is not None else Path.cwd()


def has_asset_root() -> bool:
    world = existing_world()
    return world is not None and world.asset_root is not None
