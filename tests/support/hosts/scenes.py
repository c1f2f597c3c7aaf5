"""Each scene sets the world up, and yields a name and a camera for every picture to take."""

from typing import NamedTuple

import esper
import numpy as np

import gambol
from support.characters import components
from support.gltf_builder import GltfBuilder, keys, pointer_keys, turn
from support.shared import conformance_model, shared_file
from support.textures import encoded, with_sampler

SIZE = 256
FIELD_OF_VIEW = 30  # degrees
BACKGROUND = (255, 0, 255)


class Camera(NamedTuple):
    """On Gambol's axes."""

    eye: tuple
    target: tuple


def knights():
    """One is plain, one stretched and turned, and one mirrored."""
    camera = Camera((2, 4, 11), (0, 1.1, 0))
    model = gambol.load_model(conformance_model("KayKitKnight"))

    def spawn(clip, x, **options):
        return gambol.spawn(model, clip=clip, position=(x, 0, 0), skinning="palette", **options)

    left = spawn("Running_A", -1.8)
    middle = spawn("Cheer", 0, rotation=(0, 40, 0), scale=(0.7, 1.3, 1))
    right = spawn("Running_A", 1.8, scale=(-1, 1, 1))
    esper.process(0.1)
    yield "knights", camera
    components(left)[0].position = (-1.6, 1, 0)
    esper.process(0.35)
    yield "moved", camera
    components(middle)[2].set_visible("Knight_Helmet", False)
    yield "hidden_part", camera
    components(middle)[2].set_visible("Knight_Helmet", True)
    components(left)[2].enabled = False
    yield "disabled", camera
    components(left)[2].enabled = True
    yield "enabled", camera
    esper.delete_entity(middle)
    esper.process(0)
    yield "death", camera
    newcomer = spawn("Idle", 0.2, rotation=(0, 180, 0))
    esper.process(0)
    yield "spawn", camera
    components(right)[1].model = components(right)[2].model = gambol.sample_model()
    esper.process(0)
    yield "other_model", camera
    components(newcomer)[0].scale = 0
    yield "no_size", camera
    for entity in left, right, newcomer:
        esper.delete_entity(entity)
    esper.process(0)
    yield "nobody", camera


def morphs():
    """Two characters with their own weights, on the second node that has any."""
    camera = Camera((0.5, 2, 9), (0, 0.5, 0))
    build = GltfBuilder()
    build.node(mesh=build.mesh(targets=[np.ones((3, 3)) / 4], morph_weights=[1]), translation=(0, -1.5, 0))
    square = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
    taller = {"POSITION": square * (0, 1.5, 0), "NORMAL": [(0, 1, 0)] * 4}
    material = build.material(color=(0.9, 0.5, 0.1, 1))
    shape = {"normals": [(0, 0, 1)] * 4, "indices": [0, 1, 2, 0, 2, 3], "material": material}
    node = build.node(mesh=build.mesh(square, targets=[taller, square[:, [1, 0, 2]] * (0.8, 0, 0)], **shape))
    build.clip("Grow", keys(node, "weights", {0: [0, 0], 1: [1, 0], 2: [0, 1]}))
    build.clip("Lean", keys(node, "weights", {0: [0, 0], 1: [0, 1], 2: [1, 0]}))
    model = gambol.load_model(build.glb())
    gambol.spawn(model, clip="Grow", position=(-2, 0, 0))
    gambol.spawn(model, clip="Lean", position=(0, 0, 0))
    esper.process(0)
    yield "morph_at_rest", camera
    esper.process(0.9)
    yield "morph", camera


def face():
    hero = gambol.spawn(gambol.sample_model())
    esper.process(0)
    camera = Camera((0.2, 1.5, 1.2), (0, 1.45, 0))
    yield "face", camera
    components(hero)[1].node("Face").weights = (1, 1)
    esper.process(0)
    yield "smile", camera


def outfit():
    adventurer, swat = (gambol.load_model(shared_file(f"rigs/{name}.glb")) for name in ("Adventurer", "Swat"))
    run = gambol.retarget(gambol.sample_model().clip("Run"), onto=adventurer)
    hero = gambol.spawn(adventurer, clip=run, position=(3, 0, 1), rotation=(0, 70, 0))
    gambol.spawn(swat, follow=hero)
    for part in components(hero)[2].primitives:
        part.visible = False
    esper.process(0.15)
    yield "outfit", Camera((3, 1.5, 5.5), (3, 0.9, 1))


def large_mesh():
    """A sheet of 67,600 vertices, bent by two joints and a morph."""
    side = 260
    v, u = np.mgrid[0 : 1 : side * 1j, 0 : 1 : side * 1j].reshape(2, -1)
    corners = (np.arange(side - 1) + side * np.arange(side - 1)[:, None]).ravel()
    build = GltfBuilder()
    joints = build.chain("Low", "High", translation=(0, 0.5, 0))
    sheet = build.mesh(
        np.column_stack([2 * u - 1, 2 * v, 0 * u]),
        normals=np.tile((0, 0, 1), (len(u), 1)),
        colors=np.column_stack([u, v, 0 * u]),
        indices=corners[:, None] + (0, 1, side + 1, 0, side + 1, side),
        joints=[(0, 1)] * len(u),
        weights=np.column_stack([1 - v, v]).tolist(),
        targets=[np.column_stack([np.sin(9 * v) / 5, 0 * u, 0 * u])],
        morph_weights=[1],
    )
    build.node(mesh=sheet, skin=build.skin(joints))
    build.clip("Bend", keys(joints[1], "rotation", {0: turn("z", 30), 1: turn("z", 30)}))
    gambol.spawn(gambol.load_model(build.glb()), clip="Bend", skinning="palette")
    esper.process(0)
    yield "large_mesh", Camera((0, 1, 7), (0, 1, 0))


RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
_STRIPES = [[RED, GREEN]]
_TRANSFORM = "pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform"


class Swatch(NamedTuple):
    """An unlit square in front of a blue wall, with u from 0 to 2, and the colours at the middles of its quarters."""

    seen: list
    color: tuple = (1, 1, 1, 1)
    texels: list | None = None
    sampler: dict | None = None
    material: dict | None = None
    animated: tuple = ()  # a path in the material, and the value that a clip gives it
    scale: tuple = (1, 1, 1)


_SHARP = {"magFilter": 9728, "minFilter": 9728}
_FAINT_RED = (1, 0, 0, 0.4)
_BEHIND = (-1, 1, -1)
SWATCHES = {
    "opaque": Swatch([RED] * 4, _FAINT_RED),
    "mask": Swatch([BLUE, GREEN] * 2, texels=[[(*RED, 90), (*GREEN, 160)]], material={"alphaMode": "MASK"}),
    "cutoff": Swatch([RED] * 4, _FAINT_RED, material={"alphaMode": "MASK", "alphaCutoff": 0.3}),
    "blend": Swatch([(102, 0, 153)] * 4, _FAINT_RED, material={"alphaMode": "BLEND"}),
    "back": Swatch([BLUE] * 4, scale=_BEHIND),
    "double_sided": Swatch([GREEN, RED] * 2, texels=_STRIPES, material={"doubleSided": True}, scale=_BEHIND),
    "mirrored": Swatch([GREEN, RED] * 2, texels=_STRIPES, scale=(-1, 1, 1)),
    "mirrored_back": Swatch([BLUE] * 4, scale=(1, 1, -1)),
    "repeat": Swatch([RED, GREEN] * 2, texels=_STRIPES),
    "clamp": Swatch([RED, GREEN, GREEN, GREEN], texels=_STRIPES, sampler={"wrapS": 33071}),
    "mirrored_repeat": Swatch([RED, GREEN, GREEN, RED], texels=_STRIPES, sampler={"wrapS": 33648}),
    "top_row_first": Swatch([(128, 64, 0)] * 4, texels=[[(128, 64, 0)], [GREEN]]),
    "color_times_texture": Swatch([(188, 0, 0), (0, 128, 0)] * 2, (0.5, 0.2158, 1, 1), _STRIPES),
    "scrolled": Swatch([GREEN, RED] * 2, texels=_STRIPES, animated=(f"{_TRANSFORM}/offset", (0.5, 0))),
    "tinted": Swatch(
        [GREEN] * 4, animated=("extensions/KHR_materials_pbrSpecularGlossiness/diffuseFactor", (0, 1, 0, 1))
    ),
    "cut": Swatch([RED] * 4, _FAINT_RED, material={"alphaMode": "MASK"}, animated=("alphaCutoff", 0.1)),
}


def swatch_model(swatch):
    build = GltfBuilder()
    material = build.material(color=swatch.color, image=swatch.texels and encoded(swatch.texels))
    build.json["materials"][0] |= {"extensions": {"KHR_materials_unlit": {}}} | (swatch.material or {})
    if swatch.texels:
        with_sampler(build, **_SHARP | (swatch.sampler or {}))
    square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * 0.4
    shape = {"normals": [(0, 0, 1)] * 4, "uvs": [(0, 1), (2, 1), (2, 0), (0, 0)], "indices": [0, 1, 2, 0, 2, 3]}
    build.node(mesh=build.mesh(square, material=material, **shape))
    if swatch.animated:
        path, value = swatch.animated
        build.clip("Change", pointer_keys(f"/materials/0/{path}", {0: value, 1: value}))
    return gambol.load_model(build.glb())


def swatch_pixels(name):
    """The row and the columns at which its colours are seen, in the upper half of the square."""
    row, column = divmod(list(SWATCHES).index(name), 4)
    return int((row + 0.3) * SIZE / 4), [int((column + x) * SIZE / 4) for x in (0.2, 0.4, 0.6, 0.8)]


def swatches():
    """The wall comes last, so a renderer must hold blended parts back."""
    for place, swatch in enumerate(SWATCHES.values()):
        position = (place % 4 - 1.5, 1.5 - place // 4, 0)
        gambol.spawn(swatch_model(swatch), clip=0 if swatch.animated else None, position=position, scale=swatch.scale)
    gambol.spawn(swatch_model(Swatch([], (0, 0, 1, 1))), position=(0, 0, -0.2), scale=6)
    esper.process(0.5)
    yield "swatches", Camera((0, 0, 2 / np.tan(np.radians(FIELD_OF_VIEW / 2))), (0, 0, 0))


def panes():
    """Blended characters of one model, the nearest spawned first, with one colour that only that one animates."""
    color = "pbrMetallicRoughness/baseColorFactor"
    model = swatch_model(Swatch([], (0, 1, 0, 0.5), material={"alphaMode": "BLEND"}, animated=(color, (0, 0, 0, 0.5))))
    gambol.spawn(model, clip=0, position=(-0.2, 0, 0.5))
    gambol.spawn(model, position=(0.2, 0.2, 0))
    esper.process(0.5)
    yield "panes", Camera((0, 0, 3), (0, 0, 0))


SCENES = knights, morphs, face, outfit, large_mesh, swatches, panes
