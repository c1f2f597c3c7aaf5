from dataclasses import dataclass

import esper
import pytest
from pyglm import glm
from pytest import approx
from support.props import angle_between, box, placed, playing, ramp, tick, turned

import gambol
from gambol import Color, Curve, CurvePlayer, Identity, Properties, select

RAMP = ramp("x", (0, 0), (1, 10), (2, 30))


@dataclass
class Lamp:
    color: Color = Color("#FFFFFF")  # noqa: RUF009
    x: float = 0
    team: str = "red"


def test_a_clamped_curve_stops_at_its_end():
    player = playing(RAMP)
    tick(1.5)
    assert (player.values, player.running) == ({"x": 20}, True)
    tick(9)
    assert (player.values, player.running, player.time) == ({"x": 30}, False, 2)


@pytest.mark.parametrize(
    ("wrap", "after", "before"), [("wrap", 1.75, 3.25), ("mirror", 3.25, 1.75), ("append", 4.75, 0.25)]
)
def test_other_wraps_play_on(wrap, after, before):
    curve = ramp("x", (0, 1), (2, 4), wrap=wrap)
    forward, backward = playing(curve), playing(curve, reverse=True)
    tick(2.5)
    assert (forward.values["x"], forward.time, backward.values["x"], backward.time) == (after, 2.5, before, -0.5)
    assert forward.running and backward.running


def test_an_easing_shapes_the_leg_that_leaves_and_reverse_retraces_it():
    curve = Curve("c").keyframe(0).value("x", 0, easing="EaseIn").keyframe(1).value("x", 16, easing="BounceOut")._curve
    forward, backward = playing(curve), playing(curve, reverse=True, speed=3)
    tick(0.25)
    assert forward.values == backward.values == {"x": 1}


def test_a_property_starts_when_crossed_spans_holds_and_heads_across_the_seam():
    curve = Curve("c")
    curve.keyframe(4).value("y", 1)
    curve.keyframe(3).value("x", 30)
    curve.keyframe(2)
    curve.keyframe(1).value("x", 10)
    curve.keyframe(0).value("y", 0)
    thing = box(x=-1, y=0)
    once, looped, seen = playing(curve, target=thing), playing(curve, loop=True), []
    for seconds in (0.5, 1.5, 1.5, 1):
        tick(seconds)
        seen.append((thing.x, once.values.get("x"), looped.values.get("x")))
    assert seen == [(-1, None, None), (20, 20, 20), (30, 30, 25), (30, 30, 15)]
    assert (looped.time, looped.values["y"]) == (0.5, 0.125)


def test_a_reverse_loop_returns_to_the_last_keyframe():
    player = playing(RAMP, loop=True, reverse=True)
    assert player.values == {"x": 30}
    tick(2.5)
    assert (player.time, player.values) == (1.5, {"x": 20})


def test_a_loop_returns_to_a_first_keyframe_that_is_late():
    player = playing(ramp("x", (1, 0), (3, 2)), loop=True)
    tick(0.5)
    assert player.values == {}
    tick(3)
    assert (player.time, player.values) == (1.5, {"x": 0.5})


@pytest.mark.parametrize(
    ("options", "counts", "times"),
    [
        ({}, [1, 1, 1], [1, 2, 2]),
        ({"reverse": True}, [1, 5], [1, 0]),
        ({"loop": True}, [2, 1, 4], [2, 1, 1]),
        ({"loop": True, "reverse": True}, [2, 1], [0, 1]),
    ],
)
def test_step_halts_exactly_on_a_keyframe(options, counts, times):
    thing = box(x=0)
    player = CurvePlayer(RAMP, target=thing, **options)
    esper.create_entity(player)
    for count, time in zip(counts, times, strict=True):
        player.step(count)
        tick(7, 9)
        assert (player.time, player.running, thing.x) == (time, False, [0, 10, 30][time])


def test_step_follows_a_mirror():
    player = playing(ramp("x", (0, 0), (1, 1), (4, 4), wrap="mirror"))
    player.step(3)
    tick(20)
    assert (player.time, player.values) == (7, {"x": 1})


def test_stop_leaves_the_values_and_time_can_be_set():
    thing = box(x=0)
    player = playing(RAMP, target=thing)
    tick(0.5)
    player.stop()
    player.time = 1.5
    tick(1)
    assert (thing.x, player.values) == (5, {"x": 20})
    player.run()
    tick(0)
    assert thing.x == 20
    player.speed = -1
    tick(1)
    assert thing.x == 5


