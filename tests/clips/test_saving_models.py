import pickle

import numpy as np
import pytest
from support.gltf_builder import turn, unpack_glb
from support.importing import distance_between, png, puppet, validator_errors
from support.motion_capture import BVH
from support.shared import conformance_model

import gambol


def test_saved_models_are_valid_and_move_and_look_as_they_did(tmp_path):
    models = [gambol.sample_model(), gambol.load_model(conformance_model("Fox")), gambol.load_model(BVH.encode())]
    models.append(pickle.loads(pickle.dumps(gambol.load_model(puppet().glb()))))
    paths = [tmp_path / "new" / f"{number}.glb" for number in range(len(models))]
    for model, path in zip(models, paths, strict=True):
        gambol.save_model(path, model)
        saved = gambol.load_model(path)
        assert [clip.name for clip in saved.clips] == [clip.name for clip in model.clips]
        assert [material.image for material in saved.materials] == [material.image for material in model.materials]
        assert distance_between(model, model.clips[-1], saved, saved.clips[-1], samples=4) < 1e-4
    assert validator_errors(*paths) == {}


def test_clips_replace_the_models_own_and_a_dict_names_them(tmp_path):
    gambol.install(asset_root=tmp_path)
    build = puppet()
    build.json["asset"]["copyright"] = "Me"
    build.material("Spare", image=png("green"))
    (tmp_path / "leg.bin").write_bytes(build.blob)
    (tmp_path / "leg.gltf").write_text(build.gltf("leg.bin"))
    model = gambol.load_model("leg.gltf")
    for source in list(tmp_path.iterdir()):
        source.unlink()
    made = gambol.Clip.from_arrays(model, [0, 1, 1, 3], rotations={"Knee": [turn("y", 20 * n) for n in range(4)]})
    gambol.save_model("a.glb", model, {"Twist": made, "Old": "Kick"})
    gambol.save_model("b.glb", model, ["a.glb#Animation/Twist"])
    gambol.save_model("c.glb", model, [])
    saved = [gambol.load_model(f"{name}.glb") for name in "abc"]
    assert [[clip.name for clip in each.clips] for each in saved] == [["Twist", "Old"], ["Twist"], []]
    assert np.allclose(saved[1].sample("Twist", [0.5, 2]), model.sample(made, [0.5, 2]), atol=1e-6)
    assert unpack_glb((tmp_path / "a.glb").read_bytes())[0]["asset"]["copyright"] == "Me"
    assert validator_errors(*tmp_path.iterdir()) == {}


def test_a_clip_is_named_as_it_is_for_an_animator(tmp_path):
    gambol.save_model(tmp_path / "a.glb", gambol.sample_model(), ["#Animation/Walk"])
    assert [clip.name for clip in gambol.load_model(tmp_path / "a.glb").clips] == ["Walk"]


def test_a_save_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    model = gambol.load_model(BVH.replace("Hips", "Top").encode())
    (path := tmp_path / "old.glb").write_bytes(b"old")
    with pytest.raises(gambol.ArgumentError, match="animates no node"):
        gambol.save_model(path, model, gambol.sample_model().clips)
    with pytest.raises(gambol.ArgumentError, match="writes only GLB"):
        gambol.save_model(tmp_path / "take.bvh", model)
    with pytest.raises(gambol.AssetError, match="cannot be written"):
        gambol.save_model(path / "inside.glb", model)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"
