"""Easings by name, and springs."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias, cast

from ..errors import ArgumentError, UnknownNameError, no_such
from . import shapes
from .easing_names import EasingName


@dataclass(frozen=True, slots=True)
class Spring:
    """An easing that solves its segment as a damped spring.

    `damping` 1 arrives soonest without overshooting, and less bounces. `period` is the seconds of one undamped swing,
    by default the segment's length.
    """

    damping: float = 1.0
    period: float | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.damping, Real) and 0 <= self.damping <= 1e6):
            raise ArgumentError(f"a spring's damping must be a number from 0 to a million, not {self.damping!r}")
        if not (self.period is None or (isinstance(self.period, Real) and 1e-6 <= self.period <= 1e12)):
            raise ArgumentError(f"a spring's period must be a number of seconds above 0, not {self.period!r}")


Easing: TypeAlias = EasingName | Spring | Callable[[float], float]
_FAMILIES = ("Sine", "Quad", "Cubic", "Quart", "Quint", "Expo", "Circ", "Back", "Elastic", "Bounce")
_WAYS = {"In": shapes.IN, "Out": shapes.OUT, "InOut": shapes.IN_OUT}

CODES = {"Linear": shapes.LINEAR, "Step": shapes.STEP, "Smooth": shapes.SMOOTH, "Smoother": shapes.SMOOTHER}
CODES |= {f"Ease{way}": shapes.QUAD + code for way, code in _WAYS.items()} | {"Exponential": shapes.EXPO}
CODES |= {family + way: getattr(shapes, family.upper()) + code for family in _FAMILIES for way, code in _WAYS.items()}
_SPELLINGS = {name.lower(): name for name in CODES} | {
    (prefix + words).lower(): family + way
    for family in _FAMILIES
    for way in _WAYS
    for prefix in ("", "Ease")
    for words in (family + way, way + family)
}


def checked_easing(easing: Any) -> Easing:
    """A name as `CODES` spells it, a Spring or a callable."""
    if isinstance(easing, str):
        name = easing if type(easing) is str and easing in CODES else _SPELLINGS.get(easing.replace("_", "").lower())
        if name is None:
            raise UnknownNameError(no_such("easing", easing, CODES))
        return cast(EasingName, name)
    if isinstance(easing, Spring) or (callable(easing) and _gives_numbers(easing)):
        return cast(Easing, easing)
    raise ArgumentError(f"an easing is a name, a Spring(...) or a function from a number to a number, not {easing!r}")


def _gives_numbers(function: Callable[[float], Any]) -> bool:
    try:
        return hasattr(function(0.0), "__float__")
    except Exception as error:  # playback never asks for 0, so only a wrong signature counts
        return not isinstance(error, TypeError)


def call_easing(function: Callable[[float], float], t: float) -> float:
    """Call an easing that is the game's own function, and check its result."""
    eased = float(function(t))
    if not math.fabs(eased) < 1e100:
        raise ArgumentError(f"the easing {function!r} gave {eased} at {t:g}; it must give a finite number")
    return eased
