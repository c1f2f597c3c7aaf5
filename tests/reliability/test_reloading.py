import json

import pytest
from pytest import approx
from support.characters import animator_of, state, tick, way, x_of
from support.gltf_builder import GltfBuilder, keys

import gambol


@pytest.fixture
def folder(tmp_path):
    gambol.install(asset_root=tmp_path)
    write_model(tmp_path / "Hero.glb", Idle=1, Walk=10)
    write_model(tmp_path / "Moves.glb", Dance=100)
    write_controller(tmp_path, state("Idle"), state("Walk"), state("Dance", "Moves.glb#Animation/Dance"))
    return tmp_path


def write_model(path, **clips):
    build = GltfBuilder()
    build.node("Box")
    for name, far in clips.items():
        build.clip(name, keys(0, "translation", {0: (0, 0, 0), 1: (far, 0, 0)}))
    build.save(path)


def write_controller(folder, *states, **fields):
    (folder / "Hero.cairnanimator").write_text(json.dumps({"Parameters": {"Speed": 0}, "States": states} | fields))


def hero(**options):
    return animator_of(gambol.load_model("Hero.glb"), **options or {"controller": "Hero.cairnanimator"})


def test_a_changed_controller_keeps_state_time_and_parameters_by_name(folder):
    walker, dancer = hero(), hero()
    walker.play("Walk"), walker.set("Speed", 3), dancer.play("Dance")
    tick(0.25)
    assert gambol.install().reload() == ([], [])
    ways = [way("Walk", "Idle", "Speed > New")]
    write_controller(
        folder, state("Walk", Speed=2), state("Idle"), Start="Idle", Parameters={"New": 5, "Speed": 0}, Transitions=ways
    )
    assert gambol.install().reload().entities == [1, 2]
    assert (walker.state, walker.time, walker.get("Speed"), walker.get("New")) == ("Walk", 0.25, 3, 5)
    tick(0.25)
    assert (x_of(walker), dancer.state) == (approx(7.5), "Idle")


def test_changed_clips_are_picked_up_wherever_they_are_played(folder):
    crowd = [hero(), hero(), hero(clip="Walk"), hero(clip="Moves.glb#Animation/0")]
    crowd[1].play("Dance")
    crowd[2].add_event("Walk", 0.4, "Step")
    tick(0.25)
    write_model(folder / "Hero.glb", Extra=0, Walk=20, Idle=2)
    write_model(folder / "Moves.glb", Dance=200)
    assert gambol.install().reload().entities == [1, 2, 3, 4]
    assert [each.name for each in tick(0.25)] == ["Step"]
    assert [x_of(each) for each in crowd] == approx([1, 100, 10, 100])
    assert gambol.install().reload() == ([], [])


def test_clips_are_picked_up_from_a_model_whose_nodes_have_changed_too(folder):
    write_controller(folder, state("Idle"), Layers=[{"Name": "Upper", "Mask": ["Box"], "States": [state("Walk")]}])
    animator, build = hero(), GltfBuilder()
    _, box = build.chain("NewParent", "Box")
    for name in "Idle", "Walk":
        build.clip(name, keys(box, "translation", {0: (0, 0, 0), 1: (40, 0, 0)}))
    build.save(folder / "Hero.glb")
    assert gambol.install().reload() == ([1], [])
    tick(0.5)
    assert x_of(animator) == 20


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "Hero.cairnanimator").write_text("{"), "Hero.cairnanimator"),
        (lambda folder: write_controller(folder, state("Fly")), 'no clip "Fly"'),
        (lambda folder: (folder / "Moves.glb").write_bytes(b"glTF"), "Moves.glb"),
        (lambda folder: (folder / "Hero.glb").unlink(), "Hero.glb"),
    ],
)
def test_a_broken_file_leaves_the_old_one_running_and_is_reported(folder, damage, cause, caplog):
    animator = hero()
    damage(folder)
    for _ in range(2):
        entities, (error,) = gambol.install().reload()
        assert not entities and cause in str(error)
    tick(0.5)
    assert x_of(animator) == 0.5 and len([message for message in caplog.messages if cause in message]) == 1
