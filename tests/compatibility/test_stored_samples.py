"""Files as a release wrote or read them. Add a folder for a later format, and never edit one that is there.

In Hero.gltf every clip lasts 1 s. The x of Box is 0 in Idle, 0 to 4 in Walk, 10 in Run and 20 in Jump, and Wave
holds the x of its child, Arm, at 8.
"""

import json
import math
import shutil
from datetime import datetime
from pathlib import Path

from pytest import approx
from support.characters import animator_of, components, tick, x_of
from support.command_line import gambol_command
from support.props import angle_between, playing, turned

import gambol

SAMPLES = Path(__file__).parent / "samples" / "0.1"


def hero(controller="Hero.cairnanimator"):
    gambol.install(asset_root=SAMPLES)
    return animator_of(gambol.load_model("Hero.gltf"), controller=controller)


def arm_of(animator):
    return x_of(animator, "Arm") - x_of(animator)


def resumed(name, **options):
    animator = hero(**options)
    animator.load(json.loads((SAMPLES / f"saved_{name}.json").read_text()))
    return animator


def test_the_controller_plays_as_it_did():
    animator = hero()
    assert (animator.state, animator.get("Grounded"), arm_of(animator)) == ("Idle", True, approx(2))
    animator.set("Speed", 1.5), animator.trigger("Wave")
    assert [(each.name, each.args) for each in tick(0.25)] == [("OnFootstep", ("left", 2))]
    assert (animator.state, x_of(animator), arm_of(animator)) == ("Move", approx((0.75 + 2.5) / 2), approx(4 + 2))
    animator.set("Turn", 1)
    tick(0.25, 2)
    assert animator.state == "Move"
    tick(0.0625)
    assert (animator.state, animator.phase, x_of(animator)) == ("Roam", approx(0.875), approx(3.75 + 5))
    for _ in range(2):
        animator.trigger("Jump")
        assert [each.name for each in tick(0.25)] == ["OnLeap"] and (animator.time, x_of(animator)) == (0.5, 20)
    tick(0.375)
    assert animator.state == "Idle" and 0 < x_of(animator) < 20


def test_the_curve_has_the_values_that_it_had():
    gambol.install()
    curve = gambol.load(SAMPLES / "Show.json")
    assert (curve.title, [each.title for each in curve.keyframes]) == ("Show", ["Start", "End"])
    player = playing(curve)
    tick(0.5)
    values = player.values
    eased = {"linear": 2, "out": 3.5, "in": 0.5, "smooth": 1.25, "smoother": 0.828125, "named": 0.125}
    assert values.pop("exponential") == approx(8 * 2**-7.5, abs=0.01)
    assert {name: values.pop(name) for name in eased} == approx(eased)
    assert angle_between(values.pop("turn"), turned(30)) < 1e-3
    stepping = {"label": "start", "lit": False, "sound": "Sounds/Start.ogg"}
    moving = {"count": 2, "tint": gambol.Color((150, 50, 10)), "place": (1, 2), "when": datetime(2030, 1, 2)}
    assert values == stepping | moving
    tick(2)
    assert player.values["linear"] == approx(6)


def test_the_sprite_sheet_has_the_frames_that_it_had():
    sheet = gambol.load_sprites(SAMPLES.with_name("0.2") / "Sprites.json")
    lefts = {name: [frame.rect[0] for frame in each.frames] for name, each in sheet.flipbooks.items()}
    assert lefts == {"Idle": [0, 16], "Run": [32, 48, 64, 80, 64, 48], "Hit": [64, 48, 64, 48]}
    assert (sheet.image.name, sheet.flipbooks["Idle"].durations) == ("Sprites.png", (0.1, 0.11))
    trimmed = sheet.flipbooks["Idle"].frames[1]
    assert (trimmed.rect, trimmed.offset, trimmed.size) == ((16, 0, 10, 13), (4, 3), (16, 16))


def test_the_command_file_gets_the_answers_that_it_got(tmp_path):
    shutil.copy(SAMPLES / "Hero.gltf", tmp_path)
    status, out, _ = gambol_command("run", SAMPLES / "commands.jsonl", "--root", tmp_path)
    answers, stored = (map(json.loads, text.splitlines()) for text in (out, (SAMPLES / "answers.jsonl").read_text()))
    assert status == 0
    for answer, expected in zip(answers, stored, strict=True):
        assert {key: answer[key] for key in expected} == expected  # an answer may gain keys


def test_state_saved_in_a_crossfade_resumes():
    animator = resumed("crossfade")
    assert (animator.state, animator.time, x_of(animator)) == ("Move", 0.125, approx(2.5))
    assert (animator.get("Speed"), animator.get("Grounded"), animator.get("Jump")) == (3, False, True)
    tick(0.125)
    assert (x_of(animator), animator.layer("Upper").state) == (approx(5), "Wave")
    assert animator.get("Arms") == approx(1 - 0.5 * math.exp(-0.25))


def test_state_saved_in_an_interrupted_fade_resumes():
    animator = resumed("interrupted")
    tick(0.125)
    assert (animator.state, x_of(animator), arm_of(animator)) == ("Jump", approx(5 + 15 / 4), approx(3))


def test_state_saved_in_an_inertial_transition_resumes():
    animator = resumed("inertial")
    assert (animator.state, animator.fading, x_of(animator)) == ("Move", True, approx(1.5625))
    tick(0.75)
    assert (animator.fading, x_of(animator)) == (False, approx(10))


def test_state_saved_without_a_controller_resumes():
    animator = resumed("clip", controller=None)
    assert (animator.clip.name, animator.time, animator.speed, animator.loop) == ("Walk", 0.25, 2, False)
    tick(1)
    assert (animator.finished, components(1)[0].position.x) == (True, approx(3))


def test_an_avatar_keeps_the_expression_keys_that_were_saved_into_it():
    gambol.install()
    animator = animator_of(gambol.load_model(SAMPLES.with_name("0.2") / "Expressions.glb"), clip="Cheer")
    tick(0.5)
    assert animator.expressions["happy"] == approx(0.5)
