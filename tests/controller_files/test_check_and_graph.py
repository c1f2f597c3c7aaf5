import json
import re

import pytest
from support.command_line import gambol_command

from gambol.assets.sample import sample_controller, sample_glb

LAYERED = {
    "Parameters": {"Speed": 0, "Aim": 1},
    "Triggers": ["Greet"],
    "States": [
        {"Name": "Idle", "Clip": "Hero.glb#Animation/Idle"},
        {"Name": "Move", "Blend": {"X": "Speed", "Clips": [{"Clip": "Walk", "X": 1}, {"Clip": "Run", "X": 3}]}},
    ],
    "Transitions": [
        {"From": "Idle", "To": "Move", "When": "Speed > 0.1", "Fade": 0.2, "Mode": "Inertial"},
        {"From": "Any", "To": "Idle", "When": "Speed <= 0.1"},
    ],
    "Layers": [
        {
            "Name": "Upper",
            "Mask": ["Chest"],
            "Weight": "Aim",
            "States": [{"Name": "Idle"}, {"Name": "Wave", "Clip": "Wave", "Loop": False}],
            "Transitions": [
                {"From": "Idle", "To": "Wave", "When": "Greet"},
                {"From": "Wave", "To": "Idle", "AtEnd": True},
            ],
        }
    ],
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Hero.glb").write_bytes(sample_glb())


def save(data, name="Hero.cairnanimator"):
    with open(name, "w") as file:
        json.dump(data, file)
    return name


def test_sound_controllers_pass_in_silence():
    files = save(LAYERED), save(sample_controller(), "Sample.cairnanimator")
    outcome = gambol_command("check", *files, "--model", "Hero.glb", "--strict")
    assert outcome == (0, "Hero.cairnanimator: ok\nSample.cairnanimator: ok\n", "")


def test_without_a_model_check_says_what_it_could_not_check():
    assert "give --model" in gambol_command("check", save(LAYERED)).out


def test_no_kind_of_mistake_hides_another():
    data = json.loads(json.dumps(LAYERED).replace("Speed > 0.1", "Sped > 0.1").replace("Chest", "Chets"))
    data["States"][0]["Clip"] = "Gone.glb#Animation/0"
    data["States"][1]["Blend"]["Clips"][0]["Clip"] = "Wlak"
    data["States"][1]["Blend"]["Clips"][1]["Events"] = [{"Time": 9, "Function": "OnFootstep"}]
    data["Layers"][0]["States"].append({"Name": "Orphan"})
    outcome = gambol_command("check", save(data), "--model", "Hero.glb")
    assert (outcome.status, outcome.out) == (1, "Hero.cairnanimator: 4 mistakes, 2 warnings\n")
    assert [tuple(line.split(": ")[:3:2]) for line in outcome.err.splitlines()] == [
        ("error", "States[0].Clip"),
        ("error", "Transitions[0].When"),
        ("error", "States[1].Blend.Clips[0].Clip"),
        ("error", "Layers[0].Mask"),
        ("warning", "States[1].Blend.Clips[1]"),
        ("warning", "Layers[0].States[2]"),
    ]


def test_warnings_fail_only_a_strict_check():
    states = [{"Name": "A", "Clip": "Hero.glb#Animation/0", "Loop": False}, {"Name": "B"}]
    moves = [{"From": "A", "To": "B", "After": 2}, {"From": "B", "To": "A"}, {"From": "B", "To": "A", "Fade": 1}]
    file = save({"States": states, "Transitions": moves})
    outcome = gambol_command("check", file)
    assert outcome.status == 0
    assert "Transitions[0].After: is a share of the clip" in outcome.err
    assert "Transitions[2]: is never taken, because Transitions[1]" in outcome.err
    assert gambol_command("check", file, "--strict").status == 1


@pytest.mark.parametrize(
    "bad",
    [
        [],
        {"States": [], "Transitions": [{"From": "A", "To": "B", "After": 2}]},
        {"States": [7, {"Name": "A", "Blend": 3}], "Layers": [{"Mask": [1, ""], "States": {}}, None]},
    ],
)
def test_one_bad_file_does_not_stop_the_others(bad):
    outcome = gambol_command("check", save(bad, "Bad"), "Absent", "Hero.glb", save(LAYERED), "-m", "Hero.glb")
    assert outcome.status == 1
    assert outcome.out.splitlines()[1:] == ["Absent: 1 mistake", "Hero.glb: 1 mistake", "Hero.cairnanimator: ok"]


def test_references_are_found_beside_the_controller_and_under_the_root(tmp_path):
    (tmp_path / "Animators").mkdir()
    (tmp_path / "Animators/Near.glb").write_bytes(sample_glb())
    states = [{"Name": "A", "Clip": "Near.glb#Animation/0"}, {"Name": "B", "Clip": "Hero.glb#Animation/0"}]
    file = save({"States": states}, "Animators/A.cairnanimator")
    assert gambol_command("check", file).status == 0
    assert "States[1].Clip" in gambol_command("check", file, "--root", "Animators").err


def test_the_graph_shows_blends_layers_and_the_order_of_transitions(tmp_path):
    (tmp_path / "Hero.glb").unlink()
    outcome = gambol_command("graph", save(LAYERED))
    lines = [line.strip() for line in outcome.out.splitlines()]
    assert (outcome.status, lines[0]) == (0, "stateDiagram-v2")
    assert {
        'state "Move<br>blend by Speed of Walk, Run" as Move',
        "[*] --> s0_0",
        "s0_0 --> Move : (1) Speed > 0.1, inertial 0.2 s",
        "every_0 --> s0_0 : (2) Speed <= 0.1",
        'state "Upper (weight Aim, mask Chest)" as layer_1',
        "Wave --> s1_0 : (2) at end",
    } <= set(lines)


def test_names_stay_text_in_a_graph():
    names = ["state", 'a"b', "x --> y", "<b>", "%%{init}%%", "direction LR", "a:b;c", "[*]", "A\nB", "`x`", "Höhe"]
    moves = [{"From": "Any", "To": name} for name in names]
    out = gambol_command("graph", save({"States": [{"Name": name} for name in names], "Transitions": moves})).out
    labels = re.findall(r'^ +state "((?:[\w >-]|#\d+;)+)<br>no clip" as s0_\d+$', out, re.MULTILINE)
    assert [re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) for label in labels] == [
        name.replace("\n", " ") for name in names
    ]
    assert out.count("-->") == len(names) + 1
    assert "direction" not in out
