"""Properties by path, on one root or on a group."""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import Any
from weakref import WeakSet

import numpy as np

from ...engine.construction import constructed_once
from ...engine.errors import ArgumentError
from ...engine.tracks.paths import split_path
from ..rewindable import Hashed
from ..world.entities import EntityRef
from .accessors import Accessor, MultiAccessor
from .lookup import find_accessor, is_entity

_INDEX = re.compile(r"(-?\d+)|\[(-?\d+)\]")  # with such a path, a list is the target itself, not a list of targets


@constructed_once("_members")
class Group(Hashed):
    """Roots that are animated as one. Bindings and curve players follow it as members come and go."""

    def __init__(self, *members: Any) -> None:
        self._members: dict[Hashable, Any] = {}  # an entity is held as its EntityRef
        self._accessors: WeakSet[_GroupAccessor] = WeakSet()
        self._version = 0  # counts changes of membership
        self._sweep_size = 0  # deleted entities are dropped when it grows beyond this
        self.add(*members)

    def add(self, *members: Any) -> None:
        """Add entities or objects, or lists of them. One that lacks a bound property is refused."""
        if len(self._members) > self._sweep_size:  # seldom, so that adding one by one takes constant time
            self._forget_dead()
        for given in _flattened(members):
            if given not in self:
                member = EntityRef(given, "a group's member") if is_entity(given) else given
                self.remove(given)  # a deleted entity may have had the same number
                found = {each: find_accessor(member, each.name) for each in self._accessors}  # all, or an error
                for group_accessor, accessor in found.items():
                    group_accessor.members[_key(given)] = accessor
                self._members[_key(given)] = member
                self._version += 1

    def remove(self, *members: Any) -> None:
        """Take members out, if they are in. They keep the values that they have."""
        for member in _flattened(members):
            if self._members.pop(_key(member), None) is not None:
                self._version += 1
                for group_accessor in self._accessors:
                    group_accessor.members.pop(_key(member), None)

    def _forget_dead(self) -> None:
        self.remove([each.entity for each in self._members.values() if isinstance(each, EntityRef) and not each])
        self._sweep_size = 2 * len(self._members)

    def _hashed(self) -> tuple[Any, ...]:
        return tuple(each for each in self._members.values() if isinstance(each, EntityRef) and each)

    def __iter__(self) -> Iterator[Any]:
        self._forget_dead()
        return iter([each.entity if isinstance(each, EntityRef) else each for each in self._members.values()])

    def __len__(self) -> int:
        self._forget_dead()
        return len(self._members)

    def __contains__(self, member: object) -> bool:
        found = self._members.get(_key(member))
        return bool(found) if isinstance(found, EntityRef) else found is not None

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has the same members, and nothing is bound to it yet."""
        return Group, tuple(self)

    def __repr__(self) -> str:
        return f"Group({', '.join(map(repr, self))})"


def _key(member: Any) -> Hashable:
    return int(member) if is_entity(member) else (id(member),)


def _flattened(members: Sequence[Any]) -> list[Any]:
    return [each for member in members for each in (member if is_many(member) else [member])]


def is_many(target: object) -> bool:
    return type(target) in (list, tuple, Group)


class _GroupAccessor(MultiAccessor):
    """One property of each member of a group, which keeps `members` up to date."""

    def __init__(self, group: Group, path: str) -> None:
        if not group:
            split_path(str(path))  # refuses a malformed path, though there is no member to try it on
        members = self.members = {key: find_accessor(member, path) for key, member in group._members.items()}
        super().__init__(
            group, path, lambda: [each for each in members.values() if all(each.entity_refs) and not each.stale]
        )
        group._accessors.add(self)


def accessor_on(target: Any, path: str) -> Accessor:
    """The accessor of a property of one target, or of each of a list or a Group."""
    if type(target) is int:
        return find_accessor(target, path)
    if isinstance(target, list | np.ndarray) and (index := _INDEX.fullmatch(str(path))):
        return find_accessor(target, index[1] or index[2])
    if is_many(target):
        return _GroupAccessor(target if isinstance(target, Group) else Group(target), path)
    return find_accessor(target, path)


@constructed_once("_path")
class Binding:
    """A property that has been found, made by `bind`."""

    def __init__(self, root: Any, path: str) -> None:
        self._root = root
        self._path = path
        self.bind()

    @property
    def root(self) -> Any:
        """The entity, object, list or Group that the path starts from."""
        return self._root

    @property
    def path(self) -> str:
        """The path as it was given."""
        return self._path

    def get(self) -> Any:
        """The value; of a group, the first member's."""
        return self._accessor.get()

    def set(self, value: Any) -> None:
        """Write a value in the type that the property has; of a group, to every member."""
        self._accessor.assign(value)

    def unbind(self) -> None:
        """Let go of the property. Reading or writing it is an error until `bind` is called."""
        self._found = None

    def bind(self) -> None:
        """Look for the property again, after `unbind` or after the objects on its path were replaced."""
        self._found = accessor_on(self._root, self._path)

    @property
    def _accessor(self) -> Accessor:
        if self._found is None:
            raise ArgumentError(f'"{self._path}" was unbound; call .bind() to use it again')
        return self._found

    def __repr__(self) -> str:
        return f"Binding({self._root!r}, {self._path!r})"


def bind(root: Any, path: str) -> Binding:
    """Find a property on an entity, a component, an object or a mapping, or on each of a list or a Group of them."""
    return Binding(root, path)
