"""Colours and opacities that only their names and their holders tell from other numbers, as pyglet's are."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any, Protocol

from ...engine.tracks.codecs import (
    ValueCodec,
    color_codec,
    integer_codec,
    is_color,
    is_number,
    is_vector_or_struct,
)
from ...engine.tracks.color import Color
from ...engine.tracks.host_types import BYTE, elements_of, flat_elements_of, is_from
from ...engine.tracks.sampler import LERP

_COLOR_NAME = re.compile(r".*colou?r(?:_?scale)?|(?:.*_)?tint|rgba?", re.IGNORECASE)
_OPACITY_NAMES = ("alpha", "opacity")


class _Property(Protocol):
    holder: Any
    name: Any

    def get(self) -> Any: ...


def fitted_to_color(codec: ValueCodec, place: _Property, present: Any, values: Sequence[Any]) -> ValueCodec:
    """The codec that a property's type gave, changed if the property proves to be a colour or an opacity."""
    if type(present) is int:
        return integer_codec(BYTE) if place.name in _OPACITY_NAMES and _is_hosts_property(place) else codec
    if codec.blend != LERP or codec.width not in (3, 4) or not (is_color(present) or _is_named_color(place, present)):
        return codec
    if holds_bytes(place, present, values):
        codec = color_codec(codec.width, codec.decode)
    if isinstance(present, Color) or is_from(present, "pygame"):  # to these, three channels mean opaque
        return codec
    return _keeping_alpha(codec, place, values) if codec.width == 4 and any(map(_has_three, values)) else codec


def holds_bytes(place: _Property, present: Any, values: Sequence[Any]) -> bool:
    """Whether a tuple is a colour from 0 to 255. The game's own may run to 1, so it needs an integer over 1."""
    if not (isinstance(present, tuple | list) and len(present) in (3, 4) and _is_named_color(place, present)):
        return False
    if any(type(each) is not int for each in present):
        return False
    if _is_hosts_property(place):
        return True
    numbers = [*present]
    for value in values:
        if is_number(value):
            numbers.append(value)
        elif is_vector_or_struct(value):
            numbers.extend(flat_elements_of(value))
    return all(0 <= each <= 255 for each in numbers) and any(type(each) is int and each > 1 for each in numbers)


def _is_named_color(place: _Property, present: Any) -> bool:
    return any(_COLOR_NAME.fullmatch(str(name)) for name in (place.name, type(present).__name__))


def _is_hosts_property(place: _Property) -> bool:
    """Of a class of pyglet's or Arcade's, and not something that the game has put on one."""
    is_hosts = is_from(place.holder, "pyglet") or is_from(place.holder, "arcade")
    return is_hosts and isinstance(getattr(type(place.holder), str(place.name), None), property)


def _has_three(value: Any) -> bool:
    return is_vector_or_struct(value) and len(flat_elements_of(value)) == 3


def _keeping_alpha(codec: ValueCodec, place: _Property, values: Sequence[Any]) -> ValueCodec:
    """Three channels take the alpha that is there. If no goal has one, each write reads it, so a fade can drive it."""

    def alpha() -> float:
        return elements_of(place.get())[3]

    def numbers(width: int, value: Any) -> Sequence[float]:
        return codec.numbers((*elements_of(value), alpha()) if _has_three(value) else value)[:width]

    if not all(map(_has_three, values)):
        return codec._replace(numbers=partial(numbers, 4))
    return ValueCodec("a colour without alpha", 3, LERP, partial(numbers, 3), lambda rgb: codec.decode([*rgb, alpha()]))
