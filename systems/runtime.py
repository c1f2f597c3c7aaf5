"""Installing the systems in a world, and the handle on them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import esper
from numpy.typing import ArrayLike

from ..components.arguments import as_count, as_number
from ..components.crowd import Crowd
from ..components.event import Event
from ..components.guarded import Guarded, locked
from ..components.world.characters import CharacterRegistry
from ..components.world.state import Service, WorldState, current_world
from ..engine.construction import constructed_once
from ..engine.data.clip import Clip
from ..engine.data.model import Model
from ..engine.errors import ArgumentError, UnknownNameError, log, no_such, warn_once
from ..engine.native.warmup import warmup
from ..engine.skin.instances import InstanceBatch, Instances
from .controllers import ControllerSystem
from .crowd_parameters import set_parameter
from .events import EventQueue, StateChange
from .lifecycle import AdoptionSystem, CallbackSystem
from .poses import PoseSystem
from .properties import PropertySystem
from .reloading import Reloaded, Reloader
from .root_motion import RootMotionSystem
from .sampling import SamplingSystem
from .scripts import ScriptSystem
from .skinning import SkinningSystem
from .snapshots import EntityChanges, Snapshot, checksum
from .step import Step
from .workers import default_threads

_STEPS: dict[str, type[Step]] = {
    "adoption": AdoptionSystem,
    "scripts": ScriptSystem,
    "controllers": ControllerSystem,
    "properties": PropertySystem,
    "root_motion": RootMotionSystem,
    "sampling": SamplingSystem,
    "poses": PoseSystem,
    "skinning": SkinningSystem,
    "callbacks": CallbackSystem,
}
_SPACING = 1 / 16  # between the steps' priorities, which all lie between the one given and the next lower


@constructed_once("_world")
class Runtime(Guarded):
    """Gambol in one esper world. `install` gives it."""

    _lock_free = ("time", "ticks", "events", "state_changes")

    def __init__(self, world: WorldState) -> None:
        self._world = world
        self._steps: dict[str, Step] = {}
        self._reloader = Reloader(world)
        self._save_warning = ""

    @property
    def time_scale(self) -> float:
        """Scales `dt`, for slow motion or a pause. Whatever has `unscaled=True` ignores it."""
        return self._world.time_scale

    @time_scale.setter
    def time_scale(self, scale: float) -> None:
        self._world.time_scale = as_number(scale, "time_scale", least=0)

    @property
    def time(self) -> float:
        """Scaled seconds since the first tick."""
        return self._world.time

    @property
    def ticks(self) -> int:
        """How many ticks have run."""
        return self._world.ticks

    @property
    def threads(self) -> int:
        """The most threads that a large crowd is shared among. Results don't depend on it."""
        return self._world.service(CharacterRegistry).threads

    @threads.setter
    def threads(self, threads: int | None) -> None:
        self._world.service(CharacterRegistry).threads = (
            default_threads() if threads is None else as_count(threads, "threads", least=1)
        )

    @property
    def asset_root(self) -> Path:
        """The folder that relative paths start from."""
        return self._world.asset_root or Path.cwd()

    @asset_root.setter
    def asset_root(self, folder: str | os.PathLike[str]) -> None:
        self._world.asset_root = None if folder == "." else Path(folder).resolve()

    @property
    def events(self) -> list[Event]:
        """The last tick's events, in time order."""
        return self._world.service(EventQueue).events

    @property
    def state_changes(self) -> list[StateChange]:
        """The states entered in the last tick, or by `play` just before it, in time order."""
        return self._world.service(EventQueue).state_changes

    @property
    def models(self) -> list[Model]:
        """The models that some renderer shows."""
        return list(self._settled().service(CharacterRegistry).batches)

    def instances(self, model: Model) -> Instances:
        """The world matrices and palettes of every enabled renderer of a model, for instanced GPU skinning."""
        if not isinstance(model, Model):
            raise ArgumentError(f"instances takes a Model, not {model!r:.80}")
        return (self._settled().service(CharacterRegistry).batches.get(model) or InstanceBatch(model)).gather()

    def crowd(self, entities: Iterable[int] | ArrayLike) -> Crowd:
        """Read and write these entities as arrays, with a row for each. Keep it from frame to frame."""
        return Crowd(self._current(), entities)

    def set_parameter(self, entities: Sequence[int] | ArrayLike, name: str, values: ArrayLike) -> None:
        """Set a parameter for a whole crowd, from one value or from one for each entity."""
        set_parameter(self._settled(), entities, name, values)

    def snapshot(self) -> Snapshot:
        """Copy everything that Gambol changes in this world."""
        return Snapshot(self._current())

    def restore(self, snapshot: Snapshot) -> EntityChanges:
        """Rewind, firing nothing. Returns the entities created or deleted since, which are the game's to handle."""
        if not isinstance(snapshot, Snapshot):
            raise ArgumentError(f"restore takes what snapshot() returned, not {snapshot!r:.80}")
        return snapshot._restore(self._current())

    def checksum(self) -> int:
        """A 64-bit digest of what a snapshot holds, equal in every process that made the same calls."""
        return checksum(self._current())

    def save(self) -> dict[str, Any]:
        """Versioned, JSON-ready state of all that lives on entities. One warning names what could not be saved."""
        from .saving.world import save_world  # not at a game's start, which it would slow

        state, warning = save_world(self._current(), self)
        if warning and warning != self._save_warning:  # a game may save often
            log.warning("%s", warning)
        self._save_warning = warning
        return state

    def load(
        self, state: Mapping[str, Any], entities: Mapping[int, int] | None = None, clips: Iterable[Clip] = ()
    ) -> list[Any]:
        """Resume from `save` once the same things are spawned, and return handles on all that plays on.

        `entities` maps saved numbers to new ones, and `clips` supplies those that were made in memory. State that is
        damaged or does not fit raises an AssetError, and changes nothing.
        """
        from .saving.world import load_world

        return load_world(self._current(), self, state, entities, clips)

    def reload(self) -> Reloaded:
        """Pick up changed controllers and clips. A broken file leaves the old one running, and is logged."""
        self._current()
        return self._reloader.reload()

    def stats(self) -> dict[str, float]:
        """The seconds that each step took in the last tick, in their order."""
        return {name: step.seconds for name, step in self._steps.items()}

    def priority_after(self, step: str) -> Any:
        """The esper priority that runs a game's processor straight after one of the steps that `stats` names."""
        if step not in self._steps:
            raise UnknownNameError(no_such("step", step, self._steps))
        return self._steps[step].priority - _SPACING / 2

    def _settled(self) -> WorldState:
        self._world.sync()
        return self._world

    def _current(self) -> WorldState:
        if not self._world.is_current:
            raise ArgumentError("this runtime's world is not the current one: call esper.switch_world first")
        return self._settled()


class _Installation(Service):
    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self.runtime = Runtime(world)


@locked
def install(*, threads: int | None = None, priority: int = 0, asset_root: str | os.PathLike[str] = ".") -> Runtime:
    """Add Gambol's systems to the current esper world. Calling it again there returns the same runtime.

    A game's processors of `priority` or more run before ours, and those of `priority - 1` or less after them.
    The first call on a machine compiles the kernels; once it has returned, no tick compiles.
    """
    runtime = current_world().service(_Installation).runtime
    if runtime._steps:
        if threads not in (None, runtime.threads) or (
            asset_root != "." and Path(asset_root).resolve() != runtime.asset_root
        ):
            warn_once(
                "install() changed nothing, as it has run in this world: set runtime.threads or runtime.asset_root."
            )
        return runtime
    first = as_number(priority, "priority")
    runtime.threads = threads
    runtime.asset_root = asset_root
    warmup()
    previous = None
    for number, (name, kind) in enumerate(_STEPS.items()):
        step = runtime._steps[name] = kind(runtime._world)
        step.number = number
        step.previous = previous
        esper.add_processor(step, first - (number + 1) * _SPACING)  # pyright: ignore[reportArgumentType]
        previous = step
    return runtime
