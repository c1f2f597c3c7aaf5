import json
import math

import esper
import numpy as np
import pytest
from pyglm import glm
from pytest import approx
from support.characters import tick
from support.gltf_builder import GltfBuilder, keys, turn
from support.humanoids import disguised
from support.limbs import constrained, world_axes, world_point
from support.shared import conformance_model, shared_file

import gambol
from gambol import FootPlant

DT = 1 / 60
FEET = "LeftFoot", "RightFoot"
ANKLE = 0.1  # the sample's, above its sole
HOOVES = ["IKFrontLeg.L", "FrontLowerLeg.R_end", "FFB.L", "IKBackLeg.R"]  # any node of a foot names it
ANIMAL_ANKLES = [f"IK{end}Leg.{side}" for end in ("Front", "Back") for side in "LR"]
RIGS = {  # the model, its walk, about that walk's speed, and its ankles
    "sample": (gambol.sample_model, "Walk", 1.2, FEET),
    "mannequin": (lambda: conformance_model("QuaterniusUAL"), "Walk_Loop", 1, ["DEF-foot.L", "DEF-foot.R"]),
    "knight": (lambda: conformance_model("KayKitKnight"), "Walking_A", 0.8, ["foot.l", "foot.r"]),
    "robot": (lambda: conformance_model("RobotExpressive"), "Walking", 3, ["Foot.L", "Foot.R"]),
    "wolf": (lambda: shared_file("rigs/Wolf.glb"), "AnimalArmature|Walk", 2, ANIMAL_ANKLES),
    "horse": (lambda: shared_file("rigs/Horse.glb"), "AnimalArmature|Walk", 2.2, ANIMAL_ANKLES),
}


def slope(points):
    return 0.2 * points[..., 2] + 0.1 * points[..., 0]


def slope_with_normals(points):
    return slope(points), np.tile((-0.1, 1, -0.2), (len(points), 1))


def stairs(points):
    return 0.15 * np.floor(points[..., 2] / 0.35)


def sample(ground, clip="Idle", place=None, **options):
    return constrained(gambol.sample_model(), FootPlant(ground, **options), clip=clip, **place or {})


def walk(transform, animator, nodes, speed, ground, ticks=150, turn_rate=0):
    """For each tick and node: where it is in the world, and where the clip has it in model space."""
    solved, clip = [], []
    for _ in range(ticks):
        transform.euler.y += turn_rate * DT
        transform.position += transform.rotation * glm.vec3(0, 0, speed * DT)
        transform.position.y = ground(np.array(transform.position))
        tick(DT)
        solved.append([world_point(animator, node) for node in nodes])
        clip.append([animator.node_matrix(node, before_ik=True)[3].xyz for node in nodes])
    return np.array(solved), np.array(clip)


def stances(is_planted):
    runs = np.split(np.arange(len(is_planted)), np.flatnonzero(np.diff(is_planted)) + 1)
    return [run for run in runs if is_planted[run[0]] and len(run) > 5]


def test_level_ground_under_a_walk_changes_nothing():
    transform, animator = sample(0, "Walk", lock=False)
    solved, clip = walk(transform, animator, [*FEET, "LeftLowerLeg", "Head"], 0, lambda _: 0, ticks=60)
    assert solved == approx(clip, abs=1e-4)


@pytest.mark.parametrize("ground", [slope, slope_with_normals])
@pytest.mark.parametrize("scale", [1, 2, (-1, 1, 1)])
def test_a_planted_sole_lies_on_the_ground_tilted_to_it(ground, scale):
    _, animator = sample(ground, place={"rotation": (0, 50, 0), "scale": scale})
    normal = np.array((-0.1, 1, -0.2)) / math.hypot(0.1, 1, 0.2)
    for foot in FEET:
        assert world_point(animator, foot) @ normal == approx(ANKLE * np.max(scale), abs=0.002)
        assert world_axes(animator, foot)[1] == approx(normal, abs=0.01)


