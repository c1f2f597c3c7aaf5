import copy
import json
from importlib.resources import files

import jsonschema
import numpy as np
import pytest
from support.rigs import make_channel, make_clip, make_model, make_nodes

from gambol.assets.controller import keys, read_controller
from gambol.engine.data.controller import EventKey, FloatSource
from gambol.engine.data.matching import match_nodes
from gambol.engine.errors import AssetError
from gambol.engine.graph.resolve import resolve
from gambol.tools.controllers.review import review

SCHEMA = json.loads(files("gambol.assets.controller").joinpath("cairnanimator.schema.json").read_text())
NODES = make_nodes(("Hand", 3), ("rig:Hips", None), ("Spine", 1), ("Arm", 2), ("Leg", 1))
MOVE = [make_channel(1, "translation", [0, 1], [(0, 0, 0), (0, 0, 1)])]
MODEL = make_model(NODES, [make_clip(NODES, name, MOVE, i) for i, name in enumerate(["Idle", "Walk", "Take #2"])])
FOREIGN = {
    "Kin.glb#Animation/0": make_clip(make_nodes(("Other", None), ("mixamorig:Hips", 0)), "Run", MOVE),
    "Fish.glb#Animation/0": make_clip(make_nodes(("Spine", None), ("Fin", 0)), "Swim", MOVE),
}
FULL = {
    "$schema": "cairnanimator.schema.json",
    "Parameters": {"Speed": 0, "Turn": 0.5, "Grounded": True},
    "Triggers": ["Hurt"],
    "Start": "Move",
    "States": [
        {"Name": "Idle", "Clip": "#Animation/0", "Loop": False, "Speed": "Speed"},
        {
            "Name": "Move",
            "Events": [{"Time": 0.5, "Function": "Breathe"}],
            "Blend": {
                "X": "Speed",
                "Y": "Turn",
                "Clips": [
                    {"Clip": "Walk", "X": 1, "Y": 0, "Events": [{"Time": 0.25, "Function": "Step", "Args": ["left"]}]},
                    {"Clip": "Kin.glb#Animation/0", "X": 3, "Y": 2},
                ],
            },
        },
    ],
    "Transitions": [
        {"From": "Any", "To": "Idle", "When": "Hurt", "Fade": 0.25, "Mode": "Inertial"},
        {"From": "Any", "To": "Idle", "Self": True, "After": 0.7},
        {"From": ["Move", "Idle"], "To": "Move", "AtEnd": True, "Sync": True},
    ],
    "Layers": [
        {
            "Name": "Upper",
            "Mask": {"Arm": 0.25, "Spine": 1},
            "Mode": "Additive",
            "Weight": "Turn",
            "Reference": "Idle",
            "Start": "Rest",
            "States": [{"Name": "Rest"}, {"Name": "Nod", "Clip": "Take #2", "Reference": "#Animation/Walk"}],
            "Transitions": [{"From": "Rest", "To": "Nod"}],
        },
        {"Name": "Lower", "Mask": ["Hips"], "Weight": 0.5, "States": [{"Name": "Rest", "Speed": -1}]},
    ],
}


def find_clip(reference):
    if reference not in FOREIGN:
        raise AssetError(f"{reference}: no such file")
    return FOREIGN[reference]


def read(source):
    return read_controller(source, name="Hero.cairnanimator", find_clip=find_clip)


def changed(path, value):
    data = holder = copy.deepcopy(FULL)
    *steps, last = [int(step) if step.isdigit() else step for step in path.split("/")]
    for step in steps:
        holder = holder[step]
    if value is ...:
        del holder[last]
    else:
        holder[last] = value
    return data


def paths(value, prefix=""):
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, member in members:
        yield f"{prefix}{key}"
        yield from paths(member, f"{prefix}{key}/")


