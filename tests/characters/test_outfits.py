import gc

import esper
import numpy as np
import pytest
from pyglm import glm
from support import reference_pose
from support.characters import components, sliders, tick
from support.gltf_builder import GltfBuilder, keys, turn
from support.mixamo import humanoid
from support.profiling import calls_made_by
from support.shared import shared_file

import gambol


@pytest.fixture(autouse=True)
def runtime(_own_world):
    return gambol.install()


def renderer_of(entity):
    return esper.component_for_entity(entity, gambol.SkinnedMeshRenderer)


def place_of(entity):
    return esper.component_for_entity(entity, gambol.Transform)


def vertices(entity):
    return np.concatenate([part.positions for part in renderer_of(entity).primitives])


def dressed(**options):
    """The sample, wearing a copy of itself."""
    hero = gambol.spawn(gambol.sample_model(), **{"clip": "Run", "position": (3, 0, 1), **options})
    return hero, gambol.spawn(gambol.sample_model(), follow=hero)


def assert_wears(hero, outfit):
    assert renderer_of(outfit).follow == hero
    assert np.abs(vertices(outfit) - vertices(hero)).max() < 1e-5
    assert place_of(outfit).world_matrix == place_of(hero).world_matrix


def body():
    build = GltfBuilder()
    hips, head = build.chain("Hips", "Head", translation=(0, 1, 0))
    shifts = [[(0, 0, 1)] * 3] * 2
    face = build.mesh(joints=[[1]] * 3, targets=shifts, morph_names=["Blink", "Fat"])
    build.node("Face", mesh=face, skin=build.skin([hips, head]))
    build.clip("Bow", keys(hips, "rotation", {0: turn("x", 0), 1: turn("x", 80)}))
    return gambol.load_model(build.glb())


def helmet():
    """In another node order, with a joint, a rigid part and a stand that the body lacks."""
    build = GltfBuilder()
    build.node("Stand", translation=(5, 0, 0), mesh=build.mesh())
    hips, head, plume = build.chain("rig:Hips", "rig:Head", "Plume", translation=(0, 1, 0))
    build.node(
        "Visor", parent=head, translation=(0, 0, 0.5), rotation=turn("y", 30), scale=(2, 1, 1), mesh=build.mesh()
    )
    shifts = [[(1, 0, 0)] * 3, [(0, 1, 0)] * 3]
    shell = build.mesh(joints=[[0], [1], [0, 2]], targets=shifts, morph_names=["Fat", "Dent"], morph_weights=[0, 0.25])
    build.node("Shell", mesh=shell, skin=build.skin([plume, head, hips]))
    return gambol.load_model(build.glb())


def test_an_outfit_has_the_final_pose_and_the_place_of_its_wearer_and_no_animator():
    hero, outfit = dressed(rotation=(0, 40, 0), scale=2)
    assert_wears(hero, outfit)
    assert not esper.has_component(outfit, gambol.Animator)
    esper.add_component(hero, gambol.IK(gambol.LookAt("Head", (9, 3, 0))))
    components(hero)[1].set_pose(["LeftHand"], [glm.translate(glm.vec3(4, 2, 1))], 0.5)
    for _ in range(3):
        place_of(hero).position.x += 1
        tick(0.1)
        assert_wears(hero, outfit)


def test_extra_nodes_rest_under_their_parents_and_morph_targets_follow_by_name():
    model = helmet()
    hero = gambol.spawn(body(), clip="Bow")
    outfit = gambol.spawn(model, follow=hero)
    components(hero)[1].node("Face").weights = [1, 0.75]
    tick(0.5)
    pose = reference_pose.rest(model)
    pose.rotation[model.node("rig:Hips").index] = turn("x", 40)
    pose.weights[model.node("Shell").index][0] = 0.75
    expected = np.concatenate([pose.vertices(mesh).positions for mesh in model.meshes])
    assert np.abs(vertices(outfit) - expected).max() < 1e-5
    assert gambol.install().instances(model).morph_weights.tolist() == [[0.75, 0.25]]
    renderer_of(outfit).skinning = "palette"
    assert np.allclose(renderer_of(outfit).bounds, [expected.min(axis=0), expected.max(axis=0)], atol=1e-5)


