import esper
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyglm import glm
from pytest import approx
from support import reference_pose as reference
from support.characters import components, sliders, tick
from support.gltf_builder import TRIANGLE, GltfBuilder, keys, turn
from support.shared import conformance_model

import gambol


def renderer_of(model, **options):
    gambol.install()
    return components(gambol.spawn(model, **options))[2]


def scaled(scale, *, skinned):
    build = GltfBuilder()
    attributes = {"normals": [(0.5**0.5, 0.5**0.5, 0)] * 3, "tangents": [(0, 0, 1, 1)] * 3}
    if skinned:
        joint = build.node(scale=scale)
        build.node(mesh=build.mesh(joints=[[0]] * 3, **attributes), skin=build.skin([joint], inverse_binds=None))
    else:
        build.node(scale=scale, mesh=build.mesh(**attributes))
    return renderer_of(gambol.load_model(build.glb())).primitives[0]


@pytest.mark.parametrize("skinned", [False, True])
def test_normals_are_unit_and_right_under_any_scale(skinned):
    assert scaled((2, 1, 1), skinned=skinned).normals[0] == approx((0.4472, 0.8944, 0), abs=1e-4)
    assert scaled((1e-4,) * 3, skinned=skinned).normals[0] == approx((0.7071, 0.7071, 0), abs=1e-4)
    mirrored = scaled((-2, 1, 1), skinned=skinned)
    assert mirrored.normals[0] == approx((-0.4472, 0.8944, 0), abs=1e-4)
    assert mirrored.tangents[0] == approx((0, 0, 1, -1))
    for scale in (0, 0, 0), (0, 1, 1), (1, 0, 0), (1e-30,) * 3, (1e30,) * 3:
        part = scaled(scale, skinned=skinned)
        assert np.linalg.norm(part.normals, axis=1) == approx(1) and np.isfinite(part.tangents).all()


@given(st.integers(0, 2**32), st.integers(1, 40), st.integers(1, 11), st.booleans(), st.booleans())
def test_morphs_then_joints_agree_with_the_reference(seed, vertices, influences, has_normals, has_tangents):
    random, build = np.random.default_rng(seed), GltfBuilder()

    def directions():
        return reference.unit(random.normal(size=(vertices, 3)))

    joints = build.chain(*"abcdefghijkl", parent=build.node(translation=(1, 2, 3)), translation=(0, 0.2, 0))
    given = {"POSITION": True, "NORMAL": has_normals, "TANGENT": has_tangents}
    moved = random.random((3, vertices, 1)) < 0.3
    mesh = build.mesh(
        directions(),
        normals=directions() if has_normals else None,
        tangents=np.c_[directions(), random.choice([-1, 1], vertices)] if has_tangents else None,
        joints=random.integers(12, size=(vertices, influences)).tolist(),
        weights=random.uniform(0.1, 1, (vertices, influences)).tolist(),
        targets=[{name: directions() * 0.2 * mask for name in given if given[name]} for mask in moved],
        mode=0,
    )
    skinned = build.node(mesh=mesh, skin=build.skin(joints), translation=(9, 9, 9))
    turns = [keys(joint, "rotation", {0: turn(random.normal(size=3), 8)}) for joint in joints]
    build.clip("Bend", keys(skinned, "weights", {0: (0.5, 0, -1)}), keys(3, "scale", {0: (1.5, 1, 0.8)}), *turns)
    model = gambol.load_model(build.glb())
    renderer = renderer_of(model, clip=0)
    part, pose = renderer.primitives[0], reference.sample(model, model.clips[0], 0)
    part.positions[:] = np.nan  # an unwritten vertex fails too
    tick(0)
    for got, right in zip((part.positions, part.normals, part.tangents), pose.vertices(part.mesh), strict=True):
        assert got is right is None or got == approx(right, abs=2e-5)
    assert renderer.palette.transpose(0, 2, 1) == approx(pose.palette(), abs=1e-5)


def test_bulk_data_suits_a_gl_buffer_as_it_is():
    renderer = renderer_of(gambol.sample_model(), clip="Walk")
    part = renderer.primitives[0]
    for array in part.positions, part.normals, part.colors, renderer.palette:
        assert array.dtype == np.float32 and array.flags.c_contiguous
    assert part.indices.dtype == np.uint32 and part.tangents is None


