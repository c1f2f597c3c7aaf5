"""The real models that lie beside the checkout."""

import json
import os
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
SHARED = CHECKOUT.parent / "shared"


def missing(reason):
    """Skip for want of something outside the project. CI must have it all."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def shared_file(relative):
    path = SHARED / relative
    if not path.exists():
        missing(f"{path} is absent: these tests need the shared models beside the checkout")
    return path


def conformance_names():
    """Every conformance file's name. Without the folder, one name, so that its test skips or fails."""
    return sorted(path.stem for path in SHARED.glob("conformance/expected/*.json")) or ["Fox"]


def expected_poses(name):
    return json.loads(shared_file(f"conformance/expected/{name}.json").read_text())


def conformance_model(name):
    """The path of a conformance model, such as "Fox" or "KayKitKnight"."""
    return shared_file(f"conformance/{expected_poses(name)['entry']}")
