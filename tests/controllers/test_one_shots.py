import json
import math

import esper
import numpy as np
import pytest
from pyglm import glm
from pytest import approx
from support.characters import animator_of, components, event, sliders, state, tick, way, x_of
from support.gltf_builder import GltfBuilder, keys

import gambol

MODEL = sliders(A=0, B=10, C=20, Go={0: 0, 1: 4})


def plain_or_controlled(controlled):
    return animator_of(MODEL, controller={"States": [state("A")]}) if controlled else animator_of(MODEL, clip="A")


@pytest.mark.parametrize("controlled", [False, True])
@pytest.mark.parametrize("ticks", [1, 6])
def test_a_one_shot_fades_in_and_has_faded_out_when_its_clip_ends(controlled, ticks):
    animator, ended = plain_or_controlled(controlled), []
    shot = animator.play_once("B", fade_in=0.2, fade_out=0.2, on_end=ended.append)
    for seconds, x in (0.1, 5), (0.4, 10), (0.4, 5):
        tick(seconds / ticks, ticks)
        assert (x_of(animator), shot.done, ended) == (approx(x), False, [])
    tick(0.1 / ticks, ticks)
    assert (x_of(animator), shot.done, shot.cancelled, ended) == (0, True, False, [shot])
    tick(1)
    assert (animator.state, [layer.name for layer in animator.layers], ended) == ("A", ["Base"], [shot])


def test_the_controller_runs_on_beneath_and_reports_only_its_own_states():
    source = {"States": [state("A", Loop=False), state("C")], "Transitions": [way("A", "C", AtEnd=True)]}
    animator, runtime = animator_of(MODEL, controller=source), gambol.install()
    tick(0.5)
    animator.play_once("B")
    tick(0.6)
    assert (animator.state, animator.time, x_of(animator)) == ("C", approx(0.1), 10)
    assert [change.state for change in runtime.state_changes] == ["C"] and 'one-shot plays "B"' in animator.explain()


@pytest.mark.parametrize("start", [0.05, 0.5, 0.9])
def test_a_new_shot_with_the_same_mask_interrupts_the_old_with_no_pop(start):
    animator, ended = animator_of(MODEL, clip="A"), []
    old = animator.play_once("B", on_end=ended.append)
    tick(start)
    before = x_of(animator)
    new = animator.play_once("C", fade_in=0.3, on_end=ended.append)
    xs = [tick(0) or x_of(animator)] + [tick(0.01) or x_of(animator) for _ in range(100)]
    assert xs[0] == approx(before, abs=1e-5) and np.abs(np.diff(xs)).max() < 1.01 and max(xs) == 20
    assert (old.cancelled, new.cancelled, ended) == (True, False, [old, new])


def test_cancel_fades_it_out_and_ends_it_once():
    animator, ended = animator_of(MODEL, clip="A"), []
    shot = animator.play_once("B", fade_out=0.2, on_end=ended.append)
    tick(0.3)
    shot.cancel(), shot.cancel()
    tick(0.1)
    assert (x_of(animator), shot.done, shot.cancelled, ended) == (approx(5), True, True, [shot])
    tick(0.1), tick(1)
    assert (x_of(animator), ended) == (0, [shot])


def test_a_shot_ends_with_its_entity():
    animator, ended = animator_of(MODEL), []
    shot = animator.play_once("B", on_end=ended.append)
    esper.delete_entity(1)
    tick(0.1, 2)
    assert shot.cancelled and ended == [shot]


def limbs():
    build = GltfBuilder()
    root = build.node("Root")
    nodes = [build.node(name, parent=root) for name in ("Left", "Right")]
    for name, x in ("One", 1), ("Two", 2), ("Three", 3):
        build.clip(name, *(keys(node, "translation", {0: (x, 0, 0), 1: (x, 0, 0)}) for node in nodes))
    build.clip("Dash", keys(root, "translation", {0: (0, 0, 0), 1: (0, 0, 4)}))
    return gambol.load_model(build.glb())


def test_shots_with_different_masks_play_together():
    animator = animator_of(limbs(), clip="One")
    left = animator.play_once("Two", mask=["Left"])
    animator.play_once("Three", mask={"Right": 0.5})
    tick(0.5)
    assert (x_of(animator, "Left"), x_of(animator, "Right"), left.done) == (2, 2, False)


@pytest.mark.parametrize("ticks", [1, 60])
@pytest.mark.parametrize(("mask", "travel"), [(None, 4 * (1 - 0.05 - 0.1)), ("Left", 0)])
def test_an_unmasked_shot_drives_root_motion(mask, travel, ticks):
    animator = animator_of(limbs(), clip="One")
    animator.root_motion = True
    animator.play_once("Dash", mask=mask)
    tick(1.5 / ticks, ticks)
    assert components(1)[0].position.z == approx(travel, abs=1e-3)


