import copy
import gc
import json
import weakref

import pytest
from support.characters import animator_of, state, tick, x_of
from support.gltf_builder import GltfBuilder, keys

import gambol


def hero(path, x=1):
    build = GltfBuilder()
    box = build.node("Box")
    build.skin([box], name="Rig")
    for name in "Idle", "Walk":
        build.clip(name, keys(box, "translation", {0: (x, 0, 0), 1: (x, 0, 0)}))
    return build.save(path)


def test_references_name_the_parts_of_one_shared_model(tmp_path):
    hero(tmp_path / "Hero.gltf")
    gambol.install(asset_root=tmp_path)
    model = gambol.load("Hero.gltf")
    assert gambol.load_model(tmp_path / "Hero.gltf") is model
    assert gambol.load("Hero.gltf#Animation/1") is gambol.load("Hero.gltf#Animation/Walk") is model.clips[1]
    assert gambol.load("Hero.gltf#Skeleton/0") is model.skeletons[0]
    gambol.unload("Hero.gltf")
    assert gambol.load("Hero.gltf") is not model


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        ("Hero.gltf#Animation/2", "no clip 2"),
        ("Hero.gltf#Animation/Wlak", 'did you mean "Walk"'),
        ("Hero.gltf#Mesh/0", "FILE#Animation/KEY"),
        ("Hero.glb", "no such file"),
    ],
)
def test_a_wrong_reference_names_the_file_and_the_cause(tmp_path, monkeypatch, reference, cause):
    hero(tmp_path / "Hero.gltf")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(gambol.AssetError, match=f"Hero.*{cause}"):
        gambol.load(reference)


def test_a_file_is_read_again_once_it_has_changed_even_at_once_and_at_the_same_size(tmp_path):
    for x in range(1, 8):
        path = hero(tmp_path / "Hero.glb", x)
        assert x_of(gambol.Animator(gambol.load_model(path), clip=0)) == x


def test_a_controllers_clips_are_found_beside_it_and_then_under_the_root(tmp_path):
    hero(tmp_path / "Hero.glb", 1), hero(tmp_path / "Animators/Hero.glb", 2), hero(tmp_path / "Models/Hero.glb", 3)
    states = [state("Near", "Hero.glb#Animation/0"), state("Far", "Models\\Hero.glb#Animation/Walk")]
    (tmp_path / "Animators/Hero.cairnanimator").write_text(json.dumps({"States": states}))
    gambol.install(asset_root=tmp_path)
    animator = animator_of(gambol.load_model("Hero.glb"), controller="Animators/Hero.cairnanimator")
    assert animator.controller is gambol.load("Animators/Hero.cairnanimator") and x_of(animator) == 2
    animator.play("Far")
    tick(0)
    assert x_of(animator) == 3


def test_equal_dicts_that_hold_clips_share_a_controller_and_let_the_clips_go():
    def controller_of(model, clip):
        return gambol.Animator(model, controller={"States": [{"Name": "Play", "Clip": clip}]}).controller

    model = copy.deepcopy(gambol.sample_model())  # a model keeps the latest graphs that were compiled for it
    nod, namesake = (gambol.Clip.from_arrays(model, [0], scales={"Head": [(size,) * 3]}, name="Nod") for size in (1, 2))
    first = controller_of(model, nod)
    assert controller_of(model, nod) is first and controller_of(model, namesake) is not first
    assert controller_of(model, namesake).layers[0].states[0].clips[0].use.clip is namesake

    gone = weakref.ref(nod)
    del model, nod, first
    gc.collect()
    assert gone() is None