def test_every_part_of_a_file_reaches_the_controller():
    controller = read(json.dumps(FULL))
    base, upper, lower = controller.layers
    idle, move = base.states
    assert (dict(controller.parameters), controller.triggers) == (FULL["Parameters"], ("Hurt",))
    assert (base.name, base.start, idle.loop, idle.speed.parameter, move.loop) == ("Base", 1, False, 0, True)
    assert (move.x_parameter, move.y_parameter, [(c.x, c.y) for c in move.clips]) == (0, 1, [(1, 0), (3, 2)])
    assert move.clips[0].events == (EventKey(0.25, "Step", ("left",)), EventKey(0.5, "Breathe"))
    assert move.clips[1].use.clip is FOREIGN["Kin.glb#Animation/0"]
    assert [(t.sources, t.destination, t.fade, t.after, t.at_end, t.sync, t.inertial) for t in base.transitions] == [
        ((1,), 0, 0.25, 0, False, False, True),
        ((0, 1), 0, 0, 0.7, False, False, False),
        ((0, 1), 1, 0, 0, True, True, False),
    ]
    assert (upper.additive, upper.weight.parameter, lower.additive, lower.weight) == (True, 1, False, FloatSource(0.5))
    assert [state.reference.text for state in upper.states] == ["Idle", "#Animation/Walk"]
    assert upper.states[0].clips == ()


def test_keys_and_modes_match_in_any_letter_case():
    text = json.dumps(FULL)
    for word in {*keys.LAYER, *keys.STATE, *keys.BLEND, *keys.EVENT, *keys.TRANSITION, "Any", "Inertial", "Additive"}:
        text = text if word == "Speed" else text.replace(f'"{word}"', f'"{word.swapcase()}"')
    assert read(text).layers == read(FULL).layers


def test_a_dict_may_hold_numpy_numbers_tuples_and_clips():
    state = {"Name": "A", "Clip": MODEL.clips[1], "Speed": np.float32(2), "Loop": np.False_}
    (found,) = read({"States": (state,)}).layers[0].states
    assert (found.clips[0].use.clip, found.speed.constant, found.loop) == (MODEL.clips[1], 2, False)


