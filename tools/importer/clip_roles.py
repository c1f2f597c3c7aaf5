"""What a clip is for, guessed from its name."""

import math
import re
from collections.abc import Iterable, Sequence
from enum import Enum, auto

from ...engine.data.clip import Clip, key_values

# The best word for each gait comes first.
STANDING = ("idle", "survey")
WALKING = ("walk",)
RUNNING = ("run", "jog", "gallop", "sprint", "canter", "trot")

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*")
_LOOPS = {"loop", "cycle"}
_FINAL = {"death", "die", "dying", "dead", "defeat"}
_ONCE = {
    *("attack", "bite", "block", "cast", "chop", "damage", "dodge", "end", "enter", "exit", "flinch", "headbutt"),
    *("hit", "hitreact", "hurt", "interact", "jump", "kick", "land", "pick", "pickup", "punch", "react", "reload"),
    *("roll", "shoot", "slash", "slice", "spawn", "stab", "standup", "start", "stop", "swing", "throw", "use", "wave"),
}
_NEUTRAL = {"base", "basic", "breathe", "default", "forward", "fwd", "neutral", "normal", "stand", *_LOOPS}
_OFF_THE_FEET = {"climb", "crawl", "crouch", "drive", "fall", "fly", "hang", "kneel", "lie", "sit", "sleep", "swim"}
_KNOWN = {*STANDING, *WALKING, *RUNNING, *_FINAL, *_ONCE, *_NEUTRAL, *_OFF_THE_FEET}
_SEAM = math.cos(math.radians(30) / 2)  # a joint that jumps further at the seam was not made to loop


class Ending(Enum):
    LOOPS = auto()
    RETURNS = auto()  # to the starting state
    HOLDS = auto()  # its last pose


def ending_of(clip: Clip) -> Ending:
    words = _words(clip.name)
    if _LOOPS.intersection(words):
        return Ending.LOOPS
    if _FINAL.intersection(words):
        return Ending.HOLDS
    if "to" in words[1:-1]:  # it leads from one state to another
        return Ending.RETURNS if words[-1] in (*STANDING, *WALKING, *RUNNING, "stand") else Ending.HOLDS
    if _ONCE.intersection(words) and words[-1] != "idle":  # Jump_Idle is the time in the air
        return Ending.RETURNS
    return Ending.LOOPS if "idle" in words or _ends_as_it_began(clip) else Ending.HOLDS


def plainest(clips: Iterable[Clip], gait: Sequence[str]) -> Clip | None:
    """The clip of a gait with the plainest name: Walking_A rather than Walking_Backwards or WalkJump."""
    ranked = {}
    for clip in clips:
        words = _words(clip.name)
        if set(gait).intersection(words) and not (_ONCE | _FINAL).intersection(words) and "to" not in words:
            qualifiers = [word for word in words if word not in gait and word not in _NEUTRAL and len(word) > 1]
            ranked[clip] = (
                bool(_OFF_THE_FEET.intersection(words)),
                len(qualifiers),
                min(gait.index(word) for word in words if word in gait),
                len("".join(qualifiers)),
                len(words),
            )
    return min(ranked, key=ranked.__getitem__, default=None)


def _words(name: str) -> list[str]:
    return [_stem(word.lower()) for word in _WORD.findall(name.rpartition("|")[2])]


def _stem(word: str) -> str:
    """The known word of which this is a form, as "run" is of "running", or else the word itself."""
    bare = re.sub(r"(ing|ed|es|s)$", "", word)
    forms = [word, bare, bare + "e", *([bare[:-1]] if bare != word and bare[-2:-1] == bare[-1:] else [])]
    return next((form for form in forms if form in _KNOWN), word)


def _ends_as_it_began(clip: Clip) -> bool:
    """Whether a clip ends in its first pose. One that does not, such as sitting down, would snap back if it looped."""
    ends = (key_values(channel)[[0, -1]] for channel in clip.channels if channel.path == "rotation")
    return all(abs(first @ last) > _SEAM for first, last in ends)
