"""A Match state among the other features, on the sample's three loops."""

import json
import pickle
import re
import runpy
import sys

import esper
import numpy as np
import pytest
from pyglm import glm
from pytest import approx
from support.characters import animator_of, event, sliders, state, tick, way
from support.command_line import gambol_command
from support.shared import CHECKOUT, conformance_model
from support.steering import LOOPS, match_state, matcher, matching, random_course, steer, travel

import gambol

DT = 1 / 60
WALK, RUN = 1.2, 3.5


def velocity_of(transform, ticks=60):
    before = glm.vec3(transform.world_position)
    tick(DT, ticks)
    return tuple((transform.world_position - before).xz / (ticks * DT))


def pose_of(animator):
    return animator.node_matrices[:, 3, :3].copy()


def longest_step(animator, ticks):
    poses = [pose_of(animator), *(tick(DT) or pose_of(animator) for _ in range(ticks))]
    return np.linalg.norm(np.diff(poses, axis=0), axis=2).max()


def test_loops_that_play_in_place_are_enough_to_steer_by():
    entities = [matcher(rotation=(0, 50 * number, 0))[0] for number in range(6)]
    journeys = travel(entities, [random_course(seed, [WALK, RUN], 30) for seed in range(6)], 30)
    errors, drifts = journeys.velocity_errors()
    assert errors.max() < 0.25 and drifts.max() < 0.05 and journeys.heading_errors(strafing=False).max() < 20


@pytest.mark.parametrize(("speed", "clip"), [(0, "Idle"), (WALK, "Walk"), (RUN, "Run"), (1e300, "Run")])
def test_it_plays_the_clip_for_the_speed(speed, clip):
    _, transform, animator = matcher()
    steer(animator, 0, speed)
    tick(DT, 180)
    assert (animator.state, animator.clip.name, animator.fading, animator.finished) == ("Move", clip, False, False)
    assert animator.layer(0).clip_weights == {name: name == clip for name in LOOPS}
    assert f"It plays {clip} at {animator.time:.3f} s" in animator.explain() and "cost of pose" in animator.explain()
    assert velocity_of(transform)[1] < 2 * RUN


@pytest.mark.parametrize("scale", [0.5, (-1, 1, 1)])
def test_the_velocity_is_the_worlds_under_any_parent(scale):
    parent = esper.create_entity(gambol.Transform(rotation=(0, 120, 0), scale=scale))
    _, transform, animator = matcher(parent=parent)
    steer(animator, 0.6, -0.8)
    tick(DT, 180)
    assert velocity_of(transform) == approx((0.6, -0.8), abs=0.1)


def test_the_length_of_a_tick_changes_neither_the_clips_nor_the_path():
    ends = []
    for rate in (1, 30, 144):
        esper.switch_world(f"at {rate}")
        _, transform, animator = matcher()
        for velocity in ((0, WALK), (RUN, 0), (0, -WALK)):
            steer(animator, *velocity)
            tick(1 / rate, 2 * rate)
        ends.append((animator.clip.name, approx(animator.time, abs=0.02), approx(tuple(transform.position), abs=0.05)))
    assert ends == [(animator.clip.name, animator.time, tuple(transform.position))] * 3


def test_without_root_motion_it_walks_in_place():
    animator = animator_of(gambol.sample_model(), controller=matching())
    steer(animator, 0, WALK)
    tick(DT, 180)
    assert animator.clip.name == "Walk" and glm.length(animator.node_matrix("Hips")[3].xz) < 0.1
    assert tuple(esper.component_for_entity(1, gambol.Transform).position) == (0, 0, 0)


def test_with_a_facing_it_turns_on_the_spot():
    _, transform, animator = matcher(controller=matching(match_state(Facing="Facing")))
    animator.set("Facing", 450)
    tick(DT, 240)
    assert transform.euler.y == approx(90, abs=3) and glm.length(transform.position) < 0.05


@pytest.mark.parametrize("speed", [0, -1])
def test_it_holds_still_at_no_speed_and_never_plays_backwards(speed):
    _, transform, animator = matcher()
    steer(animator, 0, RUN)
    tick(DT, 180)
    animator.speed, time = speed, animator.time
    assert velocity_of(transform) == (0, 0) and animator.time == time
    animator.speed = 0.5
    assert velocity_of(transform, 120) == approx((0, RUN / 2), abs=0.2)


def test_an_entity_of_no_size_and_an_endless_tick_do_no_lasting_harm():
    _, transform, animator = matcher(scale=0)
    steer(animator, 1e300, -1e300)
    tick(DT, 30)
    transform.scale = 1
    with pytest.raises(gambol.GambolError, match="transitions_per_tick"):
        tick(1e6)
    transform.position = (0, 0, 0)
    steer(animator, WALK, 0)
    tick(DT, 180)
    assert velocity_of(transform) == approx((WALK, 0), abs=0.1)


