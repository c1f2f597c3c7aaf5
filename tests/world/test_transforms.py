import copy
import math

import esper
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyglm import glm
from pytest import approx
from support.characters import components, sliders, tick

import gambol
from gambol import Attachment, Transform

angles = st.tuples(*[st.floats(-360, 360)] * 3)


@pytest.fixture(autouse=True)
def _installed(_own_world):
    gambol.install()


def placed(*args, **options):
    transform = Transform(*args, **options)
    return esper.create_entity(transform), transform


def world(transform):
    return np.array(transform.world_matrix)


def test_the_default_is_the_identity_and_is_not_shared():
    Transform().position.x += 1
    assert Transform().world_matrix == glm.mat4()


@given(angles)
def test_euler_degrees_compose_as_yaw_pitch_roll_and_read_back(degrees):
    pitch, yaw, roll = (
        glm.angleAxis(math.radians(a), glm.vec3(axis)) for a, axis in zip(degrees, np.eye(3), strict=True)
    )
    written = Transform(rotation=degrees)
    assert world(written) == approx(np.array(glm.mat4_cast(yaw * pitch * roll)), abs=1e-5)
    assert tuple(written.euler) == approx(degrees, abs=1e-4)
    assert world(Transform(rotation=Transform(rotation=yaw * pitch * roll).euler)) == approx(world(written), abs=1e-3)


@pytest.mark.parametrize(
    "mistake",
    [
        {"rotation": (0, 0, 0, 1)},
        {"rotation": glm.vec4(0, 0, 0, 1)},
        {"rotation": glm.quat(0, 0, 0, 0)},
        {"position": (1, 2)},
        {"position": "abc"},
        {"position": (0, math.nan, 0)},
        {"scale": math.inf},
        {"parent": 99},
    ],
)
def test_a_bad_value_is_refused_by_name(mistake):
    with pytest.raises(gambol.GambolError, match=next(iter(mistake))):
        Transform(**mistake)


def test_a_vector_that_was_read_keeps_its_value_and_writing_an_element_moves_the_entity():
    _, transform = placed((1, 2, 3))
    start = transform.position
    transform.position.x += 1
    transform.position[1] = 5
    transform.position += glm.vec3(0, 0, 1)
    transform.scale.z *= 2
    tick(0.1)
    start.y = 0
    assert (start, transform.position, transform.scale) == (glm.vec3(1, 0, 3), glm.vec3(2, 5, 4), glm.vec3(1, 1, 2))
    assert type(copy.deepcopy(transform.position)) is glm.vec3


def test_world_values_are_right_straight_after_a_write_anywhere_above():
    top, above = placed((1, 0, 0), (0, 90, 0), 2)
    _, below = placed((0, 0, 1), parent=placed((0, 1, 0), parent=top)[0])
    assert tuple(below.world_position) == approx((3, 2, 0), abs=1e-6)
    above.position.y = 10
    assert tuple(below.world_position) == approx((3, 12, 0), abs=1e-6)


def test_a_cycle_is_refused_and_changes_nothing():
    top, above = placed()
    bottom, _ = placed(parent=placed(parent=top)[0])
    for parent in top, bottom:
        with pytest.raises(gambol.GambolError, match="cycle"):
            above.parent = parent
    assert above.parent is None


@pytest.mark.parametrize("scale", [2, (-2, 2, 2)])
@pytest.mark.parametrize("ticked", [False, True])
@pytest.mark.parametrize("remove", [esper.delete_entity, lambda entity: esper.remove_component(entity, Transform)])
def test_an_orphan_keeps_its_place_in_the_world(remove, ticked, scale):
    top, _ = placed((1, 2, 3), (10, 20, 30), scale)
    middle, _ = placed((0, 1, 0), (0, 50, 0), parent=top)
    _, child = placed((1, 0, 0), (5, 0, 0), (1, 2, 3), parent=middle)
    before = world(child)
    tick(0, int(ticked))
    remove(top)
    remove(middle)
    tick(0)
    assert child.parent is None and world(child) == approx(before, abs=1e-5)


def test_children_follow_a_replaced_transform():
    top, _ = placed((1, 0, 0))
    _, child = placed((0, 1, 0), parent=top)
    esper.add_component(top, Transform((5, 0, 0)))
    tick(0)
    assert (child.parent, child.world_position) == (top, glm.vec3(5, 1, 0))


def test_a_hierarchy_may_be_very_deep():
    entity = None
    for _ in range(3000):
        entity, last = placed((1, 0, 0), parent=entity)
    tick(0)
    assert last.world_position.x == 3000


@pytest.fixture
def holder():
    return gambol.spawn(sliders(Go={0: 0, 1: 4}), clip="Go", position=(0, 0, 10))


def attached(holder, **options):
    entity, transform = placed((0, 1, 0), **options)
    esper.add_component(entity, Attachment(holder, "Box"))
    return entity, transform


def test_an_attachment_follows_its_node_in_the_same_tick_in_place_of_its_parent(holder):
    _, prop = attached(holder, parent=placed((100, 0, 0))[0])
    _, gem = placed((0, 1, 0), parent=esper.get_component(Attachment)[0][0])
    tick(0.25)
    assert (prop.world_position, gem.world_position) == (glm.vec3(1, 1, 10), glm.vec3(1, 2, 10))
    assert components(holder)[1].node_world_matrix("Box")[3] == glm.vec4(1, 0, 10, 1)


