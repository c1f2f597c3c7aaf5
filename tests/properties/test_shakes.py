import json
from dataclasses import dataclass

import esper
import numpy as np
import pytest
from pyglm import glm
from pytest import approx
from support.characters import components, sliders
from support.props import angle_between, box, placed, playing, ramp, tick, turned

import gambol
from gambol import Color, Tween, shake
from gambol.testing import fresh_world


def offsets(count=60, seconds=1, **options):
    shake(thing := box(x=0.0), "x", 2, seconds, **options)
    return np.array([tick(seconds / count) or thing.x for _ in range(count)])


@pytest.mark.parametrize("seconds", [0.3, 1, 7])
def test_it_stays_within_its_strength_dies_down_and_leaves_no_offset(seconds):
    found = offsets(200, seconds)
    assert found.min() < -0.1 and found.max() > 0.5 and found[-1] == 0
    assert (np.abs(found) <= 2 * np.linspace(1, 0, 201)[1:] + 1e-9).all()


def test_it_follows_from_its_seed_and_not_from_the_step_size():
    assert offsets(seed=3)[9::10] == approx(offsets(6, seed=3))
    assert offsets(seed=3) != approx(offsets(seed=-3)) != offsets()


class Walker:
    def __init__(self, transform):
        self.transform = transform

    def on_update(self, dt):
        self.transform.position.x += dt


DRIVERS = {
    "a tween": lambda entity, _: Tween.to(entity, "position.x", 9, 2),
    "a spring": lambda entity, _: gambol.spring(entity, "position", (9, 9, 9), period=2),
    "a sequence": lambda entity, _: gambol.Sequence().wait(0.1).call(list).to(entity, "position.x", 9, 2),
    "a curve": lambda entity, _: playing(ramp("position.x", (0, 0.0), (2, 9.0)), target=entity),
    "a script": lambda entity, transform: esper.add_component(entity, gambol.Scripts(Walker(transform))),
    "another shake": lambda entity, _: shake(entity, "position", 1, 0.9, 7),
    "root motion": lambda entity, _: esper.add_component(
        entity, gambol.Animator(sliders(Go={0: 0, 9: 9}), clip="Go", root_motion="Box")
    ),
}


@pytest.mark.parametrize("drive", DRIVERS.values(), ids=DRIVERS)
@pytest.mark.parametrize("starts_on", [0, 10])
def test_it_adds_to_whatever_else_drives_the_property(drive, starts_on):
    alone = offsets()
    shaken, calm = placed(position=(1, 2, 3)), placed(position=(1, 2, 3))
    shake(shaken[0], "position.x", 2, 1)
    for number, offset in enumerate([*alone, 0, 0]):
        if number == starts_on:
            drive(*shaken)
            drive(*calm)
        tick(1 / 60)
        assert tuple(shaken[1].position - calm[1].position) == approx((offset, 0, 0), abs=1e-5)
    assert calm[1].position.x != 1 or drive is DRIVERS["another shake"]


def test_a_number_that_the_game_writes_is_the_new_base():
    alone = offsets()
    camera = box(place=glm.dvec2(1, 2), x=0.0)
    shake(camera, "x", 2, 1)
    shake(camera, "place", 5, 1)
    for number, offset in enumerate(alone):
        camera.x = number
        camera.place.x = 100
        tick(1 / 60)
        assert camera.x == approx(number + offset)
    assert camera.place == glm.dvec2(100, 2)


def test_a_spring_that_is_given_its_goal_on_every_tick_does_not_take_the_offset_for_the_games():
    alone, shaken, calm = offsets(), box(x=0), box(x=0)
    shake(shaken, "x", 2, 1)
    for offset in alone:
        for each in shaken, calm:
            gambol.spring(each, "x", 9, period=2)
        tick(1 / 60)
        assert shaken.x == approx(calm.x + offset)


