"""Runs kernels from the libraries that `gambol compile` wrote, with neither numba nor llvmlite."""

import ctypes
import os
import sys
import sysconfig
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from ..errors import GambolError
from . import bytecode
from .cache import has_source
from .entry_points import python_function, symbol_of

MANIFEST = "gambol-kernels.json"
BUNDLE = Path(__file__).with_name("compiled")  # where the PyInstaller hook puts the libraries

# Bundled libraries were compiled from the very source that was frozen, so a game's start need not check them.
ARE_BUNDLED = os.path.isfile(BUNDLE / MANIFEST)
_chosen = os.environ.get("GAMBOL_KERNELS")
FOLDER = BUNDLE if ARE_BUNDLED else Path(_chosen).absolute() if _chosen else None

_PACKAGE = __name__.partition(".")[0]


class Library(msgspec.Struct):
    file: str
    size: int  # in bytes, as linked. Signing makes it larger
    needs: list[str]  # features of the processor, by numpy's names


class Manifest(msgspec.Struct):
    """What a folder of libraries holds, and what it was compiled from."""

    version: str  # of Gambol; empty if it was not installed
    platform: str
    libraries: list[Library]  # the fastest first
    kernels: dict[str, str]  # the digest of each one's source
    bytecode: dict[str, list[str]]  # each module's digests, at each of Python's levels of optimisation


def installed_version() -> str:
    """Gambol's, or empty if it was copied or frozen."""
    import importlib.metadata

    try:
        return importlib.metadata.version(_PACKAGE)
    except importlib.metadata.PackageNotFoundError:
        return ""


def this_platform() -> str:
    """Such as `linux-x86_64`, `win32-x86_64` or `darwin-aarch64`."""
    machine = sysconfig.get_platform().removeprefix("win-") if sys.platform == "win32" else os.uname().machine
    return f"{sys.platform}-" + {"amd64": "x86_64", "arm64": "aarch64"}.get(machine, machine)


def serve(kernel: str) -> bool:
    """Whether a kernel is to come from a library."""
    return FOLDER is not None and kernel.startswith(f"{_PACKAGE}.")


def load(kernel: str, source_digest: str) -> Callable[..., Any]:
    """A kernel's entry point, unless the libraries were compiled from other source."""
    folder = FOLDER
    assert folder
    manifest, file, library = _opened(folder)
    compiled_from = manifest.kernels.get(kernel)
    if compiled_from is None or not (ARE_BUNDLED or _is_same_code(manifest, kernel, source_digest)):
        raise _other_version(folder, manifest, f"whose {kernel} differs")

    def address_of(symbol: str) -> int:
        try:
            return ctypes.addressof(ctypes.c_char.in_dll(library, symbol))
        except ValueError:
            raise _refusal(folder, f"{file} is from another version of Gambol than {MANIFEST}") from None

    return python_function(kernel, symbol_of(kernel, compiled_from), address_of)


def _is_same_code(manifest: Manifest, kernel: str, source_digest: str) -> bool:
    if has_source(kernel.rpartition(".")[0]):
        return manifest.kernels[kernel] == source_digest
    imported = manifest.bytecode.keys() & sys.modules.keys()
    return all(bytecode.module_digest(name) in ("", *manifest.bytecode[name]) for name in imported)


@cache
def _opened(folder: Path) -> tuple[Manifest, str, ctypes.CDLL]:
    """The fastest library that is there and that this processor can run, with its file's name."""
    manifest = _read_manifest(folder)
    runnable = [each for each in manifest.libraries if all(map(_processor_has, each.needs))]
    library = next((each for each in runnable if (folder / each.file).is_file()), None)
    if library is None:
        wanted = " or ".join(each.file for each in runnable) or "library for this processor"
        raise _refusal(folder, f"there is no {wanted}")
    path = folder / library.file
    if not ARE_BUNDLED and path.stat().st_size < library.size:  # loading it could crash
        raise _refusal(folder, f"{library.file} has been cut short")
    try:
        return manifest, library.file, ctypes.CDLL(str(path))
    except OSError as error:
        raise _refusal(folder, f"{library.file} cannot be loaded ({error})") from None


def _read_manifest(folder: Path) -> Manifest:
    try:
        manifest = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest)
    except OSError as error:
        raise _refusal(folder, f"{MANIFEST} cannot be read ({error.strerror})") from None
    except (msgspec.DecodeError, UnicodeError):
        raise _refusal(folder, f"{MANIFEST} is damaged, or from another version of Gambol") from None
    if not ARE_BUNDLED:
        if manifest.platform != this_platform():
            raise _refusal(folder, f"the libraries are for {manifest.platform}, and this is {this_platform()}")
        if manifest.version and installed_version() not in ("", manifest.version):
            raise _other_version(folder, manifest, f"and this is {installed_version()}")
    return manifest


def _processor_has(feature: str) -> bool:
    """Numpy has asked both the processor and the system."""
    return sys.modules["numpy._core._multiarray_umath"].__cpu_features__.get(feature, False)


def _other_version(folder: Path, manifest: Manifest, difference: str) -> GambolError:
    files = " and ".join(each.file for each in manifest.libraries)
    version = manifest.version or "unnumbered"
    return _refusal(folder, f"{files} came from another version of Gambol ({version}), {difference}")


def _refusal(folder: Path, cause: str) -> GambolError:
    if ARE_BUNDLED:
        return GambolError(f"this program's files are damaged: in {folder}, {cause}")
    return GambolError(f'GAMBOL_KERNELS is {folder}, but {cause}; run gambol compile -o "{folder}"')
