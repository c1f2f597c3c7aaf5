"""A colour that interpolates."""

import re
from numbers import Real
from typing import Any, Self

from ..errors import ArgumentError

_HEX = re.compile(r"#(?:[0-9a-fA-F]{3,4}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})")


class Color(tuple[int, int, int, int]):
    """Red, green, blue and alpha from 0 to 255: `Color(255, 0, 0)`, `Color((255, 0, 0, 128))` or `Color("#FF0000")`."""

    __slots__ = ()

    def __new__(cls, r: Any, g: float | None = None, b: float | None = None, a: float | None = None) -> Self:
        given = r if g is None and b is None else (r, g, b)
        if isinstance(given, str):
            if not _HEX.fullmatch(given):
                raise ArgumentError(f'a colour in text is "#RRGGBB" or "#RRGGBBAA", not {given[:40]!r}')
            given = bytes.fromhex(given[1:] if len(given) > 5 else "".join(digit * 2 for digit in given[1:]))
        parts: list[Any] = [*given] if hasattr(given, "__len__") else []
        if len(parts) in (3, 4):
            parts[3:] = (parts[3:] or [255]) if a is None else [a]
        if len(parts) != 4 or not all(isinstance(part, Real) and part <= 255 and not part < 0 for part in parts):
            raise ArgumentError(f"a colour is three or four numbers from 0 to 255, not {parts or given!r}")
        return super().__new__(cls, [round(part) for part in parts])

    r = property(lambda self: self[0], doc="Red, 0 to 255.")
    g = property(lambda self: self[1], doc="Green, 0 to 255.")
    b = property(lambda self: self[2], doc="Blue, 0 to 255.")
    a = property(lambda self: self[3], doc="Alpha, 0 (clear) to 255 (opaque).")

    @property
    def hex(self) -> str:
        """`#RRGGBB`, or `#RRGGBBAA` unless it is opaque."""
        return "#" + bytes(self[:3] if self[3] == 255 else self).hex().upper()

    def __repr__(self) -> str:
        return f"Color{tuple(self)}"


def is_hex_color(value: object) -> bool:
    return isinstance(value, str) and _HEX.fullmatch(value) is not None


def to_channel(number: float) -> int:
    """The nearest value that a colour's channel can hold."""
    return 0 if number < 0 else 255 if number > 255 else round(number)
