"""`runtime.save` and `runtime.load`. The random replay test holds every feature to them too."""

import json
import logging
import math
import weakref
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, StrEnum
from functools import cached_property
from types import SimpleNamespace
from typing import NamedTuple

import esper
import numpy as np
import pytest
from pyglm import glm
from pytest import approx
from support.avatars import avatar
from support.characters import animator_of, components, tick
from support.gltf_builder import GltfBuilder, keys, turn
from support.mutation.cases import refusal_allowed

import gambol
from gambol import Keyframe, Tween


class Mood(Enum):
    CALM = 1
    ANGRY = 2


@dataclass
class Door:
    opening: object = 1.0
    frame: SimpleNamespace = field(default_factory=lambda: SimpleNamespace(width=1.0))


def fresh(name):
    esper.switch_world(name)
    return gambol.install()


def through_json(state):
    return json.loads(json.dumps(state, allow_nan=False))


def ramp(name, first, last):
    curve = gambol.Curve()
    curve.keyframe(0).value(name, first).keyframe(1).value(name, last)
    return curve


def spawn_scene():
    hero = gambol.spawn(gambol.sample_model(), controller=gambol.sample_controller())
    esper.add_component(hero, gambol.IK(gambol.LookAt("Head", (1, 1, 1))))
    return hero, esper.create_entity(gambol.Transform()), esper.create_entity(gambol.Transform(), Door())


def play_scene(hero, sword, door):
    animator = components(hero)[1]
    animator.root_motion, animator.pose_interval = True, 3
    animator.set("Speed", 3, damping=0.3)
    esper.add_component(sword, gambol.Attachment(hero, "RightHand"))
    esper.component_for_entity(hero, gambol.IK).constraints[0].target = door
    Tween.to(door, "opening", 0, 1, "Smooth").then(0.5, 1)
    gambol.spring(door, "position", (3, 0, 1), 0.4, 1)
    gambol.animate(sword, [Keyframe(0, {"scale": 1}), Keyframe(1, {"scale": 2})], loop=True).play()
    esper.add_component(door, player := gambol.CurvePlayer(ramp("frame.width", 2.0, 4.0), target=door, weight=0.5))
    player.run()
    gambol.install().time_scale = 0.5
    tick(0.1, 5)


def future(hero, sword, door):
    seen = []
    for _ in range(12):
        state = esper.component_for_entity(door, Door)
        places = [esper.component_for_entity(each, gambol.Transform).world_matrix for each in (hero, sword, door)]
        seen.append((places, components(hero)[1].node_matrix("Head"), state.opening, state.frame.width))
        tick(0.3)
    return seen


def test_a_player_who_joins_late_has_the_same_checksums_and_sees_the_same():
    runtime, scene = fresh("host"), spawn_scene()
    play_scene(*scene)
    state, checksum = runtime.save(), runtime.checksum()
    assert through_json(state) == state
    expected = future(*scene), runtime.checksum()
    runtime, scene = fresh("guest"), spawn_scene()
    handles = runtime.load(through_json(state))
    assert [type(each).__name__ for each in handles] == ["Tween", "SpringMotion", "Timeline"]
    assert (runtime.checksum(), runtime.ticks, runtime.save()) == (checksum, 5, state)
    assert (future(*scene), runtime.checksum()) == expected


def test_entities_may_have_other_numbers():
    runtime, before = fresh("host"), spawn_scene()
    play_scene(*before)
    components(before[0])[1].pose_interval = 1  # as its stagger goes by number
    state, expected = runtime.save(), future(*before)
    runtime = fresh("guest")
    menu = esper.create_entity(Door())
    fade = Tween.to(menu, "opening", 0, 100)
    after = spawn_scene()
    runtime.load(state, entities=dict(zip(before, after, strict=True)))
    assert future(*after) == expected and not fade.done


