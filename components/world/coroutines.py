"""The registry of a world's coroutines."""

from typing import Any

from .state import WorldState
from .tweens import TweenScheduler

_AFTER_ANIMATIONS = 2**63  # a start order beyond that of any other animation


class CoroutineScheduler(TweenScheduler):
    """It keeps their time as for any animation, but nothing rewinds it: Python cannot copy a coroutine."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self.ready: dict[Any, None] = {}  # those that each tick resumes
        self.to_close: dict[Any, None] = {}  # cancelled, with `finally` blocks still to run
        self._started = _AFTER_ANIMATIONS

    def capture(self) -> None:
        return None

    def restore(self, captured: Any) -> None:
        pass

    def digest(self) -> bytes:
        return b""

    def has_work(self) -> bool:
        return bool(self.live)
