"""The yardstick and the models, which lie in `shared` beside the checkout."""

import importlib.util
from functools import cache
from pathlib import Path
from types import ModuleType

import gambol

from .figures import Skipped

CHECKOUT = Path(__file__).resolve().parents[2]
STANDARD = "benchmark/standard64.glb"
VERTICES = 5000  # of the standard character


def shared_file(relative: str) -> Path:
    path = CHECKOUT.parent / "shared" / relative
    if not path.exists():
        raise Skipped(f"it needs ../shared/{relative} beside the checkout")
    return path


@cache
def standard_model() -> gambol.Model:
    # From bytes, so that a clip named by its path is other data, and can serve as a third clip.
    return gambol.load_model(shared_file(STANDARD).read_bytes())


@cache
def yardstick() -> ModuleType:
    spec = importlib.util.spec_from_file_location("yardstick", shared_file("benchmark/yardstick.py"))
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def yardstick_pose(count: int) -> float:
    """Seconds a character, in a crowd of `count`."""
    return yardstick().measure(posed=count, skinned=1)[0]


def yardstick_skinning(count: int) -> float:
    """Seconds a vertex, in a crowd of `count`."""
    return yardstick().measure(posed=count, skinned=count)[1]
