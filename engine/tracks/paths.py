"""The text of property paths and selectors."""

import re
import reprlib
from functools import lru_cache
from typing import NamedTuple, NoReturn

from ..errors import ArgumentError

LONGEST = 1000  # characters
OBJECTS = ("material", "materials", "bone", "bones", "map")
_PART = re.compile(r"([^.\[\]]*+)((?:\[[^\[\]]++\])*+)")
_WORD = r"[\w-]++"
_SELECTOR_PART = re.compile(
    rf"""\s*+(?:\#(?P<id>{_WORD})|\.(?P<tag>{_WORD})|(?P<type>(?!\d)\w++)|
    \[\s*+(?P<name>(?:[^=\[\]'"]|\[[^\[\]]++\])++)=\s*+(?:'(?P<single>[^']*+)'|"(?P<double>[^"]*+)"|(?P<bare>[^\s\]'"=]++))\s*+\])""",
    re.VERBOSE,
)


class PropertyPath(NamedTuple):
    """The parts of a path such as `Room/Lamp.materials[1].color[r]`. Those that it lacks are None."""

    node: str | None
    object: str | None
    object_index: str | None
    property: str
    property_index: str | None
    parents: tuple[str, ...] = ()


class Part(NamedTuple):
    """What stands between two dots."""

    name: str
    indices: tuple[str, ...]


@lru_cache(1024)
def split_path(text: str) -> tuple[Part, ...]:
    """A path's parts. The first one's name is empty if it starts with a dot."""

    def refuse(cause: str) -> NoReturn:
        raise ArgumentError(f"{reprlib.repr(text)} is not a property path, such as Lamp.color[r]: {cause}")

    if len(text) > LONGEST:
        refuse(f"it has more than {LONGEST} characters")
    parts = []
    at = 0
    while at <= len(text):
        found = _PART.match(text, at)
        assert found is not None
        at = found.end() + 1
        if text[at - 1 : at] not in ("", "."):
            refuse(f'the "{text[at - 1]}" at character {at} is out of place')
        if not found[1].strip() and (parts or found[2] or at > len(text)):
            refuse(f"a name is missing at character {found.start() + 1}")
        parts.append(Part(found[1], tuple(found[2][1:-1].split("][")) if found[2] else ()))
    return tuple(parts)


def split_node(text: str) -> tuple[tuple[str, ...], str]:
    """`Room/Desk/Lamp` as its parents and its name."""
    *parents, name = re.split("[/:]", text)
    return tuple(filter(None, parents)), name


def parse_path(text: str) -> PropertyPath:
    """Take a property path apart.

    A middle part without an index is the object only if it is `material`, `materials`, `bone`, `bones` or `map`.
    Otherwise it belongs to the node's name, as in `Bone.001.position`.
    """
    if not isinstance(text, str):
        raise ArgumentError(f"a property path is text, not {text!r}")
    *front, last = split_path(text)
    middle = None
    if front and (front[-1].indices or (len(front) > 1 and front[-1].name in OBJECTS)):
        middle = front.pop()
    if any(part.indices for part in front) or any(part and len(part.indices) > 1 for part in (middle, last)):
        raise ArgumentError(f"{text!r} has more indices than node.object[index].property[index] has room for")
    if re.search("[/:]", last.name):
        raise ArgumentError(f"{text!r} names no property; add one after a dot, as in Room/Lamp.position")
    parents, node = split_node(".".join(part.name for part in front))
    index, middle_index = (part.indices[0] if part and part.indices else None for part in (last, middle))
    return PropertyPath(node or None, middle and middle.name, middle_index, last.name, index, parents)


class Selector(NamedTuple):
    id: str | None
    type: str | None
    classes: tuple[str, ...]
    tests: tuple[tuple[str, str], ...]  # a property, and the text that it must equal


def parse_selector(text: str) -> Selector:
    def refuse(cause: str) -> NoReturn:
        shape = "Type#id.class[property='value']"
        raise ArgumentError(f"{reprlib.repr(text)} is not a selector, which has one or more parts of {shape}: {cause}")

    if not isinstance(text, str) or not 0 < len(text.strip()) <= LONGEST:
        refuse(f"it must be text of 1 to {LONGEST} characters")
    single: dict[str, str] = {}
    classes, tests = [], []
    at = 0
    while at < len(text.rstrip()):
        found = _SELECTOR_PART.match(text, at)
        if found is None:
            refuse(f"cannot read {text[at : at + 12]!r}, at character {at + 1}")
        at = found.end()
        kind = str(found.lastgroup)
        if kind == "tag":
            classes.append(found[kind])
        elif found["name"]:
            split_path(found["name"].strip())
            tests.append((found["name"].strip(), found[kind]))
        elif kind in single:
            refuse(f"it has a second {kind}, {found[kind]!r}")
        elif kind == "type" and (classes or tests):
            refuse(f"the type {found[kind]!r} must come before classes and properties")
        else:
            single[kind] = found[kind]
    return Selector(single.get("id"), single.get("type"), tuple(classes), tuple(tests))
