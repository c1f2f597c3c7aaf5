import random

import pytest
from pyglm import glm
from support.gltf_builder import GltfBuilder
from support.humanoids import HUMANOIDS, disguised, real_model

import gambol

LIMBS = ["UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot"]
BODY = ["hips", "head", *(side + part for side in ("left", "right") for part in LIMBS)]


def figure(spell=str, *, extras=(), facing=1):
    """A builder and its table of bones. Each of `extras` adds something that real rigs have."""
    build, table = GltfBuilder(), {}

    def add(name, parent, x, y, z=0.0):
        parent = table.get(parent, parent)
        table[name] = build.node(spell(name), parent=parent, translation=(x * facing, y, z * facing))

    def strand(parent, start, step, links):
        parent = table.get(parent, parent)
        for at in [start, *[step] * (links - 1)]:
            parent = build.node(f"extra{len(build.json['nodes'])}", parent=parent, translation=at)

    def bone(name, parent, x, y, z=0.0):
        if "twist bones" in extras:
            add(f"{name}Twist", parent, x / 2, y / 2, z / 2)
            add(name, f"{name}Twist", x / 2, y / 2, z / 2)
        else:
            add(name, parent, x, y, z)
        if "twist leaves" in extras:
            strand(parent, (x / 2, y / 2, z / 2), None, 1)

    add("root", None, 0, 0)
    add("hips", "root", 0, 0.95)
    for name, parent, y in ("spine", "hips", 0.1), ("chest", "spine", 0.2), ("neck", "chest", 0.25):
        add(name, parent, 0, y)
    add("head", "neck", 0, 0.1)
    add("crown", "head", 0, 0.2)
    for side, x in ("left", 1), ("right", -1):
        add(f"{side}Shoulder", "chest", 0.03 * x, 0.18)
        add(f"{side}UpperArm", f"{side}Shoulder", 0.15 * x, 0)
        bone(f"{side}LowerArm", f"{side}UpperArm", 0.28 * x, 0)
        bone(f"{side}Hand", f"{side}LowerArm", 0.25 * x, 0)
        add(f"{side}UpperLeg", "root" if "loose legs" in extras else "hips", 0.1 * x, 0.9 * ("loose legs" in extras))
        bone(f"{side}LowerLeg", f"{side}UpperLeg", 0, -0.42, 0.01)
        bone(f"{side}Foot", f"{side}LowerLeg", 0, -0.42, -0.01)
        add(f"{side}Toes", f"{side}Foot", 0, -0.05, 0.13)
        if "fingers" in extras:
            strand(f"{side}Hand", (0.02 * x, 0, 0.03), (0.025 * x, 0, 0.02), 3)
            for finger, z in ("Index", 0.03), ("Middle", 0.01), ("Ring", -0.01), ("Little", -0.03):
                add(f"{side}{finger}Palm", f"{side}Hand", 0.02 * x, 0, z / 2)
                add(f"{side}{finger}Proximal", f"{side}{finger}Palm", 0.07 * x, 0, z / 2)
                strand(f"{side}{finger}Proximal", (0.03 * x, 0, 0), (0.025 * x, 0, 0), 2)
        if "pigtails" in extras:
            strand("head", (0.12 * x, 0.15, -0.05), (0.03 * x, -0.16, 0), 8)
        if "skirt" in extras:
            for z in -0.1, 0, 0.1:
                strand("hips", (0.13 * x, 0, z), (0.03 * x, -0.2, z / 4), 4)
        if "wings" in extras:
            strand("chest", (0.06 * x, 0.1, -0.12), (0.25 * x, 0.1, -0.1), 4)
        if "controls" in extras:
            strand("root", (0.1 * x, 0.1, 0), (0, -0.05, 0.1), 3)
            strand("root", (0.1 * x, 0.5, 0.6), None, 1)
    if "tail and sword" in extras:
        strand("hips", (0, 0, -0.1), (0, -0.1, -0.15), 7)
        strand("rightHand", (-0.08, 0, 0), (0, 0, 0.5), 3)
    return build, table


def body_of(bones):
    return {bone: bones.get(bone) for bone in BODY}


