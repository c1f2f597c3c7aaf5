import gc
import math
import weakref
from concurrent.futures import ThreadPoolExecutor

import esper
import numpy as np
import pytest
from pyglm import glm
from support.shared import shared_file

import gambol
from gambol import Animator, SkinnedMeshRenderer, Transform

MACHINE = {
    "Parameters": {"Speed": 0, "Armed": False},
    "Triggers": ["Go"],
    "States": [{"Name": "Still", "Clip": "Idle"}, {"Name": "Going", "Clip": "Run"}],
    "Transitions": [{"From": "Still", "To": "Going", "When": "Go"}],
    "Layers": [{"Name": "Arms", "States": [{"Name": "Waving", "Clip": "Wave"}], "Weight": 0.5}],
}
OTHER_MACHINE = MACHINE | {"Parameters": {"Pad": 7, "Armed": True, "Speed": 0}, "Triggers": ["Stop", "Go"]}
NODES = ["Head", "Hips"]


def spawn(**options):
    return gambol.spawn(gambol.sample_model(), **{"controller": MACHINE, "skinning": "palette"} | options)


def mixed_crowd():
    return gambol.install().crowd([spawn(), spawn(controller=OTHER_MACHINE), spawn()][::-1])


def each(crowd, kind):
    return [esper.component_for_entity(entity, kind) for entity in crowd.entities.tolist()]


def everything(crowd):
    reads = crowd.positions(), crowd.rotations(), crowd.get("Speed"), crowd.node_matrices(NODES), crowd.bounds()
    return np.concatenate([values.reshape(len(crowd), -1) for values in reads], axis=1)


def test_arrays_do_what_a_loop_over_the_components_does():
    def run(write):
        esper.clear_database()
        crowd = mixed_crowd()
        random = np.random.default_rng(1)
        seen = []
        for step in range(6):
            places, turns, speeds = random.normal(size=(3, 3)), random.normal(size=(3, 4)), random.normal(size=3)
            write(crowd, places, turns, speeds * 200, speeds, step % 3 / 10, speeds > 1, random.integers(3, size=3))
            esper.process(0.05)
            seen.append((everything(crowd), crowd.states().tolist()))
        return seen

    def by_arrays(crowd, places, turns, headings, speeds, damping, goes, intervals):
        crowd.set_positions(places)
        crowd.set_rotations(turns)
        crowd.set_headings(headings)
        crowd.set("Speed", speeds, damping)
        crowd.trigger("Go", goes)
        crowd.set_pose_intervals(intervals)
        crowd.set_enabled(intervals > 0)
        assert crowd.headings() == pytest.approx(headings)
        assert crowd.get("Go").tolist() == goes.tolist()

    def by_loop(crowd, places, turns, headings, speeds, damping, goes, intervals):
        parts = zip(each(crowd, Transform), each(crowd, Animator), each(crowd, SkinnedMeshRenderer), strict=True)
        for row, (transform, animator, renderer) in enumerate(parts):
            transform.position = places[row]
            transform.rotation = glm.dquat(turns[row, 3], *turns[row, :3])
            transform.euler.y = headings[row]
            animator.set("Speed", speeds[row], damping)
            if goes[row]:
                animator.trigger("Go")
            animator.pose_interval = intervals[row]
            renderer.enabled = intervals[row] > 0

    for (ours, our_states), (theirs, their_states) in zip(run(by_arrays), run(by_loop), strict=True):
        assert ours == pytest.approx(theirs, abs=1e-9)
        assert our_states == their_states
    assert "Going" in our_states


