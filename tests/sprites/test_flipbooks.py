"""Sprites under the graph that characters use. Frames are letters: "Idle" shows a to d, at ten a second."""

import json
import math
import pickle
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate

import esper
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.characters import event, state, tick, way

import gambol
from gambol import Flipbook, SpriteSheet
from gambol.testing import fresh_world

SHEET = SpriteSheet(
    {
        "Idle": Flipbook("abcd", fps=10),
        "Run": Flipbook("WXYZ", fps=20),
        "Jump": Flipbook("123", durations=[0.1, 0.3, 0.05]),
        "Hit": Flipbook("!?", fps=10),
    }
)
JUMP = state("Jump", Loop=False, Events=[event(0.1, "Leap")], Windows=[{"Name": "Air", "Time": [0.1, 0.4]}])
CONTROLLER = {
    "Parameters": {"Speed": 0},
    "Triggers": ["Jump"],
    "States": [state("Idle"), state("Run"), JUMP],
    "Transitions": [
        way("Any", "Jump", "Jump", Fade=0.3),
        way("Jump", "Idle", AtEnd=True, Fade=0.3, Mode="Inertial"),
        way("Idle", "Run", "Speed > 0", Fade=1),
    ],
}


def sprite(sheet=SHEET, **options):
    gambol.install()
    return esper.component_for_entity(gambol.spawn(sheet, **options), gambol.Animator)


def film(animator, step, count):
    """The frame now, and after each of some ticks."""
    return animator.frame + "".join([(tick(step), animator.frame)[1] for _ in range(count - 1)])


@pytest.mark.parametrize(
    ("time", "frame"), [(0, "a"), (0.1999, "b"), (0.2, "c"), (0.2999, "c"), (0.3, "d"), (0.4, "a")]
)
def test_a_frame_shows_from_its_start_up_to_its_end(time, frame):
    ticked = sprite(clip="Idle")
    tick(time)
    sought = sprite(clip="Idle")
    sought.seek(time)
    assert (ticked.frame, sought.frame) == (frame, frame)


@given(
    durations=st.lists(st.integers(1, 30), min_size=1, max_size=6),
    steps=st.lists(st.integers(0, 200), min_size=1, max_size=30),
    unit=st.sampled_from([60, 100, 144, 1000]),
    loop=st.booleans(),
)
def test_any_steps_give_the_frame_that_exact_arithmetic_does(durations, steps, unit, loop):
    with fresh_world():
        flipbook = Flipbook(range(len(durations)), durations=[each / unit for each in durations])
        animator = sprite(SpriteSheet({"Only": flipbook}), clip="Only")
        animator.loop = loop
        frames = [frame for frame, length in enumerate(durations) for _ in range(length)]
        for step, elapsed in zip(steps, accumulate(steps), strict=True):
            tick(step / unit)
            assert animator.frame == frames[elapsed % len(frames) if loop else min(elapsed, len(frames) - 1)]


def test_boundaries_stay_exact_through_a_long_game():
    animator = sprite(SpriteSheet({"Only": Flipbook(range(7))}), clip=0)
    tick(3600)
    for ticks in range(216_000, 218_000):
        assert animator.frame == Fraction(ticks, 60) * 12 // 1 % 7
        esper.process(1 / 60)


def test_a_frame_is_any_object_and_comes_back_itself():
    frames = [object(), None, [], 0]
    animator = sprite(SpriteSheet({"Only": Flipbook(iter(frames), fps=1)}), clip="Only")
    for frame in frames:
        assert animator.frame is frame
        tick(1)


def test_a_sheet_at_rest_shows_its_first_frame_and_a_model_none():
    assert (sprite().frame, sprite(controller={"States": [{"Name": "Rest"}]}).frame) == ("a", "a")
    assert sprite(gambol.sample_model(), clip="Walk").frame is None


def test_speed_scales_and_reverses_it():
    animator = sprite(clip="Idle")
    animator.speed = -2
    tick(0.025)
    assert film(animator, 0.05, 6) == "dcbadc"
    doubled = {"Name": "Fast", "Blend": {"X": "Speed", "Clips": [{"Clip": "Idle", "X": 0, "Speed": 2}]}}
    assert film(sprite(controller={"Parameters": {"Speed": 0}, "States": [doubled]}), 0.05, 6) == "abcdab"


@pytest.mark.parametrize("steps", [1, 3, 7, 100])
def test_states_triggers_and_events_give_one_result_for_any_step(steps):
    animator = sprite(controller=CONTROLLER)
    animator.trigger("Jump")
    events = tick(0.4 / steps, steps)
    assert (animator.frame, [each.name for each in events]) == ("3", ["Leap"])
    tick(0.25 / steps, steps)
    assert (animator.state, animator.frame) == ("Idle", "c")


