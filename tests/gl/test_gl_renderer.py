import sys

import esper
import numpy as np
import pytest
from pyglm import glm
from support.display import require_modules, sample_parts
from support.gltf_builder import GltfBuilder, keys, turn
from support.hosts.scenes import SWATCHES, swatch_model
from support.profiling import calls_made_by
from support.shared import conformance_model, missing, shared_file

import gambol

SIZE = 200


class Screen:
    def __init__(self, context):
        from gambol.tools.gl import Renderer

        self.runtime, self.renderer = gambol.install(), Renderer(context)
        self.target = context.simple_framebuffer((SIZE, SIZE))
        self.target.use()

    def aim(self, entities):
        corners = [
            esper.component_for_entity(entity, gambol.Transform).world_matrix * corner
            for entity in entities
            for corner in esper.component_for_entity(entity, gambol.SkinnedMeshRenderer).bounds
        ]
        low, high = (glm.vec3(*end(np.array(corners), axis=0)) for end in (np.min, np.max))
        size, middle = glm.length(high - low), (low + high) / 2
        view = glm.lookAt(middle + glm.vec3(0.5, 0.4, 1.3) * size, middle, glm.vec3(0, 1, 0))
        self.camera = glm.perspective(0.7, 1, size / 4, size * 4) * view

    def shot(self, entities=None, **options):
        """By the CPU path for the entities given, or else by the GPU path."""
        self.target.clear(1, 0, 1, 1)
        if entities is None:
            self.renderer.draw(self.runtime, self.camera, **options)
        for entity in entities or ():
            self.renderer.draw_entity(entity, self.camera)
        assert self.target.ctx.error == "GL_NO_ERROR"
        return np.frombuffer(self.target.read(), np.uint8).reshape(SIZE, SIZE, 3)[::-1].astype(int)


def covered(picture):
    return (picture != (255, 0, 255)).any(axis=-1)


def assert_same_picture(first, second):
    """Rounding may move a pixel on an edge to the next triangle; all the others agree within two levels."""
    assert covered(first).sum() > 300
    assert (np.abs(first - second).max(axis=-1) > 2).sum() <= 0.005 * covered(first).sum()


@pytest.fixture(scope="module")
def context():
    require_modules("moderngl")
    import moderngl

    try:
        made = moderngl.create_context(standalone=True, **{"backend": "egl"} if sys.platform == "linux" else {})
    except Exception as error:
        missing(f"no headless OpenGL ({error}); install libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri")
    yield made
    made.release()


@pytest.fixture
def screen(context):
    screen = Screen(context)
    yield screen
    screen.renderer.release()


def trio(model, **options):
    """Three characters in different poses: one plain, one stretched and turned, and one mirrored."""
    entities = [gambol.spawn(model, clip=model.clips[-place % len(model.clips)], **options) for place in range(3)]
    esper.process(0)
    low, high = esper.component_for_entity(entities[0], gambol.SkinnedMeshRenderer).bounds
    for place, (entity, scale) in enumerate(zip(entities, [(1, 1, 1), (0.6, 1.2, 1), (-1, 1, 1)], strict=True)):
        transform = esper.component_for_entity(entity, gambol.Transform)
        transform.position, transform.rotation = (place * 0.5 * glm.length(high - low), 0, 0), (0, 25 * place, 0)
        transform.scale = scale
        animator = esper.component_for_entity(entity, gambol.Animator)
        animator.seek(animator.clip.duration * (0.2 + 0.23 * place))
    esper.process(0)
    return entities


@pytest.mark.parametrize(
    "name",
    ["sample", "Fox", "KayKitKnight", "RobotExpressive", "CesiumMan", "MorphStressTest", "Animation_Skin_09"],
)
def test_the_cpu_and_gpu_paths_draw_the_same_picture(screen, name):
    entities = trio(gambol.sample_model() if name == "sample" else gambol.load_model(conformance_model(name)))
    screen.aim(entities)
    screen.renderer.ground = 0.0
    before = screen.shot()
    assert_same_picture(screen.shot(entities), before)
    esper.process(0.21)
    assert_same_picture(screen.shot(entities), screen.shot())
    assert (np.abs(screen.shot() - before).max(axis=-1) > 2).sum() > 0.02 * covered(before).sum()


def test_the_paths_agree_on_morphs_under_six_joints_that_stretch_and_mirror(screen):
    random, build = np.random.default_rng(1), GltfBuilder()
    joints = [build.node(f"J{n}", parent=None) for n in range(6)]
    points, normals = random.normal(size=(30, 3)), random.normal(size=(30, 3))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    targets = [{"POSITION": random.normal(size=(30, 3)) / 3, "NORMAL": random.normal(size=(30, 3))} for _ in range(5)]
    weights = random.dirichlet(np.ones(6), 30).tolist()
    mesh = build.mesh(points, normals=normals, targets=targets, joints=[range(6)] * 30, weights=weights)
    build.node(mesh=build.mesh(targets=[np.ones((3, 3))], morph_weights=[0.5]))
    holder = build.node(mesh=mesh, skin=build.skin(joints))
    channels = [keys(joint, "rotation", {0: turn("x", 0), 1: turn(random.normal(size=3), 60)}) for joint in joints]
    channels += [keys(joint, "scale", {0: (-2, 1, 0.5), 1: (-1, 2, 1)}) for joint in joints]
    build.clip("Move", keys(holder, "weights", {0: [0, 1, 0, 0.5, -1], 1: [1, 0, 0, 0.2, 1]}), *channels)
    entities = trio(gambol.load_model(build.glb()))
    screen.aim(entities)
    assert_same_picture(screen.shot(entities), screen.shot())


