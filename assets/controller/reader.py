"""Reading a controller: its declarations and its layers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...engine.data.controller import BASE_LAYER, MAX_LAYERS, Controller, EventKey, Window
from ...engine.data.read_only import ReadOnlyDict
from ...engine.errors import ArgumentError, Lines
from ..json_text import Mistakes, parse_json
from . import keys
from .events import by_time, read_events, read_windows
from .groups import StateMachineReader, one_or_more
from .keys import DeclaredFields
from .scope import ClipFinder, Scope
from .states import read_reference


def read_controller(source: str | Mapping[str, Any], *, name: str, find_clip: ClipFinder, path: str = "") -> Controller:
    """Check JSON text, or data of its shape, and raise one AssetError with a line for each mistake.

    `find_clip` loads a reference to a file, such as `Hero.gltf#Animation/0`. `path` is the controller's own file.
    """
    mistakes = Mistakes(name)
    controller = read_draft(source, mistakes, find_clip=find_clip, path=path)
    mistakes.raise_if_any()
    return controller


def read_draft(
    source: str | Mapping[str, Any], mistakes: Mistakes, *, find_clip: ClipFinder, path: str = ""
) -> Controller:
    """As much of a controller as can be read. If `mistakes` gains any, it may be examined, but must not be run."""
    name = mistakes.name
    data = parse_json(source, name) if isinstance(source, str) else source
    top = DeclaredFields(data, "", mistakes, keys.CONTROLLER)
    top.text("$schema", empty=True)
    scope = Scope(top, find_clip)
    readers = [StateMachineReader(top, scope, BASE_LAYER)]
    for place, item in top.items("Layers"):
        if len(readers) == MAX_LAYERS:
            mistakes.stop(place, f"a controller has at most {MAX_LAYERS} layers, the base layer included")
        fields = DeclaredFields(item, place, mistakes, keys.LAYER)
        reader = _read_layer(fields, scope)
        layer = reader.layer
        if layer.name and any(layer.name == other.layer.name for other in readers):
            holder = "the base layer" if layer.name == BASE_LAYER else "an earlier layer"
            fields.refuse("Name", f'{holder} is already called "{layer.name}"')
        readers.append(reader)
    layers = tuple(reader.finish() for reader in readers)
    return Controller(name, ReadOnlyDict(scope.parameters), tuple(scope.triggers), layers, path, tuple(scope.windows))


def _read_layer(fields: DeclaredFields, scope: Scope) -> StateMachineReader:
    name = fields["Name"] or ""
    mask = _read_mask(fields)
    # A misspelt mode counts as additive, so that a Reference is not reported as a second mistake.
    additive = "Mode" in fields and fields.choice("Mode", keys.LAYER_MODES) != "Override"
    weight = scope.float_source(fields, "Weight")
    reference = read_reference(fields, scope, additive=additive)
    model_space = fields["Space"] == "Model"
    if model_space and additive:
        fields.refuse("Space", '"Model" has a meaning only on a layer with "Mode": "Override"')
    reader = StateMachineReader(fields, scope, name, additive, reference)
    reader.layer = replace(reader.layer, weight=weight, mask=mask, model_space=model_space)
    return reader


def _read_mask(fields: DeclaredFields) -> Mapping[str, float] | None:
    if "Mask" not in fields:
        return None
    value = fields.get("Mask")
    mistakes = fields.mistakes
    if isinstance(value, Mapping):
        entries = [(fields.at(f"Mask.{node}"), node, weight) for node, weight in value.items()]
    else:
        entries = [(at, node, 1.0) for at, node in one_or_more(fields, "Mask")]
    mask = {mistakes.text(at, node) or "": mistakes.number(at, weight, least=0, most=1) for at, node, weight in entries}
    if isinstance(value, Mapping | list | tuple) and all(weight == 0 for weight in mask.values()):
        fields.refuse("Mask", 'matches nothing; name a node with a weight above 0, or leave "Mask" out for all nodes')
    valid = {node: weight for node, weight in mask.items() if node and weight is not None}
    return ReadOnlyDict(valid) if any(valid.values()) else None


def read_one_shot(
    mask: Any, events: Any, windows: Any
) -> tuple[Mapping[str, float] | None, tuple[EventKey, ...], tuple[Window, ...]]:
    """The arguments of `play_once` that are written as in a controller."""
    mistakes = Mistakes("play_once")
    fields = DeclaredFields({"Mask": mask, "Events": events, "Windows": windows}, "", mistakes, keys.ONE_SHOT)
    found = _read_mask(fields), by_time(read_events(fields)), read_windows(fields)
    if mistakes.lines:
        raise ArgumentError(Lines.of(mistakes.lines))
    return found
