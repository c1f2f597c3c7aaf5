"""The child process: an FBX file comes in on standard input, and a GLB goes out on standard output."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import msgspec
import numpy as np

from ...engine.errors import AssetError
from ..glb import Converted
from .document import write_glb
from .process import NEEDS_EXTRA, Request

_BASE_MEMORY = 2**28  # bytes, for Python and numpy
_TOO_LARGE = "would unpack to more than gambol.limits.decoded_bytes"


def main() -> NoReturn:
    request = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=Request)
    _limit_memory(_BASE_MEMORY + 2 * (len(request.data) + request.decoded_bytes))
    sys.stdout.buffer.write(msgspec.msgpack.encode(_answer(request)))
    sys.stdout.buffer.flush()
    os._exit(0)  # an ordinary exit would free ufbx's objects, which crashes


def _limit_memory(size: int) -> None:
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OverflowError, OSError):  # a lower limit is in force, or the system has none
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_DATA, (size, size))


def _answer(request: Request) -> Converted | str:
    try:
        from .binding import read_scene
    except ImportError as error:
        return f"{NEEDS_EXTRA} ({error})"
    try:
        with np.errstate(all="ignore"):  # the loader checks the results
            converted = write_glb(read_scene(request.data), Path(os.fsdecode(request.path)) if request.path else None)
    except AssetError as error:
        return str(error)
    except MemoryError:
        return _TOO_LARGE
    except (ArithmeticError, LookupError, ValueError) as error:
        return f"is a damaged FBX file: its parts do not fit together ({error})"
    return converted if len(converted.glb) <= request.decoded_bytes else _TOO_LARGE
