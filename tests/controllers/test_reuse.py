"""Clip overrides, and groups of states."""

import json

import jsonschema
import pytest
from pytest import approx
from support.characters import animator_of, sliders, state, tick, way, x_of
from support.command_line import gambol_command
from support.shared import CHECKOUT

import gambol

MODEL = sliders(A=0, B=10, C=20, Go={0: 0, 1: 4}, Slow={0: 0, 2: 8})
PLAIN = {"States": [state("Attack", "Go"), state("Rest", "A"), state("Again", "Go")]}


def test_an_override_replaces_a_clip_wherever_the_controller_names_it_for_one_animator():
    slow, plain = animator_of(MODEL, controller=PLAIN, overrides={"Go": "Slow"}), animator_of(MODEL, controller=PLAIN)
    tick(1.5)
    assert (x_of(slow), x_of(plain), slow.clip.name, slow.controller) == (6, 2, "Slow", plain.controller)
    slow.play("Again")
    assert slow.clip is slow.overrides["Go"] and slow._instance.graph is plain._instance.graph


def test_changing_overrides_in_mid_fade_keeps_states_phases_and_the_fade():
    animator = animator_of(MODEL, controller=PLAIN)
    animator.play("Rest", fade=1)
    tick(0.25)
    for overrides, x in ({"Go": MODEL.clip("Slow")}, 1.5), ({"A": "B"}, 3.25), (None, 0.75):
        animator.overrides = overrides
        tick(0)
        assert (animator.state, animator.phase, animator.fading, x_of(animator)) == ("Rest", 0.25, True, approx(x))


def test_overrides_rewind_save_and_count_in_the_checksum():
    animator, resumed, runtime = *(animator_of(MODEL, controller=PLAIN) for _ in range(2)), gambol.install()
    snapshot, checksum = runtime.snapshot(), runtime.checksum()
    animator.overrides = {"A": "B"}
    assert runtime.checksum() != checksum
    saved = json.dumps(animator.save())
    runtime.restore(snapshot)
    resumed.load(json.loads(saved))
    assert (dict(animator.overrides), resumed.overrides["A"].name) == ({}, "B")


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [({"Goo": "A"}, 'no clip "Goo"; did you mean "Go"'), ({"Go": "Slo"}, 'did you mean "Slow"'), (["Go"], "map names")],
)
def test_a_wrong_override_is_refused_and_changes_nothing(overrides, cause):
    animator = animator_of(MODEL, controller=PLAIN, overrides={"A": "B"})
    with pytest.raises(gambol.GambolError, match=cause):
        animator.overrides = overrides
    assert list(animator.overrides) == ["A"]


FLIP = {
    "Name": "Flip",
    "States": [state("Tuck", "B"), state("Open", "C")],
    "Transitions": [way("Tuck", "Ground", "Go == 6")],
}
AIR = {
    "Name": "Air",
    "Start": "Rise",
    "States": [state("Fall", "C"), state("Rise", "B"), FLIP],
    "Transitions": [way("Rise", "Fall", "Go == 2 or Go == 3"), way("Any", "Flip", "Go == 4")],
}
GROUPED = {
    "Parameters": {"Go": 0},
    "States": [state("Ground", "A"), AIR],
    "Transitions": [way("Any", "Air", "Go == 1"), way("Air", "Ground", "Go == 3"), way("Air", "Air.Fall", "Go == 5")],
}


@pytest.mark.parametrize(
    ("values", "states"),
    [
        ([1, 2, 1, 3], ["Air.Rise", "Air.Fall", "Ground"]),
        ([1, 3], ["Air.Rise", "Ground"]),
        ([4, 1, 4, 4, 3], ["Air.Rise", "Air.Flip.Tuck", "Ground"]),
        ([1, 4, 5, 5], ["Air.Rise", "Air.Flip.Tuck", "Air.Fall"]),
        ([1, 4, 6], ["Air.Rise", "Air.Flip.Tuck", "Ground"]),
    ],
)
def test_a_group_is_entered_at_its_start_and_left_from_any_member_outermost_first(values, states):
    animator, entered = animator_of(MODEL, controller=GROUPED), []
    tick(0)
    for value in values:
        animator.set("Go", value)
        tick(0.1)
        entered += [change.state for change in gambol.install().state_changes]
    assert entered == states


def test_play_and_start_take_a_group():
    animator = animator_of(MODEL, controller=GROUPED | {"Start": "Air.Flip"})
    assert animator.state == "Air.Flip.Tuck"
    animator.play("Air")
    assert animator.state == "Air.Flip.Tuck"
    animator.play("Air", restart=True)
    assert (
        animator.state
        == "Air.Rise"
        == animator_of(MODEL, controller=GROUPED | {"States": [AIR, state("Ground", "A")]}).state
    )
    tick(0, 2)
    assert "Transitions[1] Air -> Ground" in animator.explain()
    assert "States[1].Transitions[1] Air.Any -> Air.Flip" in animator.explain()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"Start": "Rize"}, r'States\[1\].Start: no state "Rize"; did you mean "Rise"'),
        ({"Start": "Ground"}, "one of the group's own states"),
        ({"Clip": "A"}, r"States\[1\].Clip: a group plays nothing itself"),
        ({"States": None}, "only in a group"),
        ({"States": []}, "needs at least one state"),
    ],
)
def test_a_wrong_group_is_refused_with_its_place(change, cause):
    with pytest.raises(gambol.AssetError, match=cause):
        gambol.Animator(MODEL, controller=GROUPED | {"States": [state("Ground", "A"), AIR | change]})


def test_the_schema_check_and_graph_know_groups_and_windows(tmp_path):
    source = GROUPED | {"States": [state("Ground", "A", Windows=[{"Name": "Safe", "Phase": [0, 0.5]}]), AIR]}
    jsonschema.validate(source, json.loads((CHECKOUT / "assets/controller/cairnanimator.schema.json").read_text()))
    (path := tmp_path / "Hero.cairnanimator").write_text(json.dumps(source))
    _, out, err = gambol_command("check", path)
    assert 'States[1].States[2].States[1]: "Air.Flip.Open" is unreachable' in " ".join((out + err).split())
    lines = [line.strip() for line in gambol_command("graph", path)[1].splitlines()]
    assert {'state "Air" as group_0_1', "state group_0_1 {", "group_0_1 --> Ground : (2) Go == 3"} <= set(lines)
    assert any("window Safe" in line for line in lines)