def test_every_mistake_is_reported_at_once():
    data = changed("Transitions/2/When", "Sped > 1")
    data["States"][0].update(Lop=True, Clip="Gone.glb#Animation/0")
    data["Layers"][0]["Transitions"][0]["To"] = "nod"
    with pytest.raises(AssetError) as caught:
        read(data)
    assert str(caught.value).splitlines() == [
        'Hero.cairnanimator: States[0]: no key "Lop"; did you mean "Loop"?',
        "Hero.cairnanimator: States[0].Clip: Gone.glb#Animation/0: no such file",
        'Hero.cairnanimator: Transitions[2].When: no parameter "Sped"; did you mean "Speed"?',
        'Hero.cairnanimator: Layers[0].Transitions[0].To: no state "nod"; did you mean "Nod"?',
    ]


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("States/0/loop", True, 'States[0]: the key "Loop" is given twice'),
        ("States/0/Speed", "Hurt", 'States[0].Speed: "Hurt" is a trigger'),
        ("States/0/Speed", "1.5", "States[0].Speed: expected a number, without quotes"),
        ("States/0/Speed", float("nan"), "States[0].Speed: expected a finite number"),
        ("States/0/Speed", 10**400, "States[0].Speed: expected a finite number"),
        ("States/0/Clip", 2, '"#Animation/2"'),
        ("States/0/Reference", "Idle", 'only on a layer with "Mode": "Additive"'),
        ("States/1/Clip", "Idle", "not both"),
        ("States/1/Events/0/Function", "__init__", "may not call private methods"),
        ("States/1/Blend/Clips/1", {"Clip": "Idle", "X": 1, "Y": -0.0}, "Clips[1]: coincides with Clips[0]"),
        ("States/1/Blend/Clips", [{}] * 257, "gambol.limits.blend_clips"),
        ("States/1/Blend/Clips/1/Y", ..., 'Clips[1]: "Y" is missing'),
        ("States/1/Blend/Clips/1/Clip", ..., 'Clips[1]: "Clip" is missing'),
        ("States/1/Blend/Clips/1/Speed", "Speed", "Clips[1].Speed: expected a number"),
        ("States/1/Blend/Clips/1/Markers", {"Left": [0.1, 0.2], "Right": [0.5]}, "Markers: the feet must land in turn"),
        ("States/1/Blend/Clips/1/Markers", {"Lft": []}, 'Markers: no key "Lft"; did you mean "Left"?'),
        ("States/1/Markers", {}, "States[1].Markers: belong to one clip"),
        ("States/1/Blend/Sync", "Foot", 'Blend.Sync: no sync "Foot"; choose from "Phase", "Feet"'),
        ("States/0/RootMotion", ["XZ", "Yow"], 'RootMotion[1]: no axis "Yow"; did you mean "Yaw"?'),
        ("States/0/RootMotion", "XZ", "RootMotion: expected a list"),
        ("States/0/Mirror", 1, "Mirror: expected true or false"),
        ("Transitions/2/Sync", "Fet", 'Sync: no sync "Fet"; did you mean "Feet"?'),
        ("Layers/0/Space", "Model", 'only on a layer with "Mode": "Override"'),
        ("Triggers", ["Hurt", "Speed"], 'Triggers[1]: "Speed" is already a parameter'),
        ("Parameters/not", 1, "a word of the condition language"),
        ("Transitions/0/Fade", -1, "Fade: expected a number of 0 or more, not -1"),
        ("Layers/0/Mode", "Additiv", 'did you mean "Additive"?'),
        ("Layers/1/Name", "Upper", "already called"),
        ("Layers/1/Name", "Base", "the base layer is already called"),
        ("Layers/1/Mask", [], "Layers[1].Mask: matches nothing"),
        ("Layers/1/Mask", {"Hips": 0}, "Layers[1].Mask: matches nothing"),
        ("Layers/1/States", [{"Name": "A"}, {"Name": "A"}], 'States[0] is already called "A"'),
        ("Layers/1/States/0/Name", "Any", "stands for every state"),
        ("Layers/1/States/0/Events", [{"Time": 0, "Function": "F"}], "a state with no clip"),
        ("Start", "two\nlines\x1b", 'no state "two\\nlines\\x1b"'),
    ],
    ids=lambda value: str(value)[:30],
)
def test_one_mistake_gives_one_line_with_its_place(path, value, message):
    with pytest.raises(AssetError) as caught:
        read(changed(path, value))
    (line,) = str(caught.value).splitlines()
    assert message in line


def test_a_review_finds_markers_past_a_clips_end_and_a_sync_without_footfalls():
    data = changed("States/0/Markers", {"Left": [0.2], "Right": [1.5]})
    data["States"][1]["Blend"]["Sync"] = "Feet"
    data["States"][1]["Blend"]["Clips"][1]["Markers"] = {}
    data["States"][1]["Blend"]["Clips"][0]["Markers"] = {}
    found = review(data, name="f", find_clip=find_clip, model=MODEL)
    assert found.mistakes == ['f: States[0].Markers: 1.5 s is past the end of "Idle", which lasts 1 s']
    assert any("States[1].Blend.Sync: no footfalls were found" in line for line in found.warnings)


def test_a_small_file_cannot_unfold_into_huge_tables():
    blend = {"X": "Speed", "Clips": [{"Clip": "Idle", "X": n} for n in range(256)]}
    state = {"Name": "S", "Blend": blend, "Events": [{"Time": 0, "Function": "f"}] * 5000}
    with pytest.raises(AssetError, match="unfolds to tables larger"):
        read({"Parameters": {"Speed": 0}, "States": [state]})


def test_many_any_transitions_among_many_states_do_not_unfold():
    states = [{"Name": f"S{n}"} for n in range(2000)]
    (base,) = read({"States": states, "Transitions": [{"From": "Any", "To": "S7"}] * 2000}).layers
    assert base.transitions[-1].source_runs == (range(7), range(8, 2000))