@pytest.mark.parametrize("kind", ["tween", "sequence", "timeline", "#{}", "Door#{}"])
def test_an_entitys_number_in_a_path_or_a_selector_is_mapped_too(kind):
    def spawn_wall():
        wall = esper.create_entity(gambol.Transform())
        return wall, esper.create_entity(gambol.Transform(parent=wall), Door())

    runtime, (wall, door) = fresh("host"), spawn_wall()
    path = f"{door}.opening"
    if "#" in kind:
        esper.add_component(wall, player := gambol.CurvePlayer(ramp("opening", 1.0, 5.0), selector=kind.format(door)))
        player.run()
    elif kind == "timeline":
        gambol.animate(wall, [Keyframe(0, {path: 1.0}), Keyframe(1, {path: 5.0})]).play()
    else:
        (Tween if kind == "tween" else gambol.Sequence()).to(wall, path, 5.0, 1)
    tick(0.25)
    state = through_json(runtime.save())
    runtime, _, (new_wall, new_door) = fresh("guest"), spawn_wall(), spawn_wall()
    remade = [gambol.Sequence().to(new_wall, f"{new_door}.opening", 5.0, 1)] if kind == "sequence" else []
    assert set(remade) <= set(runtime.load(state, {wall: new_wall, door: new_door}))
    tick(0.25)
    assert [esper.component_for_entity(each, Door).opening for each in (door, new_door)] == [1, 3]


def test_loading_in_the_same_world_undoes_what_has_happened_since():
    runtime, (hero, sword, door) = gambol.install(), spawn_scene()
    state, checksum = runtime.save(), runtime.checksum()
    play_scene(hero, sword, door)
    assert runtime.load(state) == []
    assert runtime.checksum() == checksum and not esper.has_component(sword, gambol.Attachment)


@pytest.mark.parametrize("caller", ["sequence", "coroutine"])
def test_what_is_loaded_in_the_middle_of_a_tick_gets_none_of_that_tick(caller):
    async def fade_and_load():
        await gambol.wait(0.25)
        runtime.load(state)

    runtime, scene = gambol.install(), spawn_scene()
    play_scene(*scene)
    gambol.Sequence().to(scene[1], "position.x", 1, 2)
    state, checksum = runtime.save(), runtime.checksum()
    if caller == "sequence":
        loading = gambol.Sequence().wait(0.25).call(lambda: runtime.load(state))
    else:
        loading = gambol.start(fade_and_load())
    tick(1)
    loading.cancel()  # it counts in the checksum until its last step is over
    assert runtime.checksum() == checksum


def test_a_snapshot_undoes_a_load():
    runtime, scene = fresh("host"), spawn_scene()
    empty = runtime.save()
    play_scene(*scene)
    state = runtime.save()
    runtime.load(empty)
    snapshot, checksum = runtime.snapshot(), runtime.checksum()
    runtime.load(state)
    esper.remove_component(scene[2], gambol.CurvePlayer)
    runtime.restore(snapshot)
    assert runtime.checksum() == checksum


@pytest.mark.parametrize(
    ("first", "goal"),
    [
        (0, 10),
        (np.float32(0), 1),
        ((0, 0), [1, 2]),
        (glm.vec3(0), glm.vec3(1, 2, 3)),
        (glm.ivec2(0), (10, 20)),
        (glm.quat(), glm.angleAxis(1.0, glm.vec3(0, 1, 0))),
        (glm.dquat(), (0, 400, 0)),
        (gambol.Color("#000000"), "#FF8000"),
        ("#000000", gambol.Color(255, 0, 0)),
        (np.zeros((2, 3), np.float32), np.ones((2, 3))),
        (datetime(2030, 1, 1), datetime(2031, 1, 1)),
        ("shut", "open"),
        (False, True),
        (None, 5),
        (Mood.CALM, Mood.ANGRY),
    ],
    ids=repr,
)
@pytest.mark.parametrize("kind", ["tween", "timeline"])
def test_a_value_of_any_type_goes_on_from_where_it_was(first, goal, kind):
    def values():
        seen = []
        for _ in range(3):
            seen.append((type(door.opening), repr(door.opening), runtime.checksum()))
            tick(0.4)
        return seen

    runtime = fresh("host")
    entity = esper.create_entity(door := Door(first))
    if kind == "tween":
        Tween.to(entity, "opening", goal, 1)
    else:
        gambol.animate(entity, [Keyframe(0, {"opening": first}), Keyframe(1, {"opening": goal})]).play()
    tick(0.3)
    state, expected = through_json(runtime.save()), values()
    runtime = fresh("guest")
    esper.create_entity(door := Door(first))
    runtime.load(state)
    assert values() == expected


