import json

import esper
import numpy as np
import pytest
from pyglm import glm
from support import reference_pose
from support.characters import animator_of, components, sliders, tick, x_of
from support.gltf_builder import GltfBuilder
from support.mixamo import humanoid
from support.profiling import calls_made_by

import gambol


def at(x, y=0.0, z=0.0):
    return glm.translate(glm.vec3(x, y, z))


def world_matrices(entity):
    transform, animator, _ = components(entity)
    return animator.node_matrices @ np.array(transform.world_matrix.to_list())


def held_box(weight=1, **options):
    """Its clip has x = 2, and it is held at x = 10."""
    animator = animator_of(sliders(Stand=2), clip="Stand", **options)
    animator.set_pose(["Box"], [at(10)], weight)
    tick(0)
    return animator


def fallen():
    """A runner, held in the last pose of Death."""
    animator = animator_of(gambol.sample_model(), clip="Death")
    animator.seek(1.59)
    tick(0)
    lying = animator.node_matrices
    animator.play("Run")
    animator.set_pose(range(len(lying)), lying)
    tick(0.1)
    return animator


def test_node_matrices_are_the_final_pose_in_file_order_and_read_only():
    build = GltfBuilder()
    build.node("Child", translation=(0, 1, 0), in_scene=False)
    build.node("Sheared", matrix=[1, 0, 0, 0, 0.5, 1, 0, 0, 0, 0, 1, 0, 3, 0, 0, 1], children=[0])
    runner = animator_of(gambol.sample_model(), clip="Run")
    esper.add_component(1, gambol.IK(gambol.LookAt("Head", (5, 1, 0))))
    for animator in (runner, animator_of(gambol.load_model(build.glb()))):
        tick(0.1)
        matrices = animator.node_matrices
        assert matrices.tolist() == [animator.node_matrix(node.index).to_list() for node in animator.model.nodes]
        with pytest.raises(ValueError, match="read-only"):
            matrices[0] = 0


def test_nodes_stay_at_world_matrices_wherever_the_entity_goes_and_those_below_follow():
    gambol.install()
    hero, twin = (gambol.spawn(gambol.sample_model(), clip="Run") for _ in range(2))
    transform, animator, _ = components(hero)
    chest, elbow, hand, head, foot = (
        animator.model.node(name).index for name in ("Chest", "LeftLowerArm", "LeftHand", "Head", "LeftFoot")
    )
    wanted = [glm.rotate(at(1, 2, 3), 2, glm.vec3(1, 2, 0)), glm.scale(at(0, 1, 0), glm.vec3(1, -2, 3))]
    animator.set_pose(["LeftLowerArm", chest], wanted)
    for place in ((0, 0, 0), (4, 1, -2)):
        transform.position, transform.euler, transform.scale = place, (10, 70, 0), (2, 1, 3)
        tick(0.1)
        ours, free = world_matrices(hero), components(twin)[1].node_matrices
        assert np.allclose(ours[[elbow, chest]], [each.to_list() for each in wanted], atol=1e-5)
        for below, above in ((hand, elbow), (head, chest)):
            assert np.allclose(ours[below], free[below] @ np.linalg.inv(free[above]) @ ours[above], atol=1e-5)
        assert (animator.node_matrices[foot] == free[foot]).all()


@pytest.mark.parametrize("weight", [0, 0.3, 0.8, 1])
@pytest.mark.parametrize("unit", [0.01, 100])
def test_a_weight_blends_each_joint_relative_to_its_parent(weight, unit):
    model, chance = gambol.load_model(humanoid(unit=unit).glb()), np.random.default_rng(3)
    animated, held, expected = (reference_pose.sample(model, model.clips[0], 0.3) for _ in range(3))
    nodes = chance.permutation(len(model.nodes))[:14]
    for node in nodes:
        held.rotation[node] = reference_pose.unit(chance.normal(size=(1, 4)))[0]
        held.translation[node] *= 1.2
        held.scale[node] *= chance.uniform(0.8, 1.2, 3)
        expected.rotation[node] = reference_pose.slerp(animated.rotation[node], held.rotation[node], weight)
        expected.translation[node] += weight * (held.translation[node] - animated.translation[node])
        expected.scale[node] += weight * (held.scale[node] - animated.scale[node])
    animator = animator_of(model, clip=0)
    animator.set_pose(nodes, held.matrices()[nodes].transpose(0, 2, 1), weight)
    tick(0.3)
    error = np.abs(animator.node_matrices - expected.matrices().transpose(0, 2, 1))
    assert error[:, 3].max() < 1e-4 and error[:, :3].max() < 1e-4 * unit


