"""Tells scripts of windows, so that every open has exactly one close."""

from functools import partial
from itertools import product
from typing import Any

from ..components.animator import Animator
from ..components.scripts import Scripts
from ..components.world.characters import CharacterRegistry
from ..components.world.scripts import OpenWindows, ScriptRegistry, WindowKey
from ..components.world.state import WorldState
from .scripts import method_of, start_scripts


class WindowReporter:
    """Turns the opening and closing of windows into calls. A name is open while any window of that name is."""

    def __init__(self, world: WorldState) -> None:
        self.world = world
        self._heard = world.service(ScriptRegistry).heard_windows
        self._behind = world.service(CharacterRegistry).window_listeners

    def opened(self, scripts: Scripts, key: WindowKey, name: str) -> None:
        self._report(scripts, {**self._heard.get(scripts, {}), key: name})

    def closed(self, scripts: Scripts, key: WindowKey) -> None:
        heard = self._heard.get(scripts, {})
        self._report(scripts, {other: name for other, name in heard.items() if other != key})

    def queue_catch_up(self, scripts: Scripts) -> None:
        """After what no tick saw: another controller or animator, a load, or scripts that came."""
        animator = self.world.member(scripts._entity, Animator) if scripts._world is self.world else None
        present = animator._instance.open_windows() if animator else {}
        if present or scripts in self._heard:
            self.world.deferred.append(partial(self._report, scripts, present))

    def _report(self, scripts: Scripts, present: OpenWindows) -> None:
        """Close and then open the names that differ from what the scripts have heard."""
        start_scripts(self.world, scripts)  # first, since a new script is told what the others have heard
        if not scripts._is_alive:
            return
        heard = self._heard.pop(scripts, {})
        if present:
            self._heard[scripts] = present
        calls = [("OnWindowClose", name) for name in heard.values() if name not in present.values()]
        calls += [("OnWindowOpen", name) for name in present.values() if name not in heard.values()]
        for (hook, name), script in product(dict.fromkeys(calls), scripts.objects):  # not one that these calls add
            if scripts._is_alive and (method := method_of(script, hook)):
                self.world.call(method, name)

    def drop_queued(self) -> None:
        """The rest of this tick's calls will not be made, so the next tick makes up for them."""
        self._behind.update(self._waiting())

    def _waiting(self) -> dict[Scripts, None]:
        """The scripts that may have a call queued."""
        return dict.fromkeys(self.world.members[Scripts].values()) if self.world.deferred else {}

    def capture(self) -> Any:
        members = self.world.members
        return self._heard.copy(), self._behind | self._waiting(), members[Scripts].copy(), members[Animator].copy()

    def restore(self, captured: Any) -> None:
        heard, behind, all_scripts, animators = captured or ({}, {}, {}, {})
        self._heard.clear()
        self._heard.update({scripts: names for scripts, names in heard.items() if scripts._world is self.world})
        # Catching up changes the order of calls, so it is only for those whose entities the game has not put back.
        for scripts in [*filter(None, self._behind)]:
            entity = scripts._entity
            has_same_animator = animators.get(entity) is self.world.member(entity, Animator)
            if has_same_animator and all_scripts.get(entity) is scripts is self.world.member(entity, Scripts):
                del self._behind[scripts]
        self._behind.update(behind)
