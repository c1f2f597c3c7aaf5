"""Which node root motion follows, what it takes from a clip, and what it leaves in the pose."""

import esper
import numpy as np
import pytest
from pytest import approx
from support.characters import components, point, state, tick
from support.gltf_builder import GltfBuilder, keys, turn
from support.mixamo import TRAVEL, humanoid
from support.random_rigs import random_keys, random_rotation, small_turn
from support.shared import conformance_model, shared_file

import gambol
from gambol.engine.math.quaternions import multiply

TIMES = np.linspace(0, 1, 33)


def moving(model, root=True, **options):
    gambol.install()
    transform, animator, _ = components(gambol.spawn(model, **options))
    animator.root_motion = root
    return transform, animator


def heading(transform):
    ahead = transform.rotation * (0, 0, 1)
    return np.degrees(np.arctan2(ahead.x, ahead.z))


def walker(twist, times=TIMES):
    """Hips that go along +Z at 1.5 m/s, turned by `twist(time)` degrees."""
    build = GltfBuilder()
    hips = build.node("Hips", translation=(0.1, 1, 0.2))
    travel = keys(hips, "translation", {time: (0.1, 1, 0.2 + 1.5 * time) for time in times})
    build.clip("Walk", travel, keys(hips, "rotation", {time: turn("y", twist(time)) for time in times}))
    return gambol.load_model(build.glb())


def swing(time):
    return 6 * np.sin(2 * np.pi * time)


@pytest.mark.parametrize("rig", ["sample", "mixamo", "hips alone"])
def test_ten_starts_and_stops_of_a_straight_walk_keep_the_heading(rig):
    model = {"sample": gambol.sample_model(), "mixamo": gambol.load_model(humanoid().glb())}.get(rig) or walker(swing)
    controller = {"States": [{"Name": "Stand"}, {"Name": "Walk", "Clip": "mixamo.com" if rig == "mixamo" else "Walk"}]}
    transform, animator = moving(model, controller=controller)
    for _ in range(10):
        for name, ticks in ("Walk", 45), ("Stand", 30):
            animator.play(name, fade=0.2)
            tick(1 / 60, ticks)
            assert heading(transform) == approx(0, abs=2)


@pytest.mark.parametrize(
    ("twist", "times"),
    [(swing, TIMES[:-1]), (lambda time: 2 * time, TIMES), (lambda time: swing(time) - 8 * time, TIMES)],
    ids=["one frame short", "drifts by two degrees", "drifts by less than it swings"],
)
def test_a_loop_whose_ends_differ_a_little_goes_straight(twist, times):
    transform, _ = moving(walker(twist, times), clip="Walk")
    tick(1, 30)
    assert heading(transform) == 0 and tuple(transform.position) == approx((0, 0, 45), abs=1e-4)


@pytest.mark.parametrize("degrees", [90, -90, 20, 170])
def test_a_corner_turns_the_entity_and_its_twist_never_turns_it_back(degrees):
    transform, animator = moving(walker(lambda time: np.interp(time, (0.4, 0.6), (0, degrees)) + swing(2 * time)))
    animator.play("Walk")
    animator.loop = False
    headings = [0]
    for _ in range(50):
        tick(0.02)
        headings.append(heading(transform))
    assert headings[-1] == approx(degrees, abs=1e-3) and (np.diff(headings) * np.sign(degrees)).min() > -1e-4


def worst_gap(model, clip, root, nodes=None, steps=13, **fields):
    """The furthest that a node, or the tip of one of its axes, is from where it is without root motion."""
    above = set()
    node = model.node(root)
    while node.parent is not None:
        node = model.nodes[node.parent]
        above.add(node.index)
    nodes = nodes or [node.index for node in model.nodes if node.index not in above]
    esper.clear_database()
    controller = {"States": [state("Only", clip, Loop=False, **fields)]}
    _, carried = moving(model, controller=controller)
    _, plain = moving(model, root=False, controller=controller)
    worst = 0
    for _ in range(steps):
        tick(plain.clip.duration / (steps - 0.31))
        ours = np.array([carried.node_world_matrix(node) for node in nodes])[:, :3]
        theirs = np.array([plain.node_matrix(node) for node in nodes])[:, :3]
        gaps = ours - theirs
        gaps[:, :, :3] /= np.maximum(np.abs(theirs[:, :, :3]).max(axis=(1, 2), keepdims=True), 1e-9)
        worst = max(worst, np.abs(gaps).max())
    return worst