def test_a_window_is_open_on_just_the_frames_that_it_spans():
    animator = sprite(controller=CONTROLLER)
    animator.trigger("Jump")
    for _ in range(44):
        tick(0.01)
        assert (animator.windows == {"Air"}) == (animator.frame == "2")


def test_a_fade_shows_the_new_state_at_once():
    animator = sprite(controller=CONTROLLER)
    animator.set("Speed", 1)
    tick(0)
    assert film(animator, 0.05, 3) == "WXY" and animator.fading
    animator.play("Idle", fade=1)
    assert animator.frame == "a"


def test_a_blend_shows_its_heaviest_clip_so_eight_directions_keep_in_step():
    angles = range(0, 360, 45)
    sheet = SpriteSheet({str(angle): Flipbook([(angle, n) for n in range(4)], fps=10) for angle in angles})
    points = [{"Clip": str(a), "X": math.cos(math.radians(a)), "Y": math.sin(math.radians(a))} for a in angles]
    walk = {"Name": "Walk", "Blend": {"X": "X", "Y": "Y", "Clips": points}}
    animator = sprite(sheet, controller={"Parameters": {"X": 1, "Y": 0}, "States": [walk]})
    for ticks, heading in enumerate(range(0, 720, 7), 1):
        animator.set("X", math.cos(math.radians(heading)))
        animator.set("Y", math.sin(math.radians(heading)))
        tick(0.05)
        assert animator.frame == (round(heading / 45) * 45 % 360, ticks // 2 % 4)


def test_a_blends_clips_share_a_phase_and_one_may_run_backwards():
    points = [{"Clip": "Idle", "X": -1, "Speed": -1}, {"Clip": "Idle", "X": 0}, {"Clip": "Run", "X": 1}]
    move = {"Name": "Move", "Blend": {"X": "Speed", "Clips": points}}
    animator = sprite(controller={"Parameters": {"Speed": 0}, "States": [move]})
    animator.phase = 0.3
    for speed, frame in (0.4, "b"), (0.6, "X"), (-0.9, "c"):
        animator.set("Speed", speed)
        tick(0)
        assert animator.frame == frame


def test_a_one_shot_shows_whole_whatever_its_fades_and_the_state_runs_on_beneath():
    animator = sprite(controller=CONTROLLER)
    shot = animator.play_once("Hit")
    assert film(animator, 0.05, 6) == "!!??cc" and shot.done
    shot = animator.play_once("Jump", speed=-1)
    assert film(animator, 0.04, 3) == "332"
    shot.cancel()
    assert animator.frame == "d"


def test_the_topmost_layer_that_plays_and_outweighs_the_rest_shows():
    upper = {"Name": "Upper", "Weight": "Speed", "States": [{"Name": "Free"}, state("Hit")]}
    added = {"Name": "Added", "Mode": "Additive", "States": [state("Run")]}
    animator = sprite(controller={"Parameters": {"Speed": 1}, "States": [state("Idle")], "Layers": [upper, added]})
    assert animator.frame == "a"
    animator.play("Hit", layer="Upper", fade=1)
    assert animator.frame == "!"
    animator.set("Speed", 0.4)
    tick(0)
    assert animator.frame == "a"


def test_a_timelines_clips_show_over_the_state():
    animator = sprite(clip="Idle")
    timeline = gambol.animate({"x": 0.0}, [gambol.Keyframe(1, {"x": 1.0})])
    timeline.add_clip(1, "Hit", 0.1, duration=0.4)
    timeline.add_clip(1, "Jump", 0.4, speed=-1)
    timeline.play()
    assert film(animator, 0.1, 11) == "a!?!32221bc"


def test_overrides_and_a_change_of_sheet_swap_the_frames_and_keep_the_time():
    animator = sprite(controller=CONTROLLER)
    tick(0.2)
    other = SpriteSheet({**SHEET.flipbooks, "Idle": Flipbook("ABCD", fps=10)})
    animator.overrides = {"Idle": other.clip("Idle")}
    assert animator.frame == "C"
    animator.overrides = {}
    assert animator.frame == "c"
    animator.model = other
    assert animator.frame == "C"


@dataclass
class Film:
    frame: float = 0.0


@pytest.mark.parametrize("make", [Film, lambda: gambol.Properties(frame=0.0)])
def test_an_animators_frame_hides_no_property_of_the_games_own(make):
    sprite()
    esper.add_component(1, own := make())
    gambol.Tween.to(1, "frame", 4, 1)
    tick(0.5)
    assert gambol.bind(own, "frame").get() == 2


def busy_sprite():
    animator = sprite(controller=CONTROLLER)
    animator.trigger("Jump")
    tick(0.07)
    animator.play_once("Hit")
    tick(0.05)
    return animator


FUTURE = "!??2223aabbc"


def test_it_rewinds():
    animator = busy_sprite()
    runtime = gambol.install()
    snapshot = runtime.snapshot()
    assert film(animator, 0.05, 12) == FUTURE
    checksum = runtime.checksum()
    runtime.restore(snapshot)
    assert (film(animator, 0.05, 12), runtime.checksum()) == (FUTURE, checksum)


@pytest.mark.parametrize("whole_world", [False, True])
def test_a_save_resumes_in_another_world(whole_world):
    animator = busy_sprite()
    saved = json.loads(json.dumps((gambol.install() if whole_world else animator).save()))
    with fresh_world() as runtime:
        animator = sprite(controller=CONTROLLER)
        (runtime if whole_world else animator).load(saved)
        assert film(animator, 0.05, 12) == FUTURE


def test_a_save_never_takes_a_flipbook_for_its_namesake_of_another_sheet():
    red, blue = (SpriteSheet({"Idle": Flipbook(frames, fps=10)}).clip("Idle") for frames in ("RRRR", "BBBB"))
    saved = sprite(controller=CONTROLLER, overrides={"Idle": red}).save()
    plain = sprite(controller=CONTROLLER)
    with pytest.raises(gambol.AssetError, match="made in memory"):
        plain.load(saved)
    with pytest.raises(gambol.AssetError, match="cannot tell them apart"):
        plain.load(saved, clips=[blue, red])
    for override, clips in (red, []), (blue, [red]):
        animator = sprite(controller=CONTROLLER, overrides={"Idle": override})
        animator.load(saved, clips)
        assert animator.frame == "R"


def test_a_sheet_pickles_also_once_it_has_played():
    sprite(controller=CONTROLLER)
    twin = pickle.loads(pickle.dumps(SHEET))
    assert film(sprite(twin, controller=CONTROLLER), 0.1, 5) == "abcda"
    assert twin.flipbooks["Jump"].durations == (0.1, 0.3, 0.05)


def test_sprites_and_characters_share_a_world_and_a_crowd():
    gambol.install()
    entities = [gambol.spawn(SHEET, controller=CONTROLLER, position=(3, 4, 0))]
    entities.append(gambol.spawn(gambol.sample_model(), controller=gambol.sample_controller()))
    crowd = gambol.install().crowd(entities)
    crowd.trigger("Jump")
    tick(0.2)
    assert [esper.component_for_entity(each, gambol.Animator).frame for each in entities] == ["2", None]
    assert crowd.positions()[0].tolist() == [3, 4, 0]
    assert not esper.has_component(entities[0], gambol.SkinnedMeshRenderer)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Flipbook([]), "at least one frame"),
        (lambda: Flipbook(object()), "frames must be a list"),
        (lambda: Flipbook({1, 2}), "frames must be a list"),
        (lambda: Flipbook("ab", fps=0), "fps must be a number from"),
        (lambda: Flipbook("ab", fps="12"), "fps must be a number from"),
        (lambda: Flipbook("ab", durations=0.1), "durations must be a list"),
        (lambda: Flipbook("ab", durations=[0.1]), "2 frames need as many durations, not 1"),
        (lambda: Flipbook("ab", durations=[0.1, 0]), r"durations\[1\] must be a number from"),
        (lambda: SpriteSheet({}), "one or more flipbooks"),
        (lambda: SpriteSheet([Flipbook("a")]), "one or more flipbooks"),
        (lambda: SpriteSheet({"Run": ["a", "b"]}), "maps names to flipbooks"),
        (lambda: SpriteSheet({0: Flipbook("a")}), "maps names to flipbooks"),
        (lambda: sprite(clip="Idel"), 'no clip "Idel"; did you mean "Idle"'),
        (lambda: sprite(clip=Flipbook("a")), "by its name in a sheet"),
        (lambda: sprite(Flipbook("a")), "SpriteSheet"),
        (lambda: sprite(clip=gambol.sample_model().clip("Walk")), "animates no node that sprite sheet has"),
        (lambda: sprite(gambol.sample_model(), clip=SHEET.clip("Run")), "plays only on a sprite sheet"),
        (lambda: sprite(controller={"States": [state("Run", Mirror=True)]}), r"States\[0\].Mirror: .* flip"),
        (lambda: sprite().play_once("Hit", mask="Chest"), 'no node "Chest"'),
    ],
)
def test_a_mistake_is_named(make, message):
    with pytest.raises(gambol.GambolError, match=message):
        make()


def test_a_sheet_cannot_change_under_its_animators():
    frames = ["a", "b"]
    flipbooks = {"Only": Flipbook(frames)}
    sheet = SpriteSheet(flipbooks)
    frames.clear()
    flipbooks.clear()
    assert sheet.flipbooks["Only"].frames == ("a", "b")
    with pytest.raises(TypeError):
        sheet.flipbooks["Other"] = Flipbook("c")
    with pytest.raises(AttributeError):
        sheet.flipbooks["Only"].durations = (1, 1)
