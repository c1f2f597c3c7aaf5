import json

import esper
import numpy as np
import pytest
from pyglm import glm
from pytest import approx
from support.characters import animator_of, components, event, sliders, state, tick, way, x_of
from support.gltf_builder import GltfBuilder, keys
from support.props import placed, playing, ramp

import gambol
from gambol.testing import fresh_world

MODEL = sliders(A=0, B=10, C=20, Go={0: 0, 1: 1})
BUSY = {
    "Parameters": {"Speed": 1, "Armed": True},
    "Triggers": ["Jump"],
    "States": [
        {"Name": "Move", "Blend": {"X": "Speed", "Clips": [{"Clip": "Walk", "X": 1}, {"Clip": "Run", "X": 3}]}},
        state("Jump", Loop=False, Events=[event(0.2, "Leap")]),
        state("Idle"),
    ],
    "Transitions": [
        way("Any", "Jump", "Jump", After=0.2, Fade=0.4),
        way("Jump", "Move", AtEnd=True, Fade=0.3, Mode="Inertial"),
    ],
    "Layers": [{"Name": "Upper", "Mask": ["Chest"], "States": [{"Name": "None"}, state("Wave")]}],
}


def busy_animator(inertial):
    animator = animator_of(gambol.sample_model(), controller=BUSY)
    animator.root_motion, animator.speed = True, 0.9
    animator.play("Idle", fade=1), animator.play("Wave", fade=1, layer="Upper")
    tick(0.2)
    animator.play("Move", fade=0.8, inertial=inertial)
    animator.set("Speed", 3, damping=0.5)
    tick(0.1)
    animator.trigger("Jump", hold=1)
    animator.node("Head").euler = (0, 20, 0)
    return animator


def future(animator):
    frames = []
    for _ in range(20):
        fired = tick(0.1)
        frames.append(
            (fired, animator.state, [animator.node_matrix(node) for node in ("Head", "LeftHand", "LeftFoot")])
        )
    return frames


@pytest.mark.parametrize("inertial", [False, True])
def test_a_restore_rewinds_at_once_fires_nothing_and_replays_bit_for_bit(inertial):
    animator, runtime = busy_animator(inertial), gambol.install()
    renderer = components(1)[2]
    snapshot, checksum, vertices = runtime.snapshot(), runtime.checksum(), renderer.primitives[0].positions.copy()
    first, after = future(animator), runtime.checksum()
    for _ in range(2):
        animator.controller, runtime.time_scale = None, 0
        assert not runtime.restore(snapshot)
        assert (runtime.checksum(), runtime.events, runtime.ticks) == (checksum, [], 2)
        assert np.array_equal(renderer.primitives[0].positions, vertices)
        assert (future(animator), runtime.checksum()) == (first, after)


def test_the_checksum_sees_every_kind_of_state():
    animator, runtime = busy_animator(False), gambol.install()
    parent = esper.create_entity(gambol.Transform())
    esper.add_component(1, gambol.IK(look := gambol.LookAt("Head", (1, 1, 1))))
    transform, snapshot, before = components(1)[0], runtime.snapshot(), runtime.checksum()
    changes = [
        lambda: animator.set("Armed", False),
        lambda: animator.reset_trigger("Jump"),
        lambda: animator.seek(0.01),
        lambda: animator.play("None", layer="Upper"),
        lambda: animator.node("Head").release(),
        lambda: setattr(animator, "speed", 2),
        lambda: setattr(transform, "scale", 2),
        lambda: setattr(transform, "parent", parent),
        lambda: setattr(look, "target", parent),
        lambda: setattr(look, "weight", 0.5),
        lambda: setattr(runtime, "time_scale", 2),
    ]
    for change in changes:
        change()
        assert runtime.checksum() != before
        runtime.restore(snapshot)
        assert runtime.checksum() == before


def test_restore_returns_the_entities_created_or_deleted_since_and_leaves_them_be():
    kept, _ = animator_of(MODEL, clip="Go"), animator_of(MODEL, clip="Go", position=(5, 0, 0))
    child = esper.create_entity(below := gambol.Transform((0, 1, 0), parent=2))
    snapshot = gambol.install().snapshot()
    esper.delete_entity(2)
    tick(0.25)
    new = animator_of(MODEL, clip="Go")
    tick(0.25)
    changes = gambol.install().restore(snapshot)
    assert (changes, changes.created, changes.deleted) == ({2, 4}, {4}, {2}) and esper.entity_exists(child)
    assert (kept.time, new.time, below.parent, below.world_position) == (0, 0.25, None, glm.vec3(5, 1, 0))


