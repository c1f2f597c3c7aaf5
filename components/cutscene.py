"""How a timeline plays clips on a character: it animates the time of the animator's cutscene overlay."""

from typing import Any

import esper

from ..engine.data.overlay import MAX_SPEED, Cue, Overlay
from ..engine.errors import ArgumentError
from ..engine.graph.clip_table import clip_identity
from ..engine.tracks.track import LATEST
from .animator import Animator
from .animator_base import ClipSource
from .arguments import as_entity, as_number
from .binding.accessors import Accessor
from .world.entities import EntityRef

_RELEASED = -1.0  # a time before every clip


class CutsceneTime(Accessor):
    """Two timelines that give one animator clips claim the same property, so the later one takes over."""

    def __init__(self, ref: EntityRef, cues: tuple[Cue, ...]) -> None:
        self.animator: Animator = ref.components[Animator]
        super().__init__(self.animator._row, "cutscene_time")
        self.cues = cues
        self.entity_refs = (ref,)
        self.plain_setter = (setattr, self.holder, self.name)

    @property
    def in_snapshots(self) -> bool:
        return True

    def _hashed(self) -> tuple[Any, ...]:
        return tuple((clip_identity(cue.clip), cue.start, cue.duration, cue.fade, cue.speed) for cue in self.cues)

    def prepare(self) -> None:
        self.animator._add_overlay(Overlay(cues=self.cues))

    def release(self) -> None:
        """Give the character back, unless another timeline has it by now."""
        if Overlay(cues=self.cues) in self.animator._instance.graph.overlays:
            self.set(_RELEASED)


def checked_cue(entity: Any, clip: ClipSource, start: float, duration: float | None, fade: float, speed: float) -> Cue:
    animator = esper.try_component(as_entity(entity, "entity"), Animator)
    if animator is None:
        raise ArgumentError(f"a clip plays on an Animator, and entity {entity} has none")
    found = animator._find_clip(clip)
    animator._instance.graph.check_clip(found)
    speed = as_number(speed, "speed", least=-MAX_SPEED, most=MAX_SPEED)
    if duration is None and not (found.duration and speed):
        raise ArgumentError(f'"{found.label}" at speed {speed:g} has no length of its own; give a duration')
    start = as_number(start, "start", least=0, most=LATEST)
    duration = as_number(
        found.duration / abs(speed) if duration is None else duration, "duration", least=0, most=LATEST - start
    )
    return Cue(found, start, duration, as_number(fade, "fade", least=0, most=LATEST), speed)
