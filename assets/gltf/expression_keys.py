"""Where a GLB keeps a clip's keys of VRM expressions.

glTF has no such property, so KHR_animation_pointer aims them at numbers in the file's extras.
"""

from collections.abc import Iterable

from ...engine.data.avatar import EXPRESSION_POINTER
from .schema import Object

_EXTRAS_KEY = "expressionWeights"
_STORED_POINTER = f"/extras/{_EXTRAS_KEY}/"


def stored_pointer(pointer: str) -> str:
    """The JSON pointer for one of a model's expression pointers."""
    return _STORED_POINTER + pointer.removeprefix(EXPRESSION_POINTER).replace("~", "~0").replace("/", "~1")


def expression_pointer(stored: str) -> str | None:
    """The reverse of `stored_pointer`, or None for any other JSON pointer."""
    if not stored.startswith(_STORED_POINTER):
        return None
    return EXPRESSION_POINTER + stored.removeprefix(_STORED_POINTER).replace("~1", "/").replace("~0", "~")


def add_expression_weights(tree: Object, pointers: Iterable[str]) -> None:
    """Give a file's JSON the numbers that the stored forms of these pointers lead to."""
    weights = {pointer.removeprefix(EXPRESSION_POINTER): 0 for pointer in pointers}
    if weights and isinstance(extras := tree.setdefault("extras", {}), dict):
        extras[_EXTRAS_KEY] = weights
