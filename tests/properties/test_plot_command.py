import importlib.util
import sys
from datetime import datetime

import pytest
from PIL import Image
from pyglm import glm
from support.command_line import gambol_command
from support.shared import conformance_model, missing

import gambol


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    if importlib.util.find_spec("matplotlib") is None:
        missing("matplotlib, of the plot extra, is not installed")
    monkeypatch.chdir(tmp_path)


def drawn(tmp_path, *arguments):
    """The picture as SVG, which names each text in a comment."""
    outcome = gambol_command("plot", *arguments, "-o", "out/picture.svg")
    assert outcome.status == 0, outcome.err
    return (tmp_path / "out/picture.svg").read_text()


def test_a_curve_gets_a_panel_for_each_value_and_its_names_stay_text(tmp_path):
    curve = gambol.Curve(r"$\broken{$", wrap="mirror")
    for time in (0, 1):
        key = curve.keyframe(time).value("tint", gambol.Color(255 * time, 0, 0)).value("_mood", f"${time}^$")
        key.value("when", datetime(2030, 1, 1 + time)).value("turn", glm.quat((0, time, 0)))
    (tmp_path / "lights.json").write_text(curve.to_json())
    picture = drawn(tmp_path, "lights.json")
    assert all(text in picture for text in ("tint", "_mood", "when", "turn", "$1^$", r"$\broken{$"))


def test_easings_are_drawn_to_a_file_named_after_them():
    assert gambol_command("plot", "Spring(0.3, 0.4)").out == "Wrote Spring_0_3_0_4.png\n"
    assert len(Image.open("Spring_0_3_0_4.png").getcolors(2**20)) > 10


def test_a_clips_channels_are_drawn(tmp_path):
    picture = drawn(tmp_path, conformance_model("Fox"), "--clip", "Run", "--node", "b_Hip_01")
    assert "Fox: Run" in picture and "b_Hip_01: translation" in picture and "b_Head_05" not in picture
    assert "baseColorFactor" in drawn(tmp_path, f"{conformance_model('AnimatedColorsCube')}#Animation/0")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["BackOutt"], 'did you mean "BackOut"'),
        (["absent.json"], "absent.json"),
        (["Linear", "--clip", "Run"], "choose from a model"),
        (["Linear", "-o", "a.txt"], ".png"),
        (["a.json", "b.json"], "one file at a time"),
    ],
)
def test_a_mistake_is_one_line_with_its_cause(arguments, cause):
    outcome = gambol_command("plot", *arguments)
    assert outcome.status == 1 and cause in outcome.err


def test_without_matplotlib_it_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "pip install matplotlib" in gambol_command("plot", "Linear").err
