"""Links object files into a shared library, with the system's C compiler or with the ziglang package."""

import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from ...engine.errors import GambolError, Lines
from ...engine.native.libraries import this_platform
from .platforms import Platform, platform_named

Command = list[str]

_COMPILERS = {"win32": ["gcc"]}  # clang links by Microsoft's conventions there
_USUAL_COMPILERS = ["cc", "gcc", "clang"]
_COMPILER_HINTS = {"win32": "MinGW's gcc", "darwin": "Xcode's command line tools"}
_FLAGS = {
    ".so": ["-shared", "-s", "-Wl,-z,defs", "-lm"],  # with `defs`, a missing function fails here and not for a player
    ".dll": ["-shared", "-s", "-static-libgcc"],
    ".dylib": ["-shared"],
}
_LINES_QUOTED = 5


def find_linkers(platform: Platform) -> list[Command]:
    """Those that are installed, in the order in which to try them."""
    linkers = []
    if platform == platform_named(this_platform()):
        chosen = shlex.split(os.environ.get("CC", ""), posix=os.name != "nt")
        usual = [[name] for name in _COMPILERS.get(sys.platform, _USUAL_COMPILERS)]
        linkers = [command for command in ([chosen] if chosen else usual) if shutil.which(command[0])][:1]
    if importlib.util.find_spec("ziglang"):
        linkers.append([sys.executable, "-m", "ziglang", "cc", "-O2", "-target", platform.zig_target])
    if not linkers:
        raise GambolError(f"compiling the libraries needs a linker: {_what_to_install()}")
    return linkers


def link(linkers: Sequence[Command], platform: Platform, objects: Sequence[Path], library: Path) -> None:
    """With the first linker that works. The objects lie in the library's folder."""
    complaints = []
    for linker in linkers:
        command = [*linker, "-o", library.name, *(each.name for each in objects), *_FLAGS[platform.suffix]]
        done = subprocess.run(
            command, cwd=library.parent, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
        if done.returncode == 0 and library.is_file():
            return
        complaints.append(f"{' '.join(linker)} ended with status {done.returncode}")
        complaints += (f"  {line}" for line in done.stderr.splitlines()[-_LINES_QUOTED:])
    advice = "" if any("ziglang" in linker for linker in linkers) else f"; {_what_to_install()}"
    raise GambolError(Lines.of([f"{library.name} could not be linked{advice}", *complaints]))


def _what_to_install() -> str:
    return f"pip install ziglang, or install {_COMPILER_HINTS.get(sys.platform, 'a C compiler, such as gcc')}"
