"""The frames and tags of a file, each checked by itself."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...engine.data.sprites import SpriteFrame
from ..json_text import Fields, Mistakes, describe

DIRECTIONS = ("forward", "reverse", "pingpong", "pingpong_reverse")
_LARGEST = 2**31 - 1
_MOST_REPEATS = 2**16 - 1


class Entry(NamedTuple):
    """A member of `frames`."""

    name: str
    place: str
    frame: SpriteFrame
    seconds: float
    is_keyed: bool  # it is of a hash, whose order JSON does not promise


class Tag(NamedTuple):
    """A member of `meta.frameTags`. It counts frames in the sprite, which the export may have split or thinned."""

    name: str
    place: str
    first: int
    last: int
    direction: str = "forward"
    repeat: int = 0  # passes; 0 if the tag does not say

    @property
    def length(self) -> int:
        return self.last - self.first + 1


def known_fields(
    value: object, place: str, mistakes: Mistakes, required: Sequence[str], optional: Sequence[str] = ()
) -> Fields:
    """Other keys are passed over: releases, scripts and user data all add their own."""
    keys = (*required, *optional)
    if isinstance(value, Mapping):
        folded = {key.casefold() for key in keys}
        value = {key: item for key, item in value.items() if key.casefold() in folded}
    return Fields(value, place, mistakes, keys, required=required)


def read_entries(frames: object, picture_size: Sequence[int] | None, mistakes: Mistakes) -> list[Entry]:
    """From a hash, whose keys are the names, or from an array."""
    if isinstance(frames, Mapping):
        members = [(name, f"frames[{describe(name)}]", item) for name, item in frames.items()]
    elif isinstance(frames, list):
        members = [(None, place, item) for place, item in mistakes.items("frames", frames)]
    else:
        mistakes.stop("frames", f"expected an object or a list of frames, not {describe(frames)}")
    if not members:
        mistakes.stop("frames", "is empty")
    entries = []
    for name, place, item in members:
        optional = "filename", "rotated", "spriteSourceSize", "sourceSize", "trimmed"
        fields = known_fields(item, place, mistakes, ("frame", "duration"), optional)
        name = fields.text("filename", "", empty=True) if name is None else name
        milliseconds = fields.number("duration", 1.0, least=0.1, most=_LARGEST)
        frame = _read_frame(fields, picture_size)
        entries.append(Entry(name, place, frame, milliseconds / 1000, isinstance(frames, Mapping)))
    return entries


def _read_frame(fields: Fields, picture_size: Sequence[int] | None) -> SpriteFrame:
    x, y, width, height = whole_numbers(fields, "frame", "xywh") or (0, 0, 0, 0)
    if fields.flag("rotated"):
        fields.refuse("rotated", "a rect cannot describe a frame that lies on its side; export without rotation")
    elif picture_size and (x + width > picture_size[0] or y + height > picture_size[1]):
        fields.refuse(
            "frame", f"reaches beyond the picture, which meta.size gives as {'x'.join(map(str, picture_size))}"
        )
    if fields.flag("trimmed") and "spriteSourceSize" not in fields:
        fields.mistakes.add(fields.place, 'is trimmed, but "spriteSourceSize" is missing')
    left, top, *drawn = whole_numbers(fields, "spriteSourceSize", "xywh", least=-_LARGEST) or (0, 0, width, height)
    size = whole_numbers(fields, "sourceSize", "wh") or (left + drawn[0], top + drawn[1])
    # Inner padding widens the rect on every side, and only this difference tells of it.
    margin = width - drawn[0]
    padding = margin // 2 if margin == height - drawn[1] and margin > 0 else 0
    return SpriteFrame((x, y, width, height), (left - padding, top - padding), (size[0], size[1]))


def whole_numbers(parent: Fields, key: str, letters: str, least: int = 0) -> list[int] | None:
    """The members of an object such as {"w": 16, "h": 16}. None if it is absent or wrong."""
    if key not in parent:
        return None
    fields = known_fields(parent.get(key), parent.at(key), parent.mistakes, letters)
    numbers = [_whole(fields, letter, least) for letter in letters]
    return None if None in numbers else [number or 0 for number in numbers]


def _whole(fields: Fields, key: str, least: int = 0) -> int | None:
    number = fields.number(key, least=least, most=_LARGEST)
    if number is not None and number % 1:
        return fields.mistakes.expected(fields.at(key), "a whole number", number)
    return None if number is None else int(number)


def read_tags(meta: Fields) -> list[Tag]:
    tags = []
    for place, item in meta.items("frameTags"):
        fields = known_fields(item, place, meta.mistakes, ("name", "from", "to"), ("direction", "repeat"))
        name = fields.text("name", "", empty=True)
        first = _whole(fields, "from")
        last = _whole(fields, "to", least=-1)
        direction = fields.choice("direction", DIRECTIONS, "forward")
        repeat = _read_repeat(fields)
        if first is None or last is None:
            continue
        if last < first:
            # Old releases wrote a tag of only blank frames like this.
            advice = '; if its frames are blank, export without "Ignore Empty"' if last == first - 1 else ""
            fields.refuse("to", f"{last} is before the tag's first frame, {first}{advice}")
        tags.append(Tag(name, place, first, last, direction, repeat))
    return tags


def _read_repeat(fields: Fields) -> int:
    """Aseprite writes it in quotes."""
    written: Any = fields.get("repeat", 0)
    text = str(written) if type(written) in (int, str) else ""
    if text.isascii() and text.isdecimal() and len(text) < 10 and int(text) <= _MOST_REPEATS:
        return int(text)
    fields.mistakes.expected(fields.at("repeat"), f"a whole number from 0 to {_MOST_REPEATS}", written)
    return 0