def test_the_pelvis_sinks_smoothly_for_the_lower_foot():
    depth = 0
    _, animator = sample(lambda points: np.where(points[:, 0] > 0, -depth, 0))
    animator.speed, depth = 0, 0.25
    before = world_point(animator, "Hips")[1]
    heights = [before, *(tick(DT) or world_point(animator, "Hips")[1] for _ in range(60))]
    assert heights[-1] == approx(before - 0.25, abs=0.005) and np.abs(np.diff(heights)).max() < 0.025
    assert [world_point(animator, foot)[1] for foot in FEET] == approx([ANKLE - 0.25, ANKLE], abs=0.002)


@pytest.mark.parametrize("turn_rate", [0, 60])
@pytest.mark.parametrize("rig", RIGS)
def test_a_real_walk_on_a_slope_holds_its_planted_feet_and_keeps_its_arcs(rig, turn_rate):
    source, clip, speed, ankles = RIGS[rig]
    model = source() if rig == "sample" else gambol.load_model(source())
    size = 0.5 if speed >= 2 else 1
    plant = FootPlant(slope, feet=HOOVES if ankles is ANIMAL_ANKLES else None)
    transform, animator = constrained(model, plant, clip=clip, scale=size)
    solved, keyed = walk(transform, animator, ankles, 0.85 * speed * size, slope, turn_rate=turn_rate)
    above = solved[..., 1] - slope(solved)
    errors = np.abs(above - size * keyed[..., 1])
    assert errors.max() < 0.02  # uphill, a wolf's swinging foreleg folds as far as it can
    for foot, ankle in enumerate(ankles):
        rest = gambol.Animator(model).node_matrix(ankle)[3].y
        moving_back = np.diff(keyed[:, foot, 2], prepend=0) < 0
        runs = stances(((keyed[:, foot, 1] - rest) * size < 0.01) & moving_back)
        assert (
            runs
            and max(np.linalg.norm((solved[run, foot] - solved[run[0], foot])[:, ::2], axis=1).max() for run in runs)
            < 0.01
        )
        assert errors[np.concatenate(runs), foot].max() < 0.01
    steps = np.linalg.norm(np.diff(solved, axis=0), axis=-1)
    assert steps.max() < 1.3 * size * (np.linalg.norm(np.diff(keyed, axis=0), axis=-1).max() + speed * DT)


@pytest.mark.parametrize("rig", ["wolf", "robot"])
def test_a_foot_that_hangs_beside_the_body_stays_on_its_shin(rig):
    source, clip, speed, ankles = RIGS[rig]
    model, shin = gambol.load_model(source()), "FrontLowerLeg.L" if rig == "wolf" else "LowerLeg.L"
    transform, animator = constrained(model, FootPlant(slope, feet=ankles), clip=clip)
    solved, keyed = walk(transform, animator, [shin, ankles[0]], speed, slope, ticks=40)
    assert np.linalg.norm(np.diff(solved, axis=1), axis=-1) == approx(
        np.linalg.norm(np.diff(keyed, axis=1), axis=-1), abs=1e-3
    )


def test_feet_are_found_by_shape_where_names_mean_nothing():
    model, new = disguised(gambol.sample_model())
    _, nameless = constrained(model, FootPlant(slope), clip="Walk")
    _, named = sample(slope, "Walk")
    tick(DT, 20)
    for foot in FEET:
        found = world_point(nameless, new[gambol.sample_model().node(foot).index])
        assert found == approx(world_point(named, foot), abs=1e-5)


def test_the_toes_of_a_rig_that_faces_back_rest_on_the_step_ahead():
    def ankle_height(front):
        build = GltfBuilder()
        hips = build.node("Hips", translation=(0, 0.9, 0), rotation=turn("y", 90 - 90 * front))
        for side, x in ("Left", 0.1), ("Right", -0.1):
            build.node(f"{side}UpperArm", parent=hips, translation=(2 * x, 0.5, 0))
            thigh = build.node(f"{side}UpperLeg", parent=hips, translation=(x, 0, 0))
            knee = build.node(f"{side}LowerLeg", parent=thigh, translation=(0, -0.4, 0.1))
            build.node(f"{side}Foot", parent=knee, translation=(0, -0.4, -0.1))
        plant = FootPlant(lambda at: 0.1 * (front * at[:, 2] > 0.05))
        _, animator = constrained(gambol.load_model(build.glb()), plant)
        tick(DT, 30)
        return world_point(animator, "LeftFoot")[1]

    assert ankle_height(-1) == approx(ankle_height(1), abs=1e-4) == approx(0.2, abs=0.01)


