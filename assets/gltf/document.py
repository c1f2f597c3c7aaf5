"""A parsed glTF file, with the errors, repairs and size budget that all its readers share."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, TypeVar

import msgspec

from ...engine.errors import AssetError
from ...engine.limits import limits
from . import schema
from .container import Container

_Item = TypeVar("_Item")
_DECODER = msgspec.json.Decoder(schema.Gltf)
# What each object, list and value of the JSON costs once it has been read, counted by its punctuation.
_BYTES_PER_PUNCTUATION = {"{": 512, "[": 128, ",": 32}
_BYTES_PER_ITEM = {"scenes": 8192, "meshes": 8192, "skins": 16_384, "animations": 16_384}  # even an empty one
_UNDERSTOOD = {schema.DRACO, *schema.MESHOPT, schema.POINTER, "KHR_mesh_quantization"}
_UNDERSTOOD |= {"VRM", "VRMC_vrm", "VRMC_vrm_animation", "VRMC_springBone", "VRMC_node_constraint"}
_UNDERSTOOD |= {"VRMC_springBone_extended_collider"}
_ABOUT_LOOKS = re.compile(r"_(materials?|textures?|images?|lights?|techniques?|xmp)(_|$)", re.IGNORECASE)
_NOT_APPLIED = {
    "EXT_mesh_gpu_instancing": "each instanced mesh is shown once",
    "KHR_node_visibility": "hidden nodes are shown until set_visible hides them",
}


class Document:
    """`gltf` is the typed view of the JSON, and `tree` all of it as plain data."""

    def __init__(self, container: Container) -> None:
        self.container = container
        self.name = container.name
        self.claimed = 0
        self._repairs: dict[str, dict[str, None]] = {}
        for place, what in container.repairs:
            self.repair(place, what)
        self.claim(
            sum(container.text.count(character) * size for character, size in _BYTES_PER_PUNCTUATION.items()), "JSON"
        )
        self.gltf = self._parse()
        self._check_version(self.gltf.asset.version)
        self._check_extensions()

    def error(self, place: str, cause: str) -> AssetError:
        return AssetError(f"{self.name}: {place}: {cause}")

    def item(self, items: Sequence[_Item], index: int, kind: str, place: str) -> _Item:
        """The item that an index in the file points at."""
        if index >= len(items):
            raise self.error(place, f"{kind} {index} is out of range: there are {len(items)}, counted from 0")
        return items[index]

    def claim(self, size: int, place: str) -> None:
        """Count bytes against the size limit, before they are allocated."""
        self.claimed += size
        if self.claimed > limits.decoded_bytes:
            raise self.error(
                place, f"the model would unpack to {self.claimed:,} bytes or more, over gambol.limits.decoded_bytes"
            )

    def repair(self, place: str, what: str) -> None:
        """Note a broken rule and what was done about it. Places with the same note share a line."""
        self._repairs.setdefault(what, {})[place] = None

    def repairs(self) -> tuple[str, ...]:
        return tuple(
            next(iter(places)) + (f" and {len(places) - 1} more" if len(places) > 1 else "") + f": {what}"
            for what, places in self._repairs.items()
        )

    @cached_property
    def tree(self) -> schema.Object:
        """`raw_tree` with no null fields, and with 1 for 1.0, outside the extras."""
        for part in objects(self.raw_tree):
            for key, value in list(part.items()):
                if value is None:
                    del part[key]
                elif key != "extras":
                    part[key] = list(map(_whole, value)) if isinstance(value, list) else _whole(value)
        return self.raw_tree

    @cached_property
    def raw_tree(self) -> schema.Object:
        try:
            tree = msgspec.json.decode(self.container.text)
        except msgspec.DecodeError as error:
            raise AssetError(f"{self.name}: is not a glTF file, or a damaged one: {error}") from error
        except RecursionError as error:
            raise AssetError(f"{self.name}: its JSON is nested too deeply") from error
        if not isinstance(tree, dict) or not isinstance(tree.get("asset"), dict):
            raise AssetError(f'{self.name}: is not a glTF file: its JSON has no "asset" object')
        return tree

    def _parse(self) -> schema.Gltf:
        try:
            gltf = _DECODER.decode(self.container.text)
        except (msgspec.DecodeError, RecursionError):
            self._check_version(self.raw_tree["asset"].get("version") or "2.0")
            self._check_counts(self.raw_tree.get)  # before the slow walk that makes `tree`
        else:
            self._check_counts(partial(getattr, gltf))
            return gltf
        try:
            gltf = msgspec.convert(self.tree, schema.Gltf)
        except msgspec.ValidationError as error:
            cause, _, place = str(error).replace("`", "").rpartition(" - at $.")
            raise self.error(place, cause[:1].lower() + cause[1:200]) from error
        self.repair("JSON", "has null fields or floats for integers; read as they were meant")
        return gltf

    def _check_version(self, version: object) -> None:
        if str(version).partition(".")[0] != "2":
            raise self.error("asset.version", f"is {str(version)[:20]!r}, and only glTF 2.0 can be read")

    def _check_counts(self, listed: Callable[[str], object]) -> None:
        if isinstance(nodes := listed("nodes"), list) and len(nodes) > limits.nodes:
            raise self.error("nodes", f"its {len(nodes):,} nodes exceed gambol.limits.nodes")
        for key, size in _BYTES_PER_ITEM.items():
            if isinstance(items := listed(key), list):
                self.claim(len(items) * size, key)

    def _check_extensions(self) -> None:
        for extension, outcome in _NOT_APPLIED.items():
            if extension in self.gltf.extensions_used:
                self.repair("extensionsUsed", f"{extension} is not applied; {outcome}")
        unknown = {
            extension
            for extension in self.gltf.extensions_required
            if extension not in _UNDERSTOOD and extension != "KHR_node_visibility"
            if not _ABOUT_LOOKS.search(extension)
        }
        if unknown:  # the name says nothing, so go by where it is used
            looks = {key: self.tree.get(key) for key in ("materials", "textures", "images", "samplers")}
            others = {key: value for key, value in self.tree.items() if key not in looks}
            unknown -= extension_names(looks) - extension_names(others)
        if unknown:
            raise self.error("extensionsRequired", f"{min(unknown)[:100]!r} is not supported")


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53 else value


def find(tree: object, *keys: str) -> Any:
    """The value at a path of keys, or None if the JSON has none there."""
    for key in keys:
        tree = tree.get(key) if isinstance(tree, dict) else None
    return tree


def objects(tree: Any) -> Iterator[schema.Object]:
    """Every JSON object in a tree, outside the extras. The caller may change each before it is entered."""
    waiting = [tree]
    while waiting:
        part = waiting.pop()
        if isinstance(part, dict):
            yield part
            waiting += [value for key, value in part.items() if isinstance(value, dict | list) and key != "extras"]
        elif isinstance(part, list):
            waiting += part


def extension_names(tree: Any) -> set[str]:
    """The extensions that a tree really uses."""
    return {name for part in objects(tree) if isinstance(part.get("extensions"), dict) for name in part["extensions"]}
