import json
import math

import esper
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support.characters import animator_of, components, event, sliders, state, tick, way, x_of
from support.gltf_builder import GltfBuilder, keys
from support.shared import conformance_model

import gambol

MODEL = sliders(A=0, B=10, C=20, Ramp={0: 0, 1: 1}, Short={0: 0, 0.3: 1}, Pose={0: 5})


def machine(*transitions, states=None, **fields):
    states = states or [state("A"), state("B"), state("C")]
    controller = {"Parameters": {"Speed": 0, "Grounded": True}, "Triggers": ["Go"], "States": states}
    return animator_of(MODEL, controller=controller | {"Transitions": list(transitions), **fields})


def states_over(animator, dt, ticks):
    return "".join((tick(dt), animator.state)[1] for _ in range(ticks))


def test_the_example_that_the_format_comes_from_works_as_written(tmp_path):
    build = GltfBuilder()
    for x in 0, 10:
        build.clip(None, keys(0, "translation", {0: (x, 0, 0), 1: (x, 0, 0)}))
    build.node("Box")
    build.save(tmp_path / "Assets/Models/Hero.gltf")
    clip = "Assets/Models/Hero.gltf#Animation/"
    controller = {
        "Parameters": {"Speed": 0, "Grounded": True},
        "Start": "Idle",
        "States": [
            state("Idle", clip + "0", Loop=True),
            state("Walk", clip + "1", Loop=True, Events=[{"Time": 0.4, "Function": "OnFootstep"}]),
        ],
        "Transitions": [
            way("Idle", "Walk", "Speed > 0.1 and Grounded", Fade=0.2),
            way("Walk", "Idle", "Speed <= 0.1", Fade=0.2),
        ],
    }
    path = tmp_path / "Assets/Animators/Hero.cairnanimator"
    path.parent.mkdir()
    path.write_text(json.dumps(controller))
    gambol.install(asset_root=tmp_path)
    animator = animator_of(
        gambol.load_model("Assets/Models/Hero.gltf"), controller="Assets/Animators/Hero.cairnanimator"
    )
    animator.set("Speed", 0.1)
    tick(0.1)
    assert animator.state == "Idle"
    animator.set("Speed", 1)
    tick(0.1)
    assert (animator.state, x_of(animator)) == ("Walk", approx(5))
    assert [each.name for each in tick(0.3)] == ["OnFootstep"]


def test_a_tick_takes_the_first_transition_that_holds_and_then_advances():
    animator = machine(way("A", "B", "Speed > 5"), way("A", "C"), way("A", "B"), way("C", "B"))
    tick(0.25)
    assert (animator.state, animator.time) == ("C", 0.25)


def test_from_may_list_states_and_any_leaves_all_but_its_destination():
    assert states_over(machine(way(["A", "B"], "C"), way("C", "B")), 0.1, 3) == "CBC"
    plain, again = machine(way("Any", "B")), machine(way("Any", "B", Self=True))
    tick(0.25, 2)
    assert (plain.time, again.time) == (0.5, 0.25)


def test_after_waits_for_a_share_of_the_clip_and_counts_loops():
    assert states_over(machine(way("A", "B", After=0.7)), 0.1, 9) == "AAAAAAABB"
    assert states_over(machine(way("A", "B", After=2.5)), 0.5, 7) == "AAAAABB"
    late = machine(way("A", "B", "Speed > 0", After=0.7))
    tick(1.1)
    late.set("Speed", 1)
    assert states_over(late, 0.1, 1) == "B"


@pytest.mark.parametrize("loop", [False, True])
@pytest.mark.parametrize("speed", [1, -1])
def test_at_end_plays_the_rest_of_the_tick_in_the_next_state(loop, speed):
    animator = machine(way("A", "B", AtEnd=True), states=[state("A", Loop=loop, Speed=speed), state("B")])
    tick(1.25)
    assert (animator.state, animator.time) == ("B", 0.25)


