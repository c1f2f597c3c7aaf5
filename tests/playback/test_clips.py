import math
import tracemalloc

import esper
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyglm import glm
from pytest import approx
from support import reference_pose as reference
from support.characters import animator_of, components, matrix, sliders, tick, x_of, yaw_of
from support.gltf_builder import GltfBuilder, keys, pointer_keys, turn
from support.shared import conformance_model

import gambol


def one_node(*channels):
    build = GltfBuilder()
    build.node("Box", mesh=build.mesh(targets=[[(0, 0, 1)] * 3, [(0, 1, 0)] * 3]))
    for number, channel in enumerate(channels):
        build.clip(f"Clip{number}", channel)
    return gambol.load_model(build.glb())


def at(animator, seconds):
    animator.loop = False
    animator.seek(seconds)
    tick(0)
    return animator


def test_a_clip_runs_from_zero_and_holds_its_first_key_until_then():
    animator = animator_of(sliders(Late={1.5: 1, 2.5: 2}), clip="Late")
    assert animator.clip.duration == 2.5
    assert [x_of(at(animator, time)) for time in (0, 2, 2.5)] == approx([1, 1.5, 2])


def test_cubic_tangents_scale_with_their_interval():
    zero = (0, 0, 0)
    cubic = {0: (zero, zero, (4, 0, 0)), 2: (zero, (1, 0, 0), zero)}
    assert x_of(at(animator_of(one_node(keys(0, "translation", cubic, "CUBICSPLINE")), clip=0), 1)) == approx(1.5)


def test_step_morph_weights_change_on_the_tick_that_reaches_their_key():
    animator = animator_of(one_node(keys(0, "weights", {0: (0, 1), 0.5: (1, 0), 1: (0, 0)}, "STEP")), clip=0)
    tick(1 / 60, 29)
    assert list(animator.morph_weights("Box")) == [0, 1]
    tick(1 / 60)
    assert list(animator.morph_weights("Box")) == [1, 0]


def test_two_keys_at_one_time_make_a_cut():
    cut = [(0, (0, 0, 0)), (1, (1, 0, 0)), (1, (5, 0, 0)), (2, (6, 0, 0))]
    animator = animator_of(one_node(keys(0, "translation", cut)), clip=0)
    assert [x_of(at(animator, time)) for time in (0.999, 1, 1.5)] == approx([0.999, 5, 5.5])


@pytest.mark.parametrize("degrees", [10, 45, 89.9, 90.1, 179])
def test_rotation_keys_are_slerped_however_far_apart(degrees):
    animator = animator_of(one_node(keys(0, "rotation", {0: turn("y", 0), 1: turn("y", degrees)})), clip=0)
    for share in np.linspace(0, 1, 21):
        assert yaw_of(at(animator, share)) == approx(share * degrees, abs=6e-4)


@given(st.integers(0, 2**32))
def test_any_mix_of_channels_agrees_with_the_reference(seed):
    random, build, channels = np.random.default_rng(seed), GltfBuilder(), []
    for node in range(random.integers(1, 20)):
        parent = int(random.integers(node)) if node and random.random() < 0.8 else None
        build.node(f"N{node}", parent=parent, translation=random.normal(size=3).tolist())
        for path, width in ("translation", 3), ("rotation", 4), ("scale", 3):
            if random.random() < 0.6:
                kind = str(random.choice(["LINEAR", "LINEAR", "STEP", "CUBICSPLINE"]))
                times = np.cumsum(random.uniform(0.05, 0.5, random.integers(1, 7)))
                shape = (len(times), 3, width) if kind == "CUBICSPLINE" else (len(times), width)
                values = 1 + random.normal(size=shape) * (0.1 if path == "scale" else random.choice([0.2, 2]))
                channels.append(keys(node, path, zip(times, values, strict=True), kind))
    build.clip("Mix", keys(0, "scale", {0: (1, 1, 1)}), *channels)
    model = gambol.load_model(build.glb())
    animator = animator_of(model, clip="Mix")
    for time in random.uniform(0, model.clips[0].duration, 4):
        right = reference.sample(model, model.clips[0], time).matrices()
        got = [matrix(at(animator, time), node) for node in range(len(right))]
        assert np.abs(got - right).max() < 2e-5 * np.abs(right).max()


