import subprocess
import sys

import esper
import pytest
from support.gltf_builder import GltfBuilder, keys
from support.shared import CHECKOUT

import gambol
from gambol.testing import NotReachedError, fresh_world, run_for, run_until

CONTROLLER = {
    "Parameters": {"Speed": 0},
    "States": [
        {"Name": "Draw", "Clip": "Move", "Loop": False, "Events": [{"Time": 1, "Function": "Drawn"}]},
        {"Name": "Hold", "Clip": "Move", "Events": [{"Time": 0, "Function": "Breathe", "Args": ["in", 2]}]},
        {"Name": "Run", "Clip": "Move"},
    ],
    "Transitions": [{"From": "Draw", "To": "Hold", "AtEnd": True}, {"From": "Hold", "To": "Run", "When": "Speed > 3"}],
    "Layers": [
        {
            "Name": "Face",
            "States": [{"Name": "Blink", "Clip": "Move", "Speed": 2, "Loop": False}, {"Name": "Open"}],
            "Transitions": [{"From": "Blink", "To": "Open", "AtEnd": True}],
        }
    ],
}


def spawn():
    build = GltfBuilder()
    build.clip("Move", keys(build.node("Hips"), "translation", {0: (0, 0, 0), 1: (0, 0, 1)}))
    entity = gambol.spawn(gambol.load_model(build.glb()), controller=CONTROLLER)
    return entity, esper.component_for_entity(entity, gambol.Animator)


def test_a_fresh_world_is_empty_and_leaves_no_trace_even_after_an_error():
    outer, worlds = esper.create_entity("outer"), esper.list_worlds()
    with pytest.raises(KeyError), fresh_world() as runtime:
        assert (esper.get_component(str), gambol.install()) == ([], runtime)
        raise KeyError
    assert (esper.get_component(str), esper.list_worlds()) == ([(outer, "outer")], worlds)


@pytest.mark.parametrize(("seconds", "dt", "ticks"), [(1, 1 / 60, 60), (0.3, 0.1, 3), (1, 0.3, 4), (0, 0.1, 1)])
def test_run_for_lasts_exactly_as_long_as_asked(seconds, dt, ticks):
    trace = run_for(seconds, dt=dt)
    assert (trace.ticks, trace.seconds) == (ticks, pytest.approx(seconds))


@pytest.mark.parametrize("dt", [1 / 60, 0.3, 0.5, 2.5])
def test_the_trace_reads_the_same_at_any_step(dt):
    gambol.install()
    spawn()
    assert [" ".join(line.split()) for line in str(run_for(2.5, dt=dt)).splitlines()] == [
        "0.000 s entity 1 starts in Draw",
        "0.000 s entity 1 Face: starts in Blink",
        "0.500 s entity 1 Face: Blink -> Open",
        "1.000 s entity 1 Drawn() in Draw",
        "1.000 s entity 1 Draw -> Hold",
        "1.000 s entity 1 Breathe('in', 2) in Hold",
        "2.000 s entity 1 Breathe('in', 2) in Hold",
    ]


def test_times_are_on_the_worlds_clock_whatever_an_animators_speed(tmp_path):
    with fresh_world(asset_root=tmp_path) as runtime:
        runtime.time_scale = 0.5
        spawn()[1].speed = 4
        trace = run_for(0.7, dt=0.7)
        assert [entry.time for entry in trace if entry.name == "Hold"] == [pytest.approx(0.25)]
        assert (trace.seconds, runtime.asset_root) == (0.35, tmp_path)


def test_traces_join_and_filter_by_entity_and_layer():
    gambol.install()
    (first, animator), (second, _) = spawn(), spawn()
    trace = run_for(1.5)
    animator.play("Run")
    trace += run_for(1)
    assert (trace.states(first), trace.states(second)) == (["Draw", "Hold", "Run"], ["Draw", "Hold"])
    assert trace.states(first, layer="Face") == ["Blink", "Open"]
    assert (trace.events(first), trace.events(layer="Face")) == (["Drawn", "Breathe"], [])
    assert trace.ticks == 150


def test_run_until_stops_on_the_tick_that_makes_it_true():
    gambol.install()
    _, animator = spawn()
    assert run_until(lambda: animator.state == "Hold").ticks == 60
    assert run_until(lambda: animator.state == "Hold").ticks == 0


def test_a_timeout_shows_the_trace_and_the_condition_that_did_not_hold():
    gambol.install()
    _, animator = spawn()
    with pytest.raises(NotReachedError, match=r"(?s)after 2 s.*Draw -> Hold.*Speed > 3") as caught:
        run_until(lambda: animator.state == "Run", timeout=2)
    assert isinstance(caught.value, AssertionError)


@pytest.mark.parametrize("call", [lambda: run_for(-1), lambda: run_for(1, dt=0), lambda: run_until(True)])
def test_wrong_arguments_are_refused(call):
    with pytest.raises(gambol.GambolError):
        call()


def test_the_example_passes_its_own_tests_through_the_plugin(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    options = ["-q", "-p", "gambol.testing", "-p", "no:cacheprovider", "--confcutdir=examples"]
    command = [sys.executable, "-m", "pytest", *options, "examples/headless_simulation_test.py"]
    result = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, check=False)
    assert "5 passed" in result.stdout, result.stdout + result.stderr