@pytest.mark.parametrize(
    "aim",
    [
        lambda hero, door: (components(hero)[0], "position.x"),
        lambda hero, door: (components(hero)[0].position, "x"),
        lambda hero, door: (components(hero)[1].node("Head"), "position[y]"),
        lambda hero, door: (esper.component_for_entity(hero, gambol.IK).constraints[0], "weight"),
        lambda hero, door: (esper.component_for_entity(door, Door), "opening"),
        lambda hero, door: (esper.component_for_entity(door, Door).frame, "width"),
        lambda hero, door: (gambol.Group(hero, door), "position.x"),
        lambda hero, door: (gambol.install(), "time_scale"),
    ],
)
def test_a_target_may_be_anything_that_lives_on_an_entity(aim, caplog):
    runtime, (hero, _, door) = fresh("host"), spawn_scene()
    Tween.to(*aim(hero, door), 0.25, 1, unscaled=True)
    tick(0.5)
    state, checksum = through_json(runtime.save()), runtime.checksum()
    runtime, (hero, _, door) = fresh("guest"), spawn_scene()
    runtime.load(state)
    assert runtime.checksum() == checksum
    tick(0.5)
    assert gambol.bind(*aim(hero, door)).get() == 0.25 and not caplog.records


@dataclass(slots=True)
class Slotted:
    part: object


class Private:
    def __init__(self, part):
        self.__part = part

    @property
    def part(self):
        return self.__part


class Fields(NamedTuple):
    part: object


class Cached:
    def __init__(self, part):
        self.make = lambda: part

    @cached_property
    def part(self):
        return self.make()


class MadeOnUse:
    def __init__(self, part):
        self.make, self._part = lambda: part, None

    @property
    def part(self):
        self._part = self._part or self.make()
        return self._part


@pytest.mark.parametrize("kind", [Slotted, Private, Fields, Cached, MadeOnUse, lambda part: gambol.Values(part=part)])
@pytest.mark.parametrize(
    ("make", "path"), [(Door, "opening"), (lambda: [Door(), Door()], "opening"), (lambda: [1, 1], "[1]")]
)
def test_a_target_may_be_any_attribute_of_a_component(kind, make, path, caplog):
    runtime = fresh("host")
    esper.create_entity(component := kind(make()))
    Tween.to(component.part, path, 5, 1)
    tick(0.25)
    state = through_json(runtime.save())
    runtime = fresh("guest")
    esper.create_entity(component := kind(make()))
    runtime.load(state)
    tick(0.25)
    assert gambol.bind(component.part, path).get() == 3 and not caplog.records


@pytest.mark.parametrize("is_stopped", [False, True])
@pytest.mark.parametrize("is_planned", [False, True])
def test_an_animation_of_a_key_that_a_curve_added_resumes(is_stopped, is_planned):
    def spawn():
        return esper.create_entity(gambol.Transform(), gambol.Identity(classes="lamp"))

    runtime, lamp = fresh("host"), spawn()
    esper.add_component(lamp, player := gambol.CurvePlayer(ramp("aim", (0.0, 0.0), (4.0, 8.0)), selector=".lamp"))
    player.run()
    tick(0.25)
    if is_stopped:
        player.stop()
    (gambol.Sequence().wait(0.25).to if is_planned else Tween.to)(lamp, "aim[0]", 9, 1)
    state, checksum = through_json(runtime.save()), runtime.checksum()
    tick(0.5)
    expected = esper.component_for_entity(lamp, gambol.Properties)
    runtime, lamp = fresh("guest"), spawn()
    esper.add_component(lamp, properties := gambol.Properties())
    with pytest.raises(gambol.AssetError, match="no entity 99"):
        runtime.load(state | {"loose_values": [*state["loose_values"], [99, "aim", 0]]})
    assert not properties
    esper.remove_component(lamp, gambol.Properties)
    runtime.load(state)
    assert runtime.checksum() == checksum
    tick(0.5)
    assert esper.component_for_entity(lamp, gambol.Properties) == expected


