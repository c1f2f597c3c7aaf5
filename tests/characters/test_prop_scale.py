import esper
import numpy as np
import pytest
from pyglm import glm
from support.characters import components, tick
from support.gltf_builder import GltfBuilder, turn

import gambol


def holder(scale, /, name="Hand", **options):
    """Its hand is at (0, 1, 0), turned by 90 degrees about y."""
    build = GltfBuilder()
    armature = build.node("Armature", scale=[scale] * 3)
    build.node(name, parent=armature, translation=(0, 1 / scale, 0), rotation=turn("y", 90))
    gambol.install()
    return gambol.spawn(gambol.load_model(build.glb()), **options)


def prop_on(hero, **options):
    transform = gambol.Transform(position=(0, 0, 0.5))
    entity = esper.create_entity(transform, gambol.Attachment(hero, "Hand", **options))
    tick(0)
    return entity, transform


def size_of(transform):
    return np.linalg.norm(np.array(transform.world_matrix)[:3, :3], axis=0)


@pytest.mark.parametrize("scale", [0.01, 1, 100])
def test_without_inherit_scale_a_prop_and_its_offset_take_the_entitys_scale(scale):
    hero = holder(scale, position=(10, 0, 0), scale=2)
    _, kept = prop_on(hero, inherit_scale=False)
    _, inherited = prop_on(hero)
    assert np.allclose(size_of(kept), 2) and np.allclose(kept.world_position, (11, 2, 0), atol=1e-5)
    assert np.allclose(size_of(inherited), 2 * scale) and np.allclose(
        inherited.world_position, (10 + scale, 2, 0), atol=1e-4
    )


@pytest.mark.parametrize("euler", [(0, 0, 0), (170, 0, 0), (0, 170, 0), (0, 0, 170), (40, 110, -75)])
@pytest.mark.parametrize("scale", [(1, 5, 0.2), (-1, 1, 1)])
def test_it_turns_with_a_joint_of_any_scale(euler, scale):
    hero = holder(0.01)
    hand = components(hero)[1].node("Hand")
    hand.euler, hand.scale = euler, scale
    _, prop = prop_on(hero, inherit_scale=False)
    assert np.allclose(glm.mat3(prop.world_matrix), glm.mat3_cast(hand.rotation), atol=1e-5)


def test_a_joint_of_no_size_leaves_it_whole():
    hero = holder(1)
    components(hero)[1].node("Hand").scale = 0
    assert np.allclose(size_of(prop_on(hero, inherit_scale=False)[1]), 1)


def test_it_can_be_changed_rewound_and_dropped():
    runtime = gambol.install()
    entity, prop = prop_on(holder(100), inherit_scale=False)
    attachment = esper.component_for_entity(entity, gambol.Attachment)
    snapshot, checksum, before = runtime.snapshot(), runtime.checksum(), prop.world_matrix
    attachment.inherit_scale = True
    assert np.allclose(size_of(prop), 100) and runtime.checksum() != checksum
    runtime.restore(snapshot)
    assert (attachment.inherit_scale, runtime.checksum(), prop.world_matrix) == (False, checksum, before)
    esper.remove_component(entity, gambol.Attachment)
    assert np.allclose(prop.world_matrix, before, atol=1e-6)


@pytest.mark.parametrize(("scale", "warnings"), [(0.01, 1), (0.1, 1), (0.11, 0), (1, 0), (9, 0), (10, 1), (100, 1)])
def test_a_joint_whose_scale_is_off_by_ten_times_warns_once_and_names_the_option(scale, warnings, caplog):
    name = f"Hand of {scale}"
    hero = holder(scale, name)
    caplog.clear()
    gambol.Attachment(hero, name, inherit_scale=False)
    assert not caplog.messages
    for _ in range(2):
        gambol.Attachment(hero, name)
    assert [name in message and "inherit_scale=False" in message for message in caplog.messages] == [True] * warnings
