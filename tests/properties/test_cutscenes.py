import json

import esper
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support.characters import animator_of, sliders, state, tick, x_of

import gambol

MODEL = sliders(A=0, B=10, C=20, Go={0: 0, 1: 4})


def staged(*clips):
    animator = animator_of(MODEL, controller={"States": [state("A")]})
    timeline = gambol.animate({}, [gambol.Keyframe(0)])
    for clip, start, *options in clips:
        timeline.add_clip(animator._entity, clip, start, **dict(*options))
    return animator, timeline


@pytest.mark.parametrize(
    ("clips", "expected"),
    [
        ([("B", 1)], {0.5: 0, 1.1: 5, 1.5: 10, 1.9: 5, 2: 0}),
        ([("B", 0), ("C", 0.5)], {0.4: 10, 0.75: 15, 0.9: 18, 1.2: 20, 1.4: 10}),
        ([("C", 0.8), ("B", 0)], {0.9: 15}),
        ([("B", 0, {"duration": 3}), ("C", 1)], {0.9: 10, 1.1: 15, 1.5: 20, 2.5: 10}),
        ([("Go", 0, {"fade": 0, "speed": 2, "duration": 2})], {0: 0, 0.25: 2, 0.625: 1}),
        ([("Go", 0, {"fade": 0, "speed": -0.5})], {0: 4, 1.5: 1}),
    ],
)
def test_clips_fade_over_the_animator_and_crossfade_where_they_overlap(clips, expected):
    animator, timeline = staged(*clips)
    timeline.play()
    for time, x in expected.items():
        tick(time - timeline.time)
        assert (x_of(animator), animator.state) == (approx(x, abs=1e-4), "A"), time


@given(st.floats(0, 2.4), st.lists(st.floats(0, 2.4), max_size=4), st.floats(0.2, 3))
def test_the_pose_at_a_time_is_the_same_however_it_was_reached(time, detours, speed):
    esper.clear_database()
    (played, first), (jumped, second) = (staged(("Go", 0.1), ("B", 0.7), ("Go", 1.5)) for _ in range(2))
    second.speed = 0
    second.play()
    for detour in detours:
        second.jump(detour), tick(0.1)
    first.speed = speed
    first.play(), second.jump(time)
    tick(time / speed / 7, 7)
    assert x_of(played) == approx(x_of(jumped), abs=1e-3)


def test_stop_freezes_its_clips_and_destroy_lets_go():
    animator, timeline = staged(("Go", 0, {"fade": 0}))
    tick(0.3)
    assert (x_of(animator), timeline.duration) == (0, 1)
    timeline.play(), tick(0.5), timeline.stop(), tick(5)
    assert x_of(animator) == 2
    timeline.play(), tick(0.25)
    assert x_of(animator) == 3
    timeline.destroy(), tick(0)
    assert x_of(animator) == 0


def test_a_later_timeline_takes_the_character_over_and_clips_can_be_added_while_it_plays():
    animator, first = staged(("B", 0))
    first.play(), tick(0.5)
    second = gambol.animate({}, [gambol.Keyframe(1)])
    second.play(), tick(0.25)
    second.add_clip(1, "C", 0)
    tick(0.25)
    assert (x_of(animator), first.playing, second.time) == (20, False, 0.5)


def test_a_cutscene_rewinds_and_its_pose_saves():
    (animator, timeline), (resumed, _), runtime = staged(("Go", 0, {"fade": 0})), staged(), gambol.install()
    before, checksum = runtime.snapshot(), runtime.checksum()
    timeline.play(), tick(0.25)
    during = runtime.snapshot()
    resumed.load(json.loads(json.dumps(animator.save())))
    assert x_of(resumed) == 1
    tick(2), runtime.restore(during), tick(0.25)
    assert x_of(animator) == 2
    runtime.restore(before)
    assert runtime.checksum() == checksum
    tick(0.25)
    assert x_of(animator) == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [((1, "Goo", 0), 'did you mean "Go"'), ((1, "Go", -1), "start must be"), ((2, "Go", 0), "entity 2 has none")],
)
def test_a_wrong_clip_raises_at_the_call(arguments, cause):
    _, timeline = staged()
    esper.create_entity(gambol.Transform())
    with pytest.raises(gambol.GambolError, match=cause):
        timeline.add_clip(*arguments)
    assert timeline.duration == 0
