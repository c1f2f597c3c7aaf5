"""Compiled kernels on disk.

Numba's own cache keeps stale code when a helper in another file changes, and fails on a read-only folder or a
truncated file. Here an entry is named after everything that shaped it, carries a digest, and is written whole.
"""

import hashlib
import linecache
import os
import re
import sys
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

from ..errors import warn_once
from . import bytecode

# Wherever it stands in a line: a match in a comment or a string only makes the key stricter.
_IMPORT = re.compile(r"(?:from +([\w.]+) +)?import +(\((?:#.*|[^)#])*|(?:[\w., *]|\\\n)*)")
_IMPORTED_NAME = re.compile(r"([\w.]+)(?: as \w+)?")
_VERSIONS_KEPT = 8  # of each kernel, for the installs and processors that share a home folder
_DIGEST_BYTES = 32


def folder() -> Path:
    """Where the cache lives. It may not exist yet."""
    if chosen := os.environ.get("GAMBOL_CACHE_DIR"):
        return Path(chosen)
    usual = {"win32": "~/AppData/Local", "darwin": "~/Library/Caches"}.get(sys.platform, "~/.cache")
    base = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(usual)
    return Path(base) / "gambol"


def has_source(module_name: str) -> bool:
    """False in a frozen program, a zip file, or an install of bytecode alone."""
    file = getattr(sys.modules[module_name], "__file__", None) or ""
    return file.endswith(".py") and os.path.isfile(file)


@cache
def source_digest(module_name: str) -> str:
    """A digest of a module and of every module of its package that it imports, however indirectly."""
    if not has_source(module_name):
        return bytecode.imported_digest(module_name)
    files = {module_name: str(sys.modules[module_name].__file__)}
    waiting = [module_name]
    sources = []
    for name in waiting:
        # By its file, because not every loader gives source: pytest's, which imports its plugins' packages, does not.
        sources.append("".join(linecache.getlines(files[name])))
        imported = _imports(name, files[name], sources[-1])
        waiting += [each for each in imported if each not in files]
        files |= imported
    return hashlib.sha256("\n".join(sources).encode()).hexdigest()


@cache
def _imports(module_name: str, file: str, source: str) -> dict[str, str]:
    """The file of each module of the same top package that a source names in an import, loaded yet or not."""
    package = module_name if Path(file).stem == "__init__" else module_name.rpartition(".")[0]
    found = {}
    for origin, names in _IMPORT.findall(source):
        with suppress(ImportError):  # text that only looks like a relative import
            parent = origin and resolve_name(origin, package)
            for name in _IMPORTED_NAME.findall(names) or [""]:
                member = f"{parent}.{name}".strip(".")
                module = member if _file_of(member, package) else parent
                if path := _file_of(module, package):
                    found[module] = path
    return found


@cache
def _file_of(module_name: str, package: str) -> str | None:
    top, *below = module_name.split(".")
    if not package or top != package.partition(".")[0]:
        return None
    path = os.path.join(next(iter(sys.modules[top].__path__)), *below)
    return next(filter(os.path.isfile, (os.path.join(path, "__init__.py"), f"{path}.py")), None)


def holds(kernel: str, key: str) -> bool:
    return os.path.exists(folder() / f"{kernel}-{key}")


def read(kernel: str, key: str) -> bytes | None:
    """An entry, unless it is absent or damaged."""
    try:
        entry = (folder() / f"{kernel}-{key}").read_bytes()
    except OSError:
        return None
    digest, content = entry[:_DIGEST_BYTES], entry[_DIGEST_BYTES:]
    return content if hashlib.sha256(content).digest() == digest else None


def write(kernel: str, key: str, content: bytes) -> None:
    """Store an entry if the folder allows. Processes that race each write their own file, and one of them stays."""
    draft = folder() / f".{os.urandom(16).hex()}"
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(hashlib.sha256(content).digest() + content)
        draft.replace(draft.with_name(f"{kernel}-{key}"))
    except OSError as error:
        warn_once(
            f"Gambol cannot keep its kernels in {draft.parent} ({error.strerror}), so every start compiles them. "
            "Set GAMBOL_CACHE_DIR to a folder that it may write."
        )
        with suppress(OSError):
            draft.unlink()
    with suppress(OSError):
        for outdated in sorted(folder().glob(f"{kernel}-*"), key=os.path.getmtime)[:-_VERSIONS_KEPT]:
            outdated.unlink()
