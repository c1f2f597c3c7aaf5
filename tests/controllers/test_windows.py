import gc
import json
import math
import os
import weakref

import esper
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support.characters import animator_of, sliders, state, tick, way

import gambol

MODEL = sliders(Idle=0, Slash={0: 0, 1: 1}, Stab={0: 0, 2: 1}, Hit=5)
BLADE = {"Name": "Blade", "Time": [0.3, 0.5]}
CANCEL = {"Name": "Cancel", "Phase": [0.6, 1]}


class Listener:
    def __init__(self):
        self.calls = []

    def on_window_open(self, name):
        self.calls.append(f"+{name}")

    def on_window_close(self, name):
        self.calls.append(f"-{name}")

    def on_state_exit(self, name):
        self.calls.append(f"exit {name}")


def controller(*transitions, windows=(BLADE, CANCEL), loop=False, **fields):
    states = [state("Slash", Loop=loop, Windows=list(windows)), state("Idle"), state("Hit")]
    return {"Triggers": ["Attack"], "States": states, "Transitions": list(transitions), **fields}


def heard(source):
    animator = animator_of(MODEL, controller=source)
    esper.add_component(animator._entity, gambol.Scripts(listener := Listener()))
    return animator, listener.calls


@pytest.mark.parametrize("has_scripts", [False, True])
def test_windows_lists_the_open_names(has_scripts):
    animator = heard(controller())[0] if has_scripts else animator_of(MODEL, controller=controller())
    seen = [tick(0.1) or set(animator.windows) for _ in range(11)]
    assert seen == [set()] * 2 + [{"Blade"}] * 2 + [set()] + [{"Cancel"}] * 4 + [set()] * 2


@pytest.mark.parametrize("ticks", [1, 3, 50])
def test_a_tick_that_steps_over_windows_gives_every_call_in_order(ticks):
    _, calls = heard(controller(way("Slash", "Idle", AtEnd=True, Fade=0.3)))
    tick(1.5 / ticks, ticks)
    assert calls == ["+Blade", "-Blade", "+Cancel", "-Cancel", "exit Slash"]


@pytest.mark.parametrize(("speed", "names"), [(1, ["Blade", "Cancel"]), (-1, ["Cancel", "Blade"])])
def test_a_loop_opens_them_on_every_pass_in_either_direction(speed, names):
    animator, calls = heard(controller(loop=True))
    animator.speed = speed
    tick(2.95)
    assert calls[:11] == ([sign + name for name in names for sign in "+-"] * 3)[:11]


@pytest.mark.parametrize(
    ("interrupt", "after"),
    [
        (lambda animator: animator.play("Hit", fade=1), ["exit Slash"]),
        (lambda animator: animator.play("Slash", restart=True), ["exit Slash"]),
        (lambda animator: animator.seek(0.1), []),
        (lambda animator: animator.seek(0.7), ["+Cancel"]),
        (lambda animator: setattr(animator, "controller", {"States": [state("Idle")]}), []),
        (lambda animator: setattr(animator, "controller", None), []),
        (lambda animator: animator.load(gambol.Animator(MODEL, controller=animator.controller).save()), []),
        (lambda animator: esper.remove_component(animator._entity, gambol.Animator), []),
    ],
)
def test_whatever_ends_a_window_closes_it_once_and_before_the_states_exit(interrupt, after):
    animator, calls = heard(controller())
    tick(0.4)
    interrupt(animator)
    tick(0.05, 3)
    assert calls == ["+Blade", "-Blade", *after]


def test_a_state_that_is_being_left_opens_none():
    animator, calls = heard(controller())
    tick(0.2)
    animator.play("Idle", fade=5)
    tick(0.1, 9)
    assert calls == ["exit Slash"]