def test_tracks_with_unrelated_key_times_cost_linear_memory_and_stay_exact():
    random, build = np.random.default_rng(0), GltfBuilder()
    channels = [
        keys(build.node(), "translation", zip(np.sort(random.random(200)), random.random((200, 3)), strict=True))
        for _ in range(300)
    ]
    build.clip("Scattered", *channels)
    model = gambol.load_model(build.glb())
    gambol.install()
    tracemalloc.start()
    animator = animator_of(model, clip=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * len(build.blob)
    right = reference.sample(model, model.clips[0], 0.4).matrices()
    assert np.array([matrix(at(animator, 0.4), node) for node in range(300)]) == approx(right, abs=1e-5)


def test_what_a_clip_does_not_key_is_at_rest():
    model = one_node(keys(0, "translation", {0: (3, 0, 0)}), keys(0, "rotation", {0: turn("y", 40)}))
    animator = animator_of(model, clip=0)
    animator.play(1)
    tick(0.1)
    assert (x_of(animator), yaw_of(animator)) == approx((0, 40), abs=1e-4)


def test_a_matrix_with_shear_is_kept_exactly():
    sheared, build = np.array([[1, 0.5, 0, 2], [0, -1, 0.25, 0], [0, 0, 3, 1], [0, 0, 0, 1]]), GltfBuilder()
    build.node("Child", parent=build.node("Box", matrix=sheared.T.ravel().tolist()), translation=(0, 1, 0))
    animator = animator_of(gambol.load_model(build.glb()))
    assert matrix(animator) == approx(sheared, abs=1e-5)
    assert matrix(animator, "Child")[:, 3] == approx(sheared @ (0, 1, 0, 1), abs=1e-5)


def test_a_chain_of_ten_thousand_nodes_plays():
    build = GltfBuilder()
    build.chain(*(f"N{n}" for n in range(10_000)), translation=(1, 0, 0))
    build.clip("Slide", keys(0, "translation", {0: (1, 0, 0), 1: (3, 0, 0)}))
    animator = animator_of(gambol.load_model(build.glb()), clip=0)
    tick(0.5)
    assert x_of(animator, "N9999") == 10_001


def test_a_clip_from_another_file_plays_on_nodes_of_the_same_names():
    build = GltfBuilder()
    build.node("Other")
    build.clip("Borrowed", keys(build.node("mixamorig:Box"), "translation", {0: (0, 0, 0), 1: (8, 0, 0)}))
    build.clip("Unrelated", keys(0, "translation", {0: (0, 0, 0), 1: (8, 0, 0)}))
    donor = gambol.load_model(build.glb())
    animator = animator_of(sliders(Own=1), clip=donor.clip("Borrowed"))
    tick(0.25)
    assert x_of(animator) == approx(2)
    with pytest.raises(gambol.GambolError, match='"Unrelated" animates no node'):
        animator.play(donor.clip("Unrelated"))
    assert animator.clip is donor.clip("Borrowed")


def test_sixty_ticks_end_a_one_second_clip_on_tick_sixty():
    animator = animator_of(sliders(Go={0: 0, 1: 1}), clip="Go")
    animator.loop = False
    tick(1 / 60, 59)
    assert not animator.finished
    tick(1 / 60)
    assert (animator.finished, animator.time, animator.phase, x_of(animator)) == (True, 1, 1, approx(1))


def test_a_loop_keeps_its_rate_after_thirty_days():
    animator = animator_of(sliders(Go={0: 0, 1: 1}), clip="Go")
    tick(30 * 86400)
    tick(1 / 60, 75)
    assert (animator.time, animator.finished) == (approx(0.25, abs=1e-9), False)


def test_negative_speed_plays_backwards_and_a_clip_that_does_not_loop_starts_from_its_end():
    model = sliders(Go={0: 0, 1: 1})
    looping, once = animator_of(model, clip="Go"), animator_of(model, clip="Go")
    looping.speed, once.speed, once.loop = -1, -1, False
    tick(0.25)
    assert (x_of(looping), x_of(once)) == approx((0.75, 0.75))
    tick(1)
    assert (looping.time, once.time, once.finished) == (approx(0.75), 0, True)


def test_a_finished_clip_is_unfinished_as_soon_as_it_is_reversed():
    door = animator_of(sliders(Open={0: 0, 1: 1}), clip="Open")
    door.loop = False
    tick(2)
    door.speed = -1
    assert (door.finished, door.time) == (False, 1)
    tick(1)
    assert (door.finished, door.time) == (True, 0)


def test_a_seek_shows_on_the_next_tick_even_one_of_no_time():
    animator = animator_of(sliders(Go={0: 0, 1: 1}), clip="Go")
    animator.seek(2.5)
    assert (animator.time, x_of(animator)) == (0.5, 0)
    tick(0)
    assert x_of(animator) == approx(0.5)


def test_a_clip_of_no_length_holds_its_pose():
    animator = animator_of(sliders(Pose={0: 4}), clip="Pose")
    tick(0.5, 2)
    assert (x_of(animator), animator.time, animator.phase) == (4, 0, 0)


def test_speed_scales_a_fade_and_the_clip_being_left_plays_on():
    animator = animator_of(sliders(A={0: 0, 4: 4}, B=10), clip="A")
    animator.speed = 2
    animator.play("B", fade=1)
    tick(0.25)
    assert (x_of(animator), animator.clip.name, animator.fading) == (approx(0.5 * 0.5 + 0.5 * 10), "B", True)
    tick(0.25)
    assert (x_of(animator), animator.fading) == (10, False)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_rotations_blend_the_short_way(order, sign):
    turns = turn("y", 170), np.multiply(turn("y", -170), sign)
    animator = animator_of(one_node(*(keys(0, "rotation", {0: each}) for each in turns)), clip=order[0])
    animator.play(order[1], fade=1)
    tick(0.5)
    assert abs(yaw_of(animator)) == approx(180, abs=1e-3)


@pytest.mark.parametrize(("degrees", "tolerance"), [(90, 6e-4), (179.9, 0.1)])
def test_a_fade_turns_at_an_even_pace(degrees, tolerance):
    model = one_node(*(keys(0, "rotation", {0: turn("y", each)}) for each in (0, degrees)))
    animator = animator_of(model, clip=0)
    animator.play(1, fade=1)
    for step in range(1, 20):
        tick(0.05)
        assert yaw_of(animator) == approx(degrees * step / 20, abs=tolerance)


def test_time_scale_slows_all_but_unscaled_animators():
    model = sliders(Go={0: 0, 1: 1})
    scaled, unscaled = animator_of(model, clip="Go"), animator_of(model, clip="Go")
    gambol.install().time_scale, unscaled.unscaled = 0.5, True
    tick(0.5)
    assert (scaled.time, unscaled.time) == (0.25, 0.5)


def test_wrong_names_and_values_fail_at_their_call_with_the_nearest_right_ones():
    animator = animator_of(sliders(Walk=1, Run=2), clip="Run")
    with pytest.raises(gambol.GambolError, match='no clip "walk"; did you mean "Walk"'):
        animator.play("walk")
    with pytest.raises(gambol.GambolError, match='no node "Bax"; did you mean "Box"'):
        animator.node_matrix("Bax")
    for mistake in (lambda: animator.play("Walk", fade=-1), lambda: animator.seek(math.nan), lambda: animator.play(7)):
        with pytest.raises(gambol.GambolError):
            mistake()
    assert animator.clip.name == "Run"


def test_a_failed_spawn_leaves_no_entity():
    with pytest.raises(gambol.GambolError):
        gambol.spawn(sliders(Walk=1), clip="Fly")
    assert not list(esper.get_entities())


def test_a_driven_node_replaces_the_clip_until_it_is_released():
    animator = animator_of(one_node(keys(0, "translation", {0: (0, 0, 0), 1: (4, 0, 0)})), clip=0)
    box = animator.node("Box")
    box.euler, box.weights[1] = (0, 30, 0), 0.5
    tick(0.25)
    assert (x_of(animator), yaw_of(animator), *animator.morph_weights(0)) == approx((1, 30, 0, 0.5), abs=1e-4)
    box.position.x += 10
    box.release("rotation")
    tick(0.25)
    assert (x_of(animator), yaw_of(animator), list(box.weights)) == (11, 0, [0, 0.5])


def test_pointer_channels_play_blend_and_belong_to_each_entity():
    build = GltfBuilder()
    build.node("Box", mesh=build.mesh(material=build.material("Paint", color=(1, 1, 1, 1))))
    build.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 0.1})
    color, view = "/materials/0/pbrMetallicRoughness/baseColorFactor", "/cameras/0/perspective/yfov"
    build.clip("Red", pointer_keys(color, {0: (1, 0, 0, 1)}), pointer_keys(view, {0: 2}))
    build.clip("Blue", pointer_keys(color, {0: (0, 0, 1, 1)}))
    model = gambol.load_model(build.glb())
    gambol.install()
    (_, fading, first), (_, _, second) = (components(gambol.spawn(model, clip="Red")) for _ in range(2))
    fading.play("Blue", fade=1)
    tick(0.25)
    assert fading.pointer_values == {color: (0.75, 0, 0.25, 1), view: 1.75}
    assert [each.primitives[0].material.base_color for each in (first, second)] == [
        glm.vec4(0.75, 0, 0.25, 1),
        glm.vec4(1, 0, 0, 1),
    ]
    assert model.materials[0].base_color == glm.vec4(1)


def test_the_animated_colors_cube_changes_colour():
    model = gambol.load_model(conformance_model("AnimatedColorsCube"))
    gambol.install()
    part = components(gambol.spawn(model, clip=0))[2].primitives[0]
    strongest = set()
    for _ in range(6):
        tick(model.clips[0].duration / 6)
        strongest.add(int(np.argmax(part.material.base_color.rgb)))
    assert strongest == {0, 1, 2}