def test_the_next_call_takes_the_place_of_the_last_and_the_games_array_is_its_own():
    animator = animator_of(gambol.sample_model())
    rest, matrices = animator.node_matrix("LeftHand"), np.array([at(1).to_list()])
    animator.set_pose(["LeftHand"], matrices)
    animator.set_pose(["RightHand"], matrices)
    matrices[:] = 0
    tick(0.1, 2)
    assert animator.node_matrix("LeftHand") == rest and np.allclose(animator.node_matrix("RightHand"), at(1))


def test_ik_and_attachments_work_on_the_held_pose():
    animator = animator_of(gambol.sample_model())
    esper.add_component(1, gambol.IK(gambol.TwoBone("LeftUpperArm", "LeftLowerArm", "LeftHand", (5.3, 1, 0.2))))
    prop = gambol.Transform()
    esper.create_entity(prop, gambol.Attachment(1, "LeftHand"))
    tick(0)
    animator.set_pose(["Root"], [at(5)])
    tick(0)
    assert np.allclose(prop.world_position, (5.3, 1, 0.2), atol=1e-4)
    esper.remove_component(1, gambol.IK)
    tick(0)
    assert np.allclose(prop.world_position, (5.595, 1.18, 0), atol=1e-4)


@pytest.mark.parametrize("steps", [1, 7])
def test_a_release_blends_back_from_the_present_weight_at_any_step(steps):
    animator = held_box(0.5)
    animator.release_pose(fade=1)
    xs = []
    for seconds in (0, 0.25, 0.5, 0.25, 1):
        tick(seconds / steps, steps)
        xs.append(x_of(animator))
    assert xs == pytest.approx([6, 5, 3, 2, 2])


def test_a_release_may_be_instant_repeated_hastened_or_taken_back():
    animator = held_box()
    for _ in range(2):
        animator.release_pose(fade=1)
        tick(0.25)
    assert x_of(animator) == pytest.approx(6)
    animator.release_pose(fade=0.2)
    tick(0.1)
    assert x_of(animator) == pytest.approx(4)
    animator.set_pose(["Box"], [at(10)])
    tick(5)
    assert x_of(animator) == 10
    for _ in range(2):
        animator.release_pose()
        tick(0)
        assert x_of(animator) == 2


def test_a_release_runs_on_the_worlds_clock_whether_or_not_the_character_is_posed():
    animator = held_box()
    animator.speed = animator.pose_interval = 0
    gambol.install().time_scale = 0.5
    animator.release_pose(fade=1)
    tick(0.5)
    animator.unscaled = True
    tick(0.25)
    animator.pose_interval = 50
    tick(0)
    assert x_of(animator) == pytest.approx(6)


def test_getting_up_has_no_pop_and_stretches_no_bone_even_if_the_entity_moves_to_the_body():
    animator = fallen()
    animator.play("Idle")
    frames = [world_matrices(1)]
    components(1)[0].position, components(1)[0].euler = (0.2, 0, -0.6), (0, 50, 0)
    animator.release_pose(fade=1)
    for dt in [0] + [1 / 60] * 65:
        tick(dt)
        frames.append(world_matrices(1))
    points = np.array(frames)[:, :, 3, :3]
    steps = np.linalg.norm(np.diff(points, axis=0), axis=-1).max(axis=1)
    assert steps[0] < 1e-5 and steps.max() < 0.04 and points[-1, animator.model.node("Head").index, 1] > 1.3
    for node in animator.model.nodes[2:18]:
        assert np.ptp(np.linalg.norm(points[:, node.index] - points[:, node.parent], axis=-1)) < 1e-5


def test_once_released_it_costs_nothing_and_leaves_no_trace():
    def outcome(is_held):
        esper.switch_world(f"held: {is_held}")
        animator = animator_of(sliders(Stand=2), clip="Stand")
        if is_held:
            animator.set_pose(["Box"], [at(10)])
            animator.release_pose(fade=0.3)
        tick(0.1, 3)
        return gambol.install().checksum(), animator.save().keys(), calls_made_by(lambda: esper.process(0.1))

    assert outcome(True) == outcome(False)


def test_a_whole_body_costs_no_more_calls_than_one_node():
    animator = fallen()
    matrices, names = animator.node_matrices, [node.name for node in animator.model.nodes]
    animator.set_pose(names, matrices)
    one, whole = (calls_made_by(lambda n=n: animator.set_pose(names[:n], matrices[:n])) for n in (1, len(names)))
    assert whole == one