def test_only_an_int_value_is_rounded():
    curve, thing = ramp("a", (0, 0), (1, 5)), box(a=0, b=0, c=0)
    curve.keyframe(0).value("b", 0, integer=True).keyframe(1).value("b", 5, integer=True)
    player = playing(curve, target=thing)
    tick(0.25)
    assert (thing.a, thing.b, type(thing.b), type(player.values["b"])) == (1.25, 1, int, int)


@pytest.mark.parametrize("red", [Color("#FF0000"), "#FF0000"])
def test_matches_get_the_value_and_those_without_the_property_get_properties(red):
    lit, dark = Lamp(), Lamp()
    esper.create_entity(lit, Identity(classes=["AnimateMe"]))
    esper.create_entity(dark, Identity())
    dummy = esper.create_entity(Identity("AnimateMeToo", "AnimateMe"))
    playing(ramp("Color", (0, red), (1, type(red)("#0000FF")), easing="Smooth"), selector=".AnimateMe")
    tick(0.25)
    assert (lit.color, dark.color) == ((215, 0, 40, 255), Lamp().color)
    assert esper.component_for_entity(dummy, Properties) == {"Color": lit.color if isinstance(red, Color) else red}


def test_matches_follow_changes_by_the_next_tick():
    first, second, identity = Lamp(), Lamp(team="blue"), Identity()
    entity = esper.create_entity(first, identity)
    playing(ramp("x", (0, 0), (100, 100)), selector="Lamp.on[team='red']")
    tick(1)
    identity.add_class("on")
    esper.create_entity(second, Identity(classes="on"))
    tick(1)
    assert (first.x, second.x) == (2, 0)
    second.team = "red"
    esper.add_component(entity, replacement := Lamp())
    tick(1)
    assert (first.x, second.x, replacement.x) == (2, 3, 3)
    identity.remove_class("on")
    tick(1)
    assert (second.x, replacement.x) == (4, 3)
    second.team = "green"
    tick(1)
    assert second.x == 4


def test_a_component_added_later_takes_over_from_properties():
    entity = esper.create_entity(Identity("a"))
    playing(ramp("X", (0, 0), (10, 10)), selector="#a")
    tick(1)
    esper.add_component(entity, lamp := Lamp())
    tick(1)
    assert (lamp.x, esper.component_for_entity(entity, Properties)) == (2, {"X": 1})


def test_selectors():
    a = esper.create_entity(Lamp(x=2), Identity("desk", ["warm", "on"]))
    b = esper.create_entity(Lamp(team="a b"), Identity("roof", ["on"]))
    c = esper.create_entity(Identity("desk"), Properties(open=True))
    expected = {
        "#desk": [a, c],
        f"#{b}": [b],
        f"#{b}Lamp.on": [b],
        "#deskLamp": [a],
        "#desk Lamp": [a],
        "Lamp#desk.warm.on[x='2']": [a],
        "Lamp": [a, b],
        ".on": [a, b],
        '[Team="a b"]': [b],
        "[open=true]": [c],
        "[color='#ffffff']": [a, b],
        "[name='roof']": [b],
        ".cold": [],
    }
    assert {text: select(text) for text in expected} == expected
    esper.delete_entity(a)
    assert select("Lamp") == [b]


@pytest.mark.parametrize("text", ["", " ", "#", ".", "Lamp Desk", "#a#b", "[x]", "[x='1'", "a>b", ".on Lamp", 7])
def test_a_wrong_selector_fails_when_it_is_given(text):
    with pytest.raises(gambol.ArgumentError, match="not a selector"):
        CurvePlayer(RAMP, selector=text)


def test_wrong_names_and_types_fail_at_the_call():
    with pytest.raises(gambol.UnknownNameError):
        CurvePlayer(RAMP, target=box(y=0))
    esper.create_entity(Lamp())
    player = CurvePlayer(ramp("team", (0, 1)), selector="Lamp")
    with pytest.raises(gambol.ArgumentError, match="takes text"):
        player.run()
    assert not player.running


def test_players_on_one_property_mix_by_weight():
    thing, (entity, transform) = box(x=10), placed(position=(10, 0, 0))
    players = [
        playing(ramp(name, (0, value), (9, value)), target=target, weight=weight)
        for target, name in ((thing, "x"), (entity, "position.x"))
        for value, weight in ((20, 1), (40, 3))
    ]
    tick(1)
    assert thing.x == transform.position.x == 35
    for light, heavy in (players[:2], players[2:]):
        heavy.stop()
        light.weight = 0.25
    tick(1, 3)
    assert thing.x == transform.position.x == 12.5


def test_rotations_mix_the_short_way():
    entity, transform = placed()
    for angle in (170, -170):
        playing(ramp("rotation", (0, turned(angle)), (9, turned(angle))), target=entity)
    tick(1)
    assert angle_between(transform.rotation, turned(180)) < 1e-3


