"""The NAME=VALUE options of `gambol import`."""

import math
from collections.abc import Iterable

from ...engine.errors import ArgumentError


def pairs(option: str, shape: str, texts: Iterable[str]) -> dict[str, str]:
    """Split each at its last equals sign, since the name that comes from a file may hold one."""
    found: dict[str, str] = {}
    for text in texts:
        key, _, value = text.rpartition("=")
        if not key or not value.strip():
            raise ArgumentError(f'{option} takes {shape}, not "{text}"')
        if not value.isprintable():
            raise ArgumentError(f'{option}: "{value}" is not printable text in the encoding of this terminal')
        if key in found:
            raise ArgumentError(f'{option} is given twice for "{key}"')
        found[key] = value
    return found


def time_ranges(texts: Iterable[str]) -> dict[str, tuple[float, float | None]]:
    """`Walk=0.5:1.5`, where either end may be left out."""
    shape = "CLIP=START:END in seconds, such as Walk=0.5:1.5"
    ranges = {}
    for clip, text in pairs("--trim", shape, texts).items():
        try:
            first, last = text.split(":")
            start, end = float(first or 0), float(last) if last else None
        except ValueError:
            raise ArgumentError(f'--trim takes {shape}, not "{clip}={text}"') from None
        if not 0 <= start < math.inf or (end is not None and not start <= end < math.inf):
            raise ArgumentError(f'--trim "{clip}={text}": the start must be 0 or more, and the end not before it')
        ranges[clip] = start, end
    return ranges
