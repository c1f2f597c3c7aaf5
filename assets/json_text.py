"""Strict reading of JSON that people write: every mistake is reported, with its place."""

import json
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from numbers import Real
from typing import Any, NoReturn, TypeVar

import numpy as np

from ..engine.errors import AssetError, Lines, no_such
from ..engine.limits import limits

_MOST_MISTAKES = 200
_MOST_COMPARISONS = 10_000  # of a wrong name with a right one, in one file
_LONGEST_LINE = 1000
_SURROGATE = re.compile("[\ud800-\udfff]")
_Default = TypeVar("_Default")


class _Refused(json.JSONDecodeError):
    """JSON that Python accepts and Gambol does not."""


def parse_json(text: str, name: str, *, first_line: int = 1) -> Any:
    """Parse JSON with no repeated key, no NaN or infinity and no deep nesting. Errors give the line and column."""
    text = text.removeprefix("\ufeff")
    try:
        return _STRICT.decode(text)
    except RecursionError:
        at = 0
        cause = "is nested too deeply"
    except json.JSONDecodeError as error:
        at = error.pos
        cause = error.msg if isinstance(error, _Refused) else _syntax_cause(error)
    lines = re.split(r"\r\n?|\n", text[:at])
    raise AssetError(f"{name}: line {first_line + len(lines) - 1}, column {len(lines[-1]) + 1}: {cause}")


def _scan(text: str, at: int, depth: int = 1) -> tuple[Any, int]:
    """The value that starts at an index, and where it ends.

    The parsers of `json` do the work, and call this for each value inside. Unlike a hook, it is told the position.
    """
    opener = text[at : at + 1]
    if opener not in ("[", "{"):
        value, end = _SCALARS.raw_decode(text, at)
        if isinstance(value, float) and not math.isfinite(value):
            raise _Refused(f"{text[at:end][:20]} is not a finite number", text, at)
        if isinstance(value, str) and _SURROGATE.search(value):
            raise _Refused("this text has half of a \\u surrogate pair", text, at)
        return value, end
    if depth > limits.json_depth:
        raise _Refused(f"is nested more than {limits.json_depth} deep (gambol.limits.json_depth)", text, at)
    if opener == "[":
        return _STRICT.parse_array((text, at + 1), partial(_scan, depth=depth + 1))
    keys: set[str] = set()
    previous_end = at

    def scan_member(text: str, value_at: int) -> tuple[Any, int]:
        nonlocal previous_end
        key_at = text.index('"', previous_end)
        key, _ = _scan(text, key_at)
        if key in keys:
            raise _Refused(f"the key {describe(key)} is given twice", text, key_at)
        keys.add(key)
        value, previous_end = _scan(text, value_at, depth + 1)
        return value, previous_end

    return _STRICT.parse_object((text, at + 1), True, scan_member, None, None)


# An integer too large for a float reads as infinity, and so is refused.
_SCALARS = json.JSONDecoder(parse_int=lambda digits: int(digits) if math.isfinite(float(digits)) else math.inf)
_STRICT: Any = json.JSONDecoder()
_STRICT.scan_once = _scan


def _syntax_cause(error: json.JSONDecodeError) -> str:
    before = error.doc[: error.pos].rstrip()
    rest = error.doc[error.pos :]
    if not error.doc.strip():
        return "there is no JSON here: it is empty"
    if not rest.strip():
        return "the JSON ends too early"
    if (before.endswith(",") and rest[0] in "]}") or "trailing comma" in error.msg:
        return "JSON allows no comma after the last item"
    if error.msg.startswith("Invalid \\"):
        return "a backslash in JSON is written twice; in a path, use /"
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments"
    if rest[0] in "'\u2018\u2019\u201c\u201d":
        return 'JSON text goes in straight double quotes (")'
    if rest.startswith(("True", "False", "None")):
        return "JSON spells these true, false and null"
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return f"not valid JSON: {cause[0].lower()}{cause[1:]}, at {describe(rest[:12].splitlines()[0])}"


def describe(value: object) -> str:
    """A value as an error shows it: short, and on one line."""
    if isinstance(value, str):
        return json.dumps(value if len(value) <= 60 else value[:57] + "...", ensure_ascii=False)
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, Real):
        return f"{_as_float(value):.15g}"
    if isinstance(value, Mapping):
        return "an object"
    return "a list" if isinstance(value, list | tuple) else f"a {type(value).__name__}"


def _as_float(value: Real) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf


class Mistakes:
    """All that is wrong with one file. Its checks note a wrong value and return None, so that reading goes on."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.lines: list[str] = []
        self._comparisons = 0

    def add(self, place: str, cause: str) -> None:
        """Note a mistake at a place such as `States[2].Clip`, or "" for the whole file."""
        line = ": ".join(filter(None, (self.name, place, cause)))
        line = line if len(line) <= _LONGEST_LINE else f"{line[: _LONGEST_LINE // 2]}...{line[-_LONGEST_LINE // 2 :]}"
        self.lines.append(
            line if line.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)
        )
        if len(self.lines) >= _MOST_MISTAKES:
            self.lines.append(f"{self.name}: stopped after {_MOST_MISTAKES} mistakes")
            self.raise_if_any()

    def no_such(self, kind: str, name: str, known: Collection[str]) -> str:
        """Word a wrong name, with the nearest right ones until a huge file would make finding them slow."""
        self._comparisons += len(known)
        return no_such(kind, name, known) if self._comparisons <= _MOST_COMPARISONS else f'no {kind} "{name}"'

    def stop(self, place: str, cause: str) -> NoReturn:
        """Note a mistake after which reading cannot go on, and raise."""
        self.add(place, cause)
        raise AssetError(Lines.of(self.lines))

    def raise_if_any(self) -> None:
        """Raise one AssetError with a line for each mistake."""
        if self.lines:
            raise AssetError(Lines.of(self.lines))

    def expected(self, place: str, wanted: str, value: object) -> None:
        """Note a value of the wrong kind."""
        self.add(place, f"expected {wanted}, not {describe(value)}")

    def number(self, place: str, value: object, *, least: float = -math.inf, most: float = math.inf) -> float | None:
        """A finite number within bounds."""
        if isinstance(value, bool) or not isinstance(value, Real):
            return self.expected(place, "a number, without quotes" if isinstance(value, str) else "a number", value)
        if not math.isfinite(number := _as_float(value)):
            return self.expected(place, "a finite number", value)
        if not least <= number <= most:
            bounds = f"of {least:g} or more" if most == math.inf else f"from {least:g} to {most:g}"
            return self.expected(place, f"a number {bounds}", value)
        return number

    def flag(self, place: str, value: object) -> bool | None:
        """True or false."""
        return bool(value) if isinstance(value, bool | np.bool_) else self.expected(place, "true or false", value)

    def text(self, place: str, value: object, *, empty: bool = False) -> str | None:
        """A string, which may be blank only with `empty`."""
        if isinstance(value, str) and (empty or value.strip()):
            return value
        return self.expected(place, "a name" if isinstance(value, str) else "text in quotes", value)

    def items(self, place: str, value: object) -> list[tuple[str, Any]]:
        """The members of a list, each after its place."""
        if isinstance(value, list | tuple):
            return [(f"{place}[{index}]", item) for index, item in enumerate(value)]
        self.expected(place, "a list", value)
        return []


class Fields:
    """A JSON object with a fixed set of keys, which match in any letter case. A null counts as left out.

    Each getter returns its default for a value that is absent or wrong, and notes a wrong one in `mistakes`.
    """

    def __init__(
        self, value: object, place: str, mistakes: Mistakes, keys: Sequence[str], *, required: Iterable[str] = ()
    ) -> None:
        self.place = place
        self.mistakes = mistakes
        self._values: dict[str, Any] = {}
        if not isinstance(value, Mapping):
            mistakes.expected(place, "an object in braces", value)
            return
        spellings = {key.casefold(): key for key in keys}
        for written, item in value.items():
            key = spellings.get(str(written).casefold())
            if key is None:
                mistakes.add(place, no_such("key", written, keys))
            elif key in self._values:
                mistakes.add(place, f'the key "{key}" is given twice, in different letter case')
            else:
                self._values[key] = item
        for key in required:
            if key not in self:
                mistakes.add(place, f'"{key}" is missing')

    def __contains__(self, key: str) -> bool:
        return self._values.get(key) is not None

    def at(self, key: str) -> str:
        """The place of a key."""
        return f"{self.place}.{key}" if self.place else key

    def refuse(self, key: str, cause: str) -> None:
        """Note a mistake at a key."""
        self.mistakes.add(self.at(key), cause)

    def get(self, key: str, default: Any = None) -> Any:
        """The value as it was written."""
        return self._values[key] if key in self else default

    def number(
        self, key: str, default: _Default = None, *, least: float = -math.inf, most: float = math.inf
    ) -> float | _Default:
        """A finite number within bounds."""
        found = self.mistakes.number(self.at(key), self.get(key), least=least, most=most) if key in self else None
        return default if found is None else found

    def flag(self, key: str, default: bool = False) -> bool:
        """True or false."""
        found = self.mistakes.flag(self.at(key), self.get(key)) if key in self else None
        return default if found is None else found

    def text(self, key: str, default: _Default = None, *, empty: bool = False) -> str | _Default:
        """A string, which may be blank only with `empty`."""
        found = self.mistakes.text(self.at(key), self.get(key), empty=empty) if key in self else None
        return default if found is None else found

    def choice(self, key: str, choices: Sequence[str], default: _Default = None) -> str | _Default:
        """One of some words, matched in any letter case and returned as `choices` spells it."""
        if (written := self.text(key)) is None:
            return default
        for choice in choices:
            if choice.casefold() == written.casefold():
                return choice
        self.refuse(key, no_such(key.lower(), written, choices))
        return default

    def items(self, key: str) -> list[tuple[str, Any]]:
        """The members of a list, each after its place."""
        return self.mistakes.items(self.at(key), self.get(key, ()))
