import json
from itertools import pairwise

import esper
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support.characters import animator_of, components, matrix, sliders, state, tick, way, x_of, yaw_of
from support.gltf_builder import GltfBuilder, keys, turn

import gambol


def body():
    """Three nodes in a chain, and clips that put each at one x."""
    build = GltfBuilder()
    nodes = build.chain("Hips", "Spine", "Head")
    for name, xs in {"One": {0: 1, 1: 1}, "Five": {0: 5, 1: 5}, "Nine": {0: 9, 1: 9}, "Ramp": {0: 2, 1: 6}}.items():
        build.clip(name, *(keys(node, "translation", {t: (x, 0, 0) for t, x in xs.items()}) for node in nodes))
    for name, axis in ("Lean", "x"), ("Twist", (1, 2, 3)):
        channels = (
            keys(1, "rotation", {0: turn(axis, 30), 1: turn(axis, 100)}),
            keys(1, "scale", {0: (2, 1, 1), 1: (1, 0, 3)}),
        )
        build.clip(name, *channels)
    return gambol.load_model(build.glb())


def layered(*states, base=None, **layer):
    upper = {"Name": "Upper", "States": list(states), **layer}
    return animator_of(body(), controller={"Parameters": {"W": 1}, "States": [base or state("One")], "Layers": [upper]})


def local_xs(animator):
    return list(np.diff([0, *(x_of(animator, node) for node in ("Hips", "Spine", "Head"))]))


def test_a_mask_names_nodes_with_all_below_them_or_weighs_them():
    assert local_xs(layered(state("Five"), Mask=["Spine"])) == [1, 5, 5]
    assert local_xs(layered(state("Five"), Mask={"Hips": 0.5, "Head": 0})) == [3, 3, 1]
    assert local_xs(layered(state("Five"), Weight=0.25)) == [2, 2, 2]


def test_a_layers_weight_may_be_a_parameter():
    animator = layered(state("Five"), Mask=["Head"], Weight="W")
    for weight, x in (0.5, 3), (0, 1), (7, 5), (-1, 1):
        animator.set("W", weight)
        tick(0.1)
        assert local_xs(animator) == [1, 1, x]


def test_an_empty_state_lets_the_layers_below_show_through_fades_and_interruptions():
    animator = layered({"Name": "Empty"}, state("Five"), state("Nine"), base=state("Ramp"), Mask=["Head"])
    animator.play("Nine", fade=0.5, layer="Upper")
    tick(0.25)
    assert (animator.state, animator.layer("Upper").state, local_xs(animator)) == ("Ramp", "Nine", [3, 3, 6])
    animator.play("Empty", fade=0.5, layer="Upper")
    tick(0.25)
    assert local_xs(animator) == approx([4, 4, 4 * 0.75 + 9 * 0.25])
    tick(0.25)
    assert local_xs(animator) == [5, 5, 5]


def test_an_additive_layer_adds_the_difference_from_the_first_frame_or_a_reference():
    plain = layered(state("Ramp"), Mode="Additive", Mask=["Spine"], Weight=0.5)
    referred = layered(state("Ramp"), Mode="Additive", Reference="Five")
    tick(0.5)
    assert (local_xs(plain), local_xs(referred)) == ([1, 2, 2], [0, 0, 0])


def test_the_reference_plus_the_difference_gives_the_clip_back():
    added = layered(state("Twist"), base=state("Lean", Speed=0), Mode="Additive", Reference="Lean")
    alone = animator_of(body(), clip="Twist")
    for _ in range(3):
        tick(0.3)
        assert matrix(added, "Head") == approx(matrix(alone, "Head"), abs=1e-5)


@pytest.mark.parametrize(
    ("layer", "cause"), [({"Mask": ["Spin"]}, 'did you mean "Spine"'), ({"Mask": {"Hips": 0}}, "matches nothing")]
)
def test_a_mask_that_does_not_fit_the_model_is_refused(layer, cause):
    with pytest.raises(gambol.AssetError, match=cause):
        layered(state("Five"), **layer)