def test_reads_agree_with_the_components():
    crowd = mixed_crowd()
    transforms, animators = each(crowd, Transform), each(crowd, Animator)
    transforms[0].parent = esper.create_entity(Transform((1, 2, 3), (10, 20, 30), (1, 2, 3)))
    transforms[1].position = (1e7 + 0.001, 0, 0)
    transforms[1].rotation = glm.angleAxis(1.0, glm.vec3(0, 1, 0))
    esper.add_component(int(crowd.entities[2]), gambol.Attachment(int(crowd.entities[0]), "Head"))
    animators[1].set("Speed", 3, damping=1)
    animators[2].play("Going")
    esper.process(0.3)
    matrices = np.array([[animator.node_world_matrix(node).to_list() for node in NODES] for animator in animators])
    assert crowd.node_matrices(NODES) == pytest.approx(matrices, abs=1e-5, rel=1e-6)
    assert crowd.node_positions(NODES) == pytest.approx(crowd.node_matrices(NODES)[:, :, 3, :3])
    assert crowd.positions()[1, 0] == 1e7 + 0.001
    assert crowd.headings() == pytest.approx([0, math.degrees(1), 0], abs=1e-5)
    assert crowd.get("Speed").tolist() == [animator.get("Speed") for animator in animators]
    assert crowd.get("Armed").dtype == bool and crowd.get("Armed").tolist() == [False, True, False]
    assert crowd.states().tolist() == ["Still", "Still", "Going"]
    assert crowd.states("Arms").tolist() == crowd.states(1).tolist() == ["Waving"] * 3


def test_one_value_serves_every_row_and_a_glm_quat_keeps_its_meaning():
    crowd = mixed_crowd()
    crowd.set_positions(glm.vec3(1, 2, 3))
    crowd.set_rotations(glm.angleAxis(math.pi / 2, glm.vec3(0, 1, 0)))
    crowd.trigger("Go")
    assert crowd.positions().tolist() == [[1, 2, 3]] * 3
    assert crowd.headings() == pytest.approx([90] * 3)
    assert crowd.get("Go").all()


def test_states_without_a_controller_are_clips():
    crowd = gambol.install().crowd([spawn(controller=None, clip="Run"), spawn(), spawn(controller=None)])
    assert crowd.states().tolist() == ["Run", "Still", None]


def test_an_empty_crowd_gives_empty_arrays():
    crowd = gambol.install().crowd([])
    crowd.set_positions((0, 0, 0))
    crowd.set_positions([])
    crowd.set_rotations([])
    crowd.set("Speed", [])
    crowd.set_enabled([])
    shapes = [each.shape for each in (crowd.states(), crowd.get("Speed"), crowd.node_positions(NODES), crowd.bounds())]
    assert shapes == [(0,), (0,), (0, 2, 3), (0, 2, 3)]


@pytest.mark.parametrize("how", ["deferred", "immediate", "cleared"])
def test_a_dead_row_ignores_writes_and_keeps_its_last_values(how):
    crowd = mixed_crowd()
    cart = Transform((5, 0, 0), (0, 30, 0), (1, 2, 1))
    each(crowd, Transform)[1].parent = esper.create_entity(cart)
    crowd.set_positions((1, 2, 3))
    esper.process(0.1)
    before = everything(crowd)[1]
    if how == "cleared":
        esper.clear_database()
        newcomers = mixed_crowd()  # with the same numbers
        assert newcomers.alive.all()
    else:
        esper.delete_entity(int(crowd.entities[1]), immediate=how == "immediate")
    assert crowd.alive.tolist() == [how != "cleared", False, how != "cleared"]
    cart.position = (9, 9, 9)
    crowd.set_positions((4, 4, 4))
    crowd.set_headings(45)
    crowd.set("Speed", 5)
    crowd.trigger("Go")
    esper.process(0.1)
    gc.collect()
    spawn(position=(7, 7, 7))
    assert everything(crowd)[1] == pytest.approx(before, abs=1e-6)
    assert crowd.states()[1] == "Still"
    assert how == "cleared" or crowd.positions()[0].tolist() == [4, 4, 4]


