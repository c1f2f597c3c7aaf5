"""Reading a state: its clip or blend space, and its events."""

import copy

import numpy as np

from ...engine.data.controller import BlendClip, ClipUse, EventKey, State
from ...engine.limits import limits
from . import keys
from .keys import DeclaredFields
from .scope import Scope

_SAME_POINT = 1e-9  # as a fraction of the blend space's extent, or of 1


def read_state(fields: DeclaredFields, scope: Scope, *, additive: bool, reference: ClipUse | None) -> State:
    """One of a layer's states. `reference` is the layer's."""
    name = fields["Name"] or ""
    use = scope.clip(fields, "Clip")
    events = _read_events(fields)
    clips = (BlendClip(use, events=_by_time(events)),) if use else ()
    x_parameter = y_parameter = -1
    if "Blend" in fields:
        if "Clip" in fields:
            fields.refuse("Blend", 'a state has "Clip" or "Blend", not both')
        blend = DeclaredFields(fields.get("Blend"), fields.at("Blend"), fields.mistakes, keys.BLEND)
        x_parameter = scope.parameter(blend, "X")
        y_parameter = scope.parameter(blend, "Y")
        clips = _read_points(blend, scope, events)
    elif events and "Clip" not in fields:
        fields.refuse("Events", "a state with no clip has no time in which to fire them")
    return State(
        name,
        clips,
        loop=fields["Loop"],
        speed=scope.float_source(fields, "Speed"),
        x_parameter=x_parameter,
        y_parameter=y_parameter,
        reference=read_reference(fields, scope, additive=additive) or reference,
    )


def read_reference(fields: DeclaredFields, scope: Scope, *, additive: bool) -> ClipUse | None:
    """The clip that a layer or a state measures its differences from."""
    if "Reference" in fields and not additive:
        return fields.refuse("Reference", 'has a meaning only on a layer with "Mode": "Additive"')
    return scope.clip(fields, "Reference")


def _read_points(blend: DeclaredFields, scope: Scope, shared_events: list[EventKey]) -> tuple[BlendClip, ...]:
    items = blend.items("Clips")
    if len(items) > limits.blend_clips:
        blend.refuse("Clips", f"its {len(items):,} clips exceed gambol.limits.blend_clips")
        return ()
    if isinstance(blend.get("Clips"), list | tuple) and not items:
        blend.refuse("Clips", "a blend space needs at least one clip")
    scope.count_rows(blend.place, len(items) * len(shared_events))

    clips: list[BlendClip] = []
    points: dict[str, tuple[float, float]] = {}
    for place, item in items:
        fields = DeclaredFields(
            item, place, blend.mistakes, keys.BLEND_CLIP, also_required=["Y"] if "Y" in blend else []
        )
        use = scope.clip(fields, "Clip")
        x, y = fields["X"], fields["Y"]
        events = _by_time(shared_events + _read_events(fields))
        if "Y" not in blend:
            if "Y" in fields:
                fields.refuse("Y", 'the blend space has no "Y" parameter')
            y = 0.0
        if x is not None and y is not None:
            points[place] = x, y
            if use:
                clips.append(BlendClip(use, x, y, events))
    _refuse_coincident(points, scope)
    return tuple(clips)


def _refuse_coincident(points: dict[str, tuple[float, float]], scope: Scope) -> None:
    if len(points) < 2:
        return
    places = list(points)
    at = np.array(list(points.values()))
    tolerance = _SAME_POINT * max(np.ptp(at, axis=0).max(), 1)
    for index in range(1, len(at)):
        same = np.flatnonzero(np.abs(at[:index] - at[index]).max(axis=1) <= tolerance)
        if len(same):
            other = places[same[0]].rpartition(".")[2]
            scope.mistakes.add(places[index], f"coincides with {other}; each clip needs a point of its own")


def _read_events(owner: DeclaredFields) -> list[EventKey]:
    events = []
    for place, item in owner.items("Events"):
        fields = DeclaredFields(item, place, owner.mistakes, keys.EVENT)
        time = fields["Time"] or 0.0
        function = (fields["Function"] or "").strip()
        if function.startswith("_"):
            fields.refuse("Function", f'"{function}" starts with "_", and a file may not call private methods')
        # Copied, so that a caller who goes on changing its dict does not change the controller.
        args = tuple(copy.deepcopy(arg) if isinstance(arg, dict | list) else arg for _, arg in fields.items("Args"))
        events.append(EventKey(time, function, args))
    return events


def _by_time(events: list[EventKey]) -> tuple[EventKey, ...]:
    return tuple(sorted(events, key=lambda event: event.time))