def test_an_inertial_transition_keeps_position_and_velocity_and_is_over_after_its_fade():
    controller = {
        "States": [state("Up"), state("Down")],
        "Transitions": [way("Up", "Down", After=0.25, Mode="Inertial", Fade=0.5)],
    }
    animator = animator_of(sliders(Up={0: 0, 2: 6}, Down={0: -1, 2: -3}), controller=controller)
    tick(0.5)
    tick(0.001)
    assert (animator.state, (x_of(animator) - 1.5) / 0.001) == ("Down", approx(3, abs=0.05))
    tick(0.499)
    assert (x_of(animator), animator.fading) == (approx(-1.5), False)


def smooth_clips():
    build = GltfBuilder()
    nodes = build.chain("A", "B", "C", translation=(0, 1, 0))
    for n, axis in enumerate([(1, 0, 0), (0, 1, 1), (1, -2, 0)]):
        turns = [keys(node, "rotation", {t: turn(axis, 50 * n + 40 * t) for t in range(12)}) for node in nodes]
        build.clip(f"Clip{n}", keys(0, "translation", {0: (n, 0, 0), 11: np.multiply(axis, 11)}), *turns)
    build.node(mesh=build.mesh(), parent=nodes[-1])
    return gambol.load_model(build.glb())


@given(st.lists(st.tuples(st.integers(0, 3), st.floats(0.3, 1), st.floats(0.01, 0.4)), max_size=8), st.integers(0, 2))
def test_repeated_inertial_interruptions_keep_position_and_velocity_continuous_on_any_layer(switches, layer):
    esper.clear_database()
    states = [*(state(f"Clip{n}") for n in range(3)), {"Name": "Clip3"}]
    layers = [{"Name": mode, "Mode": mode, "Mask": ["B"], "States": states[::-1]} for mode in ("Override", "Additive")]
    animator, step = animator_of(smooth_clips(), controller={"States": states, "Layers": layers}), 2.5e-4
    palette = components(1)[2].palette

    def velocity():
        before = palette.copy()
        tick(step)
        return (palette - before) / step

    for clip, fade, dt in switches:
        tick(dt)
        arriving = velocity()
        animator.play(f"Clip{clip}", fade=fade, restart=True, layer=layer, inertial=True)
        assert velocity() == approx(arriving, abs=0.25)  # a linear fade is out by 3 or so


def test_a_pose_interval_staggers_posing_while_clocks_and_events_run_on_every_tick():
    model = sliders(Go={0: 0, 10: 10})
    crowd = [animator_of(model, clip="Go") for _ in range(4)]
    for animator, interval in zip(crowd, (3, 3, 3, 0), strict=True):
        animator.pose_interval = interval
        animator.add_event("Go", 0.5, "Step")
    assert len(tick(1)) == 4
    for now in range(2, 7):
        tick(1)
        assert sorted(round(x_of(each)) for each in crowd) == [0, now - 2, now - 1, now]
        assert {each.time for each in crowd} == {now}


def test_a_character_that_is_never_posed_still_holds_the_right_pose_when_interrupted():
    animator = animator_of(sliders(A=0, B=10, C=20), clip="A")
    animator.pose_interval = 0
    for clip in "BC":
        animator.play(clip, fade=1)
        tick(0.5)
    animator.pose_interval = 1
    tick(0)
    assert x_of(animator) == 12.5


def scaled(**clips):
    build = GltfBuilder()
    build.node("Box")
    for name, sizes in clips.items():
        build.clip(name, keys(0, "scale", {time: (size,) * 3 for time, size in sizes.items()}))
    return gambol.load_model(build.glb())


@pytest.mark.parametrize(
    ("base", "start", "end", "size"), [(0, 1, 1.5, 0), (0.25, 1, 0.5, 0.125), (2, 4, 6, 3), (2, 0, 5, 2)]
)
def test_an_additive_layers_scale_is_a_ratio(base, start, end, size):
    layer = {"Name": "Add", "Mode": "Additive", "States": [state("Grow", Loop=False)]}
    model = scaled(Base={0: base}, Grow={0: start, 1: end})
    animator = animator_of(model, controller={"States": [state("Base")], "Layers": [layer]})
    tick(1)
    assert matrix(animator)[0, 0] == approx(size)


