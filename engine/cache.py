"""A cache for things that a game may make any number of."""

from collections.abc import Hashable
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

_Value = TypeVar("_Value")
_SOURCES_REMEMBERED = 1024


class SharedCache(Generic[_Value]):
    """Finds every value that is still in use, and keeps the latest few that are not. Any thread may use it."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._in_use: WeakValueDictionary[Hashable, _Value] = WeakValueDictionary()
        self._kept: dict[Hashable, tuple[_Value, Hashable]] = {}  # each with its source, the newest last
        self._dropped: dict[Hashable, None] = {}  # the latest sources whose values were let go
        self.get = self._in_use.get

    def share(self, key: Hashable, value: _Value) -> _Value:
        """List a value while it is in use. Returns the one that is listed, which may be another thread's."""
        return self._in_use.setdefault(key, value)

    def keep(self, key: Hashable, value: _Value, source: Hashable = None) -> _Value:
        """Share a value and hold on to it. If one from the same `source` was let go, the cache grows.

        A source is remembered for long, so it must keep nothing alive: use a hash or a weak reference.
        """
        value = self.share(key, value)
        self._kept[key] = value, source
        if self._dropped.pop(source, False) is None:
            self._capacity += 1
        for oldest in [*self._kept][: -self._capacity]:
            if (dropped := self._kept.pop(oldest, (None, None))[1]) is not None:
                self._dropped[dropped] = None
        if len(self._dropped) > 2 * _SOURCES_REMEMBERED:
            self._dropped = dict.fromkeys([*self._dropped][-_SOURCES_REMEMBERED:])
        return value

    def release(self, key: Hashable) -> None:
        """Let a value go with its last user."""
        self._kept.pop(key, None)

    def forget(self, key: Hashable) -> None:
        """Stop sharing a value that is out of date."""
        self.release(key)
        self._in_use.pop(key, None)

    def clear(self) -> None:
        self._kept.clear()
        self._in_use.clear()
