"""Which properties one curve player drives, as the things that it matches come, go and change."""

from collections.abc import Container, Hashable, Iterable
from operator import is_
from typing import Any

import esper

from ..engine.errors import UnknownNameError
from ..engine.tracks.codecs import ValueCodec, natural_codec
from ..engine.tracks.playback import TrackInstance
from .animator import Animator
from .binding.accessors import Accessor, Item
from .binding.binding import Group
from .binding.lookup import find_accessor, match_accessor, writable
from .binding.selection import Selection
from .properties import Properties
from .world.change_tracker import components_of, discard_nested
from .world.curves import CurveMixer, MixInput, MixTarget
from .world.directory import Directory
from .world.entities import EntityRef


class _Match:
    """One entity or object that a player drives. It watches the entities that hold its properties."""

    def __init__(self, bindings: "CurveBindings", key: Hashable) -> None:
        self.bindings = bindings
        self.key = key
        self.connections: list[tuple[MixTarget, MixInput]] = []
        self.entities: set[int] = set()
        self.bound_to: list[Any] = []  # what `contents` gave once it was bound

    def contents(self) -> list[Any]:
        """The objects that its entities are made of, down to their animators' models and controllers."""
        found: list[Any] = []
        for components in map(components_of, self.entities):
            found += components, *components.values()
            if animator := components.get(Animator):
                found += animator.model, animator.controller, animator._instance.driven
        return found

    @property
    def is_outdated(self) -> bool:
        contents = self.contents()
        return len(contents) != len(self.bound_to) or not all(map(is_, contents, self.bound_to))


