"""What each constraint promises on any rig: its reach, and that nothing flips."""

import math

import esper
import numpy as np
import pytest
from pyglm import glm
from pytest import approx
from support.characters import components, tick
from support.gltf_builder import GltfBuilder, keys, turn
from support.limbs import constrained, largest_step, random_chain, unit, world_axes, world_point

import gambol
from gambol import IK, Chain, LookAt, TwoBone

SEEDS = range(8)
LIMB = "J0", "J1", "J2"
SMOOTH = 0.3  # a flip moves a unit axis by up to 2


def arm(bend):
    """Two bones of 1 m along +X, whose elbow points to -Z."""
    build = GltfBuilder()
    lower = build.node("J1", parent=build.node("J0"), translation=(1, 0, 0), rotation=turn("y", -bend))
    build.node("J2", parent=lower, translation=(1, 0, 0))
    return gambol.load_model(build.glb())


def head():
    build = GltfBuilder()
    build.node("J1", parent=build.node("J0", translation=(0, -0.2, 0)), translation=(0, 0.2, 0))
    return gambol.load_model(build.glb())


def toward(heading, pitch):
    h, p = np.radians([heading, pitch])
    return np.array([np.sin(h) * np.cos(p), np.sin(p), np.cos(h) * np.cos(p)])


def placed_chain(seed, bones, constraint):
    rng = np.random.default_rng(seed)
    model = random_chain(rng, bones, straight=seed % 2)
    constraint.weight = 0
    place = {"position": rng.normal(size=3), "rotation": rng.uniform(0, 360, 3), "scale": rng.uniform(0.5, 2)}
    _, animator = constrained(model, constraint, **place)
    return rng, animator, np.array([world_point(animator, f"J{index}") for index in range(bones + 1)])


def lengths(points):
    return np.linalg.norm(np.diff(points, axis=0), axis=1)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["no pole", "pole", "chain"])
def test_a_limb_is_continuous_in_its_target_and_weight_through_full_stretch(kind, seed):
    bones = 3 + seed if kind == "chain" else 2
    limb = Chain("J0", f"J{bones}", (0, 0, 0)) if kind == "chain" else TwoBone(*LIMB, (0, 0, 0))
    rng, animator, points = placed_chain(seed, bones, limb)
    axis = unit(points[-1] - points[0])
    side = unit(np.cross(axis, rng.normal(size=3)))
    if kind == "pole":
        limb.pole = points[0] + np.cross(axis, side) * 3

    def move(t):
        angle = 4.6 * t - 2.3
        limb.target = points[0] + (axis * math.cos(angle) + side * math.sin(angle)) * lengths(points).sum() * (
            0.5 + 0.6 * t
        )

    for limb.weight in (1, 0.5):
        assert largest_step(animator, move) < SMOOTH
    move(0.3)
    assert largest_step(animator, lambda t: setattr(limb, "weight", t), steps=200) < SMOOTH


@pytest.mark.parametrize("weight", [0.3, 0.5, 0.9, 1])
@pytest.mark.parametrize("bend", [0, 2, 5, 60])
@pytest.mark.parametrize("distance", [1.5, 3])
def test_nothing_flips_as_a_pole_circles_a_limb(distance, bend, weight):
    _, animator = constrained(arm(bend), limb := TwoBone(*LIMB, (distance, 0, 0), weight=weight))
    assert largest_step(animator, lambda t: setattr(limb, "pole", (1, math.sin(13 * t), math.cos(13 * t)))) < SMOOTH


@pytest.mark.parametrize("weight", [0.5, 1])
@pytest.mark.parametrize("side", [-1, 1])
def test_a_straight_limb_bends_toward_its_pole_and_does_not_roll(side, weight):
    _, animator = constrained(arm(0), TwoBone(*LIMB, (1.5, 0, 0), pole=(1, 0, 2 * side), weight=weight))
    elbow = world_point(animator, "J1")
    assert elbow[1] == approx(0, abs=1e-5) and elbow[2] * side > 0.3
    assert world_axes(animator, "J2")[1] == approx((0, 1, 0), abs=1e-5)


