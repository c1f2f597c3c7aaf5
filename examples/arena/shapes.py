"""Simple shapes, and a model made of them. A game with model files needs none of this."""

import base64
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from pyglm import glm

import gambol

Point = Sequence[float] | glm.vec3
_COMPONENT_TYPES = {"uint16": 5123, "float32": 5126}
_ACCESSOR_TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


class Joint(NamedTuple):
    """A node that rests unturned."""

    parent: str | None
    place: glm.vec3  # in model space


class Patch(NamedTuple):
    """A surface of one colour, through a grid of points."""

    points: np.ndarray  # (rows, columns, 3), in model space
    joints: Sequence[str]  # the one that moves each point, row by row
    color: str


def tube(start: Point, end: Point, radii: Sequence[float], color: str, *, sides: int = 6, joint: str = "Root") -> Patch:
    """A closed tube with flat sides. `radii` are evenly spaced from start to end, and reach the middle of a side."""
    axis = glm.vec3(*end) - glm.vec3(*start)
    angles = (np.arange(sides + 1) + 0.5) * 2 * np.pi / sides
    ring = np.stack([np.sin(angles), np.zeros(sides + 1), np.cos(angles)], axis=1) / np.cos(np.pi / sides)
    up_to_axis = glm.quat(glm.vec3(0, 1, 0), glm.normalize(axis))  # pyright: ignore[reportCallIssue]
    ring = ring @ np.array(glm.mat3_cast(up_to_axis)).T
    centers = np.array(start) + np.outer([0, *np.linspace(0, 1, len(radii)), 1], np.array(axis))
    points = centers[:, None] + np.array([0, *radii, 0])[:, None, None] * ring
    return Patch(points, [joint] * len(centers) * len(ring), color)


def build_model(parts: Sequence[Patch], joints: Mapping[str, Joint] | None = None) -> gambol.Model:
    """Write the parts as one skinned glTF mesh, and load it. It has no normals, so it is shaded flat."""
    joints = joints or {"Root": Joint(None, glm.vec3())}
    names = list(joints)
    document: dict[str, Any] = {"asset": {"version": "2.0"}, "buffers": [], "bufferViews": [], "accessors": []}

    positions = np.concatenate([part.points.reshape(-1, 3) for part in parts])
    colors = np.concatenate([np.tile(_linear(part.color), (len(part.joints), 1)) for part in parts])
    influences = np.zeros((len(positions), 4))
    influences[:, 0] = [names.index(name) for part in parts for name in part.joints]
    attributes = {
        "POSITION": _store(document, positions),
        "COLOR_0": _store(document, colors),
        "JOINTS_0": _store(document, influences, "uint16"),
        "WEIGHTS_0": _store(document, np.tile([1, 0, 0, 0], (len(positions), 1))),
    }
    indices = _store(document, _triangles(parts).reshape(-1, 1), "uint16")
    document["meshes"] = [{"primitives": [{"attributes": attributes, "indices": indices, "material": 0}]}]
    document["materials"] = [{"doubleSided": True}]

    inverse_binds = np.array([glm.translate(-joint.place).to_list() for joint in joints.values()]).reshape(-1, 16)
    document["skins"] = [{"joints": list(range(len(names))), "inverseBindMatrices": _store(document, inverse_binds)}]
    document["nodes"] = [*(_node(name, joints) for name in names), {"name": "Mesh", "mesh": 0, "skin": 0}]
    return gambol.load_model(json.dumps(document).encode())


def _triangles(parts: Sequence[Patch]) -> np.ndarray:
    """Two for each cell of each grid."""
    cells = []
    first = 0
    for part in parts:
        rows, columns, _ = part.points.shape
        corners = first + np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
        cells.append(corners + np.array([0, 1, columns + 1, 0, columns + 1, columns]))
        first += rows * columns
    return np.concatenate(cells)


def _node(name: str, joints: Mapping[str, Joint]) -> dict[str, Any]:
    parent, place = joints[name]
    offset = place - joints[parent].place if parent else place
    children = [index for index, joint in enumerate(joints.values()) if joint.parent == name]
    return {"name": name, "translation": list(offset), "children": children}


def _store(document: dict[str, Any], rows: np.ndarray, dtype: str = "float32") -> int:
    """Add an array to the document, and return its accessor's index."""
    index = len(document["accessors"])
    data = rows.astype(dtype).tobytes()
    uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    document["buffers"].append({"uri": uri, "byteLength": len(data)})
    document["bufferViews"].append({"buffer": index, "byteLength": len(data)})
    layout = {"componentType": _COMPONENT_TYPES[dtype], "type": _ACCESSOR_TYPES[rows.shape[1]]}
    document["accessors"].append({"bufferView": index, "count": len(rows), **layout})
    return index


def _linear(color: str) -> np.ndarray:
    return (np.array(gambol.Color(color)[:3]) / 255) ** 2.2
