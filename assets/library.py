"""References to assets, and the cache that reads each file once, and again once it has changed."""

import json
import os
import re
import time
import zlib
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from ..engine.cache import SharedCache
from ..engine.data.clip import Clip
from ..engine.data.controller import EVERY_CLIP, Controller
from ..engine.data.model import Model, index_or_name
from ..engine.data.sprites import SpriteSheet
from ..engine.errors import AssetError, UnknownNameError
from .aseprite import is_sprite_json, read_sprites
from .controller import read_controller
from .controller.scope import ClipFinder
from .curve import read_curve
from .files import is_network_share, read_bytes, read_text
from .formats import CONTROLLER_SUFFIX, CURVE_SUFFIXES, GLTF_SUFFIXES, MODEL_SUFFIX_PATTERN
from .gltf import read_model

_Asset = TypeVar("_Asset")
# On Windows, pathlib turns the slash of a reference into a backslash.
_PART = re.compile(r"(.*?)#(animation|skeleton)[/\\](.*)", re.IGNORECASE | re.DOTALL)
_CLOCK_GRAIN = 2.0  # seconds, on the coarsest file systems
_DICT_CONTROLLERS_KEPT = 64
_CLIP_ID = "$clip"  # stands for a Clip in the JSON of a dict


class _Watch:
    """Tells whether a file is still what it was."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._status = self._stat()
        # A file written just now could be written again without its time changing, so its content is compared too.
        self._content = self._digest() if self._is_recent() else None

    def _stat(self) -> tuple[int, int, int] | None:
        try:
            status = self.path.stat()
        except (OSError, ValueError):
            return None
        return status.st_mtime_ns, status.st_size, status.st_ino

    def _is_recent(self) -> bool:
        return self._status is not None and abs(time.time() - self._status[0] / 1e9) < _CLOCK_GRAIN

    def _digest(self) -> int | None:
        try:
            return zlib.crc32(read_bytes(self.path))
        except AssetError:
            return None

    def unchanged(self) -> bool:
        is_recent = self._is_recent()
        if self._stat() != self._status or (self._content is not None and self._digest() != self._content):
            return False
        if not is_recent:
            self._content = None
        return True


@dataclass
class _Entry:
    asset: Any
    watches: list[_Watch]
    root: Path


_entries: dict[Hashable, _Entry] = {}  # a loading thread may change it at any moment
_rereaders: WeakKeyDictionary[Any, Callable[[], Any]] = WeakKeyDictionary()
_dict_controllers: SharedCache[Controller] = SharedCache(_DICT_CONTROLLERS_KEPT)
_files_of: WeakKeyDictionary[Controller, list[_Watch]] = WeakKeyDictionary()  # that those name
_aliases: dict[str, Path] = {}  # the path by which a model's file was last asked for, before links were followed


def _shared(key: Hashable, root: Path, read: Callable[[list[_Watch]], Any], watches: list[_Watch] | None = None) -> Any:
    """The cached asset, or else what `read` gives. `read` lists the files it used, and so does this, in `watches`."""
    entry = _entries.get(key)
    # The asset root only matters to an asset that reaches beyond its own file.
    if (
        entry is None
        or (entry.root != root and len(entry.watches) > 1)
        or not all(w.unchanged() for w in entry.watches)
    ):
        used: list[_Watch] = []
        outdated = entry
        entry = _Entry(read(used), used, root)
        if outdated is None:
            entry = _entries.setdefault(key, entry)  # two threads that read one file share the first result
        else:
            _entries[key] = entry
        if isinstance(entry.asset, Model | Controller):
            _rereaders[entry.asset] = partial(_shared, key, root, read)
    if watches is not None:
        watches += entry.watches
    return entry.asset


def _absolute(name: str | Path, root: Path) -> Path:
    try:
        return (root / name).resolve()
    except (OSError, ValueError, RuntimeError) as error:
        raise AssetError(f"{str(name)!r}: is not a usable path: {error}") from error


def alias_of(source: str) -> Path:
    """A model's `source`, through the symbolic links by which the game names it."""
    return _aliases.get(source) or Path(source)


def model_at(name: str | Path, root: Path, watches: list[_Watch] | None = None) -> Model:
    path = _absolute(name, root)
    if (alias := root / name) != path and ".." not in alias.parts:
        _aliases[str(path)] = alias

    def read(used: list[_Watch]) -> Model:
        used.append(_Watch(path))
        if is_sprite_json(path):
            return read_sprites(path, str(name))
        others: list[Path] = []
        model = read_model(path, root=root, name=str(name), reads=others)
        used += map(_Watch, others)
        return model

    return _shared((Model, path), root, read, watches)


def sprites_at(name: str | Path, root: Path) -> SpriteSheet:
    path = _absolute(name, root)
    sheet = model_at(name, root) if is_sprite_json(path) else None
    # Any other file is read too: it is a sheet under another suffix, or the reader says what is wrong with it.
    return sheet if isinstance(sheet, SpriteSheet) else read_sprites(path, str(name))


