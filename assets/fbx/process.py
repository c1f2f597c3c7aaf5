"""Run the conversion in a child process, so that a crash, a hang or a huge allocation cannot take the game down."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import msgspec

from ...engine.errors import AssetError
from ...engine.limits import limits
from ..glb import Converted

NEEDS_EXTRA = 'reading FBX needs the "fbx" extra: pip install ufbx==0.0.5'

_SECONDS = 30.0  # that any file may take; a sound one takes a fraction of a second for each megabyte
_SECONDS_PER_BYTE = 1e-5
# An empty stand-in for the top package spares the child the import of the engine, which is slower than most files.
_START_CHILD = f"""
import importlib, sys, types
top = sys.modules[{__name__.partition(".")[0]!r}] = types.ModuleType("top")
top.__path__ = [sys.argv[1]]
sys.path[:] = sys.argv[2:]
importlib.import_module("{__package__}.child").main()
"""


class Request(msgspec.Struct):
    """What the child reads from its standard input. It answers with a `Converted`, or with the cause of a failure."""

    data: bytes
    path: bytes  # in the file system's encoding; empty for a model that is not a file
    decoded_bytes: int  # the parent's limit


def convert_fbx(data: bytes, name: str, path: Path | None) -> Converted:
    """The scene in metres with Y up. Errors call the file `name`."""
    if getattr(sys, "frozen", False) or not sys.executable:  # the executable is then the game itself
        raise AssetError(f"{name}: a packaged game cannot read FBX; ship the GLB that `gambol import` makes of it")
    if importlib.util.find_spec("ufbx") is None:
        raise AssetError(f"{name}: {NEEDS_EXTRA}")
    seconds = _SECONDS + _SECONDS_PER_BYTE * len(data)
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-c", _START_CHILD, Path(__file__).parents[2], *map(str, sys.path)],
            input=msgspec.msgpack.encode(Request(data, os.fsencode(path or ""), int(limits.decoded_bytes))),
            capture_output=True,
            timeout=seconds,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread's buffers count against the memory limit
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        answer = msgspec.msgpack.decode(child.stdout, type=Converted | str) if child.returncode == 0 else None
    except subprocess.TimeoutExpired:
        raise AssetError(f"{name}: is probably damaged: the FBX reader was stopped after {seconds:.0f} s") from None
    except (OSError, msgspec.DecodeError) as error:
        raise AssetError(f"{name}: the FBX reader could not be run: {error}") from error
    if answer is None:
        last_line = child.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200]
        cause = last_line or f"status {child.returncode}"
        raise AssetError(f"{name}: is probably damaged: the FBX reader crashed ({cause})")
    if isinstance(answer, str):
        raise AssetError(f"{name}: {answer}")
    return answer
