"""Ctrl-C, at each place where Python could handle it."""

import gc
import sys

import esper
import pytest
from pytest import approx
from support.characters import components, sliders, x_of
from support.props import box, placed, playing, ramp

import gambol
from gambol.testing import fresh_world

MODEL = sliders(Go={0: 0, 10: 10})


def interrupted(work, at):
    """Raise KeyboardInterrupt as the nth function starts or built-in returns. Returns whether there were that many."""
    left = at

    def count(frame, event, _):
        nonlocal left
        is_cleanup = frame.f_code.co_name in ("<lambda>", "<genexpr>", "_remove", "remove", "__exit__")
        if event in ("call", "c_return") and not is_cleanup:  # Python would only print what a finaliser raises
            left -= 1
            if left < 0:
                raise KeyboardInterrupt

    gc.disable()
    try:
        sys.setprofile(count)
        work()
        sys.setprofile(None)
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
        gc.enable()
    return False


def characters():
    doomed = gambol.spawn(MODEL, clip="Go")
    _, orphan = placed(position=(1, 0, 0), parent=doomed)
    components(doomed)[0].position = (5, 0, 0)
    esper.process(0)
    esper.delete_entity(doomed)
    animator, renderer = gambol.Animator(MODEL, clip="Go"), gambol.SkinnedMeshRenderer(MODEL)
    hero, _ = placed(animator, renderer, gambol.IK(gambol.LookAt("Box", (0, 0, 1e9))), gambol.Identity("hero"))
    _, prop = placed(gambol.Attachment(hero, "Box"))

    def check():
        assert 1.9 < animator.time < 2.6
        assert [x_of(animator), renderer.palette[0, 3, 0], prop.world_position.x] == approx([animator.time] * 3)
        assert (orphan.parent, orphan.position.x, gambol.select("#hero")) == (None, approx(6), [hero])
        assert gambol.install().instances(MODEL).entities.tolist() == [hero]

    return check


def tweens():
    values, completed = box(a=0.0, b=0.0, c=0.0, d=0.0, e=0.0), []
    handles = [
        gambol.Tween.to(values, "a", 1.0, 0.25),
        gambol.Tween.to(values, "b", 1.0, 0.25).then(2.0, 0.5, lambda t: t),
        gambol.Tween.to(values, "c", 3.0, 0.25, on_complete=lambda: completed.append("c")),
        gambol.Tween("position", (4, 0, 0), 1.0),
    ]
    gambol.Tween.to(values, "d", 9.0, 1.0).pause()
    gambol.animate(
        values, [gambol.Keyframe(0, {"e": 0.0}, events={"Go": ()}), gambol.Keyframe(0.25, {"e": 5.0})]
    ).play()
    _, transform = placed(handles[-1])

    def check():
        assert (vars(values), transform.position.x) == ({"a": 1, "b": 2, "c": 3, "d": 0, "e": 5}, 4)
        assert all(each.done and not each.cancelled for each in handles) and len(completed) <= 1

    return check


def sequences():
    values, clock, calls = box(a=0.0, b=0.0, c=0.0), gambol.Clock(), []
    sequence = (
        gambol.Sequence(clock=clock).wait(0.1).to(values, "a", 1.0, 0.1).also(values, "b", 2.0, 0.2, "Step", list)
    )
    sequence.call(lambda: calls.append("call")).to(values, "a", 3.0, 0.1).wait(0.5).to(values, "b", 4.0, 0.1)

    async def follow():
        await gambol.wait(0.25)
        await sequence
        values.c = 5

    running = gambol.start(follow())

    def check():
        assert (values.a, values.b, sequence.done, sequence.cancelled) == (3, 4, True, False) and len(calls) <= 1
        assert running.done and (values.c == 5 or running.cancelled)  # Ctrl-C within it ends it, as any error does

    return check


def curves():
    doomed, _ = placed(gambol.Identity(classes="red"))
    _, old = placed(gambol.Identity(classes="red"), position=(2, 0, 0))
    playing(ramp("position.x", (0, 0.0), (1, 8.0)), selector=".red", weight=0.5)
    short = playing(ramp("a", (0, 0.0), (0.25, 1.0)), target=(values := box(a=0.0)))
    leaving = playing(ramp("b", (0, 0.0), (9, 1.0)), target=box(b=0.0))
    esper.process(0.1)
    esper.delete_entity(doomed)
    esper.delete_entity(next(entity for entity, each in esper.get_component(gambol.CurvePlayer) if each is leaving))
    _, new = placed(gambol.Identity(classes="red"), position=(4, 0, 0))

    def check():
        assert (old.position.x, new.position.x, values.a, short.running, leaving.running) == (5, 6, 1, False, False)

    return check


def scripts():
    class Brain:
        updates = 0

        def on_start(self):
            pass

        def on_update(self):
            self.updates += 1

    brains = [Brain() for _ in range(3)]
    esper.create_entity(gambol.Scripts(*brains[:2]))
    esper.create_entity(gambol.Scripts(brains[2]))

    def check():
        assert all(brain.updates >= 4 for brain in brains)

    return check


def shakes():
    entity, transform = placed()
    handles = [gambol.shake(entity, "position", 1, duration) for duration in (0.3, 1)]
    esper.process(0.1)

    def check():
        assert tuple(transform.position) == (0, 0, 0) and all(each.done for each in handles)

    return check


def endings():
    async def pause():
        await gambol.wait(0.25)

    placed(animator := gambol.Animator(MODEL))
    shot = animator.play_once("Go", speed=25)
    running = gambol.start(pause())
    esper.process(0.1)

    def check():
        assert (shot.done, shot.cancelled, running.done) == (True, False, True)

    return check


@pytest.mark.parametrize("scene", [characters, tweens, sequences, curves, scripts, shakes, endings])
def test_ticks_work_after_ctrl_c_in_one(scene):
    for at in range(100_000):
        with fresh_world():
            check = scene()
            esper.clear_dead_entities()  # esper's own work is not ours to mend
            was_interrupted = interrupted(lambda: esper.process(0.5), at)
            for _ in range(4):
                esper.process(0.5)
            check()
        if not was_interrupted:
            break
    assert at > 50