def test_a_private_reference_does_not_take_an_attributes_animation():
    camera, hero, boss = SimpleNamespace(), Door(), Door()
    runtime, _ = gambol.install(), [*map(esper.create_entity, (camera, hero, boss))]
    camera._follows = hero.frame
    Tween.to(hero.frame, "width", 5, 1)
    state = runtime.save()
    camera._follows = boss.frame
    runtime.load(state)
    tick(1)
    assert (hero.frame.width, boss.frame.width) == (5, 1)


def test_saving_runs_no_code_of_the_games_components():
    class Lazy:
        __slots__ = ("unset",)

        def __getattr__(self, name):
            raise KeyError(name)

    odd = SimpleNamespace(gone=weakref.proxy(Door()))
    vars(odd)[1] = "a key that is no name"
    runtime, entity = gambol.install(), esper.create_entity(Lazy(), odd, door := Door())
    Tween.to(door.frame, "width", 5, 1)
    assert len(runtime.load(runtime.save())) == 1 and esper.entity_exists(entity)


def test_a_target_may_be_an_avatars_expressions(caplog):
    model = gambol.load_model(avatar().glb())
    runtime, animator = fresh("host"), animator_of(model)
    name = next(iter(animator.expressions))
    Tween.to(animator.expressions, name, 1, 1)
    state = through_json(runtime.save())
    runtime, animator = fresh("guest"), animator_of(model)
    runtime.load(state)
    tick(0.25)
    assert animator.expressions[name] == 0.25 and not caplog.records


def test_a_path_through_a_child_that_has_left_still_resumes():
    def spawn():
        room = esper.create_entity(gambol.Transform())
        esper.create_entity(lamp := gambol.Transform(parent=room), gambol.Identity("Lamp"))
        return room, lamp

    runtime, (room, lamp) = fresh("host"), spawn()
    Tween.to(room, "Lamp.position[x]", 4, 1)
    lamp.parent = None
    state = runtime.save()
    runtime, (room, lamp) = fresh("guest"), spawn()
    runtime.load(state)
    tick(0.5)
    assert (lamp.parent, lamp.position.x) == (None, 2)


def test_the_warning_tells_when_a_timelines_child_has_left(caplog):
    runtime, room = gambol.install(), esper.create_entity(gambol.Transform())
    esper.create_entity(lamp := gambol.Transform(parent=room), gambol.Identity("Lamp"))
    gambol.animate(room, [Keyframe(time, {"scale": 1 + time, "Lamp.position[x]": time}) for time in (0, 1)]).play()
    lamp.parent = None
    runtime.save()
    assert "drives something that its path no longer leads to" in caplog.text


def test_what_the_game_has_made_again_takes_the_state_and_keeps_its_functions():
    def spawn(heard):
        closing = Tween("opening", 0, 1, lambda share: share**2, lambda: heard.append("shut"))
        entity = esper.create_entity(door := Door(), closing)
        show = gambol.animate(
            entity, [Keyframe(0, {"frame.width": 0}), Keyframe(1, {"frame.width": 8}, events={"End": 1})]
        )
        show.bind("End", lambda *_: heard.append("end"))
        return door, closing, show

    runtime, (_, _, show) = fresh("host"), spawn([])
    show.play()
    tick(0.5)
    show.stop()
    state, checksum = runtime.save(), runtime.checksum()
    runtime, (door, closing, show) = fresh("guest"), spawn(heard := [])
    assert runtime.load(state) == [closing, show]
    assert (runtime.checksum(), door.opening, show.time, show.playing) == (checksum, 0.75, 0.5, False)
    show.play()
    tick(0.25)
    assert (door.opening, door.frame.width) == (approx(1 - 0.75**2), 6)
    tick(0.25)
    assert sorted(heard) == ["end", "shut"]