def test_a_foot_is_held_while_root_motion_moves_the_entity():
    build = GltfBuilder()
    hips = build.node("Hips", translation=(0, 0.9, 0))
    knee = build.node("Knee", parent=build.node("Thigh", parent=hips), translation=(0, -0.4, 0.2))
    build.node("Foot", parent=knee, translation=(0, -0.4, -0.2))
    build.clip("Glide", keys(hips, "translation", {0: (0, 0.9, 0), 1: (0, 0.9, 0.4)}))
    transform, animator = constrained(gambol.load_model(build.glb()), FootPlant(slope, feet=["Foot"]), clip="Glide")
    animator.root_motion = "Hips"
    tick(DT, 30)
    assert transform.position.z == approx(0.2, abs=1e-3)
    assert world_point(animator, "Foot") == approx((0, 0.1, 0), abs=0.005)


@pytest.mark.parametrize("heading", [0, 180])
def test_on_stairs_the_body_moves_smoothly_and_planted_feet_stand_level_on_a_tread(heading):
    transform, animator = sample(stairs, "Walk", {"rotation": (0, heading, 0)})
    solved, keyed = walk(transform, animator, ["LeftFoot", "Hips"], 1.2, stairs, ticks=300)
    assert abs(transform.position.y) > 2 and np.abs(np.diff(solved[:, 1, 1])).max() < 0.04
    for run in stances(keyed[:, 0, 1] < ANKLE + 0.005):
        ankle = solved[run[-1], 0]
        toe = np.add(ankle, (0, 0, 0.12 * math.cos(math.radians(heading))))
        assert ankle[1] - ANKLE == approx(max(stairs(ankle), stairs(toe)), abs=0.01)
    _, standing = sample(stairs, place={"position": (0, 0, 0.34)})
    assert world_axes(standing, "LeftFoot")[1] == approx((0, 1, 0), abs=1e-3)


@pytest.mark.parametrize("heading", [0, 180])
def test_a_run_keeps_up_with_stairs(heading):
    def flight(points):  # no whole number of its treads makes a stride, so feet land on every part of one
        return 0.15 * np.floor(points[..., 2] / 0.32)

    def ramp(point):
        return 0.15 * (point[2] / 0.32 - 0.5)

    transform, animator = sample(flight, "Run", {"rotation": (0, heading, 0)})
    solved, keyed = walk(transform, animator, FEET, 3.5, ramp, ticks=300)
    is_planted = keyed[..., 1] < ANKLE + 0.005
    ankles = solved[is_planted]
    toes = np.add(ankles, (0, 0, 0.12 * math.cos(math.radians(heading))))
    gaps = np.abs(ankles[:, 1] - ANKLE - np.maximum(flight(ankles), flight(toes)))
    assert len(gaps) > 50 and np.median(gaps) < 0.01 and gaps.max() < 0.16  # a tread off, at the very edge


def test_a_locked_foot_lets_go_without_a_pop_before_the_leg_overstretches():
    transform, animator = sample(0)
    solved, _ = walk(transform, animator, ["LeftFoot", "Hips"], 0.5, lambda _: 0, ticks=240)
    foot, hips = solved[:, 0], solved[:, 1]
    assert np.ptp(foot[:20], axis=0).max() < 0.001 and foot[-1, 2] > 1.6
    assert np.linalg.norm(np.diff(foot, axis=0), axis=1).max() < 0.045 and np.abs(np.diff(hips[:, 1])).max() < 0.01
    assert foot[:, 1] == approx(ANKLE, abs=0.01)