@pytest.mark.parametrize(
    "differences",
    [{"unit": 1}, {"unit": 100, "tilt": 0}, {"unit": 0.02}, {"arms_down": 45}, {"arms_down": 45, "unit": 1},
     {"seed": 1}, {"seed": 2, "unit": 1, "tilt": 0}],
    ids=str,
)  # fmt: skip
def test_an_outfit_fits_in_other_units_or_another_rest_pose_or_other_joint_axes(differences):
    hero = gambol.spawn(gambol.load_model(humanoid().glb()), clip=0)
    outfit = gambol.spawn(gambol.load_model(humanoid(**differences).glb()), follow=hero)
    tick(0.3)
    assert np.abs(vertices(outfit) - vertices(hero)).max() < 1e-4


def test_an_outfit_grows_with_a_wearer_whose_armature_is_scaled_up():
    giant = humanoid()
    giant.json["nodes"][0]["scale"] = [0.03] * 3
    hero = gambol.spawn(gambol.load_model(giant.glb()), clip=0)
    outfit = gambol.spawn(gambol.load_model(humanoid().glb()), follow=hero)
    tick(0.3)
    assert np.abs(vertices(outfit) - vertices(hero)).max() < 1e-4


def test_a_wearer_of_other_proportions_places_the_joints_and_scales_nothing():
    model = gambol.load_model(humanoid().glb())
    hero = gambol.spawn(gambol.load_model(humanoid(legs=0.7).glb()), clip=0)
    outfit = gambol.spawn(model, follow=hero)
    tick(0.3)
    expected = model.palette_binds @ components(hero)[1].node_matrices[model.palette_nodes]
    assert np.abs(renderer_of(outfit).palette - expected).max() < 1e-5


def test_the_swat_outfit_fits_the_adventurer():
    adventurer, swat = (gambol.load_model(shared_file(f"rigs/{name}.glb")) for name in ("Adventurer", "Swat"))
    hero, twin = gambol.spawn(adventurer), gambol.spawn(swat)
    outfit = gambol.spawn(swat, follow=hero)
    at_rest = vertices(outfit)
    for entity in (hero, twin):
        for number, node in enumerate(["Hips", "Chest", "UpperArm.L", "LowerLeg.R", "Index2.R"]):
            components(entity)[1].node(node).euler = (30, 10 * number, -20)
    tick(0)
    assert np.abs(vertices(outfit) - vertices(twin)).max() < 1e-3 < 0.3 < np.abs(vertices(outfit) - at_rest).max()


def test_instances_list_an_outfit_in_its_wearers_place(runtime):
    model, hero = helmet(), gambol.spawn(body(), clip="Bow", position=(1, 2, 3))
    outfit = gambol.spawn(model, follow=hero, skinning="palette")
    bare = esper.create_entity(gambol.SkinnedMeshRenderer(model, follow=hero))
    tick(0.5)
    instances = runtime.instances(model)
    assert instances.entities.tolist() == [outfit, bare]
    assert instances.world_matrices[:, 3].tolist() == [[1, 2, 3, 1]] * 2
    assert (instances.palettes == renderer_of(bare).palette).all()
    esper.add_component(hero, gambol.Transform((4, 5, 6)))
    assert runtime.instances(model).world_matrices[:, 3].tolist() == [[4, 5, 6, 1]] * 2


def test_a_wearer_needs_no_tick_first_and_no_renderer():
    hero = esper.create_entity(gambol.Transform())
    tick(0)
    esper.add_component(hero, animator := gambol.Animator(gambol.sample_model(), clip="Run"))
    outfit = gambol.spawn(animator.model, follow=hero)
    twin = gambol.spawn(animator.model, clip="Run")
    tick(0.1)
    assert renderer_of(outfit).follow == hero and (vertices(outfit) == vertices(twin)).all()


