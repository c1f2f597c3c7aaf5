"""Layers that the game's code adds over a controller's: for one-shots, and for a timeline's clips."""

from typing import Annotated, Any

import msgspec

_Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e15)]
MAX_SPEED = 1e6


class Cue(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A clip on a timeline."""

    clip: Any  # a Clip, or in a save what stands for one
    start: _Seconds
    duration: _Seconds
    fade: _Seconds
    speed: Annotated[float, msgspec.Meta(ge=-MAX_SPEED, le=MAX_SPEED)]


class Overlay(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """With cues it plays a cutscene, and without them the one-shots of one mask."""

    mask: tuple[tuple[str, Annotated[float, msgspec.Meta(ge=0, le=1)]], ...] = ()  # sorted; empty for every node
    cues: tuple[Cue, ...] = ()

    @property
    def name(self) -> str:
        """Of its layer. It starts with a line break, to differ from any that a controller gives."""
        mask = msgspec.json.encode(self.mask, enc_hook=str.__str__)  # a name may be of a subclass, such as numpy's
        return "\nCutscene" if self.cues else f"\nOneShot {mask.decode()}"

    @property
    def order(self) -> tuple[Any, ...]:
        """From the bottom: the cutscene, one-shots of the whole body, and then masked ones."""
        return not self.cues, self.mask
