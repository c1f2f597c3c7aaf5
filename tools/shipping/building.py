"""Writes a folder of compiled libraries, which `engine/native/libraries.py` reads."""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from ...engine.errors import GambolError
from ...engine.native import bytecode
from ...engine.native.cache import has_source
from ...engine.native.compiler import Kernel, kernels_in
from ...engine.native.libraries import MANIFEST, Library, Manifest, installed_version, this_platform
from ...engine.native.warmup import compile_all
from ..preview import raster  # noqa: F401 (the one kernel that `import gambol` leaves out)
from .linkers import find_linkers, link
from .platforms import platform_named, variants_of

_PACKAGE = __name__.partition(".")[0]
_OPTIMISATION_LEVELS = 3  # plain, -O and -OO


def build_libraries(folder: Path, platform_name: str | None = None) -> list[Path]:
    """Write the libraries and their manifest, and return their paths. Only ziglang links for another platform."""
    if not has_source(__name__):
        raise GambolError("compiling the libraries needs Gambol's source, and this copy has only bytecode")
    platform_name = platform_name or this_platform()
    platform = platform_named(platform_name)
    linkers = find_linkers(platform)
    folder.mkdir(parents=True, exist_ok=True)
    kernels = kernels_in(_PACKAGE)
    variants = variants_of(platform)

    # In the folder itself, so that each file moves in whole, and a running game keeps the one that it has loaded.
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as name:
        drafts = Path(name).absolute()
        compile_all(kernels, [variant.target for variant in variants])
        libraries = []
        for variant in variants:
            objects = [drafts / f"{number}.o" for number in range(len(kernels))]
            for kernel, path in zip(kernels, objects, strict=True):
                path.write_bytes(kernel.objects([variant.target])[0])
            link(linkers, platform, objects, drafts / variant.file)
            libraries.append(Library(variant.file, (drafts / variant.file).stat().st_size, variant.needs))
        digests = {kernel.name: kernel.source_digest for kernel in kernels}
        manifest = Manifest(installed_version(), platform_name, libraries, digests, _bytecode_digests(kernels))
        (drafts / MANIFEST).write_bytes(msgspec.json.encode(manifest))
        return [(drafts / file).replace(folder / file) for file in (*(each.file for each in libraries), MANIFEST)]


def _bytecode_digests(kernels: Sequence[Kernel[..., Any]]) -> dict[str, list[str]]:
    """By which a program that ships no source can tell that these libraries are its own."""
    engine = [name for name in sys.modules if name.startswith(f"{_PACKAGE}.engine.")]
    digests = {}
    for name in sorted({*engine, *(kernel.__module__ for kernel in kernels)}):
        source = Path(str(sys.modules[name].__file__)).read_bytes()
        codes = [
            compile(source, name, "exec", dont_inherit=True, optimize=each) for each in range(_OPTIMISATION_LEVELS)
        ]
        digests[name] = [*map(bytecode.code_digest, codes)]
    return digests
