import json
import random
from datetime import datetime

import esper
import pytest
from pyglm import glm
from support.props import box, placed, playing, tick

import gambol
from gambol import Color, Curve


def frame(time, *values):
    return {"Title": f"at {time}", "Time": time, "Values": list(values)}


def of_one(**value):
    return {"Keyframes": [frame(0, {"Name": "x", **value})]}


FIRST = {
    "IntValue": 0,
    "FloatValue": 0.5,
    "StringValue": "Grüß",
    "BooleanValue": False,
    "ResourceValue": "a.png",
    "ColorValue": [255, 0, 0, 255],
    "PointValue": {"x": 0, "y": 2, "z": 4},
    "DateTimeValue": "2030-01-01T00:00:00",
    "RotationValue": [0, 0, 0, 1],
}
LAST = dict(zip(FIRST, [5, 4.5, "", True, "b.png", "#0000FF", [4, 2, 0], "2030-01-05", [0, 0, 0, 1]], strict=True))
EVERY_TYPE = {
    "Title": "Every type",
    "Keyframes": [
        frame(time, *({"Name": key, key: value} for key, value in each.items()))
        for time, each in ((4, LAST), (0, FIRST))
    ],
}


def test_every_type_of_value_plays_and_survives_saving(tmp_path):
    text = Curve.from_json(json.dumps(EVERY_TYPE)).to_json()
    assert Curve.from_json(text).to_json() == text and '"ResourceValue"' in text
    (tmp_path / "notepad.json").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    curve = gambol.load(tmp_path / "notepad.json")
    player = playing(curve)
    tick(1)
    expected = [1, 1.5, "Grüß", False, "a.png", Color(191, 0, 64), (1, 2, 3), datetime(2030, 1, 2), glm.quat()]
    assert list(player.values.values()) == expected
    assert (curve.title, [(each.time, each.title) for each in curve.keyframes]) == (
        "Every type",
        [(0, "at 0"), (4, "at 4")],
    )


@pytest.mark.parametrize(
    ("number", "name"), list(enumerate(["Linear", "EaseOut", "EaseIn", "Exponential", "Smooth", "Smoother"]))
)
def test_easings_go_by_number(number, name):
    assert f'"{name}"' in Curve.from_json(of_one(FloatValue=0, Easing=number)).to_json()


def test_a_curve_built_in_code_keeps_its_wrap_and_its_floats():
    curve = Curve("c", wrap="mirror")
    curve.keyframe(0).value("x", 0, easing="ease_in_sine").keyframe(1).value("x", 1)
    loaded = Curve.from_json(curve.to_json())
    assert loaded.track("x").sample(1.5) == curve.track("x").sample(0.5) == pytest.approx(1 - 0.5**0.5)
    curve.keyframe(2).value("x", 2, easing=abs)
    with pytest.raises(gambol.ArgumentError, match="function"):
        curve.to_json()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"Keyfames": []}, 'did you mean "Keyframes"'),
        ({"Keyframes": [{"Values": []}]}, r'Keyframes\[0\]: "Time" is missing'),
        ({"Keyframes": [{"Time": "1"}]}, "without quotes"),
        ({"Keyframes": [], "Wrap": "bounce"}, "no wrap"),
        (of_one(), "needs one of"),
        (of_one(IntValue=1, FloatValue=1), "only one"),
        (of_one(IntValue=1.5), r"Values\[0\]\.IntValue: expected a whole number"),
        (of_one(FloatValue=True), "expected a number"),
        (of_one(FloatValue=0, Easing=6), "0 Linear"),
        (of_one(FloatValue=0, Easing=True), "easing's name or number"),
        (of_one(FloatValue=0, Easing="Smoth"), 'did you mean "Smooth"'),
        (of_one(ColorValue=[1, 0.5, 0]), "not fractions"),
        (of_one(ColorValue=[300, 0, 0]), "0 to 255"),
        (of_one(DateTimeValue="01/02/2030"), "ISO 8601"),
        (of_one(BooleanValue="false"), "true or false"),
        ({"Keyframes": [frame(0, *[{"Name": "x", "IntValue": 1}] * 2)]}, "twice"),
        (
            {"Keyframes": [frame(0, {"Name": "x", "IntValue": 1}), frame(1, {"Name": "x", "StringValue": "1"})]},
            "one type",
        ),
        (
            {"Keyframes": [frame(0, {"Name": "x", "BooleanValue": True}), frame(1, {"Name": "x", "IntValue": 1})]},
            "one type",
        ),
    ],
)
def test_a_mistake_is_named_with_its_place(data, cause):
    with pytest.raises(gambol.AssetError, match=cause):
        Curve.from_json(json.dumps(data))


ODD = [
    None,
    True,
    -1,
    0,
    1e-320,
    1e-7,
    1e15,
    1e30,
    2**70,
    "",
    "x",
    "position",
    "rotation.x",
    "scale[9]",
    "_row",
    "parent",
]
ODD += ["#fff", "append", "9999-12-31T23:59+00:00", [], {}, [0, 0, 0], [1e30] * 4, [[]], "Transform.parent", "a[" * 9]


def mutated(data, rng):
    """The data with one part replaced, dropped or doubled."""
    if not isinstance(data, dict | list) or not data or rng.random() < 0.03:
        return rng.choice(ODD)
    data, key = data.copy(), rng.choice([*data] if isinstance(data, dict) else range(len(data)))
    roll = rng.random()
    if roll < 0.05:
        del data[key]
    elif roll < 0.1 and isinstance(data, list):
        data.append(data[key])
    else:
        data[key] = mutated(data[key], rng)
    return data


def garbled(text, rng):
    at = rng.randrange(len(text) + 1)
    return text[:at] + rng.choice([*".[]#:/'\"= _-0²\0\n", "", "9" * 500, text]) + text[at + rng.randrange(3) :]


def survives(call):
    try:
        return call()
    except* gambol.GambolError:
        pass


def check_a_mutation(seed):
    """Load and play one damaged curve, path and selector. Anything but our own error fails."""
    rng = random.Random(seed)
    esper.clear_database()
    root, _ = placed(gambol.Identity("root", "all"), box(x=0, IntValue=0, tint=Color("#000"), items=[{"a": (1, 2)}]))
    placed(gambol.Identity("Lamp", "all"), parent=root)
    data = mutated(EVERY_TYPE | {"Wrap": rng.choice(["clamp", "wrap", "mirror", "append"])}, rng)
    if curve := survives(lambda: Curve.from_json(json.dumps(data))):
        assert Curve.from_json(curve.to_json()).to_json() == curve.to_json()
        survives(lambda: playing(curve, selector=".all", loop=seed % 3 == 0, reverse=seed % 2))
    survives(lambda: Curve.from_json(garbled(json.dumps(EVERY_TYPE), rng)))
    path = garbled(rng.choice(["root/Lamp.position[x]", "items[0].a[1]", "tint.r", ".bone[a.b].scale", "x"]), rng)
    survives(lambda: gambol.parse_path(path))
    survives(lambda: gambol.Tween.to(root, path, 1, 1))
    survives(lambda: gambol.select(garbled(rng.choice(["Identity#Lamp.all[x='0']", "#1", "[items[0].a='1']"]), rng)))
    for dt in (0, 0.3, 1e12):
        survives(lambda dt=dt: esper.process(dt))


def test_damaged_curves_paths_and_selectors_play_or_get_our_error():
    for seed in range(600):
        check_a_mutation(seed)


def test_spaces_round_a_name_are_not_part_of_it():
    assert Curve.from_json({"keyframes": [frame(0, {"name": " Color ", "intvalue": 1})]}).names == ("Color",)