@pytest.mark.parametrize("steps", [[1], [1, 0], [0.5, 0.5], [0.25, 1]])
def test_a_player_leaves_the_mix_at_the_instant_that_it_halts(steps):
    thing = box(x=10)
    playing(ramp("x", (0, 20), (1, 20)), target=thing)
    playing(ramp("x", (0, 40), (9, 40)), target=thing)
    for step in steps:
        tick(step)
    assert thing.x == 40


@pytest.mark.parametrize("kind", ["transform", "joint", "object"])
@pytest.mark.parametrize("order", [1, -1])
def test_euler_angles_and_quaternions_mix_on_one_rotation(runtime, kind, order):
    entity = gambol.spawn(gambol.sample_model())
    joint = esper.component_for_entity(entity, gambol.Animator).node(1)
    thing = {"transform": placed()[1], "joint": joint, "object": box()}[kind]
    thing.rotation = turned(20)
    curves = [ramp("rotation", (0, (0, 0, 0)), (9, (0, 900, 0))), ramp("rotation", (0, turned(60)), (9, turned(60)))]
    by_angle, by_quaternion = [playing(curve, target=thing, weight=0.25) for curve in curves[::order]][::order]
    tick(1)
    assert angle_between(thing.rotation, turned((100 + 60) / 4 + 20 / 2)) < 1e-3
    snapshot = runtime.snapshot()
    for _ in range(2):
        by_quaternion.stop()
        tick(3)
        assert angle_between(thing.rotation, turned(400 / 4 + 20 * 3 / 4)) < 1e-3
        runtime.restore(snapshot)
    by_angle.stop()
    tick(0)
    assert angle_between(thing.rotation, turned(60 / 4 + 20 * 3 / 4)) < 1e-3


def test_stepping_at_half_weight_keeps_the_original():
    thing = box(x=100)
    player = playing(RAMP, target=thing, weight=0.5)
    for _ in range(2):
        player.step()
        tick(5)
    assert thing.x == 65


def test_a_player_follows_a_group_and_new_settings():
    a, b = box(x=0), box(x=0)
    group = gambol.Group(a)
    player = playing(ramp("x", (0, 0), (10, 10)), target=group)
    tick(1)
    group.add(b)
    group.remove(a)
    tick(1)
    assert (a.x, b.x) == (1, 2)
    player.target = a
    tick(1)
    assert (a.x, b.x) == (3, 2)
    player.curve = RAMP
    tick(1)
    assert a.x == 10


def test_a_player_ends_with_its_entity_or_its_target():
    (first, moved), (second, other) = placed(), placed()
    curve = ramp("position", (0, glm.vec3()), (10, (10, 0, 0)))
    carried, aimed = playing(curve, target=first), playing(curve, target=second)
    tick(1)
    esper.delete_entity(next(entity for entity, each in esper.get_component(CurvePlayer) if each is carried))
    esper.delete_entity(second)
    tick(1)
    assert (moved.position.x, other.position.x, carried.running, aimed.running) == (1, 1, False, False)


def test_a_tween_wins_over_a_player_while_it_lasts():
    entity, transform = placed()
    playing(ramp("position.x", (0, 0), (10, 10)), target=entity)
    gambol.Tween.to(entity, "position.x", -1, 1)
    tick(1)
    assert transform.position.x == -1
    tick(1)
    assert transform.position.x == approx(2)


def test_a_setter_that_raises_stops_its_player_alone():
    class Fragile:
        x = property(lambda self: 0, lambda self, value: 1 / 0)

    thing = box(x=0)
    broken, _ = playing(RAMP, target=Fragile()), playing(RAMP, target=thing)
    with pytest.raises(ZeroDivisionError):
        tick(0.5)
    tick(0.5)
    assert thing.x == 10 and not broken.running


def test_an_elements_player_wins_over_the_whole_values():
    thing, (entity, transform) = box(position=(0, 0, 0)), placed()
    for target in (thing, entity):
        playing(ramp("position[y]", (0, 7), (9, 7)), target=target)
        playing(ramp("position", (0, (0, 0, 0)), (4, (4, 4, 4))), target=target)
    tick(2, 2)
    assert thing.position == transform.position == (2, 7, 2)


@pytest.mark.parametrize("gains_component", [False, True])
def test_an_unchanged_value_is_not_written_again_whatever_else_its_entity_gains(gains_component):
    gambol.install()
    entity = esper.create_entity(lamp := Lamp())
    esper.add_component(entity, player := CurvePlayer(ramp("Lamp.x", (0, 5), (9, 5)), target=entity))
    player.run()
    tick(1)
    lamp.x = 1
    if gains_component:
        esper.add_component(entity, Identity())
    tick(1)
    assert lamp.x == 1
