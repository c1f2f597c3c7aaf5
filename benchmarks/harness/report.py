"""The table of figures, for a terminal or as Markdown."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from .figures import Figure, quantity, three_digits

HEADINGS = ("Workload", "Gambol", "Held against", "Ratio", "Target", "")
_WIDTHS = (61, 9, 36, 7, 7, 6)


def machine() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    processor = named[1] if named else platform.processor() or platform.machine()
    return f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}, numba {version('numba')}"


def cells(figure: Figure) -> tuple[str, ...]:
    verdict = ("", "") if figure.target is None else (f"≤ {figure.target:.3g}", "MISSED" if figure.missed else "met")
    against = f"{figure.against}, {quantity(figure.theirs, figure.unit)}"
    return figure.workload, quantity(figure.ours, figure.unit), against, three_digits(figure.ratio), *verdict


def text_row(row: tuple[str, ...]) -> str:
    return "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, "<><>><", _WIDTHS, strict=True)).rstrip()


def markdown(figures: list[Figure], skipped: list[str]) -> str:
    rows = [HEADINGS, ("---", "--:", "---", "--:", "--:", "---"), *map(cells, figures)]
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return "\n\n".join([f"{machine()}.", table, *skipped]) + "\n"
