"""Reading a controller: its layers, and the transitions between their states."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import Any

from ...engine.data.clip import Clip
from ...engine.data.controller import BASE_LAYER, MAX_LAYERS, ClipUse, Controller, Layer, State, Transition
from ..json_text import Mistakes, parse_json
from . import keys
from .keys import DeclaredFields
from .scope import Scope
from .states import read_reference, read_state


def read_controller(
    source: str | Mapping[str, Any], *, name: str, find_clip: Callable[[str], Clip], path: str = ""
) -> Controller:
    """Check JSON text, or data of its shape, and raise one AssetError with a line for each mistake.

    `find_clip` loads a reference to a file, such as `Hero.gltf#Animation/0`. `path` is the controller's own file.
    """
    mistakes = Mistakes(name)
    controller = read_draft(source, mistakes, find_clip=find_clip, path=path)
    mistakes.raise_if_any()
    return controller


def read_draft(
    source: str | Mapping[str, Any], mistakes: Mistakes, *, find_clip: Callable[[str], Clip], path: str = ""
) -> Controller:
    """As much of a controller as can be read. If `mistakes` gains any, it may be examined, but must not be run."""
    name = mistakes.name
    data = parse_json(source, name) if isinstance(source, str) else source
    top = DeclaredFields(data, "", mistakes, keys.CONTROLLER)
    top.text("$schema", empty=True)
    scope = Scope(top, find_clip)
    layers = [_read_state_machine(top, scope, BASE_LAYER)]
    for place, item in top.items("Layers"):
        if len(layers) == MAX_LAYERS:
            mistakes.stop(place, f"a controller has at most {MAX_LAYERS} layers, the base layer included")
        fields = DeclaredFields(item, place, mistakes, keys.LAYER)
        layer = _read_layer(fields, scope)
        if layer.name and any(layer.name == other.name for other in layers):
            holder = "the base layer" if layer.name == BASE_LAYER else "an earlier layer"
            fields.refuse("Name", f'{holder} is already called "{layer.name}"')
        layers.append(layer)
    return Controller(name, MappingProxyType(scope.parameters), tuple(scope.triggers), tuple(layers), path)


def _read_layer(fields: DeclaredFields, scope: Scope) -> Layer:
    name = fields["Name"] or ""
    mask = _read_mask(fields)
    # A misspelt mode counts as additive, so that a Reference is not reported as a second mistake.
    additive = "Mode" in fields and fields.choice("Mode", keys.LAYER_MODES) != "Override"
    weight = scope.float_source(fields, "Weight")
    reference = read_reference(fields, scope, additive=additive)
    model_space = fields["Space"] == "Model"
    if model_space and additive:
        fields.refuse("Space", '"Model" has a meaning only on a layer with "Mode": "Override"')
    machine = _read_state_machine(fields, scope, name, additive, reference)
    return replace(machine, weight=weight, mask=mask, model_space=model_space)


def _read_mask(fields: DeclaredFields) -> Mapping[str, float] | None:
    if "Mask" not in fields:
        return None
    value = fields.get("Mask")
    mistakes = fields.mistakes
    if isinstance(value, Mapping):
        entries = [(fields.at(f"Mask.{node}"), node, weight) for node, weight in value.items()]
    else:
        entries = [(at, node, 1.0) for at, node in _one_or_more(fields, "Mask")]
    mask = {mistakes.text(at, node) or "": mistakes.number(at, weight, least=0, most=1) for at, node, weight in entries}
    if isinstance(value, Mapping | list | tuple) and all(weight == 0 for weight in mask.values()):
        fields.refuse("Mask", 'matches nothing; name a node with a weight above 0, or leave "Mask" out for all nodes')
    valid = {node: weight for node, weight in mask.items() if node and weight is not None}
    return MappingProxyType(valid) if any(valid.values()) else None


def _read_state_machine(
    fields: DeclaredFields, scope: Scope, name: str, additive: bool = False, reference: ClipUse | None = None
) -> Layer:
    states: list[State] = []
    indices: dict[str, int] = {}
    for place, item in fields.items("States"):
        state_fields = DeclaredFields(item, place, scope.mistakes, keys.STATE)
        state = read_state(state_fields, scope, additive=additive, reference=reference)
        if state.name == keys.ANY:
            state_fields.refuse("Name", '"Any" stands for every state in a transition; choose another name')
        elif state.name in indices:
            state_fields.refuse("Name", f'States[{indices[state.name]}] is already called "{state.name}"')
        elif state.name:
            indices[state.name] = len(states)
        states.append(state)
    if isinstance(fields.get("States"), list | tuple) and not states:
        fields.refuse("States", "needs at least one state")

    start = _find_state(fields, fields.at("Start"), fields.get("Start"), indices)
    transitions = tuple(
        _read_transition(DeclaredFields(item, place, scope.mistakes, keys.TRANSITION), scope, indices)
        for place, item in fields.items("Transitions")
    )
    return Layer(name, tuple(states), transitions, start, additive)


def _read_transition(fields: DeclaredFields, scope: Scope, indices: Mapping[str, int]) -> Transition:
    from_any = False
    sources: dict[int, None] = {}
    for place, name in _one_or_more(fields, "From"):
        if isinstance(name, str) and name not in indices and name.casefold() == keys.ANY.casefold():
            from_any = True
        elif name is None:
            fields.mistakes.expected(place, "the name of a state", name)
        else:
            sources[_find_state(fields, place, name, indices)] = None
    if isinstance(fields.get("From"), list | tuple) and not fields.get("From"):
        fields.refuse("From", 'needs at least one state, or "Any"')

    destination = _find_state(fields, fields.at("To"), fields.get("To"), indices)
    reenters = fields["Self"]
    by_name = isinstance(fields.get("Sync"), str)
    if from_any:
        scope.count_rows(fields.place, len(indices))
        sources.update((state, None) for state in indices.values() if reenters or state != destination)
    return Transition(
        tuple(sorted(sources)),
        destination,
        fields.place,
        from_any=from_any,
        when=scope.condition(fields, "When"),
        fade=fields["Fade"],
        at_end=fields["AtEnd"],
        after=fields["After"],
        sync=not by_name and fields.flag("Sync"),
        sync_feet=by_name and fields.choice("Sync", [keys.FEET]) is not None,
        inertial=fields["Mode"] == "Inertial",
    )


def _one_or_more(fields: DeclaredFields, key: str) -> list[tuple[str, Any]]:
    value = fields.get(key)
    return [(fields.at(key), value)] if isinstance(value, str) else fields.items(key)


def _find_state(fields: DeclaredFields, place: str, written: object, indices: Mapping[str, int]) -> int:
    """A state's index; 0 when none is named, or after noting the mistake."""
    if written is None or (name := fields.mistakes.text(place, written)) is None:
        return 0
    if name not in indices:
        fields.mistakes.add(place, fields.mistakes.no_such("state", name, indices))
    return indices.get(name, 0)
