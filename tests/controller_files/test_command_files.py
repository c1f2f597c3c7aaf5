import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.command_line import gambol_command
from support.gltf_builder import GltfBuilder, keys
from support.shared import CHECKOUT

HERO = {
    "Parameters": {"Speed": 0, "Grounded": True},
    "Triggers": ["Hurt"],
    "Start": "Idle",
    "States": [
        {"Name": "Idle", "Clip": "Assets/Models/Hero.gltf#Animation/0", "Loop": True},
        {"Name": "Walk", "Clip": "Assets/Models/Hero.gltf#Animation/1", "Events": [{"Time": 0.4, "Function": "Step"}]},
        {"Name": "Flinch", "Clip": "Stand", "Loop": False},
    ],
    "Transitions": [
        {"From": "Any", "To": "Flinch", "When": "Hurt"},
        {"From": "Flinch", "To": "Idle", "AtEnd": True},
        {"From": "Idle", "To": "Walk", "When": "Speed > 0.1 and Grounded"},
    ],
    "Layers": [{"Name": "Upper", "States": [{"Name": "Rest"}, {"Name": "Höhe", "Clip": "Stand"}]}],
}
PATH = "Assets/Animators/Hero.cairnanimator"
WRITE = {"command": "animator.write", "path": PATH, "data": HERO}
SPAWN = {"command": "spawn", "name": "hero", "model": "Assets/Models/Hero.gltf", "controller": PATH}


@pytest.fixture
def run(tmp_path, monkeypatch):
    build = GltfBuilder()
    hips = build.node("Hips")
    build.clip("Stand", keys(hips, "translation", {0: (0, 1, 0), 1: (0, 1, 0)}))
    build.clip("Stride", keys(hips, "translation", {0: (0, 1, 0), 1: (0, 1, 2)}))
    build.save(tmp_path / "game/Assets/Models/Hero.gltf")
    monkeypatch.chdir(tmp_path / "game")

    def run(*commands, options=(), encode=str.encode):
        lines = (line if isinstance(line, str) else json.dumps(line, ensure_ascii=False) for line in commands)
        Path("script.jsonl").write_bytes(encode("\n".join(lines)))
        outcome = gambol_command("run", "script.jsonl", *options)
        answers = [json.loads(line) for line in outcome.out.splitlines()]
        assert outcome.status == (not all(answer["ok"] for answer in answers))
        assert all(answer["error"] in outcome.err for answer in answers if not answer["ok"])
        return answers

    return run


def test_write_makes_folders_and_a_file_with_the_same_data(run):
    (answer,) = run(WRITE)
    assert (answer["path"], len(answer["warnings"])) == (PATH, 1)
    assert json.loads(Path(PATH).read_text("utf-8")) == HERO


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"data": HERO | {"Start": "Idel"}}, 'Start: no state "Idel"; did you mean "Idle"?'),
        ({"data": {"States": [{"Name": "A", "Clip": "Gone.glb#Animation/0"}]}}, "Gone.glb"),
        ({"data": json.dumps(HERO)}, "data: expected a controller"),
        ({"model": "sample"}, 'no clip "Stand"'),
        ({"path": "../Hero.cairnanimator"}, "outside the asset root"),
        ({"path": "..\\Hero.cairnanimator"}, "outside the asset root"),
        ({"path": "link/Hero.cairnanimator"}, "outside the asset root"),
        ({"path": "Assets/Models/Hero.gltf"}, "must end in .cairnanimator"),
        ({"path": f"{PATH}/a.cairnanimator"}, "cannot be written"),
        ({"path": "a\0.cairnanimator"}, "cannot be used"),
        ({"path": 3}, "path: expected text"),
    ],
)
def test_a_refused_write_leaves_every_file_whole(run, tmp_path, change, cause):
    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".jsonl"}

    (tmp_path / "elsewhere").mkdir()
    Path("link").symlink_to(tmp_path / "elsewhere")
    run(WRITE)
    before = files()
    (answer,) = run(WRITE | change, WRITE | {"path": "Later.cairnanimator"})
    assert answer["error"].startswith("script.jsonl: line 1: ")
    assert cause in answer["error"]
    assert files() == before


