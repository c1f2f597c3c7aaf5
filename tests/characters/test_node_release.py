import json

import esper
import numpy as np
import pytest
from pyglm import glm
from support.characters import animator_of, point, sliders, tick, x_of, yaw_of
from support.gltf_builder import GltfBuilder, keys, turn

import gambol


def driven_box(clip=2, **values):
    animator = animator_of(sliders(Clip=clip), clip="Clip")
    box = animator.node("Box")
    for name, value in values.items():
        setattr(box, name, value)
    tick(0)
    return animator, box


@pytest.mark.parametrize("steps", [1, 7])
def test_every_driven_value_blends_back_to_the_clip_at_any_step(steps):
    animator, box = driven_box(position=(10, 0, 0), euler=(0, 160, 0), scale=3)
    box.release(fade=1)
    for seconds, left in ((0, 1), (0.25, 0.75), (0.5, 0.25), (0.25, 0), (1, 0)):
        tick(seconds / steps, steps)
        assert (x_of(animator), yaw_of(animator)) == pytest.approx((2 + 8 * left, 160 * left), abs=1e-3)
        assert (box.position.x, box.scale.y) == pytest.approx((2 + 8 * left, 1 + 2 * left))


@pytest.mark.parametrize("way", ["driven", "one held", "all held"])
@pytest.mark.parametrize("is_saved", [False, True])
def test_a_rotation_does_not_flip_when_the_clip_turns_past_the_opposite_direction(way, is_saved):
    build = GltfBuilder()
    build.clip("Turn", keys(build.node("Box"), "rotation", {0: turn("y", 150), 1: turn("y", 230)}))
    animator = animator_of(gambol.load_model(build.glb()), clip="Turn")
    if way == "driven":
        animator.node("Box").euler = (0, 0, 0)
    else:
        animator.set_pose(["Box"], [glm.mat4()])
    animator.release_pose(fade=1) if way == "all held" else animator.node("Box").release(fade=1)
    for step in range(1, 10):
        tick(0.1)
        if is_saved:
            animator.load(animator.save())
        assert yaw_of(animator) % 360 == pytest.approx((150 + 8 * step) * step / 10, abs=1e-3)


def test_a_morph_weight_blends_back():
    animator = animator_of(gambol.sample_model())
    face = animator.node("Face")
    face.weights["Blink"] = 0.8
    face.release("weights", fade=1)
    tick(0.25)
    assert animator.morph_weights("Face").tolist() == pytest.approx([0, 0.6])


def test_each_property_has_a_fade_of_its_own():
    animator, box = driven_box(position=(10, 0, 0), euler=(0, 80, 0), scale=3)
    box.release("position", fade=1)
    tick(0.25)
    box.release("euler", fade=0.5)
    tick(0.25)
    assert (x_of(animator), yaw_of(animator), box.scale.x) == pytest.approx((6, 40, 3))
    box.release("position")
    tick(0)
    assert (x_of(animator), yaw_of(animator)) == pytest.approx((2, 40))


def test_elements_that_were_not_driven_keep_following_the_clip():
    animator, box = driven_box({0: 0, 4: 4})
    gambol.Tween.to(1, "Box.position[y]", 8, 0.5)
    tick(0.5, 2)
    box.release(fade=1)
    tick(0.5)
    assert point(animator) == pytest.approx([1.5, 4, 0])


def test_a_release_may_be_repeated_and_a_new_value_takes_over():
    animator, box = driven_box(position=(10, 0, 0))
    for _ in range(2):
        box.release(fade=1)
        tick(0.25)
    assert x_of(animator) == pytest.approx(6)
    box.position.x += 14
    tick(0.1)
    assert x_of(animator) == pytest.approx(20)
    box.release(fade=2)
    tick(1)
    assert x_of(animator) == pytest.approx(11)


def test_one_held_node_is_released_while_those_below_it_stay_held():
    animator = animator_of(gambol.sample_model())
    places = np.array([(0.3, 1.3, 0.2), (0.3, 1.5, 0.3)])
    rest = point(animator, "LeftLowerArm")
    animator.set_pose(["LeftLowerArm", "LeftHand"], [glm.translate(glm.vec3(*place)) for place in places])
    animator.node("LeftLowerArm").release(fade=1)
    for seconds, left in ((0, 1), (0.75, 0.25), (1, 0)):
        tick(seconds)
        assert point(animator, "LeftLowerArm") == pytest.approx(rest + (places[0] - rest) * left, abs=1e-6)
        assert point(animator, "LeftHand") == pytest.approx(places[1], abs=1e-6)
    animator.node("LeftHand").release()
    tick(0)
    assert "outside_pose" not in animator.save()


def test_a_handle_reads_a_held_node_as_it_is_posed():
    animator, box = driven_box(position=(4, 0, 0))
    animator.set_pose(["Box"], [glm.translate(glm.vec3(10, 0, 0))], 0.5)
    tick(0)
    assert box.position.x == pytest.approx(7)
    animator.release_pose()
    tick(0)
    assert box.position.x == 4


def test_a_fade_rewinds_saves_and_counts_in_the_checksum():
    runtime = gambol.install()
    animator, box = driven_box(position=(10, 0, 0))
    driven = runtime.snapshot()
    box.release(fade=1)
    before = runtime.checksum()
    tick(0.25)
    fading, checksum, saved = runtime.snapshot(), runtime.checksum(), json.dumps(animator.save())
    assert checksum != before
    runtime.restore(driven)
    tick(0.25)
    assert x_of(animator) == 10
    runtime.restore(fading)
    assert runtime.checksum() == checksum
    tick(0.25)
    assert x_of(animator) == pytest.approx(6)
    esper.switch_world("loaded")
    loaded = animator_of(animator.model)
    loaded.load(json.loads(saved))
    assert gambol.install().checksum() == checksum
    tick(0.25)
    assert x_of(loaded) == pytest.approx(6)


def test_a_wrong_fade_or_property_changes_nothing():
    _, box = driven_box(position=(10, 0, 0))
    checksum = gambol.install().checksum()
    with pytest.raises(gambol.ArgumentError, match="fade"):
        box.release(fade=-1)
    with pytest.raises(gambol.UnknownNameError, match='did you mean "position"'):
        box.release("positon", fade=1)
    assert gambol.install().checksum() == checksum