def test_it_is_hidden_and_shown_apart_from_its_wearer(runtime):
    hero, outfit = dressed()
    renderer_of(outfit).enabled = False
    before = vertices(outfit)
    tick(0.1)
    assert runtime.instances(gambol.sample_model()).entities.tolist() == [hero] and (vertices(outfit) == before).all()
    renderer_of(outfit).enabled = True
    assert_wears(hero, outfit)
    renderer_of(hero).enabled = False
    tick(0.1)
    renderer_of(hero).enabled = True
    assert_wears(hero, outfit)


@pytest.mark.parametrize("gone", range(3))
def test_deleting_one_outfit_leaves_the_others(gone):
    hero, first = dressed()
    outfits = [first, *(gambol.spawn(gambol.sample_model(), follow=hero) for _ in range(2))]
    esper.delete_entity(outfits.pop(gone))
    tick(0.1)
    gc.collect()
    tick(0.1)
    for outfit in outfits:
        assert_wears(hero, outfit)


def test_it_moves_to_another_wearer_and_is_taken_off_where_it_is():
    (hero, outfit), other = dressed(), gambol.spawn(gambol.sample_model(), clip="Wave", position=(-4, 0, 0))
    renderer_of(outfit).follow = other
    assert_wears(other, outfit)
    tick(0.5)
    assert_wears(other, outfit)
    renderer_of(outfit).follow = None
    place_of(other).position = (0, 0, 0)
    tick(0.1)
    assert place_of(outfit).world_position == (-4, 0, 0)
    assert np.abs(renderer_of(outfit).palette - np.eye(4)).max() < 1e-6
    renderer_of(outfit).follow = hero
    assert_wears(hero, outfit)


def test_an_entity_with_an_animator_returns_to_it_when_taken_off():
    hero, _ = dressed()
    waver, twin = (gambol.spawn(gambol.sample_model(), clip="Wave") for _ in range(2))
    renderer_of(waver).follow = hero
    tick(0.5)
    assert_wears(hero, waver)
    renderer_of(waver).follow = None
    tick(0.1)
    assert (vertices(waver) == vertices(twin)).all()


@pytest.mark.parametrize("lost", [None, gambol.Animator, gambol.Transform])
def test_it_keeps_its_last_pose_and_place_when_its_wearer_dies(lost):
    hero, outfit = dressed()
    tick(0.2)
    before = vertices(outfit)
    esper.remove_component(hero, lost) if lost else esper.delete_entity(hero)
    tick(0.1)
    gc.collect()
    other = gambol.spawn(gambol.sample_model(), clip="Jump")
    tick(0.4)
    assert (renderer_of(outfit).follow, place_of(outfit).parent) == (None, None)
    assert (vertices(outfit) == before).all() and place_of(outfit).world_position == (3, 0, 1)
    renderer_of(outfit).follow = other
    assert_wears(other, outfit)


def test_it_stays_on_through_a_change_of_controller_animator_transform_or_model():
    hero, outfit = dressed()
    _, animator, renderer = components(hero)
    animator.controller = gambol.sample_controller()
    tick(0.3)
    assert_wears(hero, outfit)
    esper.add_component(hero, animator := gambol.Animator(gambol.sample_model(), clip="Wave"))
    esper.add_component(hero, gambol.Transform((7, 0, 0)))
    tick(0.3)
    assert_wears(hero, outfit)
    for model in (body(), gambol.load_model(humanoid().glb())):
        animator.clip = None
        animator.model = renderer.model = renderer_of(outfit).model = model
        animator.play(0)
        tick(0.3)
        assert_wears(hero, outfit)


