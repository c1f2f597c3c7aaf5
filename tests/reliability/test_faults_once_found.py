"""What the mutation run and the random games have found, each at its smallest."""

import esper
import pytest
from pytest import approx
from support.characters import animator_of, sliders, tick
from support.gltf_builder import GltfBuilder, keys
from support.props import placed, playing, ramp

import gambol


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("levels", [1, 12])
def test_root_motion_that_overflows_is_refused_and_the_clip_still_plays(levels):
    build = GltfBuilder()
    root = build.node("Root", parent=build.chain(*"abcdefghijkl"[:levels], scale=(1e38, 1e38, 1e38))[-1])
    build.clip("Go", keys(root, "translation", {0: (0, 0, 0), 1: (100, 0, 0)}))
    animator = animator_of(gambol.load_model(build.glb()), clip="Go")
    with pytest.raises(gambol.AssetError, match="has no root motion"):
        animator.root_motion = True
    tick(0.5)
    assert (animator.root_motion, animator.time) == (False, 0.5)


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


def test_odd_paths_get_our_own_errors():
    with pytest.raises(gambol.UnknownNameError):
        gambol.bind({"spot": gambol.Transform().world_position}, "spot.é")
    with pytest.raises(gambol.ArgumentError):
        gambol.bind(gambol.IK(), "constraints").set(2.0)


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
