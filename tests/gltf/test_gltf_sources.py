"""The same model, however it was packed, saved or handed over."""

import copy
import json
import struct

import numpy as np
import pygltflib
import pytest
from support import reference_pose as reference
from support.gltf_builder import pack_glb
from support.importing import png, puppet

import gambol


def assert_is_the_puppet(model):
    right = gambol.load_model(puppet().glb())
    assert [node.name for node in model.nodes] == ["Hip", "Knee", "Leg", "Boot"]
    assert model.meshes[0].material.image == png()
    for mesh, right_mesh in zip(model.meshes, right.meshes, strict=True):
        got = reference.sample(model, model.clip("Kick"), 0.4).vertices(mesh)
        assert np.array_equal(
            got.positions, reference.sample(right, right.clips[0], 0.4).vertices(right_mesh).positions
        )


def glb_of(*chunks, trailer=b""):
    body = b"".join(struct.pack("<I4s", len(data), kind) + data + padding for kind, data, padding in chunks)
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body + trailer


def odd_text(build):
    text = json.dumps(build.json).encode()
    return text + b" " * ((1 - len(text)) % 4)


def with_nulls(build):
    build.json["nodes"][0] |= {"mesh": None, "matrix": None, "weights": None, "extensions": None}
    build.json["accessors"][0] |= {"sparse": None, "byteOffset": None, "normalized": None}
    build.json["materials"][0] |= {"normalTexture": None}
    return pack_glb(build.json | {"cameras": None}, build.blob)


def with_json(build, text, padding=b"", *more, **options):
    return glb_of((b"JSON", text, padding), (b"BIN\0", bytes(build.blob), b""), *more, **options)