@pytest.mark.parametrize("mode", [None, "Override", "Additive"])
@pytest.mark.parametrize("sign", [1, -1])
def test_an_inertial_transition_never_takes_a_scale_through_zero(mode, sign):
    model = scaled(Hide={0: sign, 0.5: sign, 0.5333: 0, 1: 0}, Shown={0: sign, 1: sign})
    states = [state("Hide"), state("Shown")]
    layers = {"States": states[1:], "Layers": [{"Name": "Top", "Mode": mode, "States": states}]}
    animator = animator_of(model, controller=layers if mode else {"States": states})
    tick(0.52)
    animator.play("Shown", fade=0.3, inertial=True, layer=int(bool(mode)))
    sizes = [tick(1 / 60) or matrix(animator)[0, 0] * sign for _ in range(20)]
    assert min(sizes) == approx(0, abs=1e-6) and sizes[-1] == 1


def spinner(axis):
    build = GltfBuilder()
    build.node("Box")
    build.clip("Spin", keys(0, "rotation", {step / 12: turn(axis, 30 * step) for step in range(13)}))
    build.clip("Idle", keys(0, "rotation", {0: turn("x", 10), 1: turn("x", 10)}))
    return gambol.load_model(build.glb())


def largest_turn(animator, ticks):
    frames = [matrix(animator)[:3, :3]] + [tick(1 / 60) or matrix(animator)[:3, :3] for _ in range(ticks)]
    cosines = [(np.trace(before.T @ after) - 1) / 2 for before, after in pairwise(frames)]
    return np.degrees(np.arccos(min(min(cosines), 1)))


@given(
    st.floats(0, 1),
    st.floats(0.4, 0.6),
    st.sampled_from(["y", (1, 2, 3)]),
    st.sampled_from(["out", "in", "frozen", "layer"]),
)
def test_a_joint_never_jumps_when_two_clips_pass_180_degrees_apart_in_a_fade(start, fade, axis, kind):
    esper.clear_database()
    states = [state("Spin"), state("Idle")]
    layer = {"Name": "Top", "States": [{"Name": "Off"}, *states]}
    animator = animator_of(spinner(axis), controller={"States": states, "Layers": [layer]})
    if kind in ("in", "frozen"):
        animator.play("Idle", fade=1e-3 if kind == "frozen" else 0)
        animator.play("Spin", fade=fade)
    animator.seek(start)
    if kind in ("out", "layer"):
        animator.play("Idle", fade=fade, layer=int(kind == "layer"))
    tick(0)
    assert largest_turn(animator, 40) < 25


def test_a_fade_that_goes_the_long_way_rewinds_and_saves():
    animator, resumed = (animator_of(spinner("y"), clip="Spin") for _ in range(2))
    tick(0.35)
    animator.play("Idle", fade=0.5)
    tick(1 / 60, 14)
    snapshot = gambol.install().snapshot()
    resumed.load(json.loads(json.dumps(animator.save())))
    tick(0.05)
    expected = animator.node_matrix("Box")
    assert resumed.node_matrix("Box") == expected
    animator.play("Spin", fade=1, inertial=True)
    gambol.install().restore(snapshot)
    tick(0.05)
    assert animator.node_matrix("Box") == expected


@pytest.mark.parametrize(
    ("fields", "yaws"),
    [
        ({}, [60, 70, 75]),
        ({"Space": "Model"}, [60, 10, 15]),
        ({"Space": "Model", "Weight": 0.5}, [60, 35, 52.5]),
        ({"Space": "Model", "Mask": {"Spine": 0.5, "Head": 1}}, [60, 35, 15]),
        ({"Space": "Model", "Mask": {"Spine": 1, "Head": 0}}, [60, 10, 40]),
    ],
)
def test_a_model_space_layer_keeps_its_aim_while_the_hips_turn(fields, yaws):
    build = GltfBuilder()
    nodes = build.chain("Hips", "Spine", "Head")
    for name, angles in ("Strafe", (60, 0, 30)), ("Aim", (0, 10, 5)):
        build.clip(
            name, *(keys(node, "rotation", {0: turn("y", angle)}) for node, angle in zip(nodes, angles, strict=True))
        )
    layer = {"Name": "Upper", "Mask": ["Spine"], "States": [state("Aim")], **fields}
    animator = animator_of(gambol.load_model(build.glb()), controller={"States": [state("Strafe")], "Layers": [layer]})
    assert [yaw_of(animator, node) for node in nodes] == approx(yaws, abs=0.01)
