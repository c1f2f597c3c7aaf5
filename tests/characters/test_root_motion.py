import esper
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyglm import glm
from pytest import approx
from support.characters import animator_of, components, point, state, tick, way, yaw_of
from support.gltf_builder import GltfBuilder, keys, turn
from support.shared import conformance_model

import gambol


def walker():
    build = GltfBuilder()
    root, _ = build.chain("Box", "Head", parent=build.node("Armature"))
    build.clip("Walk", keys(root, "translation", {0: (0, 0, 0), 0.5: (0, 1, 1), 1: (0, 0, 2)}))
    build.clip("Run", keys(root, "translation", {0: (0, 0, 0), 0.5: (0, 0, 3)}))
    build.clip("Stand", keys(root, "translation", {0: (0, 0, 0), 1: (0, 0, 0)}))
    build.clip("Pose", keys(root, "translation", {0: (0, 0, 0)}))
    turning = keys(root, "rotation", {0: turn("y", 0), 1: turn("y", 90)})
    build.clip("Turn", keys(root, "translation", {0: (0, 0, 0), 1: (0, 0, 1)}), turning)
    return gambol.load_model(build.glb())


MODEL = walker()


def moving(model=MODEL, root=True, **options):
    gambol.install()
    transform, animator, _ = components(gambol.spawn(model, **options))
    animator.root_motion = root
    return transform, animator


def place(transform):
    return tuple(transform.position)


def test_travel_crosses_a_seam_and_leaves_only_the_height_in_the_pose():
    transform, animator = moving(clip="Walk")
    animator.seek(0.9)
    tick(0.2)
    assert place(transform) == tuple(animator.root_delta.translation) == approx((0, 0, 0.4))
    assert point(animator) == approx((0, 0.2, 0), abs=1e-6)


@pytest.mark.parametrize("speed", [1, -1])
def test_one_tick_of_three_and_a_half_passes_moves_seven_metres(speed):
    transform, animator = moving(clip="Walk")
    animator.speed = speed
    tick(3.5)
    assert place(transform) == approx((0, 0, 7 * speed))


def test_turns_compound_from_pass_to_pass():
    transform, animator = moving(clip="Turn")
    tick(2)
    assert place(transform) == approx((1, 0, 1), abs=1e-6) and animator.root_delta.yaw == approx(180)
    tick(0.4)
    assert yaw_of(animator) == approx(0, abs=1e-3)
    tick(1.6)
    assert place(transform) == approx((0, 0, 0), abs=1e-6)


def test_travel_follows_the_entitys_rotation_and_scale_and_stops_with_its_clip():
    transform, animator = moving(clip="Walk", rotation=(0, 90, 0), scale=3)
    animator.loop = False
    tick(0.7, 3)
    assert place(transform) == approx((6, 0, 0), abs=1e-6) and animator.root_delta.translation == glm.vec3()


def test_the_game_may_do_the_moving_itself():
    transform, animator = moving(clip="Walk", root="Box")
    animator.apply_root_motion = False
    tick(0.25)
    assert (place(transform), animator.root_delta.translation.z, point(animator)[2]) == ((0, 0, 0), 0.5, 0)
    animator.root_motion = False
    tick(0.25)
    assert (animator.time, point(animator)[2], animator.root_delta.translation.z) == (0.5, 1, 0)
    with pytest.raises(gambol.GambolError, match='did you mean "Box"'):
        animator.root_motion = "Bax"


@given(st.lists(st.floats(0, 1), max_size=20), st.floats(0, 1), st.sampled_from([1, -1.3]))
def test_root_motion_does_not_depend_on_how_time_is_cut(cuts, mix, speed):
    blend = {"X": "Mix", "Clips": [{"Clip": "Run", "X": 0}, {"Clip": "Turn", "X": 1}]}
    controller = {
        "Parameters": {"Mix": mix},
        "States": [state("Turn", Loop=False), {"Name": "Move", "Blend": blend}],
        "Transitions": [way("Turn", "Move", AtEnd=True)],
    }

    def run(steps):
        esper.clear_database()
        transform, animator = moving(controller=controller)
        animator.speed = speed
        for dt in steps:
            tick(dt)
        return np.array(transform.world_matrix)

    assert run(np.diff([0, *sorted(cuts), 1]) * 5.3) == approx(run([5.3]), abs=1e-4)


@pytest.mark.parametrize("ticks", [1, 15, 120])
@pytest.mark.parametrize("inertial", [False, True])
def test_a_fade_blends_velocities_even_when_it_interrupts_another(ticks, inertial):
    transform, animator = moving(clip="Walk")
    animator.play("Run", fade=1)
    tick(0.5 / ticks, ticks)
    assert transform.position.z == approx(0.5 * (2 + 4) / 2, rel=0.01)
    animator.play("Stand", fade=0.5, inertial=inertial)
    tick(0.5 / ticks, ticks)
    assert transform.position.z == approx(1.5 + 0.5 * 4 / 2, rel=0.01)