@pytest.mark.parametrize("name", HUMANOIDS)
def test_a_real_rig_is_the_same_humanoid_with_random_names_and_shuffled_nodes(name):
    model = real_model(name)
    other, new = disguised(model)
    limbs = [bone for bone in BODY if bone in model.humanoid and (name != "KayKitKnight" or "Hand" not in bone)]
    assert len(limbs) >= 6
    assert {bone: other.humanoid.get(bone) for bone in limbs} == {bone: new[model.humanoid[bone]] for bone in limbs}
    assert other.facing == model.facing


@pytest.mark.parametrize(
    ("name", "facing"),
    [("CesiumMan", (1, 0, 0)), ("rigs/Swat.glb", (0, 0, 1)), ("formats/vrm/godette_vrm0.vrm", (0, 0, -1))],
)
def test_a_rig_faces_the_way_that_its_toes_point(name, facing):
    assert real_model(name).facing == glm.vec3(facing)


@pytest.mark.parametrize(
    "name", ["Fox", "rigs/Wolf.glb", "rigs/Horse.glb", "CesiumMilkTruck", "RecursiveSkeletons", "RiggedSimple"]
)
def test_animals_and_things_are_no_humanoids(name):
    assert real_model(name).humanoid is None
    assert disguised(real_model(name))[0].humanoid is None


EXTRAS = [
    "twist bones",
    "twist leaves",
    "fingers",
    "pigtails",
    "skirt",
    "wings",
    "controls",
    "tail and sword",
    "loose legs",
]


@pytest.mark.parametrize("extras", [*([extra] for extra in EXTRAS), EXTRAS[1:-1], EXTRAS], ids="+".join)
def test_the_shape_is_found_among_other_bones(extras):
    build, table = figure(lambda _: "", extras=extras)
    found = gambol.load_model(build.glb()).humanoid
    assert body_of(found) == body_of(table)
    if "fingers" in extras and "tail and sword" not in extras:
        assert all(found[bone] == index for bone, index in table.items() if bone.endswith("Proximal"))


@pytest.mark.parametrize("pattern", ["Avatar_{}", "PB {}", "b_{}", "{}_Armature", "{}Bone", "{}_bind_JNT"])
def test_what_all_names_share_is_ignored(pattern):
    build, table = figure(pattern.format)
    build.json["nodes"][table["leftUpperLeg"]]["rotation"] = [1, 0, 0, 0]  # no shape to go by
    assert body_of(gambol.load_model(build.glb()).humanoid) == body_of(table)


@pytest.mark.parametrize("swaps", [("left", "right"), ("Arm", "Leg"), ("Upper", "Lower"), ("hips", "head")])
def test_names_that_contradict_the_shape_lose(swaps):
    a, b = swaps
    build, table = figure(lambda name: name.replace(a, "#").replace(b, a).replace("#", b), facing=-1)
    model = gambol.load_model(build.glb())
    assert body_of(model.humanoid) == body_of(table)
    assert model.facing == glm.vec3(0, 0, -1)


def test_names_dealt_out_at_random_lose():
    model = real_model("QuaterniusUAL")
    for seed in range(12):
        names = random.Random(seed).sample([node.name for node in model.nodes], len(model.nodes))
        other, new = disguised(model, seed, names)
        assert body_of(other.humanoid) == {bone: new[model.humanoid[bone]] for bone in BODY}


@pytest.mark.parametrize("extension", ["VRM", "VRMC_vrm", "VRMC_vrm_animation"])
def test_the_files_own_table_comes_first_and_its_bad_entries_are_repaired(extension):
    build, table = figure()
    stated = {bone: table[bone] for bone in BODY} | {"head": table["neck"]}
    entries = stated | {"jaw": 999, "tail": 0, "neck": table["hips"]}
    if extension == "VRM":
        bones = [{"bone": bone, "node": node} for bone, node in entries.items()]
    else:
        bones = {bone: {"node": node} for bone, node in entries.items()}
    build.json["extensions"] = {extension: {"humanoid": {"humanBones": bones}}}
    model = gambol.load_model(build.glb())
    assert model.humanoid == stated
    assert sum("humanBones" in repair for repair in model.repairs) == 3
    assert gambol.retarget(gambol.sample_model().clip("Walk"), model).mapping["Head"] == "neck"