def test_a_wearer_that_stops_fitting_is_reported_by_the_tick():
    hero, _ = dressed(clip=None)
    components(hero)[1].model = renderer_of(hero).model = sliders()
    with pytest.raises(gambol.ArgumentError, match="no joint in common"):
        tick(0.1)
    tick(0.1)


def test_a_wearer_that_cannot_be_is_refused_at_the_call_and_nothing_changes():
    hero, outfit = dressed()
    child = gambol.spawn(gambol.sample_model(), parent=outfit)
    wrong = {99: "does not exist", "hero": "must be an entity", outfit: "has none", child: "cycle"}
    wrong[gambol.spawn(sliders())] = 'no joint in common .* no node "Root"'
    for wearer, cause in wrong.items():
        with pytest.raises(gambol.ArgumentError, match=cause):
            renderer_of(outfit).follow = wearer
        assert_wears(hero, outfit)
    with pytest.raises(gambol.ArgumentError, match="no clip"):
        gambol.spawn(gambol.sample_model(), follow=hero, clip="Run")


@pytest.mark.parametrize("change", ["other", "off", "death"])
def test_who_wears_it_rewinds_and_counts_in_the_checksum(runtime, change):
    (hero, outfit), other = dressed(), gambol.spawn(gambol.sample_model(), clip="Wave")
    tick(0.2)
    worn, checksum, before = runtime.snapshot(), runtime.checksum(), vertices(outfit)
    if change == "death":
        animator = esper.remove_component(hero, gambol.Animator)
    else:
        renderer_of(outfit).follow = other if change == "other" else None
    assert runtime.checksum() != checksum
    tick(0.2)
    changed, later = runtime.snapshot(), (runtime.checksum(), vertices(outfit).tolist())
    if change == "death":
        esper.add_component(hero, animator)
    runtime.restore(worn)
    assert runtime.checksum() == checksum and (vertices(outfit) == before).all()
    tick(0.1)
    assert_wears(hero, outfit)
    if change == "death":
        esper.remove_component(hero, gambol.Animator)
    runtime.restore(changed)
    assert (runtime.checksum(), vertices(outfit).tolist()) == later


@pytest.mark.parametrize("is_pooled_at_first", [False, True])
@pytest.mark.parametrize("is_worn_at_first", [False, True])
def test_who_wears_a_renderer_rewinds_while_it_is_on_no_entity(runtime, is_pooled_at_first, is_worn_at_first):
    (hero, outfit), other = dressed(), gambol.spawn(gambol.sample_model(), clip="Wave")
    renderer = renderer_of(outfit)
    renderer.follow = wearer = hero if is_worn_at_first else None
    if is_pooled_at_first:
        esper.remove_component(outfit, gambol.SkinnedMeshRenderer)
    snapshot = runtime.snapshot()
    esper.add_component(outfit, renderer)
    renderer.follow = other
    tick(0.2)
    esper.remove_component(outfit, gambol.SkinnedMeshRenderer)
    runtime.restore(snapshot)
    esper.add_component(outfit, renderer)
    tick(0.1)
    assert renderer.follow == place_of(outfit).parent == wearer


def test_rewinding_past_a_wearers_deletion_leaves_the_outfit_as_the_snapshot_had_it(runtime):
    hero, outfit = dressed()
    tick(0.2)
    snapshot, before = runtime.snapshot(), vertices(outfit)
    place_of(hero).position = (0, 0, 0)
    tick(0.2)
    esper.delete_entity(hero)
    tick(0.1)
    assert runtime.restore(snapshot).deleted == {hero}
    assert renderer_of(outfit).follow is None and place_of(outfit).world_position == (3, 0, 1)
    assert (vertices(outfit) == before).all()


def test_a_tick_runs_no_python_for_an_outfit():
    def calls():
        tick(0.1)
        return calls_made_by(lambda: esper.process(0.1))

    hero, _ = dressed()
    few = calls()
    for _ in range(10):
        gambol.spawn(gambol.sample_model(), follow=hero)
    assert calls() == few