def test_the_sample_stands_upright_in_its_own_colours_with_a_shadow_on_request(screen):
    hero = gambol.spawn(gambol.sample_model(), clip="Idle", skinning="palette")
    esper.process(0)
    screen.aim([hero])
    bare = screen.shot()
    jumper, boots = (np.nonzero(mask)[0] for mask in sample_parts(bare))
    assert len(jumper) > 500 and len(boots) > 100 and jumper.mean() + 40 < boots.mean()
    screen.renderer.ground = 0.0
    shaded = screen.shot()
    assert (shaded[: boots.min()] == bare[: boots.min()])[covered(bare)[: boots.min()]].all()
    assert covered(shaded).sum() > covered(bare).sum() + 200


def test_hidden_parts_and_disabled_or_deleted_characters_are_left_out(screen):
    entities = trio(gambol.sample_model())
    screen.aim(entities)
    characters = [esper.component_for_entity(entity, gambol.SkinnedMeshRenderer) for entity in entities]
    areas = [covered(screen.shot()).sum()]
    for change in (
        lambda: characters[1].set_visible("Body", False),
        lambda: setattr(characters[0], "enabled", False),
        lambda: esper.delete_entity(entities.pop()),
    ):
        change()
        esper.process(0)
        assert np.abs(screen.shot(entities) - screen.shot()).mean() < 0.02
        areas.append(covered(screen.shot()).sum())
    assert areas[0] > areas[1] > areas[2] > areas[3] > 0


def test_models_are_drawn_together_or_one_at_a_time_and_again_after_release(screen):
    fox = gambol.load_model(conformance_model("Fox"))
    entities = [gambol.spawn(fox, scale=(0.02, 0.02, 0.02)), gambol.spawn(gambol.sample_model(), position=(1, 0, 0))]
    esper.process(0)
    screen.aim(entities)
    assert_same_picture(screen.shot(entities[:1]), screen.shot(model=fox))
    screen.renderer.release()
    assert_same_picture(screen.shot(entities), screen.shot())


def test_a_crowd_takes_no_more_python_than_one_character(screen):
    build = GltfBuilder()
    build.node(mesh=build.mesh())
    model, counts, areas = gambol.load_model(build.glb()), [], []
    for crowd in (1, 999):
        entities = [gambol.spawn(model, position=(n % 32, n // 32, 0), skinning="palette") for n in range(crowd)]
        esper.process(0)
        screen.camera = glm.ortho(0, 32, 0, 32, -1, 1)
        areas.append(covered(screen.shot()).sum())
        counts.append(calls_made_by(lambda: screen.renderer.draw(screen.runtime, screen.camera)))
    assert counts[0] == counts[1] and areas[1] == pytest.approx(999 * (SIZE / 32) ** 2 / 2, rel=0.15)
    with pytest.raises(gambol.ArgumentError, match='skinning="cpu"'):
        screen.renderer.draw_entity(entities[0], screen.camera)


def test_an_outfit_is_drawn_in_its_wearers_pose_and_place_by_both_paths(screen):
    adventurer, swat = (gambol.load_model(shared_file(f"rigs/{name}.glb")) for name in ("Adventurer", "Swat"))
    run = gambol.retarget(gambol.sample_model().clip("Run"), onto=adventurer)
    hero = gambol.spawn(adventurer, clip=run, position=(3, 0, 1), rotation=(0, 70, 0))
    outfit = gambol.spawn(swat, follow=hero)
    esper.process(0.15)
    screen.aim([hero])
    worn, body = screen.shot([outfit]), screen.shot([hero])
    assert_same_picture(worn, screen.shot(model=swat))
    assert (covered(worn) & covered(body)).sum() > 0.8 * covered(worn).sum()
    esper.remove_component(outfit, gambol.Transform)
    assert_same_picture(worn, screen.shot([outfit]))
    assert_same_picture(worn, screen.shot(model=swat))


@pytest.mark.parametrize("name", SWATCHES)
def test_the_paths_agree_on_sides_alpha_samplers_and_animated_materials(screen, name):
    swatch = SWATCHES[name]
    wall = gambol.spawn(swatch_model(SWATCHES["opaque"]), position=(0, 0, -1))
    square = gambol.spawn(swatch_model(swatch), clip=0 if swatch.animated else None, scale=swatch.scale)
    esper.process(0.5)
    screen.camera = glm.ortho(-0.5, 0.5, -0.5, 0.5, -2, 2)
    assert_same_picture(screen.shot([wall, square]), screen.shot())