def test_at_end_waits_for_its_condition_at_a_loops_next_seam_or_at_a_held_end():
    looping, held = (
        machine(way("A", "B", "Speed > 0", AtEnd=True), states=[state("A", Loop=loop), state("B")])
        for loop in (True, False)
    )
    tick(1.5)
    gambol.install().set_parameter([1, 2], "Speed", 1)
    tick(0.25)
    assert (looping.state, held.state, held.time) == ("A", "B", 0.25)
    tick(0.5)
    assert (looping.state, looping.time) == ("B", 0.25)


def test_a_ring_of_empty_clips_cannot_hang_a_tick():
    ring = [state("A", "Pose", Loop=False), state("B", "Pose"), {"Name": "C"}]
    animator = machine(*(way(*pair, AtEnd=True, Fade=0.1) for pair in ("AB", "BC", "CA")), states=ring)
    tick(1, 3)
    assert len(gambol.install().state_changes) <= 4 and math.isfinite(x_of(animator))


def test_an_endless_tick_through_a_ring_is_cut_short_and_reported():
    animator = machine(way("A", "B", AtEnd=True), way("B", "A", AtEnd=True))
    with pytest.raises(gambol.GambolError, match="transitions_per_tick"):
        tick(1e12)
    tick(0.1)
    assert x_of(animator) in (0, 10)


def test_a_trigger_is_spent_when_transitions_are_next_tried():
    animator = machine(way("A", "B", "Go and Speed > 0"), way("B", "C", "Go"))
    animator.trigger("Go")
    assert animator.get("Go") is True
    tick(0)
    animator.set("Speed", 1)
    assert states_over(animator, 0.1, 1) == "A" and animator.get("Go") is False
    animator.trigger("Go", hold=5)
    assert states_over(animator, 0.1, 3) == "BBB"


@pytest.mark.parametrize(("hold", "taken"), [(0.25, "A"), (0.35, "B")])
def test_a_held_trigger_waits_for_a_transition_to_use_it(hold, taken):
    animator = machine(way("A", "B", "Go", After=0.3))
    animator.trigger("Go", hold=hold)
    assert states_over(animator, 0.1, 6)[-1] == taken


@pytest.mark.parametrize("ticks", [1, 2, 30])
@pytest.mark.parametrize(("hold", "taken"), [(0.9, "A"), (1.1, "B")])
def test_a_hold_meets_a_clips_end_whatever_the_step(hold, taken, ticks):
    animator = machine(way("A", "B", "Go", AtEnd=True))
    animator.trigger("Go", hold=hold)
    assert states_over(animator, 1.5 / ticks, ticks)[-1] == taken


def test_every_layer_sees_a_trigger_once_even_one_that_has_just_been_played():
    ways = [way("A", "B", "Go"), way("B", "C", "Go")]
    upper = {"Name": "Upper", "States": [state("A"), state("B"), state("C")], "Transitions": ways}
    animator = machine(*ways, Layers=[upper])
    animator.play("B")
    animator.trigger("Go")
    seen = [(tick(0.1), animator.state + animator.layer("Upper").state)[1] for _ in range(3)]
    assert seen == ["BB", "CB", "CB"]


def test_play_changes_state_at_once_and_suspends_transitions_for_one_tick():
    animator = machine(way("B", "A"))
    animator.play("B")
    assert animator.state == "B" and states_over(animator, 0.1, 2) == "BA"
    animator.play("A", fade=1)
    assert (animator.time, animator.fading) == (0.1, False)
    animator.play("A", restart=True)
    assert animator.time == 0


def test_an_interrupted_fade_starts_from_the_present_pose():
    animator = machine(way("B", "C", "Go", Fade=1))
    animator.play("B", fade=1)
    tick(0.5)
    animator.trigger("Go")
    tick(0)
    assert (animator.state, x_of(animator)) == ("C", 5)
    tick(0.5)
    assert x_of(animator) == 12.5


