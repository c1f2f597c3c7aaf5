import pkgutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.command_line import gambol_command

import gambol
from gambol.assets.sample import sample_glb
from gambol.tools import commands

COMMANDS = [found.name.rstrip("_") for found in pkgutil.iter_modules(commands.__path__) if found.name[0] != "_"]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_is_listed_and_has_help_with_an_example(name):
    assert f"\n  {name} " in gambol_command("--help").out
    status, out, _ = gambol_command(name, "--help")
    assert status == 0 and f"gambol {name}" in out.partition("Example")[2]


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
        (["play", "hero.glb", "--clip", "9"], "it has 5"),
        (["play", "hero.glb", "--clip", "[bold]x\x1b[2J"], "[bold]x\\x1b[2J"),
        (["play", "hero.glb", "-o", "hero.glb"], "must end in .gif"),
        (["render", "hero.glb", "-o", "out.mp4"], "must end in .gif or .png"),
        (["render", "hero.glb", "-o", "notes.txt/out.png", "--size", "32"], "cannot be written"),
        (["render", "hero.glb", "-o", "out.png", "--hide", "Fase"], 'did you mean "Face"'),
        (["render", "hero.glb", "-o", "out.png", "--yaw", "nan"], "finite"),
        (["render", "hero.glb", "-o", "out.gif", "--size", "2000", "--frames", "5000"], "too many"),
        (["demo", "-o", "hero.glb"], "must end in .gif"),
    ],
)
def test_a_mistake_is_one_plain_line_and_changes_no_file(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"hero.glb": sample_glb(), "cut.glb": sample_glb()[:50_000], "notes.txt": b"hello"}
    for name, content in files.items():
        Path(name).write_bytes(content)
    status, out, err = gambol_command(*arguments)
    lines = [line for line in err.splitlines() if "compiling" not in line]
    assert (status, out, len(lines)) == (1, "", 1) and lines[0].startswith("error: ") and cause in lines[0]
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_a_wrong_option_is_refused_with_the_right_one():
    status, _, err = gambol_command("play", "x.glb", "--clp", "Run")
    assert status == 2 and "--clip" in err


def test_warmup_names_the_folder_that_it_filled():
    status, out, _ = gambol_command("warmup")
    assert status == 0 and str(gambol.warmup()) in out and any(gambol.warmup().iterdir())
