"""The step that starts and updates scripts."""

import inspect
import re
from collections.abc import Callable
from functools import lru_cache
from operator import attrgetter
from typing import Any

from ..components.coroutine import start
from ..components.scripts import Scripts
from ..components.world.scripts import ScriptRegistry
from ..components.world.state import WorldState
from .step import Step

_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_entity_of = attrgetter("_entity")


@lru_cache(maxsize=4096)
def snake_case(name: str) -> str:
    return _WORD_START.sub("_", name).lower()


def method_of(script: object, name: str) -> Callable[..., Any] | None:
    """The script's method of a name such as `OnFootstep`, or of that name in snake case."""
    for spelling in (name, snake_case(name)):
        if callable(method := getattr(script, spelling, None)):
            return method
    return None


def _hook_of(script: object, name: str) -> Callable[[Any], Any] | None:
    """Likewise, as a function of one argument, which the method may leave out."""
    method = method_of(script, name)
    if method is None or _takes_argument(method):
        return method
    return lambda _: method()


def _takes_argument(method: Callable[..., Any]) -> bool:
    if inspect.ismethod(method) and inspect.isfunction(method.__func__):
        return _accepts_cached(method.__func__, 2)
    return _accepts(method, 1)


def _accepts(function: Callable[..., Any], arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*range(arguments))
    except TypeError:
        return False
    except ValueError:  # a built-in that does not say
        pass
    return True


_accepts_cached = lru_cache(maxsize=4096)(_accepts)


def start_scripts(world: WorldState, scripts: Scripts) -> None:
    """Call `on_start` on those of an entity's scripts that are new, and list their `on_update` methods."""
    registry = world.service(ScriptRegistry)
    if scripts not in registry.unstarted or not scripts._is_alive:
        return
    del registry.unstarted[scripts]
    if updates := [method for script in scripts.objects if (method := _hook_of(script, "OnUpdate"))]:
        registry.updates[scripts] = updates
        registry.is_sorted = False
    else:
        registry.updates.pop(scripts, None)
    for script in scripts.objects:
        if scripts._is_alive and id(script) not in map(id, scripts._started):
            scripts._before_change(world)
            scripts._started += (script,)
            if hook := _hook_of(script, "OnStart"):
                world.call(_call_on_start, hook, script, scripts)
            if scripts in registry.heard_windows:
                _open_heard_windows(world, script, scripts)


def _open_heard_windows(world: WorldState, script: object, scripts: Scripts) -> None:
    """A script that joins others will hear their windows close, so it must hear them open."""
    if method := method_of(script, "OnWindowOpen"):
        for name in dict.fromkeys(world.service(ScriptRegistry).heard_windows[scripts].values()):
            if scripts._is_alive:
                world.call(method, name)


def _call_on_start(hook: Callable[[int], object], script: object, scripts: Scripts) -> object:
    result = hook(scripts._entity)
    if not inspect.iscoroutine(result):
        return result
    running = start(result, scripts._entity)
    scripts._coroutines += ((script, running),)
    if not (scripts._is_alive and id(script) in map(id, scripts._started)):  # it has removed its own script
        running.cancel()
    return None


class ScriptSystem(Step):
    """Calls `on_start` on new scripts, and then `on_update` on all."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self._registry = world.service(ScriptRegistry)

    def run(self) -> None:
        registry = self._registry
        if not (registry.unstarted or registry.updates):
            return
        world = self.world
        dt, unscaled_dt = world.dt, world.unscaled_dt
        for scripts in sorted(registry.unstarted, key=_entity_of):
            try:
                world.call(start_scripts, world, scripts)
            except KeyboardInterrupt:  # the entity's other scripts are still to start
                registry.unstarted[scripts] = None
                raise
        if not registry.is_sorted:
            registry.updates = {
                scripts: registry.updates[scripts] for scripts in sorted(registry.updates, key=_entity_of)
            }
            registry.is_sorted = True
        for scripts, updates in list(registry.updates.items()):
            for update in updates:
                if scripts._is_alive:
                    world.call(update, dt)
        world.dt, world.unscaled_dt = dt, unscaled_dt  # a script may have run a tick of its own
        world.sync()