def test_a_timeline_that_is_made_again_for_a_quick_load_takes_the_state_from_the_old_one():
    def play():
        timeline = gambol.animate(door, [Keyframe(0, {"opening": 0.0}), Keyframe(1, {"opening": 1.0})])
        timeline.play()
        return timeline

    runtime, door = gambol.install(), esper.create_entity(Door())
    old = play()
    tick(0.25)
    state = runtime.save()
    tick(2)
    new = play()
    assert runtime.load(state) == [new] and (new.playing, new.time, old.playing) == (True, 0.25, False)


def test_timers_that_are_made_again_for_a_quick_load_keep_their_order():
    def timer(name):
        gambol.Sequence().wait(1).call(lambda: heard.append(name))

    runtime, heard = gambol.install(), []
    timer("first")
    tick(0.5)
    timer("second")
    state = runtime.save()
    runtime.load(state)
    tick(0.75)
    timer("first again")
    timer("second again")
    runtime.load(state)
    tick(2)
    assert heard == ["first", "first again", "second again"]


def test_a_sequence_that_is_saved_in_a_wait_brings_the_value_that_its_next_move_starts_from():
    runtime = fresh("host")
    esper.create_entity(panel := gambol.Values(alpha=0.0))
    gambol.Sequence().to(panel, "alpha", 1, 0.25).wait(2).to(panel, "alpha", 0, 0.25)
    tick(1)
    state = through_json(runtime.save())
    runtime = fresh("guest")
    esper.create_entity(panel := gambol.Values(alpha=0.0))
    runtime.load(state)
    assert panel.alpha == 1


def test_a_tween_component_that_had_completed_does_not_play_again():
    def spawn():
        esper.create_entity(place := gambol.Transform(), rise := Tween("position[y]", 2, 1))
        return place, rise

    runtime, (place, _) = fresh("host"), spawn()
    tick(2)
    place.position = (0, 7, 0)
    state = runtime.save()
    runtime, (place, rise) = fresh("guest"), spawn()
    runtime.load(state)
    tick(0.5)
    assert (place.position.y, rise.done, rise.cancelled) == (7, True, False)


def test_a_pause_menu_goes_on_sliding_through_a_save_and_a_load_with_no_warning(caplog):
    runtime = gambol.install()
    menu = {"shown": 0}
    runtime.time_scale = 0
    gambol.Tween.to(menu, "shown", 1, 1, unscaled=True)
    state = runtime.save()
    esper.process(0.25)
    runtime.load(state)
    esper.process(0.25)
    assert menu["shown"] == 0.5 and not caplog.records


def test_one_warning_names_what_could_not_be_saved_and_the_rest_goes_on(caplog):
    runtime, door = fresh("host"), esper.create_entity(Door())
    Tween.to(SimpleNamespace(alpha=0.0), "alpha", 1, 1)
    Tween.to(door, "opening", 0, 1, lambda share: share, print)
    tick(0.5)
    with caplog.at_level(logging.WARNING, "gambol"):
        state = runtime.save()
        runtime.save()
    (record,) = caplog.records
    assert all(part in record.message for part in ("'alpha' on a SimpleNamespace", "on_complete", "easing function"))
    runtime = fresh("guest")
    esper.create_entity(door := Door())
    runtime.load(state)
    tick(0.25)
    assert door.opening == 0.25


