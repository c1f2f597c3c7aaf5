"""A save finds the very clip that was playing, wherever the game's folder is."""

import json

import esper
import pytest
from support.characters import animator_of, sliders, tick, x_of
from support.gltf_builder import GltfBuilder, keys

import gambol


def write_moves(path):
    build = GltfBuilder()
    build.clip("Go", keys(build.node("Box"), "translation", {0: (0, 0, 0), 1: (8, 0, 0)}))
    path.parent.mkdir(parents=True)
    path.write_bytes(build.glb())


def animator_in(root, **options):
    esper.switch_world(str(root))
    gambol.install(asset_root=root)
    return animator_of(sliders(Go=0), **options)


@pytest.mark.parametrize("file", ["Clips/Moves.glb", "../Shared/Moves.glb"])
def test_a_save_loads_after_the_games_folder_has_moved(tmp_path, file):
    (tmp_path / "old" / "assets").mkdir(parents=True)
    write_moves(tmp_path / "old" / "assets" / file)
    animator = animator_in(tmp_path / "old" / "assets", clip=f"{file}#Animation/Go")
    tick(0.25)
    saves = json.dumps([animator.save(), gambol.install().save()])
    assert tmp_path.name not in saves
    (tmp_path / "old").rename(tmp_path / "new")
    animator = animator_in(tmp_path / "new" / "assets")
    for loader, state in zip((animator, gambol.install()), json.loads(saves), strict=True):
        animator.play(None)
        loader.load(state)
        assert x_of(animator) == 2


@pytest.mark.parametrize(
    "folder", ["/home/kim/game/assets/Clips/", "C:\\Games\\Gone\\Clips\\", "\\\\nas\\game\\Clips\\"]
)
def test_an_old_save_with_an_absolute_path_finds_its_file_under_the_asset_root(tmp_path, folder):
    write_moves(tmp_path / "Clips" / "Moves.glb")
    (tmp_path / "Moves.glb").write_bytes(b"another file of that name")
    animator = animator_in(tmp_path, clip="Clips/Moves.glb#Animation/Go")
    tick(0.25)
    state = animator.save()
    state["playback"]["layers"]["Base"]["current"]["clip"]["file"] = folder + "Moves.glb"
    animator = animator_in(tmp_path)
    animator.load(state)
    assert x_of(animator) == 2


MADE_IN_MEMORY = {
    "retargeted": lambda model, name: gambol.retarget(model.clip(name), model),
    "mirrored": lambda model, name: gambol.mirror(model.clip(name)),
    "of a model from bytes": lambda model, name: sliders(Walk=len(name)).clips[0],
}


@pytest.mark.parametrize("make", MADE_IN_MEMORY.values(), ids=MADE_IN_MEMORY)
def test_a_clip_that_was_made_in_memory_must_be_supplied(make):
    model = gambol.sample_model() if make is not MADE_IN_MEMORY["of a model from bytes"] else sliders(Walk=1)
    saved = animator_of(model, clip=make(model, "Walk")).save()
    other = animator_of(model, clip="Walk")
    with pytest.raises(gambol.AssetError, match=r"Walk.* was made in memory.*clips="):
        other.load(saved)
    again = make(model, "Walk")
    other.load(json.loads(json.dumps(saved)), clips=[make(model, "Run"), again])
    assert other.clip is again


def test_namesakes_are_told_apart_by_their_keys():
    model = sliders(Go=0)
    rising, falling, late = (sliders(Go=xs).clips[0] for xs in ({0: 0, 1: 1}, {0: 1, 1: 0}, {0: 0, 0.5: 0.49, 1: 1}))
    animator = animator_of(model, clip=rising)
    animator.play(falling, fade=1)
    tick(0.25)
    state, checksum = gambol.install().save(), gambol.install().checksum()
    esper.switch_world("loaded")
    animator = animator_of(model)
    with pytest.raises(gambol.AssetError, match="other keys"):
        gambol.install().load(state, clips=[falling, late])
    gambol.install().load(state, clips=[late, falling, rising])
    assert (animator.clip, gambol.install().checksum()) == (falling, checksum)
    assert x_of(animator) == pytest.approx(0.75 * 0.25 + 0.25 * 0.75)
