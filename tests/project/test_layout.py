import ast
import importlib
import inspect
import subprocess
import sys
import tomllib
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name

import pytest
from support.shared import CHECKOUT

LAYERS = ["engine", "assets", "components", "systems", "tools"]
SOURCES = [path.relative_to(CHECKOUT) for layer in LAYERS for path in (CHECKOUT / layer).rglob("*.py")]


def imported_by(source):
    package = ".".join(["gambol", *source.parent.parts])
    for node in ast.walk(ast.parse((CHECKOUT / source).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_the_package_list_matches_the_tree():
    listed = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert set(listed) == {"gambol"} | {".".join(["gambol", *source.parent.parts]) for source in SOURCES}


def test_imports_run_one_way():
    wrong = []
    for source in SOURCES:
        rank = LAYERS.index(source.parts[0])
        for name in imported_by(source):
            top, layer, *_ = [*name.split("."), ""]
            upward = top == "gambol" and rank < LAYERS.index("tools") and layer not in LAYERS[: rank + 1]
            if upward or (top == "esper" and rank < LAYERS.index("components")):
                wrong.append(f"{source} imports {name}")
    assert not wrong


def test_importing_gambol_loads_no_tool():
    heavy = ["typer", "rich", "PIL", "pygltflib", "matplotlib", "moderngl", "pygame", "pytest", "gambol.tools"]
    heavy += ["numba", "llvmlite"]
    program = f"import sys, gambol; print([name for name in {heavy} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


@pytest.mark.parametrize("module_name", ["gambol", "gambol.testing"])
def test_every_public_name_has_a_docstring(module_name):
    module, bare = importlib.import_module(module_name), []
    for name in module.__all__:
        thing = getattr(module, name)
        members = {name: thing}
        for owner in inspect.getmro(thing) if inspect.isclass(thing) else ():
            for key, member in vars(owner).items():
                is_code = inspect.isroutine(member) or isinstance(member, property | cached_property)
                if owner.__module__.startswith("gambol") and is_code and not key.startswith("_"):
                    members[f"{name}.{key}"] = getattr(thing, key)
        bare += [key for key, member in members.items() if not inspect.getdoc(member)]
    assert not bare


def module_of(source):
    return ".".join(["gambol", *source.with_suffix("").parts]).removesuffix(".__init__")


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and under TYPE_CHECKING count too."""
    modules = {module_of(source): source for source in SOURCES}
    imports = {
        module: {name if name in modules else name.rpartition(".")[0] for name in imported_by(source)} - {module}
        for module, source in modules.items()
    }
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))


def test_one_module_uses_the_private_parts_of_numba():
    users = {source.as_posix() for source in SOURCES for name in imported_by(source) if name.startswith("numba.core")}
    assert users == {"engine/native/numba_internals.py"}
