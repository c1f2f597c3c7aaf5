"""Which properties one curve player lands on, as its matches come, go and change."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import esper

from ..engine.errors import UnknownNameError
from ..engine.tracks.codecs import ValueCodec, natural_codec
from ..engine.tracks.playback import TrackInstance
from .binding.accessors import Accessor, Item
from .binding.binding import Group
from .binding.lookup import find_accessor, match_accessor, writable
from .binding.selection import Selection
from .properties import Properties
from .world.curves import CurveMixer, MixTarget
from .world.entities import EntityRef

if TYPE_CHECKING:
    from .curve_player import CurvePlayer


class _Route(NamedTuple):
    slot: Accessor | None  # None for a key that the match's Properties will gain
    form: ValueCodec
    name: str
    strand: TrackInstance


class _Match(NamedTuple):
    subject: Any  # a EntityRef or an object
    landed: list[tuple[MixTarget, tuple["CurvePlayer", str, TrackInstance]]]
    entities: set[int]


class Projection:
    """A selector's matches go by entity number, and a target's members by a tuple."""

    def __init__(self, player: "CurvePlayer", mixer: CurveMixer) -> None:
        self._player, self._reel, self._mixer, self._group = player, player._reel, mixer, player._targets
        self._selection = player._parsed and Selection(player._parsed, mixer.directory)
        self._matches: dict[Hashable, _Match] = {}
        self.selected: set[int] = set()
        self._members: dict[Hashable, Any] = {}
        self._group_version = -1

    def check(self) -> None:
        """Raise what is wrong with any present match or target."""
        if self._selection:
            self._mixer.world.sync()
            self._selection.update()
            for entity in sorted(self._selection.matches):
                self._routes(EntityRef(entity), loosely=True)
        for member in self._group._members.values():
            if not isinstance(member, EntityRef) or member:
                self._routes(member, loosely=False)

    def open(self) -> None:
        if self._selection or self._group._members or isinstance(self._player.target, Group):
            self._mixer.world.journal.follow_all()  # any component may hold a property
        if self._selection:
            self._mixer.selecting[self] = None
        if (self._selection and self._selection.selector.tests) or isinstance(self._player.target, Group):
            self._mixer.polling[self] = None
        self._regroup()
        self._mixer.world_changed()

    def close(self) -> None:
        self._mixer.selecting.pop(self, None)
        self._mixer.polling.pop(self, None)
        for key in [*self._matches]:
            self._drop(key)

    def unsettle(self) -> None:
        for match in self._matches.values():
            for landing, _ in match.landed:
                landing.unsettle()

    def follow(self, changed: Iterable[int]) -> None:
        """Catch up with some changed entities, with tested properties and with a group's members."""
        if selection := self._selection:
            selection.update(changed)
            judged, selection.judged = selection.judged, set()
            self._toggle([each for each in judged if (each in selection.matches) != (each in self.selected)])
        if self._group_version != self._group._version:
            self._regroup()

    def restore(self, selected: frozenset[int]) -> None:
        """Go back to the matches of then. Newer ones wait for a tick, as they did."""
        if self._selection:
            differing = self.selected ^ selected
            self._selection.judged |= differing
            self._toggle(differing)

    def _toggle(self, entities: Iterable[int]) -> None:
        for entity in sorted(entities):
            self.selected ^= {entity}
            self.rebind(entity)

    def _regroup(self) -> None:
        before, self._group_version = self._members, self._group._version
        self._members = {("member", key): member for key, member in self._group._members.items()}
        for key in {**before, **self._members}:
            if before.get(key) is not self._members.get(key):
                self.rebind(key)

    def rebind(self, key: Hashable) -> None:
        """Land anew before lifting off, so that a property that stays keeps its original."""
        old = self._matches.pop(key, None)
        if old is not None:
            self._mixer.unwatch(old.entities, (self, key))
        if isinstance(key, int):
            subject = EntityRef(key) if key in self.selected and esper.entity_exists(key) else None
        else:
            subject = self._members.get(key)
        if isinstance(subject, EntityRef):
            alive = bool(subject)
        else:  # a component dies with its entity, and a joint with its model
            slots = [landing.slot for landing, _ in old.landed] if old else []
            alive = subject is not None and all(all(slot.entity_refs) and not slot.stale for slot in slots)
        if alive:
            self._mixer.world.call(self._add, key, subject)
        for landing, feed in old.landed if old else ():
            self._mixer.lift(landing, feed)
        if not (self._matches or self in self._mixer.polling or self._selection) and self._members:
            self._player.stop()

    def _add(self, key: Hashable, subject: Any) -> None:
        match = self._matches[key] = _Match(subject, [], {subject.entity} if isinstance(subject, EntityRef) else set())
        try:
            for slot, form, name, strand in self._routes(subject, loosely=isinstance(key, int)):
                slot, feed = slot or _loose_slot(subject, name), (self._player, name, strand)
                match.landed.append((self._mixer.land(slot, form, feed), feed))
                match.entities.update(life.entity for life in slot.entity_refs)
        except UnknownNameError:
            pass  # a target has lost the component, and is taken up again if it regains one
        finally:
            self._mixer.watch(match.entities, (self, key))

    def _drop(self, key: Hashable) -> None:
        match = self._matches.pop(key)
        self._mixer.unwatch(match.entities, (self, key))
        for landing, feed in match.landed:
            self._mixer.lift(landing, feed)

    def _routes(self, subject: Any, *, loosely: bool) -> list[_Route]:
        routes = []
        for name, track in self._reel.tracks.items():
            found = match_accessor(subject, name) if loosely else find_accessor(subject, name)
            if found is None:
                form = natural_codec(track.values)
                routes.append(_Route(None, form, name, self._reel.strand(name, form)))
                continue
            for slot in writable(found, name).leaves:
                slot.entity_refs, form = found.entity_refs, slot.codec(track.values)
                routes.append(_Route(slot, form, name, self._reel.strand(name, form)))
        return routes


def _loose_slot(life: EntityRef, name: str) -> Accessor:
    if Properties not in life.components:
        esper.add_component(life.entity, Properties())
    slot = Item(life.components[Properties], name)
    slot.entity_refs = (life,)
    return slot