def controller_at(name: str | Path, root: Path) -> Controller:
    path = _absolute(name, root)

    def read(used: list[_Watch]) -> Controller:
        used.append(_Watch(path))
        text = read_text(path, name=str(name))
        return read_controller(text, name=str(name), find_clip=clip_finder(path.parent, root, used), path=str(path))

    return _shared((Controller, path), root, read)


def controller_from(data: Mapping[str, Any], root: Path) -> Controller:
    """Equal dicts give one controller, so that a crowd spawned from a dict shares its tables."""
    clips: dict[int, Clip] = {}

    def stand_in(clip: object) -> dict[str, int]:
        if not isinstance(clip, Clip):
            raise TypeError
        clips[id(clip)] = clip  # a controller keeps its clips alive, so the id stays theirs while it is shared
        return {_CLIP_ID: id(clip)}

    try:
        text = json.dumps(data, default=stand_in)
        copy = _parsed(text, clips)
    except (TypeError, ValueError, RecursionError):
        copy = text = None
    if copy != data:  # it holds objects that JSON cannot stand for
        return read_controller(data, name="controller", find_clip=clip_finder(root, root))
    return _controller_of(str(text), clips, root)


def _parsed(text: str, clips: Mapping[int, Clip]) -> Any:
    return json.loads(text, object_hook=(lambda fields: clips.get(fields.get(_CLIP_ID, 0), fields)) if clips else None)


def _controller_of(text: str, clips: Mapping[int, Clip], root: Path) -> Controller:
    key = text, tuple(clips), root
    controller = _dict_controllers.get(key)
    if controller and all(watch.unchanged() for watch in _files_of[controller]):
        return controller
    if controller:
        _dict_controllers.forget(key)
    used: list[_Watch] = []
    controller = read_controller(_parsed(text, clips), name="controller", find_clip=clip_finder(root, root, used))
    _files_of[controller] = used
    if clips:
        return _dict_controllers.share(key, controller)  # to keep it would keep clips that the game has let go of
    _rereaders[controller] = partial(_controller_of, text, clips, root)
    return _dict_controllers.keep(key, controller, hash(key))


def is_clip_reference(text: str) -> bool:
    match = _PART.fullmatch(text)
    return match is not None and match[2].lower() == "animation"


def _part(model: Model, kind: str, key: str) -> Any:
    find = model.clip if kind.lower() == "animation" else model.skeleton
    try:
        return find(index_or_name(key))
    except UnknownNameError as error:
        if "\\" in key:  # which pathlib also does to a slash in a name
            return _part(model, kind, key.replace("\\", "/"))
        raise MissingPartError(str(error)) from None


class MissingPartError(AssetError, UnknownNameError):
    """A file lacks the clip or skeleton that a reference names."""


def clip_finder(folder: Path, root: Path, watches: list[_Watch] | None = None) -> ClipFinder:
    """Finds a controller's clip references beside it, and then under the asset root."""

    @cache
    def model(file: str) -> Model:
        beside = _absolute(file, folder)
        return model_at(beside if folder != root and os.path.exists(beside) else file, root, watches)

    def find(reference: str) -> Clip | tuple[Clip, ...]:
        file, kind, key = match.groups() if (match := _PART.fullmatch(reference)) else (reference, "animation", "0")
        if kind.lower() != "animation" or (not match and "#" in file and not file.lower().endswith(GLTF_SUFFIXES)):
            raise AssetError(f'"{reference}" is not a clip; write FILE#Animation/INDEX or FILE#Animation/NAME')
        if is_network_share(file):
            raise AssetError(f'"{reference}" is on a network share; give a path from the controller or the asset root')
        found = model(file.replace("\\", "/"))
        if key == EVERY_CLIP and key not in found._clips_by_name and found.clips:
            return found.clips
        return _part(found, kind, key)

    return find


def load_asset(reference: str | Path, root: Path) -> Any:
    """A model, a part of one, a controller or a curve."""
    if match := _PART.fullmatch(str(reference)):
        return _part(model_at(match[1], root), match[2], match[3])
    path = _absolute(reference, root)
    suffix = path.suffix.lower()
    if re.search(f"{MODEL_SUFFIX_PATTERN}#", str(reference), re.IGNORECASE) and not os.path.exists(path):
        raise AssetError(f"{reference}: no such file; a part of a model is FILE#Animation/KEY or FILE#Skeleton/KEY")
    if suffix == CONTROLLER_SUFFIX:
        return controller_at(reference, root)
    if suffix not in CURVE_SUFFIXES or is_sprite_json(path):
        return model_at(reference, root)

    def read(used: list[_Watch]) -> Any:
        used.append(_Watch(path))
        return read_curve(read_text(path, name=str(reference)), str(reference))

    return _shared(("curve", path), root, read)


def newest(asset: _Asset) -> _Asset:
    """A model or controller as its files now stand: itself, unless they have changed."""
    return _rereaders[asset]() if asset in _rereaders else asset


def forget(reference: str | Path | None, root: Path) -> None:
    """Drop one file from the cache, or all."""
    path = None if reference is None else _absolute(reference, root)
    if path is None:
        _dict_controllers.clear()
    for key in [key for key in list(_entries) if path is None or (isinstance(key, tuple) and key[1] == path)]:
        _entries.pop(key, None)
