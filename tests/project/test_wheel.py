import os
import shutil
import subprocess
import sys
import zipfile

from support.shared import CHECKOUT

PROGRAM = """
import sys, esper, gambol
assert gambol.__file__.startswith(sys.argv[1]), gambol.__file__
gambol.install()
hero = gambol.spawn(gambol.sample_model(), controller=gambol.sample_controller())
esper.process(0.1)
print(esper.component_for_entity(hero, gambol.Animator).state)
"""
TESTS = """
import sys

def test_nothing_is_imported_before_the_fixture_is_used():
    assert not sys.modules.keys() & {"gambol", "esper", "numba", "llvmlite"}

def test_world(gambol_world):
    assert gambol_world.ticks == 0
"""


def test_a_built_wheel_is_pure_python_and_runs_outside_the_checkout(tmp_path):
    source, site, game = tmp_path / "source", tmp_path / "site", tmp_path / "game"
    shutil.copytree(CHECKOUT, source, ignore=shutil.ignore_patterns(".*", "build", "node_modules", "*.egg-info"))
    build = "from setuptools import build_meta; build_meta.build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("gambol-*-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    assert (site / "gambol/py.typed").exists() and list(site.glob("gambol/assets/controller/*.json"))
    assert list(site.glob("gambol/tools/shipping/pyinstaller/*/hook-gambol.py"))
    assert not {"tests", "docs", "examples", "benchmarks"} & {path.name for path in (site / "gambol").iterdir()}

    for own_folder in "components", "assets":  # a game's own packages must not collide with ours
        (game / own_folder).mkdir(parents=True)
        (game / own_folder / "__init__.py").write_text("raise ImportError")
    environment = os.environ | {"PYTHONPATH": str(site)}
    assert subprocess.check_output([sys.executable, "-c", PROGRAM, site], cwd=game, env=environment).strip() == b"Idle"

    # Pytest finds the fixture by its entry point, and imports Gambol its own way, which must not hide the cache.
    (game / "test_game.py").write_text(TESTS)
    tested = subprocess.run(
        [sys.executable, "-m", "pytest", "-rA"], cwd=game, env=environment, capture_output=True, text=True
    )
    assert "2 passed" in tested.stdout and "compiling" not in tested.stdout + tested.stderr
