"""What stands for a controller in checksums: all that decides how it plays, and nothing of where it was read from."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any
from weakref import WeakKeyDictionary

from ..data.clip import Clip
from ..data.controller import ClipUse, Controller, EventKey
from .clip_table import clip_identity, name_hash, plain_event

_WORDING = {"place", "text", "written_from", "written_to"}
_hashes: WeakKeyDictionary[Controller, int] = WeakKeyDictionary()


def behaviour_hash(controller: Controller) -> int:
    if controller not in _hashes:
        _hashes[controller] = name_hash(_plain((controller.triggers, controller.layers)))
    return _hashes[controller]


def _plain(part: Any) -> Any:
    """Data whose text is the same in every process."""
    if part is None or isinstance(part, int | float | str):
        return part
    if isinstance(part, Clip):
        return clip_identity(part)
    if isinstance(part, ClipUse):
        return _plain(part.clip or part.text)
    if isinstance(part, EventKey):
        return plain_event(part)
    if isinstance(part, frozenset):
        return sorted(part)
    if isinstance(part, Mapping):
        return [(key, _plain(part[key])) for key in sorted(part)]
    names = [field.name for field in fields(part)] if is_dataclass(part) else getattr(part, "_fields", None)
    if names is not None:
        return [_plain(getattr(part, name)) for name in names if name not in _WORDING]
    return [*map(_plain, part)] if isinstance(part, tuple) else repr(part)
