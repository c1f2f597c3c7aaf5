"""The controller format: every key is declared here, once.

The reader takes its key lists, defaults and bounds from here, and `schema.py` generates the JSON Schema. After a
change, run `python -m gambol.assets.controller.schema` and give the key a row in the manual's tables.
"""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

from ...engine.data.controller import BASE_LAYER, MAX_LAYERS, MAX_WINDOWS
from ..json_text import Fields, Mistakes
from .conditions import RESERVED

Schema = Mapping[str, Any]  # a piece of JSON Schema

ANY = "Any"
LAYER_MODES = ("Override", "Additive")
TRANSITION_MODES = ("Crossfade", "Inertial")
GROUP = ("Name", "Start", "States", "Transitions")  # the keys of a state that is a group
FEET = "Feet"
SIDES = ("Left", "Right")
ROOT_AXES = ("XZ", "Y", "Yaw")
_FASTEST_CLIP = 1e6
_FARTHEST_POINT = 1e12  # squared distances in a blend space stay far from overflow


class Key(NamedTuple):
    name: str
    type: Schema
    description: str
    default: Any = None
    required: bool = False
    least: float = -math.inf  # the bounds of a number
    most: float = math.inf


class Keys(tuple[str, ...]):
    """The names of the keys of one kind of JSON object."""

    declared: dict[str, Key]
    required: list[str]
    rules: Schema  # about several keys together, which the reader checks for itself

    def __new__(cls, *keys: Key, rules: Schema | None = None) -> Self:
        self = super().__new__(cls, (key.name for key in keys))
        self.declared = {key.name: key for key in keys}
        self.required = [key.name for key in keys if key.required]
        self.rules = rules or {}
        return self


class DeclaredFields(Fields):
    """One object of a controller file, whose values are read as their keys are declared."""

    def __init__(
        self, value: object, place: str, mistakes: Mistakes, keys: Keys, *, also_required: Iterable[str] = ()
    ) -> None:
        super().__init__(value, place, mistakes, keys, required=(*keys.required, *also_required))
        self.declared = keys.declared

    def __getitem__(self, name: str) -> Any:
        """A flag, a number, a choice or a name. One that is absent or wrong gives its default, or None."""
        key = self.declared[name]
        if key.type is _FLAG:
            return self.flag(name, key.default)
        if key.type in (_NUMBER, _NUMBER_OR_PARAMETER):
            default = None if key.default is None else float(key.default)
            return self.number(name, default, least=key.least, most=key.most)
        if "enum" in key.type:
            return self.choice(name, key.type["enum"], key.default)
        return self.text(name, key.default)


def _list_of(items: Schema | str, **more: Any) -> Schema:
    """`items` is a type, or the name of one of `OBJECTS`."""
    return {"type": "array", "items": {"$ref": f"#/$defs/{items}"} if isinstance(items, str) else items, **more}


def _name_except(*reserved: str) -> Schema:
    return {**_NAME, "not": {"enum": reserved}}


_FLAG = {"type": "boolean"}
_NUMBER = {"type": "number"}
_NAME = {"type": "string", "pattern": r"\S"}
_NAMES = _list_of(_NAME, minItems=1)
_NUMBER_OR_PARAMETER = {"anyOf": [_NUMBER, _NAME]}
_PARAMETER_NAME = _name_except(*RESERVED)
_CLIP_NAME = {**_NAME, "examples": ["Walk", "#Animation/0", "Hero.gltf#Animation/Walk"]}
_NODE_WEIGHTS = {"type": "object", "additionalProperties": {**_NUMBER, "minimum": 0, "maximum": 1}, "minProperties": 1}

_CLIP = Key(
    "Clip", _CLIP_NAME, "The name of a clip in the entity's own model, or a reference such as Hero.gltf#Animation/0."
)
_EVENTS = Key("Events", _list_of("event"), "Calls made when playback passes a time in the clip.")
_WINDOWS = Key(
    "Windows", _list_of("window", maxItems=MAX_WINDOWS), "Named parts of the state, such as a blade's swing."
)
_TIME_OR_PHASE = {"oneOf": [{"required": ["Time"]}, {"required": ["Phase"]}]}
_REFERENCE = Key(
    "Reference",
    _CLIP_NAME,
    "On an additive layer, the clip whose first frame differences are measured from. By default each clip's own.",
)
_BLEND = Key("Blend", {"$ref": "#/$defs/blend"}, "Clips mixed by one or two parameters, in place of Clip.")
_MIRROR = Key("Mirror", _FLAG, "Swap left and right.", default=False)
_MARKERS = Key(
    "Markers",
    {"$ref": "#/$defs/markers"},
    "When each foot lands, for syncing by feet. By default the footfalls are found at load; {} says there are none.",
)
_STATE_MACHINE = (
    Key("Start", _NAME, "The state to begin in. By default the first."),
    Key("States", _list_of("state", minItems=1), "What the layer can play.", required=True),
    Key("Transitions", _list_of("transition"), "Tried in this order on each tick. The first that holds is taken."),
)

