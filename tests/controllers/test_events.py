import logging
from types import SimpleNamespace

import esper
import pytest
from pytest import approx
from support.characters import animator_of, event, sliders, state, tick, way

import gambol

MODEL = sliders(A={0: 0, 1: 1}, B=10, Odd={0: 0, 0.7: 1})


def marked(*times, clip="A", **fields):
    events = [event(time, f"At{number}") for number, time in enumerate(times)]
    return animator_of(MODEL, controller={"States": [state("A", clip, Events=events, **fields)]})


def names(events):
    return [each.name for each in events]


class Recorder:
    def __init__(self):
        self.calls = []

    def __getattr__(self, name):
        if name.startswith("on_"):
            return lambda *args: self.calls.append((name, *args))
        raise AttributeError(name)


def test_an_event_fires_once_for_each_pass_whatever_the_step():
    animator = marked(0.25)
    assert [each.offset for each in tick(3.5)] == [0.25, 1.25, 2.25, 3.25] and animator.time == 0.5


def test_events_fire_backwards_in_the_order_they_are_passed():
    animator = marked(0.25, 0.75, Speed=-1)
    assert names(tick(1.5)) == ["At1", "At0", "At1"] and animator.time == 0.5


@pytest.mark.parametrize(("clip", "end"), [("A", 1), ("Odd", 0.7)])
def test_an_event_at_the_very_end_fires_once(clip, end):
    marked(end, clip=clip, Loop=False)
    assert len(tick(1 / 60, round(end * 60))) == 1 and not tick(0.1, 5)


def test_a_pause_on_an_event_does_not_repeat_it():
    animator = marked(0.5)
    assert len(tick(0.5)) == 1
    animator.speed = 0
    assert not tick(0.1, 2)
    animator.speed = 1
    assert not tick(0) and not tick(0.1)


def test_an_event_at_zero_fires_on_the_first_tick_and_at_each_seam():
    marked(0, 1)
    fired = [names(tick(0.25)) for _ in range(10)]
    assert fired == [["At0"], [], [], ["At1", "At0"], [], [], [], ["At1", "At0"], [], []]


def test_seek_fires_nothing_and_an_event_past_the_end_never_fires():
    animator = marked(0, 0.25, 1.5)
    animator.seek(0.5)
    assert not tick(0.25) and names(tick(1)) == ["At0", "At1"]


def test_in_a_fade_the_old_state_fires_only_while_it_has_half_the_weight():
    old = state("A", Events=[event(0.25, "Strong"), event(0.5, "Half"), event(0.75, "Weak")])
    animator = animator_of(MODEL, controller={"States": [old, state("B", Events=[event(0.1, "New", "left", 3)])]})
    animator.play("B", fade=1)
    new, *others = tick(0.9)
    assert (new.entity, new.name, new.time, new.state, new.layer) == (1, "New", 0.1, "B", "Base")
    assert (new.weight, new.args) == (approx(0.1), ("left", 3))
    assert [(each.name, each.state, each.weight) for each in others] == [("Strong", "A", 0.75), ("Half", "A", 0.5)]


def test_a_loop_left_at_its_seam_does_not_begin_another_pass():
    states = [state("A", Events=[event(0, "Start"), event(1, "End")]), state("B")]
    animator_of(MODEL, controller={"States": states, "Transitions": [way("A", "B", AtEnd=True)]})
    assert names(tick(1.5)) == ["Start", "End"]


def test_scripts_are_started_updated_and_told_of_states_and_events():
    upper = {"Name": "Upper", "States": [{"Name": "Empty"}]}
    states = [state("A", Events=[event(0.5, "OnFootstep", "left")], Loop=False), state("B")]
    animator = animator_of(
        MODEL, controller={"States": states, "Transitions": [way("A", "B", AtEnd=True)], "Layers": [upper]}
    )
    esper.add_component(1, gambol.Scripts(script := Recorder()))
    tick(1.25)
    animator.play("A")
    tick(0.25)
    assert script.calls == [
        ("on_start", 1),
        ("on_update", 1.25),
        ("on_state_enter", "A"),
        ("on_state_enter", "Upper/Empty"),
        ("on_footstep", "left"),
        ("on_state_exit", "A"),
        ("on_state_enter", "B"),
        ("on_update", 0.25),
        ("on_state_exit", "B"),
        ("on_state_enter", "A"),
    ]