@pytest.mark.parametrize(("mask", "speed"), [(["Head"], 2), (["Box"], 4)])
def test_a_layer_adds_its_travel_as_far_as_it_covers_the_root(mask, speed):
    layer = {"Name": "Upper", "Mask": mask, "Weight": 0.5, "States": [state("Run")]}
    transform, _ = moving(controller={"States": [state("Walk")], "Layers": [layer]})
    tick(1)
    assert transform.position.z == approx(speed)


def assert_same_picture_in_the_world(model, clip, nodes):
    """Root motion only moves the travel from the pose to the Transform."""
    (transform, carried), (_, plain) = moving(model, clip=clip), moving(model, root=False, clip=clip)
    carried.loop = plain.loop = False
    for _ in range(23):
        tick(carried.clip.duration / 22)
        for node in nodes:
            assert np.array(carried.node_world_matrix(node)) == approx(np.array(plain.node_matrix(node)), abs=1e-3)
    return transform, carried, plain


@pytest.mark.parametrize(("name", "clip"), [("QuaterniusUAL", "Roll_RM"), ("KayKitKnight", "Dodge_Left")])
def test_real_clips_move_the_transform_by_their_own_travel(name, clip):
    model = gambol.load_model(conformance_model(name))
    transform, carried, plain = assert_same_picture_in_the_world(model, clip, range(len(model.nodes))[:30:4])
    travel = point(plain, "root") - point(gambol.Animator(model, clip=clip), "root")
    assert np.linalg.norm(travel) > 0.2 and place(transform) == approx(travel * (1, 0, 1), abs=1e-5)
    assert point(carried, "root")[::2] == approx((0, 0), abs=1e-5)


@pytest.mark.parametrize("interpolation", ["LINEAR", "STEP"])
def test_a_mixamo_rig_travels_in_metres_along_the_ground(interpolation):
    build = GltfBuilder()
    armature = build.node("Armature", rotation=turn("x", 90), scale=(0.01,) * 3)
    hips = build.node("mixamorig:Hips", parent=armature, translation=(0, 0, -100), rotation=turn("x", -90))
    build.node("mixamorig:Head", parent=hips, translation=(10, 60, 0))
    yawed = glm.angleAxis(glm.radians(-60), glm.vec3(0, 0, 1)) * glm.angleAxis(glm.radians(-90), glm.vec3(1, 0, 0))
    moves = keys(hips, "translation", {0: (5, 20, -100), 1: (5, 170, -90)}, interpolation)
    turns = keys(hips, "rotation", {0: turn("x", -90), 1: (yawed.x, yawed.y, yawed.z, yawed.w)}, interpolation)
    build.clip("mixamo.com", moves, turns)
    transform, carried, _ = assert_same_picture_in_the_world(gambol.load_model(build.glb()), 0, [1, 2])
    assert transform.euler.y == approx(60, abs=1e-3) and point(carried, hips) == approx((0.05, 0.9, 0.2), abs=1e-5)


def test_turning_root_motion_on_keeps_a_borrowed_clip_whatever_its_name():
    borrowed, twin = walker().clip("Walk"), walker().clip("Walk")
    _, animator = moving(root=False, clip=borrowed)
    animator.play(twin)
    animator.play(borrowed, fade=1)
    animator.root_motion = True
    assert animator.clip is borrowed and animator.fading


@pytest.mark.parametrize("mix", [0.01, 0.5, 1])
def test_a_single_pose_in_a_blend_slows_the_travel_and_leaves_the_pace(mix):
    blend = {"X": "Mix", "Clips": [{"Clip": "Pose", "X": 0}, {"Clip": "Walk", "X": 1}]}
    transform, animator = moving(controller={"Parameters": {"Mix": mix}, "States": [{"Name": "Move", "Blend": blend}]})
    tick(0.5)
    assert (transform.position.z, animator.phase) == approx((mix, 0.5))


def test_a_model_with_no_clips_takes_its_root_from_the_clip_that_it_borrows():
    build = GltfBuilder()
    build.chain("Armature", "Box", "Head")
    transform, _ = moving(gambol.load_model(build.glb()), clip=MODEL.clip("Run"))
    tick(1)
    assert transform.position.z == approx(6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("levels", [1, 12])
def test_root_motion_that_overflows_is_refused_and_the_clip_still_plays(levels):
    build = GltfBuilder()
    root = build.node("Root", parent=build.chain(*"abcdefghijkl"[:levels], scale=(1e38, 1e38, 1e38))[-1])
    build.clip("Go", keys(root, "translation", {0: (0, 0, 0), 1: (100, 0, 0)}))
    animator = animator_of(gambol.load_model(build.glb()), clip="Go")
    with pytest.raises(gambol.AssetError, match="has no root motion"):
        animator.root_motion = True
    tick(0.5)
    assert (animator.root_motion, animator.time) == (False, 0.5)
