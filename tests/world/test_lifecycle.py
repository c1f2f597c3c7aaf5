import copy
import gc
import math
import pickle
import weakref

import esper
import numpy as np
import pytest
from pytest import approx
from support.characters import animator_of, components, sliders, tick, x_of
from support.profiling import calls_made_by

import gambol


@pytest.fixture
def model():
    return sliders(Go={0: 0, 1: 1}, Stand=7)


def test_esper_answers_a_query_with_the_same_list_until_its_world_changes():
    changes = [
        lambda: esper.create_entity(1.0),
        lambda: esper.add_component(1, 2.0),
        lambda: esper.remove_component(1, float),
        lambda: esper.delete_entity(1, immediate=True),
        esper.clear_database,
    ]
    for change in changes:
        before = esper.get_component(str)
        assert esper.get_component(str) is before
        change()
        assert esper.get_component(str) is not before


def test_every_way_in_which_esper_changes_an_entity_is_seen(model):
    def playing():
        times = [animator.time for animator in animators]
        tick(0.01)
        assert sorted(animator for animator, _ in esper.get_component(gambol.Animator)) == sorted(
            entity for entity in esper.get_entities() if esper.has_component(entity, gambol.Animator)
        )
        return [number for number, animator in enumerate(animators) if animator.time != times[number]]

    gambol.install()
    animators = [gambol.Animator(model, clip="Go") for _ in range(3)]
    steps = [
        (lambda: esper.create_entity(animators[0]), [0]),
        (lambda: esper.add_component(1, animators[1]), [1]),
        (lambda: esper.remove_component(1, gambol.Animator), []),
        (lambda: esper.add_component(1, animators[2], type_alias=gambol.Animator), [2]),
        (lambda: esper.try_remove_component(1, gambol.Animator), []),
        (lambda: [esper.create_entity(animator) for animator in animators], [0, 1, 2]),
        (lambda: esper.delete_entity(2), [1, 2]),
        (lambda: esper.delete_entity(3, immediate=True), [2]),
        (lambda: (esper.clear_database(), esper.create_entity(animators[0])), [0]),
        (esper.clear_database, []),
    ]
    for change, expected in steps:
        change()
        assert playing() == expected


def test_installing_twice_gives_one_runtime_and_worlds_are_independent(model):
    first, here = gambol.install(), esper.current_world
    mine = animator_of(model, clip="Go")
    esper.switch_world("other")
    theirs = animator_of(model, clip="Go")
    assert gambol.install() is not first
    tick(0.5)
    esper.switch_world(here)
    esper.delete_world("other")
    tick(0.25)
    assert gambol.install() is first and (x_of(mine), x_of(theirs)) == (0.25, 0.5)


@pytest.mark.parametrize("dt", [-0.1, math.nan, math.inf, None, "0.1"])
def test_a_bad_dt_raises_before_anything_changes(model, dt):
    animator = animator_of(model, clip="Go")
    before = gambol.install().checksum()
    with pytest.raises(gambol.GambolError, match="dt"):
        esper.process(dt)
    assert gambol.install().checksum() == before
    esper.process(np.float32(0.5), "for another processor", screen=None)
    assert animator.time == 0.5


def test_a_games_processors_go_before_between_and_after_ours(model):
    seen = []

    class Probe(esper.Processor):
        def process(self, dt):
            seen.append((animator.time, x_of(animator)))

    runtime = gambol.install(priority=5)
    for priority in 4, runtime.priority_after("controllers"), 5:
        esper.add_processor(Probe(), priority)
    animator = animator_of(model, clip="Go")
    tick(0.5)
    assert seen == [(0, 0), (0.5, 0), (0.5, 0.5)]
    assert list(runtime.stats())[:3] == ["adoption", "scripts", "controllers"] and all(runtime.stats().values())


def test_components_can_be_read_and_set_before_their_first_tick_and_before_install(model):
    animator, renderer = gambol.Animator(model, clip="Stand"), gambol.SkinnedMeshRenderer(model)
    assert (x_of(animator), renderer.primitives[0].positions[0, 0]) == (7, 0)
    animator.clip, animator.speed, animator.time = "Go", 2, 0.25
    esper.create_entity(gambol.Transform((1, 0, 0)), animator, renderer)
    assert animator.node_world_matrix("Box")[3].x == 8
    gambol.install()
    tick(0.125)
    assert renderer.primitives[0].positions[0, 0] == 0.5


