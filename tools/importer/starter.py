"""A first controller for an imported model, guessed from the names of its clips."""

import json
import math
import re
from collections.abc import Iterable
from typing import Any

from ...engine.data.clip import Clip, key_values
from ...engine.data.model import Model

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*")
_STANDING = {"idle", "survey"}
_WALKING = {"walk", "walking"}
_RUNNING = {"run", "running", "jog", "sprint"}
_LOOPING = {"loop", "cycle", "idle"}
_FINAL = {"death", "die", "dying", "dead"}
_ONCE = {
    *("attack", "block", "dodge", "enter", "exit", "hit", "hurt", "interact", "jump", "kick", "land", "pick", "pickup"),
    *("punch", "reload", "roll", "shoot", "slash", "standup", "start", "throw", "use", "wave"),
}
_FADE = 0.2
_SEAM = math.cos(math.radians(30) / 2)  # a joint that jumps further at the seam was not made to loop


def starter_controller(model: Model, file_name: str) -> str:
    """The text of a controller with a state for each clip. `Speed` picks among standing, walking and running."""
    names = dict(
        zip(model.clips, _unique_names(clip.name or f"Clip {clip.index}" for clip in model.clips), strict=True)
    )
    if not names:
        return _layout({"States": [{"Name": "Rest"}]})
    standing, walking, running = (_plainest(model.clips, words) for words in (_STANDING, _WALKING, _RUNNING))
    gaits = list(dict.fromkeys(clip for clip in (standing, walking, running) if clip))
    start = gaits[0] if gaits else model.clips[0]
    states = []
    returning = []
    for clip, name in names.items():
        words = _words(clip.name)
        cyclic = clip in (start, *gaits) or bool(words & _LOOPING)
        once = not cyclic and bool(words & (_ONCE | _FINAL) or not _ends_as_it_began(clip))
        states.append({"Name": name, "Clip": clip_reference(model, clip, file_name), "Loop": not once})
        if once and words & _ONCE and not words & _FINAL:
            returning.append(name)
    transitions = _gait_changes([names[clip] for clip in gaits])
    parameters = {"Parameters": {"Speed": 0}} if transitions else {}
    if returning:
        transitions.append({"From": returning, "To": names[start], "AtEnd": True, "Fade": _FADE})
    return _layout(parameters | {"Start": names[start], "States": states, "Transitions": transitions})


def clip_reference(model: Model, clip: Clip, file_name: str) -> str:
    """By name, which survives a new export, unless the name would not lead back to this clip."""
    name = clip.name
    usable = name and name == name.strip() and name.isprintable() and not name.isdigit() and "#" not in name
    return f"{file_name}#Animation/{name if usable and model.clip(name) is clip else clip.index}"


def _unique_names(names: Iterable[str]) -> list[str]:
    """Names that a controller accepts for states, with a number after each repeat."""
    counts = {"any": 1}
    unique = []
    for wanted in names:
        name = stem = "".join(letter if letter.isprintable() else " " for letter in wanted).strip() or "Clip"
        while name.casefold() in counts:
            counts[stem.casefold()] += 1
            name = f"{stem} {counts[stem.casefold()]}"
        counts[name.casefold()] = 1
        unique.append(name)
    return unique


def _words(name: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(name.rpartition("|")[2])}


def _ends_as_it_began(clip: Clip) -> bool:
    """Whether a clip ends in its first pose. One that does not, such as sitting down, would snap back if it looped."""
    ends = (key_values(channel)[[0, -1]] for channel in clip.channels if channel.path == "rotation")
    return all(abs(first @ last) > _SEAM for first, last in ends)


def _plainest(clips: Iterable[Clip], words: set[str]) -> Clip | None:
    """The clip with the plainest name: Walking_A rather than Walking_Backwards or WalkJump."""
    found = [clip for clip in clips if _words(clip.name) & words and not _words(clip.name) & (_ONCE | _FINAL)]
    return min(
        found, key=lambda clip: len("".join(_words(clip.name) - words - {"loop", "fwd", "forward"})), default=None
    )


def _gait_changes(gaits: list[str]) -> list[dict[str, Any]]:
    transitions = []
    for slower, faster, speed in zip(gaits, gaits[1:], (0.1, 2), strict=False):
        transitions.append({"From": slower, "To": faster, "When": f"Speed > {speed}", "Fade": _FADE})
        transitions.append({"From": faster, "To": slower, "When": f"Speed <= {speed}", "Fade": _FADE})
    return transitions


def _layout(controller: dict[str, Any]) -> str:
    """JSON with a line for each state and transition, as a person would write it."""

    def text(value: Any) -> str:
        if isinstance(value, list) and value:
            return "[\n" + ",\n".join(f"    {json.dumps(item, ensure_ascii=False)}" for item in value) + "\n  ]"
        return json.dumps(value, ensure_ascii=False)

    return "{\n" + ",\n".join(f'  "{key}": {text(value)}' for key, value in controller.items()) + "\n}\n"