@pytest.mark.parametrize("mode", ["Crossfade", "Inertial"])
def test_transitions_leave_and_enter_it_smoothly(mode):
    ways = [
        way("Move", "Wave", "Facing > 0", Fade=0.3, Mode=mode),
        way("Wave", "Move", "Facing < 0", Fade=0.3, Mode=mode),
    ]
    _, transform, animator = matcher(controller=matching(match_state(), state("Wave"), Transitions=ways))
    steer(animator, 0, WALK)
    tick(DT, 120)
    steady = longest_step(animator, 60)
    for facing, name in ((1, "Wave"), (-1, "Move")):
        animator.set("Facing", facing)
        assert longest_step(animator, 25) < 2.5 * steady and animator.state == name
    animator.play("Move", 0.3, restart=True, inertial=mode == "Inertial")
    assert longest_step(animator, 90) < 2.5 * steady
    assert velocity_of(transform) == approx((0, WALK), abs=0.1)


def test_it_is_entered_at_the_speed_that_the_character_has():
    _, transform, animator = matcher(controller=matching(match_state(), match_state(name="Again")))
    steer(animator, 0, RUN)
    tick(DT, 180)
    animator.play("Again")
    assert animator.clip.name == "Run" and velocity_of(transform, 12) == approx((0, RUN), abs=0.3)


def test_layers_and_one_shots_play_over_it_and_it_plays_on_a_layer():
    arm = {"Name": "Arm", "Mask": "RightUpperArm", "States": [state("Wave")]}
    legs = {"Name": "Legs", "States": [match_state()]}
    below, above = matcher(controller=matching(Layers=[arm])), matcher(controller=matching(state("Hit"), Layers=[legs]))
    for _, _, animator in (below, above):
        steer(animator, WALK, 0)
    tick(DT, 180)
    below[2].play_once("Attack", mask="Chest")
    assert [velocity_of(below[1], 30), velocity_of(above[1])] == [approx((WALK, 0), abs=0.1)] * 2
    assert above[2].layer("Legs").clip.name == "Walk"


def test_events_fire_as_the_clip_that_plays_passes_them():
    move = match_state(Mirror=True) | {
        "Events": [event(0.3, "OnPass")],
        "Windows": [{"Name": "Late", "Phase": [0.5, 1]}],
    }
    _, _, animator = matcher(controller=matching(move))
    animator.add_event("Walk", 0.1, "OnStep")
    animator.add_event("Run", 0.1, "OnDash")
    steer(animator, 0, WALK)
    tick(DT, 120)
    names, was_open = [], set()
    for _ in range(540):  # ten strides
        names += [each.name for each in tick(DT)]
        was_open.add("Late" in animator.windows)
    assert [names.count(name) for name in ("OnStep", "OnPass", "OnDash")] == approx([10, 10, 0], abs=1)
    assert was_open == {False, True}


def test_an_override_is_searched_in_place_of_its_clip():
    _, transform, animator = matcher(overrides={"Run": "Walk"})
    steer(animator, 0, RUN)
    tick(DT, 180)
    assert animator.clip.name == "Walk" and velocity_of(transform)[1] < 2 * WALK


def test_a_warp_is_refused():
    with pytest.raises(gambol.ArgumentError, match='"Move" is a Match'):
        matcher()[2].warp_to((1, 0, 1))


def test_a_very_long_clip_meets_the_limit_before_it_is_sampled():
    model = gambol.sample_model()
    clip = gambol.Clip.from_arrays(model, [0, 1e10], translations={"Hips": [(0, 1, 0), (0, 1, 1e10)]})
    with pytest.raises(gambol.AssetError, match="decoded_bytes"):
        gambol.Animator(model, controller=matching(match_state([clip])))


def test_characters_share_one_database_whatever_else_differs():
    animators = [matcher()[2], animator_of(gambol.sample_model(), controller=matching(match_state(name="Other")))]
    animators[0].play_once("Wave")
    assert animators[0]._instance.database_of(0) is animators[1]._instance.database_of(0)


@pytest.mark.parametrize("how", ["snapshot", "animator", "world", "pickle"])
def test_it_resumes_bit_for_bit_in_the_middle_of_a_jump(how):
    def start():
        return matcher(*originals, plant=True)[1:]

    def finish():
        steer(animator, -WALK, 0)
        tick(DT, 60)
        return gambol.install().checksum(), animator.node_matrices.tobytes()

    model = gambol.sample_model()
    originals = (
        model,
        gambol.Animator(model, controller=matching(match_state([*model.clips[:3]], Mirror=True))).controller,
    )
    transform, animator = start()
    steer(animator, 0, RUN)
    while "It jumped" not in animator.explain():
        tick(DT)
    tick(DT)
    runtime = gambol.install()
    snapshot, place = runtime.snapshot(), (glm.vec3(transform.position), glm.quat(transform.rotation))
    own, whole = json.loads(json.dumps([animator.save(), runtime.save()]))
    expected = finish()
    if how == "snapshot":
        runtime.restore(snapshot)
    else:
        esper.switch_world("resumed")
        originals = pickle.loads(pickle.dumps(originals)) if how == "pickle" else originals
        transform, animator = start()
        gambol.install().load(whole)
    if how == "animator":
        tick(0.5)
        transform.position, transform.rotation = place
        animator.load(own)
        assert np.frombuffer(finish()[1], np.float32) == approx(np.frombuffer(expected[1], np.float32), abs=1e-4)
    else:
        assert finish() == expected