def test_a_restore_puts_attachments_back():
    animator_of(MODEL, clip="Go"), animator_of(MODEL, clip="B")
    esper.create_entity(prop := gambol.Transform(), attachment := gambol.Attachment(1, "Box"))
    tick(0.5)
    snapshot = gambol.install().snapshot()
    for attachment.entity in 2, None:
        tick(0.25)
        gambol.install().restore(snapshot)
        assert (attachment.entity, prop.position.x, prop.world_position.x) == (1, 0, 0.5)


def test_a_restore_undoes_a_pick_up_and_a_drop():
    runtime, _ = gambol.install(), animator_of(MODEL, clip="B")
    sword = esper.create_entity(prop := gambol.Transform((0, 0, 5)))
    lying, lying_checksum = runtime.snapshot(), runtime.checksum()
    esper.add_component(sword, gambol.Attachment(1, "Box"))
    held, held_checksum = runtime.snapshot(), runtime.checksum()
    runtime.restore(lying)
    assert (prop.world_position.x, runtime.checksum(), esper.has_component(sword, gambol.Attachment)) == (
        0,
        lying_checksum,
        False,
    )
    components(1)[0].parent = sword
    runtime.restore(held)
    assert (prop.world_position.x, runtime.checksum(), esper.has_component(sword, gambol.Attachment)) == (
        10,
        held_checksum,
        True,
    )


def test_a_restore_undoes_a_change_of_model():
    animator, runtime = animator_of(MODEL, clip="B"), gambol.install()
    snapshot = runtime.snapshot()
    animator.model = components(1)[2].model = gambol.sample_model()
    runtime.restore(snapshot)
    tick(0.1)
    assert components(1)[2].bounds.minimum.x == 10


def test_a_restore_from_a_callback_drops_the_rest_of_that_tick():
    animator, runtime, heard = animator_of(MODEL, clip="Go"), gambol.install(), []
    snapshot = runtime.snapshot()
    animator.add_event("Go", 0.1, "Die"), animator.add_event("Go", 0.2, "Hit")
    animator.on("Die", lambda _: runtime.restore(snapshot)), animator.on("Hit", heard.append)
    tick(0.5)
    assert (animator.time, heard) == (0, [])


def test_a_loop_turned_off_under_a_controller_is_saved():
    original, resumed = (animator_of(MODEL, controller={"States": [state("Go")]}) for _ in range(2))
    original.loop = False
    resumed.load(original.save())
    tick(1.5)
    assert resumed.finished


def test_a_snapshot_belongs_to_its_own_world():
    runtime = gambol.install()
    snapshot = runtime.snapshot()
    esper.switch_world("other")
    for wrong in gambol.install(), runtime:
        with pytest.raises(gambol.GambolError, match="world"):
            wrong.restore(snapshot)


def test_results_depend_neither_on_threads_nor_on_the_other_entities():
    def run(threads, others):
        esper.switch_world(f"{threads} {others}")
        gambol.install(threads=threads)
        crowd = [gambol.spawn(gambol.sample_model(), clip=n % 5) for n in range(others)]
        busy = gambol.spawn(gambol.sample_model(), controller=BUSY)
        components(busy)[1].play("Jump", fade=1)
        tick(0.13, 3)
        return [components(entity)[2].primitives[0].positions.tobytes() for entity in [busy, *crowd[::37]]]

    alone, crowded = run(1, 0), run(1, 900)
    assert run(3, 900) == crowded and crowded[0] == alone[0]


@pytest.mark.parametrize("inertial", [False, True])
def test_saved_state_resumes_bit_for_bit_through_json(inertial):
    original = busy_animator(inertial)
    saved = json.loads(json.dumps(original.save(), allow_nan=False))
    expected = future(original)
    esper.switch_world("loaded")
    resumed = animator_of(gambol.sample_model(), controller=BUSY)
    resumed.load(saved)
    assert resumed.save() == saved and future(resumed) == expected


