"""Python scripts run in a process of their own."""

import os
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
COMPILING = "Gambol is compiling its kernels"


def start(*arguments, **variables):
    """Start Python where it can import `support`. A variable given as None is unset."""
    paths = os.pathsep.join(filter(None, [str(TESTS), os.environ.get("PYTHONPATH")]))
    merged = os.environ | {"PYTHONPATH": paths} | variables
    environment = {name: str(value) for name, value in merged.items() if value is not None}
    command = [sys.executable, "-X", "faulthandler", *map(str, arguments)]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def finish(process, status=0):
    """Returns its output and its errors."""
    try:
        out, err = process.communicate(timeout=900)
    finally:
        process.kill()
    assert process.returncode == status, out + err
    return out.strip(), err


def run(*arguments, status=0, **variables):
    return finish(start(*arguments, **variables), status)