@pytest.mark.parametrize(("speed", "x"), [(2, 1), (-2, 3)])
def test_speed_sets_its_length_and_direction_but_not_its_fades(speed, x):
    animator = animator_of(MODEL, clip="A")
    shot = animator.play_once("Go", speed=speed, fade_in=0, fade_out=0.25)
    tick(0.125)
    assert x_of(animator) == approx(x)
    tick(0.25)
    assert x_of(animator) == approx((4 - x) / 2) and not shot.done
    tick(0.125)
    assert shot.done


def test_its_events_and_windows_last_through_its_fade_out():
    animator = animator_of(MODEL, controller={"States": [state("A")]})
    events = [event(0, "Start"), {"Phase": 0.95, "Function": "Late", "Args": [7]}]
    animator.play_once("B", events=events, windows=[{"Name": "Recover", "Time": [0.85, 1]}])
    fired = tick(0.1, 9)
    assert animator.windows == {"Recover"}
    fired += tick(0.2)
    assert [(each.name, each.state, each.layer, each.args) for each in fired] == [
        ("Start", "B", "OneShot", ()),
        ("Late", "B", "OneShot", (7,)),
    ]
    assert not animator.windows


def test_a_shot_outlasts_a_change_of_controller():
    animator = animator_of(MODEL, clip="A")
    shot = animator.play_once("B")
    tick(0.3)
    animator.controller = {"States": [state("C")]}
    tick(0.6)
    assert (x_of(animator), shot.done) == (approx(15), False)


def test_an_events_argument_that_json_cannot_hold_is_saved_as_none():
    looped = []
    looped.append(looped)
    kept = [1, "hard", {"damage": 2.5}, glm.vec2(1, 2), np.float32(3)]
    lost = [math.inf, {(1, 2): 3}, gambol.Keyframe(0), object()]
    animator = animator_of(MODEL)
    animator.play_once("B", events=[event(0.5, "Hit", *kept, *lost), event(0.9, "Later", looped)])
    checksum = gambol.install().checksum()
    animator.load(json.loads(json.dumps(animator.save(), allow_nan=False)))
    assert gambol.install().checksum() == checksum
    (hit,) = tick(0.6)
    assert hit.args == (1, "hard", {"damage": 2.5}, [1, 2], 3, None, None, None, None)


def test_a_shot_is_cancelled_when_its_animator_moves_to_another_world():
    animator = animator_of(MODEL, clip="A")
    shot = animator.play_once("B")
    esper.switch_world("next level")
    gambol.install()
    esper.create_entity(animator)
    tick(0.1)
    assert shot.cancelled


def test_a_shot_rewinds_and_saves():
    animator, resumed, runtime, ended = animator_of(MODEL, clip="A"), animator_of(MODEL), gambol.install(), []
    before, checksum = runtime.snapshot(), runtime.checksum()
    shot = animator.play_once("B", mask="Box", events=[event(0.8, "Hit", "hard")], on_end=ended.append)
    tick(0.5)
    during, saved = runtime.snapshot(), json.dumps(animator.save())
    tick(1)
    runtime.restore(during)
    resumed.load(json.loads(saved))
    assert not shot.done and [each.args for each in tick(0.4)] == [("hard",)] * 2
    assert x_of(animator) == x_of(resumed) == approx(5)
    runtime.restore(before)
    assert (shot.cancelled, runtime.checksum()) == (True, checksum)
    tick(0.5)
    assert (x_of(animator), ended) == (0, [shot])


def test_any_number_of_different_shots_take_bounded_memory():
    animator = animator_of(MODEL, clip="A")
    for number in range(300):
        animator.play_once("B", mask={"Box": 1 - number % 70 / 100}, events=[event(0, "Hit", number)], speed=50)
        assert [each.args for each in tick(0.05)] == [(number,)]
    assert len(json.dumps(animator.save())) < 10_000


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"clip": "Goo"}, 'did you mean "Go"'),
        ({"mask": ["Bax"]}, 'did you mean "Box"'),
        ({"events": [{"Time": 0, "Functon": "F"}]}, r'Events\[0\]: no key "Functon"; did you mean "Function"'),
        ({"windows": [{"Name": "W", "Time": [1]}]}, "when it opens"),
        ({"fade_in": -1}, "fade_in must be"),
        ({"speed": 0}, "would never end"),
        ({"on_end": 3}, "on_end must be"),
        ({"clip": limbs().clip("One")}, "animates no node"),
    ],
)
def test_a_wrong_argument_raises_at_the_call_and_changes_nothing(arguments, cause):
    animator = animator_of(MODEL, clip="A")
    checksum = gambol.install().checksum()
    with pytest.raises(gambol.GambolError, match=cause):
        animator.play_once(**{"clip": "B", **arguments})
    assert gambol.install().checksum() == checksum