def test_the_schema_has_the_keys_and_modes_of_the_reader():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    parts = SCHEMA["$defs"]
    assert tuple(SCHEMA["properties"]) == keys.CONTROLLER
    for part, known in {"layer": keys.LAYER, "state": keys.STATE, "blend": keys.BLEND, "event": keys.EVENT}.items():
        assert tuple(parts[part]["properties"]) == known
    assert tuple(parts["blendClip"]["properties"]) == keys.BLEND_CLIP
    assert tuple(parts["transition"]["properties"]) == keys.TRANSITION
    assert tuple(parts["layer"]["properties"]["Mode"]["enum"]) == keys.LAYER_MODES
    assert tuple(parts["transition"]["properties"]["Mode"]["enum"]) == keys.TRANSITION_MODES


def test_the_schema_and_the_reader_agree_on_every_damaged_value():
    validator = jsonschema.Draft202012Validator(SCHEMA)
    validator.validate(FULL)
    beyond_a_schema = ("no state", "no parameter", "only on a layer", "is already called", "a state with no clip")
    for path in paths(FULL):
        for value in (..., -1, 2.5, True, "", [], {}):
            data, lines = changed(path, value), []
            try:
                read(data)
            except AssetError as error:
                lines = str(error).splitlines()
            if validator.is_valid(data):
                assert all(any(words in line for words in beyond_a_schema) for line in lines), (path, value)
            else:
                assert lines, (path, value)


def test_a_review_lists_what_loading_refuses_however_damaged_the_file():
    for path in paths(FULL):
        for value in (..., None, 1e300, "x", [[]]):
            data = changed(path, value)
            found = review(data, name="Hero.cairnanimator", find_clip=find_clip, model=MODEL).mistakes
            try:
                resolve(read(data), MODEL)
            except AssetError as error:
                assert set(str(error).splitlines()) <= set(found)
            else:
                assert found == []


def test_resolving_finds_clips_and_lets_a_deeper_mask_entry_win():
    resolved = resolve(read(FULL), MODEL)
    assert {use.text: clip.name for use, clip in resolved.clips.items()} == {
        "#Animation/0": "Idle",
        "Walk": "Walk",
        "Kin.glb#Animation/0": "Run",
        "Idle": "Idle",
        "Take #2": "Take #2",
        "#Animation/Walk": "Walk",
    }
    assert [mask.tolist() for mask in resolved.masks] == [[1] * 5, [0.25, 0, 1, 0.25, 0], [1] * 5]


def test_resolving_lists_all_that_the_model_lacks():
    data = changed("Layers/1/Mask", ["Spien"])
    data["States"][0]["Clip"] = "Wlak"
    data["Layers"][0]["Reference"] = "#Animation/7"
    data["Layers"][0]["States"][1]["Clip"] = "Fish.glb#Animation/0"
    with pytest.raises(AssetError) as caught:
        resolve(read(data), MODEL)
    clip, reference, foreign, mask = str(caught.value).splitlines()
    assert clip == 'Hero.cairnanimator: States[0].Clip: Hero.glb: no clip "Wlak"; did you mean "Walk"?'
    assert "Layers[0].Reference: Hero.glb: no clip 7" in reference
    assert "animates no node that Hero.glb has" in foreign
    assert 'Layers[1].Mask: Hero.glb: no node "Spien"; did you mean "Spine"?' in mask


@pytest.mark.parametrize(
    ("ours", "theirs", "pairs"),
    [
        (["", "", "A"], ["", "", "A"], {0: 0, 1: 1, 2: 2}),
        (["", "A"], ["A", ""], {1: 0}),
        (["x:A", "A"], ["A", "y:A"], {0: 1, 1: 0}),
        (["A", "A", "A"], ["B", "A", "A"], {0: 1, 1: 2}),
        (["mixamorig:A", "Armature|B", "mixamorig_C", "x:"], ["C", "B", "mixamorig1:A", "y:"], {0: 2, 1: 1, 2: 0}),
    ],
)
def test_nodes_match_by_exact_name_and_then_without_prefixes(ours, theirs, pairs):
    assert match_nodes(*(make_nodes(*((name, None) for name in names)) for names in (ours, theirs))) == pairs