def test_a_name_can_be_used_in_a_condition():
    animator = animator_of(MODEL, controller=controller(way("Slash", "Hit", "Attack and Cancel")))
    animator.trigger("Attack", hold=1)
    tick(0.1, 5)
    assert "Cancel is closed" in animator.explain()
    tick(0.1)
    assert animator.state == "Slash" and "Cancel is open" in animator.explain()
    tick(0.01)
    assert (animator.state, animator.windows) == ("Hit", set())


def test_a_condition_sees_the_windows_after_a_seek_and_of_other_layers():
    upper = {"Name": "Upper", "States": [state("Idle"), state("Hit")], "Transitions": [way("Idle", "Hit", "Blade")]}
    animator = animator_of(MODEL, controller=controller(Layers=[upper]))
    animator.seek(0.4)
    tick(0)
    assert animator.layer("Upper").state == "Hit"


@pytest.mark.parametrize("ticks", [1, 2, 30])
def test_an_at_end_transition_sees_a_window_that_lasts_until_the_end(ticks):
    animator = animator_of(MODEL, controller=controller(way("Slash", "Hit", "Cancel and not Blade", AtEnd=True)))
    tick(1.2 / ticks, ticks)
    assert (animator.state, animator.time) == ("Hit", approx(0.2))


def test_a_name_is_open_while_any_window_of_that_name_is():
    _, calls = heard(controller(windows=[BLADE, {"Name": "Blade", "Time": [0.4, 0.8]}]))
    tick(0.1, 7)
    assert calls == ["+Blade"]
    tick(0.1)
    assert calls == ["+Blade", "-Blade"]


def test_a_layer_of_no_weight_has_none_open():
    upper = {"Name": "Upper", "Weight": "Shown", "States": [state("Slash", Windows=[BLADE])]}
    animator, calls = heard({"Parameters": {"Shown": 1}, "States": [state("Idle")], "Layers": [upper]})
    tick(0.35)
    animator.set("Shown", 0)
    tick(0.01), tick(1)
    assert calls == ["+Blade", "-Blade"]


def test_a_restore_takes_back_what_scripts_have_heard():
    animator, calls = heard(controller())
    tick(0.4)
    snapshot = gambol.install().snapshot()
    animator.controller = None
    tick(0.3)
    gambol.install().restore(snapshot)
    del calls[:]
    assert animator.windows == {"Blade"}
    tick(0.3)
    assert calls == ["-Blade", "+Cancel"]


def test_a_script_that_starts_again_hears_of_the_open_windows_again():
    animator, calls = heard(controller())
    entity = animator._entity
    tick(0.35)
    parts = [esper.remove_component(entity, kind) for kind in (gambol.Animator, gambol.Scripts)]
    tick(1)
    for part in parts:
        esper.add_component(entity, part)
    tick(0.2)
    assert calls == ["+Blade", "+Blade", "-Blade"]


def test_a_script_that_joins_others_hears_a_window_open_before_it_closes():
    animator, calls = heard(controller())
    tick(0.35)
    scripts = esper.component_for_entity(animator._entity, gambol.Scripts)
    scripts.objects += (late := Listener(),)
    tick(0.2)
    assert calls == late.calls == ["+Blade", "-Blade"]


def test_a_script_that_a_callback_adds_hears_only_whole_windows():
    class Recruiter:
        def on_window_open(self, name):
            if name == "Blade":
                scripts.objects += (late,)

    late = Listener()
    esper.add_component(animator_of(MODEL, controller=controller())._entity, scripts := gambol.Scripts(Recruiter()))
    tick(1.5)
    assert late.calls == ["+Blade", "-Blade", "+Cancel", "-Cancel"]


def test_a_script_that_is_added_while_two_windows_open_hears_each_once():
    class Recruiter:
        def on_window_open(self, name):
            scripts.objects = (self, late)

    late, animator = Listener(), animator_of(MODEL, controller=controller(windows=[BLADE, BLADE | {"Name": "Trail"}]))
    tick(0.35)
    esper.add_component(animator._entity, scripts := gambol.Scripts(Recruiter()))
    tick(0.1, 2)
    assert late.calls == ["+Blade", "+Trail", "-Blade", "-Trail"]


