import compileall
import inspect
import linecache
import os
import re
import shutil
import sys

import pytest
from support.processes import COMPILING, finish, run, start

from gambol.engine.native import cache, compiler

PLAY = """
import esper, gambol
runtime = gambol.install()
gambol.spawn(gambol.sample_model(), clip="Walk")
runtime.restore(runtime.snapshot())
esper.process(0.25)
print(runtime.checksum(), gambol.warmup() is not None)
"""
TOY = {
    "__init__": "",
    "main": "from gambol.engine.native.compiler import kernel\nfrom . import middle as helpers\n"
    "@kernel\ndef answer(x: int) -> int:\n    return helpers.twice(x)\n",
    "middle": "from gambol.engine.native.compiler import routine\nfrom .deep import (\n    shifted,\n)\n"
    "@routine\ndef twice(x):\n    return 2 * shifted(x)\n",
    "deep": "from gambol.engine.native.compiler import inline\n@inline\ndef shifted(x):\n    return x + 1\n",
}


def files_in(folder):
    return {path.name: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.iterdir()}


@pytest.fixture(scope="module")
def warm_start(cold_start):
    """What a second start prints, and the cache before it."""
    before = files_in(cold_start.variables["GAMBOL_CACHE_DIR"])
    return *run("-c", PLAY, **cold_start.variables), before


@pytest.fixture
def copied(cold_start, tmp_path):
    """Variables for a copy of the warm cache, and its entries from the smallest up."""
    folder = shutil.copytree(cold_start.variables["GAMBOL_CACHE_DIR"], tmp_path / "kernels")
    entries = sorted(folder.iterdir(), key=lambda path: path.stat().st_size)
    return cold_start.variables | {"GAMBOL_CACHE_DIR": folder}, entries


@pytest.fixture
def toy(tmp_path):
    """Runs a package of one small kernel."""
    (tmp_path / "toy").mkdir()
    for name, source in TOY.items():
        (tmp_path / "toy" / f"{name}.py").write_text(source)
    (tmp_path / "ask.py").write_text("from toy.main import answer\nprint(answer(20))\n")
    return lambda **variables: run("-B", tmp_path / "ask.py", **variables)


def test_once_install_has_returned_no_feature_compiles(cold_start):
    assert cold_start.passes_to_install > 0 and cold_start.passes_to_play == 0


def test_the_first_start_says_that_it_compiles_and_the_second_says_and_writes_nothing(cold_start, warm_start):
    _, errors, before = warm_start
    assert cold_start.errors.count(COMPILING) == 1 and errors == ""
    assert files_in(cold_start.variables["GAMBOL_CACHE_DIR"]) == before


def test_the_first_start_shows_its_progress(cold_start):
    reports = [tuple(map(int, each)) for each in re.findall(r"Compiled (\d+) of (\d+) kernels", cold_start.errors)]
    assert len(reports) > 1 and reports == sorted(set(reports)) and reports[-1][0] == reports[-1][1]


@pytest.mark.parametrize("setting", [{"NUMBA_OPT": 1}, {"NUMBA_CPU_NAME": "generic"}, {"NUMBA_SLP_VECTORIZE": 1}])
def test_each_setting_that_shapes_the_code_has_entries_of_its_own(toy, tmp_path, setting):
    toy(GAMBOL_CACHE_DIR=tmp_path / "kernels")
    out, errors = toy(GAMBOL_CACHE_DIR=tmp_path / "kernels", **setting)
    assert out == "42" and COMPILING in errors and len(files_in(tmp_path / "kernels")) == 2


def test_numba_disable_jit_changes_nothing(toy, tmp_path):
    uses_numbas_own = TOY["deep"].replace("x + 1", "int(max(x, 0.5)) + min(abs(x), round(1.2))")
    (tmp_path / "toy" / "deep.py").write_text(uses_numbas_own)
    assert toy(GAMBOL_CACHE_DIR=tmp_path / "kernels", NUMBA_DISABLE_JIT=1)[0] == "42"
    assert toy(GAMBOL_CACHE_DIR=tmp_path / "kernels") == ("42", "")


@pytest.mark.parametrize("keeps_source", [True, False], ids=["source", "bytecode"])
def test_the_code_counts_and_never_a_files_time(toy, tmp_path, keeps_source):
    def installed(deep, seconds):
        for name, source in (TOY | {"deep": deep}).items():
            (tmp_path / "toy" / f"{name}.py").write_text(source)
        if not keeps_source:
            compileall.compile_dir(tmp_path / "toy", quiet=1, legacy=True, force=True)
            for path in (tmp_path / "toy").glob("*.py"):
                path.unlink()
        for path in (tmp_path / "toy").iterdir():
            os.utime(path, (seconds, seconds))
        return toy(GAMBOL_CACHE_DIR=tmp_path / "kernels")

    assert installed(TOY["deep"], 1e9)[0] == "42"
    assert installed(TOY["deep"], 1.1e9) == ("42", "")
    assert installed(TOY["deep"].replace("+ 1", "+ 2"), 1.1e9)[0] == "44"