@pytest.mark.parametrize(
    "kill", [esper.delete_entity, lambda entity: esper.delete_entity(entity, True), lambda _: esper.clear_database()]
)
def test_a_handle_kept_after_its_entity_died_reaches_no_other(model, kill):
    gambol.install()
    entity = gambol.spawn(model, clip="Go")
    transform, animator, renderer = components(entity)
    tick(0.25)
    palette, positions = renderer.palette, renderer.primitives[0].positions
    kill(entity)
    del renderer
    tick(0)
    others = [components(gambol.spawn(model, clip="Go")) for _ in range(20)]
    transform.position, animator.speed, palette[:], positions[:] = (9, 9, 9), 5, np.nan, np.nan
    animator.play("Stand")
    tick(0.5)
    for other_transform, other_animator, other_renderer in others:
        assert (other_transform.position.x, x_of(other_animator), other_renderer.bounds.minimum.x) == (0, 0.5, 0.5)
    assert np.isnan(palette).all() and animator.time == 0


def test_clearing_the_database_reuses_numbers_but_no_state(model):
    animator_of(model, clip="Stand")
    tick(0.25)
    esper.clear_database()
    renderer = gambol.SkinnedMeshRenderer(model)
    assert esper.create_entity(gambol.Animator(model, clip="Go"), renderer) == 1
    tick(0.5)
    assert renderer.primitives[0].positions[0, 0] == 0.5


def test_a_component_can_be_replaced_removed_and_moved(model):
    old = animator_of(model, clip="Go")
    renderer = components(1)[2]
    tick(0.25)
    esper.add_component(1, gambol.Animator(model, clip="Stand"))
    tick(0.25)
    assert (renderer.bounds.minimum.x, old.time) == (7, 0.25)
    esper.create_entity(esper.remove_component(1, gambol.SkinnedMeshRenderer), old)
    tick(0.25)
    assert renderer.bounds.minimum.x == old.time == 0.5


def test_one_component_on_two_entities_is_refused_once(model):
    animator = animator_of(model, clip="Go")
    esper.create_entity(animator)
    with pytest.raises(gambol.GambolError, match="same Animator"):
        tick(0.25)
    tick(0.25)
    assert animator.time == 0.5


def test_a_subclass_plays_under_its_alias_and_is_refused_without(model):
    class Mine(gambol.Animator):
        pass

    gambol.install()
    esper.add_component(esper.create_entity(), aliased := Mine(model, clip="Go"), type_alias=gambol.Animator)
    esper.create_entity(Mine(model, clip="Go"))
    with pytest.raises(gambol.GambolError, match=r"type_alias=gambol\.Animator"):
        tick(0.25)
    tick(0.25)
    assert aliased.time == 0.5


def test_the_model_can_be_set_later_and_the_clip_carries_on_by_name(model):
    animator = animator_of(model, clip="Go")
    tick(0.25)
    animator.model = components(1)[2].model = sliders(Other=0, Go={0: 0, 1: 100})
    tick(0.25)
    assert components(1)[2].bounds.minimum.x == approx(50)


def test_a_deleted_world_frees_its_components_and_models():
    here = esper.current_world
    esper.switch_world("doomed")
    animator = animator_of(sliders(Go=1), clip="Go")
    tick(0.1)
    kept = [weakref.ref(each) for each in (animator, animator.model)]
    del animator
    esper.switch_world(here)
    esper.delete_world("doomed")
    gc.collect()
    assert [each() for each in kept] == [None, None]


class Body(gambol.Transform):
    __slots__ = ("__dict__", "mass")

    def __init__(self, mass):
        super().__init__(rotation=(120, 0, 0))
        self.mass, self.kind = mass, "crate"


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))])
def test_a_copy_of_a_transform_keeps_its_written_angles_and_its_class(duplicate):
    twin = duplicate(body := Body(3))
    assert (type(twin), twin.mass, twin.kind, twin.rotation) == (Body, 3, "crate", body.rotation)
    assert tuple(twin.euler) == (120, 0, 0)


@pytest.mark.filterwarnings("ignore:Importing PyGLM")  # PyGLM pickles by its old name
def test_models_and_transforms_can_be_copied_and_pickled_and_other_components_say_that_they_cannot(model):
    animator = animator_of(model, clip="Go", position=(1, 2, 3))
    for duplicate in copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing)):
        twin = duplicate(components(1)[0])
        twin.position.x += 1
        assert (twin.position.x, components(1)[0].position.x) == (2, 1)
        assert x_of(gambol.Animator(duplicate(model), clip="Stand")) == 7
        with pytest.raises(TypeError, match="Animator can be neither copied nor pickled"):
            duplicate(animator)


def test_a_tick_runs_no_python_for_each_entity():
    gambol.install(threads=1)
    counts = []
    for more in 2, 200:
        for _ in range(more):
            hero = gambol.spawn(gambol.sample_model(), controller=gambol.sample_controller())
            components(hero)[1].root_motion = True
            esper.add_component(hero, gambol.IK(gambol.LookAt("Head", (1, 1, 1))))
            esper.create_entity(gambol.Transform(), gambol.Attachment(hero, "Head"))
        tick(0.01, 2)
        counts.append(calls_made_by(lambda: esper.process(0.01)))
    assert counts[0] == counts[1]
