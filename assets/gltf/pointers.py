"""KHR_animation_pointer: what a JSON pointer targets, and the value there at rest."""

import math
import re
from typing import Any, NamedTuple, cast

from ...engine.data.clip import ChannelPath
from .document import Document
from .hierarchy import LARGEST_FLOAT

_NODE_PROPERTY = re.compile(r"/nodes/([0-9]{1,15})/(?:(translation|rotation|scale|weights)|weights/([0-9]{1,15}))")
_INDEX = re.compile(r"[0-9]{1,15}")
# glTF's defaults, by the end of the pointer. All the others are zero.
_DEFAULTS: dict[str, tuple[float, ...]] = {
    **dict.fromkeys(("baseColorFactor", "diffuseFactor"), (1.0, 1.0, 1.0, 1.0)),
    **dict.fromkeys(
        (
            *("color", "attenuationColor", "specularColorFactor", "diffuseTransmissionColorFactor"),
            "KHR_materials_pbrSpecularGlossiness/specularFactor",
        ),
        (1.0, 1.0, 1.0),
    ),
    "KHR_texture_transform/scale": (1.0, 1.0),
    **dict.fromkeys(
        (
            *("metallicFactor", "roughnessFactor", "glossinessFactor", "specularFactor", "emissiveStrength"),
            *("scale", "strength", "intensity", "visible", "selectable", "hoverable"),
        ),
        (1.0,),
    ),
    "alphaCutoff": (0.5,),
    "ior": (1.5,),
    "iridescenceIor": (1.3,),
    "iridescenceThicknessMinimum": (100.0,),
    "iridescenceThicknessMaximum": (400.0,),
    "outerConeAngle": (math.pi / 4,),
}


class ChannelTarget(NamedTuple):
    """What a channel drives."""

    node: int  # -1 for a pointer
    path: ChannelPath
    element: int | None = None  # the one morph weight or element, if not all
    pointer: str = ""


class Pointers:
    """Follows pointers into one document."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._values: dict[str, tuple[float, ...]] = {}

    def target_of(self, pointer: str, place: str) -> ChannelTarget:
        """A node's transform or morph weights, or else the pointer itself."""
        if match := _NODE_PROPERTY.fullmatch(pointer):
            node, path, weight = match.groups()
            self._document.item(self._document.gltf.nodes, int(node), "node", place)
            return ChannelTarget(
                int(node), cast(ChannelPath, path or "weights"), None if weight is None else int(weight)
            )
        parent, _, last = pointer.rpartition("/")
        if _INDEX.fullmatch(last) and int(last) < len(self.rest_value(parent, place)):
            return ChannelTarget(-1, "pointer", int(last), parent)
        return ChannelTarget(-1, "pointer", None, pointer)

    def rest_value(self, pointer: str, place: str) -> tuple[float, ...]:
        """The numbers that the file has at a pointer, else glTF's default, else none."""
        if pointer not in self._values:
            self._values[pointer] = self._follow(pointer, f"{place}: {pointer[:200]!r}")
        return self._values[pointer]

    def _follow(self, pointer: str, place: str) -> tuple[float, ...]:
        steps = [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]
        value: Any = self._document.raw_tree
        for depth, step in enumerate(steps):
            if _INDEX.fullmatch(step) and (isinstance(value, list) or depth == 1):
                value = self._document.item(value if isinstance(value, list) else (), int(step), "index", place)
            else:
                value = value.get(step) if isinstance(value, dict) else None
        numbers = value if isinstance(value, list) else [value]
        if numbers and all(isinstance(number, int | float) and abs(number) < LARGEST_FLOAT for number in numbers):
            return tuple(float(number) for number in numbers)
        return _DEFAULTS.get("/".join(steps[-2:])) or _DEFAULTS.get("".join(steps[-1:]), ())
