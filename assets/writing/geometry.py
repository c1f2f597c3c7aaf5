"""Meshes for the written file: unpacked, in their own number types, and with glTF's rules restored."""

from typing import Any

import numpy as np

from ...engine.data.model import Model
from ..glb import Binary, Use
from ..gltf import schema
from ..gltf.accessors import Accessors, normalized
from ..gltf.materials import default_surface
from ..gltf.meshes import checked_size
from ..gltf.primitives import STRIP, TRIANGLES, Primitive
from ..gltf.vertices import Vertices

_UNIT_TOLERANCE = 0.005  # of a normal's length; what rounding to a signed byte leaves
_WEIGHT_TOLERANCE = 2e-7


def copy_accessor(
    accessors: Accessors, binary: Binary, index: int, use: Use, array: np.ndarray | None = None, **options: Any
) -> int:
    """Write one of the source's accessors, or `array` in its place, with its name and extras."""
    described = accessors.document.gltf.accessors[index]
    source = accessors.document.tree["accessors"][index]
    array = accessors.raw(index) if array is None else array
    fields = {key: source[key] for key in ("name", "extras") if key in source}
    if array.dtype.kind == "f":
        array = np.nan_to_num(array, nan=0, posinf=0, neginf=0).astype(np.float32)
    elif described.normalized:
        fields["normalized"] = True
    return binary.accessor(array, use, **fields | options)


def write_meshes(accessors: Accessors, model: Model, binary: Binary, tree: schema.Object) -> None:
    """Point the meshes of `tree`, a copy of the source's JSON, at data in `binary`."""
    gltf = accessors.document.gltf
    shown = {gltf.nodes[mesh.node].mesh for mesh in model.meshes}
    joint_counts: dict[int, int] = {}
    for node in gltf.nodes:
        if node.mesh is not None and node.skin is not None:
            count = len(gltf.skins[node.skin].joints)
            joint_counts[node.mesh] = min(count, joint_counts.get(node.mesh, count))
    for index, (mesh, data) in enumerate(zip(gltf.meshes, tree.get("meshes", []), strict=True)):
        targets = max((len(primitive.targets) for primitive in mesh.primitives), default=0)
        for at, primitive in enumerate(mesh.primitives):
            place = f"meshes[{index}].primitives[{at}]"
            if index not in shown:  # loading did not count it against the size limit
                accessors.document.claim(checked_size(accessors, primitive, place), place)
            writer = _PrimitiveWriter(accessors, binary, primitive, place)
            writer.write(data["primitives"][at], targets, joint_counts.get(index))
        data["primitives"] = [primitive for primitive in data.get("primitives", []) if primitive["attributes"]]
        if data.pop("weights", None) and targets:
            data["weights"] = [*mesh.weights[:targets], *[0] * (targets - len(mesh.weights))]
        if not data["primitives"]:  # glTF has no empty mesh, and dropping this one would renumber the others
            point = binary.accessor(np.zeros((1, 3), np.float32), "vertices", bounds=True)
            data["primitives"] = [{"attributes": {"POSITION": point}, "mode": 0}]
            data.pop("weights", None)