def test_paths_start_at_the_root(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run(WRITE, SPAWN, options=["--root", "game"])[1]["state"] == "Idle"
    assert (tmp_path / "game" / PATH).exists()


def test_a_whole_simulation_can_be_scripted(run):
    *_, walked, placed, _, flinched, recovered, _, _, explained, _ = run(
        WRITE,
        SPAWN | {"position": [5, 0, 0], "root_motion": True},
        {"command": "tick", "dt": 0.5},
        {"command": "set", "name": "Speed", "value": 1},
        {"command": "tick", "seconds": 1.5, "dt": 0.4},
        {"command": "query", "entity": "hero", "nodes": ["Hips"]},
        {"command": "trigger", "name": "Hurt"},
        {"command": "tick", "count": 2, "dt": 0.125},
        {"command": "tick", "until": "Idle", "dt": 0.25},
        {"command": "play", "state": "Höhe", "layer": "Upper"},
        {"command": "expect", "state": "Höhe", "layer": "Upper"},
        {"command": "explain"},
        {"command": "delete"},
    )
    assert (walked["time"], walked["ticks"]) == (2, 4)
    assert walked["states"] == [{"time": 0.5, "entity": "hero", "layer": "Base", "from": "Idle", "to": "Walk"}]
    assert [(event["time"], event["name"]) for event in walked["events"]] == [(0.9, "Step"), (1.9, "Step")]
    assert (placed["state"], placed["time"], placed["parameters"]) == ("Walk", 0.5, {"Speed": 1, "Grounded": True})
    assert (placed["position"], placed["nodes"]) == (pytest.approx([5, 0, 3]), {"Hips": pytest.approx([5, 1, 3])})
    assert placed["layers"]["Upper"]["state"] == "Rest"
    assert [change["to"] for change in flinched["states"]] == ["Flinch"]
    assert (recovered["time"], recovered["ticks"]) == (3, 3)
    assert any("Hurt" in line for line in explained["explanation"])


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ('{"command": "tick",', "a command is written on one line"),
        ('{"command": "tick", "dt": 1, "dt": 2}', "given twice"),
        ("[1]", "expected an object that names its command"),
        ({"command": "tik"}, 'did you mean "tick"'),
        ({"command": "tick", "secs": 1}, 'did you mean "seconds"'),
        ({"command": "tick", "dt": -1}, "dt: expected a number of 0 or more"),
        ({"command": "tick", "count": 1.5}, "a whole number"),
        ({"command": "tick", "seconds": 1e300}, "more than 1,000,000 ticks"),
        ({"command": "tick", "seconds": 1, "dt": 0}, "more than 1,000,000 ticks"),
        ({"command": "tick", "until": "Wlak"}, 'did you mean "Walk"'),
        ({"command": "tick", "until": "Walk", "seconds": 0.1}, "Speed > 0.1"),
        ({"command": "expect", "state": "Walk"}, 'expected "Walk", but it is in "Idle"'),
        ({"command": "expect", "state": "Rest", "layer": "Uper"}, 'did you mean "Upper"'),
        ({"command": "set", "name": "Sped", "value": 1}, 'did you mean "Speed"'),
        ({"command": "set", "name": "Speed", "value": "1"}, "without quotes"),
        ({"command": "set", "name": "Speed"}, '"value" is missing'),
        ({"command": "query", "entity": "heor"}, 'did you mean "hero"'),
        ({"command": "query", "nodes": [{}]}, "no node"),
        (SPAWN, "already called"),
        ({"command": "spawn", "position": [1, 2]}, "three finite numbers"),
        ({"command": "spawn", "root_motion": "Nobody"}, 'no node "Nobody"'),
        ({"command": "spawn", "model": "Gone.glb"}, "Gone.glb"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_failure_names_its_line_and_harms_no_later_command(run, command, cause):
    answers = run(WRITE, "", SPAWN, command, {"command": "tick"}, {"command": "query"}, options=["--keep-going"])
    assert [answer["ok"] for answer in answers] == [True, True, False, True, True]
    assert answers[2]["error"].startswith("script.jsonl: line 4")
    assert cause in answers[2]["error"]


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_notepad_files_comments_and_other_letter_case_give_the_same_answers(run, ending):
    plain = run(WRITE, "", SPAWN, {"command": "query"})
    shouted = {"Command": "Animator.Write", "PATH": PATH.replace("/", "\\"), "Data": HERO}
    saved = run(
        shouted,
        "# a note",
        SPAWN,
        ' {"command": "QUERY"} ',
        encode=lambda t: t.replace("\n", ending).encode("utf-8-sig"),
    )
    assert saved == plain


def test_every_option_reaches_the_animator(run):
    blend = {"X": "Speed", "Clips": [{"Clip": "Walk", "X": 0}, {"Clip": "Run", "X": 1}]}
    controller = {
        "Parameters": {"Speed": 0},
        "Triggers": ["Go"],
        "States": [{"Name": "Wait", "Clip": "Idle"}, {"Name": "Move", "Blend": blend}],
        "Transitions": [{"From": "Wait", "To": "Move", "When": "Go and Speed > 0.5"}],
    }
    *_, moving, fan, _, _, restarted, ambiguous = run(
        {"command": "spawn", "controller": controller},
        {"command": "spawn", "name": "fan", "clip": 0, "rotation": [0, 90, 0], "scale": 2},
        {"command": "set", "entity": 1, "name": "Speed", "value": 1, "damping": 0.2},
        {"command": "trigger", "entity": 1, "name": "Go", "hold": 1},
        {"command": "play", "entity": "fan", "state": "Wave", "fade": 0.1, "inertial": True},
        {"command": "seek", "entity": "fan", "time": 0.25},
        {"command": "tick", "seconds": 0.3},
        {"command": "query", "entity": 1},
        {"command": "query", "entity": "fan"},
        {"command": "play", "entity": 1, "state": "Move", "restart": True},
        {"command": "tick", "dt": 0},
        {"command": "query", "entity": 1},
        {"command": "query"},
    )
    assert moving["state"] == "Move"
    assert 0.5 < moving["clips"]["Run"] == pytest.approx(moving["parameters"]["Speed"], abs=1e-6)
    assert (moving["parameters"]["Speed"] < 1, moving["time"] > 0, restarted["time"]) == (True, True, 0)
    assert (fan["state"], fan["time"], fan["rotation"]) == ("Wave", 0.55, pytest.approx([0, 90, 0], abs=1e-3))
    assert '"entity" is missing' in ambiguous["error"]


def test_an_overflow_still_gives_valid_json(run):
    far = {"command": "spawn", "position": [0, 3e38, 0], "scale": 3e38}
    assert run(far, {"command": "query", "nodes": ["Head"]})[1]["nodes"]["Head"][1] is None


def test_other_encodings_are_refused_with_the_cause(run):
    assert "save it as UTF-8" in run(WRITE, encode=lambda text: text.encode("utf-16"))[0]["error"]


def test_the_documented_file_runs(run):
    page = (CHECKOUT / "docs/command-files.md").read_text("utf-8")
    answers = run(*re.search(r"```jsonl\n(.*?)```", page, re.DOTALL)[1].splitlines())
    assert [answer["ok"] for answer in answers] == [True] * 6
    assert json.dumps(answers[1]) in page


def test_standard_input_is_answered_before_it_ends(run):
    command = [sys.executable, "-m", "gambol", "run", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        print(json.dumps(WRITE), file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["ok"]
        assert process.poll() is None
    assert process.returncode == 0