CONTROLLER = Keys(
    Key("$schema", {"type": "string"}, "Where an editor finds this schema."),
    Key(
        "Parameters",
        {"type": "object", "propertyNames": _PARAMETER_NAME, "additionalProperties": {"type": ["number", "boolean"]}},
        "Each parameter's name and default.",
    ),
    Key(
        "Triggers",
        _list_of(_PARAMETER_NAME, uniqueItems=True),
        "Signals that are spent once transitions have been tried.",
    ),
    *_STATE_MACHINE,
    Key(
        "Layers",
        _list_of("layer", maxItems=MAX_LAYERS - 1),
        "State machines that play over the base layer, in this order.",
    ),
)
LAYER = Keys(
    Key("Name", _name_except(BASE_LAYER), "What the game calls the layer.", required=True),
    Key(
        "Mask",
        {"anyOf": [_NAME, _NAMES, _NODE_WEIGHTS]},
        "Nodes, each with all below it, or nodes with their weights. By default every node.",
    ),
    Key(
        "Mode",
        {"enum": LAYER_MODES},
        "Override replaces the pose below. Additive adds a clip's difference from its reference.",
        default="Override",
    ),
    Key(
        "Weight",
        _NUMBER_OR_PARAMETER,
        "How much the layer shows, or the parameter that gives it.",
        default=1,
        least=0,
        most=1,
    ),
    Key(
        "Space",
        {"enum": ("Local", "Model")},
        "On an override layer, Model keeps the aim of the masked joints, whatever those above them do.",
        default="Local",
    ),
    _REFERENCE,
    *_STATE_MACHINE,
)
STATE = Keys(
    Key("Name", _name_except(ANY), "What transitions and the game call the state.", required=True),
    _CLIP,
    _BLEND,
    Key("Match", {"$ref": "#/$defs/match"}, "Clips whose frames motion matching chooses from, in place of Clip."),
    Key("Loop", _FLAG, "Whether the clip repeats.", default=True),
    Key(
        "Speed",
        _NUMBER_OR_PARAMETER,
        "The rate of play, or the parameter that gives it. Below 0 plays backwards.",
        default=1,
    ),
    _MIRROR,
    _MARKERS,
    Key(
        "RootMotion",
        _list_of({"enum": ROOT_AXES}),
        "What root motion takes from the state's clips, in place of the automatic choice.",
    ),
    _EVENTS,
    _WINDOWS,
    _REFERENCE,
    *(key._replace(required=False, description=f"Of a group. {key.description}") for key in _STATE_MACHINE),
    rules={
        "not": {"required": ["Clip", "Blend"]},
        "dependentRequired": {"Start": ["States"], "Transitions": ["States"]},
        "dependentSchemas": {
            "States": {"propertyNames": {"enum": GROUP}},
            "Match": {"propertyNames": {"not": {"enum": ("Clip", "Blend", "Markers", "RootMotion")}}},
        },
    },
)
WINDOW = Keys(
    Key("Name", _NAME, "What scripts and conditions call it.", required=True),
    Key("Time", _list_of({**_NUMBER, "minimum": 0}, minItems=2, maxItems=2), "When it opens and closes, in seconds."),
    Key("Phase", _list_of({**_NUMBER, "minimum": 0, "maximum": 1}, minItems=2, maxItems=2), "The same, from 0 to 1."),
    rules=_TIME_OR_PHASE,
)
# The arguments of `Animator.play_once` that are written as in a controller.
ONE_SHOT = Keys(LAYER.declared["Mask"], _EVENTS, _WINDOWS)
BLEND = Keys(
    Key("X", _NAME, "The parameter along the first axis.", required=True),
    Key("Y", _NAME, "The parameter along the second axis, for a 2D space."),
    Key("Clips", _list_of("blendClip", minItems=1), "The clips, each at a point of its own.", required=True),
    Key("Sync", {"enum": ("Phase", FEET)}, "What keeps the clips in step.", default="Phase"),
    rules={
        "if": {"required": ["Y"]},
        "then": {"properties": {"Clips": {"items": {"required": ["Y"]}}}},
        "else": {"properties": {"Clips": {"items": {"not": {"required": ["Y"]}}}}},
    },
)
BLEND_CLIP = Keys(
    _CLIP,
    _BLEND,
    Key("X", _NUMBER, "Where this clip plays alone.", required=True, least=-_FARTHEST_POINT, most=_FARTHEST_POINT),
    Key("Y", _NUMBER, "The same, on the second axis.", least=-_FARTHEST_POINT, most=_FARTHEST_POINT),
    Key(
        "Speed",
        _NUMBER,
        "The rate of play. Below 0 plays backwards.",
        default=1,
        least=-_FASTEST_CLIP,
        most=_FASTEST_CLIP,
    ),
    _MIRROR,
    _MARKERS,
    _EVENTS,
    rules={"oneOf": [{"required": ["Clip"]}, {"required": ["Blend"]}]},
)
MATCH = Keys(
    Key(
        "Clips",
        {"anyOf": [_CLIP_NAME, _list_of(_CLIP_NAME, minItems=1)]},
        "The locomotion to choose from. * is every clip of the model, and Mocap.glb#Animation/* every clip of a file.",
        required=True,
    ),
    Key(
        "Velocity",
        _list_of(_NAME, minItems=2, maxItems=2),
        "The two parameters that give the wanted velocity along the world's X and Z, in metres a second.",
        required=True,
    ),
    Key("Facing", _NAME, "The parameter that gives the wanted heading in degrees. By default it faces its velocity."),
    Key("Mirror", _FLAG, "Choose from each clip's mirror image too.", default=False),
    Key("Weights", {"$ref": "#/$defs/weights"}, "The balance between smooth motion and a quick response."),
)
WEIGHTS = Keys(
    Key("Pose", _NUMBER, "How much it counts that the feet and hips carry on.", default=1, least=0.01, most=100),
    Key("Trajectory", _NUMBER, "How much it counts to go the wanted way.", default=1, least=0.01, most=100),
)
MARKERS = Keys(
    *(
        Key(side, _list_of({**_NUMBER, "minimum": 0}), f"Seconds into the clip at which the {side.lower()} foot lands.")
        for side in SIDES
    )
)
EVENT = Keys(
    Key("Time", _NUMBER, "Seconds into the clip.", least=0),
    Key("Phase", _NUMBER, "In place of Time: how much of the clip has played.", least=0, most=1),
    Key(
        "Function",
        {"type": "string", "pattern": r"^\s*[^_\s]"},
        "The method to call on the entity's scripts.",
        required=True,
    ),
    Key("Args", {"type": "array"}, "Passed to the method."),
    rules=_TIME_OR_PHASE,
)
TRANSITION = Keys(
    Key("From", {"anyOf": [_NAME, _NAMES]}, "A state, a list of states, or Any.", required=True),
    Key("To", _NAME, "The state to enter.", required=True),
    Key(
        "When",
        {"type": ["string", "boolean"], "examples": ["Speed > 0.1 and Grounded"]},
        "A condition on parameters, triggers and windows. By default, always.",
    ),
    Key("Fade", _NUMBER, "Seconds over which the pose changes.", default=0, least=0),
    Key("AtEnd", _FLAG, "Wait for the clip's end, or a loop's next seam.", default=False),
    Key("After", _NUMBER, "Wait until this fraction of the clip has played.", default=0, least=0),
    Key("Self", _FLAG, "Let Any, or a group, leave the destination too, which restarts it.", default=False),
    Key(
        "Sync",
        {"anyOf": [_FLAG, {"const": FEET}]},
        "Enter the new state at the old one's phase, or with Feet keep the two in step by their footfalls.",
        default=False,
    ),
    Key(
        "Mode",
        {"enum": TRANSITION_MODES},
        "Crossfade blends both states. Inertial plays only the new one, and decays the old pose's offset.",
        default="Crossfade",
    ),
)

# The objects inside a controller, by their names in the schema.
OBJECTS = {
    "state": STATE,
    "blend": BLEND,
    "blendClip": BLEND_CLIP,
    "match": MATCH,
    "weights": WEIGHTS,
    "markers": MARKERS,
    "event": EVENT,
    "window": WINDOW,
    "transition": TRANSITION,
    "layer": LAYER,
}