NOT_FINITE = np.array([np.eye(4), np.eye(4) * np.nan])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((["Hips", "Haed"], [at(1)] * 2), 'did you mean "Head"'),
        ((["Hips", 99], [at(1)] * 2), "no node 99"),
        ((["Hips", True], [at(1)] * 2), "no node"),
        ((["Hips", 1], [at(1)] * 2), '"Hips" is given twice'),
        (("Hips", [at(1)]), "a list of names"),
        ((["Hips", "Head"], [at(1)]), r"\(2, 4, 4\)"),
        ((["Hips"], at(1)), r"\(1, 4, 4\)"),
        ((["Hips"], None), r"\(1, 4, 4\)"),
        ((["Hips", "Head"], NOT_FINITE), r"matrices\[1\] must hold finite"),
        ((["Hips"], np.array([at(1).to_list()]).transpose(0, 2, 1)), "transposed"),
        ((["Hips"], [at(1)], float("nan")), "weight"),
    ],
)
def test_bad_input_is_refused_whole(arguments, cause):
    animator, checksum = fallen(), gambol.install().checksum()
    with pytest.raises(gambol.GambolError, match=cause):
        animator.set_pose(*arguments)
    with pytest.raises(gambol.ArgumentError, match="fade"):
        animator.release_pose(-1)
    assert gambol.install().checksum() == checksum


@pytest.mark.parametrize("weight", [0.5, 1])
def test_a_scale_of_zero_anywhere_leaves_the_pose_finite(weight):
    animator = fallen()
    lying = animator.node_matrices.copy()
    lying[3, :3, :3] = 0
    animator.set_pose(range(len(lying)), lying, weight)
    animator.node("LeftUpperLeg").scale = 0
    for scale in (1, 0):
        components(1)[0].scale = scale
        tick(0.1)
        assert np.isfinite(animator.node_matrices).all()


def test_holding_and_releasing_rewind():
    runtime, animator = gambol.install(), animator_of(sliders(Stand=2), clip="Stand")
    moves = [
        lambda: animator.set_pose(["Box"], [at(10)]),
        lambda: animator.set_pose(["Box"], [at(11)]),
        lambda: animator.set_pose(["Box"], [at(11)], 0.5),
        lambda: animator.release_pose(0.5),
        *[lambda: None] * 3,
    ]

    def play(start):
        for move in moves[start:]:
            snapshot = runtime.snapshot()
            move()
            tick(0.2)
            yield snapshot, (runtime.checksum(), x_of(animator))

    first = list(play(0))
    for start in (3, 0, 5, 6, 1, 4):
        runtime.restore(first[start][0])
        assert [seen for _, seen in play(start)] == [seen for _, seen in first[start:]]


def test_a_release_in_progress_is_saved_and_loaded():
    animator = fallen()
    plain = gambol.Animator(animator.model).save()
    animator.release_pose(1)
    tick(0.25)
    saved, checksum = json.dumps(animator.save()), gambol.install().checksum()
    tick(0.25)
    esper.switch_world("loaded")
    loaded = animator_of(animator.model)
    loaded.load(json.loads(saved))
    assert gambol.install().checksum() == checksum
    tick(0.25)
    assert (loaded.node_matrices == animator.node_matrices).all()
    for damage in ({"weight": {"value": 2, "rate": 0}}, {"joints": {"99": {}}}, {"released": {"1 size": {}}}):
        with pytest.raises(gambol.AssetError):
            loaded.load(animator.save() | {"outside_pose": animator.save()["outside_pose"] | damage})
    assert loaded.save() == animator.save()
    loaded.load(plain)
    assert (loaded.node_matrices == gambol.Animator(animator.model).node_matrices).all()


def test_held_nodes_stay_held_by_name_under_another_controller_or_model():
    animator = held_box()
    snapshot = gambol.install().snapshot()
    animator.controller = {"States": [{"Name": "Stand", "Clip": "Stand"}]}
    tick(0.1)
    assert x_of(animator) == 10
    animator.controller = None
    build = GltfBuilder()
    build.chain(*"abcdefghijk", "Box")
    animator.model = components(1)[2].model = gambol.load_model(build.glb())
    animator.release_pose(1)
    tick(0.25)
    assert x_of(animator) == pytest.approx(7.5)
    gambol.install().restore(snapshot)
    tick(0.1)
    assert x_of(animator) == 10
