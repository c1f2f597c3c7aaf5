"""Tells scripts of windows, so that every open has exactly one close."""

from collections.abc import Callable
from typing import Any

from ..components.animator import Animator
from ..components.scripts import Scripts
from ..components.world.characters import CharacterRegistry
from ..components.world.state import WorldState

WindowKey = tuple[str, int]  # a layer's name, and the window's place among its state's


class WindowReporter:
    """Remembers what each entity's scripts have heard. A name is open while any window of that name is."""

    def __init__(self, world: WorldState, call: Callable[[Scripts, str, str], None]) -> None:
        """`call` queues a call of the scripts' method, with a window's name."""
        self.world = world
        self.call = call
        self._heard: dict[Scripts, dict[WindowKey, str]] = {}
        self._behind = world.service(CharacterRegistry).window_listeners

    def opened(self, scripts: Scripts, key: WindowKey, name: str) -> None:
        heard = self._heard.setdefault(scripts, {})
        if name not in heard.values():
            self.call(scripts, "OnWindowOpen", name)
        heard[key] = name

    def closed(self, scripts: Scripts, key: WindowKey) -> None:
        heard = self._heard.get(scripts, {})
        name = heard.pop(key, None)
        if name is not None and name not in heard.values():
            self.call(scripts, "OnWindowClose", name)
        if not heard:
            self._heard.pop(scripts, None)

    def catch_up(self, scripts: Scripts) -> None:
        """After what no tick saw: another controller or animator, a load, or scripts that came or went."""
        animator = self.world.member(scripts._entity, Animator) if scripts._world is self.world else None
        present = animator._instance.open_windows() if animator else {}
        heard = self._heard.pop(scripts, {})
        for name in dict.fromkeys(heard.values()):
            if name not in present.values():
                self.call(scripts, "OnWindowClose", name)
        for name in dict.fromkeys(present.values()):
            if name not in heard.values():
                self.call(scripts, "OnWindowOpen", name)
        if present:
            self._heard[scripts] = present

    def capture(self) -> Any:
        heard = {scripts: names.copy() for scripts, names in self._heard.items()}
        members = self.world.members
        return heard, self._behind.copy(), members[Scripts].copy(), members[Animator].copy()

    def restore(self, captured: Any) -> None:
        heard, behind, all_scripts, animators = captured or ({}, {}, {}, {})
        self._heard = {scripts: names.copy() for scripts, names in heard.items()}
        # Catching up changes the order of calls, so it is only for those whose entities the game has not put back.
        for scripts in [*filter(None, self._behind)]:
            entity = scripts._entity
            has_same_animator = animators.get(entity) is self.world.member(entity, Animator)
            if has_same_animator and all_scripts.get(entity) is scripts is self.world.member(entity, Scripts):
                del self._behind[scripts]
        self._behind.update(behind)
