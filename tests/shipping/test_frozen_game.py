import importlib.metadata
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from support.shared import missing

NOBODY = 65534


@pytest.fixture(scope="module")
def frozen(compiled, tmp_path_factory):
    """The folder that plain `pyinstaller game.py` makes."""
    hooks = importlib.metadata.entry_points(group="pyinstaller40")
    if not importlib.util.find_spec("PyInstaller") or not any(each.module.startswith("gambol") for each in hooks):
        missing('PyInstaller, of the "dev" extra, or Gambol itself is not installed')
    folder = tmp_path_factory.mktemp("frozen")
    shutil.copy(Path(__file__).with_name("game.py"), folder)
    built = subprocess.run([sys.executable, "-m", "PyInstaller", "game.py"], cwd=folder, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    return folder / "dist" / "game"


def test_it_is_under_150_mb(frozen):
    assert sum(path.lstat().st_size for path in frozen.rglob("*")) < 150e6


def test_it_holds_neither_the_compiler_nor_the_command_line(frozen):
    from PyInstaller.archive.readers import pkg_archive_contents

    modules = pkg_archive_contents(str(next(frozen.glob("game*"))))
    names = {name.partition(".")[0] for name in (*modules, *(path.name for path in frozen.rglob("*")))}
    assert "gambol.systems.runtime" in modules
    assert not names & {"numba", "llvmlite", "libllvmlite", "typer", "rich", "click", "pytest", "setuptools"}


@pytest.mark.skipif(sys.platform == "win32", reason="a folder's mode does not make it read-only there")
def test_it_runs_from_a_read_only_folder_with_an_empty_cache_and_compiles_nothing(frozen, expected):
    with TemporaryDirectory() as name:  # where another user can reach it, since no folder is read-only to root
        home, game = Path(name, "home"), shutil.copytree(frozen, Path(name, "game"), symlinks=True)
        home.mkdir()
        home.chmod(0o777)
        Path(name).chmod(0o755)
        subprocess.run(["chmod", "-R", "a+rX,a-w", game], check=True)
        user = NOBODY if os.geteuid() == 0 else None
        played = subprocess.run(
            [game / "game"], cwd=game, env={"HOME": home}, user=user, capture_output=True, text=True
        )
        assert (played.returncode, played.stderr, list(home.iterdir())) == (0, "", [])
    state, _, height, compilers = played.stdout.split()
    assert (state, height, compilers) == (expected[0], expected[2], "[]")
