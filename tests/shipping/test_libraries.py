import compileall
import json
import platform
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from support.command_line import gambol_command
from support.processes import run
from support.shared import CHECKOUT, missing

GAME = Path(__file__).with_name("game.py")
MANIFEST = "gambol-kernels.json"
LOADED = """
import pathlib, re, gambol
print(gambol.warmup(), *set(re.findall(r"gambol-(\\w+)\\.so", pathlib.Path("/proc/self/maps").read_text())))
"""


@pytest.fixture
def libraries(compiled, tmp_path):
    return shutil.copytree(compiled, tmp_path / "libraries")


@pytest.fixture
def package(tmp_path):
    """A copy of Gambol, to be imported from its parent."""
    copy = tmp_path / "site" / "gambol"
    for folder in "engine", "assets", "components", "systems":
        shutil.copytree(CHECKOUT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(CHECKOUT / "__init__.py", copy)
    return copy


def plays(libraries, expected, *options, **variables):
    """The checksum may differ on a processor that the libraries are not the best for."""
    cache = libraries.with_name("cache")
    out, errors = run(*options, GAME, GAMBOL_KERNELS=libraries, GAMBOL_CACHE_DIR=cache, **variables)
    state, _, height, compilers = out.split()
    return (state, height, compilers, errors) == (expected[0], expected[2], "[]", "") and not cache.exists()


def refusal(libraries, **variables):
    error = run(GAME, status=1, GAMBOL_KERNELS=libraries, **variables)[1].splitlines()[-1]
    assert "GambolError" in error and f'run gambol compile -o "{libraries}"' in error
    return error


def edit_manifest(libraries, **changes):
    (libraries / MANIFEST).write_text(json.dumps(json.loads((libraries / MANIFEST).read_text()) | changes))


def test_a_game_runs_on_each_library_with_no_compiler_and_no_cache(libraries, expected):
    names = sorted(path.stem for path in libraries.iterdir())
    has_avx2 = platform.machine() in ("x86_64", "AMD64")
    assert names == [*["gambol-avx2"] * has_avx2, "gambol-baseline", "gambol-kernels"]
    assert plays(libraries, expected)
    for path in libraries.glob("gambol-avx2.*"):
        path.unlink()
    assert plays(libraries, expected)


@pytest.mark.skipif(sys.platform != "linux" or platform.machine() != "x86_64", reason="it reads /proc")
def test_the_best_library_that_the_processor_supports_is_loaded(compiled):
    flags = set(Path("/proc/cpuinfo").read_text().split())
    best = "avx2" if {"avx2", "fma"} <= flags else "baseline"
    assert run("-c", LOADED, GAMBOL_KERNELS=compiled)[0] == f"{compiled} {best}"
    older_processor = "import numpy\nnumpy._core._multiarray_umath.__cpu_features__['FMA3'] = False\n"
    assert run("-c", older_processor + LOADED, GAMBOL_KERNELS=compiled)[0] == f"{compiled} baseline"


def test_the_libraries_hold_every_kernel_in_the_source(compiled):
    sources = [
        path
        for layer in ("engine", "assets", "components", "systems", "tools")
        for path in CHECKOUT.glob(f"{layer}/**/*.py")
    ]
    written = {
        ".".join(["gambol", *path.relative_to(CHECKOUT).with_suffix("").parts, name])
        for path in sources
        for name in re.findall(r"^@(?:threaded_)?kernel\ndef (\w+)", path.read_text(encoding="utf-8"), re.MULTILINE)
    }
    assert written == json.loads((compiled / MANIFEST).read_text())["kernels"].keys()


def test_libraries_from_other_source_are_refused_by_name(libraries, package):
    with (package / "engine" / "math" / "geometry.py").open("a") as source:
        source.write("\nNEWER = True\n")
    error = refusal(libraries, PYTHONPATH=package.parent)
    assert "gambol-baseline" in error and "another version of Gambol" in error


def test_a_gambol_of_bytecode_alone_knows_its_own_libraries(libraries, package, expected):
    edited = package / "engine" / "math" / "geometry.py"
    newer = edited.read_text(encoding="utf-8") + "\nNEWER = True\n"
    compileall.compile_dir(package, quiet=1, legacy=True, optimize=2)
    for source in package.rglob("*.py"):
        source.unlink()
    assert plays(libraries, expected, PYTHONPATH=package.parent)
    edited.write_text(newer, encoding="utf-8")
    compileall.compile_file(edited, quiet=1, legacy=True, optimize=2, force=True)
    edited.unlink()
    assert "another version of Gambol" in refusal(libraries, PYTHONPATH=package.parent)


def cut_short(libraries):
    for path in set(libraries.iterdir()) - {libraries / MANIFEST}:
        path.write_bytes(path.read_bytes()[:5000])


def mix_builds(libraries):
    for path in set(libraries.iterdir()) - {libraries / MANIFEST}:
        shutil.copy(np._core._multiarray_umath.__file__, path)  # a sound library that has none of these kernels


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: edit_manifest(folder, version="0.0.7"), r"another version of Gambol \(0\.0\.7\), and this is"),
        (lambda folder: edit_manifest(folder, platform="win32-aarch64"), "are for win32-aarch64, and this is"),
        (lambda folder: (folder / MANIFEST).write_text("{"), f"{MANIFEST} is damaged"),
        (lambda folder: [path.unlink() for path in folder.glob("gambol-[ab]*")], "there is no .*gambol-baseline"),
        (shutil.rmtree, f"{MANIFEST} cannot be read"),
        (cut_short, "has been cut short"),
        (mix_builds, f"another version of Gambol than {MANIFEST}"),
    ],
)
def test_a_wrong_folder_is_refused_with_the_cause(libraries, damage, cause):
    damage(libraries)
    assert re.search(cause, refusal(libraries))


def test_with_neither_numba_nor_libraries_the_error_names_both_remedies():
    program = "import sys; sys.modules['numba'] = None; import gambol; gambol.install()"
    error = run("-c", program, status=1, GAMBOL_KERNELS="")[1].splitlines()[-1]
    assert "pip install numba, or set GAMBOL_KERNELS" in error


def test_compiling_mends_the_folder_that_gambol_kernels_names_and_ziglang_links_it(libraries, expected):
    try:
        import ziglang  # noqa: F401
    except ImportError:
        missing('the "ship" extra is not installed')
    cut_short(libraries)
    run("-m", "gambol", "compile", "-o", libraries, GAMBOL_KERNELS=libraries, CC="no-such-compiler")
    assert plays(libraries, expected)


@pytest.mark.parametrize("compiler", ["no-such-compiler", f"{sys.executable} -c exit(3)"], ids=["missing", "broken"])
def test_without_a_linker_the_error_says_what_to_install(compiled, compiler, tmp_path, monkeypatch):
    monkeypatch.setenv("CC", compiler)
    monkeypatch.setitem(sys.modules, "ziglang", None)
    status, _, err = gambol_command("compile", "-o", tmp_path / "out")
    assert status == 1 and "pip install ziglang, or install" in err and not list(tmp_path.glob("out/*"))
