"""A cache for things that a game may make any number of."""

from collections.abc import Hashable
from typing import Any, Generic, TypeVar
from weakref import WeakSet, WeakValueDictionary

_Value = TypeVar("_Value")


class SharedCache(Generic[_Value]):
    """Finds every value that is still in use, and keeps the latest few that are not. Any thread may use it."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._in_use: WeakValueDictionary[Hashable, _Value] = WeakValueDictionary()
        self._kept: dict[Hashable, tuple[_Value, Any]] = {}  # each with its source, the newest last
        self._dropped_sources: WeakSet[Any] = WeakSet()
        self.get = self._in_use.get

    def share(self, key: Hashable, value: _Value) -> _Value:
        """List a value while it is in use. Returns the one that is listed, which may be another thread's."""
        return self._in_use.setdefault(key, value)

    def keep(self, key: Hashable, value: _Value, source: Any = None) -> _Value:
        """Share a value and hold on to it. If one made from the same `source` was dropped, the cache grows."""
        value = self.share(key, value)
        self._kept[key] = value, source
        if source in self._dropped_sources:
            self._dropped_sources.discard(source)
            self._capacity += 1
        for oldest in [*self._kept][: -self._capacity]:
            if (dropped := self._kept.pop(oldest, (None, None))[1]) is not None:
                self._dropped_sources.add(dropped)
        return value

    def release(self, key: Hashable) -> None:
        """Let a value go with its last user."""
        self._kept.pop(key, None)