@pytest.mark.parametrize("by_path", [False, True])
def test_a_transform_that_is_an_attribute_of_a_component_resumes(by_path):
    def world(name):
        runtime = fresh(name)
        door = Door()
        door.handle = gambol.Transform()
        return runtime, esper.create_entity(door), door.handle

    runtime, entity, handle = world("host")
    Tween.to(*((entity, "Door.handle.position") if by_path else (handle, "position")), (4, 0, 0), 1)
    tick(0.25)
    state, checksum = runtime.save(), runtime.checksum()
    runtime, _, handle = world("guest")
    runtime.load(state)
    assert (handle.position.x, runtime.checksum()) == (1, checksum)
    tick(0.25)
    assert handle.position.x == 2


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("makes_all_again", [False, True])
def test_timelines_that_are_made_again_take_the_state_of_their_twins(count, makes_all_again):
    def staged(entity):
        return gambol.animate(entity, [Keyframe(0, {"opening": 0.0}), Keyframe(1, {"opening": 1.0})])

    runtime, door = fresh("host"), esper.create_entity(Door())
    twins = [staged(door) for _ in range(1 + count)]
    for number, twin in enumerate(twins):
        twin.jump(number / 4)
    twins[0].cancel()
    state = runtime.save()
    expected = [(twin.done, twin.time) for twin in twins if makes_all_again or not twin.done]
    runtime, door = fresh("guest"), esper.create_entity(Door())
    again = [staged(door) for _ in expected]
    runtime.load(state)
    assert [(twin.done, twin.time) for twin in again] == expected


def test_a_fade_that_has_not_ticked_goes_the_same_way_round_after_a_load():
    """The two clips start 170 degrees apart, and are 200 apart by the first tick."""
    build = GltfBuilder()
    node = build.node("Arm")
    build.clip("Still", keys(node, "rotation", {0: turn("y", 0), 1: turn("y", 0)}))
    build.clip("Turn", keys(node, "rotation", {0: turn("y", 170), 1: turn("y", 230)}))
    model = gambol.load_model(build.glb())

    def world(name):
        runtime = fresh(name)
        return runtime, esper.component_for_entity(gambol.spawn(model, clip="Still"), gambol.Animator)

    runtime, saved = world("host")
    tick(0)
    saved.play("Turn", fade=1)
    state = runtime.save()
    tick(0.5)
    expected = saved.node_matrix("Arm")
    runtime, loaded = world("guest")
    runtime.load(state)
    tick(0.5)
    assert loaded.node_matrix("Arm") == expected


def test_what_hangs_from_an_entity_that_is_about_to_die_is_saved_where_it_will_stay():
    runtime, (hero, sword, door) = fresh("host"), spawn_scene()
    play_scene(hero, sword, door)
    esper.delete_entity(hero)
    state = runtime.save()
    tick(0)
    place = esper.component_for_entity(sword, gambol.Transform).world_position
    runtime, _ = fresh("guest"), spawn_scene()
    esper.delete_entity(hero, immediate=True)
    runtime.load(state)
    assert esper.component_for_entity(sword, gambol.Transform).world_position == place


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda state: state.update(version=99), "version is 99"),
        (lambda state: state.update(time_scale=-1), "time_scale"),
        (lambda state: state["entities"][2].update(entity=9), "no entity 9"),
        (lambda state: state["entities"][0].update(parent=2), "cycle"),
        (lambda state: state["entities"][1]["attachment"].update(node="RihgtHand"), 'did you mean "RightHand"'),
        (lambda state: state["entities"][2]["transform"].update(scale=[1, 2]), "entity 3"),
        (lambda state: state["animations"][0].update(paths=["openin"]), 'did you mean "opening"'),
        (lambda state: state["animations"][1]["rows"][1].update(active=False), r"animations\[1\]: a segment"),
        (lambda state: state["animations"][1].update(numbers=[float("inf"), 0, 0]), r"animations\[1\].numbers"),
        (lambda state: state["animations"][2]["rows"][1].update(key_index=9), r"animations\[2\]: a segment"),
        (lambda state: state["curve_players"][0].update(weight=-1), "weight"),
    ],
)
@pytest.mark.parametrize("is_playing", [False, True])
def test_damaged_state_raises_and_changes_nothing(damage, cause, is_playing):
    def world(name):
        runtime, scene = fresh(name), spawn_scene()
        if is_playing:
            play_scene(*scene)
            tick(0.25)
        return runtime, scene

    runtime, scene = fresh("host"), spawn_scene()
    play_scene(*scene)
    damage(state := runtime.save())
    runtime, scene = world("untouched")
    expected = runtime.save(), future(*scene), runtime.checksum()
    runtime, scene = world("guest")
    with pytest.raises(gambol.AssetError, match=cause):
        runtime.load(state)
    assert (runtime.save(), future(*scene), runtime.checksum()) == expected


