import copy
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyglm import glm
from pytest import approx
from support.props import angle_between, turned

import gambol
from gambol import Color, Track


def bounce_out(t):
    for limit, middle, floor in ((1, 0, 0), (2, 1.5, 0.75), (2.5, 2.25, 0.9375), (9, 2.625, 0.984375)):
        if t < limit / 2.75:
            return 7.5625 * (t - middle / 2.75) ** 2 + floor


def back(pull):
    return lambda t: (pull + 1) * t**3 - pull * t**2


def elastic(period):
    return lambda t: -(2 ** (10 * t - 10)) * math.sin((t - 1 - period / 4) * math.tau / period)


EASE_IN = {
    "Sine": lambda t: 1 - math.cos(t * math.pi / 2),
    "Quad": lambda t: t**2,
    "Cubic": lambda t: t**3,
    "Quart": lambda t: t**4,
    "Quint": lambda t: t**5,
    "Expo": lambda t: 2 ** (10 * t - 10),
    "Circ": lambda t: 1 - math.sqrt(1 - t * t),
    "Back": back(1.70158),
    "Elastic": elastic(0.3),
    "Bounce": lambda t: 1 - bounce_out(1 - t),
}
HALVES = EASE_IN | {"Back": back(1.70158 * 1.525), "Elastic": elastic(0.45)}
SHARES = np.linspace(0, 1, 102)


def shape(easing):
    return Track([0, 1], [0, 1], easing=easing).sample(SHARES).tolist()


def reference(function):
    return approx([0, *map(function, SHARES[1:-1]), 1], abs=1e-12)


@pytest.mark.parametrize("family", EASE_IN)
def test_each_family_follows_its_formula_under_every_spelling(family):
    rise, half = EASE_IN[family], HALVES[family]
    assert shape(f"{family}In") == reference(rise)
    assert shape(f"ease_out_{family.lower()}") == reference(lambda t: 1 - rise(1 - t))
    assert shape(f"{family.upper()}_IN_OUT") == reference(
        lambda t: half(2 * t) / 2 if t < 0.5 else 1 - half(2 - 2 * t) / 2
    )


def test_the_plain_easings():
    assert shape("linear") == reference(lambda t: t)
    assert shape("Step") == reference(lambda t: 0)
    assert shape("Smooth") == reference(lambda t: 3 * t**2 - 2 * t**3)
    assert shape("Smoother") == reference(lambda t: 6 * t**5 - 15 * t**4 + 10 * t**3)
    assert shape(math.sqrt) == reference(math.sqrt)
    for alias, name in {
        "EaseIn": "QuadIn",
        "ease_out": "QuadOut",
        "EaseInOut": "QuadInOut",
        "Exponential": "ExpoIn",
    }.items():
        assert shape(alias) == shape(name)


@pytest.mark.parametrize(
    ("wrap", "after", "before"), [("clamp", 4, 1), ("wrap", 1.75, 3.25), ("mirror", 3.25, 1.75), ("append", 4.75, 0.25)]
)
def test_the_worked_wraps(wrap, after, before):
    track = Track([0, 2], [1, 4], wrap=wrap)
    assert (track.sample(2.5), track.sample(-0.5), track.sample(2)) == (after, before, 4)
    assert copy.deepcopy(track).sample(np.array([[2.5], [-0.5]])).tolist() == [[after], [before]]


@given(
    keys=st.dictionaries(st.integers(-20, 20), st.floats(-100, 100), min_size=2, max_size=9),
    times=st.lists(st.integers(-900, 900).map(lambda n: n / 7 + 0.01), min_size=1, max_size=20),
    wrap=st.sampled_from(["clamp", "wrap", "mirror", "append"]),
)
def test_a_track_matches_plain_interpolation_in_any_order(keys, times, wrap):
    moments, values = zip(*sorted(keys.items()), strict=True)
    passes, within = np.divmod(np.array(times) - moments[0], moments[-1] - moments[0])
    local = np.where((passes % 2 == 1) & (wrap == "mirror"), moments[-1] - within, moments[0] + within)
    expected = np.interp(times if wrap == "clamp" else local, moments, values)
    expected += passes * (values[-1] - values[0]) * (wrap == "append")
    assert Track(moments, values, wrap=wrap).sample(times) == approx(expected, abs=1e-9)


def test_a_track_gives_values_of_its_keys_type():
    assert Track([0, 1], [glm.vec3(), (2, 4, 6)]).sample(0.5) == glm.vec3(1, 2, 3)
    assert Track([0, 1], np.arange(12.0).reshape(2, 6)).sample([0.5]).tolist() == [[3, 4, 5, 6, 7, 8]]
    assert Track([0, 1], np.array([0, 1])).sample(0.5) == 0.5
    assert Track([0, 1], np.array([[0, 0], [1, 1]])).sample(0.5).tolist() == [0.5, 0.5]
    assert Track([0, 1], [Color("#F00"), "#0000FF"]).sample([0.25]).tolist() == [[191, 0, 64, 255]]
    assert Track([0, 1, 2], "abc", wrap="append").sample([0.99, 1, 2, 3.5]).tolist() == [*"abcb"]
    assert Track([0, 1], [False, True]).sample(0.9) is False
    assert Track([3], [7], wrap="wrap").sample([0, 9]).tolist() == [7, 7]
    assert Track([0, 1], [0, 1]).sample([]).shape == (0,)


def test_rotations_go_the_short_way_and_append_by_turning_on():
    assert angle_between(Track([0, 1], [turned(170), turned(-170)]).sample(0.5), turned(180)) < 1e-3
    assert angle_between(Track([0, 1], [turned(10), turned(50)], wrap="append").sample(3.5), turned(150)) < 1e-3


def test_equal_times_make_a_cut():
    assert Track([0, 1, 1, 2], [0, 1, 5, 7]).sample([0.5, 1, 1.5]).tolist() == [0.5, 5, 6]


def test_a_colour_is_a_sequence_of_four_channels():
    assert Color("#FF0000") == Color(255, 0, 0) == Color([254.6, 0, 0]) == (255, 0, 0, 255)
    assert (Color("#11223344").a, Color(1, 2, 3, 4).hex, copy.deepcopy(Color("#010203"))) == (
        68,
        "#01020304",
        (1, 2, 3, 255),
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda: Track([], []),
        lambda: Track([0, 1], [0]),
        lambda: Track([1, 0], [0, 1]),
        lambda: Track([0, math.nan], [0, 1]),
        lambda: Track([0, 1], [0, "a"]),
        lambda: Track([0, 1], [(0, 0), (1, 1, 1)]),
        lambda: Track([0, 1], [0, 1], wrap="loop"),
        lambda: Track([0, 1], [0, 1], easing=["Linear", "Linear"]),
        lambda: Track([0, 1], [0, 1]).sample(math.inf),
        lambda: Track([0, 1], [0, 1]).sample("1"),
        lambda: Color(256, 0, 0),
        lambda: Color(math.nan, 0, 0),
        lambda: Color("red"),
        lambda: Color(1, 2),
        lambda: gambol.Spring(period=0),
        lambda: gambol.Spring(damping=-1),
    ],
)
def test_bad_input_gets_our_error(call):
    with pytest.raises(gambol.GambolError):
        call()
