import esper
import numpy as np
import pytest
from support.characters import components, tick
from support.gltf_builder import GltfBuilder, keys, turn
from support.importing import puppet
from support.shared import conformance_model

import gambol

DT = 1 / 30


def in_the_world(entity):
    transform, animator, _ = components(entity)
    return animator.node_matrices @ np.array(transform.world_matrix).T


def test_a_recording_holds_the_final_pose_and_the_entitys_motion_from_where_it_began():
    gambol.install()
    model = gambol.sample_model()
    hero = gambol.spawn(model, clip="Walk", position=(5, 0, 1), rotation=(0, 40, 0), scale=2)
    esper.add_component(hero, gambol.IK(gambol.LookAt("Head", (9, 3, 2))))
    transform, animator, _ = components(hero)
    tick(DT)
    start = np.array(transform.world_matrix).T
    seen = [in_the_world(hero)]
    with gambol.record(hero) as recording:
        animator.play("Wave", fade=0.3)
        for _ in range(20):
            transform.position.x += 0.1
            transform.euler.y += 2
            tick(DT)
            seen.append(in_the_world(hero))
    tick(DT)
    assert recording.clip.duration == pytest.approx(20 * DT) and recording.clip is recording.clip
    assert np.allclose(model.sample(recording.clip, np.arange(21) * DT) @ start, seen, atol=1e-4)


@pytest.mark.parametrize("name", ["sample", "CesiumMan", "Fox"])
def test_root_motion_takes_the_recorded_travel_back_out(name):
    gambol.install()
    model = gambol.sample_model() if name == "sample" else gambol.load_model(conformance_model(name))
    actor = gambol.spawn(model, clip=0)
    with gambol.record(actor) as recording:
        for _ in range(15):
            components(actor)[0].position.z += 4
            tick(DT)
    double = gambol.spawn(model, clip=recording.clip)
    transform, animator, _ = components(double)
    animator.loop = False
    animator.root_motion = True
    tick(DT, 15)
    joints = np.unique(model.palette_nodes[model.meshes[0].joints[model.meshes[0].weights > 0]])  # that move the skin
    assert transform.position.z == pytest.approx(60, abs=1)
    assert np.allclose(in_the_world(double)[joints], model.sample(recording.clip, [9])[0, joints], atol=2e-3)


def test_morphs_and_pointers_are_recorded_and_what_rests_gets_no_keys():
    gambol.install()
    entity = gambol.spawn(gambol.load_model(puppet().glb()), clip="Kick")
    with gambol.record(entity) as recording:
        components(entity)[1].node("Leg").weights["Slide"] = 1
        tick(0.25, 2)
    channels = {(channel.node, channel.path): channel.values[-1].tolist() for channel in recording.clip.channels}
    assert channels.keys() == {(0, "translation"), (1, "rotation"), (2, "weights"), (-1, "pointer")}
    assert (channels[2, "weights"], channels[-1, "pointer"]) == ([0, 1], [1, 0.5, 0.5, 1])


def test_mirrored_and_vanishing_nodes_are_recorded():
    gambol.install()
    build = GltfBuilder()
    arm = build.node("Arm", scale=(1, -2, 1))
    build.node("Hand", parent=arm, translation=(0, 1, 0))
    build.clip(
        "Fold", keys(arm, "scale", {0: (1, -2, 1), 1: (0, 0, 0), 2: (1, 1, 1)}), keys(1, "rotation", {0: turn("x", 30)})
    )
    model = gambol.load_model(build.glb())
    with gambol.record(gambol.spawn(model, clip="Fold")) as recording:
        tick(0.5, 3)
    times = [0, 0.5, 1, 1.5]
    assert np.allclose(model.sample(recording.clip, times), model.sample("Fold", times), atol=1e-5)


def test_a_pause_a_rewind_and_a_death_leave_one_key_for_each_moment():
    runtime = gambol.install()
    hero = gambol.spawn(gambol.sample_model(), clip="Walk")
    with gambol.record(hero) as recording:
        tick(0.25)
        tick(0)
        snapshot = runtime.snapshot()
        tick(0.125, 3)
        runtime.restore(snapshot)
        tick(0.5)
        esper.delete_entity(hero)
        tick(0.5)
    assert recording.clip.channels[0].times.tolist() == [0, 0.25, 0.75]


def test_mistakes_are_refused_at_the_call():
    with pytest.raises(gambol.ArgumentError, match="has no Animator"):
        gambol.record(esper.create_entity(gambol.Transform()))
    with pytest.raises(gambol.ArgumentError, match="does not exist"):
        gambol.record(99)
    with pytest.raises(gambol.ArgumentError, match="nothing is recorded yet"):
        _ = gambol.record(gambol.spawn(gambol.sample_model())).clip
