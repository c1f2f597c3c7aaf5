"""What every part of a controller may refer to: its parameters, triggers, windows and clips."""

import os
import re
from collections.abc import Callable, Mapping

import numpy as np

from ...engine.data.clip import Clip
from ...engine.data.controller import ClipUse, Condition, FloatSource, Op
from ...engine.errors import GambolError
from ...engine.limits import limits
from ..formats import MODEL_SUFFIX_PATTERN
from .conditions import RESERVED, Instruction, compile_condition
from .keys import DeclaredFields

# Anything else is a clip's own name, which may well hold a dot or a hash: "mixamo.com", "Take #2".
_FILE_REFERENCE = re.compile(rf".#(?:animation|skeleton)[/\\]|{MODEL_SUFFIX_PATTERN}(?:#|$)", re.IGNORECASE)
_BYTES_A_ROW = 16

ClipFinder = Callable[[str], Clip | tuple[Clip, ...]]  # loads a reference; one that ends in "*" gives all a file's


class Scope:
    """Reads a controller's declarations, and then the values that name them."""

    def __init__(self, top: DeclaredFields, find_clip: ClipFinder) -> None:
        self.mistakes = top.mistakes
        self.parameters: dict[str, float | bool] = {}
        self.triggers: list[str] = []
        self.windows: list[str] = []
        self._names: dict[str, Instruction] = {}
        self._find_clip = find_clip
        self._found: dict[str, Clip | tuple[Clip, ...] | GambolError] = {}
        self._rows = 0
        self._declare_parameters(top.get("Parameters", {}))
        for place, name in top.items("Triggers"):
            if self._declare(place, name, (Op.TRIGGER, float(len(self.triggers)))):
                self.triggers.append(name)

    def _declare_parameters(self, defaults: object) -> None:
        if not isinstance(defaults, Mapping):
            return self.mistakes.expected("Parameters", 'names with their defaults, such as {"Speed": 0}', defaults)
        for name, default in defaults.items():
            place = f"Parameters.{name}"
            if self._declare(place, name, (Op.PARAMETER, float(len(self.parameters)))):
                is_flag = isinstance(default, bool | np.bool_)
                self.parameters[name] = bool(default) if is_flag else self.mistakes.number(place, default) or 0.0

    def _declare(self, place: str, written: object, push: Instruction) -> bool:
        if (name := self.mistakes.text(place, written)) is None:
            return False
        if name in RESERVED:
            self.mistakes.add(place, f'"{name}" is a word of the condition language; choose another name')
        elif name in self._names:
            self.mistakes.add(place, f'"{name}" is already a {self._names[name][0].name.lower()}')
        else:
            self._names[name] = push
            return True
        return False

    def declare_window(self, place: str, name: str) -> None:
        """Any number of states may have a window of one name."""
        if self._names.get(name, (None,))[0] != Op.WINDOW and self._declare(
            place, name, (Op.WINDOW, float(len(self.windows)))
        ):
            self.windows.append(name)

    def parameter(self, fields: DeclaredFields, key: str) -> int:
        """The index of the parameter that a key names, or -1."""
        return self.parameter_at(fields.at(key), fields.get(key)) if key in fields else -1

    def parameter_at(self, place: str, written: object) -> int:
        if (name := self.mistakes.text(place, written)) is None:
            return -1
        op, index = self._names.get(name, (None, -1))
        if op in (Op.TRIGGER, Op.WINDOW):
            self.mistakes.add(place, f'"{name}" is a {Op(op).name.lower()}, and a parameter is needed here')
        elif op is None:
            self.mistakes.add(place, self.mistakes.no_such("parameter", name, self.parameters))
        return int(index)

    def float_source(self, fields: DeclaredFields, key: str) -> FloatSource:
        """A number, or the parameter that gives it."""
        value = fields.get(key)
        if isinstance(value, str) and (value in self._names or not re.fullmatch(r"[-+0-9.,]+", value)):
            return FloatSource(parameter=self.parameter(fields, key))
        return FloatSource(fields[key])

    def condition(self, fields: DeclaredFields, key: str) -> Condition:
        """A compiled condition, by default one that always holds."""
        value = fields.get(key)
        text = str(value).lower() if isinstance(value, bool) else fields.text(key, "", empty=True)
        self.count_rows(fields.at(key), 2 * len(text))
        condition, causes = compile_condition(text, self._names, self.mistakes.no_such)
        for cause in causes:
            fields.refuse(key, cause)
        return condition

    def clip(self, fields: DeclaredFields, key: str) -> ClipUse | None:
        """The clip that a key names. One in a file is loaded now, and one of the entity's model is left for later."""
        found = self._find(fields.at(key), fields.get(key)) if key in fields else None
        if isinstance(found, list):
            return fields.refuse(key, 'one clip is needed here; "*" stands for all of a file\'s only in a Match')
        return found

    def clips_at(self, place: str, value: object) -> list[ClipUse]:
        """The clip that an item of a list names, or all of a file's."""
        found = self._find(place, value)
        return found if isinstance(found, list) else [found] if found else []

    def _find(self, place: str, value: object) -> ClipUse | list[ClipUse] | None:
        if isinstance(value, Clip):
            return ClipUse(value.label, place, value)
        if type(value) is int:
            return self.mistakes.add(place, f'expected a name or a reference; a clip by index is "#Animation/{value}"')
        if (text := os.fspath(value) if isinstance(value, os.PathLike) else self.mistakes.text(place, value)) is None:
            return None
        if not _FILE_REFERENCE.search(text):
            return ClipUse(text, place)
        if text not in self._found:
            try:
                self._found[text] = self._find_clip(text)
            except GambolError as error:
                self._found[text] = error
        found = self._found[text]
        if isinstance(found, GambolError):
            return self.mistakes.add(place, str(found))
        if isinstance(found, Clip):
            return ClipUse(text, place, found)
        return [ClipUse(clip.label, place, clip) for clip in found]

    def count_rows(self, place: str, rows: int) -> None:
        """Stop a small file from expanding into huge tables, as many events on a blend of many clips would."""
        self._rows += rows
        if self._rows * _BYTES_A_ROW > limits.text_bytes:
            self.mistakes.stop(place, "the controller unfolds to tables larger than gambol.limits.text_bytes")