def random_rig(seed):
    """Hips that travel and turn below up to three wrappers of any scale, with other nodes above, beside and below."""
    chance = np.random.default_rng(seed)
    build = GltfBuilder()
    parents = [(None, 1.0)]  # with the length of a metre in each
    for _ in range(chance.integers(0, 4)):
        parent, metre = parents[-1]
        size = chance.choice([0.01, 1, 100])
        scale = size * chance.choice([1, 1, 1, -1], 3) * (chance.uniform(0.6, 1.5, 3) if chance.random() < 0.4 else 1)
        offset = chance.normal(size=3) * metre / 3
        wrapper = build.node(parent=parent, translation=offset, rotation=random_rotation(chance), scale=scale)
        parents.append((wrapper, metre / size))
    parent, metre = parents[-1]
    hips = build.node("Hips", parent=parent)
    up = np.linalg.solve(np.array(build._rest_matrix(hips))[:3, :3], (0, 1, 0))
    start = random_rotation(chance)
    velocity = chance.normal(size=3) * metre
    degrees = chance.choice([0, 0, 60, -120])
    channels = [
        random_keys(chance, hips, "translation", lambda time: velocity * time + chance.normal(size=3) * metre / 5),
        random_keys(chance, hips, "rotation", lambda time: multiply(turn(up, degrees * time), start)),
    ]
    parents.append((hips, metre))
    for _ in range(8):
        parent, metre = parents[chance.integers(len(parents))]
        offset = chance.normal(size=3) * metre / 3
        node = build.node(parent=parent, translation=offset, rotation=random_rotation(chance))
        parents.append((node, metre))
        if chance.random() < 0.5:
            channels.append(random_keys(chance, node, "rotation", lambda _: small_turn(chance)))
        if chance.random() < 0.5:
            channels.append(random_keys(chance, node, "translation", lambda _, at=offset: at * chance.random()))
    if len(parents) > 10 and chance.random() < 0.3:
        first = np.array(build.json["nodes"][0]["rotation"])
        channels.append(random_keys(chance, 0, "rotation", lambda _: multiply(small_turn(chance, 15), first)))
    build.clip("Move", *channels)
    return gambol.load_model(build.glb())


@pytest.mark.parametrize("seed", range(40))
def test_on_any_rig_the_body_is_in_the_same_place_with_root_motion_as_without(seed):
    assert worst_gap(random_rig(seed), "Move", "Hips") < 1e-3


@pytest.mark.parametrize("seed", range(12))
def test_on_any_rig_travel_does_not_depend_on_the_step(seed):
    model = random_rig(seed)
    ends = []
    for steps in [2.7], np.diff([0, *np.sort(np.random.default_rng(seed).uniform(0, 2.7, 40)), 2.7]):
        esper.clear_database()
        transform, _ = moving(model, clip="Move")
        for dt in steps:
            tick(dt)
        ends.append(np.array(transform.world_matrix))
    assert np.linalg.norm(transform.position) > 0.01 and ends[0] == approx(ends[1], abs=1e-4)


@pytest.mark.parametrize(
    ("source", "clip", "root"),
    [
        ("RobotExpressive", "Death", "Body"),
        ("RobotExpressive", "Dance", "Body"),
        ("KayKitKnight", "Dodge_Forward", "root"),
        ("QuaterniusUAL", "Sword_Attack_RM", "root"),
        ("rigs/Wolf.glb", "AnimalArmature|Attack", "Body"),
        ("rigs/EnemyLarge.glb", "Death", "Body"),
    ],
)
def test_real_rigs_look_the_same_with_root_motion(source, clip, root):
    model = gambol.load_model(shared_file(source) if "/" in source else conformance_model(source))
    assert worst_gap(model, clip, root, steps=7) < 1e-3


