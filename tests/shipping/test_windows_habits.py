"""What Windows does to output and to paths. These pass anywhere, and `.ci/other-platforms` runs them under wine."""

import json
import os
import subprocess
import sys
from pathlib import PureWindowsPath

import esper
import pytest

import gambol


@pytest.fixture
def folder(tmp_path):
    """It holds the sample as hero.glb, with a clip whose name has a slash."""
    model = gambol.sample_model()
    gambol.save_model(tmp_path / "hero.glb", model, {"Walk": "Walk", "Moves/Run": "Run"})
    return tmp_path


def reference(folder, text):
    """What pathlib makes of it on Windows."""
    return folder / str(PureWindowsPath(text))


def test_redirected_output_and_errors_are_utf8(tmp_path):
    file = tmp_path / "歩く.cairnanimator"
    command = [sys.executable, "-m", "gambol", "graph", file]
    code_page = os.environ | ({} if sys.platform == "win32" else {"PYTHONIOENCODING": "cp1252"})

    def outcome():
        return subprocess.run(command, input=b"", capture_output=True, env=code_page)

    assert "歩く" in outcome().stderr.decode("utf-8")
    file.write_text(json.dumps({"States": [{"Name": "Détente", "Clip": "Idle"}, {"Name": "歩く", "Clip": "Walk"}]}))
    diagram = outcome().stdout.decode("utf-8")
    assert "Détente" in diagram and "歩く" in diagram


@pytest.mark.parametrize("part", ["Animation/Walk", "Animation/1", "Animation/Moves/Run", "Skeleton/0"])
def test_a_reference_made_with_pathlib_loads(folder, part):
    assert gambol.load(reference(folder, f"hero.glb#{part}")) is gambol.load(f"{folder / 'hero.glb'}#{part}")


def test_it_plays_saves_and_serves_a_controller(folder):
    run = str(reference(folder, "hero.glb#Animation/Moves/Run"))
    gambol.install()
    model = gambol.sample_model()
    for options in {"clip": run}, {"controller": {"States": [{"Name": "Running", "Clip": run}]}}:
        assert esper.component_for_entity(gambol.spawn(model, **options), gambol.Animator).clip.name == "Moves/Run"
    gambol.save_model(folder / "runner.glb", model, [run])
    assert [clip.name for clip in gambol.load_model(folder / "runner.glb").clips] == ["Moves/Run"]


def test_a_missing_clip_is_still_refused_with_the_nearest(folder):
    with pytest.raises(gambol.AssetError, match='did you mean "Moves/Run"'):
        gambol.load(reference(folder, "hero.glb#Animation/Moves/Rum"))
