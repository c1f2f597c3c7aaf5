"""The Properties component."""

from typing import Any


class Properties(dict[str, Any]):
    """A component for loose values. A curve player adds one to a match that has no property of a value's name."""

    __slots__ = ()
