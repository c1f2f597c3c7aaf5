import io
import pickle

import esper
import numpy as np
import pytest
from PIL import Image
from support.gltf_builder import GltfBuilder, pointer_keys
from support.shared import conformance_model
from support.textures import encoded, with_sampler

import gambol

UVS = [(0, 0), (1, 0), (0.25, 1)]
GLOSSY = "KHR_materials_pbrSpecularGlossiness"
TRANSFORM = "/materials/0/pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform"
WHITE = encoded([[(255, 255, 255)]])


def textured(image=WHITE, **texture_info):
    build = GltfBuilder()
    build.node(mesh=build.mesh(uvs=UVS, material=build.material("Skin", image=image, **texture_info)))
    return build


def material_of(build):
    return gambol.load_model(build.glb()).materials[0]


def halfway(build):
    gambol.install()
    hero = gambol.spawn(gambol.load_model(build.glb()), clip=0)
    esper.process(0.5)
    return esper.component_for_entity(hero, gambol.SkinnedMeshRenderer).primitives[0]


def test_pixels_are_rgba_with_the_top_row_first_and_read_only():
    pixels = material_of(textured(encoded([[(1, 2, 3)] * 3, [(4, 5, 6)] * 3]))).pixels
    assert pixels.tolist() == [[[1, 2, 3, 255]] * 3, [[4, 5, 6, 255]] * 3]
    assert pixels.dtype == np.uint8 and pixels.flags.c_contiguous and not pixels.flags.writeable


@pytest.mark.filterwarnings("ignore:Importing PyGLM")  # PyGLM pickles by its old name
def test_materials_share_decoded_pixels_and_a_pickle_leaves_them_out():
    build = textured(encoded(np.zeros((256, 256, 3))))
    build.add("materials", pbrMetallicRoughness={"baseColorTexture": {"index": 0}})
    first, second = gambol.load_model(build.glb()).materials
    assert first.pixels is second.pixels
    assert len(pickle.dumps(first)) < 5000
    assert pickle.loads(pickle.dumps(first)).pixels.shape == (256, 256, 4)


def test_16_bit_grey_keeps_its_levels_and_its_transparent_level():
    file = io.BytesIO()
    Image.fromarray(np.uint16([[0, 0x4000, 0xFFFF]])).save(file, "PNG", transparency=0x4000)
    assert material_of(textured(file.getvalue())).pixels.tolist() == [[[0, 0, 0, 255], [64, 64, 64, 0], [255] * 4]]


def test_no_texture_or_a_damaged_one_gives_no_pixels(caplog):
    assert material_of(textured(None)).pixels is None and not caplog.text
    build = textured(b"not an image")
    build.json["materials"][0]["name"] = "Scrambled"
    assert material_of(build).pixels is None and material_of(build).image == b"not an image"
    assert 'material "Scrambled" is left out' in caplog.text


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ({}, (False, "OPAQUE", 0.5)),
        ({"doubleSided": True, "alphaMode": "MASK", "alphaCutoff": 0.25}, (True, "MASK", 0.25)),
        ({"alphaMode": "BLEND"}, (False, "BLEND", 0.5)),
        ({"doubleSided": "no", "alphaMode": ["MASK"], "alphaCutoff": "high"}, (False, "OPAQUE", 0.5)),
    ],
)
def test_sides_and_alpha_have_gltfs_defaults(data, expected):
    build = textured()
    build.json["materials"][0] |= data
    material = material_of(build)
    assert (material.double_sided, material.alpha_mode, material.alpha_cutoff) == expected


def test_a_sampler_has_gltfs_numbers_and_names():
    assert material_of(textured()).sampler == (9729, 9987, 10497, 10497)
    build = textured()
    with_sampler(build, magFilter=9728, minFilter=9984.0, wrapT=33648)
    sampler = material_of(build).sampler
    assert (sampler.mag_filter, sampler.min_filter, sampler.wrap_s, sampler.wrap_t) == (9728, 9984, 10497, 33648)
    assert sampler.wrap_t.name == "MIRRORED_REPEAT"


@pytest.mark.parametrize(
    ("samplers", "index"), [([{"magFilter": 9987}], 0), ([{"wrapS": []}], 0), ([], 0), ([7], 0), ("x", 0), ([{}], "a")]
)
def test_a_damaged_sampler_is_repaired(samplers, index):
    build = textured()
    build.json["samplers"] = samplers
    build.json["textures"][0]["sampler"] = index
    model = gambol.load_model(build.glb())
    assert model.materials[0].sampler == (9729, 9987, 10497, 10497)
    assert "the default is used" in model.repairs[0]


def test_the_knights_texture_is_what_pillow_decodes():
    material = gambol.load_model(conformance_model("KayKitKnight")).materials[0]
    assert np.array_equal(material.pixels, Image.open(io.BytesIO(material.image)).convert("RGBA"))


@pytest.mark.parametrize("rest", [None, {"offset": [0.25, 0.1], "rotation": 0.3, "scale": [2, -3]}])
@pytest.mark.parametrize(("name", "value"), [("offset", [0.5, 0.2]), ("rotation", 1.0), ("scale", [0.5, 0])])
def test_an_animated_texture_transform_gives_the_uvs_of_a_file_that_rests_there(rest, name, value):
    build = textured(**{"extensions": {"KHR_texture_transform": rest}} if rest else {})
    build.clip("Scroll", pointer_keys(f"{TRANSFORM}/{name}", {0: value, 1: value}))
    still = textured(extensions={"KHR_texture_transform": (rest or {}) | {name: value}})
    assert np.allclose(halfway(build).uvs, gambol.load_model(still.glb()).meshes[0].uvs, atol=1e-6)
    assert gambol.load_model(build.glb()).repairs == ()


def test_an_animated_diffuse_factor_and_diffuse_texture_show():
    build = textured()
    build.json["materials"][0] = {"extensions": {GLOSSY: {"diffuseTexture": {"index": 0}}}}
    glossy = f"/materials/0/extensions/{GLOSSY}"
    build.clip(
        "Talk",
        pointer_keys(f"{glossy}/diffuseFactor", {0: (1, 0, 0, 1), 1: (0, 0, 1, 1)}),
        pointer_keys(f"{glossy}/diffuseTexture/extensions/KHR_texture_transform/offset", {0: (0, 0), 1: (1, 0)}),
        pointer_keys("/materials/0/alphaCutoff", {0: 0, 1: 0.5}),
    )
    part = halfway(build)
    assert tuple(part.material.base_color) == (0.5, 0, 0.5, 1) and part.material.alpha_cutoff == 0.25
    assert np.allclose(part.uvs, np.add(UVS, (0.5, 0))) and part.material.pixels is part.mesh.material.pixels


@pytest.mark.parametrize(
    ("pointer", "cause"),
    [(TRANSFORM, "scale of 0"), ("/materials/0/normalTexture/extensions/KHR_texture_transform", "not the base-colour")],
)
def test_an_animated_transform_that_cannot_show_is_listed(pointer, cause):
    build = textured(extensions={"KHR_texture_transform": {"scale": [0, 1]}})
    build.clip("Scroll", pointer_keys(f"{pointer}/offset", {0: (0, 0), 1: (1, 0)}))
    (repair,) = gambol.load_model(build.glb()).repairs
    assert pointer in repair and cause in repair
    assert halfway(build).uvs.tolist() == [[0, 0], [0, 0], [0, 1]]
