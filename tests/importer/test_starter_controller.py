import json

import esper
import pytest
from support.characters import components
from support.command_line import gambol_command
from support.gltf_builder import GltfBuilder, keys, turn
from support.importing import imported

import gambol


@pytest.fixture
def starter(tmp_path):
    def make(*names):
        build = GltfBuilder()
        build.node()
        for name in names:
            build.clip(name, keys(0, "rotation", {0: turn("x", 0), 0.5: turn("x", 20), 1: turn("x", 0)}))
        imported(build.save(tmp_path / "a.glb"), tmp_path / "out")
        assert gambol_command("check", tmp_path / "out/a.cairnanimator")[::2] == (0, "")
        return json.loads((tmp_path / "out/a.cairnanimator").read_bytes())

    return make


def test_names_tell_which_clips_loop(starter):
    loops = ["Idle", "Gallop", "Swimming", "Jump_Loop", "Jump_Idle", "Pistol_Idle", "Dance"]
    once = ["Idle_HitReact_Left", "Jump_ToIdle", "Bite", "Attacking", "Stabbing", "Punches", "Dies", "Stand To Sit"]
    assert [state["Name"] for state in starter(*loops, *once)["States"] if state["Loop"]] == loops


@pytest.mark.parametrize(
    ("worse", "better"),
    [
        ("Idle_Sword", "Idle_Neutral"),
        ("swim-idle", "idle-lower"),
        ("Attack", "Swimming_Normal"),
        ("Sit Idle", "Breathing Idle"),
        ("Idle_HitReact", "Walk"),
        ("Sprint", "Running"),
    ],
)
def test_it_starts_in_the_plainest_clip(starter, worse, better):
    assert starter(worse, better)["Start"] == better


def test_speed_reaches_the_gaits_and_a_trigger_every_other_state(starter, tmp_path):
    controller = starter("Idle", "Walk", "Gallop", "1H Attack", "rig|Dance", "Speed", "not", "½")
    assert controller["Triggers"] == ["Idle", "Play_1H_Attack", "Dance", "Speed_2", "not_2", "Play_½"]
    gambol.install()
    animator = components(gambol.spawn(tmp_path / "out/a.glb", controller=tmp_path / "out/a.cairnanimator"))[1]
    states = []
    for trigger, seconds in ("Dance", 3), ("Play_1H_Attack", 0.5), (None, 1), ("Dance", 1), ("Idle", 1):
        if trigger:
            animator.trigger(trigger)
        esper.process(seconds)
        states.append(animator.state)
    animator.set("Speed", 5)
    esper.process(0.5)
    esper.process(0.5)
    assert [*states, animator.state] == ["rig|Dance", "1H Attack", "Idle", "rig|Dance", "Idle", "Gallop"]