def test_a_row_follows_its_entitys_changes():
    crowd = mixed_crowd()
    entity = int(crowd.entities[0])
    animator = each(crowd, Animator)[0]
    animator.controller = OTHER_MACHINE
    esper.add_component(entity, transform := Transform())
    crowd.set("Speed", [1, 2, 3])
    crowd.set_positions((1, 2, 3))
    assert (animator.get("Speed"), animator.get("Pad"), tuple(transform.position)) == (1, 7, (1, 2, 3))
    esper.remove_component(entity, Animator)
    with pytest.raises(gambol.ArgumentError, match=f"entity {entity} has no Animator"):
        crowd.get("Speed")
    esper.delete_entity(entity)
    assert crowd.get("Speed").tolist() == [0, 2, 3]
    assert crowd.states().tolist() == [None, "Still", "Still"]
    assert np.isfinite(crowd.node_positions(NODES)).all()


def test_a_character_that_comes_into_view_is_posed_at_once():
    crowd = mixed_crowd()
    crowd.set_enabled(False)
    crowd.set_pose_intervals(0)
    esper.process(0.3)
    before = crowd.node_positions(["Head"])
    crowd.set_enabled(True)
    crowd.set_pose_intervals(1000)
    esper.process(0)
    assert (crowd.node_positions(["Head"]) != before).any(axis=(1, 2)).all()


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda c: c.set_positions(np.zeros((2, 3))), r"shape \(3, 3\).*Its shape is \(2, 3\)"),
        (lambda c: c.set_positions(np.zeros((3, 1))), "shape"),
        (lambda c: c.set_positions([[1, 1, 1], [1, 1], [1]]), "must be numbers"),
        (lambda c: c.set_positions([[1, 1, 1], [1, 1, 1], [1, math.nan, 1]]), "finite, but row 2"),
        (lambda c: c.set_rotations([[0, 1, 0, 0], [0, 0, 0, 0], [0, 1, 0, 0]]), "row 1 has none"),
        (lambda c: c.set_headings([1, 2, math.inf]), "finite"),
        (lambda c: c.set_headings("north"), "must be numbers"),
        (lambda c: c.set("Sped", 1), 'did you mean "Speed"'),
        (lambda c: c.set("Pad", 1), 'entity 3 has no parameter "Pad"'),
        (lambda c: c.set("Speed", 1, damping=-1), "damping"),
        (lambda c: c.set("Go", 1), "as a trigger"),
        (lambda c: c.trigger("Speed"), "as a parameter"),
        (lambda c: c.trigger("Go", where=[0, 1, 2]), "mask"),
        (lambda c: c.states("Arm"), 'did you mean "Arms"'),
        (lambda c: c.node_positions(["Hed"]), 'did you mean "Head"'),
        (lambda c: c.node_positions("Head"), "a list of names"),
        (lambda c: c.set_pose_intervals([2, 2, -1]), "whole numbers"),
        (lambda c: c.set_pose_intervals(1.5), "whole numbers"),
        (lambda c: c.set_enabled([False, False]), "shape"),
        (lambda c: gambol.install().crowd([1, 99]), "entity 99, which does not exist"),
        (lambda c: gambol.install().crowd([[1]]), "flat sequence"),
    ],
)
def test_a_mistake_fails_at_its_call_and_changes_nothing(mistake, cause):
    crowd = mixed_crowd()
    before = gambol.install().checksum()
    with pytest.raises(gambol.GambolError, match=cause):
        mistake(crowd)
    assert gambol.install().checksum() == before