@pytest.mark.parametrize("found", [0.1, (3, 4), glm.vec3(0.1), glm.ivec2(3, 4), Color(250, 5, 99), np.ones(6)])
@pytest.mark.parametrize("end", ["finish", "cancel", "cancel_animations", "owner", "clock", "restore"])
def test_it_leaves_no_offset_however_it_ends(found, end, runtime):
    thing, owner, clock, snapshot = box(x=found), esper.create_entity(), gambol.Clock(), runtime.snapshot()
    handles = [shake(thing, "x", 20, seconds, seconds, owner=owner, clock=clock) for seconds in (1, 2)]
    tick(0.3, 5)
    assert not np.array_equal(thing.x, found)
    {
        "finish": lambda: tick(2, 9),
        "cancel": lambda: [each.cancel() for each in handles],
        "cancel_animations": lambda: gambol.cancel_animations(thing, "x"),
        "owner": lambda: esper.delete_entity(owner) or tick(0),
        "clock": clock.cancel_all,
        "restore": lambda: runtime.restore(snapshot),
    }[end]()
    assert np.array_equal(thing.x, found) and type(thing.x) is type(found) and all(each.done for each in handles)


def test_a_paused_shake_holds_its_offset():
    handle = shake(thing := box(x=0), "x", 2, 1)
    tick(0.1)
    held = thing.x
    handle.pause()
    tick(5, 2)
    assert thing.x == held != 0
    handle.resume()
    tick(0.9)
    assert (thing.x, handle.done, handle.cancelled) == (0, True, False)


def test_each_number_has_its_own_strength_each_member_its_own_base_and_a_rotation_goes_by_degrees():
    (entity, transform), things = placed(position=(0.1, 0.2, 0.3), rotation=(0, 30, 0)), [box(x=1), box(x=50)]
    before = transform.world_matrix
    shake(entity, "position", (1, 1, 0), 1)
    shake(entity, "rotation", (0, 5, 0), 1)
    shake(gambol.Group(things), "x", 1, 1)
    tick(0.1)
    assert transform.position.x - 0.1 != approx(transform.position.y - 0.2) and transform.position.z == approx(0.3)
    assert 0 < angle_between(transform.rotation, turned(30)) < 5 and things[1].x - things[0].x == approx(49)
    tick(1)
    assert (transform.world_matrix, [each.x for each in things]) == (before, [1, 50])


@pytest.mark.parametrize("name", ["Box.position", "Box.position.x", "Box.euler", "Box.euler.y"])
def test_a_joint_shakes_about_its_clip_and_follows_the_clip_afterwards(name):
    model = sliders(Go={0: 0, 9: 9})
    entity = gambol.spawn(model, clip="Go")
    shaken, calm = (components(each)[1] for each in (entity, gambol.spawn(model, clip="Go")))
    shake(entity, name, 0.1, 1)
    tick(0.5, 9)
    assert 0 < np.abs(np.array(shaken.node_matrix("Box") - calm.node_matrix("Box"))).max() < 0.05
    tick(1, 9)
    assert shaken.node_matrix("Box") == calm.node_matrix("Box")
    assert shaken.save() == calm.save()


@dataclass
class Lamp:
    glow: float = 1.0


def test_shakes_rewind_and_are_saved(runtime):
    def start_level():
        entity = gambol.spawn(sliders(Go={0: 0, 9: 9}), clip="Go")
        esper.add_component(entity, lamp := Lamp())
        return entity, lamp

    def rest_of_it():
        return [(runtime.checksum(), lamp.glow, tick(0.25)) for _ in range(5)]

    entity, lamp = start_level()
    for seed, name in enumerate(["position", "position.x", "glow", "Box.euler", "Box.position"]):
        shake(entity, name, 1, 1, seed)
    Tween.to(entity, "position", (1, 2, 3), 2)
    tick(0.3)
    snapshot, state = runtime.snapshot(), json.loads(json.dumps(runtime.save()))
    clips, expected = components(entity)[1].model.clips, rest_of_it()
    assert lamp.glow == 1
    runtime.restore(snapshot)
    assert rest_of_it() == expected
    runtime.restore(snapshot)
    runtime.load(state)
    assert rest_of_it() == expected
    with fresh_world():
        runtime = gambol.install()
        _, lamp = start_level()
        runtime.load(state, clips=clips)
        assert rest_of_it() == expected


@pytest.mark.parametrize(
    ("found", "options"), [("a", {}), (0, {"strength": -1}), ((0, 0), {"strength": (1, 2, 3)}), (0, {"seed": 0.5})]
)
def test_what_cannot_shake_is_refused(found, options):
    with pytest.raises(gambol.ArgumentError):
        shake(box(x=found), "x", **{"strength": 1, "duration": 1} | options)
