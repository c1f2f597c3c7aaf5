"""A saved world, and version 2 of an animator's state, as a release wrote them. Never edit them.

They are of the Hero in samples/0.1, whose clips test_stored_samples.py describes, and of the Walker in
samples/0.3, who stands or walks along +Z at 1 m/s.
"""

import json
import math
import shutil
from pathlib import Path

import esper
from pytest import approx
from support.characters import animator_of, components, point, tick, x_of

import gambol

SAMPLES = Path(__file__).parent / "samples"


def stored(name):
    return json.loads((SAMPLES / "0.2" / f"saved_{name}.json").read_text())


def hero_model():
    gambol.install(asset_root=SAMPLES / "0.1")
    return gambol.load_model("Hero.gltf")


def test_a_saved_world_resumes():
    """It was saved 0.25 s after everything began."""
    model, heard = hero_model(), []
    hero, actor = gambol.spawn(model), gambol.spawn(model)
    esper.add_component(hero, gambol.IK(look := gambol.LookAt("Arm", (0, 0, 0))))
    esper.create_entity(prop := gambol.Transform())
    values = gambol.Properties(glow=0.0, tint=gambol.Color(0, 0, 0))
    entity = esper.create_entity(door := gambol.Transform(), values)
    _, show, _ = gambol.install().load(stored("world"))
    show.bind("End", lambda _, number: heard.append(number))
    assert (tuple(prop.world_position), door.position.x, look.target, look.weight) == ((1, 1, 0), 2, entity, 0.25)
    assert values == {"glow": 0.5, "tint": gambol.Color(25, 10, 5)}
    tick(0.25)
    assert (prop.world_position.x, door.position.x, x_of(components(actor)[1])) == approx((2, 4, 1))
    assert door.position.y == approx(3 - 3 * (1 + math.tau) * math.exp(-math.tau))
    assert values == {"glow": 1, "tint": gambol.Color(50, 20, 10)}
    tick(1)
    assert (door.position.x, gambol.install().time, heard) == (4, 1.5, [])
    tick(0.5)
    assert heard == [7]


def test_a_saved_world_with_a_sprite_sequences_a_clock_and_a_shake_resumes():
    """It was saved 0.25 s after everything began. The panel's clock runs at half speed."""
    runtime = gambol.install(asset_root=SAMPLES / "0.2")
    runner = gambol.spawn(gambol.load_sprites("Sprites.json"))
    place, sprite = esper.try_components(runner, gambol.Transform, gambol.Animator)
    values = gambol.Properties(alpha=0.0, score=0)
    esper.create_entity(panel := gambol.Transform(), values, clock := gambol.Clock())
    esper.create_entity(camera := gambol.Transform())
    handles = runtime.load(json.loads((SAMPLES / "0.3" / "saved_sequences.json").read_text()))
    assert (clock.speed, values["alpha"], panel.position.y, sprite.frame.rect[0]) == (0.5, 0.5, 1, 64)
    tick(0.25)
    assert (values["alpha"], panel.position.y, place.position.x, sprite.frame.rect[0]) == approx((1, 2, 1, 80))
    assert tuple(camera.position) == approx((0.16994, -0.11448, 0.01789), abs=1e-5)
    tick(1.02)
    assert (values["score"], panel.position.y, tuple(camera.position)) == (10, 4, (0, 0, 0))
    tick(1.98)
    assert (values["alpha"], values["score"], place.position.x) == approx((0.5, 15, 4))
    assert [handle.done for handle in handles] == [False, True, True, True]


def test_a_saved_world_with_clips_from_elsewhere_and_a_key_that_a_curve_added_resumes(tmp_path):
    """It was saved 0.25 s after everything began, by a game that had no asset root and another working folder."""
    for file in (tmp_path / "Models" / "Hero.gltf", tmp_path / "Clips" / "Moves.gltf"):
        file.parent.mkdir()
        shutil.copy(SAMPLES / "0.1" / "Hero.gltf", file)
    model = gambol.load_model(tmp_path / "Models" / "Hero.gltf")
    mirrored, borrowing = animator_of(model), animator_of(model)
    lamp = esper.create_entity(place := gambol.Transform(), gambol.Identity(classes="lamp"))
    sequence = gambol.Sequence(owner=lamp).wait(0.5).to(lamp, "position.x", 4, 1)
    state = json.loads((SAMPLES / "0.3" / "saved_clips_and_keys.json").read_text())
    assert sequence in gambol.install().load(state, clips=[clip := gambol.mirror(model.clip("Walk"))])
    assert (mirrored.clip, borrowing.clip) == (clip, gambol.load_model(tmp_path / "Clips" / "Moves.gltf").clip("Walk"))
    tick(0.5)
    assert (abs(x_of(mirrored)), x_of(borrowing), place.position.x) == approx((3, 3, 1))
    assert esper.component_for_entity(lamp, gambol.Properties) == {"aim": (5, 2)}


def test_state_saved_in_a_one_shot_resumes():
    animator = animator_of(hero_model(), controller="Hero.cairnanimator")
    animator.load(stored("one_shot"))
    assert (animator.state, x_of(animator)) == ("Idle", approx(5))
    assert [(each.name, each.args) for each in tick(0.25)] == [("OnHit", (3,))]
    assert (x_of(animator), animator.get("Arms")) == approx((10, 0.5 * math.exp(-0.5)))


def test_state_saved_in_a_fade_from_a_mirrored_clip_resumes():
    model = hero_model()
    mirrored = gambol.mirror(model.clip("Walk"))
    walked = x_of(walker := animator_of(model, clip=mirrored))
    tick(0.75)
    walked = x_of(walker) - walked
    animator = animator_of(model)
    animator.load(stored("mirrored"), clips=[mirrored])
    tick(0.25)
    assert (abs(walked), x_of(animator)) == approx((3, (walked + 20) / 2))


def test_state_saved_just_after_a_jump_of_motion_matching_resumes():
    gambol.install(asset_root=SAMPLES / "0.3")
    animator = animator_of(gambol.load_model("Walker.gltf"), controller="Walker.cairnanimator")
    animator.load(json.loads((SAMPLES / "0.3" / "saved_match.json").read_text()))
    assert (animator.state, animator.clip.name, animator.time) == ("Move", "Walk", approx(0.2616, abs=1e-4))
    assert point(animator, "LeftFoot") == approx((0.1, 0, -0.035), abs=0.005)
    for state in ("Move", "Strafe"):
        animator.play(state)
        tick(2)
        before = components(1)[0].position.z
        tick(1)
        assert components(1)[0].position.z - before == approx(1, abs=0.25)
