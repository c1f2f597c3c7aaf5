import gc
import pickle
import weakref

import esper
import numpy as np
import pytest
from pytest import approx
from support import reference_pose as reference
from support.characters import animator_of, components, tick
from support.gltf_builder import GltfBuilder, keys, turn
from support.mixamo import NAMINGS, bone_names, humanoid
from support.random_rigs import random_keys, random_rotation, small_turn
from support.shared import conformance_model, shared_file

import gambol
from gambol.engine.math import quaternions

SPELLINGS = [
    ("Left{}", "Right{}"),
    ("{}.L", "{}.R"),
    ("l{}", "r{}"),
    ("Bip01 L {}", "Bip01 R {}"),
    ("{}_left_017", "{}_right_023"),
    ("", ""),
]


def matrices(model, clip, time):
    return reference.sample(model, clip, time).matrices()


def reflection(normal):
    matrix = np.eye(4)
    matrix[:3, :3] -= 2 * np.outer(normal, normal)
    return matrix


def symmetric_rig(seed):
    """A random tree that faces any way, with any bone axes. Returns it, each node's opposite, and the reflection."""
    chance = np.random.default_rng(seed)
    spelling = SPELLINGS[seed % len(SPELLINGS)]
    facing = turn("y", chance.choice([0, 90, 180, chance.uniform(0, 360)]))
    build = GltfBuilder()
    placed = {None: np.eye(4)}
    opposites = {}

    def add(name, parent, position, scale=1.0):
        rotation = random_rotation(chance)
        local = (np.linalg.inv(placed[parent]) @ (*quaternions.rotate(facing, position), 1))[:3]
        node = build.node(name or None, parent=parent, translation=local, rotation=rotation, scale=[scale] * 3)
        placed[node] = placed[parent] @ reference.compose(local, rotation, [scale] * 3)
        return node

    top = add("Armature", None, (0, 0, 0), chance.choice([0.01, 1, 100]))
    opposites[top] = top
    for part in "Aa", "Bb", "Cc":
        node = add(part, int(chance.choice(list(opposites))), chance.normal(size=3) * (0, 1, 1))
        opposites[node] = node
    for part in "Dd", "Ee", "Ff", "Gg", "Hh", "Ii":
        parent = int(chance.choice(list(opposites)))
        position = chance.normal((3, 0, 0))
        left = add(spelling[0].format(part), parent, position)
        right = add(spelling[1].format(part), opposites[parent], position * (-1, 1, 1), chance.choice([1, 1, -1]))
        opposites |= {left: right, right: left}

    channels = []
    for node in opposites:
        rest = {path: np.array(value) for path, value in build.json["nodes"][node].items() if path != "children"}
        makers = {
            "translation": lambda _, at=rest["translation"]: at + chance.normal(size=3) * np.linalg.norm(at) / 4,
            "rotation": lambda _, q=rest["rotation"]: quaternions.multiply(small_turn(chance), q),
            "scale": lambda _, size=rest["scale"]: size * chance.uniform(0.8, 1.2),
        }
        for path, make in makers.items():
            if chance.random() < 0.6:
                kinds = ["LINEAR", "STEP"] + ["CUBICSPLINE"] * (path != "scale")
                channels.append(random_keys(chance, node, path, make, kinds))
    build.clip("Move", *channels)
    order = [opposites[node] for node in sorted(opposites)]
    return gambol.load_model(build.glb()), order, reflection(quaternions.rotate(facing, (1, 0, 0)))


@pytest.mark.parametrize("seed", range(48))
def test_on_any_symmetric_rig_each_bone_moves_as_its_opposite_does_in_a_mirror(seed):
    model, opposites, across = symmetric_rig(seed)
    clip = model.clips[0]
    unposed = np.linalg.inv(reference.rest(model).matrices())
    for time in 0, 0.37, 0.81:
        original = matrices(model, clip, time) @ unposed
        mirrored = matrices(model, gambol.mirror(clip), time) @ unposed
        assert mirrored == approx(across @ original[opposites] @ across, abs=1e-3)


@pytest.mark.parametrize("seed", range(6))
def test_mirrored_twice_a_clip_is_the_original_even_in_another_process(seed):
    model, _, _ = symmetric_rig(seed)
    clip = model.clips[0]
    assert gambol.mirror(gambol.mirror(clip)) is clip
    again = gambol.mirror(pickle.loads(pickle.dumps(gambol.mirror(clip))))
    assert again.name == "Move" and matrices(model, again, 0.4) == approx(
        matrices(model, clip, 0.4), rel=1e-4, abs=1e-4
    )


@pytest.mark.parametrize("naming", NAMINGS)
def test_every_naming_convention_swaps_hands_and_feet(naming):
    model = gambol.load_model(humanoid(naming, facing=90, arms_down=40).glb())
    nodes = {part: model.node(name).index for part, name in bone_names(naming).items()}
    original, mirrored = (matrices(model, clip, 0.3) for clip in (model.clips[0], gambol.mirror(model.clips[0])))
    for part in "Index", "Little", "Toes":
        expected = original[nodes[f"Right{part}"], :3, 3] * (1, 1, -1)
        assert mirrored[nodes[f"Left{part}"], :3, 3] == approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("source", "clip"),
    [("QuaterniusUAL", "Punch_Cross"), ("Fox", "Run"), ("rigs/Wolf.glb", "AnimalArmature|Death")],
)
def test_a_real_skin_is_the_mirror_image_of_the_original(source, clip):
    """The wolf rests with its head turned, so only its bind pose is symmetric."""
    model = gambol.load_model(shared_file(source) if "/" in source else conformance_model(source))
    clip = model.clip(clip)

    def vertices(clip):
        pose = reference.sample(model, clip, 0.3)
        return np.concatenate([pose.vertices(mesh).positions for mesh in model.meshes])

    expected = vertices(clip)[::40] * (-1, 1, 1)
    gaps = np.linalg.norm(expected[:, None] - vertices(gambol.mirror(clip)), axis=2).min(axis=1)
    assert np.percentile(gaps, 95) < 1e-3 * np.ptp(expected)