@pytest.mark.parametrize(
    "file",
    [
        None,
        "conformance/models/KayKitKnight/Knight.glb",
        "conformance/models/Fox/Fox.glb",
        "conformance/models/AnimatedMorphCube/AnimatedMorphCube.glb",
        "rigs/Horse.glb",
    ],
)
def test_bounds_hold_every_vertex_within_twice_the_true_diagonal(file):
    model = gambol.load_model(shared_file(file)) if file else gambol.sample_model()
    random = np.random.default_rng(2)
    places = [{"position": random.normal(size=3), "rotation": random.normal(size=3) * 90} for _ in model.clips[:12]]
    entities = [gambol.spawn(model, clip=n, scale=(1, 2, -1), **place) for n, place in enumerate(places)]
    crowd = gambol.install().crowd(entities)
    for _ in range(4):
        crowd.set_enabled(False)
        esper.process(0.37)
        boxes = crowd.bounds()
        crowd.set_enabled(True)
        for box, renderer, place in zip(boxes, each(crowd, SkinnedMeshRenderer), each(crowd, Transform), strict=True):
            matrix = np.array(place.world_matrix, np.float64)
            points = np.concatenate([part.positions for part in renderer.primitives]) @ matrix[:3, :3].T + matrix[:3, 3]
            assert (box[0] <= points).all() and (points <= box[1]).all()
            assert math.dist(*box) <= 2 * math.dist(points.min(axis=0), points.max(axis=0))


def test_an_outfit_has_its_wearers_bounds_and_a_hidden_one_has_none():
    wearer = spawn(position=(3, 0, 0))
    crowd = gambol.install().crowd([wearer, gambol.spawn(gambol.sample_model(), follow=wearer)])
    esper.process(0.4)
    assert crowd.bounds()[1] == pytest.approx(crowd.bounds()[0], abs=1e-5)
    for part in each(crowd, SkinnedMeshRenderer)[1].primitives:
        part.visible = False
    assert crowd.bounds()[1].tolist() == [[3, 0, 0]] * 2


def test_world_matrices_are_right_in_a_deep_hierarchy():
    entities = [spawn()]
    for number in range(30):
        entities.append(spawn(parent=entities[number // 2 * 2], position=(1, 0, 0), rotation=(3, number, 0)))
    crowd = gambol.install().crowd(entities[::-1])
    for height in (1, 2):
        esper.component_for_entity(entities[0], Transform).position.y = height
        instances = gambol.install().instances(gambol.sample_model())
        places = [esper.component_for_entity(entity, Transform) for entity in instances.entities.tolist()]
        assert instances.world_matrices == pytest.approx(np.array([t.world_matrix.to_list() for t in places]), abs=1e-5)
        heads = [animator.node_world_matrix("Head")[3].xyz for animator in each(crowd, Animator)]
        assert crowd.node_positions(["Head"])[:, 0] == pytest.approx(np.array(heads), abs=1e-5)


def test_a_prepared_model_needs_no_more_preparing(monkeypatch):
    gambol.install()
    model = gambol.load_model(shared_file("conformance/models/Fox/Fox.glb").read_bytes())
    machine = {"States": [{"Name": "Look", "Clip": "Survey"}]}
    with ThreadPoolExecutor(1) as loader:
        loader.submit(gambol.prepare, model, ["Run"], machine).result()
    assert not list(esper.get_entities())
    before = set(model._derived)
    monkeypatch.setattr("gambol.engine.pose.baking.bake", None)
    monkeypatch.setattr("gambol.engine.graph.cache.CompiledGraph", None)
    gambol.spawn(model, clip="Run")
    gambol.spawn(model, controller=machine)
    assert set(model._derived) == before
    with pytest.raises(gambol.UnknownNameError, match='did you mean "Walk"'):
        gambol.prepare(model, ["Wlak"])


def test_a_crowd_that_is_dropped_keeps_no_dead_character():
    crowd = mixed_crowd()
    pose = weakref.ref(each(crowd, SkinnedMeshRenderer)[0].palette.base)
    esper.delete_entity(int(crowd.entities[0]))
    esper.process(0)
    del crowd
    gc.collect()
    assert pose() is None


def test_a_layers_number_may_come_from_numpy():
    hero = gambol.spawn(gambol.sample_model(), clip="Walk")
    assert gambol.install().crowd([hero]).states(np.int64(0)).tolist() == ["Walk"]
    assert esper.component_for_entity(hero, gambol.Animator).layer(np.int32(0)).state == "Walk"
