"""Sound glTF files to damage, as (JSON data, binary chunk), small but with every feature that the reader knows."""

import base64
import importlib.util
import json
from urllib.parse import unquote

import numpy as np

from support.gltf_builder import GltfBuilder, keys, pointer_keys, turn, unpack_glb

_GRID = np.float32([(x, y, x * y / 9) for x in range(4) for y in range(4)])
_FACES = np.uint32(
    [face for at in (0, 1, 2, 4, 5, 6, 8, 9, 10) for face in ((at, at + 1, at + 4), (at + 4, at + 1, at + 5))]
)
_SHEARED = [1.0, 0.0, 0.0, 0.0, 0.5, 1.0, 0.0, 0.0, 0.0, 0.0, -2.0, 0.0, 1.0, 2.0, 3.0, 1.0]


def _skeleton():
    build = GltfBuilder()
    stage = build.node("Stage", rotation=turn("x", 10), scale=[1.0, 1.0, 1.0])
    hip, knee, foot = build.chain("Hip", "Knee", "Foot", parent=stage, translation=[0.0, 0.5, 0.0])
    build.clip(
        "Walk",
        keys(hip, "translation", {0: (0, 1, 0), 0.5: (0, 1, 1), 1: (1, 1, 2)}),
        keys(hip, "rotation", {0: turn("y", 0), 1: turn("y", 80)}),
        keys(knee, "rotation", {0.1: turn("x", 0), 0.4: turn("x", 170), 0.9: turn("z", 20)}),
    )
    return build, build.skin([hip, knee, foot], name="Leg")


def character():
    build, skin = _skeleton()
    up, still = [(0, 1, 0)] * 3, (0, 0, 0, 0)
    body = build.mesh(
        normals=up, tangents=[(1, 0, 0, 1)] * 3, indices=[0, 1, 2], joints=[[0], [0, 1], [0, 1, 2, 1, 0]],
        targets=[up, {"POSITION": up, "NORMAL": up}], morph_weights=[0.0, 0.5], morph_names=["Smile", "Blink"],
    )  # fmt: skip
    body = build.node("Body", mesh=body, skin=skin, weights=[0.25, 0.0])
    swing = {0: ((0, 0, 0), (0, 1, 0), (1, 0, 0)), 2: ((0, 1, 0), (2, 1, 0), (0, 0, 0))}
    build.clip(
        "Kick",
        keys(1, "translation", swing, "CUBICSPLINE"),
        keys(1, "rotation", {0: (still, turn("x", 0), still), 1: (still, turn("y", 90), still)}, "CUBICSPLINE"),
        keys(0, "scale", {0: (1, 1, 1), 0.5: (2, 1, -1)}, "STEP"),
        keys(body, "weights", {0: (0, 1), 1: (1, 0)}),
    )  # fmt: skip
    return build


def scenery():
    build = GltfBuilder()
    moved = {"KHR_texture_transform": {"offset": [0.5, 0.0], "rotation": 1.0, "scale": [2.0, 2.0], "texCoord": 0}}
    paint = build.material("Paint", color=(1.0, 0.5, 0.0, 1.0), image=b"\x89PNG", extensions=moved)
    strip = build.primitive(_GRID[:4], uvs=_GRID[:4, :2], material=paint, mode=5, targets=[_GRID[:4]])
    strip["attributes"]["COLOR_0"] = build.accessor(np.full((4, 4), 200), "uint8", normalized=True)
    sparse = {"count": 2, "indices": {"bufferView": build.view(bytes([0, 2])), "componentType": 5121}}
    sparse["values"] = {"bufferView": build.view(_GRID[4:6].tobytes())}
    strided = build.view(_GRID[:8].tobytes(), byteStride=24)
    fan = {
        "attributes": {"POSITION": build.add("accessors", bufferView=strided, componentType=5126, count=4, type="VEC3")}
    }
    fan["targets"] = [{"POSITION": build.add("accessors", componentType=5126, count=4, type="VEC3", sparse=sparse)}]
    mesh = build.mesh(primitives=[strip, fan | {"mode": 6}])
    lamp = build.node("Lamp", parent=build.node("Shelf", matrix=_SHEARED, mesh=mesh), mesh=mesh)
    colour = "/materials/0/pbrMetallicRoughness/baseColorFactor"
    build.clip(
        "Glow",
        pointer_keys(colour, {0: (1, 1, 1, 1), 1: (0, 0, 0, 1)}),
        pointer_keys(f"{colour}/1", {0: 0, 1: 1}, "STEP"),
        pointer_keys(f"/nodes/{lamp}/weights/0", {0: 0, 1: 1}),
        pointer_keys(f"/nodes/{lamp}/translation", [(0, (0, 0, 0)), (1, (1, 0, 0)), (1, (0, 0, 1))]),
    )
    build.clip(None, keys(lamp, "rotation", {0: turn("y", 30)}))
    return build