@given(st.lists(st.tuples(st.integers(0, 4), st.floats(0.01, 1), st.floats(0, 0.4), st.booleans()), max_size=20))
def test_no_sequence_of_interruptions_makes_the_pose_jump(steps):
    esper.clear_database()
    animator = animator_of(gambol.sample_model(), clip="Run")
    renderer = components(1)[2]
    for clip, fade, dt, inertial in steps:
        before = renderer.palette.copy()
        animator.play(clip, fade=fade, restart=True, inertial=inertial)
        tick(0)
        assert renderer.palette == approx(before, abs=2e-5)
        tick(dt)


@given(st.lists(st.floats(0, 1), max_size=25), st.sampled_from([1, -1, 0.7]), st.sampled_from([0, 0.2, 0.45]))
def test_clocks_events_and_at_end_do_not_depend_on_how_time_is_cut(cuts, speed, fade):
    marks = [event(0, "Start"), event(0.125, "Early"), event(0.3, "Late")]
    states = [
        state("A", "Ramp", Events=[*marks, event(1, "End")]),
        state("B", "Short", Loop=False, Speed=1.5, Events=marks),
        state("C", "Short", Events=marks),
    ]
    ways = [
        way("A", "B", AtEnd=True, Fade=fade),
        way("B", "C", AtEnd=True, Fade=fade),
        way("C", "A", AtEnd=True, After=2),
    ]

    def run(moments):
        esper.clear_database()
        animator, fired = machine(*ways, states=states), []
        animator.speed = speed
        for start, dt in zip(moments, np.diff(moments), strict=False):
            fired += [(round(start + each.offset, 4), each.state, each.name) for each in tick(dt)]
        return animator.state, animator.time, x_of(animator), sorted(fired)

    whole, cut = run([0, 6.53]), run(np.array([0, *sorted(cuts), 1]) * 6.53)
    assert cut == (whole[0], approx(whole[1], abs=1e-5), approx(whole[2], abs=1e-4), whole[3]) and len(whole[3]) > 15


def expressions(leaves):
    def grow(inner):
        operators = st.sampled_from(["+", "-", "*", "/", "<", "<=", ">", ">=", "==", "!=", "and", "or"])
        return st.tuples(st.sampled_from(["-", "not"]), inner) | st.tuples(inner, operators, inner)

    return st.recursive(st.sampled_from(leaves), grow, max_leaves=10)


def written(tree):
    return tree if isinstance(tree, str) else "(" + " ".join(map(written, tree)) + ")"


