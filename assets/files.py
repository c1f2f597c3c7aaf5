"""Reading and writing whole files, with errors that name the file and the cause."""

import os
import re
import stat
from contextlib import suppress
from pathlib import Path

from ..engine.errors import AssetError
from ..engine.limits import limits

# On Windows, looking at such a path contacts the server: \\server\share, \\?\UNC\server and \??\UNC\server.
_SHARE = re.compile(r"\s*[/\\](?:[/\\]|\?\?[/\\])")


def is_network_share(path: str) -> bool:
    """By its text alone. Ask before the operating system sees a path that a file has given."""
    return _SHARE.match(path) is not None


def read_bytes(path: Path, *, name: str | None = None, limit: str = "file_bytes") -> bytes:
    """The content of a regular file that is within `limit`, a field of `limits`. Errors call the file `name`."""
    name = name or str(path)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise AssetError(f"{name}: is {'a folder, ' if path.is_dir() else ''}not a file")
        if status.st_size > getattr(limits, limit):
            raise AssetError(f"{name}: its {status.st_size:,} bytes exceed gambol.limits.{limit}")
        return path.read_bytes()
    except (OSError, ValueError) as error:
        raise AssetError(f"{name}: cannot be read: {_cause(error)}") from error


def decode_text(data: bytes | memoryview, name: str) -> str:
    """UTF-8, with or without a byte order mark."""
    try:
        return str(data, "utf-8-sig")
    except UnicodeDecodeError as error:
        raise AssetError(f"{name}: is not UTF-8 text (byte {error.start}); save it as UTF-8") from error


def read_text(path: Path, *, name: str | None = None) -> str:
    """The content of a controller or curve file."""
    return decode_text(read_bytes(path, name=name, limit="text_bytes"), name or str(path))


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file whole or not at all, making its folders."""
    draft = path.parent / f".{os.urandom(16).hex()}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except (OSError, ValueError) as error:
        raise AssetError(f"{path}: cannot be written: {_cause(error)}") from error
    finally:
        with suppress(OSError, ValueError):
            draft.unlink()


def _cause(error: Exception) -> str:
    return (getattr(error, "strerror", None) or str(error)).lower()
