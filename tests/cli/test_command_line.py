import json
import os
import pkgutil
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.command_line import gambol_command
from support.gltf_builder import GltfBuilder, keys
from support.importing import png, puppet

import gambol
from gambol.assets.sample import sample_glb
from gambol.tools import commands

COMMANDS = [found.name.rstrip("_") for found in pkgutil.iter_modules(commands.__path__) if found.name[0] != "_"]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_is_listed_and_has_help_with_an_example(name):
    assert f"\n  {name} " in gambol_command("--help").out
    status, out, _ = gambol_command(name, "--help")
    assert status == 0 and f"gambol {name}" in out.partition("Example")[2]


def test_the_list_of_commands_cuts_no_summary_short():
    assert "..." not in gambol_command("--help").out.partition("Commands:")[2]


def test_the_module_runs_as_a_program_and_gives_its_version():
    done = subprocess.run([sys.executable, "-m", "gambol", "--version"], capture_output=True, text=True, check=True)
    assert done.stdout.startswith("gambol ")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["play", "absent.glb"], "absent.glb: cannot be read"),
        (["play", "cut.glb"], "cut.glb"),
        (["play", "notes.txt"], "notes.txt"),
        (["play", "."], "folder"),
        (["play", "hero.glb", "--clip", "Wlak"], 'did you mean "Walk"'),
        (["play", "hero.glb", "--clip", "9"], "it has 8"),
        (["play", "hero.glb", "--clip", "[bold]x\x1b[2J"], "[bold]x\\x1b[2J"),
        (["play", "hero.glb", "-o", "hero.glb"], "must end in .gif"),
        (["render", "hero.glb", "-o", "out.mp4"], "must end in .gif or .png"),
        (["render", "hero.glb", "-o", "notes.txt/out.png", "--size", "32"], "cannot be written"),
        (["render", "hero.glb", "-o", "out.png", "--hide", "Fase"], 'did you mean "Face"'),
        (["render", "hero.glb", "-o", "out.png", "--yaw", "nan"], "finite"),
        (["render", "hero.glb", "-o", "out.gif", "--size", "2000", "--frames", "5000"], "too many"),
        (["demo", "-o", "hero.glb"], "must end in .gif"),
        (["play", "hero.glb#Animation/Wlak"], 'did you mean "Walk"'),
        (["play", "hero.glb", "--clip", "absent.glb#Animation/0"], "absent.glb: cannot be read"),
        (["graph", "hero.glb"], "is a model, not a controller"),
        (["run", "absent.jsonl"], "absent.jsonl: no such file"),
        (["import", "hero.glb", "-o", "small.glb"], "-o takes the folder"),
    ],
)
def test_a_mistake_is_one_plain_line_and_changes_no_file(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"hero.glb": sample_glb(), "cut.glb": sample_glb()[:50_000], "notes.txt": b"hello"}
    for name, content in files.items():
        Path(name).write_bytes(content)
    status, out, err = gambol_command(*arguments)
    lines = [line for line in err.splitlines() if not re.search("is compiling|^Compiled", line)]
    assert (status, out, len(lines)) == (1, "", 1) and lines[0].startswith("error: ") and cause in lines[0]
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_a_wrong_option_is_refused_with_the_right_one():
    status, _, err = gambol_command("play", "x.glb", "--clp", "Run")
    assert status == 2 and "--clip" in err


def test_warmup_names_the_folder_that_it_filled():
    status, out, _ = gambol_command("warmup")
    assert status == 0 and str(gambol.warmup()) in out and any(gambol.warmup().iterdir())


def test_compiling_is_told_as_news_and_warmup_covers_the_previews(tmp_path):
    cache = shutil.copytree(gambol.warmup(), tmp_path / "cache", ignore=shutil.ignore_patterns("gambol.tools.*", ".*"))

    def stderr_of(*arguments):
        command, environment = [sys.executable, "-m", "gambol", *arguments], {"GAMBOL_CACHE_DIR": str(cache)}
        done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=True)
        return done.stderr

    assert stderr_of("warmup").startswith("Gambol is compiling")
    assert stderr_of("render", puppet().save(tmp_path / "a.glb"), "-o", tmp_path / "a.png", "--size", "32") == ""


@pytest.mark.parametrize(
    "arguments",
    [
        ["hero.glb#Animation/Jump"],
        ["hero.glb#Animation/3"],
        ["hero.glb", "--clip", "hero.glb#Animation/Jump"],
        ["hero.glb", "--clip", "#Animation/Jump"],
        ["hero.glb", "--clip", "clips/other.glb#Animation/Jump"],
        ["hero.glb", "--clip", "clips/other.glb#Animation/Jump", "--root", "clips"],
    ],
)
def test_a_reference_as_inspect_prints_it_names_a_clip(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("clips").mkdir()
    for name in "hero.glb", "clips/other.glb":
        Path(name).write_bytes(sample_glb())
    small = ["--size", 48, "--frames", 3]
    gambol_command("render", "hero.glb", "--clip", "Jump", "-o", "named.png", *small)
    outcome = gambol_command("render", *arguments, "-o", "referred.png", *small)
    assert outcome.status == 0, outcome.err
    assert Path("referred.png").read_bytes() == Path("named.png").read_bytes()


@pytest.mark.parametrize("command", [["play"], ["render", "-o", "out.png"], ["inspect"], ["import", "-o", "out"]])
def test_root_lets_a_model_reach_a_texture_outside_its_folder(command, tmp_path, monkeypatch):
    build = GltfBuilder()
    build.node(mesh=build.mesh(uvs=[(0, 0)] * 3, material=build.material(image=png())))
    texture = f"{command[0]}-skin.png"  # a warning is given only once in a process
    build.json["images"] = [{"uri": f"../{texture}"}]
    (tmp_path / texture).write_bytes(png())
    monkeypatch.chdir(build.save(tmp_path / "models" / "hero.glb").parent)
    status, out, err = gambol_command(*command, "hero.glb", "--root", "..")
    assert status == 0 and texture not in out + err
    assert texture in "".join(gambol_command(*command, "hero.glb", *["--force"] * ("import" in command))[1:])
    assert gambol_command(*command, "hero.glb", "--root", "absent").status == 2


def test_many_unreachable_states_are_one_warning(tmp_path):
    build = GltfBuilder()
    node = build.node()
    for number in range(20):
        build.clip(f"Take{number}", keys(node, "scale", {0: [1] * 3, 1: [2] * 3}))
    build.save(tmp_path / "takes.glb")
    states = [{"Name": f"Take{number}", "Clip": f"takes.glb#Animation/{number}"} for number in range(20)]
    (tmp_path / "takes.cairnanimator").write_text(json.dumps({"States": states}))
    status, out, err = gambol_command("check", tmp_path / "takes.cairnanimator")
    assert status == 0 and out.endswith("ok, 1 warning\n")
    assert '"Take8" and 11 more are unreachable from "Take0"' in err
