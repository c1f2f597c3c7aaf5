"""Fixture models, built in a few lines:

    build = GltfBuilder()
    hip = build.node("Hip", translation=(0, 1, 0))
    knee = build.node("Knee", parent=hip, translation=(0, -0.5, 0))
    leg = build.mesh(TRIANGLE, joints=[[0], [0, 1], [1]], weights=[[1], [0.5, 0.5], [1]])
    build.node("Leg", mesh=leg, skin=build.skin([hip, knee]))
    build.clip("Kick", keys(knee, "rotation", {0: turn("x", 0), 1: turn("x", 90)}))
    model = gambol.load_model(build.glb())

`build.json` is the glTF itself, to be changed or damaged at will. Methods return the index of what they add.
"""

import base64
import json
import math
import struct
from typing import NamedTuple

import numpy as np
from pyglm import glm

TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
_COMPONENT_TYPES = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}
_ELEMENT_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


def turn(axis, degrees):
    """A glTF quaternion (x, y, z, w) about "x", "y", "z" or a vector."""
    axis = np.eye(3)["xyz".index(axis)] if isinstance(axis, str) else np.divide(axis, np.linalg.norm(axis))
    half = math.radians(degrees) / 2
    return [*(axis * math.sin(half)).tolist(), math.cos(half)]


class Keys(NamedTuple):
    target: dict
    times: list
    values: list
    interpolation: str


def keys(node, path, values, interpolation="LINEAR"):
    """A channel. `values` maps times to values, or lists (time, value) pairs. A cubic value is (in, value, out)."""
    pairs = list(values.items() if isinstance(values, dict) else values)
    return Keys({"node": node, "path": path}, [time for time, _ in pairs], [value for _, value in pairs], interpolation)