def test_vertices_are_in_model_space_and_updated_in_place():
    part = renderer_of(sliders(Go={0: 0, 1: 4}), clip="Go", position=(100, 0, 0)).primitives[0]
    positions = part.positions
    tick(0.5)
    assert positions == approx(np.add(TRIANGLE, (2, 0, 0)))


@pytest.mark.parametrize("skinning", ["cpu", "palette"])
def test_bounds_follow_the_pose(skinning):
    renderer = renderer_of(sliders(Go={0: 0, 1: 4}), clip="Go", skinning=skinning)
    tick(0.5)
    assert renderer.bounds == (glm.vec3(2, 0, 0), glm.vec3(3, 1, 0))
    assert (renderer.primitives[0].positions is None) == (skinning == "palette")


def test_skinning_can_be_changed_later():
    renderer = renderer_of(sliders(Go={0: 0, 1: 4}), clip="Go", skinning="palette")
    renderer.skinning = "cpu"
    positions = renderer.primitives[0].positions
    tick(0.5)
    assert positions[0, 0] == 2
    renderer.skinning = "palette"
    tick(0.25)
    assert (renderer.primitives[0].positions, renderer.palette[0, 3, 0]) == (None, 3)
    with pytest.raises(gambol.GambolError, match='"cpu" or "palette"'):
        renderer.skinning = "gpu"


def test_a_disabled_renderer_skips_the_work_and_catches_up_when_enabled():
    renderer = renderer_of(sliders(Go={0: 0, 1: 4}), clip="Go")
    tick(0.25)
    renderer.enabled = False
    tick(0.25)
    assert renderer.primitives[0].positions[0, 0] == renderer.palette[0, 3, 0] == 1
    renderer.enabled = True
    assert renderer.primitives[0].positions[0, 0] == 2


def test_hidden_props_are_skipped_but_right_when_read():
    model = gambol.load_model(conformance_model("KayKitKnight"))
    hiding, showing = renderer_of(model, clip="Cheer"), renderer_of(model, clip="Cheer")
    hiding.set_visible("handslot.r", False)
    hiding.set_visible("1H_Sword", True)
    tick(0.3)
    assert [model.nodes[part.node].name for part in hiding.primitives if not part.visible] == ["2H_Sword"]
    for ours, theirs in zip(hiding.primitives, showing.primitives, strict=True):
        assert np.array_equal(ours.positions, theirs.positions)


def test_a_renderer_without_an_animator_stands_at_rest():
    model = sliders(Go=5)
    renderer = renderer_of(model, clip="Go")
    esper.remove_component(1, gambol.Animator)
    tick(0.1)
    assert renderer.primitives[0].positions == approx(np.array(TRIANGLE))


def test_two_loads_of_one_file_go_together_and_different_models_do_not():
    gambol.install()
    renderer = gambol.SkinnedMeshRenderer(sliders(Go=5))
    entity = esper.create_entity(gambol.Animator(sliders(Go=5), clip="Go"), renderer)
    tick(0.1)
    assert renderer.primitives[0].positions[0, 0] == 5
    esper.add_component(entity, gambol.Animator(gambol.sample_model()))
    with pytest.raises(gambol.GambolError, match="whose nodes differ"):
        tick(0.1)
    renderer.model = gambol.sample_model()
    tick(0.1)
    assert renderer.bounds.maximum.y > 1.5


def test_instances_gather_every_enabled_character_of_a_model():
    runtime, model = gambol.install(), gambol.sample_model()
    entities = [gambol.spawn(model, clip=n, position=(n, 0, 0), skinning="palette") for n in range(5)]
    components(entities[1])[2].enabled = False
    esper.delete_entity(entities[3])
    tick(0.3)
    crowd = runtime.instances(model)
    assert runtime.models == [model] and sorted(crowd.entities) == [1, 3, 5]
    for row, entity in enumerate(crowd.entities):
        transform, _, renderer = components(entity)
        assert crowd.world_matrices[row].tobytes() == transform.world_matrix.to_bytes()
        assert np.array_equal(crowd.palettes[row], renderer.palette)
    assert len(runtime.instances(sliders(Go=1)).entities) == 0