PACKINGS = {
    "bytearray": lambda build: bytearray(build.glb()),
    "memoryview": lambda build: memoryview(build.glb()),
    "embedded": lambda build: build.gltf().encode(),
    "Notepad": lambda build: build.gltf().replace("\n", "\r\n").encode("utf-8-sig"),
    "base64 without padding": lambda build: build.gltf().replace('="', '"').replace('="', '"').encode(),
    "percent-encoded data": lambda build: build.gltf("data:," + "".join(f"%{b:02X}" for b in build.blob)).encode(),
    "mark in the chunk": lambda build: pack_glb(json.dumps(build.json).encode("utf-8-sig"), build.blob),
    "chunk padded with zeros": lambda build: with_json(build, odd_text(build) + b"\0\0\0"),
    "chunk not padded": lambda build: with_json(build, odd_text(build)),
    "padding not counted": lambda build: with_json(build, odd_text(build), b"   "),
    "extra chunk": lambda build: with_json(build, odd_text(build), b"", (b"XTRA", b"1234", b"")),
    "trailing bytes": lambda build: build.glb() + b"trailing",
    "null fields": with_nulls,
    "floats for integers": lambda build: pack_glb(json.loads(json.dumps(build.json), parse_int=float), build.blob),
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_every_packing_gives_the_same_model(packing):
    assert_is_the_puppet(gambol.load_model(PACKINGS[packing](puppet())))


def test_a_glb_is_known_by_its_content_not_its_suffix(tmp_path):
    (tmp_path / "hero.vrm").write_bytes(puppet().glb())
    (tmp_path / "hero.glb").write_text(puppet().gltf())
    assert_is_the_puppet(gambol.load_model(tmp_path / "hero.vrm"))
    assert_is_the_puppet(gambol.load_model(str(tmp_path / "hero.glb")))


def test_a_model_does_not_follow_later_changes_to_the_callers_buffer():
    data = bytearray(puppet().glb())
    model = gambol.load_model(data)
    data[:] = bytes(len(data))
    assert_is_the_puppet(model)


def save_with_buffer(folder, uri, file):
    build = puppet()
    file.parent.mkdir(parents=True, exist_ok=True)
    folder.mkdir(parents=True, exist_ok=True)
    file.write_bytes(build.blob)
    (folder / "hero.gltf").write_text(build.gltf(uri))
    return folder / "hero.gltf"


@pytest.mark.parametrize(
    ("uri", "file"),
    [("my%20h%C3%A9ro.bin", "my héro.bin"), ("my héro.bin", "my héro.bin"), ("a\\b.bin", "a/b.bin"), ("9%41", "9%41")],
)
def test_external_buffers_are_found_as_exporters_spell_them(tmp_path, uri, file):
    assert_is_the_puppet(gambol.load_model(save_with_buffer(tmp_path, uri, tmp_path / file)))


def test_a_uri_leaves_the_models_folder_only_for_the_asset_root(tmp_path):
    path = save_with_buffer(tmp_path / "models", "../data/hero.bin", tmp_path / "data" / "hero.bin")
    with pytest.raises(gambol.AssetError, match=r"hero\.gltf: buffers\[0\]\.uri: .* outside the model's folder"):
        gambol.load_model(path)
    gambol.install(asset_root=tmp_path)
    assert_is_the_puppet(gambol.load_model(path))


def test_neither_an_absolute_path_nor_a_link_leads_outside(tmp_path):
    outside = tmp_path / "outside.bin"
    with pytest.raises(gambol.AssetError, match="outside"):
        gambol.load_model(save_with_buffer(tmp_path / "a", outside.as_posix(), outside))
    linked = save_with_buffer(tmp_path / "b", "link.bin", outside)
    (tmp_path / "b" / "link.bin").symlink_to(outside)
    with pytest.raises(gambol.AssetError, match="outside"):
        gambol.load_model(linked)


def test_a_uri_with_a_scheme_is_refused(tmp_path):
    path = save_with_buffer(tmp_path, (tmp_path / "hero.bin").as_uri(), tmp_path / "hero.bin")
    with pytest.raises(gambol.AssetError, match="network is never used"):
        gambol.load_model(path)


def test_a_missing_or_short_buffer_is_named(tmp_path):
    path = save_with_buffer(tmp_path, "hero.bin", tmp_path / "other.bin")
    with pytest.raises(gambol.AssetError, match=r"hero\.gltf: buffers\[0\]\.uri: 'hero\.bin': cannot be read"):
        gambol.load_model(path)
    (tmp_path / "hero.bin").write_bytes(puppet().blob[:-8])
    with pytest.raises(gambol.AssetError, match=r"buffers\[0\]: is truncated"):
        gambol.load_model(path)


def test_a_missing_texture_warns_and_is_picked_up_once_it_is_there(tmp_path, caplog):
    build = puppet()
    build.json["images"][0] = {"uri": "skin.png"}
    path = build.save(tmp_path / "hero.glb")
    model = gambol.load_model(path)
    assert model.meshes[0].material.image is None
    assert "skin.png" in model.repairs[0]
    assert "skin.png" in caplog.text
    (tmp_path / "skin.png").write_bytes(png())
    assert_is_the_puppet(gambol.load_model(path))


@pytest.mark.parametrize("kind", ["binary chunk", "data URI", "external file"])
def test_a_pygltflib_object_loads_and_is_left_as_it_was(tmp_path, kind):
    if kind == "binary chunk":
        gltf = pygltflib.GLTF2.load_from_bytes(puppet().glb())
    elif kind == "data URI":
        gltf = pygltflib.GLTF2.gltf_from_json(puppet().gltf())
    else:
        gltf = pygltflib.GLTF2.load(save_with_buffer(tmp_path, "hero.bin", tmp_path / "hero.bin"))
    before = copy.deepcopy(gltf)
    assert_is_the_puppet(gambol.load_model(gltf))
    assert (gltf.to_json(), gltf.binary_blob()) == (before.to_json(), before.binary_blob())


def test_a_pygltflib_object_may_hold_numpy_values_and_node_weights():
    gltf = pygltflib.GLTF2.load_from_bytes(puppet().glb())
    gltf.nodes[0].translation = np.array([1, 2, 3], np.float32)
    gltf.nodes[2].weights = [0.25, np.float32(0.5)]
    model = gambol.load_model(gltf)
    assert (tuple(model.nodes[0].position), model.nodes[2].weights) == ((1, 2, 3), (0.25, 0.5))
