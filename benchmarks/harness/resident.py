"""How much memory this process holds."""

import gc
import mmap
from pathlib import Path

from .figures import Skipped

_STATM = Path("/proc/self/statm")


def resident_bytes() -> int:
    """After collecting garbage."""
    if not _STATM.exists():
        raise Skipped("resident memory is read from /proc, which only Linux has")
    gc.collect()
    return int(_STATM.read_text().split()[1]) * mmap.PAGESIZE
