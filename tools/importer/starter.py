"""A first controller for an imported model, guessed from the names of its clips."""

import json
import re
from collections.abc import Iterable
from typing import Any

from ...assets.controller.conditions import KEYWORDS
from ...engine.data.clip import Clip
from ...engine.data.model import Model
from .clip_roles import RUNNING, STANDING, WALKING, Ending, ending_of, plainest

_FADE = 0.2


def starter_controller(model: Model, file_name: str) -> str:
    """The text of a controller with a state for each clip. `Speed` picks among the gaits, and triggers the others."""
    names = dict(
        zip(model.clips, _unique_names(clip.name or f"Clip {clip.index}" for clip in model.clips), strict=True)
    )
    if not names:
        return _layout({"States": [{"Name": "Rest"}]})
    found = (plainest(model.clips, gait) for gait in (STANDING, WALKING, RUNNING))
    gaits = list(dict.fromkeys(clip for clip in found if clip))
    endings = {clip: ending_of(clip) for clip in model.clips}
    gaits = gaits or [next((clip for clip in model.clips if endings[clip] is Ending.LOOPS), model.clips[0])]
    endings |= dict.fromkeys(gaits, Ending.LOOPS)
    start = names[gaits[0]]
    states = [
        {"Name": name, "Clip": clip_reference(model, clip, file_name), "Loop": endings[clip] is Ending.LOOPS}
        for clip, name in names.items()
    ]
    others = [name for clip, name in names.items() if clip not in gaits]
    triggers = _trigger_names([start, *others] if others else [])
    transitions = [{"From": "Any", "To": name, "When": trigger, "Fade": _FADE} for name, trigger in triggers.items()]
    transitions += _gait_changes([names[clip] for clip in gaits])
    if returning := [name for clip, name in names.items() if endings[clip] is Ending.RETURNS]:
        transitions.append({"From": returning, "To": start, "AtEnd": True, "Fade": _FADE})
    inputs = {"Parameters": {"Speed": 0} if len(gaits) > 1 else {}, "Triggers": list(triggers.values())}
    declared = {key: value for key, value in inputs.items() if value}
    return _layout(declared | {"Start": start, "States": states, "Transitions": transitions})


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


def _trigger_names(states: Iterable[str]) -> dict[str, str]:
    """For each state, its name as a word that a condition accepts."""
    taken = {"speed", *KEYWORDS}
    triggers = {}
    for state in states:
        word = "_".join(re.findall(r"\w+", state.rpartition("|")[2])) or "Clip"
        name = stem = f"Play_{word}" if word[0].isnumeric() else word
        number = 1
        while name.casefold() in taken:
            number += 1
            name = f"{stem}_{number}"
        taken.add(name.casefold())
        triggers[state] = name
    return triggers


def _gait_changes(gaits: list[str]) -> list[dict[str, Any]]:
    transitions = []
    for slower, faster, speed in zip(gaits, gaits[1:], (0.1, 2), strict=False):
        transitions.append({"From": slower, "To": faster, "When": f"Speed > {speed}", "Fade": _FADE})
        transitions.append({"From": faster, "To": slower, "When": f"Speed <= {speed}", "Fade": _FADE})
    return transitions


def _layout(controller: dict[str, Any]) -> str:
    """JSON with a line for each state and transition, as a person would write it."""

    def text(value: Any) -> str:
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return "[\n" + ",\n".join(f"    {json.dumps(item, ensure_ascii=False)}" for item in value) + "\n  ]"
        return json.dumps(value, ensure_ascii=False)

    return "{\n" + ",\n".join(f'  "{key}": {text(value)}' for key, value in controller.items()) + "\n}\n"