@pytest.mark.parametrize("axes", [["Y"], ["Yaw"], ["XZ"], ["XZ", "Y", "Yaw"]], ids=" ".join)
@pytest.mark.parametrize("seed", range(40, 45))
def test_the_body_is_in_the_same_place_whichever_axes_a_state_takes(seed, axes):
    assert worst_gap(random_rig(seed), "Move", "Hips", RootMotion=axes) < 1e-3


@pytest.mark.parametrize(("axes", "place"), [(["Y"], (0, 1.5, 0)), (["XZ", "Y"], (0, 1.5, 0.4)), ([], (0, 0, 0))])
def test_a_climb_of_one_and_a_half_metres_leaves_the_entity_that_far_up(axes, place):
    build = GltfBuilder()
    hips = build.node("Hips", parent=build.node("Armature", rotation=turn("x", 90), scale=[0.01] * 3))
    build.clip("Climb", keys(hips, "translation", {0: (0, 0, -100), 0.6: (0, 5, -270), 1: (0, 40, -250)}))
    states = [state("Climb", Loop=False, RootMotion=axes)]
    transform, animator = moving(gambol.load_model(build.glb()), controller={"States": states})
    tick(0.07, 20)
    assert tuple(transform.position) == approx(place, abs=1e-5)
    assert point(animator, hips) + place == approx((0, 2.5, 0.4), abs=1e-5)


def test_a_part_that_the_root_hangs_from_stays_behind_if_it_shows():
    build = GltfBuilder()
    rail = build.node("Rail", mesh=build.mesh())
    cart = build.node("Cart", parent=rail, mesh=build.mesh())
    turning = keys(cart, "rotation", {0: turn("y", 0), 1: turn("y", 90)})
    build.clip("Roll", keys(cart, "translation", {0: (0, 0, 0), 1: (0, 0, 2)}), turning)
    assert worst_gap(gambol.load_model(build.glb()), "Roll", cart, nodes=[rail, cart]) < 1e-3


@pytest.mark.parametrize("unit", [1e-3, 1, 1e6])
def test_an_armature_of_any_scale_travels_in_metres(unit):
    transform, _ = moving(gambol.load_model(humanoid(unit=unit).glb()), clip=0)
    tick(2)
    assert tuple(transform.position) == approx((0, 0, 2 * TRAVEL), abs=1e-4)


@pytest.mark.parametrize("naming", ["mixamo", "unreal", "unknown"])
@pytest.mark.parametrize("place", [-8, -4, 6], ids=["hand", "leg", "head"])
def test_a_part_of_the_body_is_never_the_root(naming, place):
    build = humanoid(naming)
    build.json["animations"].clear()
    joints = build.json["skins"][0]["joints"]
    build.clip("Twitch", keys(joints[min(place, 5)], "translation", {0: (0, 0, 0), 1: (30, 30, 30)}))
    transform, _ = moving(gambol.load_model(build.glb()), clip="Twitch")
    tick(0.5)
    assert tuple(transform.position) == (0, 0, 0)


@pytest.mark.parametrize("names", [("Neck", "Head", "Eyes"), ("Base", "Arm", "Hand"), ("Hips", "Spine", "Chest")])
def test_the_end_of_a_bare_chain_is_not_the_root_either(names):
    build = GltfBuilder()
    build.clip("Twitch", keys(build.chain(*names)[-1], "translation", {0: (0, 0, 0), 1: (0, 0, 1)}))
    transform, _ = moving(gambol.load_model(build.glb()), clip="Twitch")
    tick(0.5)
    assert tuple(transform.position) == (0, 0, 0)


def test_a_control_bone_above_the_hips_level_is_passed_over():
    build = GltfBuilder()
    target = build.node("Target")
    _, body, _, _ = build.chain("Rig", "Body", "Chest", "Head")
    build.clip("Go", *(keys(node, "translation", {0: (0, 0, 0), 1: (0, 0, z)}) for node, z in ((target, 5), (body, 1))))
    transform, _ = moving(gambol.load_model(build.glb()), clip="Go")
    tick(0.5)
    assert tuple(transform.position) == approx((0, 0, 0.5))