def test_a_blend_resumes_with_the_weights_that_it_had():
    original, resumed = (animator_of(gambol.sample_model(), controller=BUSY) for _ in range(2))
    original.set("Speed", 2.5)
    tick(0.1)
    resumed.load(original.save())
    tick(0.1)
    assert resumed.layer(0).clip_weights == {"Walk": 0.25, "Run": 0.75} and resumed.time == original.time


def test_saved_state_works_without_a_controller():
    original, resumed = animator_of(MODEL, clip="Go"), animator_of(MODEL)
    original.loop = False
    original.play("B", fade=1)
    tick(0.25)
    resumed.load(original.save())
    tick(0.25)
    assert (resumed.clip.name, resumed.loop, x_of(resumed)) == ("B", False, approx(5.25))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda saved: saved.update(version=99), "version is 99"),
        (lambda saved: saved.update(speed=float("nan")), "speed"),
        (lambda saved: saved.pop("playback"), "playback"),
        (lambda saved: saved["playback"]["layers"]["Base"]["current"].update(state="Mvoe"), 'did you mean "Move"'),
        (lambda saved: saved["playback"]["layers"]["Base"]["fade"]["poses"][0].pop(), "another model"),
    ],
)
def test_saved_state_that_does_not_fit_is_refused_and_changes_nothing(damage, cause):
    animator = busy_animator(False)
    saved = animator.save()
    damage(saved)
    tick(0.1)
    before = gambol.install().checksum()
    with pytest.raises(gambol.AssetError, match=cause):
        animator.load(saved)
    assert gambol.install().checksum() == before


@pytest.mark.parametrize(("key", "value"), [("name", "\ud800"), ("file", "Moves.glb#Animation/0"), ("file", "a.json")])
def test_saved_state_that_names_no_clip_is_refused(tmp_path, key, value):
    gambol.install(asset_root=tmp_path)
    build = GltfBuilder()
    build.clip("Go", keys(build.node("Box"), "scale", {0: (1, 1, 1)}))
    build.save(tmp_path / "Moves.glb"), (tmp_path / "a.json").write_text('{"Keyframes": []}')
    animator = animator_of(sliders(Go=1), clip="Go")
    saved = animator.save()
    saved["playback"]["layers"]["Base"]["current"]["clip"][key] = value
    with pytest.raises(gambol.AssetError, match="saved animator state"):
        animator.load(saved | {"\ud800": 0} if key == "name" else saved)


def test_a_curve_player_that_had_not_ticked_has_not_landed_after_a_restore():
    runtime, (entity, _) = gambol.install(), placed(gambol.Identity(classes="red"))
    playing(ramp("mood", (0, 0.0), (1, 1.0)), selector=".red")
    snapshot, checksum = runtime.snapshot(), runtime.checksum()
    runtime.restore(snapshot)
    assert runtime.checksum() == checksum and not esper.has_component(entity, gambol.Properties)


def test_a_child_of_two_dead_ancestors_stays_where_the_snapshot_had_it():
    runtime, (top, _) = gambol.install(), placed(position=(1, 0, 0))
    middle, _ = placed(position=(10, 0, 0), parent=top)
    _, child = placed(position=(100, 0, 0), parent=middle)
    snapshot = runtime.snapshot()
    esper.delete_entity(top), esper.delete_entity(middle), tick(0)
    runtime.restore(snapshot)
    assert (child.parent, child.position.x) == (None, approx(111))


def test_a_prop_whose_bearer_died_on_a_mount_lands_on_the_same_bits_after_a_restore():
    def landing(*, is_rewound):
        with fresh_world() as runtime:
            mount, rider = (gambol.spawn(gambol.sample_model(), clip="Run", scale=(1, 2, 3)) for _ in range(2))
            esper.add_component(rider, gambol.Attachment(mount, "Head"))
            prop = esper.create_entity(transform := gambol.Transform((1, 2, 3)), gambol.Attachment(rider, "LeftHand"))
            tick(0.3)
            snapshot = runtime.snapshot()
            esper.delete_entity(rider, immediate=True)
            tick(0)
            if is_rewound:
                runtime.restore(snapshot)
            return prop, transform.world_matrix

    assert landing(is_rewound=True) == landing(is_rewound=False)