class CurveBindings:
    """Connects one CurvePlayer's values to the properties of its selector's matches and of its target's members.

    A selected entity's match is keyed by its number, and a member's by a tuple.
    """

    def __init__(self, player: Any, mixer: CurveMixer) -> None:
        self._player = player
        self._order = player._order
        self._mixer = mixer
        self._selection = player._parsed_selector and Selection(player._parsed_selector, mixer.world.service(Directory))
        self.selected: set[int] = set()
        self._group: Group = player._group
        self._group_version = -1
        self._members: dict[Hashable, Any] = {}
        self._matches: dict[Hashable, _Match] = {}

    def check(self) -> None:
        """Raise what is wrong with any present match or member."""
        if self._selection:
            self._mixer.world.sync()
            self._selection.update()
            for entity in sorted(self._selection.matches):
                self._resolve(EntityRef(entity), selected=True)
        for member in self._group._members.values():
            if not isinstance(member, EntityRef) or member:
                self._resolve(member, selected=False)

    def open(self) -> None:
        mixer = self._mixer
        follows_group = self._player.target is self._group
        if self._selection or self._group._members or follows_group:
            mixer.world.changes.follow_all()  # any component may hold a property
        if self._selection:
            mixer.selecting.setdefault(self._selection.label, {})[self] = None
            mixer.unsettled[self] = None
        if follows_group or (self._selection and self._selection.selector.tests):
            mixer.polling[self] = None
        self._update_members()
        mixer.entities_changed(set())

    def close(self) -> None:
        for key in (self._selection.label, *self._selection.fitting) if self._selection else ():
            discard_nested(self._mixer.selecting, key, self)
        self._mixer.unsettled.pop(self, None)
        self._mixer.polling.pop(self, None)
        for key in [*self._matches]:
            self._release(self._matches.pop(key))

    def invalidate(self) -> None:
        """Have every property written on the next tick."""
        for match in self._matches.values():
            for target, _ in match.connections:
                target.invalidate()

    def update(self, changed: Iterable[int]) -> None:
        """Catch up with some changed entities, with the properties that the selector tests, and with the group."""
        if selection := self._selection:
            selection.update(changed)
            judged, selection.judged = selection.judged, set()
            self._list_by_entity(selection, judged)
            if selection.is_numbered:
                self._mixer.unsettled[self] = None
            self._toggle((selection.matches & judged) ^ (self.selected & judged))
        if self._group_version != self._group._version:
            self._update_members()

    def _list_by_entity(self, selection: Selection, entities: Iterable[int]) -> None:
        for entity in entities:
            if entity in selection.fitting:
                self._mixer.selecting.setdefault(entity, {})[self] = None
            else:
                discard_nested(self._mixer.selecting, entity, self)

    def restore(self, selected: frozenset[int]) -> None:
        """Go back to the entities that were selected at a snapshot. Newer ones wait for a tick, as they did then."""
        if self._selection:
            differing = self.selected ^ selected
            self._selection.judged |= differing
            self._toggle(differing)

    def postpone(self, key: Hashable, driven: Container[Hashable]) -> None:
        """Leave a match for the next tick to bind anew. Until then it drives only the properties in `driven`."""
        if match := self._matches.get(key):
            for target, source in [*match.connections]:
                if (target.accessor.key, target.part) not in driven:
                    match.connections.remove((target, source))
                    self._mixer.disconnect(target, source)
            match.bound_to = []
            self._mixer.entities_changed(match.entities)

    def _toggle(self, entities: Iterable[int]) -> None:
        for entity in sorted(entities):
            self.selected ^= {entity}
            self.rebind(entity)

    def _update_members(self) -> None:
        before = self._members
        self._group_version = self._group._version
        self._members = {("member", key): member for key, member in self._group._members.items()}
        for key in before | self._members:
            if before.get(key) is not self._members.get(key):
                self.rebind(key)

    def rebind(self, key: Hashable) -> None:
        """Bind a match anew before releasing the old one, so that a property that stays keeps its original."""
        old = self._matches.pop(key, None)
        if isinstance(key, int):
            subject = EntityRef(key) if key in self.selected and esper.entity_exists(key) else None
        else:
            subject = self._members.get(key)
        if isinstance(subject, EntityRef):
            alive = bool(subject)
        else:  # a component dies with its entity, and a joint with its model
            accessors = [target.accessor for target, _ in old.connections] if old else []
            alive = subject is not None and all(all(each.entity_refs) and not each.stale for each in accessors)
        if alive:
            self._mixer.world.call(self._bind, key, subject)
        if old:
            self._release(old)
        if not (self._matches or self in self._mixer.polling or self._selection) and self._members:
            self._player.stop()

    def _bind(self, key: Hashable, subject: Any) -> None:
        match = self._matches[key] = _Match(self, key)
        self._mixer.matches[match] = None
        if isinstance(subject, EntityRef):
            match.entities.add(subject.entity)
        try:
            for name, found, codec, track in self._resolve(subject, selected=isinstance(key, int)):
                accessor = found or _new_property(subject, name)
                source = MixInput(self._order, name, self._player, track)
                match.connections.append((self._mixer.connect(accessor, codec, source), source))
                match.entities.update(ref.entity for ref in accessor.entity_refs)
        except UnknownNameError:
            pass  # a member has lost the component, and is bound again if it regains one
        finally:
            match.bound_to = match.contents()
            for entity in match.entities:
                self._mixer.world.changes.watch(entity, match)

    def _release(self, match: _Match) -> None:
        del self._mixer.matches[match]
        for entity in match.entities:
            self._mixer.world.changes.unwatch(entity, match)
        for connection in match.connections:
            self._mixer.disconnect(*connection)

    def _resolve(self, subject: Any, *, selected: bool) -> list[tuple[str, Accessor | None, ValueCodec, TrackInstance]]:
        """Find where each of the curve's values goes. A selected entity may have no accessor for one."""
        playback = self._player._playback
        resolved = []
        for name, keys in playback.curve_tracks.items():
            found = (match_accessor if selected else find_accessor)(subject, name)
            if found is None:
                codec = natural_codec(keys.values)
                resolved.append((name, None, codec, playback.track_for(name, codec)))
                continue
            for leaf in writable(found, name).leaves:
                leaf.entity_refs = found.entity_refs
                codec = leaf.codec(keys.values)
                resolved.append((name, leaf, codec, playback.track_for(name, codec)))
        return resolved


def _new_property(ref: EntityRef, name: str) -> Accessor:
    """A key in an entity's Properties, which it is given if it has none."""
    if Properties not in ref.components:
        esper.add_component(ref.entity, Properties())
    accessor = Item(ref.components[Properties], name)
    accessor.entity_refs = (ref,)
    return accessor
