"""A save finds the very clip that was playing, wherever the game's folder is."""

import json
import os

import esper
import numpy as np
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


@pytest.mark.parametrize(("axis", "hertz"), [(0, 5), (1, 4), (1, -5), (1, 20)])
def test_namesakes_that_differ_only_in_a_fast_motion_are_told_apart(axis, hertz):
    def wobble(axis, hertz):
        times = np.linspace(0, 2, 121)
        half_angles = np.radians(10) * np.sin(2 * np.pi * hertz * times) * np.sin(np.pi * times / 2) ** 2
        rotations = np.zeros((121, 4))
        rotations[:, axis], rotations[:, 3] = np.sin(half_angles), np.cos(half_angles)
        return gambol.Clip.from_arrays(model, times, rotations={"Head": rotations})

    model = gambol.sample_model()
    state = gambol.Animator(model, clip=wobble(1, 5)).save()
    with pytest.raises(gambol.AssetError, match="other keys"):
        gambol.Animator(model).load(state, clips=[wobble(axis, hertz)])


def test_a_file_that_is_gone_is_not_replaced_by_another_of_its_name(tmp_path):
    write_moves(tmp_path / "Orc" / "Moves.glb")
    state = animator_in(tmp_path, clip="Orc/Moves.glb#Animation/Go").save()
    (tmp_path / "Orc" / "Moves.glb").rename(tmp_path / "Moves.glb")
    with pytest.raises(gambol.AssetError, match=r"Orc.Moves\.glb"):
        animator_in(tmp_path).load(state)


def test_a_game_that_names_its_files_in_full_may_start_in_any_folder(tmp_path, monkeypatch):
    write_moves(hero := tmp_path / "game" / "Models" / "Hero.glb")
    write_moves(moves := tmp_path / "game" / "Clips" / "Moves.glb")
    monkeypatch.chdir(tmp_path / "game")
    clip = gambol.load_model(moves).clip("Go")
    state = gambol.Animator(hero, clip=clip).save()
    assert tmp_path.name not in json.dumps(state)
    monkeypatch.chdir(tmp_path)
    animator = gambol.Animator(hero)
    animator.load(state)
    assert animator.clip is clip


def test_a_clip_whose_file_is_no_longer_where_the_save_says_may_be_supplied(tmp_path):
    write_moves(moves := tmp_path / "Shared" / "Moves.glb")
    clip = gambol.load_model(moves).clip("Go")
    state = animator_in(tmp_path / "game", clip=clip).save()
    animator = animator_in(tmp_path / "games" / "mine")
    animator.load(state, clips=[clip])
    assert animator.clip is clip


@pytest.mark.skipif(os.name == "nt", reason="Windows lets few users make symbolic links")
def test_a_linked_folder_of_clips_moves_with_the_game(tmp_path):
    write_moves(tmp_path / "art" / "Moves.glb")
    (tmp_path / "game").mkdir()
    (tmp_path / "game" / "Clips").symlink_to(tmp_path / "art")
    animator = animator_in(tmp_path / "game", clip="Clips/Moves.glb#Animation/Go")
    tick(0.25)
    state = animator.save()
    (tmp_path / "games").mkdir()
    animator = animator_in((tmp_path / "game").rename(tmp_path / "games" / "mine"))
    animator.load(state)
    assert x_of(animator) == 2
