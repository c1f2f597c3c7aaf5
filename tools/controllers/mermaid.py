"""A controller as a Mermaid state diagram."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ...engine.data.controller import Blend, BlendClip, Controller, FloatSource, Layer, MatchState, State, Transition

# Mermaid reads these as syntax when they start a line, in any letter case.
_KEYWORD = re.compile(r"(?:state|note|class|style|scale|default|direction|click|href|hide|acc|any|root|end$|as$)", re.I)
# Everything but letters, digits and harmless punctuation. Operators pass only where they cannot be HTML or Markdown.
_UNSAFE = re.compile(
    r"[^\w .,()/+=!?|'<>&*-]|<(?![ =])|&(?![ &])|(?<=-)[->]|(?<! )\*|\*(?! )|(?<![^\W_])_"
    r"|d(?=irection\s+(?:tb|bt|lr|rl))",
    re.IGNORECASE,
)
_MOST_CLIPS_LISTED = 6  # of a Match


def diagram(controller: Controller) -> str:
    """The diagram's source. Transitions are numbered in the order in which they are tried."""
    parameters = list(controller.parameters)
    uses = Counter(state.name for layer in controller.layers for state in layer.states)
    lines = ["stateDiagram-v2"]
    for number, layer in enumerate(controller.layers):
        ids = [
            state.name if uses[state.name] == 1 and _is_plain(state.name) else f"s{number}_{index}"
            for index, state in enumerate(layer.states)
        ]
        body = list(_state_machine(layer, ids, number, parameters))
        if len(controller.layers) > 1:
            title = f'state "{_escape(_layer_title(layer, parameters))}" as layer_{number}'
            body = [title, f"state layer_{number} {{", *(f"    {line}" for line in body), "}"]
        lines += (f"    {line}" for line in body)
    return "\n".join(lines)


def _is_plain(name: str) -> bool:
    """Whether a name can be its own id. The ids that are made up hold an underscore, so the two cannot collide."""
    return name.isascii() and name.isalnum() and name[0].isalpha() and not _KEYWORD.match(name)


def _escape(text: str) -> str:
    return _UNSAFE.sub(lambda match: f"#{ord(match[0])};", " ".join(text.split()))


def _state_machine(layer: Layer, ids: Sequence[str], number: int, parameters: Sequence[str]) -> Iterator[str]:
    """A group is a composite state."""
    names = {state.name: state_id for state, state_id in zip(layer.states, ids, strict=True)}
    names |= {name: f"group_{number}_{index}" for index, name in enumerate(layer.groups)}
    for transition in layer.transitions:
        for source in transition.written_from:
            names.setdefault(source, f"every_{number}" if source == "Any" else f"every_{number}_{len(names)}")
    states = {state.name: state for state in layer.states}

    def group_of(name: str) -> str:
        return max((group for group in layer.groups if name.startswith(f"{group}.")), key=len, default="")

    def contents(group: str, start: int) -> Iterator[str]:
        for name, name_id in names.items():
            if group_of(name) == group:
                details = _what_plays(states[name], parameters) if name in states else ""
                label = "<br>".join(_escape(line) for line in (name.removeprefix(f"{group}."), details) if line)
                yield f'state "{label}" as {name_id}'
                if name in layer.groups:
                    yield from (
                        f"state {name_id} {{",
                        *(f"    {line}" for line in contents(name, layer.groups[name].start)),
                        "}",
                    )
        first = layer.states[start].name
        while group_of(first) != group:
            first = group_of(first)
        yield f"[*] --> {names[first]}"

    yield from contents("", layer.start)
    for order, transition in enumerate(layer.transitions, 1):
        label = _escape(f"({order}) {_transition_label(transition)}")
        sources = ["Any"] if "Any" in transition.written_from else sorted(transition.written_from, key=[*names].index)
        for source in sources:
            yield f"{names[source]} --> {names[transition.written_to]} : {label}"


def _source_label(word: str, source: FloatSource, parameters: Sequence[str]) -> str:
    if source.parameter >= 0:
        return f"{word} {parameters[source.parameter]}"
    return "" if source.constant == 1 else f"{word} {source.constant:g}"


def _source_name(source: Blend | BlendClip, parameters: Sequence[str]) -> str:
    if isinstance(source, BlendClip):
        return source.use.text + " mirrored" * source.mirror + f" at speed {source.speed:g}" * (source.speed != 1)
    names = [_source_name(point, parameters) for point in source.clips]
    if isinstance(source, MatchState):
        x, z, facing, mirror, *_ = source.match
        steering = f"{parameters[x]} and {parameters[z]}" + (f" facing {parameters[facing]}" if facing >= 0 else "")
        clips = ", ".join(names) if len(names) <= _MOST_CLIPS_LISTED else f"{len(names)} clips"
        return f"match by {steering} of {clips}" + " and their mirror images" * mirror
    if source.x_parameter < 0:
        return names[0]
    names = [f"({name})" if isinstance(point, Blend) else name for point, name in zip(source.clips, names, strict=True)]
    axes = [parameters[axis] for axis in (source.x_parameter, source.y_parameter) if axis >= 0]
    return f"blend by {' and '.join(axes)} of {', '.join(names)}"


def _what_plays(state: State, parameters: Sequence[str]) -> str:
    if not state.clips:
        return "no clip"
    plays = _source_name(state, parameters)
    details = [
        "" if plays in (state.name, state.name.rpartition(".")[2]) else plays,
        "sync feet" * any(point.sync_feet for point in state.leaves),
        "" if state.loop else "once",
        *(f"window {window.name}" for window in state.windows),
        _source_label("speed", state.speed, parameters),
        "" if state.root_axes is None else f"root motion {' '.join(sorted(state.root_axes)) or 'off'}",
    ]
    return ", ".join(filter(None, details))


def _transition_label(transition: Transition) -> str:
    waits = [transition.when.text, "at end" * transition.at_end, f"after {transition.after:g}" * (transition.after > 0)]
    fade = f"{'inertial' if transition.inertial else 'fade'} {transition.fade:g} s" * (transition.fade > 0)
    sync = "sync feet" if transition.sync_feet else "sync" * transition.sync
    return ", ".join(filter(None, [*(waits if any(waits) else ["always"]), fade, sync]))


def _layer_title(layer: Layer, parameters: Sequence[str]) -> str:
    nodes = [node if weight == 1 else f"{node} {weight:g}" for node, weight in sorted((layer.mask or {}).items())]
    mask = f"mask {' + '.join(nodes)}" if nodes else ""
    mode = "model space" if layer.model_space else "additive" * layer.additive
    details = ", ".join(filter(None, (mode, _source_label("weight", layer.weight, parameters), mask)))
    return f"{layer.name} ({details})" if details else layer.name