@pytest.mark.parametrize("knee", [(0, -0.02), (0.015, -0.01), (0, 0)])
def test_a_knee_that_is_locked_backward_or_sideways_bends_forward_without_a_pop(knee):
    build = GltfBuilder()
    hips = build.node("Hips", translation=(0, 0.9, 0))
    for side, x in ("Left", 0.1), ("Right", -0.1):
        build.node(f"{side}UpperArm", parent=hips, translation=(2 * x, 0.5, 0))
        thigh = build.node(f"{side}UpperLeg", parent=hips, translation=(x, 0, 0))
        shin = build.node(f"{side}LowerLeg", parent=thigh, translation=(knee[0], -0.4, knee[1]))
        foot = build.node(f"{side}Foot", parent=shin, translation=(-knee[0], -0.4, -knee[1]))
        build.node(f"{side}Toes", parent=foot, translation=(0, -0.08, 0.15))
    height = 0
    _, animator = constrained(gambol.load_model(build.glb()), FootPlant(lambda at: height * (at[:, 0] > 0)))
    knees = []
    for height in np.linspace(0, 0.3, 90) ** 2:  # noqa: B007  (the ground reads it)
        tick(DT)
        knees.append(world_point(animator, "LeftLowerLeg"))
    assert knees[-1][2] > 0.15 and np.linalg.norm(np.diff(knees, axis=0), axis=1).max() < 0.01
    assert world_point(animator, "LeftFoot")[1] == approx(0.19, abs=0.002)


def test_a_locked_foot_does_not_swivel_and_a_teleport_takes_it_along():
    transform, animator = sample(0)
    before = world_axes(animator, "LeftFoot")
    walk(transform, animator, FEET, 0, lambda _: 0, ticks=20, turn_rate=90)
    assert world_axes(animator, "LeftFoot") == approx(before, abs=0.01)
    transform.position.x = 50
    tick(DT)
    assert world_point(animator, "LeftFoot") == approx(
        animator.node_world_matrix("LeftFoot", before_ik=True)[3].xyz, abs=1e-3
    )


@pytest.mark.parametrize("height", [-0.6, 0.6, math.nan, math.inf])
def test_ground_beyond_max_step_or_missing_is_ignored(height):
    _, animator = sample(lambda points: np.full(len(points), height))
    tick(DT, 3)
    assert world_point(animator, "LeftFoot")[1] == approx(ANKLE, abs=1e-3)


def test_weight_scales_the_whole_effect():
    _, animator = constrained(gambol.sample_model(), plant := FootPlant(0.4), clip="Idle")
    for plant.weight in (1, 0.5, 0.01, 0, 0.25):
        tick(DT)
        assert world_point(animator, "LeftFoot")[1] == approx(ANKLE + 0.4 * plant.weight, abs=1e-3)


class Terrain:
    def __init__(self, level):
        self.level, self.calls = level, 0

    def height(self, points):
        self.calls += 1
        return np.full(len(points), self.level)


def test_a_function_is_called_once_a_tick_for_all_who_share_it():
    terrains = Terrain(0.1), Terrain(0.3)
    crowd = [sample(terrains[number % 2].height)[1] for number in range(40)]
    crowd += [sample(0.2)[1]]
    calls = [terrain.calls for terrain in terrains]
    tick(DT, 3)
    assert [terrain.calls for terrain in terrains] == [count + 3 for count in calls]
    assert [world_point(each, "LeftFoot")[1] - ANKLE for each in crowd] == approx([0.1, 0.3] * 20 + [0.2], abs=1e-3)


