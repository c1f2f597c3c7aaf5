"""Reading a state: its clip, blend space or Match."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...engine.data.controller import MAX_BLEND_DEPTH, Blend, BlendClip, ClipUse, EventKey, MatchState, State
from ...engine.errors import no_such
from ...engine.limits import limits
from . import keys
from .events import by_time, read_events, read_windows
from .keys import DeclaredFields
from .matches import read_match
from .scope import Scope

_STILL = 1e-9  # a clip's speed below which it holds one pose
_SAME_POINT = 1e-9  # as a fraction of the blend space's extent, or of 1


class _Inherited(NamedTuple):
    """What a state and the blends above a clip ask of it."""

    events: tuple[EventKey, ...]
    mirror: bool
    speed: float = 1.0
    sync_feet: bool = False
    depth: int = 0


def read_state(fields: DeclaredFields, scope: Scope, *, additive: bool, reference: ClipUse | None) -> State:
    """One of a layer's states. `reference` is the layer's. The caller gives it its name."""
    events = by_time(read_events(fields))
    mirror = fields["Mirror"]
    make_state = State
    if "Match" in fields:
        match, uses = read_match(fields, scope, additive=additive)
        scope.count_rows(fields.at("Match"), len(uses) * len(events))
        make_state = partial(MatchState, match=match)
        blend = Blend(clips=tuple(BlendClip(use, events=events, mirror=mirror) for use in uses))
    else:
        source = _read_source(fields, scope, _Inherited(events, mirror))
        blend = source if isinstance(source, Blend) else Blend(clips=(source,) if source else ())
    windows = read_windows(fields)
    for window in windows:
        scope.declare_window(fields.at("Windows"), window.name)
    is_empty = not any(key in fields for key in ("Clip", "Blend", "Match"))
    if events and is_empty:
        fields.refuse("Events", "a state with no clip has no time in which to fire them")
    if windows and is_empty:
        fields.refuse("Windows", "a state with no clip has no time in which to open them")
    return make_state(
        name="",
        clips=blend.clips,
        x_parameter=blend.x_parameter,
        y_parameter=blend.y_parameter,
        loop=fields["Loop"],
        speed=scope.float_source(fields, "Speed"),
        events=events,
        windows=windows,
        reference=read_reference(fields, scope, additive=additive) or reference,
        root_axes=_read_root_axes(fields),
    )


def read_reference(fields: DeclaredFields, scope: Scope, *, additive: bool) -> ClipUse | None:
    """The clip that a layer or a state measures its differences from."""
    if "Reference" in fields and not additive:
        return fields.refuse("Reference", 'has a meaning only on a layer with "Mode": "Additive"')
    return scope.clip(fields, "Reference")


def _read_source(fields: DeclaredFields, scope: Scope, inherited: _Inherited) -> BlendClip | Blend | None:
    """The "Clip" or the "Blend" of a state or of a point."""
    use = scope.clip(fields, "Clip")
    markers = _read_markers(fields)
    if "Blend" not in fields:
        events, mirror, speed, sync_feet, _ = inherited
        return use and BlendClip(use, events=events, speed=speed, mirror=mirror, sync_feet=sync_feet, markers=markers)
    if "Clip" in fields:
        fields.refuse("Blend", f'a {"point" if inherited.depth else "state"} has "Clip" or "Blend", not both')
    if "Markers" in fields:
        fields.refuse("Markers", "belong to one clip; give them to the clips of the blend")
    if inherited.depth == MAX_BLEND_DEPTH:
        return fields.refuse("Blend", f"blends nest at most {MAX_BLEND_DEPTH} deep")
    blend = DeclaredFields(fields.get("Blend"), fields.at("Blend"), fields.mistakes, keys.BLEND)
    x_parameter = scope.parameter(blend, "X")
    y_parameter = scope.parameter(blend, "Y")
    sync_feet = blend["Sync"] == keys.FEET or inherited.sync_feet
    points = _read_points(blend, scope, inherited._replace(sync_feet=sync_feet, depth=inherited.depth + 1))
    return Blend(clips=points, x_parameter=x_parameter, y_parameter=y_parameter)


def _read_points(blend: DeclaredFields, scope: Scope, inherited: _Inherited) -> tuple[BlendClip | Blend, ...]:
    items = blend.items("Clips")
    if len(items) > limits.blend_clips:
        blend.refuse("Clips", f"its {len(items):,} clips exceed gambol.limits.blend_clips")
        return ()
    if isinstance(blend.get("Clips"), list | tuple) and not items:
        blend.refuse("Clips", "a blend space needs at least one clip")
    scope.count_rows(blend.place, len(items) * (1 + len(inherited.events)))

    sources: list[BlendClip | Blend] = []
    points: dict[str, tuple[float, float]] = {}
    for place, item in items:
        fields = DeclaredFields(item, place, blend.mistakes, keys.BLEND_CLIP, also_required=["Y"] * ("Y" in blend))
        if isinstance(item, Mapping) and "Clip" not in fields and "Blend" not in fields:
            blend.mistakes.add(place, '"Clip" is missing')
        speed = inherited.speed * fields["Speed"]
        own = inherited._replace(
            events=by_time([*inherited.events, *read_events(fields)]),
            mirror=inherited.mirror != fields["Mirror"],
            speed=speed if abs(speed) > _STILL else 0.0,
        )
        source = _read_source(fields, scope, own)
        x, y = fields["X"], fields["Y"]
        if "Y" not in blend:
            if "Y" in fields:
                fields.refuse("Y", 'the blend space has no "Y" parameter')
            y = 0.0
        if x is not None and y is not None:
            points[place] = x, y
            if source:
                sources.append(replace(source, x=x, y=y))
    _refuse_coincident(points, scope)
    return tuple(sources)


def _read_markers(owner: DeclaredFields) -> Mapping[str, tuple[float, ...]] | None:
    if "Markers" not in owner:
        return None
    fields = DeclaredFields(owner.get("Markers"), owner.at("Markers"), owner.mistakes, keys.MARKERS)
    markers = {
        side: tuple(fields.mistakes.number(place, time, least=0) or 0.0 for place, time in fields.items(side))
        for side in keys.SIDES
    }
    in_order = sorted((time, side) for side, times in markers.items() for time in times)
    following = [*in_order[1:], *in_order[:1]]
    if any(one[1] == other[1] or one[0] == other[0] for one, other in zip(in_order, following, strict=True)):
        owner.refuse("Markers", 'the feet must land in turn, as in {"Left": [0.1], "Right": [0.6]}')
    return markers


def _read_root_axes(fields: DeclaredFields) -> frozenset[str] | None:
    if "RootMotion" not in fields:
        return None
    spellings = {axis.casefold(): axis for axis in keys.ROOT_AXES}
    axes = set()
    for place, item in fields.items("RootMotion"):
        written = fields.mistakes.text(place, item)
        if written and written.casefold() in spellings:
            axes.add(spellings[written.casefold()])
        elif written:
            fields.mistakes.add(place, no_such("axis", written, keys.ROOT_AXES))
    return frozenset(axes)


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
