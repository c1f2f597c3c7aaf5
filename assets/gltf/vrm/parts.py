"""Reading one part of an extension at a time, so that a damaged one costs only itself."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, TypeVar

import msgspec

from ....engine.data.hierarchy import ancestors, subtree
from ....engine.data.skeleton import Node
from ..document import Document, find

_Part = TypeVar("_Part")
_Result = TypeVar("_Result")
_BYTES_PER_USE = 64
Number = Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]
Vector = tuple[Number, Number, Number]


class Part(msgspec.Struct, rename="camel"):
    """The base of the typed views of an extension's JSON."""


class DamageError(Exception):
    """A part breaks a rule of its extension."""


class Reader:
    def __init__(self, document: Document, nodes: tuple[Node, ...]) -> None:
        self.document = document
        self.nodes = nodes

    def read(self, data: object, place: str, kind: type[_Part], make: Callable[[_Part], _Result]) -> _Result | None:
        """What `make` gives for a part, or None if it is damaged."""
        try:
            return make(msgspec.convert(data, kind))
        except (msgspec.ValidationError, DamageError) as error:
            cause = str(error).replace("`", "").replace(" - at $.", " at ")
            self.document.repair(place, f"{cause[:1].lower()}{cause[1:200]}; left out")
            return None

    def entries(self, path: str, container: type = list) -> Iterator[tuple[Any, object, str]]:
        """The key, the data and the place of each item of a list or an object under the file's extensions."""
        place = f"extensions.{path}"
        found = find(self.document.tree, *place.split("."))
        if found is not None and not isinstance(found, container):
            self.document.repair(place, f"is no {'list' if container is list else 'object'}; left out")
        elif isinstance(found, dict):
            yield from ((key, item, f"{place}.{key[:100]}") for key, item in found.items())
        elif found:
            yield from ((index, item, f"{place}[{index}]") for index, item in enumerate(found))

    def read_list(self, path: str, kind: type[_Part], make: Callable[[_Part], _Result]) -> list[_Result | None]:
        return [self.read(data, place, kind, make) for _, data, place in self.entries(path)]

    def node(self, index: int) -> int:
        if not 0 <= index < len(self.nodes):
            raise DamageError(f"node {index} is out of range")
        return index

    def ancestors(self, node: int) -> list[int]:
        """They count against the size limit, which bounds the time that a file can take."""
        found = ancestors(self.nodes, node)
        self.claim(len(found))
        return found

    def claim(self, uses: int) -> None:
        self.document.claim(uses * _BYTES_PER_USE, "extensions")

    def claim_subtree(self, node: int) -> None:
        self.claim(len(subtree(self.nodes, node)))