@pytest.mark.parametrize(
    ("ground", "error", "cause"),
    [
        (lambda points: 1 / 0, ZeroDivisionError, "division"),
        (lambda points: points, gambol.ArgumentError, r"heights of shape \(12,\) for 12 points, not shape \(12, 3\)"),
        (lambda points: None, gambol.ArgumentError, "not a NoneType"),
        (lambda points: (points[:, 0], points[:, 0]), gambol.ArgumentError, r"normals of shape \(12, 3\)"),
    ],
)
def test_a_failing_function_is_reported_after_the_tick_and_harms_no_one_else(ground, error, cause):
    _, failing = constrained(gambol.sample_model(), plant := FootPlant(0), clip="Idle")
    terrain = Terrain(0.2)
    _, other = sample(terrain.height)
    plant.ground, terrain.level = ground, 0.3
    with pytest.raises(error, match=cause):
        esper.process(1)
    assert [world_point(each, "LeftFoot")[1] - ANKLE for each in (failing, other)] == approx([0, 0.3], abs=1e-3)


def test_its_state_rewinds_and_saves():
    transform, animator = constrained(gambol.sample_model(), plant := FootPlant(stairs), clip="Walk")
    runtime = gambol.install()
    walk(transform, animator, FEET, 0.9, stairs, ticks=50)
    snapshot, saved, position = runtime.snapshot(), json.dumps(animator.save()), transform.position
    foot = world_point(animator, "LeftFoot")
    expected, _ = walk(transform, animator, FEET, 0.9, stairs, ticks=30)
    plant.ground = 0
    runtime.restore(snapshot)
    assert np.array_equal(walk(transform, animator, FEET, 0.9, stairs, ticks=30)[0], expected)
    transform, animator = sample(stairs, place={"position": position})
    animator.load(json.loads(saved))
    assert np.array_equal(world_point(animator, "LeftFoot"), foot)
    assert np.array_equal(walk(transform, animator, FEET, 0.9, stairs, ticks=30)[0], expected)


def test_odd_axes_and_scales_make_no_difference():
    build = GltfBuilder()
    hips = build.node(
        "Body", parent=build.node("Rig", rotation=turn("x", 90), scale=(0.01,) * 3), translation=(0, 0, -90)
    )
    for side, x in ("A", 10), ("B", -10):
        thigh = build.node(f"Top{side}", parent=hips, translation=(x, 0, 0), rotation=turn("y", 90))
        knee = build.node(f"Mid{side}", parent=thigh, translation=(-40, 3, 0))
        build.node(f"End{side}", parent=knee, translation=(-40, -3, 0), rotation=turn((1, 2, 3), 70))
    _, animator = constrained(
        gambol.load_model(build.glb()), FootPlant(lambda at: 0.2 * np.sign(at[:, 0]), feet=["EndA", "EndB"])
    )
    assert [*world_point(animator, "EndA"), *world_point(animator, "EndB")] == approx(
        [0.1, 0.3, 0, -0.1, -0.1, 0], abs=1e-3
    )
    assert world_point(animator, "MidA")[2] > 0.2


@pytest.mark.parametrize("scale", [0, (1, 0, 1), (0, 1, 1), 1e-200, 1e30])
def test_no_scale_gives_nan(scale):
    transform, animator = sample(slope, "Walk", {"scale": scale})
    tick(DT, 3)
    assert np.isfinite(np.array(animator.node_matrix("LeftFoot"))).all()
    transform.scale = 1
    tick(DT, 30)
    assert np.isfinite(np.array(animator.node_matrix("LeftFoot"))).all()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: FootPlant("flat"), "ground, unless it is a function, must be a finite number"),
        (lambda: FootPlant(0, feet="LeftFoot"), "feet must be a list"),
        (lambda: FootPlant(0, max_step=-1), "max_step"),
        (lambda: sample(0, feet=["LeftFot"]), 'did you mean "LeftFoot"'),
        (lambda: sample(0, feet=["Hips"]), '"Hips" has no shin and thigh'),
        (lambda: sample(0, feet=["LeftFoot", "LeftFoot"]), "shares its leg"),
        (lambda: constrained(gambol.load_model(shared_file("rigs/Wolf.glb")), FootPlant(0)), "name the ankles"),
    ],
)
def test_a_wrong_argument_names_its_cause(make, cause):
    with pytest.raises(gambol.GambolError, match=cause):
        make()