def test_a_parameter_set_by_a_script_counts_in_the_same_tick():
    class Driver:
        def OnStart(self, entity):
            self.animator = esper.component_for_entity(entity, gambol.Animator)

        def OnUpdate(self, dt):
            self.animator.set("Speed", 1)

    controller = {"Parameters": {"Speed": 0}, "States": [state("A"), state("B")]}
    animator = animator_of(MODEL, controller=controller | {"Transitions": [way("A", "B", "Speed > 0")]})
    esper.add_component(1, gambol.Scripts(Driver()))
    tick(0.1)
    assert animator.state == "B"


def test_scripts_can_be_changed_and_each_starts_once():
    gambol.install()
    first, second = Recorder(), Recorder()
    esper.create_entity(scripts := gambol.Scripts(first))
    tick(1)
    scripts.objects += (second,)
    tick(2)
    scripts.objects = [second]
    tick(3)
    assert [call[1] for call in first.calls] == [1, 1, 2] and [call[1] for call in second.calls] == [1, 2, 3]


def test_a_script_made_by_another_starts_before_it_hears_anything():
    class Spawner:
        def on_start(self, entity):
            marked(0.5)
            esper.add_component(2, gambol.Scripts(script))

    gambol.install()
    script = Recorder()
    esper.create_entity(gambol.Scripts(Spawner()))
    tick(0.25, 2)
    assert script.calls == [("on_start", 2), ("on_state_enter", "A"), ("on_update", 0.25)]


def test_a_callback_may_switch_worlds_run_a_tick_or_disconnect_another():
    class Restless:
        def on_start(self, entity):
            esper.switch_world("menu")

    class Nesting:
        def on_update(self, dt):
            if dt:
                esper.process(0)

    animator, home, heard = marked(0.1, 0.2), esper.current_world, []
    animator.on("At0", lambda _: (late.disconnect(), esper.switch_world("menu")))
    late = animator.on("At0", heard.append)
    animator.on("At1", heard.append)
    esper.create_entity(gambol.Scripts(Restless(), script := Recorder()))
    esper.process(0.25)
    assert (esper.current_world, names(heard), script.calls) == (
        "menu",
        ["At1"],
        [("on_start", 2), ("on_update", 0.25)],
    )
    esper.switch_world(home)
    esper.create_entity(gambol.Scripts(Nesting()))
    tick(0.25)
    assert animator.time == 0.5


def test_a_layer_of_no_weight_is_silent():
    layer = {"Name": "Upper", "Weight": "W", "States": [state("A", Events=[event(0.5, "Hit")])]}
    animator = animator_of(MODEL, controller={"Parameters": {"W": 0}, "States": [state("B")], "Layers": [layer]})
    assert not tick(1)
    animator.set("W", 0.25)
    assert [(each.layer, each.weight) for each in tick(1)] == [("Upper", 0.25)]