def test_a_reload_keeps_the_clip_that_plays_by_its_name(tmp_path):
    path = tmp_path / "Hero.cairnanimator"
    path.write_text(json.dumps(matching()))
    _, transform, animator = matcher(controller=path)
    steer(animator, 0, WALK)
    tick(DT, 150)
    before = animator.clip.name, animator.time
    path.write_text(json.dumps(matching(match_state(["Run", "Idle", "Jump", "Walk"], Mirror=True))))
    assert gambol.install().reload().entities == [1] and (animator.clip.name, animator.time) == before
    for move in (state("Move", "Run"), match_state(["Idle", "Walk"])):
        path.write_text(json.dumps(matching(move)))
        assert gambol.install().reload() == ([1], [])
        tick(DT, 120)
    assert velocity_of(transform) == approx((0, WALK), abs=0.1)


@pytest.mark.parametrize("every", ["*", "#Animation/*", "Loops.glb#Animation/*"])
def test_a_star_is_every_clip_of_the_model_or_of_a_file(every, tmp_path):
    gambol.save_model(tmp_path / "Loops.glb", gambol.sample_model())
    gambol.install(asset_root=tmp_path)
    _, _, animator = matcher(controller=matching(match_state([every])))
    assert [*animator.layer(0).clip_weights] == [clip.name for clip in gambol.sample_model().clips]
    with pytest.raises(gambol.AssetError, match="only in a Match" if ".glb" in every else 'no clip "\\*"'):
        matcher(controller=matching(state("Move", every)))


def test_an_animal_matches_by_its_hind_feet():
    fox = gambol.load_model(conformance_model("Fox"))
    _, transform, animator = matcher(fox, matching(match_state("*")), scale=0.01)
    steer(animator, -0.8, 0)
    tick(DT, 240)
    assert velocity_of(transform) == approx((-0.8, 0), abs=0.2) and transform.euler.y == approx(-90, abs=10)


@pytest.mark.parametrize(
    ("move", "message"),
    [
        (match_state(["Walk", "Run"], Mirror=True), r"States\[0\].Match: too little data: its clips last 1.5 s"),
        (match_state(["Idle", "Wave"]), "Match: too little data: none of its clips travels"),
        (match_state([]), "Clips: a Match needs clips"),
        (match_state(["Idle", "Wlak"]), r'Clips\[1\]: .*did you mean "Walk"'),
        (match_state(Velocity="VX"), "Velocity: needs two parameters"),
        (match_state(Velocity=["VX", "Vz"]), r'Velocity\[1\]: no parameter "Vz"; did you mean "VZ"'),
        (match_state(Facing=90), "Facing: expected text"),
        (match_state(Weights={"Pose": 0}), "Weights.Pose: expected a number from 0.01 to 100"),
        (match_state(Weights={"Path": 1}), 'no key "Path"'),
        ({"Name": "Move", "Match": {}}, '"Clips" is missing'),
        (match_state() | {"Clip": "Walk"}, "not both"),
        (match_state() | {"Loop": False}, "a Match never ends"),
    ],
)
def test_a_mistake_is_named_at_load(move, message):
    with pytest.raises(gambol.AssetError, match=message):
        matcher(controller=matching(move))


def test_a_rig_with_no_feet_is_refused_at_load():
    with pytest.raises(gambol.AssetError, match=r"States\[0\].Match: .* has no feet"):
        matcher(sliders(Slide={0: 0, 9: 9}), matching(match_state("*")))


def test_check_and_graph_know_it(tmp_path):
    gambol.save_model(model := tmp_path / "Hero.glb", gambol.sample_model())
    states = match_state("Hero.glb#Animation/*", Mirror=True, Facing="Facing"), match_state(["Walk"], "Short")
    path = tmp_path / "Hero.cairnanimator"
    path.write_text(json.dumps(matching(*states, Transitions=[way("Move", "Short", AtEnd=True)])))
    status, _, err = gambol_command("check", path, "--model", model)
    assert status == 1 and "States[1].Match: too little data" in err and "a Match has no end" in err
    status, out, _ = gambol_command("graph", path)
    assert status == 0 and "match by VX and VZ facing Facing of Hero.glb" in out and "mirror images" in out


def test_the_example_runs_on_the_sample(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["motion_matching.py"])
    runpy.run_path(CHECKOUT / "examples" / "motion_matching.py", run_name="__main__")
    assert re.findall(r" in (\w+)", capsys.readouterr().out) == ["Idle", "Walk", "Walk", "Run", "Run", "Idle"]