def test_wrong_arguments_are_refused():
    runtime, (hero, sword, _) = gambol.install(), spawn_scene()
    state = runtime.save()
    for arguments, cause in [
        ((json.dumps(state),), "got `str`"),
        ((components(hero)[1].save(),), "animator.load"),
        ((state, [1, 2]), "entities must be a dict"),
        ((state, {sword: hero}), "would both be entity 1"),
        ((state, {hero: sword, sword: hero}), "has no Animator"),
        ((state, None, ["Walk"]), "clips must be"),
    ]:
        with pytest.raises(gambol.GambolError, match=cause):
            runtime.load(*arguments)


def _shoot(animator, value):
    animator.play_once(
        "Hit", fade_in=value, fade_out=value, events=[{"Time": 0.1, "Function": "OnHit", "Args": [value]}]
    )


SETTERS = {
    "speed": lambda hero, value: setattr(components(hero)[1], "speed", value),
    "time": lambda hero, value: setattr(components(hero)[1], "time", value),
    "pose_interval": lambda hero, value: setattr(components(hero)[1], "pose_interval", value),
    "parameter": lambda hero, value: components(hero)[1].set("Speed", value),
    "damping": lambda hero, value: components(hero)[1].set("Speed", value, damping=value),
    "hold": lambda hero, value: components(hero)[1].trigger("Jump", hold=value),
    "fade": lambda hero, value: components(hero)[1].play("Jump", fade=value, inertial=True),
    "one-shot": lambda hero, value: _shoot(components(hero)[1], value),
    "joint": lambda hero, value: setattr(components(hero)[1].node("Head"), "euler", (value, 0, 0)),
    "joint's place": lambda hero, value: setattr(components(hero)[1].node("Head"), "position", (value, 0, 0)),
    "place": lambda hero, value: setattr(components(hero)[0], "scale", value),
    "target": lambda hero, value: gambol.bind(hero, "IK.constraints[0].target").set((value, 0, 0)),
    "time_scale": lambda hero, value: setattr(gambol.install(), "time_scale", value),
    "goal": lambda hero, value: Tween.to(hero, "position[x]", value, 1, "BackOut"),
    "duration": lambda hero, value: Tween.to(hero, "scale", 2, value, gambol.Spring(0), delay=value),
    "repeat": lambda hero, value: Tween.to(hero, "scale", 2, 1e-3, repeat=value),
    "tween speed": lambda hero, value: Tween.to(hero, "scale", 2, 1, repeat=-1, speed=value),
    "spring": lambda hero, value: gambol.spring(hero, "scale", 2, value, 1e-6),
    "period": lambda hero, value: gambol.spring(hero, "scale", 2, 0, value),
    "keyframe": lambda hero, value: gambol.animate(hero, [Keyframe(value, {"scale": 2})], loop=True).play(),
}


@pytest.mark.parametrize("setter", SETTERS.values(), ids=SETTERS)
def test_whatever_a_setter_accepts_loads(setter):
    values = [0, -1, 5e-324, 1e-9, True, np.float32(2), np.int64(3), 1e6, 1e15, 1e30, 3e38, 1e99, 1.7e308, -1.7e308]
    for number, value in enumerate([*values, 2**62, 2**63 - 1, math.inf]):
        runtime, (hero, _, _) = fresh(str(number)), spawn_scene()
        with suppress(gambol.GambolError):
            setter(hero, value)
        for _ in range(2):
            runtime.load(through_json(runtime.save()))
            with refusal_allowed():
                tick(0.1)