def test_a_bent_limb_rolls_to_its_pole_so_that_the_elbow_stays_a_hinge():
    _, animator = constrained(arm(40), TwoBone(*LIMB, (1.5, 0, 0), pole=(1, 1, 2)))
    assert world_axes(animator, "J0")[1] == approx(world_axes(animator, "J1")[1], abs=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_end_keeps_the_clips_rotation_or_takes_one_in_the_world(seed):
    rng, animator, points = placed_chain(seed, 2, limb := TwoBone(*LIMB, (0, 0, 0), rotation="keep"))
    before = world_axes(animator, "J2")
    limb.target = points[0] + unit(rng.normal(size=3)) * lengths(points).sum() * 0.7
    for limb.weight in (0.4, 1):
        tick(0)
        assert world_axes(animator, "J2") == approx(before, abs=1e-4)
    limb.rotation = wanted = glm.quat(*unit(rng.normal(size=4)))
    tick(0)
    assert world_axes(animator, "J2")[1:] == approx(np.array(glm.mat3_cast(wanted)).T[1:], abs=1e-4)
    assert world_point(animator, "J2") == approx(tuple(limb.target), abs=1e-3)
    assert tuple(limb.rotation) == approx(tuple(wanted), abs=1e-6)


def test_a_rotation_is_set_through_a_mirrored_transform():
    _, animator = constrained(arm(30), TwoBone(*LIMB, (-1, 1, 0), rotation=(0, 90, 0)), scale=(-1, 1, 1))
    assert world_axes(animator, "J2")[1:] == approx(np.array([(0, 1, 0), (1, 0, 0)]), abs=1e-5)


@pytest.mark.parametrize("seed", range(16))
def test_a_chain_keeps_its_lengths_and_reaches_within_a_millimetre(seed):
    bones = 1 + seed
    rng, animator, points = placed_chain(seed, bones, chain := Chain("J0", f"J{bones}", (0, 0, 0)))
    total, chain.weight = lengths(points).sum(), 1
    along = unit(points[-1] - points[0])
    for way in (along, -along, *(unit(rng.normal(size=3)) for _ in range(3))):
        for distance in np.array([0.02, 0.3, 0.7, 0.999, 1.5]) * total:
            chain.target = points[0] + way * distance
            tick(0)
            solved = np.array([world_point(animator, f"J{index}") for index in range(bones + 1)])
            nearest = points[0] + way * np.clip(distance, 2 * lengths(points).max() - total, total)
            assert lengths(solved) == approx(lengths(points), abs=1e-4) and math.dist(solved[-1], nearest) < 1e-3


def test_a_chain_spreads_its_bend_and_leaves_a_pose_that_already_reaches():
    _, animator, points = placed_chain(1, 8, chain := Chain("J0", "J8", (0, 0, 0)))
    chain.target, chain.weight = points[-1], 1
    tick(0)
    assert world_point(animator, "J4") == approx(points[4], abs=3e-3)
    chain.target = points[0] + 0.7 * (points[-1] - points[0])
    tick(0)
    bones = [unit(world_point(animator, f"J{n + 1}") - world_point(animator, f"J{n}")) for n in range(8)]
    bends = np.degrees(np.arccos(np.sum(np.multiply(bones[1:], bones[:-1]), axis=1)))
    assert bends.min() > 10 and bends.max() < 30


@pytest.mark.parametrize("nodes", ["J1", ["J0", "J1"]])
@pytest.mark.parametrize(("heading", "pitch"), [(70, -40), (170, 10), (180, 5), (-120, 70)])
def test_look_at_keeps_the_head_level(heading, pitch, nodes):
    _, animator = constrained(head(), LookAt(nodes, 100 * toward(heading, pitch)))
    x, y, z = world_axes(animator, "J1")
    assert z == approx(toward(heading, pitch), abs=3e-3) and x[1] == approx(0, abs=1e-5) and y[1] > 0


def test_look_at_turns_about_the_vertical_toward_a_target_behind_and_never_past_its_limit():
    _, animator = constrained(head(), look := LookAt("J1", toward(180, 5), max_angle=70))
    x, y, _ = world_axes(animator, "J1")[2]
    assert 0 < y < 0.1 and abs(x) > 0.9
    for look.target in np.random.default_rng(0).normal(size=(200, 3)) * (1, 3, 1):
        tick(1)
        wanted = max(unit(np.array(look.target))[2], math.cos(math.radians(70)))
        assert world_axes(animator, "J1")[2, 2] > wanted - 1e-4


@pytest.mark.parametrize("options", [{}, {"weight": 0.5}, {"weight": 0.9}, {"max_angle": 70}])
@pytest.mark.parametrize("path", ["round", "overhead"])
def test_look_at_does_not_flip_as_its_target_passes_behind_or_overhead(path, options):
    _, animator = constrained(head(), look := LookAt(["J0", "J1"], (0, 0, 5), **options))

    def move(t):
        look.target = 5 * (toward(500 * t, 20) if path == "round" else toward(30, 170 * t))

    assert largest_step(animator, move, steps=600) < SMOOTH


def test_a_head_settles_on_the_nearer_side_once_its_target_has_passed_behind():
    _, animator = constrained(head(), look := LookAt("J1", toward(170, 0), max_angle=70))
    for look.target in (toward(heading, 0) for heading in range(170, 191)):
        tick(1 / 60)
    tick(0.5)
    assert world_axes(animator, "J1")[2] == approx(toward(-70, 0), abs=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_forward_rest_is_whatever_pointed_ahead_at_rest(seed):
    look = LookAt(["J1", "J2"], 1e5 * toward(50, 20), forward="rest")
    for rng in map(np.random.default_rng, (seed, seed + 100)):  # two models share it
        model = random_chain(rng, 2)
        rest = np.array(gambol.Animator(model).node_matrix("J2"))[:3, :3]
        turned = np.array(constrained(model, look)[1].node_matrix("J2"))[:3, :3] @ np.linalg.inv(rest)
        assert turned[:, 2] == approx(toward(50, 20), abs=1e-3) and turned[1, 0] == approx(0, abs=1e-4)
    assert look.forward == "rest"


def test_an_off_hand_stays_on_its_own_swords_grip():
    gambol.install()
    hero = gambol.spawn(gambol.sample_model(), clip="Walk")
    transform, animator, _ = components(hero)
    sword = esper.create_entity(gambol.Transform(), gambol.Attachment(hero, "RightHand"))
    grip = gambol.Transform((0, 0.05, 0), parent=sword)
    main = TwoBone("RightUpperArm", "RightLowerArm", "RightHand", (0, 0, 0))
    esper.add_component(hero, IK(main, TwoBone("LeftUpperArm", "LeftLowerArm", "LeftHand", esper.create_entity(grip))))
    for frame in range(30):
        transform.position.z += 0.05
        main.target = transform.position + glm.vec3(0, 1.05 + 0.1 * math.sin(frame), 0.2)
        tick(1 / 30)
        assert math.dist(world_point(animator, "LeftHand"), grip.world_position) < 1e-3


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_a_rider_and_an_attached_target_see_this_ticks_ik_of_their_carrier(order):
    build = GltfBuilder()
    neck = build.node("Neck")
    build.node("Seat", parent=neck, translation=(0, 0, 0.5))
    build.clip("Go", keys(neck, "translation", {0: (0, 0, 0), 1: (0, 1, 0)}))
    gambol.install()
    models = gambol.load_model(build.glb()), arm(30), arm(30)
    spawned = {index: gambol.spawn(models[index], clip=None if index else "Go") for index in order}
    horse, rider, groom = (spawned[index] for index in range(3))
    esper.add_component(rider, gambol.Attachment(horse, "Seat"))
    hand = esper.create_entity(gambol.Transform(), gambol.Attachment(rider, "J2"))
    constraints = (look := LookAt("Neck", (0, 0, 9))), TwoBone(*LIMB, (1.2, 0, 0.5)), TwoBone(*LIMB, hand)
    for index in order:
        esper.add_component(spawned[index], IK(constraints[index]))
    for look.target in [(3, 0, 9), (-5, 2, 9)]:
        tick(0.2)
        for entity in (rider, groom):
            assert world_point(components(entity)[1], "J2") == approx((1.2, 0, 0.5), abs=1e-3)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: TwoBone(*LIMB, (0, 0, 0), rotation="kep"), '"keep"'),
        (lambda: LookAt("J0", (0, 0, 0), forward="ahead"), '"rest"'),
        (lambda: constrained(arm(0), Chain("J2", "J0", (0, 0, 0))), '"J0" is not below "J2"'),
    ],
)
def test_a_wrong_argument_names_its_cause(make, cause):
    with pytest.raises(gambol.ArgumentError, match=cause):
        make()