def test_an_event_that_no_script_has_warns_once(caplog):
    marked(0.5)
    esper.add_component(1, gambol.Scripts(object()))
    with caplog.at_level(logging.WARNING, "gambol"):
        tick(1, 3)
    assert ["At0" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize("controller", [None, {"States": [state("Go", "A")]}])
def test_an_event_added_from_code_belongs_to_its_animator_alone(controller):
    animator, _ = (animator_of(MODEL, clip="A", controller=controller) for _ in range(2))
    heard = []
    animator.add_event("A", 0.5, "Step", "left")
    animator.add_event("B", 0.25, "Elsewhere")
    connection = animator.on("Step", heard.append)
    assert tick(1) == heard and [(each.entity, each.args, each.state) for each in heard] == [
        (1, ("left",), animator.state)
    ]
    connection.disconnect()
    assert len(tick(1)) == len(heard) == 1
    for time, name in (1.5, "Late"), (0.5, "_private"):
        with pytest.raises(gambol.GambolError):
            animator.add_event("A", time, name)


def test_a_trigger_set_by_a_callback_is_seen_on_the_next_tick():
    states = [state("A", Events=[event(0.1, "Cue")]), state("B")]
    animator = animator_of(
        MODEL, controller={"Triggers": ["Go"], "States": states, "Transitions": [way("A", "B", "Go")]}
    )
    animator.on("Cue", lambda _: animator.trigger("Go"))
    tick(0.2, 2)
    assert animator.state == "B"


@pytest.mark.parametrize("immediate", [False, True])
def test_callbacks_may_spawn_play_and_delete(immediate):
    first, second, third = (marked(0.25) for _ in range(3))
    heard = []

    def havoc(fired):
        esper.delete_entity(1, immediate), esper.delete_entity(2, immediate)
        gambol.spawn(MODEL, clip="A")
        third.controller = {"States": [state("B")]}

    first.on("At0", havoc), second.on("At0", heard.append), third.on("At0", heard.append)
    tick(1.5, 2)
    assert [each.entity for each in heard] == [3, 3] and sorted(esper.get_entities()) == [3, 4]


def test_callbacks_that_raise_do_not_stop_the_rest_or_harm_the_next_tick():
    animator, heard, errors = marked(0.25), [], [KeyError("one"), ValueError("two")]

    def failing(error):
        def handler(_):
            raise error

        return handler

    connections = [animator.on("At0", failing(error)) for error in errors]
    animator.on("At0", heard.append)
    with pytest.raises(ExceptionGroup) as raised:
        tick(1)
    assert list(raised.value.exceptions) == errors
    connections[0].disconnect()
    with pytest.raises(ValueError) as alone:
        tick(1)
    connections[1].disconnect()
    tick(1)
    assert alone.value is errors[1] and len(heard) == 3


def test_too_many_events_in_a_tick_are_reported_and_the_limit_can_be_raised(monkeypatch):
    animator = marked(0.5)
    monkeypatch.setattr(gambol.limits, "events_per_tick", 50)
    with pytest.raises(gambol.GambolError, match="events_per_tick"):
        tick(1e15)
    monkeypatch.setattr(gambol.limits, "events_per_tick", 500)
    animator.seek(0)
    assert len(tick(100)) == 100


@pytest.mark.parametrize("runaways", [1, 3])
def test_a_runaway_entity_loses_only_its_own_events_and_is_named(monkeypatch, runaways):
    monkeypatch.setattr(gambol.limits, "events_per_tick", 1000)
    animators = [marked(0.5) for _ in range(runaways + 41)]
    for animator in animators[1 : 1 + runaways]:
        animator.speed = 1e12
    with pytest.raises(gambol.GambolError, match="entity 2 were" if runaways == 1 else "entity 2 and 2 more"):
        tick(20)
    heard = [each.entity for each in gambol.install().events]
    assert [heard.count(entity) for entity in (1, *range(runaways + 2, runaways + 42))] == [20] * 41


def test_on_start_and_on_update_may_leave_out_their_argument():
    calls = []

    class Bare:
        def OnStart(self):
            calls.append("start")

        def on_update(self):
            calls.append("update")

    class Full:
        on_start = staticmethod(calls.append)

        def on_update(self, dt=None):
            calls.append(dt)

    gambol.install()
    entity = esper.create_entity(gambol.Scripts(Bare(), Full(), SimpleNamespace(on_update=lambda: calls.append("own"))))
    tick(0.5)
    assert calls == ["start", entity, "update", 0.5, "own"]