@pytest.mark.parametrize("how", ["snapshot", "load"])
def test_a_close_that_is_dropped_with_the_rest_of_a_tick_comes_in_the_next(how):
    class Saver:
        def on_window_close(self, name):
            snapshots.append(runtime.snapshot()) if how == "snapshot" else runtime.load(state)

    runtime, snapshots = gambol.install(), []
    esper.add_component(animator_of(MODEL, controller=controller(windows=[BLADE]))._entity, gambol.Scripts(Saver()))
    state = runtime.save()
    _, calls = heard(controller(windows=[BLADE]))
    tick(0.35)
    tick(0.2)
    if snapshots:
        runtime.restore(snapshots[0])
        calls.pop()  # it came after the snapshot
    tick(0.1)
    assert calls == ["+Blade", "-Blade"]


def test_the_scripts_of_an_entity_that_dies_in_a_window_are_freed():
    entity = animator_of(MODEL, controller=controller())._entity
    esper.add_component(entity, gambol.Scripts(Listener()))
    listener = weakref.ref(esper.component_for_entity(entity, gambol.Scripts).objects[0])
    tick(0.35)
    esper.delete_entity(entity)
    tick(0.1, 2)
    gc.collect()
    assert listener() is None


def test_an_event_by_phase_suits_a_clip_of_any_length():
    events = [{"Phase": 0.25, "Function": "Swish"}]
    animator = animator_of(MODEL, controller={"States": [state("Slash", Events=events)]})
    assert [(each.time, each.offset) for each in tick(1)] == [(0.25, 0.25)]
    animator.overrides = {"Slash": "Stab"}
    assert [(each.time, each.offset) for each in tick(2)] == [(0.5, 0.5)]


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("abs(Turn) > 1", True),
        ("abs(Turn) < 1", False),
        ("max(Turn, 0, -5) == 0 and min(Turn, 1) == -2", True),
        ("min(min, abs(abs)) == 3 and abs < 0", True),
        ("-abs(Turn + 1) * 2 == -2", True),
    ],
)
def test_conditions_have_abs_min_and_max_and_parameters_may_keep_those_names(condition, holds):
    source = controller(way("Slash", "Hit", condition), Parameters={"Turn": -2, "min": 7, "abs": -3})
    animator = animator_of(MODEL, controller=source)
    tick(0)
    assert (animator.state == "Hit") == holds


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (controller(way("Slash", "Hit", "Cancl")), 'did you mean "Cancel"'),
        (controller(way("Slash", "Hit", "min(1)")), "two values or more"),
        (controller(way("Slash", "Hit", "abs(1, 2)")), "that closes abs"),
        (controller(windows=[{"Name": "Attack", "Time": [0, 1]}]), '"Attack" is already a trigger'),
        (controller(windows=[{"Name": "A", "Time": [0.5, 0.2]}]), r"Windows\[0\].Time: expected when it opens"),
        (controller(windows=[{"Name": "A", "Phase": [0, 2]}]), r"Phase\[1\]: expected a number from 0 to 1"),
        (controller(windows=[{"Name": "A", "Time": [0, 1], "Phase": [0, 1]}]), "not both"),
        (controller(windows=[{"Name": "A", "Tiem": [0, 1]}]), 'did you mean "Time"'),
        (controller(windows=[BLADE] * 63), "at most 62"),
    ],
)
def test_a_wrong_window_or_function_is_refused_with_its_cause(source, cause):
    with pytest.raises(gambol.AssetError, match=cause):
        gambol.Animator(MODEL, controller=source)


def test_hit_stop_eats_no_buffered_press():
    animator = animator_of(MODEL, controller=controller(way("Slash", "Hit", "Attack and Cancel")))
    tick(0.5)
    animator.trigger("Attack", hold=0.25)
    animator.speed = 0
    tick(0.1, 10)
    animator.speed = 1
    tick(0.05, 3)
    assert animator.state == "Hit"