def draco(**options):
    import DracoPy

    build, _ = _skeleton()
    data = DracoPy.encode(
        _GRID, _FACES, normals=np.float64([(0, 0, 1)] * 16), tex_coord=np.float64(_GRID[:, :2]), **options
    )
    types = {0: ("POSITION", "VEC3"), 1: ("NORMAL", "VEC3"), 3: ("TEXCOORD_0", "VEC2")}
    ids = {types[each["attribute_type"]]: each["unique_id"] for each in DracoPy.decode(data).attributes}
    packed = {"bufferView": build.view(data), "attributes": {name: number for (name, _), number in ids.items()}}
    primitive = {
        "attributes": {name: build.add("accessors", componentType=5126, count=16, type=kind) for name, kind in ids},
        "indices": build.add("accessors", componentType=5123, count=_FACES.size, type="SCALAR"),
        "extensions": {"KHR_draco_mesh_compression": packed},
    }
    build.node("Body", parent=2, mesh=build.mesh(primitives=[primitive]))
    return build


def meshopt():
    import meshoptimizer

    build, _ = _skeleton()

    def packed(data, count, stride, component, kind, mode="ATTRIBUTES", filter_="NONE"):
        view = build.json["bufferViews"][build.view(bytes(data))]
        described = view | {"count": count, "byteStride": stride, "mode": mode, "filter": filter_}
        view.update(
            buffer=1, byteOffset=0, byteLength=count * stride, extensions={"KHR_meshopt_compression": described}
        )
        view.update({"byteStride": stride} if mode == "ATTRIBUTES" else {})
        fields = {"componentType": component, "type": kind, "normalized": filter_ not in ("NONE", "EXPONENTIAL")}
        return build.add("accessors", bufferView=len(build.json["bufferViews"]) - 1, count=count, **fields)

    def vertices(rows, component, kind, filter_):
        rows = np.ascontiguousarray(np.broadcast_to(rows, (16, rows.shape[-1])))
        data = meshoptimizer.encode_vertex_buffer(rows, 16, rows[0].nbytes)
        return packed(data, 16, rows[0].nbytes, component, kind, filter_=filter_)

    attributes = {
        "POSITION": vertices(_GRID.astype(np.uint32), 5126, "VEC3", "EXPONENTIAL"),
        "NORMAL": vertices(np.int8([0, -127, 127, 0]), 5120, "VEC3", "OCTAHEDRAL"),
        "TANGENT": vertices(np.int16([0, 0, 0, 2045]), 5122, "VEC4", "QUATERNION"),
        "COLOR_0": vertices(np.uint8([128, 64, 224, 255]), 5121, "VEC4", "COLOR"),
    }
    encoders = {"TRIANGLES": meshoptimizer.encode_index_buffer, "INDICES": meshoptimizer.encode_index_sequence}
    indices = [packed(encode(_FACES.ravel(), 54, 16), 54, 2, 5123, "SCALAR", mode) for mode, encode in encoders.items()]
    build.node(
        "Body", parent=2, mesh=build.mesh(primitives=[{"attributes": attributes, "indices": at} for at in indices])
    )
    build.json["buffers"].append({"byteLength": 10**4, "extensions": {"KHR_meshopt_compression": {"fallback": True}}})
    return build


def has_decoders():
    return all(importlib.util.find_spec(name) for name in ("DracoPy", "meshoptimizer"))


def built():
    builds = [character(), character(), scenery()]
    if has_decoders():
        builds += [draco(compression_level=10, create_metadata=True), draco(preserve_order=True), meshopt()]
    return [unpack_glb(build.glb()) for build in builds]


def found_in(folder, *, largest=130_000):
    """The small models under a folder, each with its first buffer as the binary chunk and without its images."""
    for path in sorted(folder.rglob("*.gl[bt]*")):
        data = path.read_bytes()
        document, blob = unpack_glb(data) if data.startswith(b"glTF") else (json.loads(data), b"")
        if uri := document["buffers"][0].pop("uri", None):
            embedded = uri.startswith("data:")
            blob = base64.b64decode(uri.partition(",")[2]) if embedded else (path.parent / unquote(uri)).read_bytes()
        document.pop("images", None)
        if len(blob) + 8 * len(json.dumps(document)) < largest:
            yield document, blob