def evaluated(tree, values):
    if isinstance(tree, str):
        return np.float64(values.get(tree, tree))
    if len(tree) == 2:
        return -evaluated(tree[1], values) if tree[0] == "-" else np.float64(not evaluated(tree[1], values))
    a, b = evaluated(tree[0], values), evaluated(tree[2], values)
    with np.errstate(all="ignore"):
        results = {"+": a + b, "-": a - b, "*": a * b, "/": a / b, "<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b}
    return np.float64((results | {"==": a == b, "!=": a != b, "and": bool(a and b), "or": bool(a or b)})[tree[1]])


@given(
    st.lists(expressions(["Speed", "Grounded", "Go", "0", "0.1", "2", "-2", "true"]), min_size=20, max_size=20),
    st.data(),
)
def test_compiled_conditions_agree_with_a_reference_evaluator(trees, data):
    esper.clear_database()
    for tree in trees:
        speed, grounded, go = data.draw(
            st.tuples(st.sampled_from([0, 0.1, -2, 2, 3.5, 1e308]), st.booleans(), st.booleans())
        )
        animator = machine(way("A", "B", written(tree)))
        animator.set("Speed", speed), animator.set("Grounded", grounded)
        if go:
            animator.trigger("Go")
        tick(0)
        assert (animator.state == "B") == bool(
            evaluated(tree, {"Speed": speed, "Grounded": grounded, "Go": go, "true": 1})
        )


@pytest.mark.parametrize("sign", ["<", "<=", ">", ">=", "==", "!="])
def test_a_comparison_is_exact_on_either_side_of_its_number(sign):
    for speed in math.nextafter(-0.1, -1), -0.1, math.nextafter(-0.1, 1), 1.7e308, -1.7e308:
        for tree in ("Speed", sign, "-0.1"), ("-0.1", sign, "Speed"):
            animator = machine(way("A", "B", f"Grounded and {written(tree)} and not Go"))
            animator.set("Speed", speed)
            tick(0)
            assert (animator.state == "B") == bool(evaluated(tree, {"Speed": speed}))


def test_a_states_speed_may_be_a_parameter():
    animator = machine(states=[state("A", Speed="Speed")])
    animator.set("Speed", 0.5)
    tick(0.5)
    assert (animator.time, animator.get("Speed"), animator.get("Grounded")) == (0.25, 0.5, True)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda a: a.set("Sped", 1), 'did you mean "Speed"'),
        (lambda a: a.set("Go", 1), "is a trigger"),
        (lambda a: a.set("Speed", math.nan), "finite"),
        (lambda a: a.set("Speed", "fast"), "finite"),
        (lambda a: a.set("Speed", 10**400), "finite"),
        (lambda a: a.set("Speed", 1, damping=-1), "damping"),
        (lambda a: a.trigger("Speed"), "is a parameter"),
        (lambda a: a.trigger("go"), 'did you mean "Go"'),
        (lambda a: a.play("b"), 'did you mean "B"'),
        (lambda a: a.play("B", layer="Top"), 'no layer "Top"'),
        (lambda a: setattr(a, "controller", {"States": [state("Fly")]}), 'no clip "Fly"'),
        (lambda a: gambol.install().set_parameter([1, 7], "Speed", 1), "entity 7 has no Animator"),
        (lambda a: gambol.install().set_parameter([1], "Speed", [1, 2]), "one for each"),
        (lambda a: gambol.install().set_parameter([1], "Speed", [math.nan]), "not NaN"),
    ],
)
def test_a_mistake_fails_at_its_call_and_changes_nothing(mistake, cause):
    animator = machine()
    before = gambol.install().checksum()
    with pytest.raises(gambol.GambolError, match=cause):
        mistake(animator)
    assert gambol.install().checksum() == before


def test_set_parameter_sets_a_crowd_whatever_their_controllers():
    crowd = [machine(), machine(Parameters={"Other": 1, "Speed": 0}), machine()]
    for values in [1.0, 2.0, 3.0], np.array([4, 5, 6]):
        gambol.install().set_parameter(np.array([3, 2, 1]), "Speed", values)
        assert [each.get("Speed") for each in crowd] == list(values)[::-1]
        crowd[0].controller = {"Parameters": {"Pad": 0, "Speed": 0}, "States": [state("B")]}


def test_a_controller_can_be_set_and_taken_away_later():
    animator = animator_of(MODEL, clip="C")
    animator.controller = {"Start": "B", "States": [state("A"), state("B")]}
    tick(0.1)
    assert (animator.state, x_of(animator)) == ("B", 10)
    animator.controller = None
    tick(0.1)
    assert (animator.controller, animator.clip.name, x_of(animator)) == (None, "B", 10)


def test_explain_says_why_each_transition_did_or_did_not_hold():
    animator = machine(
        way("Any", "C", "Go"),
        way("A", "C", AtEnd=True),
        way("A", "C", After=0.9),
        way("A", "B", "Speed > 0.1"),
        way("A", "C", "Speed > 0.2"),
    )
    animator.set("Speed", 0.5)
    tick(0.25)
    animator.set("Speed", 0)
    assert animator.explain().splitlines()[:7] == [
        "Base: in B, at 0.250 s",
        "  The last tick tried, from A:",
        "    Transitions[0] Any -> C: does not hold: `Go` is false (Go is not set)",
        "    Transitions[1] A -> C: does not hold: it waits for the clip's end (AtEnd)",
        "    Transitions[2] A -> C: does not hold: only 0 of the clip has played (After 0.9)",
        "    Transitions[3] A -> B: holds: `Speed > 0.1` is true (Speed = 0.5)",
        "    Transitions[4] A -> C: not tried, as an earlier one holds",
    ]
    animator.trigger("Go")
    assert "Any -> C: holds" in animator.explain()
    tick(0)
    assert "from B:\n    Transitions[0] Any -> C: holds: `Go` is true (Go is set)" in animator.explain()