def test_a_parameter_can_be_tweened_and_keyed():
    first, second = (animator_of(MODEL, controller=controller(Parameters={"Speed": 1})) for _ in range(2))
    gambol.Tween.to(1, "parameters[Speed]", 3, 1)
    gambol.animate(second, [gambol.Keyframe(time, {"parameters[Speed]": 8 * time}) for time in (0, 1)]).play()
    tick(0.5)
    snapshot = gambol.install().snapshot()
    tick(0.25)
    gambol.install().restore(snapshot)
    assert (first.get("Speed"), second.get("Speed")) == (2, 4)
    with pytest.raises(gambol.UnknownNameError, match='did you mean "Speed"'):
        gambol.Tween.to(1, "parameters[Sped]", 3, 1)
    first.controller = None
    tick(0.1)


def version(number):
    blend = {"X": "Mix", "Clips": [{"Clip": "Slash", "X": 0}, {"Clip": "Stab", "X": 1}]}
    states = [
        state("Slash", Loop=False, Windows=[BLADE, CANCEL][number:]),
        {"Name": "Both", "Blend": blend, "Windows": [{"Name": "Guard", "Time": [0, 0.7]}, BLADE][: 2 - number]},
        state("Idle", Windows=[{"Name": "Rest", "Phase": [0, 1]}]),
    ]
    transitions = [way("Slash", "Both", AtEnd=True, Fade=0.2), way("Any", "Slash", "Attack", Self=True, Fade=0.1)]
    return {"Parameters": {"Mix": 0}, "Triggers": ["Attack"], "States": states, "Transitions": transitions}


ACTIONS = [
    "tick",
    "tick",
    "tick",
    "play",
    "seek",
    "trigger",
    "mix",
    "reverse",
    "reload",
    "swap",
    "load",
    "shot",
    "cancel",
]


@given(st.lists(st.tuples(st.sampled_from(ACTIONS), st.floats(0, 1)), min_size=15, max_size=50))
def test_each_window_that_opens_closes_once_and_each_one_shot_ends_once(tmp_path_factory, actions):
    esper.clear_database()
    path = tmp_path_factory.mktemp("windows") / "Hero.cairnanimator"
    path.write_text(json.dumps(version(0)))
    (animator, calls), shots, ended = heard(path), [], []
    saved = animator.save()
    for step, (action, x) in enumerate(actions):
        if action == "tick":
            tick(3 * x**3)
            is_open = {call[1:] for call in calls if calls.count(f"+{call[1:]}") > calls.count(f"-{call[1:]}")}
            assert is_open == animator.windows
        elif action == "play":
            animator.play(["Slash", "Both", "Idle"][step % 3], fade=x, restart=True, inertial=step % 2)
        elif action == "seek":
            animator.phase = x
        elif action == "trigger":
            animator.trigger("Attack", x)
        elif action == "mix":
            animator.set("Mix", x)
        elif action == "reverse":
            animator.speed = -animator.speed
        elif action == "reload":
            path.write_text(json.dumps(version(step % 2)))
            os.utime(path, (step, step))
            gambol.install().reload()
        elif action == "swap":
            animator.controller = version(step % 2) if x < 0.5 else path
        elif action == "load":
            saved, earlier = animator.save(), saved
            animator.load(earlier)
        elif action == "shot":
            mask = ["Box"] if step % 2 else None
            shots.append(animator.play_once("Slash", fade_in=x, mask=mask, windows=[BLADE], on_end=ended.append))
        elif shots:
            shots[math.floor(x * (len(shots) - 1))].cancel()
    animator.controller = None
    tick(2, 2)
    assert sorted(map(id, ended)) == sorted(map(id, shots)) and all(shot.done for shot in shots)
    for name in ("Blade", "Cancel", "Guard", "Rest"):
        signs = "".join(call[0] for call in calls if call[1:] == name)
        assert signs == "+-" * (len(signs) // 2)
