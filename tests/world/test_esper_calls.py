"""Gambol beside a game's own use of esper."""

import esper
import pytest
from support.characters import animator_of, sliders, x_of
from support.props import box, placed

import gambol


class Once(esper.Processor):
    def __init__(self, action):
        self.actions = [action]
        self.runs = 0

    def process(self, *_):
        self.runs += 1
        if self.actions:
            self.actions.pop()()


class Later(Once):
    pass


def menu_and_level():
    """Entity 1 is a button in the one, and in the other a coin that a tween deletes after 0.5 s."""
    esper.switch_world("menu")
    esper.create_entity(gambol.Identity("Resume"))
    esper.switch_world("level")
    runtime = gambol.install()
    coin, _ = placed()
    gambol.Tween.to(coin, "scale", (0, 0, 0), 0.5, on_complete=lambda: esper.delete_entity(coin))
    return runtime


@pytest.mark.parametrize("after", [None, "adoption", "controllers", "properties", "skinning"])
def test_a_processor_that_switches_worlds_lets_our_tick_finish_in_ours(after):
    runtime = menu_and_level()
    animator = animator_of(sliders(Go=1), clip="Go")
    animator.add_event("Go", 0.25, "Hit")
    heard = []
    animator.on("Hit", lambda _: heard.append(esper.current_world))
    esper.add_processor(Once(lambda: esper.switch_world("menu")), runtime.priority_after(after) if after else 0)
    esper.add_processor(Later(lambda: heard.append(esper.current_world)), -1)
    esper.process(0.5)
    assert (heard, esper.current_world, esper.entity_exists(1)) == (["level", "menu"], "menu", True)
    esper.switch_world("level")
    assert not esper.entity_exists(1)


IDLE_KINDS = [type(f"Idle{number}", (esper.Processor,), {"process": lambda *_: None}) for number in range(12)]


@pytest.mark.parametrize("caller", ["processor", "script", "controllers", "callback"])
@pytest.mark.parametrize("count", [1, 3, 12, -1, -3])
@pytest.mark.parametrize("earlier_ticks", [0, 1])
def test_each_step_runs_once_though_the_game_adds_or_removes_processors_in_a_tick(caller, count, earlier_ticks):
    def change():
        for kind in IDLE_KINDS[: abs(count)]:
            esper.add_processor(kind()) if count > 0 else esper.remove_processor(kind)

    runtime, updates = gambol.install(), []
    for _ in range(earlier_ticks):
        esper.process(0)
    for kind in IDLE_KINDS[: max(-count, 0)]:
        esper.add_processor(kind())
    animator, thing = animator_of(sliders(Go={0: 0, 1: 1}), clip="Go"), box(x=0.0)
    gambol.Tween.to(thing, "x", 1, 1)
    gambol.Tween.to(box(x=0.0), "x", 1, 0.1, on_complete=change if caller == "callback" else None)
    script = box(on_start=change if caller == "script" else lambda: None, on_update=lambda dt: updates.append(dt))
    esper.create_entity(gambol.Scripts(script))
    if caller in ("processor", "controllers"):
        esper.add_processor(Once(change), 0 if caller == "processor" else runtime.priority_after(caller))
    esper.process(0.25)
    assert (runtime.time, animator.time, x_of(animator), thing.x, updates) == (0.25, 0.25, 0.25, 0.25, [0.25])
    esper.process(0.25)
    assert (runtime.ticks - earlier_ticks, runtime.time, x_of(animator), thing.x) == (2, 0.5, 0.5, 0.5)


def test_a_processor_may_run_ticks_of_its_own():
    runtime = gambol.install()
    esper.process(0)
    esper.add_processor(Once(lambda: esper.process(1)))
    esper.process(0.5)
    assert (runtime.ticks, runtime.time) == (3, 1.5)


def test_a_processor_that_removes_itself_after_skinning_loses_no_event():
    runtime, heard = gambol.install(), []
    animator = animator_of(sliders(Go=1), clip="Go")
    animator.add_event("Go", 0.1, "Hit")
    animator.on("Hit", lambda event: heard.append(event.name))
    esper.add_processor(Once(lambda: esper.remove_processor(Once)), runtime.priority_after("skinning"))
    esper.process(0.25)
    esper.process(0.25)
    assert heard == ["Hit"]


@pytest.mark.parametrize("caller", ["processor", "callback"])
@pytest.mark.parametrize("restarts", [False, True])
def test_a_world_that_is_deleted_in_its_tick_touches_no_other(caller, restarts):
    def leave():
        esper.switch_world("menu")
        esper.delete_world("level")
        if restarts:
            esper.switch_world("level")
            placed()

    menu_and_level()
    if caller == "processor":
        esper.add_processor(Once(leave))
    else:
        gambol.Tween.to(box(x=0.0), "x", 1.0, 0.1, on_complete=leave)
    esper.process(0.5)
    assert (esper.current_world, esper.entity_exists(1)) == ("level" if restarts else "menu", True)
    assert ("level" in esper.list_worlds()) == restarts


@pytest.mark.parametrize("kind", [gambol.Transform, gambol.Identity, dict])
def test_removing_what_no_entity_has_answers_as_it_does_without_gambol(kind):
    gambol.install()
    gambol.select("#anything")
    entity = esper.create_entity(kind())
    esper.process(0)
    esper.delete_entity(entity, immediate=True)
    assert esper.try_remove_component(entity, kind) is None
    with pytest.raises(KeyError):
        esper.remove_component(entity, kind)
    assert esper.get_component(kind) == []


def test_first_using_gambol_in_a_processor_does_not_run_that_processor_again():
    esper.add_processor(processor := Once(lambda: gambol.Tween.to(box(x=0.0), "x", 1.0, 1.0)), -1)
    esper.process(0.1)
    assert processor.runs == 1


@pytest.mark.parametrize(
    "start",
    [
        lambda: gambol.spawn(sliders(Go=1), clip="Go"),
        lambda: esper.create_entity(gambol.Animator(sliders(Go=1), clip="Go")),
        lambda: gambol.Tween.to(box(x=0.0), "x", 1.0, 1.0),
    ],
)
def test_ticking_a_world_without_install_warns_once(start, caplog):
    start()
    for _ in range(3):
        esper.process(0.1)
    assert caplog.text.count("gambol.install()") == 1


def test_a_world_that_has_nothing_to_animate_or_has_install_does_not_warn(caplog):
    transform = gambol.Transform()
    esper.process(0.1)
    esper.create_entity(transform)
    gambol.install()
    esper.process(0.1)
    assert "install()" not in caplog.text