def test_the_knight_runs_jumps_fights_and_dies_by_parameters_alone():
    once = {"Loop": False}
    controller = {
        "Parameters": {"Speed": 0, "Grounded": True, "Health": 1},
        "Triggers": ["Attack", "Hurt"],
        "States": [
            state("Idle"),
            state("Walk", "Walking_A"),
            state("Run", "Running_A"),
            state("Leap", "Jump_Start", **once),
            state("Air", "Jump_Idle"),
            state("Land", "Jump_Land", **once),
            state("Chop", "1H_Melee_Attack_Chop", Events=[event(0.5, "Hit")], **once),
            state("Stab", "1H_Melee_Attack_Stab", Events=[event(0.4, "Hit")], **once),
            state("Flinch", "Hit_A", **once),
            state("Dead", "Death_A", **once),
        ],
        "Transitions": [
            way("Any", "Dead", "Health <= 0", Fade=0.1),
            way("Any", "Flinch", "Hurt and Health > 0", Fade=0.05),
            way(["Idle", "Walk", "Run"], "Leap", "not Grounded", Fade=0.1),
            way("Leap", "Air", AtEnd=True, Fade=0.1),
            way("Air", "Land", "Grounded", Fade=0.1),
            way("Idle", "Chop", "Attack", Fade=0.1),
            way("Chop", "Stab", "Attack", After=0.7, Fade=0.1),
            way(["Land", "Chop", "Stab", "Flinch"], "Idle", AtEnd=True, Fade=0.2),
            way("Idle", "Walk", "Speed > 0.1", Fade=0.2),
            way("Walk", "Run", "Speed > 2", Fade=0.2),
        ],
    }
    knight = animator_of(gambol.load_model(conformance_model("KayKitKnight")), controller=controller)
    script = {
        10: lambda: knight.set("Speed", 3),
        60: lambda: (knight.set("Grounded", False), knight.set("Speed", 0)),
        120: lambda: knight.set("Grounded", True),
        200: lambda: knight.trigger("Attack"),
        220: lambda: knight.trigger("Attack", hold=1),
        400: lambda: knight.trigger("Hurt"),
        410: lambda: knight.set("Health", 0),
    }
    visited, hits = [], []
    for frame in range(540):
        script.get(frame, lambda: None)()
        hits += [each.state for each in tick(1 / 60)]
        visited += [change.state for change in gambol.install().state_changes]
    assert " ".join(visited) == "Idle Walk Run Leap Air Land Idle Chop Stab Idle Flinch Dead"
    assert hits == ["Chop", "Stab"] and knight.finished and knight.node_matrix("head")[3].y < 0.7


def test_the_first_open_transition_wins_among_many_states():
    random = np.random.default_rng(3)
    names = [f"S{number}" for number in range(60)]
    rules = [
        (random.choice(["Any", *names[::12]]).item(), random.choice(names[::6]).item(), int(random.integers(8)))
        for _ in range(40)
    ]
    transitions = [{"From": source, "To": to, "When": f"Speed == {value}"} for source, to, value in rules]
    gambol.install()
    controller = {"Parameters": {"Speed": 0}, "States": [{"Name": each} for each in names], "Transitions": transitions}
    animator = esper.component_for_entity(gambol.spawn(gambol.sample_model(), controller=controller), gambol.Animator)
    for speed in random.integers(8, size=100).tolist():
        now = animator.state
        opened = (to for source, to, value in rules if value == speed and source in (now, "Any" * (to != now)))
        animator.set("Speed", speed)
        esper.process(0.01)
        assert animator.state == next(opened, now)
