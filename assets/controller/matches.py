"""Reading a state's Match."""

from collections.abc import Mapping

from ...engine.data.controller import ClipUse, Match
from . import keys
from .keys import DeclaredFields
from .scope import Scope

_NOT_WITH_MATCH = {
    "Clip": 'a state has "Clip" or "Match", not both',
    "Blend": 'a state has "Blend" or "Match", not both',
    "Markers": "belong to one clip, and a Match compares the feet for itself",
    "RootMotion": "a Match always takes the travel on the ground and the turn",
}


def read_match(state: DeclaredFields, scope: Scope, *, additive: bool) -> tuple[Match, list[ClipUse]]:
    """Its settings, and its clips."""
    for key, cause in _NOT_WITH_MATCH.items():
        if key in state:
            state.refuse(key, cause)
    if not state["Loop"]:
        state.refuse("Loop", "a Match never ends; leave it by a transition with a condition")
    if additive:
        state.refuse("Match", 'has no meaning on a layer with "Mode": "Additive"')
    fields = DeclaredFields(state.get("Match"), state.at("Match"), state.mistakes, keys.MATCH)
    weights = DeclaredFields(fields.get("Weights", {}), fields.at("Weights"), fields.mistakes, keys.WEIGHTS)
    x_parameter, z_parameter = _read_velocity(fields, scope)
    facing_parameter = scope.parameter(fields, "Facing")
    match = Match(x_parameter, z_parameter, facing_parameter, fields["Mirror"], weights["Pose"], weights["Trajectory"])
    return match, _read_clips(fields, scope)


def _read_velocity(fields: DeclaredFields, scope: Scope) -> list[int]:
    names = fields.get("Velocity")
    if isinstance(names, list | tuple) and len(names) == 2:
        return [scope.parameter_at(place, name) for place, name in fields.items("Velocity")]
    if names is not None:
        fields.refuse("Velocity", 'needs two parameters, for the world\'s X and Z, as in ["VX", "VZ"]')
    return [-1, -1]


def _read_clips(fields: DeclaredFields, scope: Scope) -> list[ClipUse]:
    given = fields.get("Clips")
    if given is None:
        return []
    is_list = isinstance(given, list | tuple | Mapping)
    items = fields.items("Clips") if is_list else [(fields.at("Clips"), given)]
    if isinstance(given, list | tuple) and not items:
        fields.refuse("Clips", 'a Match needs clips to choose from; "*" is all of the model\'s')
    uses = []
    for place, item in items:
        found = scope.clips_at(place, item)
        scope.count_rows(place, len(found))
        uses += found
    return uses