def pointer_keys(pointer, values, interpolation="LINEAR"):
    """A KHR_animation_pointer channel."""
    target = {"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}}
    return keys(None, None, values, interpolation)._replace(target=target)


def pack_glb(document, blob=b""):
    """GLB bytes from JSON data, or JSON bytes, and a binary chunk."""
    text = document if isinstance(document, bytes) else json.dumps(document, default=lambda a: a.tolist()).encode()
    text += b" " * (-len(text) % 4)
    blob = bytes(blob) + b"\0" * (-len(blob) % 4)
    body = struct.pack("<I4s", len(text), b"JSON") + text
    body += struct.pack("<I4s", len(blob), b"BIN\0") + blob if blob else b""
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def unpack_glb(data):
    """The JSON data and the binary chunk of a well-formed GLB."""
    (length,) = struct.unpack_from("<I", data, 12)
    return json.loads(data[20 : 20 + length]), data[28 + length :]


class GltfBuilder:
    def __init__(self):
        self.json = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": []}]}
        self.blob = bytearray()
        self._parents = {}

    def add(self, kind, **fields):
        """Append any object, such as `add("materials", name="Red")`. Fields that are None are left out."""
        items = self.json.setdefault(kind, [])
        items.append({key: value for key, value in fields.items() if value is not None})
        return len(items) - 1

    def view(self, data, **fields):
        self.blob += b"\0" * (-len(self.blob) % 4)
        index = self.add("bufferViews", buffer=0, byteOffset=len(self.blob), byteLength=len(data), **fields)
        self.blob += data
        self.json.setdefault("buffers", [{}])[0]["byteLength"] = len(self.blob)
        return index

    def accessor(self, values, dtype="float32", **fields):
        array = np.asarray(values, dtype)
        array = array.reshape(len(array), math.prod(array.shape[1:]))
        described = {"componentType": _COMPONENT_TYPES[dtype], "type": _ELEMENT_TYPES[array.shape[1]]}
        if array.size and array.shape[1] in (1, 3) and np.isfinite(array).all():
            described |= {"min": array.min(axis=0).tolist(), "max": array.max(axis=0).tolist()}
        return self.add("accessors", bufferView=self.view(array.tobytes()), count=len(array), **described | fields)

    def node(self, name=None, *, parent=None, in_scene=True, **fields):
        """`fields` are glTF's: translation, rotation (see `turn`), scale, matrix, mesh, skin, weights."""
        index = self.add("nodes", name=name, **fields)
        self._parents[index] = parent
        if parent is not None:
            self.json["nodes"][parent].setdefault("children", []).append(index)
        elif in_scene:
            self.json["scenes"][0]["nodes"].append(index)
        return index

    def chain(self, *names, parent=None, **fields):
        """Nodes that each hang from the one before, all with the same fields. Returns their indices."""
        return [parent := self.node(name, parent=parent, **fields) for name in names]

    def skin(self, joints, *, inverse_binds="rest", name=None):
        """By default bound at the joints' rest pose. Else None, or matrices (joints, 4, 4), column-major."""
        if isinstance(inverse_binds, str):
            inverse_binds = [glm.inverse(self._rest_matrix(joint)).to_list() for joint in joints]
        binds = None if inverse_binds is None else self.accessor(inverse_binds)
        return self.add("skins", name=name, joints=list(joints), inverseBindMatrices=binds)

    def primitive(
        self,
        positions=TRIANGLE,
        *,
        normals=None,
        tangents=None,
        uvs=None,
        colors=None,
        indices=None,
        joints=None,
        weights=None,
        targets=(),
        **fields,
    ):
        """A primitive as JSON data, for `mesh(primitives=[...])`.

        `joints` and `weights` list any number of influences a vertex; with no `weights`, a vertex's joints share it
        equally. A target is position offsets, or a dict such as {"POSITION": ..., "NORMAL": ...}.
        """
        given = {"POSITION": positions, "NORMAL": normals, "TANGENT": tangents, "TEXCOORD_0": uvs, "COLOR_0": colors}
        attributes = {name: self.accessor(values) for name, values in given.items() if values is not None}
        if joints is not None:
            weights = [[1 / len(row)] * len(row) for row in joints] if weights is None else weights
            width = 4 * math.ceil(max(map(len, joints)) / 4)
            for name, rows, dtype in ("JOINTS", joints, "uint16"), ("WEIGHTS", weights, "float32"):
                padded = np.array([[*row, *[0] * (width - len(row))] for row in rows])
                for number in range(width // 4):
                    attributes[f"{name}_{number}"] = self.accessor(padded[:, 4 * number : 4 * number + 4], dtype)
        primitive = {"attributes": attributes, **fields}
        if indices is not None:
            primitive["indices"] = self.accessor(np.ravel(indices), "uint32")
        for target in targets:
            target = target if isinstance(target, dict) else {"POSITION": target}
            primitive.setdefault("targets", []).append({name: self.accessor(rows) for name, rows in target.items()})
        return primitive

    def mesh(self, positions=TRIANGLE, *, primitives=None, morph_weights=None, morph_names=None, name=None, **options):
        """A mesh of one primitive, which takes the options of `primitive`, or of the `primitives` given."""
        primitives = [self.primitive(positions, **options)] if primitives is None else primitives
        extras = morph_names and {"targetNames": list(morph_names)}
        return self.add("meshes", name=name, primitives=primitives, weights=morph_weights, extras=extras)

    def material(self, name=None, *, color=None, image=None, **texture_info):
        """A material with a base colour and, from the bytes of a PNG, a base-colour texture."""
        surface = {} if color is None else {"baseColorFactor": list(color)}
        if image is not None:
            source = self.add("images", bufferView=self.view(image), mimeType="image/png")
            surface["baseColorTexture"] = {"index": self.add("textures", source=source), **texture_info}
        return self.add("materials", name=name, pbrMetallicRoughness=surface)

    def clip(self, name, *channels):
        """An animation of `keys(...)` and `pointer_keys(...)` channels."""
        samplers = []
        for target, times, values, interpolation in channels:
            rows = np.reshape(values, (len(times) * (3 if interpolation == "CUBICSPLINE" else 1), -1))
            pointer = target.get("extensions", {}).get("KHR_animation_pointer", {}).get("pointer", "")
            output = self.accessor(rows.ravel() if "weights" in (target["path"], pointer[-7:]) else rows)
            samplers.append({"input": self.accessor(times), "output": output, "interpolation": interpolation})
            if pointer and "KHR_animation_pointer" not in self.json.setdefault("extensionsUsed", []):
                self.json["extensionsUsed"].append("KHR_animation_pointer")
        entries = [{"sampler": index, "target": channel.target} for index, channel in enumerate(channels)]
        return self.add("animations", name=name, channels=entries, samplers=samplers)

    def glb(self):
        return pack_glb(self.json, self.blob)

    def gltf(self, uri=None):
        """The text of a .gltf file, with its buffer embedded, or else at `uri`, where you write `blob`."""
        uri = uri or "data:application/octet-stream;base64," + base64.b64encode(self.blob).decode()
        buffers = {"buffers": [{"byteLength": len(self.blob), "uri": uri}]} if self.blob else {}
        return json.dumps(self.json | buffers, indent=1, default=lambda array: array.tolist())

    def save(self, path):
        """Write a .gltf or a GLB file, by the suffix, and return its path."""
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.gltf().encode() if path.suffix == ".gltf" else self.glb())
        return path

    def _rest_matrix(self, index):
        matrix = glm.dmat4()
        while index is not None:
            node = self.json["nodes"][index]
            x, y, z, w = node.get("rotation", (0, 0, 0, 1))
            local = glm.translate(glm.dmat4(), glm.dvec3(*node.get("translation", (0, 0, 0))))
            local = local * glm.mat4_cast(glm.normalize(glm.dquat(w, x, y, z)))
            local = glm.scale(local, glm.dvec3(*node.get("scale", (1, 1, 1))))
            matrix = (glm.dmat4(*node["matrix"]) if "matrix" in node else local) * matrix
            index = self._parents[index]
        return matrix
