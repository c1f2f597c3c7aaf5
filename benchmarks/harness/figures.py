"""A measurement, and what it is held against."""

import math
from dataclasses import KW_ONLY, dataclass


class Skipped(Exception):
    """A benchmark cannot run here. The message says why, or what to install."""


@dataclass(frozen=True)
class Figure:
    """Our cost and another from the same run. Less is always better."""

    workload: str
    ours: float
    against: str
    theirs: float
    _: KW_ONLY
    target: float | None = None  # the largest ratio that meets it
    unit: str = "s"  # or "B"
    note: str = ""

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs if self.theirs else math.inf if self.ours else 1.0

    @property
    def missed(self) -> bool:
        return self.target is not None and not self.ratio <= self.target


def three_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 999.5 else f"{value:.3g}"


def quantity(value: float, unit: str = "s") -> str:
    """Seconds or bytes, such as "1.25 µs" or "14.2 KB"."""
    prefixes = {"s": {"": 1, "m": 1e-3, "µ": 1e-6, "n": 1e-9}, "B": {"M": 1e6, "K": 1e3, "": 1}}[unit]
    prefix = next((name for name, size in prefixes.items() if value >= size), list(prefixes)[-1])
    return f"{three_digits(value / prefixes[prefix])} {prefix}{unit}"