class Text(str):
    pass


NAMINGS = {
    "overrides": lambda hero, prop, text: setattr(components(hero)[1], "overrides", {text("Idle"): text("Wave")}),
    "a one-shot": lambda hero, prop, text: components(hero)[1].play_once(
        text("Wave"), mask=text("Chest"), events=[{"Time": 0.5, "Function": text("OnHit")}]
    ),
    "a root": lambda hero, prop, text: setattr(components(hero)[1], "root_motion", text("Root")),
    "a timeline": lambda hero, prop, text: gambol.animate(
        prop, [Keyframe(1, {text("scale"): 2}, text("Smooth"), {text("OnHit"): ()})]
    ).play(),
    "an attachment": lambda hero, prop, text: esper.add_component(prop, gambol.Attachment(hero, text("LeftHand"))),
    "a tween": lambda hero, prop, text: Tween.to(prop, text("position.x"), 1, 1, text("Smooth")),
    "a tween component": lambda hero, prop, text: esper.add_component(prop, Tween(text("scale"), 2, 1)),
    "a curve": lambda hero, prop, text: (
        esper.add_component(prop, player := gambol.CurvePlayer(ramp(text("opening"), 0.0, 1.0), selector=text("Door"))),
        player.run(),
    ),
}


@pytest.mark.parametrize("act", NAMINGS.values(), ids=NAMINGS)
@pytest.mark.parametrize(
    "text",
    [
        np.str_,
        Text,
        lambda name: StrEnum("Name", {"IT": name}).IT,
        lambda name: Enum("Name", {"IT": name}, type=str).IT,
    ],
    ids=["numpy", "subclass", "StrEnum", "mixed enum"],
)
def test_names_and_entities_of_other_types_are_saved_as_plain_ones(act, text):
    runtime, (hero, prop, _) = fresh("host"), spawn_scene()
    act(np.int64(hero), np.int64(prop), text)
    tick(0.1)
    state, checksum = through_json(runtime.save()), runtime.checksum()
    runtime, _ = fresh("guest"), spawn_scene()
    runtime.load(state)
    assert runtime.checksum() == checksum


@pytest.mark.parametrize("saved_clip", [None, "Hit", "Death"])
def test_a_load_calls_no_on_end_and_a_one_shot_of_the_saved_clip_keeps_its_handle(saved_clip):
    runtime, animator, ends = gambol.install(), animator_of(gambol.sample_model()), []
    if saved_clip:
        animator.play_once(saved_clip)
    state = runtime.save()
    shot = animator.play_once("Death", on_end=lambda shot: ends.append(shot.cancelled))
    is_kept = saved_clip == "Death"
    assert (shot in runtime.load(state), shot.done) == (is_kept, not is_kept)
    tick(0.1)
    assert not ends
    tick(10)
    assert ends == [False] * is_kept


def test_a_one_shot_that_is_fading_out_is_loaded_whole():
    runtime, (hero, _, _) = gambol.install(), spawn_scene()
    components(hero)[1].play_once("Wave", fade_out=2)
    tick(0.5, 2)
    state = runtime.save()
    (shot,) = runtime.load(state)
    assert runtime.save() == state and not shot.done


def test_twin_timelines_each_keep_their_own_state():
    runtime, (hero, _, _) = gambol.install(), spawn_scene()
    keys = [gambol.Keyframe(0, {"position.y": 0}), gambol.Keyframe(1, {"position.y": 1})]
    first, second = (gambol.animate(hero, keys) for _ in range(2))
    second.play()
    tick(0.25)
    runtime.load(through_json(runtime.save()))
    assert (first.playing, first.time, second.playing, second.time) == (False, 0, True, 0.25)