def test_a_rig_with_no_sides_is_mirrored_in_place_with_its_root_motion():
    build = GltfBuilder()
    root, _ = build.chain("Root", "Tip")
    turning = keys(root, "rotation", {0: turn("y", 0), 1: turn("y", 60)})
    build.clip("Veer", keys(root, "translation", {0: (0, 0, 0), 1: (1, 0, 2)}), turning)
    model = gambol.load_model(build.glb())
    gambol.install()
    transform, animator, _ = components(gambol.spawn(model, clip=gambol.mirror(model.clips[0])))
    animator.root_motion = True
    tick(1)
    assert (*transform.position, transform.euler.y) == approx((-1, 0, 2, -60), abs=1e-4)


def test_morph_targets_with_sides_swap_their_weights():
    names = ["eyeBlinkLeft", "R", "Smile_r", "jawOpen", "eyeBlinkRight", "L", "Smile_l", "BrowL", "BrowR", "WinkLeft"]
    build = GltfBuilder()
    face = build.node("Face", mesh=build.mesh(targets=[np.zeros((3, 3))] * len(names), morph_names=names))
    build.clip("Talk", keys(face, "weights", {0: np.arange(10) / 10}))
    model = gambol.load_model(build.glb())
    weights = reference.sample(model, gambol.mirror(model.clips[0]), 0).weights[face]
    assert weights == approx(np.array([4, 1, 6, 3, 0, 5, 2, 8, 7, 9]) / 10)


@pytest.mark.parametrize(
    "names",
    [
        ("eyeLookInLeft", "eyeLookInRight"),
        ("Fcl_EYE_Close_L", "Fcl_EYE_Close_R"),
        ("blinkleft", "blinkright"),
        ("BROW_RAISE_L", "BROW_RAISE_R"),
        ("LOOK_LEFT", "LOOK_RIGHT"),
        ("frightLeft", "frightRight"),
        ("eyeLClose", "eyeRClose"),
    ],
)
def test_a_morph_targets_side_is_found_in_any_spelling(names):
    build = GltfBuilder()
    face = build.node("Face", mesh=build.mesh(targets=[np.zeros((3, 3))] * 2, morph_names=names))
    build.clip("Wink", keys(face, "weights", {0: (1, 0)}))
    model = gambol.load_model(build.glb())
    assert reference.sample(model, gambol.mirror(model.clips[0]), 0).weights[face] == approx([0, 1])


def test_a_prop_stays_in_its_hand_and_keeps_its_keys():
    build = GltfBuilder()
    body = build.node("Body")
    build.node("Hand.L", parent=body, translation=(1, 0, 0))
    sword = build.node("Sword", parent=build.node("Hand.R", parent=body, translation=(-1, 0, 0)))
    build.clip("Twirl", keys(sword, "rotation", {0: turn("y", 0), 1: turn("y", 90)}))
    model = gambol.load_model(build.glb())
    assert matrices(model, gambol.mirror(model.clips[0]), 0.5) == approx(matrices(model, model.clips[0], 0.5))


def test_sides_that_cannot_be_swapped_are_warned_of(caplog):
    build = GltfBuilder()
    hips, chest = build.chain("Hips", "Chest", translation=(0, 1, 0))
    build.node("Strap.L", parent=hips, translation=(1, 0, 0))
    build.clip("Flap", keys(build.node("Strap.R", parent=chest), "rotation", {0: turn("x", 0), 1: turn("x", 30)}))
    gambol.mirror(gambol.load_model(build.glb()).clips[0])
    assert 'mirroring "Flap" cannot swap "Strap.L" and "Strap.R"' in caplog.text


def test_a_clip_has_one_mirror_image_which_does_not_keep_it_alive():
    clip = symmetric_rig(0)[0].clips[0]
    assert gambol.mirror(clip) is gambol.mirror(clip) and gambol.mirror(clip).name == "Move (mirrored)"
    alive = [weakref.ref(clip), weakref.ref(gambol.mirror(clip))]
    del clip
    gc.collect()
    assert [each() for each in alive] == [None, None]


def test_a_save_brings_back_the_mirror_image_and_not_the_original():
    model = gambol.sample_model()
    mirrored = gambol.mirror(model.clip("Wave"))
    saved = animator_of(model, clip=mirrored).save()
    esper.clear_database()
    fresh = animator_of(model, clip="Wave")
    fresh.load(saved, clips=[mirrored])
    assert fresh.clip is mirrored


def test_only_a_clip_can_be_mirrored():
    with pytest.raises(gambol.GambolError, match=r'mirror takes a Clip, such as model.clip\("Walk"\), not str'):
        gambol.mirror("Wave")


@pytest.mark.parametrize("has_controller_first", [True, False])
def test_an_event_added_by_name_fires_where_a_controller_mirrors_its_clip(has_controller_first):
    model = gambol.sample_model()
    controller = {"States": [{"Name": "Other", "Clip": "Walk", "Mirror": True}, {"Name": "Own", "Clip": "Walk"}]}
    animator = animator_of(model, controller=controller if has_controller_first else None)
    animator.add_event("Walk", 0.1, "ByName")
    animator.add_event(model.clip("Walk"), 0.2, "ByClip")
    animator.controller = controller
    assert [event.name for event in tick(0.3)] == ["ByName"]
    animator.play("Own")
    assert [event.name for event in tick(0.3)] == ["ByName", "ByClip"]