@pytest.mark.parametrize("how", ["detach", "unset", "delete", "strip"])
def test_a_freed_prop_keeps_its_place_in_the_world(holder, how):
    parent, _ = placed((100, 0, 0), (0, 90, 0))
    entity, prop = attached(holder, parent=parent)
    tick(0.25)
    {
        "detach": lambda: esper.remove_component(entity, Attachment),
        "unset": lambda: setattr(esper.component_for_entity(entity, Attachment), "entity", None),
        "delete": lambda: esper.delete_entity(holder),
        "strip": lambda: esper.remove_component(holder, gambol.Animator),
    }[how]()
    tick(0.25, 2)
    assert prop.parent == parent and tuple(prop.world_position) == approx((1, 1, 10), abs=1e-5)


def test_an_attachment_can_be_aimed_again_and_survives_a_replaced_animator(holder):
    hero = gambol.spawn(gambol.sample_model())
    prop = Transform()
    entity = esper.create_entity(prop, Attachment(holder, "Box"))
    tick(0)
    esper.add_component(entity, attachment := Attachment(hero, "LeftHand"))
    tick(0)
    attachment.node = "Head"
    esper.add_component(hero, animator := gambol.Animator(gambol.sample_model(), clip="Jump"))
    tick(0.4)
    assert prop.world_matrix == animator.node_world_matrix("Head")
    with pytest.raises(gambol.GambolError, match='did you mean "Head"'):
        attachment.node = "Haed"


def test_attaching_and_detaching_take_effect_before_the_next_read_or_write(holder):
    tick(0.25)
    entity, prop = attached(holder)
    assert prop.world_position == glm.vec3(1, 1, 10)
    esper.remove_component(entity, Attachment)
    components(holder)[0].position = (50, 0, 0)
    assert prop.position == glm.vec3(1, 1, 10)
    esper.add_component(entity, Attachment(holder, "Box"))
    tick(0)
    esper.remove_component(entity, Attachment)
    prop.position = (0, 0, 5)
    tick(0)
    assert prop.world_position == glm.vec3(0, 0, 5)


@pytest.mark.parametrize("how", ["detach", "delete"])
@pytest.mark.parametrize(("name", "goal"), [("position.z", 20), ("position", (1, 1, 20))])
def test_a_tween_of_a_prop_just_freed_starts_from_its_place_in_the_world(holder, how, name, goal):
    entity, prop = attached(holder)
    tick(0.25)
    if how == "detach":
        esper.remove_component(entity, Attachment)
    else:
        esper.delete_entity(holder, immediate=True)
    gambol.Tween.to(entity, name, goal, 1)
    tick(0.5)
    assert tuple(prop.position) == approx((1, 1, 15))


def test_a_spring_of_a_prop_just_freed_starts_from_its_place_in_the_world(holder):
    entity, prop = attached(holder)
    tick(0.25)
    esper.remove_component(entity, Attachment)
    gambol.spring(entity, "position", (1, 1, 10))
    tick(0.01)
    assert tuple(prop.position) == approx((1, 1, 10))


def test_nothing_follows_a_number_across_clear_database(holder):
    attached(holder)
    _, child = placed((0, 1, 0), parent=holder)
    esper.add_component(holder, gambol.IK(look := gambol.LookAt("Box", holder)))
    snapshot = gambol.install().snapshot()
    esper.clear_database()
    assert gambol.spawn(gambol.sample_model(), position=(50, 0, 0)) == holder
    tick(0)
    assert (child.parent, child.world_position, look.target) == (None, glm.vec3(0, 1, 10), glm.vec3(0, 0, 10))
    changes = gambol.install().restore(snapshot)
    assert (changes.created, changes.deleted) == ({1}, {1, 2, 3})


def test_an_orphan_with_no_finite_place_harms_no_other():
    top = None
    for _ in range(12):
        top, _ = placed(scale=1e38, parent=top)
    placed(parent=top)
    tick(0)
    esper.delete_entity(top)
    esper.create_entity(animator := gambol.Animator(sliders(Go=1), clip="Go"))
    tick(0.5)
    assert animator.time == 0.5


def test_attachments_refuse_a_cycle(holder):
    rider = gambol.spawn(sliders(Go=0), parent=holder)
    esper.add_component(holder, Attachment(rider, "Box"))
    with pytest.raises(gambol.GambolError, match="cycle"):
        tick(0)
    tick(0)
    assert components(rider)[0].world_position == glm.vec3(0, 0, 10)


@pytest.mark.parametrize("first_used", ["child", "parent"])
def test_transforms_that_died_together_can_be_used_again_where_they_stood(first_used):
    gambol.install()
    parent = gambol.Transform((10, 0, 0))
    above = esper.create_entity(parent)
    child = gambol.Transform((0, 1, 0), parent=above)
    below = esper.create_entity(child)
    esper.process(0)
    esper.delete_entity(above)
    esper.delete_entity(below)
    esper.process(0)
    if first_used == "parent":
        parent.position = (50, 0, 0)
        esper.create_entity(parent)
    child.position.z = 2
    esper.create_entity(child)
    esper.process(0)
    assert (child.parent, tuple(child.world_position)) == (None, (10, 1, 2))


@pytest.mark.parametrize(
    "step",
    ["t.position.x += 0.012", "t.position[0] += 0.012", "t.position += (0.012, 0, 0)", "t.position -= back"],
)
def test_small_steps_add_up_far_from_the_origin(step):
    transform = gambol.Transform((10_000, 10_000.0001, 0))
    crowd = gambol.install().crowd([esper.create_entity(transform)])
    for _ in range(1000):
        exec(step, {"t": transform, "back": glm.vec3(-0.012, 0, 0)})
    assert crowd.positions()[0] == pytest.approx((10_012, 10_000.0001, 0), abs=1e-6)
    assert transform.position.x == pytest.approx(10_012, abs=1e-6)
