"""What one of the game's components holds."""

from contextlib import suppress
from functools import cached_property, lru_cache
from types import MemberDescriptorType
from typing import Any

from ...components.guarded import Guarded
from ...components.values import Values


def stored_attributes(component: Any) -> dict[str, Any]:
    """A component's attributes by name, read without running any of its code."""
    kind = type(component)
    if issubclass(kind, Guarded):
        return {}
    if issubclass(kind, Values):
        return component._store
    found = dict(vars(component)) if kind.__dictoffset__ else {}
    if issubclass(kind, tuple):
        found.update(zip(getattr(kind, "_fields", ()), component, strict=False))
    for slot in _slots_of(kind):
        with suppress(AttributeError):  # it is not set
            found[slot.__name__] = slot.__get__(component)
    return {_public_name(kind, name): each for name, each in found.items() if isinstance(name, str)}


def attributes_with(name: str, component: Any) -> dict[str, Any]:
    """Its stored attributes, and the named one if a property makes that on first use."""
    found = stored_attributes(component)
    is_property = isinstance(getattr(type(component), name, None), property | cached_property)
    if is_property and found.get(name) is None and not isinstance(component, Guarded):
        return {**found, name: getattr(component, name)}
    return found


@lru_cache(maxsize=4096)
def _slots_of(kind: type) -> list[MemberDescriptorType]:
    tables = [vars(base) for base in kind.__mro__ if "__slots__" in vars(base)]
    return [each for table in tables for each in table.values() if type(each) is MemberDescriptorType]


def _public_name(kind: type, name: str) -> str:
    """That of the property in front of a private attribute, such as the `rect` of a pygame Sprite."""
    bare = name.rpartition("__")[2].lstrip("_")
    return bare if name != bare and isinstance(getattr(kind, bare, None), property) else name