def test_an_edit_to_a_helper_two_files_away_is_never_missed(toy, tmp_path):
    assert toy(GAMBOL_CACHE_DIR=tmp_path / "kernels")[0] == "42"
    assert toy(GAMBOL_CACHE_DIR=tmp_path / "kernels") == ("42", "")
    (tmp_path / "toy" / "deep.py").write_text(TOY["deep"].replace("+ 1", "+ 2"))
    assert toy(GAMBOL_CACHE_DIR=tmp_path / "kernels")[0] == "44"


@pytest.mark.parametrize(
    "statement",
    [
        "if True:\n    from .deep import shifted",
        "from toy.deep import shifted",
        "from . import (  # a comment (with brackets)\n    deep,\n)\nshifted = deep.shifted",
        "import toy.deep\nshifted = toy.deep.shifted",
        "from .deep import \\\n    shifted",
    ],
)
def test_an_edit_is_seen_however_the_helper_is_imported(toy, tmp_path, statement):
    middle = TOY["middle"].replace("from .deep import (\n    shifted,\n)", statement)
    (tmp_path / "toy" / "middle.py").write_text(middle)
    assert toy(GAMBOL_CACHE_DIR=tmp_path / "kernels")[0] == "42"
    (tmp_path / "toy" / "deep.py").write_text(TOY["deep"].replace("+ 1", "+ 2"))
    assert toy(GAMBOL_CACHE_DIR=tmp_path / "kernels")[0] == "44"


def modules_behind(function):
    """Ours that define what a function names, however indirectly."""
    found = [function]
    for each in found:
        names = each.__code__.co_names
        named = [each.__globals__.get(name) for name in names]
        named += [getattr(module, name, None) for module in named if inspect.ismodule(module) for name in names]
        ours = [one for one in named if inspect.isfunction(one) and one.__module__.startswith("gambol.")]
        found += [one for one in dict.fromkeys(ours) if one not in found]
    return {each.__module__ for each in found}


def test_every_file_that_shapes_one_of_our_kernels_is_in_its_key(monkeypatch):
    read = set()
    original = linecache.getlines
    monkeypatch.setattr(linecache, "getlines", lambda file, names=None: read.add(file) or original(file, names))
    assert compiler._kernels
    for kernel in compiler._kernels:
        read.clear(), cache.source_digest.cache_clear()
        cache.source_digest(kernel.__module__)
        assert {sys.modules[name].__file__ for name in modules_behind(kernel.__wrapped__)} <= read, kernel.__name__


def test_without_a_usable_home_folder_kernels_still_run_and_the_warning_says_what_to_do(toy, tmp_path):
    (home := tmp_path / "home").write_text("a file, so that not even root can make a folder in it")
    unset = dict.fromkeys(["GAMBOL_CACHE_DIR", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME"])
    before = sorted(tmp_path.rglob("*"))
    out, errors = toy(HOME=home, USERPROFILE=home, **unset)
    assert out == "42" and errors.count("Set GAMBOL_CACHE_DIR") == 1 and sorted(tmp_path.rglob("*")) == before


@pytest.mark.skipif(sys.platform == "win32", reason="it limits the size of files")
def test_a_cache_that_takes_no_writes_is_read_and_left_as_it_was(copied, warm_start):
    variables, entries = copied
    entries[0].unlink()
    before = files_in(entries[0].parent)
    full_disk = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
    out, errors = run("-B", "-c", full_disk + PLAY, **variables)
    assert out == warm_start[0].replace("True", "False") and "cannot keep its kernels" in errors
    assert files_in(entries[0].parent) == before


def test_damaged_and_missing_entries_are_mended_by_processes_that_start_at_once(copied, warm_start):
    variables, entries = copied
    flipped = bytearray(entries[2].read_bytes())
    flipped[len(flipped) // 2] ^= 1
    entries[0].write_bytes(b""), entries[1].write_bytes(entries[1].read_bytes()[:-9]), entries[2].write_bytes(flipped)
    entries[3].unlink()
    results = [finish(process) for process in [start("-c", PLAY, **variables) for _ in range(3)]]
    assert {out for out, _ in results} == {warm_start[0]} and any(COMPILING in errors for _, errors in results)
    assert run("-c", PLAY, **variables) == (warm_start[0], "")
    assert sorted(entries[0].parent.iterdir()) == sorted(entries)