class _PrimitiveWriter:
    def __init__(self, accessors: Accessors, binary: Binary, primitive: schema.Primitive, place: str) -> None:
        self._accessors = accessors
        self._binary = binary
        self._primitive = primitive
        self._place = place

    def write(self, data: schema.Object, targets: int, joint_count: int | None) -> None:
        primitive = self._primitive
        accessors = self._accessors
        data["attributes"] = {}
        if "POSITION" not in primitive.attributes:
            return
        read = Primitive(accessors, primitive, default_surface(), self._place, {})
        checked = read.vertices
        order = None if primitive.indices is None else accessors.raw(primitive.indices)
        corners = len(checked.positions if order is None else order)
        if primitive.mode == TRIANGLES and corners % 3:
            order = read.indices[:, None]
        if corners < (3 if primitive.mode >= TRIANGLES else 1):
            return
        if data.get("extensions", {}).pop(schema.DRACO, None) and primitive.mode == STRIP:
            data["mode"] = TRIANGLES
        if order is not None:  # the largest value of a type is reserved
            order = order.astype(np.uint16 if len(checked.positions) < 2**16 else np.uint32)
            data["indices"] = self._binary.accessor(order, "indices")
        mended = self._directions(checked) | self._colors(checked) | self._influences(checked, joint_count)
        for name, index in primitive.attributes.items():
            if name in mended or not name.startswith(("JOINTS_", "WEIGHTS_")):
                data["attributes"][name] = self._attribute(name, index, mended.get(name))
        data["targets"] = [
            {
                name: self._attribute(name, index, sparse=True)
                for name, index in target.items()
                if name in data["attributes"]
            }
            for target in primitive.targets
        ] + [{}] * (targets - len(primitive.targets))
        if not all(data["targets"]):
            still = self._binary.accessor(np.zeros_like(checked.positions), "vertices", bounds=True, sparse=True)
            data["targets"] = [target or {"POSITION": still} for target in data["targets"]]

    def _attribute(self, name: str, index: int, array: np.ndarray | None = None, *, sparse: bool = False) -> int:
        described = self._accessors.document.gltf.accessors[index]
        sparse = sparse and (described.sparse is not None or described.buffer_view is None)
        bounds = name == "POSITION"
        return copy_accessor(self._accessors, self._binary, index, "vertices", array, bounds=bounds, sparse=sparse)

    def _directions(self, checked: Vertices) -> dict[str, np.ndarray]:
        mended = {}
        for name, vectors in ("NORMAL", checked.normals), ("TANGENT", checked.tangents):
            if vectors is not None:
                lengths = np.linalg.norm(vectors[:, :3].astype(np.float64), axis=1, keepdims=True)
                unit = np.hstack([vectors[:, :3] / lengths, np.where(vectors[:, 3:] < 0, -1, 1)])
                stored = self._accessors.floats(self._primitive.attributes[name])
                same = stored.shape == unit.shape and np.array_equal(stored[:, 3:], unit[:, 3:])
                if not (same and (np.abs(np.linalg.norm(stored[:, :3], axis=1) - 1) < _UNIT_TOLERANCE).all()):
                    mended[name] = unit
        return mended

    def _colors(self, checked: Vertices) -> dict[str, np.ndarray]:
        if checked.colors is None:
            return {}
        stored = self._accessors.floats(self._primitive.attributes["COLOR_0"])
        colors = np.clip(checked.colors[:, : stored.shape[1]], 0, 1)
        return {} if np.array_equal(stored, colors) else {"COLOR_0": colors}

    def _influences(self, checked: Vertices, joint_count: int | None) -> dict[str, np.ndarray]:
        """Each joint once a vertex, and weights that sum to 1, kept as integers where those already do."""
        if not checked.sets:
            return {}
        joints, weights = (array.copy() for array in checked.influences)
        joints[joints >= (joint_count or 2**16)] = 0
        for first in range(joints.shape[1] - 1):
            again = joints[:, first + 1 :] == joints[:, first, None]
            weights[:, first] += (weights[:, first + 1 :] * again).sum(axis=1)
            weights[:, first + 1 :][again] = 0
        joints[weights == 0] = 0
        weights = (weights / weights.sum(axis=1, keepdims=True, dtype=np.float64)).astype(np.float32)
        stored = np.hstack(
            [self._accessors.raw(self._primitive.attributes[f"WEIGHTS_{n}"]) for n in range(checked.sets)]
        )
        marked = self._accessors.document.gltf.accessors[self._primitive.attributes["WEIGHTS_0"]].normalized
        if marked and stored.dtype.kind == "u" and np.abs(normalized(stored) - weights).max() < _WEIGHT_TOLERANCE:
            weights = stored
        joints = joints.astype(np.uint8 if joints.max() < 256 else np.uint16)
        return {
            f"{name}_{number}": array[:, 4 * number : 4 * number + 4]
            for name, array in (("JOINTS", joints), ("WEIGHTS", weights))
            for number in range(checked.sets)
        }
