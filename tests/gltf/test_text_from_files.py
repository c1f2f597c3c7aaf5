"""Names and paths in a file stay text: they forge no line of a message, and reach no server."""

import io
import json
import os
from pathlib import Path

import esper
import pytest
from support.characters import animator_of, event, sliders, state, way
from support.command_line import gambol_command

import gambol
import gambol.testing

SHARES = [
    r"\\studio.invalid\art\skin.glb",
    r"//studio.invalid/art/skin.glb",
    r"/\studio.invalid/art/skin.glb",
    r"\/studio.invalid\art\skin.glb",
    r"\\?\UNC\studio.invalid\art\skin.glb",
    r"\\.\UNC\studio.invalid\art\skin.glb",
    r"\??\UNC\studio.invalid\art\skin.glb",
    r" \\studio.invalid\art\skin.glb",
]
URIS = [
    "%5C%5Cstudio.invalid%5Cart%5Cskin.glb",
    "%2f%2fstudio.invalid/art/skin.glb",
    "/%5Cstudio.invalid/art/skin.glb",
    "file://studio.invalid/art/skin.glb",
    "smb://studio.invalid/art/skin.glb",
]


@pytest.fixture
def reached(monkeypatch):
    """The made-up paths that would have gone to the operating system. None does."""
    paths = []

    def mock(owner, name):
        real = getattr(owner, name)

        def call(path, *args, **kwargs):
            if "studio.invalid" not in str(path):
                return real(path, *args, **kwargs)
            paths.append(str(path))
            raise FileNotFoundError(path)

        monkeypatch.setattr(owner, name, call)

    for owner, name in (
        (Path, "resolve"),
        (os.path, "realpath"),
        (os, "stat"),
        (os, "lstat"),
        (os, "open"),
        (io, "open"),
    ):
        mock(owner, name)
    return paths


@pytest.mark.parametrize("uri", SHARES + URIS)
def test_a_uri_of_a_network_share_never_reaches_the_system(uri, reached):
    material = {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}
    textured = {"asset": {}, "images": [{"uri": uri}], "textures": [{"source": 0}], "materials": [material]}
    assert "the network is never used" in gambol.load_model(json.dumps(textured).encode()).repairs[0]
    assert reached == []


@pytest.mark.parametrize("path", SHARES)
def test_nor_does_a_controllers_reference_to_one(path, reached):
    with pytest.raises(gambol.AssetError, match="network share"):
        gambol.Animator(sliders(Go=1), controller={"States": [state("Go", f"{path}#Animation/0")]})
    assert reached == []


@pytest.mark.parametrize("path", SHARES)
def test_nor_does_a_command_files(path, reached, tmp_path):
    write = {"command": "animator.write", "path": "A.cairnanimator", "data": {"States": [{"Name": "A"}]}}
    for commands in (
        [{"command": "spawn", "model": path}],
        [{"command": "spawn", "controller": path}],
        [{"command": "spawn", "clip": f"{path}#Animation/0"}],
        [{"command": "spawn"}, {"command": "play", "state": f"{path}.vrma"}],
        [write | {"path": f"{path}.cairnanimator"}],
        [write | {"model": path}],
    ):
        (tmp_path / "script.jsonl").write_text("\n".join(map(json.dumps, commands)))
        assert "network share" in gambol_command("run", tmp_path / "script.jsonl", "--root", tmp_path)[1]
    assert reached == []


@pytest.mark.parametrize("line_break", ["\n", "\r", "\x0b", "\x85", "\u2028"])
def test_a_name_cannot_start_a_line_of_a_message(line_break, caplog):
    name = f"a{line_break}Forged"
    model = sliders(**{name: 1})
    controller = {
        "States": [state(name, Events=[event(0.1, name)]), state("B", name)],
        "Transitions": [way(name, "B", "false")],
    }
    animator = animator_of(model, controller=controller)
    esper.add_component(1, gambol.Scripts())
    trace = gambol.testing.run_for(0.2)
    texts = [str(trace), *map(str, trace), animator.explain(), caplog.text]
    for mistake in (
        lambda: model.clip("zzz"),
        lambda: animator.play("zzz"),
        lambda: animator.add_event(name, 5, "Late"),
        lambda: gambol.Animator(model, controller={"States": [state("One"), state("Two")]}),
        lambda: gambol.testing.run_until(lambda: False, timeout=1),
    ):
        with pytest.raises(gambol.GambolError) as error:
            mistake()
        texts.append(str(error.value))
    for text in texts:
        assert "Forged" in text and not any(line.startswith("Forged") for line in text.splitlines())
    assert len(texts[-2].splitlines()) == 2  # one for each mistake
